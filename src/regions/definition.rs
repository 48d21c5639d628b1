//! A region as its file defines it.

use uuid::Uuid;

use super::payload::{Pattern, PayloadTest};
use super::selector::{ProviderRef, Selector};
use crate::support::color::Rgb;

/// A definition's place in its set, in document order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct DefinitionId(u32);

impl DefinitionId {
    pub(super) const fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RegionKind {
    Marker,
    Phase,
}

impl RegionKind {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Marker => "marker",
            Self::Phase => "phase",
        }
    }
}

/// Two tools read the same XML in different ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rules {
    /// Those of WinUI's launch viewer: loose matching, evaluated for each process.
    Launch,
    /// Those of Windows Performance Analyzer: exact matching, evaluated for the whole trace.
    Wpa,
}

impl Rules {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Launch => "launch",
            Self::Wpa => "wpa",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    /// An index into `RegionSet::files`.
    pub(crate) file: usize,
    /// The friendly name.
    pub(crate) name: String,
    pub(crate) guid: Option<Uuid>,
    pub(crate) kind: RegionKind,
    pub(crate) rules: Rules,
    pub(crate) parent: Option<DefinitionId>,
    pub(crate) line: u32,
    pub(crate) color: Rgb,
    /// Only the process's own events bound it and count as its work.
    pub(crate) process_dependent: bool,
    /// Providers that are busy for less of the region than this are hidden at first.
    pub(crate) threshold_percent: f64,
    /// Providers that are listed first, and never hidden.
    pub(crate) special_providers: Vec<String>,
    pub(super) process_dependent_end: bool,
    /// `XamlEndHeuristic`: the stop names frames, and a fixed number of them ends the region.
    pub(super) ends_by_frames: bool,
    /// Why it is loaded but never looked for.
    pub(super) skipped: Option<String>,
    /// A container has no start, and a marker no stop.
    pub(super) start: Option<Endpoint>,
    pub(super) stop: Option<Endpoint>,
    /// What a start and its stop must share.
    pub(super) pairing: Correlation,
    /// What an instance and its parent must share.
    pub(super) parenting: Correlation,
    /// What an instance must share with one of the same definition to nest in it.
    pub(super) self_nesting: Option<Correlation>,
    pub(super) filters: Vec<Filter>,
    pub(super) naming: Naming,
}

impl Definition {
    /// The providers that a capture must enable for this region. One may come up more than once.
    pub(crate) fn providers(&self) -> impl Iterator<Item = &ProviderRef> {
        let triggers = self.filters.iter().filter_map(|filter| filter.trigger.events());
        let events = Side::BOTH.into_iter().filter_map(|side| self.endpoint(side)?.events());
        events.chain(triggers).flat_map(|events| &events.selectors).map(|selector| &selector.provider)
    }

    pub(super) fn is_container(&self) -> bool {
        self.start.is_none()
    }

    pub(super) fn endpoint(&self, side: Side) -> Option<&Endpoint> {
        match side {
            Side::Start => self.start.as_ref(),
            Side::Stop => self.stop.as_ref(),
        }
    }

    /// Whether the event at that end must be the process's own.
    pub(super) fn needs_own_event(&self, side: Side) -> bool {
        self.process_dependent || (self.process_dependent_end && side == Side::Stop)
    }

    /// The regions that must be detected before this one, other than a container's children.
    pub(super) fn references(&self) -> impl Iterator<Item = Reference> {
        let borrowed = Side::BOTH.into_iter().filter_map(|side| match self.endpoint(side)? {
            Endpoint::Region(other, _) => Some(*other),
            _ => None,
        });
        borrowed.chain(self.filters.iter().filter_map(|filter| match filter.trigger {
            Trigger::Region(other) => Some(other),
            Trigger::Event(_) => None,
        }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Start,
    Stop,
}

impl Side {
    pub(super) const BOTH: [Self; 2] = [Self::Start, Self::Stop];

    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Stop => "stop",
        }
    }
}

/// The events that fit any of the selectors and pass all of the tests.
#[derive(Clone, Debug)]
pub(super) struct EventTest {
    pub(super) selectors: Vec<Selector>,
    pub(super) payload: Vec<PayloadTest>,
}

impl EventTest {
    pub(super) fn process_name_tests(&self) -> impl Iterator<Item = &PayloadTest> {
        self.payload.iter().filter(|test| test.names_process())
    }
}

#[derive(Clone, Debug)]
pub(super) enum Endpoint {
    Event(EventTest),
    /// The event's `field`, times `multiplier`, is the distance in nanoseconds from the other end.
    Duration {
        events: EventTest,
        field: String,
        multiplier: f64,
    },
    /// One end of another region.
    Region(Reference, Side),
}

impl Endpoint {
    pub(super) fn events(&self) -> Option<&EventTest> {
        match self {
            Self::Event(events) | Self::Duration { events, .. } => Some(events),
            Self::Region(..) => None,
        }
    }
}

/// A `RegionGuid`, which may name a region of another file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reference {
    pub(super) guid: Uuid,
    pub(super) line: u32,
}

/// What must be equal at two events.
#[derive(Clone, Debug, Default)]
pub(super) struct Correlation {
    pub(super) thread: bool,
    pub(super) process: bool,
    pub(super) activity: bool,
    /// The field of the start or child, then that of the stop or parent.
    pub(super) fields: Vec<[KeyField; 2]>,
}

#[derive(Clone, Debug)]
pub(super) struct KeyField {
    pub(super) name: String,
    /// Reduces the value to its first capture group.
    pub(super) pattern: Option<Pattern>,
}

#[derive(Clone, Debug)]
pub(super) struct Filter {
    pub(super) trigger: Trigger,
    pub(super) scope: FilterScope,
    /// Whether the instances in scope are the only ones kept, or the ones dropped.
    pub(super) keeps: bool,
    pub(super) line: u32,
}

#[derive(Clone, Debug)]
pub(super) enum Trigger {
    Region(Reference),
    Event(EventTest),
}

impl Trigger {
    pub(super) fn events(&self) -> Option<&EventTest> {
        match self {
            Self::Event(events) => Some(events),
            Self::Region(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FilterScope {
    /// Every instance, if the trigger occurs at all.
    Anywhere,
    BeforeFirst,
    AfterLast,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Naming {
    pub(super) source: Option<NameSource>,
    pub(super) prepend_parent: bool,
}

#[derive(Clone, Debug)]
pub(super) enum NameSource {
    /// A field of the event at `side`; with no side, of the start and else of the stop.
    Payload { field: String, side: Option<Side>, is_pid: bool },
    /// One of two names, by whether another region occurs.
    Region { other: Reference, if_present: String, if_absent: String },
}
