//! The records that mean something to the reader itself, told by their built-in names.

use super::{EventKey, Schema, Selector};

/// The id under which a .NET EventSource sends its manifest.
const MANIFEST_CHUNK_ID: u16 = 65534;

/// Which moment in the life of a process, a thread or an image a record tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::formats::etl) enum Phase {
    Start,
    /// A rundown, or any other word of one that already exists.
    Present,
    End,
}

/// Both report the same starts, if both are recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::formats::etl) enum Origin {
    KernelLogger,
    /// Microsoft-Windows-Kernel-Process.
    Provider,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::formats::etl) enum Purpose {
    Other,
    Process(Phase, Origin),
    Thread(Phase),
    Image(Phase),
    ContextSwitch,
    ReadyThread,
    Sample,
    Stack,
    StackByKey,
    /// The addresses that a key stands for.
    StackKey,
    EventSchema,
    ValueMap,
    ManifestChunk,
}

impl Purpose {
    /// `builtin` is what the built-in tables have for the event.
    pub(in crate::formats::etl) fn of(event: EventKey, builtin: Option<&Schema>) -> Self {
        if event.selector == Selector::Id(MANIFEST_CHUNK_ID) {
            return Self::ManifestChunk;
        }
        let Some(Schema { name: Some(name), opcode_name, .. }) = builtin else { return Self::Other };
        let opcode_name = opcode_name.as_deref().unwrap_or_default();
        let phase = match opcode_name {
            "Start" | "Load" => Some(Phase::Start),
            "DCStart" | "DCEnd" | "Defunct" | "SetName" => Some(Phase::Present),
            "End" | "Unload" => Some(Phase::End),
            _ => None,
        };
        match (name.as_str(), opcode_name, phase) {
            ("Process", _, Some(phase)) => Self::Process(phase, Origin::KernelLogger),
            ("Thread", _, Some(phase)) => Self::Thread(phase),
            ("Image", _, Some(phase)) => Self::Image(phase),
            ("ProcessStart", ..) => Self::Process(Phase::Start, Origin::Provider),
            ("ProcessRundown", ..) => Self::Process(Phase::Present, Origin::Provider),
            ("ProcessStop", ..) => Self::Process(Phase::End, Origin::Provider),
            ("ThreadStart", ..) => Self::Thread(Phase::Start),
            ("ThreadStop", ..) => Self::Thread(Phase::End),
            ("ImageLoad", ..) => Self::Image(Phase::Start),
            ("ImageUnload", ..) => Self::Image(Phase::End),
            ("Thread", "CSwitch", _) => Self::ContextSwitch,
            ("Thread", "ReadyThread", _) => Self::ReadyThread,
            ("PerfInfo", "SampleProfile", _) => Self::Sample,
            ("StackWalk", "Stack", _) => Self::Stack,
            ("StackWalk", "KernelStackByKey" | "UserStackByKey", _) => Self::StackByKey,
            ("StackWalk", "KeyDelete" | "KeyRundown", _) => Self::StackKey,
            ("EventMetadata", "EventInfo", _) => Self::EventSchema,
            ("EventMetadata", "EventMapInfo", _) => Self::ValueMap,
            _ => Self::Other,
        }
    }

    pub(in crate::formats::etl) fn is_stack(self) -> bool {
        matches!(self, Self::Stack | Self::StackByKey | Self::StackKey)
    }

    pub(in crate::formats::etl) fn is_schema(self) -> bool {
        matches!(self, Self::EventSchema | Self::ValueMap | Self::ManifestChunk)
    }

    #[inline]
    pub(in crate::formats::etl) fn is_needed_to_load(self) -> bool {
        self.is_schema() || matches!(self, Self::Process(..) | Self::Thread(_))
    }
}
