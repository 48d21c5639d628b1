//! What an event does, which its name tells in every port and in classic snapshots.

use crate::import::rtos::{Action, Key, Reason};
use crate::trace::{OPCODE_START, OPCODE_STOP, Role};

/// What a name's first words say that a blocked call waits for.
const WAITS: [(&str, &str); 18] = [
    ("QUEUE_SEND", "space in queue"),
    ("QUEUE", "queue"),
    ("SEMAPHORE", "semaphore"),
    ("MUTEX", "mutex"),
    ("EVENTGROUP", "event group"),
    ("STREAMBUFFER", "stream buffer"),
    ("MESSAGEBUFFER", "message buffer"),
    ("MESSAGEQUEUE_PUT", "space in queue"),
    ("MESSAGEQUEUE", "queue"),
    ("CONDVAR", "condition variable"),
    ("MAILBOX", "mailbox"),
    ("MEMORY_SLAB", "memory slab"),
    ("KHEAP", "heap"),
    ("THREAD_JOIN", "thread"),
    ("PIPE", "pipe"),
    ("FIFO", "FIFO"),
    ("LIFO", "LIFO"),
    ("STACK", "stack"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Start,
    Name,
    DefineIsr,
    Create,
    Delete,
    Ready,
    Tick,
    Switch,
    IsrBegin,
    IsrResume,
    /// The running task is about to wait for the event's object, of this sort.
    BlockOn(&'static str),
    Block(&'static str),
    Suspend,
    /// A call's end. Zephyr also says that calls block which then do not.
    Return,
    User,
    /// Its format is a name, or lies only in the program's image.
    FixedUser,
    Counter,
    IntervalStart,
    IntervalStop,
    Other,
}

impl Meaning {
    pub(super) fn of(name: &str) -> Self {
        let ending = name.rsplit('_').next().unwrap_or(name);
        match (name, ending) {
            ("TRACE_START", _) => Self::Start,
            ("OBJ_NAME", _) => Self::Name,
            ("DEFINE_ISR", _) => Self::DefineIsr,
            ("THREAD_INIT", _) | (_, "CREATE") => Self::Create,
            ("THREAD_SCHED_ABORT", _) | (_, "DELETE") => Self::Delete,
            ("TASK_READY", _) => Self::Ready,
            ("NEW_TIME", _) => Self::Tick,
            ("TS_BEGIN" | "TS_RESUME" | "TASK_ACTIVATE", _) => Self::Switch,
            ("ISR_BEGIN", _) => Self::IsrBegin,
            ("ISR_RESUME", _) => Self::IsrResume,
            ("TASK_DELAY" | "TASK_DELAY_UNTIL", _) => Self::Block("delay"),
            ("THREAD_SLEEP_ENTER" | "THREAD_MSLEEP_ENTER" | "THREAD_USLEEP_ENTER", _) => Self::Block("delay"),
            ("TASK_NOTIFY_WAIT_BLOCK" | "TASK_NOTIFY_TAKE_BLOCK", _) => Self::Block("notification"),
            (_, "BLOCK" | "BLOCKING") => WAITS
                .iter()
                .find(|(start, _)| name.starts_with(start))
                .map_or(Self::Block(""), |it| Self::BlockOn(it.1)),
            ("TASK_SUSPEND" | "THREAD_SCHED_SUSPEND", _) => Self::Suspend,
            (_, "SUCCESS" | "FAILURE" | "FAILED" | "TIMEOUT" | "EXIT") => Self::Return,
            ("USER_EVENT", _) => Self::User,
            ("USER_EVENT_FIXED", _) => Self::FixedUser,
            ("COUNTER_CHANGE", _) => Self::Counter,
            ("INTERVAL_START", _) => Self::IntervalStart,
            ("INTERVAL_STOP", _) => Self::IntervalStop,
            _ => Self::Other,
        }
    }

    /// With the opcode.
    pub(super) fn role(self) -> (Role, Option<u8>) {
        match self {
            Self::IsrBegin | Self::IntervalStart => (Role::Begin, Some(OPCODE_START)),
            Self::IntervalStop => (Role::End, Some(OPCODE_STOP)),
            Self::Ready | Self::Tick | Self::Switch | Self::IsrResume => (Role::Scheduling, None),
            Self::Counter => (Role::Counter, None),
            _ => (Role::Instant, None),
        }
    }

    /// For the events that need no more than their `subject`.
    pub(super) fn action(self, subject: Option<Key>) -> Option<Action<'static>> {
        let block = |task, what, object| Action::Block { task, reason: Reason { what, object } };
        Some(match self {
            Self::Create => Action::Create(subject?),
            Self::Delete => Action::Delete(subject?, None),
            Self::Ready => Action::Wake(subject?),
            Self::Tick => Action::Tick,
            Self::Switch => Action::Switch(subject?),
            Self::IsrBegin => Action::IsrEnter(subject?),
            Self::IsrResume => Action::IsrResume(subject?),
            Self::BlockOn(what) => block(None, what, subject),
            Self::Block(what) => block(None, what, None),
            Self::Suspend => block(subject, "suspended", None),
            Self::Return => Action::Unblock,
            _ => return None,
        })
    }
}

/// The field for the object that an event's first value refers to, if it does, and those for the next values.
pub(super) fn field_names(name: &str) -> (Option<&'static str>, &'static [&'static str]) {
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let starts = |words: &[&str]| words.iter().any(|word| name.starts_with(word));
    if starts(&["NEW_TIME", "TASK_DELAY"]) {
        (None, &["ticks"])
    } else if starts(&["MALLOC", "FREE"]) {
        (None, &["address", "size"])
    } else if name.is_empty()
        || starts(&["TS_CONFIG", "LOWPOWER", "IFE_", "TIMER_PENDFUNC"])
        || has(&["SLEEP"])
    {
        (None, &[])
    } else if starts(&["ISR_", "DEFINE_ISR"]) {
        (Some("isr"), &["priority"])
    } else if starts(&["TS_", "TASK_CREATE", "TASK_ACTIVATE", "TASK_PRIO"]) {
        (Some("task"), &["priority"])
    } else if starts(&["TASK_", "THREAD_", "TRACE_START", "UNUSED_STACK"]) {
        (Some("task"), &[])
    } else if starts(&["COUNTER_CHANGE"]) {
        (Some("object"), &["value"])
    } else if starts(&["INTERVAL_ST"]) {
        (Some("object"), &["instance", "value"])
    } else if starts(&["QUEUE_RECEIVE", "SEMAPHORE_TAKE", "MUTEX_TAKE"]) && !has(&["ISR"]) {
        (Some("object"), &["timeout"])
    } else {
        (Some("object"), &[])
    }
}
