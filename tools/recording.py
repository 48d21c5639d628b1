"""What the recorders share: a folder to work in, and a trace with its expected answers."""

from __future__ import annotations

import gzip
import json
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = list[Any]


@dataclass
class Workspace:
    folder: Path
    trace_processor: list[str]

    def run(self, *command: str | Path) -> str:
        """Runs in the folder, so that a tool which records its arguments can be given relative paths."""
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300, check=False)
        if done.returncode != 0:
            sys.exit(f"{command[0]} failed: {done.stderr}")
        return done.stdout

    def version(self, program: str) -> str:
        return self.run(program, "--version").splitlines()[0].strip()

    def refuse_private_text(self, name: str, content: bytes) -> None:
        paths = [re.escape(path) for path in (self.folder.name, f"{Path.home()}/", "/tmp/", "/usr/")]
        # A short host name may be a part of an ordinary word.
        host = rf"(?<![A-Za-z-]){re.escape(socket.gethostname())}(?![A-Za-z-])"
        if found := re.search("|".join([*paths, host]).encode(), content):
            around = content[max(found.start() - 40, 0) : found.end() + 40]
            sys.exit(f"{name} holds a path or the name of this machine: {around!r}")


@dataclass
class Check:
    """`tracewalk COMMAND TRACE --format jsonl` must print `rows`, in any order."""

    command: str
    # The output keys that a row lists. `fields/size` reaches into an object.
    keys: list[str]
    rows: list[Row]
    # The reader knows these keys for only some of the rows.
    allow_more_rows: bool = False

    def to_json(self) -> str:
        """One row per line, so that the file can be read and searched."""
        head = json.dumps({"command": self.command, "keys": self.keys, "allow_more_rows": self.allow_more_rows})
        rows = ",\n".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in self.rows)
        return f'{head[:-1]}, "rows": [\n{rows}\n]}}'


@dataclass
class Recording:
    # A file, which is stored with gzip, or a folder.
    trace: Path
    recorded_by: str
    read_by: str
    checks: list[Check]

    def save(self, fixtures: Path, workspace: Workspace) -> Path:
        if empty := [check.command for check in self.checks if not check.rows]:
            sys.exit(f"{self.trace.name}: the reader has no rows for {empty}")
        name = self.trace.name if self.trace.is_dir() else f"{self.trace.name}.gz"
        head = json.dumps({"recorded_by": self.recorded_by, "read_by": self.read_by})
        checks = ",\n".join(check.to_json() for check in self.checks)
        expected = f'{head[:-1]}, "checks": [\n{checks}\n]}}\n'.encode()
        workspace.refuse_private_text(name, expected)
        for file in [self.trace, *self.trace.rglob("*")]:
            if file.is_file():
                workspace.refuse_private_text(file.name, file.read_bytes())

        if self.trace.is_dir():
            shutil.rmtree(fixtures / name, ignore_errors=True)
            shutil.copytree(self.trace, fixtures / name)
        else:
            (fixtures / name).write_bytes(gzip.compress(self.trace.read_bytes(), mtime=0))
        (fixtures / f"{name}.expected.json").write_bytes(expected)
        return fixtures / name
