//! Files that are cut, damaged or past a limit.

use super::*;
use crate::formats::chrome::json::MAX_DEPTH;
use crate::support::fuzz::fuzz;
use crate::trace::Span;
use crate::trace::testing::exercise;

#[test]
fn a_cut_at_any_byte_keeps_the_whole_events_and_warns() {
    let file = format!(r#"{{"traceEvents":[{A},{B}],"more":{{"a":["b",1]}}}}"#);
    for len in file.find(A).unwrap()..file.len() {
        let (cut, trace) = (&file[..len], open(&file[..len]));
        assert_eq!(trace.len(), [A, B].iter().filter(|event| cut.contains(**event)).count(), "{cut}");
        assert_eq!(warning_kinds(&trace), ["cut_short"], "{cut}");
    }
}

#[test]
fn reading_goes_on_at_the_next_event_after_damage() {
    let zeros = format!(r#"{{"ph":"i","name":"lo{}st","ts":1}},"#, "\0".repeat(50));
    for damage in [&zeros, r#"{"ph":"i","na"#, r#"{"ph":"i","args":{"list":["#, "\u{1}?? {\"x\":1},", "/* "] {
        let trace = open(format!("[{A},{damage}{B},"));
        assert_eq!(
            (names(&trace), trace.gaps().spans()),
            (vec!["a", "b"], &[Span::new(0, 1_000)][..]),
            "{damage}"
        );
        assert_eq!(warning_kinds(&trace), ["json_damaged"], "{damage}");
    }
    let trace = open(format!("[{A},{zeros}{B}]"));
    assert_eq!(
        warnings(&trace),
        [format!("the JSON is damaged; {} bytes skipped at byte 30 (line 1, column 51)", zeros.len())]
    );
}

#[test]
fn a_cut_in_a_file_that_is_out_of_order_may_have_lost_events_of_earlier_times() {
    let cut = |times: [u32; 4]| {
        open(format!("[{}{{", times.map(|ts| format!(r#"{{"ph":"i","ts":{ts}}},"#)).concat()))
    };
    assert_eq!(cut([0, 5, 7, 9]).gaps().spans(), [Span::at(9_000)]);
    assert_eq!(cut([0, 5, 9, 7]).gaps().spans(), [Span::new(5_000, 9_000)]);
}

#[test]
fn nesting_past_the_limit_costs_one_event() {
    let nested = |depth: usize| {
        let (open, close) = ("[".repeat(depth - 1), "]".repeat(depth - 1));
        format!(r#"[{A},{{"ph":"i","name":"deep","ts":1,"args":{open}{close}}},{B}]"#)
    };
    let trace = open(nested(MAX_DEPTH));
    exercise(&trace);
    assert_eq!(names(&trace), ["a", "deep", "b"]);
    for depth in [MAX_DEPTH + 1, 100_000] {
        let trace = open(nested(depth));
        assert_eq!(names(&trace), ["a", "b"]);
        assert!(warnings(&trace)[0].contains("the limit of 256"));
    }
}

#[test]
fn flawed_events_are_counted() {
    let trace =
        open(format!(r#"[{B},{{"ph":"B","name":"when"}},{{"ph":"?","name":"what","ts":3}},{{"ts":4}}]"#));
    assert_eq!((names(&trace), trace.span().end), (vec!["b", "when", "what"], 1_000));
    assert_eq!(warning_kinds(&trace), ["no_time", "not_an_event", "unknown_phase"]);
}

#[test]
fn a_file_that_shrinks_while_open_loses_only_payloads() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, r#"[{"ph":"i","ts":1,"args":{"a":1}}]"#).unwrap();
    let trace = crate::formats::open(file.path(), &LoadOptions::default(), &Progress::default()).unwrap();
    file.as_file().set_len(5).unwrap();
    assert_eq!((payload(&trace, 0), warning_kinds(&trace)), (String::new(), vec!["unreadable_payload"]));
}

#[test]
fn fuzz_chrome_json() {
    let events = r#"{"ph":"B","name":"a\u00e9\ud83d\ude00","cat":"c","pid":1,"tid":"t","ts":1.5,"sf":1},
        {"ph":"X","name":"x","ts":"2","dur":3e1,"bind_id":1,"flow_out":true,"args":{"a":[1,{"b":NaN}]}},
        {"ph":"E","pid":1,"tid":"t","ts":4}, /* note */ {"ph":"C","name":"n","ts":5,"args":{"v":"1"}},
        {"ph":"b","name":"w","id2":{"local":"0x1"},"ts":6},{"ph":"e","id2":{"local":1},"ts":7},
        {"ph":"s","id":1,"ts":3},{"ph":"f","id":1,"ts":8,"stack":["m"],"cname":"good"},
        {"ph":"M","name":"thread_sort_index","pid":1,"tid":2,"args":{"sort_index":1}}"#;
    let envelope = format!(
        r#"{{"beginningOfTime":1,"traceEvents":[{events}],"stackFrames":{{"1":{{"name":"f","parent":1}}}}}}"#
    );
    let utf16 = envelope.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let samples = [format!("[{events}").into_bytes(), events.into(), envelope.into(), utf16];
    let words = ["{", "}", "[", "]", "\"", "\\", "\\u", ",", ":", "/*", "//", "e9", "\"traceEvents\":[", A];
    fuzz("chrome", &samples, &words, |file| {
        let load = |piece_len| open_in_pieces(file, piece_len);
        let outcome = |trace: Trace| (trace.events().locators.clone(), warnings(&trace));
        assert_eq!(load(97).map(outcome).ok(), load(PIECE_LEN).map(outcome).ok());
        if let Ok(trace) = try_open(file) {
            exercise(&trace);
        }
    });
}
