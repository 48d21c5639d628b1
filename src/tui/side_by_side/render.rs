//! Draws the three panes of the side-by-side view.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{Focus, SideBySide};
use crate::analysis::compare::{Cause, Change, Side};
use crate::support::text::printable;
use crate::support::units;
use crate::trace::Nanos;
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, line, split_columns, working};
use crate::tui::chart::{Columns, FIGURES};
use crate::tui::slot::{Content, Slot};

const FIGURE_WIDTH: u16 = 10;
const PREVIEW_ROWS: usize = 4;

/// A row of either table.
struct Row<'a> {
    name: &'a str,
    has_gap: bool,
    /// Base, current and change.
    figures: [String; 3],
    delta: Nanos,
    remark: String,
}

impl SideBySide {
    pub(in crate::tui) fn render(&self, slots: &[Slot], current: usize, canvas: &mut Canvas<'_>) {
        self.render_traces(slots, canvas);
        self.render_changes(slots, current, canvas);
        self.render_causes(canvas);
    }

    /// The selected change or cause, separated by tabs.
    pub(super) fn text_to_copy(&self) -> Option<String> {
        let cause = self.causes().nth(self.cause_cursor.row).filter(|_| self.focus == Focus::Causes);
        let row = cause
            .map(|(cause, is_provider)| row_of_cause(cause, is_provider))
            .or(self.change().map(row_of))?;
        Some(format!("{}\t{}", printable(row.name), row.figures.join("\t")))
    }

    fn render_traces(&self, slots: &[Slot], canvas: &mut Canvas<'_>) {
        let is_focused = self.focus == Focus::Traces;
        let area = canvas.frame(
            self.areas[0],
            "Side by side, from the start of each launch",
            &self.trace_cursor.position(),
            is_focused,
        );
        let label_width = (area.width * 3 / 10).min(48);
        let columns =
            Columns { x: area.x + label_width, width: area.width.saturating_sub(label_width + FIGURES) };
        let (scale, (_, bar, figures)) = (self.viewport.scale(columns.width), columns.cut(line(area, 0)));
        canvas.axis(bar.union(figures), scale, None, None);
        for (n, at) in self.trace_cursor.visible().enumerate() {
            let (label, bar, figures) = columns.cut(line(area, n + 1));
            let label = canvas.row(label, at == self.trace_cursor.row, is_focused);
            let rest = canvas.text(label, &format!("{} {} ", at + 1, slots[at].input.title()), Style::new());
            let gantt = self.lanes.get().and_then(|lanes| lanes.get(at));
            match (&slots[at].content, gantt.and_then(|gantt| Some((gantt, gantt.span()?)))) {
                (Content::Ready(tab), Some((gantt, launch))) => {
                    let has_warnings = !tab.state.trace.diagnostics().warnings().is_empty();
                    let rest =
                        canvas.text(rest, if has_warnings { "! " } else { "" }, canvas.theme.warning());
                    canvas.text(rest, &tab.state.trace[tab.state.process].label(), Style::new());
                    canvas.launch_lane(bar, scale, &gantt.rows, -launch.start);
                    canvas.figures(figures, launch.duration(), false, None);
                    canvas.text_right(
                        figures,
                        if at == self.base { "base " } else { "" },
                        canvas.theme.faint(),
                    );
                }
                (Content::Failed(message), _) => {
                    canvas.text(bar, message, canvas.theme.error());
                }
                (content, _) => {
                    let is_coming = self.lanes.is_running() || matches!(content, Content::Loading(_));
                    canvas.text(
                        bar,
                        &if is_coming { working(None) } else { "no region and no slice".to_owned() },
                        canvas.theme.faint(),
                    );
                }
            }
        }
    }

    fn render_changes(&self, slots: &[Slot], current: usize, canvas: &mut Canvas<'_>) {
        let (changes, is_focused) = (self.all_changes(), self.focus == Focus::Changes);
        let title = |at: usize| slots.get(at).map(|slot| slot.input.title()).unwrap_or_default();
        let heading = if current == self.base {
            "Changes".to_owned()
        } else {
            format!("From {} to {}", title(self.base), title(current))
        };
        let caveat = match self.change() {
            Some(change) if change.has_gap => "! overlaps lost events",
            Some(_) => "one run per side: a small change may be noise",
            None => "",
        };
        let area = canvas.frame(
            self.areas[1],
            &heading,
            &canvas.dotted(&[caveat, &self.change_cursor.position()]),
            is_focused,
        );
        if changes.is_empty() {
            let reason = match slots.len() {
                _ if self.is_loading() => working(self.changes.progress()),
                0 | 1 => format!(
                    "There is nothing to compare with. {} opens another trace.",
                    canvas.key(Action::Open)
                ),
                _ if current == self.base => "This is the base. Pick another trace by its number.".to_owned(),
                _ if [self.base, current].iter().any(|&at| slots[at].tab().is_none()) => {
                    "One of the two could not be opened.".to_owned()
                }
                _ => "These two have no phase and no slice to compare.".to_owned(),
            };
            canvas.paragraph(area, &reason, canvas.theme.faint());
            return;
        }
        let rows =
            self.change_cursor.visible().map(|at| (at == self.change_cursor.row, row_of(&changes[at])));
        table(canvas, area, ("region", "mostly"), rows, is_focused);
    }

    fn render_causes(&self, canvas: &mut Canvas<'_>) {
        let is_focused = self.focus == Focus::Causes;
        let heading = self
            .change()
            .map_or("Causes".to_owned(), |change| format!("Why {} changed: self time", change.name));
        let area = canvas.frame(self.areas[2], &heading, &self.cause_cursor.position(), is_focused);
        if self.causes().next().is_none() {
            canvas.paragraph(
                area,
                self.change().map_or("", |_| "No slice in it changed."),
                canvas.theme.faint(),
            );
            return;
        }
        // On a short terminal it is a preview until it has the focus, so that a move redraws little.
        let most = if is_focused || area.height > 12 { usize::MAX } else { PREVIEW_ROWS };
        let visible =
            self.causes().enumerate().filter(|(at, _)| self.cause_cursor.visible().contains(at)).take(most);
        let rows = visible.map(|(at, (cause, is_provider))| {
            (is_focused && at == self.cause_cursor.row, row_of_cause(cause, is_provider))
        });
        table(canvas, area, ("slice", ""), rows, is_focused);
    }
}

fn row_of_cause(cause: &Cause, is_provider: bool) -> Row<'_> {
    let figures =
        [units::duration(cause.base), units::duration(cause.candidate), units::signed_duration(cause.delta)];
    let remark = if is_provider { "provider" } else { "" }.to_owned();
    Row { name: &cause.name, has_gap: false, figures, delta: cause.delta, remark }
}

fn row_of(change: &Change) -> Row<'_> {
    let median =
        |side: &Option<Side>| side.as_ref().map_or("missing".to_owned(), |side| units::duration(side.median));
    let percent =
        change.delta_percent.filter(|&percent| percent != 0.0).map(|percent| format!("{percent:+.0}%"));
    let cause = change.causes.first().filter(|_| percent.is_some()).map_or("", |cause| &cause.name);
    Row {
        name: &change.name,
        has_gap: change.has_gap,
        figures: [
            median(&change.base),
            median(&change.candidate),
            change.delta.map(units::signed_duration).unwrap_or_default(),
        ],
        delta: change.delta.unwrap_or(0),
        remark: format!("{:>5} {cause}", percent.unwrap_or_default()),
    }
}

fn table<'a>(
    canvas: &mut Canvas<'_>,
    area: Rect,
    captions: (&str, &str),
    rows: impl Iterator<Item = (bool, Row<'a>)>,
    is_focused: bool,
) {
    let put = |canvas: &mut Canvas<'_>, line: Rect, row: &Row<'_>, style: Style, change_style: Style| {
        let (name, mut rest) = split_columns(line, (area.width * 3 / 10).min(48));
        let name = canvas.text(name, if row.has_gap { "! " } else { "" }, canvas.theme.warning());
        canvas.text(name, row.name, style);
        for (figure, style) in row.figures.iter().zip([style, style, change_style]) {
            let place;
            (place, rest) = split_columns(rest, FIGURE_WIDTH);
            canvas.text_right(place, figure, style);
        }
        canvas.text(split_columns(rest, 1).1, &row.remark, style);
    };
    let figures = ["base", "current", "change"].map(str::to_owned);
    let heading = Row {
        name: captions.0,
        has_gap: false,
        figures,
        delta: 0,
        remark: format!("{:6}{}", "", captions.1),
    };
    let faint = canvas.theme.faint();
    put(canvas, split_columns(line(area, 0), 1).1, &heading, faint, faint);
    for (n, (is_cursor, row)) in rows.enumerate() {
        let rest = canvas.row(line(area, n + 1), is_cursor, is_focused);
        let change_style = match row.delta.signum() {
            1 if !is_cursor => canvas.theme.error(),
            -1 if !is_cursor => canvas.theme.good(),
            _ => Style::new(),
        };
        put(canvas, rest, &row, Style::new(), change_style);
    }
}
