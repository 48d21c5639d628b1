//! Runs a query over slices. Each condition is decided for the whole slice, and only then combined.

use std::sync::Arc;

use super::condition::Condition;
use super::plan::{Cost, Plan};
use super::related;
use super::scan::{Payloads, Scan};
use super::vocabulary::Joiner;
use crate::support::parallel;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{SliceId, Trace};

const SLICES_PER_PIECE: usize = 1 << 14;

/// The slices that match a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SliceSet(Vec<bool>);

impl SliceSet {
    /// In order of start.
    pub(crate) fn iter(&self) -> impl Iterator<Item = SliceId> + '_ {
        (0..self.0.len()).map(SliceId::new).filter(|&slice| self.contains(slice))
    }

    pub(crate) fn contains(&self, slice: SliceId) -> bool {
        self.0[slice.index()]
    }
}

pub(super) enum SlicePlan {
    /// Holds if it does for the event that starts the slice, or for the one that ends it.
    EitherEvent(Plan),
    /// The filter's condition on slices of this index.
    Own(usize),
    Not(Box<SlicePlan>),
    Join(Joiner, Vec<SlicePlan>),
}

impl SlicePlan {
    pub(super) fn of(plan: Plan) -> Self {
        if let Plan::OfSlice(index) = plan { Self::Own(index) } else { Self::EitherEvent(plan) }
    }

    pub(super) fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// Puts the cheapest parts first.
    pub(super) fn join(joiner: Joiner, mut parts: Vec<Self>) -> Self {
        parts.sort_by_cached_key(Self::cost);
        Self::Join(joiner, parts)
    }

    fn cost(&self) -> Cost {
        match self {
            Self::EitherEvent(plan) => plan.cost(),
            Self::Own(_) => Cost::AWord,
            Self::Not(inner) => inner.cost(),
            Self::Join(_, parts) => parts.iter().map(Self::cost).max().unwrap_or(Cost::AWord),
        }
    }
}

struct SliceScan<'a> {
    trace: &'a Trace,
    events: Scan<'a>,
    verdicts: Vec<Vec<bool>>,
}

pub(super) fn select(
    plan: &SlicePlan,
    of_slices: &[Arc<Condition>],
    trace: &Trace,
    progress: &Progress,
) -> Result<SliceSet, Cancelled> {
    let timeline = trace.timeline();
    progress.start("filtering", timeline.slices().len() as u64);
    let verdicts = of_slices.iter().map(|condition| related::verdicts(condition, timeline, progress));
    let verdicts = verdicts.collect::<Result<_, _>>()?;
    let scan = SliceScan { trace, events: Scan { trace, of_slices: Vec::new() }, verdicts };
    let mut matches = Vec::with_capacity(timeline.slices().len());
    parallel::in_order(
        parallel::pieces(0..timeline.slices().len(), SLICES_PER_PIECE),
        || [Payloads::new(trace), Payloads::new(trace)],
        |payloads, piece| {
            progress.advance(piece.len() as u64)?;
            Ok(piece.map(|at| scan.holds(plan, SliceId::new(at), payloads)).collect::<Vec<bool>>())
        },
        |_, decided: Result<_, Cancelled>| decided.map(|decided| matches.extend(decided)),
    )?;
    Ok(SliceSet(matches))
}

impl SliceScan<'_> {
    /// With one of `payloads` for each end, so that each event is decoded once.
    fn holds(&self, plan: &SlicePlan, id: SliceId, payloads: &mut [Payloads<'_>; 2]) -> bool {
        match plan {
            SlicePlan::EitherEvent(plan) => {
                let slice = &self.trace.timeline()[id];
                self.events.holds(plan, slice.begin, &mut payloads[0])
                    || slice.own_end().is_some_and(|end| self.events.holds(plan, end, &mut payloads[1]))
            }
            SlicePlan::Own(index) => self.verdicts[*index][id.index()],
            SlicePlan::Not(inner) => !self.holds(inner, id, payloads),
            SlicePlan::Join(Joiner::And, parts) => parts.iter().all(|part| self.holds(part, id, payloads)),
            SlicePlan::Join(Joiner::Or, parts) => parts.iter().any(|part| self.holds(part, id, payloads)),
        }
    }
}
