//! How instances lie in one another: children in parents, containers around their children, and
//! `SelfNest`. Names come last, since one may include its parent's.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::correlation::{self, Key, MatchRole};
use super::lookup::describing_field;
use super::{Detection, Form, Instance, Outcome, Region};
use crate::regions::DefinitionId;
use crate::regions::definition::{Correlation, NameSource, Side};
use crate::regions::payload::parse_integer;
use crate::support::progress::Cancelled;
use crate::trace::{Nanos, OsId, ProcessId, Span};

/// A container has one instance in each process, from its children's first start to their last stop.
pub(super) fn span_children(detection: &Detection<'_>, id: DefinitionId) -> Outcome {
    let children = detection.children[id.index()].iter().map(|&child| detection.outcome(child));
    let mut spans: BTreeMap<ProcessId, Span> = BTreeMap::new();
    for Instance { process, region } in children.clone().flat_map(|child| &child.instances) {
        spans.entry(*process).and_modify(|span| *span = span.hull(region.span)).or_insert(region.span);
    }
    let instance = |(process, span)| Instance { process, region: Region::new(id, span, None, None) };
    Outcome {
        instances: spans.into_iter().map(instance).collect(),
        per_process: children.clone().any(|child| child.per_process),
        ..Outcome::default()
    }
}

/// Runs once every definition has its instances.
pub(super) fn settle(detection: &mut Detection<'_>) -> Result<(), Cancelled> {
    let set = detection.set;
    let mut parents: Vec<Vec<usize>> = Vec::new();
    for (id, definition) in set.definitions() {
        detection.progress.check()?;
        let mut outcome = std::mem::take(&mut detection.outcomes[id.index()]);
        outcome
            .instances
            .sort_by_key(|it| (it.region.span.start, Reverse(it.region.span.end), it.region.start_event));
        parents.push(
            set.bounding_parent(id).map(|it| attach(detection, id, it, &mut outcome)).unwrap_or_default(),
        );
        if let Some(correlation) = &definition.self_nesting {
            nest_in_itself(detection, correlation, &mut outcome.instances);
        }
        detection.outcomes[id.index()] = outcome;
    }
    // Children have been dropped or have changed process since containers were first spanned.
    for (id, _) in set.definitions().rev().filter(|(_, definition)| definition.is_container()) {
        detection.outcomes[id.index()] = span_children(detection, id);
    }
    for (id, definition) in set.definitions() {
        if definition.naming.source.is_some() || definition.naming.prepend_parent {
            let labels = labels(detection, id, &parents[id.index()]);
            let instances = detection.outcomes[id.index()].instances.iter_mut();
            instances.zip(labels).for_each(|(instance, label)| instance.region.label = label);
        }
    }
    Ok(())
}

/// A field of the start event, else of the stop.
pub(super) fn field<'a>(
    detection: &'a Detection<'_>,
    region: &Region,
    sides: &[Side],
    form: Form,
    name: &str,
) -> Option<&'a str> {
    sides.iter().find_map(|&side| {
        let mut events = region.event(side).into_iter().chain(region.start_event);
        events.find_map(|event| detection.field(region.definition, side, event, form, name))
    })
}

pub(super) fn key<'a>(
    detection: &'a Detection<'_>,
    correlation: &Correlation,
    role: MatchRole,
    region: &Region,
) -> Option<Key<'a>> {
    let field = |form, name: &str| field(detection, region, &Side::BOTH, form, name);
    correlation::key(detection.trace, correlation, role, region.start_event, field)
}

/// Drops the instances that lie in no instance of `parent`, and gives the others their parent's
/// process. Returns the index of each one's parent: of several, the one that starts first.
fn attach(
    detection: &Detection<'_>,
    id: DefinitionId,
    parent: DefinitionId,
    outcome: &mut Outcome,
) -> Vec<usize> {
    let correlation = &detection.set[id].parenting;
    let parents = &detection.outcome(parent).instances;
    let per_process = outcome.per_process;
    let key = |role, it: &Instance| {
        Some((key(detection, correlation, role, &it.region)?, per_process.then_some(it.process)))
    };
    // A parent that ends no later than an earlier one never wins, so ends rise along each list.
    let mut by_key: HashMap<_, Vec<(Span, usize)>> = HashMap::default();
    for (index, parent) in parents.iter().enumerate() {
        let Some(key) = key(MatchRole::Target, parent) else { continue };
        let earlier = by_key.entry(key).or_default();
        if earlier.last().is_none_or(|(span, _)| span.end < parent.region.span.end) {
            earlier.push((parent.region.span, index));
        }
    }
    let parent_of = |child: &Instance| {
        let (candidates, span) = (by_key.get(&key(MatchRole::Source, child)?)?, child.region.span);
        let &(around, index) = candidates.get(candidates.partition_point(|(it, _)| it.end < span.end))?;
        (around.start <= span.start).then_some(index)
    };
    let mut indexes = Vec::new();
    outcome.instances.retain_mut(|child| {
        let Some(index) = parent_of(child) else {
            outcome.outside_of = Some(parent);
            return false;
        };
        child.process = parents[index].process;
        indexes.push(index);
        true
    });
    indexes
}

/// Each instance goes under the enclosing one that starts last. Outer instances must come first.
fn nest_in_itself(detection: &Detection<'_>, correlation: &Correlation, instances: &mut [Instance]) {
    let mut open: HashMap<Key<'_>, Vec<(Nanos, u32)>> = HashMap::default();
    for Instance { region, .. } in instances {
        let end = region.span.end;
        if let Some(around) =
            key(detection, correlation, MatchRole::Source, region).and_then(|key| open.get(&key))
        {
            let enclosing = &around[..around.partition_point(|&(until, _)| until >= end)];
            region.depth = enclosing.last().map_or(0, |&(_, depth)| depth + 1);
        }
        if let Some(key) = key(detection, correlation, MatchRole::Target, region) {
            let around = open.entry(key).or_default();
            around.truncate(around.partition_point(|&(until, _)| until >= end));
            around.push((end, region.depth));
        }
    }
}

fn labels(detection: &Detection<'_>, id: DefinitionId, parents: &[usize]) -> Vec<Option<String>> {
    let definition = &detection.set[id];
    let label = |(index, instance): (usize, &Instance)| {
        let own = definition.naming.source.as_ref().and_then(|it| own_label(detection, it, &instance.region));
        let Some(parent) = definition.parent.filter(|_| definition.naming.prepend_parent) else { return own };
        let around = &detection.outcome(parent).instances;
        let at = match detection.set[parent].is_container() {
            true => around.binary_search_by_key(&instance.process, |it| it.process).ok(),
            false => parents.get(index).copied(),
        };
        let prefix =
            at.and_then(|at| around[at].region.label.as_ref()).unwrap_or(&detection.set[parent].name);
        Some(format!("{prefix}/{}", own.as_ref().unwrap_or(&definition.name)))
    };
    detection.outcome(id).instances.iter().enumerate().map(label).collect()
}

fn own_label(detection: &Detection<'_>, source: &NameSource, region: &Region) -> Option<String> {
    match source {
        NameSource::Payload { field: name, qualifier, side, is_pid } => {
            let sides = side.as_ref().map_or(Side::BOTH.as_slice(), std::slice::from_ref);
            let field = |name: &str| describing_field(detection, region, sides, Form::Shown, name);
            let text = field(name)?;
            if let Some(qualifier) = qualifier.as_deref().and_then(field).filter(|it| !it.is_empty()) {
                return Some(format!("{qualifier}.{text}"));
            }
            let process_name = || {
                let process =
                    detection.owners.holder_of(&OsId::Number(parse_integer(text)?), region.span.start)?;
                detection.trace[process].name.clone()
            };
            Some(is_pid.then(process_name).flatten().unwrap_or_else(|| text.to_owned()))
        }
        NameSource::Region { other, if_present, if_absent } => {
            let is_present =
                detection.referred(region.definition, *other).is_some_and(|it| !it.instances.is_empty());
            Some(if is_present { if_present } else { if_absent }.clone())
        }
    }
}
