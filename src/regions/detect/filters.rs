//! `Filter`: keeps or drops instances by when a trigger occurs.

use super::{Detection, Instance, Outcome};
use crate::regions::DefinitionId;
use crate::regions::definition::{FilterScope, Trigger};
use crate::trace::{Nanos, ProcessId};

pub(super) fn apply(detection: &Detection<'_>, id: DefinitionId, outcome: &mut Outcome) {
    let trace = detection.trace;
    for (number, filter) in detection.set[id].filters.iter().enumerate() {
        let triggers: Vec<(ProcessId, Nanos)> = match filter.trigger {
            Trigger::Region(other) => {
                detection.referred(id, other).into_iter().flat_map(|it| &it.instances).map(place).collect()
            }
            Trigger::Event(_) => {
                let events = detection.scan.trigger(id, number).events.iter();
                events.map(|&event| (trace.process_of(event), trace.time(event))).collect()
            }
        };
        let mut is_in_scope = in_scope(&outcome.instances, filter.scope, &triggers).into_iter();
        outcome.instances.retain(|instance| {
            let is_kept = is_in_scope.next() == Some(filter.keeps);
            if !is_kept {
                outcome.filtered_by.get_or_insert(filter.line);
                outcome.filtered.insert(instance.process);
            }
            is_kept
        });
    }
}

fn place(instance: &Instance) -> (ProcessId, Nanos) {
    (instance.process, instance.region.span.start)
}

fn in_scope(instances: &[Instance], scope: FilterScope, triggers: &[(ProcessId, Nanos)]) -> Vec<bool> {
    let times = triggers.iter().map(|&(_, time)| time);
    let starts = instances.iter().map(|instance| instance.region.span.start);
    match (scope, times.clone().min().zip(times.max())) {
        (_, None) => vec![false; instances.len()],
        (FilterScope::Anywhere, _) => vec![true; instances.len()],
        (FilterScope::BeforeFirst, Some((first, _))) => starts.map(|start| start < first).collect(),
        (FilterScope::AfterLast, Some((_, last))) => starts.map(|start| start > last).collect(),
        (FilterScope::FirstAfterEach, _) => {
            let mut sorted: Vec<_> = instances.iter().map(place).zip(0..).collect();
            sorted.sort_unstable();
            let mut is_first = vec![false; instances.len()];
            for &trigger in triggers {
                let next = sorted.get(sorted.partition_point(|&(place, _)| place < trigger));
                if let Some(&((process, _), index)) = next {
                    is_first[index] |= process == trigger.0;
                }
            }
            is_first
        }
    }
}
