//! `tracewalk export`, as a user runs it. `tools/check_exports.py` reads the same files with other programs.
#![allow(clippy::unwrap_used)] // The helpers here are test code too.

mod support;

use std::fs::{self, File};
use std::path::Path;

use parquet::file::reader::SerializedFileReader;
use parquet::record::{Row, RowAccessor};
use serde_json::json;

use self::support::Sandbox;

const OWN: &str = "-q 'Not ProviderName StartsWith tracewalk.'";

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The rows of every file in `folder` that holds `table`.
fn table(folder: &Path, table: &str) -> Vec<Row> {
    let names = names_in(folder).into_iter().filter(|name| name.ends_with(&format!(".{table}.parquet")));
    let read = |name| SerializedFileReader::new(File::open(folder.join(name)).unwrap()).unwrap();
    names.flat_map(read).map(Result::unwrap).collect()
}

fn column(row: &Row, name: &str) -> usize {
    row.get_column_iter().position(|(column, _)| column == name).unwrap()
}

#[test]
fn regions_have_a_category_of_their_own_and_can_be_left_out() {
    let sandbox = Sandbox::new();
    let slices = sandbox.rows("slices demo.etl");
    let launch = sandbox.rows("launch demo.etl --all");
    let phases = launch.iter().filter(|row| row["kind"] == "phase");
    let timing = |row: &serde_json::Value| {
        let label = row["label"].as_str().map(|label| format!(": {label}")).unwrap_or_default();
        let name = format!("{}{label}", row["name"].as_str().unwrap());
        (row["start_ns"].as_i64(), name, json!([row["pid"], row["duration_ns"]]))
    };
    let mut phases: Vec<_> = phases.map(timing).collect();
    phases.sort_by_key(|phase| phase.0);
    for target in ["chrome", "perfetto"] {
        sandbox.ok(&format!("export demo.etl --to {target} -o with"));
        assert_eq!(sandbox.rows(&format!("slices with {OWN}")), slices, "{target}");
        let regions = sandbox.rows("slices with -q 'ProviderName Equals tracewalk.region'");
        assert_eq!(regions.iter().map(timing).collect::<Vec<_>>(), phases);
        sandbox.ok(&format!("export demo.etl --to {target} -o without --no-regions"));
        assert_eq!(sandbox.rows("slices without"), slices, "{target}");
    }
}

#[test]
fn narrowing_keeps_whole_slices_at_their_times() {
    let sandbox = Sandbox::new();
    let narrowing = "-p Sketchpad -q 'EventName Equals ParseXaml And Opcode Equals Stop'";
    let timing = |file: &str| -> Vec<_> {
        let rows = sandbox.rows(&format!("slices {file}"));
        rows.iter().map(|row| json!([row["name"], row["tid"], row["start_ns"], row["duration_ns"]])).collect()
    };
    let expected = timing(&format!("demo.etl {narrowing}"));
    assert!(!expected.is_empty());
    for target in ["chrome", "perfetto"] {
        sandbox.ok(&format!("export demo.etl --to {target} -o part --no-regions {narrowing}"));
        assert_eq!(timing("part"), expected, "{target}");
    }
}

#[test]
fn standard_output_gets_the_same_bytes_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    sandbox.ok("demo --events 20000 -o busy.etl");
    for target in ["chrome", "perfetto", "html"] {
        let export = |output, threads| {
            let mut command = sandbox.command(&format!("export busy.etl --to {target} -o {output}"));
            command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
        };
        export("file", "1");
        assert!(export("-", "3") == sandbox.read("file"), "{target}");
    }
}

#[test]
fn traces_of_one_name_share_a_parquet_folder_and_an_export_replaces_only_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write("other/demo.etl", sandbox.read("demo.etl"));
    for file in ["demo.etl", "other/demo.etl", "./demo.etl"] {
        sandbox.ok(&format!("export {file} --to parquet -o new/fleet"));
    }
    let folder = sandbox.path("new/fleet");
    for (name, command) in [("events", "events demo.etl"), ("regions", "launch demo.etl --all")] {
        assert_eq!(table(&folder, name).len(), 2 * sandbox.rows(command).len(), "{name}");
    }
    let (slices, expected) = (table(&folder, "slices"), sandbox.rows("slices demo.etl"));
    assert_eq!(slices.len(), 2 * expected.len());
    for (row, expected) in slices.iter().zip(&expected) {
        assert_eq!(row.get_string(column(row, "trace")).unwrap(), "demo.etl");
        assert_eq!(expected["name"], **row.get_string(column(row, "name")).unwrap());
        assert_eq!(expected["self_ns"].as_i64(), row.get_long(column(row, "self_ns")).ok());
    }
}

#[test]
fn markup_in_a_trace_stays_out_of_the_page() {
    let sandbox = Sandbox::new();
    let name = "</script><img src=x><!-- /* DATA */";
    sandbox.write(
        "t.json",
        json!([{"ph": "X", "name": name, "ts": 0, "dur": 1, "args": {name: name}}]).to_string(),
    );
    let page = sandbox.ok("export t.json --to html -o - --name '<img>'");
    assert!(!page.contains("<img") && page.contains("default-src 'none'"));
    let data = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    assert_eq!(serde_json::from_str::<serde_json::Value>(data).unwrap()["styles"][0][0], name);
}

#[test]
fn an_output_that_would_change_an_input_or_cannot_work_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("defs/r.xml", "<x/>");
    sandbox.write("ctf/metadata", "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };");
    let before = (names_in(sandbox.folder()), sandbox.read("demo.etl"));
    let redirected = std::fs::File::open(sandbox.path("demo.etl")).unwrap();
    let ran = sandbox.command("export - --to chrome -o demo.etl").stdin(redirected).output().unwrap();
    assert_eq!(ran.status.code(), Some(2));
    for (arguments, why) in [
        ("ctf/metadata --to chrome -o ctf/stream", "which is an input"),
        ("demo.etl --to chrome -o defs/../demo.etl", "which is an input"),
        ("demo.etl --to html -o defs/r.xml --regions defs/r.xml", "which is an input"),
        ("demo.etl --to perfetto -o defs/new --manifest defs", "which is an input"),
        ("defs --to parquet -o defs/new/tables", "which is an input"),
        ("demo.etl --to parquet -o demo.etl", "is a file"),
        ("demo.etl --to parquet -o -", "must name a folder"),
        ("- --to parquet -o tables", "needs a --name"),
        ("demo.etl --to chrome -o defs", "is a folder"),
    ] {
        let ran = sandbox.run(&format!("export {arguments}"));
        assert!(ran.status == 2 && ran.err.contains(why), "{arguments}: {}", ran.err);
    }
    assert!((names_in(sandbox.folder()), sandbox.read("demo.etl")) == before);
    assert_eq!(names_in(&sandbox.path("defs")), ["r.xml"]);
}

#[cfg(unix)]
mod interrupted {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::support::{PROGRAM, Ran};
    use super::*;

    #[test]
    fn a_full_disk_leaves_what_was_there() {
        let sandbox = Sandbox::new();
        sandbox.write("out/old", "old");
        for (target, output) in
            [("chrome", "old"), ("perfetto", "old"), ("html", "old"), ("parquet", "tables")]
        {
            // With its signal ignored, a limit on file size fails a write as a full disk does.
            let script = format!(
                "trap '' XFSZ; ulimit -f 20; exec \"$0\" export demo.etl --to {target} -o out/{output}"
            );
            let mut shell = Command::new("sh");
            shell.args(["-c", &script, PROGRAM]).current_dir(sandbox.folder()).envs(sandbox.environment());
            let ran = Ran::from(shell.output().unwrap());
            assert!(
                ran.status == 1 && ran.err.contains(&format!("out/{output}: File too large")),
                "{}",
                ran.err
            );
            assert_eq!(names_in(&sandbox.path("out")), ["old"]);
            assert_eq!(sandbox.read("out/old"), b"old");
        }
    }

    #[test]
    fn ctrl_c_leaves_no_table() {
        let sandbox = Sandbox::new();
        let export = "export demo.etl --to parquet -o out";
        sandbox.ok(export);
        let folder = sandbox.path("out");
        let tables = names_in(&folder);
        tables.iter().for_each(|name| fs::remove_file(folder.join(name)).unwrap());
        // A pipe that nobody reads, in the place of one table, holds the export with the others unfinished.
        let pipe = &tables[1];
        assert!(Command::new("mkfifo").arg(folder.join(pipe)).status().unwrap().success());
        let mut child = sandbox.command(export).spawn().unwrap();
        while names_in(&folder).len() < 3 {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(2));
        assert_eq!(names_in(&folder), [pipe.as_str()]);
    }
}

#[cfg(unix)]
fn in_bash(sandbox: &Sandbox, script: &str) {
    let mut bash = std::process::Command::new("bash");
    bash.args(["-ec", script, support::PROGRAM]).current_dir(sandbox.folder()).envs(sandbox.environment());
    let ran = support::Ran::from(bash.output().unwrap());
    assert_eq!(ran.status, 0, "{}", ran.err);
}

#[test]
#[cfg(unix)]
fn a_descriptor_is_written_where_it_stands() {
    let sandbox = Sandbox::new();
    sandbox.write("t.json", r#"[{"ph":"i","name":"a","ts":0}]"#);
    let exported = sandbox.ok("export t.json --to chrome -o -");
    for script in [
        "echo old > log; $0 export t.json --to chrome -o /dev/stdout >> log; echo new >> log",
        "echo old > log; $0 export t.json --to chrome -o /dev/fd/3 3>> log; echo new >> log",
        "{ echo old; $0 export t.json --to chrome -o /dev/stdout; echo new; } > log",
    ] {
        in_bash(&sandbox, script);
        assert_eq!(
            String::from_utf8(sandbox.read("log")).unwrap(),
            format!("old\n{exported}new\n"),
            "{script}"
        );
    }
}

#[test]
#[cfg(unix)]
fn traces_from_pipes_share_a_folder() {
    let sandbox = Sandbox::new();
    let trace = |name| format!(r#"echo '[{{"ph":"i","name":"{name}","ts":0}}]'"#);
    for name in ["a", "b"] {
        in_bash(&sandbox, &format!("$0 export <({}) --to parquet -o fleet", trace(name)));
        in_bash(
            &sandbox,
            &format!("mkfifo p; {} > p & $0 export p --to parquet -o fleet; rm p", trace(name)),
        );
    }
    assert_eq!(table(&sandbox.path("fleet"), "events").len(), 4);
}
