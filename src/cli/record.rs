//! `tracewalk record`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueHint;

use super::context::Context;
use super::messages::{self, Exit};
use super::output::{Cell, Column};
use super::profile::Capture;
use crate::record::{self, Recording, Series};
use crate::support::units;

const COLUMNS: &[Column] =
    &[Column::new("file", "file"), Column::new("events", "events"), Column::new("lost_events", "lost")];
const DURATION_WITH_APP: Duration = Duration::from_secs(10);

/// Record a launch with ETW (Windows, elevated)
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk record -o launch.etl                  start the app yourself, then press Ctrl-C\n  \
    tracewalk record -o base.etl --runs 10 --duration 5s -- Notes.exe")]
pub(super) struct Record {
    /// The file to write; with several runs, launch.etl stands for launch-1.etl and so on
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// Launch the app this many times, and end it after each
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// How long each run lasts, as in 5s or 2min [default: 10s with an app, else until Ctrl-C]
    #[arg(long, value_name = "T", value_parser = duration)]
    duration: Option<Duration>,
    #[command(flatten)]
    capture: Capture,
    /// The program to start, and its arguments
    #[arg(last = true, value_name = "APP")]
    app: Vec<OsString>,
}

impl Record {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        if self.runs > 1 && self.app.is_empty() {
            return Err(Exit::Usage("--runs needs an app to start, as in `-- Notes.exe`".to_owned()).into());
        }
        let limit = self.duration.or((!self.app.is_empty()).then_some(DURATION_WITH_APP));
        let mut host = record::this_machine()?;
        let series = Series {
            plan: self.capture.plan(context)?,
            output: self.output.clone(),
            runs: self.runs,
            duration: limit.unwrap_or(Duration::MAX),
            app: self.app.clone(),
        };
        let how_long = limit.map(|limit| format!(" for {limit:?}")).unwrap_or_default();
        let started = |file: &Path| {
            messages::status(format_args!("recording {}{how_long}; Ctrl-C stops", file.display()))
        };
        let mut rows = Vec::new();
        let outcome = series.record(
            &mut *host,
            started,
            |Recording { file, events, lost_events, warnings, .. }| {
                let file = file.display().to_string();
                warnings.iter().for_each(|warning| messages::warn(format_args!("{file}: {warning}")));
                rows.push([file.into(), Cell::Count(events), Cell::Count(lost_events)]);
            },
        );
        // The runs before one that failed are good.
        if !rows.is_empty() {
            context.output.print(COLUMNS, |out| rows.iter().for_each(|row| out.push(row)))?;
        }
        outcome
    }
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let nanos = units::parse_duration(text).and_then(|nanos| u64::try_from(nanos).ok());
    nanos
        .filter(|&nanos| nanos > 0)
        .map(Duration::from_nanos)
        .ok_or("expected a time above zero, as in 5s or 2min")
}
