//! `tracewalk events`.

use std::io::{self, Write};

use super::args::{Selection, TraceFile};
use super::context::Context;
use super::output::{Cell, Column, Output};
use crate::support::parallel;
use crate::trace::{EventSet, Fields, Trace};

const COLUMNS: &[Column] = &[
    Column::new("time_ns", "time"),
    Column::new("pid", "pid"),
    Column::new("tid", "tid"),
    Column::new("process", "process"),
    Column::new("provider", "provider"),
    Column::for_programs("provider_guid"),
    Column::new("event", "event"),
    Column::for_programs("base_name"),
    Column::for_programs("id"),
    Column::for_programs("level"),
    Column::for_programs("opcode"),
    Column::new("fields", "payload"),
    Column::for_programs("stack"),
    Column::for_programs("context"),
];

/// List events in time order, with their payloads
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk events launch.etl -q 'Level <= Warning' --format jsonl\n  \
    tracewalk events launch.etl -q 'Region Equals XAML And Duration > 2ms' --count")]
pub(super) struct Events {
    #[command(flatten)]
    trace: TraceFile,
    #[command(flatten)]
    selection: Selection,
    /// Print only how many there are
    #[arg(long)]
    count: bool,
    /// Stop after this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl Events {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let selector = self.selection.check(context)?;
        context.with_trace(&self.trace.file, |trace| {
            let events = selector.select(trace)?;
            let count = events.len().min(self.limit.unwrap_or(usize::MAX));
            if self.count {
                return Ok(writeln!(io::stdout(), "{count}")?);
            }
            Ok(print(trace, &events, count, context.output)?)
        })
    }
}

fn print(trace: &Trace, events: &EventSet, count: usize, output: Output) -> io::Result<()> {
    let guids: Vec<Option<String>> =
        trace.catalog().providers().map(|(_, it)| Some(it.guid?.to_string())).collect();
    let pieces: Vec<_> = parallel::pieces(0..count, 2048).collect();
    output.print_pieces(COLUMNS, &pieces, |piece, rows| {
        let (mut decoder, mut fields, mut context) = (trace.decoder(), Fields::default(), Fields::default());
        let first = events.nth(piece.start).map_or(0, |event| event.index());
        for event in events.iter_in(first..trace.len()).take(piece.len()) {
            let (kind, thread) = (&trace[trace.kind_of(event)], &trace[trace.thread_of(event)]);
            let process = &trace[thread.process];
            fields.clear();
            context.clear();
            decoder.fields(event, &mut fields);
            let mut stack = Vec::new();
            if !output.format.is_for_people() {
                decoder.context(event, &mut context);
                stack = decoder.stack(event);
            }
            rows.push(&[
                Cell::Time(trace.time(event)),
                Cell::Id(&process.pid),
                Cell::Id(&thread.tid),
                process.name.as_deref().into(),
                trace[kind.provider].name.as_str().into(),
                guids[kind.provider.index()].as_deref().into(),
                kind.name().into(),
                kind.base_name().into(),
                kind.id.map(Cell::Number).into(),
                kind.level.map(|level| Cell::Number(level.into())).into(),
                kind.opcode.map(|opcode| Cell::Number(opcode.into())).into(),
                Cell::Fields(&fields),
                if stack.is_empty() { Cell::Null } else { Cell::Texts(&stack) },
                Cell::Spread(&context),
            ]);
        }
    })
}
