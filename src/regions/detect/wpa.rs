//! WPA's rules: every start waits for a stop that `Match` allows, in whichever process.

use std::cell::OnceCell;
use std::collections::VecDeque;

use foldhash::HashMap;

use super::correlation::{self, Key, MatchRole};
use super::{Caveat, Detection, EventsByProcess, Form, Instance, Outcome, Region};
use crate::regions::DefinitionId;
use crate::regions::definition::{Endpoint, LengthUnit, Side};
use crate::support::progress::Cancelled;
use crate::trace::{EventId, Nanos, ProcessId, Span};

/// One possible end of an instance.
#[derive(Clone, Copy)]
struct Boundary {
    time: Nanos,
    /// The event that matched, whose thread and fields `Match` compares.
    event: Option<EventId>,
    /// The event that gives the time, which for the end of a slice is another.
    timed_by: Option<EventId>,
    process: ProcessId,
}

/// Where the boundaries of one end come from.
enum BoundarySource<'a> {
    Events(&'a [EventId]),
    EventsOfProcess(EventsByProcess<'a>),
    /// By process, if the region is looked for in each.
    Borrowed(Vec<Boundary>),
}

pub(super) fn find(detection: &Detection<'_>, id: DefinitionId) -> Result<Outcome, Cancelled> {
    let definition = &detection.set[id];
    let sides = &Side::BOTH[..if definition.stop.is_some() { 2 } else { 1 }];
    let per_process = sides.iter().any(|&side| depends_on_process(detection, id, side));
    let outcome = Outcome { per_process, ..Outcome::default() };
    let mut pairer = Pairer { detection, id, origins: Default::default(), outcome };
    let sources: Vec<BoundarySource<'_>> = sides.iter().map(|&side| pairer.boundary_source(side)).collect();
    if !per_process {
        pairer.pair(&sources, None);
        return Ok(pairer.outcome);
    }
    for process in detection.fewest_processes(sources.iter().map(BoundarySource::processes)) {
        detection.progress.check()?;
        pairer.pair(&sources, Some(process));
        if pairer.outcome.instances.len() > detection.room {
            break;
        }
    }
    Ok(pairer.outcome)
}

fn depends_on_process(detection: &Detection<'_>, id: DefinitionId, side: Side) -> bool {
    let definition = &detection.set[id];
    let names_process = match definition.endpoint(side) {
        Some(&Endpoint::Region(other, _)) => detection.referred(id, other).is_some_and(|it| it.per_process),
        end => end.and_then(Endpoint::events).is_some_and(|it| it.process_name_tests().next().is_some()),
    };
    names_process || definition.needs_own_event(side)
}

impl BoundarySource<'_> {
    fn processes(&self) -> Option<Vec<ProcessId>> {
        match self {
            Self::Events(_) => None,
            Self::EventsOfProcess(attribution) => attribution.processes(),
            Self::Borrowed(boundaries) => {
                Some(boundaries.chunk_by(|a, b| a.process == b.process).map(|it| it[0].process).collect())
            }
        }
    }
}

struct Pairer<'a> {
    detection: &'a Detection<'a>,
    id: DefinitionId,
    origins: [OnceCell<(DefinitionId, Side)>; 2],
    outcome: Outcome,
}

impl<'a> Pairer<'a> {
    fn boundary_source(&self, side: Side) -> BoundarySource<'a> {
        let (detection, id) = (self.detection, self.id);
        match detection.set[id].endpoint(side) {
            Some(&Endpoint::Region(other, its_side)) => {
                let instances = detection.referred(id, other).into_iter().flat_map(|it| &it.instances);
                let boundary = |&Instance { process, ref region }: &Instance| {
                    let time = if its_side == Side::Start { region.span.start } else { region.span.end };
                    let event = region.event(its_side).or(region.start_event);
                    Boundary { time, event, timed_by: event, process }
                };
                let mut boundaries: Vec<Boundary> = instances.map(boundary).collect();
                boundaries.sort_by_key(|boundary| boundary.process);
                BoundarySource::Borrowed(boundaries)
            }
            _ if self.outcome.per_process => BoundarySource::EventsOfProcess(detection.attribution(id, side)),
            _ => BoundarySource::Events(&detection.hits(id, side).events),
        }
    }

    /// In the order of their events, if they are events.
    fn boundaries(
        &self,
        boundary_source: &BoundarySource<'_>,
        side: Side,
        process: Option<ProcessId>,
    ) -> Vec<Boundary> {
        let trace = self.detection.trace;
        let boundary = |event: EventId| {
            let (time, timed_by) = match side {
                Side::Start => (trace.time(event), event),
                Side::Stop => self.detection.stop_of(self.id, event)?,
            };
            Some(Boundary {
                time,
                event: Some(event),
                timed_by: Some(timed_by),
                process: trace.process_of(event),
            })
        };
        match (boundary_source, process) {
            (BoundarySource::Events(events), _) => events.iter().copied().filter_map(boundary).collect(),
            (BoundarySource::EventsOfProcess(attribution), _) => process
                .into_iter()
                .flat_map(|process| attribution.all(process, 0))
                .filter_map(boundary)
                .collect(),
            (BoundarySource::Borrowed(boundaries), None) => boundaries.clone(),
            (BoundarySource::Borrowed(boundaries), Some(process)) => {
                let own = &boundaries[boundaries.partition_point(|boundary| boundary.process < process)..];
                own.iter().take_while(|boundary| boundary.process == process).copied().collect()
            }
        }
    }

    fn pair(&mut self, sources: &[BoundarySource<'_>], process: Option<ProcessId>) {
        let mut starts = self.boundaries(&sources[0], Side::Start, process);
        let Some(stop_source) = sources.get(1) else {
            return starts.into_iter().for_each(|start| self.add(start, None, process));
        };
        let mut stops = self.boundaries(stop_source, Side::Stop, process);
        let borrows =
            sources.iter().any(|boundary_source| matches!(boundary_source, BoundarySource::Borrowed(_)));
        if !borrows {
            self.take_whole(&mut starts, &mut stops, process);
        }
        let starts = starts.into_iter().map(|boundary| (boundary, Side::Start));
        let mut boundaries: Vec<(Boundary, Side)> =
            starts.chain(stops.into_iter().map(|it| (it, Side::Stop))).collect();
        if borrows {
            // Regions that touch leave a gap of no length.
            boundaries.sort_by_key(|&(boundary, side)| (boundary.time, side == Side::Stop));
        } else {
            // An event that is both ends closes the last instance before it opens the next.
            boundaries
                .sort_by_key(|&(boundary, side)| (boundary.time, boundary.timed_by, side == Side::Start));
        }
        self.pair_in_order(&boundaries, process);
    }

    /// An event that is both ends and has a length, as a slice or by `Duration`, is an instance.
    fn take_whole(
        &mut self,
        starts: &mut Vec<Boundary>,
        stops: &mut Vec<Boundary>,
        process: Option<ProcessId>,
    ) {
        let (detection, id) = (self.detection, self.id);
        let has_duration = Side::BOTH.iter().any(|&side| self.length_source(side).is_some());
        let mut taken = vec![false; stops.len()];
        starts.retain(|&start| {
            let has_length = has_duration || start.event.is_some_and(|it| detection.stops_with_slice(id, it));
            let same = has_length.then(|| stops.binary_search_by_key(&start.event, |stop| stop.event).ok());
            let Some(at) = same.flatten() else { return true };
            self.add(start, Some(stops[at]), process);
            taken[at] = true;
            false
        });
        let mut taken = taken.into_iter();
        stops.retain(|_| taken.next() == Some(false));
    }

    fn pair_in_order(&mut self, boundaries: &[(Boundary, Side)], process: Option<ProcessId>) {
        let definition = &self.detection.set[self.id];
        let takes_latest = definition.self_nesting.is_some();
        let mut waiting: HashMap<Key<'_>, VecDeque<Boundary>> = HashMap::default();
        let before = self.outcome.instances.len();
        for &(boundary, side) in boundaries {
            let Some(key) = self.key(boundary, side) else { continue };
            if side == Side::Start {
                let queue = waiting.entry(key).or_default();
                if definition.latest_start_only {
                    queue.clear();
                }
                queue.push_back(boundary);
            } else if let Some(queue) = waiting.get_mut(&key) {
                let start = if takes_latest { queue.pop_back() } else { queue.pop_front() };
                if let Some(start) = start {
                    self.add(start, Some(boundary), process);
                }
            }
        }
        let paired = self.outcome.instances.len() - before;
        for side in Side::BOTH {
            let seen = boundaries.iter().filter(|&&(_, of)| of == side).count();
            self.outcome.unpaired[side as usize] += (seen - paired) as u64;
        }
        if definition.stops_at_last_event {
            let mut left: Vec<Boundary> = waiting.into_values().flatten().collect();
            left.sort_by_key(|start| (start.time, start.event));
            for start in left {
                self.stop_at_last_event(start, process);
            }
        }
    }

    fn stop_at_last_event(&mut self, start: Boundary, process: Option<ProcessId>) {
        let process = process.unwrap_or(start.process);
        let last = self.detection.owners.active_span(process).map_or(start.time, |span| span.end);
        let span = Span::new(start.time, last.max(start.time));
        let mut region = Region::new(self.id, span, start.timed_by, None);
        region.caveat = Some(Caveat::EndsAtLastEvent);
        self.outcome.instances.push(Instance { process, region });
        self.outcome.unpaired[Side::Start as usize] -= 1;
    }

    fn key(&self, boundary: Boundary, side: Side) -> Option<Key<'a>> {
        let (detection, id) = (self.detection, self.id);
        let role = if side == Side::Start { MatchRole::Source } else { MatchRole::Target };
        let field = |form, name: &str| {
            let (lender, its_side) =
                *self.origins[side as usize].get_or_init(|| detection.set.origin(id, side));
            detection.field(lender, its_side, boundary.event?, form, name)
        };
        correlation::key(detection.trace, &detection.set[id].pairing, role, boundary.event, field)
    }

    fn length_source(&self, side: Side) -> Option<(&'a str, LengthUnit)> {
        match self.detection.set[self.id].endpoint(side)? {
            Endpoint::Duration { field, unit, .. } => Some((field, *unit)),
            _ => None,
        }
    }

    /// `None` if a `Duration`'s field holds no length.
    fn span(&self, start: Boundary, stop: Boundary) -> Option<Span> {
        let length = |side: Side, boundary: Boundary, (field, unit): (&str, LengthUnit)| {
            let (hits, event) = (self.detection.hits(self.id, side), boundary.event?);
            let text = hits.field(event, Form::Plain, field)?.trim();
            let nanos = match unit {
                LengthUnit::Nanos(multiplier) => text.parse::<f64>().ok()? * multiplier,
                LengthUnit::Ticks => {
                    text.parse::<f64>().ok()? * 1e9 / hits.clock(event)?.counter_frequency as f64
                }
                LengthUnit::Timestamp => {
                    let clock = hits.clock(event)?;
                    let ago = i128::from(clock.ticks).checked_sub(text.parse().ok()?)? as f64;
                    (if side == Side::Start { ago } else { -ago }) * 1e9 / clock.frequency as f64
                }
            };
            (nanos.is_finite() && nanos >= 0.0).then_some(nanos.round() as Nanos)
        };
        Some(match Side::BOTH.map(|side| self.length_source(side)) {
            [Some(source), _] => Span::new(stop.time - length(Side::Start, start, source)?, stop.time),
            [_, Some(source)] => {
                Span::new(start.time, start.time.saturating_add(length(Side::Stop, stop, source)?))
            }
            _ => Span::new(start.time, stop.time),
        })
    }

    fn add(&mut self, start: Boundary, stop: Option<Boundary>, process: Option<ProcessId>) {
        let last = stop.unwrap_or(start);
        let Some(span) = self.span(start, last) else { return };
        // A launch is begun by one process and ends in another, which is the one that it is about.
        let announced = |boundary: Boundary| self.detection.trace.announced_process(boundary.event?);
        let process =
            process.or_else(|| announced(last)).or_else(|| announced(start)).unwrap_or(last.process);
        let within_trace = Span::new(span.start.max(0), span.end);
        let mut region = Region::new(self.id, within_trace, start.timed_by, stop.and_then(|it| it.timed_by));
        region.caveat = (span.start < 0).then_some(Caveat::StartsBeforeTrace);
        self.outcome.instances.push(Instance { process, region });
    }
}
