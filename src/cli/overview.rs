//! `tracewalk overview`.

use std::io;

use super::args::{Format, Selection, TraceFiles};
use super::context::Context;
use super::messages;
use super::narrowing::Narrowing;
use super::output::{Cell, Column};
use super::selection::scope_error;
use crate::analysis::overview::{OverviewRequest, Unit};
use crate::{export, formats};

pub(super) const USUAL_ROWS: usize = 10;

const COLUMNS: &[Column] = &[
    Column::new("section", "section"),
    Column::new("name", "name"),
    Column::new("detail", "detail"),
    Column::new("value", "value"),
    Column::for_programs("unit"),
    Column::new("percent", "share"),
];

/// Rank what a trace holds: errors, processes, functions, slices and events
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk overview firmware.svdat\n  \
    tracewalk overview app.etl --process Notes --rows 20")]
pub(super) struct Overview {
    #[command(flatten)]
    trace: TraceFiles,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    narrowing: Narrowing,
    /// How many rows each list has at most
    #[arg(long, value_name = "N", default_value_t = USUAL_ROWS)]
    rows: usize,
}

impl Overview {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let (selector, output) = (self.selection.check_with(context, &self.narrowing)?, context.output);
        // A mistake in a region file is told before the trace is read.
        context.regions()?;
        context.with_trace(&self.trace.files, |trace| {
            let selected = selector.apply(trace)?;
            let (scope, regions, launches) = (&selected.scope, &selected.regions, context.launches(trace)?);
            let found = messages::with_progress(|progress| {
                OverviewRequest { trace, launches, scope, regions, most_rows: self.rows, progress }
                    .build(|_| {})
            });
            let found = found.map_err(|error| scope_error(&self.selection, error))?;
            if output.format == Format::Table && !output.order.is_given() {
                let file = formats::title(&self.trace.files);
                return Ok(export::overview::write(&file, trace, &found, output.charset, &mut io::stdout())?);
            }
            Ok(output.print(COLUMNS, |rows| {
                for section in &found.sections {
                    for row in &section.rows {
                        rows.push(&[
                            section.key.into(),
                            Cell::Name(&row.name),
                            Some(row.detail.as_str()).filter(|detail| !detail.is_empty()).into(),
                            match section.unit {
                                Unit::Nanos => Cell::Duration(row.value.try_into().unwrap_or(i64::MAX)),
                                Unit::Samples | Unit::Events | Unit::Count => Cell::Count(row.value),
                            },
                            section.unit.name().into(),
                            row.percent.map(Cell::Percent).into(),
                        ]);
                    }
                }
            })?)
        })
    }
}
