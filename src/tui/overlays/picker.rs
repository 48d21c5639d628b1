//! A list that narrows as you type. `choices` has what there is to pick from.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossterm::event::{Event, KeyCode, MouseEventKind};
use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::choices::{self, Choice, Pick};
use super::editor::Editor;
use super::{Overlay, floating, key_of};
use crate::config::expand_home;
use crate::tui::actions::Action;
use crate::tui::app::App;
use crate::tui::canvas::{Canvas, cells, inside, line, split_columns, split_rows, working};
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs, Same, Task};

#[derive(Default)]
pub(in crate::tui) struct Picker {
    title: String,
    /// What an empty list means.
    if_empty: &'static str,
    editor: Editor,
    /// For files, the folder to list unless the text names another.
    folder: Option<PathBuf>,
    choices: Derived<Option<PathBuf>, Vec<Choice>>,
    /// Indexes into `choices`, best first.
    fitting: Derived<(String, Same<Vec<Choice>>), Vec<usize>>,
    cursor: Cursor,
    area: Rect,
}

impl Picker {
    pub(super) fn open(
        title: impl Into<String>,
        if_empty: &'static str,
        jobs: &Jobs,
        list: impl FnOnce() -> Vec<Choice> + Send + 'static,
    ) -> Overlay {
        let mut picker = Self { title: title.into(), if_empty, ..Self::default() };
        picker.choices.want(None, jobs, |_| move |_: &Task<_>| Ok(list()));
        Overlay::Picker(Box::new(picker))
    }

    pub(super) fn of_files(folder: PathBuf) -> Overlay {
        let if_empty = "Nothing here fits. Type a path such as ../ or ~/ to look elsewhere.";
        Overlay::Picker(Box::new(Self { if_empty, folder: Some(folder), ..Self::default() }))
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.choices.is_running() || self.fitting.is_running()
    }

    /// The folder that the text names, if any, and the rest of the text.
    fn folder_and_pattern(&self) -> (Option<PathBuf>, &str) {
        let text = self.editor.text().trim();
        let Some(home) = &self.folder else { return (None, text) };
        let (typed, pattern) = text.split_at(text.rfind(std::path::is_separator).map_or(0, |at| at + 1));
        let folder =
            Some(home.join(expand_home(typed))).filter(|folder| !typed.is_empty() && Path::is_dir(folder));
        folder.map_or((Some(home.clone()), text), |folder| (Some(folder), pattern))
    }

    pub(super) fn settle(&mut self, body: Rect, jobs: &Jobs) {
        let (folder, pattern) = self.folder_and_pattern();
        let pattern = pattern.to_owned();
        if let Some(folder) = folder {
            self.title = format!(
                "Open a trace in {}",
                if folder.as_os_str().is_empty() { Path::new(".") } else { &folder }.display()
            );
            self.choices.want(Some(folder.clone()), jobs, |_| {
                move |task: &Task<_>| choices::files_in(&folder, &task.progress)
            });
        }
        self.choices.poll();
        if let Some(choices) = self.choices.get() {
            let has_come = self.fitting.want((pattern, Same::of(choices)), jobs, |(pattern, _)| {
                let (choices, pattern) = (Arc::clone(choices), pattern.clone());
                move |_: &Task<_>| Ok(best_first(&choices, &pattern))
            });
            self.cursor.row = if has_come { 0 } else { self.cursor.row };
        }
        let listed = self.choices.latest().map_or(0, |choices| choices.len());
        self.area = floating(body, 76, cells(listed + 3).clamp(6, 22));
        self.cursor.settle(
            self.fitting.latest().map_or(0, |it| it.len()),
            usize::from(inside(self.area).height).saturating_sub(1),
        );
    }

    fn choice(&self, row: usize) -> Option<&Choice> {
        self.choices.get()?.get(*self.fitting.latest()?.get(row)?)
    }

    pub(super) fn input(mut self: Box<Self>, app: &mut App, event: &Event) -> Option<Box<Self>> {
        let pick = |picker: &Self| picker.choice(picker.cursor.row).map(|choice| choice.pick.clone());
        let movement = match (key_of(event).map(|key| (key.code, key.ctrl)), event.as_mouse_event()) {
            (Some((KeyCode::Esc, _)), _) => return None,
            (Some((KeyCode::Enter, _)), _) => {
                let typed = self
                    .folder
                    .as_ref()
                    .map(|folder| folder.join(expand_home(self.editor.text().trim())))
                    .filter(|path| path.is_file());
                return typed
                    .map(Pick::File)
                    .or_else(|| pick(&self))
                    .is_none_or(|pick| pick.apply(app))
                    .then_some(self);
            }
            (Some((KeyCode::Delete, _)), _) if matches!(pick(&self), Some(Pick::Saved { .. })) => {
                pick(&self).into_iter().for_each(|pick| pick.delete(app));
                return None;
            }
            (Some((KeyCode::Down | KeyCode::Tab, _) | (KeyCode::Char('n'), true)), _) => Action::Down,
            (Some((KeyCode::Up | KeyCode::BackTab, _) | (KeyCode::Char('p'), true)), _) => Action::Up,
            (Some((KeyCode::PageDown, _)), _) => Action::PageDown,
            (Some((KeyCode::PageUp, _)), _) => Action::PageUp,
            (_, Some(mouse)) => match mouse.kind {
                MouseEventKind::ScrollDown => Action::Down,
                MouseEventKind::ScrollUp => Action::Up,
                MouseEventKind::Down(_) => {
                    let line = mouse
                        .row
                        .checked_sub(self.area.y + 2)
                        .filter(|_| self.area.contains((mouse.column, mouse.row).into()));
                    let is_hit = self.cursor.click(line?.into());
                    return pick(&self).filter(|_| is_hit).is_none_or(|pick| pick.apply(app)).then_some(self);
                }
                _ => return Some(self),
            },
            _ => {
                self.editor.input(event);
                return Some(self);
            }
        };
        self.cursor.act(movement);
        Some(self)
    }

    pub(super) fn render(&self, app: &App, canvas: &mut Canvas<'_>, footer: Rect) {
        let (typed, list) =
            split_rows(canvas.frame(self.area, &self.title, &self.cursor.position(), true), 1);
        let typed = canvas.text(typed, " > ", canvas.theme.accent());
        self.editor.render(canvas, typed, None);
        if self.choice(0).is_none() {
            let is_unfiltered =
                self.choices.get().is_some_and(|choices| choices.is_empty()) || self.folder.is_some();
            let reason = if is_unfiltered { self.if_empty } else { "Nothing fits that." };
            canvas.paragraph(
                list,
                &if self.is_waiting() { working(None) } else { reason.to_owned() },
                canvas.theme.faint(),
            );
        }
        for (n, (row, choice)) in
            self.cursor.visible().filter_map(|row| Some((row, self.choice(row)?))).enumerate()
        {
            let rest = canvas.row(line(list, n), row == self.cursor.row, true);
            let rest =
                canvas.text(rest, &format!("{}{}", choice.pick.switch(app), choice.label), Style::new());
            let style = if row == self.cursor.row { Style::new() } else { canvas.theme.faint() };
            canvas.text_right(split_columns(rest, 2).1, &format!("{} ", choice.detail), style);
        }
        let mut hints = vec![("type", "to narrow"), ("up down", "move"), ("enter", "pick"), ("esc", "close")];
        hints.extend(
            self.choice(0)
                .filter(|it| matches!(it.pick, Pick::Saved { .. }))
                .map(|_| ("delete", "forget it")),
        );
        canvas.hints(footer, &hints);
    }
}

/// Equal scores keep the order of the list.
fn best_first(choices: &[Choice], pattern: &str) -> Vec<usize> {
    let matcher = SkimMatcherV2::default().ignore_case();
    let score = |choice: &Choice| {
        let text = format!("{} {}", choice.label, choice.keywords);
        pattern.split_whitespace().map(|word| matcher.fuzzy_match(&text, word)).sum::<Option<i64>>()
    };
    let mut scored: Vec<_> =
        choices.iter().enumerate().filter_map(|(at, choice)| Some((Reverse(score(choice)?), at))).collect();
    scored.sort_unstable();
    scored.into_iter().map(|(_, at)| at).collect()
}
