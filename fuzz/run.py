#!/usr/bin/env python3
"""Runs the tests' fuzzers under libFuzzer, guided by coverage. For Linux; it is not part of CI or of the package.

    fuzz/run.py build                     once, and after a change; on Debian: apt-get install libclang-rt-dev llvm
    fuzz/run.py fuzz [SECONDS [NAME...]]  until each parser has had so much CPU time in all; 300 unless given
    fuzz/run.py report                    the time, the inputs and the coverage of each, and the faults

All is kept in target/fuzz, and a later run goes on from there. An input that panics, hangs or passes the cap on
memory is saved in its fuzzer's `faults` folder.
"""

from __future__ import annotations

import json
import os
import re
import resource
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "target/fuzz"
PROGRAM = FOLDER / "tests"
MEMORY_CAP = 2 << 30
ROUND_SECONDS, HANG_SECONDS, MAX_INPUT = 30, 60, 16384
# Each is a folder of src/formats, and gets the fuzzers of that module.
PARSERS = (
    "etl", "chrome", "perfetto", "ctf", "cpuprofile", "perf_script", "go", "ftrace", "systemview", "tracealyzer",
)  # fmt: skip
COVERAGE = ("level=3", "inline-8bit-counters", "pc-table", "trace-compares")


def build() -> None:
    """Only this crate is instrumented, so the dependencies are those of `cargo test`."""
    libraries = sorted(Path("/usr/lib").glob(f"llvm-*/**/libclang_rt.fuzzer_no_main-{os.uname().machine}.a"))
    if not libraries:
        sys.exit("libFuzzer is missing; on Debian: apt-get install libclang-rt-dev")
    flags = ["--cfg=fuzzing", "-Copt-level=1", "-Clto=off", "-Cpasses=sancov-module"]
    flags += [f"-Cllvm-args=-sanitizer-coverage-{option}" for option in COVERAGE]
    flags += [f"-Clink-arg={it}" for it in (libraries[-1], "-lstdc++", "-lm", "-lc")]
    cargo = ["cargo", "rustc", "--lib", "--profile=test", "--message-format=json-render-diagnostics", "--", *flags]
    messages = subprocess.check_output(cargo, cwd=ROOT, env={**os.environ, "CARGO_INCREMENTAL": "0"}, text=True)
    (built,) = filter(None, (json.loads(line).get("executable") for line in messages.splitlines()))
    FOLDER.mkdir(parents=True, exist_ok=True)
    PROGRAM.unlink(missing_ok=True)
    shutil.copy(built, PROGRAM)


class Fuzzer:
    def __init__(self, test: str) -> None:
        self.test = test
        self.folder = FOLDER / test.rpartition("::")[2]
        self.folder.mkdir(exist_ok=True)
        self.totals = self.folder / "totals.json"
        self.seconds: float = 0
        self.inputs: int = 0
        if self.totals.exists():
            self.seconds, self.inputs = json.loads(self.totals.read_text())

    def start(self, **settings: str) -> float:
        """Returns the CPU time that it took."""
        with (self.folder / "log").open("w") as log:
            child = subprocess.Popen(
                [PROGRAM, "--exact", self.test, "--test-threads=1", "--nocapture"],
                env={"FUZZ_FOLDER": str(self.folder), "RAYON_NUM_THREADS": "1", **settings},
                stdout=log,
                stderr=log,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
            )
            _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode and not any(self.folder.glob("faults/*")):
            sys.exit(f"{self.test} failed; see {self.folder / 'log'}")
        return usage.ru_utime + usage.ru_stime

    def fuzz(self) -> None:
        options = f"-max_total_time={ROUND_SECONDS} -timeout={HANG_SECONDS} -max_len={MAX_INPUT} -print_final_stats=1"
        self.seconds += self.start(FUZZ_OPTIONS=options)
        log = (self.folder / "log").read_text(errors="replace")
        self.inputs += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", log)))
        self.totals.write_text(json.dumps([self.seconds, self.inputs]))

    def edges(self) -> list[list[str]]:
        """Each edge's address, with 1 if a seed reaches it, else 2 if the corpus does, else 0."""
        self.start()
        return [line.split() for line in (self.folder / "edges").read_text().splitlines()]


def total_seconds(group: list[Fuzzer]) -> float:
    return sum(it.seconds for it in group)


def fuzzers_by_parser(names: list[str]) -> dict[str, list[Fuzzer]]:
    listed = subprocess.check_output([PROGRAM, "--list", "::fuzz_"], text=True)
    return {name: [Fuzzer(it) for it in re.findall(rf"(?m)^(formats::{name}::.*): test", listed)] for name in names}


def fuzz(seconds: float, names: list[str]) -> None:
    """In short rounds, the neediest first, so that all have had alike whenever it is stopped."""
    groups = fuzzers_by_parser(names).values()
    while total_seconds(group := min(groups, key=total_seconds)) < seconds:
        min(group, key=lambda it: it.seconds).fuzz()


def source_lines(addresses: list[str]) -> dict[str, tuple[str, str]]:
    """The parser and the line of each address that has one, by the innermost frame that is this crate's."""
    frames = subprocess.check_output(["llvm-addr2line", "-aie", PROGRAM], input="\n".join(addresses), text=True)
    lines = {}
    for address, own in zip(addresses, re.split(r"(?m)^0x\w+\n", frames)[1:], strict=True):
        found = re.search(rf"(?m)^{re.escape(str(ROOT))}/src/(\S+:\d+)", own)
        if found and found[1].startswith("formats/") and "/tests" not in found[1]:
            lines[address] = (found[1].split("/")[1], found[1])
    return lines


def report() -> int:
    print("| parser | CPU time | inputs | lines | by the seeds | in all |\n|---|--:|--:|--:|--:|--:|")
    places: dict[str, tuple[str, str]] = {}
    for name, group in fuzzers_by_parser(list(PARSERS)).items():
        marks: dict[str, set[str]] = defaultdict(set)
        for fuzzer in group:
            edges = fuzzer.edges()
            places = places or source_lines([address for address, _ in edges])
            for address, mark in edges:
                if address in places and places[address][0] == name:
                    marks[places[address][1]].add(mark)
        seeds, total = (sum(bool(it & wanted) for it in marks.values()) / len(marks) for wanted in ({"1"}, {"1", "2"}))
        seconds, inputs = total_seconds(group), sum(it.inputs for it in group)
        print(f"| {name} | {seconds:.0f} s | {inputs:,} | {len(marks):,} | {seeds:.0%} | {total:.0%} |", flush=True)
    faults = [it for it in sorted(FOLDER.glob("*/faults/*")) if it.suffix != ".txt"]
    for fault in faults:
        print(f"FAULT {fault}", file=sys.stderr)
    return 1 if faults else 0


def main() -> int | str | None:
    match sys.argv[1:]:
        case ["build"]:
            build()
        case ["fuzz", *rest] if set(rest[1:]) <= set(PARSERS):
            fuzz(float(rest[0]) if rest else 300, rest[1:] or list(PARSERS))
        case ["report"]:
            return report()
        case _:
            return __doc__
    return 0


if __name__ == "__main__":
    sys.exit(main())
