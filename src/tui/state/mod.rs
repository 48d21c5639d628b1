//! What the panes of a tab share: the trace, the drill path, the selection and the visible time.
//! Only the tab changes it.

mod drill;
mod listed;
mod matches;
mod pointed;
mod reload;
mod scope;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) use self::drill::{Filter, Step};
use self::listed::ListedEvents;
use self::matches::Matches;
pub(super) use self::pointed::Pointed;
pub(super) use self::scope::{TabScope, or_nothing};
use super::actions::View;
use super::jobs::Jobs;
use super::layout::{Layout, Place};
use super::viewport::Viewport;
use crate::analysis::lanes::Spot;
use crate::analysis::launches::Launches;
use crate::analysis::window::Window;
use crate::query::Query;
use crate::trace::{EventId, Nanos, ProcessId, Role, SliceId, Span, ThreadId, Trace};

/// The one selection that all panes share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Selection {
    /// The first listed event at or after this one.
    Listed(EventId),
    /// Chosen in a chart, so it may not be listed.
    Exact(EventId, Option<SliceId>),
    /// Something of the timeline that is no event, with the event nearest to its start.
    Spot(EventId, Spot),
}

impl Selection {
    pub(super) fn of_spot(trace: &Trace, spot: Spot) -> Self {
        Self::Spot(spot.event(trace), spot)
    }

    pub(super) fn event(self) -> EventId {
        let (Self::Listed(event) | Self::Exact(event, _) | Self::Spot(event, _)) = self;
        event
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    None,
    /// One end is set, and the other follows the selection.
    Started(Span),
    Range(Span),
}

/// The row under the Gantt's cursor, which the providers pane previews.
#[derive(Clone)]
pub(super) struct HoveredRow {
    pub(super) name: String,
    pub(super) window: Arc<Window>,
    /// Else it is the slices of one name.
    pub(super) is_region: bool,
    pub(super) span: Option<Span>,
}

impl PartialEq for HoveredRow {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.window, &other.window) && self.span == other.span
    }
}

pub(super) struct TabState {
    pub(super) trace: Arc<Trace>,
    pub(super) launches: Arc<Launches>,
    pub(super) jobs: Jobs,
    /// These tell of switches and samples without the wait for a schedule or for stacks.
    pub(super) has_scheduling_kind: bool,
    has_sample_kind: bool,
    pub(super) process: ProcessId,
    pub(super) view: View,
    /// The launch or the overview: the one that the trace opened on, and the one that was shown last.
    pub(super) first_view: View,
    pub(super) starting_point: View,
    pub(super) focus: Place,
    pub(super) layout: Layout,
    pub(super) viewport: Viewport,
    pub(super) path: Vec<Step>,
    /// Whether the user has asked for the picked process alone. At first it is only the likeliest.
    pub(super) is_process_chosen: bool,
    /// Set by `o` inside a region, until the region is left.
    pub(super) only_process: Option<bool>,
    pub(super) thread: Option<ThreadId>,
    /// Event names of the drilled provider that are switched off, with the query that finds each.
    pub(super) hidden_names: BTreeMap<String, Query>,
    pub(super) selection: Selection,
    pub(super) hovered: Option<HoveredRow>,
    pub(super) pointed: Pointed,
    /// The time under the focused pane's cursor.
    pub(super) cursor_span: Option<Span>,
    pub(super) mark: Mark,
    /// The time last typed after `@`, until the selection moves. A mark goes exactly there.
    pub(super) typed_time: Option<Nanos>,
    pub(super) matches: Matches,
    pub(super) listed: ListedEvents,
}

impl TabState {
    pub(super) fn new(
        trace: Arc<Trace>,
        launches: Arc<Launches>,
        (process, view): (ProcessId, View),
        jobs: Jobs,
    ) -> Self {
        let mut viewport = Viewport::default();
        viewport.bounds = trace.span();
        viewport.fit(trace.span());
        let has_kind = |role| trace.catalog().kinds().any(|(_, kind)| kind.role == role);
        Self {
            has_scheduling_kind: has_kind(Role::Scheduling),
            has_sample_kind: has_kind(Role::Sample),
            trace,
            launches,
            jobs,
            process,
            view,
            first_view: view,
            starting_point: view,
            focus: Place::Main,
            layout: Layout::default(),
            viewport,
            path: Vec::new(),
            only_process: None,
            is_process_chosen: false,
            thread: None,
            typed_time: None,
            hidden_names: BTreeMap::new(),
            selection: Selection::Listed(EventId::new(0)),
            hovered: None,
            pointed: Pointed::Nothing,
            cursor_span: None,
            mark: Mark::None,
            matches: Matches::default(),
            listed: ListedEvents::default(),
        }
    }

    /// The views that have something to say of this trace's time, beyond its slices.
    pub(super) fn explaining_views(&self) -> impl Iterator<Item = View> {
        let has_samples = self.has_sample_kind
            || self.trace.stacks_if_ready().is_some_and(|it| it.has_samples(&self.trace));
        [self.has_scheduling_kind.then_some(View::WHY), has_samples.then_some(View::FLAME)]
            .into_iter()
            .flatten()
    }

    /// The selected event, which the detail pane shows, and its slice if a chart chose that.
    pub(super) fn selected(&self) -> Option<(EventId, Option<SliceId>)> {
        match self.selection {
            Selection::Exact(event, slice) => Some((event, slice)),
            Selection::Spot(event, _) => Some((event, None)),
            Selection::Listed(event) => Some((self.listed.nearest(event)?, None)),
        }
    }

    pub(super) fn spot(&self) -> Option<Spot> {
        if let Selection::Spot(_, spot) = self.selection { Some(spot) } else { None }
    }

    pub(super) fn selected_thread(&self) -> Option<ThreadId> {
        self.spot().map(Spot::thread).or_else(|| Some(self.trace.thread_of(self.selected()?.0)))
    }

    /// The slice that the selection is, starts or ends.
    pub(super) fn selected_slice(&self) -> Option<SliceId> {
        let (event, slice) = self.selected().filter(|_| self.spot().is_none())?;
        slice.or_else(|| self.trace.timeline_if_ready()?.slice_of(&self.trace, event))
    }

    /// The time of the selected slice, else of the selected event.
    pub(super) fn selection_span(&self) -> Option<Span> {
        match self.selected_slice() {
            Some(slice) => Some(self.trace.timeline()[slice].span),
            None => self.spot().map(|spot| spot.span(&self.trace)).or(self.selected_time().map(Span::at)),
        }
    }

    pub(super) fn selected_time(&self) -> Option<Nanos> {
        let spot = self.spot().map(|spot| spot.span(&self.trace).start);
        spot.or_else(|| Some(self.trace.time(self.selected()?.0)))
    }

    /// What the axis shades: the marked range, or the one being marked.
    pub(super) fn measured(&self) -> Option<Span> {
        match self.mark {
            Mark::None => None,
            Mark::Started(first) => Some(self.span_to_mark().map_or(first, |second| first.hull(second))),
            Mark::Range(range) => Some(range),
        }
    }

    /// In the events pane a mark is set at the event, and not around its slice.
    pub(super) fn span_to_mark(&self) -> Option<Span> {
        if let Some(time) = self.typed_time {
            Some(Span::at(time))
        } else if self.focus.is_on_events() {
            self.selected_time().map(Span::at)
        } else {
            self.cursor_span
        }
    }
}

/// Those with regions first, then the busiest.
pub(super) fn processes_by_relevance(trace: &Trace, launches: &Launches) -> Vec<ProcessId> {
    let mut order: Vec<ProcessId> = crate::analysis::contents::processes(trace).map(|(id, _)| id).collect();
    let likeliest = launches.default_process(trace);
    order.sort_by_key(|&id| {
        (Some(id) != likeliest, !launches.has_shown(id), Reverse(trace.events_of_process(id)))
    });
    order
}
