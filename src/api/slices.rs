//! Slices: stretches of work with a name, which nest.

use std::fmt;
use std::iter::FusedIterator;
use std::time::Duration;

use super::{CriticalPath, Error, Event, duration};
use crate::analysis::critical_path::Subject;
use crate::query::{NamedRegion, Query};
use crate::support::progress::Progress;
use crate::trace::{self as model, SliceId};

/// Some slices of a trace, in order of start; of those that start together, the outer ones first.
#[derive(Clone)]
pub struct Slices<'a> {
    trace: &'a model::Trace,
    ids: std::vec::IntoIter<SliceId>,
}

impl<'a> Slices<'a> {
    pub(super) fn all(trace: &'a model::Trace) -> Self {
        Self::new(trace, (0..trace.timeline().slices().len()).map(SliceId::new))
    }

    pub(super) fn matching(
        trace: &'a model::Trace,
        query: &Query,
        regions: &[NamedRegion],
    ) -> Result<Self, Error> {
        let filter = query.bind_to_slices(trace, regions).map_err(Error::of_query)?;
        Ok(Self::new(trace, filter.collect(&Progress::default()).map_err(Error::other)?.iter()))
    }

    fn new(trace: &'a model::Trace, ids: impl Iterator<Item = SliceId>) -> Self {
        Self { trace, ids: Vec::from_iter(ids).into_iter() }
    }
}

impl<'a> Iterator for Slices<'a> {
    type Item = Slice<'a>;

    fn next(&mut self) -> Option<Slice<'a>> {
        Some(Slice::new(self.trace, self.ids.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ids.size_hint()
    }
}

impl ExactSizeIterator for Slices<'_> {}

impl FusedIterator for Slices<'_> {}

impl fmt::Debug for Slices<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slices").field("len", &self.len()).finish()
    }
}

/// The time from an event that begins something to the one that ends it.
///
/// ```
/// let trace = tracewalk::Trace::from_bytes(
///     r#"[{"ph": "X", "name": "frame", "ts": 0, "dur": 9000, "pid": 1, "tid": 1},
///         {"ph": "X", "name": "paint", "ts": 500, "dur": 7000, "pid": 1, "tid": 1}]"#,
/// )?;
/// let paint = trace.query_slices("EventName Equals paint")?.next().unwrap();
/// let frame = paint.parent().unwrap();
/// assert_eq!((frame.name(), frame.self_time().as_millis()), ("frame", 2));
/// # Ok::<(), tracewalk::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Slice<'a> {
    trace: &'a model::Trace,
    slice: &'a model::Slice,
}

impl<'a> Slice<'a> {
    pub(super) fn new(trace: &'a model::Trace, id: SliceId) -> Self {
        Self { trace, slice: &trace.timeline()[id] }
    }

    /// Without an opcode, as in `Frame`.
    pub fn name(&self) -> &'a str {
        &self.trace.timeline()[self.slice.name].text
    }

    /// Since the earliest event of the trace.
    pub fn start(&self) -> Duration {
        duration(self.slice.span.start)
    }

    /// `None` if it was never closed.
    pub fn duration(&self) -> Option<Duration> {
        self.slice.duration().map(duration)
    }

    /// The time in it that no slice inside it covers; none if it was never closed.
    pub fn self_time(&self) -> Duration {
        duration(self.slice.end.map_or(0, |_| self.slice.self_ns))
    }

    /// The slice that it lies directly inside.
    pub fn parent(&self) -> Option<Slice<'a>> {
        Some(Self::new(self.trace, self.slice.parent?))
    }

    /// The event that begins it, which has its provider, thread and fields.
    pub fn begin_event(&self) -> Event<'a> {
        Event { trace: self.trace, id: self.slice.begin }
    }

    /// The event that ends it. Where one event gives the whole slice, it is that one again.
    pub fn end_event(&self) -> Option<Event<'a>> {
        Some(Event { trace: self.trace, id: self.slice.end? })
    }

    /// That of the thread which ends it, as in `tracewalk why --slice`.
    pub fn critical_path(&self) -> CriticalPath<'a> {
        CriticalPath::new(self.trace, Subject::of_slice(self.trace, self.slice))
    }
}

impl fmt::Debug for Slice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slice")
            .field("name", &self.name())
            .field("start", &self.start())
            .field("duration", &self.duration())
            .finish()
    }
}
