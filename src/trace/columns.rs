//! Events in time order, one column per property: 20 bytes per event, or 24 if locators need 64 bits.

use super::{KindId, Nanos, ThreadId};

/// While a file is imported, kinds and threads are still the format's own numbers.
pub(crate) struct Columns<K = KindId, T = ThreadId> {
    pub(crate) times: Vec<Nanos>,
    pub(crate) kinds: Vec<K>,
    pub(crate) threads: Vec<T>,
    pub(crate) locators: Locators,
}

impl<K, T> Default for Columns<K, T> {
    fn default() -> Self {
        Self { times: Vec::new(), kinds: Vec::new(), threads: Vec::new(), locators: Locators::default() }
    }
}

impl<K, T> Columns<K, T> {
    pub(crate) fn len(&self) -> usize {
        self.times.len()
    }
}

/// Where each payload is. Only the format's own decoder knows what these mean.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Locators {
    pub(crate) low: Vec<u32>,
    /// Empty until a locator needs it.
    pub(crate) high: Vec<u32>,
}

impl Locators {
    #[inline]
    pub(crate) fn get(&self, at: usize) -> u64 {
        u64::from(self.high.get(at).copied().unwrap_or(0)) << 32 | u64::from(self.low[at])
    }

    #[inline]
    pub(crate) fn extend(&mut self, locators: impl Iterator<Item = u64> + Clone) {
        let (before, mut all_bits) = (self.low.len(), 0);
        self.low.extend(locators.clone().map(|locator| {
            all_bits |= locator;
            locator as u32
        }));
        if all_bits >> 32 != 0 || self.is_wide() {
            self.high.resize(before, 0);
            self.high.extend(locators.map(|locator| (locator >> 32) as u32));
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, locator: u64) {
        self.extend(std::iter::once(locator));
    }

    pub(crate) fn is_wide(&self) -> bool {
        !self.high.is_empty()
    }

    pub(crate) fn widen(&mut self) {
        self.high.resize(self.low.len(), 0);
    }

    /// For moving or removing rows, which must be done alike to each.
    pub(crate) fn halves_mut(&mut self) -> impl Iterator<Item = &mut Vec<u32>> {
        [&mut self.low, &mut self.high].into_iter().filter(|half| !half.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_high_half_comes_with_the_first_locator_that_needs_it() {
        let (mut locators, values) = (Locators::default(), [7, u32::MAX.into(), 1 << 32, 9, u64::MAX]);
        locators.extend(values[..2].iter().copied());
        assert!(!locators.is_wide());
        values[2..].iter().for_each(|&value| locators.push(value));
        assert_eq!([0, 1, 2, 3, 4].map(|at| locators.get(at)), values);
    }
}
