//! The reason that is given for each way of finding or missing a region.

use uuid::Uuid;

use crate::regions::testing::*;
use crate::regions::{Mode, RegionSet};
use crate::trace::testing::TestTrace;
use crate::trace::{ProcessId, Span, Value};

/// The first explanation for the first process, with its remedy after a bar.
fn said(trace: TestTrace, regions: &str) -> String {
    said_of(trace, regions, 0)
}

fn said_of(trace: TestTrace, regions: &str, explanation: usize) -> String {
    let (trace, set, process) = (trace.build(), load(regions), ProcessId::new(0));
    let launch = launches(&trace, &set, Mode::PerInstance).into_iter().find(|it| it.process == process);
    let found = launch.map(|launch| launch.regions).unwrap_or_default();
    let it = explained(&trace, &set, Mode::PerInstance, process, &found).remove(explanation);
    format!("{} | {}", it.reason, it.remedy.unwrap_or_default())
}

#[track_caller]
fn assert_says(said: String, part: &str) {
    assert!(said.contains(part), "{said}");
}

#[test]
fn a_found_region_names_its_events_and_what_was_left_over() {
    let mut trace = instants("a a");
    trace.instant(2_500_000, "b");
    let expected = "From a at 0.000 ms to b at 2.500 ms. In the whole trace, 1 start had no partner. | ";
    assert_eq!(said(trace, &between("P", "a", "b", "")), expected);
}

#[test]
fn few_frames_are_counted() {
    let mut trace = instants("a");
    trace.end(1, "Frame").begin(2, "Frame").end(3, "Frame");
    let xaml = launch_region("X", &event("a"), &event("Frame"), &["XamlEndHeuristic"]);
    assert_says(said(trace, &xaml), "It has 1 frame, fewer than 15, so the last was used.");
}

#[test]
fn lost_events_are_flagged_only_where_they_were_lost() {
    let with_gap = |events, gap| {
        let mut trace = instants(events);
        trace.parts.gaps.push(gap);
        said(trace, &between("P", "a", "b", ""))
    };
    assert_says(with_gap("a x b", Span::at(1)), "Events were lost between");
    assert_says(with_gap("a x x", Span::at(1)), "the stop may be among them");
    assert!(!with_gap("a b x", Span::at(2)).contains("lost"));
}

#[test]
fn a_missing_provider_comes_with_the_commands_that_record_it() {
    let mut trace = TestTrace::default();
    trace.provider("Other", Some(Uuid::max())).instant(0, "a");
    let said = said(trace, &region("M", &format!("<Event Provider='{}' Id='3'/>", guid(1)), "", ""));
    assert_says(said.clone(), &format!("event (id 3) of provider {}, which is not in the trace", guid(1)));
    assert_says(
        said,
        "`tracewalk profile --regions t.xml > launch.wprp`, then `wpr -start launch.wprp!Launch -filemode`",
    );
    assert_says(
        self::said(instants("a"), &region("M", "<Event Provider='Tset'/>", "", "")),
        "the trace has Test",
    );
}

#[test]
fn a_missing_event_names_the_nearest() {
    let mut trace = instants("Boot");
    trace.with(|kind| kind.version = Some(3));
    let old = region("M", "<Event Provider='Test' Name='Boot' Version='0'/>", "", "");
    assert_says(said(trace, &old), "The nearest is Boot (version 3).");
    assert_says(said(instants("Boot"), &between("P", "boot", "b", "")), "The nearest is Boot.");
}

#[test]
fn a_start_without_a_stop_says_when_it_started() {
    assert_says(
        said(instants("Open"), &between("P", "Open", "Shut", "")),
        "It started with Open at 0.000 ms and did not stop in the 0 ns left of the trace.",
    );
    assert_says(said(instants("b a"), &between("P", "a", "b", "")), "the last stop came");
}

#[test]
fn a_payload_that_fails_is_quoted() {
    let trace = || {
        let mut trace = instants("click");
        trace.field("app", Value::Text("Mail"));
        trace
    };
    let asking = |field| {
        region(
            "M",
            &format!("{}<PayloadIdentifier FieldName='{field}' FieldValue='Notes'/>", event("click")),
            "",
            "",
        )
    };
    assert_says(said(trace(), &asking("app")), "app was \"Mail\" and must be \"Notes\"");
    assert_says(said(trace(), &asking("name")), "has no field name; it has app");
    assert_says(
        said(trace(), &launch_region("M", &naming_event("click"), "", &[])),
        "app was \"Mail\" and must contain \"test\"",
    );
}

#[test]
fn the_work_of_another_process_is_named() {
    let trace = || {
        let mut trace = instants("x");
        trace.process(7, "other.exe", None);
        trace.instant(1, "a").instant(2, "b");
        trace
    };
    assert_says(
        said(trace(), &launch_region("M", &event("a"), "", &["ProcessDependent"])),
        "not from test.exe (100)",
    );
    assert_says(
        said(trace(), &between("P", "a", "b", "")),
        "first in other.exe (7). | Choose that process (--process 7)",
    );
    assert_says(
        said(trace(), &between("P", "x", "b", "<Match><Event PID='true'/></Match>")),
        "with the same process",
    );
}

#[test]
fn parents_filters_and_references_are_blamed() {
    let nested = between("Outer", "p", "q", &between("Inner", "a", "b", ""));
    assert_says(said_of(instants("p q a b"), &nested, 1), "never inside its parent, \"Outer\"");
    let filtered = between("P", "a", "b", "\n<Filter><Event Provider='Test' Type='Out'/></Filter>");
    assert_says(said(instants("a b"), &filtered), "the filter on line 2 drops it");
    let after = region("After", &format!("<Region RegionGuid='{}'/>", guid(1)), "", "");
    assert_says(
        said(instants("x"), &(after + &with_guid(1, &between("P", "a", "b", "")))),
        "from \"P\", which was not found",
    );
}

#[test]
fn no_regions_at_all_has_one_reason_and_winui_advice_only_for_a_packaged_launch() {
    let why = |trace: TestTrace, set: RegionSet| {
        let trace = trace.build();
        detected(&trace, set).why_none(&trace, Some(ProcessId::new(0)))
    };
    let windows = |package: Option<&str>| {
        let mut trace = TestTrace::default();
        let app = trace.process(7, "app.exe", Some(0));
        set_package(&mut trace, app, package);
        trace.provider("Other", Some(Uuid::max())).instant(0, "a");
        why(trace, RegionSet::built_in())
    };
    assert_says(windows(Some("App_1.0_x64__pub")), "wpr -start");
    assert!(windows(None).ends_with("define your own with --regions"), "{}", windows(None));
    assert!(!why(instants("x"), RegionSet::built_in()).contains("Windows"));
    assert_says(why(instants("x"), load(&between("P", "a", "b", ""))), "a region of test.exe (100)");
}

#[test]
fn what_another_recording_would_not_change_is_said_so() {
    let mut trace = TestTrace::default();
    let app = trace.process(7, "app.exe", Some(0));
    trace.instant(0, "created").instant(5, "click");
    announce(&mut trace, 0, app);
    let late_click = launch_region("P", &event("click"), &event("created"), &[]);
    assert_says(said(trace, &late_click), "only then. | Recording again would change nothing.");

    let mut trace = TestTrace::default();
    trace.process(7, "app.exe", Some(0));
    trace.instant(0, "x");
    assert_says(
        said(trace, &launch_region("M", &event("a"), "", &["PackagedOnly"])),
        "app.exe (7) is not one",
    );

    let own = region("M", &event("a"), "", "<Metadata><Remedy>Log\n it.</Remedy></Metadata>");
    assert_says(said(instants("x"), &own), "| Log it.");
}
