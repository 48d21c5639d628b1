//! Bundles of kernel events: one CPU's, some as messages and the scheduler's as packed arrays.

mod described;
mod marker;
mod scan;

pub(super) use self::described::DescribedEvents;
pub(super) use self::scan::{Compact, KernelScan};

use std::ops::Range;

use super::clocks;
use super::wire::{Extent, Reader, Wire};
use crate::import::flags_mark_interrupt;

/// The fields of `FtraceEvent` that mean something here.
pub(super) mod event {
    pub(crate) const PRINT: u32 = 3;
    pub(crate) const SCHED_SWITCH: u32 = 4;
    pub(crate) const CPU_FREQUENCY: u32 = 11;
    pub(crate) const CPU_IDLE: u32 = 13;
    pub(crate) const SCHED_WAKEUP: u32 = 17;
    pub(crate) const SCHED_WAKING: u32 = 20;
    pub(crate) const SCHED_WAKEUP_NEW: u32 = 114;
    pub(crate) const TASK_NEWTASK: u32 = 235;
    pub(crate) const TASK_RENAME: u32 = 236;
    pub(crate) const SCHED_PROCESS_EXIT: u32 = 238;
    pub(crate) const GENERIC: u32 = 327;
    pub(crate) const ZERO: u32 = 331;

    pub(crate) fn is_scheduling(field: u32) -> bool {
        matches!(field, SCHED_SWITCH | SCHED_WAKEUP | SCHED_WAKING | SCHED_WAKEUP_NEW)
    }
}

const EVENT_DESCRIPTORS: u32 = 11;
const WAKING_COMMON_FLAGS: u32 = 12;

pub(super) struct Bundle {
    cpu: u32,
    clock: u32,
    /// One moment on its clock, and on BOOTTIME.
    clock_pair: Option<[i64; 2]>,
    /// All of it, if it describes events.
    descriptors: Option<Extent>,
    has_lost_events: bool,
    /// The time of the last event in this CPU's bundle before, or 0 if there was none.
    previous_end: u64,
    /// Where its parts are in `KernelEvents`.
    events: Range<usize>,
    compact: Range<usize>,
    comms: Range<usize>,
}

struct Event {
    time: u64,
    tid: u32,
    field: u32,
    in_interrupt: bool,
    payload: Extent,
}

struct CompactEvent {
    time: u64,
    is_switch: bool,
    in_interrupt: bool,
    tid: i32,
    priority: i32,
    /// The state of the outgoing thread, or the CPU that a woken one will run on.
    detail: i64,
    comm: u64,
}

/// The events of all bundles in a chunk.
#[derive(Default)]
pub(super) struct KernelEvents {
    events: Vec<Event>,
    compact: Vec<CompactEvent>,
    comms: Vec<Extent>,
}

impl KernelEvents {
    pub(super) fn clear(&mut self) {
        self.events.clear();
        self.compact.clear();
        self.comms.clear();
    }

    /// Adds the switches or the wakings of a `CompactSched`, given the numbers of their arrays.
    fn add_compact(&mut self, arrays: Reader<'_>, numbers: [u32; 5], is_switch: bool) -> Option<()> {
        let [times, mut tids, mut priorities, mut details, mut comms] = numbers.map(|it| arrays.varints(it));
        let (mut time, mut flags) = (0u64, arrays.varints(WAKING_COMMON_FLAGS));
        for delta in times {
            time = time.wrapping_add(delta);
            self.compact.push(CompactEvent {
                time,
                is_switch,
                in_interrupt: !is_switch && flags.next().is_some_and(flags_mark_interrupt),
                tid: tids.next()? as i32,
                priority: priorities.next()? as i32,
                detail: details.next()?.cast_signed(),
                comm: comms.next()?,
            });
        }
        tids.next().is_none().then_some(())
    }
}

impl Bundle {
    /// `None` if it is damaged. `body` is a slice of `chunk`.
    pub(super) fn parse(body: &[u8], chunk: &[u8], into: &mut KernelEvents) -> Option<Self> {
        let (events, compact, comms) = (into.events.len(), into.compact.len(), into.comms.len());
        let (mut cpu, mut clock, mut has_lost_events) = (0, clocks::BOOTTIME, false);
        let (mut fields, mut previous_end) = (Reader(body), 0);
        let (mut own_time, mut boot_time, mut descriptors) = (None, None, None);
        for field in &mut fields {
            match field {
                (1, Wire::Varint(number)) => cpu = number as u32,
                (2, Wire::Bytes(event)) => into.events.push(Event::parse(event, chunk)?),
                (3, Wire::Varint(flag)) => has_lost_events = flag != 0,
                (4, Wire::Bytes(arrays)) => {
                    let arrays = Some(Reader(arrays)).filter(|arrays| arrays.is_sound())?;
                    into.comms.extend(arrays.strings(5).map(|comm| Extent::of(comm, chunk)));
                    into.add_compact(arrays, [1, 3, 4, 2, 6], true)?;
                    into.add_compact(arrays, [7, 8, 10, 9, 11], false)?;
                }
                (5, Wire::Varint(1)) => clock = clocks::FTRACE_UNKNOWN,
                (5, Wire::Varint(2)) => clock = clocks::FTRACE_GLOBAL,
                (5, Wire::Varint(3)) => clock = clocks::FTRACE_LOCAL,
                (5, Wire::Varint(4)) => clock = clocks::MONOTONIC_RAW,
                (6, Wire::Varint(time)) => own_time = Some(time.cast_signed()),
                (7, Wire::Varint(time)) => boot_time = Some(time.cast_signed()),
                (EVENT_DESCRIPTORS, Wire::Bytes(_)) => descriptors = Some(Extent::of(body, chunk)),
                (9 | 10, Wire::Varint(time)) => previous_end = time,
                _ => {}
            }
        }
        // Only the switch before a waking tells which thread did it.
        into.compact[compact..].sort_by_key(|event| event.time);
        fields.is_finished().then_some(Self {
            cpu,
            clock,
            clock_pair: own_time.zip(boot_time).map(<[_; 2]>::from),
            descriptors,
            has_lost_events,
            previous_end,
            events: events..into.events.len(),
            compact: compact..into.compact.len(),
            comms: comms..into.comms.len(),
        })
    }
}

impl Event {
    #[inline]
    fn parse(body: &[u8], chunk: &[u8]) -> Option<Self> {
        // One with no payload counts as a field 0 that holds the whole event.
        let (mut time, mut tid, mut payload) = (None, 0, (0, body));
        let (mut fields, mut in_interrupt) = (Reader(body), false);
        for field in &mut fields {
            match field {
                (1, Wire::Varint(value)) => time = Some(value),
                (2, Wire::Varint(value)) => tid = value as u32,
                (5, Wire::Varint(flags)) => in_interrupt = flags_mark_interrupt(flags),
                (number, Wire::Bytes(bytes)) => payload = (number, bytes),
                _ => {}
            }
        }
        let event =
            Self { time: time?, tid, field: payload.0, in_interrupt, payload: Extent::of(payload.1, chunk) };
        fields.is_finished().then_some(event)
    }
}
