//! A list that narrows as you type. `choices` has what there is to pick from.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossterm::event::{Event, KeyCode, MouseEventKind};
use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::editor::Editor;
use super::{Context, Overlay, Reply, Request, choices, floating, key_of};
use crate::config::expand_home;
use crate::support::text;
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, cells, inside, line, split_columns, split_rows, working};
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{AsyncValue, ByAddress, Jobs, Task};
use crate::tui::names::shorten;

pub(super) struct Choice {
    pub(super) label: String,
    pub(super) detail: String,
    /// Searched, but not shown.
    pub(super) keywords: &'static str,
    pub(super) request: Request,
}

impl Choice {
    pub(super) fn new(label: impl Into<String>, detail: impl Into<String>, request: Request) -> Self {
        Self { label: label.into(), detail: detail.into(), keywords: "", request }
    }

    /// `Some` for a checkbox.
    fn is_checked(&self, cx: &Context<'_>) -> Option<bool> {
        let Request::Choose(pane, key) = &self.request else { return None };
        cx.tab?.read(*pane, |pane, _| pane.is_checked(key))
    }
}

#[derive(Default)]
pub(super) struct Picker {
    title: String,
    /// What an empty list means.
    if_empty: &'static str,
    editor: Editor,
    /// For files, the folder to list unless the text names another.
    folder: Option<PathBuf>,
    choices: AsyncValue<Option<PathBuf>, Vec<Choice>>,
    /// Indexes into `choices`, best first.
    matching: AsyncValue<(String, ByAddress<Vec<Choice>>), Vec<usize>>,
    cursor: Cursor,
    area: Rect,
}

impl Picker {
    pub(super) fn open(
        title: impl Into<String>,
        if_empty: &'static str,
        jobs: &Jobs,
        list: impl FnOnce() -> Vec<Choice> + Send + 'static,
    ) -> Box<dyn Overlay> {
        let mut picker = Self { title: title.into(), if_empty, ..Self::default() };
        picker.choices.request(None, jobs, |_| move |_: &Task<_>| Ok(list()));
        Box::new(picker)
    }

    pub(super) fn of_files(folder: PathBuf) -> Box<dyn Overlay> {
        let if_empty = "Nothing here fits. Type a path such as ../ or ~/ to look elsewhere.";
        Box::new(Self { if_empty, folder: Some(folder), ..Self::default() })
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

    fn choice(&self, row: usize) -> Option<&Choice> {
        self.choices.get()?.get(*self.matching.latest()?.get(row)?)
    }

    fn pick(&self, cx: &Context<'_>) -> Reply {
        match self.choice(self.cursor.row) {
            Some(choice) if choice.is_checked(cx).is_some() => Reply::StayAnd(choice.request.clone()),
            Some(choice) => Reply::CloseAnd(choice.request.clone()),
            None => Reply::Stay,
        }
    }
}

impl Overlay for Picker {
    fn is_loading(&self) -> bool {
        self.choices.is_running() || self.matching.is_running()
    }

    fn has_text_input(&self) -> bool {
        true
    }

    fn update(&mut self, cx: &Context<'_>) {
        let (body, jobs) = (cx.areas.body, cx.jobs);
        let (folder, pattern) = self.folder_and_pattern();
        let pattern = pattern.to_owned();
        if let Some(folder) = folder {
            self.title = format!(
                "Open a trace in {}",
                if folder.as_os_str().is_empty() { Path::new(".") } else { &folder }.display()
            );
            self.choices.request(Some(folder.clone()), jobs, |_| {
                move |task: &Task<_>| choices::files_in(&folder, &task.progress)
            });
        }
        self.choices.poll();
        if let Some(choices) = self.choices.get() {
            let arrived = self.matching.request((pattern, ByAddress::of(choices)), jobs, |(pattern, _)| {
                let (choices, pattern) = (Arc::clone(choices), pattern.clone());
                move |_: &Task<_>| Ok(best_first(&choices, &pattern))
            });
            self.cursor.row = if arrived { 0 } else { self.cursor.row };
        }
        let listed = self.choices.latest().map_or(0, |choices| choices.len());
        self.area = floating(body, 76, cells(listed + 3).clamp(6, 22));
        self.cursor.update(
            self.matching.latest().map_or(0, |it| it.len()),
            usize::from(inside(self.area).height).saturating_sub(1),
        );
    }

    fn input(&mut self, event: &Event, cx: &Context<'_>) -> Reply {
        let key = key_of(event).map(|key| (key.code, key.ctrl));
        if let Some((KeyCode::Delete, _)) = key
            && let Some(Request::UseSavedQuery { name, query }) =
                self.choice(self.cursor.row).map(|choice| choice.request.clone())
        {
            return Reply::CloseAnd(Request::DeleteSavedQuery { name, query });
        }
        let movement = match (key, event.as_mouse_event()) {
            (Some((KeyCode::Esc, _)), _) => return Reply::Close,
            (Some((KeyCode::Enter, _)), _) => {
                let typed =
                    self.folder.as_ref().map(|folder| folder.join(expand_home(self.editor.text().trim())));
                return match typed {
                    Some(path) if path.is_file() => Reply::CloseAnd(Request::OpenTrace(path)),
                    _ => self.pick(cx),
                };
            }
            (Some((KeyCode::Down | KeyCode::Tab, _) | (KeyCode::Char('n'), true)), _) => Action::Down,
            (Some((KeyCode::Up | KeyCode::BackTab, _) | (KeyCode::Char('p'), true)), _) => Action::Up,
            (Some((KeyCode::PageDown, _)), _) => Action::PageDown,
            (Some((KeyCode::PageUp, _)), _) => Action::PageUp,
            (_, Some(mouse)) => match mouse.kind {
                MouseEventKind::ScrollDown => Action::Down,
                MouseEventKind::ScrollUp => Action::Up,
                MouseEventKind::Down(_) => {
                    let is_inside = self.area.contains((mouse.column, mouse.row).into());
                    return match mouse.row.checked_sub(self.area.y + 2) {
                        Some(line) if is_inside && self.cursor.click(line.into()) => self.pick(cx),
                        Some(_) if is_inside => Reply::Stay,
                        _ => Reply::Close,
                    };
                }
                _ => return Reply::Stay,
            },
            _ => {
                self.editor.input(event);
                return Reply::Stay;
            }
        };
        self.cursor.act(movement);
        Reply::Stay
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>, footer: Rect) {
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
                &if self.is_loading() { working(None) } else { reason.to_owned() },
                canvas.theme.faint(),
            );
        }
        for (n, (row, choice)) in
            self.cursor.visible().filter_map(|row| Some((row, self.choice(row)?))).enumerate()
        {
            let rest = canvas.row(line(list, n), row == self.cursor.row, true);
            let checkbox = choice.is_checked(cx).map_or("", |is_on| if is_on { "[x] " } else { "[ ] " });
            // A long label must not push out a process's pid or its count of events.
            let room = usize::from(rest.width);
            let room = room.saturating_sub(checkbox.len() + (text::width(&choice.detail) + 3).min(room / 2));
            let label = shorten(&choice.label, room, canvas.theme.charset.ellipsis());
            let rest = canvas.text(rest, &format!("{checkbox}{label}"), Style::new());
            let style = if row == self.cursor.row { Style::new() } else { canvas.theme.faint() };
            canvas.text_right(split_columns(rest, 2).1, &format!("{} ", choice.detail), style);
        }
        let mut hints = vec![("type", "to narrow"), ("up down", "move"), ("enter", "pick"), ("esc", "close")];
        hints.extend(
            self.choice(0)
                .filter(|it| matches!(it.request, Request::UseSavedQuery { .. }))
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
