// The pointer, the keys and the search. Trace text goes into the page through `textContent` only.

const details = element("details");
const search = element("search");
const ZOOM_STEP = 1.5;
let found = [];
let drag = null;
let isDrawPending = false;

function redraw() {
  if (isDrawPending) return;
  isDrawPending = true;
  requestAnimationFrame(() => {
    isDrawPending = false;
    draw();
  });
}

function resize() {
  [view.width, view.height] = [scroller.clientWidth, scroller.clientHeight];
  [canvas.width, canvas.height] = [view.width * devicePixelRatio, view.height * devicePixelRatio];
  Object.assign(canvas.style, { width: `${view.width}px`, height: `${view.height}px` });
  element("spacer").style.height = `${Math.max(layOut() - view.height, 0)}px`;
  draw();
}

function show(start, span) {
  setView(start, span);
  hover(null);
}

function zoom(factor, x = (GUTTER + view.width) / 2) {
  const [time, span] = [timeAt(x), clampSpan(view.span * factor)];
  show(time - ((time - view.start) * span) / view.span, span);
}

const pan = (pixels) => show(view.start + pixels * nanosPerPixel(), view.span);
const fitAll = () => show(-Infinity, Infinity);

// `room` is how many times its own length the view spans.
function fit({ start, end }, room) {
  const span = end > start ? clampSpan((end - start) * room) : view.span;
  show((start + end - span) / 2, span);
}

function append(parent, tag, text) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function factsOf(bar) {
  const start = ["Start", formatTime(bar.start, 1)];
  if (bar.line.type === "counter") return [start, ["Value", String(bar.value)]];
  const facts = [start];
  if (bar.shape === "slice") facts.push(["Duration", formatDuration(bar.end - bar.start)]);
  if (bar.shape === "open") facts.push(["Duration", "never closed"]);
  if (bar.self !== null) facts.push(["Self time", formatDuration(bar.self)]);
  if (bar.line.group.isRegions) return bar.payload ? [...facts, ["Instance", bar.payload]] : facts;
  const fields = bar.payload.split("\n").filter(Boolean).map((field) => field.split("\t"));
  return [...facts, ["Provider", bar.style.provider], ["Track", bar.line.track], ...fields];
}

// Shows a bar's details near a point of the window.
function hover(bar, x, y) {
  view.hovered = bar;
  details.hidden = !bar;
  redraw();
  if (!bar) return;
  details.replaceChildren();
  append(details, "h2", bar.style?.name ?? bar.line.track);
  const list = append(details, "dl", "");
  for (const [name, value = ""] of factsOf(bar)) {
    append(list, "dt", name);
    append(list, "dd", value);
  }
  details.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = details;
  details.style.left = `${Math.max(Math.min(x + 14, innerWidth - width - 20), 0)}px`;
  details.style.top = `${Math.max(y + height + 24 > innerHeight ? y - height - 14 : y + 16, 0)}px`;
}

function lineAt({ offsetY }) {
  const y = offsetY + scroller.scrollTop;
  const line = view.lines[firstWhere(view.lines, (other) => other.bottom > y)];
  return offsetY > RULER && line?.top <= y ? line : null;
}

function barUnder(event) {
  const line = lineAt(event);
  return line?.bars && event.offsetX > GUTTER ? barAt(line, event.offsetX) : null;
}

function runSearch() {
  found = search.value ? findBars(search.value) : [];
  view.matches = search.value ? Map.groupBy(found, (bar) => bar.line) : null;
  view.selected = null;
  element("found").textContent = search.value ? `${found.length.toLocaleString("en")} found` : "";
  hover(null);
}

function goToMatch(direction) {
  if (found.length === 0) return;
  const current = found.indexOf(view.selected);
  const at = (Math.max(current + direction, -1) + found.length) % found.length;
  const bar = (view.selected = found[at]);
  element("found").textContent = `${(at + 1).toLocaleString("en")} of ${found.length.toLocaleString("en")}`;
  bar.line.group.isFolded = false;
  resize();
  const y = () => bar.line.bottom - scroller.scrollTop;
  if (y() < RULER + HEIGHTS.bars || y() > view.height) scroller.scrollTop = bar.line.top - view.height / 3;
  fit(bar, 3);
  hover(bar, xOf(bar.start), scroller.offsetTop + y());
}

canvas.addEventListener("pointerdown", (event) => {
  drag = { x: event.clientX, y: event.clientY, distance: 0 };
  canvas.setPointerCapture(event.pointerId);
});

canvas.addEventListener("pointermove", (event) => {
  if (!drag || event.buttons === 0) {
    canvas.style.cursor = lineAt(event)?.type === "group" ? "pointer" : "";
    return hover(barUnder(event), event.clientX, event.clientY);
  }
  const [dx, dy] = [drag.x - event.clientX, drag.y - event.clientY];
  drag = { x: event.clientX, y: event.clientY, distance: drag.distance + Math.hypot(dx, dy) };
  scroller.scrollTop += dy;
  pan(dx);
});

canvas.addEventListener("click", (event) => {
  if (drag?.distance > 4) return;
  const line = lineAt(event);
  if (line?.type === "group") {
    line.group.isFolded = !line.group.isFolded;
    resize();
  }
  hover((view.selected = barUnder(event)), event.clientX, event.clientY);
});

canvas.addEventListener("dblclick", (event) => {
  const bar = barUnder(event);
  if (bar) fit(bar, 1.1);
});

canvas.addEventListener("pointerleave", () => hover(null));

canvas.addEventListener(
  "wheel",
  (event) => {
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey) zoom(Math.exp(clamp(event.deltaY, -50, 50) / 120), event.offsetX);
    else if (sideways) pan(event.deltaX || event.deltaY);
    else return hover(null);
    event.preventDefault();
  },
  { passive: false },
);

const KEYS = {
  w: () => zoom(1 / ZOOM_STEP),
  s: () => zoom(ZOOM_STEP),
  a: () => pan(-120),
  d: () => pan(120),
  ArrowLeft: () => pan(-120),
  ArrowRight: () => pan(120),
  0: fitAll,
  "/": () => search.focus(),
};

addEventListener("keydown", (event) => {
  if (event.target === search) {
    if (event.key === "Enter") goToMatch(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") scroller.focus();
    return;
  }
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

search.addEventListener("input", runSearch);
scroller.addEventListener("scroll", redraw);
element("zoom-in").addEventListener("click", KEYS.w);
element("zoom-out").addEventListener("click", KEYS.s);
element("fit").addEventListener("click", fitAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
addEventListener("resize", resize);

document.title = element("title").textContent = trace.title;
element("summary").textContent = trace.summary;
trace.omissions.forEach((text) => append(element("notices"), "li", `${text} A narrower export has the rest.`));
trace.warnings.forEach((text) => append(element("notices"), "li", `Warning: ${text}`));
fitAll();
resize();
scroller.focus();

// A link such as `trace.html#ParseXaml` opens on the first match.
if (location.hash) {
  search.value = new URLSearchParams(`text=${location.hash.slice(1)}`).get("text");
  runSearch();
  goToMatch(1);
}
