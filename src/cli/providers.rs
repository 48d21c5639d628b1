//! `tracewalk providers`: Tracks 2 and 3.

use std::io;

use super::args::TraceFile;
use super::context::Context;
use super::messages;
use super::output::{Cell, Column, Output};
use super::region_choice::RegionChoice;
use crate::analysis::pick;
use crate::analysis::shares::{self, Scope, Share};
use crate::trace::{Nanos, Process, Trace};

/// Show whose work fills a region, by provider (Track 2) or by event name (Track 3)
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk providers launch.etl --region 'Native Bring-up'\n  \
    tracewalk providers launch.etl --region XAML --provider Microsoft-Windows-XAML")]
pub(super) struct Providers {
    #[command(flatten)]
    trace: TraceFile,
    #[command(flatten)]
    region: RegionChoice,
    /// List the event names of this provider, given by name or GUID
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
}

impl Providers {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let finder = self.region.check(context)?;
        context.with_trace(&self.trace.file, |trace| {
            let providers =
                self.provider.as_deref().map(|wanted| pick::providers(trace, wanted)).transpose()?;
            let tables = messages::with_progress(|progress| -> anyhow::Result<Vec<_>> {
                let break_down = |scope: Scope| {
                    let shares = match &providers {
                        Some(providers) => shares::by_name(trace, &scope, providers, progress)?,
                        None => shares::by_provider(trace, &scope, progress)?,
                    };
                    Ok((scope, shares))
                };
                finder.scopes(trace, progress)?.into_iter().map(break_down).collect()
            })?;
            Ok(self.print(trace, &tables, context.output)?)
        })
    }

    fn print(&self, trace: &Trace, tables: &[(Scope, Vec<Share>)], output: Output) -> io::Result<()> {
        let by_name = self.provider.is_some();
        let mut columns = vec![
            Column::new("provider", "provider").hidden_if(by_name),
            Column::new("pid", "pid"),
            Column::new("process", "process"),
            Column::new("events", "events"),
            Column::new("busy_ns", "busy"),
            Column::new("percent", "share"),
        ];
        columns.splice(1..1, by_name.then_some(Column::new("name", "name")));
        output.print(&columns, |rows| {
            for (scope, shares) in tables {
                let mut push =
                    |provider: &str, name: Option<&str>, process: &Process, events, busy: Nanos| {
                        let mut cells = vec![provider.into()];
                        cells.extend(name.map(Cell::from));
                        cells.extend([
                            Cell::Id(&process.pid),
                            process.name.as_deref().into(),
                            Cell::Count(events),
                        ]);
                        cells.extend([Cell::Duration(busy), Cell::Percent(scope.percent(busy))]);
                        rows.push(&cells);
                    };
                let own = shares.partition_point(|share| share.process == scope.process);
                for (part, is_own) in [(&shares[..own], true), (&shares[own..], false)] {
                    for share in part {
                        let (provider, process) = (&trace[share.provider].name, &trace[share.process]);
                        push(provider, share.name.as_deref(), process, share.events, share.busy.total());
                    }
                    if is_own && !by_name {
                        push(
                            shares::UNEXPLAINED,
                            None,
                            &trace[scope.process],
                            0,
                            shares::unexplained(scope, shares).total(),
                        );
                    }
                }
            }
        })
    }
}
