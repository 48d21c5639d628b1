//! The scenarios, as the rest of the program sees them.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::analysis::critical_path::{CriticalPath, Subject};
use crate::formats::{LoadOptions, open_bytes};
use crate::regions::{self, Mode, RegionSet};
use crate::support::progress::Progress;
use crate::trace::testing::{exercise, folded_samples};
use crate::trace::{EventId, Nanos, OsId, Role, Span, ThreadState, Trace};

const MS: Nanos = 1_000_000;
const PACKAGED_LAUNCH: [&str; 7] = [
    "App ready to interact",
    "Native Bring-up",
    "Packaged App Init",
    "Pre-Process",
    "ProcessStart",
    "UserClick",
    "XAML",
];

/// Fails on any warning, also one from a payload.
fn load(scenario: Scenario) -> Trace {
    let trace = open_bytes(scenario.to_bytes(), &LoadOptions::default()).unwrap();
    exercise(&trace);
    assert_eq!(trace.diagnostics().warnings(), []);
    trace
}

/// Each process's regions by name, of which none may be found twice.
fn launches(trace: &Trace) -> BTreeMap<String, BTreeMap<String, Span>> {
    let set = RegionSet::built_in();
    let found = regions::detect(trace, &set, Mode::PerInstance, &Progress::default()).unwrap().launches;
    let has_launch =
        |launch: &&regions::Launch| launch.regions.iter().any(|it| !set[it.definition].is_routine);
    let by_process = found.iter().filter(has_launch).map(|launch| {
        let named = launch.regions.iter().map(|region| (set[region.definition].name.clone(), region.span));
        let regions: BTreeMap<_, _> = named.collect();
        assert_eq!(regions.len(), launch.regions.len());
        (trace[launch.process].label(), regions)
    });
    by_process.collect()
}

fn sketchpad(trace: &Trace) -> BTreeMap<String, Span> {
    launches(trace).remove("Sketchpad.exe (5204)").unwrap()
}

fn events_with(trace: &Trace, role: Role) -> impl Iterator<Item = EventId> {
    (0..trace.len()).map(EventId::new).filter(move |&event| trace[trace.kind_of(event)].role == role)
}

#[test]
fn a_scenario_always_gives_the_same_bytes() {
    let scenario = Scenario { events: 8_000, apps: 3, ..Scenario::default() };
    let mut streamed = Vec::new();
    scenario.write(&mut streamed).unwrap();
    assert!(streamed == scenario.to_bytes());
}

#[test]
fn the_demo_is_one_packaged_launch_of_about_800_ms() {
    let trace = load(Scenario::default());
    assert!((3_000..5_000).contains(&trace.len()), "{} events", trace.len());
    assert_eq!(launches(&trace).len(), 1);
    let regions = sketchpad(&trace);
    assert_eq!(regions.keys().collect::<Vec<_>>(), PACKAGED_LAUNCH);
    let total = regions["XAML"].end - regions["UserClick"].start;
    assert!((760 * MS..840 * MS).contains(&total), "{total} ns");
}

#[test]
fn the_demo_says_that_it_is_synthetic() {
    assert!(load(Scenario::default()).facts().iter().any(|(_, fact)| fact.contains("synthetic")));
}

#[test]
fn every_event_has_a_schema_and_every_start_a_stop() {
    let trace = load(Scenario::default());
    assert_eq!(trace.catalog().kinds().find_map(|(_, kind)| kind.undecoded), None);
    let closed = trace.timeline().slices().iter().filter(|slice| slice.end.is_some()).count();
    assert_eq!([Role::Begin, Role::End].map(|role| events_with(&trace, role).count()), [closed; 2]);
}

#[test]
fn the_apps_threads_log_only_while_the_scheduler_has_them_running() {
    let trace = load(Scenario::default());
    let mut seen = BTreeSet::new();
    for event in (0..trace.len()).map(EventId::new) {
        let (role, thread) = (trace[trace.kind_of(event)].role, &trace[trace.thread_of(event)]);
        if [Role::Begin, Role::End, Role::Sample].contains(&role)
            && trace[thread.process].pid == OsId::number(5_204)
        {
            let mut runs = trace
                .schedule()
                .runs(trace.thread_of(event), Span::new(trace.time(event) - 1, trace.time(event) + 1));
            assert!(
                runs.any(|run| matches!(run.state, ThreadState::Running(_))),
                "{} at {}",
                thread.label(),
                trace.time(event)
            );
            seen.insert(thread.name.as_deref().unwrap());
        }
    }
    assert_eq!(seen, BTreeSet::from(["Render thread", "UI thread", "Worker"]));
}

#[test]
fn every_sample_lies_in_a_loaded_module() {
    let trace = load(Scenario::default());
    let stacks = trace.stacks();
    let innermost = |sample| stacks[stacks.of_event(sample).unwrap()].frame;
    let modules: BTreeSet<&str> = events_with(&trace, Role::Sample)
        .map(|it| &*stacks[stacks[innermost(it)].module.unwrap()].name)
        .collect();
    assert!(modules.contains("Microsoft.UI.Xaml.dll") && modules.contains("ci.dll"), "{modules:?}");
}

#[test]
fn every_frame_has_a_name_and_parsing_has_its_callers() {
    let trace = load(Scenario::default());
    assert_eq!(trace.frame_names().functions().iter().find(|function| !function.is_named), None);
    let parsing = "ThreadStart;Program::Main;Application::Start;Application::RaiseLaunched;\
                   Application::LoadComponent;Parser::Parse;Parser::CreateElement";
    assert!(folded_samples(&trace).iter().any(|sample| sample.ends_with(parsing)));
}

#[test]
fn the_launch_waits_for_the_scanner_and_that_for_the_disk() {
    let trace = load(Scenario::default());
    let (ui, _) = trace.catalog().threads().find(|(_, it)| it.name.as_deref() == Some("UI thread")).unwrap();
    let path =
        CriticalPath::new(&trace, Subject::of_window(&trace, ui, sketchpad(&trace)["Native Bring-up"]));
    let of_others = path.shares.iter().find(|share| share.thread != ui).unwrap();
    assert_eq!(trace[trace[of_others.thread].process].name.as_deref(), Some("MsMpEng.exe"));
    let reason = of_others.state.reason(&trace).unwrap();
    assert!(reason.starts_with("disk read of ") && reason.ends_with("Microsoft.UI.Xaml.dll"), "{reason}");
}

#[test]
fn a_seed_moves_each_phase_by_a_few_percent() {
    let [first, second] = [0, 7].map(|seed| sketchpad(&load(Scenario { seed, ..Scenario::default() })));
    for phase in ["Pre-Process", "Packaged App Init", "Native Bring-up", "XAML"] {
        let (before, after) = (first[phase].duration(), second[phase].duration());
        assert!((1..before / 12).contains(&(after - before).abs()), "{phase}: {before} and {after}");
    }
}

#[test]
fn a_slow_launch_is_slower_only_inside_the_app() {
    let [usual, slow] = [false, true].map(|slow| sketchpad(&load(Scenario { slow, ..Scenario::default() })));
    let added = |phase: &str| slow[phase].duration() - usual[phase].duration();
    assert_eq!((added("Pre-Process"), added("Packaged App Init")), (0, 0));
    assert!(added("Native Bring-up") > 80 * MS && added("XAML") > 80 * MS);
}

#[test]
fn more_events_leave_the_launch_as_it_is() {
    let busy = load(Scenario { events: 20_000, ..Scenario::default() });
    assert!(busy.len().abs_diff(20_000) < 100, "{} events", busy.len());
    assert_eq!(sketchpad(&busy), sketchpad(&load(Scenario::default())));
}

#[test]
fn apps_overlap_and_each_has_a_whole_launch() {
    let launches = launches(&load(Scenario { apps: 12, ..Scenario::default() }));
    assert_eq!(launches.len(), 12);
    assert!(launches.values().all(|regions| regions.keys().eq(PACKAGED_LAUNCH)));
    let first = launches["Sketchpad.exe (5204)"]["XAML"];
    assert!(launches.values().filter(|regions| regions["XAML"].touches(first)).count() > 2);
}
