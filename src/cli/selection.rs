//! Turns `--query` and `--process` into a set of events.

use std::sync::Arc;

use super::args::Selection;
use super::context::{Context, chosen_processes};
use super::messages::{self, Exit};
use crate::analysis::launches::Launches;
use crate::analysis::pick;
use crate::query::{Query, QueryError};
use crate::regions::{Mode, RegionSet};
use crate::trace::{EventSet, Trace};

/// A selection that has been checked as far as it can be before the trace is read.
pub(super) struct Selector<'a> {
    selection: &'a Selection,
    query: Query,
    regions: Option<Arc<RegionSet>>,
}

pub(super) fn bad_query(text: &str, error: QueryError) -> Exit {
    Exit::BadQuery { text: text.to_owned(), error }
}

impl Selection {
    pub(super) fn check(&self, context: &Context) -> anyhow::Result<Selector<'_>> {
        let query = Query::parse(self.text()).map_err(|error| bad_query(self.text(), error))?;
        let regions = query.uses_regions().then(|| context.regions(Mode::PerInstance)).transpose()?;
        Ok(Selector { selection: self, query, regions })
    }

    fn text(&self) -> &str {
        self.query.as_deref().unwrap_or_default()
    }
}

impl Selector<'_> {
    pub(super) fn select(&self, trace: &Trace) -> anyhow::Result<EventSet> {
        let wanted = self.selection.process.as_deref();
        let processes = wanted.map(|wanted| pick::processes(trace, wanted)).transpose()?;
        let (events, notes) = messages::with_progress(|progress| -> anyhow::Result<_> {
            let mut regions = Vec::new();
            if let Some(set) = &self.regions {
                let launches = Launches::detect(trace, Arc::clone(set), Mode::PerInstance, progress)?;
                regions = launches.for_queries(&chosen_processes(
                    trace,
                    &launches,
                    self.selection.regions_of.as_deref().or(wanted),
                )?);
            }
            let filter =
                self.query.bind(trace, &regions).map_err(|error| bad_query(self.selection.text(), error))?;
            Ok((filter.collect(progress)?, filter.notes().to_vec()))
        })?;
        notes.iter().filter(|_| events.is_empty()).for_each(messages::warn);
        let Some(processes) = processes else { return Ok(events) };
        Ok(events.iter().filter(|&event| processes.binary_search(&trace.process_of(event)).is_ok()).collect())
    }
}
