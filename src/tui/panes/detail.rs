//! Every field of the selected event.

use std::sync::Arc;

use ratatui::style::Style;

use super::describe::{Description, Entry, describe};
use super::{Outcome, list_height};
use crate::support::text::{self, printable};
use crate::trace::{EventId, SliceId};
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, cells, inside, line, split_columns, wrap};
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs, Task};
use crate::tui::layout::Pane;
use crate::tui::tab::{Tab, Term};

#[derive(PartialEq)]
struct Key {
    selected: (EventId, Option<SliceId>),
    width: usize,
    has_slices: bool,
}

/// A description broken into lines that fit.
struct Sheet {
    description: Description,
    label_width: usize,
    /// An entry, whether this is its first line, and that line's text.
    lines: Vec<(usize, bool, String)>,
}

#[derive(Default)]
pub(in crate::tui) struct State {
    sheet: Derived<Key, Sheet>,
    cursor: Cursor,
}

impl Sheet {
    fn new(description: Description, width: usize) -> Self {
        let labels = description
            .entries
            .iter()
            .filter(|entry| !entry.is_heading)
            .map(|entry| text::width(&entry.label));
        // A width that seldom changes from one event to the next keeps the pane still.
        let label_width = labels.max().unwrap_or(0).max(14).min(width / 3) + 1;
        let mut lines = Vec::new();
        for (at, entry) in description.entries.iter().enumerate() {
            let shown = printable(&entry.text);
            let wrapped = wrap(&shown, width.saturating_sub(label_width));
            lines.extend(wrapped.into_iter().enumerate().map(|(n, text)| (at, n == 0, text.to_owned())));
        }
        Self { description, label_width, lines }
    }
}

impl State {
    pub(in crate::tui) fn is_waiting(&self) -> bool {
        self.sheet.is_running()
    }

    fn at_cursor(&self) -> Option<&Entry> {
        let sheet = self.sheet.get()?;
        Some(&sheet.description.entries[sheet.lines.get(self.cursor.row)?.0])
    }

    pub(in crate::tui) fn term(&self) -> Option<Term> {
        self.at_cursor()?.term.clone()
    }

    pub(in crate::tui) fn text(&self) -> Option<String> {
        self.at_cursor().map(|entry| printable(&entry.text).into_owned())
    }

    pub(in crate::tui) fn click(&mut self, line: usize) {
        self.cursor.click(line);
    }
}

pub(in crate::tui) fn settle(tab: &mut Tab, jobs: &Jobs) {
    let Some(selected) = tab.selected().filter(|_| tab.shows(Pane::Detail)) else {
        return tab.detail.sheet.pause();
    };
    let (height, width) =
        (list_height(tab, Pane::Detail, 0), usize::from(inside(tab.layout.detail).width).saturating_sub(1));
    let key = Key { selected, width, has_slices: tab.trace.timeline_if_ready().is_some() };
    let state = &mut tab.detail;
    state.sheet.want(key, jobs, |_| {
        let (trace, (event, slice)) = (Arc::clone(&tab.trace), selected);
        let bytes_a_line = [16, 8].into_iter().find(|bytes| bytes * 4 <= width * 2 / 3).unwrap_or(4);
        move |_: &Task<_>| Ok(Sheet::new(describe(&trace, event, slice, bytes_a_line), width))
    });
    if tab.focus != Pane::Detail {
        state.cursor.row = 0;
    }
    state.cursor.settle(state.sheet.latest().map_or(0, |sheet| sheet.lines.len()), height);
}

pub(in crate::tui) fn act(tab: &mut Tab, action: Action) -> Outcome {
    match (action, tab.detail.at_cursor().and_then(|entry| entry.link)) {
        (Action::Drill, Some(link)) => tab.go_to_flow_end(link),
        (Action::Drill, None) => {}
        _ => return tab.detail.cursor.act(action).into(),
    }
    Outcome::Done
}

pub(in crate::tui) fn render(tab: &Tab, canvas: &mut Canvas<'_>) {
    let (state, is_focused) = (&tab.detail, tab.focus == Pane::Detail);
    let Some(sheet) = state.sheet.latest().filter(|_| tab.selected().is_some()) else {
        canvas.frame(tab.layout.detail, "Detail", "", is_focused);
        return;
    };
    let position = if is_focused { state.cursor.position() } else { String::new() };
    let area =
        canvas.frame(tab.layout.detail, &canvas.dotted(&sheet.description.title), &position, is_focused);
    for (n, at) in state.cursor.visible().enumerate() {
        let Some((entry, is_first, text)) = sheet.lines.get(at) else { break };
        let entry = &sheet.description.entries[*entry];
        let is_cursor = is_focused && at == state.cursor.row;
        let rest = canvas.row(line(area, n), is_cursor, is_focused);
        let (label, value) = split_columns(rest, cells(sheet.label_width));
        if entry.is_heading {
            canvas.text(rest, &entry.label, canvas.theme.strong());
        } else if *is_first {
            let style = if is_cursor { Style::new() } else { canvas.theme.faint() };
            canvas.text(split_columns(label, label.width.saturating_sub(1)).0, &entry.label, style);
        }
        canvas.text(value, text, if entry.link.is_some() { canvas.theme.accent() } else { Style::new() });
    }
}
