//! Makes a locator of a chunk's number and an offset in it, so that in most files it fits 32 bits.
//!
//! The bits that offsets usually have come lowest, and then the number. What an unusually long chunk's
//! offsets have beyond that comes last, so any pair fits.

#[derive(Clone, Copy, Default)]
pub(crate) struct LocatorPacking {
    usual_bits: u32,
}

impl LocatorPacking {
    pub(crate) const fn for_offsets_below(usual: u32) -> Self {
        Self { usual_bits: u32::BITS - usual.saturating_sub(1).leading_zeros() }
    }

    #[inline]
    pub(crate) fn pack(self, chunk: usize, offset: u32) -> u64 {
        let (offset, usual) = (u64::from(offset), self.usual_mask());
        offset & usual | u64::from(chunk as u32) << self.usual_bits | (offset & !usual) << 32
    }

    #[inline]
    pub(crate) fn unpack(self, locator: u64) -> (usize, u32) {
        let offset = locator & self.usual_mask() | locator >> 32 & !self.usual_mask();
        ((locator >> self.usual_bits) as u32 as usize, offset as u32)
    }

    #[inline]
    fn usual_mask(self) -> u64 {
        (1 << self.usual_bits) - 1
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;

    proptest! {
        #![proptest_config(seeded(500))]
        #[test]
        fn any_pair_comes_back(usual: u32, shift in 0..32u32, chunk: u32, offset: u32) {
            let packing = LocatorPacking::for_offsets_below(usual >> shift);
            prop_assert_eq!(packing.unpack(packing.pack(chunk as usize, offset)), (chunk as usize, offset));
        }
    }

    #[test]
    fn usual_offsets_leave_no_bit_unused() {
        assert_eq!(
            LocatorPacking::for_offsets_below(1 << 15).pack((1 << 17) - 1, (1 << 15) - 1),
            u64::from(u32::MAX)
        );
    }
}
