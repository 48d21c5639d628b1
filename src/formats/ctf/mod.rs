//! The Common Trace Format, versions 1.8 and 2, as LTTng, barectf, Zephyr and perf write it.
//!
//! A trace is a `folder` of binary streams whose layout its `metadata` declares, in `tsdl` or `json`.
//! Both are parsed into one `model` and `compile`d into a `schema` of `program`s for one `machine`.
//! Loading skims each `stream`, `merge`s their events, and finds their `kinds` and `tasks`.
//! Payloads and `pairing` wait in the `source` until they are asked for.

mod compile;
mod conventions;
mod cursor;
mod damage;
mod folder;
mod json;
mod kinds;
mod machine;
mod merge;
mod metadata;
mod model;
mod pairing;
mod program;
mod schedule;
mod schema;
mod show;
mod source;
mod stream;
mod tasks;
#[cfg(test)]
mod tests;
mod thread_hint;
mod tsdl;

use self::folder::{METADATA, TraceFolder};
use self::merge::Merged;
use self::model::Dialect;
use self::schema::{PACKET_MAGIC, Schema};
use self::source::{CtfSource, Index};
use self::stream::Stream;
use crate::import::{Format, Imported, Importer, LoadError, Loader, Request, TraceFile};
use crate::support::units::{self, counted};
use crate::trace::{Diagnostics, WarningKind};

pub(super) const FORMAT: Format = Format {
    name: "ctf",
    description: "CTF",
    endings: &[],
    how_to_record_stacks: "none are read from CTF, so sample with `perf record -g` and open the \
        output of `perf script`",
    sniff,
    loader: Loader::Folder { marker: METADATA, is_member, load },
};

/// How far into the metadata its first declaration may be.
const SNIFF_LEN: usize = 4_096;

/// The settings of a trace's environment that `info` shows, and under what name.
const FACTS: [(&str, &str); 5] = [
    ("hostname", "host"),
    ("sysname", "system"),
    ("kernel_release", "kernel"),
    ("tracer_name", "tracer"),
    ("trace_name", "session"),
];

fn sniff(metadata: &[u8]) -> bool {
    let head = &metadata[..metadata.len().min(SNIFF_LEN)];
    // The comment that should start TSDL is sometimes left out.
    metadata::sniff(head) || memchr::memmem::find(head, b":=").is_some()
}

/// Whether a file that starts like this is a trace's metadata or one of its streams.
fn is_member(head: &[u8]) -> bool {
    metadata::sniff(head)
        || [PACKET_MAGIC.to_le_bytes(), PACKET_MAGIC.to_be_bytes()].iter().any(|it| head.starts_with(it))
}

/// All folders are one part: a session's kernel and user traces tell of the same threads.
fn load(files: Vec<TraceFile>, request: &Request<'_>) -> Result<Vec<Imported>, LoadError> {
    let (folders, mut left_out) = folder::sort_out(files);
    let (mut importer, progress) = (Importer::default(), request.progress);
    let (mut schemas, mut streams, mut first_class, mut first_locator) = (Vec::new(), Vec::new(), 0, 0);
    for folder in folders {
        progress.check()?;
        match read_schema(&folder, &importer.diagnostics) {
            Ok(schema) => {
                for file in folder.streams {
                    let bits = file.input.len() * 8;
                    streams.push(Stream { file, trace: schemas.len(), first_class, first_locator });
                    first_locator += bits;
                }
                first_class += schema.events.len();
                schemas.push(schema);
            }
            Err(fault) => left_out.push(format!("{} is not valid CTF: {fault}", folder.name)),
        }
    }
    if let Some(first) = left_out.first().cloned() {
        if schemas.is_empty() {
            return Err(LoadError::Unreadable(first));
        }
        importer.diagnostics.report(WarningKind::UnreadableTrace, left_out.len() as u64, 0, move |count| {
            format!("left out {} that could not be read; {first}", counted(count, "path"))
        });
    }

    let Merged { mut events, hints, findings, chunks } = merge::merge(&streams, &schemas, progress)?;
    let classes = kinds::describe(&events.kinds, &schemas, &mut importer);
    let in_use = || classes.iter().flatten();
    if in_use().filter_map(|class| class.slice.as_deref()).any(conventions::is_interrupt) {
        importer.tasks.unknown_process();
    }
    let writers = tasks::track(&mut events, &hints, &streams, &schemas, &mut importer);
    damage::survey(&streams, &schemas, &findings, &mut importer);
    judge_clocks(&in_use().collect::<Vec<_>>(), &schemas, &mut importer);
    importer.facts = facts(&schemas, streams.len(), findings.iter().map(|it| it.packets.len()).sum());
    let indexes = findings.into_iter().zip(chunks).map(Index::new).collect();
    let source = CtfSource::new(streams, schemas, indexes, classes, request);
    Ok(vec![Imported::new(importer.finish(events, &writers), source)])
}

fn read_schema(folder: &TraceFolder, diagnostics: &Diagnostics) -> Result<Schema, String> {
    let (mut metadata, fault) = metadata::parse(&folder.metadata);
    for (name, clock) in &mut metadata.clocks {
        if clock.drop_absurd_offset() {
            let place = format!("the clock `{name:.60}` in {}", folder.name);
            diagnostics.report(WarningKind::ClockOffsetIgnored, 1, 0, move |_| {
                format!("the offset of {place} is over 292 years and is ignored, so the trace has no date")
            });
        }
    }
    let mut faults = Vec::from_iter(fault);
    let compiled = Schema::new(metadata, &mut faults);
    let Some(first) = faults.first().cloned() else { return compiled };
    let schema = compiled.ok().filter(|schema| !schema.events.is_empty()).ok_or_else(|| first.clone())?;
    let name = folder.name.clone();
    diagnostics.report(WarningKind::BadMetadata, faults.len() as u64, 0, move |count| {
        format!(
            "some events may be missing or misnamed for {} in the metadata; {name}: {first}",
            counted(count, "fault")
        )
    });
    Ok(schema)
}

/// Sets the wall clock, if the clocks of all events tell it.
fn judge_clocks(classes: &[&kinds::Class], schemas: &[Schema], importer: &mut Importer) {
    let is_unix_time = |class: &&&kinds::Class| {
        let schema = &schemas[class.trace];
        schema.streams[schema.events[class.event].stream].clock.is_unix_time
    };
    match classes.iter().filter(is_unix_time).count() {
        0 => {}
        count if count == classes.len() => importer.wall_clock = Some(0),
        _ => importer.diagnostics.report(WarningKind::UnrelatedClocks, 1, 0, |_| {
            "only some streams count from 1970, so times can't be compared between them".to_owned()
        }),
    }
}

fn facts(schemas: &[Schema], streams: usize, packets: usize) -> Vec<(String, String)> {
    let mut facts = Vec::new();
    let mut add = |name: &str, mut values: Vec<&str>| {
        values.sort_unstable();
        values.dedup();
        if !values.is_empty() {
            facts.push((name.to_owned(), values.join(", ")));
        }
    };
    let version = |schema: &Schema| if schema.metadata.dialect == Dialect::Tsdl { "1.8" } else { "2" };
    add("CTF version", schemas.iter().map(version).collect());
    for (key, name) in FACTS {
        add(name, schemas.iter().filter_map(|schema| schema.metadata.setting(key)).collect());
    }
    add("stream files", vec![&units::count(streams as u64)]);
    add("packets", vec![&units::count(packets as u64)]);
    facts
}
