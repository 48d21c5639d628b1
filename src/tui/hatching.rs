//! Which rows of a Gantt the scope leaves out. They stay, hatched, because the scope is chosen from them.

use std::sync::Arc;

use super::jobs::{AsyncValue, ByAddress, Task};
use super::state::{TabScope, TabState};
use crate::analysis::extent::Extent;
use crate::analysis::window::Window;
use crate::trace::{EventSet, Span, Trace};

/// `Chart` is what the rows are taken from.
pub(super) struct Hatching<Chart>(AsyncValue<Key<Chart>, Vec<bool>>);

type Key<Chart> = (ByAddress<Chart>, TabScope, Option<ByAddress<EventSet>>);

impl<Chart> Default for Hatching<Chart> {
    fn default() -> Self {
        Self(AsyncValue::default())
    }
}

impl<Chart: Send + Sync + 'static> Hatching<Chart> {
    pub(super) fn update(
        &mut self,
        state: &TabState,
        chart: &Arc<Chart>,
        windows: impl FnOnce(&Chart) -> Vec<Arc<Window>> + Send + 'static,
    ) {
        let Some(found) = state.matches.all() else { return };
        let scope = state.scope_without_typed_query(|_| true);
        let matching = (state.matches.has_query() || scope.thread().is_some()).then_some(&found.events);
        self.0.request(
            (ByAddress::of(chart), scope, matching.map(ByAddress::of)),
            &state.jobs,
            |(_, scope, _)| {
                let (chart, scope, matching) = (Arc::clone(chart), scope.clone(), matching.cloned());
                move |task: &Task<_>| {
                    if matching.is_none() && scope.range.is_none() {
                        return Ok(Vec::new());
                    }
                    let range = scope.range.unwrap_or(Span::new(0, i64::MAX));
                    let is_hatched = |window: Arc<Window>| {
                        task.progress.check()?;
                        Ok(!overlaps(&scope.trace, &window, range, &scope.scope.extent, matching.as_deref()))
                    };
                    windows(&chart).into_iter().map(is_hatched).collect()
                }
            },
        );
    }

    pub(super) fn is_hatched(&self, row: usize) -> bool {
        self.0.latest().is_some_and(|rows| rows.get(row) == Some(&true))
    }
}

/// Whether some of a window lies in `range` and, if there is a query or a thread, holds one of its events.
fn overlaps(
    trace: &Trace,
    window: &Window,
    range: Span,
    extent: &Extent,
    matching: Option<&EventSet>,
) -> bool {
    // A phase that ends where the range starts is not in it.
    let mut parts = window.spans.within(range).filter(|part| part.duration() > 0 || range.duration() == 0);
    let Some(matching) = matching else { return parts.next().is_some() };
    parts.flat_map(|part| matching.iter_in(trace.events_in(part))).any(|event| {
        (window.with_other_processes || trace.process_of(event) == window.process)
            && (extent.threads.is_none() || extent.has_thread(trace, trace.thread_of(event)))
    })
}
