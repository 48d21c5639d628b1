//! Stacks, samples and context switches.

use super::*;
use crate::demo::etl::PerfInfo;
use crate::trace::{OsId, Role, Scheduling};

const DRIVER: u64 = 0xffff_f800_0000_0000;

fn walk(ticks: u64, tid: u32, addresses: &[u64]) -> Payload {
    bytes().u64(START + ticks).u32s(&[100, tid]).u64s(addresses)
}

fn stacks_of(trace: &Trace, name: &str) -> Vec<String> {
    let named = events(trace).filter(|&event| trace[trace.kind_of(event)].base_name() == name);
    named.map(|event| trace.decoder().stack(event).join(" ")).collect()
}

/// Two events, whose stacks come in parts, late, and by a key that is used twice.
pub(super) fn with_stack_walks() -> Recording {
    let mut recording = Recording::default();
    let mut add = |ticks, record: [u8; 3], payload: Payload| {
        recording.add(at(ticks), &PerfInfo(kernel(record, &payload)));
    };
    add(1, [20, 3, 3], image(0, DRIVER, r"\SystemRoot\ntoskrnl.exe"));
    add(3, [24, 38, 2], walk(2, 104, &[77]));
    add(3, [24, 32, 2], walk(2, 999, &[0xbad]));
    add(4, [24, 32, 2], walk(2, 104, &[DRIVER + 8]));
    add(5, [24, 35, 2], bytes().u64s(&[77, 0x1_0010, 0x5]));
    add(7, [24, 38, 2], walk(6, 104, &[77]));
    add(8, [24, 36, 2], bytes().u64s(&[77, 0x1_0020]));
    add(9, [20, 4, 3], image(100, 0x1_0000, r"C:\app.exe"));
    let probe = logged(Logging::of("Probe"));
    recording.add(Origin { cpu: 1, ..at(2) }, &probe).add(Origin { cpu: 1, ..at(6) }, &probe);
    recording
}

#[test]
fn stack_walks_join_their_event_by_time_and_thread() {
    let stacks = stacks_of(&with_stack_walks().open(), "Probe");
    assert_eq!(stacks, ["ntoskrnl.exe+0x8 app.exe+0x10 0x5", "app.exe+0x20"]);
}

#[test]
fn an_address_is_named_after_the_image_of_its_process_and_time() {
    let stack = bytes().u64s(&[0, 0x1_0004]);
    let probe = Event { items: &[(6, &stack)], ..event(WIDGETS.guid, [1, 0, 0], &[]) };
    let (first, second) = (image(100, 0x1_0000, "a.dll"), image(100, 0x1_0000, "b.dll"));
    let mut recording = Recording::default();
    recording.add(at(1), &probe).add(at(2), &kernel([3, 10, 3], &first)).add(at(3), &probe);
    recording.add(by(4, 200, 204), &probe).add(at(5), &kernel([20, 2, 3], &first)).add(at(6), &probe);
    recording.add(at(7), &kernel([3, 10, 3], &second)).add(at(8), &probe);
    recording.add(at(9), &kernel([3, 1, 4], &process(100, "next.exe", "", ""))).add(at(10), &probe);
    let expected = ["0x10004", "a.dll+0x4", "0x10004", "0x10004", "b.dll+0x4", "0x10004"];
    assert_eq!(stacks_of(&recording.open(), "EventId(1)"), expected);
}

#[test]
fn scheduling_and_samples_are_read() {
    let switch = |state| bytes().u32s(&[104, 204]).zeros(6).u8(state).zeros(9);
    let mut recording = Recording::default();
    recording.add(at(1), &kernel([3, 10, 3], &image(100, 0x1_0000, "a.dll")));
    recording.add(at(2), &PerfInfo(kernel([15, 46, 2], &bytes().u64(0x1_0004).u32s(&[104, 1]))));
    recording.add(at(3), &PerfInfo(kernel([5, 50, 2], &bytes().u32s(&[104, 0]))));
    recording.add(at(3), &PerfInfo(kernel([24, 32, 2], &walk(3, 204, &[0x1_0008]))));
    recording.add(at(4), &PerfInfo(kernel([5, 36, 4], &switch(1))));
    let trace = recording.add(at(5), &PerfInfo(kernel([5, 36, 4], &switch(5)))).open();
    let of_role =
        |role| events(&trace).filter(|&it| trace[trace.kind_of(it)].role == role).collect::<Vec<_>>();
    let mut decoder = trace.decoder();
    assert_eq!(decoder.sampled_module(of_role(Role::Sample)[0]).as_deref(), Some("a.dll"));
    let switched =
        |preempted| Scheduling::Switch { from: OsId::number(204), preempted, to: OsId::number(104) };
    let read: Vec<_> =
        of_role(Role::Scheduling).into_iter().filter_map(|it| decoder.scheduling(it)).collect();
    assert_eq!(read, [Scheduling::Wake(OsId::number(104)), switched(true), switched(false)]);
    // The stack of a wake-up is that of the thread that caused it.
    assert_eq!(stacks_of(&trace, "Thread"), ["a.dll+0x8", "", ""]);
}
