//! Synthetic pids and tids, for what a format can't tell apart or can't write under its own id.

use foldhash::HashSet;

use crate::trace::{OsId, Trace};

/// Far above what an OS hands out, and within the 31 bits that viewers take.
const FIRST: i64 = 2_000_000_000;

/// Endless numbers that no process or thread of the trace has.
pub(super) struct SyntheticIds {
    last: i64,
    taken: HashSet<i128>,
}

impl SyntheticIds {
    pub(super) fn new(trace: &Trace) -> Self {
        let pids = trace.catalog().processes().map(|(_, process)| &process.pid);
        let ids = pids.chain(trace.catalog().threads().map(|(_, thread)| &thread.tid));
        let taken = ids.filter_map(|id| match *id {
            OsId::Number(id) if id >= FIRST.into() => Some(id),
            _ => None,
        });
        Self { last: FIRST, taken: taken.collect() }
    }

    pub(super) fn take(&mut self) -> i64 {
        self.last += 1;
        while self.taken.contains(&self.last.into()) {
            self.last += 1;
        }
        self.last
    }
}
