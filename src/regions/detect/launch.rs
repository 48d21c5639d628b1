//! The launch rules: for each process, a marker is its first start, and a phase runs from a start to
//! the next stop.

use super::frames::{self, LAUNCH_FRAMES};
use super::{Caveat, Detection, Instance, Outcome, Region, Sightings};
use crate::regions::DefinitionId;
use crate::regions::definition::Side;
use crate::support::progress::Cancelled;
use crate::trace::{EventId, ProcessId, Span};

pub(super) fn find(detection: &Detection<'_>, id: DefinitionId) -> Result<Outcome, Cancelled> {
    let mut outcome = Outcome { per_process: true, ..Outcome::default() };
    let definition = &detection.set[id];
    let [starts, stops] = Side::BOTH.map(|side| detection.sightings(id, side));
    let sighted = [Some(&starts), definition.stop.as_ref().map(|_| &stops)];
    let finder = Finder { detection, id, starts: &starts, stops: &stops };
    let stops_with_slices =
        detection.hits(id, Side::Stop).events.iter().any(|&it| detection.stops_with_slice(id, it));
    for process in detection.fewest_processes(sighted.into_iter().flatten().map(Sightings::processes)) {
        detection.progress.check()?;
        let regions = match definition.stop {
            None => finder.marker(process).into_iter().collect(),
            Some(_) if definition.ends_by_frames => finder.phases_by_frames(process),
            Some(_) if stops_with_slices => finder.phases_to_ends_of_slices(process),
            Some(_) => finder.phases(process),
        };
        outcome.instances.extend(regions.into_iter().map(|region| Instance { process, region }));
        if outcome.instances.len() > detection.room {
            break;
        }
    }
    Ok(outcome)
}

struct Finder<'a> {
    detection: &'a Detection<'a>,
    id: DefinitionId,
    starts: &'a Sightings<'a>,
    stops: &'a Sightings<'a>,
}

impl Finder<'_> {
    fn marker(&self, process: ProcessId) -> Option<Region> {
        let event = self.starts.next(process, 0)?;
        Some(Region::new(self.id, Span::at(self.detection.trace.time(event)), Some(event), None))
    }

    fn phases(&self, process: ProcessId) -> Vec<Region> {
        let (mut phases, mut first, trace) = (Vec::new(), 0, self.detection.trace);
        while let Some(start) = self.starts.next(process, first) {
            let Some(stop) = self.stops.next(process, start.index() + 1) else { break };
            let span = Span::new(trace.time(start), trace.time(stop));
            phases.push(Region::new(self.id, span, Some(start), Some(stop)));
            first = stop.index() + 1;
        }
        phases
    }

    /// Such stops take effect in another order than that of their events.
    fn phases_to_ends_of_slices(&self, process: ProcessId) -> Vec<Region> {
        let Self { detection, id, .. } = *self;
        let mut stops: Vec<_> =
            self.stops.all(process, 0).filter_map(|it| detection.stop_of(id, it)).collect();
        stops.sort_unstable();
        let (mut phases, mut first) = (Vec::new(), 0);
        while let Some(start) = self.starts.next(process, first) {
            let time = detection.trace.time(start);
            // One event is both ends only if it stands for a whole slice.
            let is_whole = detection.stops_with_slice(id, start)
                && self.stops.next(process, start.index()) == Some(start);
            let stop = match is_whole {
                true => detection.stop_of(id, start),
                false => stops.get(stops.partition_point(|&stop| stop <= (time, start))).copied(),
            };
            first = start.index() + 1;
            if let Some((end, end_event)) = stop {
                phases.push(Region::new(id, Span::new(time, end), Some(start), Some(end_event)));
                first = first.max(end_event.index() + 1).max(detection.trace.events_in(Span::at(end)).start);
            }
        }
        phases
    }

    fn phases_by_frames(&self, process: ProcessId) -> Vec<Region> {
        let trace = self.detection.trace;
        let starts: Vec<EventId> = self.starts.all(process, 0).collect();
        let Some(first) = starts.first() else { return Vec::new() };
        let phase = |(start, stop, frames): frames::Ending| Region {
            caveat: (frames < LAUNCH_FRAMES).then_some(Caveat::FewFrames(frames as u8)),
            ..Region::new(self.id, Span::new(trace.time(start), trace.time(stop)), Some(start), Some(stop))
        };
        frames::endings(trace, &starts, self.stops.all(process, first.index() + 1))
            .into_iter()
            .map(phase)
            .collect()
    }
}
