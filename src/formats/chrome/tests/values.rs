//! Times, strings and arguments.

use super::*;
use crate::formats::chrome::raw::Raw;

#[test]
fn times_are_exact_in_every_form() {
    let cases = [
        ("12", Some(12_000)),
        ("\" 1.25 \"", Some(1_250)),
        ("1760000000123456.001", Some(1_760_000_000_123_456_001)),
        ("1.7600000001234573e+15", Some(1_760_000_000_123_457_300)),
        ("167520.72699999998", Some(167_520_727)),
        ("-0.5", Some(-500)),
        ("5e-04", Some(1)),
        ("1e-99", Some(0)),
        ("9223372036854775.807", Some(i64::MAX)),
        ("9223372036854776", None),
        ("1e308", None),
        ("NaN", None),
        ("1.2.3", None),
        ("\"\"", None),
    ];
    for (text, nanos) in cases {
        assert_eq!(Raw(text.as_bytes()).nanos(), nanos, "{text}");
    }
}

#[test]
fn strings_survive_bad_escapes_and_old_encodings() {
    let cases: [(&[u8], &str); 4] = [
        (br#""\"\u00e9\ud83d\ude00\n""#, "\"é😀\n"),
        (br#""\ud83d\u0041""#, "\u{fffd}A"),
        (br#""C:\users\me""#, r"C:\users\me"),
        (b"\"caf\xe9\"", "café"),
    ];
    for (raw, text) in cases {
        assert_eq!(Raw(raw).text(), text);
    }
}

#[test]
fn arguments_keep_their_shape_and_their_digits() {
    let trace = events(&[
        "O a 0 'args':{'snapshot':{'size':[1,2.5,],'on':true,'of':null}}",
        "i b 1 'args':{'u':18446744073709551615,'big':18446744073709551616,'x':-Infinity}",
        "i c 2 'args':'text'",
        "i d 3 'args':[]",
    ]);
    let expected = [
        "snapshot={size=[1, 2.5], on=true, of=null}",
        "u=18446744073709551615, big=18446744073709551616, x=-inf",
        "args=text",
        "",
    ];
    assert_eq!([0, 1, 2, 3].map(|event| payload(&trace, event)), expected);
}

#[test]
fn an_event_longer_than_a_chunk_is_read_whole() {
    let text = "x".repeat(100_000);
    let trace = events(&[&format!("i a 0 'args':{{'text':'{text}'}}")]);
    assert_eq!(payload(&trace, 0), format!("text={text}"));
}

#[test]
fn ids_and_thread_time_are_context() {
    let trace = events(&["b a 0 'id2':{'local':'0x1f'},'scope':'gpu','tts':1.5"]);
    let mut context = Fields::default();
    trace.decoder().context(EventId::new(0), &mut context);
    assert_eq!(context.to_text(), "phase=b, local_id=0x1f, scope=gpu, thread_time_ns=1500");
}
