//! Events in time order, one column per property: 24 bytes per event.

use super::{KindId, Nanos, ThreadId};

/// While a file is imported, kinds and threads are still the format's own numbers.
pub(crate) struct Columns<K = KindId, T = ThreadId> {
    pub(crate) times: Vec<Nanos>,
    pub(crate) kinds: Vec<K>,
    pub(crate) threads: Vec<T>,
    /// Where each payload is. Only the format's own decoder reads these.
    pub(crate) locators: Vec<u64>,
}

impl<K, T> Default for Columns<K, T> {
    fn default() -> Self {
        Self { times: Vec::new(), kinds: Vec::new(), threads: Vec::new(), locators: Vec::new() }
    }
}

impl<K, T> Columns<K, T> {
    pub(crate) fn len(&self) -> usize {
        self.times.len()
    }
}
