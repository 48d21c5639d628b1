//! What a trace holds, by provider, and how much of that can be decoded.

use std::cmp::Reverse;
use std::convert::Infallible;

use crate::support::{parallel, units};
use crate::trace::{EventId, Fields, OsId, Process, ProcessId, ProviderId, Trace};

pub(crate) struct ProviderCount {
    pub(crate) provider: ProviderId,
    pub(crate) events: u64,
    pub(crate) undecoded: u64,
    /// What would decode most of the undecoded events.
    pub(crate) remedy: Option<&'static str>,
}

/// All but an unused placeholder for events that name no process.
pub(crate) fn processes(trace: &Trace) -> impl Iterator<Item = (ProcessId, &Process)> {
    let is_used = |id| trace.events_of_process(id) > 0;
    trace
        .catalog()
        .processes()
        .filter(move |&(id, it)| it.pid != OsId::Unknown || it.name.is_some() || is_used(id))
}

/// The trace in a few lines for people, as name and value.
pub(crate) fn facts(trace: &Trace) -> Vec<(&str, String)> {
    let mut facts = vec![
        ("format", trace.format().to_owned()),
        ("events", units::count(trace.len() as u64)),
        ("span", units::duration(trace.span().duration())),
        ("processes", units::count(processes(trace).count() as u64)),
        ("lost events", units::count(trace.lost_events())),
        ("undecoded events", units::count(providers(trace).iter().map(|count| count.undecoded).sum())),
    ];
    facts.extend(trace.wall_clock(0).and_then(units::utc).map(|time| ("started", time)));
    facts.extend((trace.files().len() > 1).then(|| ("files", units::count(trace.files().len() as u64))));
    facts.extend(trace.facts().iter().map(|(name, value)| (name.as_str(), value.clone())));
    facts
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
