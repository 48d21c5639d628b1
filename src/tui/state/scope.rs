//! The tab's scope: what the picked process and thread, the drill path, the marked range and the
//! query leave of the trace.

use std::sync::Arc;

use super::{Filter, Step, TabState};
use crate::analysis::extent::Extent;
use crate::analysis::launches::Launches;
use crate::analysis::scope::{Scope, ScopeError};
use crate::analysis::window::{Kept, Window};
use crate::query::{NamedRegion, Query};
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{EventSet, ProcessId, SliceId, Span, SpanSet, ThreadId, Trace};

/// A scope with all that a job needs to evaluate it. It is also that job's key.
#[derive(Clone)]
pub(in crate::tui) struct TabScope {
    pub(in crate::tui) trace: Arc<Trace>,
    pub(in crate::tui) launches: Arc<Launches>,
    /// The picked process, whose regions the query and `row` mean.
    pub(in crate::tui) picked: ProcessId,
    pub(in crate::tui) scope: Scope,
    /// The row of the Gantt that the time is taken from.
    pub(in crate::tui) row: Option<RowTime>,
    /// What the time is cut to: the marked range, or a slice.
    pub(in crate::tui) range: Option<Span>,
}

#[derive(Clone)]
pub(in crate::tui) struct RowTime {
    pub(in crate::tui) name: String,
    pub(in crate::tui) is_region: bool,
    window: Arc<Window>,
}

impl PartialEq for TabScope {
    fn eq(&self, other: &Self) -> bool {
        let row = |it: &Self| it.row.as_ref().map(|row| Arc::as_ptr(&row.window));
        Arc::ptr_eq(&self.launches, &other.launches)
            && (self.picked, row(self), &self.scope) == (other.picked, row(other), &other.scope)
    }
}

impl TabScope {
    /// The one process that it is narrowed to, if any.
    pub(in crate::tui) fn process(&self) -> Option<ProcessId> {
        self.scope.extent.processes.as_ref()?.first().copied()
    }

    pub(in crate::tui) fn thread(&self) -> Option<ThreadId> {
        self.scope.extent.threads.as_ref()?.first().copied()
    }

    /// `XAML`, `the marked range` and the like.
    pub(in crate::tui) fn time_name(&self) -> String {
        match (&self.row, self.range) {
            (Some(row), None) => row.name.clone(),
            (Some(row), Some(_)) => format!("the marked part of {}", row.name),
            (None, Some(_)) => "the marked range".to_owned(),
            (None, None) => "the whole trace".to_owned(),
        }
    }

    /// Whether `providers` lists other processes in this time without being told to.
    pub(in crate::tui) fn has_others_by_default(&self) -> bool {
        self.row.as_ref().is_some_and(|row| row.window.with_other_processes)
    }

    pub(in crate::tui) fn regions(&self) -> Vec<NamedRegion> {
        if self.scope.query.uses_regions() { self.launches.for_queries(&[self.picked]) } else { Vec::new() }
    }

    pub(in crate::tui) fn events(&self, progress: &Progress) -> Result<EventSet, Cancelled> {
        or_nothing(self.scope.events(&self.trace, &self.regions(), progress).map(|it| it.rows))
    }

    /// Those that start in it, in order of start.
    pub(in crate::tui) fn slices(&self, progress: &Progress) -> Result<Vec<SliceId>, Cancelled> {
        or_nothing(self.scope.slices(&self.trace, &self.regions(), progress).map(|it| it.rows))
    }

    /// For a breakdown of its time. `None` if the query can't be run.
    pub(in crate::tui) fn window(&self, progress: &Progress) -> Result<Option<Window>, Cancelled> {
        let Some(kept) =
            or_nothing(Kept::new(&self.trace, &self.scope, &self.regions(), progress).map(Some))?
        else {
            return Ok(None);
        };
        let whole = || Arc::new([self.trace.span()].into_iter().collect());
        let base = self
            .row
            .as_ref()
            .map_or_else(|| Window::new(self.picked, SpanSet::default()), |row| Window::clone(&row.window));
        Ok(Some(Window {
            process: self.process().unwrap_or(self.picked),
            spans: self.scope.extent.spans.clone().unwrap_or_else(whole),
            with_other_processes: self.process().is_none(),
            kept,
            ..base
        }))
    }

    /// Takes the time, and one process or all, from a row of the Gantt.
    pub(in crate::tui) fn with_row(mut self, name: &str, window: &Arc<Window>, is_region: bool) -> Self {
        self.scope.extent.spans = Some(match self.range {
            Some(range) => window.clipped(range).spans,
            None => Arc::clone(&window.spans),
        });
        if self.scope.extent.threads.is_none() {
            self.scope.extent.processes = (!window.with_other_processes).then(|| vec![self.picked]);
        }
        self.row = Some(RowTime { name: name.to_owned(), is_region, window: Arc::clone(window) });
        self
    }

    pub(in crate::tui) fn set_thread(&mut self, thread: ThreadId) {
        // `--thread` can't tell apart the threads of one process that had the same tid.
        let this = &self.trace[thread];
        let same =
            self.trace.catalog().threads().filter(|(_, it)| it.process == this.process && it.tid == this.tid);
        (self.scope.extent.processes, self.scope.extent.threads) =
            (Some(vec![this.process]), Some(same.map(|(id, _)| id).collect()));
    }
}

/// A query that can't be run selects nothing; `Matches::why_empty` has the reason.
pub(in crate::tui) fn or_nothing<T: Default>(selected: Result<T, ScopeError>) -> Result<T, Cancelled> {
    match selected {
        Ok(rows) => Ok(rows),
        Err(ScopeError::Query(_)) => Ok(T::default()),
        Err(ScopeError::Cancelled(cancelled)) => Err(cancelled),
    }
}

impl TabState {
    /// What the header shows and the event table lists.
    pub(in crate::tui) fn scope(&self) -> TabScope {
        self.scope_before(|_| false)
    }

    /// The scope up to the first step of which `is_own` holds. A pane passes the steps that it takes
    /// itself, so that it goes on listing the rows that the step was picked from.
    pub(in crate::tui) fn scope_before(&self, is_own: fn(&Filter) -> bool) -> TabScope {
        self.build_scope(|step| is_own(&step.filter), self.matches.query().clone())
    }

    /// As `scope_before`, for a view whose steps are of a kind that others take too.
    pub(in crate::tui) fn scope_before_view(&self) -> TabScope {
        self.build_scope(|step| step.view == self.view, self.matches.query().clone())
    }

    /// As `scope_before`, with the conditions of the drill path only. For those who have the typed
    /// query's events from `Matches`, which finds them once and shows them as they come.
    pub(in crate::tui) fn scope_without_typed_query(&self, is_own: fn(&Filter) -> bool) -> TabScope {
        self.build_scope(|step| is_own(&step.filter), Query::default())
    }

    fn build_scope(&self, is_own: impl Fn(&Step) -> bool, typed: Query) -> TabScope {
        let (trace, range) = (&self.trace, self.range());
        let only = |span: Span| Arc::new([span].into_iter().collect());
        let mut extent = Extent::default();
        (extent.processes, extent.spans) =
            (self.is_process_chosen.then(|| vec![self.process]), range.map(only));
        let mut it = TabScope {
            trace: Arc::clone(trace),
            launches: Arc::clone(&self.launches),
            picked: self.process,
            scope: Scope { extent, query: Query::default() },
            row: None,
            range,
        };
        let (mut conditions, mut hidden, mut slice) = (Vec::new(), Vec::new(), None);
        for step in self.path.iter().take_while(|step| !is_own(step)) {
            match &step.filter {
                Filter::Row { window, is_region } => it = it.with_row(&step.label, window, *is_region),
                &Filter::Provider(provider, process) => {
                    it.scope.extent.processes = Some(vec![process]);
                    conditions.extend(Query::equals("ProviderName", &trace[provider].name));
                    hidden.extend(self.hidden_names.values().cloned().map(Query::negated));
                }
                Filter::Events(query) => {
                    conditions.push(query.clone());
                    hidden.clear();
                }
                Filter::Instances(query) => conditions.push(query.clone()),
                &Filter::Slice(id) => slice = Some(&trace.timeline()[id]),
            }
        }
        if let Some(only) = self.only_process {
            it.scope.extent.processes = only.then(|| vec![self.process]);
        }
        if let Some(thread) = self.thread {
            it.set_thread(thread);
        }
        match slice {
            Some(slice) => {
                let thread = trace.thread_of(slice.begin);
                (it.row, it.range, it.scope.extent.spans) = (None, Some(slice.span), Some(only(slice.span)));
                it.set_thread(thread);
                if slice.end.is_some_and(|end| trace.thread_of(end) != thread) {
                    it.scope.extent.threads = None;
                }
                it.scope.query = typed;
            }
            None => it.scope.query = conditions.into_iter().chain(hidden).fold(typed, Query::and),
        }
        it
    }
}
