//! Jumps of the selection: to a match, a slice, a time, or the other end of a flow.

use super::{Outcome, Tab};
use crate::trace::{EventId, EventSet, Flow, FlowEnd, Nanos, SliceId, Span};
use crate::tui::actions::View;
use crate::tui::layout::Place;
use crate::tui::pane::Target;
use crate::tui::state::{Filter, Selection};

/// How many listed events one key looks through for the next that suits it.
const SEARCH_LIMIT: usize = 100_000;

impl Tab {
    /// Selects an event or its slice, and brings it into view in the timeline.
    pub(super) fn select(&mut self, event: EventId, slice: Option<SliceId>) {
        let is_listed = self.state.listed.events.contains(event) && self.state.focus == Place::Events;
        self.state.selection =
            if is_listed { Selection::Listed(event) } else { Selection::Exact(event, slice) };
        self.reveal(View::TIMELINE, Target::Selection);
        if self.state.view == View::TIMELINE {
            self.state.viewport.reveal(slice.map_or(Span::at(self.state.trace.time(event)), |slice| {
                self.state.trace.timeline()[slice].span
            }));
        }
    }

    /// What `n` and `.` go through: all that the timeline shows as matching, else the listed events.
    fn candidates(&self) -> &EventSet {
        let is_in_timeline = self.state.view == View::TIMELINE && self.state.focus == Place::Main;
        self.state
            .matches
            .so_far()
            .filter(|_| is_in_timeline)
            .map_or(&self.state.listed.events, |found| &found.events)
    }

    /// Selects the next candidate, or the one before, of which `suits` holds, going round at the ends.
    fn go_to_listed(&mut self, forward: bool, suits: impl Fn(&Self, EventId) -> bool) -> Option<Outcome> {
        let (listed, from) =
            (self.candidates(), self.state.selected().map_or(EventId::new(0), |(event, _)| event));
        let (len, first) = (listed.len(), listed.rank(from.index() + usize::from(forward)));
        let scope = self.state.scope_before(|filter| matches!(filter, Filter::Slice(_))).scope;
        let is_in_scope = |event| {
            self.state.view != View::TIMELINE
                || scope.extent.has_thread(&self.state.trace, self.state.trace.thread_of(event))
        };
        let ranks = (0..len.min(SEARCH_LIMIT))
            .map(|step| if forward { first + step } else { first + 2 * len - 1 - step } % len);
        let event = ranks
            .filter_map(|rank| listed.nth(rank))
            .find(|&event| is_in_scope(event) && suits(self, event))?;
        if !(self.state.view == View::TIMELINE && self.state.focus == Place::Main)
            && self.state.focus != Place::Detail
        {
            self.state.focus = Place::Events;
        }
        self.select(event, None);
        Some(if (event > from) == forward && event != from {
            Outcome::Done
        } else {
            Outcome::notice("went round to the other end")
        })
    }

    fn starts_a_slice(&self, event: EventId) -> Option<bool> {
        let timeline = self.state.trace.timeline_if_ready()?;
        Some(timeline[timeline.slice_of(&self.state.trace, event)?].begin == event)
    }

    pub(super) fn go_to_match(&mut self, forward: bool) -> Outcome {
        if !self.state.matches.has_query() {
            return Outcome::notice("there is no query to match");
        }
        // In the timeline a slice is one match, though both its events may be.
        let is_second_half = |tab: &Self, event| {
            let begin = tab
                .state
                .trace
                .timeline_if_ready()
                .and_then(|it| Some(it[it.slice_of(&tab.state.trace, event)?].begin));
            begin.is_some_and(|begin| begin != event && tab.candidates().contains(begin))
        };
        let by_slice = self.state.view == View::TIMELINE && self.state.focus == Place::Main;
        let found = self.go_to_listed(forward, |tab, event| !(by_slice && is_second_half(tab, event)));
        found.unwrap_or_else(|| Outcome::notice("nothing here matches"))
    }

    pub(super) fn go_to_slice(&mut self, forward: bool) -> Outcome {
        let found = self.go_to_listed(forward, |tab, event| tab.starts_a_slice(event) == Some(true));
        found.unwrap_or_else(|| Outcome::notice("no listed event nearby starts a slice"))
    }

    pub(in crate::tui) fn go_to_time(&mut self, time: Nanos) {
        self.state.typed_time = Some(time);
        let index = self.state.trace.events_in(Span::at(time)).start.min(self.state.trace.len() - 1);
        self.state.viewport.fit(Span::at(time.clamp(0, self.state.viewport.bounds.end)));
        if self.state.view == View::TIMELINE && self.state.focus == Place::Main {
            self.reveal(View::TIMELINE, Target::Time(time));
        } else {
            (self.state.selection, self.state.focus) =
                (Selection::Listed(EventId::new(index)), Place::Events);
        }
    }

    pub(super) fn follow_flow(&mut self, forward: bool) -> Outcome {
        let (slice, event) = (self.state.selected_slice(), self.state.selected().map(|(event, _)| event));
        let flows = self.state.trace.timeline_if_ready().map_or(&[][..], |timeline| timeline.flows());
        let is_here = |end: FlowEnd| event.is_some_and(|event| end.is_at(event, slice));
        let ends = |flow: &Flow| if forward { (flow.from, flow.to) } else { (flow.to, flow.from) };
        match flows.iter().map(ends).find(|&(near, far)| is_here(near) && !is_here(far)) {
            Some((_, far)) => self.select(far.first_event(&self.state.trace), far.slice),
            None if forward => return Outcome::notice("no flow leaves the selection"),
            None => return Outcome::notice("no flow reaches the selection"),
        }
        Outcome::Done
    }
}
