//! Draws the sentence, and the path below it.

use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};

use super::WhyPane;
use super::chart::{Chart, Row, STATES};
use crate::analysis::critical_path::State;
use crate::support::text::{self, printable};
use crate::support::units;
use crate::tui::canvas::{Canvas, Tone, cells, inside, line, split_columns, working, wrap};
use crate::tui::pane::Context;
use crate::tui::{chart, states};

/// The width of `waiting `.
const STATE_WIDTH: u16 = 8;
/// Names can be of any length, and the sentence has three.
const MAX_TEXT_CHARS: usize = 2000;

/// The sentence and what limits it, in at most a third of the pane.
fn heading(cx: &Context<'_>, chart: &Chart) -> Vec<(Tone, String)> {
    let (area, mut lines) = (inside(cx.area), Vec::new());
    let caveats = chart.caveats.iter().map(|caveat| (Tone::Warning, caveat));
    for (tone, text) in [(Tone::Heading, &chart.sentence)].into_iter().chain(caveats) {
        let start: String = text.chars().take(MAX_TEXT_CHARS).collect();
        let width = usize::from(area.width).saturating_sub(2);
        lines.extend(wrap(&printable(&start), width).into_iter().map(|line| (tone, line.to_owned())));
    }
    lines.truncate(usize::from(area.height).div_ceil(3));
    lines
}

/// Each column shows the state that takes most of it.
fn draw_bar(cx: &Context<'_>, canvas: &mut Canvas<'_>, area: Rect, row: &Row) {
    let scale = cx.viewport.scale(area.width);
    let edges = scale.column_times().into_flattened();
    let covered = row.times.each_ref().map(|times| times.at_each(&edges));
    for column in 0..scale.columns {
        let (start, end) = (2 * column, 2 * column + 1);
        let times = covered.iter().map(|covered| covered[end].0 - covered[start].0).zip(STATES);
        if let Some((time @ 1.., state)) = times.max_by_key(|&(time, _)| time) {
            let (glyph, style) =
                states::cell(canvas.theme, state, time as f64 / (edges[end] - edges[start]) as f64);
            canvas.glyph(area, column, glyph, style);
        }
    }
}

fn draw_legend(canvas: &mut Canvas<'_>, mut area: Rect) {
    for &state in &STATES[..3] {
        let (glyph, style) = states::cell(canvas.theme, state, 1.0);
        area = canvas.text(area, &format!(" {glyph}"), style);
        area = canvas.text(area, &format!(" {}", state.name()), canvas.theme.faint());
    }
}

/// `disk read of C:\a\b.dll` becomes `disk read of b.dll`.
fn without_folders(reason: &str) -> String {
    match reason.split_once(" of ") {
        Some((what, path)) => format!("{what} of {}", path.rsplit('\\').next().unwrap_or(path)),
        None => reason.to_owned(),
    }
}

/// A thread of another process than the subject's is shown with that process.
fn name(cx: &Context<'_>, chart: &Chart, row: &Row) -> String {
    let (trace, thread) = (&cx.trace, &cx.trace[row.thread]);
    match (row.part, &trace[thread.process].name) {
        (Some(part), _) => {
            let outside = if part.state == State::Unknown { "(outside any slice)" } else { "" };
            let reason = || without_folders(part.state.reason(trace).unwrap_or(outside));
            part.slice_name(trace).map_or_else(reason, str::to_owned)
        }
        (None, Some(process))
            if thread.process != trace[chart.path.subject.thread].process
                && thread.name.as_ref() != Some(process) =>
        {
            format!("{process}: {}", thread.label())
        }
        (None, _) => thread.label(),
    }
}

impl WhyPane {
    /// With the axis.
    pub(super) fn heading_lines(&self, cx: &Context<'_>) -> usize {
        self.chart().map_or(0, |chart| heading(cx, chart).len()) + 1
    }

    /// The selected step, with as much of its name and reason as fits.
    fn note(&self, cx: &Context<'_>, canvas: &Canvas<'_>) -> Option<String> {
        let (row, step) = (self.row(self.cursor.row)?, self.selected_step()?);
        let which = match (self.step, units::count(row.steps.len() as u64)) {
            _ if row.steps.len() == 1 => String::new(),
            (Some(at), count) => format!("{} of {count}: ", units::count(at as u64 + 1)),
            (None, count) => format!("longest of {count}: "),
        };
        let when =
            format!("{which}{} at {}", units::duration(step.span.duration()), units::offset(step.span.start));
        let rest = canvas.dotted(&[when, self.cursor.position()]);
        let what = [step.share(&cx.trace).slice_name(&cx.trace), step.state.reason(&cx.trace)];
        let [slice, reason] = what.map(Option::unwrap_or_default);
        let what = canvas.dotted(&[slice, &without_folders(reason)]);
        let room = usize::from(cx.area.width).saturating_sub(text::width(&rest) + 8);
        Some(
            canvas.dotted(&[
                &*text::ellipsize(&printable(&what), room, canvas.theme.charset.ellipsis()),
                &rest,
            ]),
        )
    }

    pub(super) fn render_chart(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let Some(chart) = self.chart() else {
            let area = canvas.frame(cx.area, "Why", "", cx.is_focused);
            let reason = if self.chart.is_running() {
                working(None)
            } else {
                "There is no thread to follow in this time.".to_owned()
            };
            canvas.paragraph(area, &reason, canvas.theme.faint());
            return;
        };
        let title = format!(
            "Why: the critical path, through {}",
            units::counted(chart.threads.len() as u64, "thread")
        );
        let area = canvas.frame(cx.area, &title, &self.note(cx, canvas).unwrap_or_default(), cx.is_focused);
        let heading = heading(cx, chart);
        for (n, (tone, text)) in heading.iter().enumerate() {
            canvas.text(split_columns(line(area, n), 1).1, text, canvas.tone(*tone));
        }
        let (axis, has_states) = (line(area, heading.len()), cx.trace.schedule().has_switches());
        cx.draw_axis(canvas, axis);
        if has_states {
            draw_legend(canvas, cx.layout.bars.cut(axis).0);
        }

        let rows: Vec<(usize, &Row)> =
            self.cursor.visible().filter_map(|at| Some((at, self.row(at)?))).collect();
        let state_width = if has_states { STATE_WIDTH } else { 0 };
        let [thread_names, part_names] = [(false, 2), (true, 3 + state_width)].map(|(are_parts, indent)| {
            let own = |row: &Row| {
                if row.part.is_some() == are_parts { name(cx, chart, row) } else { String::new() }
            };
            let names: Vec<String> = rows.iter().map(|(_, row)| own(row)).collect();
            canvas.shorten_all(&names, cx.label_width().saturating_sub(indent))
        });
        for (n, &(at, row)) in rows.iter().enumerate() {
            let (label, bar, figures) = cx.layout.bars.cut(line(area, heading.len() + 1 + n));
            let (is_cursor, thread) = (at == self.cursor.row, self.lines[at].0);
            let label = canvas.row(label, is_cursor, cx.is_focused);
            if let Some(part) = row.part {
                let (state, rest) = split_columns(split_columns(label, 3).1, state_width);
                let style =
                    if is_cursor { Style::new() } else { states::cell(canvas.theme, part.state, 1.0).1 };
                canvas.text(state, part.state.name(), style);
                canvas.text(rest, &part_names[n], Style::new());
            } else {
                let rows = &chart.threads[thread];
                let is_whole = self.unfolded.contains(&thread) || rows.always_shown == rows.parts.len();
                let rest = canvas.text(label, canvas.theme.fold(is_whole), Style::new());
                canvas.text(split_columns(rest, cells(1)).1, &thread_names[n], canvas.theme.strong());
            }
            draw_bar(cx, canvas, bar, row);
            canvas.figures(figures, row.duration, false, Some(chart.path.percent(row.duration)));
            let step = self.selected_step().filter(|_| is_cursor && self.step.is_some());
            if let Some(step) = step.filter(|step| step.span.touches(cx.viewport.window())) {
                let place = chart::part(bar, cx.viewport.scale(bar.width), step.span);
                canvas.paint(place, Style::new().add_modifier(Modifier::REVERSED));
            }
        }
    }
}
