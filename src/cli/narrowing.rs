//! `--thread`, `--region`, `--during`, `--slice`, `--from` and `--to`, for any command that takes them.

use std::sync::Arc;

use anyhow::ensure;

use super::context::Context;
use super::messages::{self, Exit};
use super::region_choice::RegionFinder;
use crate::analysis::extent::Extent;
use crate::analysis::pick;
use crate::analysis::window::Window;
use crate::query::Moment;
use crate::trace::{Span, Trace};

#[derive(clap::Args)]
pub(super) struct Narrowing {
    /// Only this thread: a tid or a name
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    thread: Option<String>,
    /// Only this region, by the name that `launch` shows
    #[arg(long, value_name = "NAME")]
    region: Option<String>,
    /// Only during the process's top-level slices of this name
    #[arg(long, value_name = "NAME", conflicts_with = "region")]
    during: Option<String>,
    /// Only the longest slice of this name, on the thread that ends it
    #[arg(long, value_name = "NAME")]
    slice: Option<String>,
    /// From this time, as in 1.5s, 14:02:45 or 2025-10-08T21:02:45Z
    #[arg(long, value_name = "TIME")]
    from: Option<Moment>,
    /// Up to and including this time
    #[arg(long, value_name = "TIME")]
    to: Option<Moment>,
}

pub(super) static UNNARROWED: Narrowing =
    Narrowing { thread: None, region: None, during: None, slice: None, from: None, to: None };

/// Options that have been checked as far as they can be before the trace is read.
pub(super) struct ExtentFinder<'a> {
    narrowing: &'a Narrowing,
    process: Option<&'a str>,
    /// Whose region or top-level slices are meant, if not those of `process`.
    regions_of: Option<&'a str>,
    region: Option<RegionFinder<'a>>,
}

impl Narrowing {
    /// `process` is the command's `--process`.
    /// With `--regions-of`, a region gives only the time, and leaves the processes as they are.
    pub(super) fn check<'a>(
        &'a self,
        context: &'a Context,
        process: Option<&'a str>,
        regions_of: Option<&'a str>,
    ) -> anyhow::Result<ExtentFinder<'a>> {
        let region =
            self.region.as_ref().map(|name| RegionFinder::for_process(context, name, regions_of.or(process)));
        Ok(ExtentFinder { narrowing: self, process, regions_of, region: region.transpose()? })
    }

    /// The slice or else the region, as it was named.
    pub(super) fn name(&self) -> Option<&str> {
        self.slice.as_deref().or(self.region.as_deref()).or(self.during.as_deref())
    }

    pub(super) fn has_time(&self) -> bool {
        [&self.region, &self.during, &self.slice].iter().any(|it| it.is_some())
            || self.from.is_some()
            || self.to.is_some()
    }
}

impl ExtentFinder<'_> {
    /// Each option narrows what the others leave.
    pub(super) fn find(&self, trace: &Trace) -> anyhow::Result<Extent> {
        Ok(self.find_with_windows(trace)?.0)
    }

    /// Those of `--region` or `--during`, one for each process that has it; else none.
    fn named_windows(&self, trace: &Trace) -> anyhow::Result<Vec<Window>> {
        if let Some(region) = &self.region {
            return region.scopes(trace);
        }
        let Some(name) = &self.narrowing.during else { return Ok(Vec::new()) };
        let owners = match self.regions_of.or(self.process) {
            Some(wanted) => pick::processes(trace, wanted)?,
            None => trace.catalog().processes().map(|(id, _)| id).collect(),
        };
        let windows: Vec<Window> =
            owners.into_iter().filter_map(|it| Window::during(trace, it, name)).collect();
        ensure!(!windows.is_empty(), "no top-level slice there is named {name:?}");
        Ok(windows)
    }

    pub(super) fn find_with_windows(&self, trace: &Trace) -> anyhow::Result<(Extent, Vec<Window>)> {
        let Narrowing { thread, slice, from, to, .. } = self.narrowing;
        let mut extent = Extent::of(trace, self.process, thread.as_deref())?;
        let windows = self.named_windows(trace)?;
        match self.regions_of {
            _ if windows.is_empty() => {}
            Some(_) => {
                extent.spans =
                    Some(Arc::new(windows.iter().flat_map(|it| it.spans.spans()).copied().collect()))
            }
            None => extent.narrow_to_region(&windows),
        }
        if from.is_some() || to.is_some() {
            let [from, to] = [from, to].map(|moment| moment.as_ref().map(|it| it.resolve(trace)).transpose());
            let (from, to) = (from.map_err(Exit::Usage)?, to.map_err(Exit::Usage)?);
            ensure!(
                from.zip(to).is_none_or(|(from, to)| from <= to),
                Exit::Usage("--from is after --to".into())
            );
            let span = Span::new(from.unwrap_or(0).max(0), to.unwrap_or(trace.span().end));
            if span.start > span.end.min(trace.span().end) {
                messages::warn(format_args!(
                    "that time is outside the trace, which {}",
                    Moment::range_of(trace)
                ));
            }
            extent.narrow_to_span((span.start <= span.end).then_some(span));
        }
        if let Some(name) = slice {
            extent.narrow_to_slice(trace, name)?;
        }
        Ok((extent, windows))
    }
}
