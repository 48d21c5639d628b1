//! All that the scan gathers from a file. Events still have their own clocks' times, and point at
//! types and contexts, because what those stand for can be said anywhere in the file.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::chunk::{Chunk, Locator};
use super::clocks::Snapshots;
use super::counters::Sample;
use super::frames::StartedFrames;
use super::ftrace::{Compact, DescribedEvents};
use super::kinds::EventType;
use super::losses::{Issue, Losses};
use super::recent_kinds::RecentKinds;
use super::schedule::SchedulerNotes;
use super::stacks::StackHints;
use super::stats::GpuCounters;
use super::strings::{Generation, StringId, Strings};
use super::tasks::{Tasks, When};
use super::tracks::Descriptors;
use crate::import::Row;
use crate::support::interner::Interner;
use crate::trace::{KindKey, Nanos, WriterId};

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
pub(super) struct EventContext {
    pub(super) clock: u32,
    pub(super) generation: Generation,
    pub(super) place: Place,
}

impl EventContext {
    /// For an event that gives its own ids, and uses nothing that is interned.
    pub(super) fn of_task(clock: u32, pid: Option<i64>, tid: Option<i64>) -> Self {
        let place = Place::Task { pid: pid.map(|pid| pid as i32), tid };
        Self { clock, generation: Generation::default(), place }
    }
}

#[derive(Default)]
pub(super) struct Findings {
    /// In the order of the file. Kinds index `types`, and writers index `contexts`.
    pub(super) batches: Vec<Vec<Row>>,
    pub(super) types: Interner<EventType>,
    pub(super) recent_kinds: RecentKinds,
    pub(super) contexts: Interner<EventContext>,
    pub(super) latest_context: Option<(EventContext, WriterId)>,
    /// Those before the one that is being scanned.
    pub(super) chunks: Vec<Chunk>,
    /// Where in the file the packet that is being scanned is.
    pub(super) place: u64,
    /// When that packet is, if it is no event.
    pub(super) when: When,
    pub(super) strings: Strings,
    pub(super) snapshots: Snapshots,
    pub(super) descriptors: Descriptors,
    pub(super) tasks: Tasks,
    pub(super) samples: Vec<Sample>,
    pub(super) compact: Vec<Compact>,
    pub(super) described: DescribedEvents,
    pub(super) frames: StartedFrames,
    pub(super) gpu: GpuCounters,
    /// The unit of each `Form::Stat`, by its name.
    pub(super) stat_units: HashMap<StringId, StringId>,
    pub(super) scheduler: SchedulerNotes,
    pub(super) losses: Losses,
    pub(super) stacks: StackHints,
    /// How many packets of each field number were not read.
    pub(super) unread: BTreeMap<u32, u64>,
    pub(super) system: Option<String>,
}

impl Findings {
    #[inline]
    pub(super) fn kind(&mut self, event_type: EventType) -> KindKey {
        KindKey::new(self.types.intern(event_type))
    }

    #[inline]
    pub(super) fn add(&mut self, time: Nanos, kind: KindKey, context: EventContext, locator: Locator) {
        let writer = match self.latest_context {
            Some((latest, writer)) if latest == context => writer,
            _ => self.latest_context.insert((context, WriterId::new(self.contexts.intern(context)))).1,
        };
        let row = Row { time, kind, writer, locator: locator.0 };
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

    pub(super) fn event_count(&self) -> usize {
        self.batches.last().map_or(0, |last| (self.batches.len() - 1) * BATCH_ROWS + last.len())
    }

    /// Counts an issue of the packet that is being scanned.
    pub(super) fn count(&mut self, issue: Issue, count: u64) {
        self.losses.count(issue, count, self.place);
    }
}
