//! One open trace: its panes, the state that they share, and the commands that they return.

mod commands;
mod input;
mod navigate;

use std::sync::Arc;

use ratatui::layout::Rect;

pub(super) use self::commands::Outcome;
use super::actions::View;
use super::canvas::Canvas;
use super::jobs::{AsyncValue, Task};
use super::layout::{self, Layout, Place, Shape};
use super::pane::{Command, Context, Pane};
use super::panes::{self, Entry};
use super::state::{Selection, TabState};
use crate::query::Query;
use crate::trace::{EventId, ProcessId, ProviderId, Span};

/// Panes that keep returning commands from `update` get this many rounds per frame.
const MAX_UPDATE_ROUNDS: usize = 16;

/// An index into a tab's panes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PaneId(usize);

pub(super) struct Tab {
    pub(super) state: TabState,
    panes: Vec<Entry>,
    /// Where leaving the timeline goes back to.
    came_from: (View, Place),
    /// The view whose selection the critical path or the flame graph explains.
    explained_view: Option<View>,
    is_maximized: bool,
    body: Rect,
    /// The provider whose names `hidden_names` holds.
    provider: Option<(ProviderId, ProcessId)>,
    /// Pairs the slices ahead of need.
    pairing: AsyncValue<(), Span>,
}

fn context<'a>(state: &'a TabState, entry: &Entry) -> Context<'a> {
    let is_open = entry.view.is_none_or(|view| view == state.view);
    let area = if is_open { state.layout.area(entry.place) } else { Rect::ZERO };
    Context { state, area, is_open, is_focused: is_open && state.focus == entry.place }
}

impl Tab {
    pub(super) fn new(state: TabState) -> Self {
        Self {
            came_from: (state.view, Place::Main),
            state,
            panes: panes::create(),
            explained_view: None,
            is_maximized: false,
            body: Rect::ZERO,
            provider: None,
            pairing: AsyncValue::default(),
        }
    }

    /// For the same trace read anew. It shows what `old` did, as far as the new trace has it.
    pub(super) fn for_reload(old: &Self, mut state: TabState) -> Self {
        state.restore_from(&old.state);
        let mut tab = Self { came_from: old.came_from, is_maximized: old.is_maximized, ..Self::new(state) };
        tab.provider = tab.state.provider();
        for (entry, old) in tab.panes.iter_mut().zip(&old.panes) {
            if let Some(pane) = old.pane.for_reload() {
                entry.pane = pane;
            }
        }
        tab
    }

    fn find(&self, place: Place, view: View) -> PaneId {
        let is_it = |entry: &Entry| entry.place == place && entry.view.is_none_or(|it| it == view);
        PaneId(self.panes.iter().position(is_it).expect("every place and view has a pane"))
    }

    fn focused(&self) -> PaneId {
        self.find(self.state.focus, self.state.view)
    }

    fn shape(&self) -> Shape {
        panes::VIEWS.iter().find(|it| it.view == self.state.view).map(|it| it.shape).unwrap_or_default()
    }

    pub(super) fn read<T>(&self, id: PaneId, read: impl FnOnce(&dyn Pane, &Context<'_>) -> T) -> T {
        let entry = &self.panes[id.0];
        read(&*entry.pane, &context(&self.state, entry))
    }

    pub(super) fn read_focused<T>(&self, read: impl FnOnce(&dyn Pane, &Context<'_>) -> T) -> T {
        self.read(self.focused(), read)
    }

    fn call(&mut self, id: PaneId, call: impl FnOnce(&mut dyn Pane, &Context<'_>) -> Command) -> Command {
        let entry = &mut self.panes[id.0];
        let cx = context(&self.state, entry);
        call(&mut *entry.pane, &cx)
    }

    /// Calls a pane, and carries out the command that it returns.
    pub(super) fn send(
        &mut self,
        id: PaneId,
        call: impl FnOnce(&mut dyn Pane, &Context<'_>) -> Command,
    ) -> Outcome {
        let command = self.call(id, call);
        self.run(command, id)
    }

    /// Whether the focused pane, or the Gantt that others depend on, has yet to get its rows.
    pub(super) fn is_loading(&self) -> bool {
        [self.find(Place::Main, View::LAUNCH), self.focused()]
            .into_iter()
            .any(|id| self.read(id, |pane, cx| pane.is_loading(cx)))
    }

    /// Requests the data that the panes need, takes in what has arrived, and sets layout and
    /// scrolling, so that drawing only reads.
    pub(super) fn update(&mut self, body: Rect, query: &Query) {
        self.body = body;
        for _ in 0..MAX_UPDATE_ROUNDS {
            self.update_state(query);
            if self.update_panes() {
                break;
            }
        }
        self.state.cursor_span = self.read_focused(|pane, cx| pane.selected_span(cx));
    }

    /// Returns whether all panes are up to date. A command ends the round, as it may outdate them.
    fn update_panes(&mut self) -> bool {
        for id in (0..self.panes.len()).map(PaneId) {
            let command = self.call(id, |pane, cx| pane.update(cx));
            if !matches!(command, Command::Done) {
                self.run(command, id);
                return false;
            }
        }
        true
    }

    fn update_state(&mut self, query: &Query) {
        let (shape, state) = (self.shape(), &mut self.state);
        if !layout::places(shape, self.body).contains(&state.focus) {
            state.focus = Place::Main;
        }
        let trace = Arc::clone(&state.trace);
        self.pairing.request((), &state.jobs, |()| move |_: &Task<_>| Ok(trace.timeline().span()));
        state.viewport.bounds =
            state.trace.timeline_if_ready().map_or(state.trace.span(), |timeline| timeline.span());
        let is_new_query =
            state.matches.update(&state.trace, &state.launches, state.process, query, &state.jobs);
        if is_new_query && state.view.is_starting_point() && !state.focus.is_on_events() {
            state.selection = Selection::Listed(EventId::new(0));
        }
        if std::mem::replace(&mut self.provider, state.provider()) != state.provider() {
            state.hidden_names.clear();
        }
        state.listed.update(state.scope_without_typed_query(|_| false), &state.matches, &state.jobs);

        // The main pane's hints may depend on its width, which does not depend on them.
        let main = &self.panes[self.find(Place::Main, self.state.view).0];
        let area = Rect { width: layout::main_width(shape, self.body), ..self.body };
        let hints = main.pane.size_hints(&Context { area, ..context(&self.state, main) });
        self.state.layout = Layout::new(self.body, shape, self.state.focus, self.is_maximized, hints);
    }

    pub(super) fn render(&self, canvas: &mut Canvas<'_>) {
        for entry in &self.panes {
            let cx = context(&self.state, entry);
            if !cx.area.is_empty() {
                entry.pane.render(&cx, canvas);
            }
        }
    }
}
