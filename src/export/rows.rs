//! Stacks spans into rows, so that none covers another.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::trace::{Nanos, Span};

#[derive(Default)]
pub(super) struct Rows {
    busy_until: BinaryHeap<Reverse<(Nanos, u32)>>,
    free: BinaryHeap<Reverse<u32>>,
}

impl Rows {
    /// The first free row. Spans come in order of start, outer ones first, so one that nests gets its depth.
    pub(super) fn place(&mut self, span: Span) -> u32 {
        while let Some(&Reverse((_, row))) = self.busy_until.peek().filter(|first| first.0.0 <= span.start) {
            self.busy_until.pop();
            self.free.push(Reverse(row));
        }
        let row = self.free.pop().map_or(self.busy_until.len() as u32, |Reverse(row)| row);
        self.busy_until.push(Reverse((span.end, row)));
        row
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_spans_go_down_and_crossing_ones_do_not_collide() {
        let mut rows = Rows::default();
        let spans = [(0, 10), (1, 4), (4, 15), (10, 12), (11, 12)];
        assert_eq!(spans.map(|(start, end)| rows.place(Span::new(start, end))), [0, 1, 1, 0, 2]);
    }
}
