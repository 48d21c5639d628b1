//! The fields that belong to a slice: its duration, its name, and the names of the slices that it leads to.

use foldhash::HashMap;

use super::condition::Condition;
use super::matcher::Folded;
use super::number::Number;
use super::vocabulary::{Field, Step};
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{SliceId, Timeline};

/// Each flow between two slices, as the one that it reaches and the one that it leaves. The earliest
/// comes first.
fn flows(timeline: &Timeline) -> impl DoubleEndedIterator<Item = (SliceId, SliceId)> {
    timeline
        .flows()
        .iter()
        .filter_map(|flow| flow.to.slice.zip(flow.from.slice))
        .filter(|(to, from)| to != from)
}

/// For each slice, whether it meets the condition. Of several flows into a slice, any will do.
pub(super) fn verdicts(
    condition: &Condition,
    timeline: &Timeline,
    progress: &Progress,
) -> Result<Vec<bool>, Cancelled> {
    let (slices, matcher) = (timeline.slices(), &condition.matcher);
    progress.check()?;
    let Field::SliceName(steps) = &condition.field else {
        let accepts = |duration: i64| matcher.accepts_number(Number::Integer(duration.into()));
        return Ok(slices.iter().map(|slice| condition.verdict(slice.duration().map(accepts))).collect());
    };
    let mut buffer = Folded::default();
    let by_name: Vec<bool> =
        timeline.names().iter().map(|it| matcher.accepts_text(buffer.of(&it.text))).collect();
    let mut accepted: Vec<Option<bool>> = slices.iter().map(|it| Some(by_name[it.name.index()])).collect();
    // From the far end of the chain, so that each step is one pass.
    for step in steps.iter().rev() {
        progress.check()?;
        accepted = match step {
            Step::Parent => slices.iter().map(|slice| accepted[slice.parent?.index()]).collect(),
            Step::FlowSource => {
                let mut nearer = vec![None; slices.len()];
                for (to, from) in flows(timeline) {
                    nearer[to.index()] = nearer[to.index()].max(accepted[from.index()]);
                }
                nearer
            }
        };
    }
    Ok(accepted.into_iter().map(|accepted| condition.verdict(accepted)).collect())
}

/// Follows a chain to one slice. Of several flows into a slice, it takes the earliest.
pub(super) struct Chain<'a> {
    timeline: &'a Timeline,
    steps: Vec<Step>,
    sources: HashMap<SliceId, SliceId>,
}

impl<'a> Chain<'a> {
    pub(super) fn new(timeline: &'a Timeline, steps: &[Step]) -> Self {
        let sources = if steps.contains(&Step::FlowSource) {
            flows(timeline).rev().collect()
        } else {
            HashMap::default()
        };
        Self { timeline, steps: steps.to_vec(), sources }
    }

    /// The name of the slice at its end.
    pub(super) fn name_from(&self, start: SliceId) -> Option<&'a str> {
        let end = self.steps.iter().try_fold(start, |slice, step| match step {
            Step::Parent => self.timeline[slice].parent,
            Step::FlowSource => self.sources.get(&slice).copied(),
        })?;
        Some(&self.timeline[self.timeline[end].name].text)
    }

    /// For each name that the chain reaches, from how many slices.
    pub(super) fn names(&self) -> HashMap<&'a str, u64> {
        let mut counts = HashMap::default();
        for name in (0..self.timeline.slices().len()).filter_map(|at| self.name_from(SliceId::new(at))) {
            *counts.entry(name).or_default() += 1;
        }
        counts
    }
}
