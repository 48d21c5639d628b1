//! Makes a kind of each event class that occurs, and finds those that begin and end slices.

use foldhash::HashSet;

use super::conventions::{self, Edge};
use super::schema::{EventSchema, Schema};
use crate::import::Importer;
use crate::trace::{Catalog, Kind, KindKey, OPCODE_START, OPCODE_STOP, Role};

/// What the reader keeps of a kind.
pub(super) struct Class {
    pub(super) trace: usize,
    /// Its index in `Schema::events`.
    pub(super) event: usize,
    /// The name of the slice that it begins or ends.
    pub(super) slice: Option<String>,
}

/// A key is the number of an event class among those of all traces. Returns, by key, the classes in use.
pub(super) fn describe(keys: &[KindKey], schemas: &[Schema], importer: &mut Importer) -> Vec<Option<Class>> {
    let declared: Vec<(usize, usize)> = (schemas.iter().enumerate())
        .flat_map(|(trace, schema)| (0..schema.events.len()).map(move |event| (trace, event)))
        .collect();
    let names = schemas.iter().flat_map(|schema| &schema.metadata.events).map(|class| &class.name);
    let edges: HashSet<(Edge, String)> = names.filter_map(|name| conventions::edge(name)).collect();
    // `sched_process_exit` ends nothing, since no `sched_process_entry` is declared.
    let has_both = |(_, slice): &(Edge, String)| {
        [Edge::Begin, Edge::End].iter().all(|&edge| edges.contains(&(edge, slice.clone())))
    };
    let mut classes: Vec<Option<Class>> = declared.iter().map(|_| None).collect();
    for &key in keys {
        classes[key.index()].get_or_insert_with(|| {
            let (trace, event) = declared[key.index()];
            let (schema, compiled) = (&schemas[trace], &schemas[trace].events[event]);
            let (edge, slice) = conventions::edge(&schema.class(compiled).name).filter(has_both).unzip();
            let kind = kind(schema, compiled, edge, &mut importer.catalog);
            importer.add_kind(key, kind);
            Class { trace, event, slice }
        });
    }
    classes
}

fn kind(schema: &Schema, event: &EventSchema, edge: Option<Edge>, catalog: &mut Catalog) -> Kind {
    let class = schema.class(event);
    let provider = (class.name.split_once(':').map(|(provider, _)| provider))
        .or_else(|| schema.metadata.setting("domain").filter(|&domain| domain == "kernel"))
        .or(class.namespace.as_deref())
        .or_else(|| schema.metadata.setting("tracer_name"));
    let name = if class.name.is_empty() { &format!("event {}", class.id) } else { &class.name };
    let mut kind = Kind::new(catalog.provider(provider.unwrap_or("ctf"), None), name);
    kind.id = Some(class.id);
    kind.level = class.log_level.map(conventions::level);
    (kind.role, kind.opcode) = match edge {
        Some(Edge::Begin) => (Role::Begin, Some(OPCODE_START)),
        Some(Edge::End) => (Role::End, Some(OPCODE_STOP)),
        None if event.purpose.is_scheduling() => (Role::Scheduling, None),
        None => (Role::Instant, None),
    };
    kind
}
