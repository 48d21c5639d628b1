//! One line of the timeline. Nothing overlaps within it.

use crate::analysis::strips::Strip;
use crate::support::search::partition_points;
use crate::trace::{
    EventId, Nanos, Run, RunsOf, Sample, SkipIndex, SliceId, Span, ThreadId, ThreadRun, Trace,
};

/// Something of the timeline that is no event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spot {
    Run(ThreadRun),
    Sample(Sample),
}

impl Spot {
    pub(crate) fn thread(self) -> ThreadId {
        match self {
            Self::Run(run) => run.thread,
            Self::Sample(sample) => sample.thread,
        }
    }

    /// A thread's last run is cut at the end of the trace.
    pub(crate) fn span(self, trace: &Trace) -> Span {
        match self {
            Self::Run(ThreadRun { span: Span { start, end: Nanos::MAX }, .. }) => {
                Span::new(start, trace.span().end.max(start))
            }
            Self::Run(run) => run.span,
            Self::Sample(sample) => Span::at(sample.time),
        }
    }

    /// The first at or after its start, else the last.
    pub(crate) fn event(self, trace: &Trace) -> EventId {
        EventId::new(
            trace.events_in(Span::at(self.span(trace).start)).start.min(trace.len().saturating_sub(1)),
        )
    }

    #[inline(never)]
    fn item(self, trace: &Trace) -> Item {
        Item { span: self.span(trace), event: self.event(trace), slice: None, value: 0.0 }
    }
}

fn other_sample(trace: &Trace, index: u32) -> Sample {
    trace.stacks().all_other_samples()[index as usize]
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
    SampleEvents(Vec<EventId>),
    /// Indexes into `Stacks::all_other_samples`.
    OtherSamples(Vec<u32>),
    /// A thread's states, or who had a CPU.
    Runs(Strip),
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
    fn spot(&self, trace: &Trace, at: usize) -> Option<Spot> {
        match self {
            Self::OtherSamples(samples) => Some(Spot::Sample(other_sample(trace, samples[at]))),
            Self::Runs(strip) => Some(Spot::Run(trace.schedule().run_list(strip.of).1(at))),
            _ => None,
        }
    }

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
            Self::Instants(events) | Self::SampleEvents(events) => moment(events[at], 0.0),
            Self::OtherSamples(samples) => Spot::Sample(other_sample(trace, samples[at])).item(trace),
            Self::Runs(strip) => Spot::Run(trace.schedule().run_list(strip.of).1(at)).item(trace),
            Self::Counter { counter, .. } => {
                let (event, value) = trace.timeline().counters()[*counter].samples[at];
                moment(event, value)
            }
        }
    }
}

impl Lane {
    /// `None` if there is nothing in it.
    pub(super) fn new(trace: &Trace, content: Content) -> Option<Self> {
        let (len, is_indexed) = match &content {
            Content::Slices(slices) => (slices.len(), true),
            Content::Instants(events) => (events.len(), true),
            Content::Counter { counter, .. } => (trace.timeline().counters()[*counter].samples.len(), true),
            Content::SampleEvents(events) => (events.len(), false),
            Content::OtherSamples(samples) => (samples.len(), false),
            Content::Runs(strip) => (trace.schedule().run_list(strip.of).0, false),
        };
        let item = |at| content.item(trace, at);
        let index = is_indexed.then(|| SkipIndex::new(len, |at| item(at).span, |at| item(at).value));
        (len > 0).then(|| Self { content, len, index: index.unwrap_or_default() })
    }

    pub(crate) fn of_runs(trace: &Trace, of: RunsOf) -> Option<Self> {
        Self::new(trace, Content::Runs(Strip::new(trace.schedule(), of)))
    }

    pub(crate) fn runs_of(&self) -> Option<RunsOf> {
        if let Content::Runs(strip) = &self.content { Some(strip.of) } else { None }
    }

    pub(crate) fn has_samples(&self) -> bool {
        matches!(self.content, Content::SampleEvents(_) | Content::OtherSamples(_))
    }

    /// `None` for an item that is an event or a slice.
    pub(crate) fn spot(&self, trace: &Trace, at: usize) -> Option<Spot> {
        if at < self.len { self.content.spot(trace, at) } else { None }
    }

    /// For each time, how many items start before it.
    pub(crate) fn before_each(&self, trace: &Trace, times: &[Nanos]) -> Vec<usize> {
        let start = |at| match self.content.spot(trace, at) {
            Some(spot) => spot.span(trace).start,
            None => self.content.item(trace, at).span.start,
        };
        partition_points(self.len, times, |at, &time| start(at) < time)
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn item(&self, trace: &Trace, at: usize) -> Option<Item> {
        (at < self.len).then(|| self.content.item(trace, at))
    }

    /// Runs that are each one item or no longer than `resolution`, with their heaviest item. Samples and
    /// strips have none.
    pub(crate) fn runs(&self, trace: &Trace, window: Span, resolution: Nanos) -> Vec<(Run, Item)> {
        let item = |at| self.content.item(trace, at);
        // The items are far apart in memory. In a separate loop, their cache misses overlap.
        let runs = self.index.runs(window, resolution, |at| item(at).span);
        runs.into_iter().map(|run| (run, item(run.heaviest as usize))).collect()
    }

    /// How many items start before `time`.
    pub(crate) fn before(&self, trace: &Trace, time: Nanos) -> usize {
        self.before_each(trace, &[time])[0]
    }

    /// The item that holds `time`, else the nearest.
    pub(crate) fn nearest(&self, trace: &Trace, time: Nanos) -> usize {
        let next = self.before(trace, time);
        let gap_after = self.item(trace, next).map_or(Nanos::MAX, |item| item.span.start - time);
        let is_nearer = |&at: &usize| time - self.content.item(trace, at).span.end < gap_after;
        next.checked_sub(1).filter(is_nearer).unwrap_or(next)
    }

    pub(super) fn position(&self, trace: &Trace, event: EventId, slice: Option<SliceId>) -> Option<usize> {
        match (&self.content, slice) {
            (Content::Slices(slices), Some(slice)) => slices.binary_search(&slice).ok(),
            (Content::Slices(_), None) | (Content::Counter { .. }, Some(_)) => None,
            (Content::OtherSamples(_) | Content::Runs(_), _) => None,
            (Content::Instants(events) | Content::SampleEvents(events), _) => {
                events.binary_search(&event).ok()
            }
            (Content::Counter { counter, .. }, None) => trace.timeline().counters()[*counter]
                .samples
                .binary_search_by_key(&event, |&(event, _)| event)
                .ok(),
        }
    }
}
