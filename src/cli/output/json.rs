//! JSON that is safe in a terminal too: it also escapes C1 controls and direction overrides.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use super::Cell;
use crate::support::text;
use crate::trace::{JsonWriter, Value};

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

const VALUES: JsonWriter = JsonWriter { fallback: |value, out| write(&value, out) };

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
                VALUES.field(field, out);
            }
        } else {
            out.extend_from_slice(b",\"");
            out.extend_from_slice(key.as_bytes());
            out.extend_from_slice(b"\":");
            match cell {
                Cell::Null => out.extend(b"null"),
                Cell::Number(number) => VALUES.value(Value::UInt(*number), out),
                Cell::Text(text) => VALUES.text(text, out),
                Cell::Name(text) => VALUES.text(text, out),
                Cell::Texts(texts) => VALUES.list(texts.iter().map(|text| Value::Text(text)), out),
                Cell::Fields(fields) => VALUES.value(Value::Struct(fields.iter()), out),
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
