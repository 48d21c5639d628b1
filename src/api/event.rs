//! Events, and the processes that wrote them.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;
use std::time::Duration;

use super::{Error, Fields, Stack, Thread, duration};
use crate::query::{NamedRegion, Query};
use crate::support::progress::Progress;
use crate::trace::{self as model, EventId, EventSet, Kind, OsId};

/// Some events of a trace, in time order. To count or skip them reads none.
#[derive(Clone)]
pub struct Events<'a> {
    trace: &'a model::Trace,
    set: EventSet,
    ranks: Range<usize>,
}

impl<'a> Events<'a> {
    pub(super) fn new(trace: &'a model::Trace, set: EventSet) -> Self {
        Self { trace, ranks: 0..set.len(), set }
    }

    pub(super) fn matching(
        trace: &'a model::Trace,
        query: &Query,
        regions: &[NamedRegion],
    ) -> Result<Self, Error> {
        let filter = query.bind(trace, regions).map_err(Error::of_query)?;
        Ok(Self::new(trace, filter.collect(&Progress::default()).map_err(Error::other)?))
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = Event<'a>;

    fn next(&mut self) -> Option<Event<'a>> {
        self.nth(0)
    }

    fn nth(&mut self, n: usize) -> Option<Event<'a>> {
        Some(Event { trace: self.trace, id: self.set.nth(self.ranks.nth(n)?)? })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ranks.size_hint()
    }

    fn count(self) -> usize {
        self.ranks.len()
    }
}

impl ExactSizeIterator for Events<'_> {}

impl FusedIterator for Events<'_> {}

impl fmt::Debug for Events<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").field("len", &self.len()).finish()
    }
}

/// One event.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub(super) trace: &'a model::Trace,
    pub(super) id: EventId,
}

impl<'a> Event<'a> {
    /// Since the earliest event of the trace.
    pub fn time(&self) -> Duration {
        duration(self.trace.time(self.id))
    }

    /// The provider's name, or its GUID if nothing names it. In Chrome JSON and Perfetto, the category.
    pub fn provider(&self) -> &'a str {
        &self.trace[self.kind().provider].name
    }

    /// The full name, as in `Frame/win:Start`.
    pub fn name(&self) -> &'a str {
        self.kind().name()
    }

    /// The name without its opcode, as in `Frame`.
    pub fn base_name(&self) -> &'a str {
        self.kind().base_name()
    }

    /// The number that its provider gives this sort of event.
    pub fn id(&self) -> Option<u64> {
        self.kind().id
    }

    /// On ETW's scale, from 1 for critical to 5 for verbose.
    pub fn level(&self) -> Option<u8> {
        self.kind().level
    }

    /// On ETW's scale: 1 starts something, and 2 stops it.
    pub fn opcode(&self) -> Option<u8> {
        self.kind().opcode
    }

    /// The process that wrote it.
    pub fn process(&self) -> Process<'a> {
        Process(&self.trace[self.trace.process_of(self.id)])
    }

    /// The thread that wrote it, if the trace gives a number.
    pub fn tid(&self) -> Option<i128> {
        number(&self.trace[self.trace.thread_of(self.id)].tid)
    }

    /// The thread that wrote it.
    pub fn thread(&self) -> Thread<'a> {
        Thread { trace: self.trace, id: self.trace.thread_of(self.id) }
    }

    /// Its call stack, which is empty if none was recorded. The first call reads those of the whole trace.
    pub fn stack(&self) -> Stack<'a> {
        Stack { trace: self.trace, rest: self.trace.stacks().of_event(self.id) }
    }

    /// Decodes the payload. A damaged one gives what can be read, and adds to the trace's
    /// [warnings](super::Trace::warnings).
    pub fn fields(&self) -> Fields {
        let mut fields = model::Fields::default();
        self.trace.decoder().fields(self.id, &mut fields);
        Fields(fields)
    }

    fn kind(&self) -> &'a Kind {
        &self.trace[self.trace.kind_of(self.id)]
    }
}

impl fmt::Debug for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("time", &self.time()).field("name", &self.name()).finish()
    }
}

/// One life of a process. It displays as in `Notes.exe (4312)`.
///
/// Two are equal if they are the same instance in the same [`Trace`](super::Trace); a pid may be reused.
#[derive(Clone, Copy, Debug)]
pub struct Process<'a>(pub(super) &'a model::Process);

impl<'a> Process<'a> {
    /// `None` if the trace gives none, or gives a word, as Chrome JSON may.
    pub fn pid(&self) -> Option<i128> {
        number(&self.0.pid)
    }

    /// The name of its image, without the folder.
    pub fn name(&self) -> Option<&'a str> {
        self.0.name.as_deref()
    }
}

impl PartialEq for Process<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Process<'_> {}

impl fmt::Display for Process<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.label())
    }
}

pub(super) fn number(id: &OsId) -> Option<i128> {
    match id {
        OsId::Number(number) => Some(*number),
        OsId::Text(_) | OsId::Unknown => None,
    }
}
