"""Loading ETL files, and finding their launches and stacks."""

from collections.abc import Iterator

import inputs
from report import Row, at_most, both, bytes_an_event, duration, megabytes
from timing import cat, count_events, in_turn, warm
from workspace import ROOT, Command, Workspace


def against_cat(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.demo(workspace, 10)
    warm(workspace, trace)
    ours, plain = in_turn(workspace, [workspace.tracewalk, "launch", trace], cat(trace))
    work, against = f"`launch`, demo 10M, {megabytes(trace.stat().st_size)}", f"`cat` {duration(plain.seconds)}"
    each = bytes_an_event("", ours.peak_bytes, count_events(workspace, trace), 40)
    yield both(at_most(work, str(ours), against, ours.seconds / plain.seconds, 5), each)


def built_in_regions(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.big(workspace, 10)
    warm(workspace, trace)
    launch: Command = [workspace.tracewalk, "launch", trace]
    every, one = in_turn(workspace, launch, [*launch, "--regions", ROOT / "regions/XamlAppLaunch.regions.xml"])
    work = "`launch` with every built-in region, big 10M"
    yield at_most(work, str(every), f"with WinUI's alone {one}", every.seconds / one.seconds, 1.05)


def merging(workspace: Workspace) -> Iterator[Row]:
    whole, halves = inputs.demo(workspace, 10), [inputs.demo(workspace, 5, seed=seed) for seed in (1, 2)]
    warm(workspace, whole, *halves)
    merged, one = in_turn(workspace, [workspace.tracewalk, "info", *halves], [workspace.tracewalk, "info", whole])
    ratio = merged.peak_bytes / count_events(workspace, *halves) / (one.peak_bytes / count_events(workspace, whole))
    yield at_most("memory of `info`, two of demo 5M merged", str(merged), f"demo 10M {one}", ratio, 1.3)


def stacks(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.scaled_etl(workspace)
    warm(workspace, trace)
    ours, launch = in_turn(workspace, [workspace.tracewalk, "stacks", trace], [workspace.tracewalk, "launch", trace])
    each = bytes_an_event("", ours.peak_bytes, count_events(workspace, trace), 48)
    yield both(at_most("`stacks`, .NET 10M", str(ours), f"`launch` {launch}", ours.seconds / launch.seconds, 2), each)


def scaling(workspace: Workspace) -> Iterator[Row]:
    sizes = (1, 10, 30)
    traces = [inputs.demo(workspace, millions) for millions in sizes]
    warm(workspace, *traces)
    commands: list[Command] = [[workspace.tracewalk, "launch", trace] for trace in traces]
    timings = in_turn(workspace, *commands)
    for what, unit, totals in (
        ("time", "ns", [timing.seconds * 1e9 for timing in timings]),
        ("memory", "B", [float(timing.peak_bytes) for timing in timings]),
    ):
        each = [total / (size * inputs.MILLION) for total, size in zip(totals, sizes, strict=True)]
        figures = f"{', '.join(f'{figure:.1f}' for figure in each)} {unit}"
        work = f"`launch`, {what} per event, demo 1M, 10M and 30M"
        yield at_most(work, figures, "each other", max(each) / min(each), 1.3)


def all_processes(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.demo(workspace, 10, apps=500)
    warm(workspace, trace)
    launch: Command = [workspace.tracewalk, "launch", trace]
    every, one = in_turn(workspace, [*launch, "--all"], launch)
    work, against = "`launch --all`, demo 10M of 500 apps", f"`launch` {one}"
    yield at_most(work, str(every), against, every.seconds / one.seconds, 1.2)
