//! The one pass over a file: finds every record's time, sort and thread, on all cores.
//!
//! Each worker numbers the sorts and threads that it meets by itself, and the numbers are made global
//! when its batch joins the store. Payloads are left alone, except for the few that loading needs.

use std::io;

use foldhash::HashMap;

use super::buffer::{Locator, Scratch};
use super::bytes::u32_at;
use super::chain::{Chain, ChainFault, Link};
use super::damage::Outcome;
use super::record::{NO_ID, Record};
use super::sorts::{Sort, SortKey, SortTable};
use crate::formats::{Input, LoadError};
use crate::support::numbering::Numbering;
use crate::support::parallel;
use crate::support::progress::Progress;
use crate::trace::{Columns, EventStore, KindId, Row, ThreadId, sort_rows};

/// The length of records in a batch: tens of thousands of them.
const BATCH_LEN: usize = 4 << 20;
const PADDING: [u8; 4] = [0xff; 4];
/// A compressed stream may end with a word of flags that it does not use.
const UNUSED_FLAGS_LEN: usize = 4;

/// A pid and a tid as a record gives them. Either may be `NO_ID`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Writer {
    pub(super) pid: u32,
    pub(super) tid: u32,
}

/// A record that describes a process, a thread or other events, with a copy of its payload.
pub(super) struct Note {
    pub(super) ticks: i64,
    pub(super) kind: KindId,
    pub(super) pid: u32,
    pub(super) locator: u64,
    pub(super) payload: Box<[u8]>,
}

pub(super) struct Scan {
    /// Times are still ticks, kinds index `sorts`, and threads index `writers`.
    pub(super) events: Columns,
    pub(super) sorts: Vec<Sort>,
    pub(super) writers: Vec<Writer>,
    /// In time order.
    pub(super) notes: Vec<Note>,
    /// In file order.
    pub(super) outcomes: Vec<Outcome>,
}

pub(super) fn scan(input: &Input, mut chain: Chain<'_>, progress: &Progress) -> Result<Scan, LoadError> {
    progress.start("reading", input.len());
    let mut merger = Merger::default();
    // Not starting threads saves more than they could on a small file.
    let most_batches = if input.len() < 64 * 1024 { 1 } else { usize::MAX };
    let batch_len = if most_batches == 1 { usize::MAX } else { BATCH_LEN };
    parallel::in_order(
        std::iter::from_fn(|| next_batch(&mut chain, batch_len)).take(most_batches),
        Worker::default,
        |worker, links| worker.read_batch(input, links?),
        |worker, read: io::Result<()>| {
            read?;
            progress.advance(worker.outcomes.iter().map(|it| it.link.buffer.stored as u64).sum())?;
            merger.add(worker)
        },
    )?;
    let Merger { store, sorts, writers, mut notes, mut outcomes, .. } = merger;
    notes.sort_by_key(|note| note.ticks);
    outcomes.sort_unstable_by_key(|outcome| outcome.link.number);
    Ok(Scan { events: store.finish(), sorts, writers: writers.into_values(), notes, outcomes })
}

fn next_batch(chain: &mut Chain<'_>, batch_len: usize) -> Option<io::Result<Vec<Link>>> {
    let (mut links, mut len) = (Vec::new(), 0);
    while len < batch_len {
        match chain.next() {
            Some(Ok(link)) => {
                len += link.buffer.filled;
                links.push(link);
            }
            Some(Err(error)) => return Some(Err(error)),
            None => break,
        }
    }
    (!links.is_empty()).then_some(Ok(links))
}

#[derive(Default)]
struct Worker {
    scratch: Scratch,
    sorts: SortTable,
    writers: Numbering<Writer>,
    /// The global ids of this worker's numbers, as far as they have been given.
    global_kinds: Vec<KindId>,
    global_threads: Vec<ThreadId>,
    rows: Vec<Row>,
    notes: Vec<Note>,
    outcomes: Vec<Outcome>,
}

impl Worker {
    fn read_batch(&mut self, input: &Input, mut links: Vec<Link>) -> io::Result<()> {
        self.rows.clear();
        // One processor's buffers make one sorted run, and few long runs merge fastest.
        links.sort_by_key(|link| link.buffer.cpu);
        let mut scratch = std::mem::take(&mut self.scratch);
        for link in links {
            if link.is_repeat {
                self.outcomes.push(Outcome { link, ticks: None, read: 0, skipped: 0, falls: 0 });
                continue;
            }
            let contents = link.buffer.read(input, &mut scratch)?;
            let outcome = self.read_buffer(link, contents.records, contents.unread);
            self.outcomes.push(outcome);
        }
        self.scratch = scratch;
        sort_rows(&mut self.rows);
        Ok(())
    }

    fn read_buffer(&mut self, link: Link, records: &[u8], unread: usize) -> Outcome {
        let first_row = self.rows.len();
        let mut read = self.read_records(&link, records);
        let rest = records.get(read..).unwrap_or_default();
        let is_padded = rest.starts_with(&PADDING) && rest.iter().all(|&byte| byte == 0xff);
        let is_whole = read >= link.buffer.records_len() || is_padded;
        if is_whole {
            read = link.buffer.records_len();
        } else if !matches!(link.fault, Some(ChainFault::Cut))
            && let Some(doubtful) = self.drop_doubtful(first_row, &link)
        {
            read = doubtful;
        }
        let rows = &self.rows[first_row..];
        let left_over = if is_whole && unread > UNUSED_FLAGS_LEN { unread } else { 0 };
        Outcome {
            ticks: rows.first().zip(rows.last()).map(|(first, last)| (first.time, last.time)),
            read,
            skipped: link.buffer.records_len() - read + left_over,
            falls: rows.windows(2).filter(|pair| pair[1].time < pair[0].time).count() as u64,
            link,
        }
    }

    /// Returns how far it got.
    fn read_records(&mut self, link: &Link, records: &[u8]) -> usize {
        let (mut offset, mut ticks) = (0, link.buffer.flushed);
        let mut latest_writer = None;
        while let Some(record) = records.get(offset..).and_then(Record::parse) {
            ticks = record.ticks.unwrap_or(ticks);
            let (number, is_needed_to_load) = self.sorts.find(&record);
            let mut writer = Writer { pid: record.pid, tid: record.tid };
            if writer.pid == NO_ID || writer.tid == NO_ID {
                let sort = &self.sorts.all()[number];
                let id = |in_header: u32, in_payload: Option<usize>| match in_header {
                    NO_ID => in_payload.and_then(|at| u32_at(record.payload, at)).unwrap_or(NO_ID),
                    id => id,
                };
                writer =
                    Writer { pid: id(record.pid, sort.pid_offset), tid: id(record.tid, sort.tid_offset) };
            }
            let thread = match latest_writer {
                Some((latest, thread)) if latest == writer => thread,
                _ => latest_writer.insert((writer, ThreadId::new(self.writers.number(writer)))).1,
            };
            let kind = KindId::new(number);
            let Locator(locator) = Locator::new(link.number, offset, record.activity != [0; 16]);
            self.rows.push(Row { time: ticks, kind, thread, locator });
            if is_needed_to_load {
                self.notes.push(Note {
                    ticks,
                    kind,
                    pid: record.pid,
                    locator,
                    payload: record.payload.into(),
                });
            }
            offset += record.size.next_multiple_of(8);
        }
        offset
    }

    /// Damage can begin inside a record that still parses, and one wild time would move the whole
    /// trace's origin. So a damaged buffer is believed only while its times rise towards its flush.
    /// Returns the offset of the first record dropped.
    fn drop_doubtful(&mut self, first_row: usize, link: &Link) -> Option<usize> {
        let latest = if link.buffer.flushed > 0 { link.buffer.flushed } else { i64::MAX };
        let mut earliest = 1;
        let is_doubtful =
            |row: &Row| !(std::mem::replace(&mut earliest, row.time)..=latest).contains(&row.time);
        let kept = first_row + self.rows[first_row..].iter().position(is_doubtful)?;
        let dropped = Locator(self.rows[kept].locator);
        self.rows.truncate(kept);
        let is_dropped =
            |note: &mut Note| Locator(note.locator).buffer() == link.number && note.locator >= dropped.0;
        while self.notes.pop_if(is_dropped).is_some() {}
        Some(dropped.offset())
    }
}

#[derive(Default)]
struct Merger {
    store: EventStore,
    kinds: HashMap<SortKey, KindId>,
    sorts: Vec<Sort>,
    writers: Numbering<Writer>,
    notes: Vec<Note>,
    outcomes: Vec<Outcome>,
}

impl Merger {
    fn add(&mut self, worker: &mut Worker) -> Result<(), LoadError> {
        let Worker { global_kinds, global_threads, .. } = worker;
        for sort in &worker.sorts.all()[global_kinds.len()..] {
            global_kinds.push(*self.kinds.entry(sort.key.clone()).or_insert_with(|| {
                self.sorts.push(sort.clone());
                KindId::new(self.sorts.len() - 1)
            }));
        }
        for &writer in &worker.writers.values()[global_threads.len()..] {
            global_threads.push(ThreadId::new(self.writers.number(writer)));
        }
        for row in &mut worker.rows {
            (row.kind, row.thread) = (global_kinds[row.kind.index()], global_threads[row.thread.index()]);
        }
        let with_global_kind = |note: Note| Note { kind: global_kinds[note.kind.index()], ..note };
        self.notes.extend(worker.notes.drain(..).map(with_global_kind));
        self.outcomes.append(&mut worker.outcomes);
        Ok(self.store.append(&mut worker.rows)?)
    }
}
