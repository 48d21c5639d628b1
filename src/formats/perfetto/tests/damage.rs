//! Damage, limits, awkward shapes and mutated files.

use super::*;
use crate::formats::perfetto::framing::sniff;
use crate::support::fuzz::fuzz;
use crate::trace::testing::exercise;

/// Each of these packets takes this many bytes.
const TICK_LEN: usize = 21;

fn ticks(count: u64) -> File {
    (0..count).fold(File::default(), |file, n| file.at(100_000 + n, event(INSTANT, 0, "tick")))
}

#[test]
fn a_file_cut_at_any_byte_keeps_its_whole_packets() {
    let file = ticks(5);
    assert_eq!(file.0.len(), 5 * TICK_LEN);
    for len in TICK_LEN..file.0.len() {
        let trace = File(file.0[..len].to_vec()).open();
        let left_over = (len % TICK_LEN) as u64;
        assert_eq!(trace.len(), len / TICK_LEN);
        assert_eq!(warnings(&trace), Vec::from_iter((left_over > 0).then_some(("cut_short", left_over))));
    }
}

#[test]
fn reading_goes_on_after_zeros_or_noise() {
    for is_noise in [false, true] {
        let mut file = ticks(20_000);
        let hole = &mut file.0[5_000 * TICK_LEN + 2..15_000 * TICK_LEN - 3];
        if is_noise {
            fastrand::Rng::with_seed(1).fill(hole)
        } else {
            hole.fill(0)
        }
        let trace = file.open();
        assert_eq!((trace.len(), gaps(&trace)), (10_000, vec![(4_999, 15_000)]));
        let message = &trace.diagnostics().warnings()[0].message;
        assert_eq!(message, "skipped 210,000 bytes of damaged packets (first at byte 105,000)");
    }
}

#[test]
fn a_length_that_lies_costs_only_its_packet() {
    for lie in [&[5][..], &[100], &[0xff, 0xff, 0xff, 0xff, 0x7f]] {
        let mut file = ticks(20);
        file.0.splice(4 * TICK_LEN + 1..4 * TICK_LEN + 2, lie.iter().copied());
        let trace = file.open();
        assert_eq!(
            (trace.len(), warnings(&trace)),
            (19, vec![("damaged_packets", (TICK_LEN + lie.len() - 1) as u64)])
        );
    }
}

#[test]
fn a_damaged_compressed_packet_is_skipped_whole() {
    let mut packed = File::default().zlib(&ticks(50));
    *packed.0.last_mut().unwrap() ^= 1;
    let trace = ticks(2).raw(&packed.0).zlib(&ticks(3)).open();
    assert_eq!((trace.len(), warnings(&trace)), (5, vec![("damaged_packets", packed.0.len() as u64)]));
}

#[test]
fn events_that_build_on_state_from_before_damage_are_reported() {
    let later = packet(1).uint(8, 200_000).uint(13, 2).with(11, event(INSTANT, 0, "later"));
    let trace = ticks(1).add(packet(1).uint(13, 1)).raw(&[0; 9]).add(later).open();
    assert_eq!(warnings(&trace), [("damaged_packets", 9), ("state_in_doubt", 1)]);
}

#[test]
fn expansion_past_the_limit_is_refused() {
    let bomb = File::default().zlib(&File(vec![0; 8_100_000]));
    let refusal = open_bytes(bomb.0, &LoadOptions::default()).err().expect("a refusal").to_string();
    assert!(refusal.contains("limit of 250 times"), "{refusal}");
}

#[test]
fn nesting_past_the_limit_is_cut_and_reported() {
    let deep = (0..500).fold(proto(), |inner, _| proto().with(12, inner));
    let trace = File::default().at(0, event(INSTANT, 0, "deep").with(4, deep)).open();
    assert_eq!(events(&trace)[0].matches('[').count(), 65);
    assert_eq!(warnings(&trace), [("payload_too_deep", 1)]);
}

#[test]
fn tracks_in_a_cycle_belong_to_no_process() {
    let child = |uuid, parent| proto().uint(1, uuid).uint(5, parent);
    let file = File::with_thread().track(child(5, 6)).track(child(6, 7)).track(child(7, 6));
    let trace = file.at(0, event(INSTANT, 5, "lost")).open();
    assert_eq!((events(&trace), warnings(&trace)), (vec!["0 lost ?/?".to_owned()], vec![("track_cycle", 1)]));
}

#[test]
fn a_long_chain_of_parents_is_followed() {
    let chain = (3..20_000)
        .rev()
        .fold(File::with_thread(), |file, uuid| file.track(proto().uint(1, uuid).uint(5, uuid - 1)));
    assert_eq!(events(&chain.at(0, event(INSTANT, 19_999, "leaf")).open()), ["0 leaf 10/11"]);
}

#[test]
fn text_that_starts_with_a_newline_is_not_taken_for_a_packet() {
    let utf16: Vec<u8> = "\n[{\"ph\":\"X\"}]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for text in [&b"\n[{\"ph\":\"X\"}]"[..], b"\n{\"traceEvents\":[]}", b"\n\nPxPxPxPxPx\n", &utf16] {
        assert!(!sniff(text));
    }
    let large = File::default().at(0, event(INSTANT, 0, &"x".repeat(100_000)));
    assert!(sniff(&large.0[..1_000]));
}

#[test]
fn fuzz_perfetto() {
    let samples = [
        clocks::with_two_hops(),
        clocks::of_a_very_old_writer(),
        events::with_tracks(),
        events::with_counters(),
        events::with_annotations(),
        events::with_compressed_resets(),
        kernel::with_markers(),
        kernel::with_scheduling(),
        kernel::with_described_events(),
        android::with_frames(),
        android::with_stats(),
        android::with_log(),
    ];
    fuzz("perfetto", &samples.map(|file| file.0), &["\n", "|", "B|1|", "\x68\x01", "\x68\x02"], |file| {
        if let Ok(trace) = open_bytes(file.to_vec(), &LoadOptions::default()) {
            exercise(&trace);
        }
    });
}
