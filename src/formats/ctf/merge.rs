//! Reads all streams side by side, on all cores, and merges their events in time order.
//!
//! Each round tops up the streams that have few events waiting, while the last round's events are
//! sorted and stored. Events wait until every other stream has been read up to their time.

use std::ops::Range;

use rayon::prelude::*;

use super::damage::Findings;
use super::schema::Schema;
use super::stream::{Stream, StreamReader};
use super::thread_hint::ThreadHint;
use crate::import::{LoadError, RawEvents, Row, Sorter};
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{Nanos, WriterId};

/// How many events a round reads ahead: in all, and at the least for each stream.
const ROWS_AHEAD: usize = 128 << 10;
const LEAST_ROWS_AHEAD: usize = 1 << 10;
/// Below this many bytes, waking other threads costs more than it saves.
const LEAST_PARALLEL_LEN: u64 = 256 << 10;

pub(super) struct Merged {
    /// Kinds are numbers of event classes, and writers index `hints`.
    pub(super) events: RawEvents,
    pub(super) hints: Vec<ThreadHint>,
    /// For each stream, as is `chunks`.
    pub(super) findings: Vec<Findings>,
    pub(super) chunks: Vec<Vec<Range<u64>>>,
}

struct Lane<'a> {
    reader: StreamReader<'a>,
    /// Where the reader's hints are among those of all streams.
    hint_numbers: Vec<WriterId>,
    /// The latest time among the rows that wait.
    reached: Nanos,
}

impl Lane<'_> {
    fn top_up(&mut self, rows: usize, scratch: &mut Vec<u8>, progress: &Progress) -> Result<(), Cancelled> {
        let waiting = self.reader.rows.len();
        while self.reader.rows.len() < rows && !self.reader.is_done() {
            progress.advance(self.reader.advance(scratch))?;
        }
        let reached = if waiting == 0 { Nanos::MIN } else { self.reached };
        self.reached = self.reader.rows[waiting..].iter().map(|row| row.time).fold(reached, Nanos::max);
        Ok(())
    }

    fn hand_over(&mut self, horizon: Nanos, batch: &mut Vec<Row>, hints: &mut Vec<ThreadHint>) {
        for hint in &self.reader.hints.values()[self.hint_numbers.len()..] {
            self.hint_numbers.push(WriterId::new(hints.len()));
            hints.push(*hint);
        }
        let due = self.reader.rows.iter().take_while(|row| row.time <= horizon).count();
        let renumber = |row: Row| Row { writer: self.hint_numbers[row.writer.index()], ..row };
        batch.extend(self.reader.rows.drain(..due).map(renumber));
        if self.reader.is_done() && self.reader.rows.is_empty() {
            self.reader.rows = Vec::new();
        }
    }
}

pub(super) fn merge(
    streams: &[Stream],
    schemas: &[Schema],
    progress: &Progress,
) -> Result<Merged, LoadError> {
    let total_len = streams.iter().map(|stream| stream.file.input.len()).sum();
    progress.start("reading", total_len);
    let new_lane = |number: usize| {
        let reader = StreamReader::new(number, &streams[number], &schemas[streams[number].trace]);
        Lane { reader, hint_numbers: Vec::new(), reached: Nanos::MIN }
    };
    let mut lanes: Vec<Lane<'_>> = (0..streams.len()).map(new_lane).collect();
    let mut active: Vec<&mut Lane<'_>> = lanes.iter_mut().collect();
    let (mut sorter, mut batch, mut hints) = (Sorter::default(), Vec::new(), Vec::new());
    while !active.is_empty() {
        let rows = (ROWS_AHEAD / active.len()).max(LEAST_ROWS_AHEAD);
        let top_up = |scratch: &mut Vec<u8>, lane: &mut &mut Lane<'_>| lane.top_up(rows, scratch, progress);
        let (stored, read) = if total_len < LEAST_PARALLEL_LEN {
            (sorter.append(&mut batch), active.iter_mut().try_for_each(|lane| top_up(&mut Vec::new(), lane)))
        } else {
            rayon::join(
                || sorter.append(&mut batch),
                || active.par_iter_mut().try_for_each_init(Vec::new, top_up),
            )
        };
        stored?;
        read?;
        let unfinished = active.iter().filter(|lane| !lane.reader.is_done());
        let horizon = unfinished.map(|lane| lane.reached).min().unwrap_or(Nanos::MAX);
        batch.clear();
        active.iter_mut().for_each(|lane| lane.hand_over(horizon, &mut batch, &mut hints));
        active.retain(|lane| !lane.reader.is_done() || !lane.reader.rows.is_empty());
    }
    sorter.append(&mut batch)?;
    let (findings, chunks) = lanes.into_iter().map(|lane| (lane.reader.findings, lane.reader.chunks)).unzip();
    Ok(Merged { events: sorter.finish(), hints, findings, chunks })
}
