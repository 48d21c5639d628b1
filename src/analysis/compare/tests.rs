//! Verdicts and causes, on runs small enough to work out by hand.

use proptest::prelude::*;

use super::*;
use crate::analysis::window::Window;
use crate::regions::RegionSet;
use crate::support::progress::Progress;
use crate::support::testing::seeded;
use crate::trace::testing::TestTrace;
use crate::trace::{Span, SpanSet};

/// A run of slices, each with its start and duration.
fn slices(slices: &[(&str, Nanos, Nanos)]) -> Run {
    let mut test = TestTrace::default();
    for &(name, start, duration) in slices {
        test.complete(start, name, duration);
    }
    Run::of_all_slices(&test.build(), &Progress::default()).unwrap()
}

/// A run of regions that follow one another. A name's first letter picks its definition.
fn regions(regions: &[(&str, Nanos)]) -> Run {
    let ids: Vec<DefinitionId> = RegionSet::built_in().definitions().map(|(id, _)| id).collect();
    let part = |(place, &(name, time)): (usize, &(&str, Nanos))| Measurement {
        definition: Some(ids[usize::from(name.as_bytes()[0] - b'a')]),
        by: By::Region,
        name: name.into(),
        start: place as Nanos,
        time,
        has_gap: false,
        work: Vec::new(),
        states: None,
        functions: Vec::new(),
    };
    Run { parts: regions.iter().enumerate().map(part).collect() }
}

fn changes(runs: Nanos, base: impl Fn(Nanos) -> Run, candidate: impl Fn(Nanos) -> Run) -> Vec<Change> {
    let (base, candidate): (Vec<Run>, Vec<Run>) = (0..runs).map(|n| (base(n), candidate(n))).unzip();
    compare(&base.iter().collect::<Vec<_>>(), &candidate.iter().collect::<Vec<_>>())
}

fn verdicts(changes: &[Change]) -> Vec<(&str, &str)> {
    changes.iter().map(|change| (change.name.as_str(), change.verdict.as_str())).collect()
}

#[test]
fn each_region_gets_its_verdict_in_launch_order() {
    let changes = changes(
        6,
        |n| regions(&[("c", 100 + n), ("a", 100 + n), ("b", 50), ("d", 1)]),
        |n| regions(&[("c", 200 + n), ("a", 90 + n), ("b", 50)]),
    );
    assert_eq!(verdicts(&changes), [("c", "slower"), ("a", "faster"), ("b", "same"), ("d", "missing")]);
    assert_eq!(changes[0].base, Some(Side { runs: 6, median: 102, iqr: 2 }));
    assert_eq!((changes[0].delta, changes[3].delta), (Some(100), None));
}

#[test]
fn more_regions_need_more_runs() {
    let alone = |runs| changes(runs, |n| regions(&[("a", n)]), |n| regions(&[("a", 100 + n)]));
    assert_eq!(verdicts(&alone(3)), [("a", "unsure")]);
    assert_eq!(verdicts(&alone(4)), [("a", "slower")]);
    let two = changes(4, |n| regions(&[("a", n), ("b", n)]), |n| regions(&[("a", 100 + n), ("b", n)]));
    assert_eq!(verdicts(&two), [("a", "unsure"), ("b", "unsure")]);
}

#[test]
fn a_region_seen_once_does_not_count_against_the_others() {
    let run = |time, n| regions(&[("a", time + n), ("b", 5)][..if n == 0 { 2 } else { 1 }]);
    assert_eq!(verdicts(&changes(4, |n| run(0, n), |n| run(100, n))), [("a", "slower"), ("b", "unsure")]);
}

#[test]
fn a_side_without_regions_misses_them_all() {
    let changes = changes(1, |_| regions(&[("a", 5)]), |_| slices(&[("a", 0, 5), ("Read", 9, 1)]));
    assert_eq!(verdicts(&changes), [("a", "missing")]);
}

#[test]
fn slice_names_blame_the_innermost_work_and_count_recursion_once() {
    let run =
        |read| slices(&[("Load", 0, 20 + read), ("Load", 1, 10 + read), ("Read", 2, read), ("Draw", 90, 5)]);
    let changes = changes(1, |_| run(10), |_| run(40));
    assert_eq!(verdicts(&changes), [("Load", "unsure"), ("Read", "unsure"), ("Draw", "unsure")]);
    assert_eq!((changes[0].delta, changes[0].delta_percent), (Some(30), Some(100.0)));
    assert_eq!(changes[0].causes, [Cause { name: "Read".into(), delta: 30, base: 10, candidate: 40 }]);
    assert_eq!(
        changes[0].provider_causes,
        [Cause { name: "Test".into(), delta: 30, base: 30, candidate: 60 }]
    );
}

#[test]
fn a_run_without_a_slice_spent_no_time_in_it() {
    let changes =
        changes(3, |n| slices(&[(if n == 0 { "Gc" } else { "Idle" }, 0, 9)]), |_| slices(&[("Gc", 0, 9)]));
    assert_eq!(changes[0].base, Some(Side { runs: 3, median: 0, iqr: 4 }));
    assert_eq!((changes[0].delta, changes[0].delta_percent), (Some(9), None));
}

proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn clipped_self_time_agrees_with_brute_force(
        opens in prop::collection::vec(any::<bool>(), 1..40),
        spans in prop::collection::vec((0i64..120, 0i64..40), 1..4),
    ) {
        let mut test = TestTrace::default();
        let process = test.process(8, "app.exe", None);
        test.instant(0, "origin");
        let mut open = Vec::new();
        for (step, opens) in opens.iter().copied().chain([false; 40]).enumerate() {
            if opens {
                open.push(format!("s{}", step % 5));
                test.begin(3 * step as Nanos, open.last().unwrap());
            } else if let Some(name) = open.pop() {
                test.end(3 * step as Nanos, &name);
            }
        }
        let trace = test.build();
        let spans: SpanSet = spans.iter().map(|&(start, length)| Span::new(start, start + length)).collect();
        let mut expected: BTreeMap<_, Nanos> = BTreeMap::new();
        for time in spans.spans().iter().flat_map(|span| span.start..span.end) {
            let slices = trace.timeline().slices().iter();
            let innermost = slices.rev().find(|it| (it.span.start..it.span.end).contains(&time));
            *expected.entry(innermost.map(|slice| slice.name)).or_default() += 1;
        }
        let times = self_time::in_scope(&trace, &Window::new(process, spans), &Progress::default()).unwrap();
        let named = times.by_name.into_iter().map(|((name, _), time)| (Some(name), time));
        let found = named.chain([(None, times.unexplained)]).filter(|&(_, time)| time != 0);
        prop_assert_eq!(found.collect::<BTreeMap<_, _>>(), expected);
    }
}

#[test]
fn a_budget_holds_up_to_its_limit_and_not_beyond() {
    let changes = changes(1, |_| regions(&[("a=b", 200), ("c", 1)]), |_| regions(&[("a=b", 210), ("d", 1)]));
    let holds = |text: &str| text.parse::<Budget>().unwrap().breach(&changes, [1, 1]).is_none();
    for text in ["a=b=5%", " A=B = +5 % ", "a=b=+10ns", "a=b=210ns"] {
        assert!(holds(text), "{text}");
    }
    for text in ["a=b=4.9%", "a=b=+9ns", "a=b=209ns", "c=1s", "d=1s", "e=1s"] {
        assert!(!holds(text), "{text}");
    }
}

#[test]
fn a_budget_needs_a_name_and_a_limit_with_a_unit() {
    for text in ["", "a", "=5%", "a=", "a=5", "a=%", "a=-5%", "a=-1ms", "a=NaN%", "a=inf%", "a=5 parsecs"] {
        assert!(text.parse::<Budget>().is_err(), "{text}");
    }
}

#[test]
fn unexplained_time_is_no_cause_where_it_is_the_whole_region() {
    let run = |time, unexplained| {
        let mut run = regions(&[("a", time)]);
        run.parts[0].work.push(SelfTime {
            name: UNEXPLAINED.into(),
            provider: UNEXPLAINED.into(),
            time: unexplained,
        });
        run
    };
    assert_eq!(changes(1, |_| run(10, 10), |_| run(20, 20))[0].causes, []);
    assert_eq!(changes(1, |_| run(10, 2), |_| run(20, 12))[0].causes[0].delta, 10);
}
