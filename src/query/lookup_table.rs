//! A boolean for each row of a table, looked up for 64 events at a time.

use std::ops::Index;

const WORD: usize = u64::BITS as usize;

#[derive(Debug)]
pub(super) struct LookupTable {
    by_row: Vec<bool>,
    #[cfg(target_arch = "x86_64")]
    in_registers: Option<avx2::Pages>,
}

impl LookupTable {
    pub(super) fn new(by_row: Vec<bool>) -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            in_registers: avx2::Pages::new(&by_row),
            by_row,
        }
    }

    pub(super) fn into_rows(self) -> Vec<bool> {
        self.by_row
    }

    /// Bit `n` of `words` becomes the answer for `ids[n]`. No branch depends on an answer.
    #[inline]
    pub(super) fn gather<Id: Copy>(&self, ids: &[Id], row: impl Fn(Id) -> usize, words: &mut [u64]) {
        let pack = |ids: &[Id]| ids.iter().rev().fold(0, |bits, &id| bits * 2 + u64::from(self[row(id)]));
        let (whole, rest) = ids.as_chunks::<WORD>();
        if let Some(last) = words.get_mut(whole.len()) {
            *last = pack(rest);
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(pages) = &self.in_registers {
            return pages.gather(whole, row, words);
        }
        for (word, ids) in words.iter_mut().zip(whole) {
            // Eight short chains of additions overlap in the processor, where one long one would not.
            *word = ids.as_chunks::<8>().0.iter().rev().fold(0, |bits, eight| bits << 8 | pack(eight));
        }
    }
}

impl Index<usize> for LookupTable {
    type Output = bool;

    #[inline]
    fn index(&self, row: usize) -> &bool {
        &self.by_row[row]
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::WORD;

    const ROWS_PER_PAGE: usize = 256;
    /// Each page costs a shuffle for every eight events; past this many, plain loads are as fast.
    const MOST_PAGES: usize = 4;

    /// The answers as bits, one register per page, the first row of each lane in its top bit.
    /// Exists only on a processor with AVX2.
    #[derive(Debug)]
    pub(super) struct Pages(Vec<[i32; 8]>);

    impl Pages {
        pub(super) fn new(by_row: &[bool]) -> Option<Self> {
            let count = by_row.len().div_ceil(ROWS_PER_PAGE);
            (count <= MOST_PAGES && is_x86_feature_detected!("avx2")).then(|| {
                let mut pages = vec![[0; 8]; count.next_power_of_two()];
                for (row, &answer) in by_row.iter().enumerate() {
                    pages.as_flattened_mut()[row / 32] |= i32::from(answer) << (31 - row % 32);
                }
                Self(pages)
            })
        }

        #[inline]
        #[allow(unsafe_code)]
        pub(super) fn gather<Id: Copy>(
            &self,
            ids: &[[Id; WORD]],
            row: impl Fn(Id) -> usize,
            words: &mut [u64],
        ) {
            // SAFETY: `new` has found AVX2, and that is all that these calls require.
            unsafe {
                match self.0[..] {
                    [a] => gather([a], ids, row, words),
                    [a, b] => gather([a, b], ids, row, words),
                    ref pages => {
                        gather(std::array::from_fn::<_, MOST_PAGES, _>(|at| pages[at]), ids, row, words)
                    }
                }
            }
        }
    }

    #[target_feature(enable = "avx2")]
    fn gather<const PAGES: usize, Id: Copy>(
        pages: [[i32; 8]; PAGES],
        ids: &[[Id; WORD]],
        row: impl Fn(Id) -> usize,
        words: &mut [u64],
    ) {
        for (word, ids) in words.iter_mut().zip(ids) {
            *word = 0;
            for (at, eight) in ids.as_chunks::<8>().0.iter().enumerate() {
                let rows = register(eight.map(|id| row(id) as i32));
                let lane_numbers = _mm256_srli_epi32::<5>(rows);
                let mut lanes = _mm256_permutevar8x32_epi32(register(pages[0]), lane_numbers);
                for (number, &page) in pages.iter().enumerate().skip(1) {
                    let is_past =
                        _mm256_cmpgt_epi32(rows, _mm256_set1_epi32((number * ROWS_PER_PAGE - 1) as i32));
                    let of_page = _mm256_permutevar8x32_epi32(register(page), lane_numbers);
                    lanes = _mm256_blendv_epi8(lanes, of_page, is_past);
                }
                let on_top = _mm256_sllv_epi32(lanes, _mm256_and_si256(rows, _mm256_set1_epi32(31)));
                *word |= (_mm256_movemask_ps(_mm256_castsi256_ps(on_top)) as u64) << (8 * at);
            }
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn register([a, b, c, d, e, f, g, h]: [i32; 8]) -> __m256i {
        _mm256_setr_epi32(a, b, c, d, e, f, g, h)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bit_is_its_rows_answer_in_tables_of_any_size() {
        let mut random = fastrand::Rng::with_seed(7);
        for rows in [1, 31, 33, 256, 257, 512, 513, 1000, 1024, 1025, 5000] {
            let lookup_table = LookupTable::new((0..rows).map(|_| random.bool()).collect());
            let ids: Vec<usize> = (0..rows).chain((0..200).map(|_| random.usize(..rows))).collect();
            let mut words = vec![u64::MAX; ids.len().div_ceil(WORD)];
            lookup_table.gather(&ids, |id| id, &mut words);
            for (at, &id) in ids.iter().enumerate() {
                assert_eq!(words[at / WORD] >> (at % WORD) & 1 == 1, lookup_table[id], "row {id} of {rows}");
            }
        }
    }
}
