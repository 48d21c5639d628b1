//! Gives each sort of record its name and its layout, from the best source that describes it.

use std::sync::Arc;

use foldhash::HashMap;
use uuid::Uuid;

use super::record::{Descriptor, Family};
use super::schema::{Layout, Library, Purpose, Schema, builtin, standard_opcode_name, tracelogging};
use super::sorts::Sort;
use crate::support::text::printable;
use crate::support::units::counted;
use crate::trace::{Catalog, Kind, OPCODE_START, OPCODE_STOP, ProviderId, Role, Trace};

const NEEDS_MANIFEST: &str =
    "pass the provider's manifest with --manifest, or merge the trace on Windows (wpr -merge IN OUT)";
const NEEDS_NEWER_MANIFEST: &str = "pass a manifest that has this version of the event with --manifest";
const NEEDS_TMF: &str =
    "WPP messages need the PDB or TMF files of their program, which tracefmt reads on Windows";
const NEEDS_MOF: &str = "no layout is built in for these classic records; tracerpt on Windows may have one";
const BROKEN_METADATA: &str =
    "the TraceLogging metadata is damaged or uses an unknown type; nothing decodes it";

/// How to read the payloads of one kind.
pub(super) struct Description {
    pub(super) layout: Option<Arc<Layout>>,
    /// The layout is that of another version of the event.
    pub(super) is_guess: bool,
    pub(super) purpose: Purpose,
    pub(super) pointer_size: usize,
    /// A TraceLogging event's tags.
    pub(super) tags: u32,
}

/// Adds a kind for each sort, in order. `libraries` are in order of preference.
pub(super) fn describe(sorts: &[Sort], libraries: &[&Library], catalog: &mut Catalog) -> Vec<Description> {
    let mut own_names: HashMap<[u8; 16], &str> = HashMap::default();
    for sort in sorts {
        if let Some(name) = sort.provider_name.as_deref().filter(|name| !name.is_empty()) {
            own_names.entry(sort.key.descriptor.guid).or_insert(name);
        }
    }
    let describe = |sort: &Sort| {
        let descriptor = &sort.key.descriptor;
        let guid = match descriptor.family {
            Family::Kernel => builtin::KERNEL_LOGGER,
            _ => Uuid::from_bytes_le(descriptor.guid),
        };
        let filed_name = || libraries.iter().find_map(|library| library.provider_name(guid));
        let name = own_names.get(&descriptor.guid).copied().filter(|_| descriptor.family != Family::Kernel);
        let name = name.or_else(filed_name).map_or_else(|| guid.to_string(), str::to_owned);
        let provider = catalog.provider(&name, Some(guid));
        let found = find_schema(sort, libraries);
        catalog.add_kind(kind(sort, provider, &found));
        Description {
            layout: found.layout,
            is_guess: found.is_guess,
            purpose: sort.purpose,
            pointer_size: descriptor.pointer_size.into(),
            tags: found.tags,
        }
    };
    sorts.iter().map(describe).collect()
}

#[derive(Default)]
struct Found {
    name: Option<String>,
    opcode_name: Option<String>,
    layout: Option<Arc<Layout>>,
    is_guess: bool,
    tags: u32,
}

fn find_schema(sort: &Sort, libraries: &[&Library]) -> Found {
    let descriptor = &sort.key.descriptor;
    if !sort.key.metadata.is_empty() {
        let Some(event) = tracelogging::parse(&sort.key.metadata) else { return Found::default() };
        let name = Some(event.name).filter(|name| !name.is_empty());
        return Found { name, layout: event.layout.map(Arc::new), tags: event.tags, ..Found::default() };
    }
    let schemas: Vec<&Schema> = match sort.event {
        _ if descriptor.family == Family::Text => vec![builtin::text_event()],
        _ if sort.purpose == Purpose::ManifestChunk => vec![builtin::manifest_chunk()],
        Some(event) => libraries.iter().filter_map(|it| it.nearest(event, descriptor.version)).collect(),
        None => Vec::new(),
    };
    let is_exact = |schema: &&&Schema| schema.version.is_none_or(|version| version == descriptor.version);
    let exact = schemas.iter().find(is_exact);
    // Merging leaves out the names of some events, which a lesser source may have.
    let named = exact.into_iter().chain(&schemas).find(|schema| schema.name.is_some()).or(exact);
    Found {
        name: named.and_then(|schema| schema.name.clone()),
        opcode_name: named.and_then(|schema| schema.opcode_name.clone()),
        layout: exact.or(schemas.first()).map(|schema| Arc::clone(&schema.layout)),
        is_guess: exact.is_none() && !schemas.is_empty(),
        tags: 0,
    }
}

fn kind(sort: &Sort, provider: ProviderId, found: &Found) -> Kind {
    let Descriptor { id, version, level, opcode, family, .. } = sort.key.descriptor;
    let mut kind = match name_parts(sort, found) {
        (base, Some(opcode_name)) => Kind::with_opcode_name(provider, &base, &opcode_name),
        (base, None) => Kind::new(provider, &base),
    };
    kind.role = match (sort.purpose, opcode) {
        (Purpose::ContextSwitch | Purpose::ReadyThread, _) => Role::Scheduling,
        (Purpose::Sample, _) => Role::Sample,
        (Purpose::Other, OPCODE_START) if family != Family::Kernel => Role::Begin,
        (Purpose::Other, OPCODE_STOP) if family != Family::Kernel => Role::End,
        _ => Role::Instant,
    };
    kind.id = (!matches!(family, Family::Kernel | Family::Classic)).then_some(id.into());
    kind.level = (!matches!(family, Family::Kernel | Family::Message)).then_some(level);
    if family != Family::Message {
        (kind.version, kind.opcode) = (Some(version), Some(opcode));
    }
    kind.undecoded = (found.layout.is_none() || found.is_guess).then_some(match family {
        Family::Message => NEEDS_TMF,
        Family::Kernel | Family::Classic => NEEDS_MOF,
        _ if found.is_guess => NEEDS_NEWER_MANIFEST,
        _ if sort.key.metadata.is_empty() => NEEDS_MANIFEST,
        _ => BROKEN_METADATA,
    });
    kind
}

/// The base name, and what follows the slash.
fn name_parts(sort: &Sort, found: &Found) -> (String, Option<String>) {
    let Descriptor { id, opcode, family, .. } = sort.key.descriptor;
    let numbered = || format!("Opcode({opcode})");
    let standard = standard_opcode_name(opcode).map(str::to_owned);
    match (found.name.clone(), family) {
        (Some(name), Family::Kernel | Family::Classic) => (name, found.opcode_name.clone()),
        (None, Family::Kernel | Family::Classic) => {
            let class = sort.event.and_then(|event| builtin::class_name(event.provider));
            match (class, family) {
                (Some(class), _) => (class.to_owned(), Some(numbered())),
                (None, Family::Kernel) => (format!("Group({id})"), Some(numbered())),
                (None, _) => ("Classic".to_owned(), standard.or_else(|| Some(numbered()))),
            }
        }
        (Some(name), _) if opcode == 0 || sort.purpose == Purpose::ManifestChunk => (name, None),
        (Some(name), _) => (name, found.opcode_name.clone().or(standard).or_else(|| Some(numbered()))),
        (None, _) => match found.opcode_name.clone() {
            Some(own) if opcode != 0 && standard.is_none() => (own, None),
            _ => (format!("EventId({id})"), standard),
        },
    }
}

/// Warns of the events that nothing describes, and of those read by another version's layout.
pub(super) fn report_undescribed(trace: &Trace, guessed: &[bool]) {
    let undescribed = trace.catalog().kinds().filter(|(_, kind)| kind.undecoded.is_some());
    for (id, kind) in undescribed.filter(|&(id, _)| trace.events_of_kind(id) > 0) {
        let (events, place) = (trace.events_of_kind(id), id.index() as u64);
        trace.diagnostics().report("undecoded_events", events, place, |events| {
            format!(
                "no schema describes {}, shown as bytes; `tracewalk info --verify` says what would decode them",
                counted(events, "event")
            )
        });
        if guessed[id.index()] {
            let example = format!("{} version {}", printable(kind.name()), kind.version.unwrap_or(0));
            trace.diagnostics().report("unknown_version", events, place, move |events| {
                format!(
                    "the version of {} is unknown (first {example}); the fields shown beside the bytes are \
                     those of the nearest known version, and may be wrong",
                    counted(events, "event")
                )
            });
        }
    }
}
