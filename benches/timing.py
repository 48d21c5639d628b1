"""Times whole commands."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from report import duration, megabytes
from workspace import Command, Failed, Workspace

# A command is not run again once it has had this long in all.
ENOUGH_SECONDS = 8


@dataclass(frozen=True)
class Timing:
    seconds: float
    # Linux counts this script's own memory until the command starts, so the least is about 20 MB.
    peak_bytes: int

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {megabytes(self.peak_bytes)}"


def cat(path: Path) -> Command:
    return ["cat", *(sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path])]


def once(workspace: Workspace, command: Command) -> Timing:
    """Standard output goes to /dev/null."""
    environment = workspace.environment()
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip()[-300:]
            raise Failed(f"{shlex.join(map(str, command))}: status {child.returncode}: {said}")
    return Timing(seconds, usage.ru_maxrss * 1024)


def warm(workspace: Workspace, *paths: Path) -> None:
    # The second read is what makes Linux keep the pages.
    for path in paths * 2:
        once(workspace, cat(path))


def in_turn(workspace: Workspace, *commands: Command) -> list[Timing]:
    """The medians of each command. They take turns, so that a busy spell slows all alike."""
    timings: list[list[Timing]] = [[] for _ in commands]
    for _ in range(workspace.runs):
        for command, so_far in zip(commands, timings, strict=True):
            if sum(timing.seconds for timing in so_far) < ENOUGH_SECONDS:
                so_far.append(once(workspace, command))
    return [
        Timing(median(run.seconds for run in runs), int(median(run.peak_bytes for run in runs))) for runs in timings
    ]


def output(workspace: Workspace, command: Command) -> str:
    return subprocess.check_output(command, stderr=subprocess.DEVNULL, env=workspace.environment(), text=True)


def count_events(workspace: Workspace, trace: Path) -> int:
    info = output(workspace, [workspace.tracewalk, "info", trace, "--format", "jsonl"])
    return int(json.loads(info)["events"])
