//! Files on disk: those under a folder, each opened once however its path is spelled.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use foldhash::{HashMap, HashSet};
use same_file::Handle;
use walkdir::{DirEntry, WalkDir};

use super::listing::{Listing, head_of};
use crate::import::unpack::{Spool, Unpacked};
use crate::import::{Input, LoadError};
use crate::support::progress::{Cancelled, Progress};

/// Any further file is opened for each read.
const MOST_OPEN_FILES: usize = 32;

#[derive(Default)]
pub(super) struct OpenedFiles {
    /// By a hash of the file's identity, since a `Handle` would hold it open.
    paths: HashMap<u64, Vec<PathBuf>>,
    /// The paths that led to a file which was open already.
    pub(super) repeated: Vec<PathBuf>,
    /// Set when the trace has been loaded; from then on its files must not change.
    pub(super) loaded: Arc<AtomicBool>,
}

impl OpenedFiles {
    /// A regular file, unless it has been opened before.
    pub(super) fn open(&mut self, path: &Path) -> io::Result<Option<Input>> {
        let file = File::open(path)?;
        let identity = self.paths.hasher().hash_one(Handle::from_file(file.try_clone()?)?);
        let may_stay_open = self.paths.len() < MOST_OPEN_FILES;
        let alike = self.paths.entry(identity).or_default();
        if alike.iter().any(|other| same_file::is_same_file(other, path).unwrap_or(false)) {
            self.repeated.push(path.to_owned());
            return Ok(None);
        }
        alike.push(path.to_owned());
        let input = Input::file(file)?.watched(Arc::clone(&self.loaded))?;
        Ok(Some(if may_stay_open { input } else { input.closed(std::path::absolute(path)?) }))
    }
}

pub(super) struct Folder<'a> {
    /// In order of path.
    names: Vec<String>,
    paths: Vec<PathBuf>,
    /// What could not be listed, and why.
    pub(super) faults: Vec<walkdir::Error>,
    opened: &'a mut OpenedFiles,
}

impl<'a> Folder<'a> {
    pub(super) fn list(
        root: &Path,
        opened: &'a mut OpenedFiles,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        progress.start("searching", 0);
        let mut folder = Self { names: Vec::new(), paths: Vec::new(), faults: Vec::new(), opened };
        // Links are followed, but each folder is entered once however many of them lead to it.
        let mut seen = HashSet::default();
        let is_new = |entry: &DirEntry| {
            !entry.file_type().is_dir() || fs::canonicalize(entry.path()).is_ok_and(|real| seen.insert(real))
        };
        for entry in
            WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_new)
        {
            progress.check()?;
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    let steps = entry.path().strip_prefix(root).unwrap_or(entry.path()).iter();
                    folder.names.push(steps.map(|step| step.to_string_lossy()).collect::<Vec<_>>().join("/"));
                    folder.paths.push(entry.into_path());
                }
                Ok(_) => {}
                // A link that loops or leads nowhere hides no trace.
                Err(error) if error.path().is_some_and(Path::is_symlink) => {}
                Err(error) => folder.faults.push(error),
            }
        }
        Ok(folder)
    }
}

impl Listing for Folder<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn path(&self, index: usize) -> Option<&Path> {
        Some(&self.paths[index])
    }

    fn head(&mut self, index: usize) -> Result<Vec<u8>, LoadError> {
        Ok(head_of(&mut File::open(&self.paths[index])?))
    }

    fn open(&mut self, index: usize, _: &mut Spool) -> Result<Option<Unpacked>, LoadError> {
        Ok(self.opened.open(&self.paths[index])?.map(|input| (input, None)))
    }
}
