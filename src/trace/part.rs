//! A trace is merged from parts: files, or documents in a file. Each keeps its own `Source`, and its
//! pids and tids mean nothing in another.

use std::convert::Infallible;
use std::ops::{Deref, Range};
use std::sync::OnceLock;

use foldhash::HashMap;

use super::{
    Catalog, ClockReading, Decoder, EventId, Fields, Kind, KindId, KindKey, Nanos, OsId, PartId, ProcessId,
    Source, ThreadId, Trace, Whereabouts,
};
use crate::support::parallel;

/// How many parts' decoders one decoder keeps at a time. Each holds some of its file in memory.
const DECODERS_KEPT: usize = 64;

/// The successive holders of each pid or tid, with the time from which each holds it.
type Holders<Id> = HashMap<OsId, Vec<(Nanos, Id)>>;

/// What a trace keeps of one part.
pub(crate) struct PartRecord {
    pub(super) source: Box<dyn Source>,
    /// Added to a time that the format gave, it makes a time of the trace.
    pub(super) shift: i128,
    kinds: Range<usize>,
    processes: Range<usize>,
    threads: Range<usize>,
    holders: OnceLock<(Holders<ProcessId>, Holders<ThreadId>)>,
}

impl PartRecord {
    /// For the part whose catalog, `own`, is about to be appended to `before`.
    pub(crate) fn new(source: Box<dyn Source>, shift: i128, before: &Catalog, own: &Catalog) -> Self {
        let after = |before: usize, own: usize| before..before + own;
        Self {
            source,
            shift,
            kinds: after(before.kinds().len(), own.kinds().len()),
            processes: after(before.processes().len(), own.processes().len()),
            threads: after(before.threads().len(), own.threads().len()),
            holders: OnceLock::new(),
        }
    }
}

/// The trace as one part's `Source` sees it. Ids are those of the whole trace.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(super) trace: &'a Trace,
    pub(super) id: PartId,
}

impl Deref for Part<'_> {
    type Target = Trace;

    #[inline]
    fn deref(&self) -> &Trace {
        self.trace
    }
}

impl<'a> Part<'a> {
    #[inline]
    pub(crate) fn trace(self) -> &'a Trace {
        self.trace
    }

    pub(super) fn source(self) -> &'a dyn Source {
        &*self.record().source
    }

    /// This part's events, in time order.
    #[inline]
    pub(crate) fn event_ids(self) -> impl DoubleEndedIterator<Item = EventId> + Clone + 'a {
        let listed = self.listed_events();
        let count = listed.map_or(self.trace.len(), <[_]>::len);
        (0..count).map(move |at| listed.map_or(EventId::new(at), |listed| listed[at]))
    }

    pub(crate) fn event_count(self) -> usize {
        self.listed_events().map_or(self.trace.len(), <[_]>::len)
    }

    /// One piece of `event_ids`, for work on several cores.
    #[inline]
    pub(crate) fn event_ids_at(self, places: Range<usize>) -> impl Iterator<Item = EventId> + 'a {
        let listed = self.listed_events();
        places.map(move |at| listed.map_or(EventId::new(at), |listed| listed[at]))
    }

    /// For events that can be read one by one: `decode`s them on every core, `piece_len` at a time, and
    /// `apply`s the results in time order.
    pub(crate) fn decode_in_order<Reader, T: Send>(
        self,
        piece_len: usize,
        new_reader: impl Fn() -> Reader + Sync,
        decode: impl Fn(&mut Reader, EventId) -> Option<T> + Sync,
        mut apply: impl FnMut(EventId, T) + Send,
    ) {
        let Ok(()) = parallel::in_order(
            parallel::pieces(0..self.event_count(), piece_len),
            || (new_reader(), Vec::new()),
            |(reader, decoded), piece| {
                for event in self.event_ids_at(piece) {
                    if let Some(item) = decode(reader, event) {
                        decoded.push((event, item));
                    }
                }
            },
            |(_, decoded), ()| {
                decoded.drain(..).for_each(|(event, item)| apply(event, item));
                Ok::<(), Infallible>(())
            },
        );
    }

    /// An event's place among `event_ids`, which is the place that it had when the part was imported.
    #[inline]
    pub(crate) fn index_of(self, event: EventId) -> usize {
        self.listed_events().map_or(event.index(), |listed| listed.partition_point(|&it| it < event))
    }

    #[inline]
    pub(crate) fn key_of(self, event: EventId) -> KindKey {
        self.trace[self.trace.kind_of(event)].key
    }

    pub(crate) fn kinds(self) -> impl Iterator<Item = (KindId, &'a Kind)> {
        self.record().kinds.clone().map(KindId::new).map(move |id| (id, &self.trace[id]))
    }

    /// For each of `kinds`.
    pub(crate) fn whereabouts(self, word: &str) -> impl Iterator<Item = Whereabouts> {
        self.kinds().map(move |(_, kind)| self.source().whereabouts(kind, word))
    }

    /// A time that the format worked out by itself, as a time of the trace.
    #[inline]
    pub(crate) fn trace_time(self, own: Nanos) -> Nanos {
        (i128::from(own) + self.record().shift).clamp(0, Nanos::MAX.into()) as Nanos
    }

    /// The process that had this id while the part was imported.
    pub(crate) fn imported_process(self, process: ProcessId) -> ProcessId {
        ProcessId::new(self.record().processes.start + process.index())
    }

    pub(crate) fn imported_thread(self, thread: ThreadId) -> ThreadId {
        ThreadId::new(self.record().threads.start + thread.index())
    }

    pub(crate) fn process_at(self, pid: &OsId, time: Nanos) -> Option<ProcessId> {
        holder_at(&self.holders().0, pid, time)
    }

    pub(crate) fn thread_at(self, tid: &OsId, time: Nanos) -> Option<ThreadId> {
        holder_at(&self.holders().1, tid, time)
    }

    /// Whether a later thread has taken this one's tid by `time`.
    pub(super) fn is_replaced(self, thread: ThreadId, time: Nanos) -> bool {
        let own = &self.trace[thread];
        self.thread_at(&own.tid, time).is_some_and(|holder| self.trace[holder].since > own.since)
    }

    #[inline]
    fn record(self) -> &'a PartRecord {
        &self.trace.parts[self.id.index()]
    }

    /// `None` if the part is the whole trace.
    #[inline]
    fn listed_events(self) -> Option<&'a [EventId]> {
        let trace = self.trace;
        let list = || {
            let mut lists = vec![Vec::new(); trace.parts.len()];
            for (at, &kind) in trace.events().kinds.iter().enumerate() {
                lists[trace[kind].part.index()].push(EventId::new(at));
            }
            lists
        };
        (trace.parts.len() > 1).then(|| &trace.events_by_part.get_or_init(list)[self.id.index()][..])
    }

    fn holders(self) -> &'a (Holders<ProcessId>, Holders<ThreadId>) {
        let (trace, record) = (self.trace, self.record());
        record.holders.get_or_init(|| {
            let processes = record.processes.clone().map(ProcessId::new);
            let threads = record.threads.clone().map(ThreadId::new);
            (
                index(processes.map(|id| (&trace[id].pid, trace[id].start.unwrap_or(Nanos::MIN), id))),
                index(threads.map(|id| (&trace[id].tid, trace[id].since, id))),
            )
        })
    }
}

fn index<'a, Id: Ord>(tasks: impl Iterator<Item = (&'a OsId, Nanos, Id)>) -> Holders<Id> {
    let mut holders = Holders::default();
    for (os_id, since, id) in tasks {
        holders.entry(os_id.clone()).or_default().push((since, id));
    }
    holders.values_mut().for_each(|holders| holders.sort_unstable());
    holders
}

fn holder_at<Id: Copy>(holders: &Holders<Id>, os_id: &OsId, time: Nanos) -> Option<Id> {
    let holders = holders.get(os_id)?;
    Some(holders[holders.partition_point(|&(since, _)| since <= time).saturating_sub(1)].1)
}

/// Passes each event to the decoder of its part.
pub(super) struct MergedDecoder<'a> {
    trace: &'a Trace,
    decoders: Vec<Option<(PartId, Box<dyn Decoder + 'a>)>>,
}

impl<'a> MergedDecoder<'a> {
    pub(super) fn new(trace: &'a Trace) -> Self {
        Self { trace, decoders: (0..trace.parts.len().min(DECODERS_KEPT)).map(|_| None).collect() }
    }

    fn of(&mut self, event: EventId) -> &mut (dyn Decoder + 'a) {
        let part = self.trace.part_of(event);
        let slot = &mut self.decoders[part.id.index() % DECODERS_KEPT];
        slot.take_if(|(id, _)| *id != part.id);
        &mut *slot.get_or_insert_with(|| (part.id, part.source().decoder(part))).1
    }
}

// A method that was left out here would silently answer with its default.
#[deny(clippy::missing_trait_methods)]
impl Decoder for MergedDecoder<'_> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        self.of(event).fields(event, into);
    }

    fn context(&mut self, event: EventId, into: &mut Fields) {
        self.of(event).context(event, into);
    }

    fn stored_payload(&mut self, event: EventId) -> Option<&[u8]> {
        self.of(event).stored_payload(event)
    }

    fn clock(&mut self, event: EventId) -> Option<ClockReading> {
        self.of(event).clock(event)
    }
}
