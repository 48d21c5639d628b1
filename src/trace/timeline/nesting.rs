//! Gives each slice its parent, depth and self time.
//!
//! A slice's children are the slices of its nest that lie wholly inside it. Slices can overlap
//! without nesting, so a nest keeps several stacks, each properly nested; nearly always one will do.

use super::{Slice, Unclosed};
use crate::trace::{Diagnostics, Nanos, SliceId};

/// How many slices of one nest may cross one another at one moment.
const MAX_STACKS: usize = 256;

struct Active {
    slice: usize,
    end: Nanos,
    /// How far the slices inside it reach so far.
    covered_until: Nanos,
}

/// `slices` are in order of start, outer ones first.
pub(super) fn nest(slices: &mut [Slice], nests: usize, unclosed: Unclosed, diagnostics: &Diagnostics) {
    let mut stacks_of_nest: Vec<Vec<Vec<Active>>> = Vec::new();
    stacks_of_nest.resize_with(nests, Vec::new);
    for at in 0..slices.len() {
        let slice = slices[at];
        let stacks = &mut stacks_of_nest[slice.nest.index()];
        let mut parent: Option<usize> = None;
        // The stack to go on, and whether that puts the slice on top of its parent.
        let mut home: Option<(usize, bool)> = None;
        for (number, stack) in stacks.iter_mut().enumerate() {
            while stack.last().is_some_and(|top| is_over(top, &slices[top.slice], &slice)) {
                stack.pop();
            }
            let fits_on_top = stack.last().is_none_or(|top| top.end >= slice.span.end);
            let holders =
                if fits_on_top { stack.len() } else { stack.partition_point(|it| it.end >= slice.span.end) };
            if let Some(holder) = stack[..holders].last_mut() {
                // Those further out hold this holder, so they have already counted the time.
                let uncovered = slice.span.end - holder.covered_until.max(slice.span.start);
                slices[holder.slice].self_ns -= uncovered.max(0);
                holder.covered_until = holder.covered_until.max(slice.span.end);
                if parent.is_none_or(|other| slices[other].depth < slices[holder.slice].depth) {
                    parent = Some(holder.slice);
                }
            }
            if fits_on_top && home.is_none_or(|(_, held)| !held && holders > 0) {
                home = Some((number, holders > 0));
            }
        }
        slices[at].self_ns = slice.span.duration();
        slices[at].parent = parent.map(SliceId::new);
        slices[at].depth = parent.map_or(0, |parent| slices[parent].depth + 1);

        if slice.end.is_none() && unclosed == Unclosed::Marker {
            continue;
        }
        let active = Active { slice: at, end: slice.span.end, covered_until: slice.span.start };
        match home {
            Some((number, _)) => stacks[number].push(active),
            None if stacks.len() < MAX_STACKS => stacks.push(vec![active]),
            None => diagnostics.report("too_many_crossing_slices", 1, at as u64, |count| {
                format!(
                    "more than the limit of {MAX_STACKS} slices cross one another on one thread; \
                     {count} of them count as having no children"
                )
            }),
        }
    }
}

/// A slice with no length at the very end of another is inside it only if it was closed first.
fn is_over(active: &Active, earlier: &Slice, next: &Slice) -> bool {
    let closed_inside = || next.span.end == active.end && earlier.end.is_none_or(|end| next.begin < end);
    active.end < next.span.start || (active.end == next.span.start && !closed_inside())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::support::testing::seeded;
    use crate::trace::testing::TestTrace;
    use crate::trace::{Span, SpanSet};

    proptest! {
        #![proptest_config(seeded(300))]
        #[test]
        fn self_time_and_depth_agree_with_brute_force(
            spans in prop::collection::vec((0i64..40, 1i64..30), 0..25),
        ) {
            let mut test = TestTrace::default();
            for &(start, duration) in &spans {
                test.complete(start, "work", duration);
            }
            let trace = test.build();
            let slices = trace.timeline().slices();
            let holds = |outer: Span, inner: Span| outer.start <= inner.start && inner.end <= outer.end;
            for (at, slice) in slices.iter().enumerate() {
                let later = slices[at + 1..].iter().map(|other| other.span);
                let inside: SpanSet = later.filter(|&span| holds(slice.span, span)).collect();
                prop_assert_eq!(slice.self_ns, slice.span.duration() - inside.total());
                let holders = slices[..at].iter().filter(|other| holds(other.span, slice.span));
                prop_assert_eq!(slice.depth, holders.map(|other| other.depth + 1).max().unwrap_or(0));
            }
        }
    }

    #[test]
    fn begins_and_ends_at_one_time_still_nest() {
        let mut test = TestTrace::default();
        test.begin(5, "outer").begin(5, "inner").end(5, "inner").end(5, "outer");
        test.begin(5, "next").end(5, "next");
        let trace = test.build();
        let depths: Vec<u32> = trace.timeline().slices().iter().map(|slice| slice.depth).collect();
        assert_eq!(depths, [0, 1, 0]);
    }
}
