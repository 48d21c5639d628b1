//! JSON as profilers really write it.

use super::*;

fn kinds(trace: &Trace) -> Vec<(&'static str, u64)> {
    trace.diagnostics().warnings().iter().map(|warning| (warning.kind, warning.count)).collect()
}

/// Each event's name and payload.
fn shown(trace: &Trace) -> Vec<String> {
    let show = |event| {
        let mut fields = Fields::default();
        trace.decoder().fields(event, &mut fields);
        format!("{} {}", trace[trace.kind_of(event)].base_name(), fields.to_text())
    };
    (0..trace.len()).map(EventId::new).map(show).collect()
}

/// Each slice's start, length, self time and depth; times in microseconds.
fn spans(trace: &Trace) -> Vec<(Nanos, Nanos, Nanos, u32)> {
    let slices = trace.timeline().slices().iter();
    slices
        .map(|it| (it.span.start / 1_000, it.span.duration() / 1_000, it.self_ns / 1_000, it.depth))
        .collect()
}

#[test]
fn a_string_with_an_escape_that_json_lacks_stays_as_written() {
    let trace = open(r#"[{"ph":"i","ts":0,"name":"src\new\util\t.py","args":{"a":"C:\temp\x","b":"1\t2"}}]"#);
    assert_eq!(shown(&trace), ["src\\new\\util\\t.py a=C:\\temp\\x, b=1\t2"]);
}

#[test]
fn a_value_that_is_not_json_costs_neither_its_event_nor_the_values_beside_it() {
    let trace = open(
        r#"[{"ph":"i","name":"{"k": "v", "n": 1}(4): "run"","ts":0},
            {"ph":"i","ts":1,"name":"b","args":{"load":0,5,"list":[1,2],"ratio":16,667}},
            {"ph":"i","ts":2,"name":"C:\out\","args":{"say":"a "b" c","n":3}},
            {"ph":"C","ts":3,"name":"heap","args":{"used":1,5,"free":2}}]"#,
    );
    let expected = [
        r#"{"k": "v", "n": 1}(4): "run" "#,
        "b load=0,5, list=[1, 2], ratio=16,667",
        r#"C:\out\ say=a "b" c, n=3"#,
        "heap used=1,5, free=2",
    ];
    assert_eq!(
        (shown(&trace), kinds(&trace)),
        (expected.map(String::from).to_vec(), vec![("json_repaired", 4)])
    );
    let counters: Vec<&str> = trace.timeline().counters().iter().map(|counter| &*counter.name).collect();
    assert_eq!(counters, ["heap free"]);
}

#[test]
fn a_repair_swallows_no_member_and_no_event() {
    for damaged in [r#"{"ph":"i","ts":1,"name":"b" "cat":"c"},"#, r#"{"ph":"i","ts":1,"name":"cut"#] {
        let trace = open(format!(r#"[{damaged}{{"name":"whole","ph":"i","ts":2}}]"#));
        assert_eq!((names(&trace), kinds(&trace)), (vec!["whole"], vec![("json_damaged", 1)]), "{damaged}");
    }
}

#[test]
fn a_syntax_warning_has_the_line_and_column() {
    let trace =
        open("[\r\n{\"ph\":\"i\",\"ts\":0},\r\n{\"name\":\"é\" \"ts\":1},\r\n{\"ph\":\"i\",\"ts\":2}]");
    assert!(warnings(&trace)[0].ends_with("(line 3, column 13)"), "{:?}", warnings(&trace));
}

#[test]
fn the_start_time_of_devtools_is_that_of_the_first_event() {
    let trace =
        open(r#"{"metadata":{"startTime":"1970-01-01T00:00:02.5Z"},"traceEvents":[{"ph":"i","ts":77}]}"#);
    assert_eq!(trace.wall_clock(0), Some(2_500_000_000));
}

#[test]
fn a_recorder_that_overflowed_is_believed() {
    let trace = open(
        r#"[{"ph":"i","ts":0},{"ph":"i","ts":9},
            {"ph":"M","name":"trace_buffer_overflowed","args":{"overflowed_at_ts":4}}]"#,
    );
    assert_eq!(kinds(&trace), [("buffer_overrun", 1)]);
    assert_eq!(trace.gaps().spans(), [crate::trace::Span::new(4_000, 9_000)]);
    let trace = open(r#"{"traceEvents":[{"ph":"i","ts":0}],"viztracer_metadata":{"overflow":true}}"#);
    assert_eq!(kinds(&trace), [("buffer_overrun", 1)]);
}

#[test]
fn a_child_may_overrun_its_parent_by_the_files_step_of_time() {
    let with_child = |child: &str| spans(&events(&["X parent 0 'dur':10", &format!("X child {child}")]));
    assert_eq!(with_child("2 'dur':9"), [(0, 10, 2, 0), (2, 9, 9, 1)]);
    assert_eq!(with_child("2 'dur':10"), [(0, 10, 10, 0), (2, 10, 10, 0)]);
    assert_eq!(with_child("10 'dur':1"), [(0, 10, 10, 0), (10, 1, 1, 0)]);
    assert_eq!(with_child("2.5 'dur':8")[1].3, 0, "the step is 0.1 us");
}

#[test]
fn touching_pairs_out_of_order_stay_apart() {
    let trace = events(&["B a 10", "E a 20", "B a 0", "E a 10"]);
    assert_eq!(spans(&trace), [(0, 10, 10, 0), (10, 10, 10, 0)]);
    let empty_inside = events(&["B a 30", "E a 31", "B a 0", "B a 10", "E a 10", "E a 20"]);
    assert_eq!(spans(&empty_inside)[..2], [(0, 20, 20, 0), (10, 0, 0, 1)]);
}
