//! Adds the samples, events or slices of a scope to a call tree.

use foldhash::HashMap;

use super::tree::TreeBuilder;
use super::{StackRequest, Weight};
use crate::analysis::extent::Extent;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{EventId, FrameNames, Function, Nanos, SliceId, Span, SpanSet, StackId, ThreadId, Trace};

const STEPS_PER_CHECK: usize = 1 << 16;

/// An extent, made quick to ask of millions of samples.
struct Bounds<'a> {
    /// By thread: whether it counts, and in what time unless in all.
    threads: Vec<Option<Option<&'a SpanSet>>>,
    hull: Span,
}

impl<'a> Bounds<'a> {
    fn new(trace: &Trace, extent: &'a Extent) -> Self {
        let skips_idle = extent.processes.is_none() && extent.threads.is_none();
        let mut threads = Vec::new();
        for (id, thread) in trace.catalog().threads() {
            let counts = extent.has_thread(trace, id) && !(skips_idle && thread.is_idle);
            threads.push(counts.then(|| extent.spans_of(thread.process)));
        }
        Self {
            threads,
            hull: extent.spans.as_deref().and_then(SpanSet::hull).unwrap_or(Span::new(0, Nanos::MAX)),
        }
    }

    #[inline]
    fn has(&self, thread: ThreadId, time: Nanos) -> bool {
        self.threads[thread.index()].is_some_and(|spans| spans.is_none_or(|spans| spans.contains(time)))
    }
}

pub(super) fn stacks(
    trace: &Trace,
    request: StackRequest<'_>,
    names: Option<&FrameNames>,
    into: &mut TreeBuilder,
    progress: &Progress,
) -> Result<(), Cancelled> {
    progress.start("reading stacks", 0);
    let (stacks, bounds) = (trace.stacks(), Bounds::new(trace, request.extent));
    let is_match =
        |event: Option<EventId>| request.matches.is_none_or(|set| event.is_some_and(|it| set.contains(it)));
    // The first is for no stack.
    let slot = |stack: Option<StackId>| stack.map_or(0, |stack| stack.index() + 1);
    let mut counts = vec![0_u64; stacks.stacks().len() + 1];
    if request.weight == Weight::Samples {
        stacks.samples(trace, bounds.hull).enumerate().try_for_each(|(step, sample)| {
            if bounds.has(sample.thread, sample.time) && is_match(sample.event) {
                counts[slot(sample.stack)] += 1;
            }
            check(step, progress)
        })?;
    } else {
        for event in trace.events_in(bounds.hull).map(EventId::new) {
            if bounds.has(trace.thread_of(event), trace.time(event)) && is_match(Some(event)) {
                counts[slot(stacks.of_event(event))] += 1;
            }
            check(event.index(), progress)?;
        }
    }

    progress.start("naming functions", 0);
    let names = names.unwrap_or_else(|| trace.frame_names());
    let mut is_used: Vec<bool> = counts.iter().map(|&count| count > 0).collect();
    for id in (0..stacks.stacks().len()).rev().map(StackId::new) {
        is_used[slot(stacks[id].parent)] |= is_used[slot(Some(id))];
    }
    let mut calls = vec![TreeBuilder::ROOT; counts.len()];
    into.add(TreeBuilder::ROOT, counts[0]);
    for (id, stack) in stacks.stacks().filter(|&(id, _)| is_used[slot(Some(id))]) {
        let inlined = if request.inlines { names.inlined_at(stack.frame) } else { &[] };
        let mut call = calls[slot(stack.parent)];
        for &function in [names.function_of(stack.frame)].iter().chain(inlined) {
            call = into.call(call, function.index(), || names[function].clone());
        }
        calls[slot(Some(id))] = call;
        into.add(call, counts[slot(Some(id))]);
        check(id.index(), progress)?;
    }
    Ok(())
}

/// A slice that lies partly outside the scope's time.
struct Clipped {
    call: usize,
    self_ns: Nanos,
    /// How far its children reach so far.
    covered_until: Nanos,
}

/// A slice that was never closed has no time of its own, but is still a frame of those inside it.
pub(super) fn slices(
    trace: &Trace,
    request: StackRequest<'_>,
    into: &mut TreeBuilder,
    progress: &Progress,
) -> Result<(), Cancelled> {
    progress.start("pairing slices", 0);
    let (timeline, bounds) = (trace.timeline(), Bounds::new(trace, request.extent));
    let mut calls = vec![TreeBuilder::ROOT as u32; timeline.slices().len()];
    let mut clipped: HashMap<SliceId, Clipped> = HashMap::default();
    for (step, (id, slice)) in timeline.touching(bounds.hull).enumerate() {
        check(step, progress)?;
        let parent = slice.parent.map_or(TreeBuilder::ROOT, |parent| calls[parent.index()] as usize);
        let call = into.call(parent, slice.name.index(), || {
            let name = &timeline[slice.name];
            Function {
                name: name.text.clone(),
                module: Some(trace[name.provider].name.as_str().into()),
                is_named: true,
            }
        });
        calls[id.index()] = call as u32;
        let mut threads = slice.events().map(|event| trace.thread_of(event));
        let Some(spans) = threads.find_map(|thread| bounds.threads[thread.index()]) else { continue };
        let covered = |from: Nanos| {
            let (from, to) = (from.clamp(slice.span.start, slice.span.end), slice.span.end);
            spans.map_or(to - from, |spans| spans.covered_until(to) - spans.covered_until(from))
        };
        if let Some(parent) = slice.parent.and_then(|parent| clipped.get_mut(&parent)) {
            parent.self_ns -= covered(parent.covered_until);
            parent.covered_until = parent.covered_until.max(slice.span.end);
        }
        if slice.end.is_none() || request.matches.is_some_and(|set| !set.contains(slice.begin)) {
            continue;
        }
        match covered(slice.span.start) {
            0 => {}
            whole if whole == slice.span.duration() => into.add(call, slice.self_ns as u64),
            self_ns => _ = clipped.insert(id, Clipped { call, self_ns, covered_until: slice.span.start }),
        }
    }
    for slice in clipped.values() {
        into.add(slice.call, slice.self_ns.max(0) as u64);
    }
    Ok(())
}

#[inline]
fn check(step: usize, progress: &Progress) -> Result<(), Cancelled> {
    if step.is_multiple_of(STEPS_PER_CHECK) { progress.check() } else { Ok(()) }
}
