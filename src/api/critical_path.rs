//! Why something took so long.

use std::fmt;
use std::time::Duration;

use super::{Slice, Thread, duration};
use crate::analysis::critical_path::{self as analysis, State, Subject};
use crate::trace as model;

/// What a thread ran in a stretch of time and, for each of its waits, what the thread that woke it
/// was doing. It displays as one sentence that names the largest part.
///
/// ```
/// let trace = tracewalk::Trace::from_bytes(
///     "# tracer: nop
///     ui-1 [000] 1.000000: sched_switch: idle:0 [120] R ==> ui:1 [120]
///     ui-1 [000] 1.000000: tracing_mark_write: B|1|load
///     ui-1 [000] 1.001000: sched_switch: ui:1 [120] S ==> disk:2 [120]
///     disk-2 [000] 1.009000: sched_waking: comm=ui pid=1 prio=120 target_cpu=000
///     disk-2 [000] 1.009000: sched_switch: disk:2 [120] S ==> ui:1 [120]
///     ui-1 [000] 1.010000: tracing_mark_write: E|1\n",
/// )?;
/// let path = trace.slices().next().unwrap().critical_path();
/// let longest = path.steps().max_by_key(|step| step.duration()).unwrap();
/// assert_eq!((longest.thread().name(), longest.duration().as_millis()), (Some("disk"), 8));
/// assert_eq!(longest.state(), tracewalk::ThreadState::Running);
/// # Ok::<(), tracewalk::Error>(())
/// ```
pub struct CriticalPath<'a> {
    trace: &'a model::Trace,
    path: analysis::CriticalPath,
}

impl<'a> CriticalPath<'a> {
    pub(super) fn new(trace: &'a model::Trace, subject: Subject) -> Self {
        Self { trace, path: analysis::CriticalPath::new(trace, subject) }
    }

    /// In time order. They fill the stretch of time, with no gap and no overlap.
    pub fn steps(&self) -> impl Iterator<Item = Step<'a>> {
        self.path.steps.iter().map(|&step| Step { trace: self.trace, step })
    }

    /// What limits the answer, such as a trace without context switches.
    pub fn warnings(&self) -> Vec<String> {
        self.path.caveats(self.trace)
    }
}

impl fmt::Display for CriticalPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path.sentence(self.trace))
    }
}

impl fmt::Debug for CriticalPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.steps()).finish()
    }
}

/// A part of a [`CriticalPath`] in which thread, state and innermost slice stay the same.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    trace: &'a model::Trace,
    step: analysis::Step,
}

impl<'a> Step<'a> {
    /// The thread that held things up.
    pub fn thread(&self) -> Thread<'a> {
        Thread { trace: self.trace, id: self.step.thread }
    }

    /// Since the earliest event of the trace.
    pub fn start(&self) -> Duration {
        duration(self.step.span.start)
    }

    /// Up to the start of the next.
    pub fn duration(&self) -> Duration {
        duration(self.step.span.duration())
    }

    /// What the thread was doing.
    pub fn state(&self) -> ThreadState {
        match self.step.state {
            State::Running => ThreadState::Running,
            State::Ready => ThreadState::Ready,
            State::Waiting(_) => ThreadState::Waiting,
            State::Unknown => ThreadState::Unknown,
        }
    }

    /// What it was waiting for, if the trace says.
    pub fn reason(&self) -> Option<&'a str> {
        self.step.state.reason(self.trace)
    }

    /// The thread's innermost slice.
    pub fn slice(&self) -> Option<Slice<'a>> {
        Some(Slice::new(self.trace, self.step.slice?))
    }
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step")
            .field("thread", &self.thread())
            .field("state", &self.state())
            .field("duration", &self.duration())
            .finish()
    }
}

/// What a thread is doing in a [`Step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThreadState {
    /// On a CPU.
    Running,
    /// Able to run, but without a CPU.
    Ready,
    /// Blocked, and woken by no thread that the trace knows.
    Waiting,
    /// The trace has no context switches for that time.
    Unknown,
}
