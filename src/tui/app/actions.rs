//! What the actions do that reach beyond one tab: tabs themselves, the query, overlays, files.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, ensure};
use base64::Engine;

use super::{App, Effect};
use crate::export::report::{Depth, Report};
use crate::query::{Groups, Query};
use crate::support::{files, text};
use crate::tui::actions::{Action, View};
use crate::tui::command_line::CommandLine;
use crate::tui::jobs::{AsyncValue, Task};
use crate::tui::layout::Place;
use crate::tui::overlays::filter_editor::FilterEditor;
use crate::tui::overlays::{choices, pages, prompt};
use crate::tui::side_by_side::Reply;
use crate::tui::slot::{Content, Slot, TraceInput};
use crate::tui::tab::Outcome;

/// Terminals drop a longer OSC 52 sequence, or worse, show it.
const MAX_COPY_BYTES: usize = 74_000;

impl App {
    pub(in crate::tui) fn act(&mut self, action: Action) {
        if self.act_side_by_side(action) {
            return;
        }
        match action {
            Action::Quit => self.effects.push(Effect::Quit),
            Action::Suspend => self.effects.push(Effect::Suspend),
            Action::Redraw => self.effects.push(Effect::Redraw),
            Action::SwitchTheme => self.settings.theme.is_light ^= true,
            Action::Help => {
                self.overlay = Some(pages::help(&self.settings.keys, self.screen.width, &self.jobs))
            }
            Action::Palette => self.overlay = Some(choices::commands(&self.settings.keys, &self.jobs)),
            Action::Open => {
                self.overlay = Some(choices::files(self.paths_of(self.current).map(|paths| &*paths[0])))
            }
            Action::Close => self.close(),
            Action::Tab(number) => self.go_to_tab(number.into()),
            Action::SideBySide => {
                let left = self.left_comparison.take().map(|(_, view)| view);
                match self.slots.len() {
                    _ if left.is_some() => {}
                    0 | 1 => self.act(Action::Open),
                    // The first trace is the base, so another is compared with it.
                    _ => self.current = self.current.max(1),
                }
                self.side_by_side = Some(left.unwrap_or_default());
            }
            Action::Back if self.came_from_comparison() => self.act(Action::SideBySide),
            Action::EditQuery => self.open_query_bar(&self.query.to_string(), None),
            Action::ClearQuery => self.query = Query::default(),
            Action::EditFilter => {
                let kept = self.groups.take().filter(|groups| groups.to_query() == self.query);
                self.groups = Some(kept.unwrap_or_else(|| Groups::from_query(&self.query)));
                self.overlay = Some(Box::<FilterEditor>::default());
            }
            Action::SaveQuery if self.query.is_empty() => self.notify("there is no query to save"),
            Action::SaveQuery => self.overlay = Some(prompt::query_name()),
            Action::SavedQueries => {
                let saved = self.ok_or_show(self.settings.store.saved_queries()).unwrap_or_default();
                self.overlay = Some(choices::saved_queries(saved, &self.jobs));
            }
            Action::ReloadRegions => self.reload_regions(),
            Action::Back if self.tab().is_none() => self.close(),
            _ => self.act_on_tab(action),
        }
    }

    /// Returns whether the side-by-side view is open and has handled the action.
    fn act_side_by_side(&mut self, action: Action) -> bool {
        let Some(view) = &mut self.side_by_side else { return false };
        match view.act(action, self.current) {
            Reply::Done => {}
            Reply::Unhandled => return false,
            Reply::NeedsOneTrace => {
                let back = self.settings.keys.name(Action::Back);
                self.notify(format!("that is for one trace at a time; {back} leaves this view"));
            }
            Reply::Close => self.side_by_side = None,
            Reply::CloseAndAct => {
                self.side_by_side = None;
                return false;
            }
            Reply::SetCurrent(at) => self.current = at,
            Reply::Copy(text) => self.copy(&text),
            Reply::OpenCause { region, slices } => {
                self.left_comparison = self.side_by_side.take().map(|view| (self.current, view));
                if let Some(tab) = self.tab_mut() {
                    tab.open_region(&region, slices);
                }
            }
        }
        true
    }

    fn came_from_comparison(&self) -> bool {
        let is_same_tab = self.left_comparison.as_ref().is_some_and(|(at, _)| *at == self.current);
        is_same_tab && self.state().is_some_and(|tab| tab.focus == Place::Main && tab.view == View::SUMMARY)
    }

    fn act_on_tab(&mut self, action: Action) {
        let Some(tab) = self.tab() else { return };
        match action {
            Action::PickProcess => self.overlay = Some(choices::processes(&tab.state)),
            Action::ShowInfo => {
                self.overlay = Some(pages::info(self.slots[self.current].input.title(), &tab.state))
            }
            Action::Explain => self.overlay = Some(pages::explanation(&tab.state)),
            Action::ShowCpu => self.overlay = Some(pages::cpu(&tab.state)),
            Action::GoToTime => self.overlay = Some(prompt::time()),
            Action::Report => {
                self.overlay = Some(prompt::report_path(&self.slots[self.current].input.title()))
            }
            Action::Include | Action::Exclude => {
                let value = tab.read_focused(|pane, cx| pane.field_value(cx));
                match value.and_then(|it| Query::equals(&it.field, &it.value)) {
                    Some(condition) => {
                        let condition =
                            if action == Action::Include { condition } else { condition.negated() };
                        self.apply(self.query.clone().and(condition));
                    }
                    None => self.notify("there is no value here that a query can ask for"),
                }
            }
            Action::Copy => match tab.read_focused(|pane, cx| pane.text_to_copy(cx)) {
                Some(text) => self.copy(&text),
                None => self.notify("there is nothing here to copy"),
            },
            Action::CopyCommand => match self.comparison_command() {
                Some(command) => self.copy_command(command, false),
                None => self.copy_command(tab.read_focused(|pane, cx| pane.command_line(cx)), true),
            },
            _ => match self.tab_mut().map(|tab| tab.act(action)) {
                Some(Outcome::Unhandled) if action == Action::Back => self.query = Query::default(),
                Some(outcome) => self.show_outcome(outcome),
                None => {}
            },
        }
    }

    pub(super) fn show_outcome(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Notice(text) => self.notify(text),
            Outcome::Menu(pane, menu) => self.overlay = Some(choices::menu(pane, menu, &self.jobs)),
            Outcome::AskForPattern(pane) => self.overlay = Some(prompt::pattern(pane)),
            Outcome::Act(action) => self.act(action),
            Outcome::Done | Outcome::Unhandled => {}
        }
    }

    fn paths_of(&self, slot: usize) -> Option<&[PathBuf]> {
        Some(self.slots.get(slot)?.input.paths()).filter(|paths| !paths.is_empty())
    }

    fn comparison_command(&self) -> Option<CommandLine> {
        let (base, state) = (&self.paths_of(self.side_by_side.as_ref()?.base())?[0], self.state()?);
        let compare = CommandLine::new("compare")
            .path_option("--base", base)
            .path_option("--candidate", &self.paths_of(self.current)?[0]);
        // `compare` takes one program for both sides.
        Some(compare.option("--process", state.trace[state.process].name.clone()))
    }

    pub(super) fn copy_command(&mut self, mut command: CommandLine, needs_trace: bool) {
        let trace = self.paths_of(self.current).filter(|_| needs_trace);
        if needs_trace && trace.is_none() {
            // The commands need a file.
            command = CommandLine::default().flag("--demo").query(&self.query);
        }
        for path in &self.settings.region_sources.replacing {
            command = command.path_option("--regions", path);
        }
        for path in &self.settings.manifest_arguments {
            command = command.path_option("--manifest", path);
        }
        for path in &self.settings.symbols.arguments {
            command = command.path_option("--symbols", path);
        }
        self.copy(&command.to_shell(trace.unwrap_or_default()));
    }

    /// Makes a query the current one, and adds it to the history.
    pub(super) fn apply(&mut self, query: Query) {
        if !query.is_empty() {
            self.ok_or_show(self.settings.store.remember(&query.to_string()));
        }
        self.query = query;
    }

    pub(in crate::tui) fn open(&mut self, path: PathBuf) {
        self.slots.push(Slot::open(TraceInput::Files(vec![path]), None, &self.settings, &self.jobs));
        self.current = self.slots.len() - 1;
    }

    fn close(&mut self) {
        if self.current >= self.slots.len() {
            return;
        }
        let slot = self.slots.remove(self.current);
        if matches!(slot.content, Content::Loading(_)) {
            self.notify(format!("stopped loading {}", slot.input.title()));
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
            _ => self.notify(format!(
                "there is no trace {}; {} opens one",
                at + 1,
                self.settings.keys.name(Action::Open)
            )),
        }
    }

    pub(super) fn copy(&mut self, text: &str) {
        let is_sent = text.len() <= MAX_COPY_BYTES;
        if is_sent {
            let encoded = base64::engine::general_purpose::STANDARD.encode(text);
            self.effects.push(Effect::Send(format!("\x1b]52;c;{encoded}\x07")));
        }
        let start = text::ellipsize(text, 200, "...");
        match (self.settings.store.keep_copy(text), is_sent) {
            (Ok(path), true) => self.notify(format!("copied, and saved in {}: {start}", path.display())),
            (Ok(path), false) => {
                self.notify(format!("too long for the clipboard; saved in {}", path.display()))
            }
            (Err(_), true) => self.notify(format!("copied: {start}")),
            (Err(error), false) => self.show_error(&error),
        }
    }

    pub(super) fn write_report(&mut self, path: PathBuf) {
        let Some(tab) = self.state() else { return };
        let (trace, launches, process) = (Arc::clone(&tab.trace), Arc::clone(&tab.launches), tab.process);
        let (file, charset) = (self.slots[self.current].input.title(), self.settings.theme.charset);
        let inputs: Vec<TraceInput> = self.slots.iter().map(|slot| slot.input.clone()).collect();
        let write = move || {
            let is_input =
                |input: &TraceInput| input.paths().iter().any(|input| files::would_change(&path, input));
            ensure!(!inputs.iter().any(is_input), "{} is an open trace", path.display());
            let report =
                Report { file: &file, trace: &trace, launches: &launches, charset, depth: Depth::Providers };
            files::write_whole(&path, |out| report.write(&[process], out))
                .with_context(|| format!("can't write {}", path.display()))?;
            Ok(format!("wrote {}", path.display()))
        };
        self.side_job = AsyncValue::started(&self.jobs, move |_: &Task<_>| Ok(write()));
    }
}
