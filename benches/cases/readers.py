"""Each format against the other programs that read it."""

import hashlib
import subprocess
from collections.abc import Iterator
from pathlib import Path

import inputs
import peers
from report import Row, at_least, both, bytes_an_event, megabytes
from timing import Timing, count_events, in_turn, warm
from workspace import Command, Failed, Workspace

TRACE_PROCESSOR = "trace processor"
MANY_THREADS = 8


def versus(work: str, ours: Timing, others: dict[str, Timing], least: float) -> Row:
    against = "; ".join(f"{name} {timing}" for name, timing in others.items())
    fastest = min(timing.seconds for timing in others.values())
    return at_least(work, str(ours), against, fastest / ours.seconds, least)


def share_of_file(ours: Timing, trace: Path) -> Row:
    share = ours.peak_bytes / trace.stat().st_size
    return Row("", "", "", f"memory {share:.2f} of the file", "0.5", share <= 0.5)


def race(workspace: Workspace, trace: Path, others: dict[str, Command]) -> tuple[Timing, dict[str, Timing]]:
    warm(workspace, trace)
    ours, *theirs = in_turn(workspace, [workspace.tracewalk, "info", trace], *others.values())
    return ours, dict(zip(others, theirs, strict=True))


def describe(workspace: Workspace, trace: Path, name: str) -> str:
    size = sum(path.stat().st_size for path in [trace, *trace.rglob("*")] if path.is_file())
    return f"`info`, {name}, {megabytes(size)}, {count_events(workspace, trace) / 1e6:.1f}M events"


def versus_dissect(workspace: Workspace, name: str, verb: list[str], work: str) -> Iterator[Row]:
    """dissect.etl opens no archive, so it always has the unpacked file."""
    traces = [inputs.unpacked(workspace, name), inputs.packed(workspace, name)]
    warm(workspace, *traces)
    commands: list[Command] = [[workspace.tracewalk, *verb, trace] for trace in traces]
    theirs, *ours = in_turn(workspace, peers.dissect(workspace, work, traces[0]), *commands)
    for trace, timing in zip(traces, ours, strict=True):
        yield versus(f"`{' '.join(verb)}`, {trace.name}", timing, {f"dissect.etl ({work})": theirs}, 100)


def etl(workspace: Workspace) -> Iterator[Row]:
    for name in (inputs.DOTNET, inputs.TRACELOGGING):
        yield from versus_dissect(workspace, name, ["info"], "read")


def jsonl(workspace: Workspace) -> Iterator[Row]:
    return versus_dissect(workspace, inputs.DOTNET, ["events", "--format", "jsonl"], "decode")


def chrome(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.scaled_chrome(workspace)
    others = {
        "DuckDB": peers.duckdb(workspace, trace),
        "Node": peers.node(trace),
        TRACE_PROCESSOR: peers.trace_processor(workspace, trace),
    }
    ours, theirs = race(workspace, trace, others)
    yield both(versus(describe(workspace, trace, "Chrome JSON"), ours, theirs, 3), share_of_file(ours, trace))


def recorded_chrome(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.recorded_chrome(workspace)
    timings = race(workspace, trace, {"DuckDB": peers.duckdb(workspace, trace), "Node": peers.node(trace)})
    yield versus(describe(workspace, trace, "recorded Chrome JSON"), *timings, 3)


def perfetto(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.scaled_perfetto(workspace)
    timings = race(workspace, trace, {TRACE_PROCESSOR: peers.trace_processor(workspace, trace)})
    yield versus(describe(workspace, trace, "Perfetto"), *timings, 3)


def ctf(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.scaled_ctf(workspace)
    timings = race(workspace, trace, {"`babeltrace2 -o dummy`": peers.babeltrace(trace)})
    yield versus(describe(workspace, trace, "LTTng"), *timings, 5)


def go(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.recorded_go(workspace)
    ours, theirs = race(workspace, trace, {"`go tool trace -d=footprint`": peers.go_tool_trace(workspace, trace)})
    each = bytes_an_event("", ours.peak_bytes, count_events(workspace, trace), 36)
    yield both(versus(describe(workspace, trace, "Go"), ours, theirs, 5), each)


def ftrace(workspace: Workspace) -> Iterator[Row]:
    trace = inputs.scaled_ftrace(workspace)
    ours, theirs = race(workspace, trace, {TRACE_PROCESSOR: peers.trace_processor(workspace, trace)})
    yield both(versus(describe(workspace, trace, "ftrace text"), ours, theirs, 5), share_of_file(ours, trace))


def digest(workspace: Workspace, arguments: Command, threads: int) -> bytes:
    """Of the results and the warnings together."""
    command: Command = [workspace.tracewalk, *arguments, "--format", "jsonl"]
    environment = workspace.environment(RAYON_NUM_THREADS=str(threads))
    hasher = hashlib.sha256()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment) as child:
        while child.stdout and (block := child.stdout.read(1 << 20)):
            hasher.update(block)
    if child.returncode != 0:
        raise Failed(f"{arguments[0]} on {arguments[1]}: status {child.returncode}")
    return hasher.digest()


def threads_row(workspace: Workspace, name: str, traces: list[Path]) -> Row:
    commands = [["info"], ["events"], ["slices"], ["launch", "--all"], ["events", "--count", "-q", "Start"]]
    runs: list[Command] = [[verb, it, *rest] for it in traces for verb, *rest in commands]
    same = sum(digest(workspace, it, 1) == digest(workspace, it, MANY_THREADS) for it in runs)
    work, result = f"output of {len(commands)} commands, {name}", f"{same} of {len(runs)} identical"
    return Row(work, f"{MANY_THREADS} threads", "1 thread", result, "all", same == len(runs))


def threads_on_demo(workspace: Workspace) -> Iterator[Row]:
    yield threads_row(workspace, "demo 1M of 50 apps", [inputs.demo(workspace, 1, apps=50)])


def threads_on_real(workspace: Workspace) -> Iterator[Row]:
    real = [
        f"etl/{inputs.DOTNET}",
        f"etl/{inputs.TRACELOGGING}",
        "chrome/chromium-156.json.gz",
        "perfetto/chromium-156.pftrace",
        "ctf/lttng-kernel-sched",
        "go/go1.22-pool.trace",
        "ftrace/android-2012.html.gz",
    ]
    yield threads_row(workspace, "seven real traces", [workspace.find(f"corpus/{name}") for name in real])
