//! Every process's launch at once, a folding row each.

use std::collections::BTreeSet;
use std::sync::Arc;

use ratatui::style::Style;

use super::{Outcome, gantt, list_height};
use crate::analysis::gantt::{Gantt, GanttRow};
use crate::analysis::launches::Launches;
use crate::support::units;
use crate::trace::{ProcessId, Span};
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, line, working};
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs, Same, Task};
use crate::tui::layout::{Pane, View};
use crate::tui::tab::Tab;

struct Launch {
    process: ProcessId,
    span: Span,
    gantt: Gantt,
}

#[derive(Default)]
pub(in crate::tui) struct State {
    /// In order of start.
    launches: Derived<Same<Launches>, Vec<Launch>>,
    unfolded: BTreeSet<ProcessId>,
    /// A launch, and one of its rows unless this is its own line.
    lines: Vec<(usize, Option<usize>)>,
    cursor: Cursor,
}

impl State {
    pub(in crate::tui) fn is_waiting(&self) -> bool {
        self.launches.is_running()
    }

    fn all(&self) -> &[Launch] {
        self.launches.get().map_or(&[], |launches| launches)
    }

    pub(in crate::tui) fn span(&self) -> Option<Span> {
        self.all().iter().map(|launch| launch.span).reduce(Span::hull)
    }

    fn line(&self, at: usize) -> Option<(&Launch, Option<&GanttRow>)> {
        let &(launch, row) = self.lines.get(at)?;
        let launch = self.all().get(launch)?;
        Some((launch, row.map(|row| &launch.gantt.rows[row])))
    }

    pub(in crate::tui) fn selected_span(&self) -> Option<Span> {
        let (launch, row) = self.line(self.cursor.row)?;
        row.map_or(Some(launch.span), |row| row.covered.hull())
    }

    pub(in crate::tui) fn click(&mut self, line: usize) {
        self.cursor.click(line.wrapping_sub(1).min(usize::MAX / 2));
    }

    fn list_lines(&mut self) {
        let lines = self.all().iter().enumerate().flat_map(|(at, launch)| {
            let rows = if self.unfolded.contains(&launch.process) { launch.gantt.rows.len() } else { 0 };
            [None].into_iter().chain((0..rows).map(Some)).map(move |row| (at, row))
        });
        self.lines = lines.collect();
    }
}

pub(in crate::tui) fn settle(tab: &mut Tab, jobs: &Jobs) {
    if tab.view != View::AllLaunches {
        return;
    }
    let has_come = tab.all_launches.launches.want(Same::of(&tab.launches), jobs, |_| {
        let (trace, launches) = (Arc::clone(&tab.trace), Arc::clone(&tab.launches));
        move |_: &Task<_>| {
            let launch = |process| {
                let gantt = Gantt::of_regions(&trace, &launches, process);
                Some(Launch { process, span: gantt.span()?, gantt })
            };
            let mut all: Vec<Launch> = launches.all().iter().filter_map(|it| launch(it.process)).collect();
            all.sort_by_key(|launch| launch.span.start);
            Ok(all)
        }
    });
    if has_come {
        tab.all_launches.list_lines();
        tab.fit_launch();
    }
    let height = list_height(tab, Pane::Main, 1);
    tab.all_launches.cursor.settle(tab.all_launches.lines.len(), height);
}

pub(in crate::tui) fn act(tab: &mut Tab, action: Action) -> Outcome {
    let state = &mut tab.all_launches;
    let chosen =
        state.line(state.cursor.row).map(|(launch, row)| (launch.process, row.map(|row| row.name.clone())));
    match (action, chosen) {
        (Action::Drill, Some((process, Some(region)))) => {
            tab.pick_process(process);
            tab.gantt.drill_into(region, View::Launch);
        }
        (Action::Drill | Action::Toggle, Some((process, _))) => {
            if !state.unfolded.remove(&process) {
                state.unfolded.insert(process);
            }
            state.cursor.row -= state.lines[state.cursor.row].1.map_or(0, |row| row + 1);
            state.list_lines();
        }
        (Action::NextSlice, _) => return act(tab, Action::Down),
        (Action::PreviousSlice, _) => return act(tab, Action::Up),
        _ => return state.cursor.act(action).into(),
    }
    Outcome::Done
}

pub(in crate::tui) fn render(tab: &Tab, canvas: &mut Canvas<'_>) {
    let (state, is_focused) = (&tab.all_launches, tab.focus == Pane::Main);
    let title = format!("All processes: {}", units::counted(state.all().len() as u64, "launch"));
    let area = canvas.frame(tab.layout.main, &title, &state.cursor.position(), is_focused);
    if state.all().is_empty() {
        let reason = if state.is_waiting() { working(None) } else { tab.launches.why_none(&tab.trace, None) };
        canvas.paragraph(area, &reason, canvas.theme.warning());
        return;
    }
    gantt::render_axis(tab, canvas, line(area, 0));
    for (n, at) in state.cursor.visible().enumerate() {
        let (area, is_cursor) = (line(area, n + 1), at == state.cursor.row);
        match state.line(at) {
            Some((_, Some(row))) => gantt::render_row(tab, canvas, area, row, is_cursor),
            Some((launch, None)) => {
                let (name, bar, figures) = tab.layout.bars.cut(area);
                let name = canvas.row(name, is_cursor, is_focused);
                let fold = canvas.theme.fold(state.unfolded.contains(&launch.process));
                canvas.text(name, &format!("{fold} {}", tab.trace[launch.process].label()), Style::new());
                canvas.launch_lane(bar, tab.viewport.scale(bar.width), &launch.gantt.rows, 0);
                if launch.span.duration() > 0 {
                    canvas.figures(figures, launch.span.duration(), None);
                }
            }
            None => {}
        }
    }
}
