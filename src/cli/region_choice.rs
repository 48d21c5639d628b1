//! Turns `--region` and `--process` into the time and processes that a breakdown covers.

use std::sync::Arc;

use anyhow::anyhow;

use super::args::ProcessChoice;
use super::context::{Context, chosen_processes};
use crate::analysis::gantt::{Gantt, Subject};
use crate::analysis::launches::Launches;
use crate::analysis::pick;
use crate::analysis::shares::Scope;
use crate::regions::{DefinitionId, Mode, RegionSet};
use crate::support::progress::Progress;
use crate::trace::Trace;

#[derive(clap::Args)]
pub(super) struct RegionChoice {
    /// The region, by the name that `launch` shows; a marker stands for the millisecond after it
    #[arg(long, value_name = "NAME")]
    region: String,
    #[command(flatten)]
    choice: ProcessChoice,
}

/// A choice that has been checked as far as it can be before the trace is read.
pub(super) struct RegionFinder<'a> {
    process: Option<&'a str>,
    set: Arc<RegionSet>,
    definitions: Vec<DefinitionId>,
}

impl RegionChoice {
    pub(super) fn check(&self, context: &Context) -> anyhow::Result<RegionFinder<'_>> {
        RegionFinder::new(context, &self.region, &self.choice)
    }
}

impl<'a> RegionFinder<'a> {
    pub(super) fn new(context: &Context, region: &str, choice: &'a ProcessChoice) -> anyhow::Result<Self> {
        let set = context.regions(Mode::PerInstance)?;
        Ok(Self { process: choice.process.as_deref(), definitions: pick::definitions(&set, region)?, set })
    }

    /// One for each chosen process that has the region. If none has, the error says why.
    pub(super) fn scopes(&self, trace: &Trace, progress: &Progress) -> anyhow::Result<Vec<Scope>> {
        let launches = Launches::detect(trace, Arc::clone(&self.set), Mode::PerInstance, progress)?;
        let processes = chosen_processes(trace, &launches, self.process)?;
        let rows = processes.iter().flat_map(|&process| Gantt::of_regions(trace, &launches, process).rows);
        let wanted =
            rows.filter(|row| matches!(row.subject, Subject::Region(id) if self.definitions.contains(&id)));
        let scopes: Vec<Scope> = wanted.map(|row| row.scope(&launches)).collect();
        if !scopes.is_empty() {
            return Ok(scopes);
        }
        let name = &self.set[self.definitions[0]].name;
        let Some(&process) = processes.first() else {
            return Err(anyhow!("{}", launches.why_none(trace, None)));
        };
        let explanations = launches.explain(trace, &[process], progress)?.concat();
        let explanation = explanations.into_iter().find(|it| it.definition == self.definitions[0]);
        let reason = explanation.map(|it| format!(": {}", it.reason)).unwrap_or_default();
        Err(anyhow!("{} has no region {name:?}{reason}", trace[process].label()))
    }
}
