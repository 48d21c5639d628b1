//! The query language: text to a tree, and a tree to a set of events. `docs/queries.md` is its manual.
//!
//! A `Query` knows no trace. Binding it to one decides all that depends only on a kind or a thread,
//! and gives a `Filter`, which scans the events.
//!
//! To add a field, name it in `vocabulary`. Decide it in `attribute` if a kind or a thread has it, in
//! `related` if a slice does, and else in `scan::Payloads::meets`. `values` reads it for grouping, and
//! `complete` offers its values.

mod attribute;
mod bind;
mod complete;
mod condition;
mod groups;
mod lookup_table;
mod matcher;
mod moment;
mod needle;
mod notes;
mod number;
mod parse;
mod plan;
mod quoting;
mod related;
mod sample;
mod scan;
mod stack;
mod syntax_errors;
#[cfg(test)]
mod tests;
mod tree;
mod values;
mod vocabulary;
mod warnings;
mod whole_slices;

use std::fmt;
use std::ops::Range;

pub(crate) use self::bind::{Filter, SliceFilter};
pub(crate) use self::complete::{Completion, Completions, complete};
use self::condition::Condition;
pub(crate) use self::groups::{Group, Groups, Switched};
pub(crate) use self::moment::Moment;
pub(crate) use self::number::Number;
use self::tree::Expr;
pub(crate) use self::values::{BoundField, FieldName, FieldReader};
pub(crate) use self::vocabulary::Joiner;
use self::vocabulary::{Field, Operator};
pub(crate) use self::warnings::warnings;

use crate::support::units::exact_duration;
use crate::trace::{ProcessId, Span, Trace};

/// The default matches every event. `Display` gives one printable line that parses to an equal query.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Query(Expr);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub(crate) struct QueryError {
    /// One printable line, with the suggestion if there is one.
    pub(crate) message: String,
    /// Bytes of the text that was parsed. Empty where something is missing.
    pub(crate) at: Range<usize>,
}

/// What a `Region` condition can name. Several may share a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NamedRegion {
    pub(crate) name: String,
    /// Empty if the region is defined but was not found.
    pub(crate) spans: Vec<Span>,
    /// If set, only this process's events are in the region.
    pub(crate) process: Option<ProcessId>,
}

impl QueryError {
    fn new(at: Range<usize>, message: impl Into<String>) -> Self {
        Self { message: message.into(), at }
    }
}

impl Query {
    pub(crate) fn parse(text: &str) -> Result<Self, QueryError> {
        parse::parse(text).map(Self)
    }

    /// `field` is a field's name, or `Payload.` and a path as it is. `None` if there is no such
    /// field, or it cannot have that value.
    pub(crate) fn equals(field: &str, value: &str) -> Option<Self> {
        Self::condition(field, Operator::Equals, value)
    }

    pub(crate) fn contains(field: &str, text: &str) -> Option<Self> {
        Self::condition(field, Operator::Contains, text)
    }

    pub(crate) fn matches(field: &str, pattern: &str) -> Option<Self> {
        Self::condition(field, Operator::Matches, pattern)
    }

    /// Matches the events that have this field, whatever its value.
    pub(crate) fn has_field(field: &str) -> Option<Self> {
        Self::matches(field, "^")
    }

    pub(crate) fn during(span: Span) -> Self {
        let bound = |operator, time| Self::condition("Time", operator, &exact_duration(time));
        Self::all([bound(Operator::AtLeast, span.start), bound(Operator::AtMost, span.end)])
    }

    /// Joins with `And` those that are there.
    pub(crate) fn all(conditions: impl IntoIterator<Item = Option<Self>>) -> Self {
        conditions.into_iter().flatten().fold(Self::default(), Self::and)
    }

    fn condition(field: &str, operator: Operator, value: &str) -> Option<Self> {
        let condition = Condition::new(Field::named(field)?, operator, value, 0..0);
        condition.ok().map(|condition| Self(condition.into()))
    }

    /// Whether it has no condition, and so matches every event.
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_everything()
    }

    /// Whether `bind` needs the regions.
    pub(crate) fn uses_regions(&self) -> bool {
        self.0.conditions().iter().any(|condition| condition.field == Field::Region)
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self(Expr::join(Joiner::And, [self.0, other.0]))
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self(Expr::join(Joiner::Or, [self.0, other.0]))
    }

    pub(crate) fn negated(self) -> Self {
        Self(self.0.negated())
    }

    /// Reads no event. Fails for a value that only the trace could have explained, and does not:
    /// an unknown region, opcode name or pid that is no number.
    pub(crate) fn bind<'a>(
        &self,
        trace: &'a Trace,
        regions: &[NamedRegion],
    ) -> Result<Filter<'a>, QueryError> {
        Filter::new(&self.0, trace, regions)
    }

    /// As `bind`, to select slices. A condition holds for a slice if it holds for either of its events,
    /// and `!=` if neither is equal.
    pub(crate) fn bind_to_slices<'a>(
        &self,
        trace: &'a Trace,
        regions: &[NamedRegion],
    ) -> Result<SliceFilter<'a>, QueryError> {
        SliceFilter::new(&self.0, trace, regions)
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() { Ok(()) } else { self.0.fmt(f) }
    }
}
