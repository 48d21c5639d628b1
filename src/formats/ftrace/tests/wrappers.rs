//! The same text as atrace, systrace and Chrome wrap it, and as editors save it.

use std::io::Write;

use super::*;

/// Quotes both marks as a page's viewer does, and puts the data beyond what a sniffer sees.
fn viewer() -> String {
    let patterns =
        r#"/^  var linuxPerfData = "\\$/; /^<script class="trace-data" type="application\/text">$/;"#;
    format!(
        "<!DOCTYPE html>\n<title>Android System Trace</title>\n<script>{}</script>\n",
        patterns.repeat(1000)
    )
}

pub(super) fn block(text: &str) -> String {
    format!("  <script class=\"trace-data\" type=\"application/text\">\n{text}  </script>\n")
}

pub(super) fn old_block() -> String {
    format!(
        "<script>\n  var linuxPerfData = \"\\\n{}\\n\";\n</script>",
        PLAYER.trim_end().replace('\n', "\\n\\\n")
    )
}

pub(super) fn compressed(line_end: &[u8], level: u32) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(b"TRACE:\n".to_vec(), flate2::Compression::new(level));
    encoder.write_all(PLAYER.as_bytes()).unwrap();
    let file = [b"capturing trace... done\n", &encoder.finish().unwrap()[..]].concat();
    file.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(line_end)
}

pub(super) fn in_json(events: &str, text: &str) -> String {
    format!(r#"{{"traceEvents":[{events}],"systemTraceEvents":{}}}"#, serde_json::to_string(text).unwrap())
}

#[test]
fn every_wrapper_reads_as_the_bare_text() {
    let files: [Vec<u8>; 12] = [
        format!("capturing trace... done\nTRACE:\n{PLAYER}").into(),
        format!("\u{feff}{}", PLAYER.replace('\n', "\r\n")).into(),
        format!("\u{feff}{PLAYER}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        PLAYER.trim_end().into(),
        [&compressed(b"\n", 6)[..], b"junk"].concat(),
        // Stored, so that the stream surely has line feeds.
        compressed(b"\r\n", 0),
        compressed(b"\r\r\n", 0),
        (viewer() + &block(PLAYER) + &block(r#"{"traceEvents":[],"metadata":{"clock-domain":"SYSTRACE"}}"#))
            .into(),
        (viewer() + &old_block()).into(),
        (viewer() + &old_block()).replace('\n', "\r\n").into(),
        in_json("", PLAYER).into(),
        (viewer() + &block(&in_json("", PLAYER))).into(),
    ];
    let expected = events(&open(PLAYER));
    for (number, file) in files.iter().enumerate() {
        let trace = open(file);
        assert_eq!((&events(&trace), warnings(&trace)), (&expected, vec![]), "file {number}");
    }
}

const TASK: &str = r#"{"ph":"X","name":"task","pid":1,"tid":1,"ts":4999990,"dur":5}"#;

#[test]
fn text_in_json_is_on_that_files_clock() {
    let trace = open(in_json(TASK, PLAYER));
    assert_eq!(slices(&trace)[..2], ["task 0+5000 on thread 1", "draw|a 10000+8000 on ui [1]-2 (11)"]);
    assert_eq!((trace.format(), warnings(&trace)), ("chrome", vec![]));
}

#[test]
fn a_clock_sync_marker_moves_the_text_to_the_outer_clock() {
    let text = "a-1 [000] 70.000000: tracing_mark_write: trace_event_clock_sync: parent_ts=5.000000\n\
        a-1 [000] 70.000000: tracing_mark_write: trace_event_clock_sync: realtime_ts=9000\n";
    for file in [in_json(TASK, text), viewer() + &block(text) + &block(&format!("[{TASK}]"))] {
        let trace = open(file);
        assert_eq!(
            (&trace.events().times[..], trace.wall_clock(10_000)),
            (&[0, 10_000, 10_000][..], Some(9_000_000_000))
        );
    }
}

#[test]
fn a_process_dump_names_only_what_the_trace_has() {
    let dump = "PROCESS DUMP\nUSER PID PPID VSZ RSS WCHAN PC S NAME COMM\n\
        u0 10 1 9 9 poll 0 S com.example.player ample.player\nroot 77 1 9 9 poll 0 S /bin/idle idle\n\
        USER PID TID CMD\nu0 10 12 Jit thread pool\nroot 77 78 idle\n";
    let expected = [
        "com.example.player (10)/disk (12)",
        "com.example.player (10)/ui [1]-2 (11)",
        "swapper (0)/swapper (0)",
    ];
    assert_eq!(threads(&open(viewer() + &block(dump) + &block(PLAYER))), expected);
}

#[test]
fn what_a_wrapper_holds_beside_ftrace_text_gets_a_warning() {
    assert_eq!(
        warnings(&open(viewer() + &block("voltage,current\n") + &block(PLAYER))),
        ["unreadable_stream"]
    );
    let etw = format!(r#"{{"traceEvents":[{TASK}],"systemTraceEvents":{{"name":"ETW"}}}}"#);
    for file in [etw, in_json(TASK, "no trace")] {
        assert_eq!(warnings(&open(file)), ["system_trace_not_read"]);
    }
    assert!(refusal(viewer()).contains("holds no trace"));
}
