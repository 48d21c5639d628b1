//! Takes the escapes off text that lies inside a file of another format, a piece at a time.

use std::io::{self, Read};
use std::ops::Range;

use memchr::memmem;

use super::Input;

/// Far longer than a line, so that a piece nearly always holds a place to cut.
const PIECE_LEN: u64 = 1 << 20;

/// Reads a range of an input as `rewrite` changes it.
pub(crate) struct Rewriter<'a, F> {
    input: &'a Input,
    range: Range<u64>,
    line_end: &'a [u8],
    rewrite: F,
    scratch: Vec<u8>,
    rewritten: io::Cursor<Vec<u8>>,
}

impl<'a, F: FnMut(&[u8], &mut Vec<u8>)> Rewriter<'a, F> {
    /// `rewrite` appends what a piece stands for. Pieces are cut after a `line_end`, so never in an escape.
    pub(crate) fn new(input: &'a Input, range: Range<u64>, line_end: &'a [u8], rewrite: F) -> Self {
        let range = range.start..range.end.min(input.len());
        Self { input, range, line_end, rewrite, scratch: Vec::new(), rewritten: io::Cursor::default() }
    }
}

impl<F: FnMut(&[u8], &mut Vec<u8>)> Read for Rewriter<'_, F> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.rewritten.read(into)?;
            if count > 0 || into.is_empty() || self.range.is_empty() {
                return Ok(count);
            }
            let left = self.range.end - self.range.start;
            let mut piece =
                self.input.read(self.range.start, left.min(PIECE_LEN) as usize, &mut self.scratch)?;
            if left > PIECE_LEN
                && let Some(at) = memmem::rfind(piece, self.line_end)
            {
                piece = &piece[..at + self.line_end.len()];
            }
            self.range.start += piece.len() as u64;
            self.rewritten.set_position(0);
            self.rewritten.get_mut().clear();
            (self.rewrite)(piece, self.rewritten.get_mut());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_piece_ends_inside_a_line() {
        let input = Input::memory(b"abcde;".repeat(500_000));
        let (mut pieces, mut text) = (0, Vec::new());
        let mut rewriter = Rewriter::new(&input, 6..u64::MAX, b"e;", |piece, into| {
            pieces += 1;
            into.extend(piece.iter().step_by(6));
        });
        rewriter.read_to_end(&mut text).unwrap();
        assert!(pieces == 3 && text == b"a".repeat(499_999));
    }
}
