//! The manual stays true: its commands run, its sample config loads, and its links lead somewhere.
#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;
use support::{PROGRAM, Ran, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const JSON: &str = r#"[{"ph":"X","name":"work","cat":"app","pid":1,"tid":1,"ts":0,"dur":5000}]"#;
const TSDL: &str = "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
    event { name = tick; fields := struct { integer { size = 8; } count; }; };";

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain(["README.md", "ARCHITECTURE.md"].map(|name| Path::new(ROOT).join(name)));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn commands(page: &str) -> Vec<String> {
    let joined = page.replace("\\\n", " ");
    let lines = joined.split("```").skip(1).step_by(2).flat_map(str::lines);
    let lines = lines.map(|line| line.trim().trim_start_matches("$ "));
    lines.filter(|line| line.starts_with("tracewalk ")).map(str::to_owned).collect()
}

/// Makes up each input that a command names and that no earlier command wrote.
fn provide_inputs(sandbox: &Sandbox, command: &str) {
    sandbox.write("recording/kernel/metadata", TSDL);
    sandbox.write("recording/kernel/stream", [7]);
    sandbox.write("build/unit.json", JSON);
    let names = Regex::new(r"[\w*./-]+\.(etl|json|log|xml|pftrace|(?i:svdat)|bin)\b").unwrap();
    for name in names.find_iter(command).map(|name| name.as_str().replace('*', "1")) {
        let content = match name.rsplit('.').next().unwrap() {
            _ if sandbox.path(&name).exists() => continue,
            // A file is known by its content, so any with a schedule will do for an RTOS.
            "etl" | "SVDat" | "svdat" | "bin" => sandbox.read("demo.etl"),
            "xml" if Path::new(ROOT).join(&name).exists() => {
                std::fs::read(Path::new(ROOT).join(&name)).unwrap()
            }
            "xml" => include_bytes!("../regions/XamlAppLaunch.regions.xml").to_vec(),
            _ => JSON.into(),
        };
        sandbox.write(&name, content);
    }
}

#[test]
fn every_command_that_the_docs_show_runs() {
    let path =
        format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut count = 0;
    for (page, text) in pages() {
        let sandbox = Sandbox::new();
        for command in commands(&text) {
            provide_inputs(&sandbox, &command);
            let mut shell = Command::new("bash");
            shell
                .args(["-o", "pipefail", "-c", &command])
                .current_dir(sandbox.folder())
                .envs(sandbox.environment());
            // What the loops and CI jobs around these commands would have set.
            shell.envs([
                ("PATH", path.as_str()),
                ("i", "1"),
                ("f", "demo.etl"),
                ("GITHUB_STEP_SUMMARY", "summary.md"),
            ]);
            let ran: Ran = shell.output().unwrap().into();
            let is_right = match ran.status {
                1 => command.starts_with("tracewalk record") && ran.err.contains("Windows"),
                3 => command.contains("--budget"),
                status => status == 0,
            };
            assert!(is_right, "{}: `{command}` exits {}: {}", page.display(), ran.status, ran.err);
            count += 1;
        }
    }
    assert!(count > 25, "only {count} commands were found");
}

#[test]
fn the_sample_config_loads() {
    let sandbox = Sandbox::new();
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/explorer.md")).unwrap();
    sandbox.write("home/config.toml", page.split("```toml").nth(1).unwrap().split("```").next().unwrap());
    sandbox.write("home/regions/own.xml", include_str!("../regions/Node.regions.xml"));
    sandbox.write("home/manifests/notes.txt", "");
    assert!(sandbox.ok("launch demo.etl").contains("XAML"));
}

#[test]
fn every_link_leads_to_a_file() {
    let links = Regex::new(r"\]\(([^):#]+)[)#]").unwrap();
    for (page, text) in pages() {
        for link in links.captures_iter(&text) {
            assert!(page.with_file_name(&link[1]).exists(), "{}: {}", page.display(), &link[1]);
        }
    }
}
