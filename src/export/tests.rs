//! Exports traces, reads them back, and compares.

use proptest::prelude::*;
use serde_json::json;

use super::{Excerpt, chrome, perfetto};
use crate::analysis::summary;
use crate::demo::Scenario;
use crate::formats::{self, LoadOptions};
use crate::support::progress::Progress;
use crate::support::testing::seeded;
use crate::trace::testing::TestTrace;
use crate::trace::{EventId, EventSet, Fields, Nanos, OsId, Role, Slice, SliceId, Trace, Track, Value};

type Writer = fn(&Excerpt<'_>, &mut (dyn std::io::Write + Send), &Progress) -> std::io::Result<()>;
const WRITERS: [Writer; 2] = [chrome::write, perfetto::write];

fn open(bytes: Vec<u8>) -> Trace {
    formats::open_bytes(bytes, &LoadOptions::default()).unwrap()
}

fn open_json(events: impl serde::Serialize) -> Trace {
    open(serde_json::to_vec(&events).unwrap())
}

fn reopened(trace: &Trace, events: &EventSet, write: Writer) -> Trace {
    let mut bytes = Vec::new();
    write(&Excerpt::new(trace, events.clone()), &mut bytes, &Progress::default()).unwrap();
    open(bytes)
}

fn round_trips(trace: &Trace) -> [Trace; 2] {
    WRITERS.map(|write| reopened(trace, &EventSet::all(trace.len()), write))
}

/// Start, duration, name, provider, pid and tid.
type Facts = (Nanos, Option<Nanos>, String, String, OsId, OsId);

fn facts(trace: &Trace, slice: &Slice) -> Facts {
    let (name, thread) = (&trace.timeline()[slice.name], &trace[trace.thread_of(slice.begin)]);
    let (provider, pid) = (trace[name.provider].name.clone(), trace[thread.process].pid.clone());
    (slice.span.start, slice.duration(), name.text.to_string(), provider, pid, thread.tid.clone())
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort();
    items
}

fn slices(trace: &Trace) -> Vec<Facts> {
    sorted(trace.timeline().slices().iter().map(|slice| facts(trace, slice)))
}

fn nested_slices(trace: &Trace) -> Vec<(Facts, u32, Nanos)> {
    sorted(trace.timeline().slices().iter().map(|slice| (facts(trace, slice), slice.depth, slice.self_ns)))
}

fn payloads(trace: &Trace) -> Vec<(Nanos, String)> {
    sorted((0..trace.len()).map(EventId::new).map(|event| {
        let mut fields = Fields::default();
        trace.decoder().fields(event, &mut fields);
        (trace.time(event), serde_json::to_string(&fields).unwrap())
    }))
}

/// Few times, names and ids, so that slices often touch, cross, repeat and stay open.
fn any_entries(phases: &'static [&str]) -> impl Strategy<Value = Vec<serde_json::Value>> {
    let entry = (prop::sample::select(phases), 0..12, 0..6, 0..2, 0..2, 0..3, 0..2);
    prop::collection::vec(entry, 1..30).prop_map(|entries| {
        let entries = entries.into_iter().map(|(phase, time, duration, name, category, thread, id)| {
            json!({
                "ph": phase, "ts": f64::from(time) * 0.333, "dur": f64::from(duration) * 0.333,
                "name": format!("n{name}"), "cat": format!("c{category}"),
                "pid": 10 + thread / 2, "tid": 20 + thread, "id": id,
            })
        });
        entries.collect()
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_part_of_any_trace_reopens_with_the_same_slices(
        entries in any_entries(&["B", "E", "X", "b", "e", "n", "i", "s", "f"]),
        mask in prop_oneof![Just(u64::MAX), any::<u64>()],
    ) {
        let trace = open_json(entries);
        let events: EventSet = (0..trace.len()).filter(|at| mask >> at & 1 == 1).map(EventId::new).collect();
        let kept = trace.timeline().slices().iter().filter(|slice| summary::matches(slice, &events));
        let expected = sorted(kept.map(|slice| facts(&trace, slice)));
        for write in WRITERS {
            prop_assert_eq!(&slices(&reopened(&trace, &events, write)), &expected);
        }
    }

    #[test]
    fn chrome_keeps_the_nesting_of_slices_that_cross(entries in any_entries(&["X"])) {
        let trace = open_json(entries);
        prop_assert_eq!(nested_slices(&round_trips(&trace)[0]), nested_slices(&trace));
    }
}

#[test]
fn the_demo_reopens_with_its_nesting_and_every_event() {
    let trace = open(Scenario::default().to_bytes());
    for again in round_trips(&trace) {
        assert_eq!(nested_slices(&again), nested_slices(&trace));
        // Both have the samples as well, and Perfetto the schedule.
        let is_own = |&event: &EventId| {
            let kind = &again[again.kind_of(event)];
            kind.role != Role::Scheduling && again[kind.provider].name != "samples"
        };
        let times = (0..again.len()).map(EventId::new).filter(is_own).map(|event| again.time(event));
        assert_eq!(times.collect::<Vec<_>>(), trace.events().times);
    }
}

#[test]
fn a_slice_of_no_length_stays_on_its_side_of_an_end() {
    let mut test = TestTrace::default();
    test.begin(0, "outer").begin(5, "inside").end(5, "inside").end(5, "outer");
    test.begin(5, "outside").end(5, "outside");
    let trace = test.build();
    for again in round_trips(&trace) {
        assert_eq!(nested_slices(&again), nested_slices(&trace));
    }
}

#[test]
fn payloads_of_every_type_reopen() {
    let args = json!({"a": [1, -2, {"b": "x"}], "c": 0.5, "d": true, "e": "é\"\n", "g": u64::MAX});
    let trace = open_json(json!([
        {"ph": "B", "name": "work", "ts": 0, "pid": 1, "tid": 2, "args": args},
        {"ph": "i", "name": "note", "ts": 1, "pid": 1, "tid": 2, "args": {"h": 0}},
        {"ph": "E", "name": "work", "ts": 2, "pid": 1, "tid": 2, "args": {"result": 3}},
    ]));
    for again in round_trips(&trace) {
        assert_eq!(payloads(&again), payloads(&trace));
    }
}

#[test]
fn perfetto_has_nulls_and_empty_values_as_json_text() {
    let trace =
        open_json(json!([{"ph": "i", "name": "note", "ts": 0, "args": {"a": null, "b": [], "c": {}}}]));
    let [chrome, perfetto] = round_trips(&trace).map(|again| payloads(&again).remove(0).1);
    assert_eq!(chrome, r#"{"a":null,"b":[],"c":{}}"#);
    assert_eq!(perfetto, r#"{"a":"null","b":"[]","c":"{}"}"#);
}

#[test]
fn a_crossing_slice_keeps_the_payloads_of_both_its_events() {
    let mut test = TestTrace::default();
    test.begin(0, "a")
        .begin(1, "b")
        .field("n", Value::Int(1))
        .end(2, "a")
        .end(3, "b")
        .field("n", Value::Int(2));
    let [chrome, _] = round_trips(&test.build());
    assert_eq!(payloads(&chrome)[1], (1, r#"{"n":1,"end_n":2}"#.to_owned()));
}

#[test]
fn names_counters_async_tracks_and_flows_reopen() {
    let trace = open_json(json!([
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "app"}},
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": 2, "args": {"name": "main"}},
        {"ph": "X", "name": "post", "ts": 0, "dur": 2, "pid": 1, "tid": 2},
        {"ph": "s", "name": "task", "id": 1, "ts": 1, "pid": 1, "tid": 2},
        {"ph": "f", "name": "task", "id": 1, "ts": 3, "pid": 1, "tid": 3},
        {"ph": "X", "name": "run", "ts": 4, "dur": 2, "pid": 1, "tid": 3},
        {"ph": "C", "name": "heap", "ts": 5, "pid": 1, "args": {"used": 1.5, "free": 7}},
        {"ph": "b", "name": "fetch", "id": 9, "ts": 1, "pid": 1, "tid": 2},
        {"ph": "e", "name": "fetch", "id": 9, "ts": 8, "pid": 1, "tid": 3},
    ]));
    for again in round_trips(&trace) {
        let timeline = again.timeline();
        let thread = &again[again.thread_of(timeline.slices()[0].begin)];
        assert_eq!([again[thread.process].label(), thread.label()], ["app (1)", "main (2)"]);
        let counters = sorted(timeline.counters().iter().map(|it| (&*it.name, it.samples[0].1.to_string())));
        assert_eq!(counters, [("heap free", "7".to_owned()), ("heap used", "1.5".to_owned())]);
        let name = |id: Option<SliceId>| &*timeline[timeline[id.unwrap()].name].text;
        let flows: Vec<_> =
            timeline.flows().iter().map(|it| [name(it.from.slice), name(it.to.slice)]).collect();
        assert_eq!(flows, [["post", "run"]]);
        let track = &timeline.tracks()[timeline.track_of(&timeline.slices()[1]).index()];
        assert_eq!(track, &Track::Named(thread.process, "fetch".into()));
    }
}

#[test]
fn processes_with_one_pid_stay_apart() {
    let mut test = TestTrace::default();
    test.process(8, "first.exe", None);
    test.complete(0, "work", 5);
    test.process(8, "second.exe", Some(10));
    test.complete(10, "work", 5);
    let owners = round_trips(&test.build()).map(|again| {
        let slices = again.timeline().slices().iter();
        slices.map(|slice| again[again.process_of(slice.begin)].label()).collect::<Vec<_>>()
    });
    assert_eq!(owners[0], ["first.exe (8)", "second.exe [pid 8] (2000000001)"]);
    assert_eq!(owners[1], ["first.exe (8)", "second.exe (8)"]);
}

#[test]
fn the_latest_time_keeps_its_nanoseconds() {
    let mut test = TestTrace::default();
    test.instant(0, "start").complete(Nanos::MAX - 1001, "late", 1001);
    let trace = test.build();
    for again in round_trips(&trace) {
        assert_eq!(slices(&again), slices(&trace));
    }
}
