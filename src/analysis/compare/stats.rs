//! The statistics of a comparison. Launch times have outliers and come in small numbers, so all of
//! it is based on ranks and assumes no distribution.

use foldhash::HashMap;

use crate::trace::Nanos;

/// The test is exact while the smaller side's runs times all runs is at most this: 20 against 20.
const MOST_EXACT_WORK: usize = 800;

/// The value `quarters` fourths of the way through `sorted`, interpolated between neighbours.
pub(super) fn quartile(sorted: &[Nanos], quarters: usize) -> Nanos {
    let place = sorted.len().saturating_sub(1) * quarters;
    let value = |at: usize| i128::from(sorted.get(at).copied().unwrap_or(0));
    let (below, above) = (value(place / 4), value(place.div_ceil(4)));
    (below + (above - below) * (place % 4) as i128 / 4) as Nanos
}

pub(super) fn median(mut values: Vec<Nanos>) -> Nanos {
    values.sort_unstable();
    quartile(&values, 2)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Outcome {
    pub(super) p_value: f64,
    /// What sides of these sizes give when they do not overlap at all.
    pub(super) least_p_value: f64,
    pub(super) candidate_is_greater: bool,
}

/// The two-sided Mann-Whitney test. Most rows have the same few inputs, so results are cached.
#[derive(Default)]
pub(super) struct RankTest {
    answers: HashMap<Split, f64>,
}

/// Ranks are doubled throughout, which makes the mean rank of tied values a whole number.
#[derive(PartialEq, Eq, Hash)]
struct Split {
    /// Of both sides together, ascending.
    ranks: Vec<usize>,
    smaller_side: usize,
    /// How far a side's rank sum is from its expected value.
    distance: usize,
}

impl RankTest {
    /// Neither side may be empty.
    pub(super) fn run(&mut self, base: &[Nanos], candidate: &[Nanos]) -> Outcome {
        let mut all = [base, candidate].concat();
        all.sort_unstable();
        let rank =
            |value: &Nanos| all.partition_point(|it| it < value) + all.partition_point(|it| it <= value) + 1;
        let sum: usize = candidate.iter().map(rank).sum();
        let expected = candidate.len() * (all.len() + 1);
        let smaller_side = base.len().min(candidate.len());
        let mut p_value = |ranks, distance| {
            *self.answers.entry(Split { ranks, smaller_side, distance }).or_insert_with_key(Split::p_value)
        };
        let untied = (1..=all.len()).map(|rank| 2 * rank).collect();
        Outcome {
            p_value: p_value(all.iter().map(rank).collect(), sum.abs_diff(expected)),
            least_p_value: p_value(untied, base.len() * candidate.len()),
            candidate_is_greater: sum > expected,
        }
    }
}

impl Split {
    fn p_value(&self) -> f64 {
        match self.distance {
            0 => 1.0,
            _ if self.smaller_side * self.ranks.len() <= MOST_EXACT_WORK => self.exact(),
            _ => self.approximate(),
        }
    }

    /// The share of all permutations of the ranks that are at least this extreme.
    fn exact(&self) -> f64 {
        let greatest_sum: usize = self.ranks.iter().rev().take(self.smaller_side).sum();
        // The number of subsets of the ranks seen so far, by size and sum.
        let mut ways = vec![vec![0.0; greatest_sum + 1]; self.smaller_side + 1];
        ways[0][0] = 1.0;
        for &rank in &self.ranks {
            for picked in (0..self.smaller_side).rev() {
                let (fewer, more) = ways.split_at_mut(picked + 1);
                more[0][rank..].iter_mut().zip(&fewer[picked]).for_each(|(with, without)| *with += without);
            }
        }
        let (by_sum, expected) = (&ways[self.smaller_side], self.smaller_side * (self.ranks.len() + 1));
        let lopsided = by_sum.iter().enumerate().filter(|(sum, _)| sum.abs_diff(expected) >= self.distance);
        lopsided.map(|(_, ways)| ways).sum::<f64>() / by_sum.iter().sum::<f64>()
    }

    /// By the normal distribution, corrected for ties and for continuity.
    fn approximate(&self) -> f64 {
        let (all, side) = (self.ranks.len() as f64, self.smaller_side as f64);
        let squares: f64 = self.ranks.iter().map(|&rank| (rank as f64 - (all + 1.0)).powi(2)).sum();
        let variance = squares * side * (all - side) / (all * (all - 1.0));
        libm::erfc((self.distance - 1) as f64 / (2.0 * variance).sqrt())
    }
}

/// Holm's correction: the chance that any true "no change" gets a value under x is at most x.
pub(super) fn corrected(p_values: &[f64]) -> Vec<f64> {
    let mut ascending: Vec<usize> = (0..p_values.len()).collect();
    ascending.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut corrected, mut highest) = (vec![1.0; p_values.len()], 0.0_f64);
    for (smaller, at) in ascending.into_iter().enumerate() {
        highest = highest.max(p_values[at] * (p_values.len() - smaller) as f64);
        corrected[at] = highest.min(1.0);
    }
    corrected
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quartiles_interpolate() {
        assert_eq!([1, 2, 3].map(|quarters| quartile(&[0, 40, 80, 200], quarters)), [30, 60, 110]);
        assert_eq!(median(vec![Nanos::MAX, Nanos::MAX - 2]), Nanos::MAX - 1);
    }

    #[test]
    fn p_values_are_those_of_scipy() {
        let steps = |from: Nanos, count: Nanos| (0..count).map(|n| from + n / 2).collect::<Vec<_>>();
        let cases = [
            (vec![1, 2, 3, 4, 5], vec![6, 7, 8, 9, 10], 0.007_936_507_936_507_936),
            (vec![19, 22, 16, 29, 24], vec![20, 11, 17, 12], 0.111_111_111_111_111_1),
            (vec![1, 2, 2, 3, 5], vec![2, 3, 5, 5, 8], 0.222_222_222_222_222),
            (steps(0, 30), steps(4, 25), 0.024_811_881_543_141),
            (vec![7; 30], vec![7; 30], 1.0),
        ];
        for (base, candidate, expected) in cases {
            let p_value = RankTest::default().run(&base, &candidate).p_value;
            assert!((p_value - expected).abs() < 1e-12, "{base:?} {candidate:?}: {p_value}");
        }
    }

    #[test]
    fn holm_steps_down_and_never_reorders() {
        assert_eq!(corrected(&[0.5, 0.0625, 0.078_125, 0.125]), [0.5, 0.25, 0.25, 0.25]);
    }
}
