//! `tracewalk slices`.

use std::io;

use super::args::{Selection, TraceFile};
use super::context::Context;
use super::messages;
use super::output::{Cell, Column, Output};
use crate::analysis::summary::{self, SliceStats};
use crate::trace::{SliceId, Trace};

/// List slices (a start with its stop), or sum them up by name
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk slices launch.etl -q 'Duration > 10ms'\n  \
    tracewalk slices launch.etl -q 'EventName Equals ParseXaml' --summary --group-by URI")]
pub(super) struct Slices {
    #[command(flatten)]
    trace: TraceFile,
    #[command(flatten)]
    selection: Selection,
    /// One row a name, with count, total, self time and percentiles
    #[arg(long)]
    summary: bool,
    /// Split each name of the summary by this payload field
    #[arg(long, value_name = "FIELD", requires = "summary")]
    group_by: Option<String>,
}

impl Slices {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let selector = self.selection.check(context)?;
        context.with_trace(&self.trace.file, |trace| {
            let events = selector.select(trace)?;
            let all = trace.timeline().slices().iter().enumerate();
            let chosen =
                all.filter(|(_, slice)| summary::matches(slice, &events)).map(|(at, _)| SliceId::new(at));
            if !self.summary {
                return Ok(print_slices(trace, &chosen.collect::<Vec<_>>(), context.output)?);
            }
            let group_by = self.group_by.as_deref();
            let stats =
                messages::with_progress(|progress| summary::summarize(trace, chosen, group_by, progress))?;
            if let Some(field) = group_by.filter(|_| stats.iter().all(|row| row.group.is_none())) {
                messages::warn(format_args!("none of these slices has a field {field:?}"));
            }
            Ok(print_summary(trace, &stats, context.output)?)
        })
    }
}

fn print_slices(trace: &Trace, slices: &[SliceId], output: Output) -> io::Result<()> {
    const COLUMNS: &[Column] = &[
        Column::new("name", "name"),
        Column::new("provider", "provider"),
        Column::new("pid", "pid"),
        Column::new("tid", "tid"),
        Column::new("start_ns", "start"),
        Column::new("duration_ns", "duration"),
        Column::new("self_ns", "self"),
        Column::new("depth", "depth"),
    ];
    let timeline = trace.timeline();
    output.print_pieces(COLUMNS, &slices.chunks(4096).collect::<Vec<_>>(), |piece, rows| {
        for slice in piece.iter().map(|&id| &timeline[id]) {
            let (name, thread) = (&timeline[slice.name], &trace[trace.thread_of(slice.begin)]);
            rows.push(&[
                (*name.text).into(),
                trace[name.provider].name.as_str().into(),
                Cell::Id(&trace[thread.process].pid),
                Cell::Id(&thread.tid),
                Cell::Time(slice.span.start),
                slice.duration().map(Cell::Duration).into(),
                slice.duration().map(|_| Cell::Duration(slice.self_ns)).into(),
                Cell::Number(slice.depth.into()),
            ]);
        }
    })
}

fn print_summary(trace: &Trace, stats: &[SliceStats], output: Output) -> io::Result<()> {
    let columns = [
        Column::new("name", "name"),
        Column::new("provider", "provider"),
        Column::new("count", "count"),
        Column::new("total_ns", "total"),
        Column::new("self_ns", "self"),
        Column::new("min_ns", "min"),
        Column::new("mean_ns", "mean"),
        Column::new("p50_ns", "p50"),
        Column::new("p95_ns", "p95"),
        Column::new("max_ns", "max"),
        Column::new("group", "group").hidden_if(stats.iter().all(|row| row.group.is_none())),
    ];
    output.print_pieces(&columns, &stats.chunks(4096).collect::<Vec<_>>(), |piece, rows| {
        for row in *piece {
            let name = &trace.timeline()[row.name];
            let mut cells = vec![
                (*name.text).into(),
                trace[name.provider].name.as_str().into(),
                Cell::Count(row.slices.len() as u64),
            ];
            cells.extend(
                [row.total, row.self_total, row.min, row.mean, row.p50, row.p95, row.max].map(Cell::Duration),
            );
            cells.push(row.group.as_deref().into());
            rows.push(&cells);
        }
    })
}
