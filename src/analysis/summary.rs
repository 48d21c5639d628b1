//! Statistics of slices by name, and if asked by a field too: which file was slow to parse?

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::durations::DurationStats;
use super::extract::{Extract, fold_numbers};
use crate::query::{BoundField, FieldName, FieldReader, NamedRegion};
use crate::support::parallel;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{NameId, Nanos, Slice, SliceId, Timeline, Trace};

const SLICES_PER_PIECE: usize = 1 << 15;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SliceGrouping {
    /// Splits each name. A payload field wins a tie with a query field.
    pub(crate) by: Option<FieldName>,
    /// Applies to the value of `by`, else to the name.
    pub(crate) extract: Option<Extract>,
    pub(crate) fold_numbers: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct SliceStats {
    /// Where names were merged, that of its first slice. `title` is what to show.
    pub(crate) name: NameId,
    new_name: Option<Arc<str>>,
    /// The value of the field that slices were grouped by, or the capture, where they have one.
    pub(crate) group: Option<String>,
    pub(crate) count: usize,
    first: SliceId,
    /// In order of start; empty unless `Summed::Listed` asked for them.
    pub(crate) slices: Vec<SliceId>,
    /// A sum, in which nested and concurrent slices count again.
    pub(crate) total: Nanos,
    pub(crate) self_total: Nanos,
    pub(crate) min: Nanos,
    pub(crate) mean: Nanos,
    pub(crate) p50: Nanos,
    pub(crate) p95: Nanos,
    pub(crate) max: Nanos,
}

impl SliceStats {
    /// The name, after folding and extracting.
    pub(crate) fn title<'a>(&'a self, timeline: &'a Timeline) -> &'a str {
        self.new_name.as_deref().unwrap_or(&timeline[self.name].text)
    }
}

/// Whether either of a slice's events is in the set. For a query, use `Query::bind_to_slices`.
#[cfg(test)]
pub(crate) fn matches(slice: &Slice, events: &crate::trace::EventSet) -> bool {
    events.contains(slice.begin) || slice.end.is_some_and(|end| events.contains(end))
}

/// The slices to sum up, in order of start.
#[derive(Clone, Copy)]
pub(crate) enum Summed<'a> {
    /// Each row lists its own.
    Listed(&'a [SliceId]),
    /// For figures alone. Two lists of every slice would take a twelfth of all memory.
    All,
}

impl Summed<'_> {
    pub(crate) fn count(self, timeline: &Timeline) -> usize {
        if let Self::Listed(ids) = self { ids.len() } else { timeline.slices().len() }
    }

    #[inline]
    fn id(self, at: usize) -> SliceId {
        if let Self::Listed(ids) = self { ids[at] } else { SliceId::new(at) }
    }
}

/// Sums up those of the slices that were closed, the greatest total first.
pub(crate) fn summarize_by(
    trace: &Trace,
    slices: Summed<'_>,
    grouping: &SliceGrouping,
    regions: &[NamedRegion],
    progress: &Progress,
) -> Result<Vec<SliceStats>, Cancelled> {
    let (timeline, names) = (trace.timeline(), new_names(trace.timeline(), grouping));
    let split_by = |field: Option<&FieldName>, extract: Option<&Extract>| {
        split(trace, slices, &names, field.map(|it| it.bind(trace, regions)).as_ref(), extract, progress)
    };
    let (extract, namesake) =
        (grouping.extract.as_ref(), grouping.by.as_ref().and_then(FieldName::namesake_in_payload));
    let by_namesake = namesake.as_ref().map(|it| split_by(Some(it), None)).transpose()?;
    let groups = match by_namesake.filter(|groups| groups.keys().any(|(_, group)| group.is_some())) {
        Some(groups) if extract.is_none() => groups,
        Some(_) => split_by(namesake.as_ref(), extract)?,
        None => split_by(grouping.by.as_ref(), extract)?,
    };
    let groups: Vec<_> = groups.into_iter().collect();
    let row = |((_, group), Members { first, slices, short, long, self_total }): (Key, Members)| {
        progress.check()?;
        let count = short.len() + long.len();
        let DurationStats { total, min, mean, p50, p95, max } = if long.is_empty() {
            DurationStats::of(short)
        } else {
            DurationStats::of(short.into_iter().map(Nanos::from).chain(long).collect())
        };
        let name = timeline[first].name;
        let NewName { text, is_capture, .. } = &names[name.index()];
        let group = if *is_capture { text.as_deref().map(str::to_owned) } else { group };
        Ok(SliceStats {
            name,
            new_name: text.clone(),
            group,
            count,
            first,
            slices,
            total,
            self_total,
            min,
            mean,
            p50,
            p95,
            max,
        })
    };
    let mut rows = groups.into_par_iter().map(row).collect::<Result<Vec<_>, _>>()?;
    rows.sort_unstable_by_key(|row| (Reverse(row.total), row.first));
    Ok(rows)
}

impl SliceGrouping {
    /// Why `rows` are not split as it asks, if they are not.
    pub(crate) fn caveat(&self, trace: &Trace, rows: &[SliceStats]) -> Option<String> {
        match (&self.by, &self.extract) {
            _ if rows.is_empty() || rows.iter().any(|row| row.group.is_some()) => None,
            (Some(field), None) => Some(field.absent_from("slices", trace)),
            (Some(field), Some(_)) => {
                Some(format!("the pattern matches the {field} of none of these slices"))
            }
            (None, Some(_)) => Some("the pattern matches the name of none of these slices".to_owned()),
            (None, None) => None,
        }
    }
}

/// What becomes of one slice name.
struct NewName {
    /// The first name that becomes the same.
    first: NameId,
    text: Option<Arc<str>>,
    is_capture: bool,
}

fn new_names(timeline: &Timeline, grouping: &SliceGrouping) -> Vec<NewName> {
    let extract = grouping.extract.as_ref().filter(|_| grouping.by.is_none());
    let mut firsts = HashMap::default();
    let rename = |first: NameId| {
        let name = &timeline[first];
        if extract.is_none() && !grouping.fold_numbers {
            return NewName { first, text: None, is_capture: false };
        }
        let capture = extract.and_then(|extract| extract.part_of(&name.text));
        let text = capture.unwrap_or(&name.text);
        let text: Arc<str> = if grouping.fold_numbers { fold_numbers(text).into() } else { text.into() };
        let first = *firsts.entry((name.provider, Arc::clone(&text), capture.is_some())).or_insert(first);
        NewName { first, text: Some(text), is_capture: capture.is_some() }
    };
    (0..timeline.names().len()).map(NameId::new).map(rename).collect()
}

type Key = (NameId, Option<String>);

/// The slices of one row. Their figures are taken while the slices are read in order.
struct Members {
    first: SliceId,
    slices: Vec<SliceId>,
    /// Durations that fit 32 bits, as nearly all of the millions do, and the others.
    short: Vec<u32>,
    long: Vec<Nanos>,
    self_total: Nanos,
}

impl Members {
    fn starting_with(first: SliceId) -> Self {
        Self { first, slices: Vec::new(), short: Vec::new(), long: Vec::new(), self_total: 0 }
    }

    #[inline]
    fn add(&mut self, id: SliceId, slice: &Slice, among: Summed<'_>) {
        self.slices.extend(matches!(among, Summed::Listed(_)).then_some(id));
        match slice.span.duration().try_into() {
            Ok(duration) => self.short.push(duration),
            Err(_) => self.long.push(slice.span.duration()),
        }
        self.self_total = self.self_total.saturating_add(slice.self_ns);
    }

    fn append(&mut self, later: Self, pieces: (usize, usize)) {
        extend_at_rate(&mut self.slices, later.slices, pieces);
        extend_at_rate(&mut self.short, later.short, pieces);
        self.long.extend(later.long);
        self.self_total = self.self_total.saturating_add(later.self_total);
    }
}

/// Growing by steps leaves freed memory in use, so room is made for all pieces at the rate so far.
fn extend_at_rate<T>(all: &mut Vec<T>, more: Vec<T>, (pieces_read, pieces): (usize, usize)) {
    let len = all.len() + more.len();
    if len > all.capacity() && len > SLICES_PER_PIECE / 64 {
        all.reserve_exact(len * pieces / pieces_read * 5 / 4 - all.len());
    }
    all.extend(more);
}

fn split(
    trace: &Trace,
    slices: Summed<'_>,
    names: &[NewName],
    field: Option<&BoundField<'_>>,
    extract: Option<&Extract>,
    progress: &Progress,
) -> Result<HashMap<Key, Members>, Cancelled> {
    let timeline = trace.timeline();
    let mut all: HashMap<Key, Members> = HashMap::default();
    let (mut pieces_read, pieces) = (0, slices.count(timeline).div_ceil(SLICES_PER_PIECE));
    progress.start("grouping", slices.count(timeline) as u64);
    parallel::in_order(
        parallel::pieces(0..slices.count(timeline), SLICES_PER_PIECE),
        || (FieldReader::new(trace), extract.cloned()),
        |(reader, extract), piece| {
            progress.advance(piece.len() as u64)?;
            let mut plain: HashMap<NameId, Members> = HashMap::default();
            let mut groups: HashMap<Key, Members> = HashMap::default();
            for id in piece.map(|at| slices.id(at)).filter(|&id| timeline[id].end.is_some()) {
                let name = names[timeline[id].name.index()].first;
                let Some(field) = field else {
                    plain.entry(name).or_insert_with(|| Members::starting_with(id)).add(
                        id,
                        &timeline[id],
                        slices,
                    );
                    continue;
                };
                // From the event that starts the slice, else the one that ends it.
                let value = timeline[id]
                    .events()
                    .find_map(|event| Some(reader.read(field, event, Some(id))?.to_string()));
                let value = match extract {
                    Some(extract) => value.and_then(|value| extract.part_of(&value).map(str::to_owned)),
                    None => value,
                };
                groups.entry((name, value)).or_insert_with(|| Members::starting_with(id)).add(
                    id,
                    &timeline[id],
                    slices,
                );
            }
            groups.extend(plain.into_iter().map(|(name, members)| ((name, None), members)));
            Ok(groups)
        },
        |_, groups: Result<_, Cancelled>| {
            pieces_read += 1;
            for (key, members) in groups? {
                all.entry(key)
                    .or_insert_with(|| Members::starting_with(members.first))
                    .append(members, (pieces_read, pieces));
            }
            Ok(())
        },
    )?;
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Value;
    use crate::trace::testing::TestTrace;

    fn summary(group_by: Option<&str>) -> Vec<SliceStats> {
        let mut test = TestTrace::default();
        for n in 1..=20 {
            test.complete(n * 100, "Parse", n)
                .field("uri", Value::Text(if n > 18 { "big" } else { "small" }));
        }
        test.complete(2000, "Read", 5).begin(3000, "Never");
        let trace = test.build();
        let all: Vec<_> = (0..trace.timeline().slices().len()).map(SliceId::new).collect();
        let grouping = SliceGrouping { by: group_by.map(|name| name.parse().unwrap()), ..Default::default() };
        summarize_by(&trace, Summed::Listed(&all), &grouping, &[], &Progress::default()).unwrap()
    }

    #[test]
    fn closed_slices_are_summed_by_name() {
        let rows = summary(None);
        let row = &rows[0];
        assert_eq!((rows.len(), row.slices.len(), row.total, row.self_total), (2, 20, 210, 205));
        assert_eq!([row.min, row.mean, row.p50, row.p95, row.max], [1, 10, 10, 19, 20]);
    }

    #[test]
    fn durations_of_over_32_bits_stay_exact() {
        let mut test = TestTrace::default();
        test.complete(0, "Wait", 3).complete(10, "Wait", 1 << 33).complete(1 << 34, "Wait", 1 << 32);
        let trace = test.build();
        let rows =
            summarize_by(&trace, Summed::All, &SliceGrouping::default(), &[], &Progress::default()).unwrap();
        assert_eq!([rows[0].min, rows[0].p50, rows[0].max], [3, 1 << 32, 1 << 33]);
        assert_eq!((rows[0].count, rows[0].slices.len()), (3, 0));
    }

    #[test]
    fn a_field_splits_a_name() {
        let rows: Vec<_> = summary(Some("URI")).into_iter().map(|row| (row.group, row.total)).collect();
        assert_eq!(rows, [(Some("small".into()), 171), (Some("big".into()), 39), (None, 5)]);
    }
}
