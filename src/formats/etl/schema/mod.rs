//! What events are called and how their payloads are laid out.
//!
//! Five sources describe events: `tracelogging` metadata, schemas `embedded` by merging, manifests
//! `carried` in the trace, `manifest` files, and the `builtin` tables. Each is read into the same
//! `Layout`, so there is one `payload` reader.

pub(super) mod builtin;
pub(super) mod carried;
mod embedded;
mod layout;
pub(super) mod manifest;
mod payload;
mod purpose;
pub(super) mod tracelogging;
mod values;
pub(super) mod words;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use uuid::Uuid;

pub(super) use self::layout::Layout;
pub(super) use self::payload::{Fit, PayloadReader};
pub(super) use self::purpose::{Phase, Purpose, Reporter};
pub(super) use self::values::{filetime_to_unix, push_guid, push_sid, push_unknown_bytes};

/// What tells an event from the others of its GUID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Selector {
    Id(u16),
    /// Kernel and classic records have no id.
    Opcode(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct EventKey {
    pub(super) provider: Uuid,
    pub(super) selector: Selector,
}

/// One version of one event.
#[derive(Clone, Debug)]
pub(super) struct Schema {
    /// `None` if it holds for every version.
    pub(super) version: Option<u16>,
    pub(super) name: Option<String>,
    pub(super) opcode_name: Option<String>,
    pub(super) layout: Arc<Layout>,
}

/// A payload that fits no layout is tried with no more than this many others from each source.
const MAX_OTHER_LAYOUTS: usize = 4;

/// The schemas of one source. Of two for the same thing, the first stays, and the other is a fallback.
#[derive(Default)]
pub(super) struct Library {
    provider_names: HashMap<Uuid, String>,
    events: HashMap<EventKey, BTreeMap<Option<u16>, Schema>>,
    other_layouts: HashMap<(EventKey, Option<u16>), Vec<Arc<Layout>>>,
}

impl Library {
    pub(super) fn provider_name(&self, provider: Uuid) -> Option<&str> {
        self.provider_names.get(&provider).map(String::as_str)
    }

    /// That version, else the latest before it, else the earliest.
    pub(super) fn nearest(&self, event: EventKey, version: u16) -> Option<&Schema> {
        let versions = self.events.get(&event)?;
        versions.range(..=Some(version)).next_back().or(versions.first_key_value()).map(|(_, schema)| schema)
    }

    /// Every layout of exactly that version, the preferred one first.
    pub(super) fn layouts(&self, event: EventKey, version: u16) -> impl Iterator<Item = &Arc<Layout>> {
        let first = self.events.get(&event).and_then(|versions| versions.get(&Some(version)));
        first
            .map(|schema| &schema.layout)
            .into_iter()
            .chain(self.other_layouts.get(&(event, Some(version))).into_iter().flatten())
    }

    fn name_provider(&mut self, provider: Uuid, name: &str) {
        self.provider_names.entry(provider).or_insert_with(|| name.to_owned());
    }

    fn add(&mut self, event: EventKey, schema: Schema) {
        match self.events.entry(event).or_default().entry(schema.version) {
            Entry::Vacant(entry) => _ = entry.insert(schema),
            Entry::Occupied(_) => {
                let others = self.other_layouts.entry((event, schema.version)).or_default();
                others.extend((others.len() < MAX_OTHER_LAYOUTS).then_some(schema.layout));
            }
        }
    }
}

/// The opcodes that Windows names for all providers, except 0, which is no part of an event's name.
pub(super) fn standard_opcode_name(opcode: u8) -> Option<&'static str> {
    Some(match opcode {
        1 => "win:Start",
        2 => "win:Stop",
        3 => "win:DC_Start",
        4 => "win:DC_Stop",
        5 => "win:Extension",
        6 => "win:Reply",
        7 => "win:Resume",
        8 => "win:Suspend",
        9 => "win:Send",
        240 => "win:Receive",
        _ => return None,
    })
}

/// The last part of a Windows path.
pub(super) fn file_name(path: &str) -> &str {
    path.rsplit(['\\', '/']).next().unwrap_or(path)
}

/// Decimal, or hexadecimal after `0x`.
fn parse_number(text: &str) -> Option<u64> {
    let text = text.trim();
    match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => u64::from_str_radix(digits, 16).ok(),
        _ => text.parse().ok(),
    }
}
