use super::*;
use crate::trace::testing::TestTrace;

const THREAD: ThreadId = ThreadId::new(0);
const OTHER: ThreadId = ThreadId::new(1);
const ASLEEP: Leaving = Leaving::Waiting(ReasonId::NONE);

/// Two threads, and events at 0 and 100.
fn scheduled(tell: fn(&mut ScheduleBuilder<'_>)) -> TestTrace {
    let mut test = TestTrace::default();
    let process = test.process(8, "app", None);
    test.instant(0, "first").on(process, 13).instant(100, "last").schedule(tell);
    test
}

fn states(test: TestTrace) -> String {
    let trace = test.build();
    let runs = trace.schedule().runs(THREAD, Span::new(0, 200)).filter(|run| run.span.duration() > 0);
    let word = |state| match state {
        ThreadState::Running(_) => "running",
        ThreadState::Ready(_) => "ready",
        ThreadState::Waiting(_) => "waiting",
        ThreadState::Exited => "exited",
        ThreadState::Unknown => "unknown",
    };
    runs.map(|run| format!("{} {}", run.span.start, word(run.state))).collect::<Vec<_>>().join(", ")
}

fn one_wait(into: &mut ScheduleBuilder<'_>) {
    into.switch_in(10, THREAD, Some(0));
    into.wake(15, THREAD, Waker::Thread(OTHER));
    into.switch_out(30, THREAD, ASLEEP);
    into.wake(70, THREAD, Waker::Thread(OTHER));
    into.switch_in(72, THREAD, Some(1));
}

#[test]
fn a_change_takes_16_bytes() {
    assert_eq!(size_of::<Change>(), 16);
}

#[test]
fn states_last_from_the_first_switch_to_the_last_event() {
    assert_eq!(
        states(scheduled(one_wait)),
        "0 unknown, 10 running, 30 waiting, 70 ready, 72 running, 100 unknown"
    );
    let trace = scheduled(one_wait).build();
    let runs: Vec<_> = trace.schedule().runs(THREAD, Span::new(30, 70)).collect();
    assert_eq!(runs.iter().map(|run| run.woken_by).collect::<Vec<_>>(), [Some(Waker::Thread(OTHER))]);
}

#[test]
fn saying_a_state_again_changes_nothing() {
    let test = scheduled(|into| {
        for time in [0, 10] {
            into.run(time, THREAD, None);
        }
        for time in [20, 30] {
            into.preempt(time, THREAD);
        }
        for time in [40, 50] {
            into.wait(time, THREAD, ReasonId::NONE);
        }
        into.exit(60, THREAD);
    });
    assert_eq!(states(test), "0 running, 20 ready, 40 waiting, 60 exited");
}

#[test]
fn lost_events_end_what_is_known() {
    let mut test = scheduled(one_wait);
    test.parts.gaps.push(Span::new(40, 70));
    assert_eq!(
        states(test),
        "0 unknown, 10 running, 30 waiting, 40 unknown, 70 ready, 72 running, 100 unknown"
    );
}

#[test]
fn while_a_cpu_is_missing_only_running_is_known() {
    let test = scheduled(|into| {
        into.whole_since(50);
        one_wait(into);
    });
    assert_eq!(states(test), "0 unknown, 10 running, 30 unknown, 70 ready, 72 running, 100 unknown");
}

#[test]
fn a_missing_switch_is_not_papered_over() {
    let test = scheduled(|into| {
        into.switch_in(0, THREAD, None);
        into.switch_in(50, THREAD, None);
        into.switch_out(60, THREAD, ASLEEP);
        into.switch_out(90, THREAD, ASLEEP);
    });
    assert_eq!(states(test), "0 unknown, 50 running, 60 unknown, 90 waiting, 100 unknown");
}

#[test]
fn a_thread_that_exited_is_not_waiting() {
    let mut test = scheduled(|into| into.switch_out(30, THREAD, ASLEEP));
    test.parts.catalog[THREAD].end = Some(28);
    assert_eq!(states(test), "0 unknown, 30 exited");
}

#[test]
fn a_reused_tid_ends_its_last_run_at_an_unknown_time() {
    let mut test = scheduled(|into| into.switch_out(30, THREAD, ASLEEP));
    let other = test.process(16, "other", None);
    test.on(other, 12).instant(50, "same tid");
    assert_eq!(states(test), "0 unknown, 30 unknown");
}

#[test]
fn runs_are_found_by_cpu_and_waits_by_waker() {
    let trace = scheduled(|into| {
        one_wait(into);
        into.switch_in(30, OTHER, Some(0));
    })
    .build();
    let schedule = trace.schedule();
    let cpus: Vec<Cpu> = schedule.cpus().collect();
    assert_eq!(cpus.iter().map(|cpu| cpu.number).collect::<Vec<_>>(), [0, 1]);
    let on_first =
        |start, end| schedule.runs_on(cpus[0], Span::new(start, end)).map(|it| it.thread).collect::<Vec<_>>();
    assert_eq!(
        [on_first(0, 5), on_first(20, 40), on_first(50, 60)],
        [vec![], vec![THREAD, OTHER], vec![OTHER]]
    );
    let waits: Vec<_> = schedule.woken_by(OTHER, Span::new(0, 100)).collect();
    assert_eq!(waits.iter().map(|wait| wait.span).collect::<Vec<_>>(), [Span::new(30, 70)]);
    assert_eq!(schedule.waker_of(waits[0]).map(|it| (it.thread, it.span.start)), Some((OTHER, 30)));
}

#[test]
fn a_cpu_runs_one_thread_at_a_time_even_if_switches_are_missing() {
    let (kept, other, last) = (ThreadId::new(0), ThreadId::new(1), ThreadId::new(2));
    let mut test = crate::trace::testing::TestTrace::default();
    let process = test.process(8, "app", None);
    test.instant(0, "first").on(process, 13).on(process, 14).instant(100, "last").schedule(move |into| {
        for (time, from, to) in [(10, Some(kept), other), (50, None, kept), (60, Some(kept), last)] {
            if let Some(from) = from {
                into.switch_out(time, from, Leaving::Preempted);
            }
            into.hand_over(time, 0, Some(to));
            into.switch_in(time, to, Some(0));
        }
    });
    let trace = test.build();
    let running = |thread| {
        let runs = trace.schedule().runs(thread, trace.span());
        runs.filter(|run| matches!(run.state, ThreadState::Running(_)))
            .map(|run| run.span.duration())
            .sum::<Nanos>()
    };
    assert_eq!([kept, other, last].map(running), [10, 0, 0]);
    assert_eq!(trace.diagnostics().warnings()[0].kind, "switches_missing");
}
