//! Linux's rules for the schedule, for every format that carries the kernel's `sched_*` events.
//!
//! A format only decodes each event into a `SchedEvent`. The event's own thread must be the one that
//! was on its CPU, since that is the waker.

use foldhash::HashMap;

use crate::trace::{EventId, Kind, Leaving, Nanos, OsId, Part, ReasonId, ScheduleBuilder, ThreadId, Waker};

/// Every CPU's idle thread has this tid, so it has no one state.
const IDLE: OsId = OsId::Number(0);
/// How long after a wake-up its `sched_blocked_reason` may come.
const IO_REASON_DELAY: Nanos = 1_000_000;

/// The `prev_state` of a `sched_switch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TaskState {
    Runnable,
    Sleeping,
    Uninterruptible,
    Stopped,
    /// A kernel thread with nothing to do.
    Idle,
    Dead,
    /// Off its CPU for a reason that is not given.
    Other,
}

impl TaskState {
    /// The bit that marks preemption has moved between versions, but the low byte is then always 0.
    pub(crate) fn from_bits(bits: u64) -> Self {
        const NO_LOAD: u64 = 0x400;
        match bits & 0xff {
            0 => Self::Runnable,
            // 0x40 is dead before Linux 4.14 and parked since, so it must not count as waiting.
            low if low & 0x70 != 0 => Self::Dead,
            low if low & 0x0c != 0 => Self::Stopped,
            low if low & 0x01 != 0 => Self::Sleeping,
            low if low & 0x02 != 0 && bits & NO_LOAD == 0 => Self::Uninterruptible,
            _ => Self::Idle,
        }
    }

    /// As the kernel prints it: `R+`, `S`, `D|K`.
    pub(crate) fn from_letters(letters: &[u8]) -> Self {
        match letters.first() {
            Some(b'R') => Self::Runnable,
            Some(b'S') => Self::Sleeping,
            Some(b'D') if !letters.contains(&b'N') => Self::Uninterruptible,
            Some(b'D' | b'I' | b'P') => Self::Idle,
            Some(b'T' | b't') => Self::Stopped,
            Some(b'X' | b'x' | b'Z') => Self::Dead,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum WakeEvent {
    /// `sched_waking`, which the waker logs.
    Waking,
    /// `sched_wakeup`, which another CPU may log. It counts only in a trace without the other, as in Perfetto.
    Wakeup,
    /// `sched_wakeup_new` or `task_newtask`.
    NewTask,
}

/// `Task` is a tid, which may be unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SchedEvent<Task = OsId> {
    Switch {
        prev: Task,
        prev_state: TaskState,
        next: Task,
    },
    /// `in_interrupt` is what the event's own flags say, if it has any.
    Wake {
        event: WakeEvent,
        task: Task,
        in_interrupt: bool,
    },
    /// `sched_blocked_reason` with `io_wait` set.
    WaitedForIo(Task),
    /// The start of an interrupt handler, a soft interrupt or a timer's function.
    InterruptEntry,
    InterruptExit,
}

/// Whether ftrace's `common_flags` mark a hard, soft or non-maskable interrupt.
pub(crate) fn flags_mark_interrupt(common_flags: u64) -> bool {
    common_flags & (0x08 | 0x10 | 0x40) != 0
}

/// Tells `into` of the events of the wanted kinds, each of which `decode` turns into its CPU and its
/// meaning, on every core. Returns the time of the last switch or wake-up.
pub(crate) fn schedule_linux<Reader>(
    part: Part<'_>,
    into: &mut ScheduleBuilder<'_>,
    is_wanted: impl Fn(&Kind) -> bool,
    new_reader: impl Fn() -> Reader + Sync,
    decode: impl Fn(&mut Reader, EventId) -> Option<(Option<u16>, SchedEvent)> + Sync,
) -> Option<Nanos> {
    let mut scheduler = Scheduler::new(into);
    let resolve = |reader: &mut Reader, event: EventId| {
        let (cpu, what) = decode(reader, event)?;
        Some(Resolved::new(part, event, cpu, what))
    };
    into.decode_in_order(is_wanted, new_reader, resolve, |into, time, it| scheduler.apply(into, time, it));
    scheduler.last
}

struct Resolved {
    cpu: Option<u16>,
    what: SchedEvent<Option<ThreadId>>,
    writer: Waker,
}

impl Resolved {
    #[inline]
    fn new(part: Part<'_>, event: EventId, cpu: Option<u16>, what: SchedEvent) -> Self {
        let own = part.thread_of(event);
        let thread = |tid: OsId| match tid {
            IDLE | OsId::Unknown => None,
            _ => part.thread_at(&tid, part.time(event)),
        };
        let what = match what {
            SchedEvent::Switch { prev, prev_state, next } => {
                SchedEvent::Switch { prev: thread(prev), prev_state, next: thread(next) }
            }
            SchedEvent::Wake { event, task, in_interrupt } => {
                SchedEvent::Wake { event, task: thread(task), in_interrupt }
            }
            SchedEvent::WaitedForIo(task) => SchedEvent::WaitedForIo(thread(task)),
            SchedEvent::InterruptEntry => SchedEvent::InterruptEntry,
            SchedEvent::InterruptExit => SchedEvent::InterruptExit,
        };
        let writer = match &part[own].tid {
            OsId::Unknown => Waker::Unknown,
            // An idle CPU does nothing but serve interrupts.
            tid if *tid == IDLE => Waker::Interrupt,
            _ => Waker::Thread(own),
        };
        Self { cpu, what, writer }
    }
}

struct Scheduler {
    sleeping: ReasonId,
    uninterruptible: ReasonId,
    stopped: ReasonId,
    idle: ReasonId,
    io: ReasonId,
    /// How deep in interrupts each CPU is, for those that are in one.
    interrupts: HashMap<Option<u16>, u32>,
    has_waking: bool,
    last: Option<Nanos>,
}

impl Scheduler {
    fn new(into: &mut ScheduleBuilder<'_>) -> Self {
        Self {
            sleeping: into.reason("sleeping"),
            uninterruptible: into.reason("uninterruptible sleep"),
            stopped: into.reason("stopped"),
            idle: into.reason("idle"),
            io: into.reason("disk I/O"),
            interrupts: HashMap::default(),
            has_waking: false,
            last: None,
        }
    }

    #[inline]
    fn apply(
        &mut self,
        into: &mut ScheduleBuilder<'_>,
        time: Nanos,
        Resolved { cpu, what, writer }: Resolved,
    ) {
        match what {
            SchedEvent::Switch { prev, prev_state, next } => {
                self.last = Some(time);
                // No switch happens in an interrupt, so this mends a lost exit.
                if !self.interrupts.is_empty() {
                    self.interrupts.remove(&cpu);
                }
                if let Some(prev) = prev {
                    into.switch_out(time, prev, self.leaving(prev_state));
                }
                if let Some(cpu) = cpu {
                    into.hand_over(time, cpu, next);
                }
                if let Some(next) = next {
                    into.switch_in(time, next, cpu);
                }
            }
            SchedEvent::Wake { event, task, in_interrupt } => {
                self.last = Some(time);
                self.has_waking |= event == WakeEvent::Waking;
                if event == WakeEvent::Wakeup && self.has_waking {
                    return;
                }
                let in_interrupt = in_interrupt || self.interrupts.contains_key(&cpu);
                if let Some(task) = task {
                    into.wake(time, task, if in_interrupt { Waker::Interrupt } else { writer });
                }
            }
            SchedEvent::WaitedForIo(Some(task)) => into.explain_wait(task, time - IO_REASON_DELAY, self.io),
            SchedEvent::WaitedForIo(None) => {}
            SchedEvent::InterruptEntry => *self.interrupts.entry(cpu).or_default() += 1,
            SchedEvent::InterruptExit => {
                if let Some(depth @ 2..) = self.interrupts.remove(&cpu) {
                    self.interrupts.insert(cpu, depth - 1);
                }
            }
        }
    }

    fn leaving(&self, state: TaskState) -> Leaving {
        Leaving::Waiting(match state {
            TaskState::Runnable => return Leaving::Preempted,
            TaskState::Dead => return Leaving::Exited,
            TaskState::Sleeping => self.sleeping,
            TaskState::Uninterruptible => self.uninterruptible,
            TaskState::Stopped => self.stopped,
            TaskState::Idle => self.idle,
            TaskState::Other => ReasonId::NONE,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bits_of_old_and_new_kernels_agree_with_letters() {
        let pairs = [(0, "R"), (256, "R+"), (2048, "R+"), (1, "S"), (130, "D|K"), (1026, "D|N"), (128, "I")];
        for (bits, letters) in pairs.into_iter().chain([(4, "T"), (16, "X"), (32, "Z"), (64, "x")]) {
            assert_eq!(TaskState::from_bits(bits), TaskState::from_letters(letters.as_bytes()), "{letters}");
        }
    }
}
