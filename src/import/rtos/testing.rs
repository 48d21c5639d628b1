//! A trace as short texts, for the tests of the RTOS formats.

use crate::trace::{EventId, Fields, OsId, Trace, Track};

/// Those of each thread of that name, as in `0 running on 0, 5 delay`, with wakers by name too.
pub(crate) fn states(trace: &Trace, name: &str) -> String {
    let threads = || trace.catalog().threads().map(|(_, thread)| thread);
    let waker = regex::Regex::new(r"by (\d+)").unwrap();
    let name_waker = |found: &regex::Captures<'_>| {
        let thread = threads().find(|thread| thread.tid.to_string() == found[1]).unwrap();
        format!("by {}", thread.name.as_ref().unwrap())
    };
    let of_thread = |tid: &OsId| {
        let states = crate::trace::testing::states(trace, tid.to_string().parse().unwrap());
        waker.replace_all(&states, &name_waker).into_owned()
    };
    let named = threads().filter(|thread| thread.name.as_deref() == Some(name));
    named.map(|thread| of_thread(&thread.tid)).collect::<Vec<_>>().join(" | ")
}

/// Each as `name 3..8 on thread`.
pub(crate) fn slices(trace: &Trace) -> Vec<String> {
    let timeline = trace.timeline();
    let describe = |slice: &crate::trace::Slice| {
        let Track::Thread(thread) = timeline.tracks()[timeline.track_of(slice).index()] else { panic!() };
        let (name, thread) =
            (&timeline.names()[slice.name.index()].text, trace[thread].name.as_ref().unwrap());
        let end = slice.end.map(|_| slice.span.end.to_string()).unwrap_or_default();
        format!("{name} {}..{end} on {thread}", slice.span.start)
    };
    timeline.slices().iter().map(describe).collect()
}

pub(crate) fn counters(trace: &Trace) -> Vec<(&str, Vec<f64>)> {
    let counters = trace.timeline().counters().iter();
    counters.map(|it| (&*it.name, it.samples.iter().map(|sample| sample.1).collect())).collect()
}

/// Of the events of that name.
pub(crate) fn payloads(trace: &Trace, name: &str) -> Vec<String> {
    let events =
        (0..trace.len()).map(EventId::new).filter(|&event| trace[trace.kind_of(event)].name() == name);
    let decode = |event| {
        let mut fields = Fields::default();
        trace.decoder().fields(event, &mut fields);
        fields.to_text()
    };
    events.map(decode).collect()
}
