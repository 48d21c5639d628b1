//! Reads all streams side by side, on all cores, and merges their events in time order.
//!
//! Each round tops up the streams that have few events waiting, while the last round's events are
//! sorted and stored. Events wait until every other stream has been read up to their time.

use std::ops::Range;

use rayon::prelude::*;

use super::clue::Clue;
use super::damage::Findings;
use super::schema::Schema;
use super::stream::{Stream, StreamReader};
use crate::formats::LoadError;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{Columns, EventStore, Nanos, Row, ThreadId};

/// How many events a round reads ahead: in all, and at the least for each stream.
const ROWS_AHEAD: usize = 128 << 10;
const LEAST_ROWS_AHEAD: usize = 1 << 10;
/// Below this many bytes, waking other threads costs more than it saves.
const LEAST_PARALLEL_LEN: u64 = 256 << 10;

pub(super) struct Merged {
    /// Kinds are numbers of event classes, and threads index `clues`.
    pub(super) events: Columns,
    pub(super) clues: Vec<Clue>,
    /// For each stream, as is `chunks`.
    pub(super) findings: Vec<Findings>,
    pub(super) chunks: Vec<Vec<Range<u64>>>,
}

struct Lane<'a> {
    reader: StreamReader<'a>,
    /// Where the reader's clues are among those of all streams.
    clue_numbers: Vec<ThreadId>,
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

    fn hand_over(&mut self, horizon: Nanos, batch: &mut Vec<Row>, clues: &mut Vec<Clue>) {
        for clue in &self.reader.clues[self.clue_numbers.len()..] {
            self.clue_numbers.push(ThreadId::new(clues.len()));
            clues.push(*clue);
        }
        let due = self.reader.rows.iter().take_while(|row| row.time <= horizon).count();
        let renumber = |row: Row| Row { thread: self.clue_numbers[row.thread.index()], ..row };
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
    let total_len = streams.iter().map(|stream| stream.file.len).sum();
    progress.start("reading", total_len);
    let new_lane = |number: usize| {
        let reader = StreamReader::new(number, &streams[number], &schemas[streams[number].trace]);
        Lane { reader, clue_numbers: Vec::new(), reached: Nanos::MIN }
    };
    let mut lanes: Vec<Lane<'_>> = (0..streams.len()).map(new_lane).collect();
    let mut active: Vec<&mut Lane<'_>> = lanes.iter_mut().collect();
    let (mut store, mut batch, mut clues) = (EventStore::default(), Vec::new(), Vec::new());
    while !active.is_empty() {
        let rows = (ROWS_AHEAD / active.len()).max(LEAST_ROWS_AHEAD);
        let top_up = |scratch: &mut Vec<u8>, lane: &mut &mut Lane<'_>| lane.top_up(rows, scratch, progress);
        let (stored, read) = if total_len < LEAST_PARALLEL_LEN {
            (store.append(&mut batch), active.iter_mut().try_for_each(|lane| top_up(&mut Vec::new(), lane)))
        } else {
            rayon::join(
                || store.append(&mut batch),
                || active.par_iter_mut().try_for_each_init(Vec::new, top_up),
            )
        };
        stored?;
        read?;
        let unfinished = active.iter().filter(|lane| !lane.reader.is_done());
        let horizon = unfinished.map(|lane| lane.reached).min().unwrap_or(Nanos::MAX);
        batch.clear();
        active.iter_mut().for_each(|lane| lane.hand_over(horizon, &mut batch, &mut clues));
        active.retain(|lane| !lane.reader.is_done() || !lane.reader.rows.is_empty());
    }
    store.append(&mut batch)?;
    let (findings, chunks) = lanes.into_iter().map(|lane| (lane.reader.findings, lane.reader.chunks)).unzip();
    Ok(Merged { events: store.finish(), clues, findings, chunks })
}
