//! Metadata and streams that are a little wrong cost only what is in doubt.

use super::*;

fn names(trace: &Trace) -> Vec<&str> {
    all(trace).map(|event| trace[trace.kind_of(event)].name()).collect()
}

#[test]
fn tsdl_has_the_character_constants_and_escapes_of_c() {
    let metadata = format!(
        r#"{BASICS} trace {{ byte_order = le; separator = '\''; }};
        event {{ name = L"\x41\102\u00e9\303\251\t\q"; fields := struct {{ enum : u8 {{ yes = 'y', end = '\n' }} a, b; }}; }};"#
    );
    let trace = open(metadata, &[b"y\n"]);
    assert_eq!(
        (names(&trace), payloads(&trace)),
        (vec!["ABéé\tq"], vec!["a=121 (yes), b=10 (end)".to_owned()])
    );
}

#[test]
fn an_id_of_two_classes_costs_only_its_own_events() {
    let stream =
        Packet::default().of(&[event(0, 1, &words(&[1])), event(40, 2, b"hi\0"), event(0, 3, &words(&[3]))]);
    let alike = open(
        with_packets("event { name = again; id = 40; fields := struct { string _text; }; };"),
        &[&stream],
    );
    assert_eq!(
        (names(&alike), warnings(&alike)),
        (vec!["tick", "app:say", "tick"], vec![("bad_metadata", 1)])
    );
    let unlike = open(with_packets("event { name = again; id = 40; };"), &[&stream]);
    assert_eq!(names(&unlike), ["tick"]);
    assert!(first_warning(&unlike).contains("both have the id 40"));
    assert!(unlike.diagnostics().warnings()[1].message.ends_with("(40)"));
}

#[test]
fn another_uuid_or_an_absurd_offset_costs_no_event_and_no_time() {
    let stream = Packet::default().of(&ticks([1, 6]));
    let cases = [
        ("07070707-", "08080808-", "other_uuid"),
        ("offset_s = 1000", "offset_s = 1700000000000000000", "clock_offset_ignored"),
    ];
    for (right, wrong, warning) in cases {
        let trace = open(with_packets("").replace(right, wrong), &[&stream]);
        assert_eq!((trace.events().times.clone(), warnings(&trace)), (vec![0, 5], vec![(warning, 1)]));
    }
}

#[test]
fn a_newline_after_the_last_metadata_packet_is_no_fault() {
    let text = bare("u8 n;");
    let bits = (37 + text.len() as u32) * 8;
    let file =
        [words(&[0x75d1_1d57, 0, 0, 0, 0, 0, bits, bits]), vec![0, 0, 0, 1, 8], text.into(), b"\r\n".into()];
    let trace = open(file.concat(), &[b"\x07"]);
    assert_eq!((payloads(&trace), warnings(&trace)), (vec!["n=7".to_owned()], vec![]));
}

#[test]
fn a_tiny_fall_of_a_narrow_clock_is_warned_of_and_a_real_wrap_is_not() {
    let metadata = format!(
        "{BASICS} trace {{ byte_order = le; }}; stream {{ event.header := struct {{ u32 timestamp; }}; }}; event {{ name = e; }};"
    );
    assert_eq!(warnings(&open(&metadata, &[&words(&[1_000, 700, 2_000])])), [("doubtful_wrap", 1)]);
    assert_eq!(warnings(&open(&metadata, &[&words(&[u32::MAX - 5, 700, 2_000])])), []);
}
