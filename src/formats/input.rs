//! Bytes that any thread can read at any offset. Positioned reads, not a memory map: a mapped file
//! that shrinks kills the process, while a read only fails.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

pub(super) enum Input {
    File { file: File, len: u64 },
    Memory(Vec<u8>),
}

impl Input {
    pub(super) fn file(file: File) -> io::Result<Self> {
        Ok(Self::File { len: file.metadata()?.len(), file })
    }

    /// The length when it was opened.
    pub(super) fn len(&self) -> u64 {
        match self {
            Self::File { len, .. } => *len,
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }

    /// Up to `len` bytes from `offset`: fewer only at the end of the input, so `len` may come from
    /// the file unchecked. `scratch` is used if a copy is needed; keep it for the next call.
    pub(super) fn read<'a>(
        &'a self,
        offset: u64,
        len: usize,
        scratch: &'a mut Vec<u8>,
    ) -> io::Result<&'a [u8]> {
        let offset = offset.min(self.len());
        let len = (self.len() - offset).min(len as u64) as usize;
        match self {
            Self::Memory(bytes) => Ok(&bytes[offset as usize..][..len]),
            Self::File { file, .. } => {
                scratch.resize(scratch.len().max(len), 0);
                read_exact_at(file, &mut scratch[..len], offset)?;
                Ok(&scratch[..len])
            }
        }
    }

    /// As `read`, into a vector of its own.
    pub(super) fn read_vec(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = self.read(offset, len, &mut bytes)?;
        Ok(if matches!(self, Self::Memory(_)) { read.to_vec() } else { bytes })
    }

    pub(super) fn head(&self, len: usize) -> io::Result<Vec<u8>> {
        self.read_vec(0, len)
    }

    pub(super) fn stream(&self) -> Stream<'_> {
        Stream { input: self, position: 0, scratch: Vec::new() }
    }
}

fn read_exact_at(file: &File, mut into: &mut [u8], mut offset: u64) -> io::Result<()> {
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
pub(super) struct Stream<'a> {
    input: &'a Input,
    position: u64,
    scratch: Vec<u8>,
}

impl Read for Stream<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.input.read(self.position, into.len(), &mut self.scratch)?;
        into[..bytes.len()].copy_from_slice(bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for Stream<'_> {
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
