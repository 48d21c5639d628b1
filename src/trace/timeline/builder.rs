//! A format says which events pair; this works out all that follows from that.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::{BLOCK, Binding, Counter, Slice, SliceName, Timeline, Track, flows, nesting};
use crate::trace::{
    EventId, EventSet, NameId, Nanos, NestId, ProcessId, SliceId, Span, ThreadId, Trace, TrackId,
};

/// What becomes of a begin that nothing ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unclosed {
    /// It has no length and is nobody's parent.
    Marker,
    RunsToTheEnd,
}

/// A slice that waits for its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OpenSlice(u32);

/// Calls may come in any order, but time order is fastest.
pub(crate) struct TimelineBuilder<'a> {
    trace: &'a Trace,
    timeline: Timeline,
    unclosed: Unclosed,
    name_of_kind: Vec<Option<NameId>>,
    name_ids: HashMap<SliceName, NameId>,
    named_tracks: HashMap<Track, NestId>,
    counter_ids: HashMap<(ProcessId, Box<str>), usize>,
    links: Vec<[(EventId, Binding); 2]>,
}

impl<'a> TimelineBuilder<'a> {
    pub(in crate::trace) fn new(trace: &'a Trace) -> Self {
        let threads = trace.catalog().threads();
        let timeline = Timeline {
            track_of_nest: (0..threads.len()).map(TrackId::new).collect(),
            tracks: threads.map(|(id, _)| Track::Thread(id)).collect(),
            ..Timeline::default()
        };
        Self {
            trace,
            timeline,
            unclosed: Unclosed::RunsToTheEnd,
            name_of_kind: vec![None; trace.catalog().kinds().len()],
            name_ids: HashMap::default(),
            named_tracks: HashMap::default(),
            counter_ids: HashMap::default(),
            links: Vec::new(),
        }
    }

    pub(crate) fn set_unclosed(&mut self, unclosed: Unclosed) {
        self.unclosed = unclosed;
    }

    /// Where a thread's own slices go.
    #[inline]
    pub(crate) fn thread(&self, thread: ThreadId) -> NestId {
        NestId::new(thread.index())
    }

    /// Finds or adds a named track of a process.
    pub(crate) fn track(&mut self, process: ProcessId, name: &str) -> NestId {
        let Timeline { tracks, track_of_nest, .. } = &mut self.timeline;
        *self.named_tracks.entry(Track::Named(process, name.into())).or_insert_with_key(|track| {
            track_of_nest.push(TrackId::new(tracks.len()));
            tracks.push(track.clone());
            NestId::new(track_of_nest.len() - 1)
        })
    }

    /// A new nest on the same track: its slices are drawn there, but nest only in one another.
    pub(crate) fn beside(&mut self, nest: NestId) -> NestId {
        let nests = &mut self.timeline.track_of_nest;
        nests.push(nests[nest.index()]);
        NestId::new(nests.len() - 1)
    }

    /// The event's base name, under its provider.
    #[inline]
    pub(crate) fn name_of(&mut self, event: EventId) -> NameId {
        let kind = self.trace.kind_of(event);
        self.name_of_kind[kind.index()].unwrap_or_else(|| {
            let name = self.name(event, self.trace[kind].base_name());
            *self.name_of_kind[kind.index()].insert(name)
        })
    }

    /// Any other name, under the event's provider.
    pub(crate) fn name(&mut self, event: EventId, text: &str) -> NameId {
        let name = SliceName { text: text.into(), provider: self.trace[self.trace.kind_of(event)].provider };
        *self.name_ids.entry(name).or_insert_with_key(|name| {
            self.timeline.names.push(name.clone());
            NameId::new(self.timeline.names.len() - 1)
        })
    }

    #[inline]
    pub(crate) fn begin(&mut self, begin: EventId, nest: NestId, name: NameId) -> OpenSlice {
        let span = Span::at(self.trace.time(begin));
        let slices = &mut self.timeline.slices;
        slices.push(Slice { span, self_ns: 0, begin, end: None, name, nest, parent: None, depth: 0 });
        OpenSlice(slices.len() as u32 - 1)
    }

    #[inline]
    pub(crate) fn end(&mut self, open: OpenSlice, end: EventId) {
        let slice = &mut self.timeline.slices[open.0 as usize];
        slice.span.end = self.trace.time(end).max(slice.span.start);
        slice.end = Some(end);
    }

    /// Moves a slice whose end shows that it belongs elsewhere.
    pub(crate) fn relocate(&mut self, open: OpenSlice, nest: NestId) {
        self.timeline.slices[open.0 as usize].nest = nest;
    }

    /// A slice that one event gives whole. A negative duration counts as none.
    pub(crate) fn complete(&mut self, event: EventId, nest: NestId, name: NameId, duration: Nanos) {
        let open = self.begin(event, nest, name);
        let slice = &mut self.timeline.slices[open.0 as usize];
        slice.span.end = slice.span.start.saturating_add(duration.max(0));
        slice.end = Some(event);
    }

    /// Draws an instant on a named track. Others are drawn on their thread without being asked.
    pub(crate) fn instant(&mut self, event: EventId, nest: NestId) {
        self.timeline.placed_instants.push((event, self.timeline.track_of_nest[nest.index()]));
    }

    pub(crate) fn counter(&mut self, event: EventId, process: ProcessId, name: &str, value: f64) {
        let counters = &mut self.timeline.counters;
        let at = *self.counter_ids.entry((process, name.into())).or_insert_with(|| {
            counters.push(Counter { process, name: name.into(), samples: Vec::new() });
            counters.len() - 1
        });
        counters[at].samples.push((event, value));
    }

    /// One arrow of a flow.
    pub(crate) fn flow(&mut self, from: (EventId, Binding), to: (EventId, Binding)) {
        self.links.push([from, to]);
    }

    pub(in crate::trace) fn finish(self) -> Timeline {
        let Self { trace, mut timeline, unclosed, links, .. } = self;
        let ends = timeline.slices.iter().map(|slice| slice.span.end);
        timeline.end = ends.fold(trace.span().end, Nanos::max);
        if unclosed == Unclosed::RunsToTheEnd {
            let open = timeline.slices.iter_mut().filter(|slice| slice.end.is_none());
            open.for_each(|slice| slice.span.end = timeline.end);
        }
        sort_outer_first(&mut timeline.slices);
        nesting::nest(&mut timeline.slices, timeline.track_of_nest.len(), unclosed, trace.diagnostics());
        let latest_end = |block: &[Slice]| block.iter().map(|slice| slice.span.end).max();
        timeline.block_ends = timeline.slices.chunks(BLOCK).filter_map(latest_end).collect();
        timeline.begins = timeline.slices.iter().map(|slice| slice.begin).collect();
        (timeline.ends, timeline.by_end) = in_order_of_end(&timeline.slices);
        timeline.placed_instants.sort_unstable();
        for counter in &mut timeline.counters {
            counter.samples.sort_by_key(|&(event, _)| event);
        }
        timeline.flows = flows::bind(trace, &timeline, &links);
        timeline
    }
}

fn sort_outer_first(slices: &mut [Slice]) {
    if !slices.is_sorted_by_key(|slice| slice.span.start) {
        slices.sort_unstable_by_key(|slice| slice.span.start);
    }
    for together in slices.chunk_by_mut(|a, b| a.span.start == b.span.start) {
        together.sort_unstable_by_key(|slice| (Reverse(slice.span.end), slice.begin, slice.name));
    }
}

/// The events that close a slice which another began, and for each in turn that slice.
fn in_order_of_end(slices: &[Slice]) -> (EventSet, Vec<SliceId>) {
    let end_of = |slice: &Slice| slice.end.filter(|&end| end != slice.begin);
    let ends: EventSet = slices.iter().filter_map(end_of).collect();
    let mut by_end = vec![SliceId::new(0); ends.len()];
    for (at, slice) in slices.iter().enumerate() {
        if let Some(end) = end_of(slice) {
            by_end[ends.rank(end.index())] = SliceId::new(at);
        }
    }
    (ends, by_end)
}
