//! Takes all that a format says of one recording, and makes the model's tables of it.

use std::convert::Infallible;

use foldhash::HashMap;

use super::{GapTracker, Input, ProcessNaming, RawEvents, TaskTracker, TickClock, Writer};
use crate::support::parallel;
use crate::trace::{
    Catalog, Columns, Diagnostics, EventId, Kind, KindId, KindKey, Nanos, ProcessId, Source, Span, Tables,
    ThreadId, WarningKind, WriterId,
};

/// Tests need pieces that their few events cross.
const EVENTS_PER_PIECE: usize = if cfg!(test) { 1 << 6 } else { 1 << 16 };

/// Times here are nanoseconds from any one origin; only those of rows may still be ticks.
#[derive(Default)]
pub(crate) struct Importer {
    /// For providers. Kinds go through `add_kind`, and processes and threads through `tasks`.
    pub(crate) catalog: Catalog,
    pub(crate) tasks: TaskTracker,
    pub(crate) process_naming: ProcessNaming,
    pub(crate) gaps: GapTracker,
    pub(crate) diagnostics: Diagnostics,
    /// Set if the times of rows are ticks.
    pub(crate) clock: Option<TickClock>,
    /// The Unix time of the origin, in nanoseconds, if the recording tells.
    pub(crate) wall_clock: Option<i128>,
    /// Events that the recorder says it dropped.
    pub(crate) lost_events: u64,
    /// Set if writers choose pids and tids freely, so that 0 does not mean idle.
    pub(crate) has_no_kernel_ids: bool,
    /// More lines for `info`, such as the OS build, as name and value.
    pub(crate) facts: Vec<(String, String)>,
    kinds: Vec<Option<KindId>>,
    announcements: Vec<(Nanos, u64, ProcessId)>,
}

/// One part of a trace, ready to be merged.
pub(crate) struct Imported {
    /// What its warnings are headed with, if the trace has other parts.
    pub(crate) name: String,
    pub(crate) tables: Tables,
    pub(crate) source: Box<dyn Source>,
    /// Files of any format that lie inside this one. They are loaded as further parts.
    pub(crate) embedded: Vec<Embedded>,
    /// It was such a file, and shares a clock with the part before it.
    pub(crate) is_embedded: bool,
    /// What to add to its times to get those of the shared clock.
    pub(crate) clock_offset: Nanos,
}

pub(crate) struct Embedded {
    /// For messages.
    pub(crate) name: String,
    pub(crate) input: Input,
}

impl Imported {
    pub(crate) fn new(tables: Tables, source: impl Source + 'static) -> Self {
        let (name, embedded) = Default::default();
        Self { name, tables, source: Box::new(source), embedded, is_embedded: false, clock_offset: 0 }
    }
}

impl Importer {
    /// Says what the rows with this key are. Keys should be dense, and every one in use needs a kind.
    pub(crate) fn add_kind(&mut self, key: KindKey, mut kind: Kind) {
        kind.key = key;
        self.kinds.resize(self.kinds.len().max(key.index() + 1), None);
        self.kinds[key.index()] = Some(self.catalog.add_kind(kind));
    }

    #[inline]
    pub(crate) fn has_kind(&self, key: KindKey) -> bool {
        self.kinds.get(key.index()).is_some_and(Option::is_some)
    }

    /// The event at this time and locator tells that `process` starts. Calls come in time order.
    pub(crate) fn announce(&mut self, time: Nanos, locator: u64, process: ProcessId) {
        self.announcements.push((time, locator, process));
    }

    /// `writers` has what each `WriterId` of the events stands for.
    pub(crate) fn finish(mut self, events: RawEvents, writers: &[Writer]) -> Tables {
        let Columns { mut times, kinds, threads, locators } = events;
        self.tasks.learn_from(writers);
        let threads = match self.clock {
            Some(clock) => assign(&mut self.tasks, &mut times, threads, writers, |ticks| clock.nanos(ticks)),
            None => assign(&mut self.tasks, &mut times, threads, writers, |time| time),
        };
        let events = Columns { times, kinds: self.kind_ids(kinds), threads, locators };

        let whole =
            events.times.first().zip(events.times.last()).map(|(&first, &last)| Span::new(first, last));
        // A span that is too long for a time is reported when its start becomes 0.
        let is_clamped = |whole: Span| whole.start == Nanos::MIN || whole.end == Nanos::MAX;
        if whole.is_some_and(|whole| is_clamped(whole) && whole.end.checked_sub(whole.start).is_some()) {
            self.diagnostics.report(WarningKind::TimeOutOfRange, 1, 0, |_| {
                "some times lie over 292 years from their clock's origin, and are shown as that limit"
                    .to_owned()
            });
        }
        self.tasks.add_silent_threads();
        self.tasks.describe_threads();
        self.tasks.name_processes(self.process_naming);
        for process in &mut self.tasks.processes {
            process.start = process.start.filter(|&start| whole.is_some_and(|whole| whole.start <= start));
        }
        self.tasks.move_to(&mut self.catalog);
        if !self.has_no_kernel_ids {
            self.catalog.mark_idle_threads();
        }
        Tables {
            format: "",
            how_to_record_stacks: "",
            announcements: find_events(&self.announcements, &events),
            events,
            catalog: self.catalog,
            diagnostics: self.diagnostics,
            lost_events: self.lost_events,
            gaps: whole.map(|whole| self.gaps.finish(whole)).unwrap_or_default(),
            wall_clock: self.wall_clock,
            facts: self.facts,
            files: Vec::new(),
        }
    }

    // Both ways reuse the column's memory, and the first does not even touch it.
    fn kind_ids(&self, keys: Vec<KindKey>) -> Vec<KindId> {
        if self.kinds.iter().enumerate().all(|(key, &kind)| kind == Some(KindId::new(key))) {
            return keys.into_iter().map(KindKey::as_kind).collect();
        }
        keys.into_iter().map(|key| self.kinds[key.index()].expect("a kind for every key in use")).collect()
    }
}

/// Converts the times and finds the threads, in one pass and in place. Each worker remembers the writers
/// that it has met. The others are looked up in time order, which is what numbers the threads.
fn assign(
    tasks: &mut TaskTracker,
    times: &mut [Nanos],
    column: Vec<WriterId>,
    writers: &[Writer],
    nanos: impl Fn(i64) -> Nanos + Sync,
) -> Vec<ThreadId> {
    // Each writer's thread, and the time from which it must be looked up again.
    let unknown = || vec![(ThreadId::new(0), Nanos::MIN); writers.len()];
    let mut current = unknown();
    // Until its thread replaces it, each id is still the number of a writer.
    let mut threads: Vec<ThreadId> = column.into_iter().map(WriterId::as_thread).collect();
    let Ok(()) = parallel::in_order(
        times.chunks_mut(EVENTS_PER_PIECE).zip(threads.chunks_mut(EVENTS_PER_PIECE)),
        || (unknown(), Vec::new()),
        |(known, missed), (times, threads)| {
            for (at, (time, id)) in times.iter_mut().zip(&mut *threads).enumerate() {
                *time = nanos(*time);
                match known[id.index()] {
                    (thread, until) if *time < until => *id = thread,
                    _ => missed.push(at),
                }
            }
            (times, threads)
        },
        |(known, missed), (times, threads)| {
            for at in missed.drain(..) {
                let writer = threads[at].index();
                if times[at] >= current[writer].1 {
                    current[writer] = tasks.resolve(&writers[writer], times[at]);
                }
                (threads[at], known[writer]) = (current[writer].0, current[writer]);
            }
            Ok::<_, Infallible>(())
        },
    );
    threads
}

fn find_events(wanted: &[(Nanos, u64, ProcessId)], events: &Columns) -> HashMap<EventId, ProcessId> {
    let mut found = HashMap::default();
    for together in wanted.chunk_by(|a, b| a.0 == b.0) {
        let time = together[0].0;
        let by_locator: HashMap<u64, ProcessId> = together.iter().map(|it| (it.1, it.2)).collect();
        let first = events.times.partition_point(|&other| other < time);
        for at in (first..events.len()).take_while(|&at| events.times[at] == time) {
            found.extend(by_locator.get(&events.locators.get(at)).map(|&it| (EventId::new(at), it)));
        }
    }
    found
}
