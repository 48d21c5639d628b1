//! Why the selection took so long: its critical path.

mod chart;
mod render;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::chart::{Chart, Question, Row};
use crate::analysis::critical_path::{State, Step};
use crate::analysis::lanes::Spot;
use crate::support::text::printable;
use crate::trace::{Nanos, Span};
use crate::tui::actions::{Action, View};
use crate::tui::canvas::Canvas;
use crate::tui::command_line::CommandLine;
use crate::tui::cursor::{Cursor, neighbour};
use crate::tui::jobs::{AsyncValue, Task};
use crate::tui::layout::{Shape, SizeHints};
use crate::tui::pane::{Command, Context, FieldValue, Pane, Registration};
use crate::tui::state::Selection;

pub(super) const VIEW: Registration = Registration {
    view: View::WHY,
    keys: "K",
    hint: "why",
    help: "why the selection took so long",
    shape: Shape::Bars,
    new: || Box::<WhyPane>::default(),
};

#[derive(Default)]
struct WhyPane {
    chart: AsyncValue<Question, Option<Chart>>,
    /// The threads that list all their parts.
    unfolded: BTreeSet<usize>,
    /// A thread, and one of its parts unless this is its own line.
    lines: Vec<(usize, Option<usize>)>,
    cursor: Cursor,
    /// Which of the row's steps `,` and `.` have come to. Until then it is the longest.
    step: Option<usize>,
    was_open: bool,
}

impl WhyPane {
    fn chart(&self) -> Option<&Chart> {
        Option::as_ref(self.chart.get()?)
    }

    fn row(&self, line: usize) -> Option<&Row> {
        let &(thread, part) = self.lines.get(line)?;
        let rows = self.chart()?.threads.get(thread)?;
        Some(part.map_or(&rows.own, |part| &rows.parts[part]))
    }

    fn selected_step(&self) -> Option<Step> {
        let row = self.row(self.cursor.row)?;
        Some(self.chart()?.path.steps[*row.steps.get(self.step.unwrap_or(row.longest))?])
    }

    fn list_lines(&mut self) {
        let threads = self.chart().map_or(&[][..], |chart| &chart.threads);
        let lines = threads.iter().enumerate().flat_map(|(at, rows)| {
            let parts = if self.unfolded.contains(&at) { rows.parts.len() } else { rows.always_shown };
            [None].into_iter().chain((0..parts).map(Some)).map(move |part| (at, part))
        });
        self.lines = lines.collect();
    }

    fn fold(&mut self) {
        let Some(&(thread, part)) = self.lines.get(self.cursor.row) else { return };
        if !self.unfolded.remove(&thread) {
            self.unfolded.insert(thread);
        }
        (self.cursor.row, self.step) = (self.cursor.row - part.map_or(0, |part| part + 1), None);
        self.list_lines();
    }

    fn show_in_timeline(&self, cx: &Context<'_>) -> Command {
        let Some(Step { thread, span, state, slice }) = self.selected_step() else {
            return Command::Unhandled;
        };
        let selection = match slice {
            Some(id) if state == State::Unknown => Selection::Exact(cx.trace.timeline()[id].begin, slice),
            _ => Selection::of_spot(&cx.trace, Spot::Run(cx.trace.schedule().run_before(thread, span.end))),
        };
        Command::show_around(selection, span)
    }
}

impl Pane for WhyPane {
    fn update(&mut self, cx: &Context<'_>) -> Command {
        let was_open = std::mem::replace(&mut self.was_open, cx.is_open);
        if !cx.is_open {
            return Command::Done;
        }
        let arrived = self.chart.request(Question::new(cx), &cx.jobs, |question| {
            let (question, launches) = (question.clone(), Arc::clone(&cx.launches));
            move |_: &Task<_>| Ok(Chart::new(&question, &launches))
        });
        if arrived {
            let is_one_thread = self.chart().is_some_and(|chart| chart.threads.len() == 1);
            self.unfolded = is_one_thread.then_some(0).into_iter().collect();
            self.list_lines();
            // The largest part.
            (self.cursor, self.step) = (Cursor::default(), None);
            self.cursor.row = 1;
        }
        self.cursor.update(self.lines.len(), cx.list_height(self.heading_lines(cx)));
        if (arrived || !was_open) && self.chart().is_some() { Command::FitExtent } else { Command::Done }
    }

    fn act(&mut self, action: Action, cx: &Context<'_>) -> Command {
        match action {
            Action::Drill | Action::Show(View::TIMELINE) => return self.show_in_timeline(cx),
            Action::Toggle => self.fold(),
            Action::NextSlice | Action::PreviousSlice => {
                let Some(row) = self.row(self.cursor.row) else { return Command::Done };
                let Some(next) = neighbour(action, self.step, row.steps.len()) else {
                    return Command::notice("nothing more in this row");
                };
                self.step = Some(next);
                return self.selected_span(cx).map_or(Command::Done, Command::PanTo);
            }
            _ if self.cursor.act(action) => self.step = None,
            _ => return Command::Unhandled,
        }
        Command::Done
    }

    fn click(&mut self, line: usize, time: Option<Nanos>, cx: &Context<'_>) -> Command {
        if self.cursor.click_below(self.heading_lines(cx), line) {
            self.step = time.zip(self.row(self.cursor.row)).zip(self.chart()).map(|((time, row), chart)| {
                row.steps.partition_point(|&at| chart.path.steps[at].span.end < time).min(row.steps.len() - 1)
            });
        }
        Command::Done
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        self.render_chart(cx, canvas);
    }

    fn is_loading(&self, _: &Context<'_>) -> bool {
        self.chart.is_running()
    }

    fn hints(&self, _: &Context<'_>) -> Vec<Action> {
        use Action::*;
        vec![Drill, Show(View::FLAME), Toggle, Back, Copy, NextSlice, ZoomIn, FitSelection]
    }

    fn next_step(&self, _: &Context<'_>) -> Option<&'static str> {
        Some("timeline")
    }

    fn command_line(&self, _: &Context<'_>) -> CommandLine {
        self.chart().map_or_else(|| CommandLine::new("why"), |chart| chart.command_line.clone())
    }

    fn field_value(&self, cx: &Context<'_>) -> Option<FieldValue> {
        let row = self.row(self.cursor.row)?;
        Some(match row.part.and_then(|part| part.slice_name(&cx.trace)) {
            Some(name) => FieldValue::new("SliceName", name),
            None => FieldValue::new("ThreadId", &cx.trace[row.thread].tid),
        })
    }

    fn selected_span(&self, _: &Context<'_>) -> Option<Span> {
        Some(self.selected_step()?.span)
    }

    /// The sentence, for a bug report.
    fn text_to_copy(&self, _: &Context<'_>) -> Option<String> {
        Some(printable(&self.chart()?.sentence).into_owned())
    }

    fn size_hints(&self, cx: &Context<'_>) -> SizeHints {
        SizeHints { lines: 0, label_width: Some((usize::from(cx.area.width) * 3 / 10).clamp(29, 60)) }
    }

    fn extent(&self) -> Option<Span> {
        Some(self.chart()?.path.subject.window)
    }
}
