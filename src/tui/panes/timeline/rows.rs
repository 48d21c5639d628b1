//! The timeline's rows, their folding, and the cursor among them.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::extent::Extent;
use crate::analysis::lanes::{Lane, Lanes};
use crate::trace::{RunsOf, ThreadId, Trace};
use crate::tui::cursor::Cursor;
use crate::tui::jobs::AsyncValue;

/// Indexes into `Lanes`. Rows sort in the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Row {
    pub(super) process: usize,
    /// A track and one of its lanes, unless this is the process's own line.
    pub(super) lane: Option<(usize, usize)>,
}

#[derive(Default)]
pub(super) struct Tree {
    pub(super) lanes: AsyncValue<(), Lanes>,
    pub(super) unfolded_processes: BTreeSet<usize>,
    /// A folded track shows only so many of its top lanes, and its states.
    pub(super) folded_tracks: BTreeMap<(usize, usize), usize>,
    pub(super) rows: Vec<Row>,
    pub(super) cursor: Cursor,
    /// Only its processes and threads have rows.
    extent: Extent,
    /// A process that is listed whole in spite of the scope, because a flow or a selection led there.
    visited: Option<usize>,
    /// Many threads of one name share a track, which has the states of the one that was last gone to.
    members: BTreeMap<Row, Lane>,
}

/// Whether a track, given as its process's index and its own, is that of one of the extent's threads.
pub(super) fn has_track(extent: &Extent, lanes: &Lanes, track: (usize, usize)) -> bool {
    extent.threads.as_ref().is_none_or(|threads| threads.iter().any(|&it| lanes.track_of(it) == Some(track)))
}

impl Tree {
    pub(super) fn lane(&self, row: Row) -> Option<&Lane> {
        let (track, lane) = row.lane?;
        self.members.get(&row).or(Some(&self.lanes.get()?.processes[row.process].tracks[track].lanes[lane]))
    }

    pub(super) fn lane_at_cursor(&self) -> Option<&Lane> {
        self.lane(*self.rows.get(self.cursor.row)?)
    }

    /// The row with a thread's states, else its last.
    pub(super) fn states_row(&mut self, trace: &Trace, thread: ThreadId) -> Option<Row> {
        let lanes = self.lanes.get()?;
        let (process, track) = lanes.track_of(thread)?;
        let row =
            Row { process, lane: Some((track, lanes.processes[process].tracks[track].lanes.len() - 1)) };
        if self.lane(row)?.runs_of().is_some_and(|of| of != RunsOf::Thread(thread)) {
            self.members.insert(row, Lane::of_runs(trace, RunsOf::Thread(thread))?);
        }
        Some(row)
    }

    /// Lists the rows anew, and puts the cursor on `row`.
    pub(super) fn list_rows(&mut self, row: Row) {
        self.rows.clear();
        let Some(lanes) = self.lanes.get() else { return };
        for (process, it) in lanes.processes.iter().enumerate() {
            let is_whole = self.visited == Some(process) || it.process.is_none();
            if !is_whole && it.process.is_some_and(|id| !self.extent.has_process(id)) {
                continue;
            }
            self.rows.push(Row { process, lane: None });
            if !self.unfolded_processes.contains(&process) {
                continue;
            }
            for (track, it) in it.tracks.iter().enumerate() {
                if !is_whole && !has_track(&self.extent, lanes, (process, track)) {
                    continue;
                }
                let top = self.folded_tracks.get(&(process, track)).copied().unwrap_or(usize::MAX);
                let shown =
                    (0..it.lanes.len()).filter(|&lane| lane < top || it.lanes[lane].runs_of().is_some());
                self.rows.extend(shown.map(|lane| Row { process, lane: Some((track, lane)) }));
            }
        }
        self.cursor.row = self.rows.binary_search(&row).unwrap_or(0);
    }

    /// Returns whether the rows have changed.
    pub(super) fn narrow_to(&mut self, extent: &Extent) -> bool {
        if (&self.extent.processes, &self.extent.threads) == (&extent.processes, &extent.threads) {
            return false;
        }
        (self.extent, self.visited) = (extent.clone(), None);
        self.list_rows(self.rows.get(self.cursor.row).copied().unwrap_or(Row { process: 0, lane: None }));
        true
    }

    /// Unfolds what hides a row, and puts the cursor on it.
    pub(super) fn go_to(&mut self, row: Row) {
        match self.rows.binary_search(&row) {
            Ok(at) => self.cursor.row = at,
            Err(_) => {
                self.unfolded_processes.insert(row.process);
                if self.lane(row).is_none_or(|lane| lane.runs_of().is_none()) {
                    self.folded_tracks.remove(&(row.process, row.lane.map_or(0, |(track, _)| track)));
                }
                self.list_rows(row);
                if self.rows.binary_search(&row).is_err() {
                    self.visited = Some(row.process);
                    self.list_rows(row);
                }
            }
        }
    }

    /// Scrolls `first` to the top, unless it is in the upper half of the screen and the cursor is visible.
    pub(super) fn show_from(&mut self, first: Row, height: usize) {
        let (first, top) = (self.rows.partition_point(|&row| row < first), self.cursor.visible().start);
        self.cursor.update(self.rows.len(), height);
        let is_in_view = (top..=top + height / 2).contains(&first) && self.cursor.row < top + height;
        self.cursor.scroll_to(if is_in_view { top } else { first });
    }

    /// If the cursor has left the screen, scrolls so that its track is seen from its name down.
    pub(super) fn show_track(&mut self, process: usize, track: usize, height: usize) {
        if !self.cursor.visible().contains(&self.cursor.row) {
            self.show_from(Row { process, lane: (track > 0).then_some((track, 0)) }, height);
        }
    }

    pub(super) fn fold(&mut self) {
        let Some(&row) = self.rows.get(self.cursor.row) else { return };
        match row.lane {
            Some((track, _)) if self.folded_tracks.remove(&(row.process, track)).is_none() => {
                self.folded_tracks.insert((row.process, track), 1);
            }
            None if !self.unfolded_processes.remove(&row.process) => {
                self.unfolded_processes.insert(row.process);
            }
            _ => {}
        }
        self.list_rows(Row { lane: row.lane.map(|(track, _)| (track, 0)), ..row });
    }
}
