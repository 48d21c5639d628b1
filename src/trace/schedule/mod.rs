//! What the scheduler did with each thread: runs of one state, with the CPU, the reason for a wait and
//! who ended it. `cpu`, `waits`, `why` and the exports all read this one table.
//!
//! A thread's runs tile all time. Only their starts are stored, 16 bytes each.

mod builder;
mod lookup;
#[cfg(test)]
mod tests;

use std::ops::Index;
use std::sync::OnceLock;

pub(crate) use self::builder::{Leaving, ScheduleBuilder};
use self::lookup::RunsBy;
pub(crate) use self::lookup::{Cpu, RunsOf};
use super::{Nanos, PartId, ReasonId, Span, SpanSet, ThreadId};

/// What made a thread ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Waker {
    Thread(ThreadId),
    /// An interrupt, a DPC or a timer. The thread that it happened to stop had no part in it.
    Interrupt,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ThreadState {
    /// On this CPU, if the format tells.
    Running(Option<u16>),
    /// Able to run, and without a CPU. It has no waker if it was preempted.
    Ready(Option<Waker>),
    Waiting(ReasonId),
    Exited,
    /// Before the thread's first event, after the scheduler's last, or where events are missing.
    Unknown,
}

impl ReasonId {
    /// For a wait whose reason the trace does not give. Its text is empty.
    pub(crate) const NONE: Self = Self::new(0);
}

#[derive(Clone, Copy)]
struct Change {
    time: Nanos,
    state: ThreadState,
}

/// A stretch in which a thread had one state. It can have no length, as when a thread runs the moment
/// that it is woken. A thread's first run starts at 0, and its last ends at `Nanos::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ThreadRun {
    pub(crate) thread: ThreadId,
    pub(crate) span: Span,
    pub(crate) state: ThreadState,
    /// Set if a wake-up ended it.
    pub(crate) woken_by: Option<Waker>,
    /// How many runs of its thread come before it.
    pub(crate) index: usize,
}

#[derive(Default)]
pub(crate) struct Schedule {
    /// By thread, in time order. Empty if the trace tells nothing of scheduling.
    changes: Vec<Vec<Change>>,
    reasons: Vec<Box<str>>,
    /// The times that the trace says it does not cover.
    uncovered: SpanSet,
    /// The threads whose first wait was under way when their trace began.
    found_waiting: foldhash::HashSet<ThreadId>,
    has_switches: bool,
    has_wake_ups: bool,
    is_partial: bool,
    /// For each part that has any states, the lowest of its threads that does.
    first_threads: Vec<(ThreadId, PartId)>,
    by_cpu: OnceLock<RunsBy<Cpu>>,
    by_waker: OnceLock<RunsBy<ThreadId>>,
}

impl Schedule {
    pub(crate) fn has_switches(&self) -> bool {
        self.has_switches
    }

    /// Without them, a thread that was woken seems to wait until it runs.
    pub(crate) fn has_wake_ups(&self) -> bool {
        self.has_wake_ups
    }

    /// Whether many switches are missing, so that some threads' states are wrong.
    pub(crate) fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// Whether the run is a wait that began before the trace.
    pub(crate) fn began_unseen(&self, run: ThreadRun) -> bool {
        run.index == 1 && self.found_waiting.contains(&run.thread)
    }

    /// Whether the scheduler ever tells of this thread.
    pub(crate) fn knows(&self, thread: ThreadId) -> bool {
        !self.changes_of(thread).is_empty()
    }

    pub(crate) fn uncovered(&self) -> &SpanSet {
        &self.uncovered
    }

    /// In order, the runs that share time with `window`, and those of no length in it. They are not clipped.
    pub(crate) fn runs(
        &self,
        thread: ThreadId,
        window: Span,
    ) -> impl DoubleEndedIterator<Item = ThreadRun> + ExactSizeIterator + '_ {
        let changes = self.changes_of(thread);
        let before = changes.partition_point(|change| change.time < window.start);
        let starts_with_window = changes.get(before).is_some_and(|change| change.time == window.start);
        let first = before + usize::from(starts_with_window);
        let last = changes.partition_point(|change| change.time < window.end).max(first);
        (first..last + 1).map(move |index| run(thread, changes, index))
    }

    /// The run that a thread was in just before `time`.
    pub(crate) fn run_before(&self, thread: ThreadId, time: Nanos) -> ThreadRun {
        let changes = self.changes_of(thread);
        run(thread, changes, changes.partition_point(|change| change.time < time))
    }

    #[inline]
    pub(crate) fn previous(&self, of: ThreadRun) -> Option<ThreadRun> {
        Some(run(of.thread, self.changes_of(of.thread), of.index.checked_sub(1)?))
    }

    #[inline]
    pub(crate) fn next(&self, of: ThreadRun) -> Option<ThreadRun> {
        let changes = self.changes_of(of.thread);
        (of.index < changes.len()).then(|| run(of.thread, changes, of.index + 1))
    }

    #[inline]
    fn changes_of(&self, thread: ThreadId) -> &[Change] {
        self.changes.get(thread.index()).map_or(&[], Vec::as_slice)
    }
}

#[inline]
fn run(thread: ThreadId, changes: &[Change], index: usize) -> ThreadRun {
    let own = index.checked_sub(1).map_or(Change { time: 0, state: ThreadState::Unknown }, |at| changes[at]);
    let next =
        changes.get(index).copied().unwrap_or(Change { time: Nanos::MAX, state: ThreadState::Unknown });
    let woken_by = if let ThreadState::Ready(waker) = next.state { waker } else { None };
    ThreadRun { thread, span: Span::new(own.time, next.time), state: own.state, woken_by, index }
}

impl Index<ReasonId> for Schedule {
    type Output = str;

    fn index(&self, id: ReasonId) -> &str {
        &self.reasons[id.index()]
    }
}
