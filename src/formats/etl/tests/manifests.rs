//! Manifests that the user passes.

use std::path::Path;

use super::*;

pub(super) const MANIFEST: &str = r#"<instrumentationManifest xmlns:win="w"><instrumentation><events>
<provider name="Widgets" guid=" {77D1D6E7-0000-4000-8000-000000000001} ">
<events>
<event value="1" task="Paint" opcode="win:Start" template="T"/>
<event value="0x2" version="1" task="task0" opcode="opcode0"/>
<event value="3" symbol="Idle"/>
</events>
<tasks><task name="Paint" message="Painting"/><task name="task0" message="$(string.t)"/></tasks>
<opcodes><opcode name="opcode0" value="10" message="Flush"/></opcodes>
<maps>
<valueMap name="Result"><map value="-1" message="$(string.f)"/></valueMap>
<bitMap name="Sides"><map value="0x1" message="Top"/><map value="0x4" message="Left"/></bitMap>
</maps>
<templates><template tid="T">
<data name="Result" inType="win:Int32" map="Result"/>
<data name="Sides" inType="win:UInt8" map="Sides"/>
<data name="Code" inType="win:UInt32" outType="win:HResult"/>
<data name="N" inType="win:UInt16"/>
<struct name="Runs" count="N">
<data name="Len" inType="win:UInt8"/><data name="Text" inType="win:UnicodeString" length="Len"/>
</struct>
<data name="Size" inType="win:UInt8" count="2"/>
<data name="Note" inType="win:AnsiString"/>
</template></templates>
</provider></events></instrumentation>
<localization>
<resources culture="de-DE"><stringTable><string id="f" value="Fehler"/></stringTable></resources>
<resources culture="en-US"><stringTable>
<string id="f" value="Failed"/><string id="t" value="Queue"/>
</stringTable></resources>
</localization></instrumentationManifest>"#;

pub(super) const PAINT_TEXT: &str = "Paint/win:Start: Result=-1 (Failed), Sides=5 (Top | Left), Code=0x80004005, \
                                     N=2, Runs=[{Len=2, Text=hi}, {Len=0, Text=}], Size=[3, 4], Note=no zero";

pub(super) fn paint() -> Payload {
    let payload = bytes().u32(u32::MAX).u8(5).u32(0x8000_4005).u16(2).bytes(b"\x02h\0i\0\0\x03\x04no zero");
    event(WIDGETS.guid, [1, 0, 1], &payload).encode(at(1), bytes())
}

fn open_with(manifest: &Path) -> Result<Trace, String> {
    let mut recording = Recording::default();
    recording.add(at(1), &paint()).add(at(2), &event(WIDGETS.guid, [2, 1, 10], &[]));
    recording.add(at(3), &event(WIDGETS.guid, [3, 0, 0], &[]));
    let options = LoadOptions { manifests: vec![manifest.to_owned()] };
    open_bytes(recording.to_bytes(&session(1024)), &options).map_err(|error| error.to_string())
}

#[test]
fn a_manifest_decodes_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("wïdgets 1.man");
    let utf16 = format!("\u{feff}{}", MANIFEST.replace('\n', "\r\n"));
    for saved in [MANIFEST.as_bytes().to_vec(), utf16.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        std::fs::write(&file, saved).unwrap();
        let trace = open_with(&file).unwrap();
        assert_eq!(shown(&trace, WIDGETS.guid), [PAINT_TEXT, "Queue/Flush: ", "Idle: "]);
        assert_eq!(warnings(&trace), []);
    }
}

#[test]
fn other_files_in_a_folder_are_passed_over_but_a_broken_manifest_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| std::fs::write(folder.path().join(name), text).unwrap();
    for (name, text) in [("a.xml", "<config/>"), ("b.xml", "<unclosed"), ("c.txt", "<"), ("d.XML", MANIFEST)]
    {
        write(name, text);
    }
    assert_eq!(shown(&open_with(folder.path()).unwrap(), WIDGETS.guid)[0], PAINT_TEXT);
    assert!(open_with(&folder.path().join("a.xml")).err().unwrap().contains("no instrumentation manifest"));
    write("e.xml", "<instrumentationManifest>\n<events>");
    assert!(open_with(folder.path()).err().unwrap().ends_with("e.xml: line 2: <events> is never closed"));
}

#[test]
fn a_fault_names_its_file_and_line() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("bad.man");
    for (good, bad, message) in [
        ("77D1D6E7", "77", "line 2: \"{77-0000-4000-8000-000000000001}\" is not a GUID"),
        ("template=\"T\"", "template=\"U\"", "line 4: there is no template \"U\""),
        ("value=\"3\"", "value=\"x\"", "line 6: value=\"x\" is not a number from 0 to 65535"),
        ("win:Int32", "win:Int31", "line 15: the inType \"win:Int31\" is unknown"),
        ("count=\"N\"", "count=\"Note\"", "line 19: count=\"Note\" names no earlier field"),
    ] {
        std::fs::write(&file, MANIFEST.replace(good, bad)).unwrap();
        assert_eq!(open_with(&file).err().unwrap(), format!("manifest {}: {message}", file.display()));
    }
    assert!(open_with(&folder.path().join("missing.man")).err().unwrap().contains("missing.man"));
}
