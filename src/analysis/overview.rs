//! What a trace holds, by provider, and how much of that can be decoded.

use std::cmp::Reverse;
use std::convert::Infallible;

use crate::support::parallel;
use crate::trace::{EventId, Fields, ProviderId, Trace};

pub(crate) struct ProviderCount {
    pub(crate) provider: ProviderId,
    pub(crate) events: u64,
    pub(crate) undecoded: u64,
    /// What would decode most of the undecoded events.
    pub(crate) remedy: Option<&'static str>,
}

/// Those that have events, the busiest first.
pub(crate) fn providers(trace: &Trace) -> Vec<ProviderCount> {
    let empty = |(provider, _)| (ProviderCount { provider, events: 0, undecoded: 0, remedy: None }, 0);
    let mut counts: Vec<(ProviderCount, u64)> = trace.catalog().providers().map(empty).collect();
    for (id, kind) in trace.catalog().kinds() {
        let ((count, most_undecoded), events) =
            (&mut counts[kind.provider.index()], trace.events_of_kind(id));
        count.events += events;
        if kind.undecoded.is_some() {
            count.undecoded += events;
            if events > *most_undecoded {
                (count.remedy, *most_undecoded) = (kind.undecoded, events);
            }
        }
    }
    let mut counts: Vec<_> =
        counts.into_iter().map(|(count, _)| count).filter(|count| count.events > 0).collect();
    counts.sort_by_key(|count| (Reverse(count.events), &trace[count.provider].name));
    counts
}

/// Decodes every payload and pairs every slice, so that the diagnostics are complete.
pub(crate) fn verify(trace: &Trace) {
    let decode = |(): &mut (), piece: std::ops::Range<usize>| {
        let (mut decoder, mut fields) = (trace.decoder(), Fields::default());
        for event in piece.map(EventId::new) {
            fields.clear();
            decoder.fields(event, &mut fields);
        }
    };
    let pieces = parallel::pieces(0..trace.len(), 1 << 15);
    let Ok(()) = parallel::in_order(pieces, || (), decode, |(), ()| Ok::<(), Infallible>(()));
    trace.timeline();
}
