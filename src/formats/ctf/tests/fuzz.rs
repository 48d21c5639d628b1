//! Mutated metadata and streams, which may be refused but must not panic or hang.

use super::*;
use crate::support::fuzz::fuzz;
use crate::trace::testing::exercise;

fn try_all(metadata: impl AsRef<[u8]>, streams: &[&[u8]]) {
    if let Ok(trace) = try_open(metadata, streams) {
        exercise(&trace);
    }
}

#[test]
fn fuzz_tsdl() {
    let compound = bare(tsdl::COMPOUND);
    let samples = [tsdl::packetized(&compound, u32::to_be_bytes), compound.into(), with_packets("").into()];
    let words =
        ["struct {", "};", "[__n]", "[0]", " align(64)", "signed = 1;", "typedef ", "<id>", "/*", "\"", "-"];
    let packet = Packet::default().of(&ticks(1..4));
    fuzz("tsdl", &samples, &words, |metadata| try_all(metadata, &[tsdl::COMPOUND_EVENTS, &packet]));
}

#[test]
fn fuzz_ctf2_metadata() {
    let words = [
        "\x1e",
        "null,",
        "\"alignment\":64,",
        "\"encoding\":\"utf-32le\",",
        "\"roles\":[\"packet-total-length\"],",
    ];
    fuzz("ctf2-metadata", &[json::compound()], &words, |metadata| {
        try_all(metadata, &[json::COMPOUND_EVENTS])
    });
}

#[test]
fn fuzz_ctf_streams() {
    let [first, second] = threads::two_cpus();
    let samples = [
        [first, second].concat(),
        damage::three_packets(),
        tsdl::COMPOUND_EVENTS.repeat(3),
        json::COMPOUND_EVENTS.repeat(3),
    ];
    let (kernel, without_packets) = (with_packets(threads::KERNEL), [bare(tsdl::COMPOUND), json::compound()]);
    fuzz("ctf-streams", &samples, &[], |stream| {
        let has_packets = stream.len() > HEADER_LEN * 2;
        try_all(if has_packets { &kernel } else { &without_packets[stream.len() % 2] }, &[stream]);
    });
}
