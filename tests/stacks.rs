//! `tracewalk stacks`, and stacks in comparisons and exports, through the program.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod support;

use serde_json::json;
use support::Sandbox;

const PERF: &str = "app 7/7 1.000: 10 cycles:\n\t10 leaf+0x1 (/app)\n\t20 main+0x1 (/app)\n\n\
    app 7/8 1.001: 10 cycles:\n\t10 leaf+0x1 (/app)\n\t30 f<[u8; 2]>+0x1 (/lib.so)\n\t20 main+0x1 (/app)\n\n\
    app 7/7 1.002: 10 cycles:\n\t10 leaf+0x1 (/app)\n\t20 main+0x1 (/app)\n\n\
    app 7/7 1.003: block:read: bytes=1\n\t40 read+0x1 (/app)\n\n";

#[test]
fn folded_stacks_are_only_the_lines_that_flame_graph_tools_read() {
    let sandbox = Sandbox::new();
    sandbox.write("app.txt", PERF);
    let folded = |options: &str| sandbox.ok(&format!("stacks app.txt --folded {options}"));
    assert_eq!(folded(""), "main;leaf 2\nmain;f<[u8: 2]>;leaf 1\n");
    assert_eq!(folded("--thread 7 --from 1ms"), "main;leaf 1\n");
    assert_eq!(folded("-q 'EventName = read'"), "read 1\n");
    assert_eq!(folded("-q 'Stack Contains u8'"), "main;f<[u8: 2]>;leaf 1\n");
    let callers = sandbox.rows("stacks app.txt --function leaf --limit 1");
    let row = json!({"relation": "caller", "function": "main", "module": "app", "self": 2, "total": 2, "unit": "samples"});
    assert_eq!(callers, [row]);
}

#[test]
fn a_trace_without_stacks_says_how_to_record_them_and_weighs_its_slices() {
    let sandbox = Sandbox::new();
    sandbox.write("t.json", r#"[{"ph":"X","name":"a","ts":0,"dur":5},{"ph":"X","name":"b","ts":1,"dur":1}]"#);
    let output = sandbox.command("stacks t.json --folded").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "a 4000\na;b 1000\n");
    assert!(String::from_utf8_lossy(&output.stderr).contains("no call stacks; record the category"));
    assert_eq!(sandbox.command("stacks t.json --of samples").output().unwrap().status.code(), Some(1));
}

#[test]
fn exports_reopen_with_the_same_stacks() {
    let sandbox = Sandbox::new();
    sandbox.write("app.txt", PERF);
    let data =
        json!({"cpuProfile": {"nodes": [{"id": 1, "callFrame": {"functionName": "f"}}], "samples": [1, 1]}});
    let chunk = json!([{"ph": "P", "name": "ProfileChunk", "id": 1, "pid": 1, "tid": 1, "ts": 0, "args": {"data": data}}]);
    sandbox.write("v8.json", chunk.to_string());
    for (file, options) in
        [("app.txt", "--thread 7"), ("app.txt", "-q 'EventName = read'"), ("v8.json", ""), ("demo.etl", "")]
    {
        let expected = sandbox.rows(&format!("stacks {file} {options}"));
        assert!(!expected.is_empty());
        for target in ["chrome", "perfetto"] {
            sandbox.ok(&format!("export {file} --to {target} -o out"));
            assert_eq!(sandbox.rows(&format!("stacks out {options}")), expected, "{file} as {target}");
        }
    }
}

#[test]
fn a_comparison_names_the_function_whose_self_time_grew() {
    let sandbox = Sandbox::new();
    sandbox.ok("demo --slow -o slow.etl");
    let rows = sandbox.rows("compare --base demo.etl --candidate slow.etl");
    let xaml = rows.iter().find(|row| row["name"] == "XAML").unwrap();
    let cause = &xaml["function_causes"][0];
    assert_eq!(cause["name"], "Parser::CreateElement");
    let samples = |file: &str| {
        let functions = sandbox.rows(&format!("stacks {file} --region XAML"));
        functions.iter().find(|row| row["function"] == cause["name"]).unwrap()["self"].as_f64().unwrap()
    };
    // The demo samples once per millisecond.
    let expected = (samples("slow.etl") - samples("demo.etl")) * 1e6;
    assert!(expected > 0.0 && (cause["delta_ns"].as_f64().unwrap() / expected - 1.0).abs() < 0.05, "{cause}");
}
