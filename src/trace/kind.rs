//! What all events of one type have in common. A trace has thousands of kinds and millions of
//! events, so anything that depends only on the kind is decided once per kind.

use uuid::Uuid;

use super::{Catalog, KindKey, PartId, ProviderId};
use crate::support::color::Rgb;

/// The source of events: an ETW provider, a Chrome or Perfetto category, an LTTng provider.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Provider {
    /// The GUID as text, where nothing names the provider.
    pub(crate) name: String,
    pub(crate) guid: Option<Uuid>,
}

/// What an event does, in terms that every format shares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    #[default]
    Instant,
    Begin,
    End,
    /// A whole slice in one event.
    Complete,
    Counter,
    /// A context switch or a wake-up. It is drawn as its thread's state, not as an instant.
    Scheduling,
    /// A CPU sample, whose stack is in `Stacks`.
    Sample,
    /// A record that only holds another event's stack.
    Stack,
}

pub(crate) const OPCODE_START: u8 = 1;
pub(crate) const OPCODE_STOP: u8 = 2;

/// ETW's levels, by number. Other formats map theirs onto these.
pub(crate) const LEVEL_NAMES: [&str; 6] =
    ["LogAlways", "Critical", "Error", "Warning", "Informational", "Verbose"];

#[derive(Clone, Debug)]
pub(crate) struct Kind {
    pub(crate) provider: ProviderId,
    /// Whose `Source` decodes these events, and what that source knows them by.
    pub(crate) part: PartId,
    pub(crate) key: KindKey,
    name: Box<str>,
    base_len: usize,
    pub(crate) role: Role,
    pub(crate) id: Option<u64>,
    pub(crate) version: Option<u16>,
    pub(crate) level: Option<u8>,
    /// Formats without opcodes give their begins and ends `OPCODE_START` and `OPCODE_STOP`.
    pub(crate) opcode: Option<u8>,
    /// The GUID of the class that a Windows kernel event is of. Region files name it as a provider.
    pub(crate) class: Option<Uuid>,
    /// The recorder wrote it to list what exists, so it shows no work of its process.
    pub(crate) is_rundown: bool,
    pub(crate) color: Option<Rgb>,
    /// Set where no schema describes the payload: what would decode it.
    pub(crate) undecoded: Option<&'static str>,
}

impl Kind {
    pub(crate) fn new(provider: ProviderId, name: &str) -> Self {
        Self {
            provider,
            part: PartId::new(0),
            key: KindKey::new(0),
            name: name.into(),
            base_len: name.len(),
            role: Role::Instant,
            id: None,
            version: None,
            level: None,
            opcode: None,
            class: None,
            is_rundown: false,
            color: None,
            undecoded: None,
        }
    }

    /// A CPU sample of a format that names no provider for them.
    pub(crate) fn sample(catalog: &mut Catalog, name: &str) -> Self {
        Self { role: Role::Sample, opcode: Some(0), ..Self::new(catalog.provider("samples", None), name) }
    }

    /// A kind named `base/opcode_name`, as in `Frame/win:Start`.
    pub(crate) fn with_opcode_name(provider: ProviderId, base: &str, opcode_name: &str) -> Self {
        Self { base_len: base.len(), ..Self::new(provider, &format!("{base}/{opcode_name}")) }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn base_name(&self) -> &str {
        &self.name[..self.base_len]
    }

    /// The part of the name after the slash, else the usual name of the opcode.
    pub(crate) fn opcode_name(&self) -> Option<&str> {
        self.name.get(self.base_len + 1..).or(match self.opcode? {
            0 => Some("win:Info"),
            OPCODE_START => Some("win:Start"),
            OPCODE_STOP => Some("win:Stop"),
            _ => None,
        })
    }

    pub(crate) fn level_name(&self) -> Option<&'static str> {
        LEVEL_NAMES.get(usize::from(self.level?)).copied()
    }
}
