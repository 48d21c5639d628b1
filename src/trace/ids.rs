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
    /// What all events of one type share: a name, a provider, a level.
    KindId,
    /// A format's own number for a kind, which merging leaves as it is.
    KindKey,
    /// One of the recordings that a trace was merged from.
    PartId,
    /// Who wrote an event, as far as its record tells. Importing turns it into a `ThreadId`.
    WriterId,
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
    /// What a thread waited for, as text.
    ReasonId,
    /// A call stack: a node of the prefix tree in `Stacks`.
    StackId,
    /// A place in code.
    FrameId,
    /// An executable, a library or a script that frames lie in.
    ModuleId,
    /// A function's name as a trace gives it.
    SymbolId,
    /// A function of `FrameNames`, which many frames can share.
    FunctionId,
}

impl KindKey {
    /// For a part whose kinds were added in the order of their keys.
    #[inline]
    pub(crate) const fn as_kind(self) -> KindId {
        KindId(self.0)
    }
}

impl WriterId {
    /// The same number, for a column that is rewritten in place.
    #[inline]
    pub(crate) const fn as_thread(self) -> ThreadId {
        ThreadId(self.0)
    }
}
