#!/usr/bin/env python3
"""Record the traces in tests/recorded with real tools, each with the answers of an independent reader.

    tools/record_fixtures.py [--trace-processor COMMAND] [TOOL...]

Each module of tools/recorders is one TOOL, and says what it needs. To add one, write a module whose
`record(workspace)` yields `Recording`s; tests/recorded.rs finds its files by itself. Times differ from one recording
to the next, so record only the tool that you mean to change.
"""

from __future__ import annotations

import argparse
import importlib
import pkgutil
import shlex
import tempfile
from pathlib import Path

import recorders
from recording import Workspace

FIXTURES = Path(__file__).resolve().parents[1] / "tests" / "recorded"


def main() -> None:
    tools = [module.name for module in pkgutil.iter_modules(recorders.__path__)]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tools", nargs="*", metavar="TOOL", help=f"{', '.join(tools)}; all unless named")
    parser.add_argument(
        "--trace-processor",
        type=shlex.split,
        default=[],
        metavar="COMMAND",
        help="runs Perfetto's trace processor: `COMMAND TRACE SQL` must print one line per row, with no header",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.tools) - set(tools):
        parser.error(f"no such tool: {', '.join(sorted(unknown))}")
    for tool in arguments.tools or tools:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            workspace = Workspace(Path(folder), arguments.trace_processor)
            for recording in importlib.import_module(f"recorders.{tool}").record(workspace):
                print(recording.save(FIXTURES, workspace))


if __name__ == "__main__":
    main()
