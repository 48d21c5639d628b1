//! What a scope holds, as a few short ranked lists: the first screen of a trace that has no launch.

mod names;
#[cfg(test)]
mod tests;
mod threads;

use std::cmp::Reverse;

use super::launches::Launches;
use super::scope::{Scope, ScopeError};
use crate::query::{NamedRegion, Query};
use crate::support::progress::{Cancelled, Progress};
use crate::support::units;
use crate::trace::{EventSet, ProcessId, ProviderId, Span, ThreadId, Trace};

#[derive(Clone, Debug, Default)]
pub(crate) struct Overview {
    /// None is empty.
    pub(crate) sections: Vec<Section>,
}

#[derive(Clone, Debug)]
pub(crate) struct Section {
    /// Its name for programs.
    pub(crate) key: &'static str,
    pub(crate) title: String,
    pub(crate) unit: Unit,
    /// The largest first.
    pub(crate) rows: Vec<Row>,
    /// How many there were before the list was cut.
    pub(crate) count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Nanos,
    Samples,
    Events,
    /// Of whatever the row names, such as bytes or lines.
    Count,
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) name: String,
    /// What tells it from others of its name: a provider, a module, a process.
    pub(crate) detail: String,
    pub(crate) value: u64,
    pub(crate) percent: Option<f64>,
    pub(crate) subject: Subject,
}

/// What a row is about, and so where it leads.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subject {
    /// Something that is wrong with the trace.
    Warning,
    Process(ProcessId),
    Thread(ThreadId),
    /// The region, function or slices of the row's name.
    Region(ProcessId),
    Function,
    Slices(ProviderId),
    Events(Query),
    Ready(ThreadId, Span),
    Wait(ThreadId, Span),
}

pub(crate) struct OverviewRequest<'a> {
    pub(crate) trace: &'a Trace,
    pub(crate) launches: &'a Launches,
    pub(crate) scope: &'a Scope,
    /// What `Region` means in the scope's query.
    pub(crate) regions: &'a [NamedRegion],
    /// In each section.
    pub(crate) most_rows: usize,
    pub(crate) progress: &'a Progress,
}

impl Unit {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Nanos => "ns",
            Self::Samples => "samples",
            Self::Events => "events",
            Self::Count => "count",
        }
    }

    pub(crate) fn show(self, value: u64) -> String {
        match self {
            Self::Nanos => units::duration(value.try_into().unwrap_or(i64::MAX)),
            Self::Samples | Self::Events | Self::Count => units::count(value),
        }
    }
}

impl Row {
    fn new(name: impl Into<String>, detail: impl Into<String>, value: u64, subject: Subject) -> Self {
        Self { name: name.into(), detail: detail.into(), value, percent: None, subject }
    }

    /// As in `12%`; empty if it is a share of nothing.
    pub(crate) fn share(&self) -> String {
        self.percent.map(units::percent).unwrap_or_default()
    }
}

impl Section {
    /// The title, with how many of the rows are shown if not all.
    pub(crate) fn heading(&self, shown: usize) -> String {
        if shown < self.count {
            format!("{} ({shown} of {})", self.title, units::count(self.count as u64))
        } else {
            self.title.clone()
        }
    }

    fn with_shares_of(mut self, whole: u64) -> Self {
        for row in &mut self.rows {
            row.percent = (whole > 0).then(|| row.value as f64 * 100.0 / whole as f64);
        }
        self
    }
}

impl OverviewRequest<'_> {
    /// Keeps the largest items, and makes rows of only those. Equal ones stay in their order.
    fn rank<T>(
        &self,
        (key, title, unit): (&'static str, &str, Unit),
        mut items: Vec<(u64, T)>,
        row: impl Fn(u64, T) -> Row,
    ) -> Section {
        items.sort_by_key(|&(value, _)| Reverse(value));
        let count = items.len();
        let rows = items.into_iter().take(self.most_rows).map(|(value, item)| row(value, item)).collect();
        Section { key, title: title.to_owned(), unit, rows, count }
    }

    /// A query picks events, so it leaves no states of threads and no regions.
    fn has_query(&self) -> bool {
        !self.scope.query.is_empty()
    }

    /// Where the CPU went, in a line: for a Gantt of routine work, which says nothing of the rest.
    pub(crate) fn cpu_sentence(&self) -> Result<Option<String>, Cancelled> {
        let (busiest, functions) = (self.by_running_time()?, self.functions(&EventSet::default())?);
        let thread = busiest.and_then(|it| it.rows.into_iter().next());
        let thread = thread.map(|it| format!("{} ran {}", it.name, Unit::Nanos.show(it.value)));
        let function =
            functions.rows.first().map(|it| format!("{} of its samples are in {}", it.share(), it.name));
        let parts: Vec<String> = function.into_iter().chain(thread).collect();
        Ok((!parts.is_empty()).then(|| format!("CPU: {}", parts.join("; "))))
    }

    /// `so_far` is told of each section as it is added, since the later ones can take seconds.
    pub(crate) fn build(&self, so_far: impl Fn(&Overview)) -> Result<Overview, ScopeError> {
        let events: EventSet = self.scope.events(self.trace, self.regions, self.progress)?.rows;
        let mut overview = Overview::default();
        let mut add = |sections: Vec<Section>| {
            overview.sections.extend(sections.into_iter().filter(|section| !section.rows.is_empty()));
            so_far(&overview);
            self.progress.check()
        };
        let [problems, commonest] = self.event_names(&events);
        // Reading the schedule can add a warning.
        let busiest = self.by_cpu(&events)?;
        add(vec![self.losses(), problems])?;
        let knows_cpu = busiest.is_some();
        add(busiest.into_iter().collect())?;
        add(vec![self.functions(&events)?])?;
        add(self.delays()?)?;
        add(vec![self.region_names()])?;
        add(self.slice_names()?.into())?;
        add((!knows_cpu)
            .then(|| self.by_events(&events))
            .flatten()
            .into_iter()
            .chain([commonest])
            .collect())?;
        Ok(overview)
    }
}

/// One line of size and length, as in `ftrace, 1,204 events, 3.2 s`.
pub(crate) fn headline(trace: &Trace) -> String {
    let (events, length) = (units::counted(trace.len() as u64, "event"), trace.span().duration());
    format!("{}, {events}, {}", trace.format(), units::duration(length))
}
