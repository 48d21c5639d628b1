//! `tracewalk demo`.

use std::path::PathBuf;

use anyhow::Context as _;

use super::context::Context;
use super::output::{Cell, Column};
use super::signals::{self, Hangup};
use crate::demo::Scenario;
use crate::support::files;

/// Write a synthetic WinUI launch as an .etl file
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tracewalk demo -o fast.etl && tracewalk demo --slow -o slow.etl && tracewalk fast.etl slow.etl"
)]
pub(super) struct Demo {
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Make two stages of the launch slower
    #[arg(long)]
    slow: bool,
    /// Vary the timings by a few percent, as between runs
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Add background activity, up to about this many events in all
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    events: u64,
    /// Launch this many apps
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=5000))]
    apps: u32,
}

impl Demo {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let Self { slow, seed, events, apps, .. } = *self;
        signals::clean_up_on_exit(Hangup::Leave)?;
        let name = self.output.display().to_string();
        files::write_whole(&self.output, |out| Scenario { seed, slow, events, apps }.write(out))
            .context(name.clone())?;
        let written = std::fs::metadata(&self.output)?;
        // If the trace itself went to standard output, nothing may follow it.
        if written.is_file() {
            let columns = [
                Column::new("file", "file"),
                Column::new("bytes", "bytes"),
                Column::new("synthetic", "synthetic"),
            ];
            let row = [name.into(), Cell::Count(written.len()), Cell::Bool(true)];
            context.output.print(&columns, |rows| rows.push(&row))?;
        }
        Ok(())
    }
}
