//! Puts events in time order as they are read.
//!
//! Writers flush per CPU or per thread, so a file is nearly in time order but not quite. Each batch
//! is merged with the tail of the columns, and the few events that belong further back wait for one
//! last merge in place. Only a file that is far out of order is held twice. Ties keep the order of arrival.

use rayon::slice::ParallelSliceMut;

use crate::support::search::partition_point_near;
use crate::trace::{Columns, KindKey, Nanos, WriterId};

/// Event ids are 32 bits wide.
pub(super) const MAX_EVENTS: usize = 4_000_000_000;

/// One event as a format reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Row {
    /// In any unit and from any origin, as long as it orders the events.
    pub(crate) time: i64,
    pub(crate) kind: KindKey,
    pub(crate) writer: WriterId,
    /// Where the payload is. Only the format's own decoder reads it.
    pub(crate) locator: u64,
}

/// Rows in time order, before the `Importer` has given them their kinds and threads.
pub(crate) type RawEvents = Columns<KindKey, WriterId>;

impl RawEvents {
    fn row(&self, index: usize) -> Row {
        Row {
            time: self.times[index],
            kind: self.kinds[index],
            writer: self.threads[index],
            locator: self.locators.get(index),
        }
    }

    fn extend(&mut self, rows: &[Row]) {
        self.times.extend(rows.iter().map(|row| row.time));
        self.kinds.extend(rows.iter().map(|row| row.kind));
        self.threads.extend(rows.iter().map(|row| row.writer));
        self.locators.extend(rows.iter().map(|row| row.locator));
    }

    fn split_off(&mut self, at: usize, into: &mut Vec<Row>) {
        into.clear();
        into.extend((at..self.len()).map(|index| self.row(index)));
        self.times.truncate(at);
        self.kinds.truncate(at);
        self.threads.truncate(at);
        self.locators.halves_mut().for_each(|half| half.truncate(at));
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the trace has more than the limit of {MAX_EVENTS} events")]
pub(crate) struct TooManyEvents;

#[derive(Default)]
pub(crate) struct Sorter {
    columns: RawEvents,
    /// Rows before this one no longer move until `finish`.
    sealed: usize,
    late: Vec<Row>,
    tail: Vec<Row>,
    merged: Vec<Row>,
}

/// Orders a batch. `Sorter::append` does so too; a reader thread calls this to do it in parallel.
pub(crate) fn sort_rows(rows: &mut [Row]) {
    rows.sort_by_key(|row| row.time);
}

/// Damage can begin inside a record that still parses, and one wild time would stretch the whole trace.
/// So the rows of a damaged block are believed only while their times rise from `earliest` to `latest`.
pub(crate) fn first_doubtful(rows: &[Row], mut earliest: i64, latest: i64) -> Option<usize> {
    rows.iter().position(|row| !(std::mem::replace(&mut earliest, row.time)..=latest).contains(&row.time))
}

impl Sorter {
    /// Adds the next batch of the file. Tens of thousands of rows per batch work best.
    pub(crate) fn append(&mut self, rows: &mut [Row]) -> Result<(), TooManyEvents> {
        if self.columns.len() + self.late.len() + rows.len() > MAX_EVENTS {
            return Err(TooManyEvents);
        }
        if !rows.is_sorted_by_key(|row| row.time) {
            sort_rows(rows);
        }
        // Reaching back no further than the batch is long keeps the cost linear.
        self.sealed = self.sealed.max(self.columns.len().saturating_sub(rows.len()));
        let floor = self.sealed.checked_sub(1).map_or(i64::MIN, |last| self.columns.times[last]);
        let (late, rows) = rows.split_at(rows.partition_point(|row| row.time < floor));
        self.late.extend_from_slice(late);

        let Some(first) = rows.first() else { return Ok(()) };
        let settled = self.columns.times[self.sealed..].partition_point(|&time| time <= first.time);
        self.columns.split_off(self.sealed + settled, &mut self.tail);
        let mut taken = 0;
        self.merged.clear();
        for &earlier in &self.tail {
            while let Some(&row) = rows.get(taken).filter(|row| row.time < earlier.time) {
                self.merged.push(row);
                taken += 1;
            }
            self.merged.push(earlier);
        }
        self.columns.extend(&self.merged);
        self.columns.extend(&rows[taken..]);
        Ok(())
    }

    pub(crate) fn finish(self) -> RawEvents {
        let Self { mut columns, mut late, .. } = self;
        if late.is_empty() {
            return columns;
        }
        late.par_sort_by_key(|row| row.time);
        let places = places_among(&columns.times, &late);
        let Columns { times, kinds, threads, locators } = &mut columns;
        rayon::join(
            || {
                insert(times, &places, &late, |row| row.time);
                insert(kinds, &places, &late, |row| row.kind);
            },
            || {
                if locators.is_wide() || late.iter().any(|row| row.locator >> 32 != 0) {
                    locators.widen();
                    insert(&mut locators.high, &places, &late, |row| (row.locator >> 32) as u32);
                }
                insert(&mut locators.low, &places, &late, |row| row.locator as u32);
                insert(threads, &places, &late, |row| row.writer);
            },
        );
        columns
    }
}

/// For each late row, the number of stored rows that stay before it.
fn places_among(times: &[Nanos], late: &[Row]) -> Vec<u32> {
    let mut place = 0;
    let gallop = |row: &Row| {
        place = partition_point_near(times, place, |&time| time <= row.time);
        place as u32
    };
    late.iter().map(gallop).collect()
}

/// Works from the back, so that every value moves once.
fn insert<T: Copy>(column: &mut Vec<T>, places: &[u32], late: &[Row], value: impl Fn(&Row) -> T) {
    let mut unmoved = column.len();
    column.extend(late.iter().map(&value));
    for (before, (&place, row)) in places.iter().zip(late).enumerate().rev() {
        let place = place as usize;
        column.copy_within(place..unmoved, place + before + 1);
        column[place + before] = value(row);
        unmoved = place;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;

    proptest! {
        #![proptest_config(seeded(256))]
        #[test]
        fn any_batches_give_a_stable_sort(
            batches in prop::collection::vec(prop::collection::vec(-20i64..40, 0..30), 0..12),
        ) {
            let mut sorter = Sorter::default();
            let mut all = Vec::new();
            for (drift, batch) in batches.iter().enumerate() {
                let first = all.len();
                all.extend(batch.iter().enumerate().map(|(n, time)| Row {
                    time: time + 6 * drift as i64,
                    kind: KindKey::new(first + n),
                    writer: WriterId::new(n),
                    // A few are wide, so that columns are widened at any stage.
                    locator: ((first + n) as u64) << if *time == 0 { 32 } else { 0 },
                }));
                sorter.append(&mut all[first..].to_vec()).unwrap();
            }
            all.sort_by_key(|row| row.time);
            let columns = sorter.finish();
            prop_assert_eq!((0..columns.len()).map(|n| columns.row(n)).collect::<Vec<_>>(), all);
        }
    }
}
