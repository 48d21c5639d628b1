"""Expected answers from Perfetto's trace processor, which reads both Chrome JSON and Perfetto protobuf."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from recording import Check, Row, Workspace

# Slices on async tracks have no thread.
SLICES = """
    slice s
    left join thread_track on thread_track.id = s.track_id
    left join thread using (utid)
    left join process using (upid)
"""
START = "s.ts - (select min(ts) from slice)"
SELF_TIME = "s.dur - (select coalesce(sum(dur), 0) from slice where parent_id = s.id)"


class TraceProcessor:
    def __init__(self, workspace: Workspace, trace: Path) -> None:
        if not workspace.trace_processor:
            sys.exit(f"the answers for {trace.name} need --trace-processor")
        self.workspace, self.trace = workspace, trace

    def select(self, columns: str, source: str) -> list[Row]:
        sql = f"select json_array({columns}) from {source}"
        output = self.workspace.run(*self.workspace.trace_processor, self.trace, sql)
        return [json.loads(line) for line in output.splitlines()]

    def slices(self) -> list[Check]:
        """Only those with a length, since the trace processor stores an instant as a slice without one."""
        command = "slices -q 'Duration > 0'"
        rows = self.select(
            f"s.name, coalesce(s.category, '(no category)'), {START}, s.dur, pid, tid, s.depth, {SELF_TIME}",
            f"{SLICES} where s.dur > 0 order by s.ts",
        )
        on_threads = [row[2:] for row in rows if row[4] is not None]
        return [
            Check(command, ["name", "provider", "start_ns", "duration_ns"], [row[:4] for row in rows]),
            Check(
                command, ["start_ns", "duration_ns", "pid", "tid", "depth", "self_ns"], on_threads, allow_more_rows=True
            ),
        ]

    def argument(self, name: str, key: str, field: str) -> Check:
        """The argument `key`, which tracewalk calls `field`, of the events of one name. The begin must carry it."""
        value = f"extract_arg(s.arg_set_id, '{key}')"
        rows = self.select(f"s.name, {START}, {value}", f"slice s where name = '{name}' order by s.ts")
        return Check("events", ["base_name", "time_ns", f"fields/{field}"], rows, allow_more_rows=True)

    def process_names(self) -> Check:
        source = f"(select distinct pid, process.name from {SLICES} where process.name is not null)"
        return Check("processes", ["pid", "name"], self.select("pid, name", source), allow_more_rows=True)


def count_json_events(trace: Path) -> Check:
    """By Python's `json`: the trace processor keeps no count of the entries that it has paired."""
    events = [event for event in json.loads(trace.read_bytes())["traceEvents"] if event["ph"] != "M"]
    return Check("info --verify", ["format", "events"], [["chrome", len(events)]])
