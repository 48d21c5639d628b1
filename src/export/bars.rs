//! Time as a row of characters, for the explorer and the text report alike.

use crate::support::units;
use crate::trace::{Nanos, Span, SpanSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Charset {
    Unicode,
    Ascii,
}

impl Charset {
    pub(crate) const fn pick<T: Copy>(self, unicode: T, ascii: T) -> T {
        match self {
            Self::Unicode => unicode,
            Self::Ascii => ascii,
        }
    }

    pub(crate) const fn marker(self) -> char {
        self.pick('◆', '*')
    }

    pub(crate) const fn ellipsis(self) -> &'static str {
        self.pick("…", "~")
    }
}

/// Maps a window of time onto columns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub(crate) window: Span,
    pub(crate) columns: usize,
}

impl Scale {
    fn length(self) -> i128 {
        self.window.duration().max(1).into()
    }

    /// The first time that falls in a column or after it.
    pub(crate) fn time_at(self, column: usize) -> Nanos {
        let offset = (self.length() as u128 * column as u128).div_ceil(self.columns.max(1) as u128);
        self.window.start.saturating_add(Nanos::try_from(offset).unwrap_or(Nanos::MAX))
    }

    /// The column of a time; the nearest one if it is out of sight.
    pub(crate) fn column_of(self, time: Nanos) -> usize {
        let column =
            (i128::from(time) - i128::from(self.window.start)) * self.columns as i128 / self.length();
        column.clamp(0, self.columns.saturating_sub(1) as i128) as usize
    }

    /// The columns that a span reaches into: at least one.
    pub(crate) fn columns_of(self, span: Span) -> std::ops::Range<usize> {
        let first = self.column_of(span.start);
        let last = if span.end >= self.window.end { self.columns } else { self.column_of(span.end) };
        first..last.max(first + 1)
    }

    /// How much time one column holds.
    pub(crate) fn resolution(self) -> Nanos {
        self.window.duration() / self.columns.max(1) as Nanos
    }

    /// Where each column starts and ends.
    pub(crate) fn column_times(self) -> Vec<[Nanos; 2]> {
        let part = |column: usize| match (self.time_at(column), self.time_at(column + 1)) {
            // Where a nanosecond is wider than a column, the column shows the one that it lies in.
            (start, end) if start == end => [start - 1, end],
            (start, end) => [start, end],
        };
        (0..self.columns).map(part).collect()
    }

    /// One character per column, by how much of it `covered` fills. Nothing is too short to show.
    pub(crate) fn bar(self, covered: &SpanSet, charset: Charset) -> Vec<char> {
        let parts = self.column_times();
        let edges = covered.at_each(parts.as_flattened());
        let draw = |column: usize| {
            let ([start, end], is_last) = (parts[column], column + 1 == self.columns);
            let ((before, first), (after, _)) = (edges[2 * column], edges[2 * column + 1]);
            let reaches = |span: &Span| span.start < end || (is_last && span.start == end);
            let Some(first) = first.filter(reaches) else { return ' ' };
            let filled = after - before;
            let may_be_late = first.duration() == 0 || first.start >= end - filled;
            let at_the_right = || filled > 0 && may_be_late && covered.covered_until(end - filled) == before;
            cell(filled, end - start, at_the_right, charset)
        };
        (0..self.columns).map(draw).collect()
    }

    /// Round times to label, as column and text. Labels count from `origin`.
    pub(crate) fn ticks(self, origin: Nanos) -> Vec<(usize, String)> {
        let label = |time: Nanos| if time == 0 { "0".to_owned() } else { units::exact_duration(time) };
        let (from, to) = (self.window.start.saturating_sub(origin), self.window.end.saturating_sub(origin));
        let steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit: Nanos| digit * 10_i64.pow(power)));
        for step in steps.filter(|&step| self.length() / i128::from(step) <= self.columns as i128 / 9) {
            let first = from.div_euclid(step) + Nanos::from(from.rem_euclid(step) > 0);
            let times = (first..=to.div_euclid(step)).map(|count| count * step);
            let ticks: Vec<_> =
                times.map(|time| (self.column_of(time.saturating_add(origin)), label(time))).collect();
            if ticks.windows(2).all(|pair| pair[0].0 + pair[0].1.len() + 3 <= pair[1].0) {
                return ticks;
            }
        }
        Vec::new()
    }
}

fn cell(filled: Nanos, length: Nanos, at_the_right: impl Fn() -> bool, charset: Charset) -> char {
    const FROM_THE_LEFT: [char; 8] = ['▏', '▎', '▍', '▌', '▋', '▊', '▉', '█'];
    let eighths = if filled == length { 8 } else { (filled as f64 * 8.0 / length as f64).round() as usize };
    match (charset, eighths) {
        (Charset::Ascii, 4..) => '#',
        (Charset::Ascii, _) => '|',
        (_, 0..=2) if at_the_right() => '▕',
        (_, 3..=5) if at_the_right() => '▐',
        (_, 6..) if at_the_right() => '█',
        _ => FROM_THE_LEFT[eighths.clamp(1, 8) - 1],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bar(spans: &[(Nanos, Nanos)], window: Span, charset: Charset) -> String {
        let covered = spans.iter().map(|&(start, end)| Span::new(start, end)).collect();
        Scale { window, columns: 10 }.bar(&covered, charset).into_iter().collect()
    }

    #[test]
    fn ends_show_to_an_eighth_and_nothing_vanishes() {
        let spans = [(40, 180), (320, 400), (561, 562), (800, 800)];
        assert_eq!(bar(&spans, Span::new(0, 800), Charset::Unicode), "▐█▎ █  ▏ ▏");
        assert_eq!(bar(&spans, Span::new(0, 800), Charset::Ascii), "##| #  | |");
    }

    #[test]
    fn a_nanosecond_can_be_wider_than_a_column() {
        assert_eq!(bar(&[(1, 3)], Span::new(0, 5), Charset::Unicode), "  ████    ");
    }

    #[test]
    fn ticks_are_round_and_count_from_the_origin() {
        let scale = Scale { window: Span::new(240_000_000, 1_060_000_000), columns: 50 };
        let labels: Vec<String> = scale.ticks(250_000_000).into_iter().map(|(_, label)| label).collect();
        assert_eq!(labels, ["0", "200ms", "400ms", "600ms", "800ms"]);
    }
}
