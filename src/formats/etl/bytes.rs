//! Checked little-endian reads, and the two kinds of text that Windows writes.

use uuid::Uuid;

#[inline]
pub(super) fn array_at<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

#[inline]
pub(super) fn u16_at(bytes: &[u8], at: usize) -> Option<u16> {
    array_at(bytes, at).map(u16::from_le_bytes)
}

#[inline]
pub(super) fn u32_at(bytes: &[u8], at: usize) -> Option<u32> {
    array_at(bytes, at).map(u32::from_le_bytes)
}

#[inline]
pub(super) fn u64_at(bytes: &[u8], at: usize) -> Option<u64> {
    array_at(bytes, at).map(u64::from_le_bytes)
}

#[inline]
pub(super) fn i64_at(bytes: &[u8], at: usize) -> Option<i64> {
    array_at(bytes, at).map(i64::from_le_bytes)
}

pub(super) fn guid_at(bytes: &[u8], at: usize) -> Option<Uuid> {
    array_at(bytes, at).map(Uuid::from_bytes_le)
}

/// The unread part of some bytes. A read that fails takes nothing.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub(super) &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub(super) fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    pub(super) fn take_rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.0)
    }

    #[inline]
    pub(super) fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        array_at(self.take(N)?, 0)
    }

    #[inline]
    pub(super) fn u8(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline]
    pub(super) fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub(super) fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// An unsigned integer of 1, 2, 4 or 8 bytes.
    #[inline]
    pub(super) fn uint(&mut self, size: usize) -> Option<u64> {
        match size {
            1 => self.u8().map(u64::from),
            2 => self.u16().map(u64::from),
            4 => self.u32().map(u64::from),
            _ => self.array().map(u64::from_le_bytes),
        }
    }

    /// Takes text and the zero that ends it.
    #[inline]
    pub(super) fn terminated(&mut self, encoding: Encoding) -> Option<&'a [u8]> {
        let len = encoding.terminator(self.0)?;
        self.take(len + encoding.unit()).map(|text| &text[..len])
    }

    pub(super) fn string(&mut self, encoding: Encoding) -> Option<String> {
        self.terminated(encoding).map(|text| encoding.decode(text))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    /// UTF-8 where it is valid. A trace does not record its code page, so else Windows-1252.
    Narrow,
    Utf16,
}

impl Encoding {
    pub(super) const fn unit(self) -> usize {
        match self {
            Self::Narrow => 1,
            Self::Utf16 => 2,
        }
    }

    /// The offset of the first zero unit.
    #[inline]
    pub(super) fn terminator(self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Narrow => memchr::memchr(0, bytes),
            Self::Utf16 => bytes.as_chunks().0.iter().position(|unit| *unit == [0, 0]).map(|at| at * 2),
        }
    }

    pub(super) fn decode(self, bytes: &[u8]) -> String {
        let mut text = String::new();
        self.append(bytes, &mut text);
        text
    }

    pub(super) fn append(self, bytes: &[u8], out: &mut String) {
        match self {
            Self::Utf16 => append_utf16(bytes.as_chunks().0, out),
            Self::Narrow => match str::from_utf8(bytes) {
                Ok(text) => out.push_str(text),
                Err(_) => out.push_str(&encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0),
            },
        }
    }
}

/// Nearly all text is ASCII, which is narrowed a block at a time in a loop that vectorises.
fn append_utf16(mut units: &[[u8; 2]], out: &mut String) {
    let mut narrowed = [0; 64];
    while !units.is_empty() {
        let block = &units[..units.len().min(narrowed.len())];
        for (byte, unit) in narrowed.iter_mut().zip(block) {
            // Anything else becomes a byte that UTF-8 never has.
            *byte = if u16::from_le_bytes(*unit) < 0x80 { unit[0] } else { 0xff };
        }
        let Ok(ascii) = str::from_utf8(&narrowed[..block.len()]) else { break };
        out.push_str(ascii);
        units = &units[block.len()..];
    }
    let characters = char::decode_utf16(units.iter().map(|unit| u16::from_le_bytes(*unit)));
    out.extend(characters.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf16_survives_a_pair_across_blocks_and_a_lone_surrogate() {
        let text = format!("{}\u{1f680}é", "a".repeat(127));
        let bytes: Vec<u8> = text.encode_utf16().chain([0xd800]).flat_map(u16::to_le_bytes).collect();
        assert_eq!(Encoding::Utf16.decode(&bytes), text + "\u{fffd}");
    }

    #[test]
    fn narrow_text_is_utf8_or_else_western() {
        assert_eq!(Encoding::Narrow.decode("café".as_bytes()), "café");
        assert_eq!(Encoding::Narrow.decode(b"caf\xe9"), "café");
    }
}
