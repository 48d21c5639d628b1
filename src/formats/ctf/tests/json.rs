//! CTF 2: its field classes, locations and roles.

use serde_json::{Value, json};

use super::*;

fn fixed(kind: &str, length: u64) -> Value {
    json!({"type": format!("fixed-length-{kind}"), "length": length, "byte-order": "little-endian"})
}

fn with(mut class: Value, key: &str, value: Value) -> Value {
    class[key] = value;
    class
}

fn structure(members: &[(&str, Value)]) -> Value {
    let members: Vec<_> =
        members.iter().map(|(name, class)| json!({"name": name, "field-class": class})).collect();
    json!({"type": "structure", "member-classes": members})
}

fn metadata(members: &[(&str, Value)]) -> String {
    let time = with(fixed("unsigned-integer", 8), "roles", json!(["default-clock-timestamp"]));
    let fragments = [
        json!({"type": "preamble", "version": 2}),
        json!({"type": "field-class-alias", "name": "u8", "field-class": fixed("unsigned-integer", 8)}),
        json!({"type": "clock-class", "id": "c", "frequency": 1000, "origin": "unix-epoch",
            "offset-from-origin": {"seconds": 5}}),
        json!({"type": "data-stream-class", "default-clock-class-id": "c",
            "event-record-header-field-class": structure(&[("when", time)])}),
        json!({"type": "event-record-class", "name": "e", "payload-field-class": structure(members),
            "attributes": {"lttng.org,2009": {"log-level": "error"}}}),
    ];
    fragments.iter().map(|fragment| format!("\x1e{fragment}\n")).collect()
}

#[test]
fn scalars_are_decoded_and_the_clock_is_found_by_role() {
    let members = [
        ("_u", json!({"type": "variable-length-unsigned-integer"})),
        ("s", json!({"type": "variable-length-signed-integer", "mappings": {"minus": [[-9, -1]]}})),
        ("flags", with(fixed("bit-map", 4), "flags", json!({"a": [[0, 0]], "b": [[1, 1]], "c": [[2, 3]]}))),
        ("turned", with(fixed("unsigned-integer", 4), "bit-order", json!("last-to-first"))),
        ("wide", json!({"type": "null-terminated-string", "encoding": "utf-16be"})),
        ("blob", json!({"type": "static-length-blob", "length": 2})),
    ];
    let payload = b"\xac\x02\x7e\x19\0\xe9\x01\0\0\0\xbe\xef";
    let trace = open(metadata(&members), &[&[&[250][..], payload, &[4], payload].concat()]);
    assert_eq!(payloads(&trace)[1], "_u=300, s=-2 (minus), flags=9 (a | c), turned=8, wide=éĀ, blob=beef");
    assert_eq!((trace.span().end, trace.wall_clock(0)), (10_000_000, Some(5_250_000_000)));
    assert_eq!(trace[trace.kind_of(EventId::new(0))].level_name(), Some("Error"));
}

pub(super) fn compound() -> String {
    let option = |value, class| json!({"selector-field-ranges": [[value, value]], "field-class": class});
    let short = structure(&[("n", json!("u8"))]);
    let long = structure(&[("pad", json!("u8")), ("n", json!("u8"))]);
    let text = json!({"type": "dynamic-length-string", "length-field-location": {"path": [null, "v", "n"]}});
    metadata(&[
        ("has", fixed("boolean", 8)),
        (
            "maybe",
            json!({"type": "optional", "selector-field-location": {"path": ["has"]}, "field-class": "u8"}),
        ),
        ("tag", fixed("signed-integer", 8)),
        (
            "v",
            json!({"type": "variant", "options": [option(-1, short), option(1, long)],
            "selector-field-location": {"origin": "event-record-payload", "path": ["tag"]}}),
        ),
        (
            "list",
            json!({"type": "static-length-array", "length": 1, "element-field-class": structure(&[("t", text)])}),
        ),
    ])
}

pub(super) const COMPOUND_EVENTS: &[u8] = b"\x01\x00\xff\x02ab\x02\x01\x07\x01\x00\x01c";

#[test]
fn locations_lead_up_and_through_variants() {
    let expected = [
        "has=false, maybe=null, tag=-1, v={n=2}, list=[{t=ab}]",
        "has=true, maybe=7, tag=1, v={pad=0, n=1}, list=[{t=c}]",
    ];
    assert_eq!(payloads(&open(compound(), &[COMPOUND_EVENTS])), expected);
    let wrapped = tsdl::packetized(&compound(), u32::to_le_bytes);
    assert_eq!(payloads(&open(wrapped, &[COMPOUND_EVENTS])), expected);
}

#[test]
fn extensions_deep_nesting_and_endless_numbers_are_refused() {
    let extended = compound().replace(r#""version":2"#, r#""version":2,"extensions":{"acme":{}}"#);
    assert!(refusal(extended).contains("extension of `acme`"));
    assert!(refusal(format!("\x1e{}", "[".repeat(100_000))).contains("limit of 128 levels"));
    let endless = metadata(&[("u", json!({"type": "variable-length-unsigned-integer"}))]);
    assert!(first_warning(&open(endless, &[&[0x80; 40]])).contains("limit of 64 bits"));
}
