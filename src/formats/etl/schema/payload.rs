//! Reads a payload by its layout. Nothing is allocated, and no value is shown that was not read whole.

use uuid::Uuid;

use super::layout::{Extent, Layout, Presence, Property, Shape, Style, Type, ValueMap};
use super::values;
use crate::formats::etl::bytes::{Cursor, Encoding};
use crate::trace::{Fields, Value};

/// Arrays of empty structs take no bytes, so a payload's length alone does not bound its values.
const MAX_VALUES_PER_BYTE: usize = 4;
const VALUES_OF_AN_EMPTY_PAYLOAD: usize = 256;

/// How a payload and its layout compare. `unread` is the number of bytes left at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::formats::etl) enum Fit {
    Exact,
    Long { unread: usize },
    Short { unread: usize },
    TooManyValues { unread: usize },
}

/// Memory that is reused from one payload to the next.
#[derive(Default)]
pub(in crate::formats::etl) struct PayloadReader {
    slots: Vec<u64>,
    label: String,
}

impl PayloadReader {
    pub(in crate::formats::etl) fn read(
        &mut self,
        layout: &Layout,
        payload: &[u8],
        pointer_size: usize,
        into: &mut Fields,
    ) -> Fit {
        self.slots.clear();
        self.slots.resize(layout.slots, 0);
        let values_left = layout.slots + VALUES_OF_AN_EMPTY_PAYLOAD + MAX_VALUES_PER_BYTE * payload.len();
        let mut reading = Reading { memory: self, rest: Cursor(payload), pointer_size, values_left, into };
        let is_whole = reading.properties(&layout.properties).is_some();
        match (is_whole, reading.rest.0.len()) {
            (true, 0) => Fit::Exact,
            (true, unread) => Fit::Long { unread },
            (false, unread) if reading.values_left == 0 => Fit::TooManyValues { unread },
            (false, unread) => Fit::Short { unread },
        }
    }
}

/// Its methods give `None` where the payload ends too soon.
struct Reading<'a> {
    memory: &'a mut PayloadReader,
    rest: Cursor<'a>,
    pointer_size: usize,
    values_left: usize,
    into: &'a mut Fields,
}

impl<'a> Reading<'a> {
    fn properties(&mut self, properties: &[Property]) -> Option<()> {
        for property in properties {
            match (property.presence, &property.shape, property.count) {
                (Presence::Optional, ..) if self.rest.0.is_empty() => {}
                (Presence::Hidden, Shape::Value { stored, .. }, _) => self.skip(*stored)?,
                (_, _, Some(count)) => self.array(property, count)?,
                (_, _, None) => self.item(&property.name, property)?,
            }
        }
        Some(())
    }

    fn skip(&mut self, stored: Type) -> Option<()> {
        match stored {
            Type::Int(size) | Type::UInt(size) => self.rest.take(size),
            Type::Binary(extent) => self.sized(extent, 1),
            _ => self.rest.take(self.pointer_size),
        }
        .map(drop)
    }

    fn array(&mut self, property: &Property, extent: Extent) -> Option<()> {
        self.values_left = self.values_left.checked_sub(1)?;
        let count = if extent == Extent::Rest { None } else { Some(self.number(extent)?) };
        if let (Shape::Value { stored, style: Style::Character, .. }, Some(count)) = (&property.shape, count)
            && let Some(encoding) = character_encoding(*stored)
        {
            let text = self.rest.take(count.checked_mul(encoding.unit())?)?;
            values::push_text(&property.name, encoding, text, self.into);
            return Some(());
        }
        self.into.open_list(&property.name);
        let mut whole = Some(());
        for _ in 0..count.unwrap_or(usize::MAX) {
            if whole.is_none() || (count.is_none() && self.rest.0.is_empty()) {
                break;
            }
            whole = self.item("", property);
        }
        self.into.close();
        whole
    }

    #[inline(always)]
    fn item(&mut self, name: &str, property: &Property) -> Option<()> {
        self.values_left = self.values_left.checked_sub(1)?;
        let (stored, style, map) = match &property.shape {
            Shape::Value { stored, style, map } => (*stored, *style, map.as_deref()),
            Shape::Struct(members) => {
                self.into.open_struct(name);
                let whole = self.properties(members);
                self.into.close();
                return whole;
            }
        };
        let size = match stored {
            Type::Int(size) | Type::UInt(size) => size,
            Type::Pointer => self.pointer_size,
            _ => return self.other_value(name, stored, style),
        };
        let bits = self.rest.uint(size)?;
        self.memory.slots[property.slot] = bits;
        self.integer(name, Integer { bits, size, stored, style }, map);
        Some(())
    }

    #[inline(always)]
    fn integer(&mut self, name: &str, integer: Integer, map: Option<&ValueMap>) {
        let Integer { bits, size, stored, style } = integer;
        let unused = 64 - 8 * size as u32;
        let value = match (style, stored) {
            (Style::Hex, _) => Value::Hex(bits),
            (Style::Bool, _) => Value::Bool(bits != 0),
            (Style::Port, Type::UInt(2)) => Value::UInt((bits as u16).swap_bytes().into()),
            (Style::Ipv4, Type::UInt(4) | Type::Int(4)) => {
                return values::push_binary(name, &(bits as u32).to_le_bytes(), style, self.into);
            }
            (Style::Character, _) if let Some(encoding) = character_encoding(stored) => {
                return values::push_text(name, encoding, &bits.to_le_bytes()[..size], self.into);
            }
            (Style::Unsigned, _) => Value::UInt(bits),
            (Style::Signed, _) | (_, Type::Int(_)) => Value::Int((bits << unused).cast_signed() >> unused),
            _ => Value::UInt(bits),
        };
        if let Some((map, number)) = map.zip(value.as_integer()) {
            self.memory.label.clear();
            map.write_label(bits, &mut self.memory.label);
            if !self.memory.label.is_empty() {
                return self.into.push(name, Value::Labelled(number, &self.memory.label));
            }
        }
        self.into.push(name, value);
    }

    fn other_value(&mut self, name: &str, stored: Type, style: Style) -> Option<()> {
        match stored {
            Type::Text(encoding, Extent::Terminated) => return self.terminated(name, encoding),
            Type::Text(encoding, extent) => {
                let text = self.sized(extent, encoding.unit())?;
                // A fixed field is a C array, which holds anything after the zero.
                let end = encoding.terminator(text).filter(|_| matches!(extent, Extent::Fixed(_)));
                values::push_text(name, encoding, &text[..end.unwrap_or(text.len())], self.into);
            }
            Type::Binary(extent) => values::push_binary(name, self.sized(extent, 1)?, style, self.into),
            Type::Float => self.into.push(name, Value::Float32(f32::from_le_bytes(self.rest.array()?))),
            Type::Double => self.into.push(name, Value::Float(f64::from_le_bytes(self.rest.array()?))),
            Type::Guid => values::push_guid(name, Uuid::from_bytes_le(self.rest.array()?), self.into),
            Type::FileTime => values::push_filetime(name, self.rest.uint(8)?, self.into),
            Type::SystemTime => values::push_system_time(name, self.rest.array()?, self.into),
            Type::TokenSid if self.lacks_sid() => {
                self.rest.take(4)?;
                self.into.push(name, Value::Null);
            }
            Type::TokenSid => {
                self.rest.take(2 * self.pointer_size)?;
                values::push_sid(name, &mut self.rest, self.into)?;
            }
            _ => values::push_sid(name, &mut self.rest, self.into)?,
        }
        Some(())
    }

    /// Four zeros stand for no SID; but a pointer may end in them too, and then a SID follows.
    fn lacks_sid(&self) -> bool {
        const SID_REVISION: u8 = 1;
        self.rest.0.starts_with(&[0; 4]) && self.rest.0.get(2 * self.pointer_size) != Some(&SID_REVISION)
    }

    /// Some providers leave out the zero of their last string, and Windows accepts that.
    fn terminated(&mut self, name: &str, encoding: Encoding) -> Option<()> {
        let whole = self.rest.terminated(encoding);
        let whole_units = self.rest.0.len() / encoding.unit() * encoding.unit();
        let text = whole.or_else(|| self.rest.take(whole_units).filter(|text| !text.is_empty()))?;
        self.into.push_text(name, |out| encoding.append(text, out));
        Some(())
    }

    /// The bytes of a value whose extent counts units of that size.
    fn sized(&mut self, extent: Extent, unit: usize) -> Option<&'a [u8]> {
        let before = self.rest;
        let len = match extent {
            Extent::Rest | Extent::Terminated => return Some(self.rest.take_rest()),
            Extent::Fixed(_) | Extent::Slot(_) => self.number(extent)?.checked_mul(unit)?,
            Extent::Prefix(_) | Extent::BigEndianPrefix => self.number(extent)?,
        };
        self.rest.take(len).or_else(|| {
            self.rest = before;
            None
        })
    }

    fn number(&mut self, extent: Extent) -> Option<usize> {
        let number = match extent {
            Extent::Fixed(number) => number.into(),
            Extent::Slot(slot) => *self.memory.slots.get(slot)?,
            Extent::Prefix(size) => self.rest.uint(size)?,
            Extent::BigEndianPrefix => self.rest.u16()?.swap_bytes().into(),
            Extent::Terminated | Extent::Rest => return None,
        };
        number.try_into().ok()
    }
}

#[derive(Clone, Copy)]
struct Integer {
    bits: u64,
    size: usize,
    stored: Type,
    style: Style,
}

fn character_encoding(stored: Type) -> Option<Encoding> {
    match stored {
        Type::Int(1) | Type::UInt(1) => Some(Encoding::Narrow),
        Type::UInt(2) => Some(Encoding::Utf16),
        _ => None,
    }
}
