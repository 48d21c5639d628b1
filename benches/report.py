"""Rows of results, and the table that they make."""

from __future__ import annotations

import os
import platform
import re
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    against: str
    result: str
    target: str = ""
    is_met: bool | None = None

    def markdown(self) -> str:
        verdict = {True: "met", False: "**missed**", None: ""}[self.is_met]
        cells = [self.work, self.ours, self.against, self.result, self.target, verdict]
        return f"| {' | '.join(cells)} |"


def at_most(work: str, ours: str, against: str, ratio: float, most: float) -> Row:
    return Row(work, ours, against, f"{ratio:.3g} times", f"at most {most:g}", ratio <= most)


def at_least(work: str, ours: str, against: str, ratio: float, least: float) -> Row:
    result = f"{ratio:.3g} times as fast"
    return Row(work, ours, against, result, f"at least {least:g}", ratio >= least)


def bytes_an_event(work: str, peak: int, events: int, most: int) -> Row:
    each = peak / events
    return Row(work, megabytes(peak), "", f"{each:.1f} B per event", f"{most} B", each <= most)


def both(first: Row, second: Row) -> Row:
    """One row for two targets of the same work, such as its time and its memory."""
    is_met = None if first.is_met is None and second.is_met is None else False not in (first.is_met, second.is_met)
    target = "; ".join(filter(None, [first.target, second.target]))
    return replace(first, result=f"{first.result}; {second.result}", target=target, is_met=is_met)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def megabytes(count: int) -> str:
    return f"{count / 1e6:,.0f} MB"


def table(rows: list[Row]) -> str:
    head = ["| work | tracewalk | against | result | target | |", "|---|---|---|---|---|---|"]
    return "\n".join(head + [row.markdown() for row in rows])


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory / 2**30:.0f} GiB, Linux {platform.release()}."
    )
