//! Finds a file's format among those of `FORMATS`.

use super::{FORMATS, SEARCHES};
use crate::import::{Format, Input, LoadError, Loader};
use crate::support::progress::Progress;

/// The format of a file that stands alone.
pub(super) fn format_of(head: &[u8]) -> Option<&'static Format> {
    of_files().find(|format| (format.sniff)(head))
}

/// The format of a recording that lies somewhere inside the file.
pub(super) fn search(input: &Input, progress: &Progress) -> Result<Option<&'static Format>, LoadError> {
    for &(format, search) in SEARCHES {
        if search(input, progress)? {
            return Ok(Some(format));
        }
    }
    Ok(None)
}

/// The formats whose traces are folders, each with the name of the file that marks one.
pub(super) fn of_folders() -> impl Iterator<Item = (&'static Format, &'static str)> {
    FORMATS.iter().filter_map(|format| match format.loader {
        Loader::Folder { marker, .. } => Some((format, marker)),
        Loader::File(_) | Loader::Files { .. } => None,
    })
}

/// The format of a file that is one of a folder's.
pub(super) fn format_of_member(head: &[u8]) -> Option<&'static Format> {
    FORMATS.iter().find(|it| matches!(it.loader, Loader::Folder { is_member, .. } if is_member(head)))
}

/// Whether the name says that this should be a trace.
pub(crate) fn has_trace_ending(name: &str) -> bool {
    let name = name.to_lowercase();
    let name = [".gz", ".zst"].iter().find_map(|packed| name.strip_suffix(packed)).unwrap_or(&name);
    FORMATS.iter().flat_map(|format| format.endings).any(|ending| name.ends_with(ending))
}

/// `what` says what it is instead.
pub(super) fn not_a_trace(what: &str) -> LoadError {
    let files: Vec<_> = of_files().map(|format| format.description).collect();
    let folders: Vec<_> = of_folders().map(|(format, _)| format.description).collect();
    let (files, folders) = (files.join(", "), folders.join(", "));
    LoadError::Unreadable(format!(
        "{what}; tracewalk reads {files} files (plain or in gzip, zstd or zip) and {folders} folders"
    ))
}

fn of_files() -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().filter(|format| !matches!(format.loader, Loader::Folder { .. }))
}
