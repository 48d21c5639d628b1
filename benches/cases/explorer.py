"""The explorer: how soon it opens, how soon it answers a key, and how much it writes."""

import math
import random
import re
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
    View("events", [TAB], r"┏ Events ([\d,]+) of \1", f"jjjkkgG{PAGE_DOWN * 2}{PAGE_UP}"),
    View("detail", [ENTER], "only this", "jk"),
    View("providers", [ESC, *"gmGm", BACK_TAB], "┏ Providers in the marked range", "jjkkwsad"),
    View("names", ["g", ENTER], r"\[x\]", "jjkkwsad.,"),
    View("timeline", [ESC, *"mt", *ZOOM_OUT], "┏ Timeline", "jjkkwwssad.,"),
    View("summary", ["u"], "┏ Slices that start", "jjjkkhlr"),
    View("why", ["K"], "critical path", "jjkkwwssad.,"),
    View("flame graph", [*"UZ"], "Flame graph of the whole trace", "jjjkkhlwsV"),
    View("groups", ["D", "b", *"EventName", ENTER], "┏ Events by EventName", "jjjkkhlr"),
    View("overview", ["D"], "┏ Overview", "jjjkkhl "),
    View("all launches", ["A"], "┏ All processes", "jk wsad"),
]
SIDE_BY_SIDE = View("side by side", ["v"], "make base", "jjkkwsad")


def enter(explorer: Explorer, view: View) -> float:
    """Returns how long the slowest key on the way took."""
    frames = [frame for key in view.way_in for frame in explorer.press(key)]
    # A tall terminal has one more pane on the way.
    if view.way_in == [TAB] and not re.search(view.shows, frames[-1].text):
        frames += explorer.press(TAB)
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
    trace = inputs.demo(workspace, 10)
    row = opening_row(workspace, trace, "demo 10M")
    with explore(workspace, trace) as explorer:
        for view in VIEWS:
            enter(explorer, view)
        peak = explorer.peak_bytes()
    yield row
    yield bytes_an_event("its memory with every view opened", peak, count_events(workspace, trace), 64)


def demo(workspace: Workspace) -> Iterator[Row]:
    seconds = median(time_to_gantt(workspace, "--demo") for _ in range(workspace.runs))
    time = duration(seconds)
    yield Row("`--demo` to its first Gantt", time, "", time, "under 50 ms", seconds < 0.05)


def percentile_99(seconds: list[float]) -> float:
    if not seconds:
        raise Failed("no key changed the screen")
    return sorted(seconds)[math.ceil(len(seconds) * 0.99) - 1]


def latency(view: View, explorer: Explorer) -> tuple[float, float]:
    """How long the view took to open, and then from a key to the last frame that it causes."""
    opening = enter(explorer, view)
    pressed = random.Random(view.name).choices(view.keys, k=KEYS_A_VIEW)
    return opening, percentile_99([frame.seconds for key in pressed for frame in explorer.press(key)[-1:]])


def keys(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.demo(workspace, 30)
    warm(workspace, trace)
    with explore(workspace, trace) as explorer:
        found = {view.name: latency(view, explorer) for view in VIEWS}
    with explore(workspace, trace, trace) as explorer:
        found[SIDE_BY_SIDE.name] = latency(SIDE_BY_SIDE, explorer)
    each = ", ".join(f"{name} {seconds * 1000:.1f}" for name, (_, seconds) in found.items())
    worst = max(seconds for _, seconds in found.values())
    yield Row("key to frame, 99th percentile, demo 30M", f"{each} ms", "", duration(worst), "16 ms", worst <= 0.016)
    each = ", ".join(f"{name} {seconds:.1f}" for name, (seconds, _) in found.items() if seconds >= 0.05)
    yield Row("the wait for each view's data there", f"{each} s", "", duration(max(found.values())[0]))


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
    name, worst = max(most.items(), key=lambda item: item[1])
    work = "most bytes for a move of one row at 120x24, demo 1M of 50 apps"
    yield Row(work, f"in {name}", "", f"{worst:,} B", "under 1,000", worst < 1000)
