//! Cuts a file into chunks of whole packets, and finds the packets again after damage.
//!
//! A file is nothing but `0a`, a length and a packet, over and over. With no magic number to look
//! for, a place counts as a packet's start if a run of well-formed packets follows from it.

use std::io;
use std::ops::Range;

use super::packet::field;
use super::wire::{MAX_HEADER_LEN, varint};
use crate::import::Input;

/// Payloads are read back a chunk at a time, so chunks are small.
pub(super) const CHUNK_LEN: u64 = 128 << 10;
/// The most that Perfetto's own writers can put in a message.
pub(super) const MAX_PACKET_LEN: u64 = 256_000_000;
pub(super) const PACKET_TAG: u8 = 0x0a;
/// A longer packet is checked before its length is trusted: a wrong one could swallow much.
const TRUSTED_LEN: u64 = 512;
const RUN_LEN: usize = 3;
/// Real packets have about ten fields. A bound keeps the search for a run linear.
const MOST_FIELDS: usize = 64;

pub(super) enum Piece {
    Packets(Range<u64>),
    Skipped(Range<u64>, Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    Damaged,
    CutShort,
    TooLong,
}

enum Verdict {
    /// A packet, and where it ends.
    Whole(u64),
    /// Well-formed, but with no field that shows it to be a packet.
    Unfamiliar,
    /// A packet as far as the input goes.
    Cut,
    NoPacket,
}

/// JSON can start with `0a` too, which is a newline, but has no other control characters.
pub(super) fn sniff(head: &[u8]) -> bool {
    let is_binary = head.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
        || str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
    if head.first() != Some(&PACKET_TAG) || !is_binary {
        return false;
    }
    let input = Input::memory(head.to_vec());
    let mut cutter = Cutter::new(&input);
    matches!(cutter.judge(0), Ok(Verdict::Whole(_) | Verdict::Cut))
        || cutter.find_run(0).is_ok_and(|start| start < input.len())
}

pub(super) struct Cutter<'a> {
    input: &'a Input,
    next: u64,
    window: Vec<u8>,
    window_start: u64,
    scratch: Vec<u8>,
}

impl Iterator for Cutter<'_> {
    type Item = io::Result<Piece>;

    fn next(&mut self) -> Option<Self::Item> {
        (self.next < self.input.len()).then(|| self.cut())
    }
}

impl<'a> Cutter<'a> {
    pub(super) fn new(input: &'a Input) -> Self {
        Self { input, next: 0, window: Vec::new(), window_start: 0, scratch: Vec::new() }
    }

    fn cut(&mut self) -> io::Result<Piece> {
        let (start, len) = (self.next, self.input.len());
        self.slide_to(start)?;
        let (mut last, mut end) = (start, start);
        while end < len {
            match self.end_of_packet(end)? {
                Some(_) if end - start >= CHUNK_LEN => break,
                Some(next) => (last, end) = (end, next),
                // The damage may have begun in the packet before, whose length is then worthless.
                None => {
                    if !self.is_well_formed(last)? {
                        end = last;
                    }
                    break;
                }
            }
        }
        if end > start {
            self.next = end;
            return Ok(Piece::Packets(start..end));
        }
        self.next = self.find_run(start + 1)?;
        let fault = match self.frame(start)? {
            Some(body) if body.end <= len && body.end - body.start > MAX_PACKET_LEN => Fault::TooLong,
            Some(body) if body.end > len && self.next == len => Fault::CutShort,
            None if self.peek(start)?.len() < 5 => Fault::CutShort,
            _ => Fault::Damaged,
        };
        Ok(Piece::Skipped(start..self.next, fault))
    }

    #[inline]
    fn end_of_packet(&mut self, offset: u64) -> io::Result<Option<u64>> {
        let Some(body) = self.frame(offset)?.filter(|body| body.end <= self.input.len()) else {
            return Ok(None);
        };
        Ok((body.end - body.start <= TRUSTED_LEN || self.is_well_formed(offset)?).then_some(body.end))
    }

    fn is_well_formed(&mut self, offset: u64) -> io::Result<bool> {
        Ok(matches!(self.judge(offset)?, Verdict::Whole(_) | Verdict::Unfamiliar))
    }

    /// Where the body of a packet at `offset` says it is.
    #[inline]
    fn frame(&mut self, offset: u64) -> io::Result<Option<Range<u64>>> {
        let header = self.peek(offset)?;
        let Some((&PACKET_TAG, mut rest)) = header.split_first() else { return Ok(None) };
        let len = varint(&mut rest);
        let start = offset + (header.len() - rest.len()) as u64;
        Ok(len.map(|len| start..start.saturating_add(len)))
    }

    /// Looks at the packet's own fields, and not into them.
    fn judge(&mut self, offset: u64) -> io::Result<Verdict> {
        let Some(body) = self.frame(offset)?.filter(|body| body.end - body.start <= MAX_PACKET_LEN) else {
            return Ok(Verdict::NoPacket);
        };
        let (mut at, mut is_familiar) = (body.start, false);
        for _ in 0..MOST_FIELDS {
            if at >= body.end.min(self.input.len()) {
                break;
            }
            let header = self.peek(at)?;
            let Some((number, len)) = measure_field(header) else {
                let is_cut = header.len() < MAX_HEADER_LEN && body.end > self.input.len();
                return Ok(if is_cut && is_familiar { Verdict::Cut } else { Verdict::NoPacket });
            };
            is_familiar |= field::is_usual(number);
            at = at.saturating_add(len);
        }
        let is_cut = body.end > self.input.len();
        Ok(match is_familiar {
            true if is_cut && at <= body.end => Verdict::Cut,
            _ if is_cut || at != body.end => Verdict::NoPacket,
            true => Verdict::Whole(at),
            false => Verdict::Unfamiliar,
        })
    }

    /// The first start of a run at or after `from`, else the end of the input.
    fn find_run(&mut self, mut from: u64) -> io::Result<u64> {
        while from < self.input.len() {
            self.slide_to(from)?;
            let ahead = &self.window[(from - self.window_start) as usize..];
            let Some(found) = memchr::memchr(PACKET_TAG, ahead) else {
                from += ahead.len() as u64;
                continue;
            };
            from += found as u64;
            if self.starts_run(from)? {
                return Ok(from);
            }
            from += 1;
        }
        Ok(self.input.len())
    }

    fn starts_run(&mut self, mut offset: u64) -> io::Result<bool> {
        for whole in 0..RUN_LEN {
            match self.judge(offset)? {
                Verdict::Whole(end) if end == self.input.len() => break,
                Verdict::Whole(end) => offset = end,
                Verdict::Cut => return Ok(whole > 0),
                Verdict::Unfamiliar | Verdict::NoPacket => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Makes the window hold a chunk's length from `offset`, or all that is left.
    fn slide_to(&mut self, offset: u64) -> io::Result<()> {
        let wanted_end = self.input.len().min(offset + CHUNK_LEN);
        if offset < self.window_start || self.window_start + (self.window.len() as u64) < wanted_end {
            self.input.read_into(offset, 4 * CHUNK_LEN as usize, &mut self.window)?;
            self.window_start = offset;
        }
        Ok(())
    }

    /// Enough bytes at `offset` for a field's header; fewer at the end of the input.
    #[inline]
    fn peek(&mut self, offset: u64) -> io::Result<&[u8]> {
        let at = offset.checked_sub(self.window_start).and_then(|at| usize::try_from(at).ok());
        match at.and_then(|at| self.window.get(at..)?.get(..MAX_HEADER_LEN)) {
            Some(bytes) => Ok(bytes),
            None => self.input.read(offset, MAX_HEADER_LEN, &mut self.scratch),
        }
    }
}

/// The number and whole length of the field that `header` starts, if a packet can have it.
fn measure_field(header: &[u8]) -> Option<(u32, u64)> {
    let mut rest = header;
    let tag = u32::try_from(varint(&mut rest)?).ok()?;
    let (number, value) = (tag >> 3, varint(&mut rest)?);
    let contents = match tag & 7 {
        0 if number > 0 && !field::is_message(number) => 0,
        2 if number > 0 && !field::is_number(number) => value,
        _ => return None,
    };
    Some((number, contents.saturating_add((header.len() - rest.len()) as u64)))
}
