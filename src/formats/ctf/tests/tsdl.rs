//! CTF 1.8: its types, its clocks and its limits.

use super::*;

#[test]
fn bit_fields_are_read_in_both_byte_orders() {
    let fields = |order| {
        let integer = |size, signed| {
            format!("integer {{ size = {size}; align = 1; signed = {signed}; byte_order = {order}; }}")
        };
        bare(&format!("{} a; {} b; {} c;", integer(3, true), integer(64, false), integer(5, false)))
    };
    let wide = u128::from(u64::MAX - 5);
    let little = (0b110 | wide << 3 | 9 << 67).to_le_bytes();
    let big = (0b110 << 69 | wide << 5 | 9).to_be_bytes();
    for (order, bytes) in [("le", &little[..9]), ("be", &big[7..])] {
        assert_eq!(payloads(&open(fields(order), &[bytes])), [format!("a=-2, b={wide}, c=9")]);
    }
}

pub(super) const COMPOUND: &str = r#"
    typedef u8 pair[2];
    variant either { string A; struct { u8 x[__n]; } _B; };
    u8 __n;
    enum kind : u8 { A, B = 0x5 ... 010, "c d" = 7, } tag;
    variant either <event.fields.tag> v;
    pair grid[__n]; // of two dimensions
    char name[4];
    integer { size = 16; align = 16; base = x; } mask;
    floating_point { exp_dig = 8; mant_dig = 24; byte_order = be; } f;"#;
pub(super) const COMPOUND_EVENTS: &[u8] =
    b"\x01\x07\x09\x01\x02ab\0z_\xff\x00\x3f\xc0\0\0\x00\x00hi\0wxyz_\x01\x00\0\0\0\0";

#[test]
fn compound_types_follow_their_tags_lengths_and_alignments() {
    let trace = open(bare(COMPOUND), &[COMPOUND_EVENTS]);
    let expected = [
        "_n=1, tag=7 (B | c d), v={x=[9]}, grid=[[1, 2]], name=ab, mask=0xff, f=1.5",
        "_n=0, tag=0 (A), v=hi, grid=[], name=wxyz, mask=0x1, f=0",
    ];
    assert_eq!(payloads(&trace), expected);
    assert_eq!((warnings(&trace), trace.wall_clock(0)), (vec![], None));
}

#[test]
fn streams_merge_by_clocks_that_wrap_around() {
    let mut events = ticks([10, (1 << 27) - 1, (1 << 27) + 20]);
    events.push(event(40, 1 << 40, b"late\0"));
    let other = Packet { cpu: 3, ..Packet::default() }.of(&ticks([15]));
    let trace = open(with_packets(""), &[&Packet::default().of(&events), &other]);
    assert_eq!(trace.events().times, [0, 5, (1 << 27) - 11, (1 << 27) + 10, (1 << 40) - 10]);
    assert_eq!(payloads(&trace)[4], "text=late");
    assert_eq!(trace.wall_clock(0), Some(1_000_000_000_010));
    assert!(trace.facts().contains(&("host".to_owned(), "bench".to_owned())));

    let kinds: Vec<_> =
        trace.catalog().kinds().map(|(_, it)| (&*trace[it.provider].name, it.level_name())).collect();
    assert_eq!(kinds, [("kernel", Some("Warning")), ("app", None)]);
    let mut context = Fields::default();
    trace.decoder().context(EventId::new(1), &mut context);
    assert_eq!(context.to_text(), "cpu=3");
}

#[test]
fn cycles_are_scaled_by_the_frequency() {
    let metadata = with_packets("").replace("offset_s = 1000;", "freq = 32768; offset = -32768;");
    let trace = open(metadata, &[&Packet::default().of(&ticks([0, 49_152]))]);
    assert_eq!((trace.span().end, trace.wall_clock(0)), (1_500_000_000, Some(-1_000_000_000)));
}

#[test]
fn a_length_may_come_from_the_packet_or_the_environment() {
    let class =
        "env { two = 2; }; event { name = e; id = 1; fields := struct { u8 a[cpu_id], b[env.two]; }; };";
    let stream = |cpu, bytes| Packet { cpu, ..Packet::default() }.of(&[event(1, 5, bytes)]);
    let trace = open(with_packets(class), &[&stream(1, &[1, 2, 3]), &stream(0, &[4, 5])]);
    assert_eq!(payloads(&trace), ["a=[1], b=[2, 3]", "a=[], b=[4, 5]"]);
}

#[test]
fn a_packet_longer_than_many_windows_keeps_its_bits_in_step() {
    let metadata = bare("integer { size = 4; } low; integer { size = 8; align = 1; } rest;");
    let pair = |n: u32| ((n % 4096) * 0x1001).to_le_bytes().into_iter().take(3);
    let trace = open(metadata, &[&(0..100_000).flat_map(pair).collect::<Vec<_>>()]);
    let expected = (0..200_000).map(|n| n / 2 % 4096).map(|n| format!("low={}, rest={}", n % 16, n / 16));
    assert!(payloads(&trace).into_iter().eq(expected));
}

#[test]
fn long_streams_and_a_long_event_merge_in_order() {
    let stream = |first: u64| -> Vec<u8> {
        let packet = |n| Packet::numbered(n).of(&ticks((0..1_000).map(|at| first + 2 * (n * 1_000 + at))));
        (0..90).flat_map(packet).collect()
    };
    let long = Packet::default().of(&[event(40, 180_001, &[vec![b'x'; 600_000], vec![0]].concat())]);
    let trace = open(with_packets(""), &[&long, &stream(1), &stream(2)]);
    assert!(trace.events().times.iter().copied().eq(0..=180_000));
    let payloads = payloads(&trace);
    assert_eq!((&*payloads[123_456], payloads[180_000].len()), ("n=123457", 600_005));
    assert_eq!(warnings(&trace), []);
}

pub(super) fn packetized(text: &str, word: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let packet = |piece: &[u8]| {
        let bits = (37 + piece.len() as u32) * 8;
        let sizes = [word(0), word(bits), word(bits + 24)].concat();
        [&word(0x75d1_1d57)[..], &[7; 16], &sizes, &[0, 0, 0, 1, 8], piece, &[0; 3]].concat()
    };
    text.as_bytes().chunks(101).flat_map(packet).collect()
}

#[test]
fn metadata_may_be_in_packets_or_saved_by_an_editor() {
    let text = bare("u8 a;");
    let edited = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = edited.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in
        [packetized(&text, u32::to_le_bytes), packetized(&text, u32::to_be_bytes), edited.into(), utf16]
    {
        assert!(crate::formats::ctf::is_member(&file));
        assert_eq!(payloads(&open(file, &[&[4]])), ["a=4"]);
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    assert!(refusal(bare("\nu16 a;")).ends_with("line 6: the type `u16` is not declared"));
    assert!(refusal(bare("u8 a[n];")).contains("`a` depends on `n`"));
    assert!(refusal(bare("u8 a;").replace("byte_order = le;", "")).contains("byte order"));
}

#[test]
fn nesting_and_expansion_are_limited() {
    assert!(refusal(bare(&"struct { ".repeat(100_000))).contains("limit of 64"));
    let aliases = |count, body: &str| -> String {
        let alias = |n| format!("typedef struct {{ t{n} {body}; }} t{};", n + 1);
        format!("typedef u8 t0; {} t{count} all;", (0..count).map(alias).collect::<String>())
    };
    assert!(refusal(bare(&aliases(1_000, "a"))).contains("limit of 64"));
    let long = "n".repeat(64_000);
    assert!(refusal(bare(&aliases(20, &format!("a, {long}")))).contains("limit of 2000000 fields"));
}

#[test]
fn lengths_that_lie_cost_nothing() {
    let cases = [
        ("unsigned long n; struct {} a[n];", "items of no size"),
        ("struct {} a[900][900][900]; u8 b;", "items of no size"),
        ("unsigned long n; u32 a[n];", "ended within a packet"),
        ("u32 a[18446744073709551615][99];", "ended within a packet"),
        ("", "has no length"),
    ];
    for (fields, expected) in cases {
        let trace = open(bare(fields), &[&[0xfe; 40]]);
        assert!(trace.len() == 0 && first_warning(&trace).contains(expected), "{fields}");
    }
}
