"""An execution trace from Go's runtime/trace, read back by `go tool trace`. Needs `go`, 1.26 or later."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from recording import Check, Recording, Row, Workspace

PROGRAM = """
package main

import ("context"; "io"; "os"; "runtime"; "runtime/pprof"; "runtime/trace"; "time")

var total int

func spin(rounds int) {
    for n := 0; n < rounds; n++ { total += n * n % 7 }
}

func stage(ctx context.Context, in <-chan int, out chan<- int) {
    for n := range in {
        trace.WithRegion(ctx, "stage", func() { trace.WithRegion(ctx, "spin", func() { spin(8_000_000) }) })
        out <- n
    }
    close(out)
}

func sink(task *trace.Task, in <-chan int, done chan<- bool) {
    for range in { time.Sleep(time.Millisecond) }
    task.End()
    done <- true
}

func main() {
    file, _ := os.Create("go.trace")
    pprof.StartCPUProfile(io.Discard)
    trace.Start(file)
    ctx, task := trace.NewTask(context.Background(), "pipeline")
    first, second, third, done := make(chan int), make(chan int), make(chan int), make(chan bool)
    go stage(ctx, first, second)
    go stage(ctx, second, third)
    go sink(task, third, done)
    for n := 0; n < 3; n++ {
        trace.Logf(ctx, "item", "number %d", n)
        first <- n
    }
    close(first)
    <-done
    runtime.GC()
    trace.Stop()
    file.Close()
}
"""
TICK_NS = 64
RANGES = {"stop-the-world": "STW", "GC concurrent": "GC", "GC mark assist": "MarkAssist", "GC incremental": "Sweep"}
# The records of `-d=wire` that are no events.
FRAMING = {"Trace", "EventBatch", "Stacks", "Stack", "Strings", "String", "CPUSamples", "Frequency", "Sync"}
FRAMING |= {"ClockSnapshot", "EndOfGeneration"}


@dataclass
class Event:
    goroutine: int
    kind: str
    time: int
    text: str
    # Innermost first.
    functions: list[str]

    def __getitem__(self, key: str) -> str:
        found = re.search(rf'\b{key}=("[^"]*"|\S+)', self.text)
        return found[1].strip('"') if found else ""


def parse(dump: str) -> list[Event]:
    """Go's reader moves events of one tick 1 ns apart, which this undoes."""
    found = re.findall(r"^M=\S+ P=\S+ G=(\S+) (\w+) Time=(\d+)(.*)((?:\n(?!M=).*)*)", dump, re.MULTILINE)
    events = [
        Event(int(goroutine), kind, int(time) // TICK_NS * TICK_NS, text, re.findall(r"\t(\S+) @", stack))
        for goroutine, kind, time, text, stack in found
        if kind != "Sync"
    ]
    origin = min(event.time for event in events)
    for event in events:
        event.time -= origin
    return events


def slices(events: list[Event]) -> Iterator[Row]:
    begins: dict[tuple[str, ...], list[Event]] = defaultdict(list)
    for event in events:
        keys = {"Task": (event["ID"],), "Region": (str(event.goroutine),), "Range": (event["Name"], event["Scope"])}
        if edge := re.fullmatch("(Task|Region|Range)(Begin|End)", event.kind):
            stack = begins[edge[1], *keys[edge[1]]]
            if edge[2] == "Begin":
                stack.append(event)
            elif stack:
                begin = stack.pop()
                name = begin["Type"] or next(ours for start, ours in RANGES.items() if begin["Name"].startswith(start))
                yield [name, begin.time, event.time - begin.time]


def running_times(events: list[Event]) -> list[Row]:
    totals: Counter[int] = Counter()
    since: dict[int, int] = {}
    for event in events:
        if event["GoID"]:
            goroutine = int(event["GoID"])
            totals[goroutine] += event.time - since.pop(goroutine, event.time)
            if "->Running" in event.text:
                since[goroutine] = event.time
    totals.update({goroutine: max(event.time for event in events) - time for goroutine, time in since.items()})
    return [[goroutine, total] for goroutine, total in totals.items()]


def record(workspace: Workspace) -> Iterator[Recording]:
    (workspace.folder / "main.go").write_text(PROGRAM)
    workspace.run("go", "run", "-trimpath", "main.go")
    trace = workspace.folder / "go.trace"
    wire = workspace.run("go", "tool", "trace", "-d=wire", trace.name)
    count = sum(name not in FRAMING for name in re.findall(r"^\w+", wire, re.MULTILINE))
    events = parse(workspace.run("go", "tool", "trace", "-d=parsed", trace.name))
    created = [[int(it["GoID"]), it.functions[0]] for it in events if "NotExist->Runnable" in it.text]
    logs = [[it.time, it.goroutine, it["Category"], it["Message"]] for it in events if it.kind == "Log"]
    wake_ups = [
        [int(it["GoID"]), None if it.goroutine < 0 else it.goroutine] for it in events if "Waiting->Runnable" in it.text
    ]
    samples = Counter(tuple(reversed(it.functions)) for it in events if it.kind == "StackSample")
    checks = [
        Check("info", ["format", "events", "warnings"], [["go", count, []]]),
        Check("slices", ["name", "start_ns", "duration_ns"], list(slices(events))),
        Check("events -q UserLog", ["time_ns", "tid", "fields/category", "fields/message"], logs),
        Check("cpu", ["tid", "running_ns"], running_times(events)),
        Check("cpu", ["tid", "thread"], created, allow_more_rows=True),
        Check("waits", ["tid", "waker_tid"], wake_ups, allow_more_rows=True),
        Check("stacks --folded", ["stack", "self"], [[list(stack), number] for stack, number in samples.items()]),
    ]
    version = workspace.run("go", "env", "GOVERSION").strip()
    yield Recording(trace, version, f"`go tool trace` of {version}", checks)
