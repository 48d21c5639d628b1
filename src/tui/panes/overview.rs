//! What the scope holds, as short ranked lists. Each row leads to the view that says more of it.

use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::analysis::lanes::Spot;
use crate::analysis::overview::{self, Overview, OverviewRequest, Row, Section, Subject};
use crate::analysis::scope::Scope;
use crate::export::bars::Scale;
use crate::support::color::Rgb;
use crate::support::text::{self, with_spaces_shown};
use crate::trace::{Nanos, Span};
use crate::tui::actions::{Action, View};
use crate::tui::canvas::{Canvas, cells, line, split_columns, working};
use crate::tui::command_line::CommandLine;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{AsyncValue, Task};
use crate::tui::layout::Shape;
use crate::tui::pane::{Command, Context, FieldValue, Pane, Registration, Target};
use crate::tui::state::{Filter, Pointed, Selection, TabScope, or_nothing};

pub(super) const VIEW: Registration = Registration {
    view: View::OVERVIEW,
    keys: "D",
    hint: "overview",
    help: "overview: what is busiest and costliest",
    shape: Shape::Table,
    new: || Box::<OverviewPane>::default(),
};

/// Of a list that is unfolded.
const MOST_ROWS: usize = 200;
/// Of a folded list, even if the lists then need scrolling.
const FEWEST_ROWS: usize = 3;
const FIGURE_WIDTH: u16 = 11;
const SHARE_WIDTH: u16 = 6;

/// A section's heading, or one of its rows.
type Line = (usize, Option<usize>);

#[derive(Default)]
struct OverviewPane {
    overview: AsyncValue<TabScope, Overview>,
    /// The key of the section that shows all its rows.
    unfolded: Option<&'static str>,
    /// How many rows each section shows.
    shown: Vec<usize>,
    lines: Vec<Line>,
    cursor: Cursor,
    /// Where the cursor is, or is to be once that section is there: its key, and a row.
    place: Option<(&'static str, usize)>,
    /// The places that Enter has narrowed the scope from, for Back to return to.
    earlier: Vec<(Scope, (&'static str, usize))>,
    scope: Option<Scope>,
}

/// Gives the sections rows in turn, from the top, until the pane is full.
fn share_out(sections: &[Section], height: usize) -> Vec<usize> {
    let mut shown: Vec<usize> = sections.iter().map(|it| it.rows.len().min(FEWEST_ROWS)).collect();
    let mut spare = height.saturating_sub(sections.len() + shown.iter().sum::<usize>());
    for round in FEWEST_ROWS..height {
        for (shown, _) in shown.iter_mut().zip(sections).filter(|(_, it)| it.rows.len() > round) {
            *shown += spare.min(1);
            spare = spare.saturating_sub(1);
        }
    }
    shown
}

impl OverviewPane {
    fn sections(&self) -> &[Section] {
        self.overview.get().map_or(&[], |overview| &overview.sections)
    }

    fn at_cursor(&self) -> Option<(&Section, &Row)> {
        let &(section, row) = self.lines.get(self.cursor.row)?;
        let section = self.sections().get(section)?;
        Some((section, section.rows.get(row?)?))
    }

    /// Steps off a heading, and notes the row that it is then on.
    fn settle(&mut self, is_going_up: bool) -> Command {
        if matches!(self.lines.get(self.cursor.row), Some((_, None))) {
            self.cursor.row =
                if is_going_up && self.cursor.row > 0 { self.cursor.row - 1 } else { self.cursor.row + 1 };
        }
        if let Some(&(section, Some(row))) = self.lines.get(self.cursor.row) {
            self.place = Some((self.sections()[section].key, row));
        }
        Command::UndoOwnSteps
    }

    fn follow_scope(&mut self, scope: &Scope) {
        let Some(old) = self.scope.replace(scope.clone()).filter(|old| old != scope) else { return };
        let place = self.place.take();
        match self.earlier.iter().rposition(|(earlier, _)| earlier == scope) {
            Some(at) => self.place = self.earlier.drain(at..).next().map(|(_, place)| place),
            None => self.earlier.extend(place.map(|place| (old, place))),
        }
    }

    fn drill(&self, cx: &Context<'_>) -> Command {
        let Some((_, row)) = self.at_cursor() else { return Command::Unhandled };
        let name = row.name.clone();
        match row.subject {
            Subject::Warning => Command::Act(Action::ShowInfo),
            Subject::Process(process) if cx.launches.has_begun(process) && cx.launches.has_phase(process) => {
                Command::PickProcess(process).then(Command::Show(View::LAUNCH))
            }
            Subject::Process(process) => Command::PickProcess(process),
            Subject::Thread(thread) if cx.thread == Some(thread) => {
                Command::Act(Action::Show(View::TIMELINE))
            }
            Subject::Thread(thread) => Command::PickThread(thread),
            Subject::Region(process) => Command::PickProcess(process)
                .then(Command::Reveal(View::GROUPS, Target::Instances(name)))
                .then(Command::Show(View::GROUPS)),
            Subject::Function => {
                Command::Show(View::FLAME).then(Command::Reveal(View::FLAME, Target::Function(name)))
            }
            Subject::Slices(provider) => Command::Reveal(View::SUMMARY, Target::Slices(name, Some(provider)))
                .then(Command::Show(View::SUMMARY)),
            Subject::Events(ref query) => Command::DrillIn(name, Filter::Events(query.clone())),
            // Its rows of CPUs show who ran instead.
            Subject::Ready(thread, span) => {
                let spot = Spot::Run(cx.trace.schedule().run_before(thread, span.end));
                Command::show_around(Selection::of_spot(&cx.trace, spot), span)
            }
            Subject::Wait(..) => Command::Show(View::WHY),
        }
    }

    /// `lines` are those of the section's rows that are on screen.
    fn render_rows(
        &self,
        cx: &Context<'_>,
        canvas: &mut Canvas<'_>,
        section: &Section,
        lines: &[(usize, &Row, Rect)],
    ) {
        let Some(&(_, _, first)) = lines.first() else { return };
        let widest = |text: fn(&Row) -> &str| {
            let widths = lines.iter().map(|(_, row, _)| text::width(text::prefix_fitting(text(row), 200)));
            cells(widths.max().unwrap_or(0))
        };
        let has_bars = lines.iter().all(|(_, row, _)| row.subject != Subject::Warning);
        let bar_width = if has_bars { first.width / 8 } else { 0 };
        let room = first.width.saturating_sub(2 + FIGURE_WIDTH + SHARE_WIDTH + bar_width);
        // A detail gets what the names leave, and at least a third.
        let detail_width =
            widest(|row| &row.detail).min(room.saturating_sub(widest(|row| &row.name) + 2).max(room / 3));
        let name_width = room.saturating_sub(detail_width + 1);
        let names: Vec<_> = lines.iter().map(|(_, row, _)| with_spaces_shown(&row.name)).collect();
        let details: Vec<_> = lines.iter().map(|(_, row, _)| &row.detail).collect();
        let (names, details) =
            (canvas.shorten_all(&names, name_width), canvas.shorten_all(&details, detail_width));
        let largest = section.rows.iter().map(|row| row.value).max().unwrap_or(0);
        let length = |value: u64| Span::new(0, (value as f64 / largest.max(1) as f64 * 1e6) as Nanos);
        let scale = Scale { window: Span::new(0, 1_000_000), columns: bar_width.into() };
        for (n, &(at, row, area)) in lines.iter().enumerate() {
            let (label, rest) = split_columns(area, room + 1);
            let is_cursor = at == self.cursor.row;
            let label = canvas.row(label, is_cursor, cx.is_focused);
            let is_fault = matches!(section.key, "losses" | "errors") && !is_cursor;
            let faint = if is_cursor { Style::new() } else { canvas.theme.faint() };
            let name = match row.subject {
                // Providers' names start alike.
                Subject::Events(_) if text::width(&row.detail) > detail_width.into() => {
                    let (name, detail) = split_columns(label, name_width + 1);
                    canvas.text_end(detail, &row.detail, faint);
                    name
                }
                _ => canvas.text_right(label, &details[n], faint),
            };
            canvas.text(name, &names[n], if is_fault { canvas.theme.warning() } else { Style::new() });
            let (bar, rest) = split_columns(split_columns(rest, 1).1, bar_width);
            if has_bars && row.value > 0 {
                let color = canvas.theme.ink(Rgb::for_name(section.key));
                canvas.bar(bar, scale, &[length(row.value)].into_iter().collect(), color, None);
            }
            let (figure, share) = split_columns(rest, FIGURE_WIDTH);
            canvas.text_right(figure, &section.unit.show(row.value), Style::new());
            canvas.text_right(share, &format!("{} ", row.share()), Style::new());
        }
    }
}

impl Pane for OverviewPane {
    fn update(&mut self, cx: &Context<'_>) -> Command {
        if !cx.is_open {
            self.overview.pause();
            return Command::Done;
        }
        let scope = cx.scope_before_view();
        self.follow_scope(&scope.scope);
        self.overview.request(scope, &cx.jobs, |it| {
            let it = it.clone();
            move |task: &Task<Overview>| {
                let (trace, launches, scope, regions) = (&*it.trace, &*it.launches, &it.scope, &it.regions());
                let request = OverviewRequest {
                    trace,
                    launches,
                    scope,
                    regions,
                    most_rows: MOST_ROWS,
                    progress: &task.progress,
                };
                or_nothing(request.build(|so_far| task.publish(so_far.clone())))
            }
        });
        let sections = self.sections();
        let mut shown = share_out(sections, cx.list_height(0));
        if let Some(at) = sections.iter().position(|section| Some(section.key) == self.unfolded) {
            shown[at] = sections[at].rows.len();
        }
        let rows = |(at, &shown): (usize, &usize)| {
            [None].into_iter().chain((0..shown).map(Some)).map(move |row| (at, row))
        };
        let lines: Vec<Line> = shown.iter().enumerate().flat_map(rows).collect();
        // At first the cursor is on what the trace holds, and not on what it lacks.
        let first = || Some((sections.iter().position(|it| it.key != "losses").unwrap_or(0), 0));
        let place =
            self.place.and_then(|(key, row)| Some((sections.iter().position(|it| it.key == key)?, row)));
        let is_at_or_before = |(section, row): (usize, usize), line: &Line| *line <= (section, Some(row));
        self.cursor.row = place
            .or_else(first)
            .and_then(|it| lines.iter().rposition(|line| is_at_or_before(it, line)))
            .unwrap_or(0);
        if self.cursor.row == 1 {
            // Scrolls the first heading into sight too.
            self.cursor.row = 0;
            self.cursor.update(lines.len(), cx.list_height(0));
            self.cursor.row = 1;
        }
        self.cursor.update(lines.len(), cx.list_height(0));
        (self.shown, self.lines) = (shown, lines);
        Command::Done
    }

    fn act(&mut self, action: Action, cx: &Context<'_>) -> Command {
        match action {
            Action::Drill => {
                let _ = self.settle(false);
                self.drill(cx)
            }
            Action::Toggle => {
                self.unfolded = self
                    .at_cursor()
                    .map(|(section, _)| section.key)
                    .filter(|&key| Some(key) != self.unfolded);
                self.settle(false)
            }
            Action::Left | Action::Right => {
                let section = self.lines.get(self.cursor.row).map_or(0, |&(section, _)| section);
                let next = if action == Action::Right { section + 1 } else { section.saturating_sub(1) };
                self.cursor.row =
                    self.lines.iter().position(|&(it, _)| it == next).unwrap_or(self.cursor.row);
                self.settle(false)
            }
            _ if self.cursor.act(action) => self.settle(action == Action::Up),
            _ => Command::Unhandled,
        }
    }

    fn click(&mut self, line: usize, _: Option<Nanos>, _: &Context<'_>) -> Command {
        if self.cursor.click(line) { self.settle(false) } else { Command::Done }
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let scope = cx.scope_before_view();
        let title = match scope.scope.extent.spans {
            Some(_) => format!("Overview of {}", scope.time_name()),
            None => format!("Overview: {}", overview::headline(&cx.trace)),
        };
        let is_cut = |&(at, _): &Line| self.shown[at] < self.sections()[at].rows.len();
        let unfold = self.lines.get(self.cursor.row).filter(|line| is_cut(line));
        let note = match unfold {
            _ if self.overview.is_running() => working(self.overview.progress()),
            Some(_) => {
                canvas.dotted(&[format!("{} shows more", canvas.key(Action::Toggle)), self.cursor.position()])
            }
            None => self.cursor.position(),
        };
        let area = canvas.frame(cx.area, &title, &note, cx.is_focused);
        if self.lines.is_empty() && !self.overview.is_running() {
            let reason = cx.matches.why_empty().unwrap_or_else(|| "There is no event here.".to_owned());
            canvas.paragraph(area, &reason, canvas.theme.faint());
        }
        for (index, section) in self.sections().iter().enumerate() {
            let mut rows = Vec::new();
            for (n, at) in self.cursor.visible().enumerate().filter(|&(_, at)| self.lines[at].0 == index) {
                match self.lines[at].1 {
                    None => {
                        _ = canvas.text(
                            line(area, n),
                            &section.heading(self.shown[index]),
                            canvas.theme.accent(),
                        )
                    }
                    Some(row) => rows.push((at, &section.rows[row], line(area, n))),
                }
            }
            self.render_rows(cx, canvas, section, &rows);
        }
    }

    fn is_loading(&self, _: &Context<'_>) -> bool {
        self.overview.is_running()
    }

    fn hints(&self, cx: &Context<'_>) -> Vec<Action> {
        use Action::*;
        let is_narrowed = cx.is_process_chosen || cx.thread.is_some() || cx.first_view != View::OVERVIEW;
        let others = [EditQuery, Show(View::TIMELINE), PickProcess, Show(View::SUMMARY), ShowInfo];
        [Drill]
            .into_iter()
            .chain(cx.explaining_views().map(Show))
            .chain(is_narrowed.then_some(Back))
            .chain(others)
            .collect()
    }

    fn next_step(&self, cx: &Context<'_>) -> Option<&'static str> {
        Some(match self.at_cursor()?.1.subject {
            Subject::Warning => "details",
            Subject::Process(_) => "this process",
            Subject::Thread(thread) if cx.thread == Some(thread) => "timeline",
            Subject::Thread(_) => "this thread",
            Subject::Region(_) => "costliest",
            Subject::Function => "functions",
            Subject::Slices(_) => "instances",
            Subject::Events(_) => "events",
            Subject::Ready(..) => "timeline",
            Subject::Wait(..) => "why",
        })
    }

    fn command_line(&self, cx: &Context<'_>) -> CommandLine {
        let rows = self.shown.iter().max().map(usize::to_string);
        CommandLine::new("overview").scope(&cx.scope_before_view()).option("--rows", rows)
    }

    fn field_value(&self, cx: &Context<'_>) -> Option<FieldValue> {
        let (section, row) = self.at_cursor()?;
        Some(match row.subject {
            Subject::Process(process) => FieldValue::new("ProcessId", &cx.trace[process].pid),
            Subject::Thread(thread) | Subject::Ready(thread, _) => {
                FieldValue::new("ThreadId", &cx.trace[thread].tid)
            }
            Subject::Region(_) => FieldValue::new("Region", &row.name),
            Subject::Function => FieldValue::new("Stack", &row.name),
            Subject::Slices(_) => FieldValue::new("SliceName", &row.name),
            Subject::Events(_) if section.key == "events" => FieldValue::new("EventName", &row.name),
            Subject::Events(_) | Subject::Warning | Subject::Wait(..) => return None,
        })
    }

    /// Until the cursor is moved, nothing has been picked, and those views take the trace as a whole.
    fn pointed(&self, cx: &Context<'_>) -> Option<Pointed> {
        let row = self.at_cursor().filter(|_| self.place.is_some()).map(|(_, row)| row);
        Some(match row.map(|row| (&row.name, &row.subject)) {
            Some((_, &Subject::Ready(thread, span) | &Subject::Wait(thread, span))) => {
                Pointed::Time(thread, span)
            }
            Some((_, &Subject::Thread(thread))) => {
                let spans = cx.scope_before_view().scope.extent.spans;
                Pointed::Time(thread, spans.and_then(|spans| spans.hull()).unwrap_or(cx.trace.span()))
            }
            Some((name, &Subject::Region(process))) if process == cx.process => cx.pointed_row(name, None)?,
            Some((name, Subject::Slices(_))) => Pointed::Name(name.clone()),
            _ => Pointed::Nothing,
        })
    }

    fn text_to_copy(&self, _: &Context<'_>) -> Option<String> {
        let (section, row) = self.at_cursor()?;
        Some(format!("{}\t{}", text::printable(&row.name), section.unit.show(row.value)))
    }

    fn selected_span(&self, _: &Context<'_>) -> Option<Span> {
        match self.at_cursor()?.1.subject {
            Subject::Ready(_, span) | Subject::Wait(_, span) => Some(span),
            _ => None,
        }
    }

    fn for_reload(&self) -> Option<Box<dyn Pane>> {
        Some(Box::new(Self { unfolded: self.unfolded, place: self.place, ..Self::default() }))
    }
}
