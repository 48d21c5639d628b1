//! Statistics of slices by name, and if asked by a payload field too: which file was slow to parse?

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::support::progress::{Cancelled, Progress};
use crate::trace::{Decoder, EventSet, Fields, NameId, Nanos, Slice, SliceId, Trace};

#[derive(Clone, Debug)]
pub(crate) struct SliceStats {
    pub(crate) name: NameId,
    /// The value of the field that slices were grouped by, where they have it.
    pub(crate) group: Option<String>,
    /// In order of start.
    pub(crate) slices: Vec<SliceId>,
    pub(crate) total: Nanos,
    pub(crate) self_total: Nanos,
    pub(crate) min: Nanos,
    pub(crate) mean: Nanos,
    pub(crate) p50: Nanos,
    pub(crate) p95: Nanos,
    pub(crate) max: Nanos,
}

/// A slice answers a query if either of its events does.
pub(crate) fn matches(slice: &Slice, events: &EventSet) -> bool {
    events.contains(slice.begin) || slice.end.is_some_and(|end| events.contains(end))
}

/// Sums up those of the slices that were closed, the greatest total first.
pub(crate) fn summarize(
    trace: &Trace,
    slices: impl Iterator<Item = SliceId>,
    group_by: Option<&str>,
    progress: &Progress,
) -> Result<Vec<SliceStats>, Cancelled> {
    let timeline = trace.timeline();
    let (mut decoder, mut fields) = (trace.decoder(), Fields::default());
    let mut groups: HashMap<(NameId, Option<String>), Vec<SliceId>> = HashMap::default();
    for id in slices.filter(|&id| timeline[id].end.is_some()) {
        progress.check()?;
        let group = group_by.and_then(|path| field_of(&timeline[id], path, &mut *decoder, &mut fields));
        groups.entry((timeline[id].name, group)).or_default().push(id);
    }
    let mut rows = Vec::with_capacity(groups.len());
    let mut durations = Vec::new();
    for ((name, group), slices) in groups {
        progress.check()?;
        durations.clear();
        let (mut total, mut self_total) = (0_i128, 0_i128);
        for slice in slices.iter().map(|&id| &timeline[id]) {
            durations.push(slice.span.duration());
            total += i128::from(slice.span.duration());
            self_total += i128::from(slice.self_ns);
        }
        let capped = |sum: i128| Nanos::try_from(sum).unwrap_or(Nanos::MAX);
        let [min, p50, p95, max] = [0, 50, 95, 100].map(|percent| percentile(&mut durations, percent));
        let (mean, total, self_total) =
            (capped(total / slices.len() as i128), capped(total), capped(self_total));
        rows.push(SliceStats { name, group, slices, total, self_total, min, mean, p50, p95, max });
    }
    rows.sort_unstable_by_key(|row| (Reverse(row.total), row.slices[0]));
    Ok(rows)
}

/// From the event that starts the slice, else the one that ends it.
fn field_of(slice: &Slice, path: &str, decoder: &mut dyn Decoder, fields: &mut Fields) -> Option<String> {
    slice.events().find_map(|event| {
        fields.clear();
        decoder.fields(event, fields);
        fields.get(path).map(|value| value.to_string())
    })
}

/// By nearest rank, so that it is a duration that occurred.
fn percentile(durations: &mut [Nanos], percent: usize) -> Nanos {
    let rank = (durations.len() * percent).div_ceil(100).max(1);
    *durations.select_nth_unstable(rank - 1).1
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
        let all = (0..trace.timeline().slices().len()).map(SliceId::new);
        summarize(&trace, all, group_by, &Progress::default()).unwrap()
    }

    #[test]
    fn closed_slices_are_summed_by_name() {
        let rows = summary(None);
        let row = &rows[0];
        assert_eq!((rows.len(), row.slices.len(), row.total, row.self_total), (2, 20, 210, 205));
        assert_eq!([row.min, row.mean, row.p50, row.p95, row.max], [1, 10, 10, 19, 20]);
    }

    #[test]
    fn a_field_splits_a_name() {
        let rows: Vec<_> = summary(Some("URI")).into_iter().map(|row| (row.group, row.total)).collect();
        assert_eq!(rows, [(Some("small".into()), 171), (Some("big".into()), 39), (None, 5)]);
    }
}
