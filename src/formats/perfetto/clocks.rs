//! Brings the times of every clock onto the trace's own.
//!
//! A sequence's private clocks are turned into a shared clock as its packets are read. Shared clocks
//! wait until the whole file is read: the snapshot that links two of them can come at any point.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::wire::Reader;
use crate::trace::Nanos;

pub(super) const REALTIME: u32 = 1;
pub(super) const MONOTONIC: u32 = 3;
pub(super) const MONOTONIC_RAW: u32 = 5;
pub(super) const BOOTTIME: u32 = 6;
const PRIVATE: RangeInclusive<u32> = 64..=127;
/// Real traces need two. A clock that is further from the trace's counts as not linked to it.
const MAX_HOPS: usize = 8;

/// A time on a shared clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Moment {
    pub(super) clock: u32,
    pub(super) time: Nanos,
}

/// Beyond the range, a time stays at its end.
#[inline]
fn scale(ticks: u64, unit: u64) -> Nanos {
    // Writers put negative times in the unsigned field as two's complement.
    ticks.cast_signed().saturating_mul(i64::try_from(unit).unwrap_or(i64::MAX))
}

/// The same moments on two clocks, in order of the first.
#[derive(Default)]
struct Link {
    target: u32,
    anchors: Vec<(Nanos, Nanos)>,
}

impl Link {
    /// By the latest anchor that is not after `time`, else the first.
    #[inline]
    fn convert(&self, time: Nanos) -> Moment {
        let after = self.anchors.partition_point(|&(from, _)| from <= time);
        let (from, to) = self.anchors.get(after.saturating_sub(1)).copied().unwrap_or_default();
        let exact = i128::from(time) - i128::from(from) + i128::from(to);
        Moment { clock: self.target, time: exact.clamp(Nanos::MIN.into(), Nanos::MAX.into()) as Nanos }
    }
}

struct PrivateClock {
    id: u32,
    unit: u64,
    /// The latest reading, if timestamps are deltas from it.
    latest: Option<u64>,
    link: Link,
}

/// The clocks 64 to 127 of one sequence.
#[derive(Default)]
pub(super) struct PrivateClocks(Vec<PrivateClock>);

impl PrivateClocks {
    pub(super) fn is_incremental(&self, clock: u32) -> bool {
        self.0.iter().any(|it| it.id == clock && it.latest.is_some())
    }
}

/// The snapshots of shared clocks.
#[derive(Default)]
pub(super) struct Snapshots {
    trace_clock: Option<u32>,
    units: HashMap<u32, u64>,
    snapshots: Vec<Vec<Moment>>,
}

impl Snapshots {
    /// Takes in a `ClockSnapshot` of the sequence that has `private`.
    pub(super) fn add(&mut self, snapshot: Reader<'_>, private: &mut PrivateClocks) {
        self.trace_clock = self.trace_clock.or(snapshot.uint(2).map(|id| id as u32).filter(|&id| id != 0));
        let readings = || {
            snapshot.messages(1).filter_map(|clock| {
                let unit = clock.uint(4).filter(|&unit| unit != 0).unwrap_or(1);
                Some((
                    clock.uint(1)? as u32,
                    clock.uint(2).unwrap_or(0),
                    unit,
                    clock.uint(3).unwrap_or(0) != 0,
                ))
            })
        };
        let mut shared = Vec::new();
        for (clock, ticks, unit, _) in readings().filter(|(id, ..)| !PRIVATE.contains(id)) {
            shared.push(Moment { clock, time: scale(ticks, unit) });
            if unit != 1 {
                self.units.insert(clock, unit);
            }
        }
        let on = |clock| shared.iter().find(|moment| moment.clock == clock);
        let through_private = || {
            readings().find_map(|(id, ticks, unit, _)| {
                let known = private.0.iter().find(|it| it.id == id && it.link.target != id)?;
                Some(known.link.convert(scale(ticks, unit)))
            })
        };
        let best = on(self.trace_clock()).or_else(|| on(MONOTONIC)).or(shared.first());
        let anchor = best.copied().or_else(through_private);
        for (id, ticks, unit, is_incremental) in readings().filter(|(id, ..)| PRIVATE.contains(id)) {
            let time = scale(ticks, unit);
            let anchor = anchor.unwrap_or(Moment { clock: id, time });
            let known = private.0.iter().position(|it| it.id == id).map(|at| private.0.swap_remove(at).link);
            // Earlier anchors only serve a clock that is absolute and has kept rising.
            let is_continued = |link: &Link| {
                !is_incremental
                    && link.target == anchor.clock
                    && link.anchors.last().is_some_and(|last| last.0 < time)
            };
            let mut link =
                known.filter(is_continued).unwrap_or(Link { target: anchor.clock, anchors: Vec::new() });
            link.anchors.push((time, anchor.time));
            private.0.push(PrivateClock { id, unit, latest: is_incremental.then_some(ticks), link });
        }
        if shared.len() > 1 {
            self.snapshots.push(shared);
        }
    }

    /// A packet's time. This advances an incremental clock.
    #[inline]
    pub(super) fn read(&self, clock: u32, timestamp: u64, private: &mut PrivateClocks) -> Moment {
        let Some(own) = private.0.iter_mut().find(|it| it.id == clock) else {
            return Moment { clock, time: scale(timestamp, self.units.get(&clock).copied().unwrap_or(1)) };
        };
        own.latest = own.latest.map(|latest| latest.wrapping_add(timestamp));
        own.link.convert(scale(own.latest.unwrap_or(timestamp), own.unit))
    }

    pub(super) fn trace_clock(&self) -> u32 {
        self.trace_clock.unwrap_or(BOOTTIME)
    }

    /// Links each clock to one that is a step nearer to the trace's.
    pub(super) fn finish(self) -> Clocks {
        let trace_clock = self.trace_clock();
        let mut appearances: HashMap<u32, Vec<(usize, Nanos)>> = HashMap::default();
        for (index, snapshot) in self.snapshots.iter().enumerate() {
            snapshot.iter().for_each(|it| appearances.entry(it.clock).or_default().push((index, it.time)));
        }
        let mut unused: Vec<Option<&Vec<Moment>>> = self.snapshots.iter().map(Some).collect();
        let mut links: HashMap<u32, Link> = HashMap::default();
        let mut queue = VecDeque::from([(trace_clock, 0)]);
        while let Some((target, hops)) = queue.pop_front().filter(|&(_, hops)| hops < MAX_HOPS) {
            for &(index, time) in appearances.get(&target).into_iter().flatten() {
                for other in unused[index].take().into_iter().flatten().filter(|it| it.clock != trace_clock) {
                    let link = links.entry(other.clock).or_insert_with(|| {
                        queue.push_back((other.clock, hops + 1));
                        Link { target, anchors: Vec::new() }
                    });
                    if link.target == target {
                        link.anchors.push((other.time, time));
                    }
                }
            }
        }
        links.values_mut().for_each(|link| link.anchors.sort_by_key(|&(from, _)| from));
        Clocks { trace_clock, links }
    }
}

pub(super) struct Clocks {
    trace_clock: u32,
    links: HashMap<u32, Link>,
}

impl Clocks {
    /// On the trace's clock. The time of a clock that is not linked to it is taken as it is.
    #[inline]
    pub(super) fn trace_time(&self, mut moment: Moment) -> Nanos {
        while moment.clock != self.trace_clock
            && let Some(link) = self.links.get(&moment.clock)
        {
            moment = link.convert(moment.time);
        }
        moment.time
    }

    /// The clock that `trace_time` leaves this one's times on.
    pub(super) fn reached_from(&self, clock: u32) -> u32 {
        if self.links.contains_key(&clock) { self.trace_clock } else { clock }
    }

    /// The Unix time of the zero of a clock that `reached_from` gave.
    pub(super) fn wall_clock(&self, clock: u32) -> Option<i128> {
        if clock == REALTIME {
            return Some(0);
        }
        let &(unix, _) = self.links.get(&REALTIME).filter(|_| clock == self.trace_clock)?.anchors.first()?;
        Some(i128::from(unix) - i128::from(self.trace_time(Moment { clock: REALTIME, time: unix })))
    }
}

pub(super) fn name(clock: u32) -> String {
    match clock {
        REALTIME => "REALTIME".to_owned(),
        MONOTONIC => "MONOTONIC".to_owned(),
        MONOTONIC_RAW => "MONOTONIC_RAW".to_owned(),
        BOOTTIME => "BOOTTIME".to_owned(),
        _ => format!("clock {clock}"),
    }
}
