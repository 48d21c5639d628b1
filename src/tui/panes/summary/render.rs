//! Draws the summary's table.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::table::FIGURES;
use super::{SummaryPane, scope};
use crate::analysis::gantt::never_ending;
use crate::analysis::summary::SliceStats;
use crate::support::text::{self, with_spaces_shown};
use crate::support::units;
use crate::tui::canvas::{Canvas, cells, line, split_columns, working};
use crate::tui::pane::Context;

const FIGURE_WIDTH: u16 = 9;
/// Indexes into `FIGURES`, in the order in which they get room: sum, count, self, max, mean, p95, min.
const BY_IMPORTANCE: [usize; 7] = [1, 0, 2, 6, 4, 5, 3];
/// Long names alone never leave fewer figures than this.
const USUAL_FIGURES: usize = 3;

/// A line's name, and its figures from the left.
fn cut(line: Rect, figures: u16) -> (Rect, impl Iterator<Item = Rect>) {
    let (name, mut rest) = split_columns(line, line.width.saturating_sub(FIGURE_WIDTH * figures));
    let next = move |_| {
        let figure;
        (figure, rest) = split_columns(rest, FIGURE_WIDTH);
        figure
    };
    (name, (0..figures).map(next))
}

impl SummaryPane {
    /// As many as leave room for the names, and always the one that the rows are sorted by.
    pub(super) fn shown_figures(&self, cx: &Context<'_>) -> Vec<usize> {
        let name_width = self.stats.latest().map_or(0, |table| table.name_width);
        let room = usize::from(cx.area.width).saturating_sub(4 + name_width) / usize::from(FIGURE_WIDTH);
        let count = room.clamp(USUAL_FIGURES, FIGURES.len()).saturating_add_signed(-self.widened_by).max(1);
        let others = BY_IMPORTANCE.into_iter().filter(|&at| Some(at) != self.order.figure);
        let mut shown: Vec<usize> = self.order.figure.into_iter().chain(others).take(count).collect();
        shown.sort_unstable();
        shown
    }

    fn note(&self, cx: &Context<'_>, canvas: &Canvas<'_>) -> Option<String> {
        let (table, at) = (self.stats.get()?, *self.sorted.get()?.get(self.cursor.row)?);
        let (row, trace) = (table.rows.get(at)?, &cx.trace);
        let process = match table.processes[at] {
            Some(process)
                if scope(cx).process() == Some(process) || trace.catalog().processes().nth(1).is_none() =>
            {
                String::new()
            }
            Some(process) => trace[process].label(),
            None => "several processes".to_owned(),
        };
        let provider = &trace[trace.timeline()[row.name].provider].name;
        Some(canvas.dotted(&[
            row.group.as_ref().filter(|it| !it.is_empty()).unwrap_or(provider),
            &process,
            &self.cursor.position(),
        ]))
    }

    /// A name that all of these grouped rows share, and that is therefore written once, above them.
    fn shared_name<'a>(cx: &'a Context<'_>, rows: &[&'a SliceStats]) -> Option<&'a str> {
        let name = rows.first().filter(|_| rows.len() > 1)?.name;
        let is_shared = rows.iter().all(|row| row.name == name) && rows.iter().any(|row| row.group.is_some());
        is_shared.then(|| rows[0].title(cx.trace.timeline()))
    }

    pub(super) fn render_table(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let heading = canvas.dotted(&[
            format!("Slices that start in {}", scope(cx).time_name()),
            self.grouping.title(),
            self.stats
                .get()
                .filter(|table| table.unfinished > 0)
                .map(|table| format!("left out: {}", never_ending(table.unfinished)))
                .unwrap_or_default(),
        ]);
        let area = canvas.frame(cx.area, &heading, &self.note(cx, canvas).unwrap_or_default(), cx.is_focused);
        if self.is_loading || self.row(0).is_none() {
            let reason = if self.is_loading {
                working(cx.matches.progress())
            } else {
                cx.matches.why_empty().unwrap_or_else(|| "No closed slice here matches.".to_owned())
            };
            canvas.paragraph(area, &reason, canvas.theme.faint());
            return;
        }
        let caption = |canvas: &Canvas<'_>, text: &str, figure| {
            if self.order.figure == figure {
                canvas.sort_caption(text, self.order.is_reversed == figure.is_some())
            } else {
                (text.to_owned(), canvas.theme.faint())
            }
        };

        let (shown, rows) =
            (self.shown_figures(cx), Vec::from_iter(self.cursor.visible().filter_map(|at| self.row(at))));
        let is_split = self.grouping.field.is_some();
        let shared_name = Self::shared_name(cx, &rows).filter(|_| is_split);
        let (name, places) = cut(split_columns(line(area, 0), 1).1, cells(shown.len()));
        let (text, style) = caption(canvas, shared_name.unwrap_or("name"), None);
        canvas.text(name, &text, style);
        for (&at, place) in shown.iter().zip(places) {
            let (text, style) = caption(canvas, FIGURES[at].caption, Some(at));
            canvas.text_right(place, &text, style);
        }
        // A group's value keeps at least half of the column.
        let has_groups = is_split && rows.iter().any(|row| row.group.is_some());
        let names: Vec<_> =
            rows.iter().map(|row| with_spaces_shown(row.title(cx.trace.timeline()))).collect();
        let names = canvas.shorten_all(&names, if has_groups { name.width / 2 } else { name.width });
        for (n, (at, row)) in self.cursor.visible().zip(rows).enumerate() {
            let rest = canvas.row(line(area, n + 1), at == self.cursor.row, cx.is_focused);
            let (mut name, places) = cut(rest, cells(shown.len()));
            if shared_name.is_none() || row.group.is_none() {
                canvas.text(name, &names[n], Style::new());
                name = split_columns(name, cells(text::width(&names[n]) + 1)).1;
            }
            if let Some(group) = &row.group {
                // Values of one field mostly differ at their ends, as paths do.
                canvas.text_end(name, group, Style::new());
            }
            for (&at, place) in shown.iter().zip(places) {
                let value = (FIGURES[at].value)(row);
                let text = if FIGURES[at].key == "count" {
                    units::count(value as u64)
                } else {
                    units::duration(value)
                };
                canvas.text_right(place, &text, Style::new());
            }
        }
    }
}
