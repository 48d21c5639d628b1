//! The open traces on one scale, aligned at the start of their launches; below that, what changed
//! from the base trace to the current one, and the slices behind each change.

mod render;

use std::sync::Arc;

use ratatui::layout::Rect;

use super::actions::Action;
use super::app::App;
use super::canvas::{cells, inside, split_rows};
use super::cursor::Cursor;
use super::jobs::{Derived, Jobs, Same, Task};
use super::layout::View;
use super::panes::summary::Then;
use super::slot::{Content, Slot};
use super::tab::Tab;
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

type SubjectKey = Option<(Same<Launches>, ProcessId)>;

fn key_of(slot: &Slot) -> SubjectKey {
    slot.tab().map(|tab| (Same::of(&tab.launches), tab.process))
}

impl Subject {
    fn of(tab: &Tab) -> Self {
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

#[derive(Default)]
pub(super) struct SideBySide {
    base: usize,
    focus: Focus,
    /// A Gantt for each slot, empty until its trace is there.
    lanes: Derived<Vec<SubjectKey>, Vec<Gantt>>,
    changes: Derived<(SubjectKey, SubjectKey), Vec<Change>>,
    is_loading: bool,
    /// Counts from the start of each launch.
    viewport: Viewport,
    trace_cursor: Cursor,
    change_cursor: Cursor,
    cause_cursor: Cursor,
    areas: [Rect; 3],
}

impl SideBySide {
    /// The first trace is the base, and the current one, or else the second, is compared with it.
    pub(super) fn new(app: &mut App) -> Self {
        match app.slots.len() {
            0 | 1 => app.act(Action::Open),
            _ => app.current = app.current.max(1),
        }
        Self::default()
    }

    pub(super) fn base(&self) -> usize {
        self.base
    }

    pub(super) fn is_waiting(&self) -> bool {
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

    pub(super) fn settle(&mut self, slots: &[Slot], current: usize, body: Rect, jobs: &Jobs) {
        let has_lanes = self.lanes.want(slots.iter().map(key_of).collect(), jobs, |_| {
            let subjects: Vec<_> = slots.iter().map(|slot| slot.tab().map(Subject::of)).collect();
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
        let has_changes = self.changes.want((base, candidate), jobs, |_| {
            let subjects =
                pair.map(|slot| slot.and_then(Slot::tab).filter(|_| current != self.base).map(Subject::of));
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
        self.trace_cursor.settle(slots.len(), traces);
        self.change_cursor.settle(self.all_changes().len(), changes);
        self.cause_cursor.settle(self.causes().count(), causes);
    }
}

/// Returns whether the action is dealt with. One that belongs to a single trace closes this view.
pub(super) fn act(app: &mut App, action: Action) -> bool {
    use Action::*;
    let Some(view) = &mut app.side_by_side else { return false };
    match (action, view.focus) {
        (Back, Focus::Causes) => view.focus = Focus::Changes,
        (Back | SideBySide, _) | (Drill, Focus::Traces) => app.side_by_side = None,
        (Drill, Focus::Changes) if view.causes().next().is_some() => view.focus = Focus::Causes,
        (Drill, _) => open_cause(app),
        (NextPane, Focus::Traces) | (PreviousPane, Focus::Causes) => view.focus = Focus::Changes,
        (NextPane, Focus::Changes) | (PreviousPane, Focus::Traces) => view.focus = Focus::Causes,
        (NextPane | PreviousPane, _) => view.focus = Focus::Traces,
        (SetBase, _) if view.base != app.current => std::mem::swap(&mut view.base, &mut app.current),
        (FitLaunch | FitSelection, _) => view.viewport.fit(view.viewport.bounds),
        (Left, _) => return view.viewport.act(PanLeft, None),
        (Right, _) => return view.viewport.act(PanRight, None),
        (ZoomIn | ZoomOut | PanLeft | PanRight, _) => return view.viewport.act(action, None),
        (Down | Up | First | Last | PageDown | PageUp, Focus::Causes) => {
            return view.cause_cursor.act(action);
        }
        (Down | Up | First | Last | PageDown | PageUp, Focus::Changes) => {
            view.cause_cursor.row = 0;
            return view.change_cursor.act(action);
        }
        (Down | Up | First | Last | PageDown | PageUp, Focus::Traces) => {
            view.trace_cursor.act(action);
            app.current = view.trace_cursor.row;
        }
        (
            ShowLaunch | ShowAllLaunches | ShowTimeline | ShowSummary | EditQuery | EditFilter | GoToTime,
            _,
        ) => {
            app.side_by_side = None;
            return false;
        }
        (
            Tab(_) | Open | Close | PickProcess | ReloadRegions | Explain | ShowInfo | CopyCommand | Report,
            _,
        ) => return false,
        (SwitchTheme | Palette | Help | Redraw | Suspend | Quit, _) => return false,
        (Copy, _) => view.text_to_copy().into_iter().for_each(|text| app.copy(&text)),
        _ => app.tell(format!(
            "that is for one trace at a time; {} leaves this view",
            app.settings.keys.name(Back)
        )),
    }
    true
}

/// Goes to the current trace's instances of the slice under the cursor, in the region that changed.
fn open_cause(app: &mut App) {
    let Some(view) = app.side_by_side.take() else { return };
    let (Some(change), Some(tab)) = (view.change(), app.tab_mut()) else { return };
    let cause = view.causes().nth(view.cause_cursor.row).filter(|_| view.focus == Focus::Causes);
    let slice = cause.filter(|&(_, is_provider)| !is_provider).map(|(cause, _)| cause.name.clone());
    let is_region = tab
        .launches
        .of(tab.process)
        .iter()
        .any(|region| tab.launches.set[region.definition].name == change.name);
    tab.undo_from(|_| true);
    tab.summary.group_by = None;
    tab.summary.wanted =
        slice.or_else(|| (!is_region).then(|| change.name.clone())).map(|name| (name, Then::Drill));
    let then = if tab.summary.wanted.is_some() { View::Summary } else { View::Launch };
    if is_region {
        tab.gantt.drill_into(change.name.clone(), then)
    } else {
        tab.show(then)
    }
    app.left_comparison = Some((app.current, view));
}
