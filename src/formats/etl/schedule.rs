//! Reads CSwitch and ReadyThread records. Every version of them begins alike, so they are read by offset.

use foldhash::HashMap;

use super::bytes::u32_at;
use super::disk_waits::{FileNames, Transfer, transfer_name};
use super::record::NO_ID;
use super::schema::{Purpose, builtin};
use super::source::{EtlSource, Records};
use crate::support::units::counted;
use crate::trace::{
    Decoder, EventId, Fields, Kind, Leaving, Nanos, OsId, Part, ReasonId, Role, ScheduleBuilder, ThreadId,
    Waker, WarningKind,
};

/// Every processor's idle thread has this tid, so it has no one state.
const IDLE: u32 = 0;
/// The flag of a ReadyThread that a DPC logged.
const READIED_BY_DPC: u8 = 1;
const COMPACT_CSWITCH_OPCODE: u8 = 37;
/// How long before the end of a wait a disk transfer may end, and still be what it was for.
const COMPLETION_DELAY: Nanos = 1_000_000;

/// The kernel's `KWAIT_REASON`, by number: what it usually means, and its name.
const WAIT_REASONS: [&str; 43] = [
    "I/O or a kernel object (Executive)",
    "free memory (FreePage)",
    "a page from disk (PageIn)",
    "kernel memory (PoolAllocation)",
    "sleep (DelayExecution)",
    "suspended (Suspended)",
    "an event, mutex or other handle (UserRequest)",
    "I/O or a kernel object (WrExecutive)",
    "free memory (WrFreePage)",
    "a page from disk (WrPageIn)",
    "kernel memory (WrPoolAllocation)",
    "sleep (WrDelayExecution)",
    "suspended (WrSuspended)",
    "a window message (WrUserRequest)",
    "an event pair (WrEventPair)",
    "work for a thread pool (WrQueue)",
    "a call from another process (WrLpcReceive)",
    "a reply from another process (WrLpcReply)",
    "the memory manager (WrVirtualMemory)",
    "a page to be written (WrPageOut)",
    "other processors (WrRendezvous)",
    "a lock (WrKeyedEvent)",
    "its own end (WrTerminated)",
    "its process to be swapped in (WrProcessInSwap)",
    "its CPU quota (WrCpuRateControl)",
    "a kernel stack (WrCalloutStack)",
    "the kernel (WrKernel)",
    "a kernel lock (WrResource)",
    "a kernel lock (WrPushLock)",
    "a kernel lock (WrMutex)",
    "its next time slice (WrQuantumEnd)",
    "the dispatcher (WrDispatchInt)",
    "a thread of higher priority (WrPreempted)",
    "a thread that it yielded to (WrYieldExecution)",
    "a kernel lock (WrFastMutex)",
    "a kernel lock (WrGuardedMutex)",
    "an object to be released (WrRundown)",
    "a lock or condition variable (WrAlertByThreadId)",
    "a thread of higher priority (WrDeferredPreempt)",
    "memory from the host (WrPhysicalFault)",
    "an I/O ring (WrIoRing)",
    "the file cache (WrMdlCache)",
    "readers of kernel data (WrRcu)",
];

enum Step {
    Transfer(Box<Transfer>),
    Switch {
        old: Option<ThreadId>,
        state: u8,
        reason: u8,
        new: Waker,
    },
    /// With no waker, it is the thread on that processor.
    Ready {
        thread: ThreadId,
        waker: Option<Waker>,
    },
}

struct Scheduler {
    reasons: [ReasonId; WAIT_REASONS.len()],
    /// By processor.
    running: HashMap<u16, Waker>,
    /// The latest disk transfer that ended for each thread since it left its processor.
    completed: HashMap<ThreadId, (Nanos, String)>,
    last: Option<Nanos>,
}

pub(super) fn schedule(source: &EtlSource, part: Part<'_>, into: &mut ScheduleBuilder<'_>) {
    if !part.kinds().any(|(_, kind)| kind.role == Role::Scheduling) {
        return;
    }
    let files = FileNames::gather(source, part, into);
    let (reasons, (running, completed, last)) =
        (WAIT_REASONS.map(|text| into.reason(text)), Default::default());
    let mut scheduler = Scheduler { reasons, running, completed, last };
    into.decode_in_order(
        |kind| kind.role == Role::Scheduling || transfer_name(kind).is_some(),
        || (source.records(part), source.etl_decoder(part), Fields::default()),
        |(records, decoder, fields), event| {
            let step = if part[part.kind_of(event)].role == Role::Scheduling {
                read(source, part, records, event)?
            } else {
                fields.clear();
                decoder.fields(event, fields);
                Step::Transfer(Box::new(files.transfer(source, part, event, fields)?))
            };
            Some((source.cpu(part, event), step))
        },
        |into, time, (cpu, step)| scheduler.apply(into, time, cpu, step),
    );
    // Other events may have been recorded for longer than the scheduler's.
    if let Some(last) = scheduler.last {
        into.end_at(last);
    }
}

impl Scheduler {
    fn apply(&mut self, into: &mut ScheduleBuilder<'_>, time: Nanos, cpu: u16, step: Step) {
        match step {
            Step::Switch { old, state, reason, new } => {
                if let Some(old) = old {
                    let reason = self.reasons.get(usize::from(reason)).copied().unwrap_or(ReasonId::NONE);
                    self.completed.remove(&old);
                    into.switch_out(time, old, leaving(state, reason));
                }
                into.hand_over(time, cpu, if let Waker::Thread(new) = new { Some(new) } else { None });
                if let Waker::Thread(new) = new {
                    self.explain_wait(into, time, new);
                    into.switch_in(time, new, Some(cpu));
                }
                self.running.insert(cpu, new);
                self.last = Some(time);
            }
            Step::Ready { thread, waker } => {
                self.explain_wait(into, time, thread);
                into.wake(
                    time,
                    thread,
                    waker.or_else(|| self.running.get(&cpu).copied()).unwrap_or(Waker::Unknown),
                );
                self.last = Some(time);
            }
            Step::Transfer(transfer) => match transfer.fault_began {
                Some(began) => {
                    let reason = into.reason(&transfer.reason);
                    self.completed.remove(&transfer.thread);
                    into.explain_wait(transfer.thread, began, reason);
                }
                None => _ = self.completed.insert(transfer.thread, (time, transfer.reason)),
            },
        }
    }

    fn explain_wait(&mut self, into: &mut ScheduleBuilder<'_>, end: Nanos, thread: ThreadId) {
        if let Some((time, reason)) = self.completed.remove(&thread)
            && end - time <= COMPLETION_DELAY
        {
            let reason = into.reason(&reason);
            into.explain_wait(thread, time, reason);
        }
    }
}

#[inline]
fn read(source: &EtlSource, part: Part<'_>, records: &mut Records<'_>, event: EventId) -> Option<Step> {
    let record = records.get(event)?;
    let payload = record.payload;
    let thread = |tid| if tid == IDLE { None } else { part.thread_at(&OsId::number(tid), part.time(event)) };
    // An idle processor does nothing but serve interrupts.
    let as_waker =
        |tid| if tid == IDLE { Waker::Interrupt } else { thread(tid).map_or(Waker::Unknown, Waker::Thread) };
    if source.description(part, event).purpose == Purpose::ContextSwitch {
        let (new, old, reason, state) =
            (u32_at(payload, 0)?, u32_at(payload, 4)?, *payload.get(12)?, *payload.get(14)?);
        return Some(Step::Switch { old: thread(old), state, reason, new: as_waker(new) });
    }
    let (woken, flags) = (u32_at(payload, 0)?, payload.get(6).copied().unwrap_or(0));
    let waker = match record.tid {
        _ if flags & READIED_BY_DPC != 0 => Some(Waker::Interrupt),
        NO_ID => None,
        tid => Some(as_waker(tid)),
    };
    Some(Step::Ready { thread: thread(woken)?, waker })
}

/// By `OldThreadState`.
fn leaving(state: u8, reason: ReasonId) -> Leaving {
    const READY: u8 = 1;
    const RUNNING: u8 = 2;
    const STANDBY: u8 = 3;
    const TERMINATED: u8 = 4;
    const DEFERRED_READY: u8 = 7;
    match state {
        READY | RUNNING | STANDBY | DEFERRED_READY => Leaving::Preempted,
        TERMINATED => Leaving::Exited,
        _ => Leaving::Waiting(reason),
    }
}

/// Their layout is not documented, and no real file was at hand to check a guess against.
pub(super) fn report_compact_switches(part: Part<'_>) {
    let is_compact = |kind: &Kind| {
        kind.opcode == Some(COMPACT_CSWITCH_OPCODE)
            && kind.base_name() == "Thread"
            && part[kind.provider].guid == Some(builtin::KERNEL_LOGGER)
    };
    for (id, _) in part.kinds().filter(|(_, kind)| is_compact(kind)) {
        part.diagnostics().report(WarningKind::CompactSwitchesNotRead, part.events_of_kind(id), 0, |count| {
            format!(
                "the compact context switches in {} are not read, so thread states are unknown; record \
                 CSwitch without COMPACT_CSWITCH",
                counted(count, "record")
            )
        });
    }
}
