//! Times and stretches of time.

use crate::support::search::partition_points;

/// Nanoseconds. In a finished trace, times count from its earliest event and are never negative,
/// so the difference of two cannot overflow; sums must saturate.
pub(crate) type Nanos = i64;

/// A stretch of time that includes both its ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub(crate) start: Nanos,
    pub(crate) end: Nanos,
}

impl Span {
    pub(crate) const fn new(start: Nanos, end: Nanos) -> Self {
        Self { start, end }
    }

    pub(crate) const fn at(time: Nanos) -> Self {
        Self::new(time, time)
    }

    pub(crate) const fn duration(self) -> Nanos {
        self.end.saturating_sub(self.start)
    }

    pub(crate) const fn contains(self, time: Nanos) -> bool {
        self.start <= time && time <= self.end
    }

    pub(crate) const fn touches(self, other: Span) -> bool {
        self.start <= other.end && other.start <= self.end
    }

    /// The part that both have, if they touch.
    pub(crate) fn clip(self, other: Span) -> Option<Span> {
        self.touches(other).then(|| Span::new(self.start.max(other.start), self.end.min(other.end)))
    }

    /// The smallest span that holds both.
    pub(crate) fn hull(self, other: Span) -> Span {
        Span::new(self.start.min(other.start), self.end.max(other.end))
    }
}

/// A set of times, as spans in order that do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SpanSet {
    spans: Vec<Span>,
    /// For each span, the time in those before it.
    covered_before: Vec<Nanos>,
}

impl SpanSet {
    /// Adds a span that starts no earlier than any added before it.
    pub(crate) fn push(&mut self, span: Span) {
        match self.spans.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => {
                self.covered_before.push(self.total());
                self.spans.push(span);
            }
        }
    }

    pub(crate) fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub(crate) fn total(&self) -> Nanos {
        self.covered_until(Nanos::MAX)
    }

    /// How much of the set lies before `time`.
    pub(crate) fn covered_until(&self, time: Nanos) -> Nanos {
        let started = match self.spans.last() {
            Some(last) if last.start <= time => self.spans.len(),
            _ => self.spans.partition_point(|span| span.start <= time),
        };
        started.checked_sub(1).map_or(0, |at| self.covered_through(at, time))
    }

    /// The time in the spans before index `at`, and in the part of that span that lies before `time`.
    fn covered_through(&self, at: usize, time: Nanos) -> Nanos {
        let span = self.spans[at];
        let part = Span::new(span.start.min(time), span.end.min(time));
        self.covered_before[at].saturating_add(part.duration())
    }

    /// For each time, `covered_until` it, and the first span that is not over by then.
    pub(crate) fn at_each(&self, times: &[Nanos]) -> Vec<(Nanos, Option<Span>)> {
        let is_over = |at: usize, &time: &Nanos| (self.spans[at].end <= time) & (self.spans[at].start < time);
        let at = |(first, &time): (usize, &Nanos)| match self.spans.get(first) {
            Some(&span) => (self.covered_through(first, time), Some(span)),
            None => (self.total(), None),
        };
        partition_points(self.spans.len(), times, is_over).into_iter().zip(times).map(at).collect()
    }

    pub(crate) fn hull(&self) -> Option<Span> {
        Some(self.spans.first()?.hull(*self.spans.last()?))
    }

    /// The parts of this set that lie in `span`.
    pub(crate) fn within(&self, span: Span) -> impl Iterator<Item = Span> + '_ {
        let first = self.spans.partition_point(|own| own.end < span.start);
        self.spans[first..].iter().map_while(move |own| own.clip(span))
    }

    pub(crate) fn contains(&self, time: Nanos) -> bool {
        self.within(Span::at(time)).next().is_some()
    }

    /// Makes no copy where there is nothing to cut off, since a set can hold millions of spans.
    pub(crate) fn keep_within(&mut self, bounds: &SpanSet) {
        if self.hull().is_some_and(|hull| bounds.within(hull).next() != Some(hull)) {
            let whole = std::mem::take(self).spans;
            whole.iter().flat_map(|&span| bounds.within(span)).for_each(|part| self.push(part));
        }
    }

    /// This set less `other`, without parts that have no length.
    pub(crate) fn without(&self, other: &SpanSet) -> SpanSet {
        let mut rest = SpanSet::default();
        for &span in &self.spans {
            let mut from = span.start;
            for hole in other.within(span).chain([Span::at(span.end)]) {
                if hole.start > from {
                    rest.push(Span::new(from, hole.start));
                }
                from = hole.end;
            }
        }
        rest
    }
}

impl FromIterator<Span> for SpanSet {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut sorted: Vec<Span> = spans.into_iter().collect();
        sorted.sort_unstable();
        let mut set = SpanSet::default();
        sorted.into_iter().for_each(|span| set.push(span));
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(spans: &[(Nanos, Nanos)]) -> SpanSet {
        spans.iter().map(|&(start, end)| Span::new(start, end)).collect()
    }

    #[test]
    fn overlaps_count_once() {
        assert_eq!(set(&[(5, 20), (0, 10), (6, 7), (30, 31)]).total(), 21);
    }

    #[test]
    fn many_times_at_once_are_covered_as_each_is_alone() {
        let (set, times) = (set(&[(0, 0), (2, 5), (7, 7), (9, 12)]), Vec::from_iter(-1..14));
        let covered: Vec<Nanos> = set.at_each(&times).into_iter().map(|it| it.0).collect();
        assert_eq!(covered, times.iter().map(|&time| set.covered_until(time)).collect::<Vec<_>>());
    }

    #[test]
    fn without_leaves_the_uncovered_parts() {
        let rest = set(&[(0, 10), (20, 30)]).without(&set(&[(0, 2), (4, 4), (8, 22)]));
        assert_eq!(rest, set(&[(2, 8), (22, 30)]));
    }
}
