//! The words of the language. Parsing, messages and completion all read these tables.

use std::borrow::Cow;
use std::fmt;

use super::quoting;
use crate::trace::{LEVEL_NAMES, OPCODE_START, OPCODE_STOP};

pub(super) const NOT: &str = "Not";
/// Stands for every event, so that its opposite can be written too.
pub(super) const EVERYTHING: &str = "*";
pub(super) const PAYLOAD_PREFIX: &str = "Payload.";
/// Where an event's context has its CPU.
pub(super) const CPU_KEY: &str = "cpu";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Joiner {
    #[default]
    And,
    Or,
}

impl Joiner {
    pub(super) fn named(word: &str) -> Option<Self> {
        let spellings = [("And", Self::And), ("&&", Self::And), ("Or", Self::Or), ("||", Self::Or)];
        look_up(spellings, word)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::And => "And",
            Self::Or => "Or",
        }
    }

    pub(crate) fn other(self) -> Self {
        match self {
            Self::And => Self::Or,
            Self::Or => Self::And,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Field {
    ProcessName,
    ProcessId,
    ProviderName,
    ProviderGuid,
    EventName,
    EventId,
    Level,
    Opcode,
    ThreadId,
    Payload,
    Time,
    Duration,
    Region,
    ThreadName,
    Cpu,
    /// The name of any frame.
    Stack,
    /// The name of the slice that these steps reach from the event's own.
    SliceName(Cow<'static, [Step]>),
    /// `Payload.NAME`.
    PayloadPath(String),
    /// What a bare word searches: names and the payload.
    Anywhere,
}

/// From one slice to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Parent,
    FlowSource,
}

/// In the order of `Step`.
pub(super) const STEPS: [(&str, Step); 2] = [("Parent", Step::Parent), ("FlowSource", Step::FlowSource)];

/// The first this many of `FIELDS` are never a search. The others are fields only before an operator,
/// since they were ordinary words once, and saved queries may search for them.
pub(super) const RESERVED: usize = 13;

/// Each field that has a fixed name, with what it is.
pub(super) static FIELDS: [(&str, Field, &str); 19] = [
    ("EventName", Field::EventName, "event name"),
    ("ProviderName", Field::ProviderName, "provider or category"),
    ("ProcessName", Field::ProcessName, "process image name"),
    ("Payload", Field::Payload, "all payload fields as text"),
    ("Duration", Field::Duration, "length of the event's slice"),
    ("Time", Field::Time, "time since the first event"),
    ("Region", Field::Region, "region that the event is in"),
    ("Level", Field::Level, "level name or number"),
    ("Opcode", Field::Opcode, "opcode name or number"),
    ("ProcessId", Field::ProcessId, "pid"),
    ("ThreadId", Field::ThreadId, "tid"),
    ("EventId", Field::EventId, "event id"),
    ("ProviderGuid", Field::ProviderGuid, "provider GUID"),
    ("ThreadName", Field::ThreadName, "thread name"),
    ("Cpu", Field::Cpu, "CPU that wrote the event"),
    ("Stack", Field::Stack, "any function on the call stack"),
    ("SliceName", Field::SliceName(Cow::Borrowed(&[])), "name of the event's slice"),
    ("Parent", Field::SliceName(Cow::Borrowed(&[Step::Parent])), "slice around the event's"),
    ("FlowSource", Field::SliceName(Cow::Borrowed(&[Step::FlowSource])), "slice that a flow comes from"),
];

impl Field {
    pub(super) fn named(name: &str) -> Option<Self> {
        match strip_prefix_ignoring_case(name, PAYLOAD_PREFIX) {
            Some(path) => (!path.is_empty()).then(|| Self::PayloadPath(path.to_owned())),
            None => {
                look_up(FIELDS.iter().map(|(name, field, _)| (*name, field)), name).cloned().or_else(|| {
                    name.split('.')
                        .map(|step| look_up(STEPS, step))
                        .collect::<Option<_>>()
                        .map(Self::SliceName)
                })
            }
        }
    }

    pub(super) fn is_reserved(&self) -> bool {
        matches!(self, Self::PayloadPath(_)) || FIELDS[..RESERVED].iter().any(|(_, field, _)| field == self)
    }

    /// The operators that make sense for it.
    pub(super) fn takes(&self, operator: Operator) -> bool {
        match self {
            Self::Time | Self::Duration => !operator.is_textual(),
            Self::ProcessId | Self::ThreadId | Self::EventId | Self::Level | Self::Opcode => true,
            Self::Cpu | Self::PayloadPath(_) => true,
            _ => !operator.is_ordering(),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::PayloadPath(path) = self {
            return write!(f, "{PAYLOAD_PREFIX}{}", quoting::quote_if_needed(path));
        }
        if let Self::SliceName(steps) = self
            && !steps.is_empty()
        {
            return f
                .write_str(&steps.iter().map(|&step| STEPS[step as usize].0).collect::<Vec<_>>().join("."));
        }
        f.write_str(FIELDS.iter().find(|(_, field, _)| field == self).map_or("a search", |(name, ..)| name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Equals,
    Contains,
    StartsWith,
    EndsWith,
    Matches,
    NotEquals,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// Each operator's usual spelling, with what it means. In the order of `Operator`.
pub(super) const OPERATORS: [(&str, Operator, &str); 10] = [
    ("Equals", Operator::Equals, "is"),
    ("Contains", Operator::Contains, "contains"),
    ("StartsWith", Operator::StartsWith, "starts with"),
    ("EndsWith", Operator::EndsWith, "ends with"),
    ("Matches", Operator::Matches, "matches the regular expression"),
    ("!=", Operator::NotEquals, "is not"),
    ("<", Operator::Less, "is less than"),
    ("<=", Operator::AtMost, "is at most"),
    (">", Operator::Greater, "is more than"),
    (">=", Operator::AtLeast, "is at least"),
];

const OTHER_SPELLINGS: [(&str, Operator); 7] = [
    ("=", Operator::Equals),
    ("==", Operator::Equals),
    ("~=", Operator::Contains),
    ("^=", Operator::StartsWith),
    ("$=", Operator::EndsWith),
    ("<>", Operator::NotEquals),
    ("NotEquals", Operator::NotEquals),
];

impl Operator {
    pub(super) fn spellings() -> impl Iterator<Item = (&'static str, Self)> {
        OPERATORS.into_iter().map(|(name, operator, _)| (name, operator)).chain(OTHER_SPELLINGS)
    }

    pub(super) fn named(word: &str) -> Option<Self> {
        look_up(Self::spellings(), word)
    }

    pub(super) fn name(self) -> &'static str {
        OPERATORS[self as usize].0
    }

    pub(super) fn meaning(self) -> &'static str {
        OPERATORS[self as usize].2
    }

    /// Whether it looks for a part of a text.
    pub(super) fn is_textual(self) -> bool {
        matches!(self, Self::Contains | Self::StartsWith | Self::EndsWith | Self::Matches)
    }

    pub(super) fn is_ordering(self) -> bool {
        matches!(self, Self::Less | Self::AtMost | Self::Greater | Self::AtLeast)
    }
}

/// Whether operators such as `<=` are spelled with this character.
pub(super) fn is_symbol(c: char) -> bool {
    matches!(c, '=' | '!' | '<' | '>' | '~' | '^' | '$')
}

/// The opcodes that ETW defines for every provider.
pub(super) const OPCODES: [(&str, u8); 11] = [
    ("Info", 0),
    ("Start", OPCODE_START),
    ("Stop", OPCODE_STOP),
    ("DC_Start", 3),
    ("DC_Stop", 4),
    ("Extension", 5),
    ("Reply", 6),
    ("Resume", 7),
    ("Suspend", 8),
    ("Send", 9),
    ("Receive", 240),
];

pub(super) fn level_named(name: &str) -> Option<u8> {
    look_up(LEVEL_NAMES.into_iter().zip(0..).chain([("Warn", 3), ("Info", 4)]), name)
}

/// ETW's own levels and opcodes go by `Start` as well as `win:Start`.
pub(super) fn without_namespace(name: &str) -> &str {
    strip_prefix_ignoring_case(name, "win:").filter(|rest| !rest.is_empty()).unwrap_or(name)
}

pub(super) fn look_up<'a, T>(table: impl IntoIterator<Item = (&'a str, T)>, word: &str) -> Option<T> {
    table.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|(_, meaning)| meaning)
}

pub(super) fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}
