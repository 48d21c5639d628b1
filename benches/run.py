#!/usr/bin/env python3
"""Measure tracewalk against its peers and its targets, and print a Markdown table.

Inputs are generated and peers installed on first use, into the cache folder. Needs Linux.
Exit status: 0 if everything that could run has been measured, met or missed; 1 if a case failed.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import peers
import report
from cases import explorer, launch, queries, readers, rebuild, release, waits
from report import Row
from timing import reload
from workspace import ROOT, Failed, Unavailable, Workspace, log

Cases = dict[str, Callable[[Workspace], Iterator[Row]]]

# These make or record their own inputs.
OWN: Cases = {
    "launch": launch.against_cat,
    "scaling": launch.scaling,
    "all": launch.all_processes,
    "merge": launch.merging,
    "open": explorer.first_frame,
    "demo": explorer.demo,
    "query": queries.on_demo,
    "keys": explorer.keys,
    "bytes": explorer.traffic,
    "json": readers.recorded_chrome,
    "go": readers.go,
    "threads": readers.threads_on_demo,
}
# These need the --material folder, and their rows are marked.
OUTSIDE: Cases = {
    "release": release.targets,
    "loading": release.loading,
    "regions": launch.built_in_regions,
    "stacks": launch.stacks,
    "waits": waits.against_info,
    "real-query": queries.on_real,
    "etl": readers.etl,
    "jsonl": readers.jsonl,
    "chrome": readers.chrome,
    "perfetto": readers.perfetto,
    "ctf": readers.ctf,
    "ftrace": readers.ftrace,
    "real-threads": readers.threads_on_real,
}
CASES = OWN | OUTSIDE | {"rebuild": rebuild.tuning}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; default: all but the last")
    parser.add_argument("--baseline", type=Path, help=f"the binary of {peers.RELEASE}, instead of building it")
    parser.add_argument("--bin", type=Path, help="measure this binary instead of building one")
    parser.add_argument(
        "--cache",
        type=Path,
        default=ROOT / "target" / "bench",
        help="where inputs (16 GB) and peers are kept (default: target/bench)",
    )
    parser.add_argument(
        "--material",
        type=Path,
        default=ROOT.parent / "shared",
        help="a folder with corpus/, launch/scenarios.py and peers/ (default: ../shared)",
    )
    parser.add_argument("--runs", type=int, default=9, help="runs of each command (default: 9)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"no case is called {unknown[0]}; choose from {', '.join(CASES)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def build() -> Path:
    subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    return ROOT / "target" / "release" / "tracewalk"


def main() -> int:
    arguments = parse_arguments()
    workspace = Workspace(
        tracewalk=(arguments.bin or build()).resolve(),
        baseline=arguments.baseline and arguments.baseline.resolve(),
        cache=arguments.cache.resolve(),
        material=arguments.material.resolve(),
        runs=arguments.runs,
    )
    reload(workspace, workspace.tracewalk)
    rows: list[Row] = []
    skipped, failed = [], []
    for name in arguments.cases or OWN | OUTSIDE:
        log(f"{name}:")
        before = len(rows)
        try:
            if name in OUTSIDE and not workspace.material.is_dir():
                raise Unavailable("there is no --material folder")
            for row in CASES[name](workspace):
                log(row.markdown())
                rows.append(replace(row, work=f"{row.work} †") if name in OUTSIDE else row)
        except Unavailable as reason:
            part = "the rest of " if len(rows) > before else ""
            skipped.append(f"Skipped {part}`{name}`: {reason}.")
        except (Failed, subprocess.CalledProcessError) as reason:
            failed.append(f"`{name}` failed: {reason}")
    print(report.table(rows), report.machine(), *skipped, *failed, sep="\n\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
