//! The launch rules, the built-in files, and the choice of a default process.

use uuid::uuid;

use crate::analysis::launches::Launches;
use crate::regions::testing::*;
use crate::regions::{Mode, RegionSet, detect};
use crate::support::progress::Progress;
use crate::trace::testing::TestTrace;
use crate::trace::{Trace, Value};

fn in_both_modes(trace: TestTrace, regions: &str) -> [Vec<String>; 2] {
    let (trace, set) = (trace.build(), load(regions));
    [Mode::PerInstance, Mode::Reference].map(|mode| summary(&trace, &set, mode))
}

#[test]
fn a_marker_is_the_first_match_and_a_phase_ignores_starts_while_open() {
    let regions =
        launch_region("M", &event("a"), "", &[]) + &launch_region("P", &event("a"), &event("b"), &[]);
    assert_eq!(found(instants("b a a b b a b a"), &regions), ["100: M 1-1, P 1-3, P 5-6"]);
}

#[test]
fn a_complete_event_stops_a_phase_at_its_end_wherever_it_began() {
    let mut trace = TestTrace::default();
    trace.complete(0, "b", 10).instant(2, "a").instant(5, "a").instant(20, "a");
    trace.complete(21, "b", 9).instant(25, "a").complete(40, "b", 1);
    assert_eq!(found(trace, &launch_region("P", &event("a"), &event("b"), &[])), ["100: P 2-10, P 20-30"]);
}

#[test]
fn one_event_is_never_both_ends() {
    let ticks = launch_region("P", &event("tick"), &event("tick"), &[]);
    assert_eq!(found(instants("tick tick tick tick tick"), &ticks), ["100: P 0-1, P 2-3"]);
}

#[test]
fn names_match_in_part_in_any_case_and_in_both_spellings() {
    let mut trace = TestTrace::default();
    trace.begin(0, "AppCreation").end(5, "AppCreation");
    assert_eq!(
        found(trace, &launch_region("P", &event("creation"), &event("Creation/Stop"), &[])),
        ["100: P 0-5"]
    );
}

#[test]
fn the_token_loses_exe_ms_and_underscores() {
    let mut trace = TestTrace::default();
    for (pid, name) in [(1, "mspaint.EXE"), (2, "BlankApp.exe"), (3, "ms.exe"), (4, "other.exe")] {
        trace.process(pid, name, Some(0));
    }
    for (time, app) in (0..).zip(["Microsoft.Paint", "blank_app", "dams"]) {
        trace.instant(time, "click").field("APP", Value::Text(app));
    }
    let click = launch_region("C", &naming_event("click"), "", &[]);
    assert_eq!(found(trace, &click), ["1: C 0-0", "2: C 1-1", "3: C 2-2"]);
}

#[test]
fn a_relaunch_gets_its_own_events_but_not_in_the_reference() {
    let mut trace = TestTrace::default();
    let apps = [(1, 10), (2, 110)].map(|(pid, start)| trace.process(pid, "Notes.exe", Some(start)));
    trace.process(9, "shell.exe", None);
    for (time, name) in [(0, "click"), (10, "start"), (100, "click"), (110, "start")] {
        trace.instant(time, name).field("app", Value::Text("Contoso.Notes"));
    }
    announce(&mut trace, 1, apps[0]);
    announce(&mut trace, 3, apps[1]);
    let [own, reference] =
        in_both_modes(trace, &launch_region("P", &naming_event("click"), &naming_event("start"), &[]));
    assert_eq!(own, ["1: P 0-10", "2: P 100-110"]);
    assert_eq!(reference, ["1: P 0-10, P 100-110", "2: P 0-10, P 100-110"]);
}

#[test]
fn the_longer_name_keeps_its_events() {
    let mut trace = TestTrace::default();
    trace.process(1, "MyApp.exe", Some(500));
    trace.process(2, "App.exe", Some(1));
    trace
        .instant(0, "click")
        .field("app", Value::Text("MyApp"))
        .instant(9, "click")
        .field("app", Value::Text("App"));
    let [own, reference] = in_both_modes(trace, &launch_region("C", &naming_event("click"), "", &[]));
    assert_eq!(own, ["1: C 0-0", "2: C 9-9"]);
    assert_eq!(reference, ["1: C 0-0", "2: C 0-0"]);
}

#[test]
fn a_reused_pid_does_not_end_the_phase_of_its_last_holder() {
    let mut trace = TestTrace::default();
    trace.process(7, "a.exe", Some(0));
    trace.instant(0, "a");
    trace.process(7, "b.exe", Some(5));
    trace.instant(6, "a").instant(8, "b");
    let [own, reference] =
        in_both_modes(trace, &launch_region("P", &event("a"), &event("b"), &["ProcessDependent"]));
    assert_eq!(own, ["7: P 6-8"]);
    assert_eq!(reference, ["7: P 0-8", "7: P 0-8"]);
}

#[test]
fn process_dependent_end_takes_any_start_and_only_its_own_stop() {
    let mut trace = instants("a");
    trace.process(7, "app.exe", Some(1));
    trace.instant(4, "b");
    let phase = launch_region("P", &event("a"), &event("b"), &["ProcessDependentEnd"]);
    assert_eq!(found(trace, &phase), ["7: P 0-4"]);
}

fn xaml_launch(frames: i64) -> Trace {
    let mut trace = TestTrace::default();
    trace.provider("XAML", Some(uuid!("531a35ab-63ce-4bcf-aa98-f88c7a89e455")));
    trace.begin(0, "InitializeCore").with(|kind| kind.id = Some(31));
    for frame in 1..=frames {
        trace.begin(10 * frame, "Frame").end(10 * frame + 1, "SubmitFrame").end(10 * frame + 2, "Frame");
    }
    trace.build()
}

#[test]
fn xaml_ends_with_the_fifteenth_frame_or_else_the_last() {
    let found = |frames| summary(&xaml_launch(frames), &RegionSet::reference(), Mode::PerInstance);
    assert_eq!(found(20), ["100: XAML 0-152"]);
    assert_eq!(found(6), ["100: XAML 0-62"]);
    assert!(found(0).is_empty());
}

#[test]
fn dot_net_regions_need_no_names() {
    let mut trace = TestTrace::default();
    trace.provider("?", Some(uuid!("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4")));
    for (time, id) in (0..).zip([187, 1, 1, 2]) {
        trace.instant(time, "unknown").with(|kind| kind.id = Some(id));
    }
    let found = summary(&trace.build(), &RegionSet::built_in(), Mode::PerInstance);
    assert_eq!(found, ["100: Runtime start 0-0, Garbage collection 1-3"]);
}

#[test]
fn track_two_is_skipped() {
    assert!(
        found(instants("a"), &region("M", &event("a"), "", "<Metadata><Track>2</Track></Metadata>"))
            .is_empty()
    );
}

#[test]
fn the_default_process_has_most_regions_then_started_in_the_trace_then_is_busiest() {
    let default = |processes: &[(&str, Option<i64>, &str)]| {
        let mut trace = TestTrace::default();
        for (pid, &(name, start, events)) in (4..).zip(processes) {
            trace.process(pid, name, start);
            events.split(' ').for_each(|event| _ = trace.instant(0, event));
        }
        let own = |name| launch_region(name, &event(name), "", &["ProcessDependent"]);
        let (trace, set) = (trace.build(), load(&(own("a") + &own("b"))));
        let found = Launches::detect(&trace, set.into(), Mode::PerInstance, &Progress::default()).unwrap();
        let picked = found.default_process(&trace).unwrap();
        trace[picked].title()
    };
    assert_eq!(default(&[("one", Some(0), "a x x"), ("two", None, "a b")]), "two");
    assert_eq!(default(&[("old", None, "a x x"), ("new", Some(0), "a")]), "new");
    assert_eq!(default(&[("calm", None, "a"), ("busy", None, "a x")]), "busy");
    assert_eq!(default(&[("System", None, "x x x"), ("calm", None, "x"), ("busy", None, "x x")]), "busy");
}

#[test]
fn detection_can_be_cancelled() {
    let progress = Progress::default();
    progress.cancel();
    assert!(detect(&xaml_launch(1), &RegionSet::built_in(), Mode::PerInstance, &progress).is_err());
}

#[test]
fn an_instance_keeps_what_it_wrote_from_the_others_of_its_program() {
    let trace = || {
        let mut trace = TestTrace::default();
        for (pid, start) in [(1, None), (2, None), (3, Some(30))] {
            trace.process(pid, "app", start);
            for (time, name) in [(0, "a"), (5, "b")] {
                trace.instant(10 * i64::from(pid - 1) + time, name).field("app", Value::Text("app"));
            }
        }
        trace
    };
    for end in [event, naming_event] {
        let phase = launch_region("P", &end("a"), &end("b"), &[]);
        assert_eq!(found(trace(), &phase), ["1: P 0-5", "2: P 10-15", "3: P 20-25"]);
    }
}

#[test]
fn a_package_names_its_app_and_not_its_helpers_or_a_namesake() {
    let mut trace = TestTrace::default();
    for (pid, name, start, package) in [
        (1, "Editor.exe", 100, Some("1f2e_1.0.0.0_x64__pub")),
        (2, "RuntimeBroker.exe", 150, Some("1f2e_1.0.0.0_x64__pub")),
        (3, "App.exe", 10, None),
    ] {
        let process = trace.process(pid, name, Some(start));
        set_package(&mut trace, process, package);
    }
    trace.process(9, "shell.exe", None);
    trace.instant(0, "click").field("app", Value::Text("1F2E_pub!App"));
    trace.instant(149, "ready").field("app", Value::Text("1f2e_1.0.0.0_x64__pub"));
    let [own, reference] =
        in_both_modes(trace, &launch_region("P", &naming_event("click"), &naming_event("ready"), &[]));
    assert_eq!(own, ["1: P 0-149"]);
    assert!(reference.is_empty());
}

#[test]
fn a_region_that_strays_across_processes_gets_a_warning_with_the_cure() {
    let warnings = |regions: &str| {
        let mut trace = TestTrace::default();
        let [one, two, _] =
            [(1, "one"), (2, "two"), (3, "idle")].map(|(pid, name)| trace.process(pid, name, None));
        trace.on(one, 1).instant(0, "a").instant(0, "click").on(two, 2).instant(1, "a").instant(2, "b");
        trace.instant(2, "ready").on(one, 1).instant(3, "b");
        let trace = trace.build();
        launches(&trace, &load(regions), Mode::PerInstance);
        trace.diagnostics().warnings().into_iter().map(|it| it.message).collect::<String>()
    };
    assert!(warnings(&between("P", "a", "b", "")).contains("<Match><Event PID=\"true\"/></Match>"));
    assert!(warnings(&launch_region("P", &event("a"), &event("b"), &[])).contains("<ProcessDependent>"));
    assert_eq!(warnings(&between("P", "a", "b", "<Match><Event PID='true'/></Match>")), "");
    assert_eq!(warnings(&between("P", "click", "ready", "")), "");
    assert_eq!(warnings(&launch_region("P", &event("a"), &event("b"), &["ProcessDependent"])), "");
}
