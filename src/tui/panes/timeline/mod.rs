//! The thread timeline, and the selection among its slices.

mod draw;
mod jumps;
mod render;
mod rows;
mod strips;
mod wakers;

use std::sync::Arc;

use self::rows::{Row, Tree};
use crate::analysis::lanes::{Item, Lanes};
use crate::analysis::scope::Scope;
use crate::support::progress::{Cancelled, Progress};
use crate::support::text;
use crate::trace::{EventSet, Nanos, RunsOf, Span, ThreadId};
use crate::tui::actions::{Action, View};
use crate::tui::canvas::Canvas;
use crate::tui::command_line::CommandLine;
use crate::tui::cursor::neighbour;
use crate::tui::jobs::{AsyncValue, Task};
use crate::tui::layout::{Place, Shape, SizeHints};
use crate::tui::pane::{Command, Context, FieldValue, Pane, Registration, Target, name_with_times};
use crate::tui::state::{Filter, Selection, TabScope};

pub(super) const VIEW: Registration = Registration {
    view: View::TIMELINE,
    keys: "t",
    hint: "timeline",
    help: "thread timeline; event to slice and back",
    shape: Shape::Timeline,
    new: || Box::<TimelinePane>::default(),
};

/// The overview strip and the axis.
const HEADING_LINES: usize = 2;

#[derive(Default)]
struct TimelinePane {
    tree: Tree,
    /// The events that start what the scope keeps. All else is hatched. `None` keeps everything.
    in_scope: AsyncValue<TabScope, Option<EventSet>>,
    /// The widest label of a track, and the columns that `>` and `<` have added.
    label_width: usize,
    widened_by: isize,
    /// Which item of the cursor's lane is selected.
    item: Option<usize>,
    /// The time that moves up and down keep to.
    anchor: Nanos,
    /// Where the cursor is to go once the lanes are there.
    pending: Option<Target>,
    /// Each step back from a wait, as from where and to where, for the forward key to retrace.
    trail: Vec<(Selection, Selection)>,
    /// Makes the index of wakers ahead of need.
    wakers: AsyncValue<(), usize>,
}

fn is_own_step(filter: &Filter) -> bool {
    matches!(filter, Filter::Slice(_))
}

/// A query is decided for a whole slice, so a slice is not judged by its first event alone.
fn unhatched(scope: &TabScope, progress: &Progress) -> Result<Option<EventSet>, Cancelled> {
    if scope.scope == Scope::default() {
        return Ok(None);
    }
    let (trace, timeline) = (&scope.trace, scope.trace.timeline());
    let (events, slices) = (scope.events(progress)?, scope.slices(progress)?);
    let instants = events.iter().filter(|&event| timeline.slice_of(trace, event).is_none());
    Ok(Some(instants.chain(slices.into_iter().map(|id| timeline[id].begin)).collect()))
}

impl TimelinePane {
    fn selected_item(&self, cx: &Context<'_>) -> Option<Item> {
        self.tree.lane_at_cursor()?.item(&cx.trace, self.item?)
    }

    fn select(&mut self, at: Option<usize>, cx: &Context<'_>) -> Command {
        self.item = at;
        let undo = Command::UndoSteps(is_own_step);
        let spot = self.tree.lane_at_cursor().zip(at).and_then(|(lane, at)| lane.spot(&cx.trace, at));
        if let (Some(item), None) = (self.selected_item(cx), spot) {
            // On a track of many threads, this brings up the states of the item's own.
            self.tree.states_row(&cx.trace, cx.trace.thread_of(item.event));
        }
        match (self.selected_item(cx), spot) {
            (Some(item), Some(spot)) => undo.then(Command::SetSelection(Selection::Spot(item.event, spot))),
            (Some(item), None) => undo.then(Command::SetSelection(Selection::Exact(item.event, item.slice))),
            (None, _) => undo,
        }
    }

    /// Selects what the cursor's lane has nearest to `time`.
    fn select_at(&mut self, time: Nanos, cx: &Context<'_>) -> Command {
        self.anchor = time;
        self.select(self.tree.lane_at_cursor().map(|lane| lane.nearest(&cx.trace, time)), cx)
    }
}

impl Pane for TimelinePane {
    fn update(&mut self, cx: &Context<'_>) -> Command {
        if !cx.is_open {
            return Command::Done;
        }
        let arrived = self.tree.lanes.request((), &cx.jobs, |()| {
            let trace = Arc::clone(&cx.trace);
            move |task: &Task<_>| Lanes::new(&trace, &task.progress)
        });
        let Some(lanes) = self.tree.lanes.get().cloned() else { return Command::Done };
        let scope = cx.scope_before(is_own_step);
        if self.tree.narrow_to(&scope.scope.extent) && self.pending.is_none() {
            let is_kept = cx.selected_thread().is_some_and(|it| scope.scope.extent.has_thread(&cx.trace, it));
            self.pending = Some(if is_kept { Target::Selection } else { Target::PickedProcess });
        }
        self.in_scope.request(scope, &cx.jobs, |scope| {
            let scope = scope.clone();
            move |task: &Task<_>| unhatched(&scope, &task.progress)
        });
        if arrived {
            let tracks = lanes.processes.iter().flat_map(|process| &process.tracks);
            self.label_width = tracks.map(|track| text::width(&track.label) + 3).max().unwrap_or(0);
            self.tree.unfolded_processes.extend(lanes.processes.iter().position(|it| it.process.is_none()));
            self.tree.list_rows(Row { process: 0, lane: None });
            let trace = Arc::clone(&cx.trace);
            self.wakers = AsyncValue::started(&cx.jobs, move |_| {
                Ok(trace.schedule().woken_by(ThreadId::new(0), Span::at(0)).count())
            });
        }
        let command = match self.pending.take() {
            Some(Target::PickedProcess) => self.go_to_process(&lanes, cx),
            Some(Target::Selection) => self.go_to_selection(&lanes, cx),
            Some(Target::Time(time)) => self.select_at(time, cx),
            Some(Target::Region { .. } | Target::Slices(..) | Target::Instances(_) | Target::Function(_))
            | None => Command::Done,
        };
        self.tree.cursor.update(self.tree.rows.len(), cx.list_height(HEADING_LINES));
        command
    }

    fn act(&mut self, action: Action, cx: &Context<'_>) -> Command {
        match (action, self.tree.lane_at_cursor()) {
            (Action::Widen | Action::Narrow, _) => {
                self.widened_by =
                    (self.widened_by + if action == Action::Widen { 4 } else { -4 }).clamp(-24, 24);
                Command::Done
            }
            (Action::Toggle, _) | (Action::Drill, None) => {
                self.tree.fold();
                self.select_at(self.anchor, cx)
            }
            (Action::FlowBack | Action::FlowForward, _) => {
                self.follow_wait(action == Action::FlowForward, cx)
            }
            (Action::Drill, Some(lane)) if matches!(lane.runs_of(), Some(RunsOf::Cpu(_))) => {
                match (self.item.and_then(|at| lane.spot(&cx.trace, at)), self.tree.lanes.get().cloned()) {
                    (Some(spot), Some(lanes)) => {
                        self.select_spot(&lanes, spot, spot.span(&cx.trace).start, cx)
                    }
                    _ => Command::Done,
                }
            }
            (Action::Drill, Some(_)) => {
                let next = match self.selected_item(cx).and_then(|item| item.slice) {
                    Some(slice) => Command::drill_into_slice(&cx.trace, slice),
                    None => Command::Focus(Place::Detail),
                };
                self.select(self.item, cx).then(next)
            }
            (Action::NextSlice | Action::PreviousSlice | Action::Left | Action::Right, Some(lane)) => {
                let next = match self.item {
                    Some(_) => neighbour(action, self.item, lane.len()),
                    None => Some(lane.nearest(&cx.trace, self.anchor)),
                };
                let Some(item) = next.and_then(|at| lane.item(&cx.trace, at)) else {
                    return Command::notice("nothing more in this row");
                };
                self.anchor = item.span.start.midpoint(item.span.end);
                self.select(next, cx).then(Command::PanTo(item.span))
            }
            _ => {
                if !self.tree.cursor.act(action) {
                    return Command::Unhandled;
                }
                let window = cx.viewport.window();
                self.select_at(
                    if window.contains(self.anchor) {
                        self.anchor
                    } else {
                        window.start.midpoint(window.end)
                    },
                    cx,
                )
            }
        }
    }

    fn click(&mut self, line: usize, time: Option<Nanos>, cx: &Context<'_>) -> Command {
        match (self.tree.cursor.click_below(HEADING_LINES, line), time) {
            (true, Some(time)) => self.select_at(time, cx),
            (true, None) => self.act(Action::Toggle, cx),
            (false, _) => Command::Done,
        }
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        self.render_rows(cx, canvas);
    }

    fn is_loading(&self, _: &Context<'_>) -> bool {
        self.tree.lanes.is_running()
    }

    fn hints(&self, cx: &Context<'_>) -> Vec<Action> {
        use Action::*;
        let has_wakers = self.tree.lanes.get().is_some() && cx.trace.schedule().has_wake_ups();
        let first = [NextSlice, ZoomIn].into_iter().chain(has_wakers.then_some(FlowBack));
        let rest = [PanRight, FitSelection, Toggle, Back, Show(View::WHY), EditQuery, Mark, MarkEnd, Drill];
        first.chain(rest).chain([FlowForward, FitLaunch]).collect()
    }

    fn for_reload(&self) -> Option<Box<dyn Pane>> {
        let pending = self.item.map(|_| Target::Selection);
        Some(Box::new(Self { widened_by: self.widened_by, pending, ..Self::default() }))
    }

    fn command_line(&self, cx: &Context<'_>) -> CommandLine {
        CommandLine::new("slices").scope(&cx.scope_before(is_own_step))
    }

    fn field_value(&self, cx: &Context<'_>) -> Option<FieldValue> {
        if let Some(spot) = cx.spot() {
            return Some(FieldValue::new("ThreadId", &cx.trace[spot.thread()].tid));
        }
        Some(FieldValue::new("EventName", cx.trace[cx.trace.kind_of(cx.selected()?.0)].base_name()))
    }

    fn selected_span(&self, cx: &Context<'_>) -> Option<Span> {
        cx.selection_span()
    }

    fn text_to_copy(&self, cx: &Context<'_>) -> Option<String> {
        name_with_times(self, cx)
    }

    fn size_hints(&self, cx: &Context<'_>) -> SizeHints {
        let usual = self.label_width.clamp(18, (usize::from(cx.area.width) / 5).clamp(22, 34));
        SizeHints { lines: 0, label_width: Some(usual.saturating_add_signed(self.widened_by)) }
    }

    fn reveal(&mut self, target: Target, _: &Context<'_>) -> Command {
        self.pending = Some(target);
        Command::Done
    }
}
