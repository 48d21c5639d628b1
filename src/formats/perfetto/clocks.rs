//! Reads clock snapshots, and the times of packets.
//!
//! A sequence's private clocks are turned into a shared clock as its packets are read. Shared clocks
//! wait until the whole file is read: the snapshot that links two of them can come at any point.

use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::wire::Reader;
use crate::import::{ClockLink, ClockSync, Moment};
use crate::trace::Nanos;

pub(super) const REALTIME: u32 = 1;
pub(super) const MONOTONIC: u32 = 3;
pub(super) const MONOTONIC_RAW: u32 = 5;
pub(super) const BOOTTIME: u32 = 6;
// The kernel's own clocks have no id, since only their bundles link them to another.
pub(super) const FTRACE_UNKNOWN: u32 = u32::MAX;
pub(super) const FTRACE_GLOBAL: u32 = u32::MAX - 1;
pub(super) const FTRACE_LOCAL: u32 = u32::MAX - 2;
const PRIVATE: RangeInclusive<u32> = 64..=127;

/// Beyond the range, a time stays at its end.
#[inline]
fn scale(ticks: u64, unit: u64) -> Nanos {
    // Writers put negative times in the unsigned field as two's complement.
    ticks.cast_signed().saturating_mul(i64::try_from(unit).unwrap_or(i64::MAX))
}

struct PrivateClock {
    id: u32,
    unit: u64,
    /// The latest reading, if timestamps are deltas from it.
    latest: Option<u64>,
    link: ClockLink,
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
            let is_continued = |link: &ClockLink| {
                !is_incremental
                    && link.target == anchor.clock
                    && link.anchors.last().is_some_and(|last| last.0 < time)
            };
            let mut link =
                known.filter(is_continued).unwrap_or(ClockLink { target: anchor.clock, anchors: Vec::new() });
            link.anchors.push((time, anchor.time));
            private.0.push(PrivateClock { id, unit, latest: is_incremental.then_some(ticks), link });
        }
        if shared.len() > 1 {
            self.snapshots.push(shared);
        }
    }

    /// Every CPU's bundle of one reading repeats the same pair.
    pub(super) fn link_to_boot(&mut self, own: Moment, boot: Nanos) {
        let pair = [own, Moment { clock: BOOTTIME, time: boot }];
        if own.clock != BOOTTIME && self.snapshots.last().is_none_or(|last| *last != pair) {
            self.snapshots.push(pair.to_vec());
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

    pub(super) fn finish(self) -> ClockSync {
        ClockSync::new(self.trace_clock(), &self.snapshots)
    }
}

pub(super) fn name(clock: u32) -> String {
    match clock {
        REALTIME => "REALTIME".to_owned(),
        MONOTONIC => "MONOTONIC".to_owned(),
        MONOTONIC_RAW => "MONOTONIC_RAW".to_owned(),
        BOOTTIME => "BOOTTIME".to_owned(),
        FTRACE_UNKNOWN => "ftrace's clock".to_owned(),
        FTRACE_GLOBAL => "ftrace's global clock".to_owned(),
        FTRACE_LOCAL => "ftrace's local clock".to_owned(),
        _ => format!("clock {clock}"),
    }
}
