//! The explorer's whole state, and the way that input reaches it.

mod actions;
mod header;
mod reload;
mod requests;
mod screen;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::actions::Action;
use super::canvas::Tone;
use super::jobs::{AsyncValue, ByAddress, Jobs};
use super::keymap::Key;
use super::layout::ScreenAreas;
use super::overlays::query_bar::QueryBar;
use super::overlays::{self, Overlay};
use super::settings::Settings;
use super::side_by_side::SideBySide;
use super::slot::{Content, RequestedProcess, Slot, TraceInput};
use super::state::TabState;
use super::tab::Tab;
use crate::analysis::launches::Launches;
use crate::query::{Groups, Query};
use crate::regions::RegionSet;
use crate::trace::Trace;

/// A key that needs rows which are still on their way waits for them, but no longer than this.
const MAX_HOLD: Duration = Duration::from_secs(2);

/// What only the event loop can do.
pub(super) enum Effect {
    Quit,
    Fail(anyhow::Error),
    /// An escape sequence for the terminal.
    Send(String),
    Redraw,
    Suspend,
}

/// The region files read anew, and what they find in each open trace.
pub(super) type Reloaded = (Arc<RegionSet>, Vec<(ByAddress<Trace>, Launches)>);

pub(super) struct App {
    pub(super) settings: Settings,
    pub(super) jobs: Jobs,
    pub(super) screen: Rect,
    pub(super) slots: Vec<Slot>,
    pub(super) current: usize,
    pub(super) side_by_side: Option<SideBySide>,
    /// The comparison that a cause was opened from, and in which tab, for Esc to go back to.
    pub(super) left_comparison: Option<(usize, SideBySide)>,
    /// One query serves every tab.
    pub(super) query: Query,
    /// The query as the filter editor last had it, with the conditions that are switched off.
    pub(super) groups: Option<Groups>,
    pub(super) overlay: Option<Box<dyn Overlay>>,
    /// Above the overlay, since the filter editor opens it too.
    pub(super) bar: Option<QueryBar>,
    /// Shown until the next key.
    pub(super) notice: Option<(Tone, String)>,
    pub(super) reload: AsyncValue<(), anyhow::Result<Reloaded>>,
    /// A job that ends in a notice, such as writing a report.
    pub(super) side_job: AsyncValue<(), anyhow::Result<String>>,
    query_warnings: AsyncValue<(), Vec<String>>,
    pub(super) effects: Vec<Effect>,
    input: VecDeque<(Event, Instant)>,
    pointer: Position,
    /// Until a trace has opened, a failure of them all is the program's.
    is_starting: bool,
}

impl App {
    pub(super) fn new(settings: Settings, inputs: Vec<TraceInput>, jobs: Jobs) -> Self {
        let wanted = settings
            .process
            .clone()
            .map(|process| RequestedProcess { process, is_required: inputs.len() == 1 });
        let slots: Vec<Slot> =
            inputs.into_iter().map(|input| Slot::open(input, wanted.clone(), &settings, &jobs)).collect();
        let mut app = Self {
            query: settings.query.clone(),
            // A recording that has only just begun may not be a trace yet.
            is_starting: !slots.is_empty() && !settings.follows,
            settings,
            jobs,
            screen: Rect::ZERO,
            slots,
            current: 0,
            side_by_side: None,
            left_comparison: None,
            groups: None,
            overlay: None,
            bar: None,
            notice: None,
            reload: AsyncValue::default(),
            side_job: AsyncValue::default(),
            query_warnings: AsyncValue::default(),
            effects: Vec::new(),
            input: VecDeque::new(),
            pointer: Position::ORIGIN,
        };
        if app.slots.is_empty() {
            app.act(Action::Open);
        }
        app
    }

    pub(super) fn tab(&self) -> Option<&Tab> {
        self.slots.get(self.current)?.tab()
    }

    pub(super) fn state(&self) -> Option<&TabState> {
        self.slots.get(self.current)?.state()
    }

    fn overlay_context(&self, areas: ScreenAreas) -> overlays::Context<'_> {
        let (keys, groups) = (&self.settings.keys, self.groups.as_ref());
        overlays::Context { tab: self.tab(), keys, jobs: &self.jobs, groups, areas }
    }

    pub(super) fn tab_mut(&mut self) -> Option<&mut Tab> {
        self.slots.get_mut(self.current)?.tab_mut()
    }

    pub(super) fn is_busy(&self) -> bool {
        self.jobs.are_running()
    }

    pub(super) fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub(super) fn notify(&mut self, text: impl Into<String>) {
        self.notice = Some((Tone::Plain, text.into()));
    }

    pub(super) fn show_error(&mut self, error: &anyhow::Error) {
        self.notice = Some((Tone::Error, format!("error: {error:#}")));
    }

    /// Shows an error in the status line.
    pub(super) fn ok_or_show<T>(&mut self, outcome: anyhow::Result<T>) -> Option<T> {
        outcome.inspect_err(|error| self.show_error(error)).ok()
    }

    fn areas(&self) -> ScreenAreas {
        ScreenAreas::new(self.screen, self.bar.is_some() || !self.query.is_empty())
    }

    /// Takes input, which the next `update` acts on.
    pub(super) fn handle(&mut self, event: Event) {
        match event {
            Event::Resize(columns, rows) => {
                self.screen = Rect::new(0, 0, columns, rows);
                self.effects.push(Effect::Redraw);
            }
            Event::Key(key) if key.kind == KeyEventKind::Release => {}
            // Over a slow link, Esc and the key after it arrive together, and read as Alt with that key.
            Event::Key(key)
                if key.modifiers - KeyModifiers::SHIFT == KeyModifiers::ALT && !self.takes_alt(key.code) =>
            {
                self.handle(Event::Key(KeyCode::Esc.into()));
                self.handle(Event::Key(KeyEvent { modifiers: key.modifiers - KeyModifiers::ALT, ..key }));
            }
            // These two work even while text is typed or keys are held.
            Event::Key(key) => match (Key::from(key).ctrl, self.settings.keys.action(key.into())) {
                (true, Some(Action::Quit)) => self.effects.push(Effect::Quit),
                (true, Some(Action::Suspend)) => self.effects.push(Effect::Suspend),
                _ => self.input.push_back((event, Instant::now())),
            },
            Event::Mouse(_) | Event::Paste(_) => self.input.push_back((event, Instant::now())),
            Event::FocusGained | Event::FocusLost => {}
        }
    }

    /// A line editor moves and deletes by word with these.
    fn takes_alt(&self, code: KeyCode) -> bool {
        let is_typing = self.bar.is_some() || self.overlay.as_ref().is_some_and(|it| it.has_text_input());
        is_typing
            && matches!(
                code,
                KeyCode::Char('b' | 'f' | 'd') | KeyCode::Backspace | KeyCode::Left | KeyCode::Right
            )
    }

    /// Acts on input and takes in what jobs have finished, until the state is ready to be drawn.
    pub(super) fn update(&mut self) {
        self.update_data();
        while let Some((event, since)) = self.input.pop_front() {
            if self.must_wait(&event) && since.elapsed() <= MAX_HOLD {
                self.input.push_front((event, since));
                break;
            }
            self.dispatch(event);
            self.update_data();
        }
    }

    fn update_data(&mut self) {
        let may_replace = self.overlay.is_none() && self.side_by_side.is_none();
        for slot in &mut self.slots {
            if let Some(notice) = slot.poll(may_replace, &self.settings, &self.jobs) {
                self.notice = Some(notice);
            }
        }
        self.fail_if_nothing_opened();
        if self.state().is_some()
            && let Some(typed) = self.settings.typed_query.take()
        {
            self.warn_of_query(&typed);
        }
        self.finish_reload();
        self.query_warnings.poll();
        if let Some(warning) = self.query_warnings.take().into_iter().flatten().next() {
            self.notice = Some((Tone::Warning, format!("warning: {warning}")));
        }
        self.side_job.poll();
        if let Some(done) = self.side_job.take().and_then(|outcome| self.ok_or_show(outcome)) {
            self.notify(done);
        }
        let areas = self.areas();
        let query = self.bar.as_ref().map_or(&self.query, QueryBar::draft);
        if let Some(side_by_side) = &mut self.side_by_side {
            side_by_side.update(&self.slots, self.current, areas.body, &self.jobs);
        }
        if let Some(slot) = self.slots.get_mut(self.current) {
            if let Some(tab) = slot.tab_mut() {
                tab.update(areas.body, query);
            }
            if let Some(warning) = slot.new_warning() {
                self.notice = Some((Tone::Warning, format!("warning: {warning}")));
            }
        }
        if let Some(mut bar) = self.bar.take() {
            bar.update(&self.overlay_context(areas));
            self.bar = Some(bar);
        }
        if let Some(mut overlay) = self.overlay.take() {
            overlay.update(&self.overlay_context(areas));
            self.overlay = Some(overlay);
        }
    }

    fn fail_if_nothing_opened(&mut self) {
        self.is_starting &= !self.slots.is_empty() && self.slots.iter().all(|slot| slot.tab().is_none());
        let failures = self.slots.iter().map(|slot| match &slot.content {
            Content::Failed(message) => Some(message.as_str()),
            Content::Loading(_) | Content::Ready(_) => None,
        });
        if let Some(messages) = failures.collect::<Option<Vec<_>>>().filter(|_| self.is_starting) {
            self.effects.push(Effect::Fail(anyhow::anyhow!("{}", messages.join("; "))));
            self.is_starting = false;
        }
    }

    /// Keys typed ahead must do what they would have done on a finished screen.
    fn must_wait(&self, event: &Event) -> bool {
        let Event::Key(key) = event else { return false };
        let overlay = self.overlay.as_ref().map(|overlay| overlay.is_loading());
        if let Some(is_loading) = self.bar.as_ref().map(QueryBar::is_loading).or(overlay) {
            return is_loading && matches!(key.code, KeyCode::Enter | KeyCode::Tab);
        }
        let needs_no_rows = |action| {
            use Action::*;
            matches!(
                action,
                Quit | Back | Help | Palette | Tab(_) | Open | Close | EditQuery | SideBySide | Redraw
            )
        };
        let is_loading = match (&self.side_by_side, self.slots.get(self.current).map(|slot| &slot.content)) {
            (Some(side_by_side), _) => side_by_side.is_loading(),
            (None, Some(Content::Ready(tab))) => tab.is_loading(),
            (None, content) => matches!(content, Some(Content::Loading(_))),
        };
        is_loading && !self.settings.keys.action((*key).into()).is_none_or(needs_no_rows)
    }

    fn dispatch(&mut self, event: Event) {
        if !matches!(
            event,
            Event::Mouse(MouseEvent { kind: MouseEventKind::Up(_) | MouseEventKind::Moved, .. })
        ) {
            self.notice = None;
        }
        match event {
            _ if self.bar.is_some() || self.overlay.is_some() => self.overlay_input(&event),
            Event::Key(key) => {
                if let Some(action) = self.settings.keys.action(key.into()) {
                    self.act(action);
                }
            }
            Event::Mouse(mouse) => self.mouse(mouse),
            _ => {}
        }
    }

    fn mouse(&mut self, event: MouseEvent) {
        let from = std::mem::replace(&mut self.pointer, Position::new(event.column, event.row));
        let clicked_tab =
            header::tab_places(self).into_iter().find(|(_, _, place)| place.contains(self.pointer));
        match (clicked_tab, event.kind) {
            (Some((at, _, _)), MouseEventKind::Down(_)) => self.current = at,
            _ if self.side_by_side.is_some() => {}
            _ => {
                if let Some(tab) = self.tab_mut() {
                    tab.mouse(event, from);
                }
            }
        }
    }
}
