//! Turns decoded bits into the values that people see.

use super::cursor::{Fault, MAX_DECODED_LEN, text_len};
use super::machine::{Sink, widen};
use super::model::{Encoding, Notation, Number, Ranges};
use super::program::{ReadBytes, ReadNumber, Step};
use crate::trace::{Fields, Value};

/// About what `Fields` takes for a field beside its text.
const FIELD_LEN: usize = 64;

pub(super) struct Shown<'a> {
    into: &'a mut Fields,
    room: usize,
    label: String,
}

impl<'a> Shown<'a> {
    pub(super) fn new(into: &'a mut Fields) -> Self {
        Self { into, room: MAX_DECODED_LEN, label: String::new() }
    }

    fn spend(&mut self, len: usize) -> Result<(), Fault> {
        self.room = self.room.checked_sub(FIELD_LEN + len).ok_or(Fault::TooManyFields)?;
        Ok(())
    }

    fn find_labels(&mut self, number: &Number, value: u64) {
        let is_set = |bit: u8| value >> bit & 1 == 1;
        let applies = |ranges: &Ranges| match number.notation {
            Notation::Flags => {
                ranges.iter().any(|it| (0..64).any(|bit| is_set(bit) && it.contains(&bit.into())))
            }
            _ => ranges.iter().any(|range| range.contains(&widen(value, number.is_signed))),
        };
        self.label.clear();
        for (label, _) in number.labels.iter().filter(|(_, ranges)| applies(ranges)) {
            let separator = if self.label.is_empty() { "" } else { " | " };
            self.label.extend([separator, label]);
        }
    }
}

impl Sink for Shown<'_> {
    fn number(&mut self, ReadNumber { name, number, .. }: &ReadNumber, value: u64) -> Result<(), Fault> {
        let Some(name) = name else { return Ok(()) };
        self.find_labels(number, value);
        self.spend(name.len() + self.label.len())?;
        let shown = match number.notation {
            _ if !self.label.is_empty() => Value::Labelled(widen(value, number.is_signed), &self.label),
            Notation::Boolean => Value::Bool(value != 0),
            Notation::Float if number.bits == Some(32) => Value::Float32(f32::from_bits(value as u32)),
            Notation::Float => Value::Float(f64::from_bits(value)),
            Notation::Hex | Notation::Flags if widen(value, number.is_signed) >= 0 => Value::Hex(value),
            _ if number.is_signed => Value::Int(value as i64),
            _ => Value::UInt(value),
        };
        self.into.push(name, shown);
        Ok(())
    }

    fn bytes(&mut self, ReadBytes { name, encoding, .. }: &ReadBytes, bytes: &[u8]) -> Result<(), Fault> {
        self.spend(name.len() + bytes.len())?;
        match *encoding {
            Encoding::Binary => self.into.push(name, Value::Bytes(bytes)),
            Encoding::Utf8 => {
                self.into.push(name, Value::Text(&String::from_utf8_lossy(&bytes[..text_len(bytes, 1)])));
            }
            Encoding::Wide { unit, is_big_endian } => self.into.push_text(name, |text| {
                write_wide(&bytes[..text_len(bytes, unit)], unit, is_big_endian, text);
            }),
        }
        Ok(())
    }

    fn outline(&mut self, step: &Step) -> Result<(), Fault> {
        let (name, add): (_, fn(&mut Fields, &str)) = match step {
            Step::OpenStruct(name) => (&**name, Fields::open_struct),
            Step::OpenList(name) => (&**name, Fields::open_list),
            Step::Null(name) => (&**name, |into, name| into.push(name, Value::Null)),
            _ => ("", |into, _| into.close()),
        };
        self.spend(name.len())?;
        add(self.into, name);
        Ok(())
    }
}

fn write_wide(bytes: &[u8], unit: usize, is_big_endian: bool, into: &mut String) {
    let append = |code: u32, byte: &u8| code << 8 | u32::from(*byte);
    let codes = bytes
        .chunks_exact(unit)
        .map(|code| if is_big_endian { code.iter().fold(0, append) } else { code.iter().rfold(0, append) });
    if unit == 2 {
        let decoded = char::decode_utf16(codes.map(|code| code as u16));
        into.extend(decoded.map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)));
    } else {
        into.extend(codes.map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)));
    }
}
