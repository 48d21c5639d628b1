//! Puts an end before a begin of the same time, where the file's order would pair them wrongly.
//!
//! A writer that logs each slice when it is over can give `B@10 E@20 B@0 E@10`. Sorted, `B@10` comes
//! before `E@10` and would make a slice of no length. But time went backwards on that thread between
//! the two, so they were not written as a pair.

use foldhash::HashMap;

use super::batch::Locator;
use crate::formats::trace_event::Phase;
use crate::import::RawEvents;
use crate::trace::{Nanos, WriterId};

#[derive(Default)]
pub(super) struct Rewinds {
    /// By writer: the time of its latest begin or end, and the offsets at which that time fell.
    threads: Vec<(Nanos, Vec<u64>)>,
}

impl Rewinds {
    /// For each begin and end, in file order.
    #[inline]
    pub(super) fn note(&mut self, writer: WriterId, time: Nanos, locator: Locator) {
        if self.threads.len() <= writer.index() {
            self.threads.resize(writer.index() + 1, (Nanos::MIN, Vec::new()));
        }
        let (latest, falls) = &mut self.threads[writer.index()];
        if std::mem::replace(latest, time) > time {
            falls.push(locator.offset());
        }
    }

    /// `phases` is by key.
    pub(super) fn reorder_ties(&self, events: &mut RawEvents, phases: &[Phase]) {
        if self.threads.iter().all(|(_, falls)| falls.is_empty()) {
            return;
        }
        // For each thread, how many begins of earlier times are open, and the runs of those of this time.
        let (mut depths, mut tied) =
            (vec![0_usize; self.threads.len()], HashMap::<usize, Vec<usize>>::default());
        let (mut start, mut early) = (0, Vec::new());
        for end in 1..=events.len() {
            if events.times.get(end) == Some(&events.times[start]) {
                continue;
            }
            for at in start..end {
                let (thread, offset) =
                    (events.threads[at].index(), Locator(events.locators.get(at)).offset());
                let run = || self.threads[thread].1.partition_point(|&fall| fall <= offset);
                match phases[events.kinds[at].index()] {
                    Phase::Begin => tied.entry(thread).or_default().push(run()),
                    Phase::End => {
                        let begins = tied.entry(thread).or_default();
                        if begins.pop_if(|begun| *begun == run() || depths[thread] == 0).is_none() {
                            depths[thread] = depths[thread].saturating_sub(1);
                            early.extend(begins.last().map(|_| at - start));
                        }
                    }
                    _ => {}
                }
            }
            for (thread, begins) in std::mem::take(&mut tied) {
                depths[thread] += begins.len();
            }
            if !early.is_empty() {
                bring_forward(&mut events.kinds[start..end], &early);
                bring_forward(&mut events.threads[start..end], &early);
                events.locators.halves_mut().for_each(|half| bring_forward(&mut half[start..end], &early));
                early.clear();
            }
            start = end;
        }
    }
}

/// `first` has indexes in order.
fn bring_forward<T: Copy>(values: &mut [T], first: &[usize]) {
    let rest = (0..values.len()).filter(|at| first.binary_search(at).is_err());
    let reordered: Vec<T> = first.iter().copied().chain(rest).map(|at| values[at]).collect();
    values.copy_from_slice(&reordered);
}
