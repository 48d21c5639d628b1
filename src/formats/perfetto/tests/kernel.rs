//! Ftrace bundles: markers, the scheduler, and the process tree.

use super::*;
use crate::trace::{OsId, Scheduling};

fn kernel_event(time: u64, tid: u64, field: u32, payload: Proto) -> Proto {
    proto().uint(1, time).uint(2, tid).with(field, payload)
}

fn bundle(cpu: u64, events: impl IntoIterator<Item = Proto>) -> Proto {
    events.into_iter().fold(proto().uint(1, cpu), |bundle, event| bundle.with(2, event))
}

fn print(time: u64, text: &str) -> Proto {
    kernel_event(time, 11, 3, proto().bytes(2, format!("{text}\n")))
}

pub(super) fn with_markers() -> File {
    let first = [
        print(0, "B|10|draw"),
        print(1, "S|10|load|7"),
        print(2, "C|10|queue|3"),
        print(3, "G|10|net|get|7"),
    ];
    let second = [print(4, "E|10"), print(5, "F|10|load|7"), print(6, "H|10|net|7"), print(7, "hello")];
    File::default().add(packet(1).with(1, bundle(1, second))).add(packet(1).with(1, bundle(0, first)))
}

#[test]
fn markers_pair_across_cpus() {
    let trace = with_markers().open();
    assert_eq!(slices(&trace), ["draw 0+4 on thread 11", "load 1+4 on load", "get 3+3 on net"]);
    assert_eq!(counters(&trace), [("queue", vec![3.0])]);
    assert_eq!([&events(&trace)[4], &events(&trace)[7]], ["4 draw/end 10/11", "7 print 10/11 buf=hello"]);
}

pub(super) fn with_scheduling() -> File {
    let switches =
        proto().bytes(1, [10, 5]).bytes(2, [0, 1]).bytes(3, [11, 0]).bytes(4, [120, 120]).bytes(6, [0, 1]);
    let wakings = switches.bytes(7, [12]).bytes(8, [12]).bytes(9, [3]).bytes(10, [99]).bytes(11, [2]);
    let compact = wakings.bytes(5, "main").bytes(5, "swapper/0").bytes(5, "worker");
    let switch = kernel_event(20, 12, 4, proto().uint(2, 12).uint(4, 256).bytes(5, "main").uint(6, 11));
    let tree = proto().with(1, proto().uint(1, 10).bytes(3, "app")).with(2, proto().uint(1, 11).uint(3, 10));
    File::default()
        .add(packet(1).with(1, bundle(0, []).with(4, compact)))
        .add(packet(1).with(1, bundle(3, [switch, kernel_event(21, 11, 9_999, proto().uint(2, 5))])))
        .add(packet(2).with(2, tree))
}

#[test]
fn compact_events_belong_to_the_thread_that_was_running() {
    let trace = with_scheduling().open();
    let expected = [
        "0 sched_switch ?/? next_comm=main, next_pid=11, next_prio=120, prev_state=0",
        "2 sched_waking 10/11 comm=worker, pid=12, prio=99, target_cpu=3",
        "5 sched_switch 10/11 prev_pid=11, next_comm=swapper/0, next_pid=0, next_prio=120, prev_state=1",
        "10 sched_switch ?/12 prev_pid=12, prev_state=256, next_comm=main, next_pid=11",
        "11 FtraceEvent(9999) 10/11 field_2=5",
    ];
    assert_eq!(events(&trace), expected);
    assert!(trace[trace.kind_of(EventId::new(4))].undecoded.is_some());
    let switch = |from, preempted, to| Scheduling::Switch {
        from: OsId::Number(from),
        preempted,
        to: OsId::Number(to),
    };
    let read = [1, 2, 3].map(|event| trace.decoder().scheduling(EventId::new(event)).unwrap());
    assert_eq!(read, [Scheduling::Wake(OsId::Number(12)), switch(11, false, 0), switch(12, true, 11)]);
}

#[test]
fn events_that_the_kernel_lost_are_counted_and_leave_a_gap() {
    let stats = |phase, overrun| packet(1).with(34, proto().uint(1, phase).with(2, proto().uint(3, overrun)));
    let file = with_markers().add(packet(1).with(1, bundle(0, [print(9, "late")]).uint(3, 1)));
    let trace = file.add(stats(1, 100)).add(stats(2, 140)).open();
    assert_eq!((trace.lost_events(), gaps(&trace)), (40, vec![(3, 9)]));
    assert_eq!(warnings(&trace), [("ftrace_events_lost", 1)]);
}
