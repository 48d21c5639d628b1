//! The part of the file that is in memory. It moves and grows when a value runs past its end.

use std::io;

use super::json::{Fault, Scanner};
use crate::import::Input;

/// The most bytes that one event may take. Screenshots and memory dumps reach a few megabytes.
pub(super) const MAX_EVENT_LEN: usize = 128_000_000;
const LEAST_READ: usize = 32 << 10;

pub(super) struct Window<'a> {
    pub(super) input: &'a Input,
    start: u64,
    len: usize,
    scratch: Vec<u8>,
}

/// How a parse went, and the offset at which it stopped.
pub(super) type Attempt<T> = (Result<T, Fault>, u64);

impl<'a> Window<'a> {
    pub(super) fn new(input: &'a Input) -> Self {
        Self { input, start: 0, len: 0, scratch: Vec::new() }
    }

    pub(super) fn load(&mut self, start: u64, len: usize) -> io::Result<&[u8]> {
        (self.start, self.len) = (start, 0);
        let bytes = self.input.read(start, len, &mut self.scratch)?;
        self.len = bytes.len();
        Ok(bytes)
    }

    /// What is in memory from `offset` on, which is nothing only at the end of the file.
    pub(super) fn bytes_from(&mut self, offset: u64) -> io::Result<&[u8]> {
        if !(self.start..self.start + self.len as u64).contains(&offset) {
            return self.load(offset, LEAST_READ);
        }
        let bytes = self.input.in_memory().map_or(&self.scratch[..], |bytes| &bytes[self.start as usize..]);
        Ok(&bytes[(offset - self.start) as usize..self.len])
    }

    /// Runs `parse` at `offset`, again with more bytes if they run out before the file does.
    pub(super) fn attempt<T>(
        &mut self,
        offset: u64,
        mut parse: impl FnMut(&mut Scanner<'_>) -> Result<T, Fault>,
    ) -> io::Result<Attempt<T>> {
        let file_len = self.input.len();
        loop {
            let mut scanner = Scanner::new(self.bytes_from(offset)?);
            let result = parse(&mut scanner);
            let (stop, held) = (offset + scanner.at as u64, scanner.bytes.len());
            if !matches!(result, Err(Fault::Cut)) || offset + held as u64 >= file_len {
                return Ok((result, stop));
            }
            if held >= MAX_EVENT_LEN {
                return Ok((Err(Fault::TooLarge), stop));
            }
            self.load(offset, (held * 2).clamp(LEAST_READ, MAX_EVENT_LEN))?;
        }
    }

    /// The offset of the next such byte.
    pub(super) fn find(&mut self, byte: u8, mut offset: u64) -> io::Result<Option<u64>> {
        loop {
            let bytes = self.bytes_from(offset)?;
            match memchr::memchr(byte, bytes) {
                Some(at) => return Ok(Some(offset + at as u64)),
                None if bytes.is_empty() => return Ok(None),
                None => offset += bytes.len() as u64,
            }
        }
    }
}
