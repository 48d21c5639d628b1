//! What one thread makes of a run of entries, before it is known that the run is part of the trace.
//!
//! Names and ids are numbered by their raw bytes, so nothing is decoded or allocated for an event
//! that is like an earlier one.

use std::sync::Arc;

use foldhash::HashMap;

use super::entry::{Entry, Key};
use super::raw::{Raw, id_value};
use crate::formats::trace_event::{Event, Id, IdValue, Phase};
use crate::trace::{KindKey, Nanos, OsId, WriterId};

const DETAIL_BITS: u32 = 24;
pub(super) const MAX_FILE_LEN: u64 = u64::MAX >> DETAIL_BITS;

/// An event's offset and, if it fits, the one detail that pairing needs: a duration, or else an id.
/// That spares most events a second reading.
#[derive(Clone, Copy)]
pub(super) struct Locator(pub(super) u64);

impl Locator {
    const NONE: u64 = (1 << DETAIL_BITS) - 1;
    const IS_LOCAL: u64 = 1;
    const BINDS_TO_ENCLOSING: u64 = 2;
    const ID_UNIT: u64 = 4;

    pub(super) fn new(offset: u64, detail: Option<u64>) -> Self {
        Self(offset << DETAIL_BITS | detail.map_or(Self::NONE, |it| it.min(Self::NONE)))
    }

    fn detail_of_id(entry: &Entry<'_>) -> Option<u64> {
        let (id, is_local) = entry.id().filter(|_| entry[Key::Scope].is_missing())?;
        let IdValue::Number(id) = id_value(str::from_utf8(id.bare()).ok()?) else { return None };
        let binding = if entry.binds_to_enclosing() { Self::BINDS_TO_ENCLOSING } else { 0 };
        Some(id.checked_mul(Self::ID_UNIT)? | binding | if is_local { Self::IS_LOCAL } else { 0 })
    }

    pub(super) fn offset(self) -> u64 {
        self.0 >> DETAIL_BITS
    }

    /// The event with its detail, unless that has to be read from the file.
    #[inline]
    pub(super) fn complete(self, event: Event<'_>) -> Option<Event<'_>> {
        let detail = Some(self.0 & Self::NONE).filter(|&bits| bits != Self::NONE)?;
        if !has_id(event.phase) {
            return Some(Event { duration: Some(detail as Nanos), ..event });
        }
        let id =
            Id { value: IdValue::Number(detail / Self::ID_UNIT), is_local: detail & Self::IS_LOCAL != 0 };
        Some(Event { id: Some(id), binds_to_enclosing: detail & Self::BINDS_TO_ENCLOSING != 0, ..event })
    }
}

fn has_id(phase: Phase) -> bool {
    !matches!(phase, Phase::Complete | Phase::Begin | Phase::End | Phase::Instant | Phase::Object)
}

type InDocument<Id> = Option<(u32, Id)>;

/// Numbers each distinct list of `N` raw values, and remembers its `Id` in the latest document.
pub(super) struct RawInterner<const N: usize, Id> {
    numbers: HashMap<Arc<[u8]>, u32>,
    known: Vec<(Arc<[u8]>, InDocument<Id>)>,
    joined: Vec<u8>,
    latest: u32,
}

impl<const N: usize, Id> Default for RawInterner<N, Id> {
    fn default() -> Self {
        Self { numbers: HashMap::default(), known: Vec::new(), joined: Vec::new(), latest: 0 }
    }
}

impl<const N: usize, Id: Copy> RawInterner<N, Id> {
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

    /// As `number`, for values that are mostly those of the call before.
    #[inline]
    fn number_of_repeated(&mut self, values: [Raw<'_>; N]) -> u32 {
        let rest = self.known.get(self.latest as usize).and_then(|(joined, _)| {
            values.iter().try_fold(&**joined, |rest, value| rest.strip_prefix(value.0)?.strip_prefix(&[0]))
        });
        if rest.is_none() {
            self.latest = self.number(values);
        }
        self.latest
    }

    /// `resolve` is asked once for each number and document.
    #[inline]
    pub(super) fn id(&mut self, number: u32, document: u32, resolve: impl FnOnce([Raw<'_>; N]) -> Id) -> Id {
        let (joined, id) = &mut self.known[number as usize];
        id.take_if(|(known_in, _)| *known_in != document);
        let resolved = id.get_or_insert_with(|| {
            let mut values = joined.split(|&byte| byte == 0);
            (document, resolve([(); N].map(|()| Raw(values.next().unwrap_or_default()))))
        });
        resolved.1
    }
}

pub(super) struct ParsedEvent {
    pub(super) time: Option<Nanos>,
    pub(super) kind: u32,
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

/// What can be wrong with an entry that is read all the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flaw {
    NoPhase,
    UnknownPhase,
    NoTime,
    NoDuration,
    Repaired,
}

pub(super) struct Tally {
    pub(super) flaw: Flaw,
    pub(super) count: u64,
    pub(super) first_offset: u64,
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) events: Vec<ParsedEvent>,
    pub(super) metadata: Vec<Metadata>,
    /// With those of no use here.
    pub(super) metadata_entries: u64,
    pub(super) flaws: Vec<Tally>,
    pub(super) has_stacks: bool,
    /// For each time that the recorder says its buffer filled up: when, if it tells.
    pub(super) overflows: Vec<Option<Nanos>>,
    /// Phase, name, category and colour.
    pub(super) kinds: RawInterner<4, KindKey>,
    /// Pid and tid.
    pub(super) writers: RawInterner<2, WriterId>,
}

impl Batch {
    /// Keeps the numbers.
    pub(super) fn clear(&mut self) {
        self.events.clear();
        self.metadata.clear();
        self.metadata_entries = 0;
        self.flaws.clear();
        self.has_stacks = false;
        self.overflows.clear();
    }

    #[inline]
    pub(super) fn add(&mut self, entry: &Entry<'_>, offset: u64) {
        if entry.is_repaired {
            self.note(Flaw::Repaired, offset);
        }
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
        let detail = match phase {
            Phase::Complete => duration_of(entry).map(Nanos::cast_unsigned).or_else(|| {
                self.note(Flaw::NoDuration, offset);
                None
            }),
            Phase::Counter => None,
            _ if has_id(phase) => Locator::detail_of_id(entry),
            _ => Some(0),
        };
        let locator = Locator::new(offset, detail.filter(|_| entry[Key::BindId].is_missing()));
        let kind =
            self.kinds.number([Raw(&[letter]), entry[Key::Name], entry[Key::Category], entry[Key::Color]]);
        let writer = self.writers.number_of_repeated([entry[Key::Pid], entry[Key::Tid]]);
        self.has_stacks |= !(entry[Key::StackFrame].0.is_empty() && entry[Key::Stack].0.is_empty());
        self.events.push(ParsedEvent { time, kind, writer, locator });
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
            b"trace_buffer_overflowed" => return self.overflows.push(argument("overflowed_at_ts").nanos()),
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
