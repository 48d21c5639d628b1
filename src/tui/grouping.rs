//! What `b` offers, and what has been picked: the field and the pattern that a table's rows are grouped by.

use super::command_line::CommandLine;
use super::pane::{Command, MenuItem};
use super::payload_fields::add_paths;
use crate::analysis::extract::Extract;
use crate::query::{FieldName, Number, Query};
use crate::trace::{EventId, Trace, Value};

/// How many events are looked at for their fields.
pub(super) const SAMPLED_EVENTS: usize = 200;

/// The endings of the fields that most often name a cause.
const NAMES: [&str; 7] = ["name", "path", "file", "uri", "url", "detail", "message"];

const PAYLOAD: &str = "Payload.";
// The keys of the menu items that are not fields.
const PATTERN: &str = "/";
pub(super) const FOLD_NUMBERS: &str = "#";
pub(super) const SUM: &str = "+";

#[derive(Clone, Default, PartialEq)]
pub(super) struct Grouping {
    /// As a query spells it.
    pub(super) field: Option<String>,
    pub(super) extract: Option<Extract>,
}

pub(super) fn item(key: impl Into<String>, label: impl Into<String>, detail: impl Into<String>) -> MenuItem {
    MenuItem { key: key.into(), label: label.into(), detail: detail.into() }
}

/// A field's name without `Payload.`.
pub(super) fn short_name(field: &str) -> &str {
    field.strip_prefix(PAYLOAD).unwrap_or(field)
}

pub(super) fn is_number(sample: &str) -> bool {
    Number::of(Value::Text(sample)).is_some()
}

/// The events' payload fields with a sample of each, names and other texts first; then
/// `query_fields`, and a pattern.
pub(super) fn field_items(trace: &Trace, events: &[EventId], query_fields: &[(&str, &str)]) -> Vec<MenuItem> {
    let mut paths = Vec::new();
    trace.for_each_payload(events, |fields| add_paths(fields.iter(), "", &mut paths));
    let is_a_name = |path: &str| NAMES.iter().any(|ending| path.to_ascii_lowercase().ends_with(ending));
    paths.sort_by_key(|(path, sample)| (sample.is_empty() || is_number(sample), !is_a_name(path)));
    let of_payloads = paths.into_iter().map(|(path, sample)| item(format!("{PAYLOAD}{path}"), path, sample));
    let of_queries = query_fields.iter().map(|&(name, meaning)| item(name, name, meaning));
    let pattern = item(PATTERN, "(by a pattern)", "a part of what is grouped by now");
    of_payloads.chain(of_queries).chain([pattern]).collect()
}

impl Grouping {
    /// Takes the key of one of `field_items`, or an empty one for no field.
    pub(super) fn choose(&mut self, key: &str) -> Command {
        if key == PATTERN {
            return Command::AskForPattern;
        }
        *self = Self { field: (!key.is_empty()).then(|| key.to_owned()), extract: None };
        Command::Done
    }

    pub(super) fn field_name(&self) -> Option<FieldName> {
        self.field.as_ref()?.parse().ok()
    }

    /// As in `by URI`; empty if nothing is picked.
    pub(super) fn title(&self) -> String {
        let pattern = self.extract.as_ref().map(|extract| format!("/{}/", extract.pattern()));
        let parts: Vec<&str> =
            self.field.as_deref().map(short_name).into_iter().chain(pattern.as_deref()).collect();
        if parts.is_empty() { String::new() } else { format!("by {}", parts.join(" ")) }
    }

    pub(super) fn add_options(&self, command: CommandLine) -> CommandLine {
        let pattern = self.extract.as_ref().map(|extract| extract.pattern().to_owned());
        command.option("--group-by", self.field.clone()).option("--extract", pattern)
    }

    /// The query for a group of `field`. No query can ask for a capture, so with a pattern it is for all
    /// that matches the pattern and contains the value.
    pub(super) fn query(&self, field: &str, value: Option<&str>) -> Option<Query> {
        match (&self.extract, value) {
            (None, Some(value)) => Query::equals(field, value),
            (None, None) => Query::has_field(field).map(Query::negated),
            (Some(extract), None) => Query::matches(field, extract.pattern()).map(Query::negated),
            (Some(extract), Some(value)) => Some(
                Query::matches(field, extract.pattern())?
                    .and(Query::contains(field, value).unwrap_or_default()),
            ),
        }
    }
}
