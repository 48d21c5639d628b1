//! Draws the timeline's lines: slices with their names inside, instants, counters and the overview.

use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};

use super::strips;
use crate::analysis::lanes::{Content, Item, Lane, Spot};
use crate::export::bars::Scale;
use crate::support::color::Rgb;
use crate::support::text::{ellipsize, printable};
use crate::support::units;
use crate::trace::{EventSet, KindId, RunsOf, Span, Trace, Value};
use crate::tui::canvas::Canvas;
use crate::tui::chart::part;
use crate::tui::pane::Context;

fn name(trace: &Trace, item: Item) -> &str {
    match item.slice {
        Some(slice) => &trace.timeline()[trace.timeline()[slice].name].text,
        None => trace[trace.kind_of(item.event)].base_name(),
    }
}

/// What the selected item is called.
fn selected_name(trace: &Trace, lane: &Lane, at: usize, item: Item) -> String {
    match (lane.spot(trace, at), lane.runs_of()) {
        (Some(Spot::Run(run)), Some(RunsOf::Cpu(_))) => trace[run.thread].label(),
        (Some(Spot::Run(run)), _) => strips::state_name(trace, run),
        _ if lane.has_samples() => "sample".to_owned(),
        _ => name(trace, item).to_owned(),
    }
}

/// Says what the selected item is.
pub(super) fn caption(cx: &Context<'_>, lane: &Lane, at: usize) -> String {
    let Some(item) = lane.item(&cx.trace, at) else { return String::new() };
    let name = selected_name(&cx.trace, lane, at, item);
    let name = printable(&name);
    let (name, at) = (ellipsize(&name, 32, "..."), units::offset(item.span.start));
    match (&lane.content, item.slice.map(|slice| cx.trace.timeline()[slice].duration())) {
        (Content::Counter { low, high, .. }, _) => {
            format!(
                "{} at {at}, on a scale of {} to {}",
                Value::Float(item.value),
                Value::Float(*low),
                Value::Float(*high)
            )
        }
        (Content::Runs(_), _) => format!("{name} {} at {at}", units::duration(item.span.duration())),
        (_, Some(Some(duration))) => format!("{name} {} at {at}", units::duration(duration)),
        (_, Some(None)) => format!("{name} from {at}, never ends"),
        (_, None) => format!("{name} at {at}"),
    }
}

/// For each column the heaviest item that is drawn there. An item of several columns is given once.
fn visible(cx: &Context<'_>, lane: &Lane, scale: Scale) -> Vec<(std::ops::Range<usize>, Item)> {
    let mut drawn: Vec<(std::ops::Range<usize>, Item)> = Vec::new();
    for (run, item) in lane.runs(&cx.trace, scale.window, scale.resolution()) {
        let mut columns = scale.columns_of(run.span);
        if let Some((taken, earlier)) = drawn.last_mut().filter(|(taken, _)| taken.end > columns.start) {
            if item.value > earlier.value && taken.len() == 1 {
                drawn.pop();
            } else {
                columns.start = taken.end;
            }
        }
        drawn.extend((!columns.is_empty()).then_some((columns, item)));
    }
    drawn
}

/// Slices or instants. What the scope leaves out loses its colour and its fill.
pub(super) fn items(
    cx: &Context<'_>,
    canvas: &mut Canvas<'_>,
    area: Rect,
    lane: &Lane,
    with_flows: &EventSet,
    in_scope: Option<&EventSet>,
) {
    let (trace, theme, scale) = (&*cx.trace, canvas.theme, cx.viewport.scale(area.width));
    let visible = visible(cx, lane, scale);
    // Apart from the drawing, so that the waits for memory overlap.
    let kinds: Vec<KindId> = visible.iter().map(|(_, item)| trace.kind_of(item.event)).collect();
    for ((columns, item), kind) in visible.into_iter().zip(kinds) {
        let is_dim = in_scope.is_some_and(|events| !events.contains(item.event));
        let name = name(trace, item);
        let color = trace[kind].color.unwrap_or_else(|| Rgb::for_name(name));
        let flow = with_flows.contains(item.event).then(|| theme.pick('»', '>'));
        let is_thin = item.span.duration() < scale.resolution() / 2;
        let place =
            Rect { x: area.x + columns.start as u16, width: columns.len() as u16, ..area }.intersection(area);
        match (item.slice, is_dim) {
            (Some(_), false) if is_thin => {
                canvas.glyph(place, 0, flow.unwrap_or(theme.pick('▌', '|')), theme.ink(color))
            }
            (Some(_), false) => {
                canvas.block(place, flow.unwrap_or(theme.pick('▏', '|')), name, theme.fill(color))
            }
            (Some(_), true) => {
                columns.for_each(|column| canvas.glyph(area, column, theme.pick('░', '.'), theme.faint()));
                if place.width > 3 {
                    canvas.text(
                        Rect { x: place.x + 1, width: place.width - 1, ..place },
                        name,
                        theme.faint(),
                    );
                }
            }
            (None, false) => canvas.glyph(place, 0, flow.unwrap_or(theme.charset.marker()), theme.ink(color)),
            (None, true) => canvas.glyph(place, 0, theme.pick('·', '.'), theme.faint()),
        }
        if place.width > 1 && item.slice.is_some_and(|slice| trace.timeline()[slice].end.is_none()) {
            canvas.glyph(place, usize::from(place.width) - 1, theme.pick('→', '~'), theme.warning());
        }
    }
}

/// Where a folded process is busy.
pub(super) fn outline(cx: &Context<'_>, canvas: &mut Canvas<'_>, area: Rect, lane: &Lane) {
    let busy = |amounts: Vec<bool>| (0..amounts.len()).filter(|&column| amounts[column]).collect();
    let columns: Vec<usize> = match &lane.content {
        Content::Runs(strip) => {
            busy(strips::columns(cx, area, strip).iter().map(|it| it.running > 0).collect())
        }
        _ if lane.has_samples() => {
            busy(strips::sample_counts(cx, area, lane).iter().map(|&it| it > 0).collect())
        }
        _ => visible(cx, lane, cx.viewport.scale(area.width))
            .into_iter()
            .flat_map(|(columns, _)| columns)
            .collect(),
    };
    for column in columns {
        canvas.glyph(area, column, canvas.theme.pick('▂', '_'), canvas.theme.faint());
    }
}

/// A column shows the highest value that the counter had in it.
pub(super) fn counter(
    cx: &Context<'_>,
    canvas: &mut Canvas<'_>,
    area: Rect,
    lane: &Lane,
    (low, high): (f64, f64),
) {
    let (trace, scale) = (&*cx.trace, cx.viewport.scale(area.width));
    let mut peaks: Vec<Option<f64>> = vec![None; scale.columns];
    for (columns, item) in visible(cx, lane, scale) {
        peaks.get_mut(columns.start).into_iter().for_each(|peak| *peak = Some(item.value));
    }
    let held_at = |time| {
        lane.before(trace, time).checked_sub(1).and_then(|at| lane.item(trace, at)).map(|item| item.value)
    };
    let mut held = held_at(scale.window.start);
    for (column, peak) in peaks.into_iter().enumerate() {
        if let Some(value) = peak.or(held) {
            canvas.glyph(
                area,
                column,
                canvas.theme.level((value - low) / (high - low)),
                canvas.theme.accent(),
            );
        }
        held = if peak.is_some() { held_at(scale.time_at(column + 1)) } else { held };
    }
}

pub(super) fn selection(cx: &Context<'_>, canvas: &mut Canvas<'_>, area: Rect, lane: &Lane, at: usize) {
    let scale = cx.viewport.scale(area.width);
    let Some(item) = lane.item(&cx.trace, at).filter(|item| item.span.touches(scale.window)) else { return };
    let (place, style) =
        (part(area, scale, item.span), Style::new().add_modifier(Modifier::REVERSED | Modifier::BOLD));
    canvas.block(place, canvas.theme.pick('▶', '>'), &selected_name(&cx.trace, lane, at, item), style);
}

/// How dense the events or the matches are over the whole trace, with the visible range picked out.
pub(super) fn overview(cx: &Context<'_>, canvas: &mut Canvas<'_>, line: Rect) {
    let (label, area, _) = cx.layout.bars.cut(line);
    let matching = cx.matches.so_far().filter(|_| cx.matches.has_query());
    let what = if matching.is_some() { "matches" } else { "events" };
    canvas.text(
        label,
        &format!(" {what} in {}", units::duration(cx.viewport.bounds.duration())),
        canvas.theme.faint(),
    );
    let scale = Scale { window: cx.viewport.bounds, columns: area.width.into() };
    let before = |column: usize| {
        let index = if column == scale.columns {
            cx.trace.len()
        } else {
            cx.trace.events_in(Span::at(scale.time_at(column))).start
        };
        matching.map_or(index, |found| found.events.rank(index))
    };
    let edges: Vec<usize> = (0..=scale.columns).map(before).collect();
    let most = edges.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0);
    let visible = scale.columns_of(cx.viewport.window());
    for (column, pair) in edges.windows(2).enumerate() {
        let height = ((pair[1] - pair[0]) as f64 / most as f64).sqrt();
        let glyph = if pair[0] == pair[1] { ' ' } else { canvas.theme.level(height) };
        let style = if visible.contains(&column) {
            canvas.theme.accent().add_modifier(Modifier::UNDERLINED)
        } else {
            canvas.theme.faint()
        };
        canvas.glyph(area, column, glyph, style);
    }
    if visible.len() < scale.columns {
        canvas.glyph(area, visible.start.saturating_sub(1), '[', canvas.theme.strong());
        canvas.glyph(area, visible.end.min(scale.columns - 1), ']', canvas.theme.strong());
    }
}
