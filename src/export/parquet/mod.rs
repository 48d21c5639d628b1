//! Parquet tables of events, slices, regions, samples and stacks, for questions about many traces at once.

mod dictionary;
mod pages;
mod payload_json;
mod table;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use self::payload_json::PayloadJson;
use self::table::{Column, ROWS_PER_GROUP, Section};
use super::excerpt::{Excerpt, PlacedRegion};
use super::stacks;
use crate::support::files::{self, Output};
use crate::support::parallel;
use crate::support::progress::Progress;
use crate::trace::{EventId, OsId, ProcessId, Sample, Slice, StackId, ThreadId, Trace};

/// How much of a trace's name goes into the names of its files.
const STEM_LENGTH: usize = 80;

/// Where one trace's tables go, and what their rows call it.
pub(crate) struct Tables {
    name: String,
    id: String,
    /// Of events, slices, regions, samples and stacks.
    pub(crate) paths: [PathBuf; 5],
}

impl Tables {
    /// Tables of the same `identity` replace one another. Others can share a folder, whatever their names.
    pub(crate) fn new(folder: &Path, name: &str, identity: &[u8]) -> Self {
        let fnv = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let id = format!("{:016x}", identity.iter().fold(0xcbf2_9ce4_8422_2325, fnv));
        // Spark passes over files that start with `.` or `_`, and reads some other signs as a glob.
        let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let stem: String = words.flat_map(|word| word.chars().chain(['-'])).take(STEM_LENGTH).collect();
        let paths = ["events", "slices", "regions", "samples", "stacks"]
            .map(|table| folder.join(format!("{stem}{id}.{table}.parquet")));
        Self { name: name.to_owned(), id, paths }
    }

    /// Writes all, or none.
    pub(crate) fn write(&self, excerpt: &Excerpt<'_>, progress: &Progress) -> io::Result<()> {
        let [events, slices, regions, samples, stacks] =
            self.paths.each_ref().map(|path| Output::create(path));
        let (mut events, mut slices, mut regions) = (events?, slices?, regions?);
        let (mut samples, mut stacks) = (samples?, stacks?);
        progress.start("writing", (excerpt.chosen.len() + excerpt.slices().count()) as u64);
        self.write_events_and_slices(excerpt, [&mut events.writer, &mut slices.writer], progress)?;
        self.write_regions(excerpt, &mut regions.writer, progress)?;
        self.write_samples(excerpt, &mut samples.writer, progress)?;
        self.write_stacks(excerpt, &mut stacks.writer, progress)?;
        files::finish_together(vec![events, slices, regions, samples, stacks])
    }

    /// A row group of events goes with the slices that start among them, which reuse their JSON.
    fn write_events_and_slices(
        &self,
        excerpt: &Excerpt<'_>,
        [events_out, slices_out]: [&mut (dyn Write + Send); 2],
        progress: &Progress,
    ) -> io::Result<()> {
        let trace = excerpt.trace;
        let sections = (self.event_sections(trace), self.slice_sections(trace));
        let (event_encoder, mut events_file) = table::create(&sections.0, events_out)?;
        let (slice_encoder, mut slices_file) = table::create(&sections.1, slices_out)?;
        let (mut events, mut slices) =
            (excerpt.chosen.iter().peekable(), excerpt.slices().map(|(_, slice)| slice).peekable());
        let next_groups = || {
            let of_events: Vec<_> = events.by_ref().take(ROWS_PER_GROUP).collect();
            let until = events.peek().map(|&next| trace.time(next));
            let due =
                std::iter::from_fn(|| slices.next_if(|it| until.is_none_or(|until| it.span.start < until)));
            let of_slices: Vec<_> = due.take(ROWS_PER_GROUP).collect();
            (of_events.len() + of_slices.len() > 0).then_some((of_events, of_slices))
        };
        parallel::in_order(
            std::iter::from_fn(next_groups),
            || PayloadJson::new(trace),
            |json, (events, slices)| {
                events.first().into_iter().for_each(|&first| json.start_at(first));
                (event_encoder.group(&events, json), slice_encoder.group(&slices, json))
            },
            |_, (events, slices)| {
                events_file.append(events?, progress)?;
                slices_file.append(slices?, progress)
            },
        )?;
        events_file.close()?;
        slices_file.close()
    }

    fn event_sections<'a>(&'a self, trace: &'a Trace) -> [Section<'a, EventId>; 5] {
        let kind = move |event: EventId| &trace[trace.kind_of(event)];
        let of_kind = vec![
            Column::text("provider", move |event| Some(&trace[kind(event).provider].name)),
            Column::written("provider_guid", move |event, out| {
                write!(out, "{}", trace[kind(event).provider].guid?).ok()
            }),
            Column::text("event", move |event| Some(kind(event).name())),
            Column::text("base_name", move |event| Some(kind(event).base_name())),
            Column::integer("id", move |event| kind(event).id?.try_into().ok()),
            Column::integer("level", move |event| kind(event).level.map(i64::from)),
            Column::integer("opcode", move |event| kind(event).opcode.map(i64::from)),
        ];
        let stack = move |event: EventId| trace.stacks().of_event(event);
        [
            self.thread_section(trace, |event| trace.thread_of(event)),
            Section::by_row(vec![Column::integer("time_ns", |event| Some(trace.time(event)))]),
            Section::by_key(|event| trace.kind_of(event).index(), of_kind),
            Section::by_row(vec![Column::Json("fields", |json, event, out| json.write_event(event, out))]),
            Section::by_key(
                move |event| stack(event).map_or(0, |id| id.index() + 1),
                vec![Column::integer("stack_id", move |event| stack(event).map(stacks::id))],
            ),
        ]
    }

    fn slice_sections<'a>(&'a self, trace: &'a Trace) -> [Section<'a, &'a Slice>; 5] {
        let timeline = trace.timeline();
        let of_name = vec![
            Column::text("name", |slice: &Slice| Some(&timeline[slice.name].text)),
            Column::text("provider", |slice: &Slice| Some(&trace[timeline[slice.name].provider].name)),
        ];
        [
            self.thread_section(trace, |slice: &Slice| trace.thread_of(slice.begin)),
            Section::by_key(|slice: &Slice| slice.name.index(), of_name),
            Section::by_row(vec![
                Column::integer("start_ns", |slice: &Slice| Some(slice.span.start)),
                Column::integer("duration_ns", Slice::duration),
                Column::integer("self_ns", |slice: &Slice| slice.end.map(|_| slice.self_ns)),
            ]),
            Section::by_key(
                |slice: &Slice| slice.depth as usize,
                vec![Column::integer("depth", |slice: &Slice| Some(slice.depth.into()))],
            ),
            Section::by_row(vec![Column::Json("fields", |json, slice, out| json.write_slice(slice, out))]),
        ]
    }

    fn write_regions(
        &self,
        excerpt: &Excerpt<'_>,
        out: &mut (dyn Write + Send),
        progress: &Progress,
    ) -> io::Result<()> {
        type Row<'a> = &'a PlacedRegion<'a>;
        let gaps = excerpt.trace.gaps();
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
        table::write(excerpt.trace, &[Section::by_row(columns)], excerpt.regions.iter(), out, progress)
    }

    fn write_samples(
        &self,
        excerpt: &Excerpt<'_>,
        out: &mut (dyn Write + Send),
        progress: &Progress,
    ) -> io::Result<()> {
        let trace = excerpt.trace;
        let sections = [
            self.thread_section(trace, |sample: Sample| sample.thread),
            Section::by_row(vec![
                Column::integer("time_ns", |sample: Sample| Some(sample.time)),
                Column::integer("stack_id", |sample: Sample| sample.stack.map(stacks::id)),
            ]),
        ];
        table::write(trace, &sections, stacks::samples(excerpt), out, progress)
    }

    fn write_stacks(
        &self,
        excerpt: &Excerpt<'_>,
        out: &mut (dyn Write + Send),
        progress: &Progress,
    ) -> io::Result<()> {
        let trace = excerpt.trace;
        let function = |id: StackId| trace.frame_names().of_frame(trace.stacks()[id].frame);
        let section = Section::by_row(vec![
            Column::text("trace", |_| Some(&self.name)),
            Column::text("trace_id", |_| Some(&self.id)),
            Column::integer("stack_id", |id| Some(stacks::id(id))),
            Column::integer("parent_id", |id: StackId| trace.stacks()[id].parent.map(stacks::id)),
            Column::integer("depth", |id: StackId| Some(i64::from(trace.stacks()[id].depth) - 1)),
            Column::text("function", |id| Some(&function(id).name)),
            Column::text("module", |id| function(id).module.as_deref()),
        ]);
        table::write(trace, &[section], stacks::with_callers(excerpt).into_iter(), out, progress)
    }

    /// Those that every table of a process's rows has, and that join them.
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

    /// The leading columns, then the thread's.
    fn thread_section<'a, R>(
        &'a self,
        trace: &'a Trace,
        thread: impl Fn(R) -> ThreadId + Copy + Sync + 'a,
    ) -> Section<'a, R> {
        let mut columns = self.leading_columns(trace, move |row| trace[thread(row)].process);
        columns.extend([
            Column::integer("tid", move |row| number(&trace[thread(row)].tid)),
            Column::text("thread", move |row| {
                let thread = &trace[thread(row)];
                thread.name.as_deref().or(word(&thread.tid))
            }),
        ]);
        Section::by_key(move |row| thread(row).index(), columns)
    }
}

fn number(id: &OsId) -> Option<i64> {
    if let OsId::Number(id) = *id { id.try_into().ok() } else { None }
}

fn word(id: &OsId) -> Option<&str> {
    if let OsId::Text(id) = id { Some(id) } else { None }
}
