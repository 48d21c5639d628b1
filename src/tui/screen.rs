//! Draws the whole screen:
//!
//! ```text
//!  1 fast.etl  2 slow.etl                 Notes.exe (4312) > XAML     tabs, process, drill path
//! +------------------------------------------------------------+
//! |  the tab's panes or the traces side by side; overlays      |
//! +------------------------------------------------------------+     a notice covers this edge
//!  / ProviderName Contains XAML                                       the query, if there is one
//!  enter drill  / query  p process  ? help                            hints
//! ```

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::{Clear, Widget};

use super::actions::Action;
use super::app::App;
use super::canvas::{Canvas, cells, line, split_columns, split_rows, working, wrap};
use super::layout::{Bands, Pane, View};
use super::overlays;
use super::painter::Frame;
use super::slot::Content;
use super::tab::{Mark, Tab};
use crate::support::text::{self, printable};
use crate::support::units;

const SMALLEST: (u16, u16) = (40, 10);
const LONGEST_TAB: usize = 24;
const MOST_NOTICE_LINES: usize = 3;

impl App {
    pub(super) fn frame(&self) -> Frame {
        let mut cells = Buffer::empty(self.screen);
        let mut canvas =
            Canvas { cells: &mut cells, theme: self.settings.theme, keys: &self.settings.keys, caret: None };
        if self.screen.width < SMALLEST.0 || self.screen.height < SMALLEST.1 {
            canvas.paragraph(
                self.screen,
                &format!("The terminal is smaller than {}x{}.", SMALLEST.0, SMALLEST.1),
                Style::new(),
            );
        } else {
            render(self, &mut canvas);
        }
        Frame { caret: canvas.caret, cells }
    }
}

fn render(app: &App, canvas: &mut Canvas<'_>) {
    let bands = Bands::new(app.screen, app.has_query_line());
    header(app, canvas, bands.header);
    match (&app.side_by_side, app.slots.get(app.current).map(|slot| &slot.content)) {
        (Some(side_by_side), _) => side_by_side.render(&app.slots, app.current, canvas),
        (None, Some(Content::Ready(tab))) => tab.render(canvas),
        (None, content) => placeholder(content, canvas, bands.body),
    }
    if app.bar.is_none() {
        let rest = canvas.text(bands.query, " / ", canvas.theme.accent());
        canvas.text(rest, &app.query.to_string(), Style::new());
    }
    if app.bar.is_none() && app.overlay.is_none() {
        footer(app, canvas, bands.footer);
    }
    overlays::render(app, canvas, bands);
    if let Some((tone, text)) = &app.notice {
        let needed = wrap(&printable(text), usize::from(bands.body.width) - 1).len().min(MOST_NOTICE_LINES);
        let area = split_rows(bands.body, bands.body.height.saturating_sub(cells(needed))).1;
        Clear.render(area, canvas.cells);
        canvas.paragraph(area, text, canvas.tone(*tone).patch(canvas.theme.strong()));
    }
}

/// The tabs that fit in the top line, with their text and place. The current one always does.
pub(super) fn tab_places(app: &App) -> Vec<(usize, String, Rect)> {
    let label = |at: usize| {
        let title = app.slots[at].origin.title();
        let state = match app.slots[at].content {
            Content::Loading(_) => "...",
            Content::Failed(_) => " !",
            Content::Ready(_) => "",
        };
        format!(
            " {} {}{state} ",
            at + 1,
            text::ellipsize(&printable(&title), LONGEST_TAB, app.settings.theme.charset.ellipsis())
        )
    };
    let room = usize::from(app.screen.width) * 11 / 20;
    let width = |first: usize, last: usize| (first..=last).map(|at| text::width(&label(at))).sum::<usize>();
    let first = (0..app.current).find(|&first| width(first, app.current) <= room).unwrap_or(app.current);
    let mut rest = line(app.screen, 0);
    let shown = (first..app.slots.len()).take_while(|&at| at <= app.current || width(first, at) <= room);
    let place = |at: usize| {
        let place;
        (place, rest) = split_columns(rest, cells(text::width(&label(at))));
        (at, label(at), place)
    };
    shown.map(place).collect()
}

fn header(app: &App, canvas: &mut Canvas<'_>, mut area: Rect) {
    let places = tab_places(app);
    for (at, label, place) in &places {
        canvas.text(*place, label, if *at == app.current { canvas.theme.selected() } else { Style::new() });
        area = split_columns(area, place.width).1;
    }
    if places.len() < app.slots.len() {
        area = canvas.text(area, &format!(" +{}", app.slots.len() - places.len()), canvas.theme.faint());
    }
    let Some(tab) = app.tab() else { return };
    let (area, process) = (split_columns(area, 1).1, tab.trace[tab.process].label());
    let path = |longest: usize| -> String {
        let steps = tab.path.iter().filter(|_| app.side_by_side.is_none()).map(|step| printable(&step.label));
        let (arrow, ellipsis) = (canvas.theme.pick('›', '>'), canvas.theme.charset.ellipsis());
        steps.map(|label| format!(" {arrow} {}", text::ellipsize(&label, longest, ellipsis))).collect()
    };
    // The process is always named, and the longest steps give way first.
    let width = |path: &str| cells(text::width(&printable(&process)) + text::width(path) + 1);
    let path = (5..60).rev().map(&path).find(|path| width(path) <= area.width).unwrap_or_else(|| path(4));
    let rest = canvas.text(
        split_columns(area, area.width.saturating_sub(width(&path))).1,
        &process,
        canvas.theme.strong(),
    );
    canvas.text(rest, &path, Style::new());
}

fn placeholder(content: Option<&Content>, canvas: &mut Canvas<'_>, body: Rect) {
    let area = split_rows(canvas.frame(body, "tracewalk", "", false), 1).1;
    match content {
        Some(Content::Loading(job)) => {
            let rest = canvas.paragraph(area, &format!("Loading: {}", working(job.progress())), Style::new());
            let bar = split_columns(split_columns(line(rest, 1), 1).1, 50.min(area.width - 2)).0;
            let done =
                job.progress().and_then(|progress| progress.fraction()).unwrap_or(0.0) * f64::from(bar.width);
            for column in 0..bar.width {
                let glyph = if f64::from(column) < done {
                    canvas.theme.pick('█', '#')
                } else {
                    canvas.theme.pick('░', '.')
                };
                canvas.glyph(bar, column.into(), glyph, canvas.theme.accent());
            }
        }
        Some(Content::Failed(message)) => {
            canvas.paragraph(area, &format!("error: {message}"), canvas.theme.error());
        }
        _ => {
            canvas.paragraph(area, "No trace is open.", Style::new());
        }
    }
}

/// The likeliest next actions come first.
fn actions_at_hand(app: &App, tab: &Tab) -> Vec<Action> {
    use Action::*;
    let mut actions = match (tab.focus, tab.view) {
        (Pane::Processes, _) => vec![Drill, NextPane, PickProcess],
        (Pane::Main, View::Launch) => vec![
            Drill,
            EditQuery,
            PickProcess,
            ShowTimeline,
            ShowSummary,
            ZoomIn,
            Explain,
            ShowAllLaunches,
            ShowCpu,
            Open,
        ],
        (Pane::Main, View::AllLaunches) => vec![Drill, Toggle, Back, ZoomIn, FitSelection],
        (Pane::Main, View::Timeline) => vec![
            NextSlice,
            ZoomIn,
            PanRight,
            FitSelection,
            Toggle,
            Back,
            EditQuery,
            Mark,
            Drill,
            FlowOnward,
            FitLaunch,
        ],
        (Pane::Main, View::Summary) if tab.instances().is_some() => {
            vec![Drill, ShowTimeline, Back, EditQuery]
        }
        (Pane::Main, View::Summary) => {
            vec![Drill, GroupBy, Right, ReverseOrder, Back, EditQuery, OnlyProcess, Include]
        }
        (Pane::Shares, _) if tab.shares.lists_names() => {
            vec![Drill, Back, Toggle, NextSlice, FitSelection, ShowSummary, EditQuery]
        }
        (Pane::Shares, _) => vec![Drill, Back, AllProviders, ShowSummary, ShowCpu, FitSelection, EditQuery],
        (Pane::Events, _) => {
            vec![Drill, Back, EditQuery, ShowTimeline, OnlyProcess, Columns, Include, Exclude, Mark, TimeMode]
        }
        (Pane::Detail, _) => vec![Include, Exclude, Copy, Back, ShowTimeline, FlowOnward],
    };
    if tab.focus == Pane::Main && tab.matches.has_query() {
        actions.insert(0, NextMatch);
    }
    if app.slots.len() > 1 && tab.focus == Pane::Main && tab.view == View::Launch {
        actions.insert(0, SideBySide);
    }
    if tab.trace.timeline_if_ready().is_none_or(|timeline| timeline.flows().is_empty()) {
        actions.retain(|&action| action != FlowOnward);
    }
    actions.extend([NextPane, Palette]);
    actions
}

fn footer(app: &App, canvas: &mut Canvas<'_>, mut area: Rect) {
    let hint = |action: Action| (app.settings.keys.name(action), action.hint());
    let hints: Vec<_> =
        match (&app.side_by_side, app.tab(), app.slots.get(app.current).map(|slot| &slot.content)) {
            (Some(side_by_side), tab, _) => {
                area = tab.map_or(area, |tab| warnings(tab, canvas, area));
                side_by_side.actions().iter().copied().map(hint).collect()
            }
            (None, Some(tab), _) => {
                area = measure(tab, canvas, area);
                area = warnings(tab, canvas, area);
                actions_at_hand(app, tab).into_iter().map(hint).collect()
            }
            (None, None, Some(Content::Loading(_))) => {
                vec![(hint(Action::Back).0, "cancel"), hint(Action::Open)]
            }
            (None, None, _) => vec![hint(Action::Open), hint(Action::Close)],
        };
    let always = [hint(Action::Help), hint(Action::Quit)];
    let reserved = always.iter().map(|(key, hint)| key.len() + hint.len() + 3).sum();
    let (left, right) = split_columns(area, area.width.saturating_sub(cells(reserved)));
    canvas.hints(left, &hints);
    canvas.hints(right, &always);
}

/// Returns the rest of the line.
fn measure(tab: &Tab, canvas: &mut Canvas<'_>, mut area: Rect) -> Rect {
    if let Some(span) = tab.measured() {
        let next = if matches!(tab.mark, Mark::Started(_)) { "ends it" } else { "drops it" };
        let text =
            format!(" range {}, {} {next} ", units::duration(span.duration()), canvas.key(Action::Mark));
        area = canvas.text(area, &text, canvas.theme.accent().patch(canvas.theme.selected()));
    }
    area
}

fn warnings(tab: &Tab, canvas: &mut Canvas<'_>, area: Rect) -> Rect {
    match tab.trace.diagnostics().warnings().len() {
        0 => area,
        count => canvas.text(
            area,
            &format!(" {} {} ", canvas.key(Action::ShowInfo), units::counted(count as u64, "warning")),
            canvas.theme.warning(),
        ),
    }
}
