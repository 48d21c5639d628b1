//! An event's text as fields. Most events print `key=value`, and a value runs to the next key.

use memchr::memchr_iter;

use crate::trace::{Fields, Value};

/// The kernel pads small numbers with zeros, and prints addresses in hexadecimal with no `0x`.
const MAX_PADDED_LEN: usize = 4;

/// Each key with its value. What comes before the first has an empty key.
pub(super) fn pairs(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    // Where each key's word starts, the key, and where its value starts.
    let keys = memchr_iter(b'=', text).filter_map(move |equals| {
        let is_in_key = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
        let key = equals - text[..equals].iter().rev().take_while(is_in_key).count();
        let word = key - usize::from(text[..key].ends_with(b"["));
        (key < equals && (word == 0 || text[word - 1] == b' '))
            .then(|| (word, &text[key..equals], equals + 1))
    });
    let mut previous = (0, &text[..0], 0);
    keys.chain([(text.len(), &text[..0], 0)]).filter_map(move |next| {
        let (word, key, start) = std::mem::replace(&mut previous, next);
        let mut value = text[start..next.0].trim_ascii();
        if key.is_empty() {
            return (!value.is_empty()).then_some((key, value));
        }
        value = value.strip_suffix(b" ==>").or(value.strip_suffix(b",")).unwrap_or(value);
        if text[word] == b'[' {
            value = value.strip_suffix(b"]").unwrap_or(value);
        }
        Some((key, value))
    })
}

/// The last of that key, since a thread's name comes first and may hold anything.
pub(super) fn field<'a>(text: &'a [u8], key: &str) -> Option<&'a [u8]> {
    pairs(text).filter(|(found, _)| *found == key.as_bytes()).last().map(|(_, value)| value)
}

pub(super) fn hexadecimal(text: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(text.strip_prefix(b"0x").unwrap_or(text)).ok()?, 16).ok()
}

pub(super) fn push_all(text: &[u8], into: &mut Fields) {
    for (key, value) in pairs(text) {
        push(str::from_utf8(key).ok().filter(|key| !key.is_empty()).unwrap_or("text"), value, into);
    }
}

pub(super) fn push(key: &str, value: &[u8], into: &mut Fields) {
    let text = String::from_utf8_lossy(value);
    let number = if key.ends_with("comm") {
        None
    } else if value.starts_with(b"0x") || key == "clone_flags" {
        hexadecimal(value).map(Value::Hex)
    } else if value.starts_with(b"0") && value.len() > MAX_PADDED_LEN {
        None
    } else {
        text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::UInt)).ok()
    };
    into.push(key, number.unwrap_or(Value::Text(&text)));
}
