//! All that the scan gathers from a file. Events still have their own clocks' times, and point at
//! sorts and origins, because what those stand for can be said anywhere in the file.

use std::collections::BTreeMap;

use super::chunk::{Chunk, Locator};
use super::clocks::Snapshots;
use super::counters::Sample;
use super::ftrace::Compact;
use super::kinds::Sort;
use super::losses::{Issue, Losses};
use super::tasks::Tasks;
use super::texts::{Generation, Texts};
use super::tracks::Descriptors;
use crate::support::numbering::Numbering;
use crate::trace::{KindId, Nanos, Row, ThreadId};

const BATCH_ROWS: usize = 1 << 16;

/// Where an event says that it belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Track(u64),
    /// As old writers and legacy events give it.
    Task {
        pid: Option<i32>,
        tid: Option<i64>,
    },
    /// The thread is not known before a CPU's first switch.
    Cpu {
        cpu: u32,
        tid: Option<u32>,
    },
}

/// What many events in a row have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Origin {
    pub(super) clock: u32,
    pub(super) generation: Generation,
    pub(super) place: Place,
}

#[derive(Default)]
pub(super) struct Findings {
    /// In the order of the file. Kinds index `sorts`, and threads index `origins`.
    pub(super) batches: Vec<Vec<Row>>,
    pub(super) sorts: Numbering<Sort>,
    pub(super) origins: Numbering<Origin>,
    /// Those before the one that is being scanned.
    pub(super) chunks: Vec<Chunk>,
    /// Where in the file the packet that is being scanned is.
    pub(super) place: u64,
    pub(super) texts: Texts,
    pub(super) snapshots: Snapshots,
    pub(super) descriptors: Descriptors,
    pub(super) tasks: Tasks,
    pub(super) samples: Vec<Sample>,
    pub(super) compact: Vec<Compact>,
    pub(super) losses: Losses,
    /// How many packets of each field number were not read.
    pub(super) unread: BTreeMap<u32, u64>,
    pub(super) system: Option<String>,
}

impl Findings {
    #[inline]
    pub(super) fn kind(&mut self, sort: Sort) -> KindId {
        KindId::new(self.sorts.number(sort))
    }

    #[inline]
    pub(super) fn add(&mut self, time: Nanos, kind: KindId, origin: Origin, locator: Locator) {
        let row = Row { time, kind, thread: ThreadId::new(self.origins.number(origin)), locator: locator.0 };
        match self.batches.last_mut().filter(|batch| batch.len() < BATCH_ROWS) {
            Some(batch) => batch.push(row),
            None => {
                // A small file needs no full batch.
                let mut batch = Vec::with_capacity(if self.batches.is_empty() { 1 } else { BATCH_ROWS });
                batch.push(row);
                self.batches.push(batch);
            }
        }
    }

    /// Counts an issue of the packet that is being scanned.
    pub(super) fn count(&mut self, issue: Issue, count: u64) {
        self.losses.count(issue, count, self.place);
    }
}
