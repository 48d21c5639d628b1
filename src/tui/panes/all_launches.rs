//! Every process's launch at once, one folding row each.

use std::collections::BTreeSet;
use std::sync::Arc;

use ratatui::style::Style;

use crate::analysis::gantt::{Gantt, GanttRow};
use crate::analysis::launches::Launches;
use crate::support::units;
use crate::trace::{Nanos, ProcessId, Span};
use crate::tui::actions::{Action, View};
use crate::tui::canvas::{Canvas, line, working};
use crate::tui::command_line::CommandLine;
use crate::tui::cursor::Cursor;
use crate::tui::hatching::Hatching;
use crate::tui::jobs::{AsyncValue, ByAddress, Task};
use crate::tui::layout::{Shape, SizeHints};
use crate::tui::pane::{Command, Context, FieldValue, Pane, Registration, Target};

pub(super) const VIEW: Registration = Registration {
    view: View::ALL_LAUNCHES,
    keys: "A",
    hint: "all launches",
    help: "the launches of all processes",
    shape: Shape::Bars,
    new: || Box::<AllLaunches>::default(),
};

struct Launch {
    process: ProcessId,
    span: Span,
    gantt: Gantt,
    /// How many rows the launches before it have.
    rows_before: usize,
}

#[derive(Default)]
struct AllLaunches {
    /// In order of start.
    launches: AsyncValue<ByAddress<Launches>, Vec<Launch>>,
    unfolded: BTreeSet<ProcessId>,
    /// A launch, and one of its rows unless this is its own line.
    lines: Vec<(usize, Option<usize>)>,
    hatching: Hatching<Vec<Launch>>,
    cursor: Cursor,
}

impl AllLaunches {
    fn all(&self) -> &[Launch] {
        self.launches.get().map_or(&[], |launches| launches)
    }

    fn line(&self, at: usize) -> Option<(&Launch, Option<&GanttRow>)> {
        let &(launch, row) = self.lines.get(at)?;
        let launch = self.all().get(launch)?;
        Some((launch, row.map(|row| &launch.gantt.rows[row])))
    }

    fn list_lines(&mut self) {
        let lines = self.all().iter().enumerate().flat_map(|(at, launch)| {
            let rows = if self.unfolded.contains(&launch.process) { launch.gantt.rows.len() } else { 0 };
            [None].into_iter().chain((0..rows).map(Some)).map(move |row| (at, row))
        });
        self.lines = lines.collect();
    }
}

impl Pane for AllLaunches {
    fn update(&mut self, cx: &Context<'_>) -> Command {
        if !cx.is_open {
            return Command::Done;
        }
        let arrived = self.launches.request(ByAddress::of(&cx.launches), &cx.jobs, |_| {
            let (trace, launches) = (Arc::clone(&cx.trace), Arc::clone(&cx.launches));
            move |_: &Task<_>| {
                let launch = |process| {
                    let gantt = Gantt::of_regions(&trace, &launches, process);
                    Some(Launch { process, span: gantt.span()?, gantt, rows_before: 0 })
                };
                let mut all: Vec<Launch> =
                    launches.all().iter().filter_map(|it| launch(it.process)).collect();
                all.sort_by_key(|launch| launch.span.start);
                let mut rows = 0;
                for launch in &mut all {
                    launch.rows_before = rows;
                    rows += launch.gantt.rows.len();
                }
                Ok(all)
            }
        });
        if arrived {
            self.list_lines();
            return Command::FitExtent;
        }
        if let Some(all) = self.launches.get() {
            let launches = Arc::clone(&cx.launches);
            self.hatching.update(cx, all, move |all| {
                all.iter().flat_map(|it| &it.gantt.rows).map(|row| Arc::new(row.window(&launches))).collect()
            });
        }
        self.cursor.update(self.lines.len(), cx.list_height(1));
        Command::Done
    }

    fn act(&mut self, action: Action, _: &Context<'_>) -> Command {
        let chosen =
            self.line(self.cursor.row).map(|(launch, row)| (launch.process, row.map(|row| row.name.clone())));
        match (action, chosen) {
            (Action::Drill, Some((process, Some(name)))) => {
                let region = Target::Region { name, then: View::LAUNCH };
                Command::PickProcess(process).then(Command::Reveal(View::LAUNCH, region))
            }
            (Action::Drill | Action::Toggle, Some((process, _))) => {
                if !self.unfolded.remove(&process) {
                    self.unfolded.insert(process);
                }
                self.cursor.row -= self.lines[self.cursor.row].1.map_or(0, |row| row + 1);
                self.list_lines();
                Command::Done
            }
            (Action::NextSlice, _) => Command::done_if(self.cursor.act(Action::Down)),
            (Action::PreviousSlice, _) => Command::done_if(self.cursor.act(Action::Up)),
            _ => Command::done_if(self.cursor.act(action)),
        }
    }

    fn click(&mut self, line: usize, _: Option<Nanos>, _: &Context<'_>) -> Command {
        Command::done_if(self.cursor.click_below(1, line))
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let title = format!("All processes: {}", units::counted(self.all().len() as u64, "launch"));
        let area = canvas.frame(cx.area, &title, &self.cursor.position(), cx.is_focused);
        if self.all().is_empty() {
            let reason =
                if self.is_loading(cx) { working(None) } else { cx.launches.why_none(&cx.trace, None) };
            canvas.paragraph(area, &reason, canvas.theme.warning());
            return;
        }
        cx.draw_axis(canvas, line(area, 0));
        let label = |at: usize| match self.line(at) {
            Some((_, Some(row))) => format!("  {}{}", " ".repeat(row.depth), row.title()),
            Some((launch, None)) => format!(
                "{} {}",
                canvas.theme.fold(self.unfolded.contains(&launch.process)),
                cx.trace[launch.process].label()
            ),
            None => String::new(),
        };
        let labels =
            canvas.shorten_all(&self.cursor.visible().map(label).collect::<Vec<_>>(), cx.label_width());
        for (n, at) in self.cursor.visible().enumerate() {
            let (area, is_cursor) = (line(area, n + 1), at == self.cursor.row);
            match self.line(at) {
                Some((launch, Some(row))) => {
                    let is_hatched =
                        self.hatching.is_hatched(launch.rows_before + self.lines[at].1.unwrap_or(0));
                    cx.draw_gantt_row(canvas, area, row, &labels[n], is_cursor, is_hatched);
                }
                Some((launch, None)) => {
                    let (name, bar, figures) = cx.layout.bars.cut(area);
                    let name = canvas.row(name, is_cursor, cx.is_focused);
                    canvas.text(name, &labels[n], Style::new());
                    let (scale, rows) = (cx.viewport.scale(bar.width), &launch.gantt.rows);
                    if (0..rows.len()).all(|row| self.hatching.is_hatched(launch.rows_before + row)) {
                        rows.iter().for_each(|row| canvas.hatched_bar(bar, scale, row));
                    } else {
                        canvas.launch_lane(bar, scale, rows, 0);
                    }
                    if launch.span.duration() > 0 {
                        canvas.figures(figures, launch.span.duration(), false, None);
                    }
                }
                None => {}
            }
        }
    }

    fn is_loading(&self, _: &Context<'_>) -> bool {
        self.launches.is_running()
    }

    fn hints(&self, _: &Context<'_>) -> Vec<Action> {
        vec![Action::Drill, Action::Toggle, Action::Back, Action::ZoomIn, Action::FitSelection]
    }

    fn command_line(&self, _: &Context<'_>) -> CommandLine {
        CommandLine::new("launch").flag("--all")
    }

    fn field_value(&self, _: &Context<'_>) -> Option<FieldValue> {
        None
    }

    fn selected_span(&self, _: &Context<'_>) -> Option<Span> {
        let (launch, row) = self.line(self.cursor.row)?;
        row.map_or(Some(launch.span), |row| row.covered.hull())
    }

    fn size_hints(&self, cx: &Context<'_>) -> SizeHints {
        SizeHints { lines: 0, label_width: Some((usize::from(cx.area.width) / 5).clamp(24, 34)) }
    }

    fn extent(&self) -> Option<Span> {
        self.all().iter().map(|launch| launch.span).reduce(Span::hull)
    }
}
