//! The thread timeline: its rows, their folding, and the cursor among their slices.

use std::collections::BTreeSet;
use std::sync::Arc;

use ratatui::style::Style;

use super::{Outcome, flame, gantt, list_height, neighbour};
use crate::analysis::lanes::{Content, Item, Lane, Lanes};
use crate::support::units;
use crate::trace::Nanos;
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, line, split_columns, working};
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs, Task};
use crate::tui::layout::{Pane, View};
use crate::tui::tab::{Narrow, Selection, Tab};

/// The overview strip and the axis.
const HEADING_LINES: usize = 2;
/// How many of a folded process's tracks its one line sums up.
const TRACKS_IN_OUTLINE: usize = 8;

/// Indexes into `Lanes`. Rows sort in the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    process: usize,
    /// A track and one of its lanes, unless this is the process's own line.
    lane: Option<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    PickedProcess,
    Selection,
}

#[derive(Default)]
pub(in crate::tui) struct State {
    lanes: Derived<(), Lanes>,
    unfolded_processes: BTreeSet<usize>,
    /// A folded track shows only its top lane.
    folded_tracks: BTreeSet<(usize, usize)>,
    rows: Vec<Row>,
    cursor: Cursor,
    /// Which item of the cursor's lane is selected.
    item: Option<usize>,
    /// The time that moves up and down keep to.
    anchor: Nanos,
    /// Where the cursor is to go once the lanes are there.
    goal: Option<Goal>,
}

impl State {
    pub(in crate::tui) fn is_waiting(&self) -> bool {
        self.lanes.is_running()
    }

    pub(in crate::tui) fn show_process(&mut self) {
        self.goal = Some(Goal::PickedProcess);
    }

    pub(in crate::tui) fn show_selection(&mut self) {
        self.goal = Some(Goal::Selection);
    }

    fn lane(&self, row: Row) -> Option<&Lane> {
        let (track, lane) = row.lane?;
        Some(&self.lanes.get()?.processes[row.process].tracks[track].lanes[lane])
    }

    fn lane_at_cursor(&self) -> Option<&Lane> {
        self.lane(*self.rows.get(self.cursor.row)?)
    }

    /// Lists the rows anew, and puts the cursor on `row`.
    fn list_rows(&mut self, row: Row) {
        self.rows.clear();
        for (process, it) in self.lanes.get().iter().flat_map(|lanes| lanes.processes.iter().enumerate()) {
            self.rows.push(Row { process, lane: None });
            for (track, it) in
                it.tracks.iter().enumerate().filter(|_| self.unfolded_processes.contains(&process))
            {
                let shown = if self.folded_tracks.contains(&(process, track)) { 1 } else { it.lanes.len() };
                self.rows.extend((0..shown).map(|lane| Row { process, lane: Some((track, lane)) }));
            }
        }
        self.cursor.row = self.rows.binary_search(&row).unwrap_or(0);
    }

    /// Unfolds what hides a row, and puts the cursor on it.
    fn go_to(&mut self, row: Row) {
        match self.rows.binary_search(&row) {
            Ok(at) => self.cursor.row = at,
            Err(_) => {
                self.unfolded_processes.insert(row.process);
                self.folded_tracks.remove(&(row.process, row.lane.map_or(0, |(track, _)| track)));
                self.list_rows(row);
            }
        }
    }

    fn fold(&mut self) {
        fn toggle<T: Ord>(set: &mut BTreeSet<T>, key: T) {
            if !set.remove(&key) {
                set.insert(key);
            }
        }
        let Some(&row) = self.rows.get(self.cursor.row) else { return };
        match row.lane {
            Some((track, _)) => toggle(&mut self.folded_tracks, (row.process, track)),
            None => toggle(&mut self.unfolded_processes, row.process),
        }
        self.list_rows(Row { lane: row.lane.map(|(track, _)| (track, 0)), ..row });
    }
}

pub(in crate::tui) fn settle(tab: &mut Tab, jobs: &Jobs) {
    if tab.view != View::Timeline {
        return;
    }
    let has_come = tab.timeline.lanes.want((), jobs, |()| {
        let trace = Arc::clone(&tab.trace);
        move |task: &Task<_>| Lanes::new(&trace, &task.progress)
    });
    let Some(lanes) = tab.timeline.lanes.get().cloned() else { return };
    if has_come {
        tab.timeline.list_rows(Row { process: 0, lane: None });
    }
    if let Some(goal) = tab.timeline.goal.take() {
        reach(tab, &lanes, goal);
    }
    let height = list_height(tab, Pane::Main, HEADING_LINES);
    tab.timeline.cursor.settle(tab.timeline.rows.len(), height);
}

fn reach(tab: &mut Tab, lanes: &Lanes, goal: Goal) {
    let (Selection::Listed(event) | Selection::Exact(event, _)) = tab.selection;
    let slice = tab.selected_slice().filter(|&slice| !tab.trace.timeline()[slice].is_marker());
    if let Some(place) = (goal == Goal::Selection).then(|| lanes.find(&tab.trace, event, slice)).flatten() {
        tab.timeline.go_to(Row { process: place.process, lane: Some((place.track, place.lane)) });
        (tab.timeline.item, tab.timeline.anchor) = (Some(place.item), tab.trace.time(event));
        tab.selected_span().into_iter().for_each(|span| tab.viewport.reveal(span));
    } else if goal == Goal::Selection {
        // A sample or a scheduler record is not drawn, so this goes to its thread at that time.
        let (thread, time) = (tab.trace.thread_of(event), tab.trace.time(event));
        if let Some(process) = lanes.processes.iter().position(|it| it.process == tab.trace[thread].process) {
            let track = lanes.processes[process].tracks.iter().position(|it| it.thread == Some(thread));
            tab.timeline.go_to(Row { process, lane: track.map(|track| (track, 0)) });
        }
        (tab.timeline.item, tab.timeline.anchor) = (None, time);
    } else if !lanes.processes.is_empty() {
        let process = lanes.processes.iter().position(|it| it.process == tab.process).unwrap_or(0);
        tab.timeline.go_to(Row { process, lane: Some((0, 0)) });
        let window = tab.viewport.window();
        let time = tab.gantt.selected_span().and_then(|span| span.clip(window)).unwrap_or(window);
        select_at(tab, time.start.midpoint(time.end));
    }
}

/// Selects what the cursor's lane has nearest to `time`.
pub(in crate::tui) fn select_at(tab: &mut Tab, time: Nanos) {
    select(tab, tab.timeline.lane_at_cursor().map(|lane| lane.nearest(&tab.trace, time)));
    tab.timeline.anchor = time;
}

fn select(tab: &mut Tab, at: Option<usize>) -> Option<Item> {
    tab.timeline.item = at;
    tab.undo_from(|narrow| matches!(narrow, Narrow::Slice(_)));
    let item = tab.timeline.lane_at_cursor()?.item(&tab.trace, at?)?;
    tab.selection = Selection::Exact(item.event, item.slice);
    Some(item)
}

pub(in crate::tui) fn act(tab: &mut Tab, action: Action) -> Outcome {
    let state = &mut tab.timeline;
    let (item, anchor) = (state.item, state.anchor);
    match (action, state.lane_at_cursor()) {
        (Action::Toggle, _) | (Action::Drill, None) => {
            state.fold();
            select_at(tab, anchor);
        }
        (Action::Drill, Some(_)) => match select(tab, item).and_then(|item| item.slice) {
            Some(slice) => tab.drill_into_slice(slice),
            None => tab.focus = Pane::Detail,
        },
        (Action::NextSlice | Action::PreviousSlice | Action::Left | Action::Right, Some(lane)) => {
            let nearest = || Some(lane.nearest(&tab.trace, anchor));
            let Some(next) = item.map_or_else(nearest, |_| neighbour(action, item, lane.len())) else {
                return Outcome::notice("nothing more in this row");
            };
            if let Some(item) = select(tab, Some(next)) {
                tab.viewport.reveal(item.span);
                tab.timeline.anchor = item.span.start.midpoint(item.span.end);
            }
        }
        _ => {
            if !state.cursor.act(action) {
                return Outcome::Ignored;
            }
            let window = tab.viewport.window();
            select_at(tab, if window.contains(anchor) { anchor } else { window.start.midpoint(window.end) });
        }
    }
    Outcome::Done
}

pub(in crate::tui) fn click(tab: &mut Tab, line: usize, time: Option<Nanos>) {
    if line.checked_sub(HEADING_LINES).is_some_and(|line| tab.timeline.cursor.click(line)) {
        match time {
            Some(time) => select_at(tab, time),
            None => {
                act(tab, Action::Toggle);
            }
        }
    }
}

pub(in crate::tui) fn render(tab: &Tab, canvas: &mut Canvas<'_>) {
    let (state, is_focused) = (&tab.timeline, tab.focus == Pane::Main);
    let chosen = state.lane_at_cursor().and_then(|lane| Some((lane, lane.item(&tab.trace, state.item?)?)));
    let title = format!("Timeline {}", units::duration(tab.viewport.window().duration()));
    let note = canvas.dotted(&[
        chosen.map(|(lane, item)| flame::caption(tab, lane, item)).unwrap_or_default(),
        state.cursor.position(),
    ]);
    let area = canvas.frame(tab.layout.main, &title, &note, is_focused);
    let Some(lanes) = state.lanes.get() else {
        canvas.paragraph(area, &working(None), canvas.theme.faint());
        return;
    };
    flame::overview(tab, canvas, line(area, 0));
    gantt::render_axis(tab, canvas, line(area, 1));
    for (n, at) in state.cursor.visible().enumerate() {
        let (row, is_cursor) = (state.rows[at], at == state.cursor.row);
        let (label, bar, _) = tab.layout.bars.cut(line(area, n + HEADING_LINES));
        let (label, process) = (canvas.row(label, is_cursor, is_focused), &lanes.processes[row.process]);
        let Some((track, lane)) = row.lane else {
            let is_open = state.unfolded_processes.contains(&row.process);
            canvas.text(
                label,
                &format!("{} {}", canvas.theme.fold(is_open), tab.trace[process.process].label()),
                canvas.theme.strong(),
            );
            let tracks = process.tracks.iter().take(if is_open { 0 } else { TRACKS_IN_OUTLINE });
            tracks.for_each(|track| flame::outline(tab, canvas, bar, &track.lanes[0]));
            continue;
        };
        let (is_open, track) = (!state.folded_tracks.contains(&(row.process, track)), &process.tracks[track]);
        // The top line names its track even if the track's own first line has scrolled away.
        if lane == 0 || n == 0 {
            let fold = if track.lanes.len() > 1 { canvas.theme.fold(is_open) } else { " " };
            canvas.text(split_columns(label, 1).1, &format!("{fold} {}", track.label), Style::new());
        }
        let (lane, selected) = (&track.lanes[lane], chosen.filter(|_| is_cursor).map(|(_, item)| item));
        match lane.content {
            Content::Counter { low, high, .. } => flame::counter(tab, canvas, bar, lane, (low, high)),
            _ => flame::items(tab, canvas, bar, lane, &lanes.with_flows),
        }
        selected.into_iter().for_each(|item| flame::selection(tab, canvas, bar, item));
    }
}
