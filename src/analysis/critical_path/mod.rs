//! The critical path: who a thread was waiting for, at each moment of a window.
//!
//! The thread's running and ready time is its own. Each of its waits goes to its waker, which is followed
//! back until a thread woke that one in turn, and so on until the wait began. This is Perfetto's rule.

mod subject;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

pub(crate) use self::subject::Subject;
use super::activity::InnermostSlices;
use super::waits::{NO_SWITCHES, NO_WAKE_UPS};
use crate::support::units;
use crate::trace::{
    NameId, Nanos, ReasonId, Schedule, SliceId, Span, ThreadId, ThreadRun, ThreadState, Trace, Waker,
};

/// Threads can wake one another within one tick of a coarse clock, and in a damaged trace in a circle.
const MAX_WAKERS_AT_ONE_TIME: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum State {
    Running,
    Ready,
    Waiting(ReasonId),
    Unknown,
}

/// A stretch of the path in which thread, state and innermost slice stay the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub(crate) thread: ThreadId,
    pub(crate) span: Span,
    pub(crate) state: State,
    pub(crate) slice: Option<SliceId>,
}

/// Time on the path, of one step or of all that are alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PathShare {
    pub(crate) thread: ThreadId,
    pub(crate) state: State,
    pub(crate) slice: Option<NameId>,
    /// Of its first step.
    pub(crate) start: Nanos,
    pub(crate) duration: Nanos,
}

pub(crate) struct CriticalPath {
    pub(crate) subject: Subject,
    /// In time order. They tile the subject's window.
    pub(crate) steps: Vec<Step>,
    /// The largest first.
    pub(crate) shares: Vec<PathShare>,
}

impl From<ThreadState> for State {
    fn from(state: ThreadState) -> Self {
        match state {
            ThreadState::Running(_) => Self::Running,
            ThreadState::Ready(_) => Self::Ready,
            ThreadState::Waiting(reason) => Self::Waiting(reason),
            ThreadState::Exited | ThreadState::Unknown => Self::Unknown,
        }
    }
}

impl State {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Ready => "ready",
            Self::Waiting(_) => "waiting",
            Self::Unknown => "unknown",
        }
    }

    pub(crate) fn reason(self, trace: &Trace) -> Option<&str> {
        match self {
            Self::Waiting(reason) if reason != ReasonId::NONE => Some(&trace.schedule()[reason]),
            _ => None,
        }
    }
}

impl Step {
    fn new(run: ThreadRun, span: Span) -> Self {
        Self { thread: run.thread, span, state: run.state.into(), slice: None }
    }

    pub(crate) fn share(&self, trace: &Trace) -> PathShare {
        let Self { thread, span, state, slice } = *self;
        let slice = slice.map(|id| trace.timeline()[id].name);
        PathShare { thread, state, slice, start: span.start, duration: span.duration() }
    }
}

impl PathShare {
    pub(crate) fn slice_name<'a>(&self, trace: &'a Trace) -> Option<&'a str> {
        self.slice.map(|name| &*trace.timeline()[name].text)
    }

    /// Its slice or, outside any, what it waited for.
    pub(crate) fn activity<'a>(&self, trace: &'a Trace) -> Option<&'a str> {
        self.slice_name(trace).or(self.state.reason(trace))
    }
}

impl CriticalPath {
    pub(crate) fn new(trace: &Trace, subject: Subject) -> Self {
        let steps = follow(trace.schedule(), subject.thread, subject.window);
        let threads: HashSet<ThreadId> = steps.iter().map(|step| step.thread).collect();
        let slices = InnermostSlices::new(trace, subject.window, |thread| threads.contains(&thread));
        let steps = split_by_slice(steps, &slices);
        let mut alike: HashMap<_, PathShare> = HashMap::default();
        for share in steps.iter().map(|step| step.share(trace)) {
            let total = alike.entry((share.thread, share.state, share.slice));
            total.and_modify(|total| total.duration += share.duration).or_insert(share);
        }
        let mut shares: Vec<PathShare> = alike.into_values().collect();
        shares.sort_unstable_by_key(|share| (Reverse(share.duration), share.start));
        Self { subject, steps, shares }
    }

    pub(crate) fn percent(&self, time: Nanos) -> f64 {
        time as f64 * 100.0 / self.subject.window.duration().max(1) as f64
    }

    /// The answer, for a bug report.
    pub(crate) fn sentence(&self, trace: &Trace) -> String {
        let took = format!("{} took {}", self.subject.title, units::duration(self.subject.window.duration()));
        let Some(largest) = self.shares.first() else { return format!("{took}.") };
        let thread = &trace[largest.thread];
        let reason = largest.state.reason(trace).map(|reason| format!(": {reason}")).unwrap_or_default();
        let state = match largest.state {
            State::Running => " running",
            State::Ready => " ready but without a CPU",
            State::Waiting(_) => " waiting",
            State::Unknown if largest.slice.is_some() => "",
            State::Unknown => " in an unknown state",
        };
        let process = match &trace[thread.process].name {
            Some(name) if thread.process != trace[self.subject.thread].process => format!(" of {name}"),
            _ => String::new(),
        };
        let slice = largest.slice_name(trace).map(|name| format!(" in \"{name}\"")).unwrap_or_default();
        format!(
            "{took}; the largest part, {} ({:.0}%), was {}{process}{state}{slice}{reason}.",
            units::duration(largest.duration),
            self.percent(largest.duration),
            thread.label(),
        )
    }

    /// What limits the answer.
    pub(crate) fn caveats(&self, trace: &Trace) -> Vec<String> {
        let (schedule, Subject { thread, window, .. }) = (trace.schedule(), &self.subject);
        let mut caveats = Vec::from_iter(self.subject.caveat.clone());
        if !schedule.has_switches() {
            caveats.push(format!("{NO_SWITCHES}. Without them these are only the thread's own slices"));
        } else if !schedule.knows(*thread) {
            let thread = trace[*thread].label();
            caveats.push(format!("no context switch names {thread}, so these are only its own slices"));
        } else {
            if !schedule.has_wake_ups() {
                caveats.push(NO_WAKE_UPS.to_owned());
            }
            let uncovered: Nanos = schedule.uncovered().within(*window).map(Span::duration).sum();
            if uncovered > 0 {
                let uncovered = units::duration(uncovered);
                caveats.push(format!(
                    "events are missing in {uncovered} of this time, so states there are unknown"
                ));
            }
        }
        caveats
    }
}

/// The steps, with no slices yet. Every turn of a loop here makes a step or passes a run.
fn follow(schedule: &Schedule, thread: ThreadId, window: Span) -> Vec<Step> {
    let mut steps = Vec::new();
    for run in schedule.runs(thread, window) {
        let Some(span) = run.span.clip(window).filter(|span| span.duration() > 0) else { continue };
        let blocked_since = match (run.woken_by, run.state) {
            (Some(Waker::Thread(_)), ThreadState::Waiting(_)) => span.start,
            // The wake-up shows that it was blocked, but only since events were last missing.
            (Some(Waker::Thread(_)), _) => {
                let gaps = schedule.uncovered().within(run.span);
                gaps.last().map_or(span.start, |gap| gap.end.clamp(span.start, span.end))
            }
            _ => span.end,
        };
        if blocked_since > span.start {
            steps.push(Step::new(run, Span::new(span.start, blocked_since)));
        }
        let first = steps.len();
        follow_wakers(schedule, run, Span::new(blocked_since, span.end), &mut steps);
        steps[first..].reverse();
    }
    steps
}

/// Adds the steps that fill `part` of a wait, the latest first.
fn follow_wakers(schedule: &Schedule, wait: ThreadRun, part: Span, steps: &mut Vec<Step>) {
    let (mut run, mut time) = (wait, wait.span.end);
    while time > part.start && part.duration() > 0 {
        for _ in 0..MAX_WAKERS_AT_ONE_TIME {
            let Some(waker) = schedule.waker_of(run).filter(|_| run.span.end == time) else { break };
            run = waker;
        }
        let own = Span::new(run.span.start, time).clip(part).filter(|span| span.duration() > 0);
        steps.extend(own.map(|span| Step::new(run, span)));
        time = run.span.start;
        let Some(earlier) = schedule.previous(run) else { break };
        run = earlier;
    }
}

/// Also joins neighbours that are alike, such as runs on two CPUs.
fn split_by_slice(whole: Vec<Step>, slices: &InnermostSlices) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::with_capacity(whole.len());
    for Step { thread, span, state, .. } in whole {
        let mut start = span.start;
        while start < span.end {
            let (slice, until) = slices.at(thread, start);
            let end = until.min(span.end);
            match steps.last_mut() {
                Some(last) if (last.thread, last.state, last.slice) == (thread, state, slice) => {
                    last.span.end = end
                }
                _ => steps.push(Step { thread, span: Span::new(start, end), state, slice }),
            }
            start = end;
        }
    }
    steps
}
