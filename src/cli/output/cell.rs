//! One value of a row. It keeps its meaning, so that people get `41.2 ms` and programs nanoseconds.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::json;
use crate::export::bars::{Charset, Scale};
use crate::support::color::Rgb;
use crate::support::{text, units};
use crate::trace::{Fields, Nanos, OsId, Span, Value};

pub(in crate::cli) enum Cell<'a> {
    Null,
    Bool(bool),
    Text(Cow<'a, str>),
    /// Text that rows are told apart by, so people see it in quotes if it ends in a space.
    Name(&'a str),
    Texts(&'a [String]),
    /// A number that names something, so its digits are not grouped.
    Number(u64),
    Count(u64),
    Id(&'a OsId),
    Time(Nanos),
    Duration(Nanos),
    Percent(f64),
    /// People see a sign either way.
    Change(Nanos),
    PercentChange(f64),
    Probability(f64),
    /// As a payload has it.
    Value(Value<'a>),
    Fields(&'a Fields),
    /// In JSON Lines, its fields become keys of the row itself.
    Spread(&'a Fields),
    Json(serde_json::Value),
    /// For people only. A span with no length is a marker.
    Bar(Span, Scale, Rgb),
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(Cow::Borrowed(text))
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(Cow::Owned(text))
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl Cell<'_> {
    pub(super) fn is_number(&self) -> bool {
        matches!(
            self,
            Self::Number(_)
                | Self::Count(_)
                | Self::Id(_)
                | Self::Time(_)
                | Self::Duration(_)
                | Self::Percent(_)
                | Self::Change(_)
                | Self::PercentChange(_)
                | Self::Probability(_)
                | Self::Value(Value::Int(_) | Value::UInt(_) | Value::Float(_) | Value::Float32(_))
        )
    }

    pub(super) fn color(&self) -> Option<Rgb> {
        match self {
            Self::Bar(_, _, color) => Some(*color),
            _ => None,
        }
    }

    pub(super) fn write_for_people(&self, out: &mut String, charset: Charset) {
        match self {
            Self::Null | Self::Id(OsId::Unknown) | Self::Value(Value::Null) => out.push('-'),
            Self::Bool(value) => out.push_str(if *value { "yes" } else { "no" }),
            Self::Text(text) => out.push_str(text),
            Self::Name(name) | Self::Value(Value::Text(name)) => out.push_str(&text::with_spaces_shown(name)),
            Self::Value(value) => value.write_text(out),
            Self::Texts(texts) => out.push_str(&texts.join(", ")),
            Self::Number(number) => out.push_str(&number.to_string()),
            Self::Count(count) => out.push_str(&units::count(*count)),
            Self::Id(id) => out.push_str(&id.to_string()),
            Self::Time(time) => out.push_str(&units::offset(*time)),
            Self::Duration(duration) => out.push_str(&units::duration(*duration)),
            Self::Percent(percent) => out.push_str(&format!("{percent:.1}%")),
            Self::Change(nanos) => out.push_str(&units::signed_duration(*nanos)),
            Self::PercentChange(percent) => out.push_str(&format!("{percent:+.1}%")),
            Self::Probability(..0.001) => out.push_str("<0.001"),
            Self::Probability(chance) => out.push_str(&format!("{chance:.3}")),
            Self::Fields(fields) | Self::Spread(fields) => fields.write_text(out),
            Self::Json(value) => out.push_str(&value.to_string()),
            Self::Bar(span, scale, _) => {
                let mark = |cell| if span.duration() == 0 && cell != ' ' { charset.marker() } else { cell };
                out.extend(scale.bar(&[*span].into_iter().collect(), charset).into_iter().map(mark));
            }
        }
    }

    /// Text that a spreadsheet would run as a formula gets a `'` in front.
    pub(super) fn write_csv(&self, out: &mut String) {
        let text: &str = match self {
            Self::Null | Self::Id(OsId::Unknown) => return,
            Self::Text(text) => text,
            Self::Name(text) => text,
            Self::Id(OsId::Text(text)) => text,
            _ => return out.push_str(&json::to_string(self)),
        };
        out.extend(text.trim_start().starts_with(['=', '+', '-', '@']).then_some('\''));
        out.push_str(&text::printable(text));
    }
}

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null | Self::Bar(..) => serializer.serialize_none(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Name(text) => serializer.serialize_str(text),
            Self::Value(value) => value.serialize(serializer),
            Self::Texts(texts) => serializer.collect_seq(*texts),
            Self::Number(number) | Self::Count(number) => serializer.serialize_u64(*number),
            Self::Id(id) => id.serialize(serializer),
            Self::Time(nanos) | Self::Duration(nanos) | Self::Change(nanos) => {
                serializer.serialize_i64(*nanos)
            }
            Self::Percent(number) | Self::PercentChange(number) | Self::Probability(number) => {
                serializer.serialize_f64(*number)
            }
            Self::Fields(fields) | Self::Spread(fields) => fields.serialize(serializer),
            Self::Json(value) => value.serialize(serializer),
        }
    }
}

/// Makes text inert in a Markdown table, for GitHub's mentions and links too.
pub(super) fn escape_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            ':' if text[at..].starts_with("://") => escaped.push_str("\\:"),
            '.' if text[..at].ends_with("www") => escaped.push_str("\\."),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' => escaped.push_str("@&#8203;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '!' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn csv_text_is_no_formula_and_numbers_stay_numbers() {
        let csv = |cell: Cell<'_>| {
            let mut text = String::new();
            cell.write_csv(&mut text);
            text
        };
        assert_eq!(csv("=cmd|' /C calc'!A0".into()), "'=cmd|' /C calc'!A0");
        assert_eq!(csv("\t@SUM(1)\x1b".into()), r"'\t@SUM(1)\x1b");
        assert_eq!(csv(Cell::Duration(-5)), "-5");
    }

    #[test]
    fn markdown_has_no_markup_left() {
        assert_eq!(escape_markdown("<img>|[a](b)`"), r"&lt;img&gt;\|\[a\](b)\`");
        assert_eq!(escape_markdown("https://a.b www.c"), r"https\://a.b www\.c");
    }
}
