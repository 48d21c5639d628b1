//! The events of one trace that the query matches, shown as they are found.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::analysis::launches::Launches;
use crate::query::{Query, QueryError};
use crate::support::progress::Progress;
use crate::trace::{EventSet, ProcessId, Trace};
use crate::tui::jobs::{AsyncValue, ByAddress, Jobs, Task};

const PUBLISH_EVERY: Duration = Duration::from_millis(60);

#[derive(Default)]
pub(in crate::tui) struct Found {
    pub(in crate::tui) events: Arc<EventSet>,
    /// Why nothing can match, where that is known.
    pub(in crate::tui) notes: Vec<String>,
    /// A fault that only shows against a trace, such as an unknown region.
    pub(in crate::tui) error: Option<QueryError>,
}

type Regions = Option<(ByAddress<Launches>, ProcessId)>;

#[derive(Default)]
pub(in crate::tui) struct Matches {
    query: Query,
    found: AsyncValue<(Query, Regions), Found>,
}

impl Matches {
    /// For another trace, to which the query is not new.
    pub(super) fn for_reload(&self) -> Self {
        Self { query: self.query.clone(), ..Self::default() }
    }

    /// Returns whether the query has changed.
    pub(in crate::tui) fn update(
        &mut self,
        trace: &Arc<Trace>,
        launches: &Arc<Launches>,
        process: ProcessId,
        query: &Query,
        jobs: &Jobs,
    ) -> bool {
        let regions = query.uses_regions().then(|| (ByAddress::of(launches), process));
        self.found.request((query.clone(), regions), jobs, |(query, _)| {
            let (trace, launches, query) = (Arc::clone(trace), Arc::clone(launches), query.clone());
            move |task: &Task<Found>| {
                if query.is_empty() {
                    return Ok(Found { events: Arc::new(EventSet::all(trace.len())), ..Found::default() });
                }
                let filter = match query.bind(&trace, &launches.for_queries(&[process])) {
                    Ok(filter) => filter,
                    Err(error) => return Ok(Found { error: Some(error), ..Found::default() }),
                };
                let (mut events, mut published) = (EventSet::default(), Instant::now());
                filter.select(&task.progress, |words| {
                    events.extend_words(words);
                    if published.elapsed() > PUBLISH_EVERY {
                        task.publish(Found { events: Arc::new(events.clone()), ..Found::default() });
                        published = Instant::now();
                    }
                })?;
                Ok(Found { events: Arc::new(events), notes: filter.notes().to_vec(), error: None })
            }
        });
        std::mem::replace(&mut self.query, query.clone()) != *query
    }

    pub(in crate::tui) fn query(&self) -> &Query {
        &self.query
    }

    pub(in crate::tui) fn has_query(&self) -> bool {
        !self.query.is_empty()
    }

    /// As far as the search has come.
    pub(in crate::tui) fn so_far(&self) -> Option<&Arc<Found>> {
        self.found.get()
    }

    pub(in crate::tui) fn all(&self) -> Option<&Arc<Found>> {
        self.found.get().filter(|_| !self.found.is_running())
    }

    /// Why the query can match nothing in this trace, where that is known.
    pub(in crate::tui) fn why_empty(&self) -> Option<String> {
        let found = self.all().filter(|found| found.events.is_empty())?;
        let notes =
            || (!found.notes.is_empty()).then(|| format!("No event matches: {}.", found.notes.join("; ")));
        found.error.as_ref().map(|error| format!("The query can't be run: {error}.")).or_else(notes)
    }

    pub(in crate::tui) fn progress(&self) -> Option<&Progress> {
        self.found.progress()
    }
}
