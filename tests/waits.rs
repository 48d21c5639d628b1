//! `cpu --all`, `waits` and `why` on the demo, and what `compare` and exports keep of the schedule.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod support;

use serde_json::Value;
use support::Sandbox;

fn total(rows: &[Value], key: &str) -> i64 {
    rows.iter().map(|row| row[key].as_i64().unwrap()).sum()
}

#[test]
fn a_path_tiles_its_region_or_the_launch() {
    let sandbox = Sandbox::new();
    let regions = sandbox.rows("launch demo.etl");
    let time =
        |name: &str, key: &str| regions.iter().find(|it| it["name"] == name).unwrap()[key].as_i64().unwrap();
    assert_eq!(
        total(&sandbox.rows("why demo.etl --region XAML"), "duration_ns"),
        time("XAML", "duration_ns")
    );
    let mut now = time("Pre-Process", "start_ns");
    for step in sandbox.rows("why demo.etl --steps") {
        assert_eq!(step["start_ns"], now);
        now += step["duration_ns"].as_i64().unwrap();
    }
    assert_eq!(now, time("XAML", "end_ns"));
    assert!(sandbox.ok("why demo.etl").starts_with("The launch of Sketchpad.exe (5204) took "));
}

#[test]
fn a_limit_keeps_the_first_waits_of_either_order() {
    let sandbox = Sandbox::new();
    for key in ["duration_ns", "ready_ns"] {
        let sort = if key == "ready_ns" { "--sort ready_ns" } else { "" };
        let all = sandbox.rows(&format!("waits demo.etl {sort}"));
        assert!(all.is_sorted_by_key(|row| std::cmp::Reverse(row[key].as_i64())));
        assert_eq!(sandbox.rows(&format!("waits demo.etl {sort} --limit 3")), all[..3]);
    }
}

#[test]
fn without_switches_why_gives_slices_and_waits_says_what_to_record() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", r#"[{"ph":"X","name":"work","pid":1,"tid":1,"ts":0,"dur":5}]"#);
    let rows = sandbox.rows("why a.json");
    assert_eq!((&rows[0]["state"], &rows[0]["activity"]), (&"unknown".into(), &"work".into()));
    for (command, status) in [("why", 0), ("waits", 1)] {
        let ran = sandbox.run(&format!("{command} a.json"));
        assert!(ran.status == status && ran.err.contains("record CSwitch"), "{}", ran.err);
    }
}

#[test]
fn a_perfetto_export_and_a_merged_trace_keep_each_threads_time() {
    let sandbox = Sandbox::new();
    sandbox.ok("export demo.etl --to perfetto -o demo.pftrace");
    sandbox.write("a.json", r#"[{"ph":"X","name":"work","pid":5204,"tid":5208,"ts":0,"dur":5}]"#);
    let times = |files: &str| {
        let rows = sandbox.rows(&format!("cpu {files} --all --sort tid"));
        rows.iter()
            .map(|row| ["tid", "running_ns", "ready_ns"].map(|key| row[key].clone()))
            .collect::<Vec<_>>()
    };
    assert!(times("demo.etl").len() >= 3);
    assert_eq!(times("demo.pftrace"), times("demo.etl"));
    assert_eq!(times("a.json demo.etl"), times("demo.etl"));
}

#[test]
fn compare_splits_a_regions_change_by_state() {
    let sandbox = Sandbox::new();
    sandbox.ok("demo --slow -o slow.etl");
    let rows = sandbox.rows("compare --base demo.etl --candidate slow.etl");
    let xaml = rows.iter().find(|row| row["name"] == "XAML").unwrap();
    let states = xaml["state_causes"].as_array().unwrap();
    assert_eq!(total(states, "delta_ns"), xaml["delta_ns"]);
    assert_eq!(states[0]["name"], "running");
}
