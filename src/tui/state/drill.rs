//! The drill path: the steps that the user has taken, and how to take and undo them.

use std::sync::Arc;

use super::{Mark, Selection, TabState};
use crate::analysis::window::Window;
use crate::query::Query;
use crate::trace::{EventId, ProcessId, ProviderId, SliceId, Span, ThreadId};
use crate::tui::actions::View;
use crate::tui::layout::Place;

/// What one step keeps.
#[derive(Clone, Debug)]
pub(in crate::tui) enum Filter {
    /// A row of the Gantt: a region, or else the top-level slices of one name.
    Row {
        window: Arc<Window>,
        is_region: bool,
    },
    Provider(ProviderId, ProcessId),
    /// What a query matches, to be listed in the event table.
    Events(Query),
    /// What a query matches, to be listed by the view that took the step.
    Instances(Query),
    /// What a slice's thread did meanwhile. This replaces what earlier steps keep.
    Slice(SliceId),
}

#[derive(Clone, Debug)]
pub(in crate::tui) struct Step {
    pub(in crate::tui) label: String,
    pub(in crate::tui) filter: Filter,
    /// Where it was taken, and where backing out leads.
    pub(super) view: View,
    pane: Place,
}

impl Filter {
    /// Whether it decides between one process and all.
    fn sets_process(&self) -> bool {
        matches!(self, Self::Row { .. } | Self::Provider(..))
    }
}

impl TabState {
    /// Adds a step, and focuses the pane that shows what it leaves.
    pub(in crate::tui) fn step_in(&mut self, label: String, filter: Filter) {
        let (mut view, mut first_event) = (self.view, EventId::new(0));
        let (pane, next) = match filter {
            Filter::Row { .. } => {
                self.path.clear();
                view = View::LAUNCH;
                (Place::Main, Place::Providers)
            }
            Filter::Provider(..) => {
                // Until now the row was only previewed.
                if self.path.is_empty()
                    && self.range().is_none()
                    && let Some(row) = self.hovered.clone()
                {
                    self.step_in(row.name, Filter::Row { window: row.window, is_region: row.is_region });
                }
                (Place::Providers, Place::Providers)
            }
            Filter::Events(_) => {
                self.path.retain(|step| step.view != view || !matches!(step.filter, Filter::Events(_)));
                (self.focus, Place::Events)
            }
            Filter::Instances(_) => (Place::Main, Place::Main),
            Filter::Slice(slice) => {
                first_event = self.trace.timeline()[slice].begin;
                (Place::Main, Place::Events)
            }
        };
        if filter.sets_process() {
            self.only_process = None;
        }
        self.path.push(Step { label, filter, view, pane });
        (self.focus, self.selection) = (next, Selection::Listed(first_event));
    }

    fn truncate_path(&mut self, len: usize) {
        if self.path.drain(len..).any(|step| step.filter.sets_process()) {
            self.only_process = None;
        }
    }

    /// Undoes the last step if it was taken in this view.
    pub(in crate::tui) fn step_out(&mut self) -> bool {
        let Some(step) = self.path.last().filter(|step| step.view == self.view) else { return false };
        self.focus = step.pane;
        self.truncate_path(self.path.len() - 1);
        true
    }

    /// Undoes the first step of which `is_undone` holds, and all after it.
    pub(in crate::tui) fn undo_from(&mut self, is_undone: impl Fn(&Filter) -> bool) {
        if let Some(first) = self.path.iter().position(|step| is_undone(&step.filter)) {
            self.truncate_path(first);
        }
    }

    /// Keeps only the steps that were taken in the launch or the overview.
    pub(in crate::tui) fn undo_side_steps(&mut self) {
        self.path.retain(|step| step.view.is_starting_point());
    }

    /// Undoes the steps that were taken in the current view.
    pub(in crate::tui) fn undo_own_steps(&mut self) {
        if let Some(first) = self.path.iter().position(|step| step.view == self.view) {
            self.truncate_path(first);
        }
    }

    /// Changes the view, and focuses the pane that its last step led to.
    pub(in crate::tui) fn set_view(&mut self, view: View) {
        self.undo_side_steps();
        if view == View::LAUNCH {
            self.path.retain(|step| step.view == view);
        }
        if view.is_starting_point() {
            self.starting_point = view;
        }
        self.view = view;
        self.focus = match self.path.last().filter(|step| step.view == view) {
            None => Place::Main,
            Some(_) if view == View::LAUNCH => Place::Providers,
            Some(_) => Place::Events,
        };
    }

    /// The view that Back leads to once the current one has no step left.
    pub(in crate::tui) fn view_behind(&self) -> View {
        match self.path.iter().rfind(|step| step.view != self.view) {
            Some(step) => step.view,
            None if self.view == self.starting_point => self.first_view,
            None => self.starting_point,
        }
    }

    /// Whether the event table has the focus though no step led to it.
    pub(in crate::tui) fn is_past_the_last_step(&self) -> bool {
        let last = self.path.last().filter(|step| step.view == self.view);
        let leads_to_events =
            last.is_some_and(|step| matches!(step.filter, Filter::Events(_) | Filter::Slice(_)));
        self.focus == Place::Events && !leads_to_events
    }

    pub(in crate::tui) fn provider(&self) -> Option<(ProviderId, ProcessId)> {
        self.path.iter().find_map(|step| {
            if let Filter::Provider(provider, process) = step.filter {
                Some((provider, process))
            } else {
                None
            }
        })
    }

    /// The label of the step that the current view took to list instances.
    pub(in crate::tui) fn instances(&self) -> Option<&str> {
        let step = self
            .path
            .iter()
            .find(|step| step.view == self.view && matches!(step.filter, Filter::Instances(_)));
        step.map(|step| step.label.as_str())
    }

    pub(in crate::tui) fn range(&self) -> Option<Span> {
        if let Mark::Range(range) = self.mark { Some(range) } else { None }
    }

    pub(in crate::tui) fn switch_only_process(&mut self) {
        self.undo_side_steps();
        let only = self.scope().process().is_none();
        self.thread = None;
        if self.path.iter().any(|step| step.filter.sets_process()) {
            self.only_process = Some(only);
        } else {
            self.is_process_chosen = only;
        }
    }

    pub(in crate::tui) fn set_thread(&mut self, thread: Option<ThreadId>) {
        self.undo_side_steps();
        self.thread = thread;
    }
}
