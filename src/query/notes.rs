//! Says why a query that is understood can match nothing in a trace.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::attribute::attributes;
use super::bind::SuspectCondition;
use super::condition::Condition;
use super::matcher::Folded;
use super::moment::Moment;
use super::quoting::cite;
use super::related::Chain;
use super::sample;
use super::vocabulary::{Field, Operator};
use crate::support::text::{equal_ignoring_case, nearest};
use crate::support::units;
use crate::trace::{Slice, Trace};

const MAX_NOTES: usize = 10;
const MOST_SUGGESTED: usize = 3;

pub(super) fn explain(suspects: &[SuspectCondition], trace: &Trace) -> Vec<String> {
    let paths = LazyCell::new(|| sample::payload_fields(trace));
    let note = |suspect: &SuspectCondition| match suspect {
        SuspectCondition::Unmet(condition) => Some(unmet(condition, trace)),
        SuspectCondition::RegionNotFound(name) => {
            Some(format!("the region {} was not found in this trace", cite(name)))
        }
        SuspectCondition::Unchecked(condition) => match &condition.field {
            Field::PayloadPath(path) => unseen_path(path, &paths),
            Field::Duration => no_such_duration(condition, trace),
            Field::SliceName(steps) => {
                no_such_name(condition, &Chain::new(trace.timeline_if_ready()?, steps))
            }
            Field::Stack => super::stack::no_such_frame(condition, trace),
            Field::Cpu => {
                sample::cpus(trace).is_empty().then(|| "no event in a sample has the field Cpu".into())
            }
            _ => None,
        },
    };
    let mut said = BTreeSet::new();
    suspects.iter().filter_map(note).filter(|note| said.insert(note.clone())).take(MAX_NOTES).collect()
}

fn unmet(condition: &Condition, trace: &Trace) -> String {
    let Condition { field, operator, value, .. } = condition;
    let operator = if *operator == Operator::NotEquals { Operator::Equals } else { *operator };
    let wanted = format!("{} {}", operator.meaning(), cite(value));
    let noun = match field {
        Field::Time => return format!("no event's Time {wanted}; the trace {}", Moment::range_of(trace)),
        _ if attributes(field, trace).flatten().next().is_none() => {
            return format!("no event in this trace has the field {field}");
        }
        Field::ProcessName => "process",
        Field::ThreadName => "thread",
        Field::ProviderName => "provider",
        Field::EventName => "event",
        _ => return format!("no event's {field} {wanted}"),
    };
    let shortest = attributes(field, trace).flatten().map(|attribute| match attribute.alias {
        Some(base_name) if *field == Field::EventName && !value.contains('/') => base_name,
        _ => attribute.text,
    });
    let names: BTreeSet<_> = shortest.collect();
    let near = nearest_of(value, names.iter().map(|name| &**name));
    match operator {
        Operator::Equals => format!("no {noun} is named {}{near}", cite(value)),
        _ => format!("no {noun}'s name {wanted}{near}"),
    }
}

fn unseen_path(path: &str, seen: &BTreeSet<String>) -> Option<String> {
    // The sample does not name the items of lists, so a path is known as far as its first index.
    let is_name = |step: &&str| step.parse::<usize>().is_err();
    let named = path.split('.').take_while(is_name).collect::<Vec<_>>().join(".");
    let is_seen = seen.iter().any(|it| equal_ignoring_case(it, path) || equal_ignoring_case(it, &named));
    (!is_seen).then(|| {
        let near = nearest_of(path, seen.iter().map(String::as_str));
        format!("no payload field named {} is in a sample of the events{near}", cite(path))
    })
}

fn no_such_name(condition: &Condition, chain: &Chain<'_>) -> Option<String> {
    let Condition { field, operator, value, matcher, .. } = condition;
    let (names, mut buffer) = (chain.names().into_keys().collect::<BTreeSet<_>>(), Folded::default());
    if names.is_empty() {
        return Some(format!("no event in this trace has the field {field}"));
    }
    let is_met = names.iter().any(|name| condition.verdict(Some(matcher.accepts_text(buffer.of(name)))));
    (!is_met).then(|| {
        format!(
            "no event's {field} {} {}{}",
            operator.meaning(),
            cite(value),
            nearest_of(value, names.iter().copied())
        )
    })
}

fn no_such_duration(condition: &Condition, trace: &Trace) -> Option<String> {
    let slices = trace.timeline_if_ready()?.slices();
    let Some(longest) = slices.iter().filter_map(Slice::duration).max() else {
        return Some("this trace has no closed slice, so no event has a Duration".to_owned());
    };
    let wants_longer = matches!(condition.operator, Operator::Equals | Operator::Greater | Operator::AtLeast);
    let wanted = condition.matcher.number()?.as_integer()?;
    (wants_longer && wanted > longest.into())
        .then(|| format!("no slice is that long; the longest takes {}", units::duration(longest)))
}

/// `; nearest: "a", "b"`, or nothing. A name is also near if one of its parts is, as `XAML` is a part
/// of `Microsoft-Windows-XAML`.
pub(super) fn nearest_of<'a>(word: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let mut near = nearest(word, known.clone(), MOST_SUGGESTED);
    let parts = |name: &'a str| name.split(|c: char| !c.is_alphanumeric());
    if near.is_empty()
        && let Some(part) = nearest(word, known.clone().flat_map(parts), 1).pop()
    {
        near.extend(known.filter(|name| parts(name).any(|it| it == part)).take(MOST_SUGGESTED));
    }
    let cited: Vec<String> = near.into_iter().map(cite).collect();
    if cited.is_empty() { String::new() } else { format!("; nearest: {}", cited.join(", ")) }
}
