//! Which functions the time or the events of a scope belong to.
//!
//! `CallTree::build` weighs stacks and merges them by function. The tree holds its own names, and the
//! function table, callers, callees and folded stacks all follow from it without the trace.

mod functions;
mod sampled_time;
#[cfg(test)]
mod tests;
mod tree;
mod weigh;

pub(crate) use self::functions::{FunctionRow, Relation};
pub(crate) use self::sampled_time::SampledTime;
pub(crate) use self::tree::CallTree;
use super::extent::Extent;
use super::scope::{InScope, Scope, ScopeError};
use crate::query::{NamedRegion, Query};
use crate::support::progress::Progress;
use crate::support::units;
use crate::trace::{EventSet, Nanos, Role, Trace};

/// What a stack counts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Weight {
    Samples,
    /// A slice's self time, with the slices around it as its stack.
    Slices,
    Events,
}

impl Weight {
    /// Samples, unless the trace has none or a query's `matches` are of other events with stacks.
    pub(crate) fn best(trace: &Trace, matches: Option<&EventSet>) -> Self {
        let stacks = trace.stacks();
        let is_sample = |event| trace[trace.kind_of(event)].role == Role::Sample;
        match matches {
            Some(events) if events.iter().any(is_sample) => Self::Samples,
            Some(events) if events.iter().any(|event| stacks.of_event(event).is_some()) => Self::Events,
            Some(_) if stacks.any_event_has_one() => Self::Events,
            None if stacks.has_samples(trace) => Self::Samples,
            None if stacks.any_event_has_one() => Self::Events,
            _ => Self::Slices,
        }
    }

    /// `StackRequest::matches` for a query. A slice stands there as the event that begins it.
    pub(crate) fn matches(
        self,
        trace: &Trace,
        query: &Query,
        regions: &[NamedRegion],
        progress: &Progress,
    ) -> Result<Option<InScope<EventSet>>, ScopeError> {
        let anywhere = Scope { extent: Extent::default(), query: query.clone() };
        Ok(match self {
            _ if query.is_empty() => None,
            Self::Samples | Self::Events => Some(anywhere.events(trace, regions, progress)?),
            Self::Slices => {
                let InScope { rows, notes } = anywhere.slices(trace, regions, progress)?;
                Some(InScope { rows: rows.into_iter().map(|id| trace.timeline()[id].begin).collect(), notes })
            }
        })
    }

    /// As in `12 samples`.
    pub(crate) fn describe(self, amount: u64) -> String {
        match self {
            Self::Samples => units::counted(amount, "sample"),
            Self::Events => units::counted(amount, "event"),
            Self::Slices => format!("{} in slices", units::duration(amount.try_into().unwrap_or(Nanos::MAX))),
        }
    }

    pub(crate) fn unit(self) -> &'static str {
        match self {
            Self::Samples => "samples",
            Self::Slices => "ns",
            Self::Events => "events",
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct StackRequest<'a> {
    pub(crate) weight: Weight,
    /// If it names no process and no thread, the idle threads are left out.
    pub(crate) extent: &'a Extent,
    /// Only these events count, and the samples and slices that they are: see `Weight::matches`.
    pub(crate) matches: Option<&'a EventSet>,
    /// Whether inlined functions are frames of their own.
    pub(crate) inlines: bool,
}
