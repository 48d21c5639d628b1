//! Sorting, narrowing and grouping the rows of commands.

mod support;

use serde_json::{Value, json};
use support::Sandbox;

const TRACE: &str = r#"[
{"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":"Worker"}},
{"ph":"B","name":"load","pid":1,"tid":1,"ts":0,"args":{"url":"a.js","size":7,"level":"top"}},
{"ph":"X","name":"frame 1","pid":1,"tid":2,"ts":5,"dur":30,"args":{"url":"b.css","size":20}},
{"ph":"E","name":"load","pid":1,"tid":1,"ts":10,"args":{"status":404}},
{"ph":"X","name":"frame 22","pid":1,"tid":2,"ts":40,"dur":20,"args":{"url":"c.js","size":"3"}},
{"ph":"X","name":"load ","pid":1,"tid":1,"ts":50,"dur":1},
{"ph":"B","name":"open","pid":1,"tid":1,"ts":70}]"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.json", TRACE);
    sandbox
}

/// The values under `keys` in each row: a list per row if there are several keys.
fn column(sandbox: &Sandbox, command: &str, keys: &str) -> Value {
    let pick = |row: &Value| match keys.split(' ').collect::<Vec<_>>()[..] {
        [key] => row[key].clone(),
        ref keys => keys.iter().map(|&key| row[key].clone()).collect(),
    };
    sandbox.rows(command).iter().map(pick).collect()
}

#[test]
fn rows_are_sorted_turned_round_and_cut() {
    let sandbox = sandbox();
    for (options, names) in [
        ("--sort duration_ns", json!(["frame 1", "frame 22", "load", "load ", "open"])),
        ("--sort duration --reverse", json!(["load ", "load", "frame 22", "frame 1", "open"])),
        ("--sort name --limit 1", json!(["frame 1"])),
        ("--reverse --limit 2", json!(["open", "load "])),
        ("--limit 0", json!([])),
    ] {
        assert_eq!(column(&sandbox, &format!("slices t.json {options}"), "name"), names, "{options}");
    }
    assert_eq!(column(&sandbox, "events t.json --sort fields.size --limit 2", "time_ns"), json!([5000, 0]));
    assert!(sandbox.ok("slices t.json").contains("\"load \""));
}

#[test]
fn every_table_takes_an_order() {
    let sandbox = sandbox();
    for (command, key) in [
        ("processes demo.etl", "events"),
        ("events demo.etl", "cpu"),
        ("launch demo.etl", "duration_ns"),
        ("providers demo.etl --region XAML", "events"),
        ("slices demo.etl --summary", "count"),
        ("regions", "line"),
    ] {
        let mut expected = sandbox.rows(command);
        expected.sort_by_key(|row| std::cmp::Reverse(row[key].as_i64()));
        assert_eq!(sandbox.rows(&format!("{command} --sort {key}")), expected, "{command}");
        assert_eq!(sandbox.ok(&format!("{command} --sort {key} --limit 2")).lines().count(), 3, "{command}");
        let ran = sandbox.run(&format!("{command} --sort nonsense"));
        assert!(ran.status == 2 && ran.out.is_empty() && ran.err.contains("the keys are"), "{}", ran.err);
    }
    assert_eq!(sandbox.run("export t.json --to chrome -o out.json --limit 1").status, 2);
}

#[test]
fn a_range_takes_the_slices_that_start_in_it() {
    let sandbox = sandbox();
    assert_eq!(
        column(&sandbox, "slices t.json --from 5us --to 40us", "name"),
        json!(["frame 1", "frame 22"])
    );
    assert_eq!(column(&sandbox, "events t.json --from 6us --thread worker", "time_ns"), json!([40_000]));
    assert_eq!(column(&sandbox, "events t.json --slice load", "time_ns"), json!([0, 10_000]));
    assert_eq!(
        sandbox.rows("events demo.etl --region XAML"),
        sandbox.rows("events demo.etl -q 'Region = XAML'")
    );
    for (options, status, message) in [
        ("--from 2ms --to 1ms", 2, "--from is after --to"),
        ("--from 5", 2, "needs a unit"),
        ("--to 14:00", 2, "no wall clock"),
        ("--from 1s", 0, "runs from 0 to 70us"),
        ("--thread Wroker", 1, "nearest: Worker"),
    ] {
        let ran = sandbox.run(&format!("events t.json {options}"));
        assert!(ran.status == status && ran.err.contains(message), "{options}: {}", ran.err);
    }
}

#[test]
fn events_are_counted_and_summed_in_groups() {
    let sandbox = sandbox();
    let by_thread = "events t.json --group-by ThreadName ThreadId --sum size";
    assert_eq!(
        column(&sandbox, by_thread, "group count sum min max"),
        json!([[["Worker", 2], 2, 23, 3, 20], [[null, 1], 4, 7, 7, 7]])
    );
    assert!(sandbox.ok(by_thread).starts_with("count  sum of size"));
    let by_ending = r"events t.json --group-by url --extract '\.(\w+)$' --sum Duration";
    assert_eq!(
        column(&sandbox, by_ending, "group count sum"),
        json!([[["js"], 2, 30_000], [["css"], 1, 30_000], [[null], 3, 11_000]])
    );
    assert_eq!(column(&sandbox, "events t.json --extract ^fr --sort group --limit 1", "count"), json!([2]));
    assert!(sandbox.run("events t.json --group-by uri").err.contains(r#"nearest: "url""#));
    let in_regions = sandbox.rows("events demo.etl --group-by Region");
    assert!(in_regions.iter().any(|row| row["group"] == json!(["XAML"])));
}

#[test]
fn slices_are_summed_by_field_and_by_part_of_their_name() {
    let sandbox = sandbox();
    let first = |options: &str| {
        column(&sandbox, &format!("slices t.json --summary {options}"), "name group count total_ns")[0]
            .clone()
    };
    assert_eq!(first("--fold-numbers"), json!(["frame #", null, 2, 50_000]));
    assert_eq!(first(r"--extract '^(\w+) '"), json!(["frame", "frame", 2, 50_000]));
    assert_eq!(first("--fold-numbers --group-by ThreadName"), json!(["frame #", "Worker", 2, 50_000]));
    assert_eq!(first(r"--group-by url --extract '\.(.*)'"), json!(["frame 1", "css", 1, 30_000]));
    assert_eq!(first("--group-by Level --sort group"), json!(["load", "top", 1, 10_000]));
    assert!(sandbox.run("slices t.json --summary").err.contains("1 slice with no end"));
}

#[test]
fn regions_are_summed_over_their_instances() {
    let sandbox = sandbox();
    sandbox.write("again.etl", sandbox.read("demo.etl"));
    let xaml =
        |command| sandbox.rows(command).into_iter().filter(|row| row["name"] == "XAML").collect::<Vec<_>>();
    let duration = xaml("launch demo.etl")[0]["duration_ns"].as_i64().unwrap();
    let [both] = &xaml("launch demo.etl again.etl --summary")[..] else { panic!("not one row") };
    assert_eq!(
        json!([both["count"], both["total_ns"], both["max_ns"], both["file"]]),
        json!([2, 2 * duration, duration, null])
    );
    assert_eq!(xaml("launch demo.etl again.etl --summary --group-by file")[1]["group"], "again.etl");
}

#[test]
fn an_export_keeps_the_slices_that_the_same_query_lists() {
    let sandbox = sandbox();
    for query in ["Not Payload.url = a.js", "Payload.url = a.js And Payload.status = 404"] {
        sandbox.ok(&format!("export t.json --to chrome -o out.json -q '{query}'"));
        let expected = column(&sandbox, &format!("slices t.json -q '{query}'"), "name");
        assert_eq!(column(&sandbox, "slices out.json", "name"), expected, "{query}");
    }
}
