//! Gives an action or a click to the pane that it is for, and handles those that no pane takes.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::{Outcome, PaneId, Tab};
use crate::trace::Span;
use crate::tui::actions::{Action, View};
use crate::tui::canvas::inside;
use crate::tui::layout::{self, Place, Shape};
use crate::tui::pane::Target;
use crate::tui::state::{Filter, Mark, Selection};

impl Tab {
    /// The focused pane is asked first, then those that take the action from anywhere.
    pub(in crate::tui) fn act(&mut self, action: Action) -> Outcome {
        use Action::*;
        if !matches!(action, Mark | MarkStart | MarkEnd | ZoomIn | ZoomOut | PanLeft | PanRight) {
            self.state.typed_time = None;
        }
        let owners =
            (0..self.panes.len()).filter(|&at| self.panes[at].pane.global_actions().contains(&action));
        for id in [self.focused()].into_iter().chain(owners.map(PaneId)).collect::<Vec<_>>() {
            let outcome = self.send(id, |pane, cx| pane.act(action, cx));
            if !matches!(outcome, Outcome::Unhandled) {
                return outcome;
            }
        }
        self.act_anywhere(action)
    }

    fn act_anywhere(&mut self, action: Action) -> Outcome {
        match action {
            Action::Back => return self.back(),
            Action::NextPane | Action::PreviousPane => {
                let mut panes = layout::places(self.shape(), self.body).to_vec();
                // Opening the providers of the row under the cursor would look like drilling into it.
                let is_preview = self.state.path.is_empty() && self.state.range().is_none();
                panes.retain(|&place| {
                    place != Place::Providers || !is_preview || !self.state.layout.providers.is_empty()
                });
                let at = panes.iter().position(|&pane| pane == self.state.focus).unwrap_or(0);
                self.set_focus(
                    panes[(at + if action == Action::NextPane { 1 } else { panes.len() - 1 }) % panes.len()],
                );
            }
            Action::OnlyThread => return self.switch_only_thread(),
            Action::Maximize => self.is_maximized = !self.is_maximized,
            Action::OnlyProcess => self.state.switch_only_process(),
            Action::Show(View::TIMELINE) => self.switch_timeline(),
            Action::Show(view) if self.state.view == view && view != View::LAUNCH => {
                self.show(self.state.view_behind())
            }
            Action::Show(view) => self.show(view),
            Action::Left => return self.act_anywhere(Action::PanLeft),
            Action::Right => return self.act_anywhere(Action::PanRight),
            Action::FitSelection => {
                let range = if let Mark::Range(range) = self.state.mark {
                    Some(range)
                } else {
                    self.state.cursor_span
                };
                if let Some(span) = range {
                    self.state.viewport.fit(span);
                }
            }
            Action::FitLaunch => {
                let before = self.state.viewport.window();
                self.fit_extent();
                if self.state.viewport.window() == before && self.state.view == View::TIMELINE {
                    self.state.viewport.fit(self.state.viewport.bounds);
                }
            }
            Action::Mark => return self.mark(self.state.span_to_mark()),
            Action::MarkStart | Action::MarkEnd => {
                let edge = |span: Span| if action == Action::MarkStart { span.start } else { span.end };
                let time = self.state.typed_time.or(self.state.cursor_span.map(edge));
                // Unlike `m`, these start a new range where there is one.
                if self.state.range().is_some() {
                    self.state.mark = Mark::None;
                }
                return self.mark(time.map(Span::at));
            }
            Action::NextMatch | Action::PreviousMatch => {
                return self.go_to_match(action == Action::NextMatch);
            }
            Action::NextSlice | Action::PreviousSlice => {
                return self.go_to_slice(action == Action::NextSlice);
            }
            Action::FlowForward | Action::FlowBack => return self.follow_flow(action == Action::FlowForward),
            _ if self.state.viewport.act(action, self.state.cursor_span) => {}
            _ => return Outcome::Unhandled,
        }
        Outcome::Done
    }

    fn set_focus(&mut self, pane: Place) {
        self.state.focus = pane;
        if pane == Place::Events {
            self.state.selection = Selection::Listed(self.state.selection.event());
        }
    }

    fn back(&mut self) -> Outcome {
        if matches!(self.state.mark, Mark::Started(_)) {
            self.state.mark = Mark::None;
        } else if self.state.focus == Place::Detail {
            self.set_focus(Place::Events);
        } else if self.state.is_past_the_last_step() {
            self.state.focus = if self.state.view == View::LAUNCH && !self.state.path.is_empty() {
                Place::Providers
            } else {
                Place::Main
            };
        } else if self.state.step_out() {
        } else if self.state.focus != Place::Main {
            self.state.focus = Place::Main;
        } else if self.is_maximized {
            self.is_maximized = false;
        } else if self.state.view == View::TIMELINE {
            self.switch_timeline();
        } else if let Some(view) = self.explained_view.take_if(|_| self.state.view.is_explaining()) {
            self.show(view);
            self.came_from = (self.state.starting_point, Place::Main);
        } else if !self.state.view.is_starting_point() || !self.state.path.is_empty() {
            self.show(self.state.view_behind());
        } else if self.state.mark != Mark::None {
            self.state.mark = Mark::None;
        } else if self.state.thread.is_some() {
            self.state.set_thread(None);
        } else if self.state.view == View::OVERVIEW && self.state.is_process_chosen {
            self.state.is_process_chosen = false;
        } else if self.state.view != self.state.first_view {
            self.show(self.state.first_view);
        } else {
            return Outcome::Unhandled;
        }
        Outcome::Done
    }

    /// Goes to the selection's place in the timeline, or from there back to its event.
    fn switch_timeline(&mut self) {
        if self.state.view == View::TIMELINE {
            self.state.undo_from(|filter| matches!(filter, Filter::Slice(_)));
            let (view, pane) = self.came_from;
            self.state.view = view;
            self.set_focus(pane);
            return;
        }
        let is_on_an_event =
            self.state.focus.is_on_events() || matches!(self.state.selection, Selection::Exact(..));
        self.came_from = (self.state.view, self.state.focus);
        (self.state.view, self.state.focus) = (View::TIMELINE, Place::Main);
        match self.state.selected().filter(|_| is_on_an_event) {
            _ if self.state.spot().is_some() => self.reveal(View::TIMELINE, Target::Selection),
            Some((event, slice)) => self.select(event, slice),
            None => self.reveal(View::TIMELINE, Target::PickedProcess),
        }
    }

    fn switch_only_thread(&mut self) -> Outcome {
        let thread = match (self.state.thread, self.state.selected_thread()) {
            (Some(_), _) => None,
            (None, Some(thread)) => Some(thread),
            (None, None) => return Outcome::notice("select an event first"),
        };
        self.state.set_thread(thread);
        Outcome::Done
    }

    fn mark(&mut self, at: Option<Span>) -> Outcome {
        self.state.mark = match (self.state.mark, at) {
            (Mark::Range(_), _) => Mark::None,
            (_, None) => return Outcome::notice("select something to mark first"),
            (Mark::None, Some(first)) => Mark::Started(first),
            (Mark::Started(first), Some(second)) => Mark::Range(first.hull(second)),
        };
        if !matches!(self.state.mark, Mark::Started(_)) {
            self.state.undo_side_steps();
        }
        Outcome::Done
    }

    /// `dragged_from` is where the pointer last was with a button down.
    pub(in crate::tui) fn mouse(&mut self, event: MouseEvent, dragged_from: Position) {
        let at = Position::new(event.column, event.row);
        if matches!(event.kind, MouseEventKind::Down(_)) {
            self.state.typed_time = None;
        }
        let Some(pane) = self.state.layout.place_at(at) else { return };
        let (bars, scale) = (self.state.layout.bars, self.state.viewport.scale(self.state.layout.bars.width));
        let is_chart = pane == Place::Providers || (pane == Place::Main && self.shape() != Shape::Table);
        let column_of = |x: u16| x.checked_sub(bars.x).filter(|&column| is_chart && column < bars.width);
        let time = column_of(at.x)
            .map(|column| scale.time_at(column.into()).midpoint(scale.time_at(usize::from(column) + 1)));
        match (event.kind, time) {
            (MouseEventKind::ScrollUp, Some(time)) => {
                self.state.viewport.act(Action::ZoomIn, Some(Span::at(time)));
            }
            (MouseEventKind::ScrollDown, Some(time)) => {
                self.state.viewport.act(Action::ZoomOut, Some(Span::at(time)));
            }
            (MouseEventKind::ScrollUp | MouseEventKind::ScrollDown, None) => {
                self.set_focus(pane);
                self.act(if event.kind == MouseEventKind::ScrollUp { Action::Up } else { Action::Down });
            }
            (MouseEventKind::Drag(MouseButton::Left), Some(_)) => {
                let by = scale.time_at(at.x.abs_diff(dragged_from.x).into()) - scale.window.start;
                self.state.viewport.pan(if at.x > dragged_from.x { -by } else { by });
            }
            (MouseEventKind::Down(MouseButton::Left), _) => {
                let line =
                    at.y.checked_sub(inside(self.state.layout.area(pane)).y)
                        .map_or(usize::MAX / 2, usize::from);
                self.set_focus(pane);
                let column = at.x.saturating_sub(inside(self.state.layout.area(pane)).x);
                self.send(self.focused(), |pane, cx| {
                    pane.click_column(column.into());
                    pane.click(line, time, cx)
                });
            }
            _ => {}
        }
    }

    pub(super) fn extent(&self) -> Option<Span> {
        [self.state.view, View::LAUNCH]
            .into_iter()
            .find_map(|view| self.read(self.find(Place::Main, view), |pane, _| pane.extent()))
    }

    pub(super) fn fit_extent(&mut self) {
        let extent = self.extent().filter(|span| span.duration() > 0);
        self.state.viewport.fit(extent.unwrap_or(self.state.viewport.bounds));
    }
}
