//! `tracewalk slices`.

use std::io;

use super::args::{Selection, TraceFiles};
use super::context::Context;
use super::messages;
use super::narrowing::Narrowing;
use super::output::{Cell, Column, Output};
use crate::analysis::extract::Extract;
use crate::analysis::summary::{self, SliceGrouping, SliceStats, Summed};
use crate::query::FieldName;
use crate::support::units::counted;
use crate::trace::{SliceId, Trace};

/// List slices (a start with its stop), or sum them up by name
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk slices launch.etl -q 'Duration > 10ms'\n  \
    tracewalk slices launch.etl -q 'EventName Equals ParseXaml' --summary --group-by URI")]
pub(super) struct Slices {
    #[command(flatten)]
    trace: TraceFiles,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    narrowing: Narrowing,
    /// One row per name, with count, sum, self time and percentiles
    #[arg(long)]
    summary: bool,
    /// Split each name of the summary by this payload field or query field
    #[arg(long, value_name = "FIELD", requires = "summary")]
    group_by: Option<FieldName>,
    /// Make one row of names that differ only in their numbers
    #[arg(long, requires = "summary")]
    fold_numbers: bool,
    /// Group by this pattern's first capture in the name, or in the value of --group-by
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, requires = "summary")]
    extract: Option<Extract>,
}

impl Slices {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let selector = self.selection.check_with(context, &self.narrowing)?;
        let selector = selector.with_regions_if(self.group_by.iter().any(FieldName::uses_regions))?;
        let grouping = SliceGrouping {
            by: self.group_by.clone(),
            extract: self.extract.clone(),
            fold_numbers: self.fold_numbers,
        };
        context.with_trace(&self.trace.files, |trace| {
            let selected = selector.apply(trace)?;
            if !self.summary {
                return Ok(print_slices(trace, &selected.slices()?, context.output)?);
            }
            let listed = (!selected.scope.is_everything()).then(|| selected.slices()).transpose()?;
            let chosen = listed.as_deref().map_or(Summed::All, Summed::Listed);
            let stats = messages::with_progress(|progress| {
                progress.start("pairing slices", 0);
                summary::summarize_by(trace, chosen, &grouping, &selected.regions, progress)
            })?;
            grouping.caveat(trace, &stats).iter().for_each(messages::warn);
            let unclosed = chosen.count(trace.timeline()) - stats.iter().map(|row| row.count).sum::<usize>();
            if unclosed > 0 && context.output.format.is_for_people() {
                messages::warn(format_args!(
                    "{} with no end, left out of the summary",
                    counted(unclosed as u64, "slice")
                ));
            }
            Ok(print_summary(trace, &stats, grouping.by.is_some(), context.output)?)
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
    output.print_list(
        COLUMNS,
        slices.len(),
        || (),
        |(), piece, rows| {
            for slice in slices[piece].iter().map(|&id| &timeline[id]) {
                let (name, thread) = (&timeline[slice.name], &trace[trace.thread_of(slice.begin)]);
                rows.push(&[
                    Cell::Name(&name.text),
                    trace[name.provider].name.as_str().into(),
                    Cell::Id(&trace[thread.process].pid),
                    Cell::Id(&thread.tid),
                    Cell::Time(slice.span.start),
                    slice.duration().map(Cell::Duration).into(),
                    slice.duration().map(|_| Cell::Duration(slice.self_ns)).into(),
                    Cell::Number(slice.depth.into()),
                ]);
            }
        },
    )
}

fn print_summary(trace: &Trace, stats: &[SliceStats], is_split: bool, output: Output) -> io::Result<()> {
    let columns = [
        Column::new("name", "name"),
        Column::new("provider", "provider"),
        Column::new("count", "count"),
        Column::new("total_ns", "sum"),
        Column::new("self_ns", "self sum"),
        Column::new("min_ns", "min"),
        Column::new("mean_ns", "mean"),
        Column::new("p50_ns", "p50"),
        Column::new("p95_ns", "p95"),
        Column::new("max_ns", "max"),
        Column::new("group", "group").hidden_if(!is_split || stats.iter().all(|row| row.group.is_none())),
    ];
    output.print_list(
        &columns,
        stats.len(),
        || (),
        |(), piece, rows| {
            for row in &stats[piece] {
                let name = &trace.timeline()[row.name];
                let mut cells = vec![
                    Cell::Name(row.title(trace.timeline())),
                    trace[name.provider].name.as_str().into(),
                    Cell::Count(row.count as u64),
                ];
                cells.extend(
                    [row.total, row.self_total, row.min, row.mean, row.p50, row.p95, row.max]
                        .map(Cell::Duration),
                );
                cells.push(row.group.as_deref().map(Cell::Name).into());
                rows.push(&cells);
            }
        },
    )
}
