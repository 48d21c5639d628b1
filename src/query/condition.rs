//! One comparison, such as `Level <= Warning`, checked as far as it can be without a trace.

use std::fmt;
use std::ops::Range;

use super::matcher::{Folded, Matcher, parse_guid};
use super::moment::{Moment, parse_duration};
use super::number::Number;
use super::quoting::{self, cite};
use super::syntax_errors::suggestion;
use super::vocabulary::{Field, OPCODES, Operator, level_named, look_up, without_namespace};
use super::{QueryError, syntax_errors};
use crate::trace::LEVEL_NAMES;

#[derive(Debug)]
pub(super) struct Condition {
    pub(super) field: Field,
    pub(super) operator: Operator,
    /// As written, without quotes.
    pub(super) value: String,
    /// Where the value was written.
    pub(super) at: Range<usize>,
    pub(super) matcher: Matcher,
}

impl PartialEq for Condition {
    fn eq(&self, other: &Self) -> bool {
        (&self.field, self.operator, &self.value) == (&other.field, other.operator, &other.value)
    }
}

impl Condition {
    pub(super) fn new(
        field: Field,
        operator: Operator,
        value: &str,
        at: Range<usize>,
    ) -> Result<Self, QueryError> {
        let value = if operator == Operator::Matches { quoting::tidy_regex(value) } else { value.to_owned() };
        match matcher_for(&field, operator, &value) {
            Ok(matcher) => Ok(Self { field, operator, value, at, matcher }),
            Err(message) => Err(QueryError::new(at, message)),
        }
    }

    /// Whether it holds, given what its matcher said. `None` is for an event that lacks the field,
    /// and meets no condition on it.
    #[inline]
    pub(super) fn verdict(&self, accepted: Option<bool>) -> bool {
        accepted == Some(self.operator != Operator::NotEquals)
    }
}

fn matcher_for(field: &Field, operator: Operator, value: &str) -> Result<Matcher, String> {
    let text = match field {
        _ if operator == Operator::Matches => value,
        Field::Level | Field::Opcode => without_namespace(value),
        Field::ProviderGuid => value.trim_matches(['{', '}']),
        _ => value,
    };
    if !operator.is_textual() {
        return Matcher::new(operator, text, number_for(field, operator, text)?);
    }
    if text.is_empty() {
        return Err("every text has the empty text in it; give a value, or use Equals \"\"".to_owned());
    }
    let matcher = Matcher::new(operator, text, Number::parse(text))?;
    let names_a_level = || LEVEL_NAMES.iter().any(|name| matcher.accepts_text(Folded::default().of(name)));
    if *field == Field::Level && matcher.number().is_none() && !names_a_level() {
        return Err(unknown_level(text));
    }
    Ok(matcher)
}

/// The number that a value stands for, where the field needs one or may have one.
fn number_for(field: &Field, operator: Operator, text: &str) -> Result<Option<Number>, String> {
    let written = Number::parse(text);
    let integer = written.and_then(Number::as_integer);
    let byte = |named: Option<u8>| {
        let byte = named.or_else(|| u8::try_from(integer?).ok())?;
        Some(Number::Integer(byte.into()))
    };
    let number = match field {
        // Only the trace can place a wall clock.
        Field::Time => return text.parse::<Moment>().map(|_| None),
        Field::Duration => Some(Number::Integer(parse_duration(text)?.into())),
        Field::Level => Some(byte(level_named(text)).ok_or_else(|| unknown_level(text))?),
        Field::Opcode => match byte(look_up(OPCODES, text)) {
            None if written.is_some() => return Err("an opcode is a name or a number up to 255".to_owned()),
            number => number,
        },
        Field::EventId if integer.is_none() => {
            return Err(format!("{} is not an event id; did you mean EventName?", cite(text)));
        }
        Field::Cpu if integer.is_none() => {
            return Err(format!("a Cpu is a number, and {} is not", cite(text)));
        }
        Field::ProviderGuid if parse_guid(text).is_none() => {
            return Err(format!("{} is not a whole GUID; use StartsWith, or ProviderName", cite(text)));
        }
        _ => written,
    };
    if operator.is_ordering() && number.is_none() {
        return Err(format!("{} compares numbers, and {} is not one", operator.name(), cite(text)));
    }
    Ok(number)
}

fn unknown_level(text: &str) -> String {
    format!("unknown level {}{}", cite(text), suggestion(text, LEVEL_NAMES, "levels"))
}

/// A value as it must be written after `operator`.
pub(super) fn spell_value(operator: Operator, value: &str) -> String {
    if operator == Operator::Matches && !quoting::is_plain(value) {
        return format!("\"{value}\"");
    }
    quoting::quote_if_needed(value).into_owned()
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { field, operator, value, .. } = self;
        match field {
            Field::Anywhere if syntax_errors::is_ordinary_word(value) => f.write_str(value),
            Field::Anywhere => f.write_str(&quoting::quote(value)),
            _ => write!(f, "{field} {} {}", operator.name(), spell_value(*operator, value)),
        }
    }
}
