//! Tells formats apart by content, and says what a file looks like when it is none of them.

use std::fs::File;
use std::path::Path;

use super::{Input, LoadError, LoadOptions, ctf};
use crate::support::progress::Progress;
use crate::support::text::decode_file;
use crate::trace::Trace;

/// How much of a file's start `Format::sniff` gets.
pub(super) const HEAD_LEN: usize = 64 * 1024;

const SUPPORTED: &str = "tracewalk reads ETW .etl, Chrome JSON and Perfetto files (plain or in gzip, zstd or \
                         zip) and CTF folders";

pub(super) struct Format {
    pub(super) sniff: fn(head: &[u8]) -> bool,
    pub(super) load: fn(Input, &LoadOptions, &Progress) -> Result<Trace, LoadError>,
}

/// The stricter tests come first.
const FORMATS: &[Format] = &[super::etl::FORMAT, super::perfetto::FORMAT, super::chrome::FORMAT];

pub(super) fn sniff(head: &[u8]) -> Option<&'static Format> {
    FORMATS.iter().find(|format| (format.sniff)(head))
}

pub(super) fn format_of(input: &Input) -> Result<&'static Format, LoadError> {
    let head = input.head(HEAD_LEN)?;
    sniff(&head).ok_or_else(|| not_a_trace(looks_like(&head)))
}

pub(super) fn load_folder(folder: &Path, progress: &Progress) -> Result<Trace, LoadError> {
    let trace = ctf::load_folder(folder, progress)?;
    trace.ok_or_else(|| not_a_trace("there is no CTF `metadata` file in this folder or under it"))
}

/// Loads a file, or the whole trace if the file is one part of a CTF folder.
pub(super) fn load_named(
    path: &Path,
    input: Input,
    options: &LoadOptions,
    progress: &Progress,
) -> Result<Trace, LoadError> {
    let Some(folder) = ctf::folder_of(path) else { return super::load(input, options, progress) };
    if ctf::is_part(&input.head(HEAD_LEN)?) {
        return load_folder(folder, progress);
    }
    // A stream need have no magic number.
    super::load(input, options, progress).map_err(|error| match error {
        LoadError::Unreadable(why) => {
            LoadError::Unreadable(format!("{why}; to open the CTF trace that it lies in, name its folder"))
        }
        other => other,
    })
}

/// All that opening `path` reads: one part of a CTF trace stands for its folder.
pub(crate) fn extent(path: &Path) -> &Path {
    let is_part = || Ok::<_, std::io::Error>(ctf::is_part(&Input::file(File::open(path)?)?.head(HEAD_LEN)?));
    ctf::folder_of(path).filter(|_| is_part().unwrap_or(false)).unwrap_or(path)
}

pub(super) fn not_a_trace(what: &str) -> LoadError {
    LoadError::Unreadable(format!("{what}; {SUPPORTED}"))
}

fn looks_like(head: &[u8]) -> &'static str {
    const SIGNATURES: &[(&[u8], &str)] = &[
        (b"ElfFile", "this looks like a Windows event log (.evtx)"),
        (
            b"Nettrace",
            "this looks like a .NET EventPipe trace (`dotnet-trace convert` makes Chrome JSON of it)",
        ),
        (b"PERFILE2", "this looks like Linux perf data (`perf data convert --to-ctf` makes CTF of it)"),
        (b"\x17\x08Dtracing", "this looks like a trace-cmd recording"),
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
        "the file starts with nothing but zeros"
    } else if ctf::is_part(head) {
        "this is one file of a CTF trace (name the folder that holds its metadata and streams)"
    } else if head.get(257..262) == Some(b"ustar") {
        "this looks like a tar archive (unpack it first)"
    } else if text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
        "this is binary data of no known kind"
    } else if super::chrome::starts_as_json(&text) || text.starts_with("[[") || text.starts_with("[\"") {
        super::chrome::OTHER_JSON
    } else if text.contains("<RegionRoot") {
        "this looks like a regions file (pass it with --regions)"
    } else if text.contains("<instrumentationManifest") {
        "this looks like an instrumentation manifest (pass it with --manifest)"
    } else if text.trim_start().starts_with('<') {
        "this looks like XML or HTML"
    } else {
        "this looks like plain text"
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::open_bytes;

    fn refusal(file: &[u8]) -> String {
        open_bytes(file.to_vec(), &LoadOptions::default()).err().expect("a refusal").to_string()
    }

    #[test]
    fn a_foreign_file_is_told_what_it_looks_like_and_what_would_do() {
        let tar = [&b"trace.etl"[..], &[0; 248], b"ustar"].concat();
        let cases: [(&[u8], &str); 12] = [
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
            assert!(message.contains(expected) && message.ends_with(SUPPORTED), "{expected}: {message}");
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
