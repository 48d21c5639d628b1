"""Repeats a gzipped Chrome trace, as a bare array, which every peer can read."""

import gzip
import json
import math
from pathlib import Path

from scale import main


def repeat(source: Path, copies: int, out: Path) -> None:
    events = json.loads(gzip.decompress(source.read_bytes()))["traceEvents"]
    timed = [event for event in events if event["ph"] != "M"]
    end = max(event["ts"] + event.get("dur", 0) for event in timed)
    period = math.ceil(end - min(event["ts"] for event in timed)) + 1
    encode = json.JSONEncoder(separators=(",", ":")).encode
    with out.open("w") as file:
        file.write("[" + ",\n".join(map(encode, events)))
        for _ in range(1, copies):
            for event in timed:
                event["ts"] += period
                file.write(",\n" + encode(event))
        file.write("]\n")


if __name__ == "__main__":
    main(repeat)
