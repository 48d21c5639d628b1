//! Which process a trace was most likely recorded for.

use std::cmp::Reverse;

use super::{DefinitionId, Launch, Region, RegionSet};
use crate::trace::{OsId, ProcessId, Trace};

/// A process that does this many times less than another is a bystander.
const BYSTANDER_RATIO: u64 = 20;

/// The process with the most distinct regions of a launch, then of any sort; ties go to one that
/// started within the trace, then the most active. `shown` says which files are meant for the trace.
pub(crate) fn default_process<'a>(
    trace: &Trace,
    set: &RegionSet,
    shown: &[bool],
    launches: impl IntoIterator<Item = &'a Launch>,
) -> Option<ProcessId> {
    let is_launch = |region: &Region| !is_routine(set, region);
    let mut launches: Vec<&Launch> = launches.into_iter().collect();
    let mut regions = launches.iter().flat_map(|launch| &launch.regions);
    if !regions.any(|region| is_launch(region) && shown[set[region.definition].file]) && launches.len() > 1 {
        // Any process may read a file, or start by chance while the trace is recorded.
        let activity = activity(trace);
        let most = launches.iter().map(|launch| activity[launch.process.index()]).max().unwrap_or(0);
        launches.retain(|launch| activity[launch.process.index()] * BYSTANDER_RATIO >= most);
    }
    let rank = |launch: &Launch| {
        let of_launch = distinct(launch.regions.iter().filter(|it| is_launch(it)));
        let has_started = trace[launch.process].start.is_some();
        // Routine work says nothing about which of two launches is meant, unless it is all there is.
        let mut shown_regions = launch.regions.iter().filter(|it| shown[set[it.definition].file]);
        let routine = if shown_regions.any(is_launch) { 0 } else { distinct(launch.regions.iter()) };
        (of_launch, routine, has_started)
    };
    let ranked: Vec<_> = launches.into_iter().map(|launch| (rank(launch), launch.process)).collect();
    let best = ranked.iter().map(|&(rank, _)| rank).max()?;
    let leaders: Vec<ProcessId> = ranked.iter().filter(|it| it.0 == best).map(|it| it.1).collect();
    match leaders[..] {
        // Counting events takes a pass over the trace.
        [only] => Some(only),
        _ => most_active_process(trace, leaders),
    }
}

/// The one that logs the most about its own work, preferring any program to the system itself.
pub(crate) fn most_active_process(
    trace: &Trace,
    candidates: impl IntoIterator<Item = ProcessId>,
) -> Option<ProcessId> {
    let activity = activity(trace);
    candidates.into_iter().max_by_key(|&process| {
        let events = trace.events_of_process(process);
        (activity[process.index()], events > 0 && is_program(trace, process), events, Reverse(process))
    })
}

/// Whether another program does far more.
pub(crate) fn is_bystander(trace: &Trace, process: ProcessId) -> bool {
    let activity = activity(trace);
    activity.iter().any(|&other| other > activity[process.index()] * BYSTANDER_RATIO)
}

fn is_routine(set: &RegionSet, region: &Region) -> bool {
    let definition = &set[region.definition];
    let labelled = definition.routine_labels.as_ref().zip(region.label.as_deref());
    definition.is_routine || labelled.is_some_and(|(pattern, label)| pattern.is_match(label))
}

fn distinct<'a>(regions: impl Iterator<Item = &'a Region>) -> usize {
    regions.map(|region| region.definition).collect::<foldhash::HashSet<DefinitionId>>().len()
}

/// The events of each program, without those that only list what it has loaded. The system has none.
fn activity(trace: &Trace) -> Vec<u64> {
    let own_work = |(id, _)| if is_program(trace, id) { trace.events_beside_rundown(id) } else { 0 };
    trace.catalog().processes().map(own_work).collect()
}

/// Not the idle task, not Windows' System, and not the placeholder for events that name no process.
fn is_program(trace: &Trace, process: ProcessId) -> bool {
    let process = &trace[process];
    match (&process.pid, process.name.as_deref()) {
        (OsId::Unknown, _) | (OsId::Number(4), Some("System")) => false,
        (OsId::Number(4), None) => trace.format() != "etl",
        // Chrome JSON has no idle task, and its writers may count from 0.
        (OsId::Number(0), _) => trace.format() == "chrome",
        _ => true,
    }
}
