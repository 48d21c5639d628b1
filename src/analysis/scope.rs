//! The part of a trace that a view or a command is about. The explorer builds a `Scope` from its drill
//! path and the commands build one from their options, so both list the same rows.

use super::extent::Extent;
use crate::query::{NamedRegion, Query, QueryError};
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{EventSet, SliceId, Trace};

/// Every part must hold. The default is the whole trace.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Scope {
    /// Its processes, threads and time.
    pub(crate) extent: Extent,
    pub(crate) query: Query,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ScopeError {
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

pub(crate) struct InScope<T> {
    pub(crate) rows: T,
    /// Why the query matches nothing in the whole trace, if it does not and the reason is known.
    pub(crate) notes: Vec<String>,
}

impl Scope {
    pub(crate) fn is_everything(&self) -> bool {
        self.query.is_empty() && self.extent.is_everything()
    }

    /// `regions` is what `Region` means in the query.
    pub(crate) fn events(
        &self,
        trace: &Trace,
        regions: &[NamedRegion],
        progress: &Progress,
    ) -> Result<InScope<EventSet>, ScopeError> {
        if self.query.is_empty() {
            return Ok(InScope {
                rows: self.extent.keep(trace, EventSet::all(trace.len())),
                notes: Vec::new(),
            });
        }
        let filter = self.query.bind(trace, regions)?;
        let matching = filter.collect(progress)?;
        let notes = if matching.is_empty() { filter.notes().to_vec() } else { Vec::new() };
        Ok(InScope { rows: self.extent.keep(trace, matching), notes })
    }

    /// Those that start in it, in order of start.
    pub(crate) fn slices(
        &self,
        trace: &Trace,
        regions: &[NamedRegion],
        progress: &Progress,
    ) -> Result<InScope<Vec<SliceId>>, ScopeError> {
        progress.start("pairing slices", 0);
        let timeline = trace.timeline();
        let is_inside = |id: &SliceId| self.extent.has_slice(trace, &timeline[*id]);
        if self.query.is_empty() {
            let all = (0..timeline.slices().len()).map(SliceId::new);
            let rows = if self.is_everything() { all.collect() } else { all.filter(is_inside).collect() };
            return Ok(InScope { rows, notes: Vec::new() });
        }
        let filter = self.query.bind_to_slices(trace, regions)?;
        let matching = filter.collect(progress)?;
        let notes = if matching.iter().next().is_none() { filter.notes().to_vec() } else { Vec::new() };
        Ok(InScope { rows: matching.iter().filter(is_inside).collect(), notes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Span;
    use crate::trace::testing::TestTrace;

    #[test]
    fn a_slice_belongs_to_the_time_in_which_it_starts() {
        let mut test = TestTrace::default();
        test.process(8, "app.exe", None);
        test.begin(0, "wait").end(20, "wait").begin(30, "wait").end(90, "wait").instant(40, "tick");
        test.process(16, "other.exe", None);
        test.complete(35, "wait", 1);
        let trace = test.build();
        let mut extent = Extent::of(&trace, Some("app"), None).unwrap();
        extent.narrow_to_span(Some(Span::new(10, 50)));
        let (scope, progress) =
            (Scope { extent, query: Query::parse("EventName Equals wait").unwrap() }, Progress::default());
        let slices: Vec<Span> = scope
            .slices(&trace, &[], &progress)
            .unwrap()
            .rows
            .into_iter()
            .map(|id| trace.timeline()[id].span)
            .collect();
        let times: Vec<_> = scope
            .events(&trace, &[], &progress)
            .unwrap()
            .rows
            .iter()
            .map(|event| trace.time(event))
            .collect();
        assert_eq!((slices, times), (vec![Span::new(30, 90)], vec![20, 30]));
    }
}
