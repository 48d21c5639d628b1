"""dissect_peer.py read|decode FILE: go through an ETL file with dissect.etl, and print counts."""

import sys
from pathlib import Path

from dissect.etl import ETL


def main(work: str, path: str) -> None:
    records = refused = 0
    with Path(path).open("rb") as file:
        for record in ETL(file):
            records += 1
            if work == "decode":
                try:
                    record.event.event_values()
                except Exception:  # noqa: BLE001 - it raises many kinds on real payloads
                    refused += 1
    print(f"{records} records, {refused} refused")


if __name__ == "__main__":
    main(*sys.argv[1:])
