"""Chrome JSON from Node.js: B/E, X and async events. Needs `node` and the trace processor."""

from __future__ import annotations

from collections.abc import Iterator

from recording import Recording, Workspace
from trace_processor import TraceProcessor, count_json_events

PROGRAM = """
const fs = require("fs");
console.time("all");
for (let round = 0; round < 3; round++) {
  console.time("sort");
  const items = Array.from({ length: 20000 }, (_, n) => ({ key: (n * 7919) % 1009 }));
  items.sort((a, b) => a.key - b.key);
  console.timeEnd("sort");
  fs.writeFileSync("items.txt", "x".repeat(100 * (round + 1)));
}
setTimeout(() => console.timeEnd("all"), 5);
"""
CATEGORIES = "node.bootstrap,node.console,node.environment,node.fs.sync,v8"


def record(workspace: Workspace) -> Iterator[Recording]:
    trace = workspace.folder / "node.json"
    workspace.run(
        "node", "--trace-event-categories", CATEGORIES, "--trace-event-file-pattern", trace.name, "-e", PROGRAM
    )
    reader = TraceProcessor(workspace, trace)
    checks = [
        count_json_events(trace),
        reader.process_names(),
        *reader.slices(),
        reader.argument("MinorGC", "args.usedHeapSizeBefore", "usedHeapSizeBefore"),
    ]
    yield Recording(trace, f"Node.js {workspace.version('node')}", "Perfetto's trace processor; Python's json", checks)
