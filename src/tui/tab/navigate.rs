//! Jumps of the selection: to a match, a slice, a time, or the other end of a flow.

use super::{Selection, Tab};
use crate::trace::{EventId, EventSet, Flow, FlowEnd, Nanos, SliceId, Span};
use crate::tui::layout::{Pane, View};
use crate::tui::panes::Outcome;

/// How many listed events one key looks through for the next that suits it.
const SEARCH_LIMIT: usize = 100_000;

impl Tab {
    /// Selects an event or its slice, and brings it into sight in the timeline.
    pub(in crate::tui) fn select(&mut self, event: EventId, slice: Option<SliceId>) {
        let is_listed = self.events.listed().contains(event) && self.focus == Pane::Events;
        self.selection = if is_listed { Selection::Listed(event) } else { Selection::Exact(event, slice) };
        self.timeline.show_selection();
        if self.view == View::Timeline {
            self.viewport.reveal(
                slice.map_or(Span::at(self.trace.time(event)), |slice| self.trace.timeline()[slice].span),
            );
        }
    }

    /// What `n` and `.` go through: all that the timeline shows as matching, else the listed events.
    fn candidates(&self) -> &EventSet {
        let is_in_timeline = self.view == View::Timeline && self.focus == Pane::Main;
        self.matches.so_far().filter(|_| is_in_timeline).map_or(self.events.listed(), |found| &found.events)
    }

    /// Selects the next candidate, or the one before, of which `suits` holds, going round at the ends.
    fn go_to_listed(&mut self, onward: bool, suits: impl Fn(&Self, EventId) -> bool) -> Option<Outcome> {
        let (listed, from) = (self.candidates(), self.selected().map_or(EventId::new(0), |(event, _)| event));
        let (len, first) = (listed.len(), listed.rank(from.index() + usize::from(onward)));
        let ranks = (0..len.min(SEARCH_LIMIT))
            .map(|step| if onward { first + step } else { first + 2 * len - 1 - step } % len);
        let event = ranks.filter_map(|rank| listed.nth(rank)).find(|&event| suits(self, event))?;
        if !(self.view == View::Timeline && self.focus == Pane::Main) && self.focus != Pane::Detail {
            self.focus = Pane::Events;
        }
        self.select(event, None);
        Some(if (event > from) == onward && event != from {
            Outcome::Done
        } else {
            Outcome::notice("went round to the other end")
        })
    }

    fn starts_a_slice(&self, event: EventId) -> Option<bool> {
        let timeline = self.trace.timeline_if_ready()?;
        Some(timeline[timeline.slice_of(&self.trace, event)?].begin == event)
    }

    pub(super) fn go_to_match(&mut self, onward: bool) -> Outcome {
        if !self.matches.has_query() {
            return Outcome::notice("there is no query to match");
        }
        // In the timeline a slice is one match, though both its events may be.
        let is_second_half = |tab: &Self, event| {
            let begin =
                tab.trace.timeline_if_ready().and_then(|it| Some(it[it.slice_of(&tab.trace, event)?].begin));
            begin.is_some_and(|begin| begin != event && tab.candidates().contains(begin))
        };
        let by_slice = self.view == View::Timeline && self.focus == Pane::Main;
        let found = self.go_to_listed(onward, |tab, event| !(by_slice && is_second_half(tab, event)));
        found.unwrap_or_else(|| Outcome::notice("nothing here matches"))
    }

    pub(super) fn go_to_slice(&mut self, onward: bool) -> Outcome {
        let found = self.go_to_listed(onward, |tab, event| tab.starts_a_slice(event) == Some(true));
        found.unwrap_or_else(|| Outcome::notice("no listed event nearby starts a slice"))
    }

    pub(in crate::tui) fn go_to_time(&mut self, time: Nanos) {
        let index = self.trace.events_in(Span::at(time)).start.min(self.trace.len() - 1);
        self.viewport.fit(Span::at(time.clamp(0, self.viewport.bounds.end)));
        if self.view == View::Timeline && self.focus == Pane::Main {
            crate::tui::panes::timeline::select_at(self, time);
        } else {
            (self.selection, self.focus) = (Selection::Listed(EventId::new(index)), Pane::Events);
        }
    }

    pub(super) fn follow_flow(&mut self, onward: bool) -> Outcome {
        let (slice, event) = (self.selected_slice(), self.selected().map(|(event, _)| event));
        let flows = self.trace.timeline_if_ready().map_or(&[][..], |timeline| timeline.flows());
        let is_here = |end: FlowEnd| event.is_some_and(|event| end.is_at(event, slice));
        let ends = |flow: &Flow| if onward { (flow.from, flow.to) } else { (flow.to, flow.from) };
        match flows.iter().map(ends).find(|&(near, far)| is_here(near) && !is_here(far)) {
            Some((_, far)) => self.go_to_flow_end(far),
            None if onward => return Outcome::notice("no flow leaves the selection"),
            None => return Outcome::notice("no flow reaches the selection"),
        }
        Outcome::Done
    }

    pub(in crate::tui) fn go_to_flow_end(&mut self, end: FlowEnd) {
        self.select(end.slice.map_or(end.event, |slice| self.trace.timeline()[slice].begin), end.slice);
    }
}
