//! Turns `--query`, `--process` and the narrowing options into events or slices.

use super::args::Selection;
use super::context::{Context, chosen_processes};
use super::messages::{self, Exit};
use super::narrowing::{ExtentFinder, Narrowing, UNNARROWED};
use crate::analysis::scope::{Scope, ScopeError};
use crate::query::{self, NamedRegion, Query, QueryError};
use crate::trace::{EventSet, ProcessId, SliceId, Trace};

/// A selection that has been checked as far as it can be before the trace is read.
pub(super) struct Selector<'a> {
    context: &'a Context,
    selection: &'a Selection,
    query: Query,
    uses_regions: bool,
    extent: ExtentFinder<'a>,
}

/// A selection as it applies to one trace.
pub(super) struct Selected<'a> {
    trace: &'a Trace,
    selector: &'a Selector<'a>,
    pub(super) scope: Scope,
    /// What `Region` means. Empty unless something needs it.
    pub(super) regions: Vec<NamedRegion>,
}

pub(super) fn bad_query(text: &str, error: QueryError) -> Exit {
    Exit::BadQuery { text: text.to_owned(), error }
}

pub(super) fn scope_error(selection: &Selection, error: ScopeError) -> anyhow::Error {
    match error {
        ScopeError::Query(error) => bad_query(selection.text(), error).into(),
        ScopeError::Cancelled(cancelled) => cancelled.into(),
    }
}

impl Selection {
    pub(super) fn check<'a>(&'a self, context: &'a Context) -> anyhow::Result<Selector<'a>> {
        self.check_with(context, &UNNARROWED)
    }

    pub(super) fn check_with<'a>(
        &'a self,
        context: &'a Context,
        narrowing: &'a Narrowing,
    ) -> anyhow::Result<Selector<'a>> {
        let query = self.parsed_query()?;
        let (extent, uses_regions) = (
            narrowing.check(context, self.process.as_deref(), self.regions_of.as_deref())?,
            query.uses_regions(),
        );
        Selector { context, selection: self, query, uses_regions: false, extent }
            .with_regions_if(uses_regions)
    }

    pub(super) fn parsed_query(&self) -> Result<Query, Exit> {
        Query::parse(self.text()).map_err(|error| bad_query(self.text(), error))
    }

    /// The processes whose regions `Region` in the query means.
    pub(super) fn region_owners(&self, context: &Context, trace: &Trace) -> anyhow::Result<Vec<ProcessId>> {
        chosen_processes(
            trace,
            context.launches(trace)?,
            self.regions_of.as_deref().or(self.process.as_deref()),
        )
    }

    fn text(&self) -> &str {
        self.query.as_deref().unwrap_or_default()
    }
}

impl Selector<'_> {
    pub(super) fn with_regions_if(mut self, needed: bool) -> anyhow::Result<Self> {
        if needed {
            self.context.regions()?;
            self.uses_regions = true;
        }
        Ok(self)
    }

    /// Warns of what in the query is rarely meant.
    pub(super) fn apply<'a>(&'a self, trace: &'a Trace) -> anyhow::Result<Selected<'a>> {
        let (extent, mut regions) = (self.extent.find(trace)?, Vec::new());
        if self.uses_regions {
            let owners = self.selection.region_owners(self.context, trace)?;
            regions = self.context.launches(trace)?.for_queries(&owners);
        }
        query::warnings(self.selection.text(), trace).iter().for_each(messages::warn);
        Ok(Selected { trace, selector: self, scope: Scope { extent, query: self.query.clone() }, regions })
    }
}

impl Selected<'_> {
    pub(super) fn events(&self) -> anyhow::Result<EventSet> {
        let found =
            messages::with_progress(|progress| self.scope.events(self.trace, &self.regions, progress));
        let found = found.map_err(|error| scope_error(self.selector.selection, error))?;
        found.notes.iter().for_each(messages::warn);
        Ok(found.rows)
    }

    /// In order of start.
    pub(super) fn slices(&self) -> anyhow::Result<Vec<SliceId>> {
        let (slices, notes) = self.slices_and_notes()?;
        notes.iter().for_each(messages::warn);
        Ok(slices)
    }

    /// With the reasons why the query matches none, if it does not.
    pub(super) fn slices_and_notes(&self) -> anyhow::Result<(Vec<SliceId>, Vec<String>)> {
        let found =
            messages::with_progress(|progress| self.scope.slices(self.trace, &self.regions, progress));
        let found = found.map_err(|error| scope_error(self.selector.selection, error))?;
        Ok((found.rows, found.notes))
    }
}
