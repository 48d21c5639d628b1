//! An event's `args` as its payload, and its other members as its context.

use super::entry::{Entry, Key};
use super::json::{Fault, Scanner};
use super::raw::{Raw, unescape};
use crate::trace::{Fields, Value};

pub(super) fn push_args(entry: &Entry<'_>, into: &mut Fields) {
    let args = entry[Key::Args];
    if entry.is_repaired && args.0.starts_with(b"{") {
        return entry.each_argument(|key, (value, is_sound)| match value.0 {
            [b'{' | b'[', ..] if is_sound => _ = push_value(&mut Scanner::new(value.0), &unescape(key), into),
            _ if is_sound => push_scalar(value, &unescape(key), into),
            _ => into.push(&unescape(key), Value::Text(&value.text())),
        });
    }
    let mut scanner = Scanner::new(args.0);
    // The entry was checked when it was read, its depth too, so nothing here can fail.
    let _ = match args.0 {
        [b'{', ..] => scanner.object(|scanner, key| push_value(scanner, &unescape(key), into)),
        // PHP and Lua write an empty map as an array.
        b"" | b"null" | b"[]" => Ok(()),
        [b'[', ..] => push_value(&mut scanner, "args", into),
        _ => return push_scalar(args, "args", into),
    };
}

pub(super) fn push_context(entry: &Entry<'_>, into: &mut Fields) {
    let id = entry.id();
    let id_name = if id.is_some_and(|(_, is_local)| is_local) { "local_id" } else { "global_id" };
    let as_written = [
        ("phase", entry[Key::Phase]),
        (id_name, id.map_or_else(Raw::default, |(id, _)| id)),
        ("scope", entry[Key::Scope]),
        ("instant_scope", entry[Key::InstantScope]),
        ("bind_id", entry[Key::BindId]),
    ];
    for (name, value) in as_written.into_iter().filter(|(_, value)| !value.is_missing()) {
        push_scalar(value, name, into);
    }
    for (name, key) in [("thread_time_ns", Key::ThreadTime), ("thread_duration_ns", Key::ThreadDuration)] {
        if let Some(nanos) = entry[key].nanos() {
            into.push(name, Value::Int(nanos));
        }
    }
}

fn push_value(scanner: &mut Scanner<'_>, name: &str, into: &mut Fields) -> Result<(), Fault> {
    match scanner.peek()? {
        b'{' => {
            into.open_struct(name);
            scanner.object(|scanner, key| push_value(scanner, &unescape(key), into))?;
        }
        b'[' => {
            into.open_list(name);
            scanner.array(|scanner| push_value(scanner, "", into))?;
        }
        _ => return scanner.value(0).map(|value| push_scalar(value, name, into)),
    }
    into.close();
    Ok(())
}

fn push_scalar(raw: Raw<'_>, name: &str, into: &mut Fields) {
    let text = raw.text();
    let value = match raw.0 {
        [b'"', ..] => None,
        b"null" => Some(Value::Null),
        b"true" => Some(Value::Bool(true)),
        b"false" => Some(Value::Bool(false)),
        // An integer of over 64 bits stays text, and so keeps its digits.
        word if word.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'-')) => {
            text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::UInt)).ok()
        }
        _ => text.parse().map(Value::Float).ok(),
    };
    into.push(name, value.unwrap_or(Value::Text(&text)));
}
