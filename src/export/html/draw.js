// Draws the lines that are in view. The cost follows the pixels, not the number of bars.

const canvas = element("canvas");
const scroller = element("scroller");
const pen = canvas.getContext("2d");
const FONT = "12px system-ui, sans-serif";
let theme = {};

function draw() {
  const page = getComputedStyle(document.documentElement);
  const names = ["paper", "panel", "line", "ink", "faint", "accent"];
  theme = Object.fromEntries(names.map((name) => [name, page.getPropertyValue(`--${name}`)]));
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.textBaseline = "middle";
  pen.font = FONT;
  fill(theme.paper, 0, 0, view.width, view.height);

  const { times, step } = ticks();
  times.forEach((time) => fill(theme.line, Math.round(xOf(time)), 0, 1, view.height));
  const scrolled = scroller.scrollTop;
  const first = firstWhere(view.lines, (line) => line.bottom > scrolled);
  const last = firstWhere(view.lines, (line) => line.top > scrolled + view.height);
  view.lines.slice(first, last).forEach((line) => drawLine(line, line.top - scrolled, line.bottom - line.top));

  fill(theme.paper, 0, 0, view.width, RULER);
  fill(theme.line, 0, RULER - 1, view.width, 1);
  for (const time of times) {
    fill(theme.line, Math.round(xOf(time)), 6, 1, RULER - 6);
    write(formatTime(time, step), theme.faint, xOf(time) + 5, RULER / 2, Infinity);
  }
}

// Round times, at least 110 pixels apart.
function ticks() {
  const least = Math.max(110 * nanosPerPixel(), 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= least);
  const first = Math.ceil(Math.max(view.start, 0) / step);
  const times = Array.from({ length: Math.ceil(view.span / step) }, (_, at) => (first + at) * step);
  return { times, step };
}

function drawLine(line, y, height) {
  if (line.type === "group") {
    fill(theme.panel, 0, y, view.width, height);
    pen.font = `600 ${FONT}`;
    const title = `${line.group.isFolded ? "▸" : "▾"}  ${line.group.name}`;
    write(title, line.group.isRegions ? theme.accent : theme.ink, 12, y + height / 2, view.width - 24);
    pen.font = FONT;
    return;
  }
  if (line.type === "counter") {
    inView(line.bars).forEach((sample) => drawSample(sample, y, height));
  } else {
    inView(line.bars).forEach((bar) => drawBar(bar, y, height, view.matches !== null));
    inView(view.matches?.get(line) ?? []).forEach((bar) => drawBar(bar, y, height, false));
  }
  for (const bar of [view.hovered, view.selected]) {
    if (bar?.line === line) outline(bar, y, height);
  }
  fill(theme.paper, 0, y - 2, GUTTER, height + 3);
  write(line.label, line.group.isRegions ? theme.ink : theme.faint, 28, y + HEIGHTS.bars / 2, GUTTER - 36);
}

// Of bars that end within one pixel, only the first would show.
function inView(bars) {
  const shown = [];
  let at = firstWhere(bars, (bar) => bar.end >= view.start);
  while (at < bars.length && bars[at].start <= view.start + view.span) {
    shown.push(bars[at]);
    const nextPixel = timeAt(Math.floor(xOf(bars[at].end)) + 1);
    at = Math.max(at + 1, firstWhere(bars, (bar) => bar.end >= nextPixel));
  }
  return shown;
}

// The left edge and the width of a bar, cut to the view.
function extent(bar) {
  const left = Math.max(xOf(bar.start), GUTTER - 8);
  return [left, Math.max(Math.min(xOf(bar.end), view.width + 8) - left, 1)];
}

function drawBar(bar, y, height, isDim) {
  const [left, width] = extent(bar);
  const [color, ink] = isDim ? [theme.line, theme.faint] : [bar.style.color, inkOn(bar.style.color)];
  if (bar.shape !== "slice" && bar.end === bar.start) {
    drawDiamond(color, left, y + height / 2, bar.line.group.isRegions ? 6 : 4);
  } else {
    if (bar.shape === "open") pen.globalAlpha = 0.55;
    fill(color, left, y, width > 3 ? width - 1 : width, height - 1);
    const textLeft = Math.max(left, GUTTER) + 5;
    const room = left + width - textLeft - 4;
    if (bar.line.group.isRegions) labelRegion(bar, ink, textLeft, room, y + height / 2);
    else write(bar.style.name, ink, textLeft, y + height / 2, room);
  }
  pen.globalAlpha = 1;
}

// A region's name is in the gutter, so its bar gives its length: beside it, if it is short and alone.
function labelRegion(bar, ink, left, room, y) {
  const duration = formatDuration(bar.end - bar.start);
  if (pen.measureText(duration).width <= room) {
    write(`${duration}  ${bar.payload}`.trim(), ink, left, y, room);
  } else if (bar.line.bars.length === 1) {
    write(duration, theme.faint, xOf(bar.end) + 6, y, Infinity);
  }
}

function drawSample(sample, y, height) {
  const [left, width] = extent(sample);
  const filled = Math.max(((sample.value - sample.line.low) / sample.line.range) * (height - 2), 1);
  pen.globalAlpha = 0.55;
  fill(theme.accent, left, y + height - filled, width, filled);
  pen.globalAlpha = 1;
}

function drawDiamond(color, x, y, radius) {
  pen.fillStyle = color;
  pen.beginPath();
  [[0, -1], [1, 0], [0, 1], [-1, 0]].forEach(([dx, dy]) => pen.lineTo(x + dx * radius, y + dy * radius));
  pen.fill();
}

function outline(bar, y, height) {
  const [left, width] = extent(bar);
  const padding = bar.end === bar.start ? 6 : 0;
  pen.strokeStyle = theme.ink;
  pen.lineWidth = 1.5;
  pen.strokeRect(left - padding, y, width + 2 * padding - 1, height - 1);
}

function fill(color, x, y, width, height) {
  pen.fillStyle = color;
  pen.fillRect(x, y, width, height);
}

// Writes as much of the text as there is room for.
function write(text, color, x, y, room) {
  if (room < 18) return;
  const width = pen.measureText(text).width;
  const fitting = Math.floor((text.length * (room - 12)) / width);
  pen.fillStyle = color;
  pen.fillText(width <= room ? text : `${text.slice(0, fitting)}…`, x, y, Math.min(room, view.width));
}

function inkOn(color) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 125 ? "#10141b" : "#ffffff";
}

