//! Goroutines' states, block reasons and wakers.

use super::*;
use crate::analysis::cpu;
use crate::trace::{OsId, ThreadState, Waker};

/// Each known state of a goroutine as `start state`.
fn states(trace: &Trace, goroutine: u64) -> String {
    let (thread, _) = trace.catalog().threads().find(|(_, it)| it.tid == OsId::number(goroutine)).unwrap();
    let describe = |state| match state {
        ThreadState::Running(proc) => {
            Some(format!("running{}", proc.map_or(String::new(), |it| format!(" on {it}"))))
        }
        ThreadState::Ready(Some(Waker::Thread(waker))) => Some(format!("woken by {}", trace[waker].tid)),
        ThreadState::Ready(Some(_)) => Some("woken".to_owned()),
        ThreadState::Ready(None) => Some("ready".to_owned()),
        ThreadState::Waiting(reason) => Some(format!("waiting [{}]", &trace.schedule()[reason])),
        ThreadState::Exited => Some("exited".to_owned()),
        ThreadState::Unknown => None,
    };
    let runs = trace.schedule().runs(thread, trace.span());
    runs.filter_map(|run| Some(format!("{} {}", run.span.start, describe(run.state)?)))
        .collect::<Vec<_>>()
        .join(", ")
}

const LAST: Written<'static> = (11, 99, &[]);

#[test]
fn a_wait_has_its_reason_and_its_waker() {
    let main: [Written<'_>; 4] = [
        (GO_STATUS, 0, &[1, 1, status::RUNNING]),
        (GO_CREATE, 1, &[7, 1, 2]),
        (GO_UNBLOCK, 10, &[7, 2, 2]),
        LAST,
    ];
    let worker: [Written<'_>; 12] = [
        (PROC_START, 2, &[3, 1]),
        (GO_START, 3, &[7, 1]),
        (GO_BLOCK, 4, &[4, 3]),
        (GO_START, 11, &[7, 3]),
        (SYSCALL_BEGIN, 12, &[2, 0]),
        (SYSCALL_END, 13, &[]),
        (SYSCALL_BEGIN, 14, &[3, 0]),
        (SYSCALL_END_BLOCKED, 20, &[]),
        (GO_START, 21, &[7, 4]),
        (GO_STOP, 22, &[0, 0]),
        (GO_START, 23, &[7, 5]),
        (GO_DESTROY, 24, &[]),
    ];
    let expected = "1 woken by 1, 3 running on 3, 4 waiting [chan receive], 10 woken by 1, 11 running on 3, \
        12 waiting [system call], 13 running on 3, 14 waiting [system call], 20 woken, 21 running on 3, 22 ready, \
        23 running on 3, 24 exited";
    assert_eq!(states(&File::new().on(1, &main).on(2, &worker).end(100).open(), 7), expected);
}

#[test]
fn coroutines_hand_over_directly() {
    let events: [Written<'_>; 5] = [
        (GO_START, 0, &[1, 1]),
        (GO_CREATE_BLOCKED, 1, &[7, 1, 0]),
        (GO_SWITCH, 2, &[7, 1]),
        (GO_SWITCH_DESTROY, 5, &[1, 2]),
        LAST,
    ];
    let trace = File::new().on(1, &events).end(100).open();
    assert_eq!(states(&trace, 1), "0 running, 2 waiting [coroutine], 5 woken by 7, 5 running");
    assert_eq!(states(&trace, 7), "1 waiting [coroutine], 2 woken by 1, 2 running, 5 exited");
}

#[test]
fn a_callback_from_c_lives_in_a_system_call() {
    let events: [Written<'_>; 5] = [
        (GO_CREATE_SYSCALL, 0, &[7]),
        (SYSCALL_END, 1, &[]),
        (SYSCALL_BEGIN, 2, &[1, 0]),
        (GO_DESTROY_SYSCALL, 3, &[]),
        LAST,
    ];
    let trace = File::new().on(1, &events).end(100).open();
    assert_eq!(states(&trace, 7), "0 waiting [system call], 1 running, 2 waiting [system call], 3 exited");
}

#[test]
fn a_status_reaches_back_to_the_start_and_names_another_threads_goroutine() {
    let statuses =
        [(GO_STATUS_STACK, 5, &[7, NONE, status::WAITING, 3][..]), (GO_STATUS, 6, &[8, 2, status::SYSCALL])];
    let file = File::new()
        .on(1, &[(11, 0, &[]), (GO_STATUS, 20, &[1, 1, status::RUNNING]), LAST])
        .on(NONE, &statuses);
    let trace = file.on(2, &[(SYSCALL_END_BLOCKED, 9, &[])]).end(100).open();
    assert_eq!([states(&trace, 7), states(&trace, 8)], ["0 waiting []", "0 waiting [system call], 9 woken"]);
    assert_eq!(trace[trace.thread_of(EventId::new(1))].label(), "main.worker (7)");
    let first_wait = trace.schedule().runs(trace.thread_of(EventId::new(2)), trace.span()).next().unwrap();
    assert!(trace.schedule().began_unseen(first_wait));
}

#[test]
fn a_status_that_is_written_after_its_generation_changes_nothing() {
    let old = File::new().on(NONE, &[(GO_STATUS, 5, &[7, NONE, status::WAITING])]).end(6);
    let new = [
        (GO_STATUS, 0, &[7, NONE, status::WAITING][..]),
        (GO_UNBLOCK, 1, &[7, 1, 0]),
        (GO_START, 2, &[7, 2]),
        LAST,
    ];
    assert_eq!(states(&old.on(1, &new).end(100).open(), 7), "0 waiting [], 1 woken, 2 running");
}

#[test]
fn clocks_that_disagree_lose_no_run() {
    let own: [Written<'_>; 5] = [
        (GO_START, 0, &[7, 1]),
        (GO_BLOCK, 5, &[4, 0]),
        (GO_START, 8, &[7, 3]),
        (GO_BLOCK, 10, &[4, 0]),
        LAST,
    ];
    let with = |time| {
        let waker = [(GO_START, 1, &[1, 1][..]), (GO_UNBLOCK, time, &[7, 2, 0])];
        states(&File::new().on(1, &own).on(2, &waker).end(100).open(), 7)
    };
    let (before, after) = ("0 running, 5 waiting [chan receive]", "8 running, 10 waiting [chan receive]");
    assert_eq!(with(4), format!("{before}, 5 woken by 1, {after}"));
    assert_eq!(with(12), format!("{before}, {after}"));

    let file = File::new().on(1, &[(GO_START, 0, &[7, 1]), (GO_STOP, 5, &[0, 0]), LAST]);
    let trace = file.on(2, &[(GO_START, 4, &[7, 2]), (GO_DESTROY, 9, &[])]).end(100).open();
    assert_eq!(states(&trace, 7), "0 running, 9 exited");
}

#[test]
fn many_goroutines_of_one_name_add_up_to_one_row() {
    let mut file = File::new().on(1, &[(GO_START, 0, &[1, 1])]);
    for id in 2..42 {
        file = file.on(1, &[(GO_CREATE, id * 10, &[id, 1, 2])]);
        file = file.on(2, &[(GO_START, id * 10 + 1, &[id, 1]), (GO_DESTROY, id * 10 + 4, &[])]);
    }
    let trace = file.end(999).open();
    let whole = [trace.span()].into_iter().collect();
    let threads = trace.catalog().threads().filter(|&(id, _)| trace.schedule().knows(id));
    let rows = cpu::fold(&trace, threads.map(|(id, _)| cpu::ThreadTime::of(&trace, id, &whole)).collect());
    let rows: Vec<_> =
        rows.iter().map(|it| format!("{} {} {}", it.label(&trace), it.running, it.ready)).collect();
    assert_eq!(rows, ["main.main (1) 414 0", "main.worker (40 threads) 120 40"]);
}
