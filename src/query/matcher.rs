//! Compares one name, number or payload value with what a condition asks for.
//!
//! Letter case never matters, so text is folded once and then compared as bytes. To a matcher `!=`
//! is `Equals`: a thing may have several spellings, and differs only if none of them is equal.

use std::cmp::Ordering;

use regex::{Regex, RegexBuilder};
use uuid::Uuid;

use super::needle::Needle;
use super::number::Number;
use super::vocabulary::Operator;
use crate::support::text::printable;
use crate::support::units;
use crate::trace::Value;

/// Of the compiled form. `\w{50}` takes 2.5 MB.
const MAX_REGEX_BYTES: usize = 10_000_000;

/// A reusable buffer of text in lower case.
#[derive(Default)]
pub(super) struct Folded {
    text: String,
    spare: String,
}

impl Folded {
    pub(super) fn of(&mut self, text: &str) -> &str {
        self.fill(|buffer| buffer.push_str(text))
    }

    #[inline]
    pub(super) fn fill(&mut self, write: impl FnOnce(&mut String)) -> &str {
        self.text.clear();
        write(&mut self.text);
        if self.text.is_ascii() {
            self.text.make_ascii_lowercase();
        } else {
            self.spare.clear();
            self.spare.extend(self.text.chars().map(fold));
            std::mem::swap(&mut self.text, &mut self.spare);
        }
        &self.text
    }

    pub(super) fn as_str(&self) -> &str {
        &self.text
    }
}

fn fold(c: char) -> char {
    let mut lower = c.to_lowercase();
    match (lower.next(), lower.next()) {
        (Some('ς'), None) => 'σ',
        (Some(lower), None) => lower,
        _ => c,
    }
}

#[derive(Debug)]
enum Pattern {
    Whole(String),
    /// Equal with or without braces.
    Guid(Uuid),
    Part(Box<Needle>),
    Start(String),
    End(String),
    Regex(Regex),
    /// Only numbers have an order.
    None,
}

#[derive(Debug)]
pub(super) struct Matcher {
    operator: Operator,
    pattern: Pattern,
    number: Option<Number>,
    /// For a number such as `0xC000013A`, the width of the signed field in which it would be negative.
    status_bits: Option<u32>,
}

impl Matcher {
    /// `number` is what `text` stands for, if anything. Fails only for a bad regular expression.
    pub(super) fn new(operator: Operator, text: &str, number: Option<Number>) -> Result<Self, String> {
        let folded = Folded::default().of(text).to_owned();
        let pattern = match operator {
            Operator::Equals | Operator::NotEquals => {
                parse_guid(text).map_or(Pattern::Whole(folded), Pattern::Guid)
            }
            Operator::Contains => Pattern::Part(Box::new(Needle::new(&folded))),
            Operator::StartsWith => Pattern::Start(folded),
            Operator::EndsWith => Pattern::End(folded),
            Operator::Matches => Pattern::Regex(compile(text)?),
            Operator::Less | Operator::AtMost | Operator::Greater | Operator::AtLeast => Pattern::None,
        };
        let is_hex = text.trim_start().starts_with("0x") || text.trim_start().starts_with("0X");
        let bits = number.and_then(Number::as_integer).and_then(i128::checked_ilog2).map(|top| top + 1);
        Ok(Self {
            operator,
            pattern,
            number,
            status_bits: bits.filter(|bits| is_hex && matches!(bits, 32 | 64)),
        })
    }

    pub(super) fn number(&self) -> Option<Number> {
        self.number
    }

    #[inline]
    pub(super) fn accepts_text(&self, folded: &str) -> bool {
        match &self.pattern {
            Pattern::Whole(whole) => folded == whole,
            Pattern::Guid(guid) => parse_guid(folded) == Some(*guid),
            Pattern::Part(needle) => needle.is_in(folded),
            Pattern::Start(start) => folded.starts_with(start),
            Pattern::End(end) => folded.ends_with(end),
            Pattern::Regex(regex) => regex.is_match(folded),
            Pattern::None => false,
        }
    }

    /// What `Contains` looks for.
    #[inline]
    pub(super) fn needle(&self) -> Option<&Needle> {
        if let Pattern::Part(needle) = &self.pattern { Some(needle) } else { None }
    }

    #[inline]
    pub(super) fn accepts_number(&self, number: Number) -> bool {
        self.accepts_order(self.number.and_then(|wanted| number.compare(wanted)))
    }

    pub(super) fn accepts_value(&self, value: Value<'_>, buffer: &mut Folded) -> bool {
        if let Some(wanted) = self.number
            && !self.operator.is_textual()
        {
            let order = match value {
                Value::Float(float) => Number::Float(float).compare(wanted),
                // Otherwise a field that reads 0.1 would be more than 0.1.
                Value::Float32(float) => Number::Float(float.into()).compare(wanted.narrowed()),
                Value::Text(text) => {
                    Number::parse(text).and_then(|number| self.unsigned(number).compare(wanted))
                }
                _ => value
                    .as_integer()
                    .and_then(|integer| self.unsigned(Number::Integer(integer)).compare(wanted)),
            };
            if order.is_some() {
                return self.accepts_order(order);
            }
        }
        let accepts_part = match value {
            Value::Labelled(_, label) => self.accepts_text(buffer.of(label)),
            Value::List(mut items) => items.any(|item| self.accepts_value(item.value, buffer)),
            _ => false,
        };
        accepts_part || self.accepts_text(buffer.fill(|text| value.write_text(text)))
    }

    /// A status code is written in hexadecimal, whether or not its field is signed.
    fn unsigned(&self, number: Number) -> Number {
        match (number, self.status_bits) {
            (Number::Integer(value), Some(bits)) if (-(1 << (bits - 1))..0).contains(&value) => {
                Number::Integer(value + (1 << bits))
            }
            _ => number,
        }
    }

    #[inline]
    fn accepts_order(&self, order: Option<Ordering>) -> bool {
        order.is_some_and(|order| match self.operator {
            Operator::Equals | Operator::NotEquals => order.is_eq(),
            Operator::Less => order.is_lt(),
            Operator::AtMost => order.is_le(),
            Operator::Greater => order.is_gt(),
            Operator::AtLeast => order.is_ge(),
            Operator::Contains | Operator::StartsWith | Operator::EndsWith | Operator::Matches => false,
        })
    }
}

/// Only with its hyphens: 32 digits alone may be a hash or a number.
pub(super) fn parse_guid(text: &str) -> Option<Uuid> {
    matches!(text.len(), 36 | 38).then(|| Uuid::try_parse(text).ok())?
}

fn compile(pattern: &str) -> Result<Regex, String> {
    let built = RegexBuilder::new(pattern).case_insensitive(true).size_limit(MAX_REGEX_BYTES).build();
    built.map_err(|error| match error {
        regex::Error::CompiledTooBig(_) => {
            let limit = units::bytes(MAX_REGEX_BYTES as u64);
            format!("the regular expression compiles to more than the limit of {limit}")
        }
        error => {
            // The lines before the last draw the pattern, which the caller does too.
            let report = error.to_string();
            let reason = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("bad regular expression: {}", printable(reason))
        }
    })
}
