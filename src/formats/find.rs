//! Finds the recordings in what the user named: takes off compression, looks into folders and
//! archives, and puts together the files of one recording. What can't be read is left out by name.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use foldhash::HashSet;

use super::archive::{self, Archive};
use super::folder::{Folder, OpenedFiles};
use super::foreign::{looks_like, may_be_a_dump};
use super::listing::{Listing, head_of};
use super::registry::{self, not_a_trace};
use crate::import::unpack::{self, Counting, Spool, Unpacked};
use crate::import::{self, Format, HEAD_LEN, Input, LoadError, Loader, TraceFile, split_name};
use crate::support::progress::Progress;
use crate::support::text::printable;
use crate::support::units::{self, counted};
use crate::trace::{Diagnostics, WarningKind};

const MAX_LAYERS: usize = 3;
/// How many of the paths that were left out a warning names.
const MOST_NAMED: usize = 10;

/// The files that one format loads at once.
pub(super) struct Recording {
    pub(super) format: &'static Format,
    pub(super) files: Vec<TraceFile>,
    /// Of the first file, if more can join it.
    head: Vec<u8>,
}

impl Recording {
    /// A format that is given several files names them itself.
    pub(super) fn name(&self) -> String {
        if let [only] = &self.files[..] { only.name.clone() } else { String::new() }
    }
}

pub(super) struct Finder<'a> {
    pub(super) progress: &'a Progress,
    spool: Spool,
    opened: OpenedFiles,
    /// Standard input and other pipes, which can be read only once.
    streams: HashSet<PathBuf>,
    /// The file on disk that is being looked into.
    path: Option<PathBuf>,
    recordings: Vec<Recording>,
    left_out: Vec<(String, LoadError)>,
    /// Each with the name of its file.
    damage: Vec<(String, Diagnostics)>,
}

/// All that opening `path` reads: one file of a folder that is a trace stands for that folder.
pub(crate) fn extent(path: &Path) -> &Path {
    let is_member =
        || File::open(path).is_ok_and(|mut it| registry::format_of_member(&head_of(&mut it)).is_some());
    trace_folder_of(path).filter(|_| is_member()).unwrap_or(path)
}

fn trace_folder_of(file: &Path) -> Option<&Path> {
    let parent = file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let is_marked = |(format, marker): (&Format, &str)| {
        let marker = parent.join(marker);
        marker.is_file() && File::open(marker).is_ok_and(|mut marker| (format.sniff)(&head_of(&mut marker)))
    };
    (file.is_file() && registry::of_folders().any(is_marked)).then_some(parent)
}

fn name_within(outer: &str, inner: &str) -> String {
    if outer.is_empty() {
        inner.to_owned()
    } else {
        format!("{}/{inner}", outer.trim_end_matches(['/', '\\']))
    }
}

impl<'a> Finder<'a> {
    pub(super) fn new(progress: &'a Progress) -> Self {
        let (spool, opened, streams, path, recordings, left_out, damage) = Default::default();
        Self { progress, spool, opened, streams, path, recordings, left_out, damage }
    }

    pub(super) fn add_path(&mut self, path: &Path, name: String) -> Result<(), LoadError> {
        let added = self.try_path(extent(path), &name).map_err(|error| match error {
            // A stream need have no magic number.
            LoadError::Unreadable(why) if trace_folder_of(path).is_some() => {
                LoadError::Unreadable(format!("{why}; to open the trace that it lies in, name its folder"))
            }
            other => other,
        });
        self.or_leave_out(&name, added).map(drop)
    }

    pub(super) fn add_input(&mut self, name: String, input: Input) -> Result<(), LoadError> {
        let added = self.add_file(&name, (input, None), 0);
        self.or_leave_out(&name, added).map(drop)
    }

    /// Keeps an error that costs only this path. Any other ends the whole load.
    pub(super) fn or_leave_out<T>(
        &mut self,
        name: &str,
        outcome: Result<T, LoadError>,
    ) -> Result<Option<T>, LoadError> {
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(error @ (LoadError::Cancelled(_) | LoadError::TooManyEvents(_))) => Err(error),
            Err(error) => {
                self.left_out.push((printable(name).into_owned(), error));
                Ok(None)
            }
        }
    }

    pub(super) fn take_recordings(&mut self) -> Vec<Recording> {
        std::mem::take(&mut self.recordings)
    }

    /// The warnings or, if no part was loaded, the first reason why.
    pub(super) fn finish(self, has_parts: bool) -> Result<Diagnostics, LoadError> {
        let named = |(name, error): (String, LoadError)| match name.is_empty() {
            true => error,
            false => LoadError::Unreadable(format!("{name}: {error}")),
        };
        self.opened.loaded.store(true, Ordering::Relaxed);
        let count = self.left_out.len();
        let mut errors = self.left_out.into_iter().map(named);
        if !has_parts {
            return Err(errors.next().unwrap_or_else(|| not_a_trace("no trace was named")));
        }
        let diagnostics = Diagnostics::join(self.damage);
        if count > 0 {
            // Each reason once names all that is read; one path is enough for that.
            let reason =
                |error: LoadError| error.to_string().split("; tracewalk reads").take(1).collect::<String>();
            let reasons = errors.take(MOST_NAMED).map(reason).collect::<Vec<_>>().join("; ");
            let more =
                if count > MOST_NAMED { format!("; and {} more", count - MOST_NAMED) } else { String::new() };
            diagnostics.report(WarningKind::UnreadableTrace, count as u64, 0, move |count| {
                format!("left out {} that could not be read: {reasons}{more}", counted(count, "path"))
            });
        }
        if let Some(first) = self.opened.repeated.first() {
            let first = printable(&first.to_string_lossy()).into_owned();
            diagnostics.report(
                WarningKind::RepeatedFile,
                self.opened.repeated.len() as u64,
                0,
                move |count| {
                    format!(
                        "{} came a second time (first {first}), and each is counted once",
                        counted(count, "file")
                    )
                },
            );
        }
        Ok(diagnostics)
    }

    fn try_path(&mut self, path: &Path, name: &str) -> Result<(), LoadError> {
        let is_stdin = path == Path::new("-");
        self.path = (!is_stdin && path.is_file()).then(|| path.to_owned());
        let input = if !is_stdin && path.is_dir() {
            return self.add_folder(path, name);
        } else if !is_stdin && path.metadata()?.is_file() {
            self.opened.open(path)?
        } else if !self.streams.insert(path.to_owned()) {
            self.opened.repeated.push(path.to_owned());
            None
        } else if is_stdin {
            Some(self.spool.read_all(&mut io::stdin().lock(), self.progress)?)
        } else {
            Some(self.spool.read_all(&mut File::open(path)?, self.progress)?)
        };
        input.map_or(Ok(()), |input| self.add_file(name, (input, None), 0))
    }

    fn add_folder(&mut self, path: &Path, name: &str) -> Result<(), LoadError> {
        let mut opened = std::mem::take(&mut self.opened);
        let mut folder = Folder::list(path, &mut opened, self.progress)?;
        let faults = std::mem::take(&mut folder.faults);
        let found = self.add_listing(&mut folder, name, 0)?;
        self.opened = opened;
        if !found && faults.is_empty() {
            return Err(not_a_trace("there is no trace in this folder or under it"));
        }
        self.left_out.extend(faults.into_iter().map(|fault| (String::new(), io::Error::other(fault).into())));
        Ok(())
    }

    /// `layers` counts the compression that has come off already.
    fn add_file(&mut self, name: &str, (input, fault): Unpacked, layers: usize) -> Result<(), LoadError> {
        if layers == 0 {
            self.spool.limit_by(input.len());
        } else if layers > MAX_LAYERS {
            let message = format!("the file is compressed more than the limit of {MAX_LAYERS} times over");
            return Err(LoadError::Unreadable(message));
        }
        self.note_damage(name, &input, fault)?;
        let head = input.head(HEAD_LEN)?;
        self.progress.start("unpacking", input.len());
        if archive::is_zip(&head) {
            return self.add_archive(&input, name, layers + 1);
        }
        let packed = BufReader::with_capacity(1 << 16, Counting(input.reader(), self.progress));
        let unpacked = unpack::decoder(&head, packed).map(|mut it| self.spool.unpack(&mut it, self.progress));
        if let Some(unpacked) = unpacked {
            drop(input);
            return self.add_file(name, unpacked?, layers + 1);
        }
        let mut format = registry::format_of(&head);
        if format.is_none() && may_be_a_dump(&head) {
            format = registry::search(&input, self.progress)?;
        }
        let format = format.ok_or_else(|| not_a_trace(looks_like(&head)))?;
        let file = TraceFile { name: name.to_owned(), path: self.path.clone(), input };
        let Loader::Files { belong_together, .. } = format.loader else {
            return self.add_recording(Recording { format, files: vec![file], head: Vec::new() });
        };
        let is_its_own =
            |it: &&mut Recording| it.format.name == format.name && belong_together(&it.head, &head);
        match self.recordings.iter_mut().find(is_its_own) {
            Some(recording) => recording.files.push(file),
            None => self.add_recording(Recording { format, files: vec![file], head })?,
        }
        Ok(())
    }

    fn add_recording(&mut self, recording: Recording) -> Result<(), LoadError> {
        self.recordings.push(recording);
        import::check_part_count(self.recordings.len())
    }

    fn add_archive(&mut self, input: &Input, name: &str, layers: usize) -> Result<(), LoadError> {
        let mut archive = Archive::new(input, self.progress)?;
        let damage_before = self.damage.len();
        let found = self.add_listing(&mut archive, name, layers)?;
        match archive.fault() {
            Some(fault) if !found => return Err(fault),
            Some(fault) if self.damage.len() == damage_before => {
                self.warn_of_damage(name, format!("{fault}; it is cut short, and later members are missing"));
            }
            None if !found => return Err(not_a_trace("this zip archive holds no trace file")),
            _ => {}
        }
        Ok(())
    }

    /// Says whether it holds anything that is a trace, or should be one.
    fn add_listing(
        &mut self,
        listing: &mut dyn Listing,
        outer: &str,
        layers: usize,
    ) -> Result<bool, LoadError> {
        let names = listing.names().to_vec();
        let is_visible = |&index: &usize| !matches!(split_name(&names[index]).1.as_bytes(), [] | [b'.', ..]);
        let mut rest: Vec<usize> = (0..names.len()).filter(is_visible).collect();
        let mut found = false;
        for (format, marker) in registry::of_folders() {
            let markers = rest.iter().filter(|&&index| split_name(&names[index]).1 == marker);
            let markers =
                markers.filter(|&&index| listing.head(index).is_ok_and(|head| (format.sniff)(&head)));
            let folders: HashSet<&str> = markers.map(|&index| split_name(&names[index]).0).collect();
            let mut files = Vec::new();
            for index in rest.extract_if(.., |index| folders.contains(split_name(&names[*index]).0)) {
                let name = name_within(outer, &names[index]);
                let path = listing.path(index).map(Path::to_owned).or_else(|| self.path.clone());
                let opened = listing.open(index, &mut self.spool).and_then(|opened| {
                    let Some((input, fault)) = opened else { return Ok(None) };
                    self.note_damage(&name, &input, fault).map(|()| Some(input))
                });
                files.extend(self.or_leave_out(&name, opened)?.flatten().map(|input| TraceFile {
                    name,
                    path,
                    input,
                }));
            }
            found |= !folders.is_empty();
            if !files.is_empty() {
                self.add_recording(Recording { format, files, head: Vec::new() })?;
            }
        }
        for index in rest {
            self.progress.check()?;
            let name = name_within(outer, &names[index]);
            let is_promised = registry::has_trace_ending(name.strip_suffix(".zip").unwrap_or(&name));
            let is_trace = |head: Vec<u8>| {
                registry::format_of(&head).is_some() || (archive::is_zip(&head) && name.ends_with(".zip"))
            };
            if !is_promised && !listing.head(index).is_ok_and(is_trace) {
                continue;
            }
            found = true;
            self.path = listing.path(index).map(Path::to_owned).or(self.path.take());
            let opened = listing.open(index, &mut self.spool);
            let added = opened.and_then(|it| it.map_or(Ok(()), |file| self.add_file(&name, file, layers)));
            self.or_leave_out(&name, added)?;
        }
        Ok(found)
    }

    /// `fault` is what cut the unpacking of `input` short.
    fn note_damage(&mut self, name: &str, input: &Input, fault: Option<String>) -> Result<(), LoadError> {
        let Some(fault) = fault else { return Ok(()) };
        if input.len() == 0 {
            return Err(LoadError::Unreadable(format!("the compressed data is damaged ({fault})")));
        }
        let read = units::bytes(input.len());
        self.warn_of_damage(
            name,
            format!("the compressed data is damaged or cut short ({fault}); the first {read} were unpacked"),
        );
        Ok(())
    }

    fn warn_of_damage(&mut self, name: &str, message: String) {
        if self.damage.last().is_none_or(|(last, _)| last != name) {
            let diagnostics = Diagnostics::default();
            diagnostics.report(WarningKind::ArchiveDamaged, 1, 0, move |_| message.clone());
            self.damage.push((name.to_owned(), diagnostics));
        }
    }
}
