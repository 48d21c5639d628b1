//! A bounded look at a trace's payloads, for suggestions.
//!
//! Events of one kind mostly have the same fields, and the rare kinds are often the wanted ones. So
//! the sample has the first event of each kind, and then more of each from later parts of the trace.

use std::collections::BTreeSet;

use super::vocabulary::CPU_KEY;
use crate::support::parallel::pieces;
use crate::trace::{Children, EventId, Fields, Trace, Value};

const MAX_SAMPLED_EVENTS: usize = 2_000;
const PARTS: usize = 16;
/// Of each part, only this many are looked at for their kind.
const MAX_EVENTS_PER_PART: usize = 1_000_000;
const MAX_PATHS: usize = 10_000;

/// Decodes the sample, in time order.
pub(super) fn for_each_payload(trace: &Trace, visit: impl FnMut(&Fields)) {
    trace.for_each_payload(&sampled_events(trace), visit);
}

/// The CPUs that the sample was written on.
pub(super) fn cpus(trace: &Trace) -> BTreeSet<i128> {
    let (mut decoder, mut context) = (trace.decoder(), Fields::default());
    let cpu = |event| {
        context.clear();
        decoder.context(event, &mut context);
        context.get(CPU_KEY)?.as_integer()
    };
    sampled_events(trace).into_iter().filter_map(cpu).collect()
}

fn sampled_events(trace: &Trace) -> Vec<EventId> {
    const NEVER: u8 = u8::MAX;
    let mut last_seen_in = vec![NEVER; trace.catalog().kinds().len()];
    let (mut firsts, mut repeats) = (Vec::new(), Vec::new());
    for (part, events) in (0..).zip(pieces(0..trace.len(), trace.len().div_ceil(PARTS).max(1))) {
        let kinds = trace.events().kinds[events.clone()].iter().take(MAX_EVENTS_PER_PART);
        for (index, kind) in events.zip(kinds) {
            let last = &mut last_seen_in[kind.index()];
            if *last != part {
                let list = if std::mem::replace(last, part) == NEVER { &mut firsts } else { &mut repeats };
                list.push(EventId::new(index));
            }
        }
    }
    let mut sample = thinned(firsts, MAX_SAMPLED_EVENTS);
    sample.extend(thinned(repeats, MAX_SAMPLED_EVENTS - sample.len()));
    sample.sort_unstable();
    sample
}

/// At most `most` of them, evenly spread.
fn thinned(events: Vec<EventId>, most: usize) -> Vec<EventId> {
    let step = events.len().div_ceil(most.max(1)).max(1);
    events.into_iter().step_by(step).take(most).collect()
}

/// What may follow `Payload.`, in order.
pub(super) fn payload_fields(trace: &Trace) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    for_each_payload(trace, |fields| add_paths(fields.iter(), "", &mut paths));
    paths
}

fn add_paths(fields: Children<'_>, prefix: &str, paths: &mut BTreeSet<String>) {
    for field in fields.filter(|field| !field.name.is_empty()) {
        if paths.len() >= MAX_PATHS {
            return;
        }
        let path = format!("{prefix}{}", field.name);
        if let Value::Struct(members) = field.value {
            add_paths(members, &format!("{path}."), paths);
        }
        paths.insert(path);
    }
}
