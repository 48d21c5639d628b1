//! Reads a file into the model: unwraps it, tells its format by content, and hands it to that
//! format's one door. A format never prints; what it can't read goes to the trace's diagnostics.

mod chrome;
mod chunk_cache;
mod ctf;
mod detect;
mod etl;
mod input;
mod perfetto;
mod trace_event;
mod unpack;

use std::io;
use std::path::{Path, PathBuf};

use self::chunk_cache::{ChunkCache, ChunkReader};
pub(crate) use self::detect::extent;
use self::input::Input;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{TooManyEvents, Trace};

#[derive(Clone, Debug, Default)]
pub(crate) struct LoadOptions {
    /// Instrumentation manifests, or folders of them, for ETW providers that a trace does not describe.
    pub(crate) manifests: Vec<PathBuf>,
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

/// Opens a file or a folder; `-` is standard input.
pub(crate) fn open(path: &Path, options: &LoadOptions, progress: &Progress) -> Result<Trace, LoadError> {
    let input = if path == Path::new("-") {
        unpack::spool(&mut io::stdin().lock(), progress)?
    } else if path.is_dir() {
        return detect::load_folder(path, progress);
    } else {
        let mut file = std::fs::File::open(path)?;
        if file.metadata()?.is_file() { Input::file(file)? } else { unpack::spool(&mut file, progress)? }
    };
    detect::load_named(path, input, options, progress)
}

/// Opens a trace that is already in memory.
pub(crate) fn open_bytes(bytes: Vec<u8>, options: &LoadOptions) -> Result<Trace, LoadError> {
    load(Input::Memory(bytes), options, &Progress::default())
}

fn load(input: Input, options: &LoadOptions, progress: &Progress) -> Result<Trace, LoadError> {
    let (input, caveats) = unpack::unwrap(input, progress)?;
    let trace = (detect::format_of(&input)?.load)(input, options, progress)?;
    for unpack::Caveat { kind, message } in caveats {
        trace.diagnostics().report(kind, 1, 0, move |_| message.clone());
    }
    Ok(trace)
}
