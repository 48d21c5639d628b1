//! What the cursor was on when a view was left, for the views that explain one thing.

use std::sync::Arc;

use super::{HoveredRow, TabScope, TabState};
use crate::analysis::lanes::Spot;
use crate::trace::{SliceId, Span, ThreadId};
use crate::tui::actions::View;

#[derive(Clone, PartialEq)]
pub(in crate::tui) enum Pointed {
    Nothing,
    Row(HoveredRow),
    Slice(SliceId),
    /// A thread's wait or run, or all of the thread that the timeline showed.
    Time(ThreadId, Span),
    /// A row of a table, which may be the name of slices.
    Name(String),
}

impl TabState {
    /// Is called as a view is left. `name` is that of the focused pane's row.
    pub(in crate::tui) fn keep_pointed(&mut self, name: Option<String>) {
        let is_on_selection =
            self.view == View::TIMELINE || self.focus.is_on_events() || self.instances().is_some();
        let hovered = self.hovered.clone().filter(|row| row.window.process == self.process);
        self.pointed = match (self.selected_slice(), self.spot(), self.selected_thread()) {
            // These two go on explaining the same thing.
            _ if self.view.is_explaining() && !is_on_selection => return,
            (Some(id), ..) if is_on_selection && self.trace.timeline()[id].span.duration() > 0 => {
                Pointed::Slice(id)
            }
            (_, Some(spot @ Spot::Run(run)), _) if is_on_selection => {
                Pointed::Time(run.thread, spot.span(&self.trace))
            }
            (.., Some(thread)) if self.view == View::TIMELINE => {
                Pointed::Time(thread, self.viewport.window())
            }
            _ if self.view != View::LAUNCH => name.map_or(Pointed::Nothing, Pointed::Name),
            _ if self.path.is_empty() => hovered.map_or(Pointed::Nothing, Pointed::Row),
            _ => Pointed::Nothing,
        };
    }

    /// A row of the picked process's Gantt, or one of its instances.
    pub(in crate::tui) fn pointed_row(&self, name: &str, instance: Option<Span>) -> Option<Pointed> {
        let window = self.window_of_row(name)?;
        let is_region =
            self.launches.shown(self.process).any(|it| self.launches.set[it.definition].name == name);
        Some(Pointed::Row(HoveredRow {
            name: name.to_owned(),
            span: instance.or(window.spans.hull()),
            window,
            is_region,
        }))
    }

    /// The thread of what was pointed at. A slice's is the one that ends it.
    pub(in crate::tui) fn pointed_thread(&self) -> Option<ThreadId> {
        match self.pointed {
            Pointed::Slice(id) => {
                let slice = &self.trace.timeline()[id];
                Some(self.trace.thread_of(slice.last_event()))
            }
            Pointed::Time(thread, _) => Some(thread),
            Pointed::Nothing | Pointed::Row(_) | Pointed::Name(_) => None,
        }
    }

    /// Narrows a scope to what was pointed at, and gives that thing's name. A marked range comes first.
    pub(in crate::tui) fn narrow_to_pointed(&self, scope: &mut TabScope) -> Option<String> {
        let (name, span) = match &self.pointed {
            _ if scope.range.is_some() => return None,
            Pointed::Nothing | Pointed::Name(_) => return None,
            Pointed::Row(row) => {
                let is_one_instance = |span: &Span| {
                    span.duration() > 0
                        && row.window.spans.hull().is_some_and(|hull| hull != *span)
                        && row.window.spans.within(*span).next() == Some(*span)
                };
                scope.range = row.span.filter(is_one_instance);
                *scope = scope.clone().with_row(&row.name, &row.window, row.is_region);
                return Some(row.name.clone());
            }
            &Pointed::Slice(id) => {
                let timeline = self.trace.timeline();
                (timeline[timeline[id].name].text.to_string(), timeline[id].span)
            }
            &Pointed::Time(thread, span) => (self.trace[thread].label(), span),
        };
        (scope.row, scope.range) = (None, Some(span));
        scope.scope.extent.spans = Some(Arc::new([span].into_iter().collect()));
        scope.set_thread(self.pointed_thread()?);
        Some(name)
    }
}
