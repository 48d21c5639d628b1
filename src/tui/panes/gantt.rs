//! Track 1: the regions of the picked process.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};

use super::{Outcome, list_height, neighbour};
use crate::analysis::gantt::{Gantt, GanttRow, Subject};
use crate::analysis::launches::Launches;
use crate::analysis::shares::Scope;
use crate::support::{text, units};
use crate::trace::{EventId, ProcessId, Span, Trace};
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, cells, line, split_rows, working, wrap};
use crate::tui::chart;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs, Same, Task};
use crate::tui::layout::{self, Pane, View, Wishes};
use crate::tui::tab::{Narrow, Selection, Tab, Term};

enum Line {
    /// The group of the row that follows.
    Heading(usize),
    Row(usize),
}

#[derive(Default)]
struct Chart {
    gantt: Gantt,
    scopes: Vec<Arc<Scope>>,
    lines: Vec<Line>,
    label_width: usize,
    /// Why there is no phase, if there is none.
    excuse: Option<String>,
    /// Definitions that found nothing, in files that found something.
    missing: usize,
}

#[derive(Default)]
pub(in crate::tui) struct State {
    chart: Derived<(Same<Launches>, ProcessId), Chart>,
    cursor: Cursor,
    /// Which of the row's instances `,` and `.` have come to.
    instance: Option<usize>,
    /// A region to drill into once the chart is there, and the view to go on to.
    wanted: Option<(String, View)>,
}

impl Chart {
    fn new(trace: &Trace, launches: &Launches, process: ProcessId) -> Self {
        let gantt = Gantt::of_regions_or_slices(trace, launches, process);
        let excuse = gantt.excuse(trace, launches, process);
        let has_groups = gantt.rows.windows(2).any(|pair| pair[0].group != pair[1].group);
        let mut lines = Vec::new();
        for (at, row) in gantt.rows.iter().enumerate() {
            if has_groups && (at == 0 || gantt.rows[at - 1].group != row.group) {
                lines.push(Line::Heading(at));
            }
            lines.push(Line::Row(at));
        }
        Self {
            scopes: gantt.rows.iter().map(|row| Arc::new(row.scope(launches))).collect(),
            label_width: gantt.rows.iter().map(|row| text::width(&label(row))).max().unwrap_or(0),
            missing: launches.missing_beside_found(process),
            gantt,
            lines,
            excuse,
        }
    }

    fn line_of(&self, row: usize) -> usize {
        self.lines.iter().position(|line| matches!(line, Line::Row(at) if *at == row)).unwrap_or(0)
    }

    fn excuse_lines(&self, tab: &Tab) -> usize {
        let width = usize::from(layout::main_width(tab.view, tab.body)).saturating_sub(3);
        self.excuse.as_ref().map_or(0, |excuse| wrap(excuse, width).len())
    }
}

fn label(row: &GanttRow) -> String {
    format!("{}{}", " ".repeat(row.depth), row.title())
}

impl State {
    pub(in crate::tui) fn is_waiting(&self) -> bool {
        self.chart.is_running()
    }

    pub(in crate::tui) fn span(&self) -> Option<Span> {
        self.chart.get()?.gantt.span()
    }

    fn at_cursor(&self) -> Option<(&GanttRow, &Arc<Scope>)> {
        let chart = self.chart.get()?;
        let (Line::Heading(at) | Line::Row(at)) = *chart.lines.get(self.cursor.row)?;
        Some((&chart.gantt.rows[at], &chart.scopes[at]))
    }

    pub(in crate::tui) fn scope_at_cursor(&self) -> Option<(&str, &Arc<Scope>)> {
        self.at_cursor().map(|(row, scope)| (row.name.as_str(), scope))
    }

    pub(in crate::tui) fn selected_span(&self) -> Option<Span> {
        let (row, _) = self.at_cursor()?;
        self.instance.and_then(|at| row.instances.get(at).copied()).or_else(|| row.covered.hull())
    }

    pub(in crate::tui) fn term(&self) -> Option<Term> {
        let (row, _) = self.at_cursor()?;
        Some(Term::new(if self.is_on_a_region() { "Region" } else { "EventName" }, &row.name))
    }

    pub(in crate::tui) fn is_on_a_region(&self) -> bool {
        self.at_cursor().is_some_and(|(row, _)| matches!(row.subject, Subject::Region(_)))
    }

    pub(in crate::tui) fn drill_into(&mut self, region: String, then: View) {
        self.wanted = Some((region, then));
    }
}

/// Comes before layout, which depends on how many rows there are.
pub(in crate::tui) fn fetch(tab: &mut Tab, jobs: &Jobs) {
    let has_come = tab.gantt.chart.want((Same::of(&tab.launches), tab.process), jobs, |&(_, process)| {
        let (trace, launches) = (Arc::clone(&tab.trace), Arc::clone(&tab.launches));
        move |_: &Task<_>| Ok(Chart::new(&trace, &launches, process))
    });
    let Some(chart) = tab.gantt.chart.get().cloned() else { return };
    let rows = chart.gantt.rows.iter().enumerate();
    if has_come {
        let longest = rows.clone().min_by_key(|(_, row)| std::cmp::Reverse(row.total));
        (tab.gantt.cursor.row, tab.gantt.instance) = (longest.map_or(0, |(at, _)| chart.line_of(at)), None);
        tab.fit_launch();
        let first = chart.gantt.span().map_or(0, |launch| tab.trace.events_in(launch).start);
        tab.selection = Selection::Listed(EventId::new(if tab.matches.has_query() { 0 } else { first }));
    }
    if let Some((region, then)) = tab.gantt.wanted.take() {
        if let Some((at, _)) = rows.clone().find(|(_, row)| row.name == region) {
            (tab.view, tab.gantt.cursor.row) = (View::Launch, chart.line_of(at));
            drill(tab);
        }
        tab.show(then);
    }
}

pub(in crate::tui) fn wishes(tab: &Tab) -> Wishes {
    let wishes = |chart: &Arc<Chart>| Wishes {
        lines: chart.lines.len() + chart.excuse_lines(tab),
        label_width: chart.label_width,
    };
    tab.gantt.chart.latest().map_or(Wishes { lines: 0, label_width: 0 }, wishes)
}

pub(in crate::tui) fn settle(tab: &mut Tab) {
    let height = list_height(tab, Pane::Main, 1);
    if let Some(chart) = tab.gantt.chart.get().filter(|_| tab.view == View::Launch) {
        let (excuse, cursor) = (chart.excuse_lines(tab), &mut tab.gantt.cursor);
        cursor.row += usize::from(matches!(chart.lines.get(cursor.row), Some(Line::Heading(_))));
        cursor.settle(chart.lines.len(), height.saturating_sub(excuse).max(height.min(1)));
    }
}

/// Drills into the region under the cursor. Returns whether there is one.
pub(in crate::tui) fn drill(tab: &mut Tab) -> bool {
    let Some((name, scope)) =
        tab.gantt.scope_at_cursor().map(|(name, scope)| (name.to_owned(), Arc::clone(scope)))
    else {
        return false;
    };
    tab.undo_from(|_| true);
    tab.step_in(Pane::Main, name, Narrow::Region(scope), Pane::Shares);
    true
}

pub(in crate::tui) fn act(tab: &mut Tab, action: Action) -> Outcome {
    let instances = tab.gantt.at_cursor().map_or(0, |(row, _)| row.instances.len());
    match action {
        Action::Drill if drill(tab) => {}
        Action::Drill => tab.focus = Pane::Events,
        Action::NextSlice | Action::PreviousSlice => {
            match neighbour(action, tab.gantt.instance, instances).filter(|_| instances > 1) {
                Some(at) => {
                    tab.gantt.instance = Some(at);
                    tab.gantt.selected_span().into_iter().for_each(|span| tab.viewport.reveal(span));
                }
                None => return act(tab, if action == Action::NextSlice { Action::Down } else { Action::Up }),
            }
        }
        _ if tab.gantt.cursor.act(action) => {
            let state = &mut tab.gantt;
            let is_heading = state
                .chart
                .get()
                .is_some_and(|chart| matches!(chart.lines.get(state.cursor.row), Some(Line::Heading(_))));
            if is_heading && action == Action::Up {
                state.cursor.act(action);
            }
            leave_row(tab);
        }
        _ => return Outcome::Ignored,
    }
    Outcome::Done
}

fn leave_row(tab: &mut Tab) {
    tab.gantt.instance = None;
    tab.undo_from(|_| true);
}

pub(in crate::tui) fn click(tab: &mut Tab, line: usize) {
    if line.checked_sub(1).is_some_and(|line| tab.gantt.cursor.click(line)) {
        leave_row(tab);
    }
}

/// One region's line.
pub(super) fn render_row(tab: &Tab, canvas: &mut Canvas<'_>, area: Rect, row: &GanttRow, is_cursor: bool) {
    let (name, bar, figures) = tab.layout.bars.cut(area);
    let name = canvas.row(name, is_cursor, tab.focus == Pane::Main);
    let indent = if tab.view == View::AllLaunches { "  " } else { "" };
    canvas.text(
        name,
        &format!("{indent}{}", label(row)),
        if row.has_gap { canvas.theme.warning() } else { Style::new() },
    );
    canvas.gantt_bar(bar, tab.viewport.scale(bar.width), row);
    if !row.is_marker {
        canvas.figures(figures, row.total, Some(row.percent));
    }
}

pub(in crate::tui) fn render(tab: &Tab, canvas: &mut Canvas<'_>) {
    let (state, is_focused) = (&tab.gantt, tab.focus == Pane::Main);
    let Some(chart) = state.chart.get() else {
        let area = canvas.frame(tab.layout.main, "Launch", "", is_focused);
        canvas.paragraph(area, &working(state.chart.progress()), canvas.theme.faint());
        return;
    };
    let length = chart.gantt.span().map(|span| format!(" {}", units::duration(span.duration())));
    let title = format!("{}{}", chart.gantt.title(), length.unwrap_or_default());
    let area = canvas.frame(tab.layout.main, &title, &note(tab, chart, canvas), is_focused);
    if !chart.lines.is_empty() {
        render_axis(tab, canvas, line(area, 0));
    }
    for (n, at) in state.cursor.visible().enumerate() {
        let area = line(area, n + 1);
        match chart.lines[at] {
            Line::Heading(next) => {
                canvas.text(area, &chart.gantt.rows[next].group, canvas.theme.faint());
            }
            Line::Row(row) => render_row(tab, canvas, area, &chart.gantt.rows[row], at == state.cursor.row),
        }
        let instance = state.instance.filter(|_| at == state.cursor.row).and(state.selected_span());
        if let Some(span) = instance.filter(|span| span.touches(tab.viewport.window())) {
            let bar = tab.layout.bars.cut(area).1;
            canvas.paint(
                chart::part(bar, tab.viewport.scale(bar.width), span),
                Style::new().add_modifier(Modifier::REVERSED),
            );
        }
    }
    if let Some(excuse) = &chart.excuse {
        let used = if chart.lines.is_empty() { 0 } else { state.cursor.visible().len() + 1 };
        canvas.paragraph(split_rows(area, cells(used)).1, excuse, canvas.theme.warning());
    }
}

/// The line of times above a pane's bars.
pub(super) fn render_axis(tab: &Tab, canvas: &mut Canvas<'_>, area: Rect) {
    let (_, bar, figures) = tab.layout.bars.cut(area);
    canvas.axis(bar.union(figures), tab.viewport.scale(bar.width), tab.measured(), tab.selected_time());
}

fn note(tab: &Tab, chart: &Chart, canvas: &Canvas<'_>) -> String {
    let state = &tab.gantt;
    let place = state.at_cursor().zip(state.selected_span()).map(|((row, _), span)| match state.instance {
        Some(at) => format!(
            "{} of {}: {} at {}",
            at + 1,
            row.instances.len(),
            units::duration(span.duration()),
            units::offset(span.start)
        ),
        None if row.has_gap => "! overlaps lost events".to_owned(),
        None => format!("{} {}", if row.is_marker { "at" } else { "from" }, units::offset(span.start)),
    });
    let why = format!("{} says why", canvas.key(Action::Explain));
    let missing = match chart.missing {
        _ if chart.excuse.is_some() => why,
        0 => String::new(),
        missing => format!("{} not found, {why}", units::counted(missing as u64, "region")),
    };
    canvas.dotted(&[place.unwrap_or_default(), missing, state.cursor.position()])
}
