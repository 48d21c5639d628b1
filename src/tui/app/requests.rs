//! Gives input to the open overlay, and carries out what it asks for.

use std::sync::Arc;

use crossterm::event::Event;

use super::App;
use crate::query::{self, Query};
use crate::tui::canvas::Tone;
use crate::tui::jobs::{AsyncValue, Task};
use crate::tui::overlays::filter_editor::ConditionSlot;
use crate::tui::overlays::query_bar::QueryBar;
use crate::tui::overlays::{Reply, Request};

impl App {
    pub(super) fn overlay_input(&mut self, event: &Event) {
        let (reply, is_bar) = if let Some(bar) = &mut self.bar {
            (bar.input(event), true)
        } else if let Some(mut overlay) = self.overlay.take() {
            let reply = overlay.input(event, &self.overlay_context(self.areas()));
            self.overlay = Some(overlay);
            (reply, false)
        } else {
            return;
        };
        if matches!(reply, Reply::Close | Reply::CloseAnd(_)) {
            if is_bar { self.bar = None } else { self.overlay = None }
        }
        if let Reply::StayAnd(request) | Reply::CloseAnd(request) = reply {
            self.fulfil(request);
        }
    }

    fn fulfil(&mut self, request: Request) {
        match request {
            Request::Act(action) => self.act(action),
            Request::Warn(text) => self.notice = Some((Tone::Warning, text)),
            Request::Copy(text) => self.copy(&text),
            Request::CopyCommand(command) => self.copy_command(command, true),
            Request::OpenTrace(path) => self.open(path),
            Request::WriteReport(path) => self.write_report(path),
            Request::PickProcess(process) => {
                if let Some(tab) = self.tab_mut() {
                    tab.pick_process(process);
                }
            }
            Request::GoToTime(time) => {
                if let Some(tab) = self.tab_mut() {
                    tab.go_to_time(time);
                }
            }
            Request::Choose(pane, key) => {
                if let Some(tab) = self.tab_mut() {
                    let outcome = tab.send(pane, |pane, cx| pane.choose(&key, cx));
                    self.show_outcome(outcome);
                }
            }
            Request::ChoosePattern(pane, pattern) => {
                if let Some(tab) = self.tab_mut() {
                    tab.send(pane, |pane, cx| pane.choose_pattern(pattern, cx));
                }
            }
            Request::ApplyQuery { query, typed } => {
                self.warn_of_query(&typed);
                self.apply(query);
            }
            Request::SetGroups(groups) => (self.query, self.groups) = (groups.to_query(), Some(groups)),
            Request::EditCondition(text, slot) => self.open_query_bar(&text, Some(slot)),
            Request::SaveQueryAs(name) => {
                if self
                    .ok_or_show(self.settings.store.save_query(&name, Some(&self.query.to_string())))
                    .is_some()
                {
                    self.notify(format!("saved as {name:?}"));
                }
            }
            Request::UseSavedQuery { name, query } => match Query::parse(&query) {
                Ok(query) => self.apply(query),
                Err(error) => self.show_error(&anyhow::anyhow!("the saved query {name:?}: {error}")),
            },
            Request::DeleteSavedQuery { name, query } => {
                if self.ok_or_show(self.settings.store.save_query(&name, None)).is_some() {
                    self.notify(format!("deleted {name:?}, which was: {query}"));
                }
            }
        }
    }

    /// Of what is legal in it but rarely meant. That depends on how it was typed.
    pub(super) fn warn_of_query(&mut self, typed: &str) {
        if let Some(tab) = self.state() {
            let (trace, typed) = (Arc::clone(&tab.trace), typed.to_owned());
            self.query_warnings =
                AsyncValue::started(&self.jobs, move |_: &Task<_>| Ok(query::warnings(&typed, &trace)));
        }
    }

    pub(super) fn open_query_bar(&mut self, text: &str, slot: Option<ConditionSlot>) {
        let history = self.ok_or_show(self.settings.store.history()).unwrap_or_default();
        self.bar = Some(QueryBar::new(text, slot, self.query.clone(), history));
    }
}
