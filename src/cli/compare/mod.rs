//! `tracewalk compare`.

mod measure;
mod report;
mod runs;

use std::path::PathBuf;

use clap::ValueHint;

use self::report::Report;
use super::args::ProcessChoice;
use super::context::Context;
use super::messages::{self, Exit};
use crate::analysis::compare::{self, Budget};

/// Compare two builds over one or many runs each: what got slower, and why
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk compare --base old.etl --candidate new.etl\n  \
    tracewalk compare --base main/*.etl --candidate pr/*.etl --budget 'XAML=5%' --format markdown")]
pub(super) struct Compare {
    /// Traces of the old build. Each launch in them is a run
    #[arg(long, required = true, num_args = 1.., value_name = "FILE", value_hint = ValueHint::AnyPath)]
    base: Vec<PathBuf>,
    /// Traces of the new build
    #[arg(long, required = true, num_args = 1.., value_name = "FILE", value_hint = ValueHint::AnyPath)]
    candidate: Vec<PathBuf>,
    #[command(flatten)]
    choice: ProcessChoice,
    /// Exit 3 if a median grows by more than NAME=5% or NAME=+20ms, is over NAME=400ms, or is missing
    /// (repeatable)
    #[arg(long, value_name = "NAME=LIMIT")]
    budget: Vec<Budget>,
}

impl Compare {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let runs = runs::read(context, [&self.base, &self.candidate], self.choice.process.as_deref())?;
        let mut changes = Vec::new();
        for family in [&runs.regions, &runs.slices] {
            let [base, candidate] = family.each_ref().map(|side| side.iter().collect::<Vec<_>>());
            changes.extend(compare::compare(&base, &candidate));
        }
        if changes.is_empty() {
            messages::warn("there is nothing to compare: no run has a region or a closed slice");
        }
        let breaches: Vec<_> =
            self.budget.iter().map(|budget| (budget, budget.breach(&changes, runs.attempts))).collect();
        let printed = Report { runs: &runs, changes: &changes, breaches: &breaches }.print(context.output);

        // A closed pipe must not hide a broken budget.
        let broken: Vec<String> = breaches
            .iter()
            .filter_map(|(budget, why)| Some(format!("budget {budget} is broken: {}", why.as_ref()?)))
            .collect();
        if !broken.is_empty() {
            return Err(Exit::OverBudget(broken.join("; ")).into());
        }
        printed?;
        if runs.has_failed_file { Err(Exit::AlreadyReported.into()) } else { Ok(()) }
    }
}
