//! Traces that real tools wrote, against what an independent reader says of them. The other tests
//! read what our own writers wrote, so a misreading that both share would pass there.
//!
//! `tools/record_fixtures.py` makes each trace in `tests/recorded` and its `.expected.json`.

mod support;

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use support::Sandbox;

#[derive(Deserialize)]
struct Expected {
    read_by: String,
    checks: Vec<Check>,
}

#[derive(Deserialize)]
struct Check {
    command: String,
    /// JSON pointers into an output row, without the first `/`.
    keys: Vec<String>,
    rows: Vec<Value>,
    allow_more_rows: bool,
}

impl Check {
    /// How the output differs from the expected rows, in any order.
    fn differences(&self, output: &[Value]) -> Vec<String> {
        let cell = |row: &Value, key| row.pointer(&format!("/{key}")).cloned().unwrap_or_default();
        let mut unmatched: Vec<Value> =
            output.iter().map(|row| self.keys.iter().map(|key| cell(row, key)).collect()).collect();
        let mut differences = Vec::new();
        for expected in &self.rows {
            match unmatched.iter().position(|row| row == expected) {
                Some(at) => drop(unmatched.remove(at)),
                None => differences.push(format!("missing {expected}")),
            }
        }
        if !self.allow_more_rows {
            differences.extend(unmatched.iter().map(|row| format!("unexpected {row}")));
        }
        differences
    }
}

#[test]
fn recorded_traces_read_as_other_readers_read_them() {
    let (sandbox, folder) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded"));
    let (mut traces, mut failures) = (0, Vec::new());
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let trace = path.to_str().unwrap();
        if trace.ends_with(".expected.json") || path.file_name().unwrap().to_str().unwrap().starts_with('.') {
            continue;
        }
        let text = std::fs::read(format!("{trace}.expected.json")).expect(trace);
        let expected: Expected = serde_json::from_slice(&text).expect(trace);
        assert!(!expected.checks.is_empty(), "{trace} has no checks");
        for check in &expected.checks {
            assert!(!check.rows.is_empty(), "{trace}: `{}` expects nothing", check.command);
            let command = format!("{} {}", check.command, shlex::try_quote(trace).unwrap());
            let differences = check.differences(&sandbox.rows(&command));
            if !differences.is_empty() {
                let heading = format!("`{command}` differs from {} in {:?}", expected.read_by, check.keys);
                failures.push(format!("{heading}:\n  {}", differences.join("\n  ")));
            }
        }
        traces += 1;
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(traces >= 5, "only {traces} traces were found");
}
