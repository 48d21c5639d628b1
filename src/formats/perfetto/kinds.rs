//! The sorts of event in a trace, and the kinds that the catalog gets for them.

use super::ftrace::event;
use super::tables::FTRACE;
use super::texts::{Text, Texts};
use crate::formats::trace_event::{NO_CATEGORY, Phase};
use crate::trace::{Catalog, Kind, KindId, OPCODE_STOP, Role};

/// How an event was written, which says how to read and pair it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// A track event with a type.
    Track(Phase),
    /// A track event with a phase letter.
    Legacy(Phase),
    /// A kernel event, by its field number.
    Ftrace(u32),
    Marker(u32, Phase),
    CompactSwitch,
    CompactWaking,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sort {
    pub(super) form: Form,
    pub(super) category: Text,
    pub(super) name: Text,
    /// Whether it is an end that has only the name of its begin.
    pub(super) is_named_by_begin: bool,
}

impl Sort {
    pub(super) fn of(form: Form) -> Self {
        Self { form, category: Text::EMPTY, name: Text::EMPTY, is_named_by_begin: false }
    }

    pub(super) fn add_to(self, catalog: &mut Catalog, texts: &Texts) -> KindId {
        let (category, name) = (&texts[self.category], &texts[self.name]);
        let mut add = |provider, phase: Phase| {
            let provider = catalog.provider(provider, None);
            if !self.is_named_by_begin {
                return catalog.add_kind(phase.kind(provider, name));
            }
            let mut kind = Kind::with_opcode_name(provider, name, "end");
            (kind.role, kind.opcode) = (Role::End, Some(OPCODE_STOP));
            catalog.add_kind(kind)
        };
        let field = match self.form {
            Form::Track(phase) | Form::Legacy(phase) => {
                return add(if category.is_empty() { NO_CATEGORY } else { category }, phase);
            }
            Form::Marker(_, phase) => return add("atrace", phase),
            Form::Ftrace(field) => field,
            Form::CompactSwitch => event::SCHED_SWITCH,
            Form::CompactWaking => event::SCHED_WAKING,
        };
        let provider = catalog.provider("ftrace", None);
        let mut kind = match FTRACE.get(&field) {
            Some(schema) => Phase::Instant.kind(provider, if name.is_empty() { schema.name } else { name }),
            None => {
                let mut kind = Phase::Instant.kind(provider, &format!("FtraceEvent({field})"));
                kind.undecoded = Some("a tracewalk that knows this ftrace event");
                kind
            }
        };
        kind.id = Some(field.into());
        kind.role = match field {
            event::CPU_FREQUENCY | event::CPU_IDLE => Role::Counter,
            _ if event::is_scheduling(field) => Role::Scheduling,
            _ => Role::Instant,
        };
        catalog.add_kind(kind)
    }
}
