//! Draws the event table.

use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};

use super::EventTable;
use super::columns::Column;
use crate::support::{text, units};
use crate::trace::Kind;
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, line, split_columns, working};
use crate::tui::pane::Context;
use crate::tui::payload_digest::digest;

impl EventTable {
    /// The visible columns with their indexes and their parts of a line. The last takes what is left.
    fn places(&self, mut rest: Rect) -> impl Iterator<Item = (usize, &Column, Rect)> {
        let shown = &self.columns.shown;
        shown.iter().enumerate().skip(self.first_column).map(move |(at, (column, width))| {
            let is_elastic = at + 1 == shown.len() && !column.is_number();
            let (place, after) = split_columns(rest, if is_elastic { u16::MAX } else { *width });
            rest = split_columns(after, 1).1;
            (at, column, place)
        })
    }

    pub(super) fn render_table(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let listed = cx.listed.count().map_or("...".to_owned(), |count| units::count(count as u64));
        let title = canvas.dotted(&[
            format!("Events {listed} of {}", units::count(cx.trace.len() as u64)),
            if cx.listed.is_complete { String::new() } else { working(cx.matches.progress()) },
        ]);
        let area = canvas.frame(cx.area, &title, &self.cursor.position(), cx.is_focused);
        if cx.listed.events.is_empty() {
            if cx.listed.is_complete {
                canvas.paragraph(area, &why_empty(cx, canvas), canvas.theme.warning());
            }
            return;
        }
        let put = |canvas: &mut Canvas<'_>, column: &Column, place: Rect, text: &str, style: Style| {
            if column.is_number() {
                canvas.text_right(place, text, style)
            } else {
                canvas.text(place, text, style)
            };
        };
        for (at, column, place) in self.places(split_columns(line(area, 0), 1).1) {
            let is_current = cx.is_focused && at == self.column;
            let style = if is_current {
                canvas.theme.accent().add_modifier(Modifier::UNDERLINED)
            } else {
                canvas.theme.faint()
            };
            put(canvas, column, place, column.title(), style);
        }
        let rows: Vec<_> =
            self.cursor.visible().filter_map(|rank| Some((rank, self.row(cx, rank)?))).collect();
        let event_width = self
            .places(split_columns(line(area, 0), 1).1)
            .find(|it| *it.1 == Column::Event)
            .map_or(0, |it| it.2.width);
        let names = event_names(
            canvas,
            rows.iter().map(|(_, row)| &cx.trace[cx.trace.kind_of(row.event)]).collect(),
            event_width,
        );
        for (n, (rank, row)) in rows.into_iter().enumerate() {
            let rest = canvas.row(line(area, n + 1), rank == self.cursor.row, cx.is_focused);
            let style = match cx.trace[cx.trace.kind_of(row.event)].level {
                Some(1 | 2) => canvas.theme.error(),
                Some(3) => canvas.theme.warning(),
                _ => Style::new(),
            };
            for (_, column, place) in self.places(rest).filter(|(_, _, place)| place.width > 0) {
                let text = match (column, row.fields) {
                    (Column::Event, _) => names[n].clone(),
                    (Column::Payload, Some(fields)) if self.payload_skip == 0 => {
                        digest(fields, place.width.into(), canvas.theme.charset.ellipsis())
                    }
                    _ => column.text(row, self.columns.time_mode),
                };
                let skip = if *column == Column::Payload { self.payload_skip } else { 0 };
                put(
                    canvas,
                    column,
                    place,
                    text.char_indices().nth(skip).map_or("", |(at, _)| &text[at..]),
                    style,
                );
            }
        }
    }
}

/// A name that is too long is cut before its opcode, which tells a start from a stop.
fn event_names(canvas: &Canvas<'_>, kinds: Vec<&Kind>, columns: u16) -> Vec<String> {
    let names = canvas.shorten_all(&Vec::from_iter(kinds.iter().map(|kind| kind.name())), columns);
    let keep_opcode = |(kind, name): (&Kind, String)| {
        let (base, opcode) = kind.name().split_at(kind.base_name().len());
        let (columns, opcode) = (usize::from(columns), opcode.replacen("win:", "", 1));
        if opcode.is_empty() || text::width(kind.name()) <= columns || text::width(&opcode) + 3 > columns {
            return name;
        }
        format!(
            "{}{opcode}",
            text::ellipsize(base, columns - text::width(&opcode), canvas.theme.charset.ellipsis())
        )
    };
    kinds.into_iter().zip(names).map(keep_opcode).collect()
}

fn why_empty(cx: &Context<'_>, canvas: &Canvas<'_>) -> String {
    let Some(found) = cx.matches.all() else { return String::new() };
    let (back, clear) = (canvas.key(Action::Back), canvas.key(Action::ClearQuery));
    if found.events.is_empty() {
        let reason = cx.matches.why_empty().unwrap_or_else(|| "No event matches.".to_owned());
        format!("{reason} {clear} clears the query.")
    } else if cx.matches.has_query() {
        format!(
            "The query matches {} elsewhere, but none here. {back} backs out.",
            units::counted(found.events.len() as u64, "event")
        )
    } else {
        format!(
            "There is no event here. {back} backs out; {} switches between one process and all.",
            canvas.key(Action::OnlyProcess)
        )
    }
}
