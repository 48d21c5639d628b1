#!/usr/bin/env python3
"""Runs the program under caps on memory and CPU time, on input that is past a limit or of an awkward shape.

    python3 tools/stress.py [PROGRAM]

Past a limit, the program must name the limit. Below the limits, it must succeed, and the table shows how its CPU
time grows when the input grows ten times.
"""

from __future__ import annotations

import gzip
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

MEMORY_CAP = 3 << 30
SHAPE_SECONDS, REFUSAL_SECONDS = 60, 10
LATEST = (2**63 - 1) // 1000  # in microseconds
TSDL = "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; }; event { name = e; fields := %s; };"


class Outcome(NamedTuple):
    status: int
    errors: str
    cpu_seconds: float
    megabytes: int


def event(phase: str, time: int, name: str = "a", pid: int = 1, tid: int = 1, more: str = "") -> str:
    return f'{{"ph":"{phase}","name":"{name}","cat":"c","pid":{pid},"tid":{tid},"ts":{time}{more}}}\n'


def lasting(duration: int) -> str:
    return f',"dur":{duration}'


# A shape, its full size, and its nth event of so many.
SHAPES: tuple[tuple[str, int, Callable[[int, int], str]], ...] = (
    ("distinct names", 10**6, lambda n, _: event("X", n * 2, f"name{n}", more=lasting(1))),
    ("threads", 10**5, lambda n, _: event("X", n, tid=n, more=lasting(5))),
    ("processes", 10**5, lambda n, _: event("X", n, pid=n, more=lasting(5))),
    ("slices, each inside the last", 10**5, lambda n, count: event("X", n, more=lasting(2 * (count - n)))),
    ("starts never stopped", 10**6, lambda n, _: event("B", n)),
    ("async slices open at once", 10**6, lambda n, count: event("b", n, more=f',"id":{n}')
        + event("e", count + n, more=f',"id":{n}')),
    ("events at one time", 10**6, lambda n, _: event("BEiX"[n % 4], 7, more=lasting(n % 9))),
    ("times near the ends of i64", 10**6, lambda n, _: event("X", (LATEST - n) * (-1) ** n, more=lasting(n))),
)  # fmt: skip
# Shapes for a phase that is not ProcessDependent, in processes with no start event: each may use every
# event of the other programs, and gets at most two regions. A shape, its stop, its flag and its nth event.
LAUNCH_PROCESSES = 50_000
LAUNCH_SHAPES: tuple[tuple[str, str, str, Callable[[int, int], str]], ...] = (
    ("complete events as stops", "b", "", lambda n, _: event("X", n, "b" if n else "a", n, more=lasting(1))),
    ("starts that never stop", "b", "", lambda n, _: event("X", 2 * n, "a" if n else "b", n, more=lasting(1))),
    ("slices that never close", "a", "", lambda n, count:
        event("B" if n < count - 1 else "X", n, "a", n, more=lasting(1))),
    ("frames that never complete", "b", "XamlEndHeuristic", lambda n, _:
        event("B" if n else "i", n, "b" if n else "a", n)
        + (event("E", 1, "b", 1) if n == 1 else "")),
    ("starts with no frame after them", "b", "XamlEndHeuristic", lambda n, _: event("i", n + 1, "a", n) if n
        else event("B", 0, "b", 0) + event("E", 0, "b", 0)),
    ("instances of one program", "b", "", lambda n, _: event("M", 0, "process_name", n, more=',"args":{"name":"app"}')
        + event("i", 2 * n, "a", n) + event("X", 2 * n + 1, "b", n, more=lasting(0))),
)  # fmt: skip
LAUNCH_REGION = (
    '<InstrumentationManifest><Instrumentation><Regions><RegionRoot Name="R"><Region Name="P" Kind="Phase" {flag}>'
    '<Start><Event Provider="c" Name="a"/></Start><Stop><{element} Provider="c" Name="{stop}"/></Stop>'
    "</Region></RegionRoot></Regions></Instrumentation></InstrumentationManifest>"
)
COMMANDS = (("info",), ("slices", "--summary"), (), ("export", "--to", "perfetto", "-o", "out"))


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def nested_annotations(depth: int) -> bytes:
    def field(number: int, content: bytes) -> bytes:
        return varint(number << 3 | 2) + varint(len(content)) + content

    annotation = field(10, b"a")
    for _ in range(depth):
        annotation = field(10, b"a") + field(11, annotation)
    return field(1, b"\x40\x01\x50\x01" + field(11, b"\x48\x03" + field(23, b"e") + field(4, annotation))) * 4


def refusals() -> Iterator[tuple[str, dict[str, bytes], tuple[str, ...]]]:
    """What is tried, its files, and the command."""
    good = event("i", 0).encode()
    info, regions = ("info", "--verify", "in"), ("regions", "in")
    yield "JSON nesting", {"in": good + event("i", 1, more=',"args":' + "[" * 10**6 + "]" * 10**6).encode()}, info
    yield "one JSON event", {"in": good + event("i", 1, "x" * 130_000_000).encode()}, info
    yield "protobuf nesting", {"in": nested_annotations(10_000)}, info
    deep = "struct { " * 10**5 + "string s; " + "} s; " * (10**5 - 1) + "}"
    yield "TSDL nesting", {"ctf/metadata": (TSDL % deep).encode(), "ctf/stream": b"\0"}, ("info", "ctf")
    empty = "struct { integer { size = 32; } n; struct { } items[n]; }"
    yield "CTF array length", {"ctf/metadata": (TSDL % empty).encode(), "ctf/stream": b"\xff" * 8}, ("info", "ctf")
    yield "expansion", {"in": gzip.compress(gzip.compress(b" " * 10**7) * 2000)}, info
    yield "XML nesting", {"in": b"<a>" * 10**6}, regions
    yield "XML entities", {"in": b'<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><a>&c;</a>'}, regions
    yield "query nesting", {"in": good}, ("events", "in", "-q", "(" * 50_000 + "a")


def run(program: Path, arguments: tuple[str, ...], folder: str, seconds: int) -> Outcome:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    with tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(
            [program, *arguments],
            cwd=folder,
            env={"TRACEWALK_HOME": folder},
            stdout=subprocess.DEVNULL,
            stderr=errors,
            preexec_fn=cap,
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        return Outcome(child.returncode, errors.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1000)


def try_shapes(program: Path, folder: str) -> Iterator[str]:
    """Prints the table, and yields faults."""
    print("| shape | `info` | `slices --summary` | text Gantt | `export` | peak memory |\n|---|--:|--:|--:|--:|--:|")
    for name, size, write in SHAPES:
        outcomes = []
        for count in (size // 10, size):
            with Path(folder, "in").open("w") as out:
                out.writelines(write(n, count) for n in range(count))
            outcomes.append([run(program, (*command, "in"), folder, SHAPE_SECONDS) for command in COMMANDS])
        yield from (f"{name}: exit {it.status}: {it.errors[:200]}" for row in outcomes for it in row if it.status)
        growth = (
            f"{b.cpu_seconds:.2f} s, x{b.cpu_seconds / a.cpu_seconds:.0f}" for a, b in zip(*outcomes, strict=True)
        )
        print(f"| {size:,} {name} | {' | '.join(growth)} | {max(it.megabytes for it in outcomes[1])} MB |", flush=True)


def try_launch_shapes(program: Path, folder: str) -> Iterator[str]:
    print(f"\n| {LAUNCH_PROCESSES:,} processes | `launch` |\n|---|--:|")
    for name, stop, flag, write in LAUNCH_SHAPES:
        region = LAUNCH_REGION.format(
            stop=stop, element="Slice" if stop == "a" else "Event", flag=flag and f'{flag}="true"'
        )
        Path(folder, "in.xml").write_text(region)
        outcomes = []
        for count in (LAUNCH_PROCESSES // 10, LAUNCH_PROCESSES):
            Path(folder, "in").write_text("".join(write(n, count) for n in range(count)))
            outcomes.append(run(program, ("launch", "in", "--regions", "in.xml"), folder, REFUSAL_SECONDS))
        yield from (f"{name}: exit {it.status}: {it.errors[:200]}" for it in outcomes if it.status)
        small, full = (it.cpu_seconds for it in outcomes)
        print(f"| {name} | {full:.2f} s, x{full / small:.0f} |", flush=True)


def try_refusals(program: Path, folder: str) -> Iterator[str]:
    print("\n| past the limit on | CPU time | message |\n|---|--:|---|")
    Path(folder, "ctf").mkdir()
    for name, files, arguments in refusals():
        for file, content in files.items():
            Path(folder, file).write_bytes(content)
        outcome = run(program, arguments, folder, REFUSAL_SECONDS)
        named = [line for line in outcome.errors.splitlines() if "limit" in line]
        if outcome.status not in (0, 1, 2) or not named:
            yield f"{name}: exit {outcome.status}: {outcome.errors[:200]}"
        print(f"| {name} | {outcome.cpu_seconds:.2f} s | {''.join(named[:1])[:160]} |", flush=True)


def main() -> int:
    program = Path(sys.argv[1] if len(sys.argv) > 1 else "target/release/tracewalk").resolve()
    with tempfile.TemporaryDirectory() as folder:
        faults = [*try_shapes(program, folder), *try_launch_shapes(program, folder), *try_refusals(program, folder)]
    for fault in faults:
        print(f"FAULT {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
