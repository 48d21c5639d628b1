//! The explorer's whole state, and the way that input reaches it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::actions::Action;
use super::canvas::Tone;
use super::jobs::{Derived, Jobs, Same};
use super::keymap::{Key, Keymap};
use super::overlays::query_bar::QueryBar;
use super::overlays::{self, Overlay};
use super::side_by_side::SideBySide;
use super::slot::{Content, Origin, Slot, Wanted};
use super::store::Store;
use super::tab::Tab;
use super::theme::Theme;
use super::{layout, screen};
use crate::analysis::launches::{Launches, RegionSources};
use crate::formats::LoadOptions;
use crate::query::{Groups, Query};
use crate::regions::RegionSet;
use crate::trace::Trace;

/// A key that needs rows which are still on their way waits for them, but no longer than this.
const LONGEST_HOLD: Duration = Duration::from_secs(2);

pub(crate) struct Settings {
    pub(crate) theme: Theme,
    pub(crate) keys: Keymap,
    pub(crate) mouse: bool,
    pub(crate) store: Store,
    pub(crate) load_options: LoadOptions,
    /// The manifests that were named on the command line, which a copied command must name too.
    pub(crate) manifest_arguments: Vec<PathBuf>,
    pub(crate) region_sources: RegionSources,
    pub(crate) regions: Arc<RegionSet>,
    pub(crate) process: Option<String>,
    pub(crate) query: Query,
}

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
pub(super) type Reloaded = (Arc<RegionSet>, Vec<(Same<Trace>, Launches)>);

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
    pub(super) overlay: Option<Overlay>,
    /// Above the overlay, since the filter editor opens it too.
    pub(super) bar: Option<QueryBar>,
    /// Shown until the next key.
    pub(super) notice: Option<(Tone, String)>,
    pub(super) reload: Derived<(), anyhow::Result<Reloaded>>,
    /// A job that ends in a notice, such as writing a report.
    pub(super) errand: Derived<(), anyhow::Result<String>>,
    pub(super) effects: Vec<Effect>,
    input: VecDeque<(Event, Instant)>,
    pointer: Position,
    /// Until a trace has opened, a failure of them all is the program's.
    is_starting: bool,
}

impl App {
    pub(super) fn new(settings: Settings, origins: Vec<Origin>, jobs: Jobs) -> Self {
        let wanted =
            settings.process.clone().map(|process| Wanted { process, is_required: origins.len() == 1 });
        let slots: Vec<Slot> =
            origins.into_iter().map(|origin| Slot::open(origin, wanted.clone(), &settings, &jobs)).collect();
        let mut app = Self {
            query: settings.query.clone(),
            is_starting: !slots.is_empty(),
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
            reload: Derived::default(),
            errand: Derived::default(),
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

    pub(super) fn tab_mut(&mut self) -> Option<&mut Tab> {
        self.slots.get_mut(self.current)?.tab_mut()
    }

    pub(super) fn is_busy(&self) -> bool {
        self.jobs.are_running()
    }

    pub(super) fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub(super) fn tell(&mut self, text: impl Into<String>) {
        self.notice = Some((Tone::Plain, text.into()));
    }

    pub(super) fn complain(&mut self, error: &anyhow::Error) {
        self.notice = Some((Tone::Error, format!("error: {error:#}")));
    }

    /// Shows an error in the status line.
    pub(super) fn attempt<T>(&mut self, outcome: anyhow::Result<T>) -> Option<T> {
        outcome.inspect_err(|error| self.complain(error)).ok()
    }

    pub(super) fn has_query_line(&self) -> bool {
        self.bar.is_some() || !self.query.is_empty()
    }

    /// Takes input, which the next `settle` acts on.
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
        let is_typing =
            self.bar.is_some() || matches!(self.overlay, Some(Overlay::Picker(_) | Overlay::Prompt(_)));
        is_typing
            && matches!(
                code,
                KeyCode::Char('b' | 'f' | 'd') | KeyCode::Backspace | KeyCode::Left | KeyCode::Right
            )
    }

    /// Acts on input and takes in what jobs have finished, until the state is ready to be drawn.
    pub(super) fn settle(&mut self) {
        self.settle_data();
        while self
            .input
            .front()
            .is_some_and(|(event, since)| !self.must_wait(event) || since.elapsed() > LONGEST_HOLD)
        {
            self.input.pop_front().into_iter().for_each(|(event, _)| self.dispatch(event));
            self.settle_data();
        }
    }

    fn settle_data(&mut self) {
        for at in 0..self.slots.len() {
            self.slots[at].poll().into_iter().for_each(|notice| self.notice = Some((Tone::Warning, notice)));
        }
        self.fail_if_nothing_opened();
        self.finish_reload();
        self.errand.poll();
        if let Some(done) = self.errand.take().and_then(|outcome| self.attempt(outcome)) {
            self.tell(done);
        }
        let body = layout::Bands::new(self.screen, self.has_query_line()).body;
        let query = self.bar.as_ref().map_or(&self.query, QueryBar::draft);
        if let Some(side_by_side) = &mut self.side_by_side {
            side_by_side.settle(&self.slots, self.current, body, &self.jobs);
        }
        if let Some(slot) = self.slots.get_mut(self.current) {
            slot.tab_mut().into_iter().for_each(|tab| tab.settle(body, query, &self.jobs));
            slot.new_warning()
                .into_iter()
                .for_each(|warning| self.notice = Some((Tone::Warning, format!("warning: {warning}"))));
        }
        overlays::settle(self);
    }

    fn fail_if_nothing_opened(&mut self) {
        self.is_starting &= !self.slots.is_empty() && self.slots.iter().all(|slot| slot.tab().is_none());
        let failures = self.slots.iter().map(|slot| match &slot.content {
            Content::Failed(message) => Some(message.as_str()),
            _ => None,
        });
        if let Some(messages) = failures.collect::<Option<Vec<_>>>().filter(|_| self.is_starting) {
            self.effects.push(Effect::Fail(anyhow::anyhow!("{}", messages.join("; "))));
            self.is_starting = false;
        }
    }

    /// Keys typed ahead must do what they would have done on a finished screen.
    fn must_wait(&self, event: &Event) -> bool {
        let Event::Key(key) = event else { return false };
        if self.bar.is_some() || self.overlay.is_some() {
            return matches!(key.code, KeyCode::Enter | KeyCode::Tab) && overlays::is_waiting(self);
        }
        let needs_no_rows = |action| {
            use Action::*;
            matches!(
                action,
                Quit | Back | Help | Palette | Tab(_) | Open | Close | EditQuery | SideBySide | Redraw
            )
        };
        let is_waiting = match (&self.side_by_side, self.slots.get(self.current).map(|slot| &slot.content)) {
            (Some(side_by_side), _) => side_by_side.is_waiting(),
            (None, Some(Content::Ready(tab))) => tab.is_waiting(),
            (None, content) => matches!(content, Some(Content::Loading(_))),
        };
        is_waiting && !self.settings.keys.action((*key).into()).is_none_or(needs_no_rows)
    }

    fn dispatch(&mut self, event: Event) {
        if !matches!(
            event,
            Event::Mouse(MouseEvent { kind: MouseEventKind::Up(_) | MouseEventKind::Moved, .. })
        ) {
            self.notice = None;
        }
        match event {
            _ if self.bar.is_some() || self.overlay.is_some() => overlays::input(self, &event),
            Event::Key(key) => {
                self.settings.keys.action(key.into()).into_iter().for_each(|action| self.act(action))
            }
            Event::Mouse(mouse) => self.mouse(mouse),
            _ => {}
        }
    }

    fn mouse(&mut self, event: MouseEvent) {
        let from = std::mem::replace(&mut self.pointer, Position::new(event.column, event.row));
        let clicked_tab =
            screen::tab_places(self).into_iter().find(|(_, _, place)| place.contains(self.pointer));
        match (clicked_tab, event.kind) {
            (Some((at, _, _)), MouseEventKind::Down(_)) => self.current = at,
            _ if self.side_by_side.is_some() => {}
            _ => self.tab_mut().into_iter().for_each(|tab| tab.mouse(event, from)),
        }
    }
}
