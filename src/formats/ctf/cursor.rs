//! Checked reads at any bit of a piece of a packet.

use crate::support::units;

/// How many array items of no size one event may have.
pub(super) const MAX_EMPTY_ITEMS: u32 = 1_000;
/// How much memory the fields of one event may take when decoded.
pub(super) const MAX_DECODED_LEN: usize = 256 << 20;
pub(super) const MAX_EVENT_LEN: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
    #[error("a field runs past the end of its packet")]
    Short,
    #[error("a variant has no option for its selector's value")]
    NoChoice,
    #[error("a variable-length integer has more than the limit of 64 bits")]
    LongNumber,
    #[error("arrays have more than the limit of {MAX_EMPTY_ITEMS} items of no size")]
    EmptyItems,
    #[error("the fields take more than the limit of {}", units::bytes(MAX_DECODED_LEN as u64))]
    TooManyFields,
    #[error("an event is longer than the limit of {}", units::bytes(MAX_EVENT_LEN as u64))]
    LongEvent,
    #[error("an event has no length")]
    EmptyEvent,
    #[error("an event has an id that no one class of the metadata has")]
    UnknownEvent,
    #[error("there are zeros where events should be")]
    Zeros,
    #[error("a packet does not start with the magic number")]
    NoMagic,
    #[error("a packet has a stream id that the metadata does not declare")]
    UnknownStream,
    #[error("a packet has impossible sizes")]
    WrongSize,
}

/// Positions are in bits from the start of `bytes`.
pub(super) struct Cursor<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) position: u64,
    end: u64,
    /// Where the packet starts, which alignment counts from. It wraps if that is before `bytes`.
    origin: u64,
}

impl<'a> Cursor<'a> {
    /// `bytes` lie at byte `offset` of their file; the other places are in bits of that file.
    pub(super) fn new(bytes: &'a [u8], offset: u64, packet: u64, position: u64, end: u64) -> Self {
        let start = offset * 8;
        let end = end.saturating_sub(start).min(bytes.len() as u64 * 8);
        Self { bytes, position: position - start, end, origin: packet.wrapping_sub(start) }
    }

    #[inline]
    pub(super) fn align(&mut self, alignment: u64) {
        self.position += self.origin.wrapping_sub(self.position) & (alignment - 1);
    }

    #[inline]
    pub(super) fn skip(&mut self, bits: u64) -> Result<(), Fault> {
        self.position =
            self.position.checked_add(bits).filter(|&after| after <= self.end).ok_or(Fault::Short)?;
        Ok(())
    }

    /// From 1 to 64 bits.
    #[inline(always)]
    pub(super) fn unsigned(&mut self, bits: u64, is_big_endian: bool) -> Result<u64, Fault> {
        let (first, shift) = ((self.position / 8) as usize, self.position % 8);
        self.skip(bits)?;
        let rest = &self.bytes[first..];
        if let (Some(&word), false, ..=64) = (rest.first_chunk(), is_big_endian, shift + bits) {
            return Ok(u64::from_le_bytes(word) >> shift & u64::MAX >> (64 - bits));
        }
        // 64 bits that start within a byte touch nine.
        let word = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        let top = if is_big_endian {
            (u128::from_be_bytes(word) << shift >> 64) as u64
        } else {
            ((u128::from_le_bytes(word) >> shift) as u64) << (64 - bits)
        };
        Ok(top >> (64 - bits))
    }

    /// The value and its number of bits.
    pub(super) fn leb128(&mut self) -> Result<(u64, u64), Fault> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.unsigned(8, false)?;
            value |= (byte & 0x7f) << shift;
            if shift == 63 && !matches!(byte, 0 | 1 | 0x7f) {
                break;
            } else if byte < 0x80 {
                return Ok((value, (shift + 7).min(64)));
            }
        }
        Err(Fault::LongNumber)
    }

    /// The position must be at a whole byte, as for `terminated`.
    #[inline]
    pub(super) fn take(&mut self, len: u64) -> Result<&'a [u8], Fault> {
        let first = (self.position / 8) as usize;
        self.skip(len.saturating_mul(8))?;
        Ok(&self.bytes[first..][..len as usize])
    }

    /// Up to and with the first code unit that is zero.
    #[inline]
    pub(super) fn terminated(&mut self, unit: usize) -> Result<&'a [u8], Fault> {
        let rest =
            self.bytes.get((self.position / 8) as usize..(self.end / 8) as usize).ok_or(Fault::Short)?;
        self.take((text_len(rest, unit) + unit) as u64)
    }
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; 16] {
    std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0))
}

/// The number of bytes before the first code unit that is zero.
#[inline]
pub(super) fn text_len(bytes: &[u8], unit: usize) -> usize {
    match unit {
        1 => memchr::memchr(0, bytes).unwrap_or(bytes.len()),
        _ => bytes.chunks_exact(unit).take_while(|code| code.iter().any(|&byte| byte != 0)).count() * unit,
    }
}
