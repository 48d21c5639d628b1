//! How busy a thread or a CPU was in each column of the screen, in O(columns) however many runs it has.

use crate::support::search::partition_points;
use crate::trace::{Nanos, RunsOf, Schedule, Span, ThreadRun, ThreadState};

/// Sums are kept for every so many runs.
const STRIDE: usize = 8;

/// Time running, and time ready.
type Busy = [Nanos; 2];

pub(crate) struct Strip {
    pub(crate) of: RunsOf,
    /// The time before each `STRIDE`th run.
    sums: Vec<Busy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Column {
    pub(crate) length: Nanos,
    pub(crate) running: Nanos,
    pub(crate) ready: Nanos,
    /// A run at its start or its end that takes at least half of it.
    pub(crate) run: Option<ThreadRun>,
}

fn add([running, ready]: Busy, run: ThreadRun, until: Nanos) -> Busy {
    let time = run.span.end.min(until) - run.span.start;
    match run.state {
        ThreadState::Running(_) => [running.saturating_add(time), ready],
        ThreadState::Ready(_) => [running, ready.saturating_add(time)],
        _ => [running, ready],
    }
}

impl Strip {
    pub(crate) fn new(schedule: &Schedule, of: RunsOf) -> Self {
        let ((len, run), mut sums, mut sum) = (schedule.run_list(of), Vec::new(), [0; 2]);
        for at in 0..len {
            if at % STRIDE == 0 {
                sums.push(sum);
            }
            sum = add(sum, run(at), Nanos::MAX);
        }
        Self { of, sums }
    }

    /// One for each pair of neighbours in `edges`, which are in order.
    pub(crate) fn columns(&self, schedule: &Schedule, edges: &[Nanos]) -> Vec<Column> {
        let (len, run) = schedule.run_list(self.of);
        let started = partition_points(len, edges, |at, &time| run(at).span.start <= time);
        // The sum before a run, kept because many edges lie in the same one.
        let mut known = (0, [0; 2]);
        let at_edge = |(started, &time): (usize, &Nanos)| {
            let Some(last) = started.checked_sub(1) else { return ([0; 2], None) };
            if last / STRIDE != known.0 / STRIDE {
                known = (last - last % STRIDE, self.sums[last / STRIDE]);
            }
            known = (last, (known.0..last).fold(known.1, |sum, at| add(sum, run(at), Nanos::MAX)));
            (add(known.1, run(last), time), Some(run(last)))
        };
        let sums: Vec<(Busy, Option<ThreadRun>)> = started.into_iter().zip(edges).map(at_edge).collect();
        let column = |(sums, edges): (&[(Busy, Option<ThreadRun>)], &[Nanos])| {
            let (span, length) = (Span::new(edges[0], edges[1]), edges[1] - edges[0]);
            // In a damaged trace a CPU's runs can overlap.
            let [running, ready] = [0, 1].map(|at| (sums[1].0[at] - sums[0].0[at]).clamp(0, length));
            let takes_half =
                |run: &ThreadRun| run.span.clip(span).is_some_and(|it| it.duration() >= length - length / 2);
            Column {
                length,
                running,
                ready,
                run: [sums[0].1, sums[1].1].into_iter().flatten().find(takes_half),
            }
        };
        sums.windows(2).zip(edges.windows(2)).map(column).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;
    use crate::trace::testing::TestTrace;
    use crate::trace::{Leaving, ReasonId, ThreadId, Waker};

    proptest! {
        #![proptest_config(seeded(100))]
        #[test]
        fn columns_agree_with_brute_force(turns in prop::collection::vec([0i64..9, 0i64..9, 0i64..9], 1..40), step in 1usize..120) {
            let (thread, mut test) = (ThreadId::new(0), TestTrace::default());
            test.instant(0, "first").instant(1000, "last").schedule(move |into| {
                let mut time = 0;
                for &[waiting, ready, running] in &turns {
                    into.wake(time + waiting, thread, Waker::Interrupt);
                    into.switch_in(time + waiting + ready, thread, Some(0));
                    time += waiting + ready + running;
                    into.switch_out(time, thread, Leaving::Waiting(ReasonId::NONE));
                }
            });
            let trace = test.build();
            let (schedule, edges) = (trace.schedule(), Vec::from_iter((0..1000).step_by(step)));
            let time_in = |span: Span, is_running: bool| -> Nanos {
                let counts = |run: &ThreadRun| match run.state {
                    ThreadState::Running(_) => is_running,
                    state => !is_running && matches!(state, ThreadState::Ready(_)),
                };
                schedule.runs(thread, span).filter(counts).filter_map(|run| run.span.clip(span)).map(Span::duration).sum()
            };
            for of in schedule.cpus().map(RunsOf::Cpu).chain([RunsOf::Thread(thread)]) {
                for (column, edges) in Strip::new(schedule, of).columns(schedule, &edges).into_iter().zip(edges.windows(2)) {
                    let span = Span::new(edges[0], edges[1]);
                    let ready = if of == RunsOf::Thread(thread) { time_in(span, false) } else { 0 };
                    prop_assert_eq!((column.running, column.ready), (time_in(span, true), ready));
                }
            }
        }
    }
}
