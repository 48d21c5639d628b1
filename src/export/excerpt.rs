//! The part of a trace that an export holds, whatever its format.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::rows::Rows;
use crate::analysis::extent::Extent;
use crate::analysis::launches::Launches;
use crate::regions::{Definition, Region, RegionKind};
use crate::trace::{
    Counter, EventId, EventSet, FlowEnd, Nanos, ProcessId, Sample, Slice, SliceId, Span, ThreadId, Trace,
    TrackId,
};

/// The category of the regions in a Chrome or Perfetto export, which tells them from the trace's slices.
pub(super) const REGION_CATEGORY: &str = "tracewalk.region";
pub(super) const REGION_TRACK: &str = "Regions";
/// The category of `Excerpt::bounds`.
pub(super) const BOUND_CATEGORY: &str = "tracewalk.bound";

pub(crate) struct Excerpt<'a> {
    pub(super) trace: &'a Trace,
    /// The events that were asked for.
    pub(super) chosen: EventSet,
    /// In order of start.
    chosen_slices: Vec<SliceId>,
    /// Both events of each of those slices, and the chosen events that belong to no slice.
    pub(super) events: EventSet,
    /// By process, then by start.
    pub(super) regions: Vec<PlacedRegion<'a>>,
    /// The CPU samples that are not events.
    pub(super) other_samples: Vec<Sample>,
}

pub(super) struct PlacedRegion<'a> {
    pub(super) process: ProcessId,
    pub(super) definition: &'a Definition,
    pub(super) region: &'a Region,
    /// No two phases of one process overlap on one row. Markers are on the first.
    pub(super) row: u32,
}

impl PlacedRegion<'_> {
    pub(super) fn is_marker(&self) -> bool {
        self.definition.kind == RegionKind::Marker
    }

    pub(super) fn title(&self) -> Cow<'_, str> {
        let name = self.definition.name.as_str();
        self.region.label.as_ref().map_or(name.into(), |label| format!("{name}: {label}").into())
    }
}

impl<'a> Excerpt<'a> {
    /// With each slice that has one of the events.
    #[cfg(test)]
    pub(crate) fn new(trace: &'a Trace, chosen: EventSet) -> Self {
        let all = (0..trace.timeline().slices().len()).map(SliceId::new);
        let slices =
            all.filter(|&id| crate::analysis::summary::matches(&trace.timeline()[id], &chosen)).collect();
        Self::with_slices(trace, chosen, slices)
    }

    pub(crate) fn with_slices(trace: &'a Trace, chosen: EventSet, chosen_slices: Vec<SliceId>) -> Self {
        let mut excerpt = Self {
            trace,
            events: chosen.clone(),
            chosen,
            chosen_slices,
            regions: Vec::new(),
            other_samples: Vec::new(),
        };
        if excerpt.chosen.len() < trace.len() || excerpt.chosen_slices.len() < trace.timeline().slices().len()
        {
            let paired: EventSet = trace.timeline().slices().iter().flat_map(events_of).collect();
            let of_slices = excerpt.slices().flat_map(|(_, slice)| events_of(slice));
            excerpt.events =
                excerpt.chosen.iter().filter(|&it| !paired.contains(it)).chain(of_slices).collect();
        }
        excerpt
    }

    /// No query can match these, so they go by process, thread and time alone.
    pub(crate) fn add_other_samples(&mut self, extent: &Extent) {
        let all = self.trace.stacks().other_samples(Span::new(0, Nanos::MAX)).iter();
        self.other_samples
            .extend(all.filter(|it| it.event.is_none() && extent.has(self.trace, it.thread, it.time)));
    }

    pub(crate) fn add_regions(&mut self, launches: &'a Launches, process: ProcessId) {
        let mut rows = Rows::default();
        for region in launches.of(process) {
            let mut placed =
                PlacedRegion { process, definition: &launches.set[region.definition], region, row: 0 };
            if !placed.is_marker() {
                placed.row = rows.place(region.span);
            }
            self.regions.push(placed);
        }
    }

    /// In order of start, outer ones first.
    pub(super) fn slices(&self) -> impl Iterator<Item = (SliceId, &'a Slice)> + Clone + Send {
        let timeline = self.trace.timeline();
        self.chosen_slices.iter().map(move |&id| (id, &timeline[id]))
    }

    /// The events that are part of no slice and no counter.
    pub(super) fn instants(&self) -> EventSet {
        let timeline = self.trace.timeline();
        let samples =
            timeline.counters().iter().flat_map(|counter| &counter.samples).map(|&(event, _)| event);
        let taken: EventSet = timeline.slices().iter().flat_map(events_of).chain(samples).collect();
        self.chosen.iter().filter(|&event| !taken.contains(event)).collect()
    }

    /// The track that an instant is on, if that is not its thread's.
    pub(super) fn track_of_instant(&self, event: EventId) -> Option<TrackId> {
        let placed = self.trace.timeline().placed_instants();
        placed.binary_search_by_key(&event, |&(event, _)| event).ok().map(|at| placed[at].1)
    }

    /// Instants that must be added so that filtering shifts no timestamp: readers count from the first
    /// event, and draw a slice that was never closed up to the last.
    pub(super) fn bounds(&self) -> impl Iterator<Item = (&'static str, Nanos)> {
        let time_of = |rank| self.events.nth(rank).map(|event| self.trace.time(event));
        let end = self.trace.timeline().span().end;
        let starts_late = time_of(0) != Some(0) && self.trace.len() > 0;
        let ends_early = self.events.len() < self.trace.len()
            && self.slices().any(|(_, slice)| slice.end.is_none() && slice.span.end == end);
        starts_late.then_some(("Trace start", 0)).into_iter().chain(ends_early.then_some(("Trace end", end)))
    }

    /// The processes that have anything here, each with its threads that do.
    pub(super) fn processes(&self) -> impl Iterator<Item = (ProcessId, Vec<ThreadId>)> {
        let mut is_used = vec![false; self.trace.catalog().threads().len()];
        for event in self.events.iter() {
            is_used[self.trace.thread_of(event).index()] = true;
        }
        for sample in &self.other_samples {
            is_used[sample.thread.index()] = true;
        }
        let mut threads: BTreeMap<ProcessId, Vec<ThreadId>> = BTreeMap::new();
        for (id, thread) in self.trace.catalog().threads().filter(|(id, _)| is_used[id.index()]) {
            threads.entry(thread.process).or_default().push(id);
        }
        let counted = self.counters().map(|(_, counter)| counter.process);
        for process in self.regions.iter().map(|placed| placed.process).chain(counted) {
            threads.entry(process).or_default();
        }
        threads.into_iter()
    }

    /// The counters that have a sample among the events, with their indexes in the timeline.
    pub(super) fn counters(&self) -> impl Iterator<Item = (usize, &'a Counter)> {
        let all = self.trace.timeline().counters().iter().enumerate();
        all.filter(|(_, counter)| self.samples(counter).next().is_some())
    }

    pub(super) fn samples(&self, counter: &'a Counter) -> impl Iterator<Item = (EventId, f64)> {
        counter.samples.iter().copied().filter(|&(event, _)| self.events.contains(event))
    }

    /// The flows that have both ends here, as the events that they leave and reach.
    pub(super) fn flows(&self) -> impl Iterator<Item = [EventId; 2]> {
        let timeline = self.trace.timeline();
        // A flow to the next slice is written as one to that slice's begin.
        let anchor = move |end: FlowEnd| {
            let later =
                end.slice.map(|id| &timeline[id]).filter(|it| it.span.start > self.trace.time(end.event));
            later.map_or(end.event, |slice| slice.begin)
        };
        let all = timeline.flows().iter().map(move |flow| [flow.from, flow.to].map(anchor));
        all.filter(|ends| ends.iter().all(|&event| self.events.contains(event)))
    }
}

/// The one or two events of a slice.
pub(super) fn events_of(slice: &Slice) -> impl Iterator<Item = EventId> + use<> {
    std::iter::once(slice.begin).chain(slice.own_end())
}
