//! The scenarios, as the rest of the program sees them.

use std::collections::BTreeSet;

use super::*;
use crate::formats::{LoadOptions, open_bytes};
use crate::trace::testing::exercise;
use crate::trace::{EventId, OsId, Role, Scheduling, Trace};

/// Fails on any warning, also one from a payload.
fn load(scenario: Scenario) -> Trace {
    let trace = open_bytes(scenario.to_bytes(), &LoadOptions::default()).unwrap();
    exercise(&trace);
    assert_eq!(trace.diagnostics().warnings(), []);
    trace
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
    let (mut decoder, mut running, mut seen) = (trace.decoder(), Vec::new(), BTreeSet::new());
    for event in (0..trace.len()).map(EventId::new) {
        let (role, thread) = (trace[trace.kind_of(event)].role, &trace[trace.thread_of(event)]);
        if role == Role::Scheduling {
            if let Some(Scheduling::Switch { from, to, .. }) = decoder.scheduling(event) {
                running.retain(|tid| *tid != from);
                running.push(to);
            }
        } else if [Role::Begin, Role::End, Role::Sample].contains(&role)
            && trace[thread.process].pid == OsId::number(5_204)
        {
            assert!(running.contains(&thread.tid), "{} at {}", thread.label(), trace.time(event));
            seen.insert(thread.name.as_deref().unwrap());
        }
    }
    assert_eq!(seen, BTreeSet::from(["Render thread", "UI thread", "Worker"]));
}

#[test]
fn every_sample_lies_in_a_loaded_module() {
    let trace = load(Scenario::default());
    let mut decoder = trace.decoder();
    let modules: BTreeSet<_> =
        events_with(&trace, Role::Sample).map(|sample| decoder.sampled_module(sample).unwrap()).collect();
    assert!(modules.contains("Microsoft.UI.Xaml.dll") && modules.contains("ci.dll"), "{modules:?}");
}
