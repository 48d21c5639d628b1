//! A record's first byte is its code, which says what the other three hold. What does not fit is in
//! records before it, which are no events.

use std::borrow::Cow;

use super::super::bytes::{Cursor, Machine, text};
use super::super::meaning::{Meaning, field_names};
use super::super::port::{Class, Port};
use crate::import::rtos::printf::{self, Argument};
use crate::import::rtos::{Action, Key, Names, Recording, RtosImporter};
use crate::trace::{Fields, KindKey, Value};

pub(super) const RECORD_LEN: usize = 4;
/// In the order of the table of objects: how their events' names start, and what they are called.
pub(super) const CLASSES: [(&[&str], &str); 9] = [
    (&["QUEUE"], "queue"),
    (&["SEMAPHORE"], "semaphore"),
    (&["MUTEX"], "mutex"),
    (&["TASK", "TS_", "UNUSED_STACK"], "task"),
    (&["ISR"], "ISR"),
    (&["TIMER"], "timer"),
    (&["EVENTGROUP"], "event group"),
    (&["STREAMBUFFER"], "stream buffer"),
    (&["MESSAGEBUFFER"], "message buffer"),
];

const WIDER_PARAMETER: u8 = 0x01;
const FIRST_USER_EVENT: u8 = 0x98;
const LAST_USER_EVENT: u8 = 0xa7;
const WIDER_SHORT_DELTA: u8 = 0xa8;
const WIDER_LONG_DELTA: u8 = 0xa9;

type Record = [u8; RECORD_LEN];

/// What follows the code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    NoEvent,
    /// A handle, and the symbol of the name that it had until now.
    LastName {
        class: usize,
    },
    DeltaAndParameter,
    HandleParameterAndDelta,
    HandleAndDelta,
}

fn shape(code: u8) -> Shape {
    match code {
        0x08..=0x0e => Shape::LastName { class: usize::from(code - 0x08) },
        0x0f | 0xe4 => Shape::LastName { class: 7 },
        0xe5 => Shape::LastName { class: 8 },
        0x00 | 0x01 | 0x10..=0x17 | 0x95 | 0x97 | 0xa8..=0xab | 0xae | 0xaf | 0xe6 | 0xe7 | 0xe9 => {
            Shape::NoEvent
        }
        0x03 | 0x40..=0x45 | 0x88 | 0x89 | 0x94 | 0x96 | 0x98..=0xa7 | 0xb9 | 0xc3 | 0xe8 => {
            Shape::DeltaAndParameter
        }
        0x8d..=0x8f
        | 0xb1..=0xb4
        | 0xb6..=0xb8
        | 0xba..=0xc1
        | 0xc4..=0xca
        | 0xcc..=0xd1
        | 0xd3..=0xd8
        | 0xea => Shape::HandleParameterAndDelta,
        _ => Shape::HandleAndDelta,
    }
}

struct Event {
    record: usize,
    /// The upper bits of its parameter.
    wider: u32,
    /// An object that is deleted just after it, with the symbol of its name.
    deleted: Option<(Key, u32)>,
}

pub(super) struct Records {
    records: Vec<Record>,
    symbols: Vec<u8>,
    machine: Machine,
    /// By kind key, each with the class of its handle.
    classes: Vec<(Class, Option<&'static str>)>,
    /// By place.
    events: Vec<Event>,
}

impl Records {
    /// The ring lies at `offset` in the dump.
    pub(super) fn scan(
        records: Vec<Record>,
        symbols: Vec<u8>,
        machine: Machine,
        offset: usize,
        rtos: &mut RtosImporter,
    ) -> Self {
        let (mut port, mut events) = (Port::classic(), Vec::<Event>::new());
        let (mut ticks, mut wider, mut next) = (0_i64, 0, 0);
        while let Some(&[code, first, second, third]) = records.get(next) {
            let (record, short, long) = (next, u32::from(first), machine.number(&[second, third]) as u32);
            next += 1;
            let delta = match (code, shape(code)) {
                (WIDER_SHORT_DELTA, _) => short << 24 | long << 8,
                (WIDER_LONG_DELTA, _) => long << 16,
                (_, Shape::DeltaAndParameter) => short,
                (_, Shape::HandleParameterAndDelta) => third.into(),
                (_, Shape::HandleAndDelta) if port.knows(code.into()) => long,
                _ => 0,
            };
            ticks = ticks.saturating_add(delta.into());
            match shape(code) {
                Shape::NoEvent if code == WIDER_PARAMETER => wider = long << 16 | short << 8,
                Shape::NoEvent => {}
                Shape::LastName { class } => {
                    if let Some(event) = events.last_mut() {
                        event.deleted = Some((Key::numbered(CLASSES[class].1, first.into()), long));
                    }
                }
                _ if !port.knows(code.into()) => {
                    rtos.report_skipped(RECORD_LEN, offset);
                    rtos.interrupt(None);
                }
                _ => {
                    let kind = port.kind(code.into(), &mut rtos.importer);
                    rtos.push(0, ticks, kind, events.len() as u64);
                    events.push(Event { record, wider: std::mem::take(&mut wider), deleted: None });
                    if let FIRST_USER_EVENT..=LAST_USER_EVENT = code {
                        next += usize::from(code - FIRST_USER_EVENT);
                    }
                }
            }
        }
        let with_handle = |class: Class| {
            let has_handle =
                shape(class.id as u8) != Shape::DeltaAndParameter && field_names(class.name).0.is_some();
            let of =
                CLASSES.iter().find(|(starts, _)| starts.iter().any(|start| class.name.starts_with(start)));
            (class, of.filter(|_| has_handle).map(|it| it.1))
        };
        Self {
            records,
            symbols,
            machine,
            classes: port.classes.into_iter().map(with_handle).collect(),
            events,
        }
    }

    /// Its text, and the symbol of its channel.
    fn symbol(&self, index: u32) -> Option<(Cow<'_, str>, u32)> {
        let entry = self.symbols.get(index as usize..).filter(|_| index > 0)?;
        let (&[_, _, first, second], name) = entry.split_first_chunk()?;
        Some((text(name), self.machine.number(&[first, second]) as u32))
    }

    fn user_event(&self, record: usize, count: usize, symbol: u32, into: &mut Fields) {
        let Some((format, channel)) = self.symbol(symbol) else {
            return into.push("format", Value::UInt(symbol.into()));
        };
        if let Some((channel, _)) = self.symbol(channel) {
            into.push("channel", Value::Text(&channel));
        }
        let after = &self.records[record + 1..];
        let mut cursor =
            Cursor { machine: self.machine, rest: after[..count.min(after.len())].as_flattened() };
        let next = |conversion: &str| {
            let len = match conversion {
                "bd" | "bu" => 1,
                "hd" | "hu" | "s" => 2,
                "d" | "u" | "x" | "X" | "f" => 4,
                "lf" => 8,
                // The recorder stores nothing for any other.
                _ => return None,
            };
            let _padding = cursor.take(cursor.rest.len() % len.min(RECORD_LEN)).ok()?;
            let value = cursor.number(len).ok()?;
            Some(match conversion {
                "s" => Argument::Text(self.symbol(value as u32)?.0),
                "f" => Argument::Float(f32::from_bits(value as u32).into()),
                "lf" => Argument::Float(f64::from_bits(value)),
                _ => Argument::Integer { value, bits: 8 * len as u32 },
            })
        };
        printf::push(&format, next, into);
    }

    fn open(&self, kind: KindKey, place: u64) -> (&Class, &Event, Option<Key>) {
        let ((class, noun), event) = (&self.classes[kind.index()], &self.events[place as usize]);
        (class, event, noun.map(|noun| Key::numbered(noun, self.records[event.record][1].into())))
    }
}

impl Recording for Records {
    fn actions<'a>(&'a self, kind: KindKey, place: u64, into: &mut Vec<Action<'a>>) {
        let (class, event, subject) = self.open(kind, place);
        into.extend(class.meaning.action(subject));
        if let Some((object, symbol)) = event.deleted {
            into.push(Action::Delete(object, self.symbol(symbol).map(|(name, _)| name)));
        }
    }

    fn fields(&self, kind: KindKey, place: u64, names: Names<'_>, into: &mut Fields) {
        let (class, event, subject) = self.open(kind, place);
        let [code, _, second, third] = self.records[event.record];
        let parameter = match shape(code) {
            Shape::DeltaAndParameter => Some(self.machine.number(&[second, third]) as u32),
            Shape::HandleParameterAndDelta => Some(second.into()),
            _ => None,
        };
        let (field, others) = field_names(class.name);
        if let Some((field, subject)) = field.zip(subject) {
            names.push(field, subject, into);
        }
        match parameter {
            Some(symbol) if class.meaning == Meaning::User => {
                self.user_event(event.record, class.variant, symbol, into)
            }
            Some(low) => {
                into.push(others.last().unwrap_or(&"value"), Value::UInt((event.wider | low).into()))
            }
            None => {}
        }
    }

    fn may_have_blocked(&self, _: Key, _: Option<Key>) -> bool {
        false
    }
}
