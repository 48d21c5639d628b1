//! Traces on disk.

use std::fs;
use std::path::Path;

use super::*;

fn write_trace(folder: &Path, streams: u64) {
    fs::create_dir_all(folder.join("index")).unwrap();
    fs::write(folder.join("metadata"), with_packets("")).unwrap();
    fs::write(folder.join(".hidden"), "no stream").unwrap();
    for number in 0..streams {
        fs::write(folder.join(format!("s{number:04}")), Packet::default().of(&ticks([number + 1]))).unwrap();
    }
}

fn open_path(path: &Path) -> Result<Trace, LoadError> {
    crate::formats::open(path, &LoadOptions::default(), &Progress::default())
}

#[test]
fn nested_traces_open_as_one_and_a_broken_one_is_reported() {
    let root = tempfile::tempdir().unwrap();
    write_trace(&root.path().join("kernel"), 2);
    write_trace(&root.path().join("ust/uid/0"), 3);
    fs::write(root.path().join("ust/metadata"), "/* CTF 1.8 */ trace {").unwrap();
    let trace = open_path(root.path()).unwrap();
    assert_eq!((trace.len(), warnings(&trace)), (5, vec![("unreadable_trace", 1)]));
}

#[test]
fn naming_one_file_opens_its_trace_or_says_how() {
    let root = tempfile::tempdir().unwrap();
    write_trace(root.path(), 2);
    for file in ["metadata", "s0001"] {
        assert_eq!(open_path(&root.path().join(file)).unwrap().len(), 2);
    }
    let refusal = |file| open_path(&root.path().join(file)).err().expect("a refusal").to_string();
    assert!(refusal(".hidden").ends_with("name its folder"));
    fs::remove_file(root.path().join("metadata")).unwrap();
    assert!(refusal("s0001").starts_with("this is one file of a CTF trace"));
}

#[test]
fn thousands_of_streams_open_and_one_that_vanishes_is_reported() {
    let root = tempfile::tempdir().unwrap();
    write_trace(root.path(), 2_000);
    let trace = open_path(root.path()).unwrap();
    fs::remove_file(root.path().join("s1999")).unwrap();
    assert_eq!(payloads(&trace)[1_998..], ["n=1999", ""]);
    assert_eq!(warnings(&trace), [("unreadable_payload", 1)]);
}

#[cfg(unix)]
#[test]
fn links_neither_loop_nor_load_a_trace_twice() {
    let root = tempfile::tempdir().unwrap();
    write_trace(&root.path().join("real"), 1);
    for (target, link) in [("..", "real/up"), ("real", "again"), ("self", "self"), ("nowhere", "broken")] {
        std::os::unix::fs::symlink(target, root.path().join(link)).unwrap();
    }
    let trace = open_path(root.path()).unwrap();
    assert_eq!((trace.len(), warnings(&trace)), (1, vec![]));
}

#[test]
fn a_zip_of_folders_is_read_whole() {
    let (metadata, stream) = (with_packets(""), |time| Packet::default().of(&ticks([time])));
    let members: [(&str, &[u8]); 5] = [
        ("run/kernel/metadata", metadata.as_bytes()),
        ("run/kernel/s0", &stream(2)),
        ("run/kernel/index/s0.idx", b"no stream"),
        ("run\\ust\\metadata", metadata.as_bytes()),
        ("run\\ust\\s0", &stream(1)),
    ];
    let archive = crate::formats::tests::archives::zip(&members);
    let trace = crate::formats::open_bytes(archive, &LoadOptions::default()).unwrap();
    assert_eq!((payloads(&trace), warnings(&trace)), (vec!["n=1".to_owned(), "n=2".to_owned()], vec![]));
}
