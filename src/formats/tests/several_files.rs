//! Several files, or several documents, as one trace.

use std::fs;

use super::archives::{gzip, zip};
use crate::demo::Scenario;
use crate::formats::{LoadError, LoadOptions, open_all, open_bytes};
use crate::support::progress::Progress;
use crate::trace::testing::exercise;
use crate::trace::testing::warnings;
use crate::trace::{EventId, Fields, Trace};

/// One compiler unit: an async slice with the id 0 and pid 1, from `start` microseconds after its clock.
fn unit(name: &str, clock: Option<u64>, start: u64, length: u64) -> String {
    let event = |phase, time| {
        format!(
            r#"{{"ph":"{phase}","name":"Source","cat":"c","id":0,"pid":1,"tid":1,"ts":{time},"args":{{"of":"{name}"}}}}"#
        )
    };
    let clock = clock.map(|micros| format!(r#","beginningOfTime":{micros}"#)).unwrap_or_default();
    format!(r#"{{"traceEvents":[{},{}]{clock}}}"#, event('b', start), event('e', start + length))
}

/// Writes the files, and opens the paths.
fn open(files: &[(&str, &[u8])], paths: &[&str]) -> (Result<Trace, LoadError>, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let paths: Vec<_> = paths.iter().map(|path| folder.path().join(path)).collect();
    (open_all(&paths, &LoadOptions::default(), &Progress::default()), folder)
}

/// Each slice's payload, start and end, in microseconds.
fn slices(trace: &Trace) -> Vec<(String, i64, i64)> {
    let describe = |slice: &crate::trace::Slice| {
        let mut fields = Fields::default();
        trace.decoder().fields(slice.begin, &mut fields);
        (fields.to_text(), slice.span.start / 1_000, slice.span.end / 1_000)
    };
    trace.timeline().slices().iter().map(describe).collect()
}

#[test]
fn parts_are_placed_by_their_wall_clocks_and_share_no_ids_however_they_come() {
    let (a, b) = (unit("a", Some(1_000), 5, 90), unit("b", Some(1_020), 0, 100));
    let (joined, packed) = (format!("{a}\r\n{b}"), gzip(b.as_bytes()));
    let archive = zip(&[("x/a.json", a.as_bytes()), ("x/b.json.gz", &packed), ("x/notes.txt", b"built")]);
    let listed = format!("[{a},{b}]");
    let files: [(&str, &[u8]); 6] = [
        ("units/a.json", a.as_bytes()),
        ("units/deeper/b.json.gz", &packed),
        ("units/a.o", b"\x7fELF"),
        ("joined", joined.as_bytes()),
        ("listed", listed.as_bytes()),
        ("archive", &archive),
    ];
    for paths in
        [&["units/deeper/b.json.gz", "units/a.json"][..], &["units"], &["joined"], &["listed"], &["archive"]]
    {
        let (trace, _folder) = open(&files, paths);
        let trace = trace.unwrap();
        assert_eq!(slices(&trace), [("of=a".into(), 0, 90), ("of=b".into(), 15, 115)], "{paths:?}");
        assert_eq!((trace.catalog().processes().len(), warnings(&trace)), (2, vec![]), "{paths:?}");
        assert_eq!((trace.wall_clock(0), trace.format()), (Some(1_005_000), "chrome"));
    }
}

#[test]
fn without_a_common_clock_each_part_starts_at_0_with_a_warning() {
    let (a, b) = (unit("a", Some(1_000), 5, 90), unit("b", None, 700, 10));
    let (trace, _folder) = open(&[("a", a.as_bytes()), ("b", b.as_bytes())], &["a", "b"]);
    let trace = trace.unwrap();
    assert_eq!(slices(&trace), [("of=a".into(), 0, 90), ("of=b".into(), 0, 10)]);
    assert_eq!((warnings(&trace), trace.wall_clock(0)), (vec![("no_common_clock", 1)], None));
}

#[test]
fn a_file_counts_once_however_it_is_named() {
    let a = unit("a", None, 0, 1);
    let (trace, _folder) = open(&[("in/a.json", a.as_bytes())], &["in/a.json", "in/../in/a.json", "in"]);
    let trace = trace.unwrap();
    assert_eq!((trace.len(), warnings(&trace)), (2, vec![("repeated_file", 2)]));
}

#[test]
fn a_part_that_cannot_be_read_is_named_and_the_others_load() {
    let a = unit("a", None, 0, 1);
    let files: [(&str, &[u8]); 3] = [("in/a.json", a.as_bytes()), ("in/bad.etl", b"text"), ("empty", b"")];
    let (trace, _folder) = open(&files, &["missing", "in", "empty"]);
    let trace = trace.unwrap();
    assert_eq!((trace.len(), warnings(&trace)), (2, vec![("unreadable_trace", 3)]));
    let message = trace.diagnostics().warnings().remove(0).message;
    assert!(
        ["missing: ", "bad.etl: this looks like plain text", "empty: the file is empty"]
            .iter()
            .all(|it| message.contains(it)),
        "{message}"
    );
    let refusal = open(&files, &["empty", "missing"]).0.err().unwrap().to_string();
    assert!(refusal.contains("empty: the file is empty"), "{refusal}");
}

#[test]
fn a_warning_names_the_parts_that_have_it() {
    let whole = unit("a", Some(0), 0, 1);
    let cut = &whole.as_bytes()[..whole.len() - 1];
    let (trace, _folder) = open(&[("a.json", cut), ("b.json", whole.as_bytes()), ("c.json", cut)], &[""]);
    let warning = trace.unwrap().diagnostics().warnings().remove(0);
    assert_eq!((warning.kind, warning.count), ("cut_short", 2));
    assert!(
        warning.message.starts_with("a.json: the file is cut")
            && warning.message.ends_with("(likewise c.json)")
    );
}

#[test]
fn an_unclosed_slice_ends_with_its_own_part() {
    let file =
        r#"[{"ph":"B","name":"open","ts":0},{"ph":"i","ts":7}] [{"ph":"X","name":"long","ts":0,"dur":50}]"#;
    let trace = open_bytes(file.into(), &LoadOptions::default()).unwrap();
    assert_eq!(slices(&trace), [(String::new(), 0, 50), (String::new(), 0, 7)]);
}

#[test]
fn more_files_than_can_be_open_at_once_keep_their_payloads() {
    let units: Vec<_> =
        (0..1_500).map(|n| (format!("{n:04}.json"), unit(&n.to_string(), Some(n), 0, 3))).collect();
    let files: Vec<_> = units.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect();
    let (trace, _folder) = open(&files, &[""]);
    let expected: Vec<_> = (0..1_500).map(|n| (format!("of={n}"), n, n + 3)).collect();
    assert_eq!(slices(&trace.unwrap()), expected);
}

#[test]
fn a_part_reads_the_same_beside_one_of_another_format() {
    let (etl, json) = (Scenario::default().to_bytes(), unit("a", None, 0, 50_000));
    let alone = open_bytes(etl.clone(), &LoadOptions::default()).unwrap();
    let merged =
        open_bytes(zip(&[("a.json", json.as_bytes()), ("b.etl", &etl)]), &LoadOptions::default()).unwrap();
    exercise(&merged);
    let describe = |trace: &Trace| {
        let mut decoder = trace.decoder();
        let own = trace.parts().last().unwrap().event_ids();
        let describe = |event: EventId| {
            let mut fields = Fields::default();
            decoder.fields(event, &mut fields);
            let announced = trace.announced_process(event).map(|process| trace[process].label());
            let slice = trace.timeline().slice_of(trace, event).map(|slice| trace.timeline()[slice].span);
            let writer = trace[trace.process_of(event)].label();
            (
                trace.time(event),
                writer,
                fields.to_text(),
                crate::trace::testing::stack_of(trace, event),
                announced,
                slice,
            )
        };
        own.map(describe).collect::<Vec<_>>()
    };
    assert!(describe(&merged) == describe(&alone));
    assert_eq!((merged.format(), merged.len()), ("mixed", alone.len() + 2));
}

#[test]
fn a_file_that_is_overwritten_gives_no_payloads_and_one_that_grows_keeps_them() {
    let payload_after = |change: &dyn Fn(&str) -> String| {
        let old = unit("old", None, 0, 1);
        let (trace, folder) = open(&[("run.json", old.as_bytes())], &["run.json"]);
        let (trace, path) = (trace.unwrap(), folder.path().join("run.json"));
        fs::write(&path, change(&old)).unwrap();
        // The clock of a file system can be coarser than this test is long.
        fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        let mut fields = Fields::default();
        trace.decoder().fields(EventId::new(0), &mut fields);
        (fields.to_text(), warnings(&trace))
    };
    let refused = (String::new(), vec![("unreadable_payload", 1)]);
    assert_eq!(payload_after(&|old| old.replace("old", "new")), refused);
    assert_eq!(payload_after(&|old| old.replace("old", "new").repeat(2)), refused);
    assert_eq!(payload_after(&|old| old.repeat(2)), ("of=old".to_owned(), vec![]));
}
