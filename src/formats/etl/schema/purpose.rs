//! The records that mean something to the reader itself, told by their built-in names.

use super::builtin::{DOTNET_RUNDOWN, DOTNET_RUNTIME};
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
pub(in crate::formats::etl) enum Reporter {
    KernelLogger,
    /// Microsoft-Windows-Kernel-Process.
    Provider,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::formats::etl) enum Purpose {
    Other,
    Process(Phase, Reporter),
    Thread(Phase),
    Image(Phase),
    ContextSwitch,
    ReadyThread,
    Sample,
    Stack,
    StackByKey,
    /// The addresses that a key stands for.
    StackKey,
    /// The PDB of an image.
    DebugId,
    /// Where a .NET method's code lies.
    Method(Phase),
    ManagedModule,
    /// The stack of the .NET runtime's previous event on the same thread.
    ManagedStack,
    EventSchema,
    ValueMap,
    ManifestChunk,
}

impl Purpose {
    /// `builtin` is what the built-in tables have for the event.
    pub(in crate::formats::etl) fn of(event: EventKey, builtin: Option<&Schema>) -> Self {
        match (event.provider, event.selector) {
            (_, Selector::Id(MANIFEST_CHUNK_ID)) => return Self::ManifestChunk,
            (DOTNET_RUNTIME, Selector::Id(82)) => return Self::ManagedStack,
            (DOTNET_RUNTIME, Selector::Id(143)) => return Self::Method(Phase::Start),
            (DOTNET_RUNTIME, Selector::Id(144)) => return Self::Method(Phase::End),
            (DOTNET_RUNDOWN, Selector::Id(143 | 144)) => return Self::Method(Phase::Present),
            (DOTNET_RUNTIME, Selector::Id(152)) | (DOTNET_RUNDOWN, Selector::Id(153 | 154)) => {
                return Self::ManagedModule;
            }
            _ => {}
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
            ("Process", _, Some(phase)) => Self::Process(phase, Reporter::KernelLogger),
            ("Thread", _, Some(phase)) => Self::Thread(phase),
            ("Image", _, Some(phase)) => Self::Image(phase),
            ("ProcessStart", ..) => Self::Process(Phase::Start, Reporter::Provider),
            ("ProcessRundown", ..) => Self::Process(Phase::Present, Reporter::Provider),
            ("ProcessStop", ..) => Self::Process(Phase::End, Reporter::Provider),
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
            ("ImageID", "DbgID_RSDS", _) => Self::DebugId,
            ("EventMetadata", "EventInfo", _) => Self::EventSchema,
            ("EventMetadata", "EventMapInfo", _) => Self::ValueMap,
            _ => Self::Other,
        }
    }

    pub(in crate::formats::etl) fn is_stack(self) -> bool {
        matches!(self, Self::Stack | Self::StackByKey | Self::StackKey)
    }

    pub(in crate::formats::etl) fn holds_addresses(self) -> bool {
        matches!(self, Self::Sample | Self::ManagedStack)
    }

    pub(in crate::formats::etl) fn names_code(self) -> bool {
        matches!(self, Self::Image(_) | Self::DebugId | Self::Method(_) | Self::ManagedModule)
    }

    pub(in crate::formats::etl) fn is_schema(self) -> bool {
        matches!(self, Self::EventSchema | Self::ValueMap | Self::ManifestChunk)
    }

    #[inline]
    pub(in crate::formats::etl) fn is_needed_to_load(self) -> bool {
        self.is_schema() || matches!(self, Self::Process(..) | Self::Thread(_))
    }
}
