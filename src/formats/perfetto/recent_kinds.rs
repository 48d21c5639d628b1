//! Remembers the kinds of recent track events, which spares each a look-up for every interned id.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::strings::Generation;
use crate::trace::KindKey;

const SLOTS: usize = 1024;

/// With `TrackEvent::signature`.
type Signature = (Generation, u64);

/// A signature, and how often all had been forgotten when it was met.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Slot(Signature, u64);

pub(super) struct RecentKinds {
    slots: Box<[Option<(Slot, KindKey)>; SLOTS]>,
    epoch: u64,
}

impl Default for RecentKinds {
    fn default() -> Self {
        Self { slots: Box::new([None; _]), epoch: 0 }
    }
}

impl RecentKinds {
    #[inline]
    pub(super) fn get(&self, signature: Signature) -> Option<KindKey> {
        let (slot, kind) = self.slots[place(signature)]?;
        (slot == self.slot(signature)).then_some(kind)
    }

    /// Taken before the kind is worked out, so that `forget` in between counts for that kind too.
    #[inline]
    pub(super) fn slot(&self, signature: Signature) -> Slot {
        Slot(signature, self.epoch)
    }

    pub(super) fn set(&mut self, slot: Slot, kind: KindKey) {
        self.slots[place(slot.0)] = Some((slot, kind));
    }

    pub(super) fn forget(&mut self) {
        self.epoch += 1;
    }
}

#[inline]
fn place(signature: Signature) -> usize {
    FixedState::default().hash_one(signature) as usize % SLOTS
}
