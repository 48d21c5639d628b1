//! `tracewalk providers`.

use std::io;

use super::args::{Selection, TraceFiles};
use super::breakdown::WindowFinder;
use super::context::Context;
use super::messages::{self, Exit};
use super::narrowing::Narrowing;
use super::output::{Cell, Column, Output};
use crate::analysis::pick;
use crate::analysis::shares::{self, Share};
use crate::analysis::window::Window;
use crate::trace::{Nanos, Process, Trace};

/// Show whose work fills a region, by provider or by event name
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk providers launch.etl --region 'Native Bring-up'\n  \
    tracewalk providers launch.etl --region XAML --provider Microsoft-Windows-XAML")]
pub(super) struct Providers {
    #[command(flatten)]
    trace: TraceFiles,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Whether to list the work of other processes too [default: in a region that is not ProcessDependent]
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    others: Option<bool>,
    /// List the event names of this provider, given by name or GUID
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
}

impl Providers {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        if !self.narrowing.has_time() {
            return Err(Exit::Usage(
                "say which time to break down, with --region, --during, --slice, --from or --to".to_owned(),
            )
            .into());
        }
        let finder = WindowFinder::new(context, &self.selection, &self.narrowing)?;
        context.with_trace(&self.trace.files, |trace| {
            let providers =
                self.provider.as_deref().map(|wanted| pick::providers(trace, wanted)).transpose()?;
            let windows = finder.find(trace)?;
            let tables = messages::with_progress(|progress| -> anyhow::Result<Vec<_>> {
                let break_down = |mut window: Window| {
                    window.with_other_processes = self.others.unwrap_or(window.with_other_processes);
                    let shares = match &providers {
                        Some(providers) => shares::by_name(trace, &window, providers, progress)?,
                        None => shares::by_provider(trace, &window, progress)?,
                    };
                    Ok((window, shares))
                };
                windows.into_iter().map(break_down).collect()
            })?;
            Ok(self.print(trace, &tables, context.output)?)
        })
    }

    fn print(&self, trace: &Trace, tables: &[(Window, Vec<Share>)], output: Output) -> io::Result<()> {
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
            for (window, shares) in tables {
                let mut push =
                    |provider: &str, name: Option<&str>, process: &Process, events, busy: Nanos| {
                        let mut cells = vec![provider.into()];
                        cells.extend(name.map(Cell::from));
                        cells.extend([
                            Cell::Id(&process.pid),
                            process.name.as_deref().into(),
                            Cell::Count(events),
                        ]);
                        cells.extend([Cell::Duration(busy), Cell::Percent(window.percent(busy))]);
                        rows.push(&cells);
                    };
                let own = shares.partition_point(|share| share.process == window.process);
                for (part, is_own) in [(&shares[..own], true), (&shares[own..], false)] {
                    for share in part {
                        let (provider, process) = (&trace[share.provider].name, &trace[share.process]);
                        push(provider, share.name.as_deref(), process, share.events, share.busy.total());
                    }
                    if is_own && !by_name {
                        push(
                            shares::UNEXPLAINED,
                            None,
                            &trace[window.process],
                            0,
                            shares::unexplained(window, shares).total(),
                        );
                    }
                }
            }
        })
    }
}
