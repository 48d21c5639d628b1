//! The events that are left after drilling in.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::summary;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{
    EventId, EventSet, EventSetBuilder, ProcessId, ProviderId, SliceId, SpanSet, ThreadId, Trace,
};

/// Each part that is set must hold. The default leaves every event.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Narrowing {
    pub(crate) spans: Option<Arc<SpanSet>>,
    pub(crate) process: Option<ProcessId>,
    pub(crate) thread: Option<ThreadId>,
    pub(crate) provider: Option<ProviderId>,
    /// A row of Track 3, where the events of a slice go by the slice's name.
    pub(crate) name: Option<String>,
    /// Rows of Track 3 that are switched off.
    pub(crate) hidden_names: BTreeSet<String>,
    /// The events of just these slices, whatever the other parts say.
    pub(crate) slices: Option<Arc<Vec<SliceId>>>,
}

impl Narrowing {
    /// Whether an event is of the right time, process and thread.
    fn surrounds(&self, trace: &Trace, event: EventId) -> bool {
        self.is_by_whom(trace, event)
            && self.spans.as_ref().is_none_or(|spans| spans.contains(trace.time(event)))
    }

    fn is_by_whom(&self, trace: &Trace, event: EventId) -> bool {
        self.process.is_none_or(|process| trace.process_of(event) == process)
            && self.thread.is_none_or(|thread| trace.thread_of(event) == thread)
    }

    fn admits(&self, provider: ProviderId, name: &str) -> bool {
        self.provider.is_none_or(|wanted| wanted == provider)
            && self.name.as_ref().is_none_or(|wanted| wanted == name)
            && !self.hidden_names.contains(name)
    }

    /// The slices that start here and answer a query.
    pub(crate) fn slices_matching<'a>(
        &'a self,
        trace: &'a Trace,
        matching: &'a EventSet,
    ) -> impl Iterator<Item = SliceId> + 'a {
        let timeline = trace.timeline();
        let hull = self.spans.as_ref().map_or(Some(timeline.span()), |spans| spans.hull());
        hull.map_or(0..0, |hull| timeline.starting_in(hull)).map(SliceId::new).filter(move |&id| {
            let (slice, name) = (&timeline[id], &timeline[timeline[id].name]);
            summary::matches(slice, matching)
                && self.surrounds(trace, slice.begin)
                && self.admits(name.provider, &name.text)
        })
    }

    pub(crate) fn events(&self, trace: &Trace, progress: &Progress) -> Result<EventSet, Cancelled> {
        if *self == Self::default() {
            return Ok(EventSet::all(trace.len()));
        }
        if let Some(slices) = &self.slices {
            return Ok(slices.iter().flat_map(|&slice| trace.timeline()[slice].events()).collect());
        }
        let (mut events, mut paired) = (EventSetBuilder::default(), EventSetBuilder::default());
        let spans = self.spans.clone().unwrap_or_else(|| Arc::new([trace.span()].into_iter().collect()));
        if self.name.is_some() || !self.hidden_names.is_empty() {
            let timeline = trace.timeline();
            let admitted: Vec<bool> =
                timeline.names().iter().map(|name| self.admits(name.provider, &name.text)).collect();
            for (_, slice) in timeline.touching(spans.hull().unwrap_or_default()) {
                progress.check()?;
                for event in slice.events() {
                    paired.insert(event);
                    if admitted[slice.name.index()] && self.surrounds(trace, event) {
                        events.insert(event);
                    }
                }
            }
        }
        let paired = paired.finish();
        let admitted: Vec<bool> =
            trace.catalog().kinds().map(|(_, kind)| self.admits(kind.provider, kind.base_name())).collect();
        for event in spans.spans().iter().flat_map(|&span| trace.events_in(span)).map(EventId::new) {
            progress.check()?;
            if admitted[trace.kind_of(event).index()]
                && self.is_by_whom(trace, event)
                && !paired.contains(event)
            {
                events.insert(event);
            }
        }
        Ok(events.finish())
    }
}
