//! The event table. Only the visible rows are ever decoded.

mod columns;
mod render;

use std::sync::Arc;

use self::columns::{Column, Columns, Contents, Row, TimeMode};
use crate::support::text;
use crate::trace::{EventId, Fields, Nanos, Span};
use crate::tui::actions::{Action, View};
use crate::tui::canvas::Canvas;
use crate::tui::command_line::CommandLine;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{AsyncValue, Task};
use crate::tui::layout::Place;
use crate::tui::pane::{Command, Context, FieldValue, Menu, MenuItem, Pane};
use crate::tui::payload_fields::add_paths;

/// How far one key moves along a long payload.
const PAYLOAD_STEP: usize = 20;

#[derive(Default)]
pub(super) struct EventTable {
    page: AsyncValue<Vec<EventId>, Vec<(EventId, Fields)>>,
    cursor: Cursor,
    columns: Columns,
    column: usize,
    first_column: usize,
    payload_skip: usize,
}

impl EventTable {
    /// The payloads of the rows in sight.
    fn page(&self) -> &[(EventId, Fields)] {
        self.page.latest().map_or(&[], |page| page)
    }

    fn row<'a>(&'a self, cx: &'a Context<'_>, rank: usize) -> Option<Row<'a>> {
        let (listed, trace) = (&cx.listed.events, &*cx.trace);
        let event = listed.nth(rank)?;
        let fields = self.page().iter().find(|(decoded, _)| *decoded == event).map(|(_, fields)| fields);
        let above = rank.checked_sub(1).and_then(|above| listed.nth(above));
        Some(Row { trace, event, fields, time_above: above.map(|above| trace.time(above)) })
    }

    fn select_cursor(&self, cx: &Context<'_>) -> Command {
        cx.listed.events.nth(self.cursor.row).map_or(Command::Done, |event| Command::Select(event, None))
    }

    fn column_menu(&self) -> Menu {
        let mut paths: Vec<_> =
            self.columns.fields().map(|column| (column.title().to_owned(), String::new())).collect();
        for (_, fields) in self.page() {
            add_paths(fields.iter(), "", &mut paths);
        }
        let fields = paths.into_iter().map(|(path, sample)| (Column::Field(path), sample));
        let columns = Column::FIXED
            .into_iter()
            .chain([Column::Duration])
            .map(|column| (column, String::new()))
            .chain(fields);
        let items = columns
            .map(|(column, detail)| MenuItem { key: column.key(), label: column.key(), detail })
            .collect();
        Menu {
            title: "Columns, with the fields of the visible events".to_owned(),
            items: Box::new(move || items),
        }
    }
}

impl Pane for EventTable {
    fn update(&mut self, cx: &Context<'_>) -> Command {
        let (listed, trace) = (&cx.listed.events, &cx.trace);
        self.cursor.row = listed.rank(cx.selection.event().index());
        self.cursor.update(listed.len(), cx.list_height(1));
        let visible = self.cursor.visible().filter_map(|rank| listed.nth(rank)).collect();
        self.page.request(visible, &cx.jobs, |events| {
            let (trace, events) = (Arc::clone(trace), events.clone());
            move |task: &Task<_>| {
                let mut decoder = trace.decoder();
                let decode = |event| {
                    let mut fields = Fields::default();
                    decoder.fields(event, &mut fields);
                    task.progress.check().map(|()| (event, fields))
                };
                events.into_iter().map(decode).collect()
            }
        });

        let room = cx.area.width.saturating_sub(3);
        self.columns.update(trace, room, Contents::of(trace, listed, cx.scope().process().is_some()));
        let shown = &self.columns.shown;
        self.column = self.column.min(shown.len() - 1);
        self.first_column = self.first_column.min(self.column);
        let reach = |first: usize| {
            shown[first..=self.column].iter().map(|&(_, width)| usize::from(width) + 1).sum::<usize>()
        };
        self.first_column = (self.first_column..self.column)
            .find(|&first| reach(first) <= usize::from(room) + 1)
            .unwrap_or(self.column);
        Command::Done
    }

    fn act(&mut self, action: Action, cx: &Context<'_>) -> Command {
        let is_at_payload =
            self.columns.shown.get(self.column).is_some_and(|(column, _)| *column == Column::Payload);
        match action {
            Action::Drill => return Command::Focus(Place::Detail),
            Action::Columns => return Command::OpenMenu(self.column_menu()),
            Action::Right if is_at_payload => {
                let longest = self.page().iter().map(|(_, fields)| fields.to_text().chars().count()).max();
                self.payload_skip = (self.payload_skip + PAYLOAD_STEP)
                    .min(longest.unwrap_or(0) / PAYLOAD_STEP * PAYLOAD_STEP);
            }
            Action::Right => self.column += 1,
            Action::Left if self.payload_skip > 0 => {
                self.payload_skip = self.payload_skip.saturating_sub(PAYLOAD_STEP)
            }
            Action::Left => self.column = self.column.saturating_sub(1),
            Action::Widen => self.columns.resize(self.column, 4),
            Action::Narrow => self.columns.resize(self.column, -4),
            Action::TimeMode => {
                let has_clock = cx.trace.wall_clock(0).is_some();
                let notice;
                (self.columns.time_mode, notice) = match self.columns.time_mode {
                    TimeMode::Offset => (TimeMode::Delta, "time since the row above"),
                    TimeMode::Delta if has_clock => (TimeMode::WallClock, "time of day, in UTC"),
                    TimeMode::Delta => {
                        (TimeMode::Offset, "time since the first event; this trace has no wall clock")
                    }
                    TimeMode::WallClock => (TimeMode::Offset, "time since the first event"),
                };
                return Command::notice(notice);
            }
            _ if self.cursor.act(action) => return self.select_cursor(cx),
            _ => return Command::Unhandled,
        }
        Command::Done
    }

    fn click(&mut self, line: usize, _: Option<Nanos>, cx: &Context<'_>) -> Command {
        if self.cursor.click_below(1, line) { self.select_cursor(cx) } else { Command::Done }
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        self.render_table(cx, canvas);
    }

    fn is_loading(&self, cx: &Context<'_>) -> bool {
        !cx.listed.is_complete && cx.listed.events.is_empty()
    }

    fn hints(&self, _: &Context<'_>) -> Vec<Action> {
        use Action::*;
        vec![
            Drill,
            Back,
            EditQuery,
            GroupBy,
            Show(View::TIMELINE),
            OnlyProcess,
            Columns,
            Include,
            Exclude,
            Mark,
            TimeMode,
        ]
    }

    fn command_line(&self, cx: &Context<'_>) -> CommandLine {
        CommandLine::new("events").scope(&cx.scope())
    }

    fn field_value(&self, cx: &Context<'_>) -> Option<FieldValue> {
        self.columns.shown.get(self.column)?.0.field_value(self.row(cx, self.cursor.row)?)
    }

    fn selected_span(&self, cx: &Context<'_>) -> Option<Span> {
        cx.selection_span()
    }

    /// The selected row with every column, separated by tabs.
    fn text_to_copy(&self, cx: &Context<'_>) -> Option<String> {
        let row = self.row(cx, self.cursor.row)?;
        let printable = |column: Column| text::printable(&column.text(row, TimeMode::Offset)).into_owned();
        Some(Column::FIXED.map(printable).join("\t"))
    }

    fn global_actions(&self) -> &'static [Action] {
        &[Action::Columns, Action::TimeMode, Action::Widen, Action::Narrow]
    }

    fn choose(&mut self, key: &str, _: &Context<'_>) -> Command {
        if let Some(column) = Column::from_key(key) {
            self.columns.toggle(column);
        }
        Command::Done
    }

    fn next_step(&self, _: &Context<'_>) -> Option<&'static str> {
        Some("detail")
    }

    fn for_reload(&self) -> Option<Box<dyn Pane>> {
        Some(Box::new(Self { page: AsyncValue::default(), columns: self.columns.for_reload(), ..*self }))
    }

    fn is_checked(&self, key: &str) -> Option<bool> {
        Some(self.columns.shows(&Column::from_key(key)?))
    }
}
