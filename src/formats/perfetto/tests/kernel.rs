//! Ftrace bundles: markers, the scheduler, and the process tree.

use super::*;
use crate::trace::OsId;
use crate::trace::testing::states;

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
    assert_eq!(states(&trace, 11), "0 running on 0, 5 sleeping, 10 running on 3");
    assert_eq!(states(&trace, 12), "2 woken by 11, 10 ready");
}

#[test]
fn events_that_the_kernel_lost_are_counted_and_leave_a_gap() {
    let stats = |phase, overrun| packet(1).with(34, proto().uint(1, phase).with(2, proto().uint(3, overrun)));
    let file = with_markers().add(packet(1).with(1, bundle(0, [print(9, "late")]).uint(3, 1)));
    let trace = file.add(stats(1, 100)).add(stats(2, 140)).open();
    assert_eq!((trace.lost_events(), gaps(&trace)), (40, vec![(3, 9)]));
    assert_eq!(warnings(&trace), [("ftrace_events_lost", 1)]);
}

#[test]
fn a_reused_pid_is_a_new_process_whichever_cpu_comes_first_in_the_file() {
    let fork = |time, name| kernel_event(time, 1, 235, proto().uint(1, 500).bytes(2, name));
    let exit = |time, name| kernel_event(time, 500, 238, proto().bytes(1, name).uint(2, 500).uint(3, 500));
    let trace = File::default()
        .add(packet(1).with(1, bundle(1, [fork(20, "second"), exit(25, "second")])))
        .add(packet(1).with(1, bundle(0, [fork(0, "first"), exit(10, "first")])))
        .open();
    let life = |event| &trace[trace.process_of(EventId::new(event))];
    let lives = [1, 3].map(|event| (life(event).title(), life(event).start, life(event).end));
    assert_eq!(lives, [("first".into(), Some(0), Some(10)), ("second".into(), Some(20), Some(25))]);
    let thread_at = |time| trace.parts().next().unwrap().thread_at(&OsId::Number(500), time);
    assert_eq!([19, 20].map(thread_at), [1, 3].map(|event| Some(trace.thread_of(EventId::new(event)))));
}

fn switch(time: u64, prev: u64, prev_state: u64, next: u64) -> Proto {
    kernel_event(time, prev, 4, proto().uint(2, prev).uint(4, prev_state).uint(6, next))
}

#[test]
fn an_interrupt_does_not_make_the_thread_that_it_stopped_a_waker() {
    let waking = |time| kernel_event(time, 12, 20, proto().uint(2, 11));
    let (entry, exit) = (kernel_event(5, 12, 24, proto()), kernel_event(7, 12, 25, proto()));
    let io_wait = kernel_event(3, 12, 18, proto().uint(1, 11).uint(3, 1));
    let events =
        [switch(0, 11, 2, 12), waking(2).uint(5, 0x08), io_wait, switch(3, 12, 0, 11), switch(4, 11, 1, 12)];
    let later = [entry, waking(6), exit, switch(8, 12, 0, 11), switch(9, 11, 1, 12), waking(10)];
    let trace = File::default().add(packet(1).with(1, bundle(0, events.into_iter().chain(later)))).open();
    let expected = "0 disk I/O, 2 woken by an interrupt, 3 running on 0, 4 sleeping, 6 woken by an interrupt, \
        8 running on 0, 9 sleeping, 10 woken by 12";
    assert_eq!(states(&trace, 11), expected);
}

#[test]
fn sched_wakeup_counts_only_in_a_trace_without_sched_waking() {
    for (first, expected) in
        [(17, "1 sleeping, 2 woken by 12, 3 running on 0"), (20, "1 sleeping, 3 running on 0")]
    {
        let wake = |time, field, tid| kernel_event(time, 12, field, proto().uint(2, tid));
        let events = [wake(0, first, 13), switch(1, 11, 1, 12), wake(2, 17, 11), switch(3, 12, 0, 11)];
        assert_eq!(states(&File::default().add(packet(1).with(1, bundle(0, events))).open(), 11), expected);
    }
}

#[test]
fn a_cpu_whose_start_was_overwritten_is_not_covered_but_a_quiet_one_is() {
    for (previous_end, waited) in [(0, 10), (30, 0)] {
        let busy = bundle(0, [switch(0, 0, 0, 11), switch(10, 11, 1, 0), switch(20, 0, 0, 11)]);
        let late = bundle(1, [switch(40, 0, 0, 12)]).uint(10, previous_end);
        let trace = File::default().add(packet(1).with(1, busy)).add(packet(1).with(1, late)).open();
        let runs = trace.schedule().runs(trace.thread_of(EventId::new(1)), trace.span());
        let waits = runs.filter(|run| matches!(run.state, crate::trace::ThreadState::Waiting(_)));
        assert_eq!(waits.map(|run| run.span.duration()).sum::<i64>(), waited);
    }
}

pub(super) fn with_described_events() -> File {
    let member = |name, number, field_type| proto().bytes(1, name).uint(3, number).uint(5, field_type);
    let descriptor = |name| {
        let message = proto().bytes(1, name).with(2, member("zone", 2, 9)).with(2, member("delta", 1, 3));
        proto().uint(1, 65_536).with(2, message)
    };
    let fan = |time| kernel_event(time, 11, 65_536, proto().uint(1, u64::MAX).bytes(2, "cpu"));
    File::default()
        .add(packet(1).with(1, bundle(0, [fan(0), kernel_event(1, 11, 65_537, proto().uint(1, 5))])))
        .add(packet(1).with(1, bundle(1, [fan(2)]).with(11, descriptor("fan"))))
        .add(packet(1).with(1, bundle(1, [fan(3)]).with(11, descriptor("pump"))))
}

#[test]
fn a_descriptor_names_the_events_before_it_and_those_up_to_the_next() {
    let trace = with_described_events().open();
    let expected = [
        "0 fan ?/11 delta=-1, zone=cpu",
        "1 FtraceEvent(65537) ?/11 field_1=5",
        "2 fan ?/11 delta=-1, zone=cpu",
        "3 pump ?/11 delta=-1, zone=cpu",
    ];
    assert_eq!(events(&trace), expected);
    assert!(trace[trace.kind_of(EventId::new(1))].undecoded.is_some());
}

#[test]
fn a_bundles_pair_of_times_links_its_clock_for_every_cpu() {
    for clock in [2, 3, 4] {
        let on_clock = |cpu, time| bundle(cpu, [print(time, "x")]).uint(5, clock);
        let file =
            File::default().at(1_000, event(INSTANT, 0, "user")).add(packet(1).with(1, on_clock(1, 13)));
        assert_eq!(warnings(&file.open()), [("clocks_not_linked", 1)]);
        let trace = file
            .add(packet(1).with(1, on_clock(0, 15).uint(6, 10).uint(7, 1_000)))
            .add(packet(1).with(1, on_clock(0, 27).uint(6, 20).uint(7, 1_100)))
            .open();
        assert_eq!((&trace.events().times[..], warnings(&trace)), (&[0, 3, 5, 107][..], vec![]));
    }
}
