//! `compare`, `cpu` and `regions`, through the real program.

mod support;

use std::ops::Range;

use serde_json::{Value, json};
use support::Sandbox;

const BOOT_REGIONS: &str = r#"<InstrumentationManifest><Instrumentation><Regions>
<RegionRoot Name="App" Guid="{00000000-0000-0000-0000-000000000001}">
  <Region Name="Boot" Guid="{00000000-0000-0000-0000-000000000002}">
    <Start><Event Provider="app" Name="boot"/></Start>
    <Stop><Event Provider="app" Name="ready"/></Stop>
    <Match><Event PID="true"/></Match>
    <Metadata><ProcessDependent>true</ProcessDependent></Metadata>
    <Region Name="App.Read" FriendlyName="Reading" Guid="{00000000-0000-0000-0000-000000000003}">
      <Start><Event Provider="app" Name="open"/></Start>
      <Stop><Event Provider="app" Name="close"/></Stop>
    </Region>
  </Region>
</RegionRoot></Regions></Instrumentation></InstrumentationManifest>"#;

/// Writes a demo for each seed, and gives their names as arguments.
fn demos(sandbox: &Sandbox, seeds: Range<u32>, options: &str) -> String {
    let write = |seed| {
        sandbox.ok(&format!("demo --seed {seed} {options} -o {seed}.etl"));
        format!("{seed}.etl")
    };
    seeds.map(write).collect::<Vec<_>>().join(" ")
}

/// A Chrome trace in which each program boots in turn, loading for so many microseconds.
fn launches(programs: &[(&str, usize)]) -> String {
    let events = programs.iter().zip(1..).flat_map(|(&(program, load), pid)| {
        let at = |phase, name, time: usize| {
            json!({"ph": phase, "cat": "app", "name": name, "pid": pid, "tid": pid, "ts": pid * 10_000 + time, "dur": load})
        };
        let named = json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": program}});
        [named, at("i", "boot", 0), at("X", "<b>Load|", 10), at("i", "ready", load + 20)]
    });
    events.collect::<Value>().to_string()
}

fn with_launches(base: &[(&str, usize)], candidate: &[(&str, usize)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("boot.xml", BOOT_REGIONS);
    sandbox.write("a.json", launches(base));
    sandbox.write("b.json", launches(candidate));
    sandbox
}

const BOOTS: &str = "compare --regions boot.xml --base a.json --candidate b.json";

fn column<'a>(rows: &'a [Value], key: &str) -> Vec<&'a Value> {
    rows.iter().map(|row| &row[key]).collect()
}

#[test]
fn the_slow_demo_is_slower_where_it_was_made_so() {
    let sandbox = Sandbox::new();
    let (base, slow) = (demos(&sandbox, 1..11, ""), demos(&sandbox, 11..21, "--slow"));
    let phases = |mut rows: Vec<Value>| {
        rows.retain(|row| row["by"] == "region");
        rows
    };
    let rows = sandbox.rows(&format!("compare --base {base} --candidate {slow}"));
    let markers = rows.iter().filter(|row| row["by"] == "marker").map(|row| [&row["name"], &row["verdict"]]);
    let expected = [["UserClick", "same"], ["ProcessStart", "same"], ["App ready to interact", "slower"]];
    assert_eq!(markers.collect::<Vec<_>>(), expected);
    let rows = phases(rows);
    assert_eq!(column(&rows, "name"), ["Pre-Process", "Packaged App Init", "Native Bring-up", "XAML"]);
    assert_eq!(column(&rows, "verdict"), ["same", "same", "slower", "slower"]);
    assert_eq!(rows[2]["causes"][0]["name"], "ValidateImageHeader");
    assert_eq!(rows[3]["causes"][0]["name"], "ParseXaml");
    assert_eq!(rows[3]["provider_causes"][0]["name"], "Microsoft-Windows-XAML");

    let rows = phases(sandbox.rows(&format!("compare --base {slow} --candidate {base}")));
    assert_eq!(column(&rows, "verdict"), ["same", "same", "faster", "faster"]);
}

#[test]
fn equal_builds_rarely_differ() {
    // The 21 pairs of seven groups: writing 40 groups would make this the slowest test by far.
    let sandbox = Sandbox::new();
    let groups: Vec<String> = (0..7).map(|group| demos(&sandbox, group * 6..group * 6 + 6, "")).collect();
    let mut false_alarms = 0;
    for (at, base) in groups.iter().enumerate() {
        for candidate in &groups[at + 1..] {
            let rows = sandbox.rows(&format!("compare --base {base} --candidate {candidate}"));
            false_alarms += usize::from(column(&rows, "verdict") != ["same"; 7]);
        }
    }
    assert!(false_alarms <= 2, "{false_alarms} of 21");
}

#[test]
fn launches_in_one_trace_are_runs() {
    let runs = |first: usize| (first..first + 5).map(|load| ("app", load)).collect::<Vec<_>>();
    let rows = with_launches(&runs(100), &runs(200)).rows(BOOTS);
    assert_eq!((&rows[0]["base_runs"], &rows[0]["candidate_runs"]), (&json!(5), &json!(5)));
    assert_eq!((&rows[0]["base_median_ns"], &rows[0]["base_iqr_ns"]), (&json!(122_000), &json!(2_000)));
    assert_eq!((&rows[0]["verdict"], &rows[0]["causes"][0]["delta_ns"]), (&json!("slower"), &json!(100_000)));
}

#[test]
fn both_sides_are_one_program() {
    let sandbox = with_launches(&[("app", 100)], &[("other", 900), ("app", 150)]);
    assert_eq!(column(&sandbox.rows(BOOTS), "delta_ns"), [50_000]);

    sandbox.write("b.json", launches(&[("other", 900)]));
    assert_eq!(column(&sandbox.rows(BOOTS), "verdict"), ["missing"]);
    let ran = sandbox.run(&format!("{BOOTS} --budget Boot=5%"));
    assert!(ran.status == 3 && ran.err.contains("b.json: it counts as no run: it has no app"), "{}", ran.err);
    assert_eq!(sandbox.run(&format!("{BOOTS} --process app")).status, 1);
}

#[test]
fn without_regions_slices_are_compared_by_name() {
    let sandbox = with_launches(&[("app", 100)], &[("app", 150), ("other", 20)]);
    let delta = |options| {
        sandbox.rows(&format!("compare --base a.json --candidate b.json {options}"))[0]["delta_ns"].clone()
    };
    assert_eq!([delta(""), delta("--process app")], [70_000, 50_000]);
}

#[test]
fn budgets_set_the_exit_status() {
    let sandbox = with_launches(&[("app", 80)], &[("app", 90)]);
    let statuses = [
        ("Boot=10%", 0),
        ("boot=9%", 3),
        ("Boot=110us", 0),
        ("Boot=109us", 3),
        ("Reading=1s", 3),
        ("Boot=10", 2),
    ];
    for (budget, status) in statuses {
        assert_eq!(sandbox.run(&format!("{BOOTS} --budget {budget}")).status, status, "{budget}");
    }
}

#[test]
fn a_bad_file_fails_the_comparison_after_it_is_printed() {
    let ran = with_launches(&[("app", 80)], &[("app", 90)]).run(&format!("{BOOTS} gone.json"));
    assert!(ran.status == 1 && ran.err.contains("gone.json") && ran.out.contains("+10.0%"), "{}", ran.err);
}

#[test]
fn markdown_is_ready_for_a_pull_request() {
    let sandbox = with_launches(&[("@app", 80)], &[("@app", 90)]);
    insta::assert_snapshot!(sandbox.run(&format!("{BOOTS} --budget Boot=5% --format markdown")).out, @r"
    @&#8203;app, 1 base run against 1 candidate run: 1 unsure.

    | region | base | candidate | change | % | verdict | over budget |
    | --- | ---: | ---: | ---: | ---: | --- | --- |
    | Boot | 100.0 us | 110.0 us | +10.0 us | +10.0% | unsure | yes |

    unsure: too few runs to tell a change from chance.

    | region | self time of | name | base | candidate | change |
    | --- | --- | --- | ---: | ---: | ---: |
    | Boot | slice | &lt;b&gt;Load\| | 80.0 us | 90.0 us | +10.0 us |
    |  | provider | app | 80.0 us | 90.0 us | +10.0 us |

    Budget Boot=5% is broken: the median went from 100.0 us to 110.0 us (+10.0%).
    ");
}

#[test]
fn each_threads_times_add_up_to_the_region() {
    let sandbox = Sandbox::new();
    let launch = sandbox.rows("launch demo.etl");
    let xaml = launch.iter().find(|row| row["name"] == "XAML").unwrap();
    let threads = sandbox.rows("cpu demo.etl --region XAML");
    for thread in &threads {
        let times =
            ["running_ns", "ready_ns", "waiting_ns", "unknown_ns"].map(|key| thread[key].as_i64().unwrap());
        assert_eq!(xaml["duration_ns"], times.iter().sum::<i64>());
        assert!(times[..3].iter().all(|&time| time > 0), "{thread}");
    }
    assert_eq!(threads[0]["thread"], "UI thread");
    assert_eq!(sandbox.rows("cpu demo.etl --region XAML --modules")[0]["module"], "Microsoft.UI.Xaml.dll");
}

#[test]
fn cpu_says_what_the_trace_lacks() {
    let sandbox = with_launches(&[("app", 80)], &[]);
    for (options, lack) in [("", "no context switches"), ("--modules", "no CPU samples")] {
        let ran = sandbox.run(&format!("cpu a.json {options}"));
        assert!(ran.status == 1 && ran.err.contains(lack), "{}", ran.err);
    }
}

#[test]
fn regions_lists_a_file_or_points_at_its_fault() {
    let sandbox = with_launches(&[], &[]);
    let reading = json!({
        "name": "Reading", "kind": "phase", "rules": "wpa", "parent": "Boot", "line": 8,
        "guid": "00000000-0000-0000-0000-000000000003", "file": "boot.xml",
    });
    assert_eq!(sandbox.rows("regions boot.xml")[1], reading);
    assert!(column(&sandbox.rows("regions"), "name").contains(&&json!("XAML")));

    sandbox.write("bad.xml", BOOT_REGIONS.replace("</Match>", "</Mtach>"));
    let ran = sandbox.run("regions bad.xml");
    assert!(ran.status == 1 && ran.err.contains("bad.xml, line 6"), "{}", ran.err);
}

#[test]
fn a_budget_is_broken_by_a_launch_that_no_longer_finishes() {
    let sandbox = with_launches(&[("app", 100)], &[("app", 100)]);
    sandbox.write("hang.json", launches(&[("app", 100)]).replace("ready", "stuck"));
    let run = |sides: &str| sandbox.run(&format!("compare {sides} --regions boot.xml --budget Boot=5%"));
    let ran = run("--base a.json --candidate b.json hang.json");
    assert!(ran.status == 3 && ran.out.contains("missing from 1 of the candidate's 2"), "{}", ran.out);
    assert_eq!(run("--base a.json hang.json --candidate b.json hang.json").status, 0);
}

#[test]
fn a_process_with_more_markers_does_not_hide_the_one_with_a_phase() {
    let sandbox = with_launches(&[("app", 100)], &[]);
    let marker = |name| {
        format!(r#"<Region Name="{name}"><Start><Event Provider="app" Name="{name}"/></Start></Region>"#)
    };
    let regions = BOOT_REGIONS.replace("</RegionRoot>", &(marker("x") + &marker("y") + "</RegionRoot>"));
    sandbox.write("boot.xml", regions);
    let helper =
        ["x", "y"].map(|name| json!({"ph": "i", "cat": "app", "name": name, "pid": 9, "tid": 9, "ts": 1}));
    sandbox.write("b.json", format!("[{},{},{}", helper[0], helper[1], &launches(&[("app", 100)])[1..]));
    sandbox.ok("compare --base a.json --candidate b.json --regions boot.xml --budget Boot=5%");
}

#[test]
fn a_budget_is_broken_by_launches_in_one_file_that_never_finish() {
    let three = [("app", 100); 3];
    let sandbox = with_launches(&three, &three);
    sandbox.ok(&format!("{BOOTS} --budget Boot=5%"));
    sandbox.write("b.json", launches(&three).replacen("ready", "stuck", 2));
    let ran = sandbox.run(&format!("{BOOTS} --budget Boot=5%"));
    assert!(ran.status == 3 && ran.out.contains("missing from 2 of the candidate's 3"), "{}", ran.out);
}

#[test]
fn one_file_under_two_names_is_one_run() {
    let sandbox = with_launches(&[("app", 100)], &[("app", 100)]);
    let ran = sandbox.run(&format!("{BOOTS} ./b.json"));
    assert!(ran.out.contains("against 1 candidate run") && ran.err.contains("more than once"), "{}", ran.err);
}

#[test]
fn a_marker_is_timed_from_the_start_of_the_launch() {
    let sandbox = with_launches(&[("app", 80)], &[("app", 130)]);
    let marker =
        r#"<Region Name="Ready"><Start><Event Provider="app" Name="ready"/></Start></Region></RegionRoot>"#;
    sandbox.write("boot.xml", BOOT_REGIONS.replace("</RegionRoot>", marker));
    let rows = sandbox.rows(BOOTS);
    assert_eq!(column(&rows, "by"), ["region", "marker"]);
    assert_eq!((&rows[1]["base_median_ns"], &rows[1]["delta_ns"]), (&json!(100_000), &json!(50_000)));
    assert_eq!(sandbox.run(&format!("{BOOTS} --budget Ready=120us")).status, 3);
}

#[test]
fn slices_follow_the_newer_built_in_regions_and_a_budget_judges_both() {
    let sandbox = Sandbox::new();
    let compile = |elsewhere: usize| {
        let slice = |cat, name, tid, dur| json!({"ph": "X", "cat": cat, "name": name, "pid": 1, "tid": tid, "ts": 0, "dur": dur});
        let own = [slice("", "ExecuteCompiler", 1, 200), slice("", "Frontend", 1, 100)];
        json!([own[0], own[1], slice("other", "Frontend", 2, elsewhere)]).to_string()
    };
    sandbox.write("a.json", compile(10));
    sandbox.write("b.json", compile(90));
    let compare = "compare --base a.json --candidate b.json";
    let rows = sandbox.rows(compare);
    assert_eq!(column(&rows, "by"), ["region", "slice", "slice"]);
    assert_eq!(column(&rows, "delta_ns"), [0, 80_000, 0]);
    assert_eq!(sandbox.run(&format!("{compare} --budget Frontend=5%")).status, 3);
}
