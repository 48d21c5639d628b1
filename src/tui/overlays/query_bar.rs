//! The query bar. What is typed applies at once, as a draft, so every pane shows its effect and the
//! count is live; Enter keeps it and Esc gives it up.

use std::ops::Range;
use std::sync::Arc;

use crossterm::event::{Event, KeyCode};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::{Clear, Widget};

use super::editor::Editor;
use super::filter_editor::ConditionSlot;
use super::{Context, Reply, Request, key_of};
use crate::query::{self, Completion, Completions, Query, QueryError};
use crate::support::text::{self, printable};
use crate::support::units;
use crate::tui::canvas::{Canvas, cells, split_rows, wrap};
use crate::tui::jobs::{AsyncValue, Task};

/// The completions that repeated Tabs go through.
struct Cycle {
    items: Vec<Completion>,
    at: usize,
    inserted: Range<usize>,
}

pub(in crate::tui) struct QueryBar {
    editor: Editor,
    /// Set if the text is one condition of the filter editor.
    slot: Option<ConditionSlot>,
    /// The whole query, with as much of the text as can be understood.
    draft: Query,
    /// The text in which the draft's conditions have their places, where that is known.
    drafted_from: Option<String>,
    error: Option<QueryError>,
    /// Oldest first, and last what was being typed.
    history: Vec<String>,
    recalled: usize,
    completions: AsyncValue<(String, usize), Completions>,
    cycle: Option<Cycle>,
    is_loading: bool,
}

/// What comes before the condition that is being typed, so that the panes keep still meanwhile.
fn finished_part(text: &str) -> Query {
    let lower = text.to_ascii_lowercase();
    let ends = lower.rmatch_indices(' ').map(|(at, _)| at);
    let before_joiners =
        ends.filter(|&at| matches!(lower[at..].split_whitespace().next(), Some("and" | "or")));
    before_joiners.take(4).find_map(|at| Query::parse(&text[..at]).ok()).unwrap_or_default()
}

impl QueryBar {
    /// `query` is the current one, which is the first draft.
    pub(in crate::tui) fn new(
        text: &str,
        slot: Option<ConditionSlot>,
        query: Query,
        mut history: Vec<String>,
    ) -> Self {
        history.retain(|earlier| earlier != text);
        history.push(text.to_owned());
        Self {
            editor: Editor::new(text),
            slot,
            draft: query,
            drafted_from: None,
            error: None,
            recalled: history.len() - 1,
            history,
            completions: AsyncValue::default(),
            cycle: None,
            is_loading: false,
        }
    }

    pub(in crate::tui) fn draft(&self) -> &Query {
        &self.draft
    }

    pub(in crate::tui) fn is_loading(&self) -> bool {
        self.is_loading
    }

    pub(in crate::tui) fn update(&mut self, cx: &Context<'_>) {
        let Some(tab) = cx.state() else { return };
        self.completions.request(
            (self.editor.text().to_owned(), self.editor.caret()),
            cx.jobs,
            |(text, caret)| {
                let (trace, launches, process) =
                    (Arc::clone(&tab.trace), Arc::clone(&tab.launches), tab.process);
                let (text, caret) = (text.clone(), *caret);
                move |_: &Task<_>| {
                    Ok(query::complete(&text, caret, &trace, &launches.for_queries(&[process])))
                }
            },
        );
        self.is_loading = self.completions.is_running();
    }

    pub(in crate::tui) fn input(&mut self, event: &Event) -> Reply {
        let cycle = self.cycle.take();
        match key_of(event).map(|key| key.code) {
            Some(KeyCode::Esc) => return Reply::Close,
            Some(KeyCode::Enter) if self.error.is_none() => {
                return Reply::CloseAnd(match (&self.slot, Query::parse(self.editor.text())) {
                    (Some(slot), Ok(condition)) => Request::SetGroups(slot.filled(condition)),
                    _ => Request::ApplyQuery {
                        query: self.draft.clone(),
                        typed: self.editor.text().to_owned(),
                    },
                });
            }
            Some(KeyCode::Tab) => self.complete(cycle, true),
            Some(KeyCode::BackTab) => self.complete(cycle, false),
            Some(KeyCode::Up) => self.recall(self.recalled.saturating_sub(1)),
            Some(KeyCode::Down) => self.recall((self.recalled + 1).min(self.history.len() - 1)),
            _ => self.editor.input(event),
        }
        let parsed = Query::parse(self.editor.text());
        self.error = parsed.as_ref().err().cloned();
        let query = parsed.unwrap_or_else(|_| finished_part(self.editor.text()));
        let draft = match &self.slot {
            Some(slot) => slot.filled(query).to_query(),
            None => query,
        };
        if draft != self.draft {
            (self.draft, self.drafted_from) =
                (draft, self.slot.is_none().then(|| self.editor.text().to_owned()));
        }
        Reply::Stay
    }

    fn recall(&mut self, at: usize) {
        self.editor.text().clone_into(&mut self.history[self.recalled]);
        (self.recalled, self.editor) = (at, Editor::new(&self.history[at]));
    }

    fn complete(&mut self, cycle: Option<Cycle>, forward: bool) {
        let mut cycle = match (cycle, self.completions.get()) {
            (Some(cycle), _) => Cycle {
                at: (cycle.at + if forward { 1 } else { cycle.items.len() - 1 }) % cycle.items.len(),
                ..cycle
            },
            (None, Some(found)) if !found.items.is_empty() => {
                Cycle { items: found.items.clone(), at: 0, inserted: found.replace.clone() }
            }
            _ => return,
        };
        let is_at_end = cycle.inserted.end == self.editor.text().len();
        let text = format!("{}{}", cycle.items[cycle.at].text, if is_at_end { " " } else { "" });
        self.editor.replace(cycle.inserted.clone(), &text);
        cycle.inserted.end = cycle.inserted.start + text.len();
        self.cycle = Some(cycle);
    }

    pub(in crate::tui) fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let (tab, areas) = (cx.state(), cx.areas);
        let found = tab.and_then(|tab| tab.matches.so_far());
        let area = canvas.text(areas.query, " / ", canvas.theme.accent().patch(canvas.theme.strong()));
        let error = self.error.as_ref().or_else(|| found?.error.as_ref());
        let is_about_this_text =
            self.error.is_some() || self.drafted_from.as_deref() == Some(self.editor.text());
        let place = error.filter(|_| is_about_this_text).map(|error| &error.at);
        self.editor.render(canvas, area, place);
        if let Some(error) = error {
            let needed = wrap(&printable(&error.message), usize::from(areas.body.width) - 1).len().min(2);
            let area = split_rows(areas.body, areas.body.height.saturating_sub(cells(needed))).1;
            Clear.render(area, canvas.cells);
            canvas.paragraph(area, &error.message, canvas.theme.error());
        }
        let count = match (found, tab.and_then(|tab| tab.matches.all())) {
            _ if error.is_some() => String::new(),
            (_, Some(all)) => units::counted(all.events.len() as u64, "match"),
            (so_far, None) => {
                format!("{}+ matches", units::count(so_far.map_or(0, |it| it.events.len() as u64)))
            }
        };
        let rest = canvas.text_right(areas.footer, &format!(" {count} "), canvas.theme.strong());
        self.render_completions(canvas, rest);
    }

    fn render_completions(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let (items, chosen) = match &self.cycle {
            Some(cycle) => (&cycle.items[..], Some(cycle.at)),
            None => (self.completions.latest().map_or(&[][..], |found| &found.items), None),
        };
        if items.is_empty() {
            return canvas.hints(area, &[("enter", "apply"), ("esc", "cancel"), ("up", "history")]);
        }
        let mut rest = canvas.text(area, " tab ", canvas.theme.accent());
        let width =
            |items: &[Completion]| items.iter().map(|item| text::width(&item.text) + 2).sum::<usize>();
        let last = chosen.unwrap_or(0);
        let first = (0..last).find(|&first| width(&items[first..=last]) <= rest.width.into()).unwrap_or(last);
        for (at, item) in items.iter().enumerate().skip(first) {
            rest = canvas.text(
                rest,
                &item.text,
                if chosen == Some(at) { canvas.theme.selected() } else { Style::new() },
            );
            if at == last && !item.detail.is_empty() {
                rest = canvas.text(rest, &format!(" ({})", item.detail), canvas.theme.faint());
            }
            rest = canvas.text(rest, "  ", Style::new());
        }
    }
}
