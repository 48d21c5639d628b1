//! What a trace's metadata declares, in terms that CTF 1.8 and CTF 2 share.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::import::ticks_to_nanos;

/// How deep types may lie in one another, also by way of aliases.
pub(super) const MAX_TYPE_DEPTH: usize = 64;
/// In bits.
const MAX_ALIGNMENT: u64 = 1 << 24;
pub(super) const NANOS_PER_SECOND: u64 = 1_000_000_000;

pub(super) type Name = Arc<str>;
pub(super) type Ranges = Vec<RangeInclusive<i128>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Dialect {
    /// Special fields are known by name, and a name loses one leading underscore when shown.
    #[default]
    Tsdl,
    Json,
}

#[derive(Default)]
pub(super) struct Metadata {
    pub(super) dialect: Dialect,
    /// For numbers that have no byte order of their own.
    pub(super) is_big_endian: bool,
    pub(super) uuid: Option<[u8; 16]>,
    pub(super) environment: Vec<(String, String)>,
    pub(super) packet_header: Option<Arc<Type>>,
    pub(super) clocks: Vec<(Name, Clock)>,
    pub(super) streams: Vec<StreamClass>,
    pub(super) events: Vec<EventClass>,
}

impl Metadata {
    pub(super) fn setting(&self, key: &str) -> Option<&str> {
        self.environment.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
}

#[derive(Default)]
pub(super) struct StreamClass {
    pub(super) id: u64,
    pub(super) clock: Option<Name>,
    pub(super) packet_context: Option<Arc<Type>>,
    pub(super) event_header: Option<Arc<Type>>,
    pub(super) common_context: Option<Arc<Type>>,
}

#[derive(Default)]
pub(super) struct EventClass {
    pub(super) id: u64,
    /// TSDL may leave it out if there is only one.
    pub(super) stream: Option<u64>,
    pub(super) name: String,
    pub(super) namespace: Option<String>,
    /// As LTTng numbers them: syslog's 0 to 6, then eight grades of debug.
    pub(super) log_level: Option<u64>,
    pub(super) context: Option<Arc<Type>>,
    pub(super) payload: Option<Arc<Type>>,
}

#[derive(Clone, Copy)]
pub(super) struct Clock {
    /// Never 0.
    pub(super) frequency: u64,
    pub(super) offset_seconds: i64,
    pub(super) offset_cycles: i128,
    pub(super) is_unix_time: bool,
}

impl Default for Clock {
    fn default() -> Self {
        Self { frequency: NANOS_PER_SECOND, offset_seconds: 0, offset_cycles: 0, is_unix_time: false }
    }
}

impl Clock {
    /// Drops an offset that leaves no room for any time, and says whether it did. The times between
    /// events do not depend on it.
    pub(super) fn drop_absurd_offset(&mut self) -> bool {
        let is_absurd = matches!(self.nanos(0), i64::MIN | i64::MAX);
        if is_absurd {
            *self = Self { frequency: self.frequency, ..Self::default() };
        }
        is_absurd
    }

    /// Nanoseconds from the clock's origin, held at the ends of `i64`.
    #[inline]
    pub(super) fn nanos(&self, cycles: u64) -> i64 {
        let nanos = ticks_to_nanos(self.offset_cycles + i128::from(cycles), self.frequency);
        let offset = i128::from(self.offset_seconds) * i128::from(NANOS_PER_SECOND);
        (nanos + offset).clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }
}

/// The parts of a packet and of an event, in the order in which they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    PacketHeader,
    PacketContext,
    EventHeader,
    CommonContext,
    SpecificContext,
    Payload,
}

/// What a field means to the reader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Special {
    #[default]
    None,
    Clock,
    Magic,
    Uuid,
    StreamClass,
    Stream,
    PacketSize,
    ContentSize,
    EndClock,
    Sequence,
    Discarded,
    Cpu,
    EventClass,
    /// This and the next two tell who wrote the event.
    Pid,
    Tid,
    ThreadName,
    /// This and the next three tell of the thread that the event is about.
    SubjectPid,
    SubjectTid,
    SubjectName,
    SubjectParent,
    /// Why the writer left its CPU.
    State,
}

impl Special {
    pub(super) const COUNT: usize = Self::State as usize + 1;
}

/// Names an earlier field, which gives a length or makes a choice.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Location {
    pub(super) origin: LocationRoot,
    /// `None` steps up to the enclosing structure.
    pub(super) path: Vec<Option<Name>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum LocationRoot {
    Root(Scope),
    Enclosing,
    /// The enclosing structures from the inside out, then the earlier scopes.
    Nearest,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Length {
    Fixed(u64),
    Field(Location),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Notation {
    #[default]
    Decimal,
    Hex,
    Boolean,
    Float,
    /// The labels name bits.
    Flags,
    /// An array of these is text.
    Character,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Number {
    /// `None` for LEB128.
    pub(super) bits: Option<u64>,
    pub(super) is_big_endian: Option<bool>,
    pub(super) is_reversed: bool,
    pub(super) is_signed: bool,
    pub(super) notation: Notation,
    pub(super) labels: Arc<[(Name, Ranges)]>,
    pub(super) special: Special,
    pub(super) clock: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Binary,
    Utf8,
    Wide { unit: usize, is_big_endian: bool },
}

#[derive(Debug, PartialEq)]
pub(super) struct Choice {
    /// `None` if the selector's label of the same name gives them.
    pub(super) ranges: Option<Ranges>,
    pub(super) name: Option<Name>,
    pub(super) content: Arc<Type>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Shape {
    Number(Number),
    /// With no length, it ends at a NUL.
    Bytes {
        length: Option<Length>,
        encoding: Encoding,
        special: Special,
    },
    Struct(Vec<(Name, Arc<Type>)>),
    Array(Length, Arc<Type>),
    /// An optional field is a variant for which no choice need fit.
    Variant {
        selector: Option<Location>,
        choices: Arc<[Choice]>,
        is_optional: bool,
    },
}

#[derive(Debug, PartialEq)]
pub(super) struct Type {
    pub(super) shape: Shape,
    /// In bits; a power of two.
    pub(super) alignment: u64,
    depth: usize,
}

impl Type {
    /// What it holds may raise `alignment`.
    pub(super) fn new(shape: Shape, alignment: u64) -> Result<Arc<Self>, String> {
        if !alignment.is_power_of_two() || alignment > MAX_ALIGNMENT {
            return Err(format!("the alignment {alignment} is no power of two up to {MAX_ALIGNMENT}"));
        }
        let widen = |(alignment, depth): (u64, usize), inner: &Arc<Self>| {
            (alignment.max(inner.alignment), depth.max(inner.depth + 1))
        };
        let (alignment, depth) = match &shape {
            Shape::Number(Number { bits: Some(0), .. }) => return Err("a number has no bits".to_owned()),
            Shape::Number(Number { bits: Some(_), .. }) => (alignment, 1),
            Shape::Number(_) | Shape::Bytes { .. } => (alignment.max(8), 1),
            Shape::Struct(members) => members.iter().map(|member| &member.1).fold((alignment, 1), widen),
            Shape::Array(_, item) => widen((alignment, 1), item),
            Shape::Variant { choices, .. } => (1, choices.iter().map(|it| &it.content).fold((1, 1), widen).1),
        };
        if depth > MAX_TYPE_DEPTH {
            return Err(too_deep());
        }
        Ok(Arc::new(Self { shape, alignment, depth }))
    }

    /// This variant, whose `choices` these are, with another selector.
    pub(super) fn with_selector(&self, selector: Option<Location>, choices: &Arc<[Choice]>) -> Arc<Self> {
        let shape = Shape::Variant { selector, choices: Arc::clone(choices), is_optional: false };
        Arc::new(Self { shape, ..*self })
    }
}

pub(super) fn too_deep() -> String {
    format!("types nest deeper than the limit of {MAX_TYPE_DEPTH}")
}
