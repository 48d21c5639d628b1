//! Takes what a format says of each thread, in time order, and keeps only what the trace shows.
//!
//! A format that follows its scheduler itself says `run`, `preempt`, `wait`, `wake` and `exit`, as many
//! per event as it likes; saying a state again changes nothing. A kernel's context switches go through
//! `switch_out`, `hand_over` and `switch_in`, which also notice that one is missing. No state outlasts a gap of the
//! trace, the exit of its thread or the end of its part.

use foldhash::HashMap;

use super::{Change, Schedule, ThreadState, Waker};
use crate::support::units;
use crate::trace::{EventId, Kind, Nanos, Part, ReasonId, Span, SpanSet, ThreadId, Trace, WarningKind};

const EVENTS_PER_PIECE: usize = 1 << 15;
/// A schedule that lacks more of its switches than this is partial.
const PARTIAL_IF_ONE_IN: u64 = 100;
/// How far back `explain_wait` looks.
const MAX_RUNS_SINCE_WAIT: usize = 8;

/// Why a thread left its CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Leaving {
    Preempted,
    Waiting(ReasonId),
    Exited,
}

pub(crate) struct ScheduleBuilder<'a> {
    part: Part<'a>,
    schedule: &'a mut Schedule,
    reason_ids: &'a mut HashMap<Box<str>, ReasonId>,
    /// The threads of this part that have a state.
    threads: Vec<ThreadId>,
    /// Until then, a thread that seems to be off its CPU may be on one whose events are missing.
    whole_since: Nanos,
    end: Option<Nanos>,
    has_switches: bool,
    cpus: Vec<CpuState>,
    first_missing_switch: Option<Nanos>,
}

#[derive(Clone, Default)]
struct CpuState {
    /// `None` if it is idle.
    thread: Option<ThreadId>,
    switches: u64,
    missing_switches: u64,
}

impl Schedule {
    pub(in crate::trace) fn build(trace: &Trace) -> Self {
        let mut schedule = Self { reasons: vec!["".into()], ..Self::default() };
        let mut reason_ids = HashMap::from_iter([("".into(), ReasonId::NONE)]);
        let mut uncovered = trace.gaps().spans().to_vec();
        for part in trace.parts() {
            let (schedule, reason_ids) = (&mut schedule, &mut reason_ids);
            let mut builder = ScheduleBuilder {
                part,
                schedule,
                reason_ids,
                threads: Vec::new(),
                whole_since: 0,
                end: None,
                has_switches: false,
                cpus: Vec::new(),
                first_missing_switch: None,
            };
            part.source().schedule(part, &mut builder);
            if builder.whole_since > 0 {
                uncovered.push(Span::new(0, builder.whole_since));
            }
            builder.account_for_missing_switches();
            builder.close_last_runs();
        }
        schedule.uncovered = SpanSet::from_iter(uncovered);
        schedule
    }
}

impl ScheduleBuilder<'_> {
    /// What a thread waits for, in plain words: "chan receive", "queue Rx".
    pub(crate) fn reason(&mut self, text: &str) -> ReasonId {
        self.reason_ids.get(text).copied().unwrap_or_else(|| {
            let id = ReasonId::new(self.schedule.reasons.len());
            self.schedule.reasons.push(text.into());
            self.reason_ids.insert(text.into(), id);
            id
        })
    }

    #[inline]
    pub(crate) fn run(&mut self, time: Nanos, thread: ThreadId, cpu: Option<u16>) {
        self.has_switches = true;
        if self.state(time, thread) != ThreadState::Running(cpu) {
            self.push(time, thread, ThreadState::Running(cpu));
        }
    }

    /// The thread is ready, and nothing woke it.
    #[inline]
    pub(crate) fn preempt(&mut self, time: Nanos, thread: ThreadId) {
        if !matches!(self.state(time, thread), ThreadState::Ready(_)) {
            self.push(time, thread, ThreadState::Ready(None));
        }
    }

    #[inline]
    pub(crate) fn wait(&mut self, time: Nanos, thread: ThreadId, reason: ReasonId) {
        if !matches!(self.state(time, thread), ThreadState::Waiting(_)) {
            self.push(time, thread, ThreadState::Waiting(reason));
        }
    }

    /// As `wait`, for a thread that was waiting already when its trace began at `start`.
    pub(crate) fn find_waiting(&mut self, start: Nanos, thread: ThreadId, reason: ReasonId) {
        if self.changes(thread).is_empty() {
            self.schedule.found_waiting.insert(thread);
        }
        self.wait(start, thread, reason);
    }

    /// Also for a new thread, whose waker is its creator. One that is running or ready stays so.
    #[inline]
    pub(crate) fn wake(&mut self, time: Nanos, thread: ThreadId, waker: Waker) {
        self.schedule.has_wake_ups = true;
        if !matches!(self.state(time, thread), ThreadState::Running(_) | ThreadState::Ready(_)) {
            // Only an interrupt can run in the name of a thread that is asleep.
            let waker = if waker == Waker::Thread(thread) { Waker::Interrupt } else { waker };
            self.push(time, thread, ThreadState::Ready(Some(waker)));
        }
    }

    pub(crate) fn exit(&mut self, time: Nanos, thread: ThreadId) {
        if self.state(time, thread) != ThreadState::Exited {
            self.push(time, thread, ThreadState::Exited);
        }
    }

    /// As `run`. If the thread was running already, a switch is missing, and that run is unknown.
    #[inline]
    pub(crate) fn switch_in(&mut self, time: Nanos, thread: ThreadId, cpu: Option<u16>) {
        self.has_switches = true;
        if matches!(self.state(time, thread), ThreadState::Running(_)) {
            self.forget_last_run(thread);
        }
        self.push(time, thread, ThreadState::Running(cpu));
    }

    /// If the thread was not running, a switch is missing, and its last run is unknown.
    #[inline]
    pub(crate) fn switch_out(&mut self, time: Nanos, thread: ThreadId, leaving: Leaving) {
        self.has_switches = true;
        if matches!(self.state(time, thread), ThreadState::Ready(_) | ThreadState::Waiting(_)) {
            self.forget_last_run(thread);
        }
        match leaving {
            Leaving::Preempted => self.preempt(time, thread),
            Leaving::Waiting(reason) => self.wait(time, thread, reason),
            Leaving::Exited => self.exit(time, thread),
        }
    }

    /// Comes between `switch_out` and `switch_in`; `next` is `None` for the idle thread. If the thread that
    /// last got this CPU still seems to have it, a switch is missing, and its run is unknown.
    #[inline]
    pub(crate) fn hand_over(&mut self, time: Nanos, cpu: u16, next: Option<ThreadId>) {
        let at = usize::from(cpu);
        if self.cpus.len() <= at {
            self.cpus.resize(at + 1, CpuState::default());
        }
        self.cpus[at].switches += 1;
        if let Some(last) = std::mem::replace(&mut self.cpus[at].thread, next)
            && self.state(time, last) == ThreadState::Running(Some(cpu))
        {
            self.forget_last_run(last);
            self.cpus[at].missing_switches += 1;
            self.first_missing_switch.get_or_insert(time);
        }
    }

    /// Where many are missing, as in a trace that was cut down to one process, so may be each CPU's last.
    fn account_for_missing_switches(&mut self) {
        let missing: u64 = self.cpus.iter().map(|cpu| cpu.missing_switches).sum();
        let Some(first) = self.first_missing_switch else { return };
        if missing * PARTIAL_IF_ONE_IN < self.cpus.iter().map(|cpu| cpu.switches).sum() {
            return;
        }
        self.schedule.is_partial = true;
        for (cpu, state) in (0..=u16::MAX).zip(std::mem::take(&mut self.cpus)) {
            if let Some(last) = state.thread
                && self.changes(last).last().is_some_and(|it| it.state == ThreadState::Running(Some(cpu)))
            {
                self.forget_last_run(last);
            }
        }
        self.part.diagnostics().report(WarningKind::SwitchesMissing, missing, 0, move |count| {
            let (switches, first) = (units::counted(count, "context switch"), units::offset(first));
            format!(
                "at least {switches} missing (first before {first}), as in a filtered trace; the states of threads \
                 that were filtered out may be wrong"
            )
        });
    }

    /// Gives a better reason to the thread's latest wait, if that lasted until `since` or later.
    pub(crate) fn explain_wait(&mut self, thread: ThreadId, since: Nanos, reason: ReasonId) {
        for change in self.changes(thread).iter_mut().rev().take(MAX_RUNS_SINCE_WAIT) {
            if let ThreadState::Waiting(known) = &mut change.state {
                *known = reason;
                return;
            }
            if change.time < since {
                return;
            }
        }
    }

    /// Before `time`, the events of some CPU are missing. Say so before any state.
    pub(crate) fn whole_since(&mut self, time: Nanos) {
        self.whole_since = time;
    }

    /// The scheduler was recorded only until `time`, and not until the part's last event.
    pub(crate) fn end_at(&mut self, time: Nanos) {
        self.end = Some(time);
    }

    /// As `Part::decode_in_order`, for the events of the wanted kinds.
    pub(crate) fn decode_in_order<Reader, T: Send>(
        &mut self,
        is_wanted: impl Fn(&Kind) -> bool,
        new_reader: impl Fn() -> Reader + Sync,
        decode: impl Fn(&mut Reader, EventId) -> Option<T> + Sync,
        mut apply: impl FnMut(&mut Self, Nanos, T) + Send,
    ) {
        let part = self.part;
        let first_kind = part.kinds().next().map_or(0, |(id, _)| id.index());
        let wanted: Vec<bool> = part.kinds().map(|(_, kind)| is_wanted(kind)).collect();
        if !wanted.contains(&true) {
            return;
        }
        part.decode_in_order(
            EVENTS_PER_PIECE,
            new_reader,
            |reader, event| {
                if wanted[part.kind_of(event).index() - first_kind] { decode(reader, event) } else { None }
            },
            |event, item| apply(self, part.time(event), item),
        );
    }

    /// The thread's state just before `time`, after ending it where it may have changed unseen.
    #[inline]
    fn state(&mut self, time: Nanos, thread: ThreadId) -> ThreadState {
        let Some(&last) = self.changes(thread).last() else { return ThreadState::Unknown };
        if self.part.gaps().spans().is_empty() && last.time >= self.whole_since {
            return last.state;
        }
        let unknown_since = match last.state {
            ThreadState::Unknown | ThreadState::Exited => None,
            ThreadState::Ready(_) | ThreadState::Waiting(_) if last.time < self.whole_since => {
                Some(last.time)
            }
            _ => first_gap(self.part.gaps(), Span::new(last.time, time)),
        };
        let Some(since) = unknown_since else { return last.state };
        self.push(since, thread, ThreadState::Unknown);
        ThreadState::Unknown
    }

    /// A wake-up that began it stays, with no length.
    fn forget_last_run(&mut self, thread: ThreadId) {
        if let Some(&last) = self.changes(thread).last() {
            self.push(last.time, thread, ThreadState::Unknown);
        }
    }

    #[inline]
    fn changes(&mut self, thread: ThreadId) -> &mut Vec<Change> {
        if self.schedule.changes.is_empty() {
            self.schedule.changes.resize(self.part.catalog().threads().len(), Vec::new());
        }
        &mut self.schedule.changes[thread.index()]
    }

    #[inline]
    fn push(&mut self, time: Nanos, thread: ThreadId, state: ThreadState) {
        let changes = self.changes(thread);
        let latest = changes.last().map(|last| last.time);
        changes.push(Change { time: time.max(latest.unwrap_or(0)), state });
        if latest.is_none() {
            self.threads.push(thread);
        }
    }

    fn close_last_runs(mut self) {
        let part = self.part;
        let Some(&first) = self.threads.iter().min() else { return };
        if !self.has_switches {
            // By wake-ups alone, a thread would seem to be ready for ever.
            return self.threads.iter().for_each(|id| self.schedule.changes[id.index()].clear());
        }
        self.schedule.has_switches = true;
        self.schedule.first_threads.push((first, part.id));
        let last_event = || part.event_ids().next_back().map_or(0, |event| part.time(event));
        let recorded_until = self.end.unwrap_or_else(last_event);
        for id in std::mem::take(&mut self.threads) {
            let thread = &part[id];
            let exit = thread.end.or(part[thread.process].end).filter(|&exit| exit <= recorded_until);
            let end = exit.unwrap_or(recorded_until);
            // One whose tid was reused ended at some time that is not known.
            if exit.is_none() && part.is_replaced(id, end) {
                self.forget_last_run(id);
            } else if self.state(end, id) != ThreadState::Exited {
                self.push(end, id, if exit.is_some() { ThreadState::Exited } else { ThreadState::Unknown });
            }
        }
    }
}

/// Where in `span` events begin to be missing. The events at a gap's two ends are not.
fn first_gap(gaps: &SpanSet, span: Span) -> Option<Nanos> {
    let ahead =
        &gaps.spans()[gaps.spans().partition_point(|gap| gap.end <= span.start && gap.start < span.start)..];
    ahead.first().filter(|gap| gap.start < span.end).map(|gap| gap.start.max(span.start))
}
