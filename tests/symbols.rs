//! `symbols`, `--symbols` and `--download`, through the real program.
#![cfg(test)]

mod support;

use std::io::Read;

use serde_json::{Value, json};
use support::{Ran, Sandbox};

const TRACE: &[u8] =
    include_bytes!("../src/symbols/tests/snapshots/tracewalk__symbols__tests__traces__sampled.snap.etl");

fn pdb() -> Vec<u8> {
    let (packed, mut bytes) = (include_bytes!("../src/symbols/fixtures/full.pdb.gz"), Vec::new());
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut bytes).unwrap();
    bytes
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("traces/a.etl", TRACE);
    sandbox
}

#[test]
fn modules_are_listed_by_samples_with_their_pdb_or_the_reason() {
    let sandbox = sandbox();
    sandbox.write("pdbs/Shop.pdb", pdb());
    let rows = sandbox.rows("symbols traces/a.etl --symbols pdbs");
    let keys = ["module", "samples", "samples_on_stack", "pdb", "reason"];
    let listed: Vec<Value> =
        rows.iter().map(|row| keys.iter().map(|&key| row[key].clone()).collect()).collect();
    let expected = [
        json!(["shop.dll", 3, 5, "Shop.pdb", null]),
        json!(["stale.dll", 2, 2, "stale.pdb", "not found"]),
        json!(["hostile.dll", 1, 1, "..", "the name of its PDB is not a file name"]),
        json!(["bare.dll", 0, 1, null, "the trace does not say which PDB it has"]),
    ];
    assert_eq!(listed, expected);
    assert_eq!(rows[0]["found"].as_str().unwrap().replace('\\', "/"), "pdbs/Shop.pdb");
    assert_eq!((&rows[1]["found"], &rows[1]["key"]), (&json!(null), &json!(format!("{:032X}1", 1))));
}

#[test]
fn the_option_the_config_and_the_environment_each_give_names() {
    let sandbox = sandbox();
    sandbox.write("pdbs/Shop.pdb", pdb());
    let has_names = |options: &str, symbol_path: &str| {
        let mut command = sandbox.command(&format!("stacks traces/a.etl --folded --inlines {options}"));
        let ran: Ran = command.env("_NT_SYMBOL_PATH", symbol_path).output().unwrap().into();
        assert_eq!((ran.status, ran.err.as_str()), (0, ""));
        ran.out.contains("checkout;shop::Cart::total;shop::round_up 1")
    };
    assert!(!has_names("", ""));
    assert!(has_names("--symbols pdbs", ""));
    assert!(has_names("", "nowhere;srv*pdbs"));
    sandbox.write("home/config.toml", "symbols = '../pdbs'");
    assert!(has_names("", ""));
    let ran = sandbox.run("stacks traces/a.etl --symbols nowhere");
    assert_eq!((ran.status, ran.err.as_str()), (1, "error: --symbols nowhere: not a folder\n"));
}

#[cfg(unix)]
#[test]
fn only_download_asks_a_server_and_later_commands_find_what_it_fetched() {
    use std::io::{BufRead, BufReader, Write};

    let (sandbox, listener) = (sandbox(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let (url, (asked, requests)) =
        (format!("http://{}", listener.local_addr().unwrap()), std::sync::mpsc::channel());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
            let name = head[0].split('/').nth(1).unwrap().to_owned();
            let (status, body) = if name == "Shop.pdb" { (200, pdb()) } else { (404, Vec::new()) };
            asked.send(name).unwrap();
            write!(stream, "HTTP/1.0 {status} X\r\n\r\n").and_then(|()| stream.write_all(&body)).unwrap();
        }
    });
    let run = |arguments: &str| {
        let environment =
            [("_NT_SYMBOL_PATH", format!("srv*cache*{url}")), ("no_proxy", "127.0.0.1".to_owned())];
        let ran: Ran = sandbox.command(arguments).envs(environment).output().unwrap().into();
        assert_eq!(ran.status, 0, "{}", ran.err);
        (ran.out, requests.try_iter().collect::<Vec<_>>().join(" "))
    };
    let (out, asked) = run("stacks traces/a.etl");
    assert!(asked.is_empty() && !out.contains("checkout"), "{asked} {out}");
    let (out, asked) = run(&format!("symbols traces/a.etl --download {url} --format csv"));
    assert_eq!(asked, "Shop.pdb stale.pdb");
    assert!(out.contains("home/symbols/Shop.pdb/") && out.contains("404"), "{out}");
    assert!(run("stacks traces/a.etl").0.contains("checkout"));
    assert_eq!(run(&format!("symbols traces/a.etl --download {url}")).1, "stale.pdb");

    let mut without_curl = sandbox.command(&format!("symbols traces/a.etl --download {url}"));
    let ran: Ran = without_curl.env("PATH", sandbox.folder()).output().unwrap().into();
    assert!(ran.status == 1 && ran.err.contains("cannot run curl"), "{}", ran.err);
}
