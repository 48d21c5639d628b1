//! Draws the whole screen:
//!
//! ```text
//!  1 fast.etl  2 slow.etl                 Notes.exe (4312) > XAML     tabs and scope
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

use super::{App, header};
use crate::support::text::printable;
use crate::support::units;
use crate::tui::actions::{Action, View};
use crate::tui::bindings;
use crate::tui::canvas::{Canvas, cells, line, split_columns, split_rows, working, wrap};
use crate::tui::layout::Place;
use crate::tui::painter::Frame;
use crate::tui::slot::Content;
use crate::tui::state::{Mark, TabState};
use crate::tui::tab::Tab;

const SMALLEST: (u16, u16) = (40, 10);
const MAX_NOTICE_LINES: usize = 3;

impl App {
    pub(in crate::tui) fn frame(&self) -> Frame {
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
    let areas = app.areas();
    header::render(app, canvas, areas.header);
    match (&app.side_by_side, app.slots.get(app.current).map(|slot| &slot.content)) {
        (Some(side_by_side), _) => side_by_side.render(&app.slots, app.current, canvas),
        (None, Some(Content::Ready(tab))) => tab.render(canvas),
        (None, content) => placeholder(content, canvas, areas.body),
    }
    if app.bar.is_none() {
        let rest = canvas.text(areas.query, " / ", canvas.theme.accent());
        canvas.text(rest, &app.query.to_string(), Style::new());
    }
    if app.bar.is_none() && app.overlay.is_none() {
        footer(app, canvas, areas.footer);
    }
    let cx = app.overlay_context(areas);
    if let Some(overlay) = &app.overlay {
        overlay.render(&cx, canvas, if app.bar.is_some() { Rect::ZERO } else { areas.footer });
    }
    if let Some(bar) = &app.bar {
        bar.render(&cx, canvas);
    }
    if let Some((tone, text)) = &app.notice {
        let needed = wrap(&printable(text), usize::from(areas.body.width) - 1).len().min(MAX_NOTICE_LINES);
        let area = split_rows(areas.body, areas.body.height.saturating_sub(cells(needed))).1;
        Clear.render(area, canvas.cells);
        canvas.paragraph(area, text, canvas.tone(*tone).patch(canvas.theme.strong()));
    }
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
fn footer_actions(app: &App, tab: &Tab) -> Vec<Action> {
    use Action::*;
    let (mut actions, tab) = (tab.read_focused(|pane, cx| pane.hints(cx)), &tab.state);
    if tab.focus == Place::Main
        && tab.matches.has_query()
        && [View::LAUNCH, View::TIMELINE].contains(&tab.view)
    {
        actions.insert(0, NextMatch);
    }
    if app.slots.len() > 1 && tab.focus == Place::Main && tab.view == View::LAUNCH {
        actions.insert(0, SideBySide);
    }
    if tab.trace.timeline_if_ready().is_none_or(|timeline| timeline.flows().is_empty()) {
        actions.retain(|&action| action != FlowForward);
    }
    actions.extend([NextPane, Palette]);
    actions
}

fn footer(app: &App, canvas: &mut Canvas<'_>, mut area: Rect) {
    let hint = |action: Action| (app.settings.keys.name(action), bindings::hint(action));
    let hints: Vec<_> =
        match (&app.side_by_side, app.tab(), app.slots.get(app.current).map(|slot| &slot.content)) {
            (Some(side_by_side), tab, _) => {
                area = tab.map_or(area, |tab| warnings(&tab.state, canvas, area));
                side_by_side.actions().iter().copied().map(hint).collect()
            }
            (None, Some(tab), _) => {
                area = measure(&tab.state, canvas, area);
                area = warnings(&tab.state, canvas, area);
                if app.slots[app.current].is_outdated() {
                    let text = format!(" {} file changed ", canvas.key(Action::ReloadRegions));
                    area = canvas.text(area, &text, canvas.theme.warning());
                }
                let next_step = tab.read_focused(|pane, cx| pane.next_step(cx));
                let hint = |action| match (hint(action), next_step) {
                    ((key, _), Some(next_step)) if action == Action::Drill => (key, next_step),
                    (usual, _) => usual,
                };
                footer_actions(app, tab).into_iter().map(hint).collect()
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
fn measure(tab: &TabState, canvas: &mut Canvas<'_>, mut area: Rect) -> Rect {
    if let Some(span) = tab.measured() {
        let next = if matches!(tab.mark, Mark::Started(_)) { "ends it" } else { "drops it" };
        let text =
            format!(" range {}, {} {next} ", units::duration(span.duration()), canvas.key(Action::Mark));
        area = canvas.text(area, &text, canvas.theme.accent().patch(canvas.theme.selected()));
    }
    area
}

fn warnings(tab: &TabState, canvas: &mut Canvas<'_>, area: Rect) -> Rect {
    match tab.trace.diagnostics().warnings().len() {
        0 => area,
        count => canvas.text(
            area,
            &format!(" {} {} ", canvas.key(Action::ShowInfo), units::counted(count as u64, "warning")),
            canvas.theme.warning(),
        ),
    }
}
