//! `tracewalk launch`: the regions of one trace or a fleet of them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueHint;

use super::args::ProcessChoice;
use super::context::{Context, chosen_processes, load_regions};
use super::fleet;
use super::launch_summary::{Instance, LaunchSummary};
use super::messages::Exit;
use super::output::{Cell, Column, Output};
use crate::analysis::launches::Launches;
use crate::analysis::pick;
use crate::export::bars::Scale;
use crate::regions::{DefinitionId, Explanation, Mode, Region, RegionSet};
use crate::support::progress::Progress;
use crate::trace::{Process, Span, Trace};

const BAR_COLUMNS: usize = 32;

/// List the regions of a launch
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk launch launch.etl --process Notes\n  \
    tracewalk launch launch.etl --explain\n  \
    tracewalk launch runs/*.etl --all --format csv")]
pub(super) struct Launch {
    /// Traces. One that can't be read does not stop the others
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// Read the files as one trace, as the parts of one recording
    #[arg(long)]
    merge: bool,
    #[command(flatten)]
    choice: ProcessChoice,
    /// Every process that has a region
    #[arg(long, conflicts_with = "process")]
    all: bool,
    /// Only this region's instances
    #[arg(long, value_name = "NAME")]
    region: Option<String>,
    /// Give the numbers of Microsoft's XamlTimeline, with its faults on relaunches and reused pids
    #[arg(long)]
    reference: bool,
    /// Say why each region was or was not found, and what to do about it
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    summary: LaunchSummary,
}

/// What is kept of one process once its trace is closed.
struct Found {
    file: String,
    process: Process,
    /// From its first region to its last.
    window: Span,
    rows: Vec<Row>,
}

struct Row {
    definition: DefinitionId,
    region: Option<Region>,
    has_gap: bool,
    reason: Option<String>,
    remedy: Option<String>,
}

impl Launch {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let mode = if self.reference { Mode::Reference } else { Mode::PerInstance };
        let set = load_regions(&context.region_sources, mode)?;
        let only = self.region.as_ref().map(|name| pick::definitions(&set, name)).transpose()?;
        let answers =
            fleet::each_or_merged(context, &self.files, self.merge, |path, trace, progress, warnings| {
                let launches = Launches::detect(trace, Arc::clone(&set), mode, progress)?;
                let mut found = self.find(path, trace, &launches, context.output, progress, warnings)?;
                for process in &mut found {
                    process
                        .rows
                        .retain(|row| only.as_ref().is_none_or(|only| only.contains(&row.definition)));
                }
                Ok(found)
            });
        let failed = answers.iter().any(Option::is_none);
        if answers.iter().any(Option::is_some) {
            self.print(&answers.into_iter().flatten().flatten().collect::<Vec<_>>(), &set, context.output)?;
        }
        if failed { Err(Exit::AlreadyReported.into()) } else { Ok(()) }
    }

    fn find(
        &self,
        path: &Path,
        trace: &Trace,
        launches: &Launches,
        output: Output,
        progress: &Progress,
        warnings: &mut Vec<String>,
    ) -> anyhow::Result<Vec<Found>> {
        let wanted = self.choice.process.as_deref();
        let mut processes = match launches.all() {
            all @ [_, ..] if self.all => all.iter().map(|launch| launch.process).collect(),
            _ => chosen_processes(trace, launches, wanted)?,
        };
        if !processes.iter().any(|&process| launches.has_shown(process)) {
            warnings.push(launches.why_none(trace, wanted.and(processes.first().copied())));
        } else if wanted.is_none() && !self.all && !launches.is_worth_opening_on(trace) {
            let label = trace[processes[0]].label();
            warnings
                .push(format!("no launch was found, so {label} is only a guess; see --process and --all"));
        }
        processes.sort_by_key(|&process| launches.of(process).first().map(|region| region.span.start));
        let gaps = trace.gaps();
        let row = |definition, region: Option<Region>, reason, remedy| {
            let has_gap = region.as_ref().is_some_and(|region| gaps.within(region.span).next().is_some());
            Row { definition, region, has_gap, reason, remedy }
        };
        // Scripts get the row of every core region, whether or not its file is meant for this trace.
        let is_printed = |id: DefinitionId| {
            launches.is_shown(id) || (!output.format.is_for_people() && launches.set[id].is_core)
        };
        let explanations =
            self.explain.then(|| launches.explain_all(trace, &processes, progress)).transpose()?;
        let mut explanations = explanations.into_iter().flatten();
        let found = processes.into_iter().map(|process| {
            let regions = launches.of(process).iter().filter(|region| is_printed(region.definition));
            let rows = if let Some(explanations) = explanations.next() {
                let explained = |it: Explanation| row(it.definition, it.region, Some(it.reason), it.remedy);
                explanations.into_iter().filter(|it| is_printed(it.definition)).map(explained).collect()
            } else {
                regions
                    .clone()
                    .map(|region| row(region.definition, Some(region.clone()), None, None))
                    .collect()
            };
            let window = regions.map(|region| region.span).reduce(Span::hull).unwrap_or_default();
            Found { file: path.display().to_string(), process: trace[process].clone(), window, rows }
        });
        Ok(found.collect())
    }

    fn print(&self, found: &[Found], set: &RegionSet, output: Output) -> io::Result<()> {
        if self.summary.summary {
            let instances = found.iter().flat_map(|Found { file, process, rows, .. }| {
                rows.iter().filter_map(move |row| {
                    Some(Instance { file, process, region: row.region.as_ref()?, has_gap: row.has_gap })
                })
            });
            return self.summary.print(&instances.collect::<Vec<_>>(), set, output);
        }
        let all_rows = || found.iter().flat_map(|found| &found.rows);
        if output.format.is_for_people() && all_rows().next().is_none() {
            return Ok(());
        }
        let has_labels =
            all_rows().any(|row| row.region.as_ref().is_some_and(|region| region.label.is_some()));
        let mut columns = vec![
            Column::new("file", "file").hidden_if(self.files.len() == 1),
            Column::new("pid", "pid"),
            Column::new("process", "process"),
            Column::new("name", "region"),
            Column::for_programs("kind"),
            Column::new("start_ns", "start"),
            Column::for_programs("end_ns"),
            Column::for_programs("duration_ns"),
            Column::for_people("duration"),
            Column::new("label", "instance").hidden_if(!has_labels),
            Column::new("overlaps_lost_data", "lost data").hidden_if(all_rows().all(|row| !row.has_gap)),
            Column::for_people("").hidden_if(self.explain),
        ];
        if self.explain {
            columns.extend(["found", "reason", "remedy"].map(Column::for_programs));
            columns.push(Column::for_people("why"));
        }
        output.print(&columns, |rows| {
            for (found, row) in found.iter().flat_map(|found| found.rows.iter().map(move |row| (found, row)))
            {
                let (definition, span) =
                    (&set[row.definition], row.region.as_ref().map(|region| region.span));
                let scale = Scale { window: found.window, columns: BAR_COLUMNS };
                let mut cells = vec![
                    found.file.as_str().into(),
                    Cell::Id(&found.process.pid),
                    found.process.name.as_deref().into(),
                    definition.name.as_str().into(),
                    definition.kind.as_str().into(),
                    span.map(|span| Cell::Time(span.start)).into(),
                    span.map(|span| Cell::Time(span.end)).into(),
                    span.map(|span| Cell::Duration(span.duration())).into(),
                    span.map(Span::duration).filter(|&duration| duration > 0).map(Cell::Duration).into(),
                    row.region.as_ref().and_then(|region| region.label.as_deref()).into(),
                    Cell::Bool(row.has_gap),
                    span.map(|span| Cell::Bar(span, scale, definition.color)).into(),
                ];
                if self.explain {
                    let why: Vec<&str> =
                        [&row.reason, &row.remedy].into_iter().flatten().map(String::as_str).collect();
                    let (reason, remedy) = (row.reason.as_deref().into(), row.remedy.as_deref().into());
                    cells.extend([Cell::Bool(span.is_some()), reason, remedy, why.join(" ").into()]);
                }
                rows.push(&cells);
            }
        })
    }
}
