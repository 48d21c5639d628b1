//! Small traces, written out, through the whole reader.

mod damage;
mod pairing;
mod profilers;
mod stacks;
mod values;

use super::*;
use crate::formats::open_bytes;
use crate::import::{Input, LoadOptions};
use crate::support::progress::Progress;
use crate::trace::testing::stack_of;
use crate::trace::{EventId, Fields, Nanos, Trace};

fn try_open(file: impl AsRef<[u8]>) -> Result<Trace, LoadError> {
    open_bytes(file.as_ref().to_vec(), &LoadOptions::default())
}

fn open(file: impl AsRef<[u8]>) -> Trace {
    try_open(file).unwrap()
}

/// An array of events, each given as `PHASE NAME TS` and then any more members, with `'` for `"`.
fn events(events: &[&str]) -> Trace {
    let write = |event: &&str| {
        let parts: Vec<&str> = event.splitn(4, ' ').collect();
        let more = parts.get(3).unwrap_or(&"");
        format!("{{'pid':1,'tid':1,'ph':'{}','name':'{}','ts':{},{more}}}", parts[0], parts[1], parts[2])
    };
    open(format!("[{}]", events.iter().map(write).collect::<Vec<_>>().join(",")).replace('\'', "\""))
}

fn ids(trace: &Trace) -> impl Iterator<Item = EventId> + use<> {
    (0..trace.len()).map(EventId::new)
}

fn names(trace: &Trace) -> Vec<&str> {
    ids(trace).map(|event| trace[trace.kind_of(event)].name()).collect()
}

/// Name, start and duration, in microseconds.
fn slices(trace: &Trace) -> Vec<(&str, Nanos, Option<Nanos>)> {
    let timeline = trace.timeline();
    let slices = timeline.slices().iter();
    slices
        .map(|it| (&*timeline[it.name].text, it.span.start / 1_000, it.duration().map(|ns| ns / 1_000)))
        .collect()
}

fn payload(trace: &Trace, event: usize) -> String {
    let mut fields = Fields::default();
    trace.decoder().fields(EventId::new(event), &mut fields);
    fields.to_text()
}

fn warnings(trace: &Trace) -> Vec<String> {
    trace.diagnostics().warnings().into_iter().map(|warning| warning.message).collect()
}

fn warning_kinds(trace: &Trace) -> Vec<&'static str> {
    trace.diagnostics().warnings().iter().map(|warning| warning.kind).collect()
}

const A: &str = r#"{"ph":"i","name":"a","ts":1}"#;
const B: &str = r#"{"ph":"i","name":"b","ts":2}"#;

#[test]
fn every_wrapping_gives_the_same_events() {
    let pretty = format!("\u{feff}{{\r\n \"traceEvents\" : [\r\n {A} ,\r\n {B}\r\n ]\r\n}}\r\n");
    let files = [
        format!("[{B},{A}]"),
        format!("[{A},\n{B},\n"),
        format!("[{A},{B},{{}}]"),
        format!("{A}\n\n{B}\n"),
        format!("// by hand\n[{A}, /* {A}, */ {B},] // the end"),
        format!(r#"{{"before":[{A}],"note":"\"traceEvents\":[","traceEvents":[{A},{B}],"after":[{B}],}}"#),
        format!("[{{\"traceEvents\":[{A}]}},[{B}]]"),
        format!(r#"{{"log":"{}","traceEvents":[{A},{B}]}}"#, r"x\\".repeat(40_000)),
        pretty.clone(),
    ];
    let utf16 =
        [u16::to_le_bytes, u16::to_be_bytes].map(|order| pretty.encode_utf16().flat_map(order).collect());
    for (number, file) in files.map(String::into_bytes).into_iter().chain(utf16).enumerate() {
        let trace = open(file);
        assert_eq!((names(&trace), warnings(&trace)), (vec!["a", "b"], vec![]), "file {number}");
    }
    let two_documents = open(format!("{{\"traceEvents\":[{A}]}}\u{feff}{{\"traceEvents\":[{B}]}}"));
    assert_eq!((names(&two_documents), two_documents.parts().len()), (vec!["a", "b"], 2));
}

#[test]
fn other_json_is_refused_and_an_empty_trace_is_not() {
    let long = format!(r#"{{"readme":"{}"}}"#, "x".repeat(100_000));
    for file in [r#"{"name":"app","version":"1.0"}"#, r#"[{"id":1}]"#, r#"{"soil":{"ph":7}}"#, &long] {
        assert!(try_open(file).err().unwrap().to_string().starts_with(OTHER_JSON));
    }
    for file in ["[]", r#"{"traceEvents":[]}"#] {
        assert_eq!(open(file).len(), 0);
    }
}

#[test]
fn metadata_names_and_orders_processes_and_threads() {
    let trace = events(&[
        "i a 5 'pid':'1','tid':1.0",
        "M process_name 0 'args':{'name':'app'}",
        "M process_labels 0 'args':{'labels':'tab'}",
        "M process_sort_index 0 'args':{'sort_index':-2}",
        "M thread_name 0 'args':{'name':'main'}",
        "M thread_sort_index 0 'args':{'sort_index':'3'}",
        "i b 6 'pid':'GPU','tid':null,'cname':'bad'",
    ]);
    let describe = |event| {
        let (process, thread) = (&trace[trace.process_of(event)], &trace[trace.thread_of(event)]);
        format!("{} {} {} {}", process.label(), process.sort_index, thread.label(), thread.sort_index)
    };
    let described: Vec<String> = ids(&trace).map(describe).collect();
    assert_eq!(described, ["app [tab] (1) -2 main (1) 3", "unnamed (GPU) 0 no thread 0"]);
    assert_eq!(trace.span().end, 1_000);
    assert_eq!(trace[trace.kind_of(EventId::new(1))].color.unwrap().to_string(), "#b47d00");
}

#[test]
fn the_envelope_gives_stacks_and_the_clock_and_tells_what_is_not_read() {
    let trace = open(
        r#"{"traceEvents":[{"ph":"P","ts":2,"sf":2},{"ph":"P","ts":3,"stack":["root","leaf"]},
            {"ph":"P","ts":4,"sf":"loop"}],
        "stackFrames":{"1":{"name":"main"},"2":{"name":"draw","category":"ui","parent":1},
            "loop":{"name":"again","parent":"loop"}},
        "beginningOfTime":1000,"samples":[{"sf":[1]},{}],"systemTraceEvents":"tracer: nop"}"#,
    );
    let stacks: Vec<_> = ids(&trace).map(|event| stack_of(&trace, event)).collect();
    assert_eq!(stacks, [vec!["ui!draw", "main"], vec!["leaf", "root"], vec!["again"]]);
    assert_eq!(trace.wall_clock(0), Some(1_002_000));
    assert_eq!(warning_kinds(&trace), ["samples_not_read", "system_trace_not_read"]);
    assert!(warnings(&trace)[0].contains("2 items of \"samples\""));
}

#[test]
fn where_the_pieces_fall_makes_no_difference() {
    let file = format!(
        r#"{{"before":[{A},{A}],"traceEvents":[{{"ph":"X","name":"outer","ts":0,"dur":9,"args":{{"in":[{B},{B}]}}}},
        {A},/* {B},{B}, */{{"ph":"i","name":"{{","ts":3}},{{"ph":"i","na??,{B},{A}],"after":[{B},{B}]}}"#
    );
    for piece_len in 1..=file.len() {
        let trace = open_in_pieces(file.as_bytes(), piece_len).unwrap();
        assert_eq!(names(&trace), ["outer", "a", "a", "b", "{"], "pieces of {piece_len}");
        assert_eq!(warnings(&trace), warnings(&open(&file)));
    }
}

fn open_in_pieces(file: &[u8], piece_len: usize) -> Result<Trace, LoadError> {
    let request = Request { options: &LoadOptions::default(), progress: &Progress::default(), recordings: 1 };
    let file = TraceFile { name: String::new(), path: None, input: Input::memory(file.to_vec()) };
    crate::import::merge(load_in_pieces(file, piece_len, &request)?, Default::default())
}
