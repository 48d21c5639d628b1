//! The waits of threads: how long each was, why, who ended it, and how long the thread then had no CPU.

use std::cmp::Reverse;

use rayon::slice::ParallelSliceMut;

use super::activity::{self, InnermostSlices};
use super::extent::Extent;
use crate::trace::{
    Function, Nanos, ReasonId, Schedule, SliceId, Span, ThreadId, ThreadRun, ThreadState, Trace, Waker,
};

pub(crate) const NO_SWITCHES: &str = "the trace has no context switches; record CSwitch and ReadyThread on Windows, or sched_switch and \
     sched_waking on Linux";
pub(crate) const NO_WAKE_UPS: &str = "the trace has no wake-ups (ReadyThread, sched_waking), so wakers are missing, and the time from a \
     wake-up until the thread runs counts as waiting, not as ready";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Wait {
    pub(crate) thread: ThreadId,
    /// `None` if it began unseen, or the thread is new.
    pub(crate) start: Option<Nanos>,
    /// The wake-up or, if none was recorded, when the thread ran again.
    pub(crate) end: Nanos,
    /// From the wake-up until the thread ran.
    pub(crate) ready: Option<Nanos>,
    pub(crate) reason: ReasonId,
    pub(crate) waker: Waker,
}

impl Wait {
    /// `None` unless the run is a wait that was seen to end.
    fn of(schedule: &Schedule, run: ThreadRun) -> Option<Self> {
        let (start, reason) = match run.state {
            ThreadState::Waiting(reason) => ((!schedule.began_unseen(run)).then_some(run.span.start), reason),
            _ if run.woken_by.is_some() => (None, ReasonId::NONE),
            _ => return None,
        };
        let is_running = |run: &ThreadRun| matches!(run.state, ThreadState::Running(_));
        let next = schedule.next(run)?;
        let ready = match run.woken_by {
            Some(_) => schedule.next(next).filter(is_running).map(|_| next.span.duration()),
            None if is_running(&next) => None,
            None => return None,
        };
        let waker = run.woken_by.unwrap_or(Waker::Unknown);
        Some(Self { thread: run.thread, start, end: run.span.end, ready, reason, waker })
    }

    pub(crate) fn duration(&self) -> Option<Nanos> {
        self.start.map(|start| self.end - start)
    }

    pub(crate) fn slice(&self, slices: &InnermostSlices) -> Option<SliceId> {
        slices.at(self.thread, self.start.unwrap_or(self.end)).0
    }

    pub(crate) fn function<'a>(&self, trace: &'a Trace) -> Option<&'a Function> {
        let back = self.end + self.ready.unwrap_or(0);
        activity::waiting_function(trace, self.thread, [back].into_iter().chain(self.start))
    }
}

/// The `most` longest waits that touch the extent, the longest first. They are not cut to it.
pub(crate) fn longest(trace: &Trace, extent: &Extent, most: usize) -> Vec<Wait> {
    let (schedule, mut waits) = (trace.schedule(), Vec::new());
    let order = |wait: &Wait| (Reverse(wait.duration()), wait.end, wait.thread, wait.ready);
    // Once `most` are known, what comes after the last of them need not be kept.
    let mut last_kept = None;
    for (id, thread) in trace.catalog().threads().filter(|&(id, _)| extent.has_thread(trace, id)) {
        let spans = extent.spans_of(thread.process);
        let Some(hull) = spans.map_or(Some(trace.span()), |spans| spans.hull()) else { continue };
        let near = Span::new(hull.start - 1, hull.end.saturating_add(1));
        for wait in schedule.runs(id, near).filter_map(|run| Wait::of(schedule, run)) {
            let span = Span::new(wait.start.unwrap_or(wait.end), wait.end);
            if last_kept.is_none_or(|last| order(&wait) < last)
                && spans.is_none_or(|spans| spans.within(span).next().is_some())
            {
                waits.push(wait);
                if waits.len() / 2 > most {
                    last_kept = Some(order(waits.select_nth_unstable_by_key(most, order).1));
                    waits.truncate(most);
                }
            }
        }
    }
    waits.par_sort_by_key(order);
    waits.truncate(most);
    waits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Leaving;
    use crate::trace::testing::TestTrace;

    const MAIN: ThreadId = ThreadId::new(0);
    const WORKER: ThreadId = ThreadId::new(1);

    fn three_waits() -> Trace {
        let mut test = TestTrace::default();
        let process = test.process(8, "app", None);
        test.instant(0, "first").on(process, 13).instant(100, "last").schedule(|into| {
            let asleep = Leaving::Waiting(into.reason("a lock"));
            into.wake(2, MAIN, Waker::Interrupt);
            into.switch_in(5, MAIN, None);
            into.switch_out(10, MAIN, asleep);
            into.wake(30, MAIN, Waker::Thread(WORKER));
            into.switch_in(37, MAIN, None);
            into.switch_out(40, MAIN, asleep);
            into.switch_in(90, MAIN, None);
            into.switch_out(95, MAIN, asleep);
        });
        test.build()
    }

    #[test]
    fn the_longest_comes_first_and_one_that_began_unseen_last() {
        let trace = three_waits();
        let all = longest(&trace, &Extent::default(), usize::MAX);
        let rows: Vec<_> = all.iter().map(|it| (it.duration(), it.ready, it.waker)).collect();
        let woken = (Some(20), Some(7), Waker::Thread(WORKER));
        assert_eq!(rows, [(Some(50), None, Waker::Unknown), woken, (None, Some(3), Waker::Interrupt)]);
        assert_eq!(&trace.schedule()[all[0].reason], "a lock");
        for most in 0..3 {
            assert_eq!(longest(&trace, &Extent::default(), most), all[..most]);
        }
    }

    #[test]
    fn a_window_keeps_the_waits_that_touch_it_whole() {
        let mut extent = Extent::default();
        extent.narrow_to_span(Some(Span::new(15, 20)));
        let waits = longest(&three_waits(), &extent, usize::MAX);
        assert_eq!(waits.iter().map(Wait::duration).collect::<Vec<_>>(), [Some(20)]);
    }
}
