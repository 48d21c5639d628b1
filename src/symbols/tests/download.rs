//! Downloads with the real `curl`, from a server that each test starts on the loopback address.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;

use super::*;
use crate::symbols::{DownloadError, Server};

struct Outcome {
    result: Result<(), DownloadError>,
    request: String,
    home: TempDir,
}

/// Asks for `name`, and gets `body` under a status and a stated length.
fn download(name: &str, status: &str, length: usize, body: &[u8]) -> Outcome {
    let (listener, home) = (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
    let server: Server = format!("http://{}/symbols/", listener.local_addr().unwrap()).parse().unwrap();
    let reply = [format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\n\r\n").as_bytes(), body].concat();
    let (asked, request) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        asked.send(lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().remove(0)).unwrap();
        stream.write_all(&reply).unwrap();
    });
    let symbols = Symbols { store: Some(home.path().join("store")), ..Symbols::for_tests(&[]) };
    let result = symbols.download(&server, &Fixture::full().id(name), |body| body);
    let request = request.try_recv().unwrap_or_else(|_| panic!("nothing was asked: {result:?}"));
    Outcome { result, request, home }
}

/// Every file and folder below `folder`.
fn tree(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().flatten();
    entries.map(|it| it.path().strip_prefix(folder).unwrap().to_string_lossy().replace('\\', "/")).collect()
}

#[test]
fn a_pdb_goes_into_the_store_whatever_its_name() {
    let pdb = Fixture::full();
    for (name, plain, encoded) in [
        (r"C:\out\app.pdb", "app.pdb", "app.pdb"),
        ("../../-o x", "-o x", "-o%20x"),
        ("{a,b}[1-2]#%2e;$(é)", "{a,b}[1-2]#%2e;$(é)", "%7Ba%2Cb%7D%5B1-2%5D%23%252e%3B%24%28%C3%A9%29"),
    ] {
        let (outcome, key) = (download(name, "200 OK", pdb.bytes.len(), &pdb.bytes), pdb.key());
        outcome.result.unwrap();
        assert_eq!(outcome.request, format!("GET /symbols/{encoded}/{key}/{encoded} HTTP/1.1"));
        let file = format!("store/{plain}/{key}/{plain}");
        assert_eq!(tree(outcome.home.path())[3..], [file.as_str()]);
        assert_eq!(fs::read(outcome.home.path().join(file)).unwrap(), pdb.bytes);
    }
}

#[test]
fn anything_but_the_whole_pdb_leaves_nothing() {
    let (pdb, other) = (Fixture::full().bytes, Fixture::publics().bytes);
    for (status, length, body, reason) in [
        ("404 Not Found", 0, &[][..], "404"),
        ("200 OK", pdb.len(), &pdb[..9000], "(18)"),
        ("200 OK", 9000, &pdb[..9000], "is cut short"),
        ("200 OK", 6, b"<html>", "is not a PDB"),
        ("200 OK", other.len(), &other, "is of another build"),
    ] {
        let outcome = download("app.pdb", status, length, body);
        assert!(
            matches!(&outcome.result, Err(DownloadError::ThisFile(why)) if why.contains(reason)),
            "{:?}",
            outcome.result
        );
        assert_eq!(tree(outcome.home.path()), ["store"]);
    }
}

#[test]
fn a_server_is_an_http_url() {
    for wrong in
        ["", "symbols", "-o", "file:///symbols", "srv*c:*https://server", "https://server/?a=", "http://"]
    {
        assert!(wrong.parse::<Server>().is_err(), "{wrong}");
    }
}
