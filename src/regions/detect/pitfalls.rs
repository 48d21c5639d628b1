//! Warns where a user's region follows the rules and still is unlikely to mean what it finds.

use foldhash::HashSet;

use super::{Detection, Instance};
use crate::regions::definition::Side;
use crate::regions::{DefinitionId, Rules};
use crate::support::text::printable;
use crate::trace::{ProcessId, WarningKind};

const NAMES_LISTED: usize = 3;

pub(super) fn report(detection: &Detection<'_>) {
    warn(
        detection,
        WarningKind::RegionCrossesProcesses,
        pairs_across_processes,
        "one process's start is paired with another's stop; to pair within a process, add \
         <Match><Event PID=\"true\"/></Match>",
    );
    warn(
        detection,
        WarningKind::RegionInEveryProcess,
        lands_in_other_processes,
        "processes that wrote none of its events get it too; to keep it in the process that wrote them, add \
         <ProcessDependent>true</ProcessDependent> to its <Metadata>",
    );
}

fn warn(
    detection: &Detection<'_>,
    kind: WarningKind,
    is_affected: fn(&Detection<'_>, DefinitionId) -> bool,
    advice: &str,
) {
    let set = detection.set;
    let affected = set.definitions().filter(|&(id, _)| !set.is_built_in(id) && is_affected(detection, id));
    let mut names: Vec<String> = affected.map(|(_, it)| format!("\"{}\"", printable(&it.name))).collect();
    let count = names.len();
    if count > NAMES_LISTED {
        names.splice(NAMES_LISTED.., [format!("and {} more", count - NAMES_LISTED)]);
    }
    if count > 0 {
        let message = format!("region {}: {advice}", names.join(", "));
        detection.trace.diagnostics().report(kind, count as u64, 0, move |_| message.clone());
    }
}

/// A launch may well begin in one process and end in another. It is suspect only if one of the two
/// writes both sorts of end.
fn pairs_across_processes(detection: &Detection<'_>, id: DefinitionId) -> bool {
    let (trace, definition, outcome) = (detection.trace, &detection.set[id], detection.outcome(id));
    if definition.rules != Rules::Wpa || !definition.pairing.is_empty() || outcome.per_process {
        return false;
    }
    let [starters, stoppers]: [HashSet<ProcessId>; 2] = Side::BOTH
        .map(|side| detection.hits(id, side).events.iter().map(|&it| trace.process_of(it)).collect());
    outcome.instances.iter().filter_map(|it| it.region.start_event.zip(it.region.end_event)).any(
        |(start, stop)| {
            let (starter, stopper) = (trace.process_of(start), trace.process_of(stop));
            starter != stopper && (starters.contains(&stopper) || stoppers.contains(&starter))
        },
    )
}

fn lands_in_other_processes(detection: &Detection<'_>, id: DefinitionId) -> bool {
    let definition = &detection.set[id];
    let is_others = |Instance { process, region }: &Instance| {
        let mut events = region.start_event.into_iter().chain(region.end_event);
        events.all(|event| detection.trace.process_of(event) != *process)
    };
    definition.rules == Rules::Launch
        && !definition.names_process()
        && detection.outcome(id).instances.iter().any(is_others)
}
