//! Every field of the selected event.

mod describe;

use std::sync::Arc;

use ratatui::style::Style;

use self::describe::{Description, Entry, Subject, describe, stack_of};
use crate::support::text::{self, printable};
use crate::trace::{Nanos, Span};
use crate::tui::actions::{Action, View};
use crate::tui::canvas::{Canvas, cells, inside, line, split_columns, wrap};
use crate::tui::command_line::CommandLine;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{AsyncValue, Task};
use crate::tui::pane::{Command, Context, FieldValue, Pane};

#[derive(PartialEq)]
struct Key {
    selected: Subject,
    width: usize,
    has_slices: bool,
}

/// A description broken into lines that fit.
struct WrappedText {
    description: Description,
    label_width: usize,
    /// An entry, whether this is its first line, and that line's text.
    lines: Vec<(usize, bool, String)>,
}

#[derive(Default)]
pub(super) struct DetailPane {
    wrapped_text: AsyncValue<Key, WrappedText>,
    cursor: Cursor,
}

impl WrappedText {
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

impl DetailPane {
    fn at_cursor(&self) -> Option<&Entry> {
        let wrapped_text = self.wrapped_text.get()?;
        Some(&wrapped_text.description.entries[wrapped_text.lines.get(self.cursor.row)?.0])
    }
}

impl Pane for DetailPane {
    fn update(&mut self, cx: &Context<'_>) -> Command {
        let Some(selected) = cx.selected().filter(|_| !cx.area.is_empty()) else {
            self.wrapped_text.pause();
            return Command::Done;
        };
        let width = usize::from(inside(cx.area).width).saturating_sub(1);
        let selected = (selected, cx.spot());
        let key = Key { selected, width, has_slices: cx.trace.timeline_if_ready().is_some() };
        self.wrapped_text.request(key, &cx.jobs, |_| {
            let trace = Arc::clone(&cx.trace);
            let bytes_per_line = [16, 8].into_iter().find(|bytes| bytes * 4 <= width * 2 / 3).unwrap_or(4);
            move |task: &Task<_>| {
                let so_far = || WrappedText::new(describe(&trace, selected, bytes_per_line), width);
                if trace.stacks_if_ready().is_none() {
                    task.publish(so_far());
                }
                if stack_of(&trace, selected).is_some() && trace.frame_names_if_ready().is_none() {
                    task.publish(so_far());
                    trace.frame_names();
                }
                task.progress.check().map(|()| so_far())
            }
        });
        if !cx.is_focused {
            self.cursor.row = 0;
        }
        self.cursor.update(
            self.wrapped_text.latest().map_or(0, |wrapped_text| wrapped_text.lines.len()),
            cx.list_height(0),
        );
        Command::Done
    }

    fn act(&mut self, action: Action, cx: &Context<'_>) -> Command {
        match (action, self.at_cursor().and_then(|entry| entry.link)) {
            (Action::Drill, Some(link)) => Command::Select(link.first_event(&cx.trace), link.slice),
            (Action::Drill, None) => Command::Done,
            _ => Command::done_if(self.cursor.act(action)),
        }
    }

    fn click(&mut self, line: usize, _: Option<Nanos>, _: &Context<'_>) -> Command {
        Command::done_if(self.cursor.click(line))
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let Some(wrapped_text) = self.wrapped_text.latest().filter(|_| cx.selected().is_some()) else {
            canvas.frame(cx.area, "Detail", "", cx.is_focused);
            return;
        };
        let position = if cx.is_focused { self.cursor.position() } else { String::new() };
        let area =
            canvas.frame(cx.area, &canvas.dotted(&wrapped_text.description.title), &position, cx.is_focused);
        for (n, at) in self.cursor.visible().enumerate() {
            let Some((entry, is_first, text)) = wrapped_text.lines.get(at) else { break };
            let entry = &wrapped_text.description.entries[*entry];
            let is_cursor = cx.is_focused && at == self.cursor.row;
            let rest = canvas.row(line(area, n), is_cursor, cx.is_focused);
            let (label, value) = split_columns(rest, cells(wrapped_text.label_width));
            if entry.is_heading {
                canvas.text(rest, &entry.label, canvas.theme.strong());
            } else if *is_first {
                let style = if is_cursor { Style::new() } else { canvas.theme.faint() };
                canvas.text(split_columns(label, label.width.saturating_sub(1)).0, &entry.label, style);
            }
            canvas.text(value, text, if entry.link.is_some() { canvas.theme.accent() } else { Style::new() });
        }
    }

    fn is_loading(&self, _: &Context<'_>) -> bool {
        self.wrapped_text.is_running() && self.wrapped_text.get().is_none()
    }

    fn hints(&self, _: &Context<'_>) -> Vec<Action> {
        use Action::*;
        vec![Include, Exclude, Copy, Back, Show(View::TIMELINE), FlowForward]
    }

    fn command_line(&self, cx: &Context<'_>) -> CommandLine {
        CommandLine::new("events").scope(&cx.scope())
    }

    fn field_value(&self, _: &Context<'_>) -> Option<FieldValue> {
        self.at_cursor()?.field_value.clone()
    }

    fn selected_span(&self, cx: &Context<'_>) -> Option<Span> {
        cx.selection_span()
    }

    fn text_to_copy(&self, _: &Context<'_>) -> Option<String> {
        self.at_cursor().map(|entry| printable(&entry.text).into_owned())
    }
}
