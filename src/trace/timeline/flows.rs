//! Arrows between events, and the slices that their ends attach to.

use super::Timeline;
use crate::support::search::partition_point_near;
use crate::trace::{EventId, SliceId, Trace};

/// Which slice one end of an arrow attaches to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    /// The slice that the event starts or ends, else the innermost one around it on its thread.
    Enclosing,
    /// The next slice to start on the event's thread.
    Next,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FlowEnd {
    pub(crate) event: EventId,
    pub(crate) slice: Option<SliceId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Flow {
    pub(crate) from: FlowEnd,
    pub(crate) to: FlowEnd,
}

impl FlowEnd {
    /// The event that begins its slice, else its own.
    pub(crate) fn first_event(self, trace: &Trace) -> EventId {
        self.slice.map_or(self.event, |slice| trace.timeline()[slice].begin)
    }

    /// Whether it is this event, or attaches to this slice.
    pub(crate) fn is_at(self, event: EventId, slice: Option<SliceId>) -> bool {
        self.event == event || (slice.is_some() && self.slice == slice)
    }
}

pub(super) fn bind(trace: &Trace, timeline: &Timeline, links: &[[(EventId, Binding); 2]]) -> Vec<Flow> {
    if links.is_empty() {
        return Vec::new();
    }
    let mut own: Vec<Option<SliceId>> = vec![None; trace.len()];
    let mut of_thread: Vec<Vec<SliceId>> = vec![Vec::new(); trace.catalog().threads().len()];
    for (at, slice) in timeline.slices.iter().enumerate() {
        let id = SliceId::new(at);
        own[slice.last_event().index()] = Some(id);
        own[slice.begin.index()] = Some(id);
        if let Some(slices) = of_thread.get_mut(slice.nest.index()) {
            slices.push(id);
        }
    }
    let leaps = leaps(timeline);
    // Arrows come nearly in time order, so each search starts where the thread's last one ended.
    let mut places = vec![0; of_thread.len()];
    let mut attach = |(event, binding): (EventId, Binding)| {
        let (time, thread) = (trace.time(event), trace.thread_of(event).index());
        let (slices, place) = (&of_thread[thread], &mut places[thread]);
        let slice = match binding {
            Binding::Next => {
                *place = partition_point_near(slices, *place, |&id| timeline[id].span.start < time);
                slices.get(*place).copied()
            }
            Binding::Enclosing => own[event.index()].or_else(|| {
                *place = partition_point_near(slices, *place, |&id| timeline[id].span.start <= time);
                let started = &slices[..*place];
                let is_over = |id: SliceId| timeline[id].span.end < time;
                let outwards = |&id: &SliceId| {
                    Some(leaps[id.index()]).filter(|&far| far != id && is_over(far)).or(timeline[id].parent)
                };
                std::iter::successors(started.last().copied(), outwards).find(|&id| !is_over(id))
            }),
        };
        FlowEnd { event, slice }
    };
    let mut flows: Vec<Flow> =
        links.iter().map(|&[from, to]| Flow { from: attach(from), to: attach(to) }).collect();
    flows.sort_by_key(|flow| (flow.from.event, flow.to.event));
    flows
}

/// For each slice, one around it (itself, if there is none) at a skew-binary distance. A search
/// outwards then takes steps by the logarithm of the depth.
fn leaps(timeline: &Timeline) -> Vec<SliceId> {
    let mut leaps: Vec<SliceId> = Vec::with_capacity(timeline.slices.len());
    for (at, slice) in timeline.slices.iter().enumerate() {
        let length = |from: SliceId| timeline[from].depth - timeline[leaps[from.index()]].depth;
        let leap = slice.parent.map_or(SliceId::new(at), |parent| {
            let next = leaps[parent.index()];
            if length(parent) == length(next) { leaps[next.index()] } else { parent }
        });
        leaps.push(leap);
    }
    leaps
}
