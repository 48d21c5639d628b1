//! The one pass over a file: finds every record's time, type and thread, on all cores.
//!
//! Each worker numbers the types and threads that it meets by itself, and the numbers are made global
//! when its batch joins the sorter. Payloads are left alone, except for the few that loading needs.

use std::io;

use foldhash::HashMap;

use super::buffer::{Locator, Scratch};
use super::bytes::u32_at;
use super::chain::{Chain, ChainFault, Link};
use super::damage::Outcome;
use super::header::LogFile;
use super::record::{NO_ID, Record};
use super::record_types::{RecordType, RecordTypeKey, RecordTypes};
use crate::import::{
    LoadError, LocatorPacking, RawEvents, Row, Sorter, Writer, first_doubtful, merge_columns, sort_rows,
};
use crate::support::interner::Interner;
use crate::support::parallel;
use crate::support::progress::Progress;
use crate::trace::{KindKey, OsId, WriterId};

/// The length of records in a batch: tens of thousands of them.
const BATCH_LEN: usize = 4 << 20;
const PADDING: [u8; 4] = [0xff; 4];
/// A compressed stream may end with a word of flags that it does not use.
const UNUSED_FLAGS_LEN: usize = 4;

/// A pid and a tid as a record gives them. Either may be `NO_ID`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RecordIds {
    pid: u32,
    tid: u32,
}

impl RecordIds {
    fn writer(self) -> Writer {
        let os_id = |id| if id == NO_ID { OsId::Unknown } else { OsId::number(id) };
        Writer::Ids { pid: os_id(self.pid), tid: os_id(self.tid) }
    }
}

/// A record that describes a process, a thread or other events, with a copy of its payload.
pub(super) struct MetadataRecord {
    pub(super) ticks: i64,
    pub(super) kind: KindKey,
    pub(super) pid: u32,
    pub(super) locator: u64,
    pub(super) payload: Box<[u8]>,
}

pub(super) struct Scan {
    /// Times are still ticks, and kinds index `types`.
    pub(super) events: RawEvents,
    pub(super) types: Vec<RecordType>,
    pub(super) writers: Vec<Writer>,
    /// In time order.
    pub(super) notes: Vec<MetadataRecord>,
    /// For each file, in file order.
    pub(super) outcomes: Vec<Vec<Outcome>>,
    /// Whether any record has a stack in its extended data.
    pub(super) has_stack_items: bool,
}

pub(super) fn scan(files: &[LogFile], progress: &Progress) -> Result<Scan, LoadError> {
    progress.start("reading", files.iter().map(|file| file.input.len()).sum());
    let (mut merger, mut columns, mut outcomes) = (Merger::default(), Vec::new(), Vec::<Vec<_>>::new());
    for file in files {
        scan_file(file, outcomes.iter().map(Vec::len).sum(), Locator::packing(files), &mut merger, progress)?;
        columns.push(std::mem::take(&mut merger.sorter).finish());
        merger.outcomes.sort_unstable_by_key(|outcome| outcome.link.number);
        outcomes.push(std::mem::take(&mut merger.outcomes));
    }
    let Merger { types, writers, mut notes, has_stack_items, .. } = merger;
    notes.sort_by_key(|note| note.ticks);
    let writers = writers.values().iter().map(|ids| ids.writer()).collect();
    Ok(Scan { events: merge_columns(columns), types, writers, notes, outcomes, has_stack_items })
}

/// `first_buffer` counts the buffers of the files before this one.
fn scan_file(
    file: &LogFile,
    first_buffer: usize,
    packing: LocatorPacking,
    merger: &mut Merger,
    progress: &Progress,
) -> Result<(), LoadError> {
    let input = &file.input;
    let mut chain = Chain::new(input, file.first, file.header.buffer_size as usize);
    // Not starting threads saves more than they could on a small file.
    let most_batches = if input.len() < 64 * 1024 { 1 } else { usize::MAX };
    let batch_len = if most_batches == 1 { usize::MAX } else { BATCH_LEN };
    parallel::in_order(
        std::iter::from_fn(|| next_batch(&mut chain, batch_len)).take(most_batches),
        || Worker { first_buffer, packing, ..Worker::default() },
        |worker, links| worker.read_batch(file, links?),
        |worker, read: io::Result<()>| {
            read?;
            progress.advance(worker.outcomes.iter().map(|it| it.link.buffer.stored as u64).sum())?;
            merger.add(worker)
        },
    )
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
    first_buffer: usize,
    packing: LocatorPacking,
    scratch: Scratch,
    types: RecordTypes,
    writers: Interner<RecordIds>,
    /// The global ids of this worker's numbers, as far as they have been given.
    global_kinds: Vec<KindKey>,
    global_writers: Vec<WriterId>,
    rows: Vec<Row>,
    notes: Vec<MetadataRecord>,
    outcomes: Vec<Outcome>,
    has_stack_items: bool,
}

impl Worker {
    fn read_batch(&mut self, file: &LogFile, mut links: Vec<Link>) -> io::Result<()> {
        self.rows.clear();
        // One processor's buffers make one sorted run, and few long runs merge fastest.
        links.sort_by_key(|link| link.buffer.cpu);
        let mut scratch = std::mem::take(&mut self.scratch);
        for link in links {
            if link.is_repeat {
                self.outcomes.push(Outcome { link, ticks: None, read: 0, skipped: 0, falls: 0 });
                continue;
            }
            let contents = link.buffer.read(&file.input, &mut scratch)?;
            let outcome = self.read_buffer(link, contents.records, contents.unread);
            self.outcomes.push(outcome);
        }
        self.scratch = scratch;
        if let Some(map) = file.ticks {
            let of_outcomes = self.outcomes.iter_mut().flat_map(|it| &mut it.ticks).flat_map(|(a, b)| [a, b]);
            let of_notes = self.notes.iter_mut().map(|note| &mut note.ticks);
            let all = self.rows.iter_mut().map(|row| &mut row.time).chain(of_notes).chain(of_outcomes);
            all.for_each(|ticks| *ticks = map.convert(*ticks));
        }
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
        let (buffer, mut latest_writer) = (self.first_buffer + link.number, None);
        while let Some(record) = records.get(offset..).and_then(Record::parse) {
            ticks = record.ticks.unwrap_or(ticks);
            let (number, is_needed_to_load) = self.types.find(&record);
            let mut ids = RecordIds { pid: record.pid, tid: record.tid };
            if ids.pid == NO_ID || ids.tid == NO_ID {
                let record_type = &self.types.all()[number];
                let id = |in_header: u32, in_payload: Option<usize>| match in_header {
                    NO_ID => in_payload.and_then(|at| u32_at(record.payload, at)).unwrap_or(NO_ID),
                    id => id,
                };
                ids = RecordIds {
                    pid: id(record.pid, record_type.pid_offset),
                    tid: id(record.tid, record_type.tid_offset),
                };
            }
            let writer = match latest_writer {
                Some((latest, writer)) if latest == ids => writer,
                _ => latest_writer.insert((ids, WriterId::new(self.writers.intern(ids)))).1,
            };
            let kind = KindKey::new(number);
            let (has_activity, has_stack) = (record.activity != [0; 16], record.has_stack);
            let locator = Locator { buffer, offset, has_activity, has_stack }.pack(self.packing);
            self.has_stack_items |= record.has_stack;
            self.rows.push(Row { time: ticks, kind, writer, locator });
            if is_needed_to_load {
                self.notes.push(MetadataRecord {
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

    /// Returns the offset of the first record dropped.
    fn drop_doubtful(&mut self, first_row: usize, link: &Link) -> Option<usize> {
        let latest = if link.buffer.flushed > 0 { link.buffer.flushed } else { i64::MAX };
        let kept = first_row + first_doubtful(&self.rows[first_row..], 1, latest)?;
        let dropped = Locator::unpack(self.rows[kept].locator, self.packing);
        self.rows.truncate(kept);
        let is_dropped = |note: &mut MetadataRecord| {
            let place = Locator::unpack(note.locator, self.packing);
            place.buffer == dropped.buffer && place.offset >= dropped.offset
        };
        while self.notes.pop_if(is_dropped).is_some() {}
        Some(dropped.offset)
    }
}

#[derive(Default)]
struct Merger {
    sorter: Sorter,
    kinds: HashMap<RecordTypeKey, KindKey>,
    types: Vec<RecordType>,
    writers: Interner<RecordIds>,
    notes: Vec<MetadataRecord>,
    outcomes: Vec<Outcome>,
    has_stack_items: bool,
}

impl Merger {
    fn add(&mut self, worker: &mut Worker) -> Result<(), LoadError> {
        let Worker { global_kinds, global_writers, .. } = worker;
        for record_type in &worker.types.all()[global_kinds.len()..] {
            global_kinds.push(*self.kinds.entry(record_type.key.clone()).or_insert_with(|| {
                self.types.push(record_type.clone());
                KindKey::new(self.types.len() - 1)
            }));
        }
        for &writer in &worker.writers.values()[global_writers.len()..] {
            global_writers.push(WriterId::new(self.writers.intern(writer)));
        }
        for row in &mut worker.rows {
            (row.kind, row.writer) = (global_kinds[row.kind.index()], global_writers[row.writer.index()]);
        }
        let with_global_kind =
            |note: MetadataRecord| MetadataRecord { kind: global_kinds[note.kind.index()], ..note };
        self.notes.extend(worker.notes.drain(..).map(with_global_kind));
        self.outcomes.append(&mut worker.outcomes);
        self.has_stack_items |= worker.has_stack_items;
        Ok(self.sorter.append(&mut worker.rows)?)
    }
}
