//! Finds the traces under a folder, and reads their stream files without holding too many open.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use walkdir::{DirEntry, WalkDir};

use super::metadata::{self, MAX_METADATA_LEN};
use crate::formats::{Input, LoadError};
use crate::support::progress::Progress;
use crate::support::units;

pub(super) const METADATA: &str = "metadata";
/// Any further stream file is opened for each read.
const MOST_OPEN_FILES: usize = 32;
const SNIFF_LEN: u64 = 4_096;

/// A folder with a `metadata` file.
pub(super) struct TraceFolder {
    /// The path of the metadata from the folder that was asked for.
    pub(super) name: String,
    pub(super) metadata: Vec<u8>,
    pub(super) streams: Vec<StreamFile>,
}

pub(super) struct StreamFile {
    pub(super) name: String,
    pub(super) len: u64,
    access: Access,
}

enum Access {
    Open(Input),
    Closed(PathBuf),
}

impl StreamFile {
    pub(super) fn new(name: String, input: Input) -> Self {
        Self { name, len: input.len(), access: Access::Open(input) }
    }

    /// As `Input::read`.
    pub(super) fn read<'a>(
        &'a self,
        offset: u64,
        len: usize,
        scratch: &'a mut Vec<u8>,
    ) -> io::Result<&'a [u8]> {
        match &self.access {
            Access::Open(input) => input.read(offset, len, scratch),
            Access::Closed(path) => {
                let input = Input::File { file: File::open(path)?, len: self.len };
                let len = input.read(offset, len, scratch)?.len();
                Ok(&scratch[..len])
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Found {
    /// In order of path.
    pub(super) traces: Vec<TraceFolder>,
    /// What could not be read, and why.
    pub(super) faults: Vec<String>,
    open_files: usize,
}

pub(super) fn search(root: &Path, progress: &Progress) -> Result<Found, LoadError> {
    progress.start("searching", 0);
    let mut found = Found::default();
    // Links are followed, but each folder is entered once however many of them lead to it.
    let mut seen = HashSet::default();
    let is_new_folder = |entry: &DirEntry| {
        entry.file_type().is_dir() && fs::canonicalize(entry.path()).is_ok_and(|real| seen.insert(real))
    };
    for entry in
        WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_new_folder)
    {
        progress.check()?;
        let fault = match entry {
            Ok(entry) => found
                .add(root, entry.path())
                .err()
                .map(|error| format!("{}: {error}", relative(root, &entry.path().join(METADATA)))),
            // A link that loops or leads nowhere hides no trace.
            Err(error) if error.path().is_some_and(Path::is_symlink) => None,
            Err(error) => Some(error.to_string()),
        };
        found.faults.extend(fault);
    }
    Ok(found)
}

pub(super) fn holds_trace(folder: &Path) -> io::Result<bool> {
    let path = folder.join(METADATA);
    if !path.is_file() {
        return Ok(false);
    }
    let mut head = Vec::new();
    File::open(path)?.take(SNIFF_LEN).read_to_end(&mut head)?;
    // The comment that should start TSDL is sometimes left out.
    Ok(metadata::sniff(&head) || memchr::memmem::find(&head, b":=").is_some())
}

impl Found {
    fn add(&mut self, root: &Path, folder: &Path) -> io::Result<()> {
        if !holds_trace(folder)? {
            return Ok(());
        }
        let path = folder.join(METADATA);
        if path.metadata()?.len() > MAX_METADATA_LEN {
            return Err(io::Error::other(format!(
                "it is over the limit of {}",
                units::bytes(MAX_METADATA_LEN)
            )));
        }
        let mut trace =
            TraceFolder { name: relative(root, &path), metadata: fs::read(&path)?, streams: Vec::new() };
        let mut paths =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        for path in paths {
            let is_stream =
                |name: &std::ffi::OsStr| name != METADATA && !name.as_encoded_bytes().starts_with(b".");
            let facts = path.metadata().ok().filter(|facts| facts.is_file() && facts.len() > 0);
            let Some(facts) = facts.filter(|_| path.file_name().is_some_and(is_stream)) else { continue };
            let name = relative(root, &path);
            let input = (self.open_files < MOST_OPEN_FILES).then(|| File::open(&path).and_then(Input::file));
            self.open_files += 1;
            trace.streams.push(match input {
                Some(Ok(input)) => StreamFile::new(name, input),
                // If it can't be opened, the first read reports that.
                _ => StreamFile { name, len: facts.len(), access: Access::Closed(path) },
            });
        }
        self.traces.push(trace);
        Ok(())
    }
}

fn relative(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).display().to_string()
}
