//! Carries out the commands that panes return.

use super::{PaneId, Tab};
use crate::trace::ProcessId;
use crate::tui::actions::{Action, View};
use crate::tui::layout::Place;
use crate::tui::pane::{Command, Menu, Target};
use crate::tui::state::Pointed;

/// What is left for the app to do after an action.
pub(in crate::tui) enum Outcome {
    Unhandled,
    Done,
    Notice(String),
    Menu(PaneId, Menu),
    AskForPattern(PaneId),
    Act(Action),
}

impl Outcome {
    pub(super) fn notice(text: impl Into<String>) -> Self {
        Self::Notice(text.into())
    }
}

impl Tab {
    pub(super) fn run(&mut self, command: Command, sender: PaneId) -> Outcome {
        match command {
            Command::Unhandled => return Outcome::Unhandled,
            Command::Done => {}
            Command::Notice(text) => return Outcome::Notice(text),
            Command::OpenMenu(menu) => return Outcome::Menu(sender, menu),
            Command::AskForPattern => return Outcome::AskForPattern(sender),
            Command::Act(action) => return Outcome::Act(action),
            Command::PickThread(thread) => self.state.set_thread(Some(thread)),
            Command::UndoOwnSteps => self.state.undo_own_steps(),
            Command::Focus(place) => self.state.focus = place,
            Command::Show(view) => self.show(view),
            Command::Reveal(view, target) => self.reveal(view, target),
            Command::PickProcess(process) => self.pick_process(process),
            Command::DrillIn(label, filter) => self.state.step_in(label, filter),
            Command::UndoSteps(is_undone) => self.state.undo_from(is_undone),
            Command::Select(event, slice) => self.select(event, slice),
            Command::SetSelection(selection) => self.state.selection = selection,
            Command::ShowInTimeline(selection, span) => {
                self.came_from = (self.state.view, self.state.focus);
                (self.state.view, self.state.selection) = (View::TIMELINE, selection);
                self.state.viewport.fit(span);
                self.reveal(View::TIMELINE, Target::Selection);
            }
            Command::Hover(row) => self.state.hovered = row,
            Command::ToggleName(name, query) => {
                if self.state.hidden_names.remove(&name).is_none() {
                    self.state.hidden_names.insert(name, query);
                }
            }
            Command::PanTo(span) => self.state.viewport.reveal(span),
            Command::FitExtent => self.fit_extent(),
            Command::Sequence(commands) => {
                let mut last = Outcome::Done;
                for command in commands {
                    let outcome = self.run(command, sender);
                    if !matches!(outcome, Outcome::Done) {
                        last = outcome;
                    }
                }
                return last;
            }
        }
        Outcome::Done
    }

    pub(super) fn reveal(&mut self, view: View, target: Target) {
        self.send(self.find(Place::Main, view), |pane, cx| pane.reveal(target, cx));
    }

    pub(super) fn show(&mut self, view: View) {
        let extent = self.extent().filter(|_| view != View::LAUNCH || self.state.starting_point == view);
        let (pointed, value) = self.read_focused(|pane, cx| (pane.pointed(cx), pane.field_value(cx)));
        let name = value.filter(|it| ["EventName", "SliceName"].contains(&&*it.field)).map(|it| it.value);
        match pointed {
            Some(pointed) => self.state.pointed = pointed,
            None => self.state.keep_pointed(name),
        }
        if !self.state.view.is_explaining() {
            self.explained_view = Some(self.state.view).filter(|it| !it.is_starting_point());
        }
        self.state.set_view(view);
        if self.extent() != extent {
            self.fit_extent();
        }
    }

    pub(in crate::tui) fn pick_process(&mut self, process: ProcessId) {
        let state = &mut self.state;
        (state.process, state.only_process, state.focus) = (process, None, Place::Main);
        (state.is_process_chosen, state.thread) = (true, None);
        state.path.clear();
        state.pointed = Pointed::Nothing;
        if state.view == View::ALL_LAUNCHES {
            state.set_view(View::LAUNCH);
        }
        self.reveal(View::TIMELINE, Target::PickedProcess);
    }

    /// Drills into a region if the picked process has it, and then into the slices of one name. A
    /// name that is no region's is taken for that of slices.
    pub(in crate::tui) fn open_region(&mut self, name: &str, slices: Option<String>) {
        let launches = &self.state.launches;
        let is_region =
            launches.of(self.state.process).iter().any(|region| launches.set[region.definition].name == name);
        self.state.undo_from(|_| true);
        let mut then = View::LAUNCH;
        if let Some(slices) = slices.or_else(|| (!is_region).then(|| name.to_owned())) {
            then = View::SUMMARY;
            self.reveal(then, Target::Slices(slices, None));
        }
        if is_region {
            self.reveal(View::LAUNCH, Target::Region { name: name.to_owned(), then });
        } else {
            self.show(then);
        }
    }
}
