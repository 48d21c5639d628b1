//! The model that every format is read into and every feature is written against.
//!
//! Events are columns in time order, 24 bytes each. They point into the small tables of a `Catalog`.
//! Payloads stay with the format's `Source` until asked for, and slices are paired on first use.

mod catalog;
mod diagnostics;
mod event_set;
mod fields;
mod ids;
mod kind;
mod process;
mod skip_index;
mod source;
mod store;
#[cfg(test)]
pub(crate) mod testing;
mod time;
mod timeline;
mod value;

use std::ops::{Index, Range};
use std::sync::OnceLock;

use foldhash::HashMap;

pub(crate) use self::catalog::Catalog;
pub(crate) use self::diagnostics::{Diagnostics, Warning};
pub(crate) use self::event_set::{EventSet, EventSetBuilder};
pub(crate) use self::fields::Fields;
pub(crate) use self::ids::*;
pub(crate) use self::kind::{Kind, LEVEL_NAMES, OPCODE_START, OPCODE_STOP, Provider, Role};
pub(crate) use self::process::{OsId, Process, Thread};
pub(crate) use self::skip_index::{Run, SkipIndex};
pub(crate) use self::source::{Decoder, Scheduling, Source};
pub(crate) use self::store::{Columns, EventStore, Row, TooManyEvents, sort_rows};
pub(crate) use self::time::{Nanos, Span, SpanSet};
pub(crate) use self::timeline::*;
pub(crate) use self::value::{Children, Field, Value};

/// All that a format hands over. Times here are nanoseconds from any one origin.
#[derive(Default)]
pub(crate) struct TraceParts {
    /// The format's name in `info`.
    pub(crate) format: &'static str,
    pub(crate) events: Columns,
    pub(crate) catalog: Catalog,
    pub(crate) diagnostics: Diagnostics,
    /// Events that the recorder says it dropped.
    pub(crate) lost_events: u64,
    /// Where events are known to be missing, through loss or damage.
    pub(crate) gaps: Vec<Span>,
    /// The Unix time of the origin, in nanoseconds, if the trace tells.
    pub(crate) wall_clock: Option<i128>,
    /// Events that announce a process's start, which its creator writes, and that process.
    pub(crate) announcements: HashMap<EventId, ProcessId>,
    /// More lines for `info`, such as the OS build, as name and value.
    pub(crate) facts: Vec<(String, String)>,
}

pub(crate) struct Trace {
    parts: TraceParts,
    source: Box<dyn Source>,
    counts: OnceLock<Counts>,
    timeline: OnceLock<Timeline>,
}

struct Counts {
    by_kind: Vec<u32>,
    by_thread: Vec<u32>,
    by_process: Vec<u32>,
}

impl Trace {
    /// Moves the origin of all times to the earliest event.
    pub(crate) fn new(mut parts: TraceParts, source: Box<dyn Source>) -> Self {
        let origin = parts.events.times.first().copied().unwrap_or(0);
        if parts.events.times.last().is_some_and(|last| last.checked_sub(origin).is_none()) {
            parts.diagnostics.report("time_out_of_range", 1, 0, |_| {
                "the trace spans more than 292 years; later times are shown as that limit".to_owned()
            });
        }
        let rebase = |time: Nanos| time.saturating_sub(origin).max(0);
        if origin != 0 {
            parts.events.times.iter_mut().for_each(|time| *time = rebase(*time));
        }
        for gap in &mut parts.gaps {
            *gap = Span::new(rebase(gap.start), rebase(gap.end));
        }
        let processes = parts.catalog.processes().len();
        for id in (0..processes).map(ProcessId::new) {
            let process = &mut parts.catalog[id];
            (process.start, process.end) = (process.start.map(rebase), process.end.map(rebase));
        }
        parts.wall_clock = parts.wall_clock.map(|unix| unix.saturating_add(origin.into()));
        Self { parts, source, counts: OnceLock::new(), timeline: OnceLock::new() }
    }

    pub(crate) fn format(&self) -> &'static str {
        self.parts.format
    }

    pub(crate) fn len(&self) -> usize {
        self.parts.events.len()
    }

    /// For scans. `time`, `kind_of` and the like read single events.
    #[inline]
    pub(crate) fn events(&self) -> &Columns {
        &self.parts.events
    }

    #[inline]
    pub(crate) fn catalog(&self) -> &Catalog {
        &self.parts.catalog
    }

    pub(crate) fn diagnostics(&self) -> &Diagnostics {
        &self.parts.diagnostics
    }

    pub(crate) fn lost_events(&self) -> u64 {
        self.parts.lost_events
    }

    pub(crate) fn gaps(&self) -> &[Span] {
        &self.parts.gaps
    }

    pub(crate) fn facts(&self) -> &[(String, String)] {
        &self.parts.facts
    }

    /// The Unix time of `time`, in nanoseconds.
    pub(crate) fn wall_clock(&self, time: Nanos) -> Option<i128> {
        self.parts.wall_clock?.checked_add(time.into())
    }

    /// The process whose start this event announces.
    pub(crate) fn announced_process(&self, event: EventId) -> Option<ProcessId> {
        self.parts.announcements.get(&event).copied()
    }

    /// From the earliest event to the latest.
    pub(crate) fn span(&self) -> Span {
        Span::new(0, self.events().times.last().copied().unwrap_or(0))
    }

    /// The indexes of the events in `span`, both ends included.
    pub(crate) fn events_in(&self, span: Span) -> Range<usize> {
        let times = &self.events().times;
        let first = times.partition_point(|&time| time < span.start);
        first..first + times[first..].partition_point(|&time| time <= span.end)
    }

    #[inline]
    pub(crate) fn time(&self, event: EventId) -> Nanos {
        self.events().times[event.index()]
    }

    #[inline]
    pub(crate) fn kind_of(&self, event: EventId) -> KindId {
        self.events().kinds[event.index()]
    }

    #[inline]
    pub(crate) fn thread_of(&self, event: EventId) -> ThreadId {
        self.events().threads[event.index()]
    }

    #[inline]
    pub(crate) fn process_of(&self, event: EventId) -> ProcessId {
        self[self.thread_of(event)].process
    }

    #[inline]
    pub(crate) fn locator(&self, event: EventId) -> u64 {
        self.events().locators[event.index()]
    }

    pub(crate) fn events_of_kind(&self, kind: KindId) -> u64 {
        self.counts().by_kind[kind.index()].into()
    }

    pub(crate) fn events_of_thread(&self, thread: ThreadId) -> u64 {
        self.counts().by_thread[thread.index()].into()
    }

    pub(crate) fn events_of_process(&self, process: ProcessId) -> u64 {
        self.counts().by_process[process.index()].into()
    }

    pub(crate) fn decoder(&self) -> Box<dyn Decoder + '_> {
        self.source.decoder(self)
    }

    /// Slices, counters and flows. The first call pairs the whole trace, and others wait for it.
    pub(crate) fn timeline(&self) -> &Timeline {
        self.timeline.get_or_init(|| {
            let mut builder = TimelineBuilder::new(self);
            self.source.pair(self, &mut builder);
            builder.finish()
        })
    }

    /// For those that must not wait.
    pub(crate) fn timeline_if_ready(&self) -> Option<&Timeline> {
        self.timeline.get()
    }

    // No rayon in a `OnceLock`: a worker that steals a job which needs the same value would deadlock.
    fn counts(&self) -> &Counts {
        self.counts.get_or_init(|| {
            let catalog = self.catalog();
            let by_kind = histogram(&self.events().kinds, KindId::index, catalog.kinds().len());
            let by_thread = histogram(&self.events().threads, ThreadId::index, catalog.threads().len());
            let mut by_process = vec![0; catalog.processes().len()];
            for (id, thread) in catalog.threads() {
                by_process[thread.process.index()] += by_thread[id.index()];
            }
            Counts { by_kind, by_thread, by_process }
        })
    }
}

/// Neighbours are often alike, so they go to different counters and need not wait for one another.
fn histogram<Id: Copy>(ids: &[Id], row: impl Fn(Id) -> usize, rows: usize) -> Vec<u32> {
    let mut counters = vec![[0; 4]; rows];
    let (fours, rest) = ids.as_chunks::<4>();
    let mut count = |ids: &[Id]| ids.iter().enumerate().for_each(|(at, &id)| counters[row(id)][at] += 1);
    fours.iter().for_each(|ids| count(ids));
    count(rest);
    counters.iter().map(|counters| counters.iter().sum()).collect()
}

/// `trace[kind]`, `trace[provider]`, `trace[process]` and `trace[thread]`.
impl<Id> Index<Id> for Trace
where
    Catalog: Index<Id>,
{
    type Output = <Catalog as Index<Id>>::Output;

    #[inline]
    fn index(&self, id: Id) -> &Self::Output {
        &self.catalog()[id]
    }
}
