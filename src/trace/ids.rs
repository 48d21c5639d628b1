//! Rows point at rows by these ids. They are dense, and never the ids that an OS hands out and reuses.

use std::num::NonZeroU32;

macro_rules! row_ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        // Stored one higher, so that an `Option` of it is still four bytes.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(NonZeroU32);

        impl $name {
            #[inline]
            pub(crate) const fn new(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            pub(crate) const fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({})", stringify!($name), self.index())
            }
        }
    )*};
}

row_ids! {
    /// An event's place in time order.
    EventId,
    /// One sort of event.
    KindId,
    /// An ETW provider, a Chrome category or an LTTng provider.
    ProviderId,
    /// One process instance: a reused pid gets a new id.
    ProcessId,
    /// One thread of one process instance.
    ThreadId,
    /// A slice's place in order of start time.
    SliceId,
    /// A slice name together with its provider.
    NameId,
    /// A row of the timeline: a thread, or a named row of a process.
    TrackId,
    /// A set of slices that nest in one another: a thread, or one async id.
    NestId,
}
