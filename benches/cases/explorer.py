"""The explorer: how soon it opens, how soon it answers a key, and how much it writes."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import inputs
from report import Row, at_most, bytes_an_event, duration
from terminal import Explorer, explore, first_with
from timing import count_events, once, warm
from workspace import Failed, Workspace

ENTER, TAB, BACK_TAB, ESC, PAGE_DOWN, PAGE_UP = "\r", "\t", "\x1b[Z", "\x1b", "\x04", "\x15"
# The Gantt's title has a duration once its rows are there.
GANTT = r"(Launch|\.NET) \d"
ZOOM_OUT = ["s"] * 40
KEYS_A_VIEW = 300
IDLE_SECONDS = 2


@dataclass(frozen=True)
class View:
    name: str
    # The keys that lead here from the view before, and what the screen then shows.
    way_in: list[str]
    shows: str
    # Drawn at random; a key given twice comes twice as often.
    keys: str


# Each view is made to cover the whole trace, by zooming out or since `g m G m` marks all of it.
VIEWS = [
    View("launch", ZOOM_OUT, GANTT, "jjkkwsad"),
    View("events", [TAB, TAB], r"┏ Events ([\d,]+) of \1", f"jjjkkgG{PAGE_DOWN * 2}{PAGE_UP}"),
    View("detail", [ENTER], "only this", "jk"),
    View("providers", [ESC, *"gmGm", BACK_TAB], "┏ Providers in the marked range", "jjkkwsad"),
    View("names", ["g", ENTER], r"\[x\]", "jjkkwsad.,"),
    View("timeline", [ESC, *"mt", *ZOOM_OUT], "┏ Timeline", "jjkkwwssad.,"),
    View("summary", ["u"], "┏ Slices that start", "jjjkkhlr"),
    View("all launches", ["A"], "┏ All processes", "jk wsad"),
]
SIDE_BY_SIDE = View("side by side", ["v"], "make base", "jjkkwsad")


def enter(explorer: Explorer, view: View) -> float:
    """Returns how long the slowest key on the way took."""
    frames = [frame for key in view.way_in for frame in explorer.press(key)]
    first_with(view.shows, frames[-1:])
    return max(frame.seconds for frame in frames)


def time_to_gantt(workspace: Workspace, argument: str | Path) -> float:
    with explore(workspace, argument) as explorer:
        return first_with(GANTT, explorer.opening).seconds


def opening_row(workspace: Workspace, trace: Path, name: str) -> Row:
    warm(workspace, trace)
    frames, launches = [], []
    for _ in range(workspace.runs):
        frames.append(time_to_gantt(workspace, trace))
        launches.append(once(workspace, [workspace.tracewalk, "launch", trace]).seconds)
    frame, launch = median(frames), median(launches)
    work = f"explorer to its first Gantt, {name}"
    return at_most(work, duration(frame), f"`launch` {duration(launch)}", frame / launch, 1.3)


def first_frame(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.big(workspace, 10)
    yield opening_row(workspace, trace, "big 10M")
    with explore(workspace, trace) as explorer:
        for view in VIEWS:
            enter(explorer, view)
        peak = explorer.peak_bytes()
    work = "its peak memory with every view opened"
    yield bytes_an_event(work, peak, count_events(workspace, trace), 64)
    yield opening_row(workspace, inputs.packed(workspace, inputs.DOTNET), inputs.DOTNET)


def demo(workspace: Workspace) -> Iterator[Row]:
    seconds = median(time_to_gantt(workspace, "--demo") for _ in range(workspace.runs))
    time = duration(seconds)
    yield Row("`--demo` to its first Gantt", time, "", time, "under 50 ms", seconds < 0.05)


def percentile_99(seconds: list[float]) -> float:
    if not seconds:
        raise Failed("no key changed the screen")
    return sorted(seconds)[math.ceil(len(seconds) * 0.99) - 1]


def latency_row(view: View, small: Explorer, large: Explorer) -> Row:
    """From a key to the last frame that it causes. Both explorers get each key in turn."""
    enter(small, view)
    entering = enter(large, view)
    seconds: dict[Explorer, list[float]] = {small: [], large: []}
    for key in random.Random(view.name).choices(view.keys, k=KEYS_A_VIEW):
        for explorer, so_far in seconds.items():
            so_far += [frame.seconds for frame in explorer.press(key)[-1:]]
    on_small, on_large = map(percentile_99, seconds.values())
    return Row(
        f"key to frame, 99th percentile, {view.name}, big 10M",
        f"{duration(on_large)} (opens in {duration(entering)})",
        f"big 1M {duration(on_small)}",
        f"{on_large / on_small:.3g} times",
        "16 ms; at most 1.5",
        on_large <= 0.016 and on_large / on_small <= 1.5,
    )


def keys(workspace: Workspace) -> Iterator[Row]:
    one, ten = inputs.big(workspace, 1), inputs.big(workspace, 10)
    warm(workspace, one, ten)
    with explore(workspace, one) as small, explore(workspace, ten) as large:
        for view in VIEWS:
            yield latency_row(view, small, large)
    with explore(workspace, one, one) as small, explore(workspace, ten, ten) as large:
        yield latency_row(SIDE_BY_SIDE, small, large)


def traffic(workspace: Workspace) -> Iterator[Row]:
    most: dict[str, int] = {}
    with explore(workspace, inputs.demo(workspace, 1, apps=50), size=(120, 24)) as explorer:
        before = explorer.cpu_seconds()
        written = len(explorer.read(IDLE_SECONDS))
        used = explorer.cpu_seconds() - before
        for view in VIEWS:
            enter(explorer, view)
            moves = (explorer.press(key) for key in "j" * 40 + "k" * 40)
            most[view.name] = max(sum(frame.size for frame in frames) for frames in moves)
    idle = f"{written} B, {duration(used)} of CPU"
    yield Row(f"idle for {IDLE_SECONDS} s", idle, "", idle, "none", written == 0 and used == 0)
    each = ", ".join(f"{name} {size:,}" for name, size in most.items())
    work, worst = "most bytes for a move of one row at 120x24, 50 apps 1M", max(most.values())
    yield Row(work, each, "", f"{worst:,} B", "under 1,000", worst < 1000)
