//! The types of event in a trace, and the kinds that the catalog gets for them.

use super::frames::FrameEvent;
use super::ftrace::{DescribedEvents, event};
use super::strings::{StringId, Strings};
use super::tables::FTRACE;
use crate::formats::trace_event::{NO_CATEGORY, Phase};
use crate::trace::{Catalog, Kind, OPCODE_STOP, Role};

/// How an event was written, which says how to read and pair it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// A track event with a type.
    Track(Phase),
    /// A track event with a phase letter.
    Legacy(Phase),
    /// A kernel event, by its field number.
    Ftrace(u32),
    /// A kernel event that the file describes, by its place in `DescribedEvents`.
    Described(u32),
    Marker(u32, Phase),
    CompactSwitch,
    CompactWaking,
    /// A `PerfSample`.
    Sample,
    Frame(FrameEvent),
    /// One value of a counter of memory or of the GPU.
    Stat,
    Log {
        level: u8,
    },
}

impl Form {
    /// Whether it is a track event or a kernel event. The earliest of those is time 0.
    pub(super) fn sets_origin(self) -> bool {
        !matches!(self, Self::Sample | Self::Frame(_) | Self::Stat | Self::Log { .. })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct EventType {
    pub(super) form: Form,
    pub(super) category: StringId,
    pub(super) name: StringId,
    /// Whether it is an end that has only the name of its begin.
    pub(super) is_named_by_begin: bool,
}

impl EventType {
    pub(super) fn of(form: Form) -> Self {
        Self { form, category: StringId::EMPTY, name: StringId::EMPTY, is_named_by_begin: false }
    }

    pub(super) fn kind(self, catalog: &mut Catalog, strings: &Strings, described: &DescribedEvents) -> Kind {
        let (category, name) = (&strings[self.category], &strings[self.name]);
        let mut of_phase = |provider, phase: Phase| {
            let provider = catalog.provider(provider, None);
            if !self.is_named_by_begin {
                return phase.kind(provider, name);
            }
            let mut kind = Kind::with_opcode_name(provider, name, "end");
            (kind.role, kind.opcode) = (Role::End, Some(OPCODE_STOP));
            kind
        };
        let built_in = |field| (field, FTRACE.get(&field));
        let (field, schema) = match self.form {
            Form::Track(phase) | Form::Legacy(phase) => {
                return of_phase(if category.is_empty() { NO_CATEGORY } else { category }, phase);
            }
            Form::Marker(_, phase) => return of_phase("atrace", phase),
            Form::Sample => return Kind::sample(catalog, "perf_sample"),
            Form::Frame(FrameEvent::End) if name.is_empty() => {
                return Phase::End.kind(catalog.provider("frame_timeline", None), "frame_end");
            }
            Form::Frame(_) => return of_phase("frame_timeline", Phase::Begin),
            Form::Stat => return of_phase("stats", Phase::Counter),
            Form::Log { level } => {
                let mut kind = of_phase("logcat", Phase::Instant);
                kind.level = Some(level);
                return kind;
            }
            Form::Described(index) => described.get(index),
            Form::Ftrace(field) => built_in(field),
            Form::CompactSwitch => built_in(event::SCHED_SWITCH),
            Form::CompactWaking => built_in(event::SCHED_WAKING),
        };
        let provider = catalog.provider("ftrace", None);
        let mut kind = match schema {
            Some(schema) => Phase::Instant.kind(provider, if name.is_empty() { &schema.name } else { name }),
            None => {
                let mut kind = Phase::Instant.kind(provider, &format!("FtraceEvent({field})"));
                kind.undecoded = Some(match self.form {
                    Form::Described(_) => {
                        "the packet that describes this ftrace event, which the trace lacks"
                    }
                    _ => "a tracewalk that knows this ftrace event",
                });
                kind
            }
        };
        kind.id = Some(field.into());
        kind.role = match field {
            event::CPU_FREQUENCY | event::CPU_IDLE => Role::Counter,
            _ if event::is_scheduling(field) => Role::Scheduling,
            _ => Role::Instant,
        };
        kind
    }
}
