//! Says what a file looks like when it is of no format that is read.

use super::{chrome, registry};
use crate::support::text::decode_file;

const ZEROS: &str = "the file starts with nothing but zeros";
const BINARY: &str = "this is binary data of no known kind";
const TEXT: &str = "this looks like plain text";
const CR_TEXT: &str = "this looks like text whose lines end in CR alone (convert them to LF)";

/// Whether nothing says what the file is. Memory that is filled with a pattern reads as text.
pub(super) fn may_be_a_dump(head: &[u8]) -> bool {
    [ZEROS, BINARY, TEXT, CR_TEXT].contains(&looks_like(head))
}

pub(super) fn looks_like(head: &[u8]) -> &'static str {
    const SIGNATURES: &[(&[u8], &str)] = &[
        (b"ElfFile", "this looks like a Windows event log (.evtx)"),
        (
            b"Nettrace",
            "this looks like a .NET EventPipe trace (`dotnet-trace convert --format Chromium FILE` makes Chrome JSON of it)",
        ),
        (
            b"PERFILE2",
            "this looks like Linux perf data (`perf script > FILE` makes text of it that tracewalk reads)",
        ),
        (
            b"\x17\x08Dtracing",
            "this looks like a trace-cmd recording (`trace-cmd report -t FILE > trace.txt` makes ftrace text of it)",
        ),
        (b"MDMP", "this looks like a Windows crash dump"),
        (b"MZ", "this looks like a Windows program"),
        (b"\x7fELF", "this looks like an ELF program"),
        (b"%PDF", "this looks like a PDF document"),
        (b"\x89PNG", "this looks like a PNG image"),
        (b"PAR1", "this looks like a Parquet table"),
        (b"SQLite format 3", "this looks like an SQLite database"),
        (b"7z\xbc\xaf", "this looks like a 7z archive (unpack it first)"),
        (b"\xfd7zXZ", "this looks like an xz file (unpack it first)"),
        (b"BZh", "this looks like a bzip2 file (unpack it first)"),
        (b"MSCF", "this looks like a Windows cabinet (unpack it first)"),
        (b"version https://git-lfs", "this is a Git LFS pointer (`git lfs pull` fetches the file)"),
    ];
    if let Some((_, what)) = SIGNATURES.iter().find(|(signature, _)| head.starts_with(signature)) {
        return what;
    }
    let text = decode_file(head);
    if head.is_empty() {
        "the file is empty"
    } else if head.iter().all(|&byte| byte == 0) {
        ZEROS
    } else if registry::format_of_member(head).is_some() {
        "this is one file of a CTF trace (name the folder that holds its metadata and streams)"
    } else if head.get(257..262) == Some(b"ustar") {
        "this looks like a tar archive (unpack it first)"
    } else if text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
        BINARY
    } else if chrome::starts_as_json(&text) || text.starts_with("[[") || text.starts_with("[\"") {
        chrome::OTHER_JSON
    } else if text.contains("<RegionRoot") {
        "this looks like a regions file (pass it with --regions)"
    } else if text.contains("<instrumentationManifest") {
        "this looks like an instrumentation manifest (pass it with --manifest)"
    } else if text.trim_start().starts_with('<') {
        "this looks like XML or HTML"
    } else if text.contains('\r') && !text.contains('\n') {
        CR_TEXT
    } else {
        TEXT
    }
}

#[cfg(test)]
mod tests {
    use crate::formats::{LoadOptions, open_bytes};
    use crate::support::progress::Progress;

    fn refusal(file: &[u8]) -> String {
        open_bytes(file.to_vec(), &LoadOptions::default()).err().expect("a refusal").to_string()
    }

    #[test]
    fn a_foreign_file_is_told_what_it_looks_like_and_what_would_do() {
        let tar = [&b"trace.etl"[..], &[0; 248], b"ustar"].concat();
        let cases: [(&[u8], &str); 16] = [
            (b"app 7 1.0: 1 cycles:\r\t10 f+0x1 (/app)\r\r", "CR alone"),
            (b"Nettrace\x14\0\0\0", "`dotnet-trace convert "),
            (b"PERFILE2h\0", "`perf "),
            (b"\x17\x08Dtracing6\0", "`trace-cmd report "),
            (b"", "the file is empty"),
            (&[0; 4_096], "nothing but zeros"),
            (b"ElfFile\0\0\0", "Windows event log"),
            (b"MZ\x90\0", "Windows program"),
            (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
            (&tar, "tar archive"),
            (b"[[{}]]", "looks like JSON"),
            (b"\x01\x02\x03\xff", "binary data"),
            (b"<InstrumentationManifest><RegionRoot/>", "--regions"),
            (b"<instrumentationManifest>", "--manifest"),
            (b"\r\n<!DOCTYPE html><title>Not found</title>", "XML or HTML"),
            ("time,name\r\n1,café\r\n".as_bytes(), "plain text"),
        ];
        for (file, expected) in cases {
            let message = refusal(file);
            assert!(
                message.contains(expected) && message.ends_with("and CTF folders"),
                "{expected}: {message}"
            );
        }
    }

    #[test]
    fn text_is_recognised_in_utf16() {
        let file: Vec<u8> = "\u{feff}<RegionRoot/>".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(refusal(&file).contains("--regions"));
    }

    #[test]
    fn a_folder_with_no_trace_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let opened = crate::formats::open(folder.path(), &LoadOptions::default(), &Progress::default());
        assert!(opened.err().expect("a refusal").to_string().contains("folder"));
    }
}
