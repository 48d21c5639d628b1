//! Context switches, wake-ups, and the files behind waits.

use super::*;
use crate::demo::etl::PerfInfo;
use crate::trace::testing::states;

const WAITING: u8 = 5;

/// Version 5, as Windows 11 writes it.
fn switch(recording: &mut Recording, ticks: u64, [old, new]: [u32; 2], [state, reason]: [u8; 2]) {
    let payload = bytes().u32s(&[new, old]).zeros(4).u8(reason).u8(0).u8(state).zeros(13);
    recording.add(by(ticks, 100, new), &kernel([5, 36, 5], &payload));
}

fn ready(thread: u32, flags: u8) -> Payload {
    bytes().u32(thread).u16(0).u8(flags).u8(0)
}

#[test]
fn a_waker_is_the_headers_thread_or_the_processors_but_never_a_dpcs() {
    let mut recording = Recording::default();
    for (round, flags) in [(0, 0), (10, 0), (20, 1)] {
        switch(&mut recording, round + 1, [104, 108], [WAITING, 4]);
        let payload = ready(104, flags);
        if round == 10 {
            recording.add(at(round + 2), &PerfInfo(kernel([5, 50, 2], &payload)));
        } else {
            recording.add(by(round + 2, 100, 108), &kernel([5, 50, 2], &payload));
        }
        switch(&mut recording, round + 3, [108, 104], [2, 0]);
    }
    switch(&mut recording, 30, [104, 0], [4, 22]);
    let trace = recording.open();
    let expected = "100 sleep (DelayExecution), 200 woken by 108, 300 running on 0, \
        1100 sleep (DelayExecution), 1200 woken by 108, 1300 running on 0, \
        2100 sleep (DelayExecution), 2200 woken by an interrupt, 2300 running on 0, 3000 exited";
    assert_eq!(states(&trace, 104), expected);
    assert!(states(&trace, 108).starts_with("100 running on 0, 300 ready"));
    assert_eq!(trace.diagnostics().warnings(), []);
}

#[test]
fn a_disk_read_or_a_hard_fault_names_its_file() {
    let mut recording = Recording::default();
    let read = bytes().zeros(24).u64(0xf1).zeros(16).u32(104);
    let fault = bytes().u64(START + 5).zeros(16).u64(0xf2).u32s(&[104, 4096]);
    switch(&mut recording, 1, [104, 0], [WAITING, 0]);
    recording.add(by(2, 0, 0), &kernel([1, 10, 3], &read));
    recording.add(by(3, 0, 0), &kernel([5, 50, 2], &ready(104, 1)));
    switch(&mut recording, 4, [0, 104], [2, 0]);
    switch(&mut recording, 6, [104, 0], [WAITING, 9]);
    switch(&mut recording, 7, [0, 104], [2, 0]);
    recording.add(at(8), &kernel([2, 32, 2], &fault));
    for (object, name) in [(0xf1, "data.db"), (0xf2, "app.dll")] {
        recording.add(at(9), &kernel([4, 36, 2], &bytes().u64(object).wstr(name)));
    }
    let expected = "100 disk read of data.db, 300 woken by an interrupt, 400 running on 0, \
        600 hard fault of app.dll, 700 running on 0";
    assert_eq!(states(&recording.open(), 104), expected);
}

#[test]
fn compact_switches_are_named_in_a_warning() {
    let trace = Recording::default().add(at(1), &kernel([5, 37, 2], &bytes().zeros(88))).open();
    assert!(trace.diagnostics().warnings().iter().any(|it| it.kind == "compact_switches_not_read"));
}
