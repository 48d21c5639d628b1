//! The time that a breakdown by provider or by thread divides up, and whose work counts in it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::extent::Extent;
use super::gantt::top_level_slices;
use super::scope::{Scope, ScopeError};
use crate::query::NamedRegion;
use crate::support::progress::Progress;
use crate::trace::{
    EventId, EventSet, Nanos, ProcessId, ProviderId, Slice, SliceId, Span, SpanSet, ThreadId, Trace,
};

/// The time and the processes that a breakdown covers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Window {
    pub(crate) process: ProcessId,
    pub(crate) spans: Arc<SpanSet>,
    pub(crate) with_other_processes: bool,
    pub(crate) special_providers: Vec<String>,
    pub(crate) threshold_percent: f64,
    /// `None` keeps everything.
    pub(crate) kept: Option<Arc<Kept>>,
}

/// What the threads and the query of a scope leave.
#[derive(Debug, PartialEq)]
pub(crate) struct Kept {
    events: EventSet,
    /// In order.
    slices: Vec<SliceId>,
    threads: BTreeSet<ThreadId>,
}

impl Kept {
    /// `None` if the scope has no thread and no query. Its processes and time are left to the window,
    /// which counts the part of a slice that reaches into it.
    pub(crate) fn new(
        trace: &Trace,
        scope: &Scope,
        regions: &[NamedRegion],
        progress: &Progress,
    ) -> Result<Option<Arc<Self>>, ScopeError> {
        if scope.extent.threads.is_none() && scope.query.is_empty() {
            return Ok(None);
        }
        let mut extent = Extent::default();
        extent.threads.clone_from(&scope.extent.threads);
        let scope = Scope { extent, query: scope.query.clone() };
        let events = scope.events(trace, regions, progress)?.rows;
        let threads = match &scope.extent.threads {
            Some(threads) if scope.query.is_empty() => threads.iter().copied().collect(),
            _ => events.iter().map(|event| trace.thread_of(event)).collect(),
        };
        Ok(Some(Arc::new(Self { slices: scope.slices(trace, regions, progress)?.rows, events, threads })))
    }
}

impl Window {
    pub(crate) fn new(process: ProcessId, spans: SpanSet) -> Self {
        Self {
            process,
            spans: Arc::new(spans),
            with_other_processes: false,
            special_providers: Vec::new(),
            threshold_percent: 0.0,
            kept: None,
        }
    }

    /// The time of a process's top-level slices of one name, if it has any.
    pub(crate) fn during(trace: &Trace, process: ProcessId, name: &str) -> Option<Self> {
        let named = top_level_slices(trace, process).filter(|it| *trace.timeline()[it.name].text == *name);
        let spans: SpanSet = named.map(|slice| slice.span).collect();
        spans.hull().map(|_| Self::new(process, spans))
    }

    pub(crate) fn percent(&self, time: Nanos) -> f64 {
        if self.spans.total() > 0 { time as f64 * 100.0 / self.spans.total() as f64 } else { 0.0 }
    }

    pub(crate) fn is_special(&self, trace: &Trace, provider: ProviderId) -> bool {
        self.special_providers.iter().any(|name| name.trim().eq_ignore_ascii_case(&trace[provider].name))
    }

    pub(crate) fn clipped(&self, range: Span) -> Self {
        Self { spans: Arc::new(self.spans.within(range).collect()), ..self.clone() }
    }

    pub(crate) fn keeps_event(&self, event: EventId) -> bool {
        self.kept.as_ref().is_none_or(|kept| kept.events.contains(event))
    }

    /// A query keeps the threads that wrote an event which matches it.
    pub(crate) fn keeps_thread(&self, thread: ThreadId) -> bool {
        self.kept.as_ref().is_none_or(|kept| kept.threads.contains(&thread))
    }

    fn has(&self, process: ProcessId) -> bool {
        self.with_other_processes || process == self.process
    }

    /// The slices of its processes that touch it, in order of start.
    pub(crate) fn slices<'a>(&'a self, trace: &'a Trace) -> impl Iterator<Item = (SliceId, &'a Slice)> {
        let touching = trace.timeline().touching(self.spans.hull().unwrap_or_default());
        touching.filter(|(id, slice)| {
            self.kept.as_ref().is_none_or(|kept| kept.slices.binary_search(id).is_ok())
                && self.has(trace.process_of(slice.begin))
                && self.spans.within(slice.span).next().is_some()
        })
    }

    pub(super) fn events<'a>(&'a self, trace: &'a Trace) -> impl Iterator<Item = EventId> {
        let in_time = self.spans.spans().iter().flat_map(|&span| trace.events_in(span)).map(EventId::new);
        in_time.filter(|&event| self.has(trace.process_of(event)) && self.keeps_event(event))
    }
}
