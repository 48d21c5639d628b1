//! Prints a comparison. Programs get one row per region; people also get a summary, the main causes
//! and the budgets.

use std::cmp::Reverse;
use std::io;

use serde_json::json;

use super::measure::Evidence;
use super::runs::Runs;
use crate::analysis::compare::{Budget, By, Cause, Change, Side, Verdict};
use crate::cli::output::{Cell, Column, Output};
use crate::support::units::counted;
use crate::trace::Nanos;

/// A trace has thousands of slice names, and a pull request has room for few.
const SLICE_NAMES_SHOWN: usize = 25;
const ROWS_EXPLAINED: usize = 8;
const CAUSES_SHOWN: usize = 3;
/// A cause, or an unsure change, this many times smaller than the largest is not worth a line.
const MINOR: u64 = 10;

pub(super) struct Report<'a> {
    pub(super) runs: &'a Runs,
    pub(super) changes: &'a [Change],
    /// Each budget, and why it is broken if it is.
    pub(super) breaches: &'a [(&'a Budget, Option<String>)],
}

impl Report<'_> {
    pub(super) fn print(&self, output: Output) -> io::Result<()> {
        if !output.format.is_for_people() {
            return self.print_changes(&self.changes.iter().collect::<Vec<_>>(), output);
        }
        // A launch has its causes to say which slices changed.
        let is_launch = self.runs.evidence == Evidence::LaunchPhases;
        let regions = self.changes.partition_point(|change| change.by != By::Slice);
        let room = regions + if is_launch { 0 } else { SLICE_NAMES_SHOWN };
        let shown =
            self.changes.iter().enumerate().filter(|&(at, it)| {
                at < room || output.order.is_given() || self.is_over_budget(it).is_some()
            });
        let shown: Vec<&Change> = shown.map(|(_, change)| change).collect();
        let paragraph = |line: &str| output.print_line("").and_then(|()| output.print_line(line));
        output.print_line(&self.summary(if is_launch { &self.changes[..regions] } else { self.changes }))?;
        if !shown.is_empty() {
            output.print_line("")?;
            self.print_changes(&shown, output)?;
        }
        if let left_out @ 1.. = self.changes.len() - shown.len() {
            let names = counted(left_out as u64, "slice name");
            let which = if is_launch { "" } else { " with smaller changes" };
            paragraph(&format!("Not shown: {names}{which}. --format csv lists all."))?;
        }
        if shown.iter().any(|change| change.by == By::Marker) {
            paragraph("marker: timed from the start of the launch.")?;
        }
        if shown.iter().any(|change| change.verdict == Verdict::Unsure) {
            paragraph("unsure: too few runs to tell a change from chance.")?;
        }
        self.print_causes(&shown, output)?;
        self.breaches.iter().try_for_each(|(budget, why)| match why {
            Some(why) => paragraph(&format!("Budget {budget} is broken: {why}.")),
            None => paragraph(&format!("Budget {budget} holds.")),
        })
    }

    /// As in `Notes.exe, 10 base runs against 10 candidate runs: 2 slower, 2 same.`
    fn summary(&self, changes: &[Change]) -> String {
        let verdicts = [Verdict::Slower, Verdict::Faster, Verdict::Missing, Verdict::Unsure, Verdict::Same];
        let tally = verdicts.into_iter().filter_map(|verdict| {
            let rows = changes.iter().filter(|change| change.verdict == verdict).count();
            (rows > 0).then(|| format!("{rows} {}", verdict.as_str()))
        });
        let tally = tally.reduce(|tally, next| format!("{tally}, {next}"));
        let [base, candidate] = self.run_counts(changes.first().map_or(By::Slice, |first| first.by));
        format!(
            "{}, {} against {}: {}.",
            self.runs.program.as_deref().unwrap_or("Traces"),
            counted(base as u64, "base run"),
            counted(candidate as u64, "candidate run"),
            tally.as_deref().unwrap_or("nothing to compare"),
        )
    }

    fn run_counts(&self, by: By) -> [usize; 2] {
        if by == By::Slice { &self.runs.slices } else { &self.runs.regions }.each_ref().map(Vec::len)
    }

    fn subject(&self) -> &'static str {
        if self.changes.iter().any(|change| change.definition.is_some()) { "region" } else { "slice" }
    }

    /// `None` if no budget covers it.
    fn is_over_budget(&self, change: &Change) -> Option<bool> {
        let covering = self.breaches.iter().filter(|(budget, _)| budget.covers(change));
        covering.map(|(budget, _)| budget.breach_in(change, self.runs.attempts).is_some()).max()
    }

    fn print_changes(&self, changes: &[&Change], output: Output) -> io::Result<()> {
        let runs = |side: Option<Side>| side.map_or(0, |side| side.runs);
        let all_runs = self.run_counts(changes.first().map_or(By::Slice, |first| first.by));
        let in_every_run = changes.iter().all(|it| [it.base, it.candidate].map(runs) == all_runs);
        let columns = [
            Column::new("name", self.subject()),
            Column::for_people("by").hidden_if(changes.iter().all(|it| it.by == changes[0].by)),
            Column::new("base_runs", "base runs").hidden_if(in_every_run),
            Column::new("candidate_runs", "candidate runs").hidden_if(in_every_run),
            Column::new("base_median_ns", "base"),
            Column::new("base_iqr_ns", "IQR").hidden_if(all_runs[0] < 2),
            Column::new("candidate_median_ns", "candidate"),
            Column::new("candidate_iqr_ns", "IQR").hidden_if(all_runs[1] < 2),
            Column::new("delta_ns", "change"),
            Column::new("delta_percent", "%"),
            Column::for_programs("p_value"),
            Column::new("corrected_p_value", "p")
                .hidden_if(changes.iter().all(|it| it.corrected_p_value.is_none())),
            Column::new("verdict", "verdict"),
            Column::new("over_budget", "over budget").hidden_if(self.breaches.is_empty()),
            Column::new("overlaps_lost_data", "lost data").hidden_if(changes.iter().all(|it| !it.has_gap)),
            Column::for_programs("causes"),
            Column::for_programs("provider_causes"),
            Column::for_programs("by"),
            Column::for_programs("state_causes"),
            Column::for_programs("function_causes"),
        ];
        output.print(&columns, |rows| {
            for change in changes {
                let sides = [change.base, change.candidate];
                let mut cells = vec![change.name.as_str().into(), change.by.as_str().into()];
                cells.extend(sides.map(|side| Cell::Count(runs(side) as u64)));
                for side in sides {
                    cells.push(side.map(|side| Cell::Duration(side.median)).into());
                    cells.push(side.map(|side| Cell::Duration(side.iqr)).into());
                }
                cells.extend([
                    change.delta.map(Cell::Change).into(),
                    change.delta_percent.map(Cell::PercentChange).into(),
                    change.p_value.map(Cell::Probability).into(),
                    change.corrected_p_value.map(Cell::Probability).into(),
                    change.verdict.as_str().into(),
                    self.is_over_budget(change).map(Cell::Bool).into(),
                    Cell::Bool(change.has_gap),
                    causes_as_json(&change.causes),
                    causes_as_json(&change.provider_causes),
                    change.by.as_str().into(),
                    causes_as_json(&change.state_causes),
                    causes_as_json(&change.function_causes),
                ]);
                rows.push(&cells);
            }
        })
    }

    fn print_causes(&self, shown: &[&Change], output: Output) -> io::Result<()> {
        let size = |change: &Change| change.delta.map_or(0, Nanos::unsigned_abs);
        // What delays a marker is in the phases before it.
        let has_phases = shown.iter().any(|change| change.by == By::Region);
        let is_repeat = |change: &Change| has_phases && change.by == By::Marker;
        let largest = shown.iter().filter(|it| !is_repeat(it)).map(|change| size(change)).max().unwrap_or(0);
        let needs_cause = |change: &&&Change| {
            let has_changed = match change.verdict {
                _ if is_repeat(change) => false,
                Verdict::Slower | Verdict::Faster => true,
                Verdict::Unsure => size(change) >= largest / MINOR,
                Verdict::Same | Verdict::Missing => false,
            };
            !(change.causes.is_empty() && change.state_causes.is_empty() && change.function_causes.is_empty())
                && (has_changed || self.is_over_budget(change) == Some(true))
        };
        let mut explained: Vec<_> = shown.iter().filter(needs_cause).collect();
        explained.sort_by_key(|change| Reverse(size(change)));
        explained.truncate(ROWS_EXPLAINED);
        if explained.is_empty() {
            return Ok(());
        }
        output.print_line("")?;
        let columns = [self.subject(), "self time of", "name", "base", "candidate", "change"];
        output.unordered().print(&columns.map(Column::for_people), |rows| {
            for change in &explained {
                let mut title = change.name.as_str();
                for (kind, causes) in [
                    ("slice", &change.causes),
                    ("provider", &change.provider_causes),
                    ("state", &change.state_causes),
                    ("function", &change.function_causes),
                ] {
                    for cause in main_causes(causes) {
                        rows.push(&[
                            std::mem::take(&mut title).into(),
                            kind.into(),
                            cause.name.as_str().into(),
                            Cell::Duration(cause.base),
                            Cell::Duration(cause.candidate),
                            Cell::Change(cause.delta),
                        ]);
                    }
                }
            }
        })
    }
}

fn main_causes(causes: &[Cause]) -> impl Iterator<Item = &Cause> {
    let least = causes.first().map_or(0, |first| first.delta.unsigned_abs() / MINOR);
    causes.iter().take(CAUSES_SHOWN).filter(move |cause| cause.delta.unsigned_abs() >= least)
}

fn causes_as_json(causes: &[Cause]) -> Cell<'static> {
    let object = |it: &Cause| json!({ "name": it.name, "delta_ns": it.delta, "base_ns": it.base, "candidate_ns": it.candidate });
    Cell::Json(causes.iter().map(object).collect())
}
