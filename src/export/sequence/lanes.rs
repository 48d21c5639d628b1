//! Sorts slices onto lanes on which they nest properly, since in a stream of begins and ends each
//! end closes the latest begin. Nearly all slices stay on their thread's own lane.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::trace::{Nanos, Slice, SliceId, ThreadId, Trace, TrackId};

/// The first lanes are the threads' own, each under its thread's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::export) struct Lane {
    pub(in crate::export) number: u32,
    pub(in crate::export) thread: ThreadId,
    pub(in crate::export) purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::export) enum Purpose {
    Thread,
    /// Slices of a thread that overlap one on its own lane without nesting.
    Crossing,
    /// One begin that nothing closed, and that must not hold the slices after it.
    NeverClosed,
    /// Async work.
    Track(TrackId),
}

pub(super) struct Lanes<'a> {
    trace: &'a Trace,
    /// Each with its open slices, innermost last.
    lanes: Vec<(Lane, Vec<&'a Slice>)>,
    /// The lane of each slice; of one that is left out, its nearest ancestor's.
    of_slice: Vec<Option<u32>>,
    /// Spare lanes with nothing open, and since when, oldest first.
    idle: HashMap<(ThreadId, Purpose), VecDeque<(Nanos, u32)>>,
}

impl<'a> Lanes<'a> {
    pub(super) fn new(trace: &'a Trace) -> Self {
        let own = |thread: ThreadId| Lane { number: thread.index() as u32, thread, purpose: Purpose::Thread };
        Self {
            trace,
            lanes: trace.catalog().threads().map(|(thread, _)| (own(thread), Vec::new())).collect(),
            of_slice: Vec::new(),
            idle: HashMap::default(),
        }
    }

    pub(super) fn count(&self) -> usize {
        self.lanes.len()
    }

    /// Slices come in order, and those of the same nest that are over have been closed.
    pub(super) fn open(&mut self, id: SliceId) -> Lane {
        let timeline = self.trace.timeline();
        for skipped in &timeline.slices()[self.of_slice.len()..=id.index()] {
            self.of_slice.push(skipped.parent.and_then(|parent| self.of_slice[parent.index()]));
        }
        let slice = &timeline[id];
        let thread = self.trace.thread_of(slice.begin);
        let is_on_thread = slice.nest.index() == thread.index();
        let own = is_on_thread.then_some(thread.index() as u32);
        let number = if slice.end.is_none() && slice.span.end < timeline.span().end {
            self.spare(thread, Purpose::NeverClosed, slice.span.start)
        } else {
            let mut likely = self.of_slice[id.index()].into_iter().chain(own);
            likely.find(|&number| self.fits(slice, number)).unwrap_or_else(|| {
                let purpose =
                    if is_on_thread { Purpose::Crossing } else { Purpose::Track(timeline.track_of(slice)) };
                self.spare(thread, purpose, slice.span.start)
            })
        };
        self.of_slice[id.index()] = Some(number);
        let (lane, open) = &mut self.lanes[number as usize];
        open.push(slice);
        *lane
    }

    /// Closes the innermost slice of a lane.
    pub(super) fn close(&mut self, lane: Lane) {
        let open = &mut self.lanes[lane.number as usize].1;
        if let Some(last) = open.pop().filter(|_| open.is_empty() && lane.purpose != Purpose::Thread) {
            self.idle.entry((lane.thread, lane.purpose)).or_default().push_back((last.span.end, lane.number));
        }
    }

    /// Adds a lane that no slice will be put on.
    pub(super) fn add(&mut self, thread: ThreadId, purpose: Purpose) -> Lane {
        let lane = Lane { number: self.lanes.len() as u32, thread, purpose };
        self.lanes.push((lane, Vec::new()));
        lane
    }

    fn fits(&self, slice: &Slice, number: u32) -> bool {
        let (lane, open) = &self.lanes[number as usize];
        let holds = |outer: &&Slice| {
            outer.nest == slice.nest
                && outer.span.end >= slice.span.end
                && (slice.end.is_some() || outer.end.is_none())
        };
        lane.thread == self.trace.thread_of(slice.begin)
            && open.last().map_or(lane.purpose == Purpose::Thread, holds)
    }

    fn spare(&mut self, thread: ThreadId, purpose: Purpose, time: Nanos) -> u32 {
        // A lane that fell idle at this very time is no good: its last slice could seem to nest in this one.
        let idle = self.idle.get_mut(&(thread, purpose));
        let reused = idle.and_then(|idle| idle.pop_front_if(|&mut (since, _)| since < time));
        reused.map_or_else(|| self.add(thread, purpose).number, |(_, number)| number)
    }
}
