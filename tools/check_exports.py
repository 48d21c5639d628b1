#!/usr/bin/env python3
"""Read tracewalk's exports with other programs, and compare what they see with `tracewalk slices`.

    tools/check_exports.py target/debug/tracewalk

Needs `pip install duckdb perfetto protobuf`, and Chromium on PATH. With --trace-processor, Perfetto's
own reader checks the schedule too.
"""

from __future__ import annotations

import argparse
import html
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import duckdb
import headless
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as protos  # type: ignore[import-untyped]

# Name, provider, start and duration.
Slice = tuple[str, str, int, int]
REGION = "tracewalk.region"
MARKUP = "</script><img src=x>"


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return done.stdout


def check(what: str, passed: bool) -> None:
    if not passed:
        sys.exit(f"FAILED: {what}")
    print(f"ok: {what}")


def chrome_slices(path: Path) -> Iterator[Slice]:
    stacks: dict[object, list[int]] = defaultdict(list)
    for event in json.loads(path.read_bytes(), parse_float=Decimal)["traceEvents"]:
        stack = stacks[event.get("pid"), str(event.get("id2") or event.get("tid"))]
        if event["ph"] in "Bb":
            stack.append(int(event["ts"] * 1000))
        elif event["ph"] in "Ee":
            start = stack.pop()
            yield event["name"], event["cat"], start, int(event["ts"] * 1000) - start
        elif event["ph"] == "X":
            yield event["name"], event["cat"], int(event["ts"] * 1000), int(event["dur"] * 1000)


def perfetto_slices(path: Path) -> Iterator[Slice]:
    stacks: dict[int, list[tuple[str, str, int]]] = {}
    for packet in protos.Trace.FromString(path.read_bytes()).packet:
        event = packet.track_event
        if packet.HasField("track_descriptor"):
            stacks[packet.track_descriptor.uuid] = []
        elif event.type == event.TYPE_SLICE_BEGIN:
            stacks[event.track_uuid].append((event.name, event.categories[0], packet.timestamp))
        elif event.type == event.TYPE_SLICE_END:
            name, category, start = stacks[event.track_uuid].pop()
            yield name, category, start, packet.timestamp - start


def parquet_slices(folder: Path) -> Iterator[Slice]:
    query = f"""
        SELECT name, provider, start_ns, duration_ns FROM read_parquet($1) WHERE json_valid(fields)
        UNION ALL SELECT concat_ws(': ', name, label), '{REGION}', start_ns, duration_ns
        FROM read_parquet($2) WHERE kind = 'phase'
    """
    globs = [str(folder / f"*.{table}.parquet") for table in ("slices", "regions")]
    yield from duckdb.execute(query, globs).fetchall()


def check_schedule(trace_processor: list[str], export: Path, threads: list[dict[str, int]]) -> None:
    """`threads` are the rows of `cpu --all` for the trace that was exported."""
    for key, source in [
        ("running_ns", "sched join thread using (utid) where"),
        ("running_ns", "thread_state join thread using (utid) where state = 'Running' and"),
        ("ready_ns", "thread_state join thread using (utid) where state = 'R' and"),
    ]:
        query = f"select json_array(tid, sum(dur)) from {source} tid != 0 and dur > 0 group by tid"
        found = dict(json.loads(line) for line in run(*trace_processor, export, query).splitlines())
        expected = {row["tid"]: row[key] for row in threads if row[key]}
        check(f"{source.split()[0]} has the same {key} for {len(expected)} threads", found == expected != {})


def rendered(page: Path, search: str) -> str:
    """The page once its script has run a search, without the scripts."""
    profile = f"--user-data-dir={page.with_suffix('.profile')}"
    dom = run(*headless.chromium(), profile, "--dump-dom", f"{page.as_uri()}#{search}")
    return re.sub(r"<script.*?</script>", "", dom, flags=re.DOTALL)


def check_all(tracewalk: Path, trace_processor: list[str], folder: Path) -> None:
    def export(trace: Path, target: str) -> Path:
        output = trace.with_suffix(f".{target}")
        run(tracewalk, "export", trace, "--to", target, "-o", output)
        return output

    demo = folder / "demo.etl"
    run(tracewalk, "demo", "--apps", "3", "-o", demo)
    slices, regions, threads = (
        [json.loads(line) for line in run(tracewalk, *command, demo, "--format", "jsonl").splitlines()]
        for command in (["slices"], ["launch", "--all"], ["cpu", "--all"])
    )
    for region in regions:
        if region["label"] is not None:
            region["name"] += f": {region['label']}"
    rows = slices + [region for region in regions if region["kind"] == "phase"]
    expected = Counter((r["name"], r.get("provider", REGION), r["start_ns"], r["duration_ns"]) for r in rows)
    check("the demo has slices and regions", len(rows) > len(slices) > 0)
    for target, read in [
        ("chrome", chrome_slices),
        ("perfetto", perfetto_slices),
        ("parquet", parquet_slices),
    ]:
        check(
            f"{target} has the same {len(rows)} of them",
            Counter(read(export(demo, target))) == expected,
        )

    if trace_processor:
        check_schedule(trace_processor, export(demo, "perfetto"), threads)
    else:
        print("skipped the schedule: there is no --trace-processor")

    parses = sum(row["name"] == "ParseXaml" for row in slices)
    check(
        "the page finds each ParseXaml",
        f">1 of {parses}<" in rendered(export(demo, "html"), "ParseXaml"),
    )
    marked_up = folder / "markup.json"
    marked_up.write_text(json.dumps([{"ph": "X", "name": MARKUP, "ts": 0, "dur": 5, "args": {"a": MARKUP}}]))
    dom = rendered(export(marked_up, "html"), "img")
    check("markup stays text", dom.count(html.escape(MARKUP)) == 2 and "<img" not in dom)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "tracewalk", type=Path, nargs="?", default="target/release/tracewalk", help="the program to check"
    )
    parser.add_argument(
        "--trace-processor",
        type=shlex.split,
        default=[],
        metavar="COMMAND",
        help="takes a trace and a query, and prints one line per row",
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        check_all(arguments.tracewalk.resolve(), arguments.trace_processor, Path(folder))


if __name__ == "__main__":
    main()
