//! What a format declares, and what it is given to load.

use std::io;
use std::path::PathBuf;

use super::{ChunkCache, Imported, Input, TooManyEvents};
use crate::support::progress::{Cancelled, Progress};

/// How much of a file's start a format gets to recognise it by.
pub(crate) const HEAD_LEN: usize = 64 * 1024;

pub(crate) struct Format {
    /// As `info` prints it.
    pub(crate) name: &'static str,
    /// For people, as in "Chrome JSON".
    pub(crate) description: &'static str,
    /// Content decides what a file is. In a folder or an archive, a file with one of these endings
    /// that is no trace gets a warning, where any other is passed over.
    pub(crate) endings: &'static [&'static str],
    /// Follows "the trace has no call stacks; ".
    pub(crate) how_to_record_stacks: &'static str,
    pub(crate) sniff: fn(head: &[u8]) -> bool,
    pub(crate) loader: Loader,
}

type Load<Files> = fn(Files, &Request<'_>) -> Result<Vec<Imported>, LoadError>;

/// How a recording lies in files. Loading gives its parts, of which most recordings have one.
pub(crate) enum Loader {
    File(Load<TraceFile>),
    /// Files whose heads show that they `belong_together` are loaded at once, and can share state.
    Files {
        belong_together: fn(&[u8], &[u8]) -> bool,
        load: Load<Vec<TraceFile>>,
    },
    /// All files of the folders that have a `marker` file which passes `Format::sniff`. A file there
    /// that `is_member` stands for its folder.
    Folder {
        marker: &'static str,
        is_member: fn(head: &[u8]) -> bool,
        load: Load<Vec<TraceFile>>,
    },
}

/// A file, unpacked if it was compressed.
pub(crate) struct TraceFile {
    /// For messages, with `/` between folders. Empty for the only file that the user named.
    pub(crate) name: String,
    /// The file on disk that it is, or that it was unpacked from.
    pub(crate) path: Option<PathBuf>,
    pub(crate) input: Input,
}

/// The folder of a file's name, with its closing `/`, and the name in it.
pub(crate) fn split_name(name: &str) -> (&str, &str) {
    name.split_at(name.rfind('/').map_or(0, |slash| slash + 1))
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LoadOptions {
    /// Instrumentation manifests, or folders of them, for ETW providers that a trace does not describe.
    pub(crate) manifests: Vec<PathBuf>,
}

pub(crate) struct Request<'a> {
    pub(crate) options: &'a LoadOptions,
    pub(crate) progress: &'a Progress,
    /// How many recordings the trace is merged from.
    pub(crate) recordings: usize,
}

impl Request<'_> {
    /// This recording's share of a cache of `budget` bytes.
    pub(crate) fn chunk_cache(&self, budget: usize) -> ChunkCache {
        ChunkCache::new(budget / self.recordings)
    }
}

/// Nothing could be read. Anything less is a warning.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LoadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error(transparent)]
    TooManyEvents(#[from] TooManyEvents),
    /// Says why in the user's terms, without the file's name.
    #[error("{0}")]
    Unreadable(String),
}
