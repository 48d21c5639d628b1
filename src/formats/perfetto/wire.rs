//! Reads protocol buffers field by field, with no schema and no allocation.

use std::borrow::Cow;
use std::ops::Range;

/// The most bytes that a tag and a length, or a tag and a number, can take.
pub(super) const MAX_HEADER_LEN: usize = 20;
const MAX_VARINT_LEN: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wire<'a> {
    Varint(u64),
    Fixed64(u64),
    Fixed32(u32),
    Bytes(&'a [u8]),
}

impl<'a> Wire<'a> {
    /// The values of a repeated integer field, packed or not.
    pub(super) fn varints(self) -> impl Iterator<Item = u64> + 'a {
        let (single, mut packed) = self.unpack();
        single.into_iter().chain(std::iter::from_fn(move || varint(&mut packed)))
    }

    /// The values of a repeated `fixed64` or `double` field, packed or not.
    pub(super) fn fixed64s(self) -> impl Iterator<Item = u64> + 'a {
        let (single, packed) = self.unpack();
        single.into_iter().chain(packed.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)))
    }

    fn unpack(self) -> (Option<u64>, &'a [u8]) {
        match self {
            Self::Varint(value) | Self::Fixed64(value) => (Some(value), &[]),
            Self::Fixed32(value) => (Some(value.into()), &[]),
            Self::Bytes(packed) => (None, packed),
        }
    }
}

/// Takes a varint off the front.
#[inline(always)]
pub(super) fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let (&first, rest) = bytes.split_first()?;
    if first < 0x80 {
        *bytes = rest;
        return Some(first.into());
    }
    let mut value = u64::from(first & 0x7f);
    for (index, &byte) in rest.iter().take(MAX_VARINT_LEN - 1).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * (index + 1));
        if byte < 0x80 {
            *bytes = &rest[index + 1..];
            return Some(value);
        }
    }
    None
}

/// Takes a length, and that many bytes, off the front.
#[inline(always)]
pub(super) fn delimited<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = usize::try_from(varint(bytes)?).ok()?;
    bytes.split_off(..len)
}

#[inline(never)]
fn fixed(wire_type: u32, bytes: &[u8]) -> Option<(Wire<'static>, &[u8])> {
    match wire_type {
        1 => bytes.split_first_chunk().map(|(value, rest)| (Wire::Fixed64(u64::from_le_bytes(*value)), rest)),
        5 => bytes.split_first_chunk().map(|(value, rest)| (Wire::Fixed32(u32::from_le_bytes(*value)), rest)),
        _ => None,
    }
}

/// The fields of a message with their numbers. It stops at a fault, which `is_finished` then shows.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Iterator for Reader<'a> {
    type Item = (u32, Wire<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.take_field()
    }
}

impl<'a> Reader<'a> {
    /// As `next`, which is not inlined where it is called through a `&mut`.
    #[inline(always)]
    pub(super) fn take_field(&mut self) -> Option<(u32, Wire<'a>)> {
        let mut rest = self.0;
        let tag = u32::try_from(varint(&mut rest)?).ok().filter(|&tag| tag >= 8)?;
        // Two branches are predicted better than one jump through a table.
        let value = if tag & 7 == 0 {
            Wire::Varint(varint(&mut rest)?)
        } else if tag & 7 == 2 {
            Wire::Bytes(delimited(&mut rest)?)
        } else {
            let (value, after) = fixed(tag & 7, rest)?;
            rest = after;
            value
        };
        self.0 = rest;
        Some((tag >> 3, value))
    }

    pub(super) fn is_finished(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether every field can be read.
    pub(super) fn is_sound(mut self) -> bool {
        while self.take_field().is_some() {}
        self.is_finished()
    }

    pub(super) fn all(self, number: u32) -> impl Iterator<Item = Wire<'a>> {
        self.filter_map(move |(found, value)| (found == number).then_some(value))
    }

    /// Of a field that comes twice the last counts, here and below.
    pub(super) fn uint(self, number: u32) -> Option<u64> {
        self.all(number).filter_map(|value| value.unpack().0).last()
    }

    pub(super) fn int(self, number: u32) -> Option<i64> {
        self.uint(number).map(u64::cast_signed)
    }

    pub(super) fn bytes(self, number: u32) -> Option<&'a [u8]> {
        self.strings(number).last()
    }

    pub(super) fn text(self, number: u32) -> Option<Cow<'a, str>> {
        self.bytes(number).map(String::from_utf8_lossy)
    }

    pub(super) fn strings(self, number: u32) -> impl Iterator<Item = &'a [u8]> {
        self.all(number).filter_map(|value| if let Wire::Bytes(bytes) = value { Some(bytes) } else { None })
    }

    pub(super) fn messages(self, number: u32) -> impl Iterator<Item = Reader<'a>> {
        self.strings(number).map(Reader)
    }

    pub(super) fn varints(self, number: u32) -> impl Iterator<Item = u64> + 'a {
        self.all(number).flat_map(Wire::varints)
    }
}

/// Where some bytes lie in a chunk, for what must not borrow from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Extent {
    pub(super) start: u32,
    end: u32,
}

impl Extent {
    /// `part` is a slice of `chunk`, which is under 4 GB.
    #[inline]
    pub(super) fn of(part: &[u8], chunk: &[u8]) -> Self {
        let start = part.as_ptr().addr() - chunk.as_ptr().addr();
        Self { start: start as u32, end: (start + part.len()) as u32 }
    }

    #[inline]
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub(super) fn reader(self, chunk: &[u8]) -> Reader<'_> {
        Reader(&chunk[self.range()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_may_be_padded_and_numbers_packed() {
        let message = Reader(b"\x0a\x83\x80\x80\x00\x01\x96\x01\x08\x07");
        assert_eq!(message.varints(1).collect::<Vec<_>>(), [1, 150, 7]);
        assert!(message.is_sound());
    }

    #[test]
    fn reading_stops_at_a_fault() {
        let endless = [&b"\x08\x01\x08"[..], &[0xff; 11]].concat();
        for bytes in [&b"\x08\x01\x12\x05ab"[..], b"\x08\x01\x00\x00", b"\x08\x01\x0b", &endless] {
            assert_eq!(Reader(bytes).collect::<Vec<_>>(), [(1, Wire::Varint(1))]);
            assert!(!Reader(bytes).is_sound());
        }
    }
}
