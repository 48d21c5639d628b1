//! What takes the keyboard for a moment: the query bar, pickers, prompts, pages and the filter editor.
//! Like a pane, an overlay owns its state, reads a `Context`, and returns what it wants done.

pub(super) mod choices;
mod editor;
pub(super) mod filter_editor;
mod pager;
pub(super) mod pages;
mod picker;
pub(super) mod prompt;
pub(super) mod query_bar;

use std::path::PathBuf;

use crossterm::event::Event;
use ratatui::layout::Rect;

use self::filter_editor::ConditionSlot;
use super::actions::Action;
use super::canvas::Canvas;
use super::command_line::CommandLine;
use super::jobs::Jobs;
use super::keymap::{Key, Keymap};
use super::layout::ScreenAreas;
use super::state::TabState;
use super::tab::{PaneId, Tab};
use crate::analysis::extract::Extract;
use crate::query::{Groups, Query};
use crate::trace::{Nanos, ProcessId};

pub(super) trait Overlay {
    fn update(&mut self, cx: &Context<'_>);

    fn input(&mut self, event: &Event, cx: &Context<'_>) -> Reply;

    /// `footer` is empty while the query bar is open above it.
    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>, footer: Rect);

    /// Whether Enter and Tab must wait for a job.
    fn is_loading(&self) -> bool {
        false
    }

    fn has_text_input(&self) -> bool {
        false
    }
}

/// What an overlay may read.
pub(super) struct Context<'a> {
    pub(super) tab: Option<&'a Tab>,
    pub(super) keys: &'a Keymap,
    pub(super) jobs: &'a Jobs,
    pub(super) groups: Option<&'a Groups>,
    pub(super) areas: ScreenAreas,
}

impl Context<'_> {
    fn state(&self) -> Option<&TabState> {
        self.tab.map(|tab| &tab.state)
    }
}

/// Whether an overlay stays open after some input, and what the app is to do.
pub(super) enum Reply {
    Stay,
    StayAnd(Request),
    Close,
    CloseAnd(Request),
}

#[derive(Clone)]
pub(super) enum Request {
    Act(Action),
    Warn(String),
    Copy(String),
    CopyCommand(CommandLine),
    OpenTrace(PathBuf),
    WriteReport(PathBuf),
    PickProcess(ProcessId),
    GoToTime(Nanos),
    /// Hands the key of a menu item to the pane whose menu it is.
    Choose(PaneId, String),
    ChoosePattern(PaneId, Extract),
    /// Also adds it to the history.
    ApplyQuery {
        query: Query,
        typed: String,
    },
    SetGroups(Groups),
    /// Opens the query bar with this text, for one condition of the filter editor.
    EditCondition(String, ConditionSlot),
    SaveQueryAs(String),
    UseSavedQuery {
        name: String,
        query: String,
    },
    DeleteSavedQuery {
        name: String,
        query: String,
    },
}

fn key_of(event: &Event) -> Option<Key> {
    event.as_key_event().map(Key::from)
}

/// A box of at most this size near the top of the body, which leaves the events pane visible.
fn floating(body: Rect, width: u16, height: u16) -> Rect {
    // A sliver of the panes at each side would only be noise.
    let (width, height) = (if width + 16 > body.width { body.width } else { width }, height.min(body.height));
    Rect {
        x: body.x + (body.width - width) / 2,
        y: body.y + ((body.height - height) / 2).min(1),
        width,
        height,
    }
}
