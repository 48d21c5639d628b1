//! Fills in a `printf` format, which a small device leaves to whoever reads its trace.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::trace::{Fields, Value};

/// Width and precision have at most two digits, so that a short format cannot ask for a long text.
static CONVERSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"%%|%([-+ #0]*)([0-9]{0,2})(?:\.([0-9]{0,2}))?((?:ll|hh|[lhbz])?[diuxXocspf])")
        .expect("a pattern")
});

pub(crate) enum Argument<'a> {
    /// The low `bits` count.
    Integer {
        value: u64,
        bits: u32,
    },
    Float(f64),
    Text(Cow<'a, str>),
}

/// Adds `text` and, if there are any, `arguments`. `next` is given each conversion, as in `d` or `hu`.
/// One that it has no argument for stays as it is.
pub(crate) fn push<'a>(format: &str, mut next: impl FnMut(&str) -> Option<Argument<'a>>, into: &mut Fields) {
    let mut arguments = Vec::new();
    let text = CONVERSION.replace_all(format, |found: &Captures<'_>| {
        let Some(conversion) = found.get(4).map(|it| it.as_str()) else { return "%".to_owned() };
        let Some(argument) = next(conversion) else { return found[0].to_owned() };
        let letter = conversion.chars().next_back().unwrap_or('d');
        let precision = found.get(3).map(|digits| digits.as_str().parse().unwrap_or(0));
        let text = pad(spell(&argument, letter, precision), &found[1], found[2].parse().unwrap_or(0), letter);
        arguments.push((argument, letter));
        text
    });
    into.push("text", Value::Text(text.trim_end_matches(['\r', '\n'])));
    if !arguments.is_empty() {
        into.open_list("arguments");
        arguments.iter().for_each(|(argument, letter)| into.push("", value_of(argument, *letter)));
        into.close();
    }
}

fn value_of<'a>(argument: &'a Argument<'_>, letter: char) -> Value<'a> {
    match (argument, letter) {
        (&Argument::Integer { value, bits }, 'd' | 'i') => {
            Value::Int((value << (64 - bits)) as i64 >> (64 - bits))
        }
        (&Argument::Integer { value, .. }, 'u' | 'o' | 'c') => Value::UInt(value),
        (&Argument::Integer { value, .. }, _) => Value::Hex(value),
        (&Argument::Float(value), _) => Value::Float(value),
        (Argument::Text(text), _) => Value::Text(text),
    }
}

fn spell(argument: &Argument<'_>, letter: char, precision: Option<usize>) -> String {
    let digits = precision.unwrap_or(0);
    match (value_of(argument, letter), letter) {
        (Value::Int(value), _) => format!("{value:0width$}", width = digits + usize::from(value < 0)),
        (Value::UInt(value), 'c') => char::from(value as u8).to_string(),
        (Value::UInt(value), 'o') => format!("{value:0digits$o}"),
        (Value::UInt(value), _) => format!("{value:0digits$}"),
        (Value::Hex(value), 'x') => format!("{value:0digits$x}"),
        (Value::Hex(value), 'X') => format!("{value:0digits$X}"),
        (Value::Float(value), _) => format!("{value:.*}", precision.unwrap_or(6)),
        (other, _) => other.to_string(),
    }
}

fn pad(text: String, flags: &str, width: usize, letter: char) -> String {
    let (prefix, digits) = match letter {
        'x' | 'X' if flags.contains('#') => ("0x", &text[..]),
        'd' | 'i' | 'f' if text.starts_with('-') => text.split_at(1),
        'd' | 'i' | 'f' if flags.contains('+') => ("+", &text[..]),
        _ => ("", &text[..]),
    };
    let rest = width.saturating_sub(prefix.len());
    if flags.contains('-') {
        format!("{prefix}{digits:<rest$}")
    } else if flags.contains('0') {
        format!("{prefix}{digits:0>rest$}")
    } else {
        format!("{:>width$}", format!("{prefix}{digits}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(format: &str, values: &[u32]) -> String {
        let (mut values, mut fields) = (values.iter(), Fields::default());
        push(
            format,
            |_| values.next().map(|&it| Argument::Integer { value: it.into(), bits: 32 }),
            &mut fields,
        );
        fields.to_text()
    }

    #[test]
    fn conversions_are_filled_as_in_c() {
        let minus = -42_i32 as u32;
        assert_eq!(
            filled("%05d|%5d|%-4u|", &[minus, minus, 7]),
            "text=-0042|  -42|7   |, arguments=[-42, -42, 7]"
        );
        assert_eq!(
            filled("%04X %#x %c 9%%\n", &[42, 42, 65]),
            "text=002A 0x2a A 9%, arguments=[0x2a, 0x2a, 65]"
        );
    }

    #[test]
    fn what_has_no_argument_or_makes_no_sense_stays() {
        assert_eq!(filled("%u %u %999999d %", &[1]), "text=1 %u %999999d %, arguments=[1]");
    }
}
