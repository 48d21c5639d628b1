//! One event of a stream or a ring buffer: what it does, and its fields.

use super::bytes::{Cursor, Cut, text};
use super::header::Header;
use super::meaning::{Meaning, field_names};
use super::port::Class;
use crate::import::rtos::printf::{self, Argument};
use crate::import::rtos::{Action, Key, Names, Recording};
use crate::trace::{Fields, KindKey, Value};

#[derive(Clone, Copy)]
pub(super) struct Event<'a> {
    pub(super) id: u16,
    pub(super) core: u8,
    pub(super) sequence: u16,
    pub(super) timestamp: u32,
    parameters: Cursor<'a>,
}

impl<'a> Event<'a> {
    #[inline]
    pub(super) fn read(rest: &'a [u8], header: Header) -> Result<Self, Cut> {
        let mut cursor = Cursor { machine: header.machine, rest };
        let (code, sequence, timestamp) = (cursor.u16()?, cursor.u16()?, cursor.u32()?);
        let rest = cursor.take(usize::from(code >> 12) * header.machine.word_len)?;
        let core = if header.cores > 1 { (sequence >> 12) as u8 } else { 0 };
        Ok(Self { id: code & 0xfff, core, sequence, timestamp, parameters: Cursor { rest, ..cursor } })
    }

    pub(super) fn len(&self) -> usize {
        8 + self.parameters.rest.len()
    }
}

pub(super) struct Events {
    pub(super) bytes: Vec<u8>,
    pub(super) header: Header,
    /// By kind key.
    pub(super) classes: Vec<Class>,
    /// Whether the port has an event for every way to block.
    pub(super) records_blocking: bool,
}

impl Events {
    fn open(&self, kind: KindKey, place: u64) -> (&Class, Cursor<'_>) {
        let none = Cursor { machine: self.header.machine, rest: &[] };
        let event = Event::read(&self.bytes[place as usize..], self.header);
        (&self.classes[kind.index()], event.map_or(none, |event| event.parameters))
    }

    fn signed(&self, word: u64) -> i64 {
        if self.header.machine.word_len == 4 { (word as i32).into() } else { word as i64 }
    }

    fn act<'a>(&self, class: &Class, mut words: Cursor<'a>, into: &mut Vec<Action<'a>>) -> Result<(), Cut> {
        if class.meaning == Meaning::Start {
            for core in 0..self.header.cores {
                if let task @ 1.. = words.word()? {
                    into.push(Action::SwitchCore(core, Key::address(task)));
                }
            }
        }
        let subject = words.word().ok().filter(|&address| address != 0).map(Key::address);
        into.extend(match (class.meaning, subject) {
            (Meaning::Name, Some(object)) => Some(Action::Name(object, text(words.rest))),
            (Meaning::DefineIsr, Some(isr)) => {
                let _priority = words.word()?;
                Some(Action::Name(isr, text(words.rest)))
            }
            (Meaning::Counter, Some(counter)) => {
                Some(Action::Count(counter, self.signed(words.word()?) as f64))
            }
            (Meaning::IntervalStart, Some(name)) => Some(Action::Begin { name, pair: (name, words.word()?) }),
            (Meaning::IntervalStop, Some(name)) => Some(Action::End((name, words.word()?))),
            (meaning, subject) => meaning.action(subject),
        });
        Ok(())
    }

    fn user_event(
        &self,
        class: &Class,
        mut words: Cursor<'_>,
        names: Names<'_>,
        into: &mut Fields,
    ) -> Result<(), Cut> {
        let is_fixed = class.meaning == Meaning::FixedUser;
        if is_fixed || class.variant > 0 {
            names.push("channel", Key::address(words.word()?), into);
        }
        let format = if is_fixed {
            let address = words.word()?;
            let Some(format) = names.find(Key::address(address)) else {
                into.push("format", Value::Hex(address));
                push_rest("arguments", words, into);
                return Ok(());
            };
            format.into()
        } else {
            let arguments = words.take(class.variant.saturating_sub(1) * words.machine.word_len)?;
            text(std::mem::replace(&mut words.rest, arguments))
        };
        let next = |conversion: &str| {
            let value = words.word().ok()?;
            Some(match conversion {
                "s" => Argument::Text(names.get(Key::address(value))),
                // The upper half of a wide word is undefined unless the format asks for it.
                _ if words.machine.word_len == 8 && conversion.starts_with(['l', 'z', 'p']) => {
                    Argument::Integer { value, bits: 64 }
                }
                _ => Argument::Integer { value: (value as u32).into(), bits: 32 },
            })
        };
        printf::push(&format, next, into);
        Ok(())
    }

    fn decode(
        &self,
        class: &Class,
        mut words: Cursor<'_>,
        names: Names<'_>,
        into: &mut Fields,
    ) -> Result<(), Cut> {
        if matches!(class.meaning, Meaning::User | Meaning::FixedUser) {
            return self.user_event(class, words, names, into);
        }
        let (subject, others) = field_names(class.name);
        if let Some(field) = subject {
            let address = words.word()?;
            names.push(field, Key::address(address), into);
            into.push("address", Value::Hex(address));
        }
        for &field in others {
            let word = words.word()?;
            let value = match field {
                "address" => Value::Hex(word),
                "value" => Value::Int(self.signed(word)),
                _ => Value::UInt(word),
            };
            into.push(field, value);
        }
        match class.meaning {
            Meaning::Name | Meaning::DefineIsr => into.push("name", Value::Text(&text(words.rest))),
            _ => push_rest("values", words, into),
        }
        Ok(())
    }
}

fn push_rest(field: &str, mut words: Cursor<'_>, into: &mut Fields) {
    if !words.rest.is_empty() {
        into.open_list(field);
        while let Ok(word) = words.word() {
            into.push("", Value::UInt(word));
        }
        into.close();
    }
}

// Versions and ports differ in how many words an event has, so one that is missing is no fault.
impl Recording for Events {
    fn actions<'a>(&'a self, kind: KindKey, place: u64, into: &mut Vec<Action<'a>>) {
        let (class, words) = self.open(kind, place);
        let _ = self.act(class, words, into);
    }

    fn fields(&self, kind: KindKey, place: u64, names: Names<'_>, into: &mut Fields) {
        let (class, words) = self.open(kind, place);
        let _ = self.decode(class, words, names, into);
    }

    fn may_have_blocked(&self, _: Key, _: Option<Key>) -> bool {
        !self.records_blocking
    }
}
