//! Threads, and all that counts as one: goroutines, RTOS tasks and interrupts.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use super::event::number;
use super::{CriticalPath, Process};
use crate::analysis::critical_path::Subject;
use crate::trace::{self as model, Nanos, Span, ThreadId};

/// One life of a thread.
///
/// Two are equal if they are the same instance in the same [`Trace`](super::Trace); a tid may be reused.
#[derive(Clone, Copy)]
pub struct Thread<'a> {
    pub(super) trace: &'a model::Trace,
    pub(super) id: ThreadId,
}

impl<'a> Thread<'a> {
    /// `None` if the trace gives none, or gives a word, as Chrome JSON may.
    pub fn tid(&self) -> Option<i128> {
        number(&self.trace[self.id].tid)
    }

    /// If the trace gives one.
    pub fn name(&self) -> Option<&'a str> {
        self.trace[self.id].name.as_deref()
    }

    /// The process that it is part of.
    pub fn process(&self) -> Process<'a> {
        Process(&self.trace[self.trace[self.id].process])
    }

    /// What it ran or waited for between two times. A range that is backwards counts as empty.
    pub fn critical_path(&self, times: Range<Duration>) -> CriticalPath<'a> {
        let nanos = |time: Duration| time.as_nanos().try_into().unwrap_or(Nanos::MAX);
        let window = Span::new(nanos(times.start), nanos(times.end.max(times.start)));
        CriticalPath::new(self.trace, Subject::of_window(self.trace, self.id, window))
    }
}

impl PartialEq for Thread<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.trace, other.trace) && self.id == other.id
    }
}

impl Eq for Thread<'_> {}

impl fmt::Display for Thread<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.trace[self.id].label())
    }
}

impl fmt::Debug for Thread<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Thread").field("tid", &self.tid()).field("name", &self.name()).finish()
    }
}
