//! Attributes the time of a region, or of a slice name, to the innermost slices: their self time.

use foldhash::HashMap;

use crate::analysis::window::Window;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{NameId, Nanos, NestId, ProcessId, SliceId, Span, SpanSet, Trace};

/// A slice is a cause of this many levels of slices around it. Without a bound, deep nesting of
/// distinct names would take quadratic time.
const MAX_CAUSE_DEPTH: usize = 32;

pub(super) struct ScopeTimes {
    pub(super) by_name: HashMap<(NameId, ProcessId), Nanos>,
    /// What no slice of the window's own process covers.
    pub(super) unexplained: Nanos,
}

/// A slice that extends past the window, so that its stored self time is too large.
struct ClippedSlice {
    time: Nanos,
    children_reach: Nanos,
}

pub(super) fn in_scope(trace: &Trace, window: &Window, progress: &Progress) -> Result<ScopeTimes, Cancelled> {
    let inside = |span: Span| window.spans.covered_until(span.end) - window.spans.covered_until(span.start);
    let mut by_name = HashMap::default();
    let mut add = |id: SliceId, time: Nanos| {
        let slice = &trace.timeline()[id];
        add_to(by_name.entry((slice.name, trace.process_of(slice.begin))).or_default(), time);
    };
    let mut clipped: HashMap<SliceId, ClippedSlice> = HashMap::default();
    let mut explained = SpanSet::default();
    for (id, slice) in window.slices(trace) {
        progress.check()?;
        if let Some(parent) = slice.parent.and_then(|parent| clipped.get_mut(&parent)) {
            parent.time -= inside(advance(&mut parent.children_reach, slice.span));
        }
        match inside(slice.span) {
            time if time == slice.span.duration() => add(id, slice.self_ns),
            time => drop(clipped.insert(id, ClippedSlice { time, children_reach: 0 })),
        }
        if trace.process_of(slice.begin) == window.process {
            explained.push(slice.span);
        }
    }
    for (id, slice) in clipped {
        add(id, slice.time);
    }
    Ok(ScopeTimes { by_name, unexplained: window.spans.without(&explained).total() })
}

#[derive(Default)]
pub(super) struct NameTimes {
    /// A slice inside another of its name adds nothing.
    pub(super) total: Nanos,
    pub(super) has_gap: bool,
    /// The self time of these slices and of those inside them.
    pub(super) inside: HashMap<NameId, Nanos>,
}

/// All the slices that have one name and one chain of ancestors' names.
struct CallPath {
    name: NameId,
    parent: Option<usize>,
    self_time: Nanos,
}

/// Counts only closed slices. `slices` must be sorted.
pub(super) fn by_slice_name<'a>(
    trace: &'a Trace,
    slices: &[SliceId],
    progress: &Progress,
) -> Result<HashMap<&'a str, NameTimes>, Cancelled> {
    let timeline = trace.timeline();
    let text = |name: NameId| &*timeline[name].text;
    let gaps = trace.gaps();
    let mut names: HashMap<&str, NameTimes> = HashMap::default();
    let mut reach: HashMap<(NestId, &str), Nanos> = HashMap::default();
    let mut paths: Vec<CallPath> = Vec::new();
    let mut path_ids: HashMap<(Option<usize>, NameId), usize> = HashMap::default();
    let mut path_of_slice: Vec<Option<usize>> = vec![None; slices.len()];
    let place = |id: SliceId| match slices.get(id.index()) {
        Some(&same) if same == id => Some(id.index()),
        _ => slices.binary_search(&id).ok(),
    };
    for (at, slice) in slices.iter().map(|&id| &timeline[id]).enumerate() {
        progress.check()?;
        let parent = slice.parent.and_then(place).and_then(|parent| path_of_slice[parent]);
        if slice.end.is_none() {
            path_of_slice[at] = parent;
            continue;
        }
        let path = *path_ids.entry((parent, slice.name)).or_insert_with(|| {
            paths.push(CallPath { name: slice.name, parent, self_time: 0 });
            paths.len() - 1
        });
        path_of_slice[at] = Some(path);
        add_to(&mut paths[path].self_time, slice.self_ns);
        let times = names.entry(text(slice.name)).or_default();
        let reach = reach.entry((slice.nest, text(slice.name))).or_default();
        add_to(&mut times.total, advance(reach, slice.span).duration());
        times.has_gap |= gaps.within(slice.span).next().is_some();
    }
    for path in &paths {
        progress.check()?;
        let outwards = std::iter::successors(Some(path), |path| Some(&paths[path.parent?]));
        let mut ancestors: Vec<&str> = outwards.take(1 + MAX_CAUSE_DEPTH).map(|it| text(it.name)).collect();
        ancestors.sort_unstable();
        ancestors.dedup();
        for ancestor in ancestors {
            add_to(names.entry(ancestor).or_default().inside.entry(path.name).or_default(), path.self_time);
        }
    }
    Ok(names)
}

/// The part of `span` that lies past `reach`, which then moves on to its end.
fn advance(reach: &mut Nanos, span: Span) -> Span {
    let fresh = Span::new(span.start.max(*reach), span.end.max(*reach));
    *reach = fresh.end;
    fresh
}

pub(super) fn add_to(sum: &mut Nanos, time: Nanos) {
    *sum = sum.saturating_add(time);
}
