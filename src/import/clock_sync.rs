//! Brings the times of several clocks onto one, by snapshots that read them at the same moment.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::trace::Nanos;

/// Real traces need two. A clock that is further from the trace's counts as not linked to it.
const MAX_HOPS: usize = 8;

/// A time on one of a recording's clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Moment {
    pub(crate) clock: u32,
    pub(crate) time: Nanos,
}

/// The same moments on two clocks, in order of the first.
#[derive(Default)]
pub(crate) struct ClockLink {
    pub(crate) target: u32,
    pub(crate) anchors: Vec<(Nanos, Nanos)>,
}

impl ClockLink {
    /// By the latest anchor that is not after `time`, else the first.
    #[inline]
    pub(crate) fn convert(&self, time: Nanos) -> Moment {
        let after = self.anchors.partition_point(|&(from, _)| from <= time);
        let (from, to) = self.anchors.get(after.saturating_sub(1)).copied().unwrap_or_default();
        let exact = i128::from(time) - i128::from(from) + i128::from(to);
        Moment { clock: self.target, time: exact.clamp(Nanos::MIN.into(), Nanos::MAX.into()) as Nanos }
    }
}

pub(crate) struct ClockSync {
    trace_clock: u32,
    links: HashMap<u32, ClockLink>,
}

impl ClockSync {
    /// Links each clock to one that is a step nearer to the trace's.
    pub(crate) fn new(trace_clock: u32, snapshots: &[Vec<Moment>]) -> Self {
        let mut appearances: HashMap<u32, Vec<(usize, Nanos)>> = HashMap::default();
        for (index, snapshot) in snapshots.iter().enumerate() {
            snapshot.iter().for_each(|it| appearances.entry(it.clock).or_default().push((index, it.time)));
        }
        let mut unused: Vec<Option<&Vec<Moment>>> = snapshots.iter().map(Some).collect();
        let mut links: HashMap<u32, ClockLink> = HashMap::default();
        let mut queue = VecDeque::from([(trace_clock, 0)]);
        while let Some((target, hops)) = queue.pop_front().filter(|&(_, hops)| hops < MAX_HOPS) {
            for &(index, time) in appearances.get(&target).into_iter().flatten() {
                for other in unused[index].take().into_iter().flatten().filter(|it| it.clock != trace_clock) {
                    let link = links.entry(other.clock).or_insert_with(|| {
                        queue.push_back((other.clock, hops + 1));
                        ClockLink { target, anchors: Vec::new() }
                    });
                    if link.target == target {
                        link.anchors.push((other.time, time));
                    }
                }
            }
        }
        links.values_mut().for_each(|link| link.anchors.sort_by_key(|&(from, _)| from));
        Self { trace_clock, links }
    }

    /// On the trace's clock. The time of a clock that is not linked to it is taken as it is.
    #[inline]
    pub(crate) fn trace_time(&self, mut moment: Moment) -> Nanos {
        while moment.clock != self.trace_clock
            && let Some(link) = self.links.get(&moment.clock)
        {
            moment = link.convert(moment.time);
        }
        moment.time
    }

    /// The clock that `trace_time` leaves this one's times on.
    pub(crate) fn reached_from(&self, clock: u32) -> u32 {
        if self.links.contains_key(&clock) { self.trace_clock } else { clock }
    }

    /// What `other` reads at the zero of a clock that `reached_from` gave.
    pub(crate) fn reading_at_zero(&self, clock: u32, other: u32) -> Option<i128> {
        if clock == other {
            return Some(0);
        }
        let &(time, _) = self.links.get(&other).filter(|_| clock == self.trace_clock)?.anchors.first()?;
        Some(i128::from(time) - i128::from(self.trace_time(Moment { clock: other, time })))
    }
}
