//! Finds the regions of every process at once.
//!
//! One scan of the trace collects the events that some endpoint matches (`scan`). All that follows
//! works on those few: which process may use which of them (`attribution`), how they pair up under
//! each rule set (`launch`, `wpa`), what other events say about them (`lookup`, `filters`), and how
//! instances nest and are named (`hierarchy`).

mod attribution;
mod correlation;
mod filters;
mod frames;
mod hierarchy;
mod hits;
mod launch;
mod lookup;
mod owners;
mod packages;
mod pitfalls;
mod predicate_index;
mod scan;
mod slice_stops;
#[cfg(test)]
mod tests;
mod wpa;

use foldhash::HashSet;

pub(super) use self::attribution::EventsByProcess;
pub(super) use self::frames::LAUNCH_FRAMES;
pub(super) use self::hits::{Form, Hits};
use self::owners::Owners;
use self::scan::Scan;
use super::definition::{EVENT_NAME, Endpoint, Reference, Side};
use super::{DefinitionId, Mode, RegionKind, RegionSet, Rules, presence};
use crate::support::progress::{Cancelled, Progress};
use crate::support::units::count;
use crate::trace::{EventId, Nanos, ProcessId, Role, Span, Trace, WarningKind};

/// In one trace. Files that give every process every instance can ask for billions.
const MAX_REGIONS: usize = 20_000_000;

/// The regions of one process instance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Launch {
    pub(crate) process: ProcessId,
    /// By start, then in document order.
    pub(crate) regions: Vec<Region>,
}

/// One instance of a definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    pub(crate) definition: DefinitionId,
    pub(crate) span: Span,
    /// The events that it has its times from. A container has none, and a marker no end.
    pub(crate) start_event: Option<EventId>,
    pub(crate) end_event: Option<EventId>,
    /// The instance's own name, from `Naming`.
    pub(crate) label: Option<String>,
    /// The event that its `Lookup` found.
    looked_up: Option<EventId>,
    /// How many instances of its own definition it lies in, by `SelfNest`.
    pub(super) depth: u32,
    pub(super) caveat: Option<Caveat>,
}

/// Why a region's bounds are not quite what its definition asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Caveat {
    /// Only this many frames were completed, so it ends with the last.
    FewFrames(u8),
    /// Its `Duration` reaches back before the trace, so it is cut there.
    StartsBeforeTrace,
    /// Nothing stopped it, so it ends with the last event of its process.
    EndsAtLastEvent,
}

impl Region {
    pub(crate) fn new(
        definition: DefinitionId,
        span: Span,
        start_event: Option<EventId>,
        end_event: Option<EventId>,
    ) -> Self {
        Self {
            definition,
            span,
            start_event,
            end_event,
            label: None,
            looked_up: None,
            depth: 0,
            caveat: None,
        }
    }

    fn event(&self, side: Side) -> Option<EventId> {
        if side == Side::Start { self.start_event } else { self.end_event }
    }
}

pub(crate) struct Detected {
    /// Every process instance that has a region, in order of id.
    pub(crate) launches: Vec<Launch>,
    /// For each file, whether it is meant for this trace or the user named it.
    pub(crate) shown_files: Vec<bool>,
    /// For each process, whether it logged the start of a phase that is not routine, finished or not.
    pub(crate) has_begun: Vec<bool>,
}

pub(crate) fn detect(
    trace: &Trace,
    set: &RegionSet,
    mode: Mode,
    progress: &Progress,
) -> Result<Detected, Cancelled> {
    let detection = Detection::run(trace, set, mode, progress)?;
    if mode == Mode::PerInstance {
        pitfalls::report(&detection);
    }
    let mut has_begun = vec![false; trace.catalog().processes().len()];
    for (id, _) in set.definitions().filter(|(_, it)| it.kind == RegionKind::Phase && !it.is_routine) {
        for &event in &detection.hits(id, Side::Start).events {
            has_begun[trace.announced_process(event).unwrap_or(trace.process_of(event)).index()] = true;
        }
    }
    let mut by_process = vec![Vec::new(); has_begun.len()];
    for outcome in detection.outcomes {
        for it in outcome.instances {
            by_process[it.process.index()].push(it.region);
        }
    }
    let found = by_process.into_iter().enumerate().filter(|(_, regions)| !regions.is_empty());
    let launch = |(index, mut regions): (usize, Vec<Region>)| {
        regions.sort_by_key(|region| region.span.start);
        Launch { process: ProcessId::new(index), regions }
    };
    let shown_files = presence::shown_files(trace, set, mode);
    Ok(Detected { launches: found.map(launch).collect(), shown_files, has_begun })
}

pub(super) struct Instance {
    pub(super) process: ProcessId,
    pub(super) region: Region,
}

/// What became of one definition, in all processes.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) instances: Vec<Instance>,
    /// Whether it was looked for in each process, or once in the whole trace.
    pub(super) per_process: bool,
    /// Starts, then stops, that found no partner under WPA's rules.
    pub(super) unpaired: [u64; 2],
    /// The line of the first filter that dropped an instance, and the processes that lost one.
    pub(super) filtered_by: Option<u32>,
    pub(super) filtered: HashSet<ProcessId>,
    /// Some instance lacked the field that its `Owner` reads.
    pub(super) lacked_owner: bool,
    /// The parent that some instance lay outside of.
    pub(super) outside_of: Option<DefinitionId>,
}

/// One run over a trace, with all that `explain` needs to say how it went.
pub(super) struct Detection<'a> {
    pub(super) trace: &'a Trace,
    pub(super) set: &'a RegionSet,
    progress: &'a Progress,
    owners: Owners<'a>,
    scan: Scan<'a>,
    pub(super) children: Vec<Vec<DefinitionId>>,
    outcomes: Vec<Outcome>,
    /// How many more instances may be made.
    room: usize,
}

impl<'a> Detection<'a> {
    pub(super) fn run(
        trace: &'a Trace,
        set: &'a RegionSet,
        mode: Mode,
        progress: &'a Progress,
    ) -> Result<Self, Cancelled> {
        let mut detection = Self {
            trace,
            set,
            progress,
            owners: Owners::new(trace, mode),
            scan: Scan::run(trace, set, progress)?,
            children: set.children(),
            outcomes: set.definitions().map(|_| Outcome::default()).collect(),
            room: MAX_REGIONS,
        };
        let mut histories = None;
        for id in set.in_dependency_order().into_iter().filter(|&id| set[id].skipped.is_none()) {
            progress.check()?;
            let outcome = detection.find(id, &mut histories)?;
            detection.keep(id, outcome);
        }
        hierarchy::settle(&mut detection)?;
        Ok(detection)
    }

    pub(super) fn outcome(&self, id: DefinitionId) -> &Outcome {
        &self.outcomes[id.index()]
    }

    /// The events that match an endpoint, for whichever process.
    pub(super) fn hits(&self, id: DefinitionId, side: Side) -> &Hits<'a> {
        self.scan.endpoint(id, side)
    }

    /// A kept field of the event that gave an endpoint its time.
    fn field(&self, id: DefinitionId, side: Side, event: EventId, form: Form, name: &str) -> Option<&str> {
        if name == EVENT_NAME {
            return Some(self.trace[self.trace.kind_of(event)].base_name());
        }
        let hits = self.hits(id, side);
        hits.field(event, form, name).or_else(|| {
            // A stop at the end of a slice was matched by the event that begins it.
            let timeline = self.trace.timeline_if_ready().filter(|_| side == Side::Stop)?;
            let begin = timeline[timeline.slice_of(self.trace, event)?].begin;
            hits.field(begin, form, name).filter(|_| self.stops_with_slice(id, begin))
        })
    }

    /// Which process may use which of `hits`.
    pub(super) fn attribution(&self, id: DefinitionId, side: Side) -> EventsByProcess<'_> {
        self.attribution_among(id, side, &self.hits(id, side).events)
    }

    /// As `attribution`, for some of the hits.
    fn attribution_among<'s>(
        &'s self,
        id: DefinitionId,
        side: Side,
        events: &'s [EventId],
    ) -> EventsByProcess<'s> {
        let definition = &self.set[id];
        let own_only = definition.needs_own_event(side);
        let tests = definition.endpoint(side).and_then(Endpoint::events).map(|it| it.process_name_tests());
        EventsByProcess::new(
            &self.owners,
            self.hits(id, side),
            events,
            tests.into_iter().flatten().collect(),
            own_only,
        )
    }

    /// `None` if no loaded file has that region.
    pub(super) fn referred(&self, from: DefinitionId, other: Reference) -> Option<&Outcome> {
        Some(self.outcome(self.set.resolve(&self.set[from], other)?))
    }

    /// A region needs both its ends, so the shortest list of processes that have one is enough.
    fn fewest_processes(&self, lists: impl Iterator<Item = Option<Vec<ProcessId>>>) -> Vec<ProcessId> {
        let everyone = || self.trace.catalog().processes().map(|(id, _)| id).collect();
        lists.flatten().min_by_key(Vec::len).unwrap_or_else(everyone)
    }

    fn find(&self, id: DefinitionId, histories: &mut lookup::Histories) -> Result<Outcome, Cancelled> {
        let definition = &self.set[id];
        if definition.is_container() {
            return Ok(hierarchy::span_children(self, id));
        }
        let mut outcome = if definition.rules == Rules::Launch || definition.ends_by_frames {
            launch::find(self, id)?
        } else {
            wpa::find(self, id)?
        };
        lookup::look_up(self, id, &mut outcome, histories);
        lookup::give_to_owners(self, id, &mut outcome);
        filters::apply(self, id, &mut outcome);
        Ok(outcome)
    }

    fn keep(&mut self, id: DefinitionId, mut outcome: Outcome) {
        if outcome.instances.len() > self.room {
            outcome.instances.truncate(self.room);
            let (name, limit) = (self.set[id].name.clone(), count(MAX_REGIONS as u64));
            self.trace.diagnostics().report(WarningKind::TooManyRegions, 1, id.index() as u64, move |_| {
                format!(
                    "there are more than the limit of {limit} regions; from \"{name}\" on, some are left out"
                )
            });
        }
        self.room -= outcome.instances.len();
        self.outcomes[id.index()] = outcome;
    }

    /// Whether, as the stop of that region, this event stands for the end of the slice it begins.
    fn stops_with_slice(&self, id: DefinitionId, event: EventId) -> bool {
        let Some(Endpoint::Event(events)) = &self.set[id].stop else { return false };
        let kind = &self.trace[self.trace.kind_of(event)];
        kind.role == Role::Complete || events.selectors.iter().any(|selector| selector.takes_slice(kind))
    }

    /// When a stop takes effect, and the event that says so. `None` if its slice never ends.
    fn stop_of(&self, id: DefinitionId, event: EventId) -> Option<(Nanos, EventId)> {
        if !self.stops_with_slice(id, event) {
            return Some((self.trace.time(event), event));
        }
        let timeline = self.trace.timeline();
        let slice = &timeline[timeline.slice_of(self.trace, event)?];
        Some((slice.span.end, slice.end?))
    }
}
