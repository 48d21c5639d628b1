//! The list of processes beside the Gantt, which the picker shows too.

use std::cmp::Reverse;
use std::sync::Arc;

use ratatui::style::Style;

use super::{Outcome, list_height};
use crate::analysis::launches::Launches;
use crate::trace::{ProcessId, Trace};
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, line};
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs, Same, Task};
use crate::tui::layout::Pane;
use crate::tui::tab::{Tab, Term};

#[derive(Default)]
pub(in crate::tui) struct State {
    order: Derived<Same<Launches>, Vec<ProcessId>>,
    cursor: Cursor,
}

impl State {
    pub(in crate::tui) fn is_waiting(&self) -> bool {
        self.order.is_running()
    }

    fn rows(&self) -> &[ProcessId] {
        self.order.latest().map_or(&[], |order| order)
    }
}

/// Those with regions first, then the busiest.
pub(in crate::tui) fn likeliest_first(trace: &Trace, launches: &Launches) -> Vec<ProcessId> {
    let mut order: Vec<ProcessId> = crate::analysis::overview::processes(trace).map(|(id, _)| id).collect();
    let likeliest = launches.default_process(trace);
    order.sort_by_key(|&id| {
        (Some(id) != likeliest, launches.of(id).is_empty(), Reverse(trace.events_of_process(id)))
    });
    order
}

pub(in crate::tui) fn settle(tab: &mut Tab, jobs: &Jobs) {
    if !tab.shows(Pane::Processes) {
        return;
    }
    let height = list_height(tab, Pane::Processes, 0);
    let state = &mut tab.processes;
    state.order.want(Same::of(&tab.launches), jobs, |_| {
        let (trace, launches) = (Arc::clone(&tab.trace), Arc::clone(&tab.launches));
        move |_: &Task<_>| Ok(likeliest_first(&trace, &launches))
    });
    if tab.focus != Pane::Processes {
        state.cursor.row = state.rows().iter().position(|&process| process == tab.process).unwrap_or(0);
    }
    state.cursor.settle(state.rows().len(), height);
}

fn at_cursor(tab: &Tab) -> Option<ProcessId> {
    tab.processes.rows().get(tab.processes.cursor.row).copied()
}

pub(in crate::tui) fn act(tab: &mut Tab, action: Action) -> Outcome {
    match (action, at_cursor(tab)) {
        (Action::Drill, Some(process)) => tab.pick_process(process),
        _ => return tab.processes.cursor.act(action).into(),
    }
    Outcome::Done
}

pub(in crate::tui) fn click(tab: &mut Tab, line: usize) {
    if tab.processes.cursor.click(line) {
        act(tab, Action::Drill);
    }
}

pub(in crate::tui) fn term(tab: &Tab) -> Option<Term> {
    Some(Term::new("ProcessId", &tab.trace[at_cursor(tab)?].pid))
}

pub(in crate::tui) fn render(tab: &Tab, canvas: &mut Canvas<'_>) {
    let (state, is_focused) = (&tab.processes, tab.focus == Pane::Processes);
    let area = canvas.frame(tab.layout.processes, "Processes", &state.cursor.position(), is_focused);
    for (n, at) in state.cursor.visible().enumerate() {
        let id = state.rows()[at];
        let rest = canvas.row(line(area, n), at == state.cursor.row, is_focused);
        let mark = if tab.launches.of(id).is_empty() { ' ' } else { canvas.theme.charset.marker() };
        let rest = canvas.text_right(rest, &format!(" {} {mark}", tab.trace[id].pid), Style::new());
        canvas.text(rest, &tab.trace[id].title(), Style::new());
    }
}
