//! How long a process's threads were running, ready and waiting.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;

use super::folds::{self, folds};
use super::window::Window;
use crate::regions::Region;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{EventId, Nanos, OsId, ProcessId, SpanSet, ThreadId, ThreadState, Trace};

/// The four times add up to the length of the window, for each of `threads`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ThreadTime {
    pub(crate) thread: ThreadId,
    /// More than one after `fold`, and `thread` is then one of them.
    pub(crate) threads: u64,
    pub(crate) running: Nanos,
    /// Able to run, and without a CPU.
    pub(crate) ready: Nanos,
    pub(crate) waiting: Nanos,
    pub(crate) unknown: Nanos,
}

pub(crate) fn has_samples(trace: &Trace) -> bool {
    trace.stacks().has_samples(trace)
}

impl ThreadTime {
    pub(crate) fn of(trace: &Trace, thread: ThreadId, spans: &SpanSet) -> Self {
        let mut times = Self { thread, threads: 1, running: 0, ready: 0, waiting: 0, unknown: 0 };
        for run in spans.hull().into_iter().flat_map(|hull| trace.schedule().runs(thread, hull)) {
            let total = match run.state {
                ThreadState::Running(_) => &mut times.running,
                ThreadState::Ready(_) => &mut times.ready,
                ThreadState::Waiting(_) => &mut times.waiting,
                ThreadState::Exited | ThreadState::Unknown => &mut times.unknown,
            };
            *total += spans.covered_until(run.span.end) - spans.covered_until(run.span.start);
        }
        times
    }

    pub(crate) fn label(&self, trace: &Trace) -> String {
        folds::label(&trace[self.thread], self.threads)
    }

    pub(crate) fn busiest_first(&self) -> impl Ord + use<> {
        (Reverse(self.running), self.unknown, self.thread)
    }
}

pub(super) fn threads_of(trace: &Trace, process: ProcessId) -> impl Iterator<Item = ThreadId> + '_ {
    trace.catalog().threads().filter(move |(_, thread)| thread.process == process).map(|(id, _)| id)
}

/// The event's thread, if it names one of that process.
pub(super) fn own_thread(trace: &Trace, process: ProcessId, event: EventId) -> Option<ThreadId> {
    Some(trace.thread_of(event)).filter(|&id| trace[id].process == process && trace[id].tid != OsId::Unknown)
}

/// On Linux it has the process's own id; elsewhere it is the first.
pub(super) fn main_thread(trace: &Trace, process: ProcessId) -> Option<ThreadId> {
    threads_of(trace, process).min_by_key(|&id| {
        let thread = &trace[id];
        (
            thread.tid == OsId::Unknown,
            thread.tid != trace[process].pid,
            !trace.schedule().knows(id),
            thread.since,
        )
    })
}

/// Running, ready and waiting time over a region's instances, each on the thread that ends it, or else
/// the main thread. `None` if the trace has no context switches.
pub(super) fn region_times<'a>(
    trace: &Trace,
    process: ProcessId,
    instances: impl Iterator<Item = &'a Region>,
) -> Option<[Nanos; 3]> {
    if !trace.schedule().has_switches() {
        return None;
    }
    let (main, mut totals) = (main_thread(trace, process)?, [0, 0, 0]);
    for region in instances {
        let thread = region.end_event.and_then(|event| own_thread(trace, process, event)).unwrap_or(main);
        let it = ThreadTime::of(trace, thread, &SpanSet::from_iter([region.span]));
        for (total, time) in totals.iter_mut().zip([it.running, it.ready, it.waiting]) {
            *total = time.saturating_add(*total);
        }
    }
    Some(totals)
}

/// A window for each process of the trace, over all the time of `windows`.
pub(crate) fn every_process(trace: &Trace, windows: &[Window]) -> Vec<Window> {
    let Some(first) = windows.first() else { return Vec::new() };
    let spans = Arc::new(windows.iter().flat_map(|window| window.spans.spans()).copied().collect());
    let window = |(process, _)| Window { process, spans: Arc::clone(&spans), ..first.clone() };
    trace.catalog().processes().map(window).collect()
}

/// For each window's own process, the busiest thread first. Empty if the trace has no context switches.
pub(crate) fn thread_times(
    trace: &Trace,
    windows: &[Window],
    progress: &Progress,
) -> Result<Vec<Vec<ThreadTime>>, Cancelled> {
    let mut tables = vec![Vec::new(); windows.len()];
    let (schedule, windows_of) = (trace.schedule(), by_process(windows));
    if !schedule.has_switches() {
        return Ok(tables);
    }
    for (id, thread) in trace.catalog().threads() {
        // Every CPU's idle thread has tid 0, so that tid has no one state.
        let can_have_state = !matches!(thread.tid, OsId::Unknown | OsId::Number(0));
        if schedule.knows(id) || (can_have_state && trace.events_of_thread(id) > 0) {
            for &window in windows_of.get(&thread.process).into_iter().flatten() {
                progress.check()?;
                if windows[window].keeps_thread(id) {
                    tables[window].push(ThreadTime::of(trace, id, &windows[window].spans));
                }
            }
        }
    }
    tables.iter_mut().for_each(|times| times.sort_by_key(ThreadTime::busiest_first));
    Ok(tables)
}

/// Adds up the rows of threads that are shown as one. If there are any, it sorts the rows anew.
pub(crate) fn fold(trace: &Trace, times: Vec<ThreadTime>) -> Vec<ThreadTime> {
    let (folds, mut sums, mut rows) = (folds(trace), HashMap::default(), Vec::new());
    for it in times {
        let Some(fold) = folds.get(&it.thread) else {
            rows.push(it);
            continue;
        };
        let add = |sum: &mut ThreadTime| {
            sum.threads += 1;
            sum.running = sum.running.saturating_add(it.running);
            sum.ready = sum.ready.saturating_add(it.ready);
            sum.waiting = sum.waiting.saturating_add(it.waiting);
            sum.unknown = sum.unknown.saturating_add(it.unknown);
        };
        sums.entry(fold.first).and_modify(add).or_insert(it);
    }
    if !sums.is_empty() {
        rows.extend(sums.into_values());
        rows.sort_by_key(ThreadTime::busiest_first);
    }
    rows
}

/// The indexes of each process's windows.
pub(super) fn by_process(windows: &[Window]) -> HashMap<ProcessId, Vec<usize>> {
    let mut indexes: HashMap<ProcessId, Vec<usize>> = HashMap::default();
    windows.iter().enumerate().for_each(|(at, window)| indexes.entry(window.process).or_default().push(at));
    indexes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::testing::TestTrace;
    use crate::trace::{Leaving, ReasonId, Span, Waker};

    const THREAD: ThreadId = ThreadId::new(0);

    fn app() -> TestTrace {
        let mut test = TestTrace::default();
        test.process(8, "app.exe", None);
        test.instant(0, "origin");
        test
    }

    fn window(start: Nanos, end: Nanos) -> Window {
        Window::new(ProcessId::new(0), [Span::new(start, end)].into_iter().collect())
    }

    fn times(test: TestTrace, window: &Window) -> Vec<[Nanos; 4]> {
        let times =
            thread_times(&test.build(), std::slice::from_ref(window), &Progress::default()).unwrap().concat();
        times.iter().map(|it| [it.running, it.ready, it.waiting, it.unknown]).collect()
    }

    fn busy_app() -> TestTrace {
        let mut test = app();
        test.instant(90, "last").schedule(|into| {
            into.switch_in(10, THREAD, None);
            into.switch_out(20, THREAD, Leaving::Preempted);
            into.switch_in(23, THREAD, None);
            into.switch_out(30, THREAD, Leaving::Waiting(ReasonId::NONE));
            into.wake(70, THREAD, Waker::Unknown);
            into.switch_in(72, THREAD, None);
        });
        test
    }

    #[test]
    fn states_are_known_from_the_first_switch_to_the_last() {
        assert_eq!(times(busy_app(), &window(0, 100)), [[35, 5, 40, 20]]);
        assert_eq!(times(busy_app(), &window(25, 71)), [[5, 1, 40, 0]]);
    }

    #[test]
    fn one_pass_serves_every_scope() {
        let windows = [window(0, 100), window(25, 71)];
        let tables = thread_times(&busy_app().build(), &windows, &Progress::default()).unwrap();
        assert_eq!(tables.concat().iter().map(|it| it.running).collect::<Vec<_>>(), [35, 5]);
    }

    #[test]
    fn lost_events_end_what_is_known() {
        let mut test = busy_app();
        test.parts.gaps.push(Span::new(40, 50));
        assert_eq!(times(test, &window(0, 100)), [[35, 5, 10, 50]]);
    }

    #[test]
    fn wake_ups_alone_give_no_answer() {
        let mut test = app();
        test.schedule(|into| into.wake(5, THREAD, Waker::Unknown));
        assert!(times(test, &window(0, 5)).is_empty());
    }
}
