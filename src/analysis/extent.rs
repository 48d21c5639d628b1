//! The processes, threads and time that a command's options or the explorer's drill path pick out.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::pick::{self, NotFound};
use super::window::Window;
use crate::trace::{EventSet, NameId, Nanos, ProcessId, Slice, Span, SpanSet, ThreadId, Trace};

/// `None` leaves that side open. The lists are sorted.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Extent {
    pub(crate) processes: Option<Vec<ProcessId>>,
    pub(crate) threads: Option<Vec<ThreadId>>,
    pub(crate) spans: Option<Arc<SpanSet>>,
    /// Where a region gives each process its own part of `spans`.
    own_spans: BTreeMap<ProcessId, SpanSet>,
}

impl Extent {
    /// `process` is a pid or a name, and so is `thread`.
    pub(crate) fn of(trace: &Trace, process: Option<&str>, thread: Option<&str>) -> Result<Self, NotFound> {
        let processes = process.map(|wanted| pick::processes(trace, wanted)).transpose()?;
        let threads = thread.map(|wanted| pick::threads(trace, wanted, processes.as_deref())).transpose()?;
        Ok(Self { processes, threads, ..Self::default() })
    }

    /// Takes the time of a region's instances and, unless some were named, the processes that it is for.
    pub(crate) fn narrow_to_region(&mut self, instances: &[Window]) {
        let spans = |window: &Window| window.spans.spans().to_vec();
        self.spans = Some(Arc::new(instances.iter().flat_map(spans).collect()));
        let is_open = self.processes.is_none();
        if is_open && (self.threads.is_some() || instances.iter().any(|it| it.with_other_processes)) {
            return;
        }
        for window in instances {
            let own = self.own_spans.entry(window.process).or_default();
            *own = own.spans().iter().copied().chain(spans(window)).collect();
        }
        self.processes = Some(self.own_spans.keys().copied().collect());
    }

    /// With `None`, no time is left.
    pub(crate) fn narrow_to_span(&mut self, span: Option<Span>) {
        let bounds: SpanSet = span.into_iter().collect();
        for spans in self.spans.iter_mut().map(Arc::make_mut).chain(self.own_spans.values_mut()) {
            spans.keep_within(&bounds);
        }
        self.spans.get_or_insert(Arc::new(bounds));
    }

    /// Takes the time of the longest slice of that name and, unless one was named, the thread that ends it.
    pub(crate) fn narrow_to_slice(&mut self, trace: &Trace, name: &str) -> Result<(), NotFound> {
        let ending_thread = |slice: &Slice| trace.thread_of(slice.last_event());
        let is_inside = |slice: &&Slice| {
            let process = trace[ending_thread(slice)].process;
            self.has_process(process)
                && self.spans_of(process).is_none_or(|spans| spans.within(slice.span).next().is_some())
        };
        let inside = trace.timeline().slices().iter().filter(is_inside);
        let names: Vec<NameId> = pick::slice_names(trace, name, inside.clone())?;
        let rank = |slice: &&Slice| Reverse((self.has_thread(trace, ending_thread(slice)), slice.duration()));
        if let Some(slice) = inside.filter(|slice| names.contains(&slice.name)).min_by_key(rank) {
            if self.threads.is_none() {
                self.threads = Some(vec![ending_thread(slice)]);
                self.processes = Some(vec![trace[ending_thread(slice)].process]);
            }
            self.narrow_to_span(Some(slice.span));
        }
        Ok(())
    }

    pub(crate) fn has_process(&self, process: ProcessId) -> bool {
        self.processes.as_ref().is_none_or(|processes| processes.binary_search(&process).is_ok())
    }

    pub(crate) fn has_thread(&self, trace: &Trace, thread: ThreadId) -> bool {
        self.has_process(trace[thread].process)
            && self.threads.as_ref().is_none_or(|threads| threads.binary_search(&thread).is_ok())
    }

    /// `None` for the whole trace.
    pub(crate) fn spans_of(&self, process: ProcessId) -> Option<&SpanSet> {
        self.own_spans.get(&process).or(self.spans.as_deref())
    }

    pub(crate) fn has(&self, trace: &Trace, thread: ThreadId, time: Nanos) -> bool {
        self.has_thread(trace, thread)
            && self.spans_of(trace[thread].process).is_none_or(|spans| spans.contains(time))
    }

    /// A slice is where it starts.
    pub(crate) fn has_slice(&self, trace: &Trace, slice: &Slice) -> bool {
        self.has(trace, trace.thread_of(slice.begin), slice.span.start)
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.processes.is_none() && self.threads.is_none() && self.spans.is_none()
    }

    /// Those of `events` that are in it.
    pub(crate) fn keep(&self, trace: &Trace, events: EventSet) -> EventSet {
        if self.is_everything() {
            return events;
        }
        let hull = self.spans.as_deref().and_then(SpanSet::hull).unwrap_or(trace.span());
        let near = events.iter_in(trace.events_in(hull));
        near.filter(|&event| self.has(trace, trace.thread_of(event), trace.time(event))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::testing::TestTrace;

    fn times(trace: &Trace, extent: &Extent) -> Vec<Nanos> {
        extent.keep(trace, EventSet::all(trace.len())).iter().map(|event| trace.time(event)).collect()
    }

    fn two_launches() -> (Trace, [ProcessId; 2]) {
        let mut test = TestTrace::default();
        let first = test.process(8, "app.exe", None);
        test.complete(0, "Load", 5).instant(3, "a").instant(22, "a").complete(40, "Load", 8);
        let second = test.process(16, "app.exe", None);
        test.instant(4, "b").complete(20, "Load", 9).instant(25, "b");
        (test.build(), [first, second])
    }

    #[test]
    fn a_slice_gives_its_time_and_its_thread() {
        let (trace, _) = two_launches();
        for (thread, expected) in [(None, &[20, 25][..]), (Some("12"), &[40])] {
            let mut extent = Extent::of(&trace, None, thread).unwrap();
            extent.narrow_to_slice(&trace, "load").unwrap();
            assert_eq!(times(&trace, &extent), expected);
        }
        let error = Extent::default().narrow_to_slice(&trace, "Laod").unwrap_err();
        assert!(error.to_string().contains("nearest: Load"), "{error}");
        assert!(Extent::of(&trace, Some("16"), Some("12")).is_err());
    }

    #[test]
    fn each_process_has_its_own_instance_of_a_region() {
        let (trace, [first, second]) = two_launches();
        let window =
            |process, start, end| Window::new(process, [Span::new(start, end)].into_iter().collect());
        let mut extent = Extent::default();
        extent.narrow_to_region(&[window(first, 0, 5), window(second, 20, 30)]);
        assert_eq!(times(&trace, &extent), [0, 3, 20, 25]);
        extent.narrow_to_span(Some(Span::new(3, 20)));
        assert_eq!(times(&trace, &extent), [3, 20]);
    }
}
