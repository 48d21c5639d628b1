//! The model that every format is read into and every feature is written against.
//!
//! Events are columns in time order, 20 or 24 bytes each. They point into the small tables of a `Catalog`.
//! Payloads stay with the format's `Source` until asked for, and slices are paired on first use.

mod catalog;
mod columns;
mod counts;
mod diagnostics;
mod event_set;
mod fields;
mod ids;
mod json;
mod kind;
mod part;
mod process;
mod schedule;
mod skip_index;
mod source;
mod stacks;
#[cfg(test)]
pub(crate) mod testing;
mod time;
mod timeline;
mod value;
mod warning_kind;

use std::ops::{Index, Range};
use std::path::PathBuf;
use std::sync::OnceLock;

use foldhash::HashMap;

pub(crate) use self::catalog::Catalog;
pub(crate) use self::columns::{Columns, Locators};
use self::counts::Counts;
pub(crate) use self::diagnostics::{Diagnostics, Warning};
pub(crate) use self::event_set::{EventSet, EventSetBuilder};
pub(crate) use self::fields::Fields;
pub(crate) use self::ids::*;
pub(crate) use self::json::JsonWriter;
pub(crate) use self::kind::{Kind, LEVEL_NAMES, OPCODE_START, OPCODE_STOP, Provider, Role};
use self::part::MergedDecoder;
pub(crate) use self::part::{Part, PartRecord};
pub(crate) use self::process::{OsId, Process, Thread};
pub(crate) use self::schedule::*;
pub(crate) use self::skip_index::{Run, SkipIndex};
pub(crate) use self::source::{ClockReading, Decoder, Source, Whereabouts};
use self::stacks::LazyStacks;
pub(crate) use self::stacks::{
    DebugId, Frame, FrameNames, Function, Module, Sample, Stacks, StacksBuilder, Symbolizer,
};
pub(crate) use self::time::{Nanos, Span, SpanSet};
pub(crate) use self::timeline::*;
pub(crate) use self::value::{Children, Field, Value};
pub(crate) use self::warning_kind::WarningKind;

/// All that a trace holds in memory. Until `Trace::new`, times are nanoseconds from any one origin.
#[derive(Default)]
pub(crate) struct Tables {
    /// The format's name in `info`.
    pub(crate) format: &'static str,
    /// The format's advice for a trace that has no stacks.
    pub(crate) how_to_record_stacks: &'static str,
    pub(crate) events: Columns,
    pub(crate) catalog: Catalog,
    pub(crate) diagnostics: Diagnostics,
    /// Events that the recorder says it dropped.
    pub(crate) lost_events: u64,
    /// Where events are known to be missing, through loss or damage.
    pub(crate) gaps: SpanSet,
    /// The Unix time of the origin, in nanoseconds, if the trace tells.
    pub(crate) wall_clock: Option<i128>,
    /// Events that announce a process's start, which its creator writes, and that process.
    pub(crate) announcements: HashMap<EventId, ProcessId>,
    /// More lines for `info`, such as the OS build, as name and value.
    pub(crate) facts: Vec<(String, String)>,
    /// The files on disk that were read, archives among them.
    pub(crate) files: Vec<PathBuf>,
}

impl Tables {
    /// Moves every time, holding it within `0..=Nanos::MAX`.
    pub(crate) fn shift(&mut self, by: i128) {
        let shift = |time: Nanos| (i128::from(time) + by).clamp(0, Nanos::MAX.into()) as Nanos;
        if self.events.times.last().is_some_and(|&last| i128::from(last) + by > Nanos::MAX.into()) {
            self.diagnostics.report(WarningKind::TimeOutOfRange, 1, 0, |_| {
                "the trace spans more than 292 years; later times are shown as that limit".to_owned()
            });
        }
        match Nanos::try_from(by) {
            Ok(0) => {}
            Ok(by) => self.events.times.iter_mut().for_each(|time| *time = time.saturating_add(by)),
            Err(_) => self.events.times.iter_mut().for_each(|time| *time = shift(*time)),
        }
        self.gaps = self.gaps.spans().iter().map(|gap| Span::new(shift(gap.start), shift(gap.end))).collect();
        self.catalog.map_times(shift);
        self.wall_clock = self.wall_clock.map(|unix| unix.saturating_sub(by));
    }
}

pub(crate) struct Trace {
    tables: Tables,
    parts: Vec<PartRecord>,
    events_by_part: OnceLock<Vec<Vec<EventId>>>,
    counts: OnceLock<Counts>,
    schedule: OnceLock<Schedule>,
    timeline: OnceLock<Timeline>,
    stacks: LazyStacks,
    /// Whether a timeline that is ready must answer everything at once.
    is_interactive: bool,
}

impl Trace {
    /// Moves the origin of all times to the earliest event.
    pub(crate) fn new(mut tables: Tables, mut parts: Vec<PartRecord>) -> Self {
        let shift = -i128::from(tables.events.times.first().copied().unwrap_or(0));
        tables.shift(shift);
        parts.iter_mut().for_each(|part| part.shift += shift);
        let (events_by_part, counts, schedule, timeline) = Default::default();
        let trace = Self {
            tables,
            parts,
            stacks: LazyStacks::default(),
            is_interactive: false,
            events_by_part,
            counts,
            schedule,
            timeline,
        };
        trace.parts().for_each(|part| part.source().report(part));
        trace
    }

    pub(crate) fn format(&self) -> &'static str {
        self.tables.format
    }

    pub(crate) fn len(&self) -> usize {
        self.tables.events.len()
    }

    /// For scans. `time`, `kind_of` and the like read single events.
    #[inline]
    pub(crate) fn events(&self) -> &Columns {
        &self.tables.events
    }

    #[inline]
    pub(crate) fn catalog(&self) -> &Catalog {
        &self.tables.catalog
    }

    pub(crate) fn diagnostics(&self) -> &Diagnostics {
        &self.tables.diagnostics
    }

    pub(crate) fn lost_events(&self) -> u64 {
        self.tables.lost_events
    }

    pub(crate) fn gaps(&self) -> &SpanSet {
        &self.tables.gaps
    }

    pub(crate) fn facts(&self) -> &[(String, String)] {
        &self.tables.facts
    }

    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.tables.files
    }

    /// The Unix time of `time`, in nanoseconds.
    pub(crate) fn wall_clock(&self, time: Nanos) -> Option<i128> {
        self.tables.wall_clock?.checked_add(time.into())
    }

    /// The process whose start this event announces.
    pub(crate) fn announced_process(&self, event: EventId) -> Option<ProcessId> {
        self.tables.announcements.get(&event).copied()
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
        self.events().locators.get(event.index())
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

    /// Without the events that only list what the process has loaded.
    pub(crate) fn events_beside_rundown(&self, process: ProcessId) -> u64 {
        self.counts().beside_rundown[process.index()].into()
    }

    pub(crate) fn decoder(&self) -> Box<dyn Decoder + '_> {
        match &self.parts[..] {
            [only] => only.source.decoder(Part { trace: self, id: PartId::new(0) }),
            _ => Box::new(MergedDecoder::new(self)),
        }
    }

    pub(crate) fn for_each_payload(&self, events: &[EventId], mut visit: impl FnMut(&Fields)) {
        let (mut decoder, mut fields) = (self.decoder(), Fields::default());
        for &event in events {
            fields.clear();
            decoder.fields(event, &mut fields);
            visit(&fields);
        }
    }

    pub(crate) fn parts(&self) -> impl ExactSizeIterator<Item = Part<'_>> {
        (0..self.parts.len()).map(|index| Part { trace: self, id: PartId::new(index) })
    }

    #[inline]
    pub(crate) fn part_of(&self, event: EventId) -> Part<'_> {
        Part { trace: self, id: self[self.kind_of(event)].part }
    }

    /// Slices, counters and flows. The first call pairs the whole trace, and others wait for it.
    pub(crate) fn timeline(&self) -> &Timeline {
        self.timeline.get_or_init(|| {
            let mut builder = TimelineBuilder::new(self);
            self.parts().for_each(|part| part.source().pair(part, &mut builder));
            let timeline = builder.finish();
            if self.is_interactive {
                timeline.by_end();
            }
            timeline
        })
    }

    /// For a caller that draws frames, and so must never be the one to build an index.
    pub(crate) fn interactive(self) -> Self {
        Self { is_interactive: true, ..self }
    }

    /// For those that must not wait.
    pub(crate) fn timeline_if_ready(&self) -> Option<&Timeline> {
        self.timeline.get()
    }

    /// Each thread's states. The first call reads all scheduler events, and others wait for it.
    pub(crate) fn schedule(&self) -> &Schedule {
        self.schedule.get_or_init(|| Schedule::build(self))
    }

    // No rayon in a `OnceLock`: a worker that steals a job which needs the same value would deadlock.
    fn counts(&self) -> &Counts {
        self.counts.get_or_init(|| Counts::of(self.events(), self.catalog()))
    }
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
