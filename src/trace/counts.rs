//! How many events each kind, thread and process has.

use std::convert::Infallible;

use super::{Catalog, Columns};
use crate::support::parallel;

const EVENTS_PER_PIECE: usize = 1 << 19;
/// Neighbours are often alike, so they go to different counters and need not wait for one another.
const LANES: usize = 4;

pub(super) struct Counts {
    pub(super) by_kind: Vec<u32>,
    pub(super) by_thread: Vec<u32>,
    pub(super) by_process: Vec<u32>,
    /// By process.
    pub(super) beside_rundown: Vec<u32>,
}

impl Counts {
    pub(super) fn of(events: &Columns, catalog: &Catalog) -> Self {
        let is_rundown: Vec<bool> = catalog.kinds().map(|(_, kind)| kind.is_rundown).collect();
        let (kinds, threads) = (is_rundown.len(), catalog.threads().len());
        // Each kind's row, then two for each thread, of which the second is for its rundown.
        let mut totals = vec![0; kinds + 2 * threads];
        let rows = totals.len();
        let Ok(()) = parallel::in_order(
            parallel::pieces(0..events.len(), EVENTS_PER_PIECE.max(rows * LANES)),
            || (),
            |(), piece| {
                let mut counters = vec![[0_u32; LANES]; rows];
                let both = events.kinds[piece.clone()].iter().zip(&events.threads[piece]);
                for (at, (kind, thread)) in both.enumerate() {
                    counters[kind.index()][at % LANES] += 1;
                    counters[kinds + 2 * thread.index() + usize::from(is_rundown[kind.index()])]
                        [at % LANES] += 1;
                }
                counters
            },
            |(), counters| {
                totals
                    .iter_mut()
                    .zip(counters)
                    .for_each(|(total, lanes)| *total += lanes.iter().sum::<u32>());
                Ok::<_, Infallible>(())
            },
        );
        let of_threads = totals.split_off(kinds);
        let (of_threads, zeros) = (of_threads.as_chunks::<2>().0, vec![0; catalog.processes().len()]);
        let (mut by_process, mut beside_rundown) = (zeros.clone(), zeros);
        for ((_, thread), [own, rundown]) in catalog.threads().zip(of_threads) {
            by_process[thread.process.index()] += own + rundown;
            beside_rundown[thread.process.index()] += own;
        }
        let by_thread = of_threads.iter().map(|[own, rundown]| own + rundown).collect();
        Self { by_kind: totals, by_thread, by_process, beside_rundown }
    }
}
