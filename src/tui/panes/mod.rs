//! The panes, one file or folder each. `pane.rs` has their contract; no pane imports another.

mod all_launches;
mod detail;
mod events;
mod flame;
mod gantt;
mod groups;
mod overview;
mod processes;
mod providers;
mod summary;
mod timeline;
mod why;

use super::actions::View;
use super::layout::Place;
use super::pane::{Pane, Registration};

/// What the main pane can show, in the order of the help page.
pub(super) const VIEWS: &[Registration] = &[
    overview::VIEW,
    gantt::VIEW,
    why::VIEW,
    flame::VIEW,
    all_launches::VIEW,
    timeline::VIEW,
    summary::VIEW,
    groups::VIEW,
];

pub(super) struct Entry {
    pub(super) place: Place,
    /// `None` for a pane that all views share.
    pub(super) view: Option<View>,
    pub(super) pane: Box<dyn Pane>,
}

/// The panes of a new tab, in the order in which they are updated.
pub(super) fn create() -> Vec<Entry> {
    let shared: [(Place, Box<dyn Pane>); 4] = [
        (Place::Processes, Box::<processes::ProcessList>::default()),
        (Place::Providers, Box::<providers::ProvidersPane>::default()),
        (Place::Events, Box::<events::EventTable>::default()),
        (Place::Detail, Box::<detail::DetailPane>::default()),
    ];
    let views = VIEWS.iter().map(|it| Entry { place: Place::Main, view: Some(it.view), pane: (it.new)() });
    views.chain(shared.map(|(place, pane)| Entry { place, view: None, pane })).collect()
}
