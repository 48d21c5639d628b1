//! What events add up to: slices on tracks, counters, and flows between events.

mod builder;
mod flows;
mod nesting;

use std::convert::Infallible;
use std::ops::{Index, Range};
use std::sync::OnceLock;

pub(crate) use self::builder::{OpenSlice, TimelineBuilder, Unclosed};
pub(crate) use self::flows::{Binding, Flow, FlowEnd};
use super::{
    EventId, EventSet, NameId, Nanos, NestId, ProcessId, ProviderId, SliceId, Span, ThreadId, Trace, TrackId,
};
use crate::support::parallel;

const BLOCK: usize = 1024;
const SLICES_PER_PIECE: usize = 1 << 15;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Slice {
    /// If it was never closed: no length (a marker), or up to the end of the trace.
    pub(crate) span: Span,
    /// Its duration less the union of the slices inside it.
    pub(crate) self_ns: Nanos,
    pub(crate) begin: EventId,
    /// The event that closed it, which for a complete event is `begin`.
    pub(crate) end: Option<EventId>,
    pub(crate) name: NameId,
    pub(crate) nest: NestId,
    pub(crate) parent: Option<SliceId>,
    pub(crate) depth: u32,
}

impl Slice {
    /// Whether it is only a start that nothing ended, in a format where that has no length.
    pub(crate) fn is_marker(&self) -> bool {
        self.end.is_none() && self.span.duration() == 0
    }

    /// The events that start and end it; none for a marker.
    pub(crate) fn events(&self) -> impl Iterator<Item = EventId> + use<> {
        let begin = (!self.is_marker()).then_some(self.begin);
        begin.into_iter().chain(self.end.filter(|&end| Some(end) != begin))
    }

    /// The event that ends it, else the one that begins it.
    pub(crate) fn last_event(&self) -> EventId {
        self.end.unwrap_or(self.begin)
    }

    /// The event that closed it, unless the one that began it gave its length.
    pub(crate) fn own_end(&self) -> Option<EventId> {
        self.end.filter(|&end| end != self.begin)
    }

    /// `None` if it was never closed.
    pub(crate) fn duration(&self) -> Option<Nanos> {
        self.end.map(|_| self.span.duration())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SliceName {
    pub(crate) text: Box<str>,
    pub(crate) provider: ProviderId,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Track {
    Thread(ThreadId),
    /// Async work, or any other row that is no thread's.
    Named(ProcessId, Box<str>),
}

#[derive(Clone, Debug)]
pub(crate) struct Counter {
    pub(crate) process: ProcessId,
    pub(crate) name: Box<str>,
    pub(crate) unit: Option<Box<str>>,
    /// In time order.
    pub(crate) samples: Vec<(EventId, f64)>,
}

impl Counter {
    /// The first that is not empty stays.
    pub(crate) fn set_unit(&mut self, unit: &str) {
        if self.unit.is_none() && !unit.is_empty() {
            self.unit = Some(unit.into());
        }
    }

    /// As in `heap (bytes)`.
    pub(crate) fn label(&self) -> String {
        self.unit.as_ref().map_or_else(|| self.name.to_string(), |unit| format!("{} ({unit})", self.name))
    }
}

#[derive(Default)]
pub(crate) struct Timeline {
    /// By start; of those that start together, the outer ones first.
    slices: Vec<Slice>,
    /// For each `BLOCK` of slices, the latest end among them.
    block_ends: Vec<Nanos>,
    /// The events that start a slice.
    begins: EventSet,
    /// The second events of slices that have two, and those slices in the same order.
    ends: EventSet,
    by_end: OnceLock<Vec<SliceId>>,
    names: Vec<SliceName>,
    /// The threads come first, each under its own index.
    tracks: Vec<Track>,
    track_of_nest: Vec<TrackId>,
    /// Instants that belong on a named track, in time order.
    placed_instants: Vec<(EventId, TrackId)>,
    counters: Vec<Counter>,
    flows: Vec<Flow>,
    end: Nanos,
}

impl Timeline {
    pub(crate) fn slices(&self) -> &[Slice] {
        &self.slices
    }

    pub(crate) fn names(&self) -> &[SliceName] {
        &self.names
    }

    pub(crate) fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    pub(crate) fn track_of(&self, slice: &Slice) -> TrackId {
        self.track_of_nest[slice.nest.index()]
    }

    pub(crate) fn placed_instants(&self) -> &[(EventId, TrackId)] {
        &self.placed_instants
    }

    pub(crate) fn counters(&self) -> &[Counter] {
        &self.counters
    }

    /// In the order of the events that they leave.
    pub(crate) fn flows(&self) -> &[Flow] {
        &self.flows
    }

    /// The whole trace, with slices that outlast its last event.
    pub(crate) fn span(&self) -> Span {
        Span::new(0, self.end)
    }

    /// The indexes of the slices that start in `span`.
    pub(crate) fn starting_in(&self, span: Span) -> Range<usize> {
        let first = self.slices.partition_point(|slice| slice.span.start < span.start);
        first..first + self.slices[first..].partition_point(|slice| slice.span.start <= span.end)
    }

    /// The slices that touch `span`, in order of start.
    pub(crate) fn touching(&self, span: Span) -> impl Iterator<Item = (SliceId, &Slice)> {
        let started = self.starting_in(span).end;
        let blocks = (0..started.div_ceil(BLOCK)).filter(move |&block| self.block_ends[block] >= span.start);
        let slices = blocks.flat_map(move |block| block * BLOCK..started.min((block + 1) * BLOCK));
        slices
            .map(|at| (SliceId::new(at), &self.slices[at]))
            .filter(move |(_, slice)| slice.span.touches(span))
    }

    /// Made on first use, since most commands never ask.
    pub(super) fn by_end(&self) -> &[SliceId] {
        self.by_end.get_or_init(|| in_order_of_end(&self.slices, &self.ends))
    }

    /// The slice that an event starts, else the one that it ends.
    pub(crate) fn slice_of(&self, trace: &Trace, event: EventId) -> Option<SliceId> {
        if !self.begins.contains(event) {
            return self.ends.contains(event).then(|| self.by_end()[self.ends.rank(event.index())]);
        }
        let mut starting = self.starting_in(Span::at(trace.time(event)));
        // Slices that start together are mostly in the order of their events.
        let guess = self.slices[starting.clone()].binary_search_by_key(&event, |slice| slice.begin);
        let guess = guess.ok().map(|offset| starting.start + offset);
        guess.or_else(|| starting.find(|&at| self.slices[at].begin == event)).map(SliceId::new)
    }
}

impl Index<SliceId> for Timeline {
    type Output = Slice;

    #[inline]
    fn index(&self, id: SliceId) -> &Slice {
        &self.slices[id.index()]
    }
}

impl Index<NameId> for Timeline {
    type Output = SliceName;

    fn index(&self, id: NameId) -> &SliceName {
        &self.names[id.index()]
    }
}

/// For each of `ends` in turn, the last slice that it closes.
fn in_order_of_end(slices: &[Slice], ends: &EventSet) -> Vec<SliceId> {
    let mut by_end = vec![SliceId::new(0); ends.len()];
    let Ok(()) = parallel::in_order(
        parallel::pieces(0..if ends.is_empty() { 0 } else { slices.len() }, SLICES_PER_PIECE),
        Vec::new,
        |ranks, piece| {
            let rank = |at: usize| Some((ends.rank(slices[at].own_end()?.index()) as u32, SliceId::new(at)));
            ranks.extend(piece.filter_map(rank));
        },
        |ranks, ()| {
            ranks.drain(..).for_each(|(rank, slice)| by_end[rank as usize] = slice);
            Ok::<_, Infallible>(())
        },
    );
    by_end
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::testing::TestTrace;

    #[test]
    fn a_long_slice_is_found_blocks_after_its_start() {
        let mut test = TestTrace::default();
        for n in 0..5000 {
            test.complete(n * 10, "work", if n == 1500 { 30_000 } else { 5 });
        }
        let trace = test.build();
        let touching = trace.timeline().touching(Span::new(40_005, 40_010));
        assert_eq!(touching.map(|(id, _)| id.index()).collect::<Vec<_>>(), [1500, 4000, 4001]);
    }
}
