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
    /// In order of start.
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

/// Sums up those of the slices that were closed, the greatest total first. `slices` is in order of start.
pub(crate) fn summarize_by(
    trace: &Trace,
    slices: &[SliceId],
    grouping: &SliceGrouping,
    regions: &[NamedRegion],
    progress: &Progress,
) -> Result<Vec<SliceStats>, Cancelled> {
    let (timeline, names) = (trace.timeline(), new_names(trace.timeline(), grouping));
    let split_by = |field: Option<&FieldName>, extract: Option<&Extract>| {
        split(trace, slices, &names, field.map(|it| it.bind(trace, regions)).as_ref(), extract, progress)
    };
    let mut field = grouping.by.clone();
    if let Some(namesake) = grouping.by.as_ref().and_then(FieldName::namesake_in_payload)
        && split_by(Some(&namesake), None)?.keys().any(|(_, group)| group.is_some())
    {
        field = Some(namesake);
    }
    let groups: Vec<_> = split_by(field.as_ref(), grouping.extract.as_ref())?.into_iter().collect();
    let row = |((_, group), Members { slices, durations, self_total }): (Key, Members)| {
        progress.check()?;
        let DurationStats { total, min, mean, p50, p95, max } = if durations.contains(&u32::MAX) {
            drop(durations);
            DurationStats::of(slices.iter().map(|&id| timeline[id].span.duration()).collect())
        } else {
            DurationStats::of(durations)
        };
        let name = timeline[slices[0]].name;
        let NewName { text, is_capture, .. } = &names[name.index()];
        let group = if *is_capture { text.as_deref().map(str::to_owned) } else { group };
        Ok(SliceStats {
            name,
            new_name: text.clone(),
            group,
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
    rows.sort_unstable_by_key(|row| (Reverse(row.total), row.slices[0]));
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
#[derive(Default)]
struct Members {
    slices: Vec<SliceId>,
    /// Clipped, since nearly all fit and there are millions.
    durations: Vec<u32>,
    self_total: Nanos,
}

impl Members {
    #[inline]
    fn add(&mut self, id: SliceId, slice: &Slice) {
        self.slices.push(id);
        self.durations.push(slice.span.duration().try_into().unwrap_or(u32::MAX));
        self.self_total = self.self_total.saturating_add(slice.self_ns);
    }

    /// Growing by steps leaves freed memory in use, so room is made for all pieces at the rate so far.
    fn append(&mut self, later: Self, (pieces_read, pieces): (usize, usize)) {
        let len = self.slices.len() + later.slices.len();
        if len > self.slices.capacity() && len > SLICES_PER_PIECE / 64 {
            let expected = len * pieces / pieces_read * 5 / 4 - self.slices.len();
            self.slices.reserve_exact(expected);
            self.durations.reserve_exact(expected);
        }
        self.slices.extend(later.slices);
        self.durations.extend(later.durations);
        self.self_total = self.self_total.saturating_add(later.self_total);
    }
}

fn split(
    trace: &Trace,
    slices: &[SliceId],
    names: &[NewName],
    field: Option<&BoundField<'_>>,
    extract: Option<&Extract>,
    progress: &Progress,
) -> Result<HashMap<Key, Members>, Cancelled> {
    let timeline = trace.timeline();
    let mut all: HashMap<Key, Members> = HashMap::default();
    let (mut pieces_read, pieces) = (0, slices.len().div_ceil(SLICES_PER_PIECE));
    progress.start("grouping", slices.len() as u64);
    parallel::in_order(
        slices.chunks(SLICES_PER_PIECE),
        || (FieldReader::new(trace), extract.cloned()),
        |(reader, extract), piece| {
            progress.advance(piece.len() as u64)?;
            let mut plain: HashMap<NameId, Members> = HashMap::default();
            let mut groups: HashMap<Key, Members> = HashMap::default();
            for &id in piece.iter().filter(|&&id| timeline[id].end.is_some()) {
                let name = names[timeline[id].name.index()].first;
                let Some(field) = field else {
                    plain.entry(name).or_default().add(id, &timeline[id]);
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
                groups.entry((name, value)).or_default().add(id, &timeline[id]);
            }
            groups.extend(plain.into_iter().map(|(name, members)| ((name, None), members)));
            Ok(groups)
        },
        |_, groups: Result<_, Cancelled>| {
            pieces_read += 1;
            for (key, members) in groups? {
                all.entry(key).or_default().append(members, (pieces_read, pieces));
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
        summarize_by(&trace, &all, &grouping, &[], &Progress::default()).unwrap()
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
        let (trace, all) = (test.build(), [0, 1, 2].map(SliceId::new));
        let rows = summarize_by(&trace, &all, &SliceGrouping::default(), &[], &Progress::default()).unwrap();
        assert_eq!([rows[0].min, rows[0].p50, rows[0].max], [3, 1 << 32, 1 << 33]);
    }

    #[test]
    fn a_field_splits_a_name() {
        let rows: Vec<_> = summary(Some("URI")).into_iter().map(|row| (row.group, row.total)).collect();
        assert_eq!(rows, [(Some("small".into()), 171), (Some("big".into()), 39), (None, 5)]);
    }
}
