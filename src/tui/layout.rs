//! Where the panes go. A tall terminal shows them all; on a short one they give way to the one that
//! has the keys, though the events pane always keeps its title.

use ratatui::layout::{Position, Rect};

use super::canvas::{cells, split_columns, split_rows};
use super::chart::{Columns, FIGURES};

const TALL: u16 = 30;
const WIDE: u16 = 116;
const PROCESSES_WIDTH: u16 = 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    Launch,
    AllLaunches,
    Timeline,
    Summary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pane {
    Processes,
    /// The view's own: the Gantt, the timeline and so on.
    Main,
    Shares,
    Events,
    Detail,
}

/// A pane that is out of sight has an empty area.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Layout {
    pub(super) processes: Rect,
    pub(super) main: Rect,
    pub(super) shares: Rect,
    pub(super) events: Rect,
    pub(super) detail: Rect,
    pub(super) bars: Columns,
}

/// What the main pane would like to have.
#[derive(Clone, Copy)]
pub(super) struct Wishes {
    pub(super) lines: usize,
    pub(super) label_width: usize,
}

/// The screen from top to bottom.
#[derive(Clone, Copy)]
pub(super) struct Bands {
    pub(super) header: Rect,
    pub(super) body: Rect,
    pub(super) query: Rect,
    pub(super) footer: Rect,
}

impl Bands {
    pub(super) fn new(screen: Rect, has_query: bool) -> Self {
        let (header, rest) = split_rows(screen, 1);
        let (body, rest) = split_rows(rest, rest.height.saturating_sub(1 + u16::from(has_query)));
        let (query, footer) = split_rows(rest, has_query.into());
        Self { header, body, query, footer }
    }
}

/// The panes that Tab goes through.
pub(super) fn panes(view: View, body: Rect) -> &'static [Pane] {
    const ALL: &[Pane] = &[Pane::Processes, Pane::Main, Pane::Shares, Pane::Events, Pane::Detail];
    match view {
        View::Launch if body.width >= WIDE => ALL,
        View::Launch => &ALL[1..],
        _ => &[Pane::Main, Pane::Events, Pane::Detail],
    }
}

pub(super) fn main_width(view: View, body: Rect) -> u16 {
    body.width - if panes(view, body).contains(&Pane::Processes) { PROCESSES_WIDTH } else { 0 }
}

impl Layout {
    pub(super) fn new(body: Rect, view: View, focus: Pane, is_maximized: bool, wishes: Wishes) -> Self {
        let height = body.height;
        let is_tall = height >= TALL && !is_maximized;
        let is_beside = is_tall && body.width >= WIDE;
        let gantt = cells(wishes.lines + 3);
        let less = |rows: u16| height.saturating_sub(rows);
        let [main, shares, detail] = match (view, focus) {
            (_, Pane::Main | Pane::Processes) if is_maximized => [less(1), 0, 0],
            (_, Pane::Shares) if is_maximized => [0, less(1), 0],
            (_, Pane::Events) if is_maximized => [0, 0, 0],
            (_, Pane::Detail) if is_maximized => [0, 0, less(1)],
            (View::Launch, _) if is_tall => {
                let gantt = gantt.clamp(8, height * 2 / 5);
                [gantt, less(gantt) * 2 / 5, less(gantt) / 4]
            }
            (_, _) if is_tall => [height * 3 / 5, 0, height / 5],
            (_, Pane::Events) => [0, 0, height * 3 / 8],
            (_, Pane::Detail) => [0, 0, less(5)],
            (View::Launch, Pane::Shares) => [4, less(4) * 2 / 3, 0],
            (View::Launch, _) => [gantt.max(8).min(less(5)), 0, 0],
            (View::Timeline, _) => [less(6), 0, 5],
            (_, _) => [less(1), 0, 0],
        };
        let (top, rest) = split_rows(body, main);
        let (shares, rest) = split_rows(rest, shares);
        let (events, detail) = if is_beside {
            split_columns(rest, rest.width - (rest.width * 3 / 10).clamp(44, 80))
        } else {
            split_rows(rest, rest.height.saturating_sub(detail))
        };
        let (processes, main) = split_columns(top, body.width - main_width(view, body));

        let least =
            if view == View::Launch && focus == Pane::Shares && processes.width == 0 { 30 } else { 14 };
        let label = cells(wishes.label_width + 3).max(least).min(main.width * 2 / 5);
        let figures = if view == View::Timeline { 0 } else { FIGURES };
        let bars = Columns { x: main.x + 1 + label, width: main.width.saturating_sub(label + figures + 2) };
        Self { processes, main, shares, events, detail, bars }
    }

    pub(super) fn area(&self, pane: Pane) -> Rect {
        match pane {
            Pane::Processes => self.processes,
            Pane::Main => self.main,
            Pane::Shares => self.shares,
            Pane::Events => self.events,
            Pane::Detail => self.detail,
        }
    }

    pub(super) fn pane_at(&self, at: Position) -> Option<Pane> {
        [Pane::Processes, Pane::Main, Pane::Shares, Pane::Events, Pane::Detail]
            .into_iter()
            .find(|&pane| self.area(pane).contains(at))
    }
}
