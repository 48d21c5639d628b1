//! One JSON value as it stands in the file, and what it means as text, a time or an id.

use std::borrow::Cow;

use memchr::memchr;

use super::json::Scanner;
use crate::formats::trace_event::IdValue;
use crate::trace::{Nanos, OsId};

/// A whole value, with its quotes or brackets. Empty for one that is absent.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Raw<'a>(pub(super) &'a [u8]);

impl<'a> Raw<'a> {
    #[inline]
    pub(super) fn is_missing(self) -> bool {
        matches!(self.0, b"" | b"null")
    }

    /// Without its quotes, since numbers come as strings too.
    #[inline]
    pub(super) fn bare(self) -> &'a [u8] {
        match self.0 {
            [b'"', inside @ .., b'"'] => inside,
            b"null" => b"",
            other => other,
        }
    }

    /// A string's text, or any other value as it is written.
    pub(super) fn text(self) -> Cow<'a, str> {
        unescape(self.bare())
    }

    pub(super) fn is_true(self) -> bool {
        self.bare().eq_ignore_ascii_case(b"true") || self.bare() == b"1"
    }

    pub(super) fn float(self) -> Option<f64> {
        str::from_utf8(self.bare().trim_ascii()).ok()?.parse().ok()
    }

    /// Rounded to the nearest.
    pub(super) fn integer(self) -> Option<i128> {
        scaled(self.bare(), 0)
    }

    /// Reads microseconds, exactly: a float has steps of 250 ns at today's Unix time.
    #[inline]
    pub(super) fn nanos(self) -> Option<Nanos> {
        let digits = self.bare();
        plain_nanos(digits).or_else(|| scaled(digits, 3)?.try_into().ok())
    }

    /// `7`, `7.0` and `"7"` are the same process or thread.
    pub(super) fn os_id(self) -> OsId {
        let digits = self.bare().trim_ascii();
        let whole = digits.strip_suffix(b".0").unwrap_or(digits);
        match str::from_utf8(whole).ok().and_then(|whole| whole.parse().ok()) {
            Some(number) => OsId::Number(number),
            None if digits.is_empty() => OsId::Unknown,
            None => OsId::Text(self.text().into()),
        }
    }

    /// Calls `visit` with each key and value, if this is an object.
    pub(super) fn members(self, mut visit: impl FnMut(&'a [u8], Raw<'a>)) {
        // A value is checked when it is found, so the only fault left is that it is no object.
        let _ = Scanner::new(self.0).object(|scanner, key| scanner.value(0).map(|value| visit(key, value)));
    }

    /// Calls `visit` with each item, if this is an array.
    pub(super) fn items(self, mut visit: impl FnMut(Raw<'a>)) {
        let _ = Scanner::new(self.0).array(|scanner| scanner.value(0).map(&mut visit));
    }

    pub(super) fn member(self, name: &str) -> Raw<'a> {
        let mut found = Raw::default();
        self.members(|key, value| found = if key == name.as_bytes() { value } else { found });
        found
    }
}

/// `31`, `31.0`, `"31"` and `"0x1F"` are the same id.
pub(super) fn id_value(text: &str) -> IdValue<'_> {
    let number = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => text.strip_suffix(".0").unwrap_or(text).parse(),
    };
    number.map_or(IdValue::Text(text), IdValue::Number)
}

/// The usual form: no sign or exponent, and at most three decimals.
#[inline]
fn plain_nanos(digits: &[u8]) -> Option<Nanos> {
    if !(1..=20).contains(&digits.len()) {
        return None;
    }
    let (mut number, mut point) = (0_i64, None);
    for (at, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => number = number.checked_mul(10)?.checked_add(i64::from(byte - b'0'))?,
            b'.' if point.is_none() && at > 0 => point = Some(at),
            _ => return None,
        }
    }
    let decimals = point.map_or(0, |point| digits.len() - point - 1);
    number.checked_mul(*[1_000, 100, 10, 1].get(decimals)?)
}

/// A decimal number times ten to the `power`, rounded to the nearest integer.
fn scaled(number: &[u8], power: i64) -> Option<i128> {
    let (sign, number) = match number.trim_ascii() {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let split =
        |bytes, at: Option<usize>| at.map(|at| <[u8]>::split_at(bytes, at)).map(|(a, b)| (a, &b[1..]));
    let (mantissa, exponent) =
        split(number, number.iter().position(|byte| matches!(byte, b'e' | b'E'))).unwrap_or((number, b"0"));
    let exponent: i32 = str::from_utf8(exponent).ok()?.parse().ok()?;
    let (whole, fraction) = split(mantissa, memchr(b'.', mantissa)).unwrap_or((mantissa, b""));
    let mut digits = whole.iter().chain(fraction);
    if whole.len() + fraction.len() == 0 || !digits.clone().all(u8::is_ascii_digit) {
        return None;
    }
    let Ok(kept) = usize::try_from(whole.len() as i64 + i64::from(exponent) + power) else { return Some(0) };
    let append = |value: i128, digit: &u8| value.checked_mul(10)?.checked_add((digit - b'0').into());
    let value = digits.by_ref().take(kept).try_fold(0, append)?;
    let zeros = kept.saturating_sub(whole.len() + fraction.len());
    let value = value.checked_mul(10_i128.checked_pow(zeros.try_into().ok()?)?)?;
    Some(sign * value.checked_add(digits.next().is_some_and(|&digit| digit >= b'5').into())?)
}

/// The inside of a string as text. What is not UTF-8 is taken for Windows-1252.
pub(super) fn unescape(inside: &[u8]) -> Cow<'_, str> {
    let text = str::from_utf8(inside)
        .map_or_else(|_| encoding_rs::WINDOWS_1252.decode_without_bom_handling(inside).0, Cow::Borrowed);
    if !inside.contains(&b'\\') {
        return text;
    }
    let (mut plain, mut rest) = (String::with_capacity(text.len()), &*text);
    while let Some((before, after)) = rest.split_once('\\') {
        // An escape that JSON lacks shows a writer that escapes nothing, as in a Windows path.
        let Some((character, len)) = escape(after) else { return text };
        plain.push_str(before);
        plain.push(character);
        rest = &after[len..];
    }
    Cow::Owned(plain + rest)
}

/// The character meant by what follows a backslash, and how many bytes say so.
fn escape(after: &str) -> Option<(char, usize)> {
    let unit =
        |at: usize| u16::from_str_radix(after.get(at..at + 4).filter(|it| !it.starts_with('+'))?, 16).ok();
    let character = match after.bytes().next()? {
        b'u' => {
            let second = unit(7).filter(|_| after.get(5..7) == Some("\\u"));
            let decoded = char::decode_utf16([unit(1)?].into_iter().chain(second)).next()?;
            let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((character, character.len_utf16() * 6 - 1));
        }
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\x08',
        b'f' => '\x0c',
        byte @ (b'"' | b'\\' | b'/' | b'\'') => byte.into(),
        _ => return None,
    };
    Some((character, 1))
}
