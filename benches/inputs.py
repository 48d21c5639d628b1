"""The traces that are measured: synthetic ones, real ones, and real ones repeated to a size."""

from __future__ import annotations

import gzip
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import peers
from workspace import BENCHES, ROOT, Command, Workspace

MILLION = 1_000_000
RECORDED_COPIES = 4000
# Two real traces can be called the largest compressed one: by buffers that Windows compressed, and
# by the size of the packed file.
DOTNET = "net.4.5.2.x64.etl.zip"
TRACELOGGING = "TraceLoggingTester.etl.gz"


def run(*command: str | Path) -> None:
    subprocess.run(command, cwd=BENCHES, stdout=subprocess.DEVNULL, check=True)


def big(workspace: Workspace, millions: int) -> Path:
    """One synthetic launch amid the events of four busy processes."""

    def make(out: Path) -> None:
        script = workspace.find("launch/scenarios.py")
        run(sys.executable, "-B", script, f"big:{millions * MILLION}", out)

    return workspace.cached(f"big{millions}m.etl", make)


def demo(workspace: Workspace, millions: int, apps: int = 1, seed: int = 0) -> Path:
    options = [f"--events={millions * MILLION}", f"--apps={apps}", f"--seed={seed}"]
    return workspace.cached(
        f"demo{millions}m-{apps}-{seed}.etl",
        lambda out: run(workspace.tracewalk, "demo", *options, "-o", out),
    )


def packed(workspace: Workspace, name: str) -> Path:
    return workspace.find(f"corpus/etl/{name}")


def unpacked(workspace: Workspace, name: str) -> Path:
    inner = Path(name).stem

    def make(out: Path) -> None:
        path = packed(workspace, name)
        with (
            gzip.open(path) if path.suffix == ".gz" else zipfile.ZipFile(path).open(inner) as source,
            out.open("wb") as file,
        ):
            shutil.copyfileobj(source, file)

    return workspace.cached(inner, make)


def scaled(workspace: Workspace, kind: str, source: Path, copies: int, python: Command | None = None) -> Path:
    # In a process of its own, or its memory would count towards every later command's peak.
    script: Command = [*(python or [sys.executable]), "-m", f"scale.{kind}", source, str(copies)]
    return workspace.cached(f"real{copies}x.{kind}", lambda out: run(*script, out))


def scaled_etl(workspace: Workspace) -> Path:
    """10 million events."""
    python = peers.python_with(workspace, peers.DISSECT)
    return scaled(workspace, "etl", unpacked(workspace, DOTNET), 56, python)


def scaled_chrome(workspace: Workspace) -> Path:
    """Over 300 MB."""
    return scaled(workspace, "chrome", workspace.find("corpus/chrome/chromium-156.json.gz"), 20)


def recorded_chrome(workspace: Workspace) -> Path:
    """Over 150 MB, from the Chromium trace that the tests read."""
    return scaled(workspace, "chrome", ROOT / "tests/recorded/chromium.json.gz", RECORDED_COPIES)


def scaled_perfetto(workspace: Workspace) -> Path:
    """Over 100 MB."""
    return scaled(workspace, "perfetto", workspace.find("corpus/perfetto/chromium-156.pftrace"), 22)


def scaled_ctf(workspace: Workspace) -> Path:
    """5 million events of the Linux scheduler."""
    return scaled(workspace, "ctf", workspace.find("corpus/ctf/lttng-kernel-sched"), 407)


def scaled_ftrace(workspace: Workspace) -> Path:
    """Over 100 MB."""
    return scaled(workspace, "ftrace", workspace.find("corpus/ftrace/linux-6.1.txt.gz"), 360)


def recorded_go(workspace: Workspace) -> Path:
    """Over 100 MB, recorded here."""
    return workspace.cached("busy.go.trace", lambda out: run(peers.go(workspace), "run", "busy.go", "100", out))
