//! What one thread makes of a run of entries, before it is known that the run is part of the trace.
//!
//! Names and ids are numbered by their raw bytes, so nothing is decoded or allocated for an event
//! that is like an earlier one.

use std::sync::Arc;

use foldhash::HashMap;

use super::entry::{Entry, Key};
use super::raw::Raw;
use crate::formats::trace_event::Phase;
use crate::trace::{KindId, Nanos, OsId, ThreadId};

const DURATION_BITS: u32 = 24;
pub(super) const MAX_FILE_LEN: u64 = u64::MAX >> DURATION_BITS;

/// An event's offset and, if that is all that pairing needs of it and it fits, its duration.
/// That spares most events a second reading.
#[derive(Clone, Copy)]
pub(super) struct Locator(pub(super) u64);

impl Locator {
    const NONE: u64 = (1 << DURATION_BITS) - 1;

    fn new(offset: u64, duration: Option<Nanos>) -> Self {
        Self(offset << DURATION_BITS | duration.map_or(Self::NONE, |it| (it as u64).min(Self::NONE)))
    }

    pub(super) fn offset(self) -> u64 {
        self.0 >> DURATION_BITS
    }

    pub(super) fn duration(self) -> Option<Nanos> {
        Some(self.0 & Self::NONE).filter(|&bits| bits != Self::NONE).map(|bits| bits as Nanos)
    }
}

/// Numbers each distinct list of `N` raw values, and remembers the trace's `Id` for it.
pub(super) struct Interner<const N: usize, Id> {
    numbers: HashMap<Arc<[u8]>, u32>,
    known: Vec<(Arc<[u8]>, Option<Id>)>,
    joined: Vec<u8>,
}

impl<const N: usize, Id> Default for Interner<N, Id> {
    fn default() -> Self {
        Self { numbers: HashMap::default(), known: Vec::new(), joined: Vec::new() }
    }
}

impl<const N: usize, Id: Copy> Interner<N, Id> {
    /// Zeros part the values, since the scanner lets none into a string or a word.
    #[inline]
    fn number(&mut self, values: [Raw<'_>; N]) -> u32 {
        self.joined.clear();
        for value in values {
            self.joined.extend_from_slice(value.0);
            self.joined.push(0);
        }
        self.numbers.get(self.joined.as_slice()).copied().unwrap_or_else(|| {
            let (joined, number) = (Arc::<[u8]>::from(self.joined.as_slice()), self.known.len() as u32);
            self.numbers.insert(Arc::clone(&joined), number);
            self.known.push((joined, None));
            number
        })
    }

    /// `resolve` is asked once for each number.
    #[inline]
    pub(super) fn id(&mut self, number: u32, resolve: impl FnOnce([Raw<'_>; N]) -> Id) -> Id {
        let (joined, id) = &mut self.known[number as usize];
        *id.get_or_insert_with(|| {
            let mut values = joined.split(|&byte| byte == 0);
            resolve([(); N].map(|()| Raw(values.next().unwrap_or_default())))
        })
    }
}

pub(super) struct Found {
    pub(super) time: Option<Nanos>,
    pub(super) sort: u32,
    pub(super) writer: u32,
    pub(super) locator: Locator,
}

pub(super) enum Setting {
    ProcessName(String),
    ProcessLabels(String),
    ProcessOrder(i64),
    ThreadName(String),
    ThreadOrder(i64),
}

pub(super) struct Metadata {
    pub(super) pid: OsId,
    pub(super) tid: OsId,
    pub(super) setting: Setting,
}

/// What can be wrong with an entry that is good JSON.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flaw {
    NoPhase,
    UnknownPhase,
    NoTime,
    NoDuration,
}

pub(super) struct Tally {
    pub(super) flaw: Flaw,
    pub(super) count: u64,
    pub(super) first_offset: u64,
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) events: Vec<Found>,
    pub(super) metadata: Vec<Metadata>,
    /// With those of no use here.
    pub(super) metadata_entries: u64,
    pub(super) flaws: Vec<Tally>,
    /// Phase, name, category and colour.
    pub(super) sorts: Interner<4, KindId>,
    /// Pid and tid.
    pub(super) writers: Interner<2, ThreadId>,
}

impl Batch {
    /// Keeps the numbers.
    pub(super) fn clear(&mut self) {
        self.events.clear();
        self.metadata.clear();
        self.metadata_entries = 0;
        self.flaws.clear();
    }

    #[inline]
    pub(super) fn add(&mut self, entry: &Entry<'_>, offset: u64) {
        let letter = match entry.letter() {
            Some(b'M') => return self.add_metadata(entry),
            Some(letter) => letter,
            None if entry.has_members => return self.note(Flaw::NoPhase, offset),
            None => return,
        };
        let time = entry[Key::Time].nanos();
        let (letter, phase) = match Phase::of_letter(letter) {
            Some(phase) if time.is_some() => (letter, phase),
            _ => {
                self.note(if time.is_some() { Flaw::UnknownPhase } else { Flaw::NoTime }, offset);
                (b'i', Phase::Instant)
            }
        };
        let duration = match phase {
            Phase::Complete => duration_of(entry).or_else(|| {
                self.note(Flaw::NoDuration, offset);
                None
            }),
            Phase::Begin | Phase::End | Phase::Instant | Phase::Object => Some(0),
            _ => None,
        };
        let locator = Locator::new(offset, duration.filter(|_| entry[Key::BindId].is_missing()));
        let sort =
            self.sorts.number([Raw(&[letter]), entry[Key::Name], entry[Key::Category], entry[Key::Color]]);
        let writer = self.writers.number([entry[Key::Pid], entry[Key::Tid]]);
        self.events.push(Found { time, sort, writer, locator });
    }

    fn add_metadata(&mut self, entry: &Entry<'_>) {
        self.metadata_entries += 1;
        let argument = |name| entry[Key::Args].member(name);
        let text = |name| Some(argument(name).text().into_owned()).filter(|text| !text.is_empty());
        let order = || argument("sort_index").integer()?.try_into().ok();
        let setting = match entry[Key::Name].bare() {
            b"process_name" => text("name").map(Setting::ProcessName),
            b"process_labels" => text("labels").map(Setting::ProcessLabels),
            b"process_sort_index" => order().map(Setting::ProcessOrder),
            b"thread_name" => text("name").map(Setting::ThreadName),
            b"thread_sort_index" => order().map(Setting::ThreadOrder),
            _ => None,
        };
        let addressed =
            |setting| Metadata { pid: entry[Key::Pid].os_id(), tid: entry[Key::Tid].os_id(), setting };
        self.metadata.extend(setting.map(addressed));
    }

    #[cold]
    fn note(&mut self, flaw: Flaw, offset: u64) {
        match self.flaws.iter_mut().find(|tally| tally.flaw == flaw) {
            Some(tally) => tally.count += 1,
            None => self.flaws.push(Tally { flaw, count: 1, first_offset: offset }),
        }
    }
}

/// Writers mark an unfinished slice by leaving `dur` out, or by making it negative.
#[inline]
pub(super) fn duration_of(entry: &Entry<'_>) -> Option<Nanos> {
    entry[Key::Duration].nanos().filter(|&duration| duration >= 0)
}
