//! A format says which events pair; this works out all that follows from that.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::nesting::Nester;
use super::{BLOCK, Binding, Counter, Slice, SliceName, Timeline, Track, flows};
use crate::support::parallel;
use crate::trace::{
    EventId, EventSetBuilder, NameId, Nanos, NestId, Part, ProcessId, Span, ThreadId, Trace, TrackId,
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
    name_of_kind: Vec<Option<NameId>>,
    name_ids: HashMap<SliceName, NameId>,
    named_tracks: HashMap<Track, NestId>,
    counter_ids: HashMap<(ProcessId, Box<str>), usize>,
    links: Vec<[(EventId, Binding); 2]>,
    /// Whether the slices have come in order of start.
    is_in_order: bool,
}

impl<'a> TimelineBuilder<'a> {
    pub(in crate::trace) fn new(trace: &'a Trace) -> Self {
        let threads = trace.catalog().threads();
        let timeline = Timeline {
            track_of_nest: (0..threads.len()).map(TrackId::new).collect(),
            tracks: threads.map(|(id, _)| Track::Thread(id)).collect(),
            end: trace.span().end,
            ..Timeline::default()
        };
        Self {
            trace,
            timeline,
            name_of_kind: vec![None; trace.catalog().kinds().len()],
            name_ids: HashMap::default(),
            named_tracks: HashMap::default(),
            counter_ids: HashMap::default(),
            links: Vec::new(),
            is_in_order: true,
        }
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
        self.is_in_order &= slices.last().is_none_or(|last| last.span.start <= span.start);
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
        self.timeline.end = self.timeline.end.max(slice.span.end);
    }

    /// Draws an instant on a named track. Others are drawn on their thread without being asked.
    pub(crate) fn instant(&mut self, event: EventId, nest: NestId) {
        self.timeline.placed_instants.push((event, self.timeline.track_of_nest[nest.index()]));
    }

    pub(crate) fn counter(
        &mut self,
        event: EventId,
        process: ProcessId,
        name: &str,
        value: f64,
    ) -> &mut Counter {
        let counters = &mut self.timeline.counters;
        let at = *self.counter_ids.entry((process, name.into())).or_insert_with(|| {
            counters.push(Counter { process, name: name.into(), unit: None, samples: Vec::new() });
            counters.len() - 1
        });
        counters[at].samples.push((event, value));
        &mut counters[at]
    }

    /// One arrow of a flow.
    pub(crate) fn flow(&mut self, from: (EventId, Binding), to: (EventId, Binding)) {
        self.links.push([from, to]);
    }

    pub(in crate::trace) fn finish(self) -> Timeline {
        let Self { trace, mut timeline, links, is_in_order, .. } = self;
        if trace.parts().any(|part| part.source().unclosed() == Unclosed::RunsToTheEnd) {
            extend_unclosed(trace, &mut timeline);
        }
        if !is_in_order {
            timeline.slices.sort_unstable_by_key(|slice| slice.span.start);
        }
        nest_and_index(trace, &mut timeline);
        timeline.placed_instants.sort_unstable();
        for counter in &mut timeline.counters {
            counter.samples.sort_by_key(|&(event, _)| event);
        }
        timeline.flows = flows::bind(trace, &timeline, &links);
        timeline
    }
}

/// An unclosed slice runs to the end of its own part, since another part says nothing of it.
fn extend_unclosed(trace: &Trace, timeline: &mut Timeline) {
    let part_of = |slice: &Slice| trace[trace.kind_of(slice.begin)].part.index();
    let mut ends = vec![timeline.end];
    if trace.parts().len() > 1 {
        let last_time = |part: Part<'_>| part.event_ids().next_back().map_or(0, |event| trace.time(event));
        ends = trace.parts().map(last_time).collect();
        for slice in &timeline.slices {
            ends[part_of(slice)] = ends[part_of(slice)].max(slice.span.end);
        }
    }
    for slice in timeline.slices.iter_mut().filter(|slice| slice.end.is_none()) {
        if trace.part_of(slice.begin).source().unclosed() == Unclosed::RunsToTheEnd {
            slice.span.end = ends[part_of(slice)];
        }
    }
}

/// The slices are in order of start. They outgrow every cache, so each block gets all its work in one visit.
fn nest_and_index(trace: &Trace, timeline: &mut Timeline) {
    let Timeline { slices, block_ends, track_of_nest, .. } = timeline;
    let mut nester = Nester::new(trace, slices, track_of_nest.len());
    let (mut begins, mut ends, mut ordered) = (EventSetBuilder::default(), EventSetBuilder::default(), 0);
    for block in parallel::pieces(0..slices.len(), BLOCK) {
        let mut ties = slices[ordered..].chunk_by_mut(|a, b| a.span.start == b.span.start);
        while ordered < block.end
            && let Some(together) = ties.next()
        {
            if together.len() > 1 {
                together.sort_unstable_by_key(|slice| (Reverse(slice.span.end), slice.begin, slice.name));
            }
            ordered += together.len();
        }
        let mut latest_end = Nanos::MIN;
        for at in block {
            let slice = &slices[at];
            latest_end = latest_end.max(slice.span.end);
            begins.insert(slice.begin);
            if let Some(end) = slice.own_end() {
                ends.insert(end);
            }
            nester.add(slices, at);
        }
        block_ends.push(latest_end);
    }
    (timeline.begins, timeline.ends) = (begins.finish(), ends.finish());
}
