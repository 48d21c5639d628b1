"""A page load in Chromium, as Chrome JSON and as Perfetto protobuf. Needs `chromium` and the trace processor."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import headless
from recording import Recording, Workspace
from trace_processor import TraceProcessor, count_json_events

PAGE = """<!doctype html><meta charset="utf-8"><title>Rows</title><link rel="icon" href="data:,"><body><script>
performance.mark("begin");
for (let round = 0; round < 3; round++) {
  const start = performance.now();
  for (let n = 0; n < 100; n++) document.body.appendChild(document.createElement("p")).append(`row ${n}`);
  document.body.offsetHeight;
  performance.measure(`round ${round}`, { start });
}
</script>"""
CATEGORIES = "-*,blink.user_timing,devtools.timeline"
# The address bar's own pages would be most of the trace.
NO_OMNIBOX = "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup"


def load_page(workspace: Workspace, trace: Path, form: str) -> None:
    """Serves the page on localhost, since a file's URL would put its path in the trace."""
    (workspace.folder / "index.html").write_text(PAGE, encoding="utf-8")
    handler = partial(SimpleHTTPRequestHandler, directory=str(workspace.folder))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        workspace.run(
            *headless.chromium(),
            NO_OMNIBOX,
            f"--user-data-dir=profile-{form}",
            f"--trace-startup={CATEGORIES}",
            "--trace-startup-duration=0",
            f"--trace-startup-format={form}",
            f"--trace-startup-file={trace.name}",
            "--dump-dom",
            f"http://127.0.0.1:{server.server_port}/",
        )
        server.shutdown()
    # Chromium records its command line. Text of the same length keeps protobuf's lengths right.
    trace.write_bytes(trace.read_bytes().replace(b"/usr/", b"/xxx/"))


def record(workspace: Workspace) -> Iterator[Recording]:
    version = " ".join(workspace.version(headless.chromium()[0]).split()[:2])
    for name, form, prefix in [("chromium.json", "json", "args"), ("chromium.pftrace", "proto", "debug")]:
        trace = workspace.folder / name
        load_page(workspace, trace, form)
        reader, read_by = TraceProcessor(workspace, trace), "Perfetto's trace processor"
        checks = [
            reader.process_names(),
            *reader.slices(),
            reader.argument("Layout", f"{prefix}.beginData.dirtyObjects", "beginData/dirtyObjects"),
            reader.argument("ResourceSendRequest", f"{prefix}.data.url", "data/url"),
        ]
        if form == "json":
            checks.append(count_json_events(trace))
            read_by += "; Python's json"
        yield Recording(trace, version, read_by, checks)
