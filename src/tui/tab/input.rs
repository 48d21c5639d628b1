//! Gives an action or a click to the pane that it is for.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::{Mark, Selection, Tab};
use crate::support::text::printable;
use crate::support::units;
use crate::trace::Span;
use crate::tui::actions::Action;
use crate::tui::canvas::inside;
use crate::tui::layout::{self, Pane, View};
use crate::tui::panes::{Outcome, all_launches, detail, events, gantt, processes, shares, summary, timeline};

/// A value on screen, with the name that the query language has for its field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::tui) struct Term {
    pub(in crate::tui) field: String,
    pub(in crate::tui) value: String,
}

impl Term {
    pub(in crate::tui) fn new(field: &str, value: impl ToString) -> Self {
        Self { field: field.to_owned(), value: value.to_string() }
    }
}

impl Tab {
    pub(in crate::tui) fn act(&mut self, action: Action) -> Outcome {
        let pane = match (self.focus, self.view) {
            (Pane::Processes, _) => processes::act,
            (Pane::Main, View::Launch) => gantt::act,
            (Pane::Main, View::AllLaunches) => all_launches::act,
            (Pane::Main, View::Timeline) => timeline::act,
            (Pane::Main, View::Summary) => summary::act,
            (Pane::Shares, _) => shares::act,
            (Pane::Events, _) => events::act,
            (Pane::Detail, _) => detail::act,
        };
        match pane(self, action) {
            Outcome::Ignored => self.act_anywhere(action),
            outcome => outcome,
        }
    }

    fn act_anywhere(&mut self, action: Action) -> Outcome {
        match action {
            Action::Back => return self.back(),
            Action::NextPane | Action::PreviousPane => {
                let panes = layout::panes(self.view, self.body);
                let at = panes.iter().position(|&pane| pane == self.focus).unwrap_or(0);
                self.give_keys_to(
                    panes[(at + if action == Action::NextPane { 1 } else { panes.len() - 1 }) % panes.len()],
                );
            }
            Action::Maximize => self.is_maximized = !self.is_maximized,
            Action::OnlyProcess => self.switch_only_process(),
            Action::ShowLaunch => self.show(View::Launch),
            Action::ShowAllLaunches => self.show_or_leave(View::AllLaunches),
            Action::ShowSummary => self.show_or_leave(View::Summary),
            Action::ShowTimeline => self.switch_timeline(),
            Action::AllProviders => return shares::act(self, action),
            Action::TimeMode | Action::Widen | Action::Narrow => return events::act(self, action),
            Action::Left => return self.act_anywhere(Action::PanLeft),
            Action::Right => return self.act_anywhere(Action::PanRight),
            Action::FitSelection => {
                let range =
                    if let Mark::Range(range) = self.mark { Some(range) } else { self.selected_span() };
                range.into_iter().for_each(|span| self.viewport.fit(span));
            }
            Action::FitLaunch => {
                let before = self.viewport.window();
                self.fit_launch();
                if self.viewport.window() == before && self.view == View::Timeline {
                    self.viewport.fit(self.viewport.bounds);
                }
            }
            Action::Mark => return self.mark(),
            Action::NextMatch | Action::PreviousMatch => {
                return self.go_to_match(action == Action::NextMatch);
            }
            Action::NextSlice | Action::PreviousSlice => {
                return self.go_to_slice(action == Action::NextSlice);
            }
            Action::FlowOnward | Action::FlowBack => return self.follow_flow(action == Action::FlowOnward),
            _ => return self.viewport.act(action, self.selected_span()).into(),
        }
        Outcome::Done
    }

    fn give_keys_to(&mut self, pane: Pane) {
        self.focus = pane;
        if let (Pane::Events, Selection::Exact(event, _)) = (pane, self.selection) {
            self.selection = Selection::Listed(event);
        }
    }

    fn back(&mut self) -> Outcome {
        if matches!(self.mark, Mark::Started(_)) {
            self.mark = Mark::None;
        } else if self.focus == Pane::Detail {
            self.give_keys_to(Pane::Events);
        } else if self.is_past_the_last_step() {
            self.focus =
                if self.view == View::Launch && !self.path.is_empty() { Pane::Shares } else { Pane::Main };
        } else if self.step_out() {
        } else if self.focus != Pane::Main {
            self.focus = Pane::Main;
        } else if self.is_maximized {
            self.is_maximized = false;
        } else if self.view == View::Timeline {
            self.switch_timeline();
        } else if self.view != View::Launch {
            self.show(View::Launch);
        } else if self.mark != Mark::None {
            self.mark = Mark::None;
        } else {
            return Outcome::Ignored;
        }
        Outcome::Done
    }

    pub(in crate::tui) fn show(&mut self, view: View) {
        let was = std::mem::replace(&mut self.view, view);
        self.undo_steps_outside_the_launch();
        self.focus = if view == View::Launch && !self.path.is_empty() { Pane::Shares } else { Pane::Main };
        if (was == View::AllLaunches) != (view == View::AllLaunches) {
            self.fit_launch();
        }
    }

    fn show_or_leave(&mut self, view: View) {
        self.show(if self.view == view { View::Launch } else { view });
    }

    /// Goes to the selection's place in the timeline, or from there back to its event.
    fn switch_timeline(&mut self) {
        if self.view == View::Timeline {
            self.undo_from(|narrow| matches!(narrow, super::Narrow::Slice(_)));
            let (view, pane) = self.came_from;
            self.view = view;
            self.give_keys_to(pane);
            return;
        }
        let is_on_an_event = matches!(self.focus, Pane::Events | Pane::Detail)
            || matches!(self.selection, Selection::Exact(..));
        self.came_from = (self.view, self.focus);
        (self.view, self.focus) = (View::Timeline, Pane::Main);
        match self.selected().filter(|_| is_on_an_event) {
            Some((event, slice)) => self.select(event, slice),
            None => self.timeline.show_process(),
        }
    }

    pub(in crate::tui) fn fit_launch(&mut self) {
        let launch =
            if self.view == View::AllLaunches { self.all_launches.span() } else { self.gantt.span() };
        self.viewport.fit(launch.filter(|span| span.duration() > 0).unwrap_or(self.viewport.bounds));
    }

    fn mark(&mut self) -> Outcome {
        self.mark = match (self.mark, self.span_to_mark()) {
            (Mark::Range(_), _) => Mark::None,
            (_, None) => return Outcome::notice("select something to mark first"),
            (Mark::None, Some(first)) => Mark::Started(first),
            (Mark::Started(first), Some(second)) => Mark::Range(first.hull(second)),
        };
        if !matches!(self.mark, Mark::Started(_)) {
            self.undo_steps_outside_the_launch();
        }
        Outcome::Done
    }

    /// The value under the cursor.
    pub(in crate::tui) fn term(&self) -> Option<Term> {
        match (self.focus, self.view) {
            (Pane::Processes, _) => processes::term(self),
            (Pane::Main, View::Launch) => self.gantt.term(),
            (Pane::Main, View::AllLaunches) => None,
            (Pane::Main, View::Summary) => self.summary.terms(&self.trace).pop(),
            (Pane::Main, View::Timeline) => {
                Some(Term::new("EventName", self.trace[self.trace.kind_of(self.selected()?.0)].base_name()))
            }
            (Pane::Shares, _) => shares::term(self),
            (Pane::Events, _) => events::term(self),
            (Pane::Detail, _) => self.detail.term(),
        }
    }

    pub(in crate::tui) fn text_to_copy(&self) -> Option<String> {
        match self.focus {
            Pane::Events => events::row_text(self),
            Pane::Detail => self.detail.text(),
            _ => {
                let name = printable(&self.term()?.value).into_owned();
                let span = self
                    .selected_span()
                    .filter(|_| self.view != View::Summary && self.focus != Pane::Processes);
                let times = span.map(|span| {
                    format!("\t{}\t{}", units::offset(span.start), units::duration(span.duration()))
                });
                Some(name + &times.unwrap_or_default())
            }
        }
    }

    /// Whether the pane with the keys has yet to get its rows.
    pub(in crate::tui) fn is_waiting(&self) -> bool {
        self.gantt.is_waiting()
            || match (self.focus, self.view) {
                (Pane::Processes, _) => self.processes.is_waiting(),
                (Pane::Main, View::Launch) => false,
                (Pane::Main, View::AllLaunches) => self.all_launches.is_waiting(),
                (Pane::Main, View::Timeline) => self.timeline.is_waiting(),
                (Pane::Main, View::Summary) => self.summary.is_waiting(),
                (Pane::Shares, _) => self.shares.is_waiting(),
                (Pane::Events, _) => self.events.is_waiting(),
                (Pane::Detail, _) => self.detail.is_waiting(),
            }
    }

    /// `dragged_from` is where the pointer last was with a button down.
    pub(in crate::tui) fn mouse(&mut self, event: MouseEvent, dragged_from: Position) {
        let at = Position::new(event.column, event.row);
        let Some(pane) = self.layout.pane_at(at) else { return };
        let (bars, scale) = (self.layout.bars, self.viewport.scale(self.layout.bars.width));
        let is_chart = pane == Pane::Shares || (pane == Pane::Main && self.view != View::Summary);
        let column_of = |x: u16| x.checked_sub(bars.x).filter(|&column| is_chart && column < bars.width);
        let time = column_of(at.x)
            .map(|column| scale.time_at(column.into()).midpoint(scale.time_at(usize::from(column) + 1)));
        match (event.kind, time) {
            (MouseEventKind::ScrollUp, Some(time)) => {
                self.viewport.act(Action::ZoomIn, Some(Span::at(time)));
            }
            (MouseEventKind::ScrollDown, Some(time)) => {
                self.viewport.act(Action::ZoomOut, Some(Span::at(time)));
            }
            (MouseEventKind::ScrollUp | MouseEventKind::ScrollDown, None) => {
                self.give_keys_to(pane);
                self.act(if event.kind == MouseEventKind::ScrollUp { Action::Up } else { Action::Down });
            }
            (MouseEventKind::Drag(MouseButton::Left), Some(_)) => {
                let by = scale.time_at(at.x.abs_diff(dragged_from.x).into()) - scale.window.start;
                self.viewport.pan(if at.x > dragged_from.x { -by } else { by });
            }
            (MouseEventKind::Down(MouseButton::Left), _) => {
                let line =
                    at.y.checked_sub(inside(self.layout.area(pane)).y).map_or(usize::MAX / 2, usize::from);
                self.give_keys_to(pane);
                match (pane, self.view) {
                    (Pane::Processes, _) => processes::click(self, line),
                    (Pane::Main, View::Launch) => gantt::click(self, line),
                    (Pane::Main, View::AllLaunches) => self.all_launches.click(line),
                    (Pane::Main, View::Timeline) => timeline::click(self, line, time),
                    (Pane::Main, View::Summary) => summary::click(self, line),
                    (Pane::Shares, _) => shares::click(self, line),
                    (Pane::Events, _) => events::click(self, line),
                    (Pane::Detail, _) => self.detail.click(line),
                }
            }
            _ => {}
        }
    }
}
