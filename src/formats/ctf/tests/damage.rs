//! Streams that are cut, overwritten or incomplete.

use super::*;
use crate::trace::Span;

const PACKET_LEN: usize = HEADER_LEN + 10 * 8 + PADDING_LEN;
const CONTENT_SIZE_AT: usize = 36;
const PACKET_SIZE_AT: usize = 44;

/// Three packets of ten events, at the times 1 to 30.
pub(super) fn three_packets() -> Vec<u8> {
    (0..3).flat_map(|n| Packet::numbered(n).of(&ticks(n * 10 + 1..=n * 10 + 10))).collect()
}

/// With `bytes` written at that offset of the second packet.
fn overwritten(at: usize, bytes: &[u8]) -> Trace {
    let mut stream = three_packets();
    stream[PACKET_LEN + at..][..bytes.len()].copy_from_slice(bytes);
    open(with_packets(""), &[&stream])
}

#[test]
fn a_cut_at_any_byte_keeps_every_whole_event() {
    let stream = three_packets();
    for len in 1..stream.len() {
        let trace = open(with_packets(""), &[&stream[..len]]);
        let whole = len / PACKET_LEN * 10 + ((len % PACKET_LEN).saturating_sub(HEADER_LEN) / 8).min(10);
        assert_eq!(payloads(&trace), (1..=whole).map(|n| format!("n={n}")).collect::<Vec<_>>());
        let expected = Vec::from_iter((len % PACKET_LEN != 0).then_some(("cut_short", 1)));
        assert_eq!(warnings(&trace), expected, "{len}");
    }
}

#[test]
fn an_unknown_event_costs_the_rest_of_its_packet() {
    let trace = overwritten(HEADER_LEN + 4 * 8, &[9]);
    assert_eq!((trace.len(), trace.gaps().spans()), (24, &[Span::new(13, 20)][..]));
    assert!(
        first_warning(&trace).starts_with("skipped 60 bytes that could not be read, first at byte 260 of s0")
    );
}

#[test]
fn zeros_and_wild_times_do_not_become_events() {
    let zeroed = overwritten(HEADER_LEN + 8, &[0; 72]);
    assert!(zeroed.len() == 21 && first_warning(&zeroed).contains("zeros"));
    let wild = overwritten(HEADER_LEN + 8, &[event(0, 9_999, &[1; 4]).1, vec![9]].concat());
    assert_eq!((wild.len(), wild.span().end), (21, 29));
    let undetected = overwritten(HEADER_LEN + 9 * 8, &event(0, 9_999, &[]).1);
    assert_eq!(warnings(&undetected), [("time_backwards", 1), ("time_past_packet", 1)]);
}

#[test]
fn a_bad_header_costs_one_packet() {
    for (at, why) in [(0, "magic number"), (CONTENT_SIZE_AT + 4, "impossible sizes")] {
        let trace = overwritten(at, &[1]);
        assert_eq!(warnings(&trace), [("damaged_bytes", PACKET_LEN as u64), ("lost_packets", 1)]);
        assert!(trace.len() == 20 && first_warning(&trace).contains(why), "{why}");
    }
}

#[test]
fn a_packet_size_that_lies_hides_no_packet() {
    for bits in [(PACKET_LEN as u64 + 30) * 8, 1 << 50, u64::MAX - 1] {
        let trace = overwritten(PACKET_SIZE_AT, &bits.to_le_bytes());
        assert_eq!((payloads(&trace).len(), warnings(&trace)[0].0), (30, "damaged_bytes"));
    }
}

#[test]
fn the_search_finds_a_magic_number_across_windows() {
    for noise in (128 << 10) - 5..(128 << 10) + 2 {
        let trace = open(with_packets(""), &[&[vec![0xc1; noise], three_packets()].concat()]);
        assert_eq!((payloads(&trace).len(), warnings(&trace)), (30, vec![("damaged_bytes", noise as u64)]));
    }
}

#[test]
fn losses_are_counted_across_the_files_of_a_stream() {
    let part =
        |sequence, discarded, time| Packet { cpu: 0, sequence, discarded }.of(&ticks([time, time + 5]));
    let (first, second, third) = (part(4, u32::MAX - 1, 100), part(5, 3, 200), part(8, 3, 300));
    let trace = open(with_packets(""), &[&third, &first, &second]);
    assert_eq!((trace.lost_events(), warnings(&trace)), (5, vec![("lost_events", 5), ("lost_packets", 2)]));
    assert_eq!(trace.gaps().spans(), [Span::new(5, 200)]);
}

#[test]
fn metadata_that_is_cut_short_still_gives_what_it_declares() {
    let trace = open(with_packets("event { name = la"), &[&three_packets()]);
    assert_eq!((trace.len(), warnings(&trace)), (30, vec![("bad_metadata", 1)]));
}
