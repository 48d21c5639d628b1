//! JSON that is safe in a terminal too: it also escapes C1 controls and direction overrides.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use super::Cell;
use crate::support::text;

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
                write(field.name, out);
                out.push(b':');
                write(&field.value, out);
            }
        } else {
            [",\"", key, "\":"].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
            write(cell, out);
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
}
