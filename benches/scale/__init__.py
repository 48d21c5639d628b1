"""Makes a long trace of a real one by repeating it, each copy later than the last.

Each module runs as `python3 -m scale.FORMAT SOURCE COPIES OUT`.
"""

import sys
from collections.abc import Callable
from pathlib import Path


def main(repeat: Callable[[Path, int, Path], None]) -> None:
    source, copies, out = sys.argv[1:]
    repeat(Path(source), int(copies), Path(out))
