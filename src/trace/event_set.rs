//! A set of events as a bitmap, with counts that let a table jump to its millionth row at once.

use std::ops::Range;

use super::EventId;

const WORDS_PER_BLOCK: usize = 4;

/// Grows from the front, so the rows of a slow filter can be shown as they are found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct EventSet {
    /// Event `n` is bit `n % 64` of word `n / 64`. Events past the last word are not in the set.
    words: Vec<u64>,
    members_before_block: Vec<u32>,
    len: usize,
}

impl EventSet {
    /// Events `0..count`.
    pub(crate) fn all(count: usize) -> Self {
        let mut words = vec![u64::MAX; count / 64];
        words.push((1 << (count % 64)) - 1);
        Self::from_words(words)
    }

    fn from_words(words: Vec<u64>) -> Self {
        let mut set = Self { words, ..Self::default() };
        set.count_from(0);
        set
    }

    /// Decides the next 64 events for each word.
    pub(crate) fn extend_words(&mut self, words: &[u64]) {
        self.words.extend_from_slice(words);
        self.count_from(self.words.len() - words.len());
    }

    fn count_from(&mut self, first_new_word: usize) {
        let block = first_new_word / WORDS_PER_BLOCK;
        let mut len = self.members_before_block.get(block).map_or(self.len, |&before| before as usize);
        self.members_before_block.truncate(block);
        let (whole, rest) = self.words[block * WORDS_PER_BLOCK..].as_chunks::<WORDS_PER_BLOCK>();
        let count = |words: &[u64]| words.iter().map(|word| word.count_ones() as usize).sum::<usize>();
        let counts = whole.iter().map(|words| count(words)).chain((!rest.is_empty()).then(|| count(rest)));
        self.members_before_block.extend(counts.map(|members| {
            len += members;
            (len - members) as u32
        }));
        self.len = len;
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        Self::from_words(self.words.iter().zip(&other.words).map(|(own, other)| own & other).collect())
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub(crate) fn contains(&self, event: EventId) -> bool {
        self.words.get(event.index() / 64).is_some_and(|word| word >> (event.index() % 64) & 1 == 1)
    }

    /// How many members have an index below `index`.
    pub(crate) fn rank(&self, index: usize) -> usize {
        let Some(word) = self.words.get(index / 64) else { return self.len };
        let block = index / 64 / WORDS_PER_BLOCK;
        let whole = &self.words[block * WORDS_PER_BLOCK..index / 64];
        let part = word & ((1 << (index % 64)) - 1);
        let in_block = whole.iter().map(|word| word.count_ones()).sum::<u32>() + part.count_ones();
        (self.members_before_block[block] + in_block) as usize
    }

    /// The member that has `rank` members before it.
    pub(crate) fn nth(&self, rank: usize) -> Option<EventId> {
        if rank >= self.len {
            return None;
        }
        let block = self.members_before_block.partition_point(|&before| before as usize <= rank) - 1;
        let skip = rank - self.members_before_block[block] as usize;
        self.iter_in(block * WORDS_PER_BLOCK * 64..usize::MAX).nth(skip)
    }

    /// At most so many, evenly spread.
    pub(crate) fn sample(&self, most: usize) -> Vec<EventId> {
        (0..self.len()).step_by(self.len().div_ceil(most).max(1)).filter_map(|rank| self.nth(rank)).collect()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = EventId> + '_ {
        self.iter_in(0..usize::MAX)
    }

    /// The members whose index is in `range`.
    pub(crate) fn iter_in(&self, range: Range<usize>) -> impl Iterator<Item = EventId> + '_ {
        let words = range.start / 64..range.end.div_ceil(64).min(self.words.len());
        words
            .flat_map(|at| {
                let rest = |word: &u64| Some(word & (word - 1)).filter(|&word| word != 0);
                std::iter::successors(Some(self.words[at]).filter(|&word| word != 0), rest)
                    .map(move |word| at * 64 + word.trailing_zeros() as usize)
            })
            .filter(move |index| range.contains(index))
            .map(EventId::new)
    }
}

/// Takes members in any order.
#[derive(Default)]
pub(crate) struct EventSetBuilder(Vec<u64>);

impl EventSetBuilder {
    #[inline]
    pub(crate) fn insert(&mut self, event: EventId) {
        let word = event.index() / 64;
        if word >= self.0.len() {
            self.0.resize(word + 1, 0);
        }
        self.0[word] |= 1 << (event.index() % 64);
    }

    pub(crate) fn finish(self) -> EventSet {
        EventSet::from_words(self.0)
    }
}

impl FromIterator<EventId> for EventSet {
    fn from_iter<I: IntoIterator<Item = EventId>>(events: I) -> Self {
        let mut builder = EventSetBuilder::default();
        events.into_iter().for_each(|event| builder.insert(event));
        builder.finish()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;

    proptest! {
        #![proptest_config(seeded(64))]
        #[test]
        fn rank_and_nth_agree_with_a_list(members in prop::collection::btree_set(0usize..5000, 0..200)) {
            let list: Vec<EventId> = members.iter().copied().map(EventId::new).collect();
            let set: EventSet = list.iter().copied().collect();
            prop_assert_eq!(&set.iter().collect::<Vec<_>>(), &list);
            for (rank, &event) in list.iter().enumerate() {
                prop_assert_eq!(set.nth(rank), Some(event));
                prop_assert_eq!((set.rank(event.index()), set.rank(event.index() + 1)), (rank, rank + 1));
            }
            prop_assert_eq!(set.nth(list.len()), None);
            let mut grown = EventSet::default();
            set.words.chunks(list.len() % 9 + 1).for_each(|words| grown.extend_words(words));
            prop_assert_eq!(grown, set);
        }
    }
}
