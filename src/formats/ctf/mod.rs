//! The Common Trace Format, versions 1.8 and 2, as LTTng, barectf, Zephyr and perf write it.
//!
//! A trace is a `folder` of binary streams whose layout its `metadata` declares, in `tsdl` or `json`.
//! Both are parsed into one `model` and `compile`d into a `schema` of `program`s for one `machine`.
//! Loading skims each `stream`, `merge`s their events, and finds their `kinds` and `identity`.
//! Payloads and `pairing` wait in the `source` until they are asked for.

mod clue;
mod compile;
mod conventions;
mod cursor;
mod damage;
mod folder;
mod identity;
mod json;
mod kinds;
mod machine;
mod merge;
mod metadata;
mod model;
mod pairing;
mod program;
mod schema;
mod show;
mod source;
mod stream;
#[cfg(test)]
mod tests;
mod tsdl;

use std::path::Path;

use self::folder::TraceFolder;
use self::merge::Merged;
use self::model::Dialect;
use self::schema::{PACKET_MAGIC, Schema};
use self::source::{CtfSource, Index};
use self::stream::Stream;
use super::LoadError;
use crate::support::progress::Progress;
use crate::support::units::{self, counted};
use crate::trace::{Diagnostics, Nanos, Trace, TraceParts};

/// The settings of a trace's environment that `info` shows, and under what name.
const FACTS: [(&str, &str); 5] = [
    ("hostname", "host"),
    ("sysname", "system"),
    ("kernel_release", "kernel"),
    ("tracer_name", "tracer"),
    ("trace_name", "session"),
];

/// Whether a file that starts like this is a trace's metadata or one of its streams.
pub(super) fn is_part(head: &[u8]) -> bool {
    metadata::sniff(head)
        || [PACKET_MAGIC.to_le_bytes(), PACKET_MAGIC.to_be_bytes()].iter().any(|it| head.starts_with(it))
}

/// The folder of the trace that `file` lies in, if it does.
pub(super) fn folder_of(file: &Path) -> Option<&Path> {
    let parent = file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    (file.is_file() && folder::holds_trace(parent).ok()?).then_some(parent)
}

/// Loads all traces in and under a folder as one; `None` if there are none.
pub(super) fn load_folder(root: &Path, progress: &Progress) -> Result<Option<Trace>, LoadError> {
    let found = folder::search(root, progress)?;
    if found.traces.is_empty() && found.faults.is_empty() {
        return Ok(None);
    }
    load(found.traces, found.faults, progress).map(Some)
}

/// `left_out` names what the search could not read.
fn load(
    folders: Vec<TraceFolder>,
    mut left_out: Vec<String>,
    progress: &Progress,
) -> Result<Trace, LoadError> {
    let mut parts = TraceParts { format: "ctf", ..TraceParts::default() };
    let (mut schemas, mut streams, mut first_class, mut first_locator) = (Vec::new(), Vec::new(), 0, 0);
    for folder in folders {
        progress.check()?;
        match read_schema(&folder, &parts.diagnostics) {
            Ok(schema) => {
                for file in folder.streams {
                    let bits = file.len * 8;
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
        parts.diagnostics.report("unreadable_trace", left_out.len() as u64, 0, move |count| {
            format!("left out {} that could not be read; {first}", counted(count, "path"))
        });
    }

    let Merged { events, clues, findings, chunks } = merge::merge(&streams, &schemas, progress)?;
    parts.events = events;
    let classes = kinds::assign(&mut parts, &schemas);
    let has_interrupts = classes.iter().filter_map(|it| it.slice.as_deref()).any(conventions::is_interrupt);
    let unknown_process = identity::assign(&mut parts, &clues, &streams, &schemas, has_interrupts);
    damage::survey(&streams, &schemas, &findings, &mut parts);
    judge_clocks(&classes, &schemas, &mut parts);
    parts.facts = facts(&schemas, streams.len(), findings.iter().map(|it| it.packets.len()).sum());
    let indexes = findings.into_iter().zip(chunks).map(Index::new).collect();
    Ok(Trace::new(parts, Box::new(CtfSource::new(streams, schemas, indexes, classes, unknown_process))))
}

fn read_schema(folder: &TraceFolder, diagnostics: &Diagnostics) -> Result<Schema, String> {
    let (metadata, fault) = metadata::parse(&folder.metadata);
    let mut faults = Vec::from_iter(fault);
    let compiled = Schema::new(metadata, &mut faults);
    let Some(first) = faults.first().cloned() else { return compiled };
    let schema = compiled.ok().filter(|schema| !schema.events.is_empty()).ok_or_else(|| first.clone())?;
    let name = folder.name.clone();
    diagnostics.report("bad_metadata", faults.len() as u64, 0, move |count| {
        format!("some events can't be read for {} in the metadata; {name}: {first}", counted(count, "fault"))
    });
    Ok(schema)
}

/// Sets the wall clock, if the clocks of all events tell it.
fn judge_clocks(classes: &[kinds::Class], schemas: &[Schema], parts: &mut TraceParts) {
    let is_unix_time = |class: &&kinds::Class| {
        let schema = &schemas[class.trace];
        schema.streams[schema.events[class.event].stream].clock.is_unix_time
    };
    match classes.iter().filter(is_unix_time).count() {
        0 => {}
        count if count == classes.len() => parts.wall_clock = Some(0),
        _ => parts.diagnostics.report("unrelated_clocks", 1, 0, |_| {
            "only some streams count from 1970, so times can't be compared between them".to_owned()
        }),
    }
    let times = &parts.events.times;
    if times.first() == Some(&Nanos::MIN) || times.last() == Some(&Nanos::MAX) {
        parts.diagnostics.report("time_out_of_range", 1, 0, |_| {
            "some times lie over 292 years from their clock's origin, and are shown as that limit".to_owned()
        });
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
