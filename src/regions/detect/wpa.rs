//! WPA's rules: every start waits for a stop that `Match` allows, in whichever process, and filters
//! then keep or drop the instances.

use std::cell::OnceCell;
use std::collections::VecDeque;

use foldhash::HashMap;

use super::correlation::{self, Key, Party};
use super::{Caveat, Detection, Form, Instance, Outcome, Region, Sightings};
use crate::regions::DefinitionId;
use crate::regions::definition::{Endpoint, FilterScope, Side, Trigger};
use crate::support::progress::Cancelled;
use crate::trace::{EventId, Nanos, ProcessId, Span};

/// One possible end of an instance.
#[derive(Clone, Copy)]
struct Mark {
    time: Nanos,
    /// The event that matched, whose thread and fields `Match` compares.
    event: Option<EventId>,
    /// The event that gives the time, which for the end of a slice is another.
    timed_by: Option<EventId>,
    process: ProcessId,
}

/// Where the marks of one end come from.
enum Supply<'a> {
    Events(&'a [EventId]),
    EventsOfProcess(Sightings<'a>),
    /// By process, if the region is looked for in each.
    Borrowed(Vec<Mark>),
}

pub(super) fn find(detection: &Detection<'_>, id: DefinitionId) -> Result<Outcome, Cancelled> {
    let definition = &detection.set[id];
    let sides = &Side::BOTH[..if definition.stop.is_some() { 2 } else { 1 }];
    let per_process = sides.iter().any(|&side| depends_on_process(detection, id, side));
    let outcome = Outcome { per_process, ..Outcome::default() };
    let mut pairer = Pairer { detection, id, origins: Default::default(), outcome };
    let supplies: Vec<Supply<'_>> = sides.iter().map(|&side| pairer.supply(side)).collect();
    if !per_process {
        pairer.pair(&supplies, None);
        return Ok(pairer.outcome);
    }
    for process in detection.fewest_processes(supplies.iter().map(Supply::processes)) {
        detection.progress.check()?;
        pairer.pair(&supplies, Some(process));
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

impl Supply<'_> {
    fn processes(&self) -> Option<Vec<ProcessId>> {
        match self {
            Self::Events(_) => None,
            Self::EventsOfProcess(sightings) => sightings.processes(),
            Self::Borrowed(marks) => {
                Some(marks.chunk_by(|a, b| a.process == b.process).map(|it| it[0].process).collect())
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
    fn supply(&self, side: Side) -> Supply<'a> {
        let (detection, id) = (self.detection, self.id);
        match detection.set[id].endpoint(side) {
            Some(&Endpoint::Region(other, its_side)) => {
                let instances = detection.referred(id, other).into_iter().flat_map(|it| &it.instances);
                let mark = |&Instance { process, ref region }: &Instance| {
                    let time = if its_side == Side::Start { region.span.start } else { region.span.end };
                    let event = region.event(its_side).or(region.start_event);
                    Mark { time, event, timed_by: event, process }
                };
                let mut marks: Vec<Mark> = instances.map(mark).collect();
                marks.sort_by_key(|mark| mark.process);
                Supply::Borrowed(marks)
            }
            _ if self.outcome.per_process => Supply::EventsOfProcess(detection.sightings(id, side)),
            _ => Supply::Events(&detection.hits(id, side).events),
        }
    }

    /// In the order of their events, if they are events.
    fn marks(&self, supply: &Supply<'_>, side: Side, process: Option<ProcessId>) -> Vec<Mark> {
        let trace = self.detection.trace;
        let mark = |event: EventId| {
            let (time, timed_by) = match side {
                Side::Start => (trace.time(event), event),
                Side::Stop => self.detection.stop_of(self.id, event)?,
            };
            Some(Mark {
                time,
                event: Some(event),
                timed_by: Some(timed_by),
                process: trace.process_of(event),
            })
        };
        match (supply, process) {
            (Supply::Events(events), _) => events.iter().copied().filter_map(mark).collect(),
            (Supply::EventsOfProcess(sightings), _) => {
                process.into_iter().flat_map(|process| sightings.all(process, 0)).filter_map(mark).collect()
            }
            (Supply::Borrowed(marks), None) => marks.clone(),
            (Supply::Borrowed(marks), Some(process)) => {
                let own = &marks[marks.partition_point(|mark| mark.process < process)..];
                own.iter().take_while(|mark| mark.process == process).copied().collect()
            }
        }
    }

    fn pair(&mut self, supplies: &[Supply<'_>], process: Option<ProcessId>) {
        let mut starts = self.marks(&supplies[0], Side::Start, process);
        let Some(stop_supply) = supplies.get(1) else {
            return starts.into_iter().for_each(|start| self.add(start, None, process));
        };
        let mut stops = self.marks(stop_supply, Side::Stop, process);
        let borrows = supplies.iter().any(|supply| matches!(supply, Supply::Borrowed(_)));
        if !borrows {
            self.take_whole(&mut starts, &mut stops, process);
        }
        let starts = starts.into_iter().map(|mark| (mark, Side::Start));
        let mut marks: Vec<(Mark, Side)> =
            starts.chain(stops.into_iter().map(|it| (it, Side::Stop))).collect();
        if borrows {
            // Regions that touch leave a gap of no length.
            marks.sort_by_key(|&(mark, side)| (mark.time, side == Side::Stop));
        } else {
            // An event that is both ends closes the last instance before it opens the next.
            marks.sort_by_key(|&(mark, side)| (mark.time, mark.timed_by, side == Side::Start));
        }
        self.pair_in_order(&marks, process);
    }

    /// An event that is both ends and has a length, as a slice or by `Duration`, is an instance.
    fn take_whole(&mut self, starts: &mut Vec<Mark>, stops: &mut Vec<Mark>, process: Option<ProcessId>) {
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

    fn pair_in_order(&mut self, marks: &[(Mark, Side)], process: Option<ProcessId>) {
        let takes_latest = self.detection.set[self.id].self_nesting.is_some();
        let mut waiting: HashMap<Key<'_>, VecDeque<Mark>> = HashMap::default();
        let before = self.outcome.instances.len();
        for &(mark, side) in marks {
            let Some(key) = self.key(mark, side) else { continue };
            if side == Side::Start {
                waiting.entry(key).or_default().push_back(mark);
            } else if let Some(queue) = waiting.get_mut(&key) {
                let start = if takes_latest { queue.pop_back() } else { queue.pop_front() };
                start.into_iter().for_each(|start| self.add(start, Some(mark), process));
            }
        }
        let paired = self.outcome.instances.len() - before;
        for side in Side::BOTH {
            let seen = marks.iter().filter(|&&(_, of)| of == side).count();
            self.outcome.unpaired[side as usize] += (seen - paired) as u64;
        }
    }

    fn key(&self, mark: Mark, side: Side) -> Option<Key<'a>> {
        let (detection, id) = (self.detection, self.id);
        let party = if side == Side::Start { Party::Source } else { Party::Target };
        let field = |form, name: &str| {
            let (lender, its_side) =
                *self.origins[side as usize].get_or_init(|| detection.set.origin(id, side));
            detection.field(lender, its_side, mark.event?, form, name)
        };
        correlation::key(detection.trace, &detection.set[id].pairing, party, mark.event, field)
    }

    fn length_source(&self, side: Side) -> Option<(&'a str, f64)> {
        match self.detection.set[self.id].endpoint(side)? {
            Endpoint::Duration { field, multiplier, .. } => Some((field, *multiplier)),
            _ => None,
        }
    }

    /// `None` if a `Duration`'s field holds no length.
    fn span(&self, start: Mark, stop: Mark) -> Option<Span> {
        let length = |side: Side, mark: Mark, (field, multiplier): (&str, f64)| {
            let text = self.detection.hits(self.id, side).field(mark.event?, Form::Plain, field)?;
            let nanos = text.trim().parse::<f64>().ok()? * multiplier;
            (nanos >= 0.0).then_some(nanos.round() as Nanos)
        };
        Some(match Side::BOTH.map(|side| self.length_source(side)) {
            [Some(source), _] => Span::new(stop.time - length(Side::Start, start, source)?, stop.time),
            [_, Some(source)] => {
                Span::new(start.time, start.time.saturating_add(length(Side::Stop, stop, source)?))
            }
            _ => Span::new(start.time, stop.time),
        })
    }

    fn add(&mut self, start: Mark, stop: Option<Mark>, process: Option<ProcessId>) {
        let last = stop.unwrap_or(start);
        let Some(span) = self.span(start, last) else { return };
        // A launch is begun by one process and ends in another, which is the one that it is about.
        let announced = |mark: Mark| self.detection.trace.announced_process(mark.event?);
        let process =
            process.or_else(|| announced(last)).or_else(|| announced(start)).unwrap_or(last.process);
        let within_trace = Span::new(span.start.max(0), span.end);
        let mut region = Region::new(self.id, within_trace, start.timed_by, stop.and_then(|it| it.timed_by));
        region.caveat = (span.start < 0).then_some(Caveat::StartsBeforeTrace);
        self.outcome.instances.push(Instance { process, region });
    }
}

pub(super) fn apply_filters(detection: &Detection<'_>, id: DefinitionId, outcome: &mut Outcome) {
    for (number, filter) in detection.set[id].filters.iter().enumerate() {
        let triggers = match filter.trigger {
            Trigger::Region(other) => {
                let instances = detection.referred(id, other).into_iter().flat_map(|it| &it.instances);
                instances.map(|it| Span::at(it.region.span.start)).reduce(Span::hull)
            }
            Trigger::Event(_) => {
                let events = detection.scan.trigger(id, number).events.iter();
                events.map(|&event| Span::at(detection.trace.time(event))).reduce(Span::hull)
            }
        };
        let is_in_scope = |start: Nanos, triggers: Span| match filter.scope {
            FilterScope::Anywhere => true,
            FilterScope::BeforeFirst => start < triggers.start,
            FilterScope::AfterLast => start > triggers.end,
        };
        let before = outcome.instances.len();
        outcome
            .instances
            .retain(|it| triggers.is_some_and(|at| is_in_scope(it.region.span.start, at)) == filter.keeps);
        if outcome.instances.len() < before {
            outcome.filtered_by.get_or_insert(filter.line);
        }
    }
}
