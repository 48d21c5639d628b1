//! The event table. Only the rows in sight are ever decoded.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};

use super::columns::{Column, Columns, Row, TimeMode};
use super::{Outcome, list_height};
use crate::analysis::narrowing::Narrowing;
use crate::support::{text, units};
use crate::trace::{EventId, EventSet, Fields, Kind};
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, inside, line, split_columns, working};
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs, Same, Task};
use crate::tui::layout::Pane;
use crate::tui::tab::{Selection, Tab, Term};

/// How far one key moves along a long payload.
const PAYLOAD_STEP: usize = 20;

#[derive(Default)]
pub(in crate::tui) struct State {
    narrowed: Derived<Narrowing, EventSet>,
    /// What both the steps and the query leave, and the two sets that it was made of.
    listed: EventSet,
    listed_from: Option<(Same<EventSet>, Same<EventSet>)>,
    page: Derived<Vec<EventId>, Vec<(EventId, Fields)>>,
    cursor: Cursor,
    pub(in crate::tui) columns: Columns,
    column: usize,
    first_column: usize,
    payload_skip: usize,
    is_complete: bool,
}

impl State {
    pub(in crate::tui) fn listed(&self) -> &EventSet {
        &self.listed
    }

    pub(in crate::tui) fn at_cursor(&self) -> Option<EventId> {
        self.listed.nth(self.cursor.row)
    }

    pub(in crate::tui) fn is_waiting(&self) -> bool {
        !self.is_complete && self.listed.is_empty()
    }

    /// The payloads of the rows in sight.
    pub(in crate::tui) fn page(&self) -> &[(EventId, Fields)] {
        self.page.latest().map_or(&[], |page| page)
    }

    fn visible(&self) -> impl Iterator<Item = EventId> {
        self.cursor.visible().filter_map(|rank| self.listed.nth(rank))
    }
}

pub(in crate::tui) fn settle(tab: &mut Tab, jobs: &Jobs) {
    let (narrowing, height) = (tab.narrowing(), list_height(tab, Pane::Events, 1));
    let (state, trace) = (&mut tab.events, &tab.trace);
    state.narrowed.want(narrowing, jobs, |narrowing| {
        let (trace, narrowing) = (Arc::clone(trace), narrowing.clone());
        move |task: &Task<_>| narrowing.events(&trace, &task.progress)
    });
    let sets = state.narrowed.get().zip(tab.matches.so_far().map(|found| &found.events));
    let from = sets.map(|(narrowed, matching)| (Same::of(narrowed), Same::of(matching)));
    if from != state.listed_from {
        state.listed = sets.map(|(narrowed, matching)| narrowed.and(matching)).unwrap_or_default();
        state.listed_from = from;
    }
    state.is_complete = sets.is_some() && tab.matches.all().is_some();

    let (Selection::Listed(event) | Selection::Exact(event, _)) = tab.selection;
    state.cursor.row = state.listed.rank(event.index());
    state.cursor.settle(state.listed.len(), height);
    state.page.want(state.visible().collect(), jobs, |events| {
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

    let room = inside(Rect { height: 3, ..tab.layout.events }).width.saturating_sub(1);
    state.columns.settle(trace, room);
    let shown = &state.columns.shown;
    state.column = state.column.min(shown.len() - 1);
    state.first_column = state.first_column.min(state.column);
    let reach = |first: usize| {
        shown[first..=state.column].iter().map(|&(_, width)| usize::from(width) + 1).sum::<usize>()
    };
    state.first_column = (state.first_column..state.column)
        .find(|&first| reach(first) <= usize::from(room) + 1)
        .unwrap_or(state.column);
}

pub(in crate::tui) fn act(tab: &mut Tab, action: Action) -> Outcome {
    let state = &mut tab.events;
    let is_at_payload =
        state.columns.shown.get(state.column).is_some_and(|(column, _)| *column == Column::Payload);
    match action {
        Action::Drill => tab.focus = Pane::Detail,
        Action::Right if is_at_payload => {
            let longest = state.page().iter().map(|(_, fields)| fields.to_text().chars().count()).max();
            state.payload_skip =
                (state.payload_skip + PAYLOAD_STEP).min(longest.unwrap_or(0) / PAYLOAD_STEP * PAYLOAD_STEP);
        }
        Action::Right => state.column += 1,
        Action::Left if state.payload_skip > 0 => {
            state.payload_skip = state.payload_skip.saturating_sub(PAYLOAD_STEP)
        }
        Action::Left => state.column = state.column.saturating_sub(1),
        Action::Widen => state.columns.resize(state.column, 4),
        Action::Narrow => state.columns.resize(state.column, -4),
        Action::TimeMode => {
            let has_clock = tab.trace.wall_clock(0).is_some();
            let notice;
            (state.columns.time_mode, notice) = match state.columns.time_mode {
                TimeMode::Offset => (TimeMode::Delta, "time since the row above"),
                TimeMode::Delta if has_clock => (TimeMode::WallClock, "time of day, in UTC"),
                TimeMode::Delta => {
                    (TimeMode::Offset, "time since the first event; this trace has no wall clock")
                }
                TimeMode::WallClock => (TimeMode::Offset, "time since the first event"),
            };
            return Outcome::notice(notice);
        }
        _ if state.cursor.act(action) => select_cursor(tab),
        _ => return Outcome::Ignored,
    }
    Outcome::Done
}

fn select_cursor(tab: &mut Tab) {
    tab.events.at_cursor().into_iter().for_each(|event| tab.select(event, None));
}

pub(in crate::tui) fn click(tab: &mut Tab, line: usize) {
    if line.checked_sub(1).is_some_and(|line| tab.events.cursor.click(line)) {
        select_cursor(tab);
    }
}

fn row(tab: &Tab, rank: usize) -> Option<Row<'_>> {
    let (state, trace) = (&tab.events, &*tab.trace);
    let event = state.listed.nth(rank)?;
    let fields = state.page().iter().find(|(decoded, _)| *decoded == event).map(|(_, fields)| fields);
    let above = rank.checked_sub(1).and_then(|above| state.listed.nth(above));
    Some(Row { trace, event, fields, time_above: above.map(|above| trace.time(above)) })
}

pub(in crate::tui) fn term(tab: &Tab) -> Option<Term> {
    tab.events.columns.shown.get(tab.events.column)?.0.term(row(tab, tab.events.cursor.row)?)
}

/// The selected row with every column, separated by tabs.
pub(in crate::tui) fn row_text(tab: &Tab) -> Option<String> {
    let row = row(tab, tab.events.cursor.row)?;
    let printable = |column: Column| text::printable(&column.text(row, TimeMode::Offset)).into_owned();
    Some(Column::FIXED.map(printable).join("\t"))
}

/// The columns in sight with their indexes and their parts of a line. The last takes what is left.
fn places(state: &State, mut rest: Rect) -> impl Iterator<Item = (usize, &Column, Rect)> {
    let shown = &state.columns.shown;
    shown.iter().enumerate().skip(state.first_column).map(move |(at, (column, width))| {
        let is_elastic = at + 1 == shown.len() && !column.is_number();
        let (place, after) = split_columns(rest, if is_elastic { u16::MAX } else { *width });
        rest = split_columns(after, 1).1;
        (at, column, place)
    })
}

pub(in crate::tui) fn render(tab: &Tab, canvas: &mut Canvas<'_>) {
    let (state, is_focused) = (&tab.events, tab.focus == Pane::Events);
    let listed =
        if state.listed_from.is_some() { units::count(state.listed.len() as u64) } else { "...".to_owned() };
    let title = canvas.dotted(&[
        format!("Events {listed} of {}", units::count(tab.trace.len() as u64)),
        tab.only().map(|process| format!("only {}", tab.trace[process].label())).unwrap_or_default(),
        if state.is_complete { String::new() } else { working(tab.matches.progress()) },
    ]);
    let area = canvas.frame(tab.layout.events, &title, &state.cursor.position(), is_focused);
    if state.listed.is_empty() {
        if state.is_complete {
            canvas.paragraph(area, &why_empty(tab, canvas), canvas.theme.warning());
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
    for (at, column, place) in places(state, split_columns(line(area, 0), 1).1) {
        let is_current = is_focused && at == state.column;
        let style = if is_current {
            canvas.theme.accent().add_modifier(Modifier::UNDERLINED)
        } else {
            canvas.theme.faint()
        };
        put(canvas, column, place, column.title(), style);
    }
    for (n, (rank, row)) in
        state.cursor.visible().filter_map(|rank| Some((rank, row(tab, rank)?))).enumerate()
    {
        let rest = canvas.row(line(area, n + 1), rank == state.cursor.row, is_focused);
        let style = match tab.trace[tab.trace.kind_of(row.event)].level {
            Some(1 | 2) => canvas.theme.error(),
            Some(3) => canvas.theme.warning(),
            _ => Style::new(),
        };
        for (_, column, place) in places(state, rest).filter(|(_, _, place)| place.width > 0) {
            let mut text = column.text(row, state.columns.time_mode);
            if *column == Column::Event {
                text = keeping_opcode(&tab.trace[tab.trace.kind_of(row.event)], place.width.into(), canvas);
            }
            let skip = if *column == Column::Payload { state.payload_skip } else { 0 };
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

/// A name that is too long is cut before its opcode, which tells a start from a stop.
fn keeping_opcode(kind: &Kind, columns: usize, canvas: &Canvas<'_>) -> String {
    let (base, opcode) = kind.name().split_at(kind.base_name().len());
    if text::width(kind.name()) <= columns || text::width(opcode) * 2 > columns {
        return kind.name().to_owned();
    }
    let opcode = opcode.replacen("win:", "", 1);
    format!(
        "{}{opcode}",
        text::ellipsize(base, columns - text::width(&opcode), canvas.theme.charset.ellipsis())
    )
}

fn why_empty(tab: &Tab, canvas: &Canvas<'_>) -> String {
    let Some(found) = tab.matches.all() else { return String::new() };
    let (back, clear) = (canvas.key(Action::Back), canvas.key(Action::ClearQuery));
    if found.events.is_empty() {
        let reason = tab.matches.objection().unwrap_or_else(|| "No event matches.".to_owned());
        format!("{reason} {clear} clears the query.")
    } else if tab.matches.has_query() {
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
