//! A file that may be a PDB: on disk, or in a trace's zip.

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use zip::ZipArchive;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Location {
    /// Not a `PathBuf`, which serde refuses unless it is UTF-8.
    path: OsString,
    /// The index and name of a member, if `path` is a zip.
    member: Option<(usize, String)>,
    pub(super) bytes: u64,
}

impl Location {
    /// `None` for anything but a regular file: a pipe would never end.
    pub(super) fn of_file(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
        Some(Self { path: path.into(), member: None, bytes: metadata.len() })
    }

    /// The members of `path`, each with its file name. There are none unless it is a zip.
    pub(super) fn of_members(path: &Path) -> Vec<(String, Self)> {
        let Ok(mut zip) = open_zip(path) else { return Vec::new() };
        let describe = |index| {
            let member = zip.by_index_raw(index).ok()?;
            let name = String::from_utf8_lossy(member.name_raw()).replace('\\', "/");
            let file_name = name.rsplit('/').next()?.to_owned();
            Some((file_name, Self { path: path.into(), member: Some((index, name)), bytes: member.size() }))
        };
        (0..).map_while(describe).collect()
    }

    /// A PDB is not read from start to end, so a member is unpacked, into a file with no name.
    pub(super) fn open(&self) -> io::Result<File> {
        let Some((index, _)) = self.member else { return File::open(&self.path) };
        let (mut zip, mut file) = (open_zip(self.path.as_ref())?, tempfile::tempfile()?);
        // The byte past the end makes the zip reader reach it, and compare the checksum.
        io::copy(&mut zip.by_index(index)?.take(self.bytes + 1), &mut file)?;
        Ok(file)
    }
}

fn open_zip(path: &Path) -> io::Result<ZipArchive<BufReader<File>>> {
    let mut magic = [0; 2];
    if path.is_file() {
        File::open(path)?.read_exact(&mut magic)?;
    }
    // Without this, the zip reader would search all of a large trace for a directory.
    if magic != *b"PK" {
        return Err(io::Error::other("not a zip"));
    }
    Ok(ZipArchive::new(BufReader::new(File::open(path)?))?)
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        self.member.as_ref().map_or(Ok(()), |(_, name)| write!(f, "/{name}"))
    }
}
