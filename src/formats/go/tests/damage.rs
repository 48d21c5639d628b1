//! Files that are cut, damaged, too old or too new.

use super::*;
use crate::support::fuzz::fuzz;
use crate::trace::Span;
use crate::trace::testing::exercise;

fn as_version(version: &str) -> Vec<u8> {
    let mut header = format!("go 1.{version} trace").into_bytes();
    header.resize(16, 0);
    [&header, &request().bytes[16..]].concat()
}

#[test]
fn an_old_version_is_refused_by_number_and_a_new_one_is_tried() {
    for version in ["5", "21"] {
        let refusal = open_bytes(as_version(version), &LoadOptions::default()).err().unwrap().to_string();
        assert!(
            refusal.contains(&format!("of Go 1.{version},")) && refusal.contains("newer Go"),
            "{refusal}"
        );
    }
    let trace = open_bytes(as_version("31"), &LoadOptions::default()).unwrap();
    assert_eq!((trace.len(), warnings(&trace)), (14, vec!["unknown_version"]));
}

#[test]
fn a_cut_anywhere_keeps_what_came_before_and_warns() {
    let (whole, mut counts) = (request().bytes, Vec::new());
    for len in 16..whole.len() {
        let trace = open_bytes(whole[..len].to_vec(), &LoadOptions::default()).unwrap();
        assert_eq!(warnings(&trace), ["cut_short"], "{len}");
        exercise(&trace);
        counts.push(trace.len());
    }
    counts.dedup();
    assert_eq!(counts, (0..=14).collect::<Vec<_>>());
}

fn second_generation(file: File) -> Trace {
    file.end(40).on(1, &[(GO_START, 50, &[7, 1]), (GO_STOP, 60, &[0, 0])]).end(70).open()
}

#[test]
fn an_unknown_event_costs_its_batch_and_a_wild_time_before_it() {
    let body = [GO_START, 0, 7, 1, HEAP_ALLOC, 5, 1, HEAP_ALLOC, 0xff, 0xff, 0x7f, 1, 99, 0, 0];
    let trace = second_generation(File::new().batch(1, 0, &body));
    assert_eq!((trace.len(), trace.span().end, warnings(&trace)), (4, 60, vec!["damaged_bytes"]));
    assert_eq!(trace.gaps().spans(), [Span::new(5, 50)]);
}

#[test]
fn reading_goes_on_at_the_next_batch() {
    let file = File::new().on(1, &[(GO_START, 0, &[7, 1])]).raw(&[0, 1, 1, 1, 1, 1, 0xee, 0xee]);
    let trace = second_generation(file.on(2, &[(GO_START, 3, &[8, 1])]));
    assert_eq!((trace.len(), warnings(&trace)), (4, vec!["damaged_bytes"]));
    assert_eq!(trace.gaps().spans(), [Span::new(0, 50)]);
}

#[test]
fn fuzz_go() {
    let switches = [(GO_START, 50, &[1, 1][..]), (GO_UNBLOCK, 51, &[7, 2, 2]), (GO_SWITCH, 52, &[7, 3])];
    let samples = [request().bytes, request().on(100, &switches).end(60).bytes];
    fuzz("go", &samples, &["go 1.22 trace\0\0\0", "\x01\x01\x01\x01\x01", "\x34"], |bytes| {
        if let Ok(trace) = open_bytes(bytes.to_vec(), &LoadOptions::default()) {
            exercise(&trace);
            trace.stacks();
        }
    });
}
