//! A file is a chain of buffers, each holding the records of one processor, perhaps compressed.

use std::io;

use super::bytes::{i64_at, u16_at, u32_at};
use super::header::LogFile;
use super::record::{MARK_LEN, has_record_mark};
use super::xpress;
use crate::import::{Input, LocatorPacking};

pub(super) const BUFFER_HEADER_LEN: usize = 72;
/// Windows allows 16 MiB.
pub(super) const MAX_BUFFER_LEN: usize = 64 << 20;
/// How many times its stored size a compressed buffer may expand to. Real ones stay below 50.
pub(super) const MAX_EXPANSION: usize = 1_000;

const FLAGS_LOSS: u16 = 0x02 | 0x04;
const FLAG_WIDE_PROCESSOR: u16 = 0x20;
const FLAG_COMPRESSED: u16 = 0x40;

#[derive(Clone, Copy, Debug)]
pub(super) struct Buffer {
    pub(super) offset: u64,
    /// Its length in the file. This and `filled` include the header.
    pub(super) stored: usize,
    /// The length in use, once expanded.
    pub(super) filled: usize,
    /// When it was written out, in ticks; 0 if not known.
    pub(super) flushed: i64,
    /// Its number in the recording, which need not be its place in the file.
    pub(super) sequence: i64,
    pub(super) cpu: u16,
    flags: u16,
}

/// Memory that one reader reuses for every buffer.
#[derive(Default)]
pub(super) struct Scratch {
    stored: Vec<u8>,
    expanded: Vec<u8>,
}

pub(super) struct Contents<'a> {
    /// As much of the buffer's records as could be had.
    pub(super) records: &'a [u8],
    /// The length of data after them that should not be there.
    pub(super) unread: usize,
}

impl Buffer {
    /// The buffer whose header starts `bytes`, if its sizes are possible.
    #[inline]
    pub(super) fn parse(bytes: &[u8], offset: u64) -> Option<Self> {
        let header = bytes.first_chunk::<BUFFER_HEADER_LEN>()?;
        let flags = u16_at(header, 52)?;
        let buffer = Self {
            offset,
            stored: u32_at(header, 0)? as usize,
            filled: u32_at(header, 48)? as usize,
            flushed: i64_at(header, 16)?,
            sequence: i64_at(header, 24)?,
            cpu: if flags & FLAG_WIDE_PROCESSOR == 0 { header[40].into() } else { u16_at(header, 40)? },
            flags,
        };
        (BUFFER_HEADER_LEN..=MAX_BUFFER_LEN).contains(&buffer.filled).then_some(buffer)
    }

    pub(super) fn is_compressed(&self) -> bool {
        self.flags & FLAG_COMPRESSED != 0
    }

    /// Whether the logger dropped events or buffers before it wrote this one.
    pub(super) fn follows_loss(&self) -> bool {
        self.flags & FLAGS_LOSS != 0
    }

    pub(super) fn end(&self) -> u64 {
        self.offset + self.stored as u64
    }

    /// The length that its records should have.
    pub(super) fn records_len(&self) -> usize {
        self.filled - BUFFER_HEADER_LEN
    }

    pub(super) fn expands_too_far(&self) -> bool {
        self.is_compressed() && self.filled / MAX_EXPANSION > self.stored
    }

    pub(super) fn read<'a>(&self, input: &'a Input, scratch: &'a mut Scratch) -> io::Result<Contents<'a>> {
        let start = self.offset + BUFFER_HEADER_LEN as u64;
        let stored_len = self.stored.saturating_sub(BUFFER_HEADER_LEN);
        if !self.is_compressed() {
            // Padding follows the last record, unless `filled` is wrong.
            let bytes =
                input.read(start, stored_len.min(self.records_len() + MARK_LEN), &mut scratch.stored)?;
            let (records, after) = bytes.split_at(bytes.len().min(self.records_len()));
            let unread = if has_record_mark(after) { stored_len - records.len() } else { 0 };
            return Ok(Contents { records, unread });
        }
        let packed = input.read(start, stored_len, &mut scratch.stored)?;
        let len = self.records_len().min(self.stored.saturating_mul(MAX_EXPANSION));
        let expanded = xpress::expand(packed, len, &mut scratch.expanded);
        Ok(Contents { records: expanded.bytes, unread: expanded.unread })
    }

    /// As `read`, into a vector of their own, which may be `spare`.
    pub(super) fn read_records(&self, input: &Input, spare: Vec<u8>) -> io::Result<Vec<u8>> {
        let mut scratch = Scratch { stored: spare, expanded: Vec::new() };
        let len = self.read(input, &mut scratch)?.records.len();
        let mut records = match input.in_memory() {
            _ if self.is_compressed() => scratch.expanded,
            None => scratch.stored,
            Some(_) => input.read_vec(self.offset + BUFFER_HEADER_LEN as u64, len)?,
        };
        records.truncate(len);
        Ok(records)
    }
}

/// Where a record is: its buffer's number among those of all files, and its offset among that buffer's
/// records. Offsets are multiples of 8, which leaves room for the two flags.
#[derive(Clone, Copy)]
pub(super) struct Locator {
    pub(super) buffer: usize,
    pub(super) offset: usize,
    pub(super) has_activity: bool,
    /// In an extended item.
    pub(super) has_stack: bool,
}

impl Locator {
    /// Up to 8 GB of buffers need only 32 bits.
    pub(super) fn packing(files: &[LogFile]) -> LocatorPacking {
        LocatorPacking::for_offsets_below(
            files.iter().map(|file| file.header.buffer_size).max().unwrap_or(0) / 2,
        )
    }

    #[inline]
    pub(super) fn pack(self, packing: LocatorPacking) -> u64 {
        let flags = u32::from(self.has_stack) << 1 | u32::from(self.has_activity);
        packing.pack(self.buffer, self.offset as u32 / 2 + flags)
    }

    #[inline]
    pub(super) fn unpack(locator: u64, packing: LocatorPacking) -> Self {
        let (buffer, bits) = packing.unpack(locator);
        Self {
            buffer,
            offset: (bits & !3) as usize * 2,
            has_activity: bits & 1 != 0,
            has_stack: bits & 2 != 0,
        }
    }
}
