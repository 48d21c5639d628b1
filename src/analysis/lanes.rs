//! The thread timeline's rows: processes hold tracks, and a track has a lane for each depth of its
//! slices. Nothing overlaps within a lane, and each has a skip index to be drawn by.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use foldhash::HashMap;

use crate::support::progress::{Cancelled, Progress};
use crate::trace::{
    EventId, EventSet, EventSetBuilder, Nanos, ProcessId, Role, Run, SkipIndex, SliceId, Span, ThreadId,
    Timeline, Trace, Track,
};

pub(crate) struct Lanes {
    /// Those with anything to show, in the order that the trace asks for.
    pub(crate) processes: Vec<ProcessLanes>,
    /// The events that start a slice which a flow leaves or reaches.
    pub(crate) with_flows: EventSet,
}

pub(crate) struct ProcessLanes {
    pub(crate) process: ProcessId,
    pub(crate) tracks: Vec<TrackLanes>,
}

pub(crate) struct TrackLanes {
    pub(crate) label: String,
    pub(crate) thread: Option<ThreadId>,
    /// At least one. Instants come last.
    pub(crate) lanes: Vec<Lane>,
}

pub(crate) enum Content {
    Slices(Vec<SliceId>),
    Instants(Vec<EventId>),
    /// An index into `Timeline::counters`, and the range of its values.
    Counter {
        counter: usize,
        low: f64,
        high: f64,
    },
}

pub(crate) struct Lane {
    pub(crate) content: Content,
    len: usize,
    index: SkipIndex,
}

/// One thing in a lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub(crate) span: Span,
    pub(crate) event: EventId,
    pub(crate) slice: Option<SliceId>,
    /// A counter's value, else the duration.
    pub(crate) value: f64,
}

impl Content {
    #[inline(always)]
    fn item(&self, trace: &Trace, at: usize) -> Item {
        let moment = |event, value| Item { span: Span::at(trace.time(event)), event, slice: None, value };
        match self {
            Self::Slices(slices) => {
                let slice = &trace.timeline()[slices[at]];
                Item {
                    span: slice.span,
                    event: slice.begin,
                    slice: Some(slices[at]),
                    value: slice.span.duration() as f64,
                }
            }
            Self::Instants(events) => moment(events[at], 0.0),
            Self::Counter { counter, .. } => {
                let (event, value) = trace.timeline().counters()[*counter].samples[at];
                moment(event, value)
            }
        }
    }
}

impl Lane {
    fn new(trace: &Trace, len: usize, content: Content) -> Self {
        let index =
            SkipIndex::new(len, |at| content.item(trace, at).span, |at| content.item(trace, at).value);
        Self { content, len, index }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn item(&self, trace: &Trace, at: usize) -> Option<Item> {
        (at < self.len).then(|| self.content.item(trace, at))
    }

    /// Runs that are each one item or no longer than `resolution`, with their heaviest item.
    pub(crate) fn runs(&self, trace: &Trace, window: Span, resolution: Nanos) -> Vec<(Run, Item)> {
        let item = |at| self.content.item(trace, at);
        // The items lie far apart in memory. In a loop of their own, the waits for them overlap.
        let runs = self.index.runs(window, resolution, |at| item(at).span);
        runs.into_iter().map(|run| (run, item(run.heaviest as usize))).collect()
    }

    /// How many items start before `time`.
    pub(crate) fn before(&self, trace: &Trace, time: Nanos) -> usize {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low.midpoint(high);
            if self.content.item(trace, middle).span.start < time { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// The item that holds `time`, else the nearest.
    pub(crate) fn nearest(&self, trace: &Trace, time: Nanos) -> usize {
        let next = self.before(trace, time);
        let gap_after = self.item(trace, next).map_or(Nanos::MAX, |item| item.span.start - time);
        let is_nearer = |&at: &usize| time - self.content.item(trace, at).span.end < gap_after;
        next.checked_sub(1).filter(is_nearer).unwrap_or(next)
    }

    fn position(&self, trace: &Trace, event: EventId, slice: Option<SliceId>) -> Option<usize> {
        match (&self.content, slice) {
            (Content::Slices(slices), Some(slice)) => slices.binary_search(&slice).ok(),
            (Content::Slices(_), None) | (_, Some(_)) => None,
            (Content::Instants(events), None) => events.binary_search(&event).ok(),
            (Content::Counter { counter, .. }, None) => trace.timeline().counters()[*counter]
                .samples
                .binary_search_by_key(&event, |&(event, _)| event)
                .ok(),
        }
    }
}

/// The order of a process's tracks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Thread { asked_for: i64, is_not_main: bool, busiest: Reverse<u64> },
    Named,
    Counter,
}

impl Rank {
    fn of_thread(trace: &Trace, id: ThreadId) -> Self {
        let thread = &trace[id];
        let is_not_main = thread.tid != trace[thread.process].pid;
        Self::Thread {
            asked_for: thread.sort_index,
            is_not_main,
            busiest: Reverse(trace.events_of_thread(id)),
        }
    }
}

/// Where an item is, as indexes from the process down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) process: usize,
    pub(crate) track: usize,
    pub(crate) lane: usize,
    pub(crate) item: usize,
}

impl Lanes {
    pub(crate) fn new(trace: &Trace, progress: &Progress) -> Result<Self, Cancelled> {
        let timeline = trace.timeline();
        let (slices, instants) = by_track(trace, timeline);
        let mut tracks: Vec<(ProcessId, Rank, TrackLanes)> = Vec::new();
        for ((track, slices), instants) in timeline.tracks().iter().zip(slices).zip(instants) {
            progress.check()?;
            let slices =
                slices.into_iter().map(|slices| Lane::new(trace, slices.len(), Content::Slices(slices)));
            let instants =
                (!instants.is_empty()).then(|| Lane::new(trace, instants.len(), Content::Instants(instants)));
            let lanes: Vec<Lane> = slices.chain(instants).collect();
            if !lanes.is_empty() {
                let (process, rank, label) = match track {
                    Track::Thread(thread) => {
                        (trace[*thread].process, Rank::of_thread(trace, *thread), trace[*thread].label())
                    }
                    Track::Named(process, name) => (*process, Rank::Named, name.to_string()),
                };
                let thread = if let Track::Thread(thread) = track { Some(*thread) } else { None };
                tracks.push((process, rank, TrackLanes { label, thread, lanes }));
            }
        }
        for (at, counter) in timeline.counters().iter().enumerate() {
            let values = counter.samples.iter().map(|&(_, value)| value).filter(|value| value.is_finite());
            let (low, high) =
                values.fold((0.0, 0.0), |(low, high): (f64, f64), value| (low.min(value), high.max(value)));
            let lanes =
                vec![Lane::new(trace, counter.samples.len(), Content::Counter { counter: at, low, high })];
            tracks.push((
                counter.process,
                Rank::Counter,
                TrackLanes { label: counter.name.to_string(), thread: None, lanes },
            ));
        }
        tracks.sort_by_key(|&(process, rank, _)| {
            (trace[process].sort_index, Reverse(trace.events_of_process(process)), process, rank)
        });
        let mut processes: Vec<ProcessLanes> = Vec::new();
        for (process, _, track) in tracks {
            match processes.last_mut().filter(|last| last.process == process) {
                Some(last) => last.tracks.push(track),
                None => processes.push(ProcessLanes { process, tracks: vec![track] }),
            }
        }
        let ends = timeline.flows().iter().flat_map(|flow| [flow.from, flow.to]);
        let with_flows = ends.map(|end| end.slice.map_or(end.event, |slice| timeline[slice].begin)).collect();
        Ok(Self { processes, with_flows })
    }

    /// Where a slice is drawn, or an event that has none.
    pub(crate) fn find(&self, trace: &Trace, event: EventId, slice: Option<SliceId>) -> Option<Place> {
        let owner = trace.process_of(event);
        let all = self.processes.iter().enumerate();
        // A named track can belong to another process than the one that wrote the event.
        let mut likeliest_first = all.clone().filter(|(_, it)| it.process == owner).chain(all);
        likeliest_first.find_map(|(process, lanes)| {
            lanes.tracks.iter().enumerate().find_map(|(track, lanes)| {
                let mut lanes = lanes.lanes.iter().enumerate();
                lanes.find_map(|(lane, it)| {
                    Some(Place { process, track, lane, item: it.position(trace, event, slice)? })
                })
            })
        })
    }
}

/// For each track its lanes of slices, and the events that are drawn as instants.
fn by_track(trace: &Trace, timeline: &Timeline) -> (Vec<Vec<Vec<SliceId>>>, Vec<Vec<EventId>>) {
    let mut slices: Vec<Vec<Vec<SliceId>>> = vec![Vec::new(); timeline.tracks().len()];
    let mut is_crowded = vec![false; slices.len()];
    let mut drawn = EventSetBuilder::default();
    for (at, slice) in timeline.slices().iter().enumerate() {
        if slice.is_marker() {
            continue;
        }
        slice.events().for_each(|event| drawn.insert(event));
        let (track, depth) = (timeline.track_of(slice).index(), slice.depth as usize);
        let lanes = &mut slices[track];
        lanes.resize_with(lanes.len().max(depth + 1), Vec::new);
        is_crowded[track] |=
            lanes[depth].last().is_some_and(|&last| timeline[last].span.end > slice.span.start);
        lanes[depth].push(SliceId::new(at));
    }
    for (lanes, is_crowded) in slices.iter_mut().zip(is_crowded) {
        if is_crowded {
            *lanes = spread(timeline, lanes.concat());
        }
        lanes.retain(|lane| !lane.is_empty());
    }

    let mut instants: Vec<Vec<EventId>> = vec![Vec::new(); slices.len()];
    timeline
        .counters()
        .iter()
        .flat_map(|counter| &counter.samples)
        .for_each(|&(event, _)| drawn.insert(event));
    let (drawn, mut placed) = (drawn.finish(), timeline.placed_instants().iter().peekable());
    for event in (0..trace.len()).map(EventId::new).filter(|&event| !drawn.contains(event)) {
        while placed.next_if(|&&(earlier, _)| earlier < event).is_some() {}
        let track = placed
            .next_if(|&&(it, _)| it == event)
            .map_or(trace.thread_of(event).index(), |(_, track)| track.index());
        // Scheduler records and samples would bury a thread's own instants.
        if !matches!(trace[trace.kind_of(event)].role, Role::Scheduling | Role::Sample) {
            instants[track].push(event);
        }
    }
    (slices, instants)
}

/// For a track where depth alone would overlap: each slice takes the first free lane below its parent.
fn spread(timeline: &Timeline, mut slices: Vec<SliceId>) -> Vec<Vec<SliceId>> {
    slices.sort_unstable();
    let mut lanes: Vec<Vec<SliceId>> = Vec::new();
    let mut free: BTreeSet<usize> = BTreeSet::new();
    let mut ending: BinaryHeap<Reverse<(Nanos, SliceId)>> = BinaryHeap::new();
    let mut lane_of: HashMap<SliceId, usize> = HashMap::default();
    for id in slices {
        let slice = &timeline[id];
        let below_parent = slice.parent.and_then(|parent| lane_of.get(&parent)).map_or(0, |lane| lane + 1);
        while let Some(&Reverse((_, over))) = ending.peek().filter(|it| it.0.0 <= slice.span.start) {
            ending.pop();
            free.extend(lane_of.remove(&over));
        }
        let lane = free.range(below_parent..).next().copied().unwrap_or(lanes.len());
        free.remove(&lane);
        lanes.resize_with(lanes.len().max(lane + 1), Vec::new);
        lanes[lane].push(id);
        lane_of.insert(id, lane);
        ending.push(Reverse((slice.span.end, id)));
    }
    lanes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;
    use crate::trace::testing::TestTrace;

    proptest! {
        #![proptest_config(seeded(200))]
        #[test]
        fn every_slice_has_a_place_where_nothing_overlaps_it(spans in prop::collection::vec((0i64..40, 0i64..20), 1..30)) {
            let mut test = TestTrace::default();
            for &(start, duration) in &spans {
                test.complete(start, "work", duration);
            }
            test.instant(7, "tick");
            let trace = test.build();
            let lanes = Lanes::new(&trace, &Progress::default()).unwrap();
            for event in (0..trace.len()).map(EventId::new) {
                let place = lanes.find(&trace, event, trace.timeline().slice_of(&trace, event)).unwrap();
                let lane = &lanes.processes[place.process].tracks[place.track].lanes[place.lane];
                let item = lane.item(&trace, place.item).unwrap();
                prop_assert_eq!(item.event, event);
                prop_assert!(lane.item(&trace, place.item + 1).is_none_or(|next| next.span.start >= item.span.end));
            }
        }
    }
}
