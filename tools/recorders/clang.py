"""Chrome JSON from clang's -ftime-trace, which writes children first. Needs `clang++` and the trace processor."""

from __future__ import annotations

from collections.abc import Iterator

from recording import Recording, Workspace
from trace_processor import TraceProcessor, count_json_events

# No system header, whose path would be recorded.
HEADER = """
template <int N> struct Fib { static constexpr long value = Fib<N - 1>::value + Fib<N - 2>::value; };
template <> struct Fib<1> { static constexpr long value = 1; };
template <> struct Fib<0> { static constexpr long value = 0; };
template <class T> T twice(T x) { return x + x; }
"""
SOURCE = """
#include "fib.h"
long answer(int n) { return twice(n) + twice(Fib<12>::value); }
"""


def record(workspace: Workspace) -> Iterator[Recording]:
    (workspace.folder / "fib.h").write_text(HEADER)
    (workspace.folder / "fib.cpp").write_text(SOURCE)
    workspace.run("clang++", "-ftime-trace", "-ftime-trace-granularity=20", "-c", "fib.cpp", "-o", "clang.o")
    trace = workspace.folder / "clang.json"
    reader = TraceProcessor(workspace, trace)
    checks = [
        count_json_events(trace),
        reader.process_names(),
        *reader.slices(),
        reader.argument("InstantiateClass", "args.detail", "detail"),
    ]
    yield Recording(trace, workspace.version("clang++"), "Perfetto's trace processor; Python's json", checks)
