//! Finds where JSON values begin and end, and builds nothing.
//!
//! It takes JSON as writers leave it: comments, trailing commas, raw control bytes in strings, and
//! any bare word as a value (`NaN`, `-nan(ind)`). Structure is checked, so that damage is noticed.

use memchr::{memchr, memchr3, memmem};

use super::raw::Raw;

/// How deep arrays and objects may nest within one event.
pub(super) const MAX_DEPTH: usize = 256;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// The bytes ran out.
    Cut,
    Malformed,
    TooDeep,
    /// More bytes are needed than a `Window` will hold.
    TooLarge,
    /// What was taken for an event has a `traceEvents` member.
    Envelope,
}

pub(super) struct Scanner<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) at: usize,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// Moves to the next byte that is not blank or in a comment.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Result<u8, Fault> {
        loop {
            match *self.bytes.get(self.at).ok_or(Fault::Cut)? {
                byte @ (b'!'..=b'.' | b'0'..=b'~') => return Ok(byte),
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte if !self.skip_comment_or_mark()? => return Ok(byte),
                _ => {}
            }
        }
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Result<u8, Fault> {
        self.peek().inspect(|_| self.at += 1)
    }

    /// As `peek`, but past commas too.
    #[inline]
    pub(super) fn peek_item(&mut self) -> Result<u8, Fault> {
        while self.peek()? == b',' {
            self.at += 1;
        }
        self.peek()
    }

    /// A member's name, still escaped, and its colon.
    #[inline(always)]
    pub(super) fn key(&mut self) -> Result<&'a [u8], Fault> {
        self.expect(b'"')?;
        let start = self.at;
        self.finish_string()?;
        let key = &self.bytes[start..self.at - 1];
        self.expect(b':')?;
        Ok(key)
    }

    /// `depth` is the number of arrays and objects around it.
    #[inline(always)]
    pub(super) fn value(&mut self, depth: usize) -> Result<Raw<'a>, Fault> {
        let first = self.peek()?;
        let start = self.at;
        match first {
            b'"' => {
                self.at += 1;
                self.finish_string()?;
            }
            b'{' | b'[' => self.skip_nested(first, depth + 1)?,
            _ => self.skip_word()?,
        }
        Ok(Raw(&self.bytes[start..self.at]))
    }

    /// Goes through an object. `member` gets each key, and must take its value.
    #[inline(always)]
    pub(super) fn object(
        &mut self,
        mut member: impl FnMut(&mut Self, &'a [u8]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.expect(b'{')?;
        while self.peek()? != b'}' {
            let key = self.key()?;
            member(self, key)?;
            self.skip_comma_unless(b'}')?;
        }
        self.at += 1;
        Ok(())
    }

    /// Goes through an array. `item` must take each value.
    #[inline(always)]
    pub(super) fn array(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.expect(b'[')?;
        while self.peek()? != b']' {
            item(self)?;
            self.skip_comma_unless(b']')?;
        }
        self.at += 1;
        Ok(())
    }

    /// Moves past the closing quote. If the bytes run out, it can go on from where it stopped.
    #[inline(always)]
    pub(super) fn finish_string(&mut self) -> Result<(), Fault> {
        loop {
            let rest = &self.bytes[self.at..];
            self.at += plain_len(rest);
            match self.bytes[self.at..] {
                [b'"', ..] => break,
                [b'\\', 1..=255, ..] => self.at += 2,
                // A block of zeros would otherwise join the halves of two events.
                [0, ..] | [b'\\', 0, ..] => return Err(Fault::Malformed),
                _ => return Err(Fault::Cut),
            }
        }
        self.at += 1;
        Ok(())
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Result<(), Fault> {
        if self.bytes.get(self.at) != Some(&byte) && self.peek()? != byte {
            return Err(Fault::Malformed);
        }
        self.at += 1;
        Ok(())
    }

    #[inline(always)]
    fn skip_comma_unless(&mut self, closer: u8) -> Result<(), Fault> {
        match self.peek()? {
            b',' => self.at += 1,
            byte if byte == closer => {}
            _ => return Err(Fault::Malformed),
        }
        Ok(())
    }

    fn skip_nested(&mut self, opener: u8, depth: usize) -> Result<(), Fault> {
        match opener {
            _ if depth > MAX_DEPTH => Err(Fault::TooDeep),
            b'{' => self.object(|scanner, _| scanner.value(depth).map(drop)),
            _ => self.array(|scanner| scanner.value(depth).map(drop)),
        }
    }

    #[inline(always)]
    fn skip_word(&mut self) -> Result<(), Fault> {
        let rest = &self.bytes[self.at..];
        let len = rest.iter().position(|&byte| !IN_WORD[usize::from(byte)]).ok_or(Fault::Cut)?;
        self.at += len;
        if len == 0 { Err(Fault::Malformed) } else { Ok(()) }
    }

    /// Joined files have a byte order mark at the start of each.
    #[cold]
    fn skip_comment_or_mark(&mut self) -> Result<bool, Fault> {
        let rest = &self.bytes[self.at..];
        self.at += match rest {
            [b'/', b'/', ..] => memchr(b'\n', rest).unwrap_or(rest.len()),
            [b'/', b'*', inside @ ..] => memmem::find(inside, b"*/").ok_or(Fault::Cut)? + 4,
            _ if rest.starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK.len(),
            _ if rest == b"/" || BYTE_ORDER_MARK.starts_with(rest) => return Err(Fault::Cut),
            _ => return Ok(false),
        };
        Ok(true)
    }
}

const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.' | b'#' | b'(' | b')');
        byte += 1;
    }
    table
};

/// The number of bytes before a quote, a backslash or a zero. Most strings are too short to repay
/// a call to `memchr3`, so their start is tested eight bytes at a time.
#[inline(always)]
fn plain_len(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    const SHORT: usize = 48;
    // Sets the top bit of the first zero byte, and perhaps of later bytes.
    let zeros = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7);
    let mut len = 0;
    while len < SHORT
        && let Some(word) = bytes[len..].first_chunk()
    {
        let word = u64::from_le_bytes(*word);
        let equal = |byte: u8| zeros(word ^ (ONES * u64::from(byte)));
        let found = equal(b'"') | equal(b'\\') | zeros(word);
        if found != 0 {
            return len + found.trailing_zeros() as usize / 8;
        }
        len += 8;
    }
    memchr3(b'"', b'\\', 0, &bytes[len..]).map_or(bytes.len(), |more| len + more)
}
