//! Turns the options of `providers` and `cpu` into the windows of time that they divide up.

use std::sync::Arc;

use super::args::Selection;
use super::context::Context;
use super::messages;
use super::narrowing::{ExtentFinder, Narrowing};
use super::selection::scope_error;
use crate::analysis::scope::Scope;
use crate::analysis::window::{Kept, Window};
use crate::query::Query;
use crate::trace::{ProcessId, SpanSet, Trace};

/// Options that have been checked as far as they can be before the trace is read.
pub(super) struct WindowFinder<'a> {
    context: &'a Context,
    selection: &'a Selection,
    query: Query,
    extent: ExtentFinder<'a>,
}

impl<'a> WindowFinder<'a> {
    pub(super) fn new(
        context: &'a Context,
        selection: &'a Selection,
        narrowing: &'a Narrowing,
    ) -> anyhow::Result<Self> {
        let query = selection.parsed_query()?;
        let extent =
            narrowing.check(context, selection.process.as_deref(), selection.regions_of.as_deref())?;
        Ok(Self { context, selection, query, extent })
    }

    /// One for each chosen process.
    pub(super) fn find(&self, trace: &Trace) -> anyhow::Result<Vec<Window>> {
        let (extent, mut windows) = self.extent.find_with_windows(trace)?;
        let of_threads = extent.threads.as_ref().map(|threads| {
            let mut processes: Vec<ProcessId> = threads.iter().map(|&it| trace[it].process).collect();
            processes.sort_unstable();
            processes.dedup();
            processes
        });
        let named = of_threads.or_else(|| extent.processes.clone());
        let owners = || self.selection.region_owners(self.context, trace);
        if windows.is_empty() {
            let processes = named.map_or_else(owners, Ok)?;
            let whole: SpanSet = [trace.span()].into_iter().collect();
            windows.extend(processes.into_iter().map(|process| Window::new(process, whole.clone())));
        } else if let (Some(processes), Some(_)) = (named, &self.selection.regions_of) {
            windows = processes.into_iter().map(|process| Window { process, ..windows[0].clone() }).collect();
        }
        let mut regions = Vec::new();
        if self.query.uses_regions() {
            regions = self.context.launches(trace)?.for_queries(&owners()?);
        }
        let scope = Scope { extent, query: self.query.clone() };
        let kept = messages::with_progress(|progress| Kept::new(trace, &scope, &regions, progress))
            .map_err(|error| scope_error(self.selection, error))?;
        for window in &mut windows {
            if let Some(spans) = scope.extent.spans_of(window.process) {
                window.spans = Arc::new(spans.clone());
            }
            window.kept.clone_from(&kept);
        }
        Ok(windows)
    }
}
