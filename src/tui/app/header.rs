//! The top line: the tabs, and the scope of the current one.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::App;
use crate::support::text::{self, printable};
use crate::support::units;
use crate::tui::actions::View;
use crate::tui::canvas::{Canvas, cells, line, split_columns};
use crate::tui::names::shorten;
use crate::tui::slot::Content;
use crate::tui::state::TabState;

const MAX_TAB_WIDTH: usize = 24;
/// A tab's title is cut to this when the scope needs the room.
const MIN_TAB_WIDTH: usize = 10;
const MIN_PART_WIDTH: usize = 4;

/// A separator and the text after it.
type Part = (String, String);

/// The process, then whatever else narrows the panes.
fn scope_parts(app: &App, tab: &TabState) -> Vec<Part> {
    let (trace, theme, scope) = (&tab.trace, app.settings.theme, tab.scope());
    if app.side_by_side.is_some() {
        return vec![(String::new(), trace[tab.process].label())];
    }
    let mut parts = vec![(String::new(), trace[scope.process().unwrap_or(tab.process)].label())];
    if scope.process().is_none() && trace.catalog().processes().nth(1).is_some() {
        // The likeliest process is only a guess, so it is named just where its launch matters.
        if tab.starting_point == View::OVERVIEW && scope.row.is_none() {
            parts[0].1 = "all processes".to_owned();
        } else {
            parts.push((" + ".to_owned(), "others".to_owned()));
        }
    }
    let (dot, arrow) = (theme.dot(), theme.pick(" › ", " > "));
    parts.extend(scope.thread().map(|thread| (dot.to_owned(), trace[thread].label())));
    parts.extend(tab.path.iter().map(|step| (arrow.to_owned(), step.label.clone())));
    if let Some(range) = tab.range().filter(|&range| scope.range == Some(range)) {
        parts.push((
            dot.to_owned(),
            format!("{} to {}", units::duration(range.start), units::duration(range.end)),
        ));
    }
    if tab.matches.has_query() {
        parts.push((" / ".to_owned(), tab.matches.query().to_string()));
    }
    parts
}

fn width(parts: &[Part]) -> usize {
    parts.iter().map(|(separator, part)| text::width(separator) + text::width(&printable(part))).sum()
}

/// The tabs that fit in the top line, with their text and place. The current one always does.
pub(super) fn tab_places(app: &App) -> Vec<(usize, String, Rect)> {
    let needed = app.state().map_or(0, |tab| width(&scope_parts(app, tab))) + 6;
    let spare = usize::from(app.screen.width).saturating_sub(needed);
    let longest = spare.clamp(MIN_TAB_WIDTH, MAX_TAB_WIDTH);
    let label = |at: usize| {
        let title = app.slots[at].input.title();
        let state = match app.slots[at].content {
            Content::Loading(_) => "...",
            Content::Failed(_) => " !",
            Content::Ready(_) => "",
        };
        format!(
            " {} {}{state} ",
            at + 1,
            text::ellipsize(&printable(&title), longest, app.settings.theme.charset.ellipsis())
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

pub(super) fn render(app: &App, canvas: &mut Canvas<'_>, mut area: Rect) {
    let places = tab_places(app);
    for (at, label, place) in &places {
        canvas.text(*place, label, if *at == app.current { canvas.theme.selected() } else { Style::new() });
        area = split_columns(area, place.width).1;
    }
    if places.len() < app.slots.len() {
        area = canvas.text(area, &format!(" +{}", app.slots.len() - places.len()), canvas.theme.faint());
    }
    let Some(tab) = app.state() else { return };
    let (area, whole) = (split_columns(area, 1).1, scope_parts(app, tab));
    let ellipsis = canvas.theme.charset.ellipsis();
    // The longest parts give way first. The process gets twice their room, and the query, which has
    // its own line too, gets half.
    let cut = |longest: usize| -> Vec<Part> {
        let cut_part = |(at, (separator, part)): (usize, &Part)| {
            let room = if at == 0 {
                (longest * 2).max(16)
            } else if separator == " / " {
                longest / 2
            } else {
                longest
            };
            (separator.clone(), shorten(part, room, ellipsis))
        };
        whole.iter().enumerate().map(cut_part).collect()
    };
    let fitting = (MIN_PART_WIDTH..=120).rev().map(&cut).find(|parts| width(parts) < area.width.into());
    let parts = fitting.unwrap_or_else(|| cut(MIN_PART_WIDTH));
    let mut rest = split_columns(area, area.width.saturating_sub(cells(width(&parts) + 1))).1;
    for (at, (separator, part)) in parts.iter().enumerate() {
        rest = canvas.text(
            rest,
            &format!("{separator}{part}"),
            if at == 0 { canvas.theme.strong() } else { Style::new() },
        );
    }
}
