//! Statistics of durations, for slices and for the instances of regions.

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::HashMap;

use crate::trace::Nanos;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DurationStats {
    pub(crate) total: Nanos,
    pub(crate) min: Nanos,
    pub(crate) mean: Nanos,
    pub(crate) p50: Nanos,
    pub(crate) p95: Nanos,
    pub(crate) max: Nanos,
}

impl DurationStats {
    /// Of at least one duration.
    pub(crate) fn of<T: Copy + Ord + Into<Nanos>>(mut durations: Vec<T>) -> Self {
        let (mut sum, mut min, mut max) = (0, Nanos::MAX, Nanos::MIN);
        for duration in durations.iter().map(|&it| it.into()) {
            (sum, min, max) = (sum + i128::from(duration), min.min(duration), max.max(duration));
        }
        // By nearest rank, so that it is a duration that occurred.
        let [middle, high] = [50, 95].map(|percent| (durations.len() * percent).div_ceil(100) - 1);
        let p50 = (*durations.select_nth_unstable(middle).1).into();
        let p95 = (*durations[middle..].select_nth_unstable(high - middle).1).into();
        let [total, mean] =
            [sum, sum / durations.len() as i128].map(|it| it.try_into().unwrap_or(Nanos::MAX));
        Self { total, min, mean, p50, p95, max }
    }
}

pub(crate) struct InstanceStats<K> {
    pub(crate) key: K,
    /// Their places among all the instances, in order.
    pub(crate) members: Vec<usize>,
    pub(crate) durations: DurationStats,
}

/// A row for each key, the greatest total first.
pub(crate) fn by_key<K: Eq + Hash>(instances: impl Iterator<Item = (K, Nanos)>) -> Vec<InstanceStats<K>> {
    let mut groups: HashMap<K, (Vec<usize>, Vec<Nanos>)> = HashMap::default();
    for (at, (key, duration)) in instances.enumerate() {
        groups.entry(key).or_default().extend([(at, duration)]);
    }
    let row =
        |(key, (members, durations))| InstanceStats { key, members, durations: DurationStats::of(durations) };
    let mut rows: Vec<_> = groups.into_iter().map(row).collect();
    rows.sort_unstable_by_key(|row| (Reverse(row.durations.total), row.members[0]));
    rows
}
