//! Events that describe themselves, and with them the way each type is shown.

use super::*;
use crate::query::Query;
use crate::support::progress::Progress;

const OUT: u8 = 0x80;
const FIXED: u8 = 0x20;
const COUNTED: u8 = 0x40;

/// The types of a field, its bytes, and how it reads.
fn cases() -> Vec<(Vec<u8>, Payload, &'static str)> {
    let loopback = bytes().zeros(15).u8(1);
    let case = |types: &[u8], value, text| (types.to_vec(), value, text);
    vec![
        case(&[1], bytes().wstr("größe"), "größe"),
        case(&[OUT | 2, 35], bytes().astr("größe"), "größe"),
        case(&[3], bytes().u8(0xff), "-1"),
        case(&[OUT | 4, 3], bytes().u8(1), "true"),
        case(&[OUT | 4, 17], bytes().u8(0xfe), "-2"),
        case(&[OUT | 5, 18], bytes().u16(0xffff), "65535"),
        case(&[OUT | 6, 2], bytes().u16(0xe9), "é"),
        case(&[OUT | 6, 7], bytes().bytes(&[1, 0xbb]), "443"),
        case(&[OUT | 7, 15], bytes().u32(0x8007_0005), "0x80070005"),
        case(&[OUT | 8, 8], bytes().bytes(&[192, 0, 2, 1]), "192.0.2.1"),
        case(&[OUT | 8, OUT | 4, 0x81, 0x01], bytes().u32(16), "0x10"),
        case(&[9], bytes().u64(1 << 63), "-9223372036854775808"),
        case(&[10], bytes().u64(u64::MAX), "18446744073709551615"),
        case(&[11], bytes().f32(0.1), "0.1"),
        case(&[12], bytes().u64(2.5f64.to_bits()), "2.5"),
        case(&[13], bytes().u32(0), "false"),
        case(&[14], bytes().u16(2).u16(0xbeef), "efbe"),
        case(&[OUT | 14, 9], bytes().u16(16).bytes(&loopback), "::1"),
        case(&[OUT | 25, 10], bytes().u16(8).bytes(&[2, 0, 0, 80, 192, 0, 2, 1]), "192.0.2.1:80"),
        case(&[OUT | 25, 10], bytes().u16(24).bytes(&[23, 0, 0, 80]).u32(0).bytes(&loopback), "[::1]:80"),
        case(&[15], bytes().guid(XAML), "531a35ab-63ce-4bcf-aa98-f88c7a89e455"),
        case(&[17], bytes().u64(133_801_632_000_000_001), "2025-01-01T00:00:00.0000001Z"),
        case(&[17], bytes().u64(u64::MAX), "18446744073709551615"),
        case(
            &[18],
            [2025, 3, 5, 7, 8, 9, 10, 11].into_iter().fold(bytes(), Payload::u16),
            "2025-03-07T08:09:10.011",
        ),
        case(&[19], bytes().bytes(&[1, 2, 0, 0, 0, 0, 0, 5]).u32s(&[32, 544]), "S-1-5-32-544"),
        case(&[21], bytes().u64(255), "0xff"),
        case(&[22], bytes().u16(4).bytes(b"h\0i\0"), "hi"),
        case(&[23], bytes().u16(2).bytes(b"hi"), "hi"),
        case(&[FIXED | 8, 2, 0], bytes().u32s(&[1, 2]), "[1, 2]"),
        case(&[COUNTED | 2], bytes().u16(2).astr("a").astr("b"), "[a, b]"),
        case(&[COUNTED | 8], bytes().u16(0), "[]"),
        case(&[OUT | COUNTED | 4, 2], bytes().u16(3).astr("ok"), "ok"),
        case(&[FIXED | COUNTED | 14, 2, 0, 9, 9], bytes().u16(1).u8(0x5a), "5a"),
    ]
}

/// One event with a field of every type and nested structs.
pub(super) fn of_every_type() -> Logging {
    let add = |fields: Logging, (types, value, _): (Vec<u8>, Payload, _)| {
        fields.field("f", &types, |values| values.bytes(&value))
    };
    cases().into_iter().fold(nested(), add)
}

fn nested() -> Logging {
    Logging::of("Nested")
        .field("rows", &[OUT | COUNTED | 24, 2], |values| values.u16(2))
        .field("at", &[OUT | 24, 1], |values| values)
        .u32("x", 1)
        .field("name", &[2], |values| values.astr("a").u32(2).astr("b"))
        .u32("after", 3)
}

fn only_event(fields: Logging) -> (Trace, Fields) {
    let trace = Recording::default().add(at(1), &logged(fields)).open();
    let fields = super::fields(&trace, EventId::new(1));
    (trace, fields)
}

#[test]
fn every_type_reads_as_on_windows() {
    for (types, value, text) in cases() {
        let (trace, fields) =
            only_event(Logging::of("E").field("f", &types, |it| it.bytes(&value)).u32("end", 7));
        assert_eq!(fields.to_text(), format!("f={text}, end=7"), "{types:x?}");
        assert_eq!(warnings(&trace), []);
    }
}

#[test]
fn structs_nest_and_repeat() {
    let json = r#"{"rows":[{"at":{"x":1},"name":"a"},{"at":{"x":2},"name":"b"}],"after":3}"#;
    assert_eq!(serde_json::to_string(&only_event(nested()).1).unwrap(), json);
}

#[test]
fn a_repeated_name_loses_no_value() {
    let (_, fields) = only_event(Logging::of("E").u32("a", 1).u32("a", 2).u32("a", 3));
    assert_eq!(serde_json::to_string(&fields).unwrap(), r#"{"a#1":1,"a#2":2,"a":3}"#);
}

#[test]
fn events_of_one_name_keep_their_own_fields() {
    // These differ only where the short hash does not look.
    let with = |middle| logged(Logging::of("A long event name").u32(middle, 1).u32("the last field", 2));
    let trace =
        Recording::default().add(at(1), &with("x")).add(at(2), &with("y")).add(at(3), &with("x")).open();
    let expected = ["x", "y", "x"].map(|name| format!("A long event name: {name}=1, the last field=2"));
    assert_eq!(shown(&trace, WIDGETS.guid), expected);
    assert_eq!(trace[trace[trace.kind_of(EventId::new(1))].provider].name, "Widgets");
}

#[test]
fn event_tags_are_context() {
    let metadata = bytes().u16(6).bytes(&[0x81, 0x02]).astr("T");
    let record = Event { items: &[(11, &metadata)], ..event(WIDGETS.guid, [0; 3], &[]) };
    let (trace, mut context) = (Recording::default().add(at(1), &record).open(), Fields::default());
    trace.decoder().context(EventId::new(1), &mut context);
    assert_eq!((names(&trace), context.get("tags").unwrap().to_string()), (vec!["T"], "0x208000".to_owned()));
}

#[test]
fn an_unknown_type_or_endless_nesting_leaves_the_name_and_the_bytes() {
    let deep =
        (0..500).fold(Logging::of("E"), |fields, _| fields.field("s", &[OUT | 24, 1], |values| values));
    for fields in [Logging::of("E").field("f", &[31], |values| values), deep] {
        let (trace, _) = only_event(fields.u32("n", 1));
        assert_eq!(shown(&trace, WIDGETS.guid), ["E: bytes=01000000"]);
        assert_eq!(warnings(&trace), [("undecoded_events", 1)]);
    }
}

#[test]
fn arrays_of_empty_structs_stop_at_the_limit() {
    let repeated =
        |fields: Logging, members| fields.field("s", &[OUT | FIXED | 24, members, 0xff, 0xff], |it| it);
    let (trace, _) = only_event([1, 1, 0].into_iter().fold(Logging::of("E"), repeated));
    assert_eq!(warnings(&trace), [("payload_too_many_values", 1)]);
}

#[test]
fn a_search_that_decodes_few_payloads_finds_what_their_text_has() {
    let mut recording = Recording::default();
    for (types, value, _) in cases() {
        for payload in [&value[..], &value[..value.len() / 2], &[&value[..], b"\xfemore"].concat()] {
            recording.add(at(1), &logged(Logging::of("E").field("Own", &types, |it| it.bytes(payload))));
        }
    }
    let wide = bytes().u8(7).wstr("50 \u{212a}elvin, Plain");
    recording.add(at(2), &logged(nested())).add(at(2), &event(WIDGETS.guid, [1, 0, 0], &wide));
    recording.add(at(2), &logged(Logging::of("E").field("t", &[1], |it| it.bytes(&wide[1..]))));
    let trace = recording.open();
    let text_of = |index| fields(&trace, EventId::new(index)).to_text().to_lowercase();
    let texts: Vec<Vec<char>> = (0..trace.len()).map(|index| text_of(index).chars().collect()).collect();
    let pieces = texts.iter().flat_map(|text| [1, 2, 3, 5].into_iter().flat_map(|len| text.windows(len)));
    for piece in pieces.collect::<std::collections::BTreeSet<_>>() {
        if piece.iter().any(|c| matches!(c, '"' | '\\') || c.is_control()) {
            continue;
        }
        let query = Query::parse(&format!("Payload Contains \"{}\"", String::from_iter(piece))).unwrap();
        let found = query.bind(&trace, &[]).unwrap().collect(&Progress::default()).unwrap();
        let expected = (0..texts.len()).filter(|&at| texts[at].windows(piece.len()).any(|it| it == piece));
        assert_eq!(
            found.iter().map(EventId::index).collect::<Vec<_>>(),
            expected.collect::<Vec<_>>(),
            "{query}"
        );
    }
}
