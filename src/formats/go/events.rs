//! The types of event, and how one is written: a type byte, then varints. Nothing gives an event's
//! length, so an unknown type costs the rest of its batch.

use self::Arg::{GoStatus, Number, ProcStatus, Stack, StartStack, Text};
use crate::trace::{Catalog, Kind, OPCODE_START, OPCODE_STOP, Role};

pub(super) const CPU_SAMPLE: u8 = 7;
pub(super) const PROCS_CHANGE: u8 = 9;
pub(super) const PROC_START: u8 = 10;
pub(super) const PROC_STATUS: u8 = 13;
pub(super) const GO_CREATE: u8 = 14;
pub(super) const GO_CREATE_SYSCALL: u8 = 15;
pub(super) const GO_START: u8 = 16;
pub(super) const GO_DESTROY: u8 = 17;
pub(super) const GO_DESTROY_SYSCALL: u8 = 18;
pub(super) const GO_STOP: u8 = 19;
pub(super) const GO_BLOCK: u8 = 20;
pub(super) const GO_UNBLOCK: u8 = 21;
pub(super) const SYSCALL_BEGIN: u8 = 22;
pub(super) const SYSCALL_END: u8 = 23;
pub(super) const SYSCALL_END_BLOCKED: u8 = 24;
pub(super) const GO_STATUS: u8 = 25;
pub(super) const GC_BEGIN: u8 = 29;
pub(super) const GC_END: u8 = 30;
pub(super) const SWEEP_BEGIN: u8 = 32;
pub(super) const SWEEP_END: u8 = 33;
pub(super) const HEAP_ALLOC: u8 = 37;
pub(super) const HEAP_GOAL: u8 = 38;
pub(super) const TASK_BEGIN: u8 = 40;
pub(super) const TASK_END: u8 = 41;
pub(super) const REGION_BEGIN: u8 = 42;
pub(super) const REGION_END: u8 = 43;
pub(super) const GO_SWITCH: u8 = 45;
pub(super) const GO_SWITCH_DESTROY: u8 = 46;
pub(super) const GO_CREATE_BLOCKED: u8 = 47;
pub(super) const GO_STATUS_STACK: u8 = 48;

/// A goroutine's status.
pub(super) mod status {
    pub(crate) const RUNNABLE: u64 = 1;
    pub(crate) const RUNNING: u64 = 2;
    pub(crate) const SYSCALL: u64 = 3;
    pub(crate) const WAITING: u64 = 4;
}

/// In place of an M or a P.
pub(super) const NONE: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub(super) enum Arg {
    Number(&'static str),
    Text(&'static str),
    GoStatus,
    ProcStatus,
    /// Of the event's own goroutine. It is always the last argument.
    Stack,
    /// Where a new goroutine will start.
    StartStack,
}

pub(super) struct EventType {
    pub(super) id: u8,
    name: &'static str,
    provider: &'static str,
    pub(super) role: Role,
    pub(super) args: &'static [Arg],
}

const GOROUTINE: Arg = Number("goroutine");
const PROC: Arg = Number("proc");
const OS_THREAD: Arg = Number("m");
const SEQ: Arg = Number("seq");
const TASK: Arg = Number("task");
const ID: Arg = Number("id");

macro_rules! event_types {
    ($($provider:literal { $($id:expr, $name:literal, $role:ident, $args:expr;)* })*) => {
        const TYPES: &[EventType] = &[$($(
            EventType { id: $id, name: $name, provider: $provider, role: Role::$role, args: &$args },
        )*)*];
    };
}

event_types! {
    "samples" {
        CPU_SAMPLE, "CPUSample", Sample, [OS_THREAD, PROC, GOROUTINE, Stack];
    }
    "go.sched" {
        PROCS_CHANGE, "ProcsChange", Counter, [Number("procs"), Stack];
        PROC_START, "ProcStart", Scheduling, [PROC, SEQ];
        11, "ProcStop", Scheduling, [];
        12, "ProcSteal", Scheduling, [PROC, SEQ, OS_THREAD];
        PROC_STATUS, "ProcStatus", Scheduling, [PROC, ProcStatus];
        GO_CREATE, "GoCreate", Scheduling, [GOROUTINE, StartStack, Stack];
        GO_CREATE_BLOCKED, "GoCreateBlocked", Scheduling, [GOROUTINE, StartStack, Stack];
        GO_CREATE_SYSCALL, "GoCreateSyscall", Scheduling, [GOROUTINE];
        GO_START, "GoStart", Scheduling, [GOROUTINE, SEQ];
        GO_DESTROY, "GoDestroy", Scheduling, [];
        GO_DESTROY_SYSCALL, "GoDestroySyscall", Scheduling, [];
        GO_STOP, "GoStop", Scheduling, [Text("reason"), Stack];
        GO_BLOCK, "GoBlock", Scheduling, [Text("reason"), Stack];
        GO_UNBLOCK, "GoUnblock", Scheduling, [GOROUTINE, SEQ, Stack];
        GO_SWITCH, "GoSwitch", Scheduling, [GOROUTINE, SEQ];
        GO_SWITCH_DESTROY, "GoSwitchDestroy", Scheduling, [GOROUTINE, SEQ];
        SYSCALL_BEGIN, "GoSyscallBegin", Scheduling, [SEQ, Stack];
        SYSCALL_END, "GoSyscallEnd", Scheduling, [];
        SYSCALL_END_BLOCKED, "GoSyscallEndBlocked", Scheduling, [];
        GO_STATUS, "GoStatus", Scheduling, [GOROUTINE, OS_THREAD, GoStatus];
        GO_STATUS_STACK, "GoStatusStack", Scheduling, [GOROUTINE, OS_THREAD, GoStatus, Stack];
    }
    "go.gc" {
        26, "STW", Begin, [Text("reason"), Stack];
        27, "STW", End, [];
        28, "GCActive", Instant, [SEQ];
        GC_BEGIN, "GC", Begin, [SEQ, Stack];
        GC_END, "GC", End, [SEQ];
        31, "GCSweepActive", Instant, [PROC];
        SWEEP_BEGIN, "Sweep", Begin, [Stack];
        SWEEP_END, "Sweep", End, [Number("swept"), Number("reclaimed")];
        34, "GCMarkAssistActive", Instant, [GOROUTINE];
        35, "MarkAssist", Begin, [Stack];
        36, "MarkAssist", End, [];
        HEAP_ALLOC, "HeapAlloc", Counter, [Number("bytes")];
        HEAP_GOAL, "HeapGoal", Counter, [Number("bytes")];
        39, "GoLabel", Instant, [Text("label")];
    }
    "go.task" {
        TASK_BEGIN, "UserTaskBegin", Begin, [TASK, Number("parent"), Text("name"), Stack];
        TASK_END, "UserTaskEnd", End, [TASK, Stack];
    }
    "go.region" {
        REGION_BEGIN, "UserRegion", Begin, [TASK, Text("name"), Stack];
        REGION_END, "UserRegion", End, [TASK, Text("name"), Stack];
    }
    "go.log" {
        44, "UserLog", Instant, [TASK, Text("category"), Text("message"), Stack];
    }
    "go.alloc" {
        128, "Span", Instant, [ID, Number("pages"), Number("class")];
        129, "SpanAlloc", Instant, [ID, Number("pages"), Number("class")];
        130, "SpanFree", Instant, [ID];
        131, "HeapObject", Instant, [ID, Number("type")];
        132, "HeapObjectAlloc", Instant, [ID, Number("type")];
        133, "HeapObjectFree", Instant, [ID];
        134, "GoroutineStack", Instant, [ID, Number("order")];
        135, "GoroutineStackAlloc", Instant, [ID, Number("order")];
        136, "GoroutineStackFree", Instant, [ID];
    }
}

static BY_ID: [Option<&EventType>; 256] = {
    let (mut table, mut at) = ([None; 256], 0);
    while at < TYPES.len() {
        table[TYPES[at].id as usize] = Some(&TYPES[at]);
        at += 1;
    }
    table
};

impl EventType {
    #[inline]
    pub(super) fn has_stack(&self) -> bool {
        matches!(self.args.last(), Some(Stack))
    }

    /// `name` is that of a region or a task.
    pub(super) fn kind(&self, name: Option<&str>, catalog: &mut Catalog) -> Kind {
        let provider = catalog.provider(self.provider, None);
        let is_named_end = self.role == Role::End && (name.is_some() || self.id != TASK_END);
        let name = name.unwrap_or(self.name);
        let mut kind = if is_named_end {
            Kind::with_opcode_name(provider, name, "end")
        } else {
            Kind::new(provider, name)
        };
        let opcode = match self.role {
            Role::Begin => OPCODE_START,
            Role::End => OPCODE_STOP,
            _ => 0,
        };
        (kind.role, kind.id, kind.opcode) = (self.role, Some(self.id.into()), Some(opcode));
        kind
    }
}

#[derive(Clone, Copy)]
pub(super) struct Event {
    pub(super) of: &'static EventType,
    /// Since the previous event of its batch; for a sample, since the clock's origin.
    pub(super) ticks: u64,
    pub(super) args: [u64; 4],
}

impl Event {
    /// 0 if it has none.
    #[inline]
    pub(super) fn stack(&self) -> u64 {
        if self.of.has_stack() { self.args[self.of.args.len() - 1] } else { 0 }
    }
}

/// Each method gives `None` if the bytes end or make no sense.
pub(super) struct Cursor<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) at: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    #[inline]
    pub(super) fn is_finished(&self) -> bool {
        self.at >= self.bytes.len()
    }

    #[inline(always)]
    pub(super) fn byte(&mut self) -> Option<u8> {
        let byte = *self.bytes.get(self.at)?;
        self.at += 1;
        Some(byte)
    }

    #[inline(always)]
    pub(super) fn varint(&mut self) -> Option<u64> {
        let (mut value, mut shift) = (0, 0);
        while shift < u64::BITS {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
            shift += 7;
        }
        None
    }

    pub(super) fn take(&mut self, len: u64) -> Option<&'a [u8]> {
        let bytes = self.bytes.get(self.at..)?.get(..usize::try_from(len).ok()?)?;
        self.at += bytes.len();
        Some(bytes)
    }

    #[inline(always)]
    pub(super) fn event(&mut self) -> Option<Event> {
        let of = BY_ID[usize::from(self.byte()?)]?;
        let mut event = Event { of, ticks: self.varint()?, args: [0; 4] };
        for arg in event.args.iter_mut().take(of.args.len()) {
            *arg = self.varint()?;
        }
        Some(event)
    }
}
