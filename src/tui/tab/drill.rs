//! The drill path: the steps that the user has taken in, and what they leave of the trace.

use std::sync::Arc;

use super::{Mark, Selection, Tab};
use crate::analysis::narrowing::Narrowing;
use crate::analysis::shares::Scope;
use crate::trace::{EventId, ProcessId, ProviderId, SliceId, SpanSet};
use crate::tui::layout::{Pane, View};

#[derive(Clone, Debug)]
pub(in crate::tui) enum Narrow {
    Region(Arc<Scope>),
    Provider(ProviderId, ProcessId),
    /// A row of Track 3, by the step's label.
    Name,
    /// A row of the summary.
    Instances(Arc<Vec<SliceId>>),
    /// What its thread did meanwhile.
    Slice(SliceId),
}

#[derive(Clone, Debug)]
pub(in crate::tui) struct Step {
    pub(in crate::tui) label: String,
    pub(in crate::tui) narrow: Narrow,
    /// Where it was taken, and where backing out leads.
    view: View,
    pane: Pane,
}

impl Tab {
    /// Takes a step from `pane`, and gives the keys to `next`.
    pub(in crate::tui) fn step_in(&mut self, pane: Pane, label: String, narrow: Narrow, next: Pane) {
        self.path.push(Step { label, narrow, view: self.view, pane });
        (self.focus, self.only_process, self.selection) = (next, None, Selection::Listed(EventId::new(0)));
    }

    pub(in crate::tui) fn drill_into_slice(&mut self, slice: SliceId) {
        let timeline = self.trace.timeline();
        let (name, begin) = (timeline[timeline[slice].name].text.to_string(), timeline[slice].begin);
        self.step_in(Pane::Main, name, Narrow::Slice(slice), Pane::Events);
        self.selection = Selection::Listed(begin);
    }

    /// Undoes the last step if it was taken in this view.
    pub(super) fn step_out(&mut self) -> bool {
        let Some(step) = self.path.pop_if(|step| step.view == self.view) else { return false };
        (self.focus, self.only_process) = (step.pane, None);
        true
    }

    /// Undoes the first step of which `is_undone` holds, and all after it.
    pub(in crate::tui) fn undo_from(&mut self, is_undone: impl Fn(&Narrow) -> bool) {
        if let Some(first) = self.path.iter().position(|step| is_undone(&step.narrow)) {
            self.path.truncate(first);
            self.only_process = None;
        }
    }

    pub(super) fn undo_steps_outside_the_launch(&mut self) {
        self.path.retain(|step| step.view == View::Launch);
    }

    /// Whether the last step was taken to reach the pane that has the keys, or a pane before it.
    pub(super) fn is_past_the_last_step(&self) -> bool {
        let last = self.path.last().filter(|step| step.view == self.view);
        let leads_to_events = last.is_some_and(|step| matches!(step.narrow, Narrow::Name | Narrow::Slice(_)));
        self.focus == Pane::Events && !leads_to_events
    }

    pub(in crate::tui) fn region(&self) -> Option<(&str, &Arc<Scope>)> {
        self.path.iter().find_map(|step| match &step.narrow {
            Narrow::Region(scope) => Some((step.label.as_str(), scope)),
            _ => None,
        })
    }

    pub(in crate::tui) fn provider(&self) -> Option<(ProviderId, ProcessId)> {
        self.path.iter().find_map(|step| match step.narrow {
            Narrow::Provider(provider, process) => Some((provider, process)),
            _ => None,
        })
    }

    pub(in crate::tui) fn instances(&self) -> Option<(&str, &Arc<Vec<SliceId>>)> {
        self.path.iter().find_map(|step| match &step.narrow {
            Narrow::Instances(slices) => Some((step.label.as_str(), slices)),
            _ => None,
        })
    }

    /// What a breakdown covers, and its name: the region drilled into, cut to the marked range;
    /// else that range; else the region under the cursor.
    pub(in crate::tui) fn scope(&self) -> Option<(String, Arc<Scope>)> {
        let Mark::Range(range) = self.mark else {
            let (name, scope) = self.region().or_else(|| self.gantt.scope_at_cursor())?;
            return Some((name.to_owned(), Arc::clone(scope)));
        };
        let (name, scope) = match self.region() {
            Some((name, scope)) => (
                format!("the marked part of {name}"),
                Scope { spans: Arc::new(scope.spans.within(range).collect()), ..Scope::clone(scope) },
            ),
            None => {
                let scope = Scope::new(self.process, [range].into_iter().collect());
                (
                    "the marked range".to_owned(),
                    Scope { with_other_processes: self.only_process != Some(true), ..scope },
                )
            }
        };
        Some((name, Arc::new(scope)))
    }

    /// The one process that events are narrowed to, if any.
    pub(in crate::tui) fn only(&self) -> Option<ProcessId> {
        let drilled = self.provider().map(|(_, process)| process);
        let by_region =
            self.region().is_some_and(|(_, scope)| !scope.with_other_processes).then_some(self.process);
        match self.only_process {
            Some(only) => only.then_some(self.process),
            None => drilled.or(by_region),
        }
    }

    pub(super) fn switch_only_process(&mut self) {
        let only = self.only().is_none();
        self.undo_steps_outside_the_launch();
        self.only_process = Some(only);
    }

    /// What the region, the provider and the range leave: all that the summary is over.
    pub(in crate::tui) fn setting(&self) -> Narrowing {
        let has_spans = self.region().is_some() || matches!(self.mark, Mark::Range(_));
        Narrowing {
            spans: self.scope().filter(|_| has_spans).map(|(_, scope)| Arc::clone(&scope.spans)),
            process: self.only(),
            provider: self.provider().map(|(provider, _)| provider),
            hidden_names: self.shares.hidden_names().clone(),
            ..Narrowing::default()
        }
    }

    /// What every step leaves: all that the events pane lists.
    pub(in crate::tui) fn narrowing(&self) -> Narrowing {
        match self.path.last().map(|step| (&step.narrow, &step.label)) {
            Some((Narrow::Name, name)) => {
                Narrowing { name: Some(name.clone()), hidden_names: [].into(), ..self.setting() }
            }
            Some((Narrow::Instances(slices), _)) => {
                Narrowing { slices: Some(Arc::clone(slices)), ..Narrowing::default() }
            }
            Some((&Narrow::Slice(slice), _)) => {
                let slice = &self.trace.timeline()[slice];
                let thread = self.trace.thread_of(slice.begin);
                let stays = slice.end.is_none_or(|end| self.trace.thread_of(end) == thread);
                Narrowing {
                    spans: Some(Arc::new([slice.span].into_iter().collect::<SpanSet>())),
                    thread: stays.then_some(thread),
                    process: Some(self.trace[thread].process),
                    ..Narrowing::default()
                }
            }
            _ => self.setting(),
        }
    }
}
