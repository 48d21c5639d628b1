//! The rows of the groups view: the scope's events by a field, or one region's instances by their labels.

use std::cmp::Ordering;

use crate::analysis::durations;
use crate::analysis::event_groups::{self, EventGrouping};
use crate::query::{FieldName, Number};
use crate::support::progress::{Cancelled, Progress};
use crate::support::units;
use crate::trace::{EventSet, Span, Value};
use crate::tui::grouping::{Grouping, SAMPLED_EVENTS};
use crate::tui::payload_fields::quantity;
use crate::tui::state::TabScope;

pub(super) struct Row {
    /// `None` for the events that lack the field, and for instances with no label.
    pub(super) name: Option<String>,
    /// In the order of `Table::columns`.
    pub(super) figures: Vec<Option<Number>>,
    /// The longest of a region's instances.
    pub(super) span: Option<Span>,
}

pub(super) struct Column {
    pub(super) caption: &'static str,
    /// Its key in the output of the command that prints the same.
    pub(super) key: &'static str,
    is_duration: bool,
}

#[derive(Default)]
pub(super) struct Table {
    pub(super) columns: Vec<Column>,
    /// In the order of the column `sorted_by`.
    pub(super) rows: Vec<Row>,
    pub(super) sorted_by: usize,
    /// The field that was added up.
    pub(super) summed: Option<String>,
    pub(super) caveat: Option<String>,
    /// Whether each row is one instance of a region.
    pub(super) is_of_single_instances: bool,
}

impl Column {
    fn all(columns: &[(&'static str, &'static str)], are_durations: bool) -> Vec<Self> {
        let column = |&(caption, key)| Self { caption, key, is_duration: are_durations && key != "count" };
        columns.iter().map(column).collect()
    }

    pub(super) fn show(&self, figure: Option<Number>) -> String {
        match figure.map(Number::to_value) {
            None => String::new(),
            Some(Value::Int(nanos)) if self.is_duration => units::duration(nanos),
            Some(Value::Int(count @ 0..)) => units::count(count as u64),
            Some(Value::Float(number)) if number.abs() < 1e9 => format!("{number:.3}"),
            Some(Value::Float(number)) => format!("{number:.3e}"),
            Some(other) => other.to_string(),
        }
    }
}

fn integer(number: impl Into<i128>) -> Option<Number> {
    Some(Number::Integer(number.into()))
}

/// A size or a length that all the events seem to have; else their duration, if most have one.
fn shared_quantity(scope: &TabScope, events: &EventSet) -> Option<String> {
    let mut shared: Option<Vec<String>> = None;
    let sample = events.sample(SAMPLED_EVENTS);
    scope.trace.for_each_payload(&sample, |fields| {
        let own = fields.iter().filter(|field| quantity(field).is_some()).map(|field| field.name.to_owned());
        shared =
            Some(own.filter(|name| shared.as_ref().is_none_or(|shared| shared.contains(name))).collect());
    });
    let of_slices =
        sample.iter().filter(|&&event| scope.trace.timeline().slice_of(&scope.trace, event).is_some());
    let duration = || (of_slices.count() * 2 > sample.len()).then(|| "Duration".to_owned());
    shared?.first().map(|name| format!("Payload.{name}")).or_else(duration)
}

impl Table {
    /// With no `sum` it adds up a quantity that the events share, if there is one.
    pub(super) fn of_events(
        scope: &TabScope,
        grouping: &Grouping,
        sum: Option<String>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let events = scope.events(progress)?;
        let summed = sum.or_else(|| shared_quantity(scope, &events));
        let grouping = EventGrouping {
            by: vec![grouping.field_name().unwrap_or_else(FieldName::event_name)],
            extract: grouping.extract.clone(),
            sum: summed.as_ref().and_then(|name| name.parse().ok()),
        };
        let groups = event_groups::group(&scope.trace, &events, &grouping, &[], progress)?;
        let row = |group: &event_groups::EventGroup| {
            let sums = [group.sum.map(|it| it.total), group.sum.map(|it| it.max)];
            Row {
                name: group.values().next().filter(|it| !matches!(it, Value::Null)).map(|it| it.to_string()),
                figures: [integer(group.count)].into_iter().chain(sums).collect(),
                span: None,
            }
        };
        let columns = [("count", "count"), ("sum", "sum"), ("max", "max")];
        let are_durations = grouping.sum.as_ref().is_some_and(FieldName::is_nanoseconds);
        Ok(Self {
            columns: Column::all(&columns[..if summed.is_some() { 3 } else { 1 }], are_durations),
            rows: groups.rows.iter().map(row).collect(),
            sorted_by: usize::from(summed.is_some()),
            summed,
            caveat: groups.caveats.into_iter().next(),
            is_of_single_instances: false,
        })
    }

    /// Like the Gantt, it is of the picked process in the whole trace.
    pub(super) fn of_instances(scope: &TabScope, name: &str) -> Self {
        let launches = &scope.launches;
        let regions: Vec<_> =
            launches.shown(scope.picked).filter(|it| launches.set[it.definition].name == name).collect();
        let is_of_single_instances = regions.iter().all(|region| region.label.is_none());
        let key = |at: usize| (is_of_single_instances.then_some(at), regions[at].label.as_deref());
        let stats = durations::by_key((0..regions.len()).map(|at| (key(at), regions[at].span.duration())));
        let row = |it: durations::InstanceStats<(Option<usize>, Option<&str>)>| {
            let spans = it.members.iter().map(|&at| regions[at].span);
            let span = spans.rev().max_by_key(|span| span.duration());
            let (count, total, max) =
                (integer(it.members.len() as u64), integer(it.durations.total), integer(it.durations.max));
            match it.key {
                (Some(_), _) => Row {
                    name: span.map(|it| format!("at {}", units::offset(it.start))),
                    figures: vec![total],
                    span,
                },
                (None, label) => {
                    Row { name: label.map(str::to_owned), figures: vec![count, total, max], span }
                }
            }
        };
        let columns: &[_] = match is_of_single_instances {
            true => &[("duration", "duration_ns")],
            false => &[("count", "count"), ("sum", "total_ns"), ("max", "max_ns")],
        };
        Self {
            columns: Column::all(columns, true),
            rows: stats.into_iter().map(row).collect(),
            sorted_by: usize::from(!is_of_single_instances),
            is_of_single_instances,
            ..Self::default()
        }
    }

    /// The largest first, and rows with no such figure last.
    pub(super) fn order(&self, column: usize, is_reversed: bool) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.rows.len()).collect();
        let key = |at: usize| self.rows[at].figures[column].and_then(|it| it.compare(it).and(Some(it)));
        order.sort_by(|&a, &b| match (key(a), key(b)) {
            (Some(a), Some(b)) => b.compare(a).unwrap_or(Ordering::Equal),
            (a, b) => b.is_some().cmp(&a.is_some()),
        });
        if is_reversed {
            order.reverse();
        }
        order
    }
}
