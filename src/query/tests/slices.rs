//! The fields of slices, and conditions on a slice as a whole.

use super::*;
use crate::formats::{self, LoadOptions};

/// Two operators launch a kernel each, on a thread named GPU. `copy` waits for both launches.
const TRACE: &str = r#"[
{"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":"GPU"}},
{"ph":"B","name":"conv","pid":1,"tid":1,"ts":0,"args":{"url":"a","n":1}},
{"ph":"X","name":"launch","pid":1,"tid":1,"ts":1,"dur":4},
{"ph":"s","name":"f","id":1,"pid":1,"tid":1,"ts":2}, {"ph":"s","name":"f","id":3,"pid":1,"tid":1,"ts":3},
{"ph":"E","pid":1,"tid":1,"ts":10,"args":{"status":404,"n":2}},
{"ph":"B","name":"add","pid":1,"tid":1,"ts":20,"args":{"url":"b","n":2}},
{"ph":"X","name":"launch","pid":1,"tid":1,"ts":21,"dur":4},
{"ph":"s","name":"f","id":2,"pid":1,"tid":1,"ts":22}, {"ph":"s","name":"f","id":4,"pid":1,"tid":1,"ts":23},
{"ph":"E","pid":1,"tid":1,"ts":30},
{"ph":"X","name":"k1","pid":1,"tid":2,"ts":40,"dur":5}, {"ph":"f","bp":"e","name":"f","id":1,"pid":1,"tid":2,"ts":41},
{"ph":"X","name":"k2","pid":1,"tid":2,"ts":50,"dur":5}, {"ph":"f","bp":"e","name":"f","id":2,"pid":1,"tid":2,"ts":51},
{"ph":"X","name":"copy","pid":1,"tid":2,"ts":60,"dur":5},
{"ph":"f","bp":"e","name":"f","id":3,"pid":1,"tid":2,"ts":61}, {"ph":"f","bp":"e","name":"f","id":4,"pid":1,"tid":2,"ts":62}]"#;

fn trace() -> Trace {
    formats::open_bytes(TRACE.into(), &LoadOptions::default()).unwrap()
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let trace = trace();
    let timeline = trace.timeline();
    for &(text, expected) in cases {
        let query = Query::parse(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        let slices = query.bind_to_slices(&trace, &[]).unwrap().collect(&Progress::default()).unwrap();
        let names: Vec<&str> = slices.iter().map(|id| &*timeline[timeline[id].name].text).collect();
        assert_eq!(names.join(" "), expected, "{text}");
        assert_eq!(Query::parse(&query.to_string()), Ok(query), "{text}");
    }
}

#[test]
fn each_condition_is_decided_for_the_whole_slice() {
    check(&[
        ("Payload.url = a And Payload.status = 404", "conv"),
        ("Not Payload.url = a And ThreadId = 1", "launch add launch"),
        ("Payload.n != 1", "add"),
        ("Payload.n != 3", "conv add"),
        ("Time != 10us And Duration > 5us", "add"),
        ("Not (Opcode = Stop Or ThreadName = gpu)", "launch launch"),
    ]);
}

#[test]
fn parents_and_flows_chain() {
    check(&[
        ("SliceName StartsWith K", "k1 k2"),
        ("Parent = conv", "launch"),
        ("[parent] != conv", "launch"),
        ("FlowSource = launch", "k1 k2 copy"),
        ("flowsource.parent=add", "k2 copy"),
        ("FlowSource.Parent != add", "k1"),
        ("FlowSource.Parent Not Contains d And ThreadName ^= G", "k1"),
        ("Parent.Parent Matches .", ""),
    ]);
    assert_eq!(selected(&Query::parse("SliceName = conv").unwrap(), &trace(), &[]), [0, 4]);
}

#[test]
fn a_chain_is_completed_and_a_slip_gets_a_hint() {
    let trace = trace();
    for (typed, first) in [
        ("flows", "FlowSource"),
        ("FlowSource.p", "FlowSource.Parent"),
        ("a And FlowSource.Parent st", "StartsWith"),
        ("FlowSource.Parent = c", "conv"),
        ("ThreadName ", "Equals"),
        ("ThreadName = ", "GPU"),
    ] {
        assert_eq!(complete(typed, typed.len(), &trace, &[]).items[0].text, first, "{typed}");
    }
    let filter = Query::parse("Parent = cnov Or Cpu = 1").unwrap().bind(&trace, &[]).unwrap();
    assert_eq!(
        filter.notes(),
        [r#"no event's Parent is "cnov"; nearest: "conv""#, "no event in a sample has the field Cpu"]
    );
}
