//! The line and column of a byte, for warnings.

use std::io;

use crate::import::Input;

const BLOCK_LEN: usize = 256 << 10;

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    offset: u64,
    lines_before: u64,
    characters_before: u64,
}

impl Position {
    /// Reads on to `offset`, which is not before this.
    pub(super) fn advanced(mut self, offset: u64, input: &Input) -> io::Result<Self> {
        let mut scratch = Vec::new();
        while self.offset < offset.min(input.len()) {
            let mut bytes = input.read(
                self.offset,
                (offset - self.offset).min(BLOCK_LEN as u64) as usize,
                &mut scratch,
            )?;
            self.offset += bytes.len() as u64;
            if let Some(last) = memchr::memrchr(b'\n', bytes) {
                self.lines_before += memchr::memchr_iter(b'\n', bytes).count() as u64;
                (self.characters_before, bytes) = (0, &bytes[last + 1..]);
            }
            self.characters_before += bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() as u64;
        }
        Ok(self)
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}, column {}", self.lines_before + 1, self.characters_before + 1)
    }
}
