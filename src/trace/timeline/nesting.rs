//! Gives each slice its parent, depth and self time.
//!
//! A slice's children are the slices of its nest that lie wholly inside it. Slices can overlap
//! without nesting, so a nest keeps several stacks, each properly nested; nearly always one will do.
//! Where times are rounded, a slice that overruns another by one step counts as cut off at its end.

use super::{Slice, Unclosed};
use crate::trace::{Nanos, SliceId, Trace, WarningKind};

/// How many slices of one nest may cross one another at one moment.
const MAX_STACKS: usize = 256;

struct Active {
    slice: usize,
    end: Nanos,
    /// How far the slices inside it reach so far.
    covered_until: Nanos,
}

impl Active {
    /// Takes the time of a slice inside it off its self time, and gives its own place.
    #[inline]
    fn hold(&mut self, inner: &Slice, slices: &mut [Slice]) -> usize {
        // Those further out hold this one, so they have already counted the time.
        let reach = inner.span.end.min(slices[self.slice].span.end);
        slices[self.slice].self_ns -= (reach - self.covered_until.max(inner.span.start)).max(0);
        self.covered_until = self.covered_until.max(reach);
        self.slice
    }
}

pub(super) struct Nester<'a> {
    trace: &'a Trace,
    stacks_of_nest: Vec<Vec<Vec<Active>>>,
    steps: Option<Vec<Nanos>>,
}

impl<'a> Nester<'a> {
    pub(super) fn new(trace: &'a Trace, slices: &[Slice], nests: usize) -> Self {
        let stacks_of_nest = std::iter::repeat_with(Vec::new).take(nests).collect();
        Self { trace, stacks_of_nest, steps: time_steps(slices, trace) }
    }

    /// Slices come in order of start, outer ones first.
    #[inline]
    pub(super) fn add(&mut self, slices: &mut [Slice], at: usize) {
        let slice = slices[at];
        // What `add_crossing` comes to for a slice that lies wholly inside those that are open.
        if let ([stack], Some(_)) = (&mut self.stacks_of_nest[slice.nest.index()][..], slice.end) {
            while stack.last().is_some_and(|top| is_over(top, slices, &slice)) {
                stack.pop();
            }
            if stack.last().is_none_or(|top| top.end >= slice.span.end) {
                let parent = stack.last_mut().map(|holder| holder.hold(&slice, slices));
                settle(slices, at, parent);
                return stack.push(Active {
                    slice: at,
                    end: slice.span.end,
                    covered_until: slice.span.start,
                });
            }
        }
        self.add_crossing(slices, at);
    }

    #[inline(never)]
    fn add_crossing(&mut self, slices: &mut [Slice], at: usize) {
        let Self { trace, stacks_of_nest, steps } = self;
        let slice = slices[at];
        let stacks = &mut stacks_of_nest[slice.nest.index()];
        let mut parent: Option<usize> = None;
        let step = steps.as_ref().map_or(0, |steps| steps[trace[trace.kind_of(slice.begin)].part.index()]);
        let mut end = slice.span.end;
        // The stack to go on, and whether that puts the slice on top of its parent.
        let mut target: Option<(usize, bool)> = None;
        for (number, stack) in stacks.iter_mut().enumerate() {
            while stack.last().is_some_and(|top| is_over(top, slices, &slice)) {
                stack.pop();
            }
            if let Some(top) = stack.last().filter(|top| step > 0 && top.end < end) {
                let outer = slices[top.slice].span;
                if outer.start < slice.span.start && end - outer.end <= step {
                    end = top.end;
                }
            }
            let fits_on_top = stack.last().is_none_or(|top| top.end >= end);
            let holders = if fits_on_top { stack.len() } else { stack.partition_point(|it| it.end >= end) };
            if let Some(holder) = stack[..holders].last_mut() {
                holder.hold(&slice, slices);
                if parent.is_none_or(|other| slices[other].depth < slices[holder.slice].depth) {
                    parent = Some(holder.slice);
                }
            }
            if fits_on_top && target.is_none_or(|(_, held)| !held && holders > 0) {
                target = Some((number, holders > 0));
            }
        }
        settle(slices, at, parent);

        if slice.end.is_none() && trace.part_of(slice.begin).source().unclosed() == Unclosed::Marker {
            return;
        }
        let active = Active { slice: at, end, covered_until: slice.span.start };
        match target {
            Some((number, _)) => stacks[number].push(active),
            None if stacks.len() < MAX_STACKS => stacks.push(vec![active]),
            None => trace.diagnostics().report(WarningKind::TooManyCrossingSlices, 1, at as u64, |count| {
                format!(
                    "more than the limit of {MAX_STACKS} slices cross one another on one thread; \
                     {count} of them count as having no children"
                )
            }),
        }
    }
}

#[inline]
fn settle(slices: &mut [Slice], at: usize, parent: Option<usize>) {
    let depth = parent.map_or(0, |parent| slices[parent].depth + 1);
    let slice = &mut slices[at];
    (slice.self_ns, slice.parent, slice.depth) = (slice.span.duration(), parent.map(SliceId::new), depth);
}

/// For each part, the finest step that its slices show, up to a microsecond; 0 if its times are exact.
fn time_steps(slices: &[Slice], trace: &Trace) -> Option<Vec<Nanos>> {
    let mut steps: Vec<Nanos> =
        trace.parts().map(|part| if part.source().has_rounded_times() { 1_000 } else { 0 }).collect();
    if steps.iter().all(|&step| step == 0) {
        return None;
    }
    let mut origins = vec![None; steps.len()];
    for slice in slices.iter().filter(|slice| slice.end.is_some()) {
        let part = trace[trace.kind_of(slice.begin)].part.index();
        let since_first = slice.span.start - *origins[part].get_or_insert(slice.span.start);
        while steps[part] > 1 && (since_first % steps[part] != 0 || slice.span.duration() % steps[part] != 0)
        {
            steps[part] /= 10;
        }
    }
    Some(steps)
}

/// A slice with no length at the very end of another is inside it only if it was closed first.
#[inline]
fn is_over(active: &Active, slices: &[Slice], next: &Slice) -> bool {
    let closed_inside =
        || next.span.end == active.end && slices[active.slice].end.is_none_or(|end| next.begin < end);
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
