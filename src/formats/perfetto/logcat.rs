//! Android's log. A line is an event that is named by its tag, and timed by the wall clock.

use super::chunk::Locator;
use super::clocks::REALTIME;
use super::findings::{EventContext, Findings};
use super::kinds::{EventType, Form};
use super::losses::Issue;
use super::wire::{Extent, Reader};
use crate::trace::{Fields, Value};

// The fields of `AndroidLogPacket.LogEvent`.
const LOG_ID: u32 = 1;
const PID: u32 = 2;
const TID: u32 = 3;
const UID: u32 = 4;
const TIMESTAMP: u32 = 5;
const TAG: u32 = 6;
const PRIORITY: u32 = 7;
const MESSAGE: u32 = 8;
const ARGUMENTS: u32 = 9;

const BUFFERS: [&str; 8] = ["main", "radio", "events", "system", "crash", "stats", "security", "kernel"];
/// Each priority from 2, with the number of its level.
const PRIORITIES: [(&str, u8); 6] =
    [("verbose", 5), ("debug", 5), ("info", 4), ("warn", 3), ("error", 2), ("fatal", 1)];

/// Lines of the `events` buffer have none, and logcat shows them as `info`.
fn priority(line: Reader<'_>) -> (&'static str, u8) {
    let at = line.uint(PRIORITY).and_then(|number| usize::try_from(number.checked_sub(2)?).ok());
    at.and_then(|at| PRIORITIES.get(at)).copied().unwrap_or(PRIORITIES[2])
}

/// Takes in an `AndroidLogPacket`.
pub(super) fn add(packet: Reader<'_>, contents: &[u8], found: &mut Findings) {
    for line in packet.messages(1) {
        let (true, Some(time)) = (line.is_sound(), line.int(TIMESTAMP)) else {
            found.count(Issue::LogLineDamaged, 1);
            continue;
        };
        let name = found.strings.add(line.bytes(TAG).filter(|tag| !tag.is_empty()).unwrap_or(b"log"));
        let kind = found.kind(EventType { name, ..EventType::of(Form::Log { level: priority(line).1 }) });
        let tid = line.int(TID).filter(|&tid| tid != 0);
        let context = EventContext::of_task(REALTIME, line.int(PID), tid);
        let locator = Locator::new(found.chunks.len(), Extent::of(line.0, contents), contents);
        found.add(time, kind, context, locator);
    }
}

pub(super) fn push_fields(line: Reader<'_>, into: &mut Fields) {
    if let Some(message) = line.text(MESSAGE) {
        into.push("message", Value::Text(message.trim_end_matches(['\n', '\0'])));
    }
    for argument in line.messages(ARGUMENTS) {
        let (name, text) = (argument.text(1).unwrap_or_default(), argument.text(4));
        let float = argument.uint(3).map(|bits| Value::Float(f32::from_bits(bits as u32).into()));
        let value = text.as_deref().map(Value::Text).or(argument.int(2).map(Value::Int)).or(float);
        into.push(&name, value.unwrap_or(Value::Null));
    }
    into.push("priority", Value::Text(priority(line).0));
    let buffer = line.uint(LOG_ID).unwrap_or(0);
    let name = usize::try_from(buffer).ok().and_then(|at| BUFFERS.get(at));
    into.push("buffer", name.map_or(Value::UInt(buffer), |name| Value::Text(name)));
    if let Some(uid) = line.int(UID) {
        into.push("uid", Value::Int(uid));
    }
}
