//! Ring buffers, classic snapshots and Intel HEX.

use super::super::dump::{CLASSIC_MARKER, RING_MARKER};
use super::*;

const SLACK: usize = 8;

/// Each core's events wrap after 20 bytes, which is inside one of them.
fn ring(base: &Writer, cores: &[Vec<u8>]) -> Writer {
    let size = 512;
    let share = 40 + base.word_len + size;
    let mut writer =
        base.clone().padded("", 4).padded(RING_MARKER, 12).header().words(&[(share * cores.len()) as u64]);
    for events in cores {
        let (older, newer) = events.split_at(20);
        let tail = size - SLACK - older.len();
        let fields = [newer.len(), tail, size, 1, 0, 0, SLACK, 0, 0, 0].map(|field| field as u64);
        writer = writer.numbers(4, &fields).words(&[0x2000]).padded(newer, tail).padded(older, size - tail);
    }
    writer
}

pub(in crate::formats) fn sample() -> Vec<u8> {
    ring(&Writer::default(), &[Writer::default().scenario().bytes]).bytes
}

#[test]
fn a_ring_is_read_from_tail_to_head() {
    for base in
        [Writer::default(), Writer { is_big_endian: true, word_len: 8, version: 13, ..Writer::default() }]
    {
        assert_scenario(&ring(&base, &[base.clone().scenario().bytes]).open());
    }
    let message = ring(&Writer { version: 10, ..Writer::default() }, &[]).refusal();
    assert!(message.contains("version 10") && message.contains("4.8 or later"), "{message}");
}

#[test]
fn the_rings_of_several_cores_are_placed_by_their_ends() {
    let base = Writer { cores: 2, ..Writer::default() };
    let first = base.clone().at(90).put(ACTIVATE, &[SENSOR]).at(100).put(NEW_TIME, &[0]);
    let second = base.clone().on(1).at(1 << 30).put(ACTIVATE, &[LOGGER]).at(95).put(NEW_TIME, &[0]);
    let trace = ring(&base, &[first.bytes, second.bytes]).open();
    assert_eq!(trace.events().times, [0, (3 << 30) + 90, (3 << 30) + 95, (3 << 30) + 100]);
}

#[test]
fn an_event_is_of_its_rings_core_whatever_it_says() {
    let base = Writer { cores: 2, ..Writer::default() };
    let first = base.clone().at(90).put(NEW_TIME, &[0]).at(100).put(NEW_TIME, &[0]);
    let second = base.clone().at(10).put(ACTIVATE, &[LOGGER]).at(20).put(NEW_TIME, &[0]);
    let trace = ring(&base, &[first.bytes, second.bytes]).open();
    assert_eq!((states(&trace, "logger").as_str(), trace.span().end), ("0 running on 1", 90));
}

#[test]
fn a_dump_that_ends_inside_the_ring_keeps_the_newer_events() {
    let mut writer = ring(&Writer::default(), &[Writer::default().put(0x01, &[2, 0, 0]).scenario().bytes]);
    writer.bytes.truncate(writer.bytes.len() - 100);
    let trace = writer.open();
    assert_eq!((trace.len(), warnings(&trace)), (14, vec![("cut_short", 1)]));
}

/// A record as its code, its second byte and its last two. The ring wraps after the second.
fn classic(is_big_endian: bool, version: u8, wide_handles: u64) -> Writer {
    let writer = Writer { is_big_endian, ..Writer::default() };
    let record = |writer: Writer, (code, byte, rest): (u8, u8, u64)| {
        writer.padded([code, byte], 2).numbers(2, &[rest])
    };
    let older = [(0x06, 1, 9), (0x68, 1, 2)];
    let newer =
        [(0x06, 2, 1), (0xa9, 0, 1), (0x04, 1, 0), (0x02, 1, 4), (0x07, 1, 1), (0x01, 0, 2), (0x89, 1, 3)];
    let last = [(0x83, 2, 1), (0x0b, 2, 24), (0x1b, 2, 1), (0x06, 2, 1)];
    let capacity = (older.len() + newer.len() + 5 + last.len()) as u64;

    let mut writer = writer.padded(CLASSIC_MARKER, 12).numbers(2, &[0x1aa1]).padded([version, 1], 2);
    writer = writer.numbers(4, &[0, 99, capacity, capacity - 2, 1, 1_000_000_000, 0, 0]).padded([0xf0; 4], 4);
    writer = writer
        .numbers(4, &[wide_handles, 5, 40])
        .padded([1, 0, 0, 2, 1], 8)
        .padded([7; 5], 8)
        .padded([8; 5], 8);
    writer =
        writer.numbers(2, &[0, 8, 8, 8, 24, 0]).padded("samples", 8).padded("sensor", 8).padded("second", 8);
    writer =
        writer.padded("ADC", 16).padded([0xf1; 4], 4).numbers(4, &[36, 36]).padded("", 5).padded("app", 4);
    writer = writer.numbers(2, &[0, 1]).padded("%bd %s%f%d", 11).padded("", 4).padded("logger", 8);
    writer = newer.into_iter().fold(writer.padded([0xf2; 4], 20).padded([0xf3; 4], 4), record);
    // The arguments would read as task switches.
    writer = record(writer, (0x9b, 1, 9))
        .padded([0x06], 2)
        .numbers(2, &[1])
        .numbers(4, &[1.5_f32.to_bits().into(), 0x0600_0006]);
    [(0, 0, 0)].into_iter().chain(last).chain(older).fold(writer, record)
}

#[test]
fn a_classic_snapshot_has_wide_deltas_arguments_and_the_names_of_deleted_tasks() {
    for is_big_endian in [false, true] {
        let trace = classic(is_big_endian, 7, 0).open();
        assert_eq!((trace.len(), warnings(&trace)), (11, vec![]));
        let sensor = "0 running on 0, 3 queue samples, 65543 woken by ADC, 65544 running on 0, 65549 delay";
        assert_eq!(states(&trace, "sensor"), sensor);
        assert_eq!(states(&trace, "logger"), "3 running on 0, 65539 ready, 65547 exited");
        assert_eq!(states(&trace, "second"), "65549 running on 0");
        assert_eq!(payloads(&trace, "TASK_DELAY"), ["ticks=131075"]);
        let text = "channel=app, text=6 app1.500000100663302, arguments=[6, app, 1.5, 100663302]";
        assert_eq!(payloads(&trace, "USER_EVENT"), [text]);
    }
    assert!(classic(false, 3, 0).refusal().contains("version 3"));
    assert!(classic(false, 7, 1).refusal().contains("16-bit handles"));
}

/// The data starts just below a 64 kB boundary, and lines of zeros are left out.
fn intel_hex(data: &[u8]) -> String {
    let line = |kind: u8, address: u16, data: &[u8]| {
        let mut bytes = [&[data.len() as u8][..], &address.to_be_bytes(), &[kind], data].concat();
        bytes.push(bytes.iter().fold(0, |sum: u8, &byte| sum.wrapping_sub(byte)));
        format!(":{}\n", bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>())
    };
    let mut text = String::new();
    for (data, address) in data.chunks(16).zip((0x2000_ff00_u32..).step_by(16)) {
        if text.is_empty() || address as u16 == 0 {
            text += &line(4, 0, &address.to_be_bytes()[..2]);
        }
        if data != [0; 16] {
            text += &line(0, address as u16, data);
        }
    }
    text + &line(1, 0, &[])
}

#[test]
fn intel_hex_is_decoded_and_a_wrong_checksum_is_named() {
    let of_text = |text: String| Writer { bytes: text.into(), ..Writer::default() };
    let text = intel_hex(&[sample(), vec![1; 16]].concat());
    assert_scenario(&of_text(text.clone()).open());
    assert_scenario(&of_text(format!("\u{feff}{}", text.to_lowercase().replace('\n', "\r\n"))).open());
    assert!(of_text(text.replacen("05060708", "05060709", 1)).refusal().contains("line 2 "));
    assert!(of_text(intel_hex(b"firmware")).refusal().contains("holds no Tracealyzer snapshot"));
}

#[test]
fn fuzz_tracealyzer_snapshots() {
    let base = Writer { cores: 2, ..Writer::default() };
    let two_rings = ring(&base, &[base.clone().scenario().bytes, base.clone().on(1).scenario().bytes]);
    let samples = [sample(), two_rings.bytes, classic(false, 7, 0).bytes, classic(true, 5, 0).bytes];
    fuzz("tracealyzer-snapshots", &samples, &["%lf", "%hd"], try_all);
}

#[test]
fn fuzz_intel_hex() {
    fuzz(
        "intel-hex",
        &[intel_hex(&classic(false, 7, 0).bytes)],
        &[":02000002FFFFFE\n", ":02000004FFFFFC\n"],
        try_all,
    );
}
