//! Packed files, whole and damaged.

use std::io::{Cursor, Write};

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use zip::write::SimpleFileOptions;

use crate::demo::etl::{Event, EventContext, Session};
use crate::formats::find::Finder;
use crate::formats::{LoadError, LoadOptions, open_bytes};
use crate::import::Input;
use crate::import::unpack::ALWAYS_ALLOWED;
use crate::support::fuzz::fuzz;
use crate::support::progress::Progress;

/// A trace of `events` events, the log file header among them, of about 100 bytes each.
fn trace(events: u64) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(events);
    Session { buffer_size: 1_024, ..Session::default() }.to_bytes(|writer| {
        (1..events).try_for_each(|ticks| {
            let event = Event { payload: &rng.u64(..).to_le_bytes(), ..Event::default() };
            writer.write(EventContext::new(ticks, 1, 2), &event)
        })
    })
}

pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

/// A frame with an 8 MiB window and no checksum. A block is its type, its length and its bytes.
fn zstd_frame(blocks: &[(u32, usize, &[u8])]) -> Vec<u8> {
    let mut frame = vec![0x28, 0xb5, 0x2f, 0xfd, 0, 13 << 3];
    for (index, &(kind, len, bytes)) in blocks.iter().enumerate() {
        let header = (len as u32) << 3 | kind << 1 | u32::from(index + 1 == blocks.len());
        frame.extend(header.to_le_bytes()[..3].iter().chain(bytes));
    }
    frame
}

const SKIPPABLE_FRAME: &[u8] = b"\x53\x2a\x4d\x18\x05\0\0\0notes";

pub(crate) fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for &(name, bytes) in members {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The bytes inside, and the kinds of warning.
fn unpacked(file: &[u8]) -> Result<(Vec<u8>, Vec<&'static str>), LoadError> {
    let progress = Progress::default();
    let mut finder = Finder::new(&progress);
    finder.add_input(String::new(), Input::memory(file.to_vec()))?;
    let files: Vec<_> = finder.take_recordings().into_iter().flat_map(|it| it.files).collect();
    let warnings = finder.finish(!files.is_empty())?.warnings();
    let bytes = files.iter().flat_map(|file| file.input.head(usize::MAX).unwrap()).collect();
    Ok((bytes, warnings.iter().map(|warning| warning.kind).collect()))
}

#[track_caller]
fn assert_whole(file: &[u8], original: &[u8]) {
    let (bytes, warnings) = unpacked(file).unwrap();
    assert!(bytes == original && warnings.is_empty(), "{} bytes, {warnings:?}", bytes.len());
}

#[track_caller]
fn assert_partly(file: &[u8], original: &[u8], at_least: usize) {
    let (bytes, warnings) = unpacked(file).unwrap();
    assert!(original.starts_with(&bytes) && bytes.len() >= at_least, "{} bytes", bytes.len());
    assert_eq!(warnings, ["archive_damaged"]);
}

fn refusal(file: Vec<u8>) -> String {
    open_bytes(file, &LoadOptions::default()).err().expect("a refusal").to_string()
}

#[test]
fn gzip_members_are_joined() {
    let trace = trace(100);
    assert_whole(&trace.chunks(3_000).flat_map(gzip).collect::<Vec<_>>(), &trace);
}

#[test]
fn zstd_frames_are_joined_and_skippable_ones_left_out() {
    let trace = trace(100);
    let frames = trace.chunks(3_000).flat_map(|part| [SKIPPABLE_FRAME, &zstd(part)].concat());
    assert_whole(&[&frames.collect::<Vec<_>>(), SKIPPABLE_FRAME].concat(), &trace);
}

#[test]
fn the_trace_in_a_zip_is_found_by_content_among_larger_files() {
    let (trace, log) = (trace(20), b"merging the trace\n".repeat(1_000));
    let members = [("run.log", &log[..]), ("../../elsewhere/data.bin", &trace), ("/app.pdb", &[7; 9_000])];
    assert_whole(&zip(&members), &trace);
}

#[test]
fn a_packed_log_in_a_zip_is_not_taken_for_the_trace() {
    let (trace, log) = (trace(20), (0..9_000).map(|line| format!("line {line}\n")).collect::<String>());
    for member in [trace.clone(), gzip(&trace), zstd(&trace)] {
        assert_whole(&zip(&[("log.gz", &gzip(log.as_bytes())), ("trace", &member)]), &trace);
    }
}

#[test]
fn a_zip_with_no_trace_is_refused() {
    for file in [zip(&[]), zip(&[("trace.txt", b"no trace here")])] {
        assert!(refusal(file).starts_with("this zip archive holds no trace file"));
    }
    assert!(refusal(zip(&[("trace.etl", b"no trace")])).starts_with("trace.etl: this looks like plain text"));
}

#[test]
fn gzip_and_zip_that_are_cut_short_give_what_came_before_the_cut() {
    let trace = trace(1_000);
    for file in [gzip(&trace), zip(&[("log.txt", b"started"), ("trace.etl", &trace)])] {
        assert_partly(&file[..file.len() / 2], &trace, trace.len() / 3);
        assert_partly(&file[..file.len() - 1], &trace, trace.len());
    }
}

#[test]
fn zstd_that_is_cut_short_gives_every_whole_block_even_within_its_window() {
    let trace = trace(100);
    let blocks: Vec<_> = trace.chunks(1_024).map(|block| (0, block.len(), block)).collect();
    let file = zstd_frame(&blocks);
    assert_partly(&file[..file.len() - 1], &trace, trace.len() - 1_024);
    assert_partly(&[&file, &SKIPPABLE_FRAME[..10]].concat(), &trace, trace.len());
}

#[test]
fn a_wrong_or_missing_checksum_is_a_warning() {
    let trace = trace(100);
    for (mut file, from_end) in [(gzip(&trace), 8), (zstd(&trace), 4)] {
        let checksum_at = file.len() - from_end;
        assert_partly(&file[..checksum_at], &trace, trace.len());
        file[checksum_at] ^= 1;
        assert_partly(&file, &trace, trace.len());
    }
}

#[test]
fn no_cut_passes_for_a_whole_file() {
    let trace = trace(5);
    for file in [gzip(&trace), zstd(&trace), zip(&[("trace.etl", &trace)])] {
        for len in 4..file.len() {
            if unpacked(&file[..len]).is_ok() {
                assert_partly(&file[..len], &trace, 1);
            }
        }
    }
}

#[test]
fn a_cut_archive_opens_as_a_shorter_trace_with_a_warning() {
    let file = gzip(&trace(1_000));
    let opened = open_bytes(file[..file.len() / 2].to_vec(), &LoadOptions::default()).unwrap();
    assert!((300..700).contains(&opened.len()), "{} events", opened.len());
    assert!(opened.diagnostics().warnings().iter().any(|warning| warning.kind == "archive_damaged"));
}

#[test]
fn a_cut_before_any_data_is_refused() {
    for file in [gzip(&trace(5)), zstd(&trace(5))] {
        assert!(refusal(file[..10].to_vec()).starts_with("the compressed data is damaged"));
    }
    assert!(refusal(zip(&[("trace.etl", &trace(5))])[..20].to_vec()).starts_with("the zip archive can't"));
}

#[test]
fn layers_come_off_up_to_the_limit() {
    let trace = trace(20);
    let three_layers = zstd(&zip(&[("trace.etl.gz", &gzip(&trace))]));
    assert_whole(&three_layers, &trace);
    assert!(refusal(gzip(&three_layers)).contains("the limit of 3 times over"));
}

#[test]
fn a_file_that_expands_past_the_limit_is_refused() {
    const BLOCK: usize = 128 << 10;
    let runs_of_one_byte = vec![(1, BLOCK, &b"x"[..]); ALWAYS_ALLOWED as usize / BLOCK + 1];
    assert!(refusal(zstd_frame(&runs_of_one_byte)).contains("the limit of 2000 times its size"));
}

#[test]
fn cancelling_is_not_taken_for_damage() {
    let progress = Progress::default();
    progress.cancel();
    let added = Finder::new(&progress).add_input(String::new(), Input::memory(gzip(&trace(5))));
    assert!(matches!(added, Err(LoadError::Cancelled(_))));
}

#[test]
fn fuzz_archives() {
    let trace = trace(5);
    let samples = [gzip(&trace), zstd(&trace), zip(&[("log", b"text"), ("trace", &gzip(&trace))])];
    fuzz("unpack", &samples, &["PK\x03\x04", "PK\x01\x02", "PK\x05\x06"], |file| {
        drop(unpacked(file));
    });
}
