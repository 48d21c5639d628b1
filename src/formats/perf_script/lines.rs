//! Reads lines at any offset, through a window that is kept for the lines that follow.

use std::borrow::Cow;
use std::io;

use memchr::memchr;

use crate::import::Input;

/// A longer line is cut into several. Template names reach a few thousand bytes.
const MAX_LINE_LEN: usize = 64 << 10;
const WINDOW_LEN: usize = 2 * MAX_LINE_LEN;

pub(super) struct Lines<'a> {
    input: &'a Input,
    start: u64,
    window: Vec<u8>,
    /// The offset of the next line.
    pub(super) at: u64,
}

impl<'a> Lines<'a> {
    pub(super) fn new(input: &'a Input) -> Self {
        Self { input, start: 0, window: Vec::new(), at: 0 }
    }

    /// Without the blanks at its end.
    pub(super) fn next(&mut self) -> io::Result<Option<Cow<'_, str>>> {
        let needed = self.input.len().min(self.at + MAX_LINE_LEN as u64);
        if self.at < self.start || self.start + (self.window.len() as u64) < needed {
            (self.window, self.start) = (self.input.read_vec(self.at, WINDOW_LEN)?, self.at);
        }
        let rest = &self.window[(self.at - self.start) as usize..];
        let rest = &rest[..rest.len().min(MAX_LINE_LEN)];
        let len = memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
        self.at += len as u64;
        let line = rest[..len].trim_ascii_end();
        Ok((len > 0).then(|| String::from_utf8_lossy(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line))))
    }
}

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
