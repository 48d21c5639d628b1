//! The list of processes beside the Gantt.

use std::sync::Arc;

use ratatui::style::Style;

use crate::analysis::launches::Launches;
use crate::trace::{Nanos, ProcessId, Span};
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, line};
use crate::tui::command_line::CommandLine;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{AsyncValue, ByAddress, Task};
use crate::tui::pane::{Command, Context, FieldValue, Pane};
use crate::tui::state::processes_by_relevance;

#[derive(Default)]
pub(super) struct ProcessList {
    order: AsyncValue<ByAddress<Launches>, Vec<ProcessId>>,
    cursor: Cursor,
}

impl ProcessList {
    fn rows(&self) -> &[ProcessId] {
        self.order.latest().map_or(&[], |order| order)
    }

    fn at_cursor(&self) -> Option<ProcessId> {
        self.rows().get(self.cursor.row).copied()
    }
}

impl Pane for ProcessList {
    fn update(&mut self, cx: &Context<'_>) -> Command {
        if cx.area.is_empty() {
            return Command::Done;
        }
        self.order.request(ByAddress::of(&cx.launches), &cx.jobs, |_| {
            let (trace, launches) = (Arc::clone(&cx.trace), Arc::clone(&cx.launches));
            move |_: &Task<_>| Ok(processes_by_relevance(&trace, &launches))
        });
        if !cx.is_focused {
            self.cursor.row = self.rows().iter().position(|&process| process == cx.process).unwrap_or(0);
        }
        self.cursor.update(self.rows().len(), cx.list_height(0));
        Command::Done
    }

    fn act(&mut self, action: Action, _: &Context<'_>) -> Command {
        match (action, self.at_cursor()) {
            (Action::Drill, Some(process)) => Command::PickProcess(process),
            _ => Command::done_if(self.cursor.act(action)),
        }
    }

    fn click(&mut self, line: usize, _: Option<Nanos>, cx: &Context<'_>) -> Command {
        if self.cursor.click(line) { self.act(Action::Drill, cx) } else { Command::Done }
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let area = canvas.frame(cx.area, "Processes", &self.cursor.position(), cx.is_focused);
        for (n, at) in self.cursor.visible().enumerate() {
            let id = self.rows()[at];
            let rest = canvas.row(line(area, n), at == self.cursor.row, cx.is_focused);
            let mark = if cx.launches.has_shown(id) { canvas.theme.charset.marker() } else { ' ' };
            let rest = canvas.text_right(rest, &format!(" {} {mark}", cx.trace[id].pid), Style::new());
            canvas.text(rest, &cx.trace[id].title(), Style::new());
        }
    }

    fn is_loading(&self, _: &Context<'_>) -> bool {
        self.order.is_running()
    }

    fn hints(&self, _: &Context<'_>) -> Vec<Action> {
        vec![Action::Drill, Action::NextPane, Action::PickProcess]
    }

    fn command_line(&self, _: &Context<'_>) -> CommandLine {
        CommandLine::new("processes")
    }

    fn field_value(&self, cx: &Context<'_>) -> Option<FieldValue> {
        Some(FieldValue::new("ProcessId", &cx.trace[self.at_cursor()?].pid))
    }

    fn selected_span(&self, cx: &Context<'_>) -> Option<Span> {
        cx.hovered.as_ref()?.span
    }
}
