//! What an event means, by its name. Kinds are named as those of the same events in a Perfetto trace.

use super::line::Line;
use crate::formats::trace_event::{CpuState, Marker, Phase};
use crate::import::WakeEvent;
use crate::trace::{Catalog, Kind, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Plain,
    /// Text that a program wrote, and that is no marker.
    Print,
    Marker(Phase),
    Switch,
    Wake(WakeEvent),
    NewTask,
    Fork,
    Rename,
    Exit,
    BlockedReason,
    InterruptEntry,
    InterruptExit,
    CpuState(CpuState),
    /// The frames of the event before it follow, one per line.
    Stack,
}

impl Form {
    /// Gives `Print` for markers too.
    #[inline]
    pub(super) fn of(name: &[u8]) -> Self {
        match name {
            b"sched_switch" => Self::Switch,
            b"sched_waking" => Self::Wake(WakeEvent::Waking),
            b"sched_wakeup" => Self::Wake(WakeEvent::Wakeup),
            b"sched_wakeup_new" => Self::Wake(WakeEvent::NewTask),
            b"task_newtask" => Self::NewTask,
            b"sched_process_fork" => Self::Fork,
            b"task_rename" => Self::Rename,
            b"sched_process_exit" => Self::Exit,
            b"sched_blocked_reason" => Self::BlockedReason,
            b"irq_handler_entry" | b"softirq_entry" => Self::InterruptEntry,
            b"irq_handler_exit" | b"softirq_exit" => Self::InterruptExit,
            b"cpu_frequency" => Self::CpuState(CpuState::Frequency),
            b"cpu_idle" => Self::CpuState(CpuState::Idle),
            b"<stack trace>" | b"kernel_stack" => Self::Stack,
            b"0" | b"print" => Self::Print,
            _ if name.ends_with(b"tracing_mark_write") => Self::Print,
            _ => Self::Plain,
        }
    }

    pub(super) fn kind(self, name: &str, catalog: &mut Catalog) -> Kind {
        if let Self::Marker(phase) = self {
            return phase.kind(catalog.provider("atrace", None), name);
        }
        let mut kind = Phase::Instant.kind(catalog.provider("ftrace", None), name);
        kind.role = match self {
            Self::Switch | Self::Wake(_) => Role::Scheduling,
            Self::CpuState(_) => Role::Counter,
            _ => Role::Instant,
        };
        kind
    }
}

impl<'a> Line<'a> {
    /// What a program wrote. trace-cmd puts the kernel's function before it, or that function's address.
    pub(super) fn printed(&self) -> &'a [u8] {
        let word = self.text.split(|&byte| byte == b' ').next().unwrap_or_default();
        let is_function = word == b"tracing_mark_write:" || (word.starts_with(b"0x") && word.ends_with(b":"));
        if is_function && self.name == b"print" {
            self.text[word.len()..].trim_ascii_start()
        } else {
            self.text
        }
    }

    pub(super) fn marker(&self) -> Option<Marker<'a>> {
        Marker::from_text(self.printed())
    }
}
