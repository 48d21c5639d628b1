"""Following waits through a long trace of the Linux scheduler."""

from collections.abc import Iterator

import inputs
from report import Row, at_most
from timing import in_turn, warm
from workspace import Command, Workspace


def against_info(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.scaled_ctf(workspace)
    warm(workspace, trace)
    commands: dict[str, Command] = {
        "why": [workspace.tracewalk, "why", trace],
        "waits --limit 20": [workspace.tracewalk, "waits", trace, "--limit", "20"],
    }
    info, *timings = in_turn(workspace, [workspace.tracewalk, "info", trace], *commands.values())
    for name, ours in zip(commands, timings, strict=True):
        yield at_most(f"`{name}`, LTTng 5M", str(ours), f"`info` {info}", ours.seconds / info.seconds, 2)
