//! The slices and counters that Android's atrace and some drivers write into the kernel's trace.

use super::event;
use crate::formats::perfetto::tables::FTRACE;
use crate::formats::perfetto::wire::{Reader, Wire};
use crate::formats::trace_event::Phase;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::formats::perfetto) struct Marker<'a> {
    pub(crate) phase: Phase,
    pub(crate) pid: Option<i64>,
    pub(crate) name: &'a [u8],
    /// Of async slices, and of instants that are not on their thread.
    pub(crate) track: Option<&'a [u8]>,
    /// Ties an async end to its begin.
    pub(crate) cookie: Option<i64>,
    pub(crate) value: Option<f64>,
}

impl<'a> Marker<'a> {
    /// Whether ftrace events of this field number can be markers.
    pub(crate) fn can_be_in(field: u32) -> bool {
        matches!(field, event::PRINT | event::ZERO)
            || FTRACE.get(&field).is_some_and(|schema| schema.name.ends_with("tracing_mark_write"))
    }

    #[inline]
    pub(crate) fn parse(field: u32, payload: Reader<'a>) -> Option<Self> {
        match field {
            event::PRINT => Self::from_text(payload.bytes(2)?),
            _ => Self::from_fields(field, payload),
        }
    }

    fn new(phase: Phase, pid: Option<i64>, name: &'a [u8]) -> Self {
        Self { phase, pid, name, track: None, cookie: None, value: None }
    }

    fn from_text(text: &'a [u8]) -> Option<Self> {
        let end = text.iter().rposition(|byte| !b"\n\0".contains(byte))?;
        let text = &text[..=end];
        let (letter, rest) = split_first(text).unwrap_or((text, b""));
        let (pid, rest) = split_first(rest).unwrap_or((rest, b""));
        let pid = number(pid);
        let marker = |phase, name| Self::new(phase, pid, name);
        let of_async = |phase, track, name, cookie| {
            Some(Self { track: Some(track), cookie: Some(number(cookie)?), ..marker(phase, name) })
        };
        match letter {
            b"E" => Some(marker(Phase::End, b"")),
            _ if pid.is_none() => None,
            b"B" => Some(marker(Phase::Begin, rest)),
            b"I" => Some(marker(Phase::Instant, rest)),
            b"N" => split_first(rest)
                .map(|(track, name)| Self { track: Some(track), ..marker(Phase::AsyncInstant, name) }),
            b"C" => {
                // Chrome adds a category after the value.
                let valued = |text| split_last(text).and_then(|(name, value)| Some((name, number(value)?)));
                let (name, value) = valued(rest).or_else(|| valued(split_last(rest)?.0))?;
                Some(Self { value: Some(value), ..marker(Phase::Counter, name) })
            }
            b"S" => split_last(rest).and_then(|(name, id)| of_async(Phase::AsyncBegin, name, name, id)),
            b"F" => split_last(rest).and_then(|(name, id)| of_async(Phase::AsyncEnd, name, name, id)),
            b"G" | b"H" => {
                let (names, cookie) = split_last(rest)?;
                let (track, name) = split_first(names).unwrap_or((names, names));
                of_async(
                    if letter == b"G" { Phase::AsyncBegin } else { Phase::AsyncEnd },
                    track,
                    name,
                    cookie,
                )
            }
            _ => None,
        }
    }

    /// Each driver numbers the fields in its own way, but they name them alike.
    fn from_fields(field: u32, payload: Reader<'a>) -> Option<Self> {
        let schema = FTRACE.get(&field)?;
        let (mut marker, mut sort, mut begins, mut value) = (Self::new(Phase::End, None, b""), 0, None, 0);
        for (number, wire) in payload {
            match (schema.member(number).map(|member| member.name), wire) {
                (Some("name" | "trace_name" | "func_name"), Wire::Bytes(name)) => marker.name = name,
                (Some("pid"), Wire::Varint(pid)) => marker.pid = Some(pid.cast_signed()),
                (Some("flag" | "type" | "trace_type"), Wire::Varint(found)) => sort = found,
                (Some("trace_begin"), Wire::Varint(flag)) => begins = Some(flag != 0),
                (Some("value"), Wire::Varint(found)) => value = found.cast_signed(),
                _ => {}
            }
        }
        match (u8::try_from(sort).ok()?, begins) {
            (1 | b'B', _) | (0, Some(true)) => Some(Self { phase: Phase::Begin, ..marker }),
            (2 | b'E', _) | (0, Some(false)) => Some(marker),
            (4 | b'C', _) => Some(Self { phase: Phase::Counter, value: Some(value as f64), ..marker }),
            _ => None,
        }
    }
}

fn split_first(text: &[u8]) -> Option<(&[u8], &[u8])> {
    text.iter().position(|&byte| byte == b'|').map(|bar| (&text[..bar], &text[bar + 1..]))
}

fn split_last(text: &[u8]) -> Option<(&[u8], &[u8])> {
    text.iter().rposition(|&byte| byte == b'|').map(|bar| (&text[..bar], &text[bar + 1..]))
}

fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_may_hold_bars() {
        let read = |text: &'static str| Marker::from_text(text.as_bytes()).unwrap();
        assert_eq!(read("B|7|a|b\n"), Marker::new(Phase::Begin, Some(7), b"a|b"));
        assert_eq!((read("C|7|a|b|-2.5\0").name, read("C|7|a|3|gfx").value), (&b"a|b"[..], Some(3.0)));
        assert_eq!((read("G|7|t|a|b|9").name, read("H|7|t|9").track), (&b"a|b"[..], Some(&b"t"[..])));
        assert_eq!(read("E\n"), Marker::new(Phase::End, None, b""));
    }

    #[test]
    fn other_text_is_no_marker() {
        for text in ["", "\n", "Error|1|x", "B|me|x", "C|1|x|y", "S|1|x", "trace_event_clock_sync: 1"] {
            assert_eq!(Marker::from_text(text.as_bytes()), None, "{text}");
        }
    }
}
