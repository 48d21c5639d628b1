//! Reads the kernel's scheduler events, whether they are messages or packed arrays.

use super::chunk::Locator;
use super::ftrace::event;
use super::kinds::Form;
use super::source::{Messages, PerfettoSource};
use crate::import::{ClockSync, Moment, SchedEvent, TaskState, WakeEvent, schedule_linux};
use crate::trace::{EventId, Kind, Nanos, OsId, Part, Role, ScheduleBuilder};

const SCHED_BLOCKED_REASON: u32 = 18;
const SOFTIRQ_ENTRY: u32 = 24;
const SOFTIRQ_EXIT: u32 = 25;
const IRQ_HANDLER_ENTRY: u32 = 36;
const IRQ_HANDLER_EXIT: u32 = 37;

/// What the scan notes for the schedule, since it lies outside the events' payloads.
#[derive(Default)]
pub(super) struct SchedulerNotes {
    /// The wake-ups that an interrupt logged, in the order of the file: messages, then packed ones.
    pub(super) in_interrupt: [Vec<Locator>; 2],
    /// For each CPU whose earlier bundles were overwritten, the time of the last event in those.
    pub(super) overwritten_until: Vec<Moment>,
    whole_since: Option<Nanos>,
}

impl SchedulerNotes {
    pub(super) fn settle(&mut self, clocks: &ClockSync) {
        self.whole_since = self.overwritten_until.iter().map(|&moment| clocks.trace_time(moment)).max();
    }
}

pub(super) fn schedule(source: &PerfettoSource, part: Part<'_>, into: &mut ScheduleBuilder<'_>) {
    if !part.kinds().any(|(_, kind)| kind.role == Role::Scheduling) {
        return;
    }
    if let Some(time) = source.scheduler.whole_since {
        into.whole_since(part.trace_time(time));
    }
    let is_wanted = |kind: &Kind| {
        kind.role == Role::Scheduling
            || matches!(
                source.types[kind.key.index()].form,
                Form::Ftrace(
                    event::TASK_NEWTASK
                        | SCHED_BLOCKED_REASON
                        | SOFTIRQ_ENTRY
                        | SOFTIRQ_EXIT
                        | IRQ_HANDLER_ENTRY
                        | IRQ_HANDLER_EXIT
                )
            )
    };
    let decode = |messages: &mut Messages<'_>, event| {
        let cpu = source.track_of(part, event).cpu.and_then(|cpu| u16::try_from(cpu).ok());
        Some((cpu, read(source, part, messages, event)?))
    };
    // Other events may have been recorded for longer than the scheduler's.
    if let Some(last) = schedule_linux(part, into, is_wanted, || source.messages(part), decode) {
        into.end_at(last);
    }
}

#[inline]
fn read(
    source: &PerfettoSource,
    part: Part<'_>,
    messages: &mut Messages<'_>,
    id: EventId,
) -> Option<SchedEvent> {
    const PID: u32 = 2;
    const PREV_STATE: u32 = 4;
    const NEXT_PID: u32 = 6;
    /// In `task_newtask` and `sched_blocked_reason`, which have no name before it.
    const FIRST_PID: u32 = 1;
    const IO_WAIT: u32 = 3;

    let (form, locator) = (source.event_type(part, id).form, Locator(part.locator(id)));
    let wake = |event, tid: i64| {
        let marked = &source.scheduler.in_interrupt[usize::from(form == Form::CompactWaking)];
        SchedEvent::Wake {
            event,
            task: OsId::number(tid),
            in_interrupt: marked.binary_search(&locator).is_ok(),
        }
    };
    let switch = |prev, state: i64, next: i64| SchedEvent::Switch {
        prev,
        prev_state: TaskState::from_bits(state.cast_unsigned()),
        next: OsId::number(next),
    };
    let field = match form {
        Form::CompactWaking => return Some(wake(WakeEvent::Waking, messages.compact(id).tid.into())),
        Form::CompactSwitch => {
            let (prev, compact) = (part[part.thread_of(id)].tid.clone(), messages.compact(id));
            return Some(switch(prev, compact.detail.into(), compact.tid.into()));
        }
        Form::Ftrace(SOFTIRQ_ENTRY | IRQ_HANDLER_ENTRY) => return Some(SchedEvent::InterruptEntry),
        Form::Ftrace(SOFTIRQ_EXIT | IRQ_HANDLER_EXIT) => return Some(SchedEvent::InterruptExit),
        Form::Ftrace(field) => field,
        _ => return None,
    };
    let payload = messages.get(id)?;
    Some(match field {
        event::SCHED_SWITCH => switch(
            OsId::number(payload.int(PID)?),
            payload.int(PREV_STATE).unwrap_or(0),
            payload.int(NEXT_PID)?,
        ),
        event::SCHED_WAKING => wake(WakeEvent::Waking, payload.int(PID)?),
        event::SCHED_WAKEUP => wake(WakeEvent::Wakeup, payload.int(PID)?),
        event::SCHED_WAKEUP_NEW => wake(WakeEvent::NewTask, payload.int(PID)?),
        event::TASK_NEWTASK => wake(WakeEvent::NewTask, payload.int(FIRST_PID)?),
        SCHED_BLOCKED_REASON if payload.uint(IO_WAIT)? != 0 => {
            SchedEvent::WaitedForIo(OsId::number(payload.int(FIRST_PID)?))
        }
        _ => return None,
    })
}
