//! One value of a payload, and how it reads as text and as JSON.

use std::fmt::{self, Write};

use serde::{Serialize, Serializer};

use super::Fields;
use crate::support::text::equal_ignoring_case;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    UInt(u64),
    /// An integer that people read in hexadecimal: a pointer, a mask, an HRESULT.
    Hex(u64),
    Float(f64),
    Float32(f32),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// A number with the name that an enum or a bit map gives it.
    Labelled(i128, &'a str),
    List(Children<'a>),
    Struct(Children<'a>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Field<'a> {
    pub(crate) name: &'a str,
    pub(crate) value: Value<'a>,
}

/// The fields of a payload or a struct, or the items of a list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Children<'a> {
    fields: &'a Fields,
    next: usize,
    end: usize,
}

impl<'a> Iterator for Children<'a> {
    type Item = Field<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Field<'a>> {
        if self.next >= self.end {
            return None;
        }
        let field;
        (field, self.next) = self.fields.field_at(self.next);
        Some(field)
    }
}

impl<'a> Children<'a> {
    pub(super) fn new(fields: &'a Fields, next: usize, end: usize) -> Self {
        Self { fields, next, end }
    }

    pub(super) fn find_path(self, path: &str) -> Option<Value<'a>> {
        let named = |name: &str| {
            let by_index = || self.filter(|item| item.name.is_empty()).nth(name.parse().ok()?);
            self.last_named(name).or_else(by_index).map(|field| field.value)
        };
        // A name may hold dots itself, so every dot is tried as the step down.
        named(path).or_else(|| {
            path.match_indices('.')
                .find_map(|(dot, _)| named(&path[..dot])?.members()?.find_path(&path[dot + 1..]))
        })
    }

    fn last_named(self, wanted: &str) -> Option<Field<'a>> {
        let exact = self.last_where(|name| name == wanted);
        let index = exact.or_else(|| self.last_where(|name| equal_ignoring_case(name, wanted)))?;
        Some(self.fields.field_at(index).0)
    }

    #[inline]
    fn last_where(self, is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
        let (mut index, mut found) = (self.next, None);
        while index < self.end {
            let (name, next) = self.fields.name_at(index);
            if is_wanted(name) {
                found = Some(index);
            }
            index = next;
        }
        found
    }

    pub(super) fn write_text(self, out: &mut String) {
        let mut separator = "";
        for field in self {
            out.push_str(std::mem::replace(&mut separator, ", "));
            if !field.name.is_empty() {
                out.push_str(field.name);
                out.push('=');
            }
            field.value.write_text(out);
        }
    }
}

impl<'a> Value<'a> {
    pub(crate) fn as_integer(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value.into()),
            Self::UInt(value) | Self::Hex(value) => Some(value.into()),
            Self::Labelled(value, _) => Some(value),
            Self::Bool(value) => Some(value.into()),
            _ => None,
        }
    }

    pub(crate) fn as_float(self) -> Option<f64> {
        match self {
            Self::Float(value) => Some(value),
            Self::Float32(value) => Some(value.into()),
            _ => self.as_integer().map(|value| value as f64),
        }
    }

    pub(crate) fn as_text(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn members(self) -> Option<Children<'a>> {
        match self {
            Self::List(members) | Self::Struct(members) => Some(members),
            _ => None,
        }
    }

    /// Appends the value as people read it.
    pub(crate) fn write_text(self, out: &mut String) {
        let mut digits = itoa::Buffer::new();
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(value) => out.push_str(if value { "true" } else { "false" }),
            Self::Int(value) => out.push_str(digits.format(value)),
            Self::UInt(value) => out.push_str(digits.format(value)),
            Self::Hex(value) => {
                out.push_str("0x");
                let mut digits = [[0; 2]; 8];
                fill_hex(&mut digits, &value.to_be_bytes());
                push_ascii(&digits.as_flattened()[(value | 1).leading_zeros() as usize / 4..], out);
            }
            Self::Float(value) => write_float(value, value.abs(), out),
            Self::Float32(value) => write_float(value, value.abs().into(), out),
            Self::Text(text) => out.push_str(text),
            Self::Bytes(bytes) => {
                let mut digits = [[0; 2]; 32];
                for bytes in bytes.chunks(digits.len()) {
                    fill_hex(&mut digits, bytes);
                    push_ascii(digits[..bytes.len()].as_flattened(), out);
                }
            }
            Self::Labelled(value, label) => out.extend([digits.format(value), " (", label, ")"]),
            Self::List(members) | Self::Struct(members) => {
                let (open, close) = if matches!(self, Self::List(_)) { ('[', ']') } else { ('{', '}') };
                out.push(open);
                members.write_text(out);
                out.push(close);
            }
        }
    }
}

#[inline]
fn fill_hex(digits: &mut [[u8; 2]], bytes: &[u8]) {
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    digits.iter_mut().zip(bytes).for_each(|(digits, byte)| *digits = [digit(byte >> 4), digit(byte & 15)]);
}

#[inline]
fn push_ascii(ascii: &[u8], out: &mut String) {
    out.push_str(str::from_utf8(ascii).unwrap_or_default());
}

fn write_float(value: impl fmt::Display + fmt::LowerExp, size: f64, out: &mut String) {
    let plain = size == 0.0 || (1e-7..1e16).contains(&size);
    // Writing to a `String` cannot fail.
    let _ = if plain { write!(out, "{value}") } else { write!(out, "{value:e}") };
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write_text(&mut text);
        f.pad(&text)
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_none(),
            Self::Bool(value) => serializer.serialize_bool(value),
            Self::Int(value) => serializer.serialize_i64(value),
            Self::UInt(value) | Self::Hex(value) => serializer.serialize_u64(value),
            Self::Labelled(value, _) => serializer.serialize_i128(value),
            Self::Float(value) if value.is_finite() => serializer.serialize_f64(value),
            Self::Float32(value) if value.is_finite() => serializer.serialize_f32(value),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items.map(|item| item.value)),
            Self::Struct(fields) => serializer.collect_map(fields.map(|field| (field.name, field.value))),
            // JSON has no NaN, infinity or bytes.
            Self::Float(_) | Self::Float32(_) | Self::Bytes(_) => serializer.collect_str(self),
        }
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Value::Struct(self.iter()).serialize(serializer)
    }
}
