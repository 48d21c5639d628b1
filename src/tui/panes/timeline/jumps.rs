//! Takes the timeline's cursor to a selection, a process or a waker.

use super::rows::{Row, has_track};
use super::{HEADING_LINES, TimelinePane, is_own_step, wakers};
use crate::analysis::lanes::{Content, Lane, Lanes, Spot};
use crate::trace::{Nanos, Span, ThreadId};
use crate::tui::pane::{Command, Context, Target};
use crate::tui::state::Selection;

impl TimelinePane {
    pub(super) fn go_to_selection(&mut self, lanes: &Lanes, cx: &Context<'_>) -> Command {
        let event = cx.selection.event();
        if let Some(spot) = cx.spot() {
            let (span, window) = (spot.span(&cx.trace), cx.viewport.window());
            let seen = span.clip(window).unwrap_or(span);
            self.go_to_spot(lanes, spot, seen.start.midpoint(seen.end), cx);
            return Command::PanTo(span);
        }
        let slice = cx.selected_slice().filter(|&slice| !cx.trace.timeline()[slice].is_marker());
        self.anchor = cx.trace.time(event);
        if let Some(place) = lanes.find(&cx.trace, event, slice) {
            self.tree.go_to(Row { process: place.process, lane: Some((place.track, place.lane)) });
            self.tree.show_track(place.process, place.track, cx.list_height(HEADING_LINES));
            self.item = Some(place.item);
            return cx.selection_span().map_or(Command::Done, Command::PanTo);
        }
        // A scheduler record is not drawn, so this goes to its thread at that time.
        self.go_to_states(lanes, cx.trace.thread_of(event), self.anchor, cx);
        Command::Done
    }

    /// A track that is taller than the screen is folded below the slices that it has at this time.
    fn go_to_states(&mut self, lanes: &Lanes, thread: ThreadId, time: Nanos, cx: &Context<'_>) {
        (self.item, self.anchor) = (None, time);
        let Some(row @ Row { process, lane: Some((track, last)) }) = self.tree.states_row(&cx.trace, thread)
        else {
            return;
        };
        let height = cx.list_height(HEADING_LINES);
        if last >= height {
            let is_in_slice = |lane: &Lane| {
                let item = lane.item(&cx.trace, lane.nearest(&cx.trace, time));
                matches!(lane.content, Content::Slices(_))
                    && item.is_some_and(|item| item.span.contains(time))
            };
            let innermost = lanes.processes[process].tracks[track].lanes.iter().rposition(is_in_slice);
            self.tree.folded_tracks.insert((process, track), innermost.unwrap_or(0) + 1);
            self.tree.list_rows(row);
        }
        self.tree.go_to(row);
        self.tree.show_from(Row { process, lane: (track > 0).then_some((track, 0)) }, height);
    }

    fn go_to_spot(&mut self, lanes: &Lanes, spot: Spot, time: Nanos, cx: &Context<'_>) {
        self.go_to_states(lanes, spot.thread(), time, cx);
        let Some((process, track)) = lanes.track_of(spot.thread()) else { return };
        match spot {
            Spot::Run(run) => {
                self.item = self.tree.lane_at_cursor().and_then(Lane::runs_of).map(|_| run.index)
            }
            Spot::Sample(sample) => {
                let own = &lanes.processes[process].tracks[track].lanes;
                if let Some(lane) = own.iter().rposition(Lane::has_samples) {
                    self.tree.go_to(Row { process, lane: Some((track, lane)) });
                    self.item = Some(own[lane].before(&cx.trace, sample.time));
                }
            }
        }
    }

    pub(super) fn select_spot(
        &mut self,
        lanes: &Lanes,
        spot: Spot,
        time: Nanos,
        cx: &Context<'_>,
    ) -> Command {
        self.go_to_spot(lanes, spot, time, cx);
        let selection = Selection::of_spot(&cx.trace, spot);
        Command::UndoSteps(is_own_step)
            .then(Command::SetSelection(selection))
            .then(Command::PanTo(Span::at(time)))
    }

    /// Flows come first, and are the tab's to follow.
    pub(super) fn follow_wait(&mut self, is_forward: bool, cx: &Context<'_>) -> Command {
        let (Some(lanes), Some(thread), Some(span)) =
            (self.tree.lanes.get().cloned(), cx.selected_thread(), cx.selection_span())
        else {
            return Command::Unhandled;
        };
        if self.trail.last().is_some_and(|&(_, to)| to != cx.selection) {
            self.trail.clear();
        }
        if let Some((from, _)) = self.trail.pop_if(|_| is_forward) {
            self.pending = Some(Target::Selection);
            return Command::SetSelection(from);
        }
        let has_flow =
            cx.spot().is_none() && cx.selected().is_some_and(|(event, _)| lanes.with_flows.contains(event));
        if has_flow || !cx.trace.schedule().knows(thread) {
            return Command::Unhandled;
        }
        match if is_forward { wakers::forward(cx, thread, span) } else { wakers::back(cx, thread, span) } {
            Ok((run, time)) => {
                if !is_forward {
                    self.trail.push((cx.selection, Selection::of_spot(&cx.trace, Spot::Run(run))));
                }
                self.select_spot(&lanes, Spot::Run(run), time, cx)
            }
            Err(reason) => Command::notice(reason),
        }
    }

    pub(super) fn go_to_process(&mut self, lanes: &Lanes, cx: &Context<'_>) -> Command {
        let scope = cx.scope_before(is_own_step);
        let wanted = scope.process().unwrap_or(cx.process);
        let first =
            lanes.processes.iter().position(|it| it.process.is_some()).filter(|_| scope.process().is_none());
        let Some(process) = lanes.processes.iter().position(|it| it.process == Some(wanted)).or(first) else {
            return Command::Done;
        };
        let mut tracks = 0..lanes.processes[process].tracks.len();
        let track = tracks.find(|&track| has_track(&scope.scope.extent, lanes, (process, track)));
        if let Some(thread) = scope.thread() {
            self.tree.states_row(&cx.trace, thread);
        }
        self.tree.go_to(Row { process, lane: track.map(|track| (track, 0)) });
        self.tree.show_from(Row { process, lane: None }, cx.list_height(HEADING_LINES));
        let window = cx.viewport.window();
        let time = cx.hovered.as_ref().and_then(|row| row.span?.clip(window)).unwrap_or(window);
        self.select_at(time.start.midpoint(time.end), cx)
    }
}
