//! Gives each type of record its name and its layout, from the best source that describes it.

use std::sync::Arc;

use foldhash::HashMap;
use uuid::Uuid;

use super::record::{Descriptor, Family};
use super::record_types::RecordType;
use super::schema::{Layout, Library, Purpose, Schema, builtin, standard_opcode_name, tracelogging};
use crate::import::Importer;
use crate::support::text::printable;
use crate::support::units::counted;
use crate::trace::{Kind, KindKey, OPCODE_START, OPCODE_STOP, Part, ProviderId, Role, WarningKind};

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
    /// For a payload that does not fit `layout`: programs reuse an id and version for other fields.
    pub(super) other_layouts: Vec<Arc<Layout>>,
    /// The layout is that of another version of the event.
    pub(super) is_guess: bool,
    pub(super) purpose: Purpose,
    pub(super) pointer_size: usize,
    /// A TraceLogging event's tags.
    pub(super) tags: u32,
}

/// Adds a kind for each record type, in order. `libraries` are in order of preference.
pub(super) fn describe(
    types: &[RecordType],
    libraries: &[&Library],
    importer: &mut Importer,
) -> Vec<Description> {
    let mut own_names: HashMap<[u8; 16], &str> = HashMap::default();
    for record_type in types {
        if let Some(name) = record_type.provider_name.as_deref().filter(|name| !name.is_empty()) {
            own_names.entry(record_type.key.descriptor.guid).or_insert(name);
        }
    }
    let describe = |(key, record_type): (usize, &RecordType)| {
        let descriptor = &record_type.key.descriptor;
        let guid = match descriptor.family {
            Family::Kernel => builtin::KERNEL_LOGGER,
            _ => Uuid::from_bytes_le(descriptor.guid),
        };
        let filed_name = || libraries.iter().find_map(|library| library.provider_name(guid));
        let name = own_names.get(&descriptor.guid).copied().filter(|_| descriptor.family != Family::Kernel);
        let name = name.or_else(filed_name).map_or_else(|| guid.to_string(), str::to_owned);
        let provider = importer.catalog.provider(&name, Some(guid));
        let found = find_schema(record_type, libraries);
        let mut kind = kind(record_type, provider, &found);
        kind.is_rundown = is_rundown(&kind, &name, record_type.purpose);
        importer.add_kind(KindKey::new(key), kind);
        let layouts = record_type
            .event
            .iter()
            .flat_map(|&event| libraries.iter().flat_map(move |it| it.layouts(event, descriptor.version)));
        let is_other =
            |layout: &&Arc<Layout>| found.layout.as_ref().is_some_and(|own| !Arc::ptr_eq(own, layout));
        Description {
            other_layouts: layouts.filter(is_other).cloned().collect(),
            layout: found.layout,
            is_guess: found.is_guess,
            purpose: record_type.purpose,
            pointer_size: descriptor.pointer_size.into(),
            tags: found.tags,
        }
    };
    types.iter().enumerate().map(describe).collect()
}

#[derive(Default)]
struct Found {
    name: Option<String>,
    opcode_name: Option<String>,
    layout: Option<Arc<Layout>>,
    is_guess: bool,
    tags: u32,
}

fn find_schema(record_type: &RecordType, libraries: &[&Library]) -> Found {
    let descriptor = &record_type.key.descriptor;
    if !record_type.key.metadata.is_empty() {
        let Some(event) = tracelogging::parse(&record_type.key.metadata) else { return Found::default() };
        let name = Some(event.name).filter(|name| !name.is_empty());
        return Found { name, layout: event.layout.map(Arc::new), tags: event.tags, ..Found::default() };
    }
    let schemas: Vec<&Schema> = match record_type.event {
        _ if descriptor.family == Family::Text => vec![builtin::text_event()],
        _ if record_type.purpose == Purpose::ManifestChunk => vec![builtin::manifest_chunk()],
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

fn kind(record_type: &RecordType, provider: ProviderId, found: &Found) -> Kind {
    let Descriptor { id, version, level, opcode, family, .. } = record_type.key.descriptor;
    let mut kind = match name_parts(record_type, found) {
        (base, Some(opcode_name)) => Kind::with_opcode_name(provider, &base, &opcode_name),
        (base, None) => Kind::new(provider, &base),
    };
    kind.role = match (record_type.purpose, opcode) {
        (Purpose::ContextSwitch | Purpose::ReadyThread, _) => Role::Scheduling,
        (Purpose::Sample, _) => Role::Sample,
        (purpose, _) if purpose.is_stack() => Role::Stack,
        (Purpose::Other, OPCODE_START) if family != Family::Kernel => Role::Begin,
        (Purpose::Other, OPCODE_STOP) if family != Family::Kernel => Role::End,
        _ => Role::Instant,
    };
    kind.id = (!matches!(family, Family::Kernel | Family::Classic)).then_some(id.into());
    if family == Family::Kernel {
        kind.class = record_type.event.map(|event| event.provider);
    }
    kind.level = (!matches!(family, Family::Kernel | Family::Message)).then_some(level);
    if family != Family::Message {
        (kind.version, kind.opcode) = (Some(version), Some(opcode));
    }
    kind.undecoded = (found.layout.is_none() || found.is_guess).then_some(match family {
        Family::Message => NEEDS_TMF,
        Family::Kernel | Family::Classic => NEEDS_MOF,
        _ if found.is_guess => NEEDS_NEWER_MANIFEST,
        _ if record_type.key.metadata.is_empty() => NEEDS_MANIFEST,
        _ => BROKEN_METADATA,
    });
    kind
}

fn is_rundown(kind: &Kind, provider: &str, purpose: Purpose) -> bool {
    purpose.is_schema()
        || purpose == Purpose::StackKey
        || provider == "KernelTraceControl"
        || [provider, kind.name()].iter().any(|name| name.contains("Rundown"))
        || matches!(kind.base_name(), "EventTrace" | "SystemConfig")
        || matches!(
            kind.opcode_name(),
            Some("DCStart" | "DCEnd" | "win:DC_Start" | "win:DC_Stop" | "Defunct")
        )
}

/// The base name, and what follows the slash.
fn name_parts(record_type: &RecordType, found: &Found) -> (String, Option<String>) {
    let Descriptor { id, opcode, family, .. } = record_type.key.descriptor;
    let numbered = || format!("Opcode({opcode})");
    let standard = standard_opcode_name(opcode).map(str::to_owned);
    match (found.name.clone(), family) {
        (Some(name), Family::Kernel | Family::Classic) => (name, found.opcode_name.clone()),
        (None, Family::Kernel | Family::Classic) => {
            let class = record_type.event.and_then(|event| builtin::class_name(event.provider));
            match (class, family) {
                (Some(class), _) => (class.to_owned(), Some(numbered())),
                (None, Family::Kernel) => (format!("Group({id})"), Some(numbered())),
                (None, _) => ("Classic".to_owned(), standard.or_else(|| Some(numbered()))),
            }
        }
        (Some(name), _) if opcode == 0 || record_type.purpose == Purpose::ManifestChunk => (name, None),
        (Some(name), _) => (name, found.opcode_name.clone().or(standard).or_else(|| Some(numbered()))),
        (None, _) => match found.opcode_name.clone() {
            Some(own) if opcode != 0 && standard.is_none() => (own, None),
            _ => (format!("EventId({id})"), standard),
        },
    }
}

/// Warns of the events that nothing describes, and of those read by another version's layout.
pub(super) fn report_undescribed(trace: Part<'_>, descriptions: &[Description]) {
    let undescribed = trace.kinds().filter(|(_, kind)| kind.undecoded.is_some());
    for (id, kind) in undescribed.filter(|&(id, _)| trace.events_of_kind(id) > 0) {
        let (events, place) = (trace.events_of_kind(id), id.index() as u64);
        trace.diagnostics().report(WarningKind::UndecodedEvents, events, place, |events| {
            format!(
                "no schema describes {}, shown as bytes; `tracewalk info --verify` says what would decode them",
                counted(events, "event")
            )
        });
        if descriptions[kind.key.index()].is_guess {
            let example = format!("{} version {}", printable(kind.name()), kind.version.unwrap_or(0));
            trace.diagnostics().report(WarningKind::UnknownVersion, events, place, move |events| {
                format!(
                    "the version of {} is unknown (first {example}); the fields shown beside the bytes are \
                     those of the nearest known version, and may be wrong",
                    counted(events, "event")
                )
            });
        }
    }
}
