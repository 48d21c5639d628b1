//! CPU samples and interned call stacks.

use super::*;
use crate::support::fuzz::fuzz;
use crate::trace::testing::{exercise, folded_samples, stack_of};

fn sample(time: u64, callstack: u64) -> Proto {
    packet(2).uint(8, time).with(66, proto().uint(1, 3).uint(2, 10).uint(3, 11).uint(4, callstack))
}

fn state(outer: &str) -> Proto {
    let data = proto()
        .with(5, interned(1, outer))
        .with(17, interned(1, "lib"))
        .with(17, interned(2, "libc.so"))
        .with(19, proto().uint(1, 1).uint(7, 1).uint(7, 2))
        .with(6, proto().uint(1, 1).uint(2, 1).uint(3, 1).uint(4, 0x10))
        .with(6, proto().uint(1, 2).uint(3, 1).uint(4, 0x20))
        .with(7, proto().uint(1, 1).uint(2, 1).uint(2, 2));
    packet(2).uint(13, 1).with(12, data)
}

fn profile() -> File {
    let lost = packet(2).uint(8, 140).with(66, proto().uint(17, 4));
    let later = File::default().add(state("start")).add(sample(120, 1)).add(sample(130, 7)).add(lost);
    File::with_thread().add(state("main")).add(sample(90, 1)).add(sample(110, 1)).zlib(&later)
}

#[test]
fn samples_are_events_with_the_stacks_of_their_generation() {
    let expected = [
        "0 11 main;libc.so+0x20",
        "20 11 main;libc.so+0x20",
        "30 11 start;libc.so+0x20",
        "40 11 callstack #7",
    ];
    let trace = profile().open();
    assert_eq!(folded_samples(&trace), expected);
    assert_eq!(
        (&*events(&trace)[0], warnings(&trace)),
        ("0 perf_sample 10/11 cpu=3", vec![("lost_samples", 4)])
    );
}

#[test]
fn time_starts_at_the_first_track_event_which_can_have_a_stack_too() {
    let inline = proto().with(1, proto().bytes(1, "outer")).with(1, proto().bytes(1, "inner"));
    let by_id = packet(2).uint(8, 200).with(11, event(INSTANT, THREAD, "b").uint(56, 1));
    let trace = profile().at(100, event(INSTANT, THREAD, "a").with(55, inline)).add(by_id).open();
    assert_eq!(folded_samples(&trace)[0], "10 11 main;libc.so+0x20");
    assert_eq!(folded_samples(&trace)[3], "0 11 main;libc.so+0x20");
    assert_eq!(warnings(&trace)[0], ("before_first_event", 1));
    assert_eq!(stack_of(&trace, EventId::new(0)), ["inner", "outer"]);
    assert_eq!(stack_of(&trace, EventId::new(4)), ["libc.so+0x20", "libc.so+0x10"]);
}

#[test]
fn fuzz_perfetto_stacks() {
    fuzz("perfetto_stacks", &[profile().0], &[], |file| {
        if let Ok(trace) = open_bytes(file.to_vec(), &LoadOptions::default()) {
            exercise(&trace);
        }
    });
}
