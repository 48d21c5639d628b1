//! Writes payloads as JSON, with short cuts past `serde` for the values that nearly all of them have.

use super::{Field, Value};

/// Below this, a whole float of either width is written with all its digits.
const SMALL_FLOAT: f64 = 1e7;

#[derive(Clone, Copy)]
pub(crate) struct JsonWriter {
    /// For text that may need an escape, and for the rarer numbers.
    pub(crate) fallback: fn(Value<'_>, &mut Vec<u8>),
}

impl JsonWriter {
    /// Writes what `serde_json` does.
    // Memory takes every byte, and every key is a string.
    pub(crate) const STANDARD: Self = Self { fallback: |value, out| _ = serde_json::to_writer(out, &value) };

    #[inline]
    pub(crate) fn text(self, text: &str, out: &mut Vec<u8>) {
        if is_plain(text.as_bytes()) {
            out.push(b'"');
            out.extend_from_slice(text.as_bytes());
            out.push(b'"');
        } else {
            (self.fallback)(Value::Text(text), out);
        }
    }

    pub(crate) fn value(self, value: Value<'_>, out: &mut Vec<u8>) {
        let mut digits = itoa::Buffer::new();
        match value {
            Value::Text(text) => self.text(text, out),
            Value::UInt(number) | Value::Hex(number) => {
                out.extend_from_slice(digits.format(number).as_bytes())
            }
            Value::Int(number) => out.extend_from_slice(digits.format(number).as_bytes()),
            Value::Float(_) | Value::Float32(_)
                if let Some(whole) = value.as_float().and_then(small_whole) =>
            {
                out.extend_from_slice(digits.format(whole).as_bytes());
                out.extend_from_slice(b".0");
            }
            Value::Bytes(bytes) => {
                let mut digits = String::with_capacity(2 * bytes.len());
                value.write_text(&mut digits);
                self.text(&digits, out);
            }
            Value::List(items) => self.list(items.map(|item| item.value), out),
            Value::Struct(fields) => write_between(*b"{}", fields, out, |field, out| self.field(field, out)),
            _ => (self.fallback)(value, out),
        }
    }

    pub(crate) fn list<'a>(self, items: impl Iterator<Item = Value<'a>>, out: &mut Vec<u8>) {
        write_between(*b"[]", items, out, |item, out| self.value(item, out));
    }

    #[inline]
    pub(crate) fn field(self, field: Field<'_>, out: &mut Vec<u8>) {
        self.text(field.name, out);
        out.push(b':');
        self.value(field.value, out);
    }
}

fn small_whole(float: f64) -> Option<u32> {
    let whole = float as u32;
    (float.is_sign_positive() && float < SMALL_FLOAT && f64::from(whole) == float).then_some(whole)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_that_needs_an_escape_is_seen_wherever_it_lies() {
        for (byte, at) in (0..=255).flat_map(|byte| (0..19).map(move |at| (byte, at))) {
            let mut text = *b"nineteen plain ones";
            text[at] = byte;
            assert_eq!(is_plain(&text), is_plain(&[byte]), "{byte} at {at}");
        }
    }

    #[test]
    fn numbers_are_written_as_serde_writes_them() {
        let floats = [0.0, -0.0, 1.0, -3.0, 0.5, 1280.0, 9_999_999.0, 1e7, 16_777_218.0, 1e20, f64::NAN];
        let floats = floats.into_iter().flat_map(|it| [Value::Float(it), Value::Float32(it as f32)]);
        for value in floats.chain([Value::Int(i64::MIN), Value::Hex(u64::MAX)]) {
            let mut written = Vec::new();
            JsonWriter::STANDARD.value(value, &mut written);
            assert_eq!(String::from_utf8(written).unwrap(), serde_json::to_string(&value).unwrap());
        }
    }
}
