//! Parquet tables of events, slices and regions, for questions about many traces at once.

mod table;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use self::table::Column;
use super::excerpt::{Excerpt, PlacedRegion};
use crate::support::files::{self, Output};
use crate::support::progress::Progress;
use crate::trace::{EventId, Fields, OsId, ProcessId, Slice, SpanSet, Thread, Trace};

/// How much of a trace's name goes into the names of its files.
const STEM_LENGTH: usize = 80;

/// Where one trace's tables go, and what their rows call it.
pub(crate) struct Tables {
    name: String,
    id: String,
    /// Of events, slices and regions.
    pub(crate) paths: [PathBuf; 3],
}

impl Tables {
    /// Tables of the same `identity` replace one another. Others can share a folder, whatever their names.
    pub(crate) fn new(folder: &Path, name: &str, identity: &[u8]) -> Self {
        let fnv = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let id = format!("{:016x}", identity.iter().fold(0xcbf2_9ce4_8422_2325, fnv));
        // Spark passes over files that start with `.` or `_`, and reads some other signs as a glob.
        let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let stem: String = words.flat_map(|word| word.chars().chain(['-'])).take(STEM_LENGTH).collect();
        let paths =
            ["events", "slices", "regions"].map(|table| folder.join(format!("{stem}{id}.{table}.parquet")));
        Self { name: name.to_owned(), id, paths }
    }

    /// Writes all three, or none.
    pub(crate) fn write(&self, excerpt: &Excerpt<'_>, progress: &Progress) -> io::Result<()> {
        let [events, slices, regions] = self.paths.each_ref().map(|path| Output::create(path));
        let (mut events, mut slices, mut regions) = (events?, slices?, regions?);
        progress.start("writing", (excerpt.chosen.len() + excerpt.slices().count()) as u64);
        self.write_events(excerpt, &mut events.writer, progress)?;
        self.write_slices(excerpt, &mut slices.writer, progress)?;
        self.write_regions(excerpt, &mut regions.writer, progress)?;
        files::finish_together(vec![events, slices, regions])
    }

    fn write_events(
        &self,
        excerpt: &Excerpt<'_>,
        out: &mut (dyn Write + Send),
        progress: &Progress,
    ) -> io::Result<()> {
        let trace = excerpt.trace;
        let kind = |event: EventId| &trace[trace.kind_of(event)];
        let mut columns = self.leading_columns(trace, |event| trace.process_of(event));
        columns.extend(thread_columns(|event| &trace[trace.thread_of(event)]));
        columns.extend([
            Column::integer("time_ns", |event| Some(trace.time(event))),
            Column::text("provider", |event| Some(&trace[kind(event).provider].name)),
            Column::written("provider_guid", |event, _, out| {
                write!(out, "{}", trace[kind(event).provider].guid?).ok()
            }),
            Column::text("event", |event| Some(kind(event).name())),
            Column::text("base_name", |event| Some(kind(event).base_name())),
            Column::integer("id", |event| kind(event).id?.try_into().ok()),
            Column::integer("level", |event| kind(event).level.map(i64::from)),
            Column::integer("opcode", |event| kind(event).opcode.map(i64::from)),
            Column::written("fields", |event, payloads, out| json(payloads.of_event(event), out)),
        ]);
        table::write(trace, &columns, excerpt.chosen.iter(), out, progress)
    }

    fn write_slices(
        &self,
        excerpt: &Excerpt<'_>,
        out: &mut (dyn Write + Send),
        progress: &Progress,
    ) -> io::Result<()> {
        let (trace, timeline) = (excerpt.trace, excerpt.trace.timeline());
        let mut columns = self.leading_columns(trace, |slice: &Slice| trace.process_of(slice.begin));
        columns.extend(thread_columns(|slice: &Slice| &trace[trace.thread_of(slice.begin)]));
        columns.extend([
            Column::text("name", |slice: &Slice| Some(&timeline[slice.name].text)),
            Column::text("provider", |slice: &Slice| Some(&trace[timeline[slice.name].provider].name)),
            Column::integer("start_ns", |slice: &Slice| Some(slice.span.start)),
            Column::integer("duration_ns", Slice::duration),
            Column::integer("self_ns", |slice: &Slice| slice.end.map(|_| slice.self_ns)),
            Column::integer("depth", |slice: &Slice| Some(slice.depth.into())),
            Column::written("fields", |slice, payloads, out| json(payloads.of_slice(slice), out)),
        ]);
        table::write(trace, &columns, excerpt.slices().map(|(_, slice)| slice), out, progress)
    }

    fn write_regions(
        &self,
        excerpt: &Excerpt<'_>,
        out: &mut (dyn Write + Send),
        progress: &Progress,
    ) -> io::Result<()> {
        type Row<'a> = &'a PlacedRegion<'a>;
        let gaps: SpanSet = excerpt.trace.gaps().iter().copied().collect();
        let mut columns = self.leading_columns(excerpt.trace, |row: Row| row.process);
        columns.extend([
            Column::text("name", |row: Row| Some(&row.definition.name)),
            Column::text("label", |row: Row| row.region.label.as_deref()),
            Column::text("kind", |row: Row| Some(row.definition.kind.as_str())),
            Column::integer("start_ns", |row: Row| Some(row.region.span.start)),
            Column::integer("end_ns", |row: Row| Some(row.region.span.end)),
            Column::integer("duration_ns", |row: Row| Some(row.region.span.duration())),
            Column::integer("gaps", |row: Row| gaps.within(row.region.span).count().try_into().ok()),
        ]);
        table::write(excerpt.trace, &columns, excerpt.regions.iter(), out, progress)
    }

    /// Those that every table has, and that join them.
    fn leading_columns<'a, R>(
        &'a self,
        trace: &'a Trace,
        process: impl Fn(R) -> ProcessId + Copy + Sync + 'a,
    ) -> Vec<Column<'a, R>> {
        vec![
            Column::text("trace", |_| Some(&self.name)),
            Column::text("trace_id", |_| Some(&self.id)),
            Column::integer("process_id", move |row| process(row).index().try_into().ok()),
            Column::integer("pid", move |row| number(&trace[process(row)].pid)),
            Column::text("process", move |row| {
                let process = &trace[process(row)];
                process.name.as_deref().or(word(&process.pid))
            }),
        ]
    }
}

fn thread_columns<'a, R>(thread: impl Fn(R) -> &'a Thread + Copy + Sync + 'a) -> [Column<'a, R>; 2] {
    let name = |thread: &'a Thread| thread.name.as_deref().or(word(&thread.tid));
    [
        Column::integer("tid", move |row| number(&thread(row).tid)),
        Column::text("thread", move |row| name(thread(row))),
    ]
}

fn number(id: &OsId) -> Option<i64> {
    if let OsId::Number(id) = *id { id.try_into().ok() } else { None }
}

fn word(id: &OsId) -> Option<&str> {
    if let OsId::Text(id) = id { Some(id) } else { None }
}

fn json(fields: &Fields, out: &mut Vec<u8>) -> Option<()> {
    serde_json::to_writer(out, fields).ok()
}
