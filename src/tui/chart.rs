//! Time drawn across a line: the axis, bars, markers and named blocks.

use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};

use super::canvas::{Canvas, cells, column_range, split_columns};
use crate::analysis::gantt::GanttRow;
use crate::export::bars::Scale;
use crate::support::search::partition_points;
use crate::support::{text, units};
use crate::trace::{EventId, Nanos, Span, SpanSet, Trace};

/// The columns at the right of a bar: a duration and a share.
pub(super) const FIGURES: u16 = 16;

/// Where the bars of a pane are. Panes that share one line up.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Columns {
    pub(super) x: u16,
    pub(super) width: u16,
}

impl Columns {
    /// Cuts a line into its label, its bar and its figures.
    pub(super) fn cut(self, line: Rect) -> (Rect, Rect, Rect) {
        let (label, rest) = split_columns(line, self.x.saturating_sub(line.x));
        let (bar, figures) = split_columns(rest, self.width);
        (split_columns(label, label.width.saturating_sub(1)).0, bar, figures)
    }
}

/// The part of a line that a span takes.
pub(super) fn part(line: Rect, scale: Scale, span: Span) -> Rect {
    column_range(line, scale.columns_of(span))
}

impl Canvas<'_> {
    /// The marked range is shaded and the selected moment pointed at.
    pub(super) fn axis(&mut self, area: Rect, scale: Scale, range: Option<Span>, moment: Option<Nanos>) {
        let (faint, accent) = (self.theme.faint(), self.theme.accent());
        if let Some(range) = range.filter(|range| range.touches(scale.window)) {
            scale
                .columns_of(range)
                .for_each(|column| self.glyph(area, column, self.theme.pick('━', '='), accent));
        }
        for (column, label) in scale.ticks(0) {
            let tick = format!("{}{label}", self.theme.pick('╷', '|'));
            let fits = column + label.len() < usize::from(area.width);
            self.text(
                split_columns(area, cells(column)).1,
                text::prefix_fitting(&tick, if fits { usize::MAX } else { 1 }),
                faint,
            );
        }
        if let Some(range) = range.filter(|range| range.touches(scale.window)) {
            self.paint(part(area, scale, range), accent.add_modifier(Modifier::UNDERLINED));
        }
        let pointed =
            moment.filter(|&moment| scale.window.contains(moment)).map(|moment| scale.column_of(moment));
        let is_free = |&column: &usize| {
            area.height > 0
                && self
                    .cells
                    .cell((area.x + cells(column), area.y))
                    .is_some_and(|cell| !cell.symbol().starts_with(|c: char| c.is_alphanumeric() || c == '.'))
        };
        if let Some(column) = pointed.filter(is_free) {
            self.glyph(area, column, self.theme.pick('▾', 'v'), accent);
        }
    }

    /// Arrows at the ends say that there is something off screen, if nothing is visible.
    pub(super) fn bar(
        &mut self,
        area: Rect,
        scale: Scale,
        covered: &SpanSet,
        style: Style,
        marker: Option<char>,
    ) {
        let glyphs = scale.bar(covered, self.theme.charset).into_iter().enumerate();
        glyphs
            .filter(|&(_, glyph)| glyph != ' ')
            .for_each(|(column, glyph)| self.glyph(area, column, marker.unwrap_or(glyph), style));
        if let Some(hull) = covered.hull().filter(|_| covered.within(scale.window).next().is_none()) {
            if hull.start < scale.window.start {
                self.glyph(area, 0, self.theme.pick('‹', '<'), self.theme.faint());
            }
            if hull.end > scale.window.end {
                self.glyph(
                    area,
                    scale.columns.saturating_sub(1),
                    self.theme.pick('›', '>'),
                    self.theme.faint(),
                );
            }
        }
    }

    /// `events` are in time order.
    pub(super) fn markers(
        &mut self,
        area: Rect,
        scale: Scale,
        trace: &Trace,
        events: &[EventId],
        glyph: char,
        style: Style,
    ) {
        let starts: Vec<Nanos> = (0..scale.columns).map(|column| scale.time_at(column)).collect();
        let firsts = partition_points(events.len(), &starts, |at, &start| trace.time(events[at]) < start);
        let times = firsts.into_iter().filter_map(|first| Some(trace.time(*events.get(first)?)));
        for time in times.filter(|&time| time <= scale.window.end) {
            self.glyph(area, scale.column_of(time), glyph, style);
        }
    }

    /// A filled block with as much of `name` as fits, after an edge that parts it from its neighbour.
    pub(super) fn block(&mut self, area: Rect, edge: char, name: &str, style: Style) {
        (0..area.width)
            .for_each(|column| self.glyph(area, column.into(), if column == 0 { edge } else { ' ' }, style));
        if area.width > 3 {
            self.text(split_columns(area, 1).1, name, style);
        }
    }

    /// A whole launch in one line, moved `by` so much. Shorter phases are drawn over longer ones.
    pub(super) fn launch_lane(&mut self, area: Rect, scale: Scale, rows: &[GanttRow], by: Nanos) {
        let scale = Scale {
            window: Span::new(scale.window.start.saturating_sub(by), scale.window.end.saturating_sub(by)),
            ..scale
        };
        let mut longest_first: Vec<&GanttRow> = rows.iter().collect();
        longest_first.sort_by_key(|row| (!row.is_marker, std::cmp::Reverse(row.total)));
        for row in longest_first {
            match row.instances.as_slice() {
                &[only] if !row.is_marker && only.touches(scale.window) => {
                    self.block(
                        part(area, scale, only),
                        self.theme.pick('▏', '|'),
                        &row.name,
                        self.theme.fill(row.color),
                    );
                }
                _ if row.covered.within(scale.window).next().is_some() => self.gantt_bar(area, scale, row),
                _ => {}
            }
        }
    }

    pub(super) fn gantt_bar(&mut self, area: Rect, scale: Scale, row: &GanttRow) {
        let marker = row.is_marker.then(|| self.theme.charset.marker());
        self.bar(area, scale, &row.covered, self.theme.ink(row.color), marker);
    }

    /// For a row that the scope leaves out.
    pub(super) fn hatched_bar(&mut self, area: Rect, scale: Scale, row: &GanttRow) {
        let glyph = if row.is_marker { self.theme.pick('·', '.') } else { self.theme.pick('░', '.') };
        self.bar(area, scale, &row.covered, self.theme.faint(), Some(glyph));
    }

    /// A duration that holds a slice which never ends is only a lower bound.
    pub(super) fn figures(
        &mut self,
        area: Rect,
        duration: Nanos,
        is_lower_bound: bool,
        percent: Option<f64>,
    ) {
        let percent = percent.map(units::percent).unwrap_or_default();
        let rest = self.text_right(area, &format!("{percent:>5} "), self.theme.faint());
        let sign = if is_lower_bound { ">" } else { "" };
        self.text_right(rest, &format!("{sign}{}", units::duration(duration)), Style::new());
    }
}
