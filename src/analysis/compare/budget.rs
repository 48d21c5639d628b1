//! Limits on a comparison, for CI.
//!
//! A budget uses only the medians, whatever the verdict: too few runs must not let a change pass.

use std::fmt;
use std::str::FromStr;

use super::{By, Change};
use crate::support::text::{equal_ignoring_case, nearest};
use crate::support::units::{self, duration, exact_duration, signed_duration};
use crate::trace::Nanos;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Budget {
    name: String,
    limit: Limit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Limit {
    GrowthPercent(f64),
    Growth(Nanos),
    Ceiling(Nanos),
}

#[derive(Debug, thiserror::Error)]
#[error("write NAME=5% or NAME=+20ms to limit growth, or NAME=400ms to limit the candidate's median")]
pub(crate) struct MalformedBudget;

impl FromStr for Budget {
    type Err = MalformedBudget;

    fn from_str(text: &str) -> Result<Self, MalformedBudget> {
        let (name, limit) = text.rsplit_once('=').ok_or(MalformedBudget)?;
        let limit = Limit::parse(limit.trim()).filter(|_| !name.trim().is_empty()).ok_or(MalformedBudget)?;
        Ok(Self { name: name.trim().to_owned(), limit })
    }
}

impl Limit {
    fn parse(text: &str) -> Option<Self> {
        if text.starts_with('-') {
            return None;
        }
        match text.strip_suffix('%') {
            Some(number) => {
                number.trim().parse().ok().filter(|it: &f64| it.is_finite()).map(Self::GrowthPercent)
            }
            None if text.starts_with('+') => units::parse_duration(text).map(Self::Growth),
            None => units::parse_duration(text).map(Self::Ceiling),
        }
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.limit {
            Limit::GrowthPercent(percent) => write!(f, "{}={percent}%", self.name),
            Limit::Growth(nanos) => write!(f, "{}=+{}", self.name, exact_duration(nanos)),
            Limit::Ceiling(nanos) => write!(f, "{}={}", self.name, exact_duration(nanos)),
        }
    }
}

impl Budget {
    pub(crate) fn covers(&self, change: &Change) -> bool {
        equal_ignoring_case(&self.name, change.name.trim())
    }

    /// Why the comparison breaks it, if it does. `attempts` counts each side's launches, finished or
    /// not. A name that is both a region's and a slice's is judged as both.
    pub(crate) fn breach(&self, changes: &[Change], attempts: [usize; 2]) -> Option<String> {
        if changes.iter().any(|change| self.covers(change)) {
            return changes.iter().find_map(|change| self.breach_in(change, attempts));
        }
        let near = nearest(&self.name, changes.iter().map(|change| change.name.as_str()), 3);
        let hint = if near.is_empty() { String::new() } else { format!(" (nearest: {})", near.join(", ")) };
        Some(format!("neither side has a time for {:?}{hint}", self.name))
    }

    /// Why this one row breaks it, if it does.
    pub(crate) fn breach_in(&self, change: &Change, attempts: [usize; 2]) -> Option<String> {
        let (base, candidate) = match (change.base, change.candidate) {
            _ if !self.covers(change) => return None,
            (Some(base), Some(candidate))
                if change.by != By::Slice && candidate.runs * attempts[0] < base.runs * attempts[1] =>
            {
                let (lacking, all) = (attempts[1] - candidate.runs, attempts[1]);
                return Some(format!("it is missing from {lacking} of the candidate's {all} launches"));
            }
            (Some(base), Some(candidate)) => (base.median, candidate.median),
            (None, _) => return Some("it is missing from the base".to_owned()),
            (_, None) => return Some("it is missing from the candidate".to_owned()),
        };
        let growth = candidate - base;
        let is_over = match self.limit {
            Limit::GrowthPercent(percent) => growth as f64 * 100.0 > percent * base.abs() as f64,
            Limit::Growth(most) => growth > most,
            Limit::Ceiling(most) => candidate > most,
        };
        is_over.then(|| {
            let growth = change.delta_percent.map_or(signed_duration(growth), |it| format!("{it:+.1}%"));
            format!("the median went from {} to {} ({growth})", duration(base), duration(candidate))
        })
    }
}
