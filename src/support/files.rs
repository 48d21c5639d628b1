//! Reading small text files, and writing outputs whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{text, units};

/// For region files, manifests and the config. The largest region file known has 3 MB.
const MAX_TEXT_FILE: u64 = 256_000_000;

/// Temporary files that are being written, for a signal handler to remove.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_TEXT_FILE + 1).read_to_end(&mut bytes)? as u64 > MAX_TEXT_FILE {
        return Err(io::Error::other(format!("larger than the limit of {}", units::bytes(MAX_TEXT_FILE))));
    }
    Ok(text::decode_file(&bytes).into_owned())
}

/// Writes beside `path` and renames, so that `path` has either its old content or all of the new.
pub(crate) fn write_whole<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<(), E>,
) -> Result<(), E> {
    let write_to = |file: File| -> Result<(), E> {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out)?;
        Ok(out.flush()?)
    };
    let existing = fs::metadata(path).ok();
    // A device or a pipe must not be replaced by a file.
    if existing.as_ref().is_some_and(|it| !it.is_file()) {
        return write_to(File::options().write(true).open(path)?);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let temporary = {
        let mut unfinished = unfinished();
        let create = |path: &Path| File::create_new(path);
        let temporary = tempfile::Builder::new().prefix(".tracewalk-").make_in(folder, create)?;
        unfinished.push(temporary.path().to_owned());
        temporary
    };
    let outcome = temporary.as_file().try_clone().map_err(E::from).and_then(write_to);
    let outcome = outcome.and_then(|()| Ok(temporary.as_file().sync_all()?));
    let mut unfinished = unfinished();
    unfinished.retain(|other| other != temporary.path());
    outcome?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    temporary.persist(&path).map(drop).map_err(|failed| failed.error.into())
}

/// Removes half-written outputs and then calls `exit`, before any of them can be finished.
pub(crate) fn discard_unfinished(exit: impl FnOnce()) {
    let unfinished = unfinished();
    for path in unfinished.iter() {
        // The process is ending, and nobody is left to tell.
        let _ = fs::remove_file(path);
    }
    exit();
}

/// Whether writing to `output` would change `input`, which may be a folder.
pub(crate) fn would_change(output: &Path, input: &Path) -> bool {
    let resolved = fs::canonicalize(output).ok().or_else(|| {
        let output = std::path::absolute(output).ok()?;
        Some(fs::canonicalize(output.parent()?).ok()?.join(output.file_name()?))
    });
    resolved.zip(fs::canonicalize(input).ok()).is_some_and(|(output, input)| output.starts_with(input))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.txt");
        write_whole(&path, |out| out.write_all(b"old")).unwrap();
        let failed = write_whole(&path, |out| {
            out.write_all(b"half")?;
            out.flush()?;
            Err(io::Error::from(io::ErrorKind::StorageFull))
        });
        assert!(failed.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
