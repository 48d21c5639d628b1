//! The launch rules: for each process, a marker is its first start, and a phase runs from a start to
//! the next stop. Each step is a search, so a process costs no more than the regions that it gets.

use super::frames::Frames;
use super::slice_stops::SliceStops;
use super::{Caveat, Detection, EventsByProcess, Instance, Outcome, Region};
use crate::regions::DefinitionId;
use crate::regions::definition::Side;
use crate::support::progress::Cancelled;
use crate::trace::{EventId, OPCODE_START, ProcessId, Span};

pub(super) fn find(detection: &Detection<'_>, id: DefinitionId) -> Result<Outcome, Cancelled> {
    let (trace, definition) = (detection.trace, &detection.set[id]);
    let [starts, stops] = Side::BOTH.map(|side| &detection.hits(id, side).events);
    let finder =
        |starts| Finder { detection, id, starts: detection.attribution_among(id, Side::Start, starts) };
    if definition.stop.is_none() {
        let finder = finder(starts);
        return finder.in_each_process(None, |process| finder.marker(process).into_iter().collect());
    }
    if definition.ends_by_frames {
        let is_start = |&event: &EventId| trace[trace.kind_of(event)].opcode == Some(OPCODE_START);
        let (begins, ends): (Vec<EventId>, Vec<EventId>) = stops.iter().copied().partition(is_start);
        let among = |events| detection.attribution_among(id, Side::Stop, events);
        let (finder, frames) = (finder(starts), Frames { starts: among(&begins), stops: among(&ends) });
        return finder
            .in_each_process(Some(&frames.stops), |process| finder.phases_by_frames(process, &frames));
    }
    let attributed = detection.attribution(id, Side::Stop);
    if !stops.iter().any(|&it| detection.stops_with_slice(id, it)) {
        let finder = finder(starts);
        return finder.in_each_process(Some(&attributed), |process| finder.phases(process, &attributed));
    }
    // A slice that would be both ends and never closes is no phase in any process.
    let can_end =
        |&start: &EventId| stops.binary_search(&start).is_err() || detection.stop_of(id, start).is_some();
    let starts: Vec<EventId> = starts.iter().copied().filter(can_end).collect();
    let (finder, mut by_end) = (finder(&starts), SliceStops::new(detection, id, &attributed));
    finder.in_each_process(Some(&attributed), |process| {
        finder.phases_to_ends_of_slices(process, &attributed, &mut by_end)
    })
}

struct Finder<'a> {
    detection: &'a Detection<'a>,
    id: DefinitionId,
    starts: EventsByProcess<'a>,
}

impl Finder<'_> {
    fn in_each_process(
        &self,
        stops: Option<&EventsByProcess<'_>>,
        mut regions_of: impl FnMut(ProcessId) -> Vec<Region>,
    ) -> Result<Outcome, Cancelled> {
        let mut outcome = Outcome { per_process: true, ..Outcome::default() };
        let candidates = [self.starts.processes(), stops.and_then(EventsByProcess::processes)];
        for process in self.detection.fewest_processes(candidates.into_iter()) {
            self.detection.progress.check()?;
            outcome
                .instances
                .extend(regions_of(process).into_iter().map(|region| Instance { process, region }));
            if outcome.instances.len() > self.detection.room {
                break;
            }
        }
        Ok(outcome)
    }

    fn marker(&self, process: ProcessId) -> Option<Region> {
        let event = self.starts.next(process, 0)?;
        Some(Region::new(self.id, Span::at(self.detection.trace.time(event)), Some(event), None))
    }

    fn between(&self, start: EventId, stop: EventId) -> Region {
        let trace = self.detection.trace;
        Region::new(self.id, Span::new(trace.time(start), trace.time(stop)), Some(start), Some(stop))
    }

    fn phases(&self, process: ProcessId, stops: &EventsByProcess<'_>) -> Vec<Region> {
        let (mut phases, mut first) = (Vec::new(), 0);
        while let Some(start) = self.starts.next(process, first) {
            let Some(stop) = stops.next(process, start.index() + 1) else { break };
            phases.push(self.between(start, stop));
            first = stop.index() + 1;
        }
        phases
    }

    fn phases_to_ends_of_slices(
        &self,
        process: ProcessId,
        stops: &EventsByProcess<'_>,
        by_end: &mut SliceStops<'_>,
    ) -> Vec<Region> {
        let Self { detection, id, .. } = *self;
        let stop_after = by_end.of(process);
        let (mut phases, mut first) = (Vec::new(), 0);
        while let Some(start) = self.starts.next(process, first) {
            let time = detection.trace.time(start);
            // One event is both ends only if it stands for a whole slice.
            let is_whole =
                detection.stops_with_slice(id, start) && stops.next(process, start.index()) == Some(start);
            let stop = if is_whole { detection.stop_of(id, start) } else { stop_after((time, start)) };
            let Some((end, end_event)) = stop else { break };
            phases.push(Region::new(id, Span::new(time, end), Some(start), Some(end_event)));
            first = (start.max(end_event).index() + 1).max(detection.trace.events_in(Span::at(end)).start);
        }
        phases
    }

    /// Each start ends with its 15th frame, or else with the last stop of a frame.
    fn phases_by_frames(&self, process: ProcessId, frames: &Frames<'_>) -> Vec<Region> {
        let Some(last_stop) = frames.stops.last(process) else { return Vec::new() };
        let phase = |start| match frames.last_of_launch(process, start) {
            Ok(stop) => self.between(start, stop),
            Err(count) => {
                Region { caveat: Some(Caveat::FewFrames(count as u8)), ..self.between(start, last_stop) }
            }
        };
        self.starts.all(process, 0).take_while(|&start| start < last_stop).map(phase).collect()
    }
}
