//! The open traces on one scale, aligned at the start of their launches; below that, what changed
//! from the base trace to the current one, and the slices behind each change.

mod render;

use std::sync::Arc;

use ratatui::layout::Rect;

use super::actions::Action;
use super::canvas::{cells, inside, split_rows};
use super::cursor::Cursor;
use super::jobs::{AsyncValue, ByAddress, Jobs, Task};
use super::slot::{Content, Slot};
use super::state::TabState;
use super::viewport::Viewport;
use crate::analysis::compare::{self, Cause, Change, Run};
use crate::analysis::gantt::Gantt;
use crate::analysis::launches::Launches;
use crate::trace::{ProcessId, Span, Trace};

/// A cause is listed if it is at least this part of the greatest: one in fifty.
const NOTABLE_PART: u64 = 50;

/// One tab's launch, as a job needs it.
#[derive(Clone)]
struct Subject {
    trace: Arc<Trace>,
    launches: Arc<Launches>,
    process: ProcessId,
}

type SubjectKey = Option<(ByAddress<Launches>, ProcessId)>;

fn key_of(slot: &Slot) -> SubjectKey {
    slot.state().map(|tab| (ByAddress::of(&tab.launches), tab.process))
}

impl Subject {
    fn of(tab: &TabState) -> Self {
        Self { trace: Arc::clone(&tab.trace), launches: Arc::clone(&tab.launches), process: tab.process }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Focus {
    Traces,
    #[default]
    Changes,
    Causes,
}

/// What the app is to do after an action.
pub(super) enum Reply {
    Done,
    /// The action is the app's.
    Unhandled,
    /// The action means nothing here.
    NeedsOneTrace,
    Close,
    /// The action belongs to one trace's own views.
    CloseAndAct,
    SetCurrent(usize),
    Copy(String),
    /// Go to this region of the current trace, and to the slices of this name in it.
    OpenCause {
        region: String,
        slices: Option<String>,
    },
}

/// At first, the first trace is the base.
#[derive(Default)]
pub(super) struct SideBySide {
    base: usize,
    focus: Focus,
    /// A Gantt for each slot, empty until its trace is there.
    lanes: AsyncValue<Vec<SubjectKey>, Vec<Gantt>>,
    changes: AsyncValue<(SubjectKey, SubjectKey), Vec<Change>>,
    is_loading: bool,
    /// Counts from the start of each launch.
    viewport: Viewport,
    trace_cursor: Cursor,
    change_cursor: Cursor,
    cause_cursor: Cursor,
    areas: [Rect; 3],
}

impl SideBySide {
    pub(super) fn base(&self) -> usize {
        self.base
    }

    pub(super) fn is_loading(&self) -> bool {
        self.is_loading || self.lanes.is_running() || self.changes.is_running()
    }

    pub(super) fn actions(&self) -> &'static [Action] {
        use Action::*;
        match self.focus {
            Focus::Traces => &[Drill, PickProcess, SetBase, NextPane, ZoomIn, Back, Open],
            _ => &[Drill, Back, NextPane, PickProcess, ZoomIn, SetBase, CopyCommand, Open],
        }
    }

    fn all_changes(&self) -> &[Change] {
        self.changes.get().map_or(&[], |changes| changes)
    }

    fn change(&self) -> Option<&Change> {
        self.all_changes().get(self.change_cursor.row)
    }

    /// The slice names, then the providers, each with whether it is a provider.
    fn causes(&self) -> impl Iterator<Item = (&Cause, bool)> {
        fn notable(causes: &[Cause]) -> impl Iterator<Item = &Cause> {
            let least = causes.first().map_or(0, |greatest| greatest.delta.unsigned_abs() / NOTABLE_PART);
            causes.iter().filter(move |cause| cause.delta.unsigned_abs() >= least)
        }
        self.change().into_iter().flat_map(|change| {
            let slices = notable(&change.causes).map(|cause| (cause, false));
            slices.chain(notable(&change.provider_causes).map(|cause| (cause, true)))
        })
    }

    pub(super) fn update(&mut self, slots: &[Slot], current: usize, body: Rect, jobs: &Jobs) {
        let has_lanes = self.lanes.request(slots.iter().map(key_of).collect(), jobs, |_| {
            let subjects: Vec<_> = slots.iter().map(|slot| slot.state().map(Subject::of)).collect();
            let gantt = |it: Subject| Gantt::of_regions_or_slices(&it.trace, &it.launches, it.process);
            move |_: &Task<_>| {
                Ok(subjects.into_iter().map(|subject| subject.map(gantt).unwrap_or_default()).collect())
            }
        });
        if has_lanes {
            let lengths = self.lanes.get().into_iter().flat_map(|lanes| lanes.iter().filter_map(Gantt::span));
            self.viewport.bounds = Span::new(0, lengths.map(Span::duration).max().unwrap_or(0));
            self.viewport.fit(self.viewport.bounds);
        }
        let pair = [self.base, current].map(|at| slots.get(at));
        self.is_loading = pair.iter().flatten().any(|slot| matches!(slot.content, Content::Loading(_)));
        let [base, candidate] = pair.map(|slot| slot.and_then(key_of));
        let has_changes = self.changes.request((base, candidate), jobs, |_| {
            let subjects =
                pair.map(|slot| slot.and_then(Slot::state).filter(|_| current != self.base).map(Subject::of));
            move |task: &Task<_>| {
                let [Some(base), Some(candidate)] = subjects else { return Ok(Vec::new()) };
                let measure = |it: Subject| Run::measure(&it.trace, &it.launches, it.process, &task.progress);
                Ok(compare::compare(&[&measure(base)?], &[&measure(candidate)?]))
            }
        });
        if has_changes {
            // It opens on the answer: the greatest change.
            let sizes =
                self.all_changes().iter().map(|change| change.delta.map(i64::unsigned_abs)).enumerate();
            self.change_cursor.row =
                sizes.min_by_key(|&(_, size)| std::cmp::Reverse(size)).map_or(0, |(at, _)| at);
        }

        let (traces, rest) = split_rows(body, cells(slots.len() + 3).min(body.height * 2 / 5));
        let (changes, causes) =
            split_rows(rest, cells(self.all_changes().len() + 3).max(5).min(rest.height * 3 / 5));
        self.areas = [traces, changes, causes];
        let [traces, changes, causes] =
            self.areas.map(|area| usize::from(inside(area).height).saturating_sub(1));
        self.trace_cursor.row = current;
        self.trace_cursor.update(slots.len(), traces);
        self.change_cursor.update(self.all_changes().len(), changes);
        self.cause_cursor.update(self.causes().count(), causes);
    }

    pub(super) fn act(&mut self, action: Action, current: usize) -> Reply {
        use Action::*;
        match (action, self.focus) {
            (Back, Focus::Causes) => self.focus = Focus::Changes,
            (Back | SideBySide, _) | (Drill, Focus::Traces) => return Reply::Close,
            (Drill, Focus::Changes) if self.causes().next().is_some() => self.focus = Focus::Causes,
            (Drill, _) => return self.open_cause(),
            (NextPane, Focus::Traces) | (PreviousPane, Focus::Causes) => self.focus = Focus::Changes,
            (NextPane, Focus::Changes) | (PreviousPane, Focus::Traces) => self.focus = Focus::Causes,
            (NextPane | PreviousPane, _) => self.focus = Focus::Traces,
            (SetBase, _) if self.base != current => {
                return Reply::SetCurrent(std::mem::replace(&mut self.base, current));
            }
            (FitLaunch | FitSelection, _) => self.viewport.fit(self.viewport.bounds),
            (Left, _) => return self.act(PanLeft, current),
            (Right, _) => return self.act(PanRight, current),
            (ZoomIn | ZoomOut | PanLeft | PanRight, _) => {
                self.viewport.act(action, None);
            }
            (Down | Up | First | Last | PageDown | PageUp, Focus::Causes) => {
                self.cause_cursor.act(action);
            }
            (Down | Up | First | Last | PageDown | PageUp, Focus::Changes) => {
                self.cause_cursor.row = 0;
                self.change_cursor.act(action);
            }
            (Down | Up | First | Last | PageDown | PageUp, Focus::Traces) => {
                self.trace_cursor.act(action);
                return Reply::SetCurrent(self.trace_cursor.row);
            }
            (Show(_) | EditQuery | EditFilter | GoToTime, _) => return Reply::CloseAndAct,
            (Tab(_) | Open | Close | PickProcess | ReloadRegions | Explain | ShowInfo | CopyCommand, _)
            | (Report | SwitchTheme | Palette | Help | Redraw | Suspend | Quit, _) => {
                return Reply::Unhandled;
            }
            (Copy, _) => return self.text_to_copy().map_or(Reply::Done, Reply::Copy),
            _ => return Reply::NeedsOneTrace,
        }
        Reply::Done
    }

    fn open_cause(&self) -> Reply {
        let Some(change) = self.change() else { return Reply::Close };
        let slices = match self.causes().nth(self.cause_cursor.row) {
            Some((cause, false)) if self.focus == Focus::Causes => Some(cause.name.clone()),
            _ => None,
        };
        Reply::OpenCause { region: change.name.clone(), slices }
    }
}
