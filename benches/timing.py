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
from statistics import median_low

from report import duration, megabytes
from workspace import Command, Failed, Workspace

# A command is not run again once it has had this long after its first run, which may find memory cold.
ENOUGH_SECONDS = 4
# Or if that first run took this long.
SLOW_SECONDS = 7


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


def reload(workspace: Workspace, binary: Path) -> None:
    """A binary that was just written is cached in large pages, which add megabytes to its resident set."""
    with binary.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    once(workspace, [binary, "--version"])


def in_turn(workspace: Workspace, *commands: Command) -> list[Timing]:
    """The medians of each command. They take turns, so that a busy spell slows all alike."""
    timings: list[list[Timing]] = [[] for _ in commands]
    for _ in range(workspace.runs):
        for command, so_far in zip(commands, timings, strict=True):
            seconds = [timing.seconds for timing in so_far]
            if sum(seconds[:1]) < SLOW_SECONDS and sum(seconds[1:]) < ENOUGH_SECONDS:
                so_far.append(once(workspace, command))
    return [
        Timing(median_low(run.seconds for run in runs), median_low(run.peak_bytes for run in runs)) for runs in timings
    ]


def output(workspace: Workspace, command: Command) -> str:
    return subprocess.check_output(command, stderr=subprocess.DEVNULL, env=workspace.environment(), text=True)


def count_events(workspace: Workspace, *traces: Path) -> int:
    info = output(workspace, [workspace.tracewalk, "info", *traces, "--format", "jsonl"])
    return int(json.loads(info)["events"])
