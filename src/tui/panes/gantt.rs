//! The regions of the picked process.

use std::sync::Arc;

use ratatui::style::{Modifier, Style};

use crate::analysis::gantt::{Gantt, GanttRow, Subject};
use crate::analysis::launches::Launches;
use crate::analysis::overview::OverviewRequest;
use crate::analysis::scope::Scope;
use crate::analysis::window::Window;
use crate::support::{text, units};
use crate::trace::{EventId, Nanos, ProcessId, Span, Trace};
use crate::tui::actions::{Action, View};
use crate::tui::canvas::{Canvas, cells, line, split_rows, working, wrap};
use crate::tui::chart;
use crate::tui::command_line::CommandLine;
use crate::tui::cursor::{Cursor, neighbour};
use crate::tui::hatching::Hatching;
use crate::tui::jobs::{AsyncValue, ByAddress, Task};
use crate::tui::layout::{Place, Shape, SizeHints};
use crate::tui::pane::{Command, Context, FieldValue, Pane, Registration, Target, name_with_times};
use crate::tui::state::{Filter, HoveredRow, Selection};

pub(super) const VIEW: Registration = Registration {
    view: View::LAUNCH,
    keys: "L",
    hint: "launch",
    help: "the picked process's launch",
    shape: Shape::Gantt,
    new: || Box::<GanttPane>::default(),
};

enum Line {
    /// The group of the row that follows.
    Heading(usize),
    Row(usize),
}

#[derive(Default)]
struct Chart {
    gantt: Gantt,
    windows: Vec<Arc<Window>>,
    lines: Vec<Line>,
    label_width: usize,
    /// Why there is no phase, if there is none.
    fallback_note: Option<String>,
    /// Definitions that found nothing, in files that found something.
    missing: usize,
}

#[derive(Default)]
struct GanttPane {
    chart: AsyncValue<(ByAddress<Launches>, ProcessId), Chart>,
    hatching: Hatching<Chart>,
    /// Routine work is seldom where most of the time went, so a line below it says where.
    cpu_line: AsyncValue<(ByAddress<Launches>, ProcessId), Option<String>>,
    cursor: Cursor,
    /// Which of the row's instances `,` and `.` have come to.
    instance: Option<usize>,
    /// A region to drill into once the chart is there, and the view to go on to.
    pending: Option<(String, View)>,
}

impl Chart {
    fn new(trace: &Trace, launches: &Launches, process: ProcessId) -> Self {
        let gantt = Gantt::of_regions_or_slices(trace, launches, process);
        let fallback_note = gantt.why_no_phase(trace, launches, process);
        let has_groups = gantt.rows.windows(2).any(|pair| pair[0].group != pair[1].group);
        let mut lines = Vec::new();
        for (at, row) in gantt.rows.iter().enumerate() {
            if has_groups && (at == 0 || gantt.rows[at - 1].group != row.group) {
                lines.push(Line::Heading(at));
            }
            lines.push(Line::Row(at));
        }
        Self {
            windows: gantt.rows.iter().map(|row| Arc::new(row.window(launches))).collect(),
            label_width: gantt
                .rows
                .iter()
                .map(|row| row.depth + text::width(&row.title()))
                .max()
                .unwrap_or(0),
            missing: launches.missing_beside_found(process),
            gantt,
            lines,
            fallback_note,
        }
    }

    fn has_cpu_line(&self, cx: &Context<'_>) -> bool {
        let is_only_routine =
            self.gantt.has_phase() && self.gantt.rows.iter().all(|row| row.in_routine_group);
        is_only_routine && cx.explaining_views().next().is_some()
    }

    fn line_of(&self, row: usize) -> usize {
        self.lines.iter().position(|line| matches!(line, Line::Row(at) if *at == row)).unwrap_or(0)
    }

    fn note_lines(&self, cx: &Context<'_>) -> usize {
        let width = usize::from(cx.area.width).saturating_sub(3);
        self.fallback_note.as_ref().map_or(0, |fallback_note| wrap(fallback_note, width).len())
    }
}

impl GanttPane {
    fn at_cursor(&self) -> Option<(&GanttRow, &Arc<Window>)> {
        let chart = self.chart.get()?;
        let (Line::Heading(at) | Line::Row(at)) = *chart.lines.get(self.cursor.row)?;
        Some((&chart.gantt.rows[at], &chart.windows[at]))
    }

    fn request_cpu_line(&mut self, cx: &Context<'_>) {
        self.cpu_line.request((ByAddress::of(&cx.launches), cx.process), &cx.jobs, |&(_, process)| {
            let (trace, launches, mut scope) =
                (Arc::clone(&cx.trace), Arc::clone(&cx.launches), Scope::default());
            scope.extent.processes = Some(vec![process]);
            move |task: &Task<_>| {
                let (trace, launches, scope, progress) = (&*trace, &*launches, &scope, &*task.progress);
                OverviewRequest { trace, launches, scope, regions: &[], most_rows: 1, progress }
                    .cpu_sentence()
            }
        });
    }

    fn hovered(&self) -> Option<HoveredRow> {
        let (row, window) = self.at_cursor()?;
        Some(HoveredRow {
            name: row.name.clone(),
            window: Arc::clone(window),
            is_region: matches!(row.subject, Subject::Region(_)),
            span: self.instance.and_then(|at| row.instances.get(at).copied()).or_else(|| row.covered.hull()),
        })
    }

    fn is_on_a_heading(&self) -> bool {
        self.chart
            .get()
            .is_some_and(|chart| matches!(chart.lines.get(self.cursor.row), Some(Line::Heading(_))))
    }

    fn drill(&self) -> Command {
        match self.hovered() {
            Some(row) => {
                Command::DrillIn(row.name, Filter::Row { window: row.window, is_region: row.is_region })
            }
            None => Command::Focus(Place::Events),
        }
    }

    /// Of hundreds of disk reads or pauses, the question is which ones, and not which providers.
    fn is_on_routine_work(&self, cx: &Context<'_>) -> bool {
        self.at_cursor().is_some_and(|(row, _)| {
            let is_routine = matches!(row.subject, Subject::Region(id) if cx.launches.set[id].is_routine);
            is_routine && !row.is_marker && row.instances.len() > 1
        })
    }

    fn list_instances(&self) -> Command {
        let Some(row) = self.hovered() else { return Command::Unhandled };
        Command::Reveal(View::GROUPS, Target::Instances(row.name)).then(Command::Show(View::GROUPS))
    }

    fn leave_row(&mut self) -> Command {
        self.instance = None;
        Command::UndoSteps(|_| true)
    }

    fn note(&self, cx: &Context<'_>, chart: &Chart, canvas: &Canvas<'_>) -> String {
        let place =
            self.at_cursor().zip(self.selected_span(cx)).map(|((row, _), span)| match self.instance {
                Some(at) => format!(
                    "{} of {}: {} at {}",
                    at + 1,
                    row.instances.len(),
                    units::duration(span.duration()),
                    units::offset(span.start)
                ),
                None if row.has_gap => "! overlaps lost events".to_owned(),
                None => {
                    format!("{} {}", if row.is_marker { "at" } else { "from" }, units::offset(span.start))
                }
            });
        let why = format!("{} says why", canvas.key(Action::Explain));
        let missing = match chart.missing {
            _ if chart.fallback_note.is_some() => why,
            0 => String::new(),
            missing => format!("{} not found, {why}", units::counted(missing as u64, "region")),
        };
        let caveat = self.at_cursor().and_then(|(row, _)| row.caveat());
        canvas.dotted(&[
            caveat.unwrap_or_default(),
            place.unwrap_or_default(),
            missing,
            self.cursor.position(),
        ])
    }
}

impl Pane for GanttPane {
    fn update(&mut self, cx: &Context<'_>) -> Command {
        let arrived =
            self.chart.request((ByAddress::of(&cx.launches), cx.process), &cx.jobs, |&(_, process)| {
                let (trace, launches) = (Arc::clone(&cx.trace), Arc::clone(&cx.launches));
                move |_: &Task<_>| Ok(Chart::new(&trace, &launches, process))
            });
        if let Some(chart) = self.chart.get().cloned() {
            let mut rows = chart.gantt.rows.iter().enumerate();
            if arrived {
                let longest =
                    rows.min_by_key(|(_, row)| (row.unfinished > 0, std::cmp::Reverse(row.covered.total())));
                self.instance = None;
                if !self.cursor.start_at(longest.map_or(0, |(at, _)| chart.line_of(at))) {
                    return Command::Hover(None);
                }
                let first = chart.gantt.span().map_or(0, |launch| cx.trace.events_in(launch).start);
                let first = EventId::new(if cx.matches.has_query() { 0 } else { first });
                if cx.starting_point == View::OVERVIEW {
                    return Command::Hover(None);
                }
                return Command::FitExtent.then(Command::SetSelection(Selection::Listed(first)));
            }
            if let Some((region, then)) = self.pending.take() {
                let Some((at, _)) = rows.find(|(_, row)| row.name == region) else {
                    return Command::Show(then);
                };
                self.cursor.row = chart.line_of(at);
                return self.drill().then(Command::Show(then));
            }
            if cx.is_open {
                self.hatching.update(cx, &chart, |chart| chart.windows.clone());
                if chart.has_cpu_line(cx) {
                    self.request_cpu_line(cx);
                }
                let height = cx.list_height(1 + usize::from(chart.has_cpu_line(cx)));
                self.cursor.row += usize::from(self.is_on_a_heading());
                self.cursor.update(
                    chart.lines.len(),
                    height.saturating_sub(chart.note_lines(cx)).max(height.min(1)),
                );
            }
        }
        let hovered = self.hovered();
        if hovered == cx.hovered { Command::Done } else { Command::Hover(hovered) }
    }

    fn act(&mut self, action: Action, cx: &Context<'_>) -> Command {
        let instances = self.at_cursor().map_or(0, |(row, _)| row.instances.len());
        match action {
            Action::Drill if self.is_on_routine_work(cx) => self.list_instances(),
            Action::GroupBy
                if instances > 1
                    && !cx.matches.has_query()
                    && self.hovered().is_some_and(|row| row.is_region) =>
            {
                self.list_instances()
            }
            Action::Drill => self.drill(),
            Action::NextSlice | Action::PreviousSlice => match neighbour(action, self.instance, instances) {
                Some(at) if instances > 1 => {
                    self.instance = Some(at);
                    self.selected_span(cx).map_or(Command::Done, Command::PanTo)
                }
                _ => self.act(if action == Action::NextSlice { Action::Down } else { Action::Up }, cx),
            },
            _ if self.cursor.act(action) => {
                if self.is_on_a_heading() && action == Action::Up {
                    self.cursor.act(action);
                }
                self.leave_row()
            }
            _ => Command::Unhandled,
        }
    }

    fn click(&mut self, line: usize, _: Option<Nanos>, _: &Context<'_>) -> Command {
        if self.cursor.click_below(1, line) { self.leave_row() } else { Command::Done }
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let Some(chart) = self.chart.get() else {
            let area = canvas.frame(cx.area, "Launch", "", cx.is_focused);
            canvas.paragraph(area, &working(self.chart.progress()), canvas.theme.faint());
            return;
        };
        let length = chart.gantt.span().map(|span| format!(" {}", units::duration(span.duration())));
        let title = format!("{}{}", chart.gantt.title(), length.unwrap_or_default());
        let area = canvas.frame(cx.area, &title, &self.note(cx, chart, canvas), cx.is_focused);
        if !chart.lines.is_empty() {
            cx.draw_axis(canvas, line(area, 0));
        }
        let label = |at: usize| match chart.lines[at] {
            Line::Row(row) => {
                format!("{}{}", " ".repeat(chart.gantt.rows[row].depth), chart.gantt.rows[row].title())
            }
            Line::Heading(_) => String::new(),
        };
        let labels =
            canvas.shorten_all(&self.cursor.visible().map(label).collect::<Vec<_>>(), cx.label_width());
        for (n, at) in self.cursor.visible().enumerate() {
            let area = line(area, n + 1);
            match chart.lines[at] {
                Line::Heading(next) => {
                    canvas.text(area, &chart.gantt.rows[next].group, canvas.theme.faint());
                }
                Line::Row(row) => cx.draw_gantt_row(
                    canvas,
                    area,
                    &chart.gantt.rows[row],
                    &labels[n],
                    at == self.cursor.row,
                    self.hatching.is_hatched(row),
                ),
            }
            let instance = self.instance.filter(|_| at == self.cursor.row).and(self.selected_span(cx));
            if let Some(span) = instance.filter(|span| span.touches(cx.viewport.window())) {
                let bar = cx.layout.bars.cut(area).1;
                canvas.paint(
                    chart::part(bar, cx.viewport.scale(bar.width), span),
                    Style::new().add_modifier(Modifier::REVERSED),
                );
            }
        }
        if chart.has_cpu_line(cx) {
            let text = self
                .cpu_line
                .get()
                .map_or("CPU: working...", |text| text.as_deref().unwrap_or("CPU: none recorded"));
            canvas.text(line(area, self.cursor.visible().len() + 1), text, canvas.theme.accent());
        }
        if let Some(fallback_note) = &chart.fallback_note {
            let used = if chart.lines.is_empty() { 0 } else { self.cursor.visible().len() + 1 };
            canvas.paragraph(split_rows(area, cells(used)).1, fallback_note, canvas.theme.warning());
        }
    }

    fn is_loading(&self, _: &Context<'_>) -> bool {
        self.chart.is_running()
    }

    fn hints(&self, cx: &Context<'_>) -> Vec<Action> {
        use Action::*;
        let [timeline, summary, overview] = [View::TIMELINE, View::SUMMARY, View::OVERVIEW].map(Show);
        let others = [summary, EditQuery, PickProcess, timeline, overview, ZoomIn, Explain, Open];
        [Drill].into_iter().chain(cx.explaining_views().map(Show)).chain(others).collect()
    }

    fn next_step(&self, cx: &Context<'_>) -> Option<&'static str> {
        Some(match self.at_cursor() {
            None => "events",
            Some(_) if self.is_on_routine_work(cx) => "costliest",
            Some(_) => "providers",
        })
    }

    fn for_reload(&self) -> Option<Box<dyn Pane>> {
        Some(Box::new(Self { cursor: self.cursor.for_reload(), ..Self::default() }))
    }

    fn command_line(&self, cx: &Context<'_>) -> CommandLine {
        match self.chart.get() {
            Some(chart) if !chart.gantt.has_phase() => {
                CommandLine::default().picked_process(cx).flag("--print")
            }
            _ => CommandLine::new("launch").picked_process(cx),
        }
    }

    fn field_value(&self, _: &Context<'_>) -> Option<FieldValue> {
        let row = self.hovered()?;
        Some(FieldValue::new(if row.is_region { "Region" } else { "EventName" }, row.name))
    }

    fn selected_span(&self, _: &Context<'_>) -> Option<Span> {
        self.hovered()?.span
    }

    fn text_to_copy(&self, cx: &Context<'_>) -> Option<String> {
        name_with_times(self, cx)
    }

    fn size_hints(&self, cx: &Context<'_>) -> SizeHints {
        let (lines, label_width) = self.chart.latest().map_or((0, 0), |chart| {
            (
                chart.lines.len() + chart.note_lines(cx) + usize::from(chart.has_cpu_line(cx)),
                chart.label_width,
            )
        });
        SizeHints { lines, label_width: Some(label_width) }
    }

    fn extent(&self) -> Option<Span> {
        self.chart.get()?.gantt.span()
    }

    fn reveal(&mut self, target: Target, _: &Context<'_>) -> Command {
        if let Target::Region { name, then } = target {
            self.pending = Some((name, then));
        }
        Command::Done
    }
}
