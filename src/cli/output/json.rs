//! JSON that is safe in a terminal too: it also escapes C1 controls and direction overrides.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use super::Cell;
use crate::support::text;
use crate::trace::{Children, Field, Value};

struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        if fragment.bytes().fold(0, u8::max) < 0x7f {
            return out.write_all(fragment.as_bytes());
        }
        fragment.chars().try_for_each(|c| {
            if text::is_active(c) { write!(out, "\\u{:04x}", u32::from(c)) } else { write!(out, "{c}") }
        })
    }
}

fn write(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    // Memory takes every byte, and every key is a string.
    let _ = value.serialize(&mut Serializer::with_formatter(out, Inert));
}

/// Tests eight bytes at a time: most text is too short for a vectorised loop to start.
#[inline]
fn is_plain(text: &[u8]) -> bool {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let odd_bytes = |eight: &[u8; 8]| {
        let word = u64::from_ne_bytes(*eight);
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        (word | below(word, b' ') | equal(0x7f) | equal(b'"') | equal(b'\\')) & ONES << 7
    };
    match text.last_chunk() {
        Some(last) => text.as_chunks().0.iter().fold(odd_bytes(last), |odd, it| odd | odd_bytes(it)) == 0,
        None => text.iter().all(|&byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\'),
    }
}

/// Nearly all text needs no escape.
fn write_text(text: &str, out: &mut Vec<u8>) {
    if is_plain(text.as_bytes()) {
        out.push(b'"');
        out.extend_from_slice(text.as_bytes());
        out.push(b'"');
    } else {
        write(text, out);
    }
}

/// As `write`, with the short cut for text at every depth.
fn write_value(value: Value<'_>, out: &mut Vec<u8>) {
    match value {
        Value::Text(text) => write_text(text, out),
        Value::UInt(number) | Value::Hex(number) => out.extend(itoa::Buffer::new().format(number).as_bytes()),
        Value::Bytes(bytes) => {
            let mut digits = String::with_capacity(2 * bytes.len());
            value.write_text(&mut digits);
            write_text(&digits, out);
        }
        Value::List(items) => write_between(*b"[]", items, out, |item, out| write_value(item.value, out)),
        Value::Struct(fields) => write_object(fields, out),
        _ => write(&value, out),
    }
}

fn write_object(fields: Children<'_>, out: &mut Vec<u8>) {
    write_between(*b"{}", fields, out, write_field);
}

fn write_field(field: Field<'_>, out: &mut Vec<u8>) {
    write_text(field.name, out);
    out.push(b':');
    write_value(field.value, out);
}

fn write_between<T>(
    [open, close]: [u8; 2],
    items: impl Iterator<Item = T>,
    out: &mut Vec<u8>,
    write_item: impl Fn(T, &mut Vec<u8>),
) {
    out.push(open);
    for item in items {
        write_item(item, out);
        out.push(b',');
    }
    out.pop_if(|last| *last == b',');
    out.push(close);
}

pub(super) fn to_string(cell: &Cell<'_>) -> String {
    let mut bytes = Vec::new();
    write(cell, &mut bytes);
    String::from_utf8(bytes).unwrap_or_default()
}

pub(super) fn write_row<'a>(cells: impl Iterator<Item = (&'static str, &'a Cell<'a>)>, out: &mut Vec<u8>) {
    let start = out.len();
    for (key, cell) in cells {
        if let Cell::Spread(fields) = cell {
            for field in fields.iter() {
                out.push(b',');
                write_field(field, out);
            }
        } else {
            out.extend_from_slice(b",\"");
            out.extend_from_slice(key.as_bytes());
            out.extend_from_slice(b"\":");
            match cell {
                Cell::Null => out.extend(b"null"),
                Cell::Number(number) => write_value(Value::UInt(*number), out),
                Cell::Text(text) => write_text(text, out),
                Cell::Texts(texts) => write_between(*b"[]", texts.iter(), out, |it, out| write_text(it, out)),
                Cell::Fields(fields) => write_object(fields.iter(), out),
                _ => write(cell, out),
            }
        }
    }
    out[start] = b'{';
    out.extend_from_slice(b"}\n");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_character_acts_on_a_terminal() {
        assert_eq!(to_string(&"\x1b\u{9b}\u{202e}é".into()), r#""\u001b\u009b\u202eé""#);
    }

    #[test]
    fn a_byte_that_needs_an_escape_is_seen_wherever_it_lies() {
        for (byte, at) in (0..=255).flat_map(|byte| (0..19).map(move |at| (byte, at))) {
            let mut text = *b"nineteen plain ones";
            text[at] = byte;
            assert_eq!(is_plain(&text), is_plain(&[byte]), "{byte} at {at}");
        }
    }

    #[test]
    fn a_row_writes_nested_values_as_a_single_value_does() {
        let mut fields = crate::trace::Fields::default();
        fields.push("a\"", Value::Hex(u64::MAX));
        fields.open_list("none");
        fields.close();
        fields.open_struct("box");
        fields.push("bytes", Value::Bytes(&[0xa5; 70]));
        fields.open_list("items");
        for value in [Value::Text("C:\\\u{9b}"), Value::Int(-1), Value::Float(f64::NAN), Value::Null] {
            fields.push("", value);
        }
        for cell in [Cell::Fields(&fields), Cell::Texts(&["a".to_owned(), "\n".to_owned()])] {
            let mut row = Vec::new();
            write_row([("key", &cell)].into_iter(), &mut row);
            assert_eq!(row, format!("{{\"key\":{}}}\n", to_string(&cell)).as_bytes());
        }
    }

    #[test]
    fn a_row_escapes_every_character_as_a_single_value_does() {
        for character in ('\0'..='\u{ff}').chain(['\u{202e}']) {
            let (cell, mut row) = (Cell::from(format!("a{character}")), Vec::new());
            write_row([("key", &cell)].into_iter(), &mut row);
            assert_eq!(row, format!("{{\"key\":{}}}\n", to_string(&cell)).as_bytes());
        }
    }
}
