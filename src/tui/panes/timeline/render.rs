//! Lays out the timeline's visible rows with their labels. `draw` fills in the lanes.

use ratatui::style::Style;

use super::rows::Row;
use super::{HEADING_LINES, TimelinePane, draw, is_own_step, strips};
use crate::analysis::lanes::{Content, Lane, Lanes, TrackLanes};
use crate::support::units;
use crate::trace::RunsOf;
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, line, split_columns, working};
use crate::tui::pane::Context;

/// How many of a folded process's tracks its one line sums up.
const TRACKS_IN_OUTLINE: usize = 8;

impl TimelinePane {
    /// Empty for a track's lower lanes, unless its first has scrolled away.
    fn label(&self, cx: &Context<'_>, lanes: &Lanes, at: usize, is_top: bool) -> String {
        let Row { process, lane } = self.tree.rows[at];
        match lane {
            None => lanes.processes[process].process.map_or("CPUs".to_owned(), |id| cx.trace[id].label()),
            Some((track, lane)) if lane == 0 || is_top => {
                lanes.processes[process].tracks[track].label.clone()
            }
            Some(_) => String::new(),
        }
    }

    /// For a lane that is not one of slices or instants.
    fn lane_label(cx: &Context<'_>, track: &TrackLanes, lane: &Lane) -> String {
        match lane.runs_of() {
            Some(RunsOf::Thread(thread)) if cx.trace[thread].label() != track.label => {
                format!("state of {}", cx.trace[thread].tid)
            }
            Some(_) => "state".to_owned(),
            None if lane.has_samples() => "samples".to_owned(),
            None => String::new(),
        }
    }

    pub(super) fn render_rows(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let chosen = self.tree.lane_at_cursor().zip(self.item);
        let title = format!("Timeline {}", units::duration(cx.viewport.window().duration()));
        let note = canvas.dotted(&[
            chosen.map(|(lane, item)| draw::caption(cx, lane, item)).unwrap_or_default(),
            self.tree.cursor.position(),
        ]);
        let area = canvas.frame(cx.area, &title, &note, cx.is_focused);
        let Some(lanes) = self.tree.lanes.get() else {
            canvas.paragraph(area, &working(None), canvas.theme.faint());
            return;
        };
        draw::overview(cx, canvas, line(area, 0));
        cx.draw_axis(canvas, line(area, 1));
        if self.tree.rows.is_empty() {
            let reason = format!(
                "Nothing here has a slice or an instant. {} shows all processes.",
                canvas.key(Action::OnlyProcess)
            );
            canvas.paragraph(line(area, HEADING_LINES), &reason, canvas.theme.faint());
        }
        let labels: Vec<String> =
            self.tree.cursor.visible().enumerate().map(|(n, at)| self.label(cx, lanes, at, n == 0)).collect();
        let labels = canvas.shorten_all(&labels, cx.label_width().saturating_sub(3));
        let extent = cx.scope_before(is_own_step).scope.extent;
        let in_scope = self.in_scope.latest().and_then(|events| Option::as_ref(events));
        for (n, at) in self.tree.cursor.visible().enumerate() {
            let (row, is_cursor) = (self.tree.rows[at], at == self.tree.cursor.row);
            let (label, bar, _) = cx.layout.bars.cut(line(area, n + HEADING_LINES));
            let (label, process) =
                (canvas.row(label, is_cursor, cx.is_focused), &lanes.processes[row.process]);
            let Some(((track, depth), lane)) = row.lane.zip(self.tree.lane(row)) else {
                let is_open = self.tree.unfolded_processes.contains(&row.process);
                canvas.text(
                    label,
                    &format!("{} {}", canvas.theme.fold(is_open), labels[n]),
                    canvas.theme.strong(),
                );
                let tracks = process.tracks.iter().take(if is_open { 0 } else { TRACKS_IN_OUTLINE });
                tracks.for_each(|track| draw::outline(cx, canvas, bar, &track.lanes[0]));
                continue;
            };
            let (is_open, track) =
                (!self.tree.folded_tracks.contains_key(&(row.process, track)), &process.tracks[track]);
            if depth == 0 || n == 0 {
                let can_fold = track.lanes.iter().skip(1).any(|lane| lane.runs_of().is_none());
                let fold = if can_fold { canvas.theme.fold(is_open) } else { " " };
                canvas.text(split_columns(label, 1).1, &format!("{fold} {}", labels[n]), Style::new());
            } else {
                let style = if is_cursor { Style::new() } else { canvas.theme.faint() };
                canvas.text(split_columns(label, 5).1, &Self::lane_label(cx, track, lane), style);
            }
            match &lane.content {
                &Content::Counter { low, high, .. } => draw::counter(cx, canvas, bar, lane, (low, high)),
                Content::Runs(strip) => strips::runs(cx, canvas, bar, strip, &extent),
                Content::SampleEvents(_) | Content::OtherSamples(_) => strips::samples(cx, canvas, bar, lane),
                Content::Slices(_) | Content::Instants(_) => {
                    draw::items(cx, canvas, bar, lane, &lanes.with_flows, in_scope);
                }
            }
            if let Some(item) = self.item.filter(|_| is_cursor) {
                draw::selection(cx, canvas, bar, lane, item);
            }
        }
    }
}
