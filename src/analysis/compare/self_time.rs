//! Shares out the time of a region, or of a slice name, among the slices that were innermost.

use foldhash::HashMap;

use crate::analysis::shares::Scope;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{NameId, Nanos, NestId, ProcessId, SliceId, Span, SpanSet, Trace};

/// A slice is a cause of this many levels of slices around it. Without a bound, deep nesting of
/// distinct names would cost its square.
const MAX_CAUSE_DEPTH: usize = 32;

pub(super) struct ScopeTimes {
    pub(super) by_name: HashMap<(NameId, ProcessId), Nanos>,
    /// What no slice of the scope's own process covers.
    pub(super) unexplained: Nanos,
}

/// A slice that reaches out of the scope, so that its stored self time is too much.
struct Cut {
    time: Nanos,
    children_reach: Nanos,
}

pub(super) fn in_scope(trace: &Trace, scope: &Scope, progress: &Progress) -> Result<ScopeTimes, Cancelled> {
    let inside = |span: Span| scope.spans.covered_until(span.end) - scope.spans.covered_until(span.start);
    let mut by_name = HashMap::default();
    let mut add = |id: SliceId, time: Nanos| {
        let slice = &trace.timeline()[id];
        add_to(by_name.entry((slice.name, trace.process_of(slice.begin))).or_default(), time);
    };
    let mut cuts: HashMap<SliceId, Cut> = HashMap::default();
    let mut explained = SpanSet::default();
    for (id, slice) in scope.slices(trace) {
        progress.check()?;
        if let Some(parent) = slice.parent.and_then(|parent| cuts.get_mut(&parent)) {
            parent.time -= inside(advance(&mut parent.children_reach, slice.span));
        }
        match inside(slice.span) {
            time if time == slice.span.duration() => add(id, slice.self_ns),
            time => drop(cuts.insert(id, Cut { time, children_reach: 0 })),
        }
        if trace.process_of(slice.begin) == scope.process {
            explained.push(slice.span);
        }
    }
    cuts.into_iter().for_each(|(id, cut)| add(id, cut.time));
    Ok(ScopeTimes { by_name, unexplained: scope.spans.without(&explained).total() })
}

#[derive(Default)]
pub(super) struct NameTimes {
    /// A slice inside another of its name adds nothing.
    pub(super) total: Nanos,
    pub(super) has_gap: bool,
    /// The self time of these slices and of those inside them.
    pub(super) inside: HashMap<NameId, Nanos>,
}

/// All the slices that have one name and one chain of names around them.
struct Path {
    name: NameId,
    parent: Option<usize>,
    self_time: Nanos,
}

/// Of those of `slices`, which are in order, that were closed.
pub(super) fn by_slice_name<'a>(
    trace: &'a Trace,
    slices: &[SliceId],
    progress: &Progress,
) -> Result<HashMap<&'a str, NameTimes>, Cancelled> {
    let timeline = trace.timeline();
    let text = |name: NameId| &*timeline[name].text;
    let gaps: SpanSet = trace.gaps().iter().copied().collect();
    let mut names: HashMap<&str, NameTimes> = HashMap::default();
    let mut reach: HashMap<(NestId, &str), Nanos> = HashMap::default();
    let mut paths: Vec<Path> = Vec::new();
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
            paths.push(Path { name: slice.name, parent, self_time: 0 });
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
        let mut holders: Vec<&str> = outwards.take(1 + MAX_CAUSE_DEPTH).map(|it| text(it.name)).collect();
        holders.sort_unstable();
        holders.dedup();
        for holder in holders {
            add_to(names.entry(holder).or_default().inside.entry(path.name).or_default(), path.self_time);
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
