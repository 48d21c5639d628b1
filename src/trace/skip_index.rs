//! Makes drawing O(columns), not O(items).
//!
//! Items lie in order of start. Every eight of them are summed up in one run, every eight runs in
//! another, and so on; a search goes no deeper than runs that are too short to tell apart on screen.

use super::{Nanos, Span};

const FAN_OUT: usize = 8;

/// One item, or several that follow one another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) span: Span,
    /// The position of the item with the greatest weight: the first of equals.
    pub(crate) heaviest: u32,
    pub(crate) count: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SkipIndex {
    len: usize,
    /// From the finest level to the one that has a single run.
    levels: Vec<Vec<Run>>,
}

fn single(position: usize, span: Span) -> Run {
    Run { span, heaviest: position as u32, count: 1 }
}

impl SkipIndex {
    /// Indexes items `0..len`, which must be in order of start.
    pub(crate) fn new<W: PartialOrd>(
        len: usize,
        span_of: impl Fn(usize) -> Span,
        weight_of: impl Fn(usize) -> W,
    ) -> Self {
        let join = |a: Run, b: Run| {
            let later_wins = weight_of(b.heaviest as usize) > weight_of(a.heaviest as usize);
            let heaviest = if later_wins { b.heaviest } else { a.heaviest };
            Run { span: a.span.hull(b.span), heaviest, count: a.count + b.count }
        };
        let sum_items =
            |first: usize| (first..len.min(first + FAN_OUT)).map(|at| single(at, span_of(at))).reduce(join);
        let mut levels: Vec<Vec<Run>> = vec![(0..len).step_by(FAN_OUT).filter_map(sum_items).collect()];
        while let Some(finer) = levels.last().filter(|level| level.len() > 1) {
            let coarser = finer.chunks(FAN_OUT).filter_map(|runs| runs.iter().copied().reduce(join));
            levels.push(coarser.collect());
        }
        Self { len, levels }
    }

    /// In order, runs that together hold every item that touches `window`. A run of several
    /// items is no longer than `resolution`.
    pub(crate) fn runs(&self, window: Span, resolution: Nanos, span_of: impl Fn(usize) -> Span) -> Vec<Run> {
        let mut found = Vec::new();
        let Some(top) = self.levels.len().checked_sub(1).filter(|_| self.len > 0) else { return found };
        let mut pending = vec![(top, 0)];
        while let Some((level, at)) = pending.pop() {
            let run = self.levels[level][at];
            let members = |len: usize| at * FAN_OUT..len.min((at + 1) * FAN_OUT);
            if !run.span.touches(window) {
            } else if run.span.duration() <= resolution {
                found.push(run);
            } else if let Some(finer) = level.checked_sub(1) {
                pending.extend(members(self.levels[finer].len()).rev().map(|at| (finer, at)));
            } else {
                let items = members(self.len).map(|at| single(at, span_of(at)));
                if window.contains(run.span.start) && window.contains(run.span.end) {
                    found.extend(items);
                } else {
                    found.extend(items.filter(|item| item.span.touches(window)));
                }
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;

    proptest! {
        #![proptest_config(seeded(200))]
        #[test]
        fn runs_agree_with_brute_force(
            mut items in prop::collection::vec((0i64..3000, 0i64..60), 0..700),
            from in 0i64..3000,
            length in 0i64..3000,
            resolution in 0i64..400,
        ) {
            items.sort_unstable();
            let span_of = |at: usize| Span::new(items[at].0, items[at].0 + items[at].1);
            let index = SkipIndex::new(items.len(), span_of, |at| items[at].1);
            let window = Span::new(from, from + length);
            let mut seen = vec![false; items.len()];
            for run in index.runs(window, resolution, span_of) {
                let size = (run.count as usize).next_power_of_two();
                let size = (0..).map(|n| FAN_OUT.pow(n)).find(|&power| power >= size).unwrap();
                let first = run.heaviest as usize / size * size;
                let members = first..first + run.count as usize;
                assert_eq!(members.clone().map(span_of).reduce(Span::hull), Some(run.span));
                assert_eq!(members.clone().map(|at| items[at].1).max(), Some(items[run.heaviest as usize].1));
                assert!(run.span.touches(window) && (run.count == 1 || run.span.duration() <= resolution));
                members.for_each(|at| assert!(!std::mem::replace(&mut seen[at], true)));
            }
            prop_assert!((0..items.len()).all(|at| seen[at] || !span_of(at).touches(window)));
        }
    }
}
