// The trace as lines of the page, and the part of it that is in view.

const GUTTER = 220;
const RULER = 26;
const HEIGHTS = { group: 26, bars: 19, counter: 40 };
const SHORTEST_VIEW = 100;

const element = (id) => document.getElementById(id);
const trace = JSON.parse(element("data").textContent);
const styles = trace.styles.map(([name, provider, color]) => ({ name, provider, color }));
const groups = trace.groups.map(readGroup);

const view = {
  start: 0,
  span: SHORTEST_VIEW,
  width: 0,
  height: 0,
  lines: [],
  hovered: null,
  selected: null,
  // While there is a search, the bars that it has found on each line.
  matches: null,
};

// A group is a heading and its lines: one for each row of bars, and one for each counter.
function readGroup({ name, is_regions: isRegions, tracks }) {
  const group = { name, isRegions, isFolded: false };
  group.lines = tracks.flatMap((track) => {
    if (track.samples.length > 0) return [readCounter(track, group)];
    const lines = [];
    for (const [start, duration, row, style, shape, self, payload] of track.bars) {
      lines[row] ??= { type: "bars", group, track: track.name, label: row === 0 ? track.name : "", bars: [] };
      const line = lines[row];
      line.bars.push({ start, end: start + duration, style: styles[style], shape, self, payload, line });
    }
    return lines;
  });
  return group;
}

function readCounter({ name, samples }, group) {
  const low = samples.reduce((least, [, value]) => Math.min(least, value), 0);
  const high = samples.reduce((most, [, value]) => Math.max(most, value), 0);
  const line = { type: "counter", group, track: name, label: name, low, range: high - low || 1 };
  line.bars = samples.map(([start, value], at) => ({ start, end: samples[at + 1]?.[0] ?? trace.end, value, line }));
  return line;
}

// Gives every unfolded line its place, and returns the height of them all.
function layOut() {
  view.lines = groups.flatMap((group) => [{ type: "group", group }].concat(group.isFolded ? [] : group.lines));
  let top = RULER;
  for (const line of view.lines) {
    line.top = top + (line.label ? 4 : 0);
    line.bottom = top = line.top + HEIGHTS[line.type];
    if (line.type === "group") line.top += 4;
  }
  return top + 8;
}

// The index of the first item that passes a test which all later ones pass too.
function firstWhere(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

const nanosPerPixel = () => view.span / Math.max(view.width - GUTTER, 1);
const xOf = (time) => GUTTER + (time - view.start) / nanosPerPixel();
const timeAt = (x) => view.start + (x - GUTTER) * nanosPerPixel();
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const clampSpan = (span) => clamp(span, SHORTEST_VIEW, Math.max(trace.end * 1.02, SHORTEST_VIEW));

function setView(start, span) {
  view.span = clampSpan(span);
  const margin = view.span / 100;
  view.start = Math.max(Math.min(start, trace.end + margin - view.span), -margin);
}

// The bar under a point, or one within a few pixels of it.
function barAt(line, x) {
  const [time, reach] = [timeAt(x), 4 * nanosPerPixel()];
  const at = firstWhere(line.bars, (bar) => bar.end >= time);
  const distance = (bar) => Math.max(bar.start - time, time - bar.end, 0);
  const near = line.bars.slice(Math.max(at - 1, 0), at + 1).filter((bar) => distance(bar) <= reach);
  return near.sort((a, b) => distance(a) - distance(b))[0] ?? null;
}

// In time order.
function findBars(text) {
  const wanted = text.toLowerCase();
  const has = (words) => words.toLowerCase().includes(wanted);
  const named = new Set(styles.filter((style) => has(style.name) || has(style.provider)));
  const bars = groups.flatMap((group) => group.lines).flatMap((line) => (line.type === "bars" ? line.bars : []));
  return bars.filter((bar) => named.has(bar.style) || has(bar.payload)).sort((a, b) => a.start - b.start);
}

const UNITS = [["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];
const unitOf = (nanos) => UNITS.find(([, size]) => nanos >= size) ?? UNITS.at(-1);

function formatDuration(nanos) {
  const [unit, size] = unitOf(nanos);
  return `${Number((nanos / size).toPrecision(4))} ${unit}`;
}

// A point in time, with enough digits to tell it from one `step` later.
function formatTime(nanos, step) {
  const [unit, size] = unitOf(Math.max(nanos, step));
  const digits = Math.max(Math.ceil(Math.log10(size / step) - 1e-9), 0);
  return `${(nanos / size).toFixed(digits)} ${unit}`;
}

