"""Queries on a loaded trace, from pasting one into the bar to the frame with its final count."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

import inputs
from report import Row, at_most, duration
from terminal import Explorer, Frame, explore, first_with
from timing import cat, once, output, warm
from workspace import Workspace

ON_KINDS = [
    "EventName Contains Start",
    "Level Equals Verbose",
    "Opcode Equals Stop",
    "ProcessName Equals explorer.exe",
    "ProviderName Contains Windows And Not ProcessName Equals svchost.exe",
]
ON_PAYLOADS = "Payload Contains x"
MOST_RUNS = 3
SOME_FOUND = r" [1-9][\d,]*\+ match"


def ask(explorer: Explorer, query: str) -> list[Frame]:
    explorer.press("/")
    frames = explorer.paste(query)
    explorer.press("\x1b")
    return frames


def measure(workspace: Workspace, trace: Path, queries: list[str]) -> tuple[float, float, float]:
    """Seconds to the first matches and to all, of the slowest query, and those of `cat`."""
    warm(workspace, trace)
    results, cats = [], []
    with explore(workspace, trace) as explorer:
        for query in queries:
            count = output(workspace, [workspace.tracewalk, "events", trace, "-q", query, "--count"])
            all_found = f" {int(count):,} match"
            firsts, wholes = [], []
            for _ in range(min(workspace.runs, MOST_RUNS)):
                frames = ask(explorer, query)
                firsts.append(first_with(f"{SOME_FOUND}|{all_found}", frames).seconds)
                wholes.append(first_with(all_found, frames).seconds)
                cats.append(once(workspace, cat(trace)).seconds)
            results.append((median(wholes), median(firsts)))
    whole, first = max(results)
    return first, whole, median(cats)


def on_kinds(workspace: Workspace, trace: Path, name: str) -> Row:
    _, whole, plain = measure(workspace, trace, ON_KINDS)
    work = f"the slowest of five queries on names, level, opcode and process, {name}"
    return at_most(work, duration(whole), f"`cat` {duration(plain)}", whole / plain, 1 / 8)


def on_demo(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.demo(workspace, 10)
    yield on_kinds(workspace, trace, "demo 10M")
    first, whole, plain = measure(workspace, trace, [ON_PAYLOADS])
    ours = f"{duration(whole)}; first rows {duration(first)}"
    yield at_most(f"`{ON_PAYLOADS}` in the explorer, demo 10M", ours, f"`cat` {duration(plain)}", whole / plain, 15)


def on_real(workspace: Workspace) -> Iterator[Row]:
    yield on_kinds(workspace, inputs.scaled_etl(workspace), ".NET 10M")
