//! The rules of a real-time OS, for every format that records one.
//!
//! A recording is one process, and each task and each interrupt service routine (ISR) is a thread. A
//! format lists its events core by core, and says what each one does. The `tracker` then follows all
//! cores in time order, to find whose each event is, the schedule and the slices.

mod objects;
pub(crate) mod printf;
mod source;
#[cfg(test)]
pub(crate) mod testing;
mod tracker;

use std::borrow::Cow;

pub(crate) use self::objects::{Key, NameTable, Names};
use self::source::RtosSource;
use self::tracker::Tracker;
use super::{Imported, Importer, Input, LoadError, RawEvents, TickClock, Writer, merge_columns};
use crate::support::progress::Progress;
use crate::support::units::{self, counted};
use crate::trace::{Fields, KindKey, OsId, Thread, WarningKind, WriterId};

/// A recording is held in memory, where it is smaller than its events' columns.
const MAX_LEN: u64 = 2_000_000_000;
pub(crate) const MAX_CORES: usize = 16;
const ASSUMED_FREQUENCY: u64 = 1_000_000;

/// A locator is the core, this flag, and the format's own place.
const AFTER_LOSS: u64 = 1 << 55;
const CORE_SHIFT: u32 = 56;

/// What an event does on its core.
pub(crate) enum Action<'a> {
    Name(Key, Cow<'a, str>),
    Create(Key),
    /// With the name that it had, if only this event tells.
    Delete(Key, Option<Cow<'a, str>>),
    /// The task runs, and every ISR is over.
    Switch(Key),
    /// What another core is running.
    SwitchCore(u8, Key),
    /// The core has no task from now on. If one is given, only if that is the core's.
    Leave(Option<Key>),
    /// The core has nothing to run, so its task must be waiting.
    Idle,
    Wake(Key),
    /// The task, or else the core's, waits as soon as it is off its core.
    Block {
        task: Option<Key>,
        reason: Reason<'a>,
    },
    /// The call that was about to block has returned.
    Unblock,
    /// The wake-ups that follow at once are the OS timer's, although its ISR is not recorded.
    Tick,
    IsrEnter(Key),
    IsrExit,
    /// The ISRs that interrupted this one are over.
    IsrResume(Key),
    /// A call that an `EndCall` of the same number may close. A wait inside it is for its object.
    Call(u32, Reason<'a>),
    EndCall(u32),
    /// A slice that is named after an object, and closed by the next `End` of the same `pair`.
    Begin {
        name: Key,
        pair: (Key, u64),
    },
    End((Key, u64)),
    Count(Key, f64),
}

/// What a task waits for, as in `mutex` and the mutex.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reason<'a> {
    pub(crate) what: &'a str,
    pub(crate) object: Option<Key>,
}

/// A format's reader of single events, each known by its kind and the place that `RtosImporter::push` got.
pub(crate) trait Recording: Send + Sync + 'static {
    fn actions<'a>(&'a self, kind: KindKey, place: u64, into: &mut Vec<Action<'a>>);

    fn fields(&self, kind: KindKey, place: u64, names: Names<'_>, into: &mut Fields);

    /// Whether `task`, which gave way to `next` with no `Action::Block`, may have blocked all the same.
    /// If so, a wake-up before it runs again shows that it did.
    fn may_have_blocked(&self, task: Key, next: Option<Key>) -> bool;
}

#[derive(Default)]
pub(crate) struct RtosImporter {
    /// For kinds, facts and warnings.
    pub(crate) importer: Importer,
    pub(crate) names: NameTable,
    pub(crate) process_name: Option<String>,
    /// Ticks per second; 0 if the recording does not say.
    pub(crate) frequency: u64,
    cores: [RawEvents; MAX_CORES],
    has_lost: [bool; MAX_CORES],
}

/// All of a file, if it is within the limit with the `held` bytes that were read before it.
pub(crate) fn read_whole(input: &Input, held: usize) -> Result<Vec<u8>, LoadError> {
    if input.len().saturating_add(held as u64) > MAX_LEN {
        let limit = units::bytes(MAX_LEN);
        return Err(LoadError::Unreadable(format!("the recording is larger than the limit of {limit}")));
    }
    Ok(input.read_vec(0, input.len() as usize)?)
}

impl RtosImporter {
    /// Each core's events come in time order. `core` is below `MAX_CORES`.
    #[inline]
    pub(crate) fn push(&mut self, core: u8, ticks: i64, kind: KindKey, place: u64) {
        let flag = if std::mem::take(&mut self.has_lost[usize::from(core)]) { AFTER_LOSS } else { 0 };
        let events = &mut self.cores[usize::from(core)];
        events.times.push(ticks);
        events.kinds.push(kind);
        events.threads.push(WriterId::new(0));
        events.locators.push(u64::from(core) << CORE_SHIFT | flag | place);
    }

    /// Moves the events that a core has so far.
    pub(crate) fn shift(&mut self, core: u8, ticks: i64) {
        self.cores[usize::from(core)].times.iter_mut().for_each(|time| *time = time.saturating_add(ticks));
    }

    /// Events may be missing before the next of this core, or else of every core.
    pub(crate) fn interrupt(&mut self, core: Option<u8>) {
        match core {
            Some(core) => self.has_lost[usize::from(core)] = true,
            None => self.has_lost.fill(true),
        }
    }

    /// The recorder dropped events, as the record at byte `at` tells.
    pub(crate) fn report_lost(&mut self, events: u64, at: usize) {
        self.importer.lost_events = self.importer.lost_events.saturating_add(events);
        self.importer.diagnostics.report(WarningKind::LostEvents, events, at as u64, move |events| {
            let (events, at) = (counted(events, "event"), units::count(at as u64));
            format!("the recorder lost {events}, first near byte {at}; a larger buffer would keep them")
        });
    }

    pub(crate) fn report_skipped(&self, bytes: usize, at: usize) {
        self.importer.diagnostics.report(WarningKind::DamagedBytes, bytes as u64, at as u64, move |bytes| {
            let (bytes, at) = (counted(bytes, "byte"), units::count(at as u64));
            format!("{bytes} could not be read, first at byte {at}; events there are missing or wrong")
        });
    }

    pub(crate) fn report_cut(&self, at: usize) {
        self.importer.diagnostics.report(WarningKind::CutShort, 1, at as u64, move |_| {
            format!("the recording is cut short near byte {}; events are missing", units::count(at as u64))
        });
    }

    pub(crate) fn add_fact(&mut self, name: &str, value: impl Into<String>) {
        self.importer.facts.push((name.to_owned(), value.into()));
    }

    pub(crate) fn finish(
        mut self,
        recording: impl Recording,
        progress: &Progress,
    ) -> Result<Imported, LoadError> {
        if self.frequency == 0 {
            self.importer.diagnostics.report(WarningKind::ClockUnknown, 1, 0, |_| {
                "the recording gives no clock rate; times assume 1 MHz and may be wrong".to_owned()
            });
            self.frequency = ASSUMED_FREQUENCY;
        } else {
            self.add_fact("clock", format!("{} Hz", units::count(self.frequency)));
        }
        let Self { mut importer, names, process_name, frequency, cores, .. } = self;
        let mut events = merge_columns(cores.into_iter().filter(|core| core.len() > 0).collect());
        let clock = TickClock::new(events.times.first().copied().unwrap_or(0), frequency);
        let (mut tracker, mut actions) = (Tracker::new(&recording, names), Vec::new());
        progress.start("following tasks", events.len() as u64);
        for index in 0..events.len() {
            if index % (1 << 16) == 0 {
                progress.advance((events.len() - index).min(1 << 16) as u64)?;
            }
            let (time, locator) = (clock.nanos(events.times[index]), events.locators.get(index));
            let before = tracker.arrive(index, core_of(locator), time);
            if locator & AFTER_LOSS != 0 && before.is_some() {
                importer.gaps.add(before, Some(time));
                tracker.forget();
            }
            recording.actions(events.kinds[index], place_of(locator), &mut actions);
            events.threads[index] = WriterId::new(tracker.apply(actions.drain(..)));
            events.times[index] = time;
        }
        let (activity, threads) = tracker.finish();

        let process = importer.tasks.process_at(&OsId::number(1), 0);
        importer.tasks[process].name = process_name;
        importer.tasks[process].threads_title = Some("Tasks and interrupts");
        let add = |(index, thread): (usize, tracker::FoundThread)| {
            let tid = if thread.is_scheduled { tid_of(index) } else { OsId::Unknown };
            let thread = Thread { name: Some(thread.name), end: thread.end, ..Thread::new(process, tid) };
            Writer::Thread(importer.tasks.add_thread(thread))
        };
        let writers: Vec<Writer> = threads.into_iter().enumerate().map(add).collect();
        let source = RtosSource { recording, activity, threads: writers.len() };
        Ok(Imported::new(importer.finish(events, &writers), source))
    }
}

/// An RTOS knows tasks by address and ISRs by a number that each core repeats, so threads are counted.
fn tid_of(thread: usize) -> OsId {
    OsId::number(thread as u64)
}

fn core_of(locator: u64) -> u8 {
    (locator >> CORE_SHIFT) as u8
}

fn place_of(locator: u64) -> u64 {
    locator & (AFTER_LOSS - 1)
}
