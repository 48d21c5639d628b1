//! Samples in the envelope, and V8's profiles.

use super::*;
use crate::support::fuzz::fuzz;
use crate::trace::testing::{exercise, folded_samples};

const SAMPLES: &str = r#"{"traceEvents":[{"ph":"i","pid":1,"tid":7,"ts":10},{"ph":"P","pid":1,"tid":7,"ts":11,"sf":1}],
    "samples":[{"tid":7,"ts":12,"sf":2,"weight":1}, {"tid":8,"ts":15,"sf":"9"} ],
    "stackFrames":{"2":{"name":"draw","category":"ui","parent":"1"},"1":{"name":"main"}}}"#;

const CHUNKS: &str = r#"[{"ph":"i","ts":90},
    {"ph":"P","name":"Profile","pid":1,"tid":5,"id":"0x1","ts":101,"args":{"data":{"startTime":100}}},
    {"ph":"P","name":"Profile","pid":2,"tid":6,"id":"0x1","ts":102,"args":{}},
    {"ph":"P","name":"ProfileChunk","pid":1,"tid":9,"id":"0x1","ts":200,"args":{"data":{"cpuProfile":{"nodes":[
        {"id":1,"callFrame":{"functionName":"(root)"}},{"id":2,"parent":1,"callFrame":{"functionName":"main"}}],
        "samples":[2]},"timeDeltas":[10]}}},
    {"ph":"P","name":"ProfileChunk","pid":2,"tid":9,"id":"0x1","ts":201,"args":{"data":{"cpuProfile":{"nodes":[
        {"id":2,"callFrame":{"functionName":"other"}}],"samples":[2]},"timeDeltas":[1]}}},
    {"ph":"P","name":"ProfileChunk","pid":1,"tid":9,"id":"0x1","ts":300,"args":{"data":{"cpuProfile":{"nodes":[
        {"id":3,"parent":2,"callFrame":{"functionName":""}}],"samples":[3,2]},"timeDeltas":[20,-5]}}}]"#;

#[test]
fn the_envelopes_samples_are_events_and_find_their_threads() {
    let trace = open(SAMPLES);
    assert_eq!(folded_samples(&trace), ["1000 7 main", "2000 7 main;draw", "5000 8 frame 9"]);
    assert_eq!((trace.len(), trace.catalog().threads().len(), warnings(&trace)), (4, 2, vec![]));
    let trace = open(SAMPLES.replace(r#""weight":1}"#, r#""name":"cycles"}, {"ts":13}, 7"#));
    assert_eq!((trace[trace.kind_of(EventId::new(2))].name(), trace.len()), ("cycles", 4));
    assert_eq!(warning_kinds(&trace), ["samples_not_read"]);
}

#[test]
fn chunks_add_to_the_profile_of_their_process_and_id() {
    let expected = ["13000 6 other", "20000 5 main", "35000 5 main", "40000 5 main;(anonymous)"];
    assert_eq!(folded_samples(&open(CHUNKS)), expected);
}

#[test]
fn each_document_keeps_its_own_samples() {
    let samples = folded_samples(&open(format!("{SAMPLES}{SAMPLES}")));
    assert_eq!(samples[2..4], ["2000 7 main;draw"; 2]);
    let trace = open(format!("{SAMPLES}{SAMPLES}"));
    let threads: Vec<_> =
        trace.stacks().other_samples(crate::trace::Span::at(2_000)).iter().map(|it| it.thread).collect();
    assert_ne!(threads[0], threads[1]);
}

#[test]
fn a_stack_past_the_limit_keeps_its_innermost_frame() {
    let trace = events(&[&format!("i a 0 'stack':[{}'leaf']", "'f',".repeat(10_005))]);
    let stack = stack_of(&trace, EventId::new(0));
    assert_eq!((stack.len(), &*stack[0], warning_kinds(&trace)), (10_000, "leaf", vec!["stack_too_deep"]));
}

#[test]
fn fuzz_chrome_stacks() {
    fuzz("chrome_stacks", &[SAMPLES, CHUNKS], &["\"parent\":2,", "{},", "1,", "[", "]"], |file| {
        if let Ok(trace) = try_open(file) {
            exercise(&trace);
        }
    });
}
