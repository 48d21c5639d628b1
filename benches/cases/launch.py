"""Loading an ETL file and finding its launches."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import inputs
from report import Row, at_most, bytes_an_event, duration
from timing import cat, count_events, in_turn, warm
from workspace import Command, Workspace


def launch_rows(workspace: Workspace, trace: Path, name: str) -> Iterator[Row]:
    warm(workspace, trace)
    ours, plain = in_turn(workspace, [workspace.tracewalk, "launch", trace], cat(trace))
    work, against = f"`launch`, {name}", f"`cat` {duration(plain.seconds)}"
    yield at_most(work, duration(ours.seconds), against, ours.seconds / plain.seconds, 5)
    yield bytes_an_event("its peak memory", ours.peak_bytes, count_events(workspace, trace), 40)


def against_cat(workspace: Workspace) -> Iterator[Row]:
    return launch_rows(workspace, inputs.big(workspace, 10), "big 10M")


def real_events(workspace: Workspace) -> Iterator[Row]:
    return launch_rows(workspace, inputs.scaled_etl(workspace), ".NET 10M")


def scaling(workspace: Workspace) -> Iterator[Row]:
    sizes = (1, 10, 30)
    traces = [inputs.big(workspace, millions) for millions in sizes]
    warm(workspace, *traces)
    commands: list[Command] = [[workspace.tracewalk, "launch", trace] for trace in traces]
    timings = in_turn(workspace, *commands)
    for what, unit, totals in (
        ("time", "ns", [timing.seconds * 1e9 for timing in timings]),
        ("memory", "B", [float(timing.peak_bytes) for timing in timings]),
    ):
        each = [total / (size * inputs.MILLION) for total, size in zip(totals, sizes, strict=True)]
        figures = f"{', '.join(f'{figure:.1f}' for figure in each)} {unit}"
        work = f"`launch`, {what} an event, big 1M, 10M and 30M"
        yield at_most(work, figures, "each other", max(each) / min(each), 1.3)
    steps = itertools.pairwise(zip(sizes, timings, strict=True))
    added = [(more.peak_bytes - less.peak_bytes) / (to - since) / inputs.MILLION for (since, less), (to, more) in steps]
    figures = f"{', '.join(f'{figure:.1f}' for figure in added)} B"
    work = "memory an added event, 1M to 10M and 10M to 30M"
    yield Row(work, figures, "each other", f"{max(added) / min(added):.3g} times")


def all_processes(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.demo(workspace, 10, apps=500)
    warm(workspace, trace)
    launch: Command = [workspace.tracewalk, "launch", trace]
    every, one = in_turn(workspace, [*launch, "--all"], launch)
    work, against = "`launch --all`, 500 apps 10M", f"`launch` {one}"
    yield at_most(work, str(every), against, every.seconds / one.seconds, 1.2)
