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
GANTT = r"Launch \d"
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
    View("summary", ["u"], "┏ Slices in", "jjjkkhlr"),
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


def latency(explorer: Explorer, view: View) -> tuple[float, float]:
    """Seconds to enter the view, and the 99th percentile from a key to the last frame it causes."""
    entering = enter(explorer, view)
    keys = random.Random(view.name).choices(view.keys, k=KEYS_A_VIEW)
    seconds = sorted(frames[-1].seconds for key in keys if (frames := explorer.press(key)))
    if not seconds:
        raise Failed(f"no key changed the {view.name} view")
    return entering, seconds[math.ceil(len(seconds) * 0.99) - 1]


def latencies(workspace: Workspace, trace: Path) -> dict[str, tuple[float, float]]:
    warm(workspace, trace)
    with explore(workspace, trace) as explorer:
        found = {view.name: latency(explorer, view) for view in VIEWS}
    with explore(workspace, trace, trace) as explorer:
        return {**found, SIDE_BY_SIDE.name: latency(explorer, SIDE_BY_SIDE)}


def keys(workspace: Workspace) -> Iterator[Row]:
    small, large = (latencies(workspace, inputs.big(workspace, millions)) for millions in (1, 10))
    for name, (entering, slow) in large.items():
        ratio = slow / small[name][1]
        yield Row(
            f"key to frame, 99th percentile, {name}, big 10M",
            f"{duration(slow)} (opens in {duration(entering)})",
            f"big 1M {duration(small[name][1])}",
            f"{ratio:.3g} times",
            "16 ms; at most 1.5",
            slow <= 0.016 and ratio <= 1.5,
        )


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
