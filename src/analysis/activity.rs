//! What a thread was in at any moment: its innermost slice, and for a wait the function that waited.

use foldhash::HashMap;

use crate::trace::{EventId, Function, Nanos, SliceId, Span, StackId, ThreadId, Trace, Track};

/// Bounds the search for a stack where very many events share one time.
const MAX_EVENTS_AT_ONE_TIME: usize = 256;
/// Every wait ends in these, so they say nothing of what it was for.
const WAITING_MODULES: [&str; 12] = [
    "ntoskrnl",
    "ntkrnl",
    "hal.",
    "ntdll",
    "kernelbase",
    "kernel32",
    "win32u",
    "user32",
    "wow64",
    "[kernel",
    "libc.",
    "libpthread",
];
const WAITING_FUNCTIONS: [&str; 5] = ["0xffff", "runtime.", "sync.", "internal/", "syscall."];

/// For each thread, the times at which its innermost slice changes.
pub(crate) struct InnermostSlices(HashMap<ThreadId, Vec<(Nanos, Option<SliceId>)>>);

impl InnermostSlices {
    /// Answers only within `window`, and for the threads that are wanted.
    pub(crate) fn new(trace: &Trace, window: Span, is_wanted: impl Fn(ThreadId) -> bool) -> Self {
        let timeline = trace.timeline();
        let mut sweeps: HashMap<ThreadId, Sweep> = HashMap::default();
        for (id, slice) in timeline.touching(window).filter(|(_, slice)| slice.span.duration() > 0) {
            if let Track::Thread(thread) = timeline.tracks()[timeline.track_of(slice).index()]
                && is_wanted(thread)
            {
                let sweep = sweeps.entry(thread).or_default();
                sweep.close_until(slice.span.start);
                sweep.open.push((slice.span.end, id));
                sweep.changes.push((slice.span.start, Some(id)));
            }
        }
        let finish = |(thread, mut sweep): (ThreadId, Sweep)| {
            sweep.close_until(Nanos::MAX);
            (thread, sweep.changes)
        };
        Self(sweeps.into_iter().map(finish).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The slice just after `time`, and until when it is the innermost.
    pub(crate) fn at(&self, thread: ThreadId, time: Nanos) -> (Option<SliceId>, Nanos) {
        let changes = self.0.get(&thread).map_or(&[][..], Vec::as_slice);
        let next = changes.partition_point(|&(since, _)| since <= time);
        (changes[..next].last().and_then(|it| it.1), changes.get(next).map_or(Nanos::MAX, |it| it.0))
    }
}

#[derive(Default)]
struct Sweep {
    /// With their ends, the latest begun last.
    open: Vec<(Nanos, SliceId)>,
    changes: Vec<(Nanos, Option<SliceId>)>,
}

impl Sweep {
    fn close_until(&mut self, time: Nanos) {
        while let Some((end, _)) = self.open.pop_if(|(end, _)| *end <= time) {
            // Slices can cross, so those below may have ended first.
            while self.open.pop_if(|(other, _)| *other <= end).is_some() {}
            self.changes.push((end, self.open.last().map(|it| it.1)));
        }
    }
}

/// The thread's stack at one of `times`. For a wait, Windows takes it as the thread comes back, and
/// others as it leaves.
pub(crate) fn stack_at(
    trace: &Trace,
    thread: ThreadId,
    times: impl IntoIterator<Item = Nanos>,
) -> Option<StackId> {
    let stacks = trace.stacks();
    if !stacks.any_event_has_one() {
        return None;
    }
    let events_at =
        |time| trace.events_in(Span::at(time)).rev().take(MAX_EVENTS_AT_ONE_TIME).map(EventId::new);
    let mut own = times.into_iter().flat_map(events_at).filter(|&event| trace.thread_of(event) == thread);
    own.find_map(|event| stacks.of_event(event))
}

/// The innermost function of `stack_at`, outside the system's own waiting code.
pub(crate) fn waiting_function(
    trace: &Trace,
    thread: ThreadId,
    times: impl IntoIterator<Item = Nanos>,
) -> Option<&Function> {
    let stack = stack_at(trace, thread, times)?;
    let functions = || trace.frame_names().walk(trace.stacks(), Some(stack));
    functions().find(|function| !is_waiting_code(function)).or_else(|| functions().next())
}

fn is_waiting_code(function: &Function) -> bool {
    let module = function.module.as_deref().unwrap_or_default().to_ascii_lowercase();
    module.ends_with(".sys")
        || WAITING_MODULES.iter().any(|start| module.starts_with(start))
        || WAITING_FUNCTIONS.iter().any(|start| function.name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::testing::TestTrace;

    #[test]
    fn the_slice_that_began_last_is_the_innermost_even_where_slices_cross() {
        let mut test = TestTrace::default();
        test.complete(0, "outer", 100).complete(10, "first", 20).complete(20, "crossing", 20);
        let trace = test.build();
        let slices = InnermostSlices::new(&trace, Span::new(0, 200), |_| true);
        let at = |time| {
            let (slice, until) = slices.at(ThreadId::new(0), time);
            (slice.map(|id| &*trace.timeline()[trace.timeline()[id].name].text), until)
        };
        let expected =
            [(Some("outer"), 10), (Some("first"), 20), (Some("crossing"), 40), (Some("outer"), 100)];
        assert_eq!([0, 10, 35, 40].map(at), expected);
        assert_eq!(at(100), (None, Nanos::MAX));
    }
}
