//! The commands as scripts see them: fields, formats, messages and exit statuses.

mod support;

use std::io::Read;
use std::process::Stdio;

use serde_json::Value;
use support::{Ran, Sandbox};

/// Every field that has been released. Scripts rely on these: add to them, and never take one away.
const FIELDS: [(&str, &str); 10] = [
    ("info demo.etl", "format events span_ns lost_events undecoded_events providers warnings started facts"),
    ("processes demo.etl", "pid name start_ns end_ns events label parent_pid package command_line"),
    (
        "events demo.etl --limit 9",
        "time_ns pid tid process provider provider_guid event base_name id level opcode fields stack",
    ),
    ("slices demo.etl", "name provider pid tid start_ns duration_ns self_ns depth"),
    (
        "slices demo.etl --summary",
        "name provider count total_ns self_ns min_ns mean_ns p50_ns p95_ns max_ns group",
    ),
    ("launch demo.etl", "file pid process name kind start_ns end_ns duration_ns label overlaps_lost_data"),
    (
        "launch demo.etl --explain",
        "file pid process name kind start_ns end_ns duration_ns found reason remedy",
    ),
    ("providers demo.etl --region XAML", "provider pid process events busy_ns percent"),
    (
        "providers demo.etl --region XAML --provider microsoft-windows-xaml",
        "provider name pid process events busy_ns percent",
    ),
    ("demo -o other.etl", "file bytes synthetic"),
];

const QUERY: &str = "-q 'ProviderName Contains XAML And Level Equals Informational'";

fn names(rows: &[Value]) -> Vec<&str> {
    rows.iter().filter_map(|row| row["name"].as_str()).collect()
}

#[test]
fn every_command_has_its_fields_in_every_format() {
    let sandbox = Sandbox::new();
    for (command, fields) in FIELDS {
        let (rows, text) = (sandbox.rows(command), sandbox.ok(&format!("{command} --format csv")));
        let mut table = csv::Reader::from_reader(text.as_bytes());
        let headings = table.headers().unwrap().clone();
        for field in fields.split(' ') {
            assert!(
                rows[0].get(field).is_some() && headings.iter().any(|it| it == field),
                "{command}: {field}"
            );
        }
        assert_eq!(table.records().map(Result::unwrap).count(), rows.len(), "{command}");
        // The table of `--explain` leaves out .NET's two regions, since the demo has no .NET.
        let left_out = if command.ends_with("--explain") { 2 } else { 0 };
        assert!(sandbox.ok(command).lines().count() > rows.len() - left_out, "{command}");
    }
}

#[test]
fn tables_read_well() {
    let sandbox = Sandbox::new();
    let commands = [
        "demo.etl",
        "launch demo.etl --ascii",
        "providers demo.etl --region 'native bring-up'",
        "events demo.etl -q 'Level <= Warning' --limit 3",
    ];
    insta::assert_snapshot!(
        commands.map(|command| format!("$ tracewalk {command}\n{}", sandbox.ok(command))).join("\n")
    );
}

#[test]
fn a_locale_without_utf8_gets_ascii() {
    let ran: Ran = Sandbox::new().command("--demo").env("LC_ALL", "C").output().unwrap().into();
    assert!(ran.out.is_ascii() && ran.out.contains("synthetic") && ran.out.contains("####"), "{}", ran.out);
}

#[test]
fn count_limit_and_rows_agree() {
    let sandbox = Sandbox::new();
    let rows = sandbox.rows(&format!("events demo.etl {QUERY}"));
    assert!(
        rows.len() > 100
            && rows.iter().all(|row| row["level"] == 4 && row["provider"] == "Microsoft-Windows-XAML")
    );
    assert_eq!(sandbox.ok(&format!("events demo.etl {QUERY} --count")), format!("{}\n", rows.len()));
    assert_eq!(sandbox.rows(&format!("events demo.etl {QUERY} --limit 7")), rows[..7]);
}

#[test]
fn providers_and_unexplained_time_stay_within_the_region() {
    let sandbox = Sandbox::new();
    let shell = sandbox.rows("providers demo.etl --region Pre-Process");
    assert!(shell.iter().any(|row| row["process"] == "explorer.exe" && row["busy_ns"].as_i64() > Some(0)));
    let xaml = sandbox.rows("providers demo.etl --region XAML");
    assert!(xaml.iter().all(|row| row["pid"] == 5204 && row["percent"].as_f64() <= Some(100.0)));
    assert_eq!(xaml.last().unwrap()["provider"], "(unexplained)");
}

#[test]
fn bad_input_gets_one_error_and_its_status() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.etl", "");
    sandbox.write("photo.etl", b"\x89PNG\r\n");
    let regions = include_str!("../regions/DotNet.regions.xml");
    sandbox
        .write("broken.xml", regions.replacen("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4}", "e13c0d23-ccbc}", 1));
    for (command, status, message) in [
        ("info missing.etl", 1, "missing.etl"),
        ("launch empty.etl", 1, "empty.etl: the file is empty"),
        ("photo.etl", 1, "looks like a PNG"),
        ("launch demo.etl --regions broken.xml", 1, "line"),
        ("launch demo.etl --process sketchpda", 1, "nearest: Sketchpad.exe"),
        ("providers demo.etl --region XMAL", 1, "nearest: XAML"),
        ("providers demo.etl --region 'Garbage collection'", 1, "has no region"),
        ("events demo.etl -q 'Level = 4 And ProviderNam Contains x'", 2, "\n                ^^^^^^^^^^^"),
        ("events demo.etl -q 'Region Equals XMAL'", 2, "XAML"),
        ("launch demo.etl --all --process 4", 2, "cannot be used with"),
        ("", 2, "--demo"),
    ] {
        let ran = sandbox.run(command);
        assert_eq!(
            (ran.status, ran.out.as_str(), ran.err.matches("error: ").count()),
            (status, "", 1),
            "{command}: {}",
            ran.err
        );
        assert!(ran.err.contains(message), "{command}: {}", ran.err);
    }
}

#[test]
fn a_trace_cut_short_opens_up_to_the_cut() {
    let sandbox = Sandbox::new();
    let whole = sandbox.read("demo.etl");
    sandbox.write("cut.etl", &whole[..whole.len() / 2 + 1000]);
    let events = |file: &str| sandbox.rows(&format!("info {file}"))[0]["events"].as_u64().unwrap();
    assert!((100..events("demo.etl")).contains(&events("cut.etl")));
    assert!(sandbox.run("processes cut.etl").err.starts_with("warning: "));
}

#[test]
fn a_fleet_goes_on_past_a_bad_file() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("launch demo.etl missing.etl demo.etl --format csv");
    assert_eq!((ran.status, ran.out.matches(",XAML,").count(), ran.err.lines().count()), (1, 2, 1));
}

#[test]
fn a_trace_with_no_regions_is_no_failure() {
    let sandbox = Sandbox::new();
    sandbox.write("dotnet.xml", include_str!("../regions/DotNet.regions.xml"));
    let ran = sandbox.run("launch demo.etl --regions dotnet.xml --format jsonl");
    assert_eq!((ran.status, ran.out.as_str(), ran.err.starts_with("warning: ")), (0, "", true));
}

#[test]
fn the_config_adds_region_files_and_a_mistake_in_it_names_its_line() {
    let sandbox = Sandbox::new();
    let own = include_str!("../regions/XamlAppLaunch.regions.xml").replace("Native Bring-up", "Mine");
    sandbox.write("home/my régions/own.xml", own);
    sandbox.write("home/config.toml", "regions = ['my régions']");
    let rows = sandbox.rows("launch demo.etl");
    assert!(names(&rows).contains(&"Mine") && names(&rows).contains(&"Native Bring-up"));
    sandbox.write("home/config.toml", "\n\ntheme = 3");
    assert!(sandbox.run("launch demo.etl").err.contains("config.toml, line 3"));
}

#[test]
fn a_region_file_is_read_once_however_many_options_need_it() {
    let sandbox = Sandbox::new();
    let regions = include_str!("../regions/XamlAppLaunch.regions.xml");
    sandbox.write("odd.xml", regions.replacen("</Region>", "<Odd/></Region>", 1));
    for command in [
        "why demo.etl --region XAML",
        "overview demo.etl --region XAML",
        "events demo.etl --count --region XAML -q 'Region Equals XAML'",
        "providers demo.etl --region XAML -q 'Region Equals XAML'",
        "export demo.etl --to chrome -o out.json -q 'Region Equals XAML'",
    ] {
        let ran = sandbox.run(&format!("{command} --regions odd.xml"));
        assert_eq!((ran.status, ran.err.matches("<Odd>").count()), (0, 1), "{command}: {}", ran.err);
    }
}

#[test]
fn standard_input_is_a_file_like_any_other() {
    let sandbox = Sandbox::new();
    let piped: Ran = sandbox
        .command("slices -")
        .stdin(std::fs::File::open(sandbox.path("demo.etl")).unwrap())
        .output()
        .unwrap()
        .into();
    assert_eq!(piped.out, sandbox.ok("slices demo.etl"));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let sandbox = Sandbox::new();
    let mut child = sandbox
        .command("events demo.etl --format jsonl")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let ran: Ran = child.wait_with_output().unwrap().into();
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
}

#[test]
fn output_is_the_same_with_one_thread_as_with_many() {
    let sandbox = Sandbox::new();
    sandbox.ok("demo --events 60000 --apps 3 -o big.etl");
    for command in [
        "events big.etl -q 'Payload Contains a' --format csv",
        "slices big.etl --summary",
        "launch big.etl --all",
    ] {
        let [one, many] = ["1", "7"].map(|threads| {
            sandbox.command(command).env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
        });
        assert!(one.len() > 1000 && one == many, "{command}");
    }
}

#[test]
fn trace_text_stays_text() {
    let sandbox = Sandbox::new();
    let event = r#"[{"ph":"X","name":"=cmd|<b>\u001b]0;x\u0007\u202e","cat":"@c","pid":"-p","tid":1,"ts":0,"dur":1,"args":{"\u009b":"\u001b[2J"}}]"#;
    sandbox.write("hostile.json", event);
    for command in ["", "info", "processes", "events", "slices", "slices --summary"] {
        for format in ["table", "jsonl", "csv", "markdown"] {
            let out = sandbox.ok(&format!("{command} hostile.json --format {format}"));
            assert!(!out.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{command} {format}: {out:?}");
        }
    }
    assert!(
        sandbox.ok("slices hostile.json --format csv").contains(r#""'=cmd|<b>\x1b]0;x\x07\u{202e}",'@c,'-p"#)
    );
    assert!(sandbox.ok("slices hostile.json --format markdown").contains(r"=cmd\|&lt;b&gt;"));
}
