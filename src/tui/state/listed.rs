//! The events that both the drill path and the query leave: the rows of the event table.

use super::TabScope;
use super::matches::Matches;
use crate::trace::{EventId, EventSet};
use crate::tui::jobs::{AsyncValue, ByAddress, Jobs, Task};

#[derive(Default)]
pub(in crate::tui) struct ListedEvents {
    narrowed: AsyncValue<TabScope, EventSet>,
    pub(in crate::tui) events: EventSet,
    /// The two sets that `events` is the intersection of.
    sources: Option<(ByAddress<EventSet>, ByAddress<EventSet>)>,
    pub(in crate::tui) is_complete: bool,
}

impl ListedEvents {
    /// `scope` lacks the typed query, whose events `matches` has.
    pub(in crate::tui) fn update(&mut self, scope: TabScope, matches: &Matches, jobs: &Jobs) {
        self.narrowed.request(scope, jobs, |scope| {
            let scope = scope.clone();
            move |task: &Task<_>| scope.events(&task.progress)
        });
        let sets = self.narrowed.get().zip(matches.so_far().map(|found| &found.events));
        let sources = sets.map(|(narrowed, matching)| (ByAddress::of(narrowed), ByAddress::of(matching)));
        if sources != self.sources {
            self.events = sets.map(|(narrowed, matching)| narrowed.and(matching)).unwrap_or_default();
            self.sources = sources;
        }
        self.is_complete = sets.is_some() && matches.all().is_some();
    }

    /// How many have been found so far, once the search has started.
    pub(in crate::tui) fn count(&self) -> Option<usize> {
        self.sources.as_ref().map(|_| self.events.len())
    }

    /// The first at or after `event`, else the last.
    pub(super) fn nearest(&self, event: EventId) -> Option<EventId> {
        self.events.nth(self.events.rank(event.index()).min(self.events.len().checked_sub(1)?))
    }
}
