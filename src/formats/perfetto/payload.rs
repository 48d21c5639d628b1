//! Turns the message of a track event or an ftrace event into fields.

use std::borrow::Cow;

use super::ftrace::event;
use super::strings::{self, Generation, Strings, Table};
use super::tables::{ARGUMENTS, FTRACE, Integer, Schema};
use super::track_event::field;
use super::wire::{Reader, Wire};
use crate::support::text::printable;
use crate::support::units::{self, counted};
use crate::trace::{EventId, Fields, Trace, Value, WarningKind};

const MAX_DEPTH: usize = 64;
/// Bytes of interned text in one payload. A few bytes of the file can each stand for a long one.
const MAX_INTERNED_LEN: usize = 256_000_000;
/// The fields of ftrace events that hold the interned name of a kernel function.
const SYMBOLS: [&str; 3] = ["caller", "function", "func"];

#[derive(Clone, Copy)]
pub(super) enum PayloadFault {
    Damaged,
    TooDeep,
    TooLong,
    NameMissing,
}

impl PayloadFault {
    #[cold]
    pub(super) fn report(self, trace: &Trace, event: EventId) {
        let (kind, fault) = match self {
            Self::Damaged => {
                (WarningKind::PayloadDamaged, "is damaged, and is shown up to the fault".to_owned())
            }
            Self::TooDeep => {
                (WarningKind::PayloadTooDeep, format!("is cut at the limit of {MAX_DEPTH} levels"))
            }
            Self::TooLong => {
                let limit = units::bytes(MAX_INTERNED_LEN as u64);
                (WarningKind::PayloadTooLong, format!("is cut at the limit of {limit} of interned text"))
            }
            Self::NameMissing => {
                (WarningKind::PayloadTextMissing, "uses interned text that the trace lacks".to_owned())
            }
        };
        trace.diagnostics().report_event(kind, event, || {
            let name = printable(trace[trace.kind_of(event)].name()).into_owned();
            let time = units::offset(trace.time(event));
            move |events| {
                format!("the payload of {} {fault} (first {name} at {time})", counted(events, "event"))
            }
        });
    }
}

pub(super) struct Payloads<'a> {
    strings: &'a Strings,
    generation: Generation,
    into: &'a mut Fields,
    depth: usize,
    interned_len: usize,
    fault: Option<PayloadFault>,
}

impl<'a> Payloads<'a> {
    pub(super) fn new(strings: &'a Strings, generation: Generation, into: &'a mut Fields) -> Self {
        Self { strings, generation, into, depth: 0, interned_len: 0, fault: None }
    }

    pub(super) fn track_event(mut self, event: Reader<'_>) -> Option<PayloadFault> {
        for (number, value) in event {
            match (number, value) {
                (field::ANNOTATIONS, Wire::Bytes(annotation)) => self.annotation(Reader(annotation)),
                (field::LOCATION, Wire::Bytes(location)) => {
                    self.into.push("source", Value::Text(&strings::location(Reader(location))));
                }
                (field::LOCATION_IID, Wire::Varint(iid)) => {
                    self.push_interned("source", Table::Locations, Some(iid))
                }
                (field::TASK, Wire::Bytes(task)) => {
                    self.push_interned("posted_from", Table::Locations, Reader(task).uint(1));
                }
                (field::LOG_MESSAGE, Wire::Bytes(log)) => {
                    self.push_interned("message", Table::LogBodies, Reader(log).uint(2));
                    self.push_interned("source", Table::Locations, Reader(log).uint(1));
                }
                (field::LEGACY | field::CALLSTACK | field::CALLSTACK_IID, _) => {}
                (_, Wire::Bytes(argument)) if ARGUMENTS.contains_key(&number) => {
                    let schema = &ARGUMENTS[&number];
                    self.in_struct(&schema.name, |this| this.members(Some(schema), Reader(argument)));
                }
                (field::FIRST_UNKNOWN.., _) => self.unknown(&format!("field_{number}"), value),
                _ => {}
            }
        }
        self.fault
    }

    pub(super) fn kernel_event(mut self, number: u32, payload: Reader<'_>) -> Option<PayloadFault> {
        if number != event::GENERIC {
            self.members(FTRACE.get(&number), payload);
            return self.fault;
        }
        for member in payload.messages(2) {
            let (name, text) = (member.text(1).unwrap_or_default(), member.text(3));
            let number = member.int(4).map(Value::Int).or(member.uint(5).map(Value::UInt));
            self.into.push(&name, text.as_deref().map(Value::Text).or(number).unwrap_or(Value::Null));
        }
        self.check(payload);
        self.fault
    }

    pub(super) fn described_event(
        mut self,
        schema: Option<&Schema>,
        payload: Reader<'_>,
    ) -> Option<PayloadFault> {
        self.members(schema, payload);
        self.fault
    }

    /// A `DebugAnnotation`.
    fn annotation(&mut self, mut annotation: Reader<'_>) {
        let whole = annotation;
        let (mut name, mut value) = (Cow::Borrowed(""), None);
        for field in &mut annotation {
            match field {
                (1, Wire::Varint(iid)) => name = self.interned(Table::AnnotationNames, iid),
                (10, Wire::Bytes(text)) => name = String::from_utf8_lossy(text),
                (2..=9 | 11 | 12 | 14 | 17, _) => value = Some(field),
                _ => {}
            }
        }
        self.check(annotation);
        match value {
            Some((2, Wire::Varint(flag))) => self.into.push(&name, Value::Bool(flag != 0)),
            Some((3, Wire::Varint(number))) => self.into.push(&name, Value::UInt(number)),
            Some((4, Wire::Varint(number))) => self.into.push(&name, Value::Int(number.cast_signed())),
            Some((5, Wire::Fixed64(bits))) => self.into.push(&name, Value::Float(f64::from_bits(bits))),
            Some((6 | 9, Wire::Bytes(text))) => {
                self.into.push(&name, Value::Text(&String::from_utf8_lossy(text)))
            }
            Some((7, Wire::Varint(address))) => self.into.push(&name, Value::Hex(address)),
            Some((8, Wire::Bytes(nested))) => self.old_value(&name, Reader(nested)),
            Some((11, _)) => {
                self.in_struct(&name, |this| whole.messages(11).for_each(|it| this.annotation(it)))
            }
            Some((12, _)) => {
                self.in_list(&name, |this| whole.messages(12).for_each(|it| this.annotation(it)))
            }
            Some((17, Wire::Varint(iid))) => self.push_interned(&name, Table::AnnotationValues, Some(iid)),
            Some((_, other)) => self.unknown(&name, other),
            None => self.into.push(&name, Value::Null),
        }
    }

    /// A `DebugAnnotation.NestedValue`.
    fn old_value(&mut self, name: &str, value: Reader<'_>) {
        self.check(value);
        match value.uint(1) {
            Some(1) => self.in_struct(name, |this| {
                for (key, member) in value.strings(2).zip(value.messages(3)) {
                    this.old_value(&String::from_utf8_lossy(key), member);
                }
            }),
            Some(2) => self.in_list(name, |this| value.messages(4).for_each(|item| this.old_value("", item))),
            _ => {
                let text = value.text(8);
                let scalar = (text.as_deref().map(Value::Text))
                    .or(value.int(5).map(Value::Int))
                    .or(value.uint(6).map(|bits| Value::Float(f64::from_bits(bits))))
                    .or(value.uint(7).map(|flag| Value::Bool(flag != 0)));
                self.into.push(name, scalar.unwrap_or(Value::Null));
            }
        }
    }

    fn members(&mut self, schema: Option<&Schema>, mut message: Reader<'_>) {
        for (number, value) in &mut message {
            let Some(member) = schema.and_then(|schema| schema.member(number)) else {
                self.unknown(&format!("field_{number}"), value);
                continue;
            };
            let Wire::Varint(number) = value else {
                self.unknown(&member.name, value);
                continue;
            };
            let is_symbol = SYMBOLS.contains(&&*member.name);
            let symbol =
                is_symbol.then(|| self.strings.interned(self.generation, Table::KernelSymbols, number));
            match member.integer {
                _ if symbol.flatten().is_some() => {
                    self.push_interned(&member.name, Table::KernelSymbols, Some(number))
                }
                Integer::Unsigned => self.into.push(&member.name, Value::UInt(number)),
                Integer::Signed => self.into.push(&member.name, Value::Int(number.cast_signed())),
                Integer::Boolean => self.into.push(&member.name, Value::Bool(number != 0)),
            }
        }
        self.check(message);
    }

    /// Without a schema, bytes are text if they read as that, else a message if they read as one.
    fn unknown(&mut self, name: &str, value: Wire<'_>) {
        let bytes = match value {
            Wire::Varint(number) => return self.into.push(name, Value::Int(number.cast_signed())),
            Wire::Fixed64(bits) => return self.into.push(name, Value::Hex(bits)),
            Wire::Fixed32(bits) => return self.into.push(name, Value::Hex(bits.into())),
            Wire::Bytes(bytes) => bytes,
        };
        let text = str::from_utf8(bytes).ok().map(|text| text.trim_end_matches(['\n', '\0']));
        let is_plain = text.is_some_and(|text| !text.contains(char::is_control));
        match text {
            _ if !is_plain && Reader(bytes).is_sound() => {
                self.in_struct(name, |this| this.members(None, Reader(bytes)))
            }
            Some(text) => self.into.push(name, Value::Text(text)),
            None => self.into.push(name, Value::Bytes(bytes)),
        }
    }

    fn in_struct(&mut self, name: &str, fill: impl FnOnce(&mut Self)) {
        self.into.open_struct(name);
        self.fill_and_close(fill);
    }

    fn in_list(&mut self, name: &str, fill: impl FnOnce(&mut Self)) {
        self.into.open_list(name);
        self.fill_and_close(fill);
    }

    fn fill_and_close(&mut self, fill: impl FnOnce(&mut Self)) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            fill(self);
            self.depth -= 1;
        } else {
            self.fault = Some(PayloadFault::TooDeep);
        }
        self.into.close();
    }

    fn push_interned(&mut self, name: &str, table: Table, iid: Option<u64>) {
        if let Some(text) = iid.map(|iid| self.interned(table, iid)) {
            self.into.push(name, Value::Text(&text));
        }
    }

    /// `#N` if it can't be had.
    fn interned(&mut self, table: Table, iid: u64) -> Cow<'a, str> {
        let strings = self.strings;
        let text = strings.interned(self.generation, table, iid).map(|text| &strings[text]);
        self.interned_len = self.interned_len.saturating_add(text.map_or(0, str::len));
        self.fault = Some(match text {
            Some(text) if self.interned_len <= MAX_INTERNED_LEN => return text.into(),
            Some(_) => PayloadFault::TooLong,
            None => PayloadFault::NameMissing,
        });
        format!("#{iid}").into()
    }

    fn check(&mut self, rest: Reader<'_>) {
        if !rest.is_sound() {
            self.fault = Some(PayloadFault::Damaged);
        }
    }
}
