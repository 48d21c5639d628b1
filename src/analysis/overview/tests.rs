use std::sync::Arc;

use super::*;
use crate::regions::{Mode, RegionSet};
use crate::trace::testing::TestTrace;
use crate::trace::{Leaving, Waker};

fn overview_of(trace: &Trace, scope: &Scope) -> Overview {
    let progress = &Progress::default();
    let launches =
        &Launches::detect(trace, Arc::new(RegionSet::built_in()), Mode::PerInstance, progress).unwrap();
    OverviewRequest { trace, launches, scope, regions: &[], most_rows: 2, progress }.build(|_| {}).unwrap()
}

fn lines(overview: &Overview) -> Vec<String> {
    let line = |section: &Section| {
        let rows: Vec<_> = section.rows.iter().map(|row| format!("{}={}", row.name, row.value)).collect();
        format!("{} of {}: {}", section.key, section.count, rows.join(", "))
    };
    overview.sections.iter().map(line).collect()
}

#[test]
fn without_cpu_data_slices_come_before_processes() {
    let mut test = TestTrace::default();
    test.parts.lost_events = 7;
    test.process(8, "quiet", None);
    (0..5).for_each(|at| _ = test.instant(at, "Loaded").with(|kind| kind.is_rundown = true));
    test.process(16, "busy", None);
    test.complete(0, "outer", 100).complete(10, "inner", 70);
    test.instant(20, "Slow")
        .with(|kind| kind.level = Some(3))
        .instant(21, "Slow")
        .with(|kind| kind.level = Some(3));
    test.instant(30, "Failed").with(|kind| kind.level = Some(2));
    let trace = test.build();
    let overview = overview_of(&trace, &Scope::default());
    assert_eq!(
        lines(&overview),
        [
            "losses of 1: lost by the recorder=7",
            "errors of 2: Error: Failed=1, Warning: Slow=2",
            "slices of 2: inner=70, outer=30",
            "processes of 1: busy (16)=5",
            "events of 5: Loaded=5, Slow=2",
        ]
    );
    for row in overview.sections.iter().flat_map(|section| &section.rows) {
        if let Subject::Events(query) = &row.subject {
            let scope = Scope { query: query.clone(), ..Scope::default() };
            assert_eq!(scope.events(&trace, &[], &Progress::default()).unwrap().rows.len() as u64, row.value);
        }
    }
}

#[test]
fn one_process_is_listed_by_thread_with_each_threads_worst_delay() {
    let (main, worker) = (ThreadId::new(0), ThreadId::new(1));
    let mut test = TestTrace::default();
    let process = test.process(8, "app", None);
    test.instant(0, "tick").on(process, 13).instant(100, "tick").schedule(move |into| {
        let asleep = Leaving::Waiting(into.reason("a lock"));
        into.switch_in(0, main, None);
        into.switch_out(10, main, asleep);
        into.switch_in(10, worker, None);
        into.wake(30, main, Waker::Thread(worker));
        into.switch_out(70, worker, asleep);
        into.switch_in(70, main, None);
        into.switch_out(75, main, asleep);
    });
    let trace = test.build();
    let overview = overview_of(&trace, &Scope::default());
    assert_eq!(
        lines(&overview)[..2],
        ["threads of 2: thread 13=60, thread 12=15", "ready of 1: thread 12=40"]
    );
    assert_eq!(overview.sections[0].rows[0].share(), "60%");

    let mut scope = Scope::default();
    scope.extent.threads = Some(vec![main]);
    assert_eq!(lines(&overview_of(&trace, &scope))[1], "waits of 1: a lock=20");
}

#[test]
fn a_name_on_a_thread_and_async_is_summed_apart_and_id_0_is_not_idle_in_json() {
    let json = r#"{"stackFrames":{"1":{"name":"f"}},"samples":[{"tid":0,"ts":30,"sf":1,"name":"cycles"}],"traceEvents":[
        {"ph":"b","name":"load","id":1,"pid":0,"tid":0,"ts":0},{"ph":"e","name":"load","id":1,"pid":0,"tid":0,"ts":10},
        {"ph":"X","name":"load","pid":0,"tid":0,"ts":20,"dur":900}]}"#;
    let trace = crate::formats::open_bytes(json.into(), &Default::default()).unwrap();
    assert_eq!(
        lines(&overview_of(&trace, &Scope::default()))[..3],
        ["functions of 1: f=1", "slices of 1: load=900000", "async_slices of 1: load=10000"]
    );
}
