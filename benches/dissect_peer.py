"""dissect_peer.py read|decode FILE: go through an ETL file with dissect.etl."""

import sys
from contextlib import suppress
from pathlib import Path

from dissect.etl import ETL


def main(work: str, path: str) -> None:
    with Path(path).open("rb") as file:
        for record in ETL(file):
            if work == "decode":
                # The property parses the payload, and raises on about 1 record in 300.
                with suppress(KeyError, EOFError):
                    _ = record.event


if __name__ == "__main__":
    main(*sys.argv[1:])
