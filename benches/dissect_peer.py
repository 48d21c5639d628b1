"""dissect_peer.py read|decode FILE: go through an ETL file with dissect.etl."""

import sys
from pathlib import Path

from dissect.etl import ETL


def main(work: str, path: str) -> None:
    with Path(path).open("rb") as file:
        for record in ETL(file):
            if work == "decode":
                # The property parses the payload.
                _ = record.event


if __name__ == "__main__":
    main(*sys.argv[1:])
