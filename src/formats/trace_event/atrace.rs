//! The slices and counters that Android's atrace writes into the kernel's trace, and the kernel's own
//! counters. They mean the same in a Perfetto trace and in ftrace text.

use foldhash::HashMap;

use super::Phase;
use crate::trace::{EventId, Fields, OpenSlice, OsId, Part, TimelineBuilder, Value};

/// `cpu_idle` gives this state when a CPU stops idling.
const NOT_IDLE: u64 = u32::MAX as u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::formats) struct Marker<'a> {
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
    pub(crate) fn new(phase: Phase, pid: Option<i64>, name: &'a [u8]) -> Self {
        Self { phase, pid, name, track: None, cookie: None, value: None }
    }

    pub(crate) fn from_text(text: &'a [u8]) -> Option<Self> {
        let end = text.iter().rposition(|byte| !b"\n\0".contains(byte))?;
        let text = &text[..=end];
        let (letter, rest) = split_first(text).unwrap_or((text, b""));
        let (pid, rest) = split_first(rest).unwrap_or((rest, b""));
        let pid = number(pid);
        let marker = |phase, name| Self::new(phase, pid, name);
        match letter {
            b"E" => Some(marker(Phase::End, b"")),
            _ if pid.is_none() => None,
            b"B" => Some(marker(Phase::Begin, rest)),
            b"I" => Some(marker(Phase::Instant, rest)),
            b"N" => split_first(rest)
                .map(|(track, name)| Self { track: Some(track), ..marker(Phase::AsyncInstant, name) }),
            b"C" => split_at_number(rest)
                .map(|(name, value)| Self { value: Some(value), ..marker(Phase::Counter, name) }),
            &[letter @ (b'S' | b'F' | b'G' | b'H')] => {
                let (names, cookie) = split_at_number(rest)?;
                let has_track = matches!(letter, b'G' | b'H');
                let (track, name) = split_first(names).filter(|_| has_track).unwrap_or((names, names));
                let phase = if matches!(letter, b'S' | b'G') { Phase::AsyncBegin } else { Phase::AsyncEnd };
                Some(Self { track: Some(track), cookie: Some(cookie), ..marker(phase, name) })
            }
            _ => None,
        }
    }

    pub(crate) fn push_fields(self, into: &mut Fields) {
        if let Some(track) = self.track.filter(|&track| track != self.name) {
            into.push("track", Value::Text(&String::from_utf8_lossy(track)));
        }
        if let Some(cookie) = self.cookie {
            into.push("cookie", Value::Int(cookie));
        }
        if let Some(value) = self.value {
            into.push("value", counter_value(value));
        }
    }
}

/// A whole number shows as one.
pub(in crate::formats) fn counter_value(value: f64) -> Value<'static> {
    if value.fract() == 0.0 && value.abs() < 2f64.powi(53) {
        Value::Int(value as i64)
    } else {
        Value::Float(value)
    }
}

fn split_first(text: &[u8]) -> Option<(&[u8], &[u8])> {
    text.iter().position(|&byte| byte == b'|').map(|bar| (&text[..bar], &text[bar + 1..]))
}

/// The last field that is a number, and all before it. A name may hold bars, and some writers add a
/// category or arguments after the number.
fn split_at_number<T: std::str::FromStr>(mut text: &[u8]) -> Option<(&[u8], T)> {
    loop {
        let bar = text.iter().rposition(|&byte| byte == b'|')?;
        if let Some(value) = number(&text[bar + 1..]) {
            return Some((&text[..bar], value));
        }
        text = &text[..bar];
    }
}

fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// The pid, track and cookie of an async marker.
type AsyncKey = (Option<i64>, Box<[u8]>, Option<i64>);

/// For the markers that do not nest on their thread: counters, async slices and instants on a track.
#[derive(Default)]
pub(in crate::formats) struct MarkerPairer(HashMap<AsyncKey, Vec<OpenSlice>>);

impl MarkerPairer {
    pub(crate) fn add(
        &mut self,
        part: Part<'_>,
        into: &mut TimelineBuilder<'_>,
        event: EventId,
        marker: Marker<'_>,
    ) {
        let named = marker.pid.and_then(|pid| part.process_at(&OsId::number(pid), part.time(event)));
        let process = named.unwrap_or_else(|| part.process_of(event));
        if let Some(value) = marker.value {
            into.counter(event, process, &String::from_utf8_lossy(marker.name), value);
        }
        let Some(track) = marker.track else { return };
        let key = (marker.pid, track.into(), marker.cookie);
        if marker.phase == Phase::AsyncEnd {
            if let Some(open) = self.0.get_mut(&key).and_then(Vec::pop) {
                into.end(open, event);
            }
            return;
        }
        let track = into.track(process, &String::from_utf8_lossy(track));
        if marker.phase == Phase::AsyncBegin {
            let (nest, name) = (into.beside(track), into.name_of(event));
            self.0.entry(key).or_default().push(into.begin(event, nest, name));
        } else {
            into.instant(event, track);
        }
    }
}

/// What `cpu_frequency` or `cpu_idle` gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::formats) enum CpuState {
    Frequency,
    Idle,
}

impl CpuState {
    /// The part must have `TaskTracker::unknown_process`.
    pub(crate) fn add(
        self,
        part: Part<'_>,
        into: &mut TimelineBuilder<'_>,
        event: EventId,
        cpu: u64,
        state: u64,
    ) {
        let (what, value) = match self {
            Self::Frequency => ("frequency (kHz)", state as f64),
            Self::Idle => ("idle state", if state == NOT_IDLE { -1.0 } else { state as f64 }),
        };
        if let Some(machine) = part.process_at(&OsId::Unknown, 0) {
            into.counter(event, machine, &format!("CPU {cpu} {what}"), value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &'static str) -> Marker<'static> {
        Marker::from_text(text.as_bytes()).unwrap()
    }

    #[test]
    fn names_may_hold_bars() {
        assert_eq!(read("B|7|a|b\n"), Marker::new(Phase::Begin, Some(7), b"a|b"));
        assert_eq!((read("C|7|a|b|-2.5\0").name, read("C|7|a|3|gfx").value), (&b"a|b"[..], Some(3.0)));
        assert_eq!((read("G|7|t|a|b|9").name, read("H|7|t|9").track), (&b"a|b"[..], Some(&b"t"[..])));
        assert_eq!(read("E\n"), Marker::new(Phase::End, None, b""));
    }

    #[test]
    fn fields_after_a_cookie_change_nothing() {
        assert_eq!((read("S|7|a|b|5").name, read("S|7|a|b|5").cookie), (&b"a|b"[..], Some(5)));
        assert_eq!(read("S|7|a|b|5|gfx"), read("S|7|a|b|5"));
        assert_eq!(read("F|7|load|5||gfx"), read("F|7|load|5"));
        assert_eq!(read("G|7|t|load|5|size=3|gfx"), read("G|7|t|load|5"));
    }

    #[test]
    fn other_text_is_no_marker() {
        for text in ["", "\n", "Error|1|x", "B|me|x", "C|1|x|y", "S|1|x", "trace_event_clock_sync: 1"] {
            assert_eq!(Marker::from_text(text.as_bytes()), None, "{text}");
        }
    }
}
