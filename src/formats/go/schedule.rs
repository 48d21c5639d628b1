//! Follows Go's scheduler. A goroutine's CPU is the P that it runs on.
//!
//! Events of different Ms can tie, or swap where clocks disagree. The runtime numbers each goroutine's
//! starts and wake-ups within a generation, which tells those that come too late from those too early.

use foldhash::HashMap;

use super::events::{self, Event, status};
use super::source::{GoSource, Reader};
use crate::trace::{EventId, Kind, Nanos, OsId, Part, ReasonId, Role, ScheduleBuilder, ThreadId, Waker};

/// A P's status while an M holds it: running, or in a system call.
const HELD: [u64; 2] = [1, 3];

struct Step {
    id: EventId,
    event: Event,
    /// The goroutine that wrote it, and the one that it names.
    own: Option<ThreadId>,
    other: Option<ThreadId>,
}

#[derive(Clone, Copy, Default)]
struct Goroutine {
    /// The generation and sequence number of its latest start, wake-up or status.
    latest: Option<(u32, u64)>,
    /// The M that started it, until it stops.
    on: Option<u64>,
    /// A wake-up that came before the block which it ends.
    early_waker: Option<Waker>,
}

struct Scheduler<'a> {
    source: &'a GoSource,
    part: Part<'a>,
    reader: Reader<'a>,
    goroutines: HashMap<ThreadId, Goroutine>,
    /// By M.
    procs: HashMap<u64, u16>,
    /// By generation and string.
    reasons: HashMap<(u32, u64), ReasonId>,
    syscall: ReasonId,
    start: Nanos,
}

pub(super) fn schedule(source: &GoSource, part: Part<'_>, into: &mut ScheduleBuilder<'_>) {
    let Some(start) = part.event_ids().next().map(|event| part.time(event)) else { return };
    let (goroutines, procs, reasons) = Default::default();
    let (reader, syscall) = (source.reader(part), into.reason("system call"));
    let mut scheduler = Scheduler { source, part, reader, goroutines, procs, reasons, syscall, start };
    let decode = |reader: &mut Reader<'_>, id: EventId| {
        let (event, thread) = (reader.event(id)?, part.thread_of(id));
        let other = match event.of.id {
            events::GO_CREATE
            | events::GO_CREATE_BLOCKED
            | events::GO_UNBLOCK
            | events::GO_SWITCH
            | events::GO_SWITCH_DESTROY => part.thread_at(&OsId::number(event.args[0]), 0),
            _ => None,
        };
        Some(Step { id, event, own: (part[thread].tid != OsId::Unknown).then_some(thread), other })
    };
    let is_wanted = |kind: &Kind| kind.role == Role::Scheduling;
    into.decode_in_order(
        is_wanted,
        || source.reader(part),
        decode,
        |into, time, step| {
            scheduler.apply(into, time, &step);
        },
    );
}

impl Scheduler<'_> {
    fn apply(&mut self, into: &mut ScheduleBuilder<'_>, time: Nanos, step: &Step) {
        let &Step { id, event, own, other } = step;
        let batch = self.source.batch_of(self.part, id);
        let (m, generation, [first, second, third, _]) = (batch.m, batch.generation, event.args);
        // With no goroutine, it was a timer or the network poller.
        let waker = own.map_or(Waker::Interrupt, Waker::Thread);
        match (event.of.id, own, other) {
            (events::PROC_START, ..) => self.hold_proc(m, first),
            // An M also tells of the Ps of others, but of its own first.
            (events::PROC_STATUS, ..) if HELD.contains(&second) && !self.procs.contains_key(&m) => {
                self.hold_proc(m, first);
            }
            (events::GO_CREATE, _, Some(new)) if self.is_next(new, generation, 0) => {
                into.wake(time, new, waker)
            }
            (events::GO_CREATE_BLOCKED, _, Some(new)) if self.is_next(new, generation, 0) => {
                let reason = into.reason("coroutine");
                into.wait(time, new, reason);
            }
            (events::GO_UNBLOCK, _, Some(woken)) if self.is_next(woken, generation, second) => {
                let goroutine = self.goroutine(woken);
                goroutine.early_waker = goroutine.on.map(|_| waker);
                into.wake(time, woken, waker);
            }
            (events::GO_START, Some(own), _) => self.run(into, time, own, m, Some((generation, second))),
            (events::SYSCALL_END, Some(own), _) => self.run(into, time, own, m, None),
            (events::GO_STOP, Some(own), _) if self.leave(own, m) => into.preempt(time, own),
            (events::GO_BLOCK, Some(own), _) if self.leave(own, m) => {
                let reason = self.reason(into, id, generation, first);
                into.wait(time, own, reason);
                if let Some(waker) = self.goroutine(own).early_waker.take() {
                    into.wake(time, own, waker);
                }
            }
            (events::SYSCALL_BEGIN | events::GO_CREATE_SYSCALL, Some(own), _) => {
                into.wait(time, own, self.syscall)
            }
            (events::SYSCALL_END_BLOCKED, Some(own), _) if self.leave(own, m) => {
                into.wake(time, own, Waker::Interrupt);
            }
            (events::GO_DESTROY | events::GO_DESTROY_SYSCALL, Some(own), _) => {
                self.goroutine(own).on = None;
                into.exit(time, own);
            }
            (events::GO_SWITCH | events::GO_SWITCH_DESTROY, ..) => {
                if let Some(own) = own {
                    self.leave(own, m);
                    let reason = into.reason("coroutine");
                    if event.of.id == events::GO_SWITCH {
                        into.wait(time, own, reason)
                    } else {
                        into.exit(time, own)
                    }
                }
                if let Some(next) = other {
                    into.wake(time, next, waker);
                    self.run(into, time, next, m, Some((generation, second)));
                }
            }
            (events::GO_STATUS | events::GO_STATUS_STACK, Some(own), _)
                if self.is_next(own, generation, 0) =>
            {
                // A status is written when a goroutine is first met, or else when the generation ends.
                let since = if generation == 0 { self.start } else { time };
                match third {
                    status::RUNNING => self.run(into, time, own, m, None),
                    status::RUNNABLE => into.preempt(since, own),
                    status::SYSCALL => into.find_waiting(since, own, self.syscall),
                    status::WAITING => into.find_waiting(since, own, ReasonId::NONE),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn goroutine(&mut self, thread: ThreadId) -> &mut Goroutine {
        self.goroutines.entry(thread).or_default()
    }

    /// Whether nothing later has been said of the goroutine. If so, this is now the latest.
    fn is_next(&mut self, thread: ThreadId, generation: u32, sequence: u64) -> bool {
        let latest = &mut self.goroutine(thread).latest;
        let is_next = *latest < Some((generation, sequence));
        *latest = (*latest).max(Some((generation, sequence)));
        is_next
    }

    fn run(
        &mut self,
        into: &mut ScheduleBuilder<'_>,
        time: Nanos,
        thread: ThreadId,
        m: u64,
        order: Option<(u32, u64)>,
    ) {
        let goroutine = self.goroutine(thread);
        *goroutine = Goroutine { latest: goroutine.latest.max(order), on: Some(m), early_waker: None };
        into.run(time, thread, self.procs.get(&m).copied());
    }

    /// False if another M has already started it again.
    fn leave(&mut self, thread: ThreadId, m: u64) -> bool {
        let on = &mut self.goroutine(thread).on;
        on.take_if(|on| *on == m);
        on.is_none()
    }

    fn hold_proc(&mut self, m: u64, proc: u64) {
        self.procs.extend(u16::try_from(proc).ok().map(|proc| (m, proc)));
    }

    fn reason(
        &mut self,
        into: &mut ScheduleBuilder<'_>,
        event: EventId,
        generation: u32,
        id: u64,
    ) -> ReasonId {
        let read = || into.reason(self.reader.symbols(event).string(id).unwrap_or_default());
        *self.reasons.entry((generation, id)).or_insert_with(read)
    }
}
