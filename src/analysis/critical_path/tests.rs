use proptest::prelude::*;

use super::*;
use crate::support::testing::seeded;
use crate::trace::ScheduleBuilder;
use crate::trace::testing::TestTrace;

const THREADS: usize = 4;
const MAIN: ThreadId = ThreadId::new(0);
const WORKER: ThreadId = ThreadId::new(1);

/// Threads 12 to 15, and events at 0 and `end`.
fn machine(end: Nanos, tell: impl Fn(&mut ScheduleBuilder<'_>) + Send + Sync + 'static) -> TestTrace {
    let mut test = TestTrace::default();
    let process = test.process(8, "app", None);
    for tid in (12..12 + THREADS as u32).chain([12]) {
        test.on(process, tid).instant(0, "first");
    }
    test.instant(end, "last").schedule(tell);
    test
}

fn path(trace: &Trace, start: Nanos, end: Nanos) -> CriticalPath {
    CriticalPath::new(trace, Subject::of_window(trace, MAIN, Span::new(start, end)))
}

fn steps(path: &CriticalPath) -> Vec<(Nanos, usize, &'static str)> {
    path.steps.iter().map(|step| (step.span.start, step.thread.index(), step.state.name())).collect()
}

/// A thread's state in one nanosecond, and the thread that woke it as that began.
type Tick = [(State, Option<usize>); THREADS];

/// Plays one move per nanosecond: a thread takes its next state, and `other` may be its waker.
fn play(moves: &[(usize, usize, bool)]) -> Vec<Tick> {
    let mut now: Tick = [(State::Running, None); THREADS];
    let mut ticks = vec![now];
    for &(thread, other, by_choice) in moves {
        now = now.map(|(state, _)| (state, None));
        now[thread] = match now[thread].0 {
            State::Running if by_choice => (State::Waiting(ReasonId::NONE), None),
            State::Running => (State::Ready, None),
            State::Ready => (State::Running, None),
            _ => (State::Ready, (now[other].0 == State::Running).then_some(other)),
        };
        ticks.push(now);
    }
    ticks
}

fn record(ticks: &[Tick], into: &mut ScheduleBuilder<'_>) {
    for (time, tick) in ticks.iter().enumerate() {
        for (index, &(state, waker)) in tick.iter().enumerate() {
            let (time, thread) = (time as Nanos, ThreadId::new(index));
            match state {
                State::Running => into.run(time, thread, None),
                State::Waiting(reason) => into.wait(time, thread, reason),
                _ if ticks[time as usize - 1][index].0 == State::Running => into.preempt(time, thread),
                _ => into.wake(
                    time,
                    thread,
                    waker.map_or(Waker::Interrupt, |it| Waker::Thread(ThreadId::new(it))),
                ),
            }
        }
    }
}

/// Whose nanosecond it is: from the end of the main thread's wait, back one nanosecond at a time.
fn brute_force(ticks: &[Tick], time: usize) -> (usize, State) {
    let is_waiting = |at: usize| matches!(ticks[at][0].0, State::Waiting(_));
    let woken_at = (time..ticks.len()).find(|&at| !is_waiting(at)).unwrap_or(time);
    let thread = (time + 1..=woken_at).rev().fold(0, |thread, at| ticks[at][thread].1.unwrap_or(thread));
    (thread, ticks[time][thread].0)
}

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn the_path_agrees_with_brute_force(
        moves in prop::collection::vec((0..THREADS, 0..THREADS, prop::bool::weighted(0.8)), 120),
        (a, b) in (0usize..=120, 0usize..=120),
    ) {
        let (ticks, window) = (play(&moves), a.min(b)..a.max(b));
        let expected: Vec<_> = window.clone().map(|time| (time as Nanos, brute_force(&ticks, time))).collect();
        let trace = machine(121, move |into| record(&ticks, into)).build();
        let path = path(&trace, window.start as Nanos, window.end as Nanos);
        let each = |it: &Step| (it.span.start..it.span.end).zip(std::iter::repeat((it.thread.index(), it.state)));
        prop_assert_eq!(path.steps.iter().flat_map(each).collect::<Vec<_>>(), expected);
        prop_assert_eq!(path.shares.iter().map(|it| it.duration).sum::<Nanos>(), window.len() as Nanos);
    }
}

#[test]
fn a_cycle_of_wakers_ends() {
    let test = machine(100, |into| {
        for (thread, waker) in [(MAIN, WORKER), (WORKER, MAIN)] {
            into.run(0, thread, None);
            into.wait(10, thread, ReasonId::NONE);
            into.wake(50, thread, Waker::Thread(waker));
        }
    });
    assert_eq!(steps(&path(&test.build(), 0, 60)), [(0, 0, "running"), (10, 0, "waiting"), (50, 0, "ready")]);
}

#[test]
fn a_chain_of_a_million_steps_needs_no_stack() {
    const STEPS: Nanos = 1_000_000;
    let turn = |time: Nanos| ThreadId::new(1 + time as usize % 2);
    let test = machine(STEPS, move |into| {
        into.wait(0, MAIN, ReasonId::NONE);
        into.run(0, turn(0), None);
        for time in 1..STEPS {
            into.wake(time, turn(time), Waker::Thread(turn(time - 1)));
            into.wait(time, turn(time - 1), ReasonId::NONE);
            into.run(time, turn(time), None);
        }
        into.wake(STEPS, MAIN, Waker::Thread(turn(STEPS - 1)));
    });
    let steps = follow(test.build().schedule(), MAIN, Span::new(0, STEPS));
    assert_eq!(steps.len() as Nanos, STEPS);
    assert!(steps.iter().all(|step| (step.thread, step.state) == (turn(step.span.start), State::Running)));
}

#[test]
fn no_waker_is_blamed_for_time_that_is_not_covered() {
    let mut test = machine(100, |into| {
        into.wait(0, MAIN, ReasonId::NONE);
        into.run(40, WORKER, None);
        into.wake(80, MAIN, Waker::Thread(WORKER));
    });
    test.parts.gaps.push(Span::new(20, 40));
    let trace = test.build();
    let path = path(&trace, 0, 80);
    assert_eq!(steps(&path), [(0, 0, "waiting"), (20, 0, "unknown"), (40, 1, "running")]);
    assert_eq!(
        path.caveats(&trace),
        ["events are missing in 20 ns of this time, so states there are unknown"]
    );
}

#[test]
fn with_no_switches_the_path_is_the_threads_slices() {
    let mut test = machine(100, |into| into.wake(5, MAIN, Waker::Thread(WORKER)));
    test.complete(0, "load", 100).complete(10, "parse", 70);
    let trace = test.build();
    let path = path(&trace, 0, 100);
    let rows: Vec<_> = path.shares.iter().map(|it| (it.activity(&trace), it.state, it.duration)).collect();
    assert_eq!(rows, [(Some("parse"), State::Unknown, 70), (Some("load"), State::Unknown, 30)]);
    assert!(path.caveats(&trace)[0].contains("record CSwitch"));
}

#[test]
fn with_no_wake_ups_waits_keep_their_reasons() {
    let mut test = machine(100, |into| {
        let lock = into.reason("a lock");
        into.wait(0, MAIN, lock);
        into.run(90, MAIN, None);
    });
    test.complete(0, "load", 100);
    let trace = test.build();
    let path = CriticalPath::new(&trace, Subject::of_slice(&trace, &trace.timeline().slices()[0]));
    let sentence = "\"load\" in app (8) took 100 ns; the largest part, 90 ns (90%), was thread 12 waiting \
                    in \"load\": a lock.";
    assert_eq!(
        (path.sentence(&trace).as_str(), path.caveats(&trace)),
        (sentence, vec![NO_WAKE_UPS.to_owned()])
    );
}

#[test]
fn with_nothing_named_an_interrupt_handler_is_not_the_subject() {
    let mut test = TestTrace::default();
    let process = test.process(1, "firmware", None);
    test.complete(0, "SysTick", 90).on(process, 2).complete(100, "read sensor", 5);
    test.parts.catalog[ThreadId::new(0)].name = Some("SysTick".into());
    let trace = test.build();
    let regions = crate::regions::RegionSet::built_in().into();
    let launches = || {
        crate::analysis::launches::Launches::detect(
            &trace,
            regions,
            crate::regions::Mode::PerInstance,
            &Default::default(),
        )
    };
    let subject = Subject::choose(&trace, &Default::default(), None, launches).unwrap().unwrap();
    assert_eq!(subject.window, Span::new(100, 105));
}
