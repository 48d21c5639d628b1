//! One open trace, and what the user is looking at in it.

mod drill;
mod input;
mod matches;
mod navigate;

use std::sync::Arc;

use ratatui::layout::Rect;

pub(super) use self::drill::{Narrow, Step};
pub(super) use self::input::Term;
pub(super) use self::matches::Matches;
use super::canvas::Canvas;
use super::jobs::{Derived, Jobs, Task};
use super::layout::{self, Layout, Pane, View, Wishes};
use super::panes::{all_launches, detail, events, gantt, processes, shares, summary, timeline};
use super::viewport::Viewport;
use crate::analysis::launches::Launches;
use crate::query::Query;
use crate::trace::{EventId, Nanos, ProcessId, SliceId, Span, Trace};

/// The one selection that all panes share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Selection {
    /// The first listed event at or after this one.
    Listed(EventId),
    /// Chosen in a chart, so it may not be listed.
    Exact(EventId, Option<SliceId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    None,
    /// One end is set, and the other follows the selection.
    Started(Span),
    Range(Span),
}

pub(super) struct Tab {
    pub(super) trace: Arc<Trace>,
    pub(super) launches: Arc<Launches>,
    pub(super) process: ProcessId,
    pub(super) view: View,
    pub(super) focus: Pane,
    /// Where leaving the timeline goes back to.
    came_from: (View, Pane),
    is_maximized: bool,
    pub(super) body: Rect,
    pub(super) layout: Layout,
    pub(super) viewport: Viewport,
    pub(super) path: Vec<Step>,
    /// Set by `o`, until the next step in or out.
    only_process: Option<bool>,
    pub(super) selection: Selection,
    pub(super) mark: Mark,
    /// Pairs the slices ahead of need, and gives the time that they all take.
    pairing: Derived<(), Span>,
    pub(super) matches: Matches,
    pub(super) processes: processes::State,
    pub(super) gantt: gantt::State,
    pub(super) all_launches: all_launches::State,
    pub(super) timeline: timeline::State,
    pub(super) summary: summary::State,
    pub(super) shares: shares::State,
    pub(super) events: events::State,
    pub(super) detail: detail::State,
}

impl Tab {
    pub(super) fn new(trace: Arc<Trace>, launches: Arc<Launches>, process: ProcessId) -> Self {
        let mut viewport = Viewport::default();
        viewport.bounds = trace.span();
        viewport.fit(trace.span());
        Self {
            trace,
            launches,
            process,
            view: View::Launch,
            focus: Pane::Main,
            came_from: (View::Launch, Pane::Main),
            is_maximized: false,
            body: Rect::ZERO,
            layout: Layout::default(),
            viewport,
            path: Vec::new(),
            only_process: None,
            selection: Selection::Listed(EventId::new(0)),
            mark: Mark::None,
            pairing: Derived::default(),
            matches: Matches::default(),
            processes: processes::State::default(),
            gantt: gantt::State::default(),
            all_launches: all_launches::State::default(),
            timeline: timeline::State::default(),
            summary: summary::State::default(),
            shares: shares::State::default(),
            events: events::State::default(),
            detail: detail::State::default(),
        }
    }

    /// Brings everything in line with the last change: asks for the data that the visible panes
    /// need, takes in what has come, and settles layout and scrolling, so that drawing only reads.
    pub(super) fn settle(&mut self, body: Rect, query: &Query, jobs: &Jobs) {
        self.body = body;
        if !layout::panes(self.view, body).contains(&self.focus) {
            self.focus = Pane::Main;
        }
        let trace = Arc::clone(&self.trace);
        self.pairing.want((), jobs, |()| move |_: &Task<_>| Ok(trace.timeline().span()));
        self.viewport.bounds =
            self.trace.timeline_if_ready().map_or(self.trace.span(), |timeline| timeline.span());
        gantt::fetch(self, jobs);
        if self.matches.settle(&self.trace, &self.launches, self.process, query, jobs)
            && self.view == View::Launch
            && !matches!(self.focus, Pane::Events | Pane::Detail)
        {
            self.selection = Selection::Listed(EventId::new(0));
        }

        let wishes = match self.view {
            View::Launch => gantt::wishes(self),
            _ => Wishes { lines: 0, label_width: (usize::from(body.width) / 5).clamp(18, 34) },
        };
        self.layout = Layout::new(body, self.view, self.focus, self.is_maximized, wishes);
        processes::settle(self, jobs);
        gantt::settle(self);
        all_launches::settle(self, jobs);
        timeline::settle(self, jobs);
        summary::settle(self, jobs);
        shares::settle(self, jobs);
        events::settle(self, jobs);
        detail::settle(self, jobs);
    }

    pub(super) fn render(&self, canvas: &mut Canvas<'_>) {
        let main = match self.view {
            View::Launch => gantt::render,
            View::AllLaunches => all_launches::render,
            View::Timeline => timeline::render,
            View::Summary => summary::render,
        };
        let panes = [Pane::Processes, Pane::Main, Pane::Shares, Pane::Events, Pane::Detail];
        let renderers = [processes::render, main, shares::render, events::render, detail::render];
        for (_, render) in panes.into_iter().zip(renderers).filter(|&(pane, _)| self.shows(pane)) {
            render(self, canvas);
        }
    }

    pub(super) fn shows(&self, pane: Pane) -> bool {
        !self.layout.area(pane).is_empty()
    }

    pub(super) fn pick_process(&mut self, process: ProcessId) {
        self.process = process;
        (self.only_process, self.focus) = (None, Pane::Main);
        self.path.clear();
        self.timeline.show_process();
        if self.view == View::AllLaunches {
            self.view = View::Launch;
        }
    }

    /// The selected event, which the detail pane shows, and its slice if a chart chose that.
    pub(super) fn selected(&self) -> Option<(EventId, Option<SliceId>)> {
        match self.selection {
            Selection::Exact(event, slice) => Some((event, slice)),
            Selection::Listed(_) => Some((self.events.at_cursor()?, None)),
        }
    }

    /// The slice that the selection is, starts or ends.
    pub(super) fn selected_slice(&self) -> Option<SliceId> {
        let (event, slice) = self.selected()?;
        slice.or_else(|| self.trace.timeline_if_ready()?.slice_of(&self.trace, event))
    }

    /// The time that the pane with the keys has selected.
    pub(super) fn selected_span(&self) -> Option<Span> {
        let of_event = || {
            let of_slice = self.selected_slice().map(|slice| self.trace.timeline()[slice].span);
            of_slice.or_else(|| Some(Span::at(self.trace.time(self.selected()?.0))))
        };
        match (self.focus, self.view) {
            (Pane::Main | Pane::Processes, View::Launch) => self.gantt.selected_span(),
            (Pane::Main, View::AllLaunches) => self.all_launches.selected_span(),
            (Pane::Shares, _) if !self.shares.is_on_a_slice() => self.shares.selected_span(),
            _ => of_event(),
        }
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
    fn span_to_mark(&self) -> Option<Span> {
        match self.focus {
            Pane::Events | Pane::Detail => self.selected_time().map(Span::at),
            _ => self.selected_span(),
        }
    }

    pub(super) fn selected_time(&self) -> Option<Nanos> {
        Some(self.trace.time(self.selected()?.0))
    }
}
