"""Repeats gzipped ftrace text."""

import gzip
import re
from pathlib import Path

from scale import main


def repeat(source: Path, copies: int, out: Path) -> None:
    text = gzip.decompress(source.read_bytes()).decode()
    lines = re.findall(r"^(?!#)(.*? )(\d+)(\.\d+: .*\n)", text, re.MULTILINE)
    period = int(lines[-1][1]) - int(lines[0][1]) + 1
    with out.open("w") as file:
        file.write("# tracer: nop\n#\n")
        for copy in range(copies):
            file.writelines(f"{task}{int(seconds) + copy * period}{event}" for task, seconds, event in lines)


if __name__ == "__main__":
    main(repeat)
