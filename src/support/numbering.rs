//! Numbers values in the order in which they first come.

use std::hash::Hash;

use foldhash::HashMap;

pub(crate) struct Numbering<T> {
    numbers: HashMap<T, u32>,
    values: Vec<T>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { numbers: HashMap::default(), values: Vec::new() }
    }
}

impl<T: Copy + Eq + Hash> Numbering<T> {
    #[inline]
    pub(crate) fn number(&mut self, value: T) -> usize {
        let add = || {
            self.values.push(value);
            self.values.len() as u32 - 1
        };
        *self.numbers.entry(value).or_insert_with(add) as usize
    }

    /// By number.
    #[inline]
    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    pub(crate) fn into_values(self) -> Vec<T> {
        self.values
    }
}
