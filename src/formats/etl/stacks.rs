//! Finds an event's call stack: in its extended data, or in the stack-walk records that follow it.
//!
//! A stack-walk record names its event by time and thread, and can come much later. With stack caching
//! it holds only a key, which is defined when it leaves the cache and may then be used again.

use std::convert::Infallible;

use super::bytes::{Cursor, i64_at, u32_at};
use super::record::{NO_ID, Record, item};
use super::schema::Purpose;
use super::source::{EtlSource, Records};
use crate::support::parallel;
use crate::trace::{EventId, Nanos, OsId, ProcessId, Trace};

/// The event's time, its pid and its tid come before the addresses or the key.
const WALK_HEADER_LEN: usize = 16;
/// One event has up to three records; this bounds the cost where very many events share one time.
const MAX_PARTS: usize = 8;
const MAX_WALKS_AT_ONE_TIME: usize = 1024;
const RECORDS_A_BATCH: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Walk {
    time: Nanos,
    tid: u32,
    record: EventId,
}

#[derive(Default)]
pub(super) struct Stacks {
    /// In order of the time of the events that they belong to.
    walks: Vec<Walk>,
    /// The records that define keys, in order of key and time.
    keys: Vec<(u64, EventId)>,
}

impl Stacks {
    /// On all cores, since every other decoder waits for it.
    pub(super) fn gather(source: &EtlSource, trace: &Trace) -> Self {
        let mut all = Self::default();
        let mut events = source.events_for(trace, Purpose::is_stack);
        let next_batch = || Some(events.by_ref().take(RECORDS_A_BATCH).collect::<Vec<_>>());
        let Ok(()) = parallel::in_order(
            std::iter::from_fn(next_batch).take_while(|batch| !batch.is_empty()),
            || source.records(trace),
            |records, batch| Self::read(source, records, &batch),
            |_, part| {
                all.walks.extend(part.walks);
                all.keys.extend(part.keys);
                Ok::<(), Infallible>(())
            },
        );
        all.walks.sort_unstable();
        all.keys.sort_unstable();
        all
    }

    fn read(source: &EtlSource, records: &mut Records<'_>, events: &[(EventId, Purpose)]) -> Self {
        let (mut walks, mut keys) = (Vec::new(), Vec::new());
        for &(event, purpose) in events {
            let Some(record) = records.get(event) else { continue };
            if purpose == Purpose::StackKey {
                keys.extend(pointers(&record, 0).next().map(|key| (key, event)));
            } else if let Some((ticks, tid)) = i64_at(record.payload, 0).zip(u32_at(record.payload, 12)) {
                walks.push(Walk { time: source.clock.nanos(ticks), tid, record: event });
            }
        }
        Self { walks, keys }
    }

    /// Addresses, innermost first, each with the process that it lies in.
    pub(super) fn frames(
        &self,
        source: &EtlSource,
        trace: &Trace,
        records: &mut Records<'_>,
        event: EventId,
    ) -> Vec<(ProcessId, u64)> {
        let purpose = source.description(trace, event).purpose;
        let is_about_others = purpose.is_stack() || purpose.is_schema();
        let Some(record) = records.get(event).filter(|_| !is_about_others) else { return Vec::new() };
        let has_own_thread = record.tid != NO_ID;
        let mut parts: Vec<(ProcessId, Vec<u64>)> = Vec::new();
        for (kind, size) in [(item::STACK_64, 8), (item::STACK_32, 4)] {
            let data = record.item(kind).and_then(|data| data.get(8..));
            parts.extend(data.map(|data| (trace.process_of(event), addresses(data, size).collect())));
        }
        for walk in self.walks_of(source, trace, event, has_own_thread) {
            let addresses = self.addresses_of(source, trace, records, walk);
            parts.extend(addresses.map(|addresses| (trace.process_of(walk), addresses)));
        }
        // The kernel's part is the inner one, whichever was written first.
        parts.sort_by_key(|(_, addresses)| addresses.first().is_none_or(|address| address >> 63 == 0));
        parts.into_iter().flat_map(|(process, part)| part.into_iter().map(move |it| (process, it))).collect()
    }

    /// A record without a thread in its header may name another one than was running, as a disk
    /// completion does. Its stack is then the one taken at that time on its processor.
    fn walks_of(
        &self,
        source: &EtlSource,
        trace: &Trace,
        event: EventId,
        has_own_thread: bool,
    ) -> Vec<EventId> {
        let time = trace.time(event);
        let from = |tid: u32| {
            let first = self.walks.partition_point(|walk| (walk.time, walk.tid) < (time, tid));
            self.walks[first..].iter().take_while(move |walk| walk.time == time)
        };
        let of_thread = |tid: u32| -> Vec<EventId> {
            from(tid).take_while(|walk| walk.tid == tid).take(MAX_PARTS).map(|walk| walk.record).collect()
        };
        let own = match trace[trace.thread_of(event)].tid {
            OsId::Number(tid) => of_thread(tid as u32),
            _ => Vec::new(),
        };
        if !own.is_empty() || has_own_thread {
            return own;
        }
        let is_on_its_cpu = |walk: &&Walk| source.cpu(trace, walk.record) == source.cpu(trace, event);
        from(0).take(MAX_WALKS_AT_ONE_TIME).find(is_on_its_cpu).map_or(own, |walk| of_thread(walk.tid))
    }

    fn addresses_of(
        &self,
        source: &EtlSource,
        trace: &Trace,
        records: &mut Records<'_>,
        walk: EventId,
    ) -> Option<Vec<u64>> {
        let record = records.get(walk)?;
        if source.description(trace, walk).purpose == Purpose::Stack {
            return Some(pointers(&record, WALK_HEADER_LEN).collect());
        }
        let key = pointers(&record, WALK_HEADER_LEN).next()?;
        let next = self.keys.get(self.keys.partition_point(|&defined| defined < (key, walk)));
        let &(_, definition) = next.filter(|&&(defined, _)| defined == key)?;
        Some(pointers(&records.get(definition)?, 0).skip(1).collect())
    }
}

fn pointers<'a>(record: &Record<'a>, from: usize) -> impl Iterator<Item = u64> + use<'a> {
    addresses(record.payload.get(from..).unwrap_or_default(), record.descriptor.pointer_size.into())
}

fn addresses(bytes: &[u8], size: usize) -> impl Iterator<Item = u64> + '_ {
    let mut rest = Cursor(bytes);
    std::iter::from_fn(move || rest.uint(size))
}
