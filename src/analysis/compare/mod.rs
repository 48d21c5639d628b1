//! Compares two sets of runs: what changed, whether chance could explain it, and which work caused it.
//! `docs/compare.md` has the method.

mod budget;
mod run;
mod self_time;
mod stats;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub(crate) use self::budget::Budget;
pub(crate) use self::run::Run;
use self::run::{Measurement, SelfTime};
use self::stats::{Outcome, RankTest};
use super::shares::UNEXPLAINED;
use crate::regions::DefinitionId;
use crate::trace::Nanos;

/// The chance that a comparison of equal builds calls anything at all slower or faster.
const SIGNIFICANCE: f64 = 0.05;

const MOST_CAUSES: usize = 20;

/// What a row measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum By {
    /// The length of a phase.
    Region,
    /// The time from the start of the launch.
    Marker,
    Slice,
}

impl By {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Region => "region",
            Self::Marker => "marker",
            Self::Slice => "slice",
        }
    }
}

/// One region or one slice name.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(crate) name: String,
    pub(crate) by: By,
    /// `None` for a slice name.
    pub(crate) definition: Option<DefinitionId>,
    pub(crate) base: Option<Side>,
    pub(crate) candidate: Option<Side>,
    /// The change of the median.
    pub(crate) delta: Option<Nanos>,
    pub(crate) delta_percent: Option<f64>,
    /// The p-value of this row's test alone.
    pub(crate) p_value: Option<f64>,
    /// Corrected for the number of rows tested. The verdict uses this one.
    pub(crate) corrected_p_value: Option<f64>,
    pub(crate) verdict: Verdict,
    /// Events were lost or damaged in it in some run, so its numbers may be wrong.
    pub(crate) has_gap: bool,
    /// By slice name, the largest change in either direction first.
    pub(crate) causes: Vec<Cause>,
    pub(crate) provider_causes: Vec<Cause>,
    /// Running, ready and waiting time. Empty unless both sides have context switches.
    pub(crate) state_causes: Vec<Cause>,
    /// Estimated from CPU samples.
    pub(crate) function_causes: Vec<Cause>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Side {
    pub(crate) runs: usize,
    pub(crate) median: Nanos,
    pub(crate) iqr: Nanos,
}

/// A change in median self time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Cause {
    pub(crate) name: String,
    pub(crate) delta: Nanos,
    pub(crate) base: Nanos,
    pub(crate) candidate: Nanos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Slower,
    Faster,
    /// Enough runs, and no significant change.
    Same,
    /// Too few runs for any change to be significant.
    Unsure,
    /// One side does not have it.
    Missing,
}

impl Verdict {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::Same => "same",
            Self::Unsure => "unsure",
            Self::Missing => "missing",
        }
    }
}

/// One family of tests: the regions in launch order or, if no run has any, the slice names by the size
/// of their change.
pub(crate) fn compare(base: &[&Run], candidate: &[&Run]) -> Vec<Change> {
    let by_region = base.iter().chain(candidate).any(|run| run.has_regions());
    let mut rows: BTreeMap<(Option<DefinitionId>, By, &str), [Sample<'_>; 2]> = BTreeMap::new();
    for (side, runs) in [base, candidate].into_iter().enumerate() {
        for part in runs.iter().filter(|run| run.has_regions() == by_region).flat_map(|run| &run.parts) {
            let sample = &mut rows.entry((part.definition, part.by, &part.name)).or_default()[side];
            sample.parts.push(part);
            // A run without a slice spent no time in it; one without a region tells nothing about it.
            sample.runs = if by_region { sample.parts.len() } else { runs.len() };
        }
    }
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_cached_key(|(_, sides)| {
        stats::median(sides.iter().flat_map(|side| &side.parts).map(|part| part.start).collect())
    });
    let mut test = RankTest::default();
    let (mut changes, outcomes): (Vec<_>, Vec<_>) = rows
        .iter()
        .map(|&((definition, by, name), ref sides)| measure(definition, by, name, sides, &mut test))
        .unzip();
    judge(&mut changes, &outcomes);
    if !by_region {
        let median = |side: Option<Side>| side.map_or(0, |side| side.median);
        changes.sort_by_key(|change| Reverse(median(change.candidate).abs_diff(median(change.base))));
    }
    changes
}

/// Which self times of a measurement are compared, and under what names.
type Breakdown = (fn(&Measurement) -> &[SelfTime], fn(&SelfTime) -> &str);

/// One side's measurements of one row.
#[derive(Default)]
struct Sample<'a> {
    parts: Vec<&'a Measurement>,
    /// Those beyond `parts` count as zero.
    runs: usize,
}

impl<'a> Sample<'a> {
    fn sorted(&self, mut times: Vec<Nanos>) -> Vec<Nanos> {
        times.resize(self.runs, 0);
        times.sort_unstable();
        times
    }

    fn median_work(&self, (list, label): Breakdown) -> impl Iterator<Item = (&'a str, Nanos)> {
        let mut times: BTreeMap<&str, Vec<Nanos>> = BTreeMap::new();
        for (run, part) in self.parts.iter().enumerate() {
            for work in list(part) {
                let by_run = times.entry(label(work)).or_insert_with(|| vec![0; self.runs]);
                self_time::add_to(&mut by_run[run], work.time);
            }
        }
        times.into_iter().map(|(name, by_run)| (name, stats::median(by_run)))
    }
}

impl Side {
    fn of(sorted: &[Nanos]) -> Option<Self> {
        let [low, median, high] = [1, 2, 3].map(|quarters| stats::quartile(sorted, quarters));
        (!sorted.is_empty()).then_some(Self { runs: sorted.len(), median, iqr: high - low })
    }
}

/// All of a row but its verdict, which depends on the other rows.
fn measure(
    definition: Option<DefinitionId>,
    by: By,
    name: &str,
    sides: &[Sample<'_>; 2],
    test: &mut RankTest,
) -> (Change, Option<Outcome>) {
    let times = sides.each_ref().map(|side| side.sorted(side.parts.iter().map(|part| part.time).collect()));
    let [base, candidate] = times.each_ref().map(|times| Side::of(times));
    let delta = base.zip(candidate).map(|(base, candidate)| candidate.median - base.median);
    let outcome = delta.map(|_| test.run(&times[0], &times[1]));
    let medians = base.zip(candidate).map(|(base, candidate)| [base.median, candidate.median]);
    let causes_by = |by: Breakdown| medians.map(|medians| causes(sides, medians, by)).unwrap_or_default();
    let whole = base.map(|base| base.median).filter(|&median| median > 0);
    let mut change = Change {
        name: name.to_owned(),
        by,
        definition,
        base,
        candidate,
        delta,
        delta_percent: delta.zip(whole).map(|(delta, whole)| delta as f64 * 100.0 / whole as f64),
        p_value: outcome.map(|outcome| outcome.p_value),
        corrected_p_value: None,
        verdict: if delta.is_some() { Verdict::Unsure } else { Verdict::Missing },
        has_gap: sides.iter().flat_map(|side| &side.parts).any(|part| part.has_gap),
        causes: causes_by((|part| &part.work, |work| &work.name)),
        provider_causes: causes_by((|part| &part.work, |work| &work.provider)),
        function_causes: causes_by((|part| &part.functions, |work| &work.name)),
        state_causes: state_causes(sides),
    };
    // The marker that starts the launch is at 0 by definition, so it is no test.
    if let Some(outcome) = outcome
        && by == By::Marker
        && times.iter().flatten().all(|&time| time == 0)
    {
        if outcome.least_p_value <= SIGNIFICANCE {
            (change.verdict, change.corrected_p_value) = (Verdict::Same, Some(1.0));
        }
        return (change, None);
    }
    (change, outcome)
}

fn causes(sides: &[Sample<'_>; 2], whole: [Nanos; 2], by: Breakdown) -> Vec<Cause> {
    let mut medians: BTreeMap<&str, [Nanos; 2]> = BTreeMap::new();
    for (side, sample) in sides.iter().enumerate() {
        sample.median_work(by).for_each(|(name, median)| medians.entry(name).or_default()[side] = median);
    }
    // Before a process starts, all of a region is unexplained, and saying so only repeats the row.
    medians.retain(|&name, times| name != UNEXPLAINED || *times != whole);
    let mut changed: Vec<_> =
        medians.into_iter().filter(|(_, [base, candidate])| base != candidate).collect();
    changed.sort_by_key(|&(_, [base, candidate])| Reverse(candidate.abs_diff(base)));
    let cause = |(name, [base, candidate]): (&str, [Nanos; 2])| Cause {
        name: name.to_owned(),
        delta: candidate - base,
        base,
        candidate,
    };
    changed.into_iter().take(MOST_CAUSES).map(cause).collect()
}

fn state_causes(sides: &[Sample<'_>; 2]) -> Vec<Cause> {
    let cause = |(state, name): (usize, &str)| {
        let [base, candidate] = sides.each_ref().map(|side| {
            let times: Vec<Nanos> = side.parts.iter().filter_map(|part| Some(part.states?[state])).collect();
            (!times.is_empty()).then(|| stats::median(times))
        });
        let (base, candidate) = base.zip(candidate).filter(|(base, candidate)| base != candidate)?;
        Some(Cause { name: name.to_owned(), delta: candidate - base, base, candidate })
    };
    let mut causes: Vec<Cause> =
        ["running", "ready", "waiting"].into_iter().enumerate().filter_map(cause).collect();
    causes.sort_by_key(|cause| Reverse(cause.delta.unsigned_abs()));
    causes
}

/// A row that could not be significant even alone is no test, and does not count against the others.
fn judge(changes: &mut [Change], outcomes: &[Option<Outcome>]) {
    let rows = changes.iter_mut().zip(outcomes).filter_map(|(change, outcome)| Some((change, (*outcome)?)));
    let tested: Vec<_> = rows.filter(|(_, outcome)| outcome.least_p_value <= SIGNIFICANCE).collect();
    let p_values: Vec<f64> = tested.iter().map(|(_, outcome)| outcome.p_value).collect();
    for ((change, outcome), corrected) in tested.into_iter().zip(stats::corrected(&p_values)) {
        change.corrected_p_value = Some(corrected);
        change.verdict = match (corrected <= SIGNIFICANCE, outcome.candidate_is_greater) {
            (true, true) => Verdict::Slower,
            (true, false) => Verdict::Faster,
            _ if outcome.least_p_value * p_values.len() as f64 > SIGNIFICANCE => Verdict::Unsure,
            _ => Verdict::Same,
        };
    }
}
