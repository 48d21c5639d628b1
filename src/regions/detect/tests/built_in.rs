//! The built-in files for each platform, which of them are shown, and the default process.

use uuid::{Uuid, uuid};

use crate::regions::testing::*;
use crate::regions::{Mode, RegionSet};
use crate::trace::testing::TestTrace;
use crate::trace::{Nanos, Value};

const DOT_NET: Uuid = uuid!("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4");
const DISK_IO: Uuid = uuid!("3d6fa8d4-fe05-11d0-9dda-00c04fd7ba7c");
const PAGE_FAULT: Uuid = uuid!("3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c");
const FILE_IO: Uuid = uuid!("90cbdc39-4a3e-11d1-84f4-0000f80464e3");

/// What is found, and the pid of the default process.
fn built_in(trace: TestTrace) -> (Vec<String>, String) {
    let trace = trace.build();
    let default = detected(&trace, RegionSet::built_in()).default_process(&trace).unwrap();
    (summary(&trace, &RegionSet::built_in(), Mode::PerInstance), trace[default].pid.to_string())
}

fn kernel(trace: &mut TestTrace, time: Nanos, class: Uuid, opcode: u8, file: u64) -> &mut TestTrace {
    trace.provider("Windows Kernel", None).instant(time, "record").field("FileObject", Value::Hex(file));
    trace.with(|kind| (kind.class, kind.opcode) = (Some(class), Some(opcode)))
}

fn dot_net(trace: &mut TestTrace, time: Nanos, id: u64) -> &mut TestTrace {
    trace.provider("CLR", Some(DOT_NET)).instant(time, "unknown").with(|kind| kind.id = Some(id))
}

#[test]
fn an_android_startup_goes_to_the_live_instance_of_the_app_that_it_launches() {
    let mut trace = TestTrace::default();
    trace.provider("atrace", None).process(1, "system_server", None);
    trace.complete(0, "launchingActivity#7", 3).complete(10, "launchingActivity#8", 40);
    trace.complete(12, "launching: com.app", 38).instant(51, "launchingActivity#8:completed-cold:com.app");
    trace.process(2, "com.app", None);
    trace.complete(15, "bindApplication", 5).complete(21, "Choreographer#doFrame 1", 1);
    trace.complete(25, "activityResume", 5).complete(31, "Choreographer#doFrame 2", 9);
    trace.complete(60, "Choreographer#doFrame 3", 1).process(3, "com.app", None);
    trace.complete(90, "Choreographer#doFrame 4", 1);
    let expected = "2: App startup 10-50, Bind application 15-20, Activity resume 25-30, First frame 31-40";
    assert_eq!(built_in(trace), (vec![expected.to_owned()], "2".to_owned()));

    let mut older = TestTrace::default();
    older.provider("atrace", None).complete(0, "launching: com.example.longername", 9);
    older.process(2, "mple.longername", None);
    assert_eq!(built_in(older).0, ["2: App startup 0-9"]);
}

#[test]
fn a_page_load_starts_at_the_last_navigation_with_a_url_and_outranks_the_browsers_own() {
    let mut trace = TestTrace::default();
    let mut load = |pid, navigations: &[(Nanos, &str)]| {
        trace.provider("blink.user_timing", None).process(pid, "Renderer", None);
        for &(time, url) in navigations {
            trace.instant(time, "navigationStart").field("frame", Value::Text("F"));
            trace.field("data.isLoadingMainFrame", Value::Bool(true));
            trace.field("data.documentLoaderURL", Value::Text(url));
        }
        trace.instant(9, "loadEventEnd").field("frame", Value::Text("F"));
    };
    load(1, &[(0, "chrome://newtab/"), (1, ""), (2, ""), (3, "")]);
    load(2, &[(1, "http://old/"), (2, "http://new/"), (3, "")]);
    let (found, default) = built_in(trace);
    assert_eq!(found, ["1: Page load[chrome://newtab/] 0-9", "2: Page load[http://new/] 2-9"]);
    assert_eq!(default, "2");
}

#[test]
fn a_bazel_phase_lasts_to_the_next_marker_and_the_last_to_the_last_event() {
    let mut trace = TestTrace::default();
    trace
        .provider("build phase marker", None)
        .complete(0, "Launch Blaze", 5)
        .instant(5, "Initialize command");
    trace.instant(8, "Build artifacts").instant(20, "Complete build").provider("gc", None).instant(22, "x");
    let expected =
        "100: Launch Blaze 0-5, Initialize command 5-8, Build artifacts 8-20, Complete build 20-22";
    assert_eq!(built_in(trace).0, [expected]);
}

#[test]
fn a_file_finds_nothing_without_what_it_requires() {
    let found = |first| {
        let mut trace = TestTrace::default();
        trace.provider("(no category)", None).complete(0, first, 9).complete(1, "Frontend", 2);
        trace.provider("v8", None).complete(4, "V8.GCScavenger", 1);
        built_in(trace).0
    };
    assert_eq!(found("ExecuteCompiler"), ["100: Frontend 1-3"]);
    assert!(found("Other").is_empty());
}

#[test]
fn jit_is_named_by_method_and_a_pause_runs_from_suspend_to_restart() {
    let mut trace = TestTrace::default();
    for (time, id, method) in [(0, 145, 1), (1, 145, 2), (2, 143, 2), (4, 143, 1)] {
        dot_net(&mut trace, time, id).field("MethodID", Value::Hex(method));
        trace.field("MethodNamespace", Value::Text("N")).field("MethodName", Value::UInt(method));
    }
    for (time, id) in [(5, 9), (6, 9), (8, 3)] {
        dot_net(&mut trace, time, id);
    }
    assert_eq!(built_in(trace).0, ["100: JIT[N.1] 0-4, JIT[N.2] 1-2, GC pause 6-8"]);
}

#[test]
fn disk_time_is_in_ticks_and_named_by_the_file_that_held_the_object_then() {
    let mut trace = TestTrace::default();
    trace.instant(0, "origin");
    for (time, opcode, name) in [(2_000, 35, "old"), (4_000, 32, "new")] {
        kernel(&mut trace, time, FILE_IO, opcode, 1).field("FileName", Value::Text(name));
    }
    for (time, opcode) in [(1_000, 10), (3_000, 10), (5_000, 11)] {
        kernel(&mut trace, time, DISK_IO, opcode, 1).field("HighResResponseTime", Value::UInt(2));
    }
    kernel(&mut trace, 6_000, PAGE_FAULT, 32, 1).field("InitialTime", Value::Int(57));
    let expected = "100: Disk read[old] 800-1000, Disk read 2800-3000, Disk write[new] 4800-5000, Hard fault[new] 5700-6000";
    assert_eq!(built_in(trace).0, [expected]);
}

#[test]
fn routine_work_never_outranks_a_launch() {
    let mut trace = TestTrace::default();
    trace.process(1, "service.exe", Some(0));
    for (time, id) in (0..).zip([187, 9, 1, 2, 3]) {
        dot_net(&mut trace, time, id);
    }
    trace.provider("atrace", None).process(2, "app", None);
    trace.complete(9, "activityResume", 1);
    assert_eq!(built_in(trace).1, "2");
}

#[test]
fn a_process_start_alone_is_not_shown_and_does_not_make_a_bystander_the_default() {
    let mut trace = TestTrace::default();
    let server = trace.process(1, "server.exe", None);
    for time in 0..60 {
        dot_net(&mut trace, time, 1 + time as u64 % 2);
    }
    let stray = trace.process(2, "conhost.exe", Some(70));
    trace.provider("Kernel-Process", Some(uuid!("22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716")));
    trace.instant(70, "ProcessStart").with(|kind| kind.id = Some(1));
    trace.field("ImageName", Value::Text("conhost.exe"));
    announce(&mut trace, 60, stray);
    let trace = trace.build();
    let launches = detected(&trace, RegionSet::built_in());
    assert_eq!((launches.of(stray).len(), launches.has_shown(stray)), (1, false));
    assert_eq!(launches.default_process(&trace), Some(server));
    assert!(launches.is_worth_opening_on(&trace));
}

#[test]
fn the_routine_work_of_a_bystander_is_not_worth_opening_on() {
    let mut trace = TestTrace::default();
    dot_net(&mut trace, 0, 1);
    dot_net(&mut trace, 1, 2).provider("Game", None).process(2, "game.exe", None);
    for time in 0..100 {
        trace.instant(time, "tick");
    }
    let trace = trace.build();
    assert!(!detected(&trace, RegionSet::built_in()).is_worth_opening_on(&trace));
}

#[test]
fn with_no_regions_a_rundown_is_no_activity() {
    let mut trace = TestTrace::default();
    trace.process(1, "bystander.exe", None);
    for time in 0..9 {
        trace.instant(time, "MethodDCEnd").with(|kind| kind.is_rundown = true);
    }
    trace.process(2, "tester.exe", None);
    trace.instant(3, "work");
    assert_eq!(built_in(trace), (Vec::new(), "2".to_owned()));
}
