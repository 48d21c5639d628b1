//! The schedule by CPU and by waker. Each index is made on first use.

use std::collections::BTreeMap;

use super::{Schedule, ThreadRun, ThreadState, Waker, run};
use crate::trace::{Nanos, PartId, Span, ThreadId};

/// Each part of a trace has CPUs of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cpu {
    pub(crate) part: PartId,
    pub(crate) number: u16,
}

/// A thread, and which of its runs.
type RunId = (ThreadId, u32);

/// The runs under each key, in time order.
pub(super) type RunsBy<Key> = BTreeMap<Key, Vec<RunId>>;

/// Whose runs are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RunsOf {
    Thread(ThreadId),
    Cpu(Cpu),
}

impl Schedule {
    /// How many runs there are, and a function that gives each by its place in time order.
    pub(crate) fn run_list(&self, of: RunsOf) -> (usize, impl Fn(usize) -> ThreadRun + '_) {
        let (len, on_cpu) = match of {
            RunsOf::Thread(thread) => (self.changes_of(thread).len() + 1, &[][..]),
            RunsOf::Cpu(cpu) => self.by_cpu().get(&cpu).map_or((0, &[][..]), |ids| (ids.len(), ids)),
        };
        (len, move |at: usize| match of {
            RunsOf::Thread(thread) => run(thread, self.changes_of(thread), at),
            RunsOf::Cpu(_) => self.run(on_cpu[at]),
        })
    }

    /// Those that ran a thread, in order.
    pub(crate) fn cpus(&self) -> impl Iterator<Item = Cpu> + '_ {
        self.by_cpu().keys().copied()
    }

    /// In order, the runs on a CPU that touch `window`. Between them it was idle, or is not covered.
    pub(crate) fn runs_on(&self, cpu: Cpu, window: Span) -> impl DoubleEndedIterator<Item = ThreadRun> + '_ {
        let all = self.by_cpu().get(&cpu).map_or(&[][..], Vec::as_slice);
        let first = all.partition_point(|&id| self.run(id).span.start < window.start).saturating_sub(1);
        let end = all.partition_point(|&id| self.run(id).span.start <= window.end).max(first);
        all[first..end].iter().map(|&id| self.run(id)).filter(move |run| run.span.touches(window))
    }

    /// The CPU that a ready thread got in the end, and who had it until then, the longest first.
    pub(crate) fn ran_instead(&self, ready: ThreadRun) -> Option<(u16, Vec<(ThreadId, Nanos)>)> {
        let (ThreadState::Ready(_), ThreadState::Running(Some(number))) =
            (ready.state, self.next(ready)?.state)
        else {
            return None;
        };
        let mut times: BTreeMap<ThreadId, Nanos> = BTreeMap::new();
        for run in self.runs_on(Cpu { part: self.part_of(ready.thread), number }, ready.span) {
            *times.entry(run.thread).or_default() += run.span.clip(ready.span).map_or(0, Span::duration);
        }
        let mut times: Vec<_> = times.into_iter().filter(|&(_, time)| time > 0).collect();
        times.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
        Some((number, times))
    }

    /// What the thread that ended this wait was doing at that moment.
    pub(crate) fn waker_of(&self, wait: ThreadRun) -> Option<ThreadRun> {
        let Some(Waker::Thread(waker)) = wait.woken_by else { return None };
        Some(self.run_before(waker, wait.span.end))
    }

    /// The waits that `waker` ended within `window`, in order of their end.
    pub(crate) fn woken_by(
        &self,
        waker: ThreadId,
        window: Span,
    ) -> impl DoubleEndedIterator<Item = ThreadRun> + '_ {
        let waker_and_time = |run: ThreadRun| match run.woken_by? {
            Waker::Thread(waker) => Some((waker, run.span.end)),
            _ => None,
        };
        let all = self
            .by_waker
            .get_or_init(|| self.group(waker_and_time))
            .get(&waker)
            .map_or(&[][..], Vec::as_slice);
        let first = all.partition_point(|&id| self.run(id).span.end < window.start);
        let end = all.partition_point(|&id| self.run(id).span.end <= window.end).max(first);
        all[first..end].iter().map(|&id| self.run(id))
    }

    fn by_cpu(&self) -> &RunsBy<Cpu> {
        let cpu_and_time = |run: ThreadRun| match run.state {
            ThreadState::Running(Some(number)) if run.span.duration() > 0 => {
                Some((Cpu { part: self.part_of(run.thread), number }, run.span.start))
            }
            _ => None,
        };
        self.by_cpu.get_or_init(|| self.group(cpu_and_time))
    }

    fn group<Key: Ord>(&self, key_and_time: impl Fn(ThreadRun) -> Option<(Key, Nanos)>) -> RunsBy<Key> {
        let mut groups: BTreeMap<Key, Vec<(Nanos, RunId)>> = BTreeMap::new();
        for (thread, changes) in self.changes.iter().enumerate() {
            for run in (0..changes.len()).map(|index| run(ThreadId::new(thread), changes, index)) {
                if let Some((key, time)) = key_and_time(run) {
                    groups.entry(key).or_default().push((time, (run.thread, run.index as u32)));
                }
            }
        }
        let in_order = |(key, mut runs): (Key, Vec<(Nanos, RunId)>)| {
            runs.sort_unstable();
            (key, runs.iter().map(|&(_, id)| id).collect())
        };
        groups.into_iter().map(in_order).collect()
    }

    fn part_of(&self, thread: ThreadId) -> PartId {
        self.first_threads[self.first_threads.partition_point(|&(first, _)| first <= thread) - 1].1
    }

    fn run(&self, (thread, index): RunId) -> ThreadRun {
        run(thread, self.changes_of(thread), index as usize)
    }
}
