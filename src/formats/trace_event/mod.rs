//! The rules of the Trace Event model, which Chrome JSON, Perfetto's legacy events and atrace
//! markers share. Nothing here knows how the events were written down.
//!
//! While loading, a format makes its kinds with `Phase::kind`, and may call `survey` on the sorted
//! events to warn of lone begins and ends. In `Source::pair` it feeds a `Pairer` in time order:
//!
//! ```text
//! let mut pairer = Pairer::new(trace);
//! pairer.add(into, &Event::new(begin, Phase::Begin, "draw"));
//! pairer.add(into, &Event::new(end, Phase::End, ""));
//! let id = Some(Id { value: IdValue::Number(7), is_local: true });
//! pairer.add(into, &Event { category: "net", id, ..Event::new(fetch, Phase::AsyncBegin, "fetch") });
//! ```
//!
//! An event's thread and time are those that the trace gives it. Counters need no pairing, so a
//! format hands them to the `TimelineBuilder` itself.

mod atrace;
mod open_begins;
mod pairer;
mod phase;
mod survey;
#[cfg(test)]
mod tests;
mod v8;

pub(super) use self::atrace::{CpuState, Marker, MarkerPairer, counter_value};
pub(super) use self::pairer::Pairer;
pub(super) use self::phase::Phase;
pub(super) use self::survey::survey;
pub(super) use self::v8::{add_v8_profiles, v8_frame};
use crate::trace::{EventId, Nanos};

/// The provider of events that have no category.
pub(super) const NO_CATEGORY: &str = "(no category)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum IdValue<'a> {
    Number(u64),
    Text(&'a str),
}

/// What ties async events, flow events or an object's events together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Id<'a> {
    pub(super) value: IdValue<'a>,
    /// It holds only within the event's process.
    pub(super) is_local: bool,
}

/// What pairing needs to know of one event.
#[derive(Clone, Copy, Debug)]
pub(super) struct Event<'a> {
    pub(super) event: EventId,
    pub(super) phase: Phase,
    /// Names the slice, and need not be the name of the event's kind. An end may have none.
    pub(super) name: &'a str,
    pub(super) category: &'a str,
    pub(super) scope: &'a str,
    pub(super) id: Option<Id<'a>>,
    /// Of `Phase::Complete`. Without one, the slice is unfinished.
    pub(super) duration: Option<Nanos>,
    /// With `flow_in` or `flow_out`, it makes the event itself one end of an arrow.
    pub(super) bind_id: Option<IdValue<'a>>,
    pub(super) flow_in: bool,
    pub(super) flow_out: bool,
    /// `"bp": "e"`: a flow ends at the slice around the event, not at the next one.
    pub(super) binds_to_enclosing: bool,
}

impl<'a> Event<'a> {
    pub(super) fn new(event: EventId, phase: Phase, name: &'a str) -> Self {
        Self {
            event,
            phase,
            name,
            category: "",
            scope: "",
            id: None,
            duration: None,
            bind_id: None,
            flow_in: false,
            flow_out: false,
            binds_to_enclosing: false,
        }
    }
}
