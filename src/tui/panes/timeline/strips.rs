//! Draws the lanes that hold no events: a thread's states, who had a CPU, and samples.

use ratatui::layout::Rect;

use crate::analysis::critical_path::State;
use crate::analysis::extent::Extent;
use crate::analysis::lanes::Lane;
use crate::analysis::strips::{Column, Strip};
use crate::support::color::Rgb;
use crate::trace::{Nanos, RunsOf, ThreadRun, Trace};
use crate::tui::canvas::{Canvas, column_range, split_columns};
use crate::tui::pane::Context;
use crate::tui::states;

/// A run on a CPU that takes fewer columns shows only as load.
const LEAST_BLOCK_COLUMNS: usize = 4;
/// A wait that takes fewer columns has no room for its reason.
const LEAST_NAMED_COLUMNS: usize = 10;

fn edges(cx: &Context<'_>, area: Rect) -> Vec<Nanos> {
    let scale = cx.viewport.scale(area.width);
    (0..=scale.columns).map(|column| scale.time_at(column)).collect()
}

pub(super) fn columns(cx: &Context<'_>, area: Rect, strip: &Strip) -> Vec<Column> {
    strip.columns(cx.trace.schedule(), &edges(cx, area))
}

/// `waiting: a lock`, `running` and so on.
pub(super) fn state_name(trace: &Trace, run: ThreadRun) -> String {
    match State::from(run.state).reason(trace) {
        Some(reason) => format!("waiting: {reason}"),
        None => states::name(run.state).to_owned(),
    }
}

/// Any running or ready time shows, so that a short run among long waits is not lost.
fn draw_column(canvas: &mut Canvas<'_>, area: Rect, at: usize, column: &Column) {
    let state = match column.run.map(|run| State::from(run.state)) {
        _ if column.ready > column.running => State::Ready,
        _ if column.running > 0 => State::Running,
        None | Some(State::Unknown) => return,
        Some(state) => state,
    };
    let share = match state {
        State::Running if column.length == 0 => 1.0,
        State::Running => column.running as f64 / column.length as f64,
        _ => 0.0,
    };
    let (glyph, style) = states::cell(canvas.theme, state, share);
    canvas.glyph(
        area,
        at,
        glyph,
        if matches!(state, State::Waiting(_)) { canvas.theme.faint() } else { style },
    );
}

/// A long wait has its reason inside, and a long run on a CPU its thread, hatched outside the scope.
pub(super) fn runs(cx: &Context<'_>, canvas: &mut Canvas<'_>, area: Rect, strip: &Strip, extent: &Extent) {
    let (trace, theme, mut at) = (&*cx.trace, canvas.theme, 0);
    for alike in columns(cx, area, strip).chunk_by(|a, b| a.run == b.run) {
        let place = column_range(area, at..at + alike.len());
        for (offset, column) in alike.iter().enumerate() {
            draw_column(canvas, place, offset, column);
        }
        at += alike.len();
        let Some(run) = alike[0].run.filter(|_| alike.len() >= LEAST_BLOCK_COLUMNS) else { continue };
        if let RunsOf::Cpu(_) = strip.of {
            let name = trace[run.thread].label();
            if extent.has_thread(trace, run.thread) {
                canvas.block(place, theme.pick('▎', '['), &name, theme.fill(Rgb::for_name(&name)));
            } else {
                (0..alike.len())
                    .for_each(|column| canvas.glyph(place, column, theme.pick('░', '.'), theme.faint()));
                canvas.text(split_columns(place, 1).1, &name, theme.faint());
            }
        } else if let Some(reason) = State::from(run.state).reason(trace)
            && alike.len() >= LEAST_NAMED_COLUMNS
        {
            canvas.text(Rect { x: place.x + 2, width: place.width - 4, ..place }, reason, theme.faint());
        }
    }
}

/// How many samples each column has.
pub(super) fn sample_counts(cx: &Context<'_>, area: Rect, lane: &Lane) -> Vec<usize> {
    let mut edges = edges(cx, area);
    // The last column includes its end.
    edges[usize::from(area.width)] = cx.viewport.window().end.saturating_add(1);
    lane.before_each(&cx.trace, &edges).windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// A column with at least half as many as the fullest has the heavier mark.
pub(super) fn samples(cx: &Context<'_>, canvas: &mut Canvas<'_>, area: Rect, lane: &Lane) {
    let (counts, theme) = (sample_counts(cx, area, lane), canvas.theme);
    let most = counts.iter().copied().max().unwrap_or(0);
    for (column, count) in counts.into_iter().enumerate().filter(|&(_, count)| count > 0) {
        let glyph = if 2 * count >= most { ':' } else { '.' };
        canvas.glyph(area, column, glyph, theme.accent());
    }
}
