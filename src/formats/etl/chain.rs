//! Follows the chain of buffers through a file, and picks it up again after damage.
//!
//! Nothing but a buffer's own size says where the next one is. So a size is believed only if it leads
//! to another header or to the end of the file; otherwise the next buffer is searched for.

use std::io;
use std::ops::Range;

use foldhash::HashMap;

use super::buffer::{BUFFER_HEADER_LEN, Buffer, MAX_BUFFER_LEN};
use super::record::{MARK_LEN, has_record_mark};
use super::xpress;
use crate::import::Input;

/// Enough for a buffer's header and the mark of its first record, compressed or not.
const PROBE_LEN: usize = BUFFER_HEADER_LEN + 16;
const SEARCH_WINDOW: usize = 16 * 1024;

/// A buffer, and what is wrong between it and the next.
#[derive(Clone, Debug)]
pub(super) struct Link {
    pub(super) number: usize,
    pub(super) buffer: Buffer,
    pub(super) fault: Option<ChainFault>,
    /// It is an earlier buffer over again, byte for byte.
    pub(super) is_repeat: bool,
}

#[derive(Clone, Debug)]
pub(super) enum ChainFault {
    /// The buffer's size was wrong, and has been put right.
    WrongSize,
    /// Bytes that are no buffer follow it.
    Skipped(Range<u64>),
    /// Only zeros follow it, as in a file that was made larger ahead of need.
    Zeros(Range<u64>),
    /// The file ends in this buffer or in the next one's header.
    Cut,
}

pub(super) struct Chain<'a> {
    input: &'a Input,
    /// The size of a plain buffer, and the most that a compressed one holds. It is never less than a
    /// header, so every step moves on.
    usual_size: usize,
    next: Option<Buffer>,
    count: usize,
    /// The offset of the latest buffer of each sequence number, flush time, processor and size.
    seen: HashMap<(i64, i64, u16, usize), u64>,
    scratch: Vec<u8>,
    expanded: Vec<u8>,
}

impl<'a> Chain<'a> {
    pub(super) fn new(input: &'a Input, first: Buffer, declared_size: usize) -> Self {
        let is_sane = (first.filled..=MAX_BUFFER_LEN).contains(&declared_size);
        let usual_size =
            if is_sane { declared_size } else { first.stored.clamp(first.filled, MAX_BUFFER_LEN) };
        let (seen, scratch, expanded) = Default::default();
        Self { input, usual_size, next: Some(first), count: 0, seen, scratch, expanded }
    }

    /// Finds the buffer after this one, and corrects this one's size if need be.
    fn step(&mut self, buffer: &mut Buffer) -> io::Result<Option<ChainFault>> {
        let file_end = self.input.len();
        let least =
            if buffer.is_compressed() { BUFFER_HEADER_LEN } else { buffer.filled.min(self.usual_size) };
        let is_possible = (least..=MAX_BUFFER_LEN).contains(&buffer.stored);
        let (records_end, claimed_end) = (buffer.offset + least as u64, buffer.end());
        if is_possible {
            self.next = self.buffer_at(claimed_end)?;
            // A plain buffer that is larger than usual may have swallowed its neighbour.
            let is_large = !buffer.is_compressed() && buffer.stored > self.usual_size;
            if (self.next.is_some() || claimed_end == file_end)
                && !(is_large
                    && self.search(records_end..claimed_end)?.0.is_some_and(|it| it.offset < claimed_end))
            {
                return Ok(None);
            }
        }
        let (next, last_data) = self.search(records_end..file_end)?;
        self.next = next;
        let next_offset = next.map_or(file_end, |next| next.offset);
        let room = (next_offset - buffer.offset).min(MAX_BUFFER_LEN as u64) as usize;
        Ok(if next_offset == claimed_end {
            None
        } else if next.is_none() && is_possible && file_end < claimed_end + BUFFER_HEADER_LEN as u64 {
            buffer.stored = buffer.stored.min(room);
            Some(ChainFault::Cut)
        } else if next_offset < claimed_end || !is_possible || room == self.usual_size {
            buffer.stored = if buffer.is_compressed() { room } else { room.min(self.usual_size) };
            let rest = buffer.end()..next_offset;
            Some(if rest.is_empty() { ChainFault::WrongSize } else { ChainFault::Skipped(rest) })
        } else if next.is_none() && last_data <= claimed_end {
            Some(ChainFault::Zeros(claimed_end..file_end))
        } else {
            Some(ChainFault::Skipped(claimed_end..next_offset))
        })
    }

    fn is_repeat(&mut self, buffer: &Buffer) -> io::Result<bool> {
        let key = (buffer.sequence, buffer.flushed, buffer.cpu, buffer.stored);
        let earlier = self.seen.insert(key, buffer.offset).filter(|_| buffer.records_len() > 0);
        let Some(earlier) = earlier else { return Ok(false) };
        let own = self.input.read(buffer.offset, buffer.stored, &mut self.scratch)?;
        Ok(own == self.input.read(earlier, buffer.stored, &mut self.expanded)?)
    }

    /// The buffer at a place where one is expected.
    fn buffer_at(&mut self, offset: u64) -> io::Result<Option<Buffer>> {
        let probe = self.input.read(offset, PROBE_LEN, &mut self.scratch)?;
        let is_usual = |buffer: &Buffer| buffer.stored == self.usual_size && buffer.filled <= buffer.stored;
        Ok(Buffer::parse(probe, offset).filter(|buffer| {
            let is_cut_or_empty = probe.len() < PROBE_LEN || buffer.records_len() == 0;
            is_usual(buffer) || is_cut_or_empty || starts_with_record(buffer, probe, &mut self.expanded)
        }))
    }

    /// The first buffer from the start of `range` on, and the end of the last byte before it that is not zero.
    /// Payloads are searched too, so this asks more of a header than `buffer_at` does.
    fn search(&mut self, range: Range<u64>) -> io::Result<(Option<Buffer>, u64)> {
        let mut last_data = range.start;
        for from in range.step_by(SEARCH_WINDOW) {
            let window = self.input.read(from, SEARCH_WINDOW + PROBE_LEN, &mut self.scratch)?;
            if let Some(last) = window.iter().rposition(|&byte| byte != 0) {
                last_data = from + last as u64 + 1;
                for at in 0..SEARCH_WINDOW.min(last) {
                    let probe = &window[at..window.len().min(at + PROBE_LEN)];
                    let found = Buffer::parse(probe, from + at as u64).filter(|buffer| {
                        has_likely_sizes(buffer, self.usual_size)
                            && starts_with_record(buffer, probe, &mut self.expanded)
                    });
                    if found.is_some() {
                        return Ok((found, last_data));
                    }
                }
            }
        }
        Ok((None, last_data))
    }
}

fn has_likely_sizes(buffer: &Buffer, usual_size: usize) -> bool {
    let stored = if buffer.is_compressed() { PROBE_LEN..=2 * usual_size } else { usual_size..=usual_size };
    stored.contains(&buffer.stored) && (PROBE_LEN..=usual_size).contains(&buffer.filled)
}

fn starts_with_record(buffer: &Buffer, probe: &[u8], scratch: &mut Vec<u8>) -> bool {
    let body = &probe[BUFFER_HEADER_LEN..];
    has_record_mark(if buffer.is_compressed() { xpress::expand(body, MARK_LEN, scratch).bytes } else { body })
}

impl Iterator for Chain<'_> {
    type Item = io::Result<Link>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut buffer = self.next.take()?;
        self.count += 1;
        Some(self.step(&mut buffer).and_then(|fault| {
            Ok(Link { number: self.count - 1, buffer, fault, is_repeat: self.is_repeat(&buffer)? })
        }))
    }
}
