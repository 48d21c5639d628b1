//! Mutated files and schemas. A schema is wrapped in a sound file, so that every run reaches its parser.

use super::described::{chunk, load_info, load_payload, map_info, metadata};
use super::manifests::{MANIFEST, paint};
use super::stacks::{with_managed_code, with_stack_walks};
use super::tracelogging::of_every_type;
use super::*;
use crate::demo::etl::PerfInfo;
use crate::demo::etl::testing::{Message, compress_buffers};
use crate::support::fuzz::fuzz;
use crate::trace::testing::exercise;

/// The most of a mutated schema that is put in a record.
const MAX_SCHEMA_LEN: usize = 4096;

fn fitting(schema: &[u8]) -> &[u8] {
    &schema[..schema.len().min(MAX_SCHEMA_LEN)]
}

fn exercise_recording(recording: &Recording) {
    let len: usize = recording.0.iter().map(|(_, record)| record.len() + 8).sum();
    exercise(&open(recording.to_bytes(&session(len.next_multiple_of(8) as u32 + 512))));
}

fn with_lifetimes_and_slices() -> Recording {
    let job = |opcode| Logged { opcode, activity: XAML, ..logged(Logging::of("Job").bool("IsStart", true)) };
    let announcement = bytes().u32(100).u64(0).u32s(&[4, 1]).wstr("a.exe");
    let mut recording = Recording::default();
    recording.add(at(1), &kernel([3, 1, 4], &process(100, "svchost.exe", "s -k g", "p")));
    recording.add(at(2), &event(KERNEL_PROCESS, [1, 0, 1], &announcement));
    recording.add(at(3), &kernel([5, 1, 3], &thread(100, 104).wstr("t")));
    recording.add(at(4), &job(1)).add(at(5), &job(0)).add(by(6, 100, 108), &job(2));
    recording.add(at(7), &PerfInfo(kernel([5, 36, 4], &bytes().u32s(&[104, 108]).zeros(16))));
    recording.add(at(8), &PerfInfo(kernel([15, 46, 2], &bytes().u64(0x1_0004).u32s(&[104, 1]))));
    recording.add(at(9), &Message { guid: XAML, number: 1, payload: b"text" });
    recording
}

#[test]
fn fuzz_etl() {
    let plain = [with_lifetimes_and_slices(), with_stack_walks(), with_managed_code()]
        .map(|it| it.to_bytes(&session(512)));
    let samples = [plain.clone(), plain.map(|file| compress_buffers(&file))].concat();
    fuzz("etl", &samples, &[], |file| {
        if let Ok(trace) = open_bytes(file.to_vec(), &LoadOptions::default()) {
            exercise(&trace);
        }
    });
}

#[test]
fn fuzz_tracelogging() {
    // What follows the event's header: its metadata and its payload.
    let record = logged(of_every_type()).encode(at(1), bytes());
    let (header, body) = record.split_at(80);
    fuzz("tracelogging", &[body], &[], |body| {
        let body = fitting(body);
        let record = bytes().u16((header.len() + body.len()) as u16).bytes(&header[2..]).bytes(body);
        exercise_recording(Recording::default().add(at(1), &record));
    });
}

#[test]
fn fuzz_embedded_schemas() {
    let (map, payload) = (map_info(2), load_payload(3));
    fuzz("embedded-schemas", &[[&map[..], &load_info()].concat()], &[], |both| {
        let (map, info) = fitting(both).split_at(map.len().min(both.len()));
        let mut recording = Recording::default();
        recording.add(at(1), &metadata(33, map)).add(at(1), &metadata(32, info));
        exercise_recording(recording.add(at(1), &event(WIDGETS.guid, [1, 0, 1], &payload)));
    });
}

#[test]
fn fuzz_manifests() {
    let words =
        ["<struct name=\"S\" count=\"65535\">", "</struct>", " count=\"N\"", " length=\"Code\"", "win:SID"];
    fuzz("manifests", &[MANIFEST], &words, |xml| {
        exercise_recording(Recording::default().add(at(1), &paint()).add(at(9), &chunk(1, 0, fitting(xml))));
    });
}
