//! The slices of one row of the summary, the longest first.

use std::cmp::Reverse;
use std::sync::Arc;

use ratatui::style::Style;

use crate::support::units;
use crate::trace::{Fields, SliceId};
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, line, split_columns};
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{AsyncValue, Task};
use crate::tui::pane::{Command, Context};
use crate::tui::payload_digest::digest;
use crate::tui::state::{Filter, TabScope};

pub(super) fn scope(cx: &Context<'_>) -> TabScope {
    cx.scope_before(|filter| matches!(filter, Filter::Slice(_)))
}

#[derive(Default)]
pub(super) struct Instances {
    longest_first: AsyncValue<TabScope, Vec<SliceId>>,
    payloads: AsyncValue<Vec<SliceId>, Vec<(SliceId, Fields)>>,
    cursor: Cursor,
    pub(super) is_loading: bool,
}

impl Instances {
    pub(super) fn for_reload(&self) -> Self {
        Self { cursor: self.cursor.for_reload(), ..Self::default() }
    }

    fn slices(&self) -> &[SliceId] {
        self.longest_first.get().map_or(&[], |slices| slices)
    }

    fn select(&self, cx: &Context<'_>) -> Command {
        let slice = self.slices().get(self.cursor.row);
        slice.map_or(Command::Done, |&id| Command::Select(cx.trace.timeline()[id].begin, Some(id)))
    }

    pub(super) fn update(&mut self, cx: &Context<'_>) -> Command {
        let trace = &cx.trace;
        let arrived = self.longest_first.request(scope(cx), &cx.jobs, |scope| {
            let scope = scope.clone();
            move |task: &Task<_>| {
                let mut slices = scope.slices(&task.progress)?;
                slices.sort_by_cached_key(|&id| Reverse(scope.trace.timeline()[id].duration()));
                Ok(slices)
            }
        });
        self.is_loading = self.longest_first.is_running();
        let arrived = arrived && self.cursor.start_at(0);
        self.cursor.update(self.slices().len(), cx.list_height(1));
        self.payloads.request(self.slices()[self.cursor.visible()].to_vec(), &cx.jobs, |visible| {
            let (trace, visible) = (Arc::clone(trace), visible.clone());
            move |_: &Task<_>| {
                let mut decoder = trace.decoder();
                let payload = |id: SliceId| {
                    let mut fields = Fields::default();
                    decoder.fields(trace.timeline()[id].begin, &mut fields);
                    (id, fields)
                };
                Ok(visible.into_iter().map(payload).collect())
            }
        });
        if arrived && cx.is_focused { self.select(cx) } else { Command::Done }
    }

    pub(super) fn act(&mut self, action: Action, cx: &Context<'_>) -> Command {
        if !self.cursor.act(action) && action != Action::Drill {
            return Command::Unhandled;
        }
        let select = Command::UndoSteps(|filter| matches!(filter, Filter::Slice(_))).then(self.select(cx));
        match self.slices().get(self.cursor.row) {
            Some(&slice) if action == Action::Drill => {
                select.then(Command::drill_into_slice(&cx.trace, slice))
            }
            _ => select,
        }
    }

    pub(super) fn click(&mut self, line: usize, cx: &Context<'_>) -> Command {
        if self.cursor.click_below(1, line) { self.select(cx) } else { Command::Done }
    }

    pub(super) fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>, name: &str) {
        let trace = &*cx.trace;
        let title =
            format!("{} of {name}, longest first", units::counted(self.slices().len() as u64, "instance"));
        let area = canvas.frame(cx.area, &title, &self.cursor.position(), cx.is_focused);
        let text = |[duration, own, start, tid, payload]: [&str; 5]| {
            format!("{duration:>9}{own:>10}{start:>15}{tid:>8}  {payload}")
        };
        canvas.text(
            split_columns(line(area, 0), 1).1,
            &text(["duration", "self", "start", "tid", "payload"]),
            canvas.theme.faint(),
        );
        let room = usize::from(area.width).saturating_sub(1 + text([""; 5]).len());
        let ellipsis = canvas.theme.charset.ellipsis();
        let payloads = self.payloads.latest().map_or(&[][..], |payloads| payloads);
        for (n, at) in self.cursor.visible().enumerate() {
            let id = self.slices()[at];
            let slice = &trace.timeline()[id];
            let payload = payloads
                .iter()
                .find(|(other, _)| *other == id)
                .map(|(_, fields)| digest(fields, room, ellipsis))
                .unwrap_or_default();
            let (duration, own) = match slice.duration() {
                Some(duration) => (units::duration(duration), units::duration(slice.self_ns)),
                None => ("no end".to_owned(), String::new()),
            };
            let (start, tid) =
                (units::offset(slice.span.start), trace[trace.thread_of(slice.begin)].tid.to_string());
            let rest = canvas.row(line(area, n + 1), at == self.cursor.row, cx.is_focused);
            canvas.text(rest, &text([&duration, &own, &start, &tid, &payload]), Style::new());
        }
    }
}
