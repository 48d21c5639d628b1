//! Carries a tab's state over to the same trace read anew. Ids mean nothing there, so each thing is
//! found again by its name and time.

use std::sync::Arc;

use super::{Filter, Pointed, Selection, Step, TabState};
use crate::analysis::gantt::Gantt;
use crate::analysis::launches::Launches;
use crate::analysis::window::Window;
use crate::trace::{EventId, ProcessId, SliceId, Span, ThreadId, Trace};

struct Mapping<'a> {
    old: &'a Trace,
    new: &'a Trace,
}

impl Mapping<'_> {
    /// The next recording of a program has another pid, and a grown one may have learnt a name.
    fn process(&self, id: ProcessId) -> Option<ProcessId> {
        let old = &self.old[id];
        let alike = self.new.catalog().processes().filter_map(|(id, new)| {
            let (same_pid, same_name) = (new.pid == old.pid, new.name.is_some() && new.name == old.name);
            let rank = (same_name, same_pid, new.start == old.start, self.new.events_of_process(id));
            (same_name || (same_pid && old.name.is_none())).then_some((rank, id))
        });
        alike.max().map(|(_, id)| id)
    }

    fn thread(&self, id: ThreadId) -> Option<ThreadId> {
        let (old, process) = (&self.old[id], self.process(self.old[id].process)?);
        let alike =
            self.new.catalog().threads().filter(|(_, new)| new.process == process && new.tid == old.tid);
        alike.min_by_key(|(_, new)| new.since.abs_diff(old.since)).map(|(id, _)| id)
    }

    /// The event with the same place among those of its time, else the next.
    fn event(&self, id: EventId) -> EventId {
        let Some(&time) = self.old.events().times.get(id.index()) else { return EventId::new(0) };
        let (old, new) = (self.old.events_in(Span::at(time)), self.new.events_in(Span::at(time)));
        EventId::new((new.start + id.index() - old.start).min(new.end).min(self.new.len() - 1))
    }

    fn slice(&self, id: SliceId) -> Option<SliceId> {
        let (old, new) = (self.old.timeline(), self.new.timeline());
        let found = new.slice_of(self.new, self.event(old[id].begin))?;
        (new[new[found].name].text == old[old[id].name].text).then_some(found)
    }
}

impl TabState {
    /// The drill path is kept up to the first step that the new trace lacks.
    pub(in crate::tui) fn restore_from(&mut self, old: &TabState) {
        let trace = Arc::clone(&self.trace);
        let map = Mapping { old: &old.trace, new: &trace };
        if let Some(process) = map.process(old.process) {
            (self.process, self.is_process_chosen) = (process, old.is_process_chosen);
        }
        self.thread = old.thread.and_then(|thread| map.thread(thread));
        self.path = old.path.iter().map_while(|step| self.step_like(step, &map)).collect();
        (self.view, self.starting_point, self.focus) = (old.view, old.starting_point, old.focus);
        (self.mark, self.only_process, self.matches) = (old.mark, old.only_process, old.matches.for_reload());
        self.hidden_names.clone_from(&old.hidden_names);
        self.selection = match old.selection {
            Selection::Spot(event, _) => Selection::Exact(map.event(event), None),
            Selection::Listed(event) => Selection::Listed(map.event(event)),
            Selection::Exact(event, slice) => {
                Selection::Exact(map.event(event), slice.and_then(|it| map.slice(it)))
            }
        };
        self.pointed = self.pointed_like(&old.pointed, &map).unwrap_or(Pointed::Nothing);
        self.viewport.bounds = trace.timeline().span();
        let shows_all = old.viewport.window().duration() >= old.trace.span().duration();
        self.viewport.fit(if shows_all { self.viewport.bounds } else { old.viewport.window() });
    }

    /// For region files that were read anew.
    pub(in crate::tui) fn set_launches(&mut self, launches: Launches) {
        (self.launches, self.hovered) = (Arc::new(launches), None);
        self.undo_from(|_| true);
        if matches!(self.pointed, Pointed::Row(_)) {
            let same = Mapping { old: &self.trace, new: &self.trace };
            self.pointed = self.pointed_like(&self.pointed, &same).unwrap_or(Pointed::Nothing);
        }
    }

    pub(super) fn window_of_row(&self, name: &str) -> Option<Arc<Window>> {
        let gantt = Gantt::of_regions_or_slices(&self.trace, &self.launches, self.process);
        Some(Arc::new(gantt.rows.iter().find(|row| row.name == name)?.window(&self.launches)))
    }

    fn pointed_like(&self, old: &Pointed, map: &Mapping<'_>) -> Option<Pointed> {
        Some(match old {
            Pointed::Nothing | Pointed::Name(_) => old.clone(),
            Pointed::Row(row) => self.pointed_row(&row.name, None)?,
            &Pointed::Slice(slice) => Pointed::Slice(map.slice(slice)?),
            &Pointed::Time(thread, span) => Pointed::Time(map.thread(thread)?, span),
        })
    }

    fn step_like(&self, old: &Step, map: &Mapping<'_>) -> Option<Step> {
        let mut step = old.clone();
        match &mut step.filter {
            Filter::Row { window, .. } => *window = self.window_of_row(&old.label)?,
            Filter::Provider(provider, process) => {
                let same = map.new.catalog().providers().find(|(_, it)| **it == map.old[*provider])?.0;
                (*provider, *process) = (same, map.process(*process)?);
            }
            Filter::Slice(slice) => *slice = map.slice(*slice)?,
            Filter::Events(_) | Filter::Instances(_) => {}
        }
        Some(step)
    }
}
