//! The formats, one folder each, and the way from the paths that a user names to a trace.
//!
//! `find` lists the recordings in files, folders and archives, and tells their formats by content.
//! Each format parses its own into parts, which `import` merges. A format never prints; what it can't
//! read goes to the diagnostics.

mod chrome;
mod cpuprofile;
mod ctf;
mod etl;
mod ftrace;
mod go;
mod perf_script;
mod perfetto;
mod systemview;
mod tracealyzer;

mod archive;
mod embedded;
mod find;
mod folder;
mod foreign;
mod listing;
mod registry;
#[cfg(test)]
pub(crate) mod tests;
mod trace_event;

use std::path::{Path, PathBuf};

pub(crate) use self::find::extent;
use self::find::{Finder, Recording};
pub(crate) use self::registry::has_trace_ending;
use crate::import::{self, Format, Imported, Input, Loader, Request, Search};
pub(crate) use crate::import::{LoadError, LoadOptions};
use crate::support::progress::Progress;
use crate::support::units::counted;
use crate::trace::Trace;

/// The stricter tests of content come first.
const FORMATS: &[Format] = &[
    etl::FORMAT,
    go::FORMAT,
    tracealyzer::FORMAT,
    systemview::FORMAT,
    perfetto::FORMAT,
    cpuprofile::FORMAT,
    chrome::FORMAT,
    ftrace::FORMAT,
    perf_script::FORMAT,
    ctf::FORMAT,
];
/// The formats that can lie anywhere in a dump of memory. A file that is of no other is searched for them.
const SEARCHES: &[(&Format, Search)] =
    &[(&tracealyzer::FORMAT, tracealyzer::search), (&systemview::FORMAT, systemview::search)];

/// Opens a file, an archive or a folder; `-` is standard input. An error does not name it.
pub(crate) fn open(path: &Path, options: &LoadOptions, progress: &Progress) -> Result<Trace, LoadError> {
    open_all(&[path.to_owned()], options, progress)
}

/// Opens all as one trace. It fails only if none can be read, and then names the path if there are several.
pub(crate) fn open_all(
    paths: &[PathBuf],
    options: &LoadOptions,
    progress: &Progress,
) -> Result<Trace, LoadError> {
    let mut finder = Finder::new(progress);
    for path in paths {
        finder.add_path(path, if paths.len() > 1 { path.display().to_string() } else { String::new() })?;
    }
    load(finder, options)
}

/// Opens a trace that is already in memory.
pub(crate) fn open_bytes(bytes: Vec<u8>, options: &LoadOptions) -> Result<Trace, LoadError> {
    let progress = Progress::default();
    let mut finder = Finder::new(&progress);
    finder.add_input(String::new(), Input::memory(bytes))?;
    load(finder, options)
}

/// Whether it can be read only once, as standard input and pipes can.
pub(crate) fn is_stream(path: &Path) -> bool {
    path == Path::new("-") || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// What to call the trace that these paths make, as in `kernel.etl + 2 files`.
pub(crate) fn title(paths: &[PathBuf]) -> String {
    let first = paths.first().map(|path| path.display().to_string()).unwrap_or_default();
    if paths.len() > 1 { format!("{first} + {}", counted(paths.len() as u64 - 1, "file")) } else { first }
}

/// As `title`, without folders.
pub(crate) fn short_title(paths: &[PathBuf]) -> String {
    let name = |path: &PathBuf| PathBuf::from(path.file_name().unwrap_or(path.as_os_str()));
    title(&paths.iter().map(name).collect::<Vec<_>>())
}

fn load(mut finder: Finder<'_>, options: &LoadOptions) -> Result<Trace, LoadError> {
    let recordings = finder.take_recordings();
    let request = Request { options, progress: finder.progress, recordings: recordings.len() };
    let mut parts = Vec::new();
    for recording in recordings {
        let name = recording.name();
        parts.extend(finder.or_leave_out(&name, load_recording(recording, &request))?.into_iter().flatten());
        import::check_part_count(parts.len())?;
    }
    let opening = finder.finish(!parts.is_empty())?;
    import::merge(parts, opening)
}

fn load_recording(recording: Recording, request: &Request<'_>) -> Result<Vec<Imported>, LoadError> {
    let name = recording.name();
    let Recording { format, mut files, .. } = recording;
    let mut paths: Vec<PathBuf> = files.iter().filter_map(|file| file.path.clone()).collect();
    paths.dedup();
    let parts = match format.loader {
        Loader::File(load) => files.pop().map_or(Ok(Vec::new()), |file| load(file, request))?,
        Loader::Files { load, .. } | Loader::Folder { load, .. } => load(files, request)?,
    };
    let mut parts = embedded::load_within(parts, 0, request)?;
    for part in &mut parts {
        (part.tables.format, part.tables.files) = (format.name, std::mem::take(&mut paths));
        part.tables.how_to_record_stacks = format.how_to_record_stacks;
        let names = [name.as_str(), &part.name].into_iter().filter(|name| !name.is_empty());
        part.name = names.collect::<Vec<_>>().join(", ");
    }
    Ok(parts)
}
