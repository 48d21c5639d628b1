//! Where the panes go. A tall terminal shows them all; on a short one they give way to the focused
//! one, though the events pane always keeps its title.

use ratatui::layout::{Position, Rect};

use super::canvas::{cells, split_columns, split_rows};
use super::chart::{Columns, FIGURES};

const TALL: u16 = 30;
const WIDE: u16 = 116;
const PROCESSES_WIDTH: u16 = 28;

/// The kind of pane that the main one is, which decides what is laid out around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Shape {
    /// Bars, with the process list beside them and the providers below.
    Gantt,
    /// Rows of a label, a bar on the time axis and figures.
    Bars,
    /// Bars without figures, and always some detail below.
    Timeline,
    /// No time axis.
    #[default]
    Table,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Processes,
    /// The view's own: the Gantt, the timeline and so on.
    Main,
    Providers,
    Events,
    Detail,
}

impl Place {
    pub(super) fn is_on_events(self) -> bool {
        matches!(self, Self::Events | Self::Detail)
    }
}

/// A pane that is hidden has an empty area.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Layout {
    pub(super) processes: Rect,
    pub(super) main: Rect,
    pub(super) providers: Rect,
    pub(super) events: Rect,
    pub(super) detail: Rect,
    pub(super) bars: Columns,
}

/// What the main pane would like to have.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct SizeHints {
    pub(super) lines: usize,
    /// `None` leaves it to the terminal's width.
    pub(super) label_width: Option<usize>,
}

/// The screen from top to bottom.
#[derive(Clone, Copy)]
pub(super) struct ScreenAreas {
    pub(super) header: Rect,
    pub(super) body: Rect,
    pub(super) query: Rect,
    pub(super) footer: Rect,
}

impl ScreenAreas {
    pub(super) fn new(screen: Rect, has_query: bool) -> Self {
        let (header, rest) = split_rows(screen, 1);
        let (body, rest) = split_rows(rest, rest.height.saturating_sub(1 + u16::from(has_query)));
        let (query, footer) = split_rows(rest, has_query.into());
        Self { header, body, query, footer }
    }
}

/// The panes that Tab goes through.
pub(super) fn places(shape: Shape, body: Rect) -> &'static [Place] {
    const ALL: &[Place] = &[Place::Processes, Place::Main, Place::Providers, Place::Events, Place::Detail];
    match shape {
        Shape::Gantt if body.width >= WIDE => ALL,
        Shape::Gantt => &ALL[1..],
        Shape::Bars | Shape::Timeline | Shape::Table => &[Place::Main, Place::Events, Place::Detail],
    }
}

pub(super) fn main_width(shape: Shape, body: Rect) -> u16 {
    body.width - if places(shape, body).contains(&Place::Processes) { PROCESSES_WIDTH } else { 0 }
}

impl Layout {
    pub(super) fn new(body: Rect, shape: Shape, focus: Place, is_maximized: bool, hints: SizeHints) -> Self {
        let height = body.height;
        let is_tall = height >= TALL && !is_maximized;
        let is_beside = is_tall && body.width >= WIDE;
        let gantt = cells(hints.lines + 3);
        let less = |rows: u16| height.saturating_sub(rows);
        let [main, providers, detail] = match (shape, focus) {
            (_, Place::Main | Place::Processes) if is_maximized => [less(1), 0, 0],
            (_, Place::Providers) if is_maximized => [0, less(1), 0],
            (_, Place::Events) if is_maximized => [0, 0, 0],
            (_, Place::Detail) if is_maximized => [0, 0, less(1)],
            (Shape::Gantt, _) if is_tall => {
                let gantt = gantt.clamp(8, height * 2 / 5);
                [gantt, less(gantt) * 2 / 5, less(gantt) / 4]
            }
            (Shape::Bars | Shape::Timeline | Shape::Table, _) if is_tall => [height * 3 / 5, 0, height / 5],
            (_, Place::Events) => [0, 0, height * 3 / 8],
            (_, Place::Detail) => [0, 0, less(5)],
            (Shape::Gantt, Place::Providers) => [4, less(4) * 2 / 3, 0],
            (Shape::Gantt, _) => [gantt.max(8).min(less(5)), 0, 0],
            (Shape::Timeline, _) => [less(6), 0, 5],
            (Shape::Bars | Shape::Table, _) => [less(1), 0, 0],
        };
        let (top, rest) = split_rows(body, main);
        let (providers, rest) = split_rows(rest, providers);
        let (events, detail) = if is_beside {
            split_columns(rest, rest.width - (rest.width * 3 / 10).clamp(44, 80))
        } else {
            split_rows(rest, rest.height.saturating_sub(detail))
        };
        let (processes, main) = split_columns(top, body.width - main_width(shape, body));

        let least =
            if shape == Shape::Gantt && focus == Place::Providers && processes.width == 0 { 30 } else { 14 };
        let label_width = hints.label_width.unwrap_or((usize::from(body.width) / 5).clamp(18, 34));
        let label = cells(label_width + 3).max(least).min(main.width * 2 / 5);
        let figures = if shape == Shape::Timeline { 0 } else { FIGURES };
        let bars = Columns { x: main.x + 1 + label, width: main.width.saturating_sub(label + figures + 2) };
        Self { processes, main, providers, events, detail, bars }
    }

    pub(super) fn area(&self, place: Place) -> Rect {
        match place {
            Place::Processes => self.processes,
            Place::Main => self.main,
            Place::Providers => self.providers,
            Place::Events => self.events,
            Place::Detail => self.detail,
        }
    }

    pub(super) fn place_at(&self, at: Position) -> Option<Place> {
        [Place::Processes, Place::Main, Place::Providers, Place::Events, Place::Detail]
            .into_iter()
            .find(|&place| self.area(place).contains(at))
    }
}
