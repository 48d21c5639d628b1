//! What an event's phase letter means.

use crate::trace::{Kind, OPCODE_START, OPCODE_STOP, ProviderId, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::formats) enum Phase {
    Begin,
    End,
    Complete,
    /// Also marks, samples, memory dumps and all else that stands alone on its thread.
    Instant,
    Counter,
    AsyncBegin,
    AsyncInstant,
    AsyncEnd,
    /// The older async events, which are grouped by name instead of by category.
    OldAsyncBegin,
    OldAsyncStep,
    OldAsyncEnd,
    FlowStart,
    FlowStep,
    FlowEnd,
    /// An object is created, destroyed, or shown in a snapshot.
    Object,
}

impl Phase {
    /// `None` for metadata (`M`), and for letters that the format does not define.
    pub(in crate::formats) fn of_letter(letter: u8) -> Option<Self> {
        Some(match letter {
            b'B' => Self::Begin,
            b'E' => Self::End,
            b'X' => Self::Complete,
            b'i' | b'I' | b'R' | b'P' | b'V' | b'v' | b'c' | b'(' | b')' | b'=' => Self::Instant,
            b'C' => Self::Counter,
            b'b' => Self::AsyncBegin,
            b'n' => Self::AsyncInstant,
            b'e' => Self::AsyncEnd,
            b'S' => Self::OldAsyncBegin,
            b'T' | b'p' => Self::OldAsyncStep,
            b'F' => Self::OldAsyncEnd,
            b's' => Self::FlowStart,
            b't' => Self::FlowStep,
            b'f' => Self::FlowEnd,
            b'N' | b'O' | b'D' => Self::Object,
            _ => return None,
        })
    }

    /// A kind with the role and opcode of this phase.
    pub(in crate::formats) fn kind(self, provider: ProviderId, name: &str) -> Kind {
        let (role, opcode) = match self {
            Self::Begin | Self::AsyncBegin | Self::OldAsyncBegin => (Role::Begin, OPCODE_START),
            Self::End | Self::AsyncEnd | Self::OldAsyncEnd => (Role::End, OPCODE_STOP),
            Self::Complete => (Role::Complete, 0),
            Self::Counter => (Role::Counter, 0),
            _ => (Role::Instant, 0),
        };
        let mut kind = Kind::new(provider, name);
        (kind.role, kind.opcode) = (role, Some(opcode));
        kind
    }
}
