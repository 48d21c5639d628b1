//! Processes, threads, slices and scheduling.

use super::*;
use crate::formats::ctf::conventions::{Edge, edge};
use crate::trace::testing::states;
use crate::trace::{OPCODE_START, OsId, Role, Track};

pub(super) const KERNEL: &str = "
    event { name = sched_switch; id = 1; fields := struct { u32 prev_tid, prev_state, next_tid; string next_comm; }; };
    event { name = sched_waking; id = 2; fields := struct { u32 tid; }; };
    event { name = sched_process_fork; id = 3; fields := struct { u32 parent_tid, parent_pid, child_tid, child_pid; }; };
    event { name = sched_process_exec; id = 4; fields := struct { u32 tid; string filename; }; };
    event { name = sched_process_exit; id = 5; fields := struct { u32 tid; }; };
    event { name = lttng_statedump_process_state; id = 6; fields := struct { u32 tid, pid; string name; }; };
    event { name = syscall_entry_read; id = 7; };
    event { name = syscall_exit_read; id = 8; };
    event { name = irq_handler_entry; id = 9; };
    event { name = irq_handler_exit; id = 10; };
    event { name = mark; id = 11; context := struct { u32 _vpid, _vtid; string _procname; }; };";

fn kernel_event(id: u32, time: u64, numbers: &[u32], text: &str) -> Event {
    event(id, time, &[&words(numbers), text.as_bytes()].concat())
}

/// Thread 7 starts a read on CPU 0, sleeps, and ends it on CPU 1.
pub(super) fn two_cpus() -> [Vec<u8>; 2] {
    let first = [
        kernel_event(0, 1, &[0], ""),
        kernel_event(1, 2, &[0, 0, 7], "worker\0"),
        kernel_event(7, 3, &[], ""),
        kernel_event(9, 4, &[], ""),
        kernel_event(10, 5, &[], ""),
        kernel_event(1, 6, &[7, 1, 0], "swapper/0\0"),
        kernel_event(2, 7, &[7], ""),
        kernel_event(6, 20, &[7, 5], "worker\0"),
        kernel_event(6, 21, &[5, 5], "server\0"),
    ];
    let second = [kernel_event(1, 8, &[0, 0, 7], "worker\0"), kernel_event(8, 13, &[], "")];
    [Packet::default().of(&first), Packet { cpu: 1, ..Packet::default() }.of(&second)]
}

fn writer(trace: &Trace, index: usize) -> String {
    let event = EventId::new(index);
    format!("{} / {}", trace[trace.process_of(event)].label(), trace[trace.thread_of(event)].label())
}

#[test]
fn a_kernel_event_is_that_of_the_thread_last_switched_to() {
    let [first, second] = two_cpus();
    let trace = open(with_packets(KERNEL), &[&first, &second]);
    let writers = [0, 2, 6, 8].map(|index| writer(&trace, index));
    let worker = "server (5) / worker (7)";
    assert_eq!(writers, ["no process / CPU 0", worker, "no process / swapper/0 (0)", worker]);

    assert_eq!(states(&trace, 7), "1 running on 0, 5 sleeping, 6 woken by an interrupt, 7 running on 1");
}

#[test]
fn slices_follow_their_thread_and_interrupts_their_cpu() {
    let [first, second] = two_cpus();
    let trace = open(with_packets(KERNEL), &[&first, &second]);
    let timeline = trace.timeline();
    let [read, interrupt] = timeline.slices() else { panic!("not two slices") };
    assert_eq!((&*timeline[read.name].text, read.duration()), ("syscall_read", Some(10)));
    let track = &timeline.tracks()[timeline.track_of(interrupt).index()];
    assert!(matches!(track, Track::Named(_, name) if &**name == "Interrupts on CPU 0"));
    let begin = &trace[trace.kind_of(read.begin)];
    assert_eq!((begin.role, begin.opcode), (Role::Begin, Some(OPCODE_START)));
}

#[test]
fn a_reused_pid_is_a_new_process() {
    let life = |start, program| {
        [
            kernel_event(3, start, &[1, 1, 9, 9], ""),
            kernel_event(4, start + 1, &[9], program),
            kernel_event(5, start + 2, &[9], ""),
        ]
    };
    let trace = open(
        with_packets(KERNEL),
        &[&Packet::default().of(&[life(1, "/bin/ls\0"), life(11, "cat\0")].concat())],
    );
    assert_eq!([writer(&trace, 2), writer(&trace, 5)], ["ls (9) / ls (9)", "cat (9) / cat (9)"]);
    let second = &trace[trace.announced_process(EventId::new(3)).unwrap()];
    assert_eq!((second.start, second.end, &second.parent), (Some(10), Some(12), &OsId::number(1)));
    assert_eq!(trace[trace.kind_of(EventId::new(2))].role, Role::Instant);
}

#[test]
fn contexts_name_threads_and_containers_may_share_their_ids() {
    let marks = [(1, [4, 6], "pool\0"), (2, [4, 4], "app\0"), (3, [5, 6], "other\0"), (4, [4, 6], "pool\0")];
    let marks = marks.map(|(time, ids, name)| kernel_event(11, time, &ids, name));
    let trace = open(with_packets(KERNEL), &[&Packet::default().of(&marks)]);
    assert_eq!([writer(&trace, 3), writer(&trace, 2)], ["app (4) / pool (6)", "other (5) / other (6)"]);
    let mut context = Fields::default();
    trace.decoder().context(EventId::new(1), &mut context);
    assert_eq!(context.to_text(), "cpu=0, context={vpid=4, vtid=4, procname=app}");
}

#[test]
fn zephyr_switches_out_and_in() {
    let metadata = format!(
        "{BASICS} trace {{ byte_order = le; }}; stream {{ event.header := struct {{ u8 timestamp, id; }}; }};
        struct thread {{ u8 thread_id; char name[2]; }};
        event {{ name = thread_switched_in; id = 1; fields := struct thread; }};
        event {{ name = thread_switched_out; id = 2; fields := struct thread; }};
        event {{ name = note; id = 3; }};"
    );
    let trace = open(metadata, &[b"\x01\x01\x09ui\x02\x03\x03\x02\x09ui\x04\x03"]);
    assert_eq!([writer(&trace, 1), writer(&trace, 3)], ["no process / ui (9)", "no process / s0"]);
    assert_eq!(states(&trace, 9), "0 running, 2 waiting");
}

#[test]
fn a_slice_is_named_without_the_word_for_its_edge() {
    let cases = [
        ("lib:func_entry", Edge::Begin, "lib:func"),
        ("open__return", Edge::End, "open"),
        ("syscall_entry_exit_group", Edge::Begin, "syscall_exit_group"),
        ("gc_before_sweep", Edge::Begin, "gc_sweep"),
        ("qt:end_paint", Edge::End, "qt:paint"),
        ("frame:begin", Edge::Begin, "frame"),
        ("isr_exit_to_scheduler", Edge::End, "isr"),
    ];
    for (event, expected, slice) in cases {
        assert_eq!(edge(event), Some((expected, slice.to_owned())));
    }
    assert_eq!(edge("send_sentry"), None);
}
