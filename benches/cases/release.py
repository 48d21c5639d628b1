"""This build against the last release, with `cat` of the same file beside both."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import inputs
import peers
from report import Row, at_least, both, bytes_an_event
from timing import Timing, cat, count_events, in_turn, reload, warm
from workspace import Command, Workspace

# How much slower, and how much larger in memory, loading may have become.
LOAD_SLACK = 1.05


def race(workspace: Workspace, trace: Path, verb: str, *options: str | Path) -> tuple[Timing, Timing, Timing]:
    warm(workspace, trace)
    binaries = [workspace.tracewalk, peers.last_release(workspace)]
    for binary in binaries:
        reload(workspace, binary)
    commands: list[Command] = [[binary, verb, trace, *options] for binary in binaries]
    new, old, plain = in_turn(workspace, *commands, cat(trace))
    return new, old, plain


def speed(work: str, timings: tuple[Timing, Timing, Timing], least: float) -> Row:
    new, old, plain = timings
    ours = f"{new} ({new.seconds / plain.seconds:.1f} `cat`)"
    return at_least(work, ours, f"{peers.RELEASE} {old}", old.seconds / new.seconds, least)


def memory(timings: tuple[Timing, Timing, Timing], most: float) -> Row:
    ratio = timings[0].peak_bytes / timings[1].peak_bytes
    return Row("", "", "", f"{ratio:.2f} times the memory", f"at most {most:g}", ratio <= most)


def targets(workspace: Workspace) -> Iterator[Row]:
    real, big = inputs.scaled_etl(workspace), inputs.big(workspace, 10)
    for name, trace, least in ((".NET 10M", real, 1.4), ("big 10M", big, 1.15)):
        timings = race(workspace, trace, "launch")
        yield both(speed(f"`launch`, {name}", timings, least), memory(timings, 1))
    timings = race(workspace, big, "slices", "--summary")
    each = bytes_an_event("", timings[0].peak_bytes, count_events(workspace, big), 44)
    yield both(speed("`slices --summary`, big 10M", timings, 1.6), each)
    for word, least in (("x", 1.5), ("GetDatePart", 2)):
        query = f"Payload Contains {word}"
        timings = race(workspace, real, "events", "--count", "-q", query)
        yield speed(f"`events --count`, `{query}`, .NET 10M", timings, least)
    timings = race(workspace, inputs.scaled_perfetto(workspace), "info")
    yield both(speed("`info`, Perfetto", timings, 1.5), memory(timings, LOAD_SLACK))
    timings = race(workspace, inputs.scaled_chrome(workspace), "slices", "--summary")
    yield speed("`slices --summary`, Chrome JSON", timings, 1.4)
    with tempfile.TemporaryDirectory(dir=workspace.cache) as folder:
        timings = race(workspace, big, "export", "--to", "parquet", "-o", folder)
    yield speed("`export --to parquet`, big 10M", timings, 3)


def loading(workspace: Workspace) -> Iterator[Row]:
    """The formats of the last release. `targets` has Perfetto."""
    for name, find in (
        (".NET 10M", inputs.scaled_etl),
        ("Chrome JSON", inputs.scaled_chrome),
        ("LTTng 5M", inputs.scaled_ctf),
    ):
        timings = race(workspace, find(workspace), "info")
        yield both(speed(f"`info`, {name}", timings, round(1 / LOAD_SLACK, 3)), memory(timings, LOAD_SLACK))
