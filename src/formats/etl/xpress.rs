//! Plain LZ77 Xpress (MS-XCA), which compressed buffers use.
//!
//! Words of 32 flags, read from the top, say whether a literal byte or a match comes next. Copies
//! are short, so each is made as whole blocks that may overshoot; the next copy writes over the excess.

use super::bytes::Cursor;

const BLOCK: usize = 32;

pub(super) struct Expanded<'a> {
    /// Fewer bytes than were asked for if the stream is cut or corrupt.
    pub(super) bytes: &'a [u8],
    /// The length of the input that was left over.
    pub(super) unread: usize,
}

/// Expands up to `len` bytes. `scratch` is only grown, so keep it for the next call.
pub(super) fn expand<'a>(input: &[u8], len: usize, scratch: &'a mut Vec<u8>) -> Expanded<'a> {
    scratch.resize(scratch.len().max(len + BLOCK), 0);
    let mut stream = Stream { input: Cursor(input), spare_nibble: None, written: 0 };
    stream.expand(&mut scratch[..len + BLOCK], len);
    Expanded { bytes: &scratch[..stream.written.min(len)], unread: stream.input.0.len() }
}

struct Stream<'a> {
    input: Cursor<'a>,
    /// Two matches share a byte for their lengths.
    spare_nibble: Option<u8>,
    written: usize,
}

impl Stream<'_> {
    /// Gives `None` where the stream ends early or makes no sense.
    #[inline]
    fn expand(&mut self, out: &mut [u8], len: usize) -> Option<()> {
        while self.written < len {
            // A one after the 32 flags marks their end.
            let mut flags = u64::from(self.input.u32()?) << 32 | 1 << 31;
            loop {
                let literals = flags.leading_zeros() as usize;
                self.copy_literals(out, literals.min(len - self.written))?;
                flags <<= literals + 1;
                if flags == 0 || self.written == len {
                    break;
                }
                let token = usize::from(self.input.u16()?);
                let count = self.match_len(token & 7)?.min(len - self.written);
                copy_match(out, self.written.checked_sub((token >> 3) + 1)?, self.written, count);
                self.written += count;
            }
        }
        Some(())
    }

    #[inline]
    fn copy_literals(&mut self, out: &mut [u8], count: usize) -> Option<()> {
        match self.input.0.first_chunk::<BLOCK>() {
            Some(&block) => put_block(out, self.written, block),
            None => out[self.written..][..self.input.0.len()].copy_from_slice(self.input.0),
        }
        self.written += count.min(self.input.0.len());
        self.input.take(count).map(drop)
    }

    #[inline]
    fn match_len(&mut self, in_token: usize) -> Option<usize> {
        if in_token < 7 {
            return Some(in_token + 3);
        }
        let nibble = match self.spare_nibble.take() {
            Some(nibble) => nibble,
            None => {
                let byte = self.input.u8()?;
                self.spare_nibble = Some(byte >> 4);
                byte & 15
            }
        };
        if nibble < 15 {
            return Some(usize::from(nibble) + 7 + 3);
        }
        let less_three = match self.input.u8()? {
            255 => match self.input.u16()? {
                0 => self.input.u32()? as usize,
                len => len.into(),
            },
            byte => usize::from(byte) + 15 + 7,
        };
        Some(less_three.saturating_add(3))
    }
}

/// The ranges may overlap, and then the copy repeats its own output.
#[inline]
fn copy_match(out: &mut [u8], from: usize, to: usize, count: usize) {
    if to - from >= count.min(BLOCK) {
        let mut done = 0;
        while done < count {
            let Some(&block) = out[from + done..].first_chunk::<BLOCK>() else { return };
            put_block(out, to + done, block);
            done += BLOCK;
        }
    } else {
        for offset in 0..count {
            out[to + offset] = out[from + offset];
        }
    }
}

/// The output always has room for a block after its end.
#[inline(always)]
fn put_block(out: &mut [u8], at: usize, block: [u8; BLOCK]) {
    if let Some(room) = out[at..].first_chunk_mut() {
        *room = block;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::demo::etl::testing::xpress;
    use crate::support::fuzz::fuzz;
    use crate::support::testing::seeded;

    #[test]
    fn a_match_repeats_its_own_output() {
        // Three literals, then 297 bytes from three back, with the length in its 16-bit form.
        let packed = [0xff, 0xff, 0xff, 0x1f, b'a', b'b', b'c', 0x17, 0x00, 0x0f, 0xff, 0x26, 0x01];
        assert_eq!(expand(&packed, 300, &mut Vec::new()).bytes, b"abc".repeat(100));
    }

    #[test]
    fn the_longest_matches_have_a_32_bit_length() {
        let plain = vec![7; 70_000];
        assert_eq!(expand(&xpress(&plain), plain.len(), &mut Vec::new()).bytes, plain);
    }

    #[test]
    fn a_match_from_before_the_start_ends_the_stream() {
        assert_eq!(expand(&[0, 0, 0, 0x40, b'a', 0x08, 0x00], 9, &mut Vec::new()).bytes, b"a");
    }

    proptest! {
        #![proptest_config(seeded(200))]
        #[test]
        fn a_stream_gives_its_input_and_a_cut_one_the_start_of_it(
            runs in prop::collection::vec((prop::collection::vec(0u8..12, 1..50), 1usize..12), 0..12),
            cut in any::<prop::sample::Index>(),
        ) {
            let plain: Vec<u8> = runs.iter().flat_map(|(bytes, times)| bytes.repeat(*times)).collect();
            let (packed, mut scratch) = (xpress(&plain), vec![0xaa; 100]);
            prop_assert_eq!(expand(&packed, plain.len(), &mut scratch).bytes, &plain);
            let start = &packed[..cut.index(packed.len())];
            prop_assert!(plain.starts_with(expand(start, plain.len(), &mut Vec::new()).bytes));
        }
    }

    #[test]
    fn fuzz_xpress() {
        let samples = [xpress(&include_bytes!("xpress.rs")[..1500]), xpress(&b"ab".repeat(900))];
        let mut scratch = Vec::new();
        fuzz("xpress", &samples, &[], |packed| {
            assert!(expand(packed, 1500, &mut scratch).bytes.len() <= 1500)
        });
    }
}
