//! Puts each track's slices into lanes in which nothing overlaps.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use foldhash::HashMap;

use super::folds::Fold;
use crate::trace::{EventId, EventSetBuilder, Nanos, Role, SliceId, ThreadId, Timeline, Trace};

/// Thousands of folded threads can be in a slice at once. The slices that find no lane are drawn as instants.
const MOST_FOLDED_LANES: usize = 8;

/// For each track its lanes of slices, and the events that are drawn as instants. A fold's are all on
/// the track of its first thread.
pub(super) fn by_track(
    trace: &Trace,
    timeline: &Timeline,
    folds: &HashMap<ThreadId, Fold>,
) -> (Vec<Vec<Vec<SliceId>>>, Vec<Vec<EventId>>) {
    let mut slices: Vec<Vec<Vec<SliceId>>> = vec![Vec::new(); timeline.tracks().len()];
    let mut is_crowded = vec![false; slices.len()];
    let mut folded_into = vec![None; slices.len()];
    for (thread, fold) in folds {
        folded_into[thread.index()] = Some(fold.first.index());
    }
    let mut drawn = EventSetBuilder::default();
    for (at, slice) in timeline.slices().iter().enumerate() {
        if slice.is_marker() {
            continue;
        }
        let (own, depth) = (timeline.track_of(slice).index(), slice.depth as usize);
        if folded_into[own].is_none() {
            slice.events().for_each(|event| drawn.insert(event));
        }
        let track = folded_into[own].unwrap_or(own);
        let lanes = &mut slices[track];
        lanes.resize_with(lanes.len().max(depth + 1), Vec::new);
        is_crowded[track] |=
            lanes[depth].last().is_some_and(|&last| timeline[last].span.end > slice.span.start);
        lanes[depth].push(SliceId::new(at));
    }
    for ((lanes, is_crowded), folded) in slices.iter_mut().zip(is_crowded).zip(&folded_into) {
        if is_crowded {
            *lanes = spread(timeline, lanes.concat());
        }
        lanes.retain(|lane| !lane.is_empty());
        if folded.is_some() {
            lanes.truncate(MOST_FOLDED_LANES);
            lanes
                .iter()
                .flatten()
                .flat_map(|&slice| timeline[slice].events())
                .for_each(|event| drawn.insert(event));
        }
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
        // Scheduler records, samples and stacks would bury a thread's own instants.
        if !matches!(trace[trace.kind_of(event)].role, Role::Scheduling | Role::Sample | Role::Stack) {
            instants[folded_into[track].unwrap_or(track)].push(event);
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
