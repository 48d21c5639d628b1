//! The flow keys among threads' states: from a wait to the thread that ended it, and back.

use crate::analysis::lanes::Spot;
use crate::trace::{Nanos, Span, ThreadId, ThreadRun, ThreadState, Waker};
use crate::tui::state::TabState;

/// How many runs one key looks through.
const SEARCH_LIMIT: usize = 100_000;

/// A run to select and the moment in it that matters, or why there is none.
pub(super) type Jump = Result<(ThreadRun, Nanos), &'static str>;

fn is_wait(run: &ThreadRun) -> bool {
    run.woken_by.is_some() || matches!(run.state, ThreadState::Waiting(_))
}

/// From a wait to its waker. From another run it leads to the wait before, and from a slice to its longest wait.
pub(super) fn back(state: &TabState, thread: ThreadId, span: Span) -> Jump {
    let schedule = state.trace.schedule();
    let wait = match state.spot() {
        Some(Spot::Run(run)) if is_wait(&run) => {
            return match run.woken_by {
                Some(Waker::Interrupt) => Err("an interrupt or a timer ended this wait, and no thread"),
                _ => schedule
                    .waker_of(run)
                    .map(|waker| (waker, run.span.end))
                    .ok_or("the trace does not say who ended this wait"),
            };
        }
        None if span.duration() > 0 => {
            let waits = schedule.runs(thread, span).take(SEARCH_LIMIT).filter(is_wait);
            waits
                .max_by_key(|run| run.span.clip(span).map(Span::duration))
                .ok_or("no flow reaches this slice, and it does not wait")
        }
        _ => {
            let mut earlier = schedule.runs(thread, Span::new(0, span.start)).rev().take(SEARCH_LIMIT);
            earlier.find(is_wait).ok_or("no wait comes before this")
        }
    };
    wait.map(|wait| (wait, Spot::Run(wait).span(&state.trace).end))
}

/// To the first wait that the thread ended in this time.
pub(super) fn forward(state: &TabState, thread: ThreadId, span: Span) -> Jump {
    let woken = state.trace.schedule().woken_by(thread, span).next();
    woken.map(|wait| (wait, wait.span.end)).ok_or("no flow leaves the selection, and it wakes no thread")
}
