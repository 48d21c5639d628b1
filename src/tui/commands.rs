//! What the actions do that reach beyond one tab: tabs themselves, the query, overlays, files.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, ensure};
use base64::Engine;

use super::actions::Action;
use super::app::{App, Effect};
use super::canvas::Tone;
use super::command_line;
use super::jobs::{Derived, Same, Task};
use super::layout::{Pane, View};
use super::overlays::query_bar::QueryBar;
use super::overlays::{choices, filter_editor, pages, prompt};
use super::panes::Outcome;
use super::side_by_side::{self, SideBySide};
use super::slot::{Content, Origin, Slot};
use crate::analysis::launches::Launches;
use crate::export::report::{Depth, Report};
use crate::query::Query;
use crate::regions::Mode;
use crate::support::{files, text, units};

/// Terminals drop a longer OSC 52 sequence, or worse, show it.
const LONGEST_COPY: usize = 74_000;

impl App {
    pub(super) fn act(&mut self, action: Action) {
        if self.side_by_side.is_some() && side_by_side::act(self, action) {
            return;
        }
        match action {
            Action::Quit => self.effects.push(Effect::Quit),
            Action::Suspend => self.effects.push(Effect::Suspend),
            Action::Redraw => self.effects.push(Effect::Redraw),
            Action::SwitchTheme => self.settings.theme.is_light ^= true,
            Action::Help => self.overlay = Some(pages::help(self)),
            Action::Palette => self.overlay = Some(choices::commands(self)),
            Action::Open => self.overlay = Some(choices::files(self)),
            Action::Close => self.close(),
            Action::Tab(number) => self.go_to_tab(number.into()),
            Action::SideBySide => {
                let left = self.left_comparison.take().map(|(_, view)| view);
                self.side_by_side = Some(left.unwrap_or_else(|| SideBySide::new(self)));
            }
            Action::Back if self.is_where_a_cause_led() => self.act(Action::SideBySide),
            Action::EditQuery => self.bar = Some(QueryBar::for_query(self)),
            Action::ClearQuery => self.query = Query::default(),
            Action::EditFilter => self.overlay = Some(filter_editor::open(self)),
            Action::SaveQuery if self.query.is_empty() => self.tell("there is no query to save"),
            Action::SaveQuery => self.overlay = Some(prompt::query_name()),
            Action::SavedQueries => self.overlay = Some(choices::saved_queries(self)),
            Action::ReloadRegions => self.reload_regions(),
            Action::Back if self.tab().is_none() => self.close(),
            _ => self.act_on_tab(action),
        }
    }

    fn is_where_a_cause_led(&self) -> bool {
        let is_same_tab = self.left_comparison.as_ref().is_some_and(|(at, _)| *at == self.current);
        is_same_tab && self.tab().is_some_and(|tab| tab.focus == Pane::Main && tab.view == View::Summary)
    }

    fn act_on_tab(&mut self, action: Action) {
        let Some(tab) = self.tab() else { return };
        match action {
            Action::PickProcess => self.overlay = Some(choices::processes(self, tab)),
            Action::Columns => self.overlay = Some(choices::columns(self, tab)),
            Action::GroupBy => match choices::fields_to_group_by(self, tab) {
                Some(overlay) => self.overlay = Some(overlay),
                None => self.tell(format!(
                    "pick a row of the summary first; {} shows it",
                    self.settings.keys.name(Action::ShowSummary)
                )),
            },
            Action::ShowInfo => self.overlay = Some(pages::info(self, tab)),
            Action::Explain => self.overlay = Some(pages::explanation(self, tab)),
            Action::ShowCpu => self.overlay = Some(pages::cpu(self, tab)),
            Action::GoToTime => self.overlay = Some(prompt::time()),
            Action::Report => self.overlay = Some(prompt::report_path(&self.slots[self.current].origin)),
            Action::Include | Action::Exclude => {
                match tab.term().and_then(|term| Query::equals(&term.field, &term.value)) {
                    Some(condition) => {
                        let condition =
                            if action == Action::Include { condition } else { condition.negated() };
                        self.apply(self.query.clone().and(condition));
                    }
                    None => self.tell("there is no value here that a query can ask for"),
                }
            }
            Action::Copy => match tab.text_to_copy() {
                Some(text) => self.copy(&text),
                None => self.tell("there is nothing here to copy"),
            },
            Action::CopyCommand => self.copy(&command_line::for_view(self)),
            _ => match self.tab_mut().map(|tab| tab.act(action)) {
                Some(Outcome::Notice(text)) => self.tell(text),
                Some(Outcome::Ignored) if action == Action::Back => self.query = Query::default(),
                _ => {}
            },
        }
    }

    /// Makes a query the present one, and adds it to the history.
    pub(super) fn apply(&mut self, query: Query) {
        if !query.is_empty() {
            self.attempt(self.settings.store.remember(&query.to_string()));
        }
        self.query = query;
    }

    pub(super) fn open(&mut self, path: PathBuf) {
        self.slots.push(Slot::open(Origin::File(path), None, &self.settings, &self.jobs));
        self.current = self.slots.len() - 1;
    }

    fn close(&mut self) {
        if self.current >= self.slots.len() {
            return;
        }
        let slot = self.slots.remove(self.current);
        if matches!(slot.content, Content::Loading(_)) {
            self.tell(format!("stopped loading {}", slot.origin.title()));
        } else {
            // Freeing a large trace takes longer than a frame.
            std::thread::spawn(move || drop(slot));
        }
        self.current = self.current.min(self.slots.len().saturating_sub(1));
        (self.side_by_side, self.left_comparison) = (None, None);
    }

    /// The last of the number keys goes round the tabs that have no key.
    fn go_to_tab(&mut self, at: usize) {
        const LAST_KEY: usize = 8;
        match at {
            LAST_KEY if (LAST_KEY + 1..self.slots.len()).contains(&(self.current + 1)) => self.current += 1,
            _ if at < self.slots.len() => self.current = at,
            _ => self.tell(format!(
                "there is no trace {}; {} opens one",
                at + 1,
                self.settings.keys.name(Action::Open)
            )),
        }
    }

    pub(super) fn copy(&mut self, text: &str) {
        let is_sent = text.len() <= LONGEST_COPY;
        if is_sent {
            let encoded = base64::engine::general_purpose::STANDARD.encode(text);
            self.effects.push(Effect::Send(format!("\x1b]52;c;{encoded}\x07")));
        }
        let start = text::ellipsize(text, 200, "...");
        match (self.settings.store.keep_copy(text), is_sent) {
            (Ok(path), true) => self.tell(format!("copied, and saved in {}: {start}", path.display())),
            (Ok(path), false) => {
                self.tell(format!("too long for the clipboard; saved in {}", path.display()))
            }
            (Err(_), true) => self.tell(format!("copied: {start}")),
            (Err(error), false) => self.complain(&error),
        }
    }

    pub(super) fn write_report(&mut self, path: PathBuf) {
        let Some(tab) = self.tab() else { return };
        let (trace, launches, process) = (Arc::clone(&tab.trace), Arc::clone(&tab.launches), tab.process);
        let (file, charset) = (self.slots[self.current].origin.title(), self.settings.theme.charset);
        let inputs: Vec<Origin> = self.slots.iter().map(|slot| slot.origin.clone()).collect();
        let write = move || {
            let is_input =
                |origin: &Origin| matches!(origin, Origin::File(input) if files::would_change(&path, input));
            ensure!(!inputs.iter().any(is_input), "{} is an open trace", path.display());
            let report =
                Report { file: &file, trace: &trace, launches: &launches, charset, depth: Depth::Providers };
            files::write_whole(&path, |out| report.write(&[process], out))
                .with_context(|| format!("can't write {}", path.display()))?;
            Ok(format!("wrote {}", path.display()))
        };
        self.errand = Derived::started(&self.jobs, move |_: &Task<_>| Ok(write()));
    }

    fn reload_regions(&mut self) {
        let sources = self.settings.region_sources.clone();
        let traces: Vec<_> =
            self.slots.iter().filter_map(|slot| Some(Arc::clone(&slot.tab()?.trace))).collect();
        let reload = move |task: &Task<_>| {
            let set = Arc::new(sources.load(Mode::PerInstance)?);
            let detect = |trace| {
                Ok((
                    Same::of(trace),
                    Launches::detect(trace, Arc::clone(&set), Mode::PerInstance, &task.progress)?,
                ))
            };
            let found = traces.iter().map(detect).collect::<anyhow::Result<_>>()?;
            Ok((set, found))
        };
        self.reload = Derived::started(&self.jobs, move |task: &Task<_>| Ok(reload(task)));
    }

    /// A file with a mistake leaves the old regions in place.
    pub(super) fn finish_reload(&mut self) {
        self.reload.poll();
        let Some((set, found)) = self.reload.take().and_then(|outcome| self.attempt(outcome)) else { return };
        for (trace, launches) in found {
            if let Some(tab) =
                self.slots.iter_mut().filter_map(Slot::tab_mut).find(|tab| Same::of(&tab.trace) == trace)
            {
                tab.launches = Arc::new(launches);
                tab.undo_from(|_| true);
            }
        }
        let (regions, files) = (
            units::counted(set.definitions().len() as u64, "region"),
            units::counted(set.files().len() as u64, "file"),
        );
        self.notice = Some(match set.files().iter().flat_map(|file| &file.warnings).next() {
            Some(warning) => (Tone::Warning, format!("warning: {warning}")),
            None => (Tone::Plain, format!("reloaded {regions} from {files}")),
        });
        self.settings.regions = set;
    }
}
