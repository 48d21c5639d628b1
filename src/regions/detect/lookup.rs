//! `Lookup` and `Owner`: what a third event says about an instance, and the process that it names.

use foldhash::HashMap;

use super::correlation::{self, Key, MatchRole};
use super::{Detection, Form, Outcome, Region, hierarchy};
use crate::regions::DefinitionId;
use crate::regions::definition::{Correlation, EVENT_NAME, Side};
use crate::trace::{EventId, Trace};

/// The events that have one key, in time order, each with whether it is a `Since` and an `Until`.
type History = Vec<(EventId, bool, bool)>;

/// Those of the latest lookup, by its `Scan::lookup_number`. The next definition often has the same.
pub(super) type Histories = Option<(usize, HashMap<Key<'static>, History>)>;

/// Keys are reused, so an instance takes only a neighbour: the next event if that is an `Until`, or
/// else the previous if that is a `Since`.
pub(super) fn look_up(
    detection: &Detection<'_>,
    id: DefinitionId,
    outcome: &mut Outcome,
    kept: &mut Histories,
) {
    let Some(lookup) = detection.set[id].lookup.as_ref().filter(|_| !outcome.instances.is_empty()) else {
        return;
    };
    let (trace, number) = (detection.trace, detection.scan.lookup_number(id));
    kept.take_if(|(latest, _)| *latest != number);
    let (_, histories) = &*kept.get_or_insert_with(|| (number, histories(detection, id, &lookup.key)));
    for instance in &mut outcome.instances {
        let region = &mut instance.region;
        let key = hierarchy::key(detection, &lookup.key, MatchRole::Source, region);
        let Some(history) = key.and_then(|key| histories.get(&key)) else { continue };
        let (before, after) =
            history.split_at(history.partition_point(|it| trace.time(it.0) < region.span.start));
        let next = after.first().filter(|&&(_, _, is_until)| is_until);
        let previous = before.last().filter(|&&(_, is_since, _)| is_since);
        region.looked_up = next.or(previous).map(|it| it.0);
    }
}

fn histories(
    detection: &Detection<'_>,
    id: DefinitionId,
    shared: &Correlation,
) -> HashMap<Key<'static>, History> {
    let (trace, [since, until, either]) = (detection.trace, detection.scan.lookup(id));
    let [mut since, mut until] = [since, until].map(|hits| hits.events.iter().peekable());
    let mut histories: HashMap<Key<'_>, History> = HashMap::default();
    for (row, &event) in either.events.iter().enumerate() {
        let (is_since, is_until) = (since.next_if_eq(&&event).is_some(), until.next_if_eq(&&event).is_some());
        let field =
            |form, name: &str| name_of(trace, event, name).or_else(|| either.field_in_row(row, form, name));
        if let Some(key) = correlation::key(trace, shared, MatchRole::Target, Some(event), field) {
            histories.entry(key).or_default().push((event, is_since, is_until));
        }
    }
    histories.into_iter().map(|(key, history)| (key.into_owned(), history)).collect()
}

/// Moves each instance to the process that its `Owner` names, and drops those that name none.
pub(super) fn give_to_owners(detection: &Detection<'_>, id: DefinitionId, outcome: &mut Outcome) {
    let Some(owner) = &detection.set[id].owner else { return };
    outcome.instances.retain_mut(|instance| {
        let text = describing_field(detection, &instance.region, &Side::BOTH, Form::Plain, &owner.name);
        let name = text.and_then(|text| owner.pattern.as_ref().map_or(Some(text), |it| it.capture(text)));
        if let Some(process) = name.and_then(|name| detection.owners.named(name, instance.region.span)) {
            instance.process = process;
        }
        outcome.lacked_owner |= name.is_none();
        name.is_some()
    });
}

/// A field of the event that was looked up, else of the instance's own.
pub(super) fn describing_field<'a>(
    detection: &'a Detection<'_>,
    region: &Region,
    sides: &[Side],
    form: Form,
    name: &str,
) -> Option<&'a str> {
    let of_lookup = |event| {
        let [.., either] = detection.scan.lookup(region.definition);
        name_of(detection.trace, event, name).or_else(|| either.field(event, form, name))
    };
    region.looked_up.and_then(of_lookup).or_else(|| hierarchy::field(detection, region, sides, form, name))
}

/// The event's name, if that is the field.
fn name_of<'a>(trace: &'a Trace, event: EventId, field: &str) -> Option<&'a str> {
    (field == EVENT_NAME).then(|| trace[trace.kind_of(event)].base_name())
}
