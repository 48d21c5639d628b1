//! Losses, cuts, other text, and pieces of any size.

use super::wrappers::{block, compressed, in_json, old_block};
use super::*;
use crate::formats::ftrace::{collect, wrappers::unwrap};
use crate::formats::registry::format_of;
use crate::import::{Input, Request, merge};
use crate::support::fuzz::fuzz;
use crate::support::progress::Progress;
use crate::trace::testing::exercise;
use crate::trace::{Diagnostics, Span};

fn ticks(lines: &[(u32, u32)]) -> String {
    lines.iter().map(|(cpu, micros)| format!("a-1 [{cpu:03}] 1.{micros:06}: tick: n=1\n")).collect()
}

#[test]
fn lost_events_make_a_gap_on_their_cpu() {
    for loss in ["CPU:1 [LOST 9 EVENTS]\n", "CPU:1 [9 EVENTS DROPPED]\n"] {
        let trace = open(ticks(&[(0, 0), (1, 1), (0, 2)]) + loss + &ticks(&[(1, 5), (0, 9)]));
        assert_eq!((trace.lost_events(), warnings(&trace)), (9, vec!["ftrace_events_lost"]));
        assert_eq!(trace.gaps().spans(), [Span::new(1000, 5000)]);
    }
}

#[test]
fn before_the_last_cpu_begins_an_overwritten_trace_is_not_whole() {
    let trace = open(PLAYER.replace("9/9", "9/30"));
    assert_eq!((trace.lost_events(), warnings(&trace)), (21, vec!["lost_events"]));
    assert_eq!(trace.schedule().uncovered().spans(), [Span::new(0, 3000)]);
}

#[test]
fn a_line_that_is_no_event_is_counted() {
    let cases = [
        ("a-1 [0?0] 1.0: tick\n".to_owned(), "not_an_event"),
        ("x".repeat(70_000) + "\n", "event_too_large"),
    ];
    for (line, warning) in cases {
        let trace = open(ticks(&[(0, 0), (0, 1)]) + &line + &ticks(&[(0, 5), (0, 9)]));
        assert_eq!((trace.len(), warnings(&trace)), (4, vec![warning]));
        assert_eq!(trace.gaps().spans(), [Span::new(1000, 5000)]);
    }
    assert_eq!(warnings(&open("a-1 [000] 123456: tick: n=1\n")), ["clock_unknown"]);
}

#[test]
fn a_cut_keeps_what_came_before_and_warns() {
    let headless = &PLAYER[PLAYER.find("      ui").unwrap()..];
    let stored = compressed(b"\n", 0);
    let files = [PLAYER.into(), headless.into(), block(PLAYER), old_block(), in_json("", PLAYER)];
    for file in files.iter().map(String::as_bytes).chain([&stored[..]]) {
        let trace = open(&file[..memchr::memmem::find(file, b"5.000007").unwrap()]);
        assert!(trace.len() == 7 && warnings(&trace).contains(&"cut_short"), "{:?}", warnings(&trace));
    }
}

#[test]
fn another_tracers_output_is_refused_by_name() {
    assert!(refusal("# tracer: function_graph\n 1)   0.3 us |  schedule();\n").contains("function_graph"));
    assert_eq!(open("# tracer: nop\n#\n").len(), 0);
}

#[test]
fn text_that_only_mentions_a_trace_is_none() {
    let event = "  bash-1 [000] d..2 1.000000: sched_waking: comm=a pid=2\n";
    let files = [
        format!("# Notes\n\nThe kernel prints:\n\n{event}\nwhich starts with\n# tracer: nop\n"),
        "# tracer: a tool of ours\n".to_owned(),
        "[    1.000000] usb 1-1 [2] 3.4: new device\n".repeat(3),
        "  bash  1 [000]  1.000000: sched:sched_waking: comm=a pid=2\n".repeat(3),
        "2026-01-02 [123] 10:11:12.345: started\n".repeat(3),
        "TRACE:\nx is 3\n".to_owned(),
        "go 1.22\n\nrequire example.com/trace v1.0.0\n".to_owned(),
        "go 1.22 trace files are read too\n".to_owned(),
        "<html><title>Notes</title>var linuxPerfData = 1</html>".to_owned(),
        format!(r#"[{{"ph":"i","name":"{}"}}]"#, event.trim()),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let noise = (0..200).map(|_| (0..2000).map(|_| rng.u8(..)).collect());
    for file in files.map(String::into_bytes).into_iter().chain(noise) {
        let format = format_of(&file).map(|format| format.name);
        assert!(!matches!(format, Some("ftrace" | "go")), "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn no_recorded_trace_of_another_format_is_claimed() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded");
    let mut go_traces = 0;
    for file in walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|it| it.path().is_file())
    {
        let head = crate::formats::listing::head_of(&mut std::fs::File::open(file.path()).unwrap());
        assert!(!crate::formats::ftrace::sniff(&head), "{file:?}");
        go_traces += usize::from((crate::formats::go::FORMAT.sniff)(&head));
    }
    assert_eq!(go_traces, 1);
}

#[test]
fn the_size_of_pieces_changes_nothing() {
    let (file, progress) =
        (format!("{PLAYER}junk\nCPU:1 [LOST EVENTS]\n{}", ticks(&[(1, 0)])), Progress::default());
    let request = Request { options: &LoadOptions::default(), progress: &progress, recordings: 1 };
    let describe = |trace: Trace| {
        (events(&trace), threads(&trace), trace.diagnostics().warnings(), trace.gaps().spans().to_vec())
    };
    for piece_len in [1, 2, 7, 64, 100, 500] {
        let text = unwrap(Input::memory(file.clone().into()), &progress).unwrap();
        let part = collect::import(text, piece_len, &request).unwrap();
        assert_eq!(describe(merge(vec![part], Diagnostics::default()).unwrap()), describe(open(&file)));
    }
}

#[test]
fn fuzz_ftrace() {
    let more = "cpus=2\na-1 [000] 1.000000: sched_switch: a:1 [120] S ==> b:2 [120]\nCPU:0 [LOST 2 EVENTS]\n\
        b-2 [000] 1.000001: task_newtask: pid=3 comm=b clone_flags=3d0f00\nb-2 [000] 1.000002: <stack trace>\n => f\n\
        b-2 [000] 1.000003: cpu_idle: state=1 cpu_id=0\nb-2 [000] 1.000004: 0: trace_event_clock_sync: parent_ts=2.5\n\
        b-2 [000] 1.000005: sched_process_exit: comm=b pid=2\nb-3 [000] 1.000006: x: v=1 [a=b]\n";
    let page =
        block("PROCESS DUMP\nUSER PID TID CMD\nu 1 2 b\n") + &block(more) + &block(&in_json("", PLAYER));
    let samples = [PLAYER.into(), more.into(), page.into(), old_block().into(), compressed(b"\r\n", 0)];
    fuzz::<Vec<u8>>(
        "ftrace",
        &samples,
        &["\n", "|", "=", " ", "[", "]", "-", "(", ":", " pid=", "</script>"],
        |bytes| {
            if let Ok(trace) = open_bytes(bytes.to_vec(), &LoadOptions::default()) {
                exercise(&trace);
                trace.stacks();
            }
        },
    );
}
