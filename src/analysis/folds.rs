//! A program can have 100,000 goroutines of a few names, so views show many of one name as one.

use foldhash::HashMap;

use crate::support::units;
use crate::trace::{OsId, ProcessId, Thread, ThreadId, Trace};

/// A pool with a worker for each core is still shown worker by worker.
const MOST_UNFOLDED: usize = 32;

/// Threads of one process and name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fold {
    /// It stands for them all.
    pub(crate) first: ThreadId,
    pub(crate) threads: u64,
    pub(crate) events: u64,
}

/// For so many threads like this one, as in `main.worker (1,000 threads)`.
pub(super) fn label(thread: &Thread, threads: u64) -> String {
    if threads == 1 {
        return thread.label();
    }
    format!("{} ({})", thread.name.as_deref().unwrap_or("unnamed"), units::counted(threads, "thread"))
}

/// The fold of each thread that is in one.
pub(crate) fn folds(trace: &Trace) -> HashMap<ThreadId, Fold> {
    let mut namesakes: HashMap<(ProcessId, Option<&str>), Vec<ThreadId>> = HashMap::default();
    for (id, thread) in trace.catalog().threads() {
        if trace[thread.process].has_light_threads && thread.tid != OsId::Unknown {
            namesakes.entry((thread.process, thread.name.as_deref())).or_default().push(id);
        }
    }
    let mut folds = HashMap::default();
    for threads in namesakes.into_values().filter(|threads| threads.len() > MOST_UNFOLDED) {
        let events = threads.iter().map(|&thread| trace.events_of_thread(thread)).sum();
        let fold = Fold { first: threads[0], threads: threads.len() as u64, events };
        folds.extend(threads.into_iter().map(|thread| (thread, fold)));
    }
    folds
}
