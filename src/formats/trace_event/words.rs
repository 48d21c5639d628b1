//! Numbers for texts, so that keys are small and compare at once.

use foldhash::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Word(u32);

impl Word {
    pub(super) const EMPTY: Self = Self(0);
}

#[derive(Default)]
pub(super) struct Words(HashMap<Box<str>, Word>);

impl Words {
    pub(super) fn of(&mut self, text: &str) -> Word {
        if text.is_empty() {
            return Word::EMPTY;
        }
        self.0.get(text).copied().unwrap_or_else(|| {
            let word = Word(self.0.len() as u32 + 1);
            self.0.insert(text.into(), word);
            word
        })
    }
}
