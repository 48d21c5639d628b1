//! Turns what can't be read at any offset (gzip, zstd, a pipe) into an `Input`: in memory while all
//! of it is small, else in a temporary file without a name.

mod zstd;

use std::fs::File;
use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

pub(crate) use self::zstd::ZstdFrames;
use super::{Input, LoadError};
use crate::support::progress::Progress;

const MAX_IN_MEMORY: usize = 64 << 20;
/// Traces that are mostly padding reach about 1,000 times, which is as far as gzip can go.
const MAX_EXPANSION: u64 = 2_000;
/// Below this size, no expansion counts as too much.
pub(crate) const ALWAYS_ALLOWED: u64 = 256_000_000;

/// What was unpacked, and what cut it short if anything did.
pub(crate) type Unpacked = (Input, Option<String>);

/// Unpacks a stream that starts with `head`, if it is gzip or zstd.
pub(crate) fn decoder<'a>(head: &[u8], packed: impl BufRead + 'a) -> Option<Box<dyn Read + 'a>> {
    match head {
        [0x1f, 0x8b, 8, ..] => Some(Box::new(flate2::bufread::MultiGzDecoder::new(packed))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Some(Box::new(ZstdFrames::new(packed)))
        }
        _ => None,
    }
}

/// Holds all that is unpacked for one trace.
#[derive(Default)]
pub(crate) struct Spool {
    in_memory: usize,
    file: Option<Arc<File>>,
    /// How many more bytes the packed file at hand may expand to.
    room: u64,
}

impl Spool {
    /// For a stream that has to be whole, and whose length is no sign of a bomb.
    pub(crate) fn read_all(
        &mut self,
        reader: &mut dyn Read,
        progress: &Progress,
    ) -> Result<Input, LoadError> {
        progress.start("reading", 0);
        self.room = u64::MAX;
        match self.unpack(reader, progress)? {
            (_, Some(error)) => Err(LoadError::Unreadable(error)),
            (input, None) => Ok(input),
        }
    }

    /// What follows is unpacked from a file of this length.
    pub(crate) fn limit_by(&mut self, packed_len: u64) {
        self.room = packed_len.saturating_mul(MAX_EXPANSION).max(ALWAYS_ALLOWED);
    }

    pub(crate) fn unpack(
        &mut self,
        reader: &mut dyn Read,
        progress: &Progress,
    ) -> Result<Unpacked, LoadError> {
        let (mut memory, mut spilled, mut total) = (Vec::new(), None, 0);
        let mut block = vec![0; 1 << 18];
        let fault = loop {
            let bytes = match reader.read(&mut block) {
                Ok(0) => break None,
                Ok(count) => &block[..count],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => break Some(error.to_string()),
            };
            progress.check()?;
            total += bytes.len() as u64;
            self.room = self.room.checked_sub(bytes.len() as u64).ok_or_else(|| {
                LoadError::Unreadable(format!(
                    "the file expands to more than the limit of {MAX_EXPANSION} times its size; \
                     if it is a real trace, unpack it first"
                ))
            })?;
            if spilled.is_none() && self.in_memory + memory.len() + bytes.len() > MAX_IN_MEMORY {
                spilled = Some(self.append(&std::mem::take(&mut memory))?);
            }
            match spilled {
                Some(_) => _ = self.append(bytes)?,
                None => memory.extend_from_slice(bytes),
            }
        };
        self.in_memory += memory.len();
        let input = match spilled {
            Some((file, start)) => Input::file_range(file, start, total),
            None => Input::memory(memory),
        };
        Ok((input, fault))
    }

    /// Returns the temporary file, and where in it the bytes start.
    fn append(&mut self, bytes: &[u8]) -> Result<(Arc<File>, u64), LoadError> {
        let no_room = |error| LoadError::Unreadable(format!("can't unpack to the temporary folder: {error}"));
        let mut file = match &self.file {
            Some(file) => Arc::clone(file),
            None => Arc::clone(self.file.insert(Arc::new(tempfile::tempfile().map_err(no_room)?))),
        };
        // On Windows, a read of an earlier input moves the file's position.
        let start = file.seek(SeekFrom::End(0)).map_err(no_room)?;
        file.write_all(bytes).map_err(no_room)?;
        Ok((file, start))
    }
}

/// A reader that shows its progress.
pub(crate) struct Counting<'a, R>(pub(crate) R, pub(crate) &'a Progress);

impl<R: Read> Read for Counting<'_, R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(into)?;
        // `Spool::unpack` looks for a cancellation; an error here would pass for damage.
        let _ = self.1.advance(count as u64);
        Ok(count)
    }
}

impl<R: Seek> Seek for Counting<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_too_large_for_memory_together_goes_to_a_file_whole() {
        let (mut spool, half) = (Spool::default(), MAX_IN_MEMORY as u64 / 2);
        let inputs = [b"one", b"two", b"six"].map(|word| {
            let mut reader = word.chain(io::repeat(0).take(half)).chain(&word[..]);
            spool.read_all(&mut reader, &Progress::default()).unwrap()
        });
        assert_eq!(inputs.each_ref().map(|input| input.in_memory().is_some()), [true, false, false]);
        for (input, word) in inputs.iter().zip([b"one", b"two", b"six"]) {
            assert_eq!(input.head(3).unwrap(), word);
            assert_eq!(input.read_vec(half + 3, 100).unwrap(), word);
        }
    }
}
