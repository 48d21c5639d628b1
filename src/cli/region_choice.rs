//! Turns `--region` and `--process` into the time and processes that a breakdown covers.

use anyhow::anyhow;

use super::context::{Context, chosen_processes};
use super::messages;
use crate::analysis::gantt::{Gantt, Subject};
use crate::analysis::pick;
use crate::analysis::window::Window;
use crate::regions::DefinitionId;
use crate::trace::Trace;

/// A choice that has been checked as far as it can be before the trace is read.
pub(super) struct RegionFinder<'a> {
    context: &'a Context,
    process: Option<&'a str>,
    definitions: Vec<DefinitionId>,
}

impl<'a> RegionFinder<'a> {
    pub(super) fn for_process(
        context: &'a Context,
        region: &str,
        process: Option<&'a str>,
    ) -> anyhow::Result<Self> {
        Ok(Self { context, process, definitions: pick::definitions(&*context.regions()?, region)? })
    }

    /// One for each chosen process that has the region. If none has, the error says why.
    pub(super) fn scopes(&self, trace: &Trace) -> anyhow::Result<Vec<Window>> {
        let launches = self.context.launches(trace)?;
        let has_region =
            |process| launches.of(process).iter().any(|it| self.definitions.contains(&it.definition));
        let mut processes = chosen_processes(trace, launches, self.process)?;
        // A default process that has no launch is only a guess, and the region says more.
        if self.process.is_none()
            && !processes.iter().any(|&it| has_region(it) || launches.has_shown_that(it, |it| !it.is_routine))
            && let Some(other) = launches.likeliest_of(trace, has_region)
        {
            processes = vec![other];
        }
        let rows = processes.iter().flat_map(|&process| Gantt::of_all_regions(trace, launches, process).rows);
        let wanted =
            rows.filter(|row| matches!(row.subject, Subject::Region(id) if self.definitions.contains(&id)));
        let scopes: Vec<Window> = wanted.map(|row| row.window(launches)).collect();
        if !scopes.is_empty() {
            return Ok(scopes);
        }
        let name = &launches.set[self.definitions[0]].name;
        let Some(&process) = processes.first() else {
            return Err(anyhow!("{}", launches.why_none(trace, None)));
        };
        let explanations =
            messages::with_progress(|progress| launches.explain_all(trace, &[process], progress))?.concat();
        let explanation = explanations.into_iter().find(|it| it.definition == self.definitions[0]);
        let reason = explanation.map(|it| format!(": {}", it.reason)).unwrap_or_default();
        Err(anyhow!("{} has no region {name:?}{reason}", trace[process].label()))
    }
}
