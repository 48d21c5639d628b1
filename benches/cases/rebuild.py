"""How long a change waits for an optimised build."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from report import Row, duration
from timing import once
from workspace import ROOT, Command, Failed, Workspace

EDITED = "src/formats/etl/scan.rs"


def copy_source(out: Path) -> None:
    shutil.copytree(ROOT, out, ignore=shutil.ignore_patterns("target", ".git"))


def tuning(workspace: Workspace) -> Iterator[Row]:
    """Edits a copy of the source. Its first build is not timed, and takes as long as a release build."""
    source = workspace.cached("source", copy_source).resolve()
    build: Command = ["cargo", "build", "--quiet", "--profile=tuning", "--manifest-path", source / "Cargo.toml"]
    build += ["--target-dir", workspace.cache / "target"]
    once(workspace, build)
    text, edits = re.subn(r"(const BATCH_LEN: usize = .*);", r"\1 ^ 64;", (source / EDITED).read_text())
    if edits != 1:
        raise Failed(f"{EDITED} has no BATCH_LEN to edit")
    (source / EDITED).write_text(text)
    seconds = once(workspace, build).seconds
    work = "`cargo build --profile tuning` after an edit to the ETL scan"
    yield Row(work, duration(seconds), "", duration(seconds), "about a minute", seconds < 75)
