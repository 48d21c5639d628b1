//! `tracewalk info`.

use std::io::{self, Write};

use serde_json::json;

use super::args::{Format, TraceFiles};
use super::context::Context;
use super::output::{Cell, Column, Output};
use crate::analysis::contents::{self, ProviderCount};
use crate::support::text::printable;
use crate::support::units;
use crate::trace::Trace;

/// Say what is in a trace, and what is wrong with it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracewalk info launch.etl --verify")]
pub(super) struct Info {
    #[command(flatten)]
    trace: TraceFiles,
    /// Decode every payload, and say what would decode the events that have no schema
    #[arg(long)]
    verify: bool,
}

impl Info {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        context.with_trace(&self.trace.files, |trace| {
            if self.verify {
                contents::verify(trace);
            }
            let providers = contents::providers(trace);
            if context.output.format.is_for_people() {
                Ok(self.print_for_people(trace, &providers, context.output)?)
            } else {
                Ok(print_row(trace, &providers, context.output)?)
            }
        })
    }

    fn print_for_people(&self, trace: &Trace, providers: &[ProviderCount], output: Output) -> io::Result<()> {
        let undecoded: u64 = providers.iter().map(|count| count.undecoded).sum();
        let facts = contents::facts(trace);
        if output.format == Format::Markdown {
            output.unordered().print(&[Column::for_people("trace"), Column::for_people("")], |rows| {
                facts.iter().for_each(|(name, value)| rows.push(&[(*name).into(), value.as_str().into()]));
            })?;
        } else {
            let width = facts.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
            for (name, value) in &facts {
                writeln!(io::stdout(), "{:width$}  {}", printable(name), printable(value))?;
            }
        }
        writeln!(io::stdout())?;
        let columns = [
            Column::for_people("events"),
            Column::for_people("undecoded").hidden_if(undecoded == 0),
            Column::for_people("provider"),
            Column::for_people("guid")
                .hidden_if(providers.iter().all(|it| trace[it.provider].guid.is_none())),
            Column::for_people("what would decode them").hidden_if(undecoded == 0 || !self.verify),
        ];
        output.print(&columns, |rows| {
            for count in providers {
                let provider = &trace[count.provider];
                rows.push(&[
                    Cell::Count(count.events),
                    Cell::Count(count.undecoded),
                    provider.name.as_str().into(),
                    provider.guid.map(|guid| guid.to_string()).into(),
                    count.remedy.unwrap_or_default().into(),
                ]);
            }
        })
    }
}

fn print_row(trace: &Trace, providers: &[ProviderCount], output: Output) -> io::Result<()> {
    let provider = |count: &ProviderCount| {
        json!({
            "name": trace[count.provider].name,
            "guid": trace[count.provider].guid.map(|guid| guid.to_string()),
            "events": count.events,
            "undecoded_events": count.undecoded,
            "remedy": count.remedy,
        })
    };
    let keys = [
        "format",
        "events",
        "span_ns",
        "lost_events",
        "undecoded_events",
        "providers",
        "warnings",
        "started",
        "facts",
    ];
    output.print(&keys.map(Column::for_programs), |rows| {
        rows.push(&[
            trace.format().into(),
            Cell::Count(trace.len() as u64),
            Cell::Duration(trace.span().duration()),
            Cell::Count(trace.lost_events()),
            Cell::Count(providers.iter().map(|count| count.undecoded).sum()),
            Cell::Json(providers.iter().map(provider).collect()),
            Cell::Json(json!(trace.diagnostics().warnings())),
            trace.wall_clock(0).and_then(units::utc).into(),
            Cell::Json(trace.facts().iter().cloned().collect()),
        ]);
    })
}
