//! Reading small text files, and writing outputs whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use same_file::Handle;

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
    let mut output = Output::create(path)?;
    write(&mut output.writer)?;
    Ok(finish_together(vec![output])?)
}

/// A file that is being written under a temporary name. Dropping it removes that.
pub(crate) struct Output {
    pub(crate) writer: BufWriter<File>,
    /// The temporary file and the name that it will get. A device or a pipe has neither.
    rename: Option<(Unfinished, PathBuf)>,
}

struct Unfinished(PathBuf);

impl Drop for Unfinished {
    fn drop(&mut self) {
        let mut unfinished = unfinished();
        if let Some(at) = unfinished.iter().position(|path| *path == self.0) {
            // The failure that led here is the one to report.
            let _ = fs::remove_file(unfinished.swap_remove(at));
        }
    }
}

impl Output {
    pub(crate) fn create(path: &Path) -> io::Result<Self> {
        let buffered = |file| BufWriter::with_capacity(1 << 16, file);
        #[cfg(unix)]
        if let Some(file) = open_descriptor(path) {
            return Ok(Self { writer: buffered(file?), rename: None });
        }
        let existing = fs::metadata(path).ok();
        // A device or a pipe must not be replaced by a file.
        if existing.as_ref().is_some_and(|it| !it.is_file()) {
            return Ok(Self { writer: buffered(File::options().write(true).open(path)?), rename: None });
        }
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let (file, temporary) = {
            let mut unfinished = unfinished();
            let create = |path: &Path| File::create_new(path);
            let (file, temporary) =
                tempfile::Builder::new().prefix(".tracewalk-").make_in(folder, create)?.keep()?;
            unfinished.push(temporary.clone());
            (file, Unfinished(temporary))
        };
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok(Self { writer: buffered(file), rename: Some((temporary, path)) })
    }

    /// Where what has been flushed can be read, before it gets its name.
    pub(crate) fn temporary_path(&self) -> Option<&Path> {
        self.rename.as_ref().map(|(Unfinished(temporary), _)| temporary.as_path())
    }
}

/// For a path such as `/dev/stdout` or `/dev/fd/3`. It stands for a file that the caller holds open,
/// perhaps to append to, so that file must be neither replaced nor written from its start.
#[cfg(unix)]
fn open_descriptor(path: &Path) -> Option<io::Result<File>> {
    use std::os::fd::AsFd;
    const MAX_LINKS: usize = 40;

    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let mut links = std::iter::successors(std::path::absolute(path).ok(), follow).take(MAX_LINKS);
    let descriptors = fs::canonicalize("/dev/fd").ok()?;
    let link = links
        .find(|link| link.parent().and_then(|it| fs::canonicalize(it).ok()).as_ref() == Some(&descriptors))?;
    // A copy of the descriptor shares its position with whoever writes next.
    Some(match link.file_name()?.to_str()? {
        "1" => io::stdout().as_fd().try_clone_to_owned().map(File::from),
        "2" => io::stderr().as_fd().try_clone_to_owned().map(File::from),
        _ => File::options().append(true).open(link),
    })
}

/// Gives the outputs their names, once all of them are on disk. No signal comes in between.
pub(crate) fn finish_together(outputs: Vec<Output>) -> io::Result<()> {
    let mut renames = Vec::new();
    for Output { mut writer, rename } in outputs {
        writer.flush()?;
        if let Some(rename) = rename {
            writer.get_ref().sync_all()?;
            renames.push(rename);
        }
    }
    let mut unfinished = unfinished();
    for (Unfinished(temporary), path) in &renames {
        fs::rename(temporary, path)?;
        unfinished.retain(|other| other != temporary);
    }
    Ok(())
}

/// Removes half-written outputs and then calls `exit`, before any of them can be finished.
pub(crate) fn discard_unfinished(exit: impl FnOnce()) {
    let unfinished = unfinished();
    remove_all(&unfinished);
    exit();
}

/// For a thread that may itself hold the list, and so must not wait for it.
pub(crate) fn try_discard_unfinished() {
    if let Ok(unfinished) = UNFINISHED.try_lock() {
        remove_all(&unfinished);
    }
}

fn remove_all(paths: &[PathBuf]) {
    for path in paths {
        // The process is ending, and nobody is left to tell.
        let _ = fs::remove_file(path);
    }
}

pub(crate) fn is_standard_input(path: &Path) -> bool {
    // Opening a pipe would wait for its writer.
    path.is_file() && Handle::stdin().is_ok_and(|stdin| Handle::from_path(path).is_ok_and(|it| it == stdin))
}

/// Whether writing to `output` would change `input`, which may be a folder.
pub(crate) fn would_change(output: &Path, input: &Path) -> bool {
    // The output, and folders on the way to it, may not exist yet.
    let resolved = std::path::absolute(output).ok().and_then(|output| {
        let resolve = |start| Some((fs::canonicalize(start).ok()?, output.strip_prefix(start).ok()?));
        let (existing, rest) = output.ancestors().find_map(resolve)?;
        Some(rest.components().fold(existing, |mut path, part| {
            match part {
                Component::ParentDir => _ = path.pop(),
                part => path.push(part),
            }
            path
        }))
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

    #[test]
    fn no_output_gets_its_name_unless_all_do() {
        let folder = tempfile::tempdir().unwrap();
        let first = Output::create(&folder.path().join("first")).unwrap();
        let mut second = Output::create(&folder.path().join("second")).unwrap();
        second.writer = BufWriter::new(File::open(&second.rename.as_ref().unwrap().0.0).unwrap());
        second.writer.write_all(b"to a read-only handle").unwrap();
        assert!(finish_together(vec![first, second]).is_err());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn an_output_is_seen_to_be_inside_an_input_through_folders_yet_to_be_made() {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("trace");
        fs::create_dir(&input).unwrap();
        let changes = |output| would_change(&folder.path().join(output), &input);
        assert_eq!(["trace/a/b/c", "new/../trace/a", "trace2/a"].map(changes), [true, true, false]);
    }
}
