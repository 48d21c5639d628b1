//! Schemas that a trace carries: embedded by merging, or sent by an EventSource.

use super::manifests::{MANIFEST, PAINT_TEXT, paint};
use super::*;
use crate::demo::etl::testing::Classic;

/// A property of a `TRACE_EVENT_INFO`: name, map, and then flags, in-type, out-type, count and length.
type Property = (&'static str, &'static str, [u16; 5]);

const PROPERTIES: [Property; 7] = [
    ("Mode", "Modes", [0, 8, 0, 1, 4]),
    ("Count", "", [0, 6, 0, 1, 2]),
    ("Items", "", [1 | 4, 5, 2, 1, 0]),
    ("Address", "", [0, 16, 19, 1, 4]),
    ("Tag", "", [0, 2, 1, 1, 4]),
    ("Size", "", [0, 4, 0, 1, 1]),
    ("Data", "", [2, 14, 15, 1, 5]),
];

/// Strings that follow a fixed part of that length.
struct Strings(usize, Payload);

impl Strings {
    fn add(&mut self, text: &str) -> u32 {
        let offset = if text.is_empty() { 0 } else { self.0 + self.1.len() };
        self.1 = std::mem::take(&mut self.1).wstr(text);
        offset as u32
    }
}

fn event_info(provider: Uuid, task: &str, top_level: u32, properties: &[Property]) -> Payload {
    let mut strings = Strings(112 + 24 * properties.len(), bytes());
    let mut info = bytes().guid(provider).zeros(16).u16(1).zeros(14).u32s(&[0, strings.add("Merged")]);
    info = info.zeros(12).u32s(&[strings.add(task), strings.add("win:Start")]).zeros(24);
    info = info.u32s(&[properties.len() as u32, top_level, 0]);
    for &(name, map, [flags, in_type, out_type, count, length]) in properties {
        info = info.u32s(&[flags.into(), strings.add(name)]).u16(in_type).u16(out_type);
        info = info.u32(strings.add(map)).u16(count).u16(length).u32(0);
    }
    info.bytes(&strings.1)
}

pub(super) fn load_info() -> Payload {
    event_info(WIDGETS.guid, "Load ", 5, &PROPERTIES)
}

pub(super) fn load_payload(mode: u32) -> Payload {
    bytes().u32(mode).u16(2).bytes(&[1, 0xaa, 2, 0xbb, 0xcc]).u64(0x1234).bytes(b"ab\0z")
}

pub(super) fn map_info(kind: u32) -> Payload {
    let mut strings = Strings(32, bytes());
    let [name, read, write] = ["Modes", "Read ", "Write "].map(|text| strings.add(text));
    bytes().guid(WIDGETS.guid).u32s(&[name, kind, 2, 0, read, 1, write, 2]).bytes(&strings.1)
}

pub(super) fn metadata(opcode: u8, payload: &[u8]) -> Classic<'_> {
    Classic { guid: uuid!("bbccf6c1-6cd1-48c4-80ff-839482e37671"), opcode, payload, ..Classic::default() }
}

pub(super) fn chunk(total: u16, index: u16, xml: &[u8]) -> Payload {
    let payload = bytes().bytes(&[1, 1, 0, 0x5b]).u16(total).u16(index).bytes(xml);
    event(WIDGETS.guid, [65534, 1, 254], &payload).encode(at(9), bytes())
}

#[test]
fn an_embedded_schema_and_its_maps_apply_to_earlier_events() {
    for (kind, mode, label) in [(1, 2, "2 (Write)"), (1, 3, "3"), (2, 11, "11 (Read | Write | 0x8)")] {
        let mut recording = Recording::default();
        recording.add(at(1), &event(WIDGETS.guid, [1, 0, 1], &load_payload(mode)));
        let trace = recording
            .add(at(2), &metadata(32, &load_info()))
            .add(at(3), &metadata(33, &map_info(kind)))
            .open();
        let rest = "Count=2, Items=[{Size=1, Data=aa}, {Size=2, Data=bbcc}], Address=0x1234, Tag=ab";
        assert_eq!(shown(&trace, WIDGETS.guid), [format!("Load/win:Start: Mode={label}, {rest}")]);
        assert_eq!(trace[trace[trace.kind_of(EventId::new(1))].provider].name, "Merged");
        assert_eq!(warnings(&trace), []);
    }
}

#[test]
fn the_file_beats_a_built_in_schema_which_only_lends_a_missing_name() {
    for (task, name) in [("Own", "Own"), ("", "ParseXaml")] {
        let info = event_info(XAML, task, 1, &PROPERTIES[1..2]);
        let mut recording = Recording::default();
        recording.add(at(1), &metadata(32, &info)).add(at(1), &event(XAML, [1, 0, 1], &[7, 0]));
        assert_eq!(shown(&recording.open(), XAML), [format!("{name}/win:Start: Count=7")]);
    }
}

#[test]
fn a_struct_that_holds_itself_is_a_bad_schema() {
    let info = event_info(WIDGETS.guid, "Loop", 1, &[("Self", "", [1, 0, 1, 1, 0])]);
    assert_eq!(warnings(&Recording::default().add(at(1), &metadata(32, &info)).open()), [("bad_schema", 1)]);
}

#[test]
fn a_manifest_is_joined_from_chunks_in_any_order() {
    let (first, second) = MANIFEST.as_bytes().split_at(300);
    let mut recording = Recording::default();
    recording.add(at(1), &paint()).add(at(9), &chunk(2, 1, second));
    assert_eq!(warnings(&recording.open()), [("bad_schema", 1), ("undecoded_events", 1)]);
    let trace = recording.add(at(9), &chunk(2, 0, first)).open();
    assert_eq!(shown(&trace, WIDGETS.guid)[0], PAINT_TEXT);
    assert_eq!(names(&trace)[1], "ManifestData");
    assert_eq!(warnings(&trace), []);
}

#[test]
fn an_embedded_schema_beats_a_manifest_in_the_trace() {
    let info = event_info(WIDGETS.guid, "Embedded", 0, &[]);
    let mut recording = Recording::default();
    recording
        .add(at(1), &paint())
        .add(at(9), &chunk(1, 0, MANIFEST.as_bytes()))
        .add(at(9), &metadata(32, &info));
    assert_eq!(names(&recording.open())[0], "Embedded/win:Start");
}

#[test]
fn a_payload_gets_the_layout_that_it_fits_among_those_of_its_version() {
    let (flag, bounds) = (bytes().u32(1), bytes().u32s(&[0, 5, 800, 600]));
    let mut recording = Recording::default();
    recording.add(at(1), &event(XAML, [64, 0, 0], &flag)).add(at(2), &event(XAML, [64, 0, 0], &bounds));
    let trace = recording.open();
    assert_eq!(shown(&trace, XAML), ["Frame: Value=true", "Frame: X=0, Y=5, Width=800, Height=600"]);
    assert_eq!(warnings(&trace), []);
}

#[test]
fn the_oldest_image_records_have_no_process() {
    let payload = bytes().u64(0x1_0000).u32(0x500).wstr("old.dll");
    let trace = Recording::default().add(at(1), &kernel([0x14, 3, 0], &payload)).open();
    assert_eq!(
        fields(&trace, EventId::new(1)).to_text(),
        "ImageBase=0x10000, ImageSize=1280, FileName=old.dll"
    );
}
