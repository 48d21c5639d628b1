//! Stops that stand for the ends of slices take effect in another order than that of their events.
//! Those that many processes may use are sorted once for all of them.

use foldhash::HashMap;

use super::attribution::Pool;
use super::{Detection, EventsByProcess};
use crate::regions::DefinitionId;
use crate::trace::{EventId, Nanos, ProcessId};

/// When a stop takes effect, and the event that says so.
type Stop = (Nanos, EventId);

struct Pooled {
    stops: Vec<Stop>,
    writers: Vec<ProcessId>,
    /// For each stop, the index of the next that another program wrote.
    next_program: Vec<usize>,
}

pub(super) struct SliceStops<'a> {
    detection: &'a Detection<'a>,
    id: DefinitionId,
    events: &'a EventsByProcess<'a>,
    pools: HashMap<Pool, Pooled>,
}

impl<'a> SliceStops<'a> {
    pub(super) fn new(
        detection: &'a Detection<'a>,
        id: DefinitionId,
        events: &'a EventsByProcess<'a>,
    ) -> Self {
        Self { detection, id, events, pools: HashMap::default() }
    }

    /// A search for the process's first stop after a given time and event.
    pub(super) fn of(&mut self, process: ProcessId) -> impl Fn(Stop) -> Option<Stop> {
        let Self { detection, id, events, .. } = *self;
        let (stop_of, pool) = (|event| detection.stop_of(id, event), events.pool(process));
        let mut own: Vec<Stop> = match pool {
            Some(_) => events.assigned(process).filter_map(stop_of).collect(),
            None => events.all(process, 0).filter_map(stop_of).collect(),
        };
        own.sort_unstable();
        let pooled = pool.map(|pool| {
            &*self.pools.entry(pool).or_insert_with(|| {
                let with_writer = |event| Some((stop_of(event)?, detection.trace.process_of(event)));
                let mut stops: Vec<_> = events.pooled(pool).into_iter().filter_map(with_writer).collect();
                stops.sort_unstable();
                let (stops, writers): (Vec<_>, Vec<_>) = stops.into_iter().unzip();
                Pooled { stops, next_program: detection.owners.next_programs(&writers), writers }
            })
        });
        move |after| {
            let shared = pooled.and_then(|pooled| {
                let mut at = pooled.stops.partition_point(|&stop| stop <= after);
                let writer = *pooled.writers.get(at)?;
                if pool == Some(Pool::AnonymousOfOthers) && detection.owners.is_same_program(process, writer)
                {
                    at = pooled.next_program[at];
                }
                pooled.stops.get(at)
            });
            own.get(own.partition_point(|&stop| stop <= after)).into_iter().chain(shared).min().copied()
        }
    }
}
