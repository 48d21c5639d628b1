//! Numbers as queries and payloads write them. Integers stay exact, even against a float.

use std::cmp::Ordering;

use crate::trace::Value;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    /// Reads `42`, `-0x2A`, `1.5` or `1e9`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        match unsigned.as_bytes() {
            [b'0', b'x' | b'X', first, ..] if first.is_ascii_hexdigit() => {
                let size = i128::from_str_radix(&unsigned[2..], 16).ok()?;
                Some(Self::Integer(if text.starts_with('-') { -size } else { size }))
            }
            digits if digits.iter().all(u8::is_ascii_digit) => text.parse().ok().map(Self::Integer),
            [b'0'..=b'9' | b'.', ..] => text.parse().ok().filter(|it: &f64| it.is_finite()).map(Self::Float),
            _ => None,
        }
    }

    /// Text that is a number counts as one. NaN and the infinities do not.
    pub(crate) fn of(value: Value<'_>) -> Option<Self> {
        let float = || value.as_float().filter(|float| float.is_finite()).map(Self::Float);
        value.as_integer().map(Self::Integer).or_else(float).or_else(|| Self::parse(value.as_text()?))
    }

    /// An integer past 64 bits becomes a float.
    pub(crate) fn to_value(self) -> Value<'static> {
        let exact = self.as_integer().and_then(|integer| {
            i64::try_from(integer).map(Value::Int).or_else(|_| u64::try_from(integer).map(Value::UInt)).ok()
        });
        exact.unwrap_or(Value::Float(self.as_float()))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        let exact = self.as_integer().zip(other.as_integer()).and_then(|(a, b)| a.checked_add(b));
        exact.map_or_else(
            || Self::Float((self.as_float() + other.as_float()).clamp(f64::MIN, f64::MAX)),
            Self::Integer,
        )
    }

    fn as_float(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    pub(super) fn as_integer(self) -> Option<i128> {
        match self {
            Self::Integer(integer) => Some(integer),
            Self::Float(_) => None,
        }
    }

    /// The nearest number that a 32-bit float can hold.
    pub(super) fn narrowed(self) -> Self {
        match self {
            Self::Integer(integer) => Self::Float((integer as f32).into()),
            Self::Float(float) => Self::Float((float as f32).into()),
        }
    }

    /// `None` if either is NaN.
    #[inline]
    pub(crate) fn compare(self, other: Self) -> Option<Ordering> {
        // Above 2^53 the conversion rounds, so a tie is settled between integers.
        let mixed = |a: i128, b: f64| Some((a as f64).partial_cmp(&b)?.then_with(|| a.cmp(&(b as i128))));
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Some(a.cmp(&b)),
            (Self::Float(a), Self::Float(b)) => a.partial_cmp(&b),
            (Self::Integer(a), Self::Float(b)) => mixed(a, b),
            (Self::Float(a), Self::Integer(b)) => mixed(b, a).map(Ordering::reverse),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(a: &str, b: &str) -> Option<Ordering> {
        Number::parse(a)?.compare(Number::parse(b)?)
    }

    #[test]
    fn large_integers_are_exact() {
        assert_eq!(compare("18446744073709551615", "0xFFFFFFFFFFFFFFFE"), Some(Ordering::Greater));
        assert_eq!(compare("9007199254740993", "9007199254740992.0"), Some(Ordering::Greater));
        assert_eq!(compare("-0x10", "-1.6e1"), Some(Ordering::Equal));
    }

    #[test]
    fn words_are_not_numbers() {
        for text in ["", "-", "inf", "NaN", "0x", "0x-1", "--1", "1e999", "1.2.3", "12ms"] {
            assert!(Number::parse(text).is_none(), "{text}");
        }
    }
}
