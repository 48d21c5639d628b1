//! Numbers values in the order in which they first come, so that keys are small and compare at once.

use std::hash::Hash;

use foldhash::HashMap;

pub(crate) struct Interner<T> {
    numbers: HashMap<T, u32>,
    values: Vec<T>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { numbers: HashMap::default(), values: Vec::new() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    #[inline]
    pub(crate) fn intern(&mut self, value: T) -> usize {
        match self.numbers.get(&value) {
            Some(&number) => number as usize,
            None => self.add(value),
        }
    }

    #[cold]
    fn add(&mut self, value: T) -> usize {
        self.numbers.insert(value.clone(), self.values.len() as u32);
        self.values.push(value);
        self.values.len() - 1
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StringId(u32);

impl StringId {
    pub(crate) const EMPTY: Self = Self(0);
}

/// For strings that are only compared, and never read back. A known one allocates nothing.
#[derive(Default)]
pub(crate) struct StringInterner(HashMap<Box<str>, StringId>);

impl StringInterner {
    pub(crate) fn intern(&mut self, text: &str) -> StringId {
        if text.is_empty() {
            return StringId::EMPTY;
        }
        self.0.get(text).copied().unwrap_or_else(|| {
            let id = StringId(self.0.len() as u32 + 1);
            self.0.insert(text.into(), id);
            id
        })
    }
}
