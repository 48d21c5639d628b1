//! Bytes that any thread can read at any offset. Positioned reads, not a memory map: a mapped file
//! that shrinks kills the process, while a read only fails.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::watch::Watch;

pub(crate) struct Input {
    backing: Backing,
    len: u64,
    /// For a file that others can write to.
    watch: Option<Watch>,
}

enum Backing {
    /// From this offset on: all that is unpacked shares one temporary file.
    Open(Arc<File>, u64),
    /// Opened for each read, since a trace can have more files than a process may hold open.
    Closed(PathBuf),
    Memory(Vec<u8>),
}

impl Input {
    pub(crate) fn file(file: File) -> io::Result<Self> {
        Ok(Self { len: file.metadata()?.len(), backing: Backing::Open(Arc::new(file), 0), watch: None })
    }

    /// Once `loaded` is set, a read fails if the file has been written to, other than at its end.
    pub(crate) fn watched(mut self, loaded: Arc<AtomicBool>) -> io::Result<Self> {
        if let Backing::Open(file, _) = &self.backing {
            self.watch = Some(Watch::new(file, self.len, loaded)?);
        }
        Ok(self)
    }

    pub(crate) fn closed(self, path: PathBuf) -> Self {
        Self { backing: Backing::Closed(path), ..self }
    }

    pub(super) fn file_range(file: Arc<File>, start: u64, len: u64) -> Self {
        Self { backing: Backing::Open(file, start), len, watch: None }
    }

    pub(crate) fn memory(bytes: Vec<u8>) -> Self {
        Self { len: bytes.len() as u64, backing: Backing::Memory(bytes), watch: None }
    }

    /// The length when it was opened.
    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// All the bytes, if `read` needs no copy of them.
    #[inline]
    pub(crate) fn in_memory(&self) -> Option<&[u8]> {
        if let Backing::Memory(bytes) = &self.backing { Some(bytes) } else { None }
    }

    /// Up to `len` bytes from `offset`: fewer only at the end of the input, so `len` may come from
    /// the file unchecked. `scratch` is used if a copy is needed; keep it for the next call.
    pub(crate) fn read<'a>(
        &'a self,
        offset: u64,
        len: usize,
        scratch: &'a mut Vec<u8>,
    ) -> io::Result<&'a [u8]> {
        let offset = offset.min(self.len);
        let len = (self.len - offset).min(len as u64) as usize;
        let (file, start) = match &self.backing {
            Backing::Memory(bytes) => return Ok(&bytes[offset as usize..][..len]),
            Backing::Open(file, start) => (&**file, *start),
            Backing::Closed(path) => (&File::open(path)?, 0),
        };
        scratch.resize(scratch.len().max(len), 0);
        read_exact_at(file, &mut scratch[..len], start + offset)?;
        if let Some(watch) = &self.watch {
            watch.check(file, self.len)?;
        }
        Ok(&scratch[..len])
    }

    /// As `read`, into a vector of its own.
    pub(crate) fn read_vec(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_into(offset, len, &mut bytes).map(|()| bytes)
    }

    /// As `read`, in place of all that `bytes` held.
    pub(crate) fn read_into(&self, offset: u64, len: usize, bytes: &mut Vec<u8>) -> io::Result<()> {
        if self.in_memory().is_some() {
            self.read(offset, len, &mut Vec::new())?.clone_into(bytes);
        } else {
            let len = self.read(offset, len, bytes)?.len();
            bytes.truncate(len);
        }
        Ok(())
    }

    pub(crate) fn head(&self, len: usize) -> io::Result<Vec<u8>> {
        self.read_vec(0, len)
    }

    pub(crate) fn reader(&self) -> InputReader<'_> {
        InputReader { input: self, position: 0, scratch: Vec::new() }
    }
}

pub(super) fn read_exact_at(file: &File, mut into: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !into.is_empty() {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(file, into, offset);
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(file, into, offset);
        match read {
            Ok(0) => return Err(io::Error::other("the file has shrunk since it was opened")),
            Ok(count) => (into, offset) = (&mut into[count..], offset + count as u64),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// An input as `Read` and `Seek`.
pub(crate) struct InputReader<'a> {
    input: &'a Input,
    position: u64,
    scratch: Vec<u8>,
}

impl Read for InputReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.input.read(self.position, into.len(), &mut self.scratch)?;
        into[..bytes.len()].copy_from_slice(bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for InputReader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(delta) => self.input.len().checked_add_signed(delta),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
