//! A region as its file defines it.

use uuid::Uuid;

use super::payload::{Pattern, PayloadTest};
use super::selector::{ProviderRef, Selector};
use crate::support::color::Rgb;

/// Where a field's name is asked for, this stands for the event's base name.
pub(super) const EVENT_NAME: &str = "${EventName}";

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
    /// Activity that goes on in any process, such as garbage collection. It is no sign of a launch.
    pub(crate) is_routine: bool,
    /// True for a user's regions and for the core of the built-in ones, whose rows scripts always get. The
    /// others add to what commands print, and take the place of nothing that scripts may read.
    pub(crate) is_core: bool,
    /// Instances with such a label count as routine.
    pub(super) routine_labels: Option<Pattern>,
    /// It cannot occur in a process that has no package.
    pub(super) packaged_only: bool,
    /// What to tell the user if an event that it needs is missing.
    pub(super) remedy: Option<String>,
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
    /// A start drops an earlier one that still waits for the same stop.
    pub(super) latest_start_only: bool,
    /// A start that nothing stops ends at the last event of its process.
    pub(super) stops_at_last_event: bool,
    /// What an instance and its parent must share.
    pub(super) parenting: Correlation,
    /// What an instance must share with one of the same definition to nest in it.
    pub(super) self_nesting: Option<Correlation>,
    pub(super) filters: Vec<Filter>,
    pub(super) naming: Naming,
    pub(super) lookup: Option<Lookup>,
    /// The field that names the process that an instance belongs to.
    pub(super) owner: Option<KeyField>,
}

impl Definition {
    /// The providers that a capture must enable for this region. One may come up more than once.
    pub(crate) fn providers(&self) -> impl Iterator<Item = &ProviderRef> {
        let triggers = self.filters.iter().filter_map(|filter| filter.trigger.events());
        let looked_up = self.lookup.iter().flat_map(|lookup| [&lookup.since, &lookup.until]);
        let others = triggers.chain(looked_up).flat_map(|events| &events.selectors);
        self.bounding_providers().chain(others.map(|selector| &selector.provider))
    }

    /// The providers of its start and its stop.
    pub(super) fn bounding_providers(&self) -> impl Iterator<Item = &ProviderRef> {
        self.event_names().map(|(provider, _)| provider)
    }

    /// Whether an end must name the process by `${ProcessName}`.
    pub(super) fn names_process(&self) -> bool {
        let events = Side::BOTH.into_iter().filter_map(|side| self.endpoint(side)?.events());
        events.flat_map(EventTest::process_name_tests).next().is_some()
    }

    pub(super) fn is_container(&self) -> bool {
        self.start.is_none()
    }

    /// The provider and the name, if it gives one, of each event that starts or stops this region.
    pub(crate) fn event_names(&self) -> impl Iterator<Item = (&ProviderRef, Option<&str>)> {
        let bounds = Side::BOTH.into_iter().filter_map(|side| self.endpoint(side)?.events());
        let selectors = bounds.flat_map(|events| &events.selectors);
        selectors.map(|selector| (&selector.provider, selector.name.as_deref()))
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
#[derive(Clone, Debug, Default)]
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
    /// The event's `field` gives the distance from the other end.
    Duration {
        events: EventTest,
        field: String,
        unit: LengthUnit,
    },
    /// One end of another region.
    Region(Reference, Side),
}

/// What the field of a `Duration` holds.
#[derive(Clone, Copy, Debug)]
pub(super) enum LengthUnit {
    /// A length in units of so many nanoseconds.
    Nanos(f64),
    /// A length in ticks of the performance counter.
    Ticks,
    /// A reading of the clock that stamps the events.
    Timestamp,
}

/// A third event that describes an instance, such as the one that gives a file object's name.
#[derive(Clone, Debug)]
pub(super) struct Lookup {
    /// Events that describe what comes after them.
    pub(super) since: EventTest,
    /// Events that describe what came before them.
    pub(super) until: EventTest,
    /// What the instance and such an event must share.
    pub(super) key: Correlation,
}

impl Lookup {
    /// Whether both find the same events by the same key. Tests of payloads are not compared.
    pub(super) fn is_surely(&self, other: &Self) -> bool {
        let ends = [(&self.since, &other.since), (&self.until, &other.until)];
        let is_same = |(one, other): (&EventTest, &EventTest)| {
            one.payload.is_empty() && other.payload.is_empty() && one.selectors == other.selectors
        };
        ends.into_iter().all(is_same) && self.key == other.key
    }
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
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Correlation {
    pub(super) thread: bool,
    pub(super) process: bool,
    pub(super) activity: bool,
    /// The field of the start or child, then that of the stop or parent.
    pub(super) fields: Vec<[KeyField; 2]>,
}

impl Correlation {
    pub(super) fn is_empty(&self) -> bool {
        !(self.thread || self.process || self.activity) && self.fields.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq)]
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
    /// The first instance from each trigger on, in the trigger's process.
    FirstAfterEach,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Naming {
    pub(super) source: Option<NameSource>,
    pub(super) prepend_parent: bool,
}

#[derive(Clone, Debug)]
pub(super) enum NameSource {
    /// A field of the event at `side`; with no side, of the start and else of the stop. The value of
    /// `qualifier` goes before it, as a namespace does.
    Payload { field: String, qualifier: Option<String>, side: Option<Side>, is_pid: bool },
    /// One of two names, by whether another region occurs.
    Region { other: Reference, if_present: String, if_absent: String },
}
