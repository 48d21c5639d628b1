//! Finds atrace's markers in kernel events: as text, or as the fields of a driver's own event.

use super::event;
use crate::formats::perfetto::tables::FTRACE;
use crate::formats::perfetto::wire::{Reader, Wire};
use crate::formats::trace_event::{Marker, Phase};

impl<'a> Marker<'a> {
    /// Whether ftrace events of this field number can be markers.
    pub(in crate::formats::perfetto) fn can_be_in(field: u32) -> bool {
        matches!(field, event::PRINT | event::ZERO)
            || FTRACE.get(&field).is_some_and(|schema| schema.name.ends_with("tracing_mark_write"))
    }

    #[inline]
    pub(in crate::formats::perfetto) fn parse(field: u32, payload: Reader<'a>) -> Option<Self> {
        match field {
            event::PRINT => Self::from_text(payload.bytes(2)?),
            _ => Self::from_fields(field, payload),
        }
    }

    /// Each driver numbers the fields in its own way, but they name them alike.
    fn from_fields(field: u32, payload: Reader<'a>) -> Option<Self> {
        let schema = FTRACE.get(&field)?;
        let (mut marker, mut event_type, mut begins, mut value) =
            (Self::new(Phase::End, None, b""), 0, None, 0);
        for (number, wire) in payload {
            match (schema.member(number).map(|member| &*member.name), wire) {
                (Some("name" | "trace_name" | "func_name"), Wire::Bytes(name)) => marker.name = name,
                (Some("pid"), Wire::Varint(pid)) => marker.pid = Some(pid.cast_signed()),
                (Some("flag" | "type" | "trace_type"), Wire::Varint(found)) => event_type = found,
                (Some("trace_begin"), Wire::Varint(flag)) => begins = Some(flag != 0),
                (Some("value"), Wire::Varint(found)) => value = found.cast_signed(),
                _ => {}
            }
        }
        match (u8::try_from(event_type).ok()?, begins) {
            (1 | b'B', _) | (0, Some(true)) => Some(Self { phase: Phase::Begin, ..marker }),
            (2 | b'E', _) | (0, Some(false)) => Some(marker),
            (4 | b'C', _) => Some(Self { phase: Phase::Counter, value: Some(value as f64), ..marker }),
            _ => None,
        }
    }
}
