"""Drives the explorer through a pseudo-terminal, and notes when each frame arrives."""

from __future__ import annotations

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from workspace import Command, Failed, Workspace

END_FRAME = b"\x1b[?2026l"
# The explorer has finished when it has been silent and asleep for two such spells.
QUIET_SECONDS = 0.004
PATIENCE_SECONDS = 60
TOKEN = re.compile(r"\x1b\[([0-9;?]*)([A-Za-z])|(\x1bM|\n)|([^\x1b\n]+)")


class Screen:
    """As much of a terminal as the explorer uses. Every character is taken to be one cell wide."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.lines = [""] * height
        self.x = self.y = self.top = 0
        self.bottom = height - 1

    def show(self, output: bytes) -> str:
        for arguments, command, feed, text in TOKEN.findall(output.decode(errors="replace")):
            if text:
                line = self.lines[self.y].ljust(self.width)
                self.lines[self.y] = line[: self.x] + text + line[self.x + len(text) :]
                self.x += len(text)
            elif feed:
                leaves, enters = (self.top, self.bottom)[:: 1 if feed == "\n" else -1]
                del self.lines[leaves]
                self.lines.insert(enters, "")
            elif command == "C":
                self.x += int(arguments or 1)
            elif command == "J":
                self.lines = [""] * len(self.lines)
            elif command in "Hr":
                first, _, second = arguments.partition(";")
                if command == "H":
                    self.y, self.x = int(first or 1) - 1, int(second or 1) - 1
                else:
                    self.top, self.bottom = int(first or 1) - 1, int(second or len(self.lines)) - 1
        return "\n".join(self.lines)


@dataclass(frozen=True)
class Frame:
    # Since the key or the start that caused it.
    seconds: float
    size: int
    text: str


def first_with(pattern: str, frames: list[Frame]) -> Frame:
    for frame in frames:
        if re.search(pattern, frame.text):
            return frame
    raise Failed(f"no frame shows {pattern!r}" + (f":\n{frames[-1].text}" if frames else ""))


class Explorer:
    def __init__(self, child: subprocess.Popen[bytes], terminal: int, screen: Screen) -> None:
        self.child, self.terminal, self.screen = child, terminal, screen
        self.proc = Path(f"/proc/{child.pid}")
        self.opening: list[Frame] = []

    def press(self, keys: str) -> list[Frame]:
        start = time.perf_counter()
        os.write(self.terminal, keys.encode())
        return self.frames_since(start)

    def paste(self, text: str) -> list[Frame]:
        return self.press(f"\x1b[200~{text}\x1b[201~")

    def frames_since(self, start: float) -> list[Frame]:
        """Every frame until the explorer has no more to do. They are only looked at afterwards."""
        arrived: list[tuple[float, bytes]] = []
        pending, quiet_spells = b"", 0
        while quiet_spells < 2 or pending:
            if time.perf_counter() - start > PATIENCE_SECONDS:
                raise Failed(f"the explorer is still busy after {PATIENCE_SECONDS} s")
            if output := self.read(QUIET_SECONDS):
                *frames, pending = (pending + output).split(END_FRAME)
                arrived += [(time.perf_counter() - start, frame + END_FRAME) for frame in frames]
            quiet_spells = 0 if output or self.is_working() else quiet_spells + 1
        return [Frame(seconds, len(frame), self.screen.show(frame)) for seconds, frame in arrived]

    def read(self, timeout: float) -> bytes:
        if not select.select([self.terminal], [], [], timeout)[0]:
            return b""
        try:
            return os.read(self.terminal, 1 << 16)
        except OSError:
            raise Failed(f"the explorer ended with status {self.child.wait()}") from None

    def is_working(self) -> bool:
        with suppress(OSError):
            return any(status_fields(task)[0] != "S" for task in (self.proc / "task").iterdir())
        # A thread has just ended.
        return True

    def cpu_seconds(self) -> float:
        user, system = status_fields(self.proc)[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_bytes(self) -> int:
        return int((self.proc / "status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def status_fields(task: Path) -> list[str]:
    """Those after the name, starting with the state."""
    return (task / "stat").read_text().rpartition(")")[2].split()


@contextmanager
def explore(workspace: Workspace, *arguments: str | Path, size: tuple[int, int] = (160, 48)) -> Iterator[Explorer]:
    width, height = size
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))
    environment = workspace.environment(TERM="xterm-256color", COLORTERM="truecolor", LC_ALL="C.UTF-8", NO_COLOR="")
    command: Command = [workspace.tracewalk, *arguments]
    start = time.perf_counter()
    child = subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment, start_new_session=True
    )
    os.close(theirs)
    try:
        explorer = Explorer(child, ours, Screen(width, height))
        explorer.opening = explorer.frames_since(start)
        yield explorer
    finally:
        child.kill()
        child.wait()
        os.close(ours)
