//! An excerpt as one stream of begins, ends, instants and samples in time order, which is what
//! Chrome JSON and Perfetto are. The order is worked out on one thread and encoded on all of them.

mod lanes;

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::iter::Peekable;

use foldhash::HashMap;

use self::lanes::Lanes;
pub(super) use self::lanes::{Lane, Purpose};
use super::excerpt::Excerpt;
use super::payloads::Payloads;
use crate::support::parallel;
use crate::support::progress::Progress;
use crate::trace::{EventId, Nanos, NestId, Slice, SliceId, ThreadId, TrackId};

const STEPS_PER_PIECE: usize = 4096;

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// Comes before the first use of any lane but a thread's own.
    NewLane(Lane),
    Begin(SliceId, Lane),
    /// A slice that was never closed has none.
    End(SliceId, Lane),
    /// On its thread, unless it has a lane.
    Instant(EventId, Option<Lane>),
    Sample {
        event: EventId,
        counter: usize,
        value: f64,
    },
}

/// Encodes the steps into buffers on every core, and hands those to `write` in order.
pub(super) fn encode<B: Default>(
    excerpt: &Excerpt<'_>,
    progress: &Progress,
    encode: impl Fn(Step, &mut Payloads<'_>, &mut B) + Sync,
    mut write: impl FnMut(&mut B) -> io::Result<()> + Send,
) -> io::Result<()> {
    progress.start("writing", excerpt.events.len() as u64);
    let instants = excerpt.instants();
    let mut samples = Vec::new();
    for (index, counter) in excerpt.counters() {
        samples.extend(excerpt.samples(counter).map(|(event, value)| (event, index, value)));
    }
    samples.sort_by_key(|&(event, ..)| event);
    let mut steps = Steps {
        excerpt,
        slices: excerpt.slices().peekable(),
        instants: instants.iter().peekable(),
        samples: samples.into(),
        lanes: Lanes::new(excerpt.trace),
        lanes_of_instants: HashMap::default(),
        open: BTreeMap::new(),
        ready: Vec::new(),
    };
    parallel::in_order(
        std::iter::from_fn(|| steps.next_piece()),
        || (Payloads::new(excerpt.trace), B::default()),
        |(payloads, buffer), piece| {
            for &step in piece.iter() {
                encode(step, payloads, buffer);
            }
            piece.len()
        },
        |(_, buffer), count| {
            progress.advance(count as u64).map_err(io::Error::other)?;
            write(buffer)
        },
    )
}

struct Steps<'a, S: Iterator, I: Iterator> {
    excerpt: &'a Excerpt<'a>,
    slices: Peekable<S>,
    instants: Peekable<I>,
    samples: VecDeque<(EventId, usize, f64)>,
    lanes: Lanes<'a>,
    lanes_of_instants: HashMap<(ThreadId, TrackId), Lane>,
    /// The slices that have yet to end, in the order in which they will.
    open: BTreeMap<(Nanos, NestId, Reverse<SliceId>), Lane>,
    ready: Vec<Step>,
}

impl<'a, 's, S: Iterator<Item = (SliceId, &'s Slice)>, I: Iterator<Item = EventId>> Steps<'a, S, I> {
    fn next_piece(&mut self) -> Option<Vec<Step>> {
        while self.ready.len() < STEPS_PER_PIECE && self.advance().is_some() {}
        Some(std::mem::take(&mut self.ready)).filter(|piece| !piece.is_empty())
    }

    /// `None` when nothing is left.
    fn advance(&mut self) -> Option<()> {
        let begin = self.slices.peek().map(|(_, slice)| slice.begin);
        let instant = self.instants.peek().copied();
        let sample = self.samples.front().map(|&(event, ..)| event);
        let next = [begin, instant, sample].into_iter().flatten().min();
        let time = next.map(|event| self.excerpt.trace.time(event));
        if let Some(first) =
            self.open.first_entry().filter(|first| time.is_none_or(|time| first.key().0 < time))
        {
            let ((.., Reverse(id)), lane) = first.remove_entry();
            self.end(id, lane);
        } else if next == begin {
            let (id, slice) = self.slices.next()?;
            self.begin(id, slice);
        } else if next == instant {
            let event = self.instants.next()?;
            self.instant(event);
        } else {
            let (event, counter, value) = self.samples.pop_front()?;
            self.ready.push(Step::Sample { event, counter, value });
        }
        Some(())
    }

    fn begin(&mut self, id: SliceId, slice: &Slice) {
        // Slices of its nest that end just now go first, but for those that hold it.
        let timeline = self.excerpt.trace.timeline();
        let key = |id| (slice.span.start, slice.nest, Reverse(id));
        while let Some((&(.., Reverse(other)), &lane)) =
            self.open.range(key(id)..=key(SliceId::new(0))).next()
        {
            if slice.span.duration() == 0 && timeline[other].depth < slice.depth {
                break;
            }
            self.open.remove(&key(other));
            self.end(other, lane);
        }
        let known = self.lanes.count();
        let lane = self.lanes.open(id);
        self.ready.extend((self.lanes.count() > known).then_some(Step::NewLane(lane)));
        self.ready.push(Step::Begin(id, lane));
        if slice.end.is_some() {
            self.open.insert((slice.span.end, slice.nest, Reverse(id)), lane);
        }
    }

    fn end(&mut self, id: SliceId, lane: Lane) {
        self.lanes.close(lane);
        self.ready.push(Step::End(id, lane));
    }

    fn instant(&mut self, event: EventId) {
        let lane = self.excerpt.track_of_instant(event).map(|track| {
            let thread = self.excerpt.trace.thread_of(event);
            *self.lanes_of_instants.entry((thread, track)).or_insert_with(|| {
                let lane = self.lanes.add(thread, Purpose::Track(track));
                self.ready.push(Step::NewLane(lane));
                lane
            })
        });
        self.ready.push(Step::Instant(event, lane));
    }
}
