//! Reads the region files again, and then the traces that have changed.

use std::sync::Arc;

use super::App;
use crate::analysis::launches::Launches;
use crate::regions::Mode;
use crate::support::units;
use crate::tui::canvas::Tone;
use crate::tui::jobs::{AsyncValue, ByAddress, Task};
use crate::tui::slot::Slot;

impl App {
    pub(super) fn reload_regions(&mut self) {
        let sources = self.settings.region_sources.clone();
        let traces: Vec<_> = self
            .slots
            .iter()
            .filter(|slot| !slot.is_outdated())
            .filter_map(|slot| Some(Arc::clone(&slot.state()?.trace)))
            .collect();
        let reload = move |task: &Task<_>| {
            let set = Arc::new(sources.load(Mode::PerInstance)?);
            let detect = |trace| {
                Ok((
                    ByAddress::of(trace),
                    Launches::detect(trace, Arc::clone(&set), Mode::PerInstance, &task.progress)?,
                ))
            };
            let found = traces.iter().map(detect).collect::<anyhow::Result<_>>()?;
            Ok((set, found))
        };
        self.reload = AsyncValue::started(&self.jobs, move |task: &Task<_>| Ok(reload(task)));
    }

    /// A file with a mistake leaves the old regions in place.
    pub(super) fn finish_reload(&mut self) {
        self.reload.poll();
        let Some((set, found)) = self.reload.take().and_then(|outcome| self.ok_or_show(outcome)) else {
            return;
        };
        for (trace, launches) in found {
            if let Some(tab) = self
                .slots
                .iter_mut()
                .filter_map(Slot::tab_mut)
                .find(|tab| ByAddress::of(&tab.state.trace) == trace)
            {
                tab.state.set_launches(launches);
            }
        }
        let (regions, files) = (
            units::counted(set.definitions().len() as u64, "region"),
            units::counted(set.files().len() as u64, "file"),
        );
        self.notice = Some(match set.files().iter().flat_map(|file| &file.warnings).next() {
            Some(warning) => (Tone::Warning, format!("warning: {warning}")),
            None => (Tone::Plain, format!("reloaded {regions} from {files}")),
        });
        self.settings.regions = set;
        for slot in self.slots.iter_mut().filter(|slot| slot.is_outdated()) {
            slot.start_reload(&self.settings, &self.jobs);
            // It would hold up the new trace, and show the old one's figures meanwhile.
            (self.side_by_side, self.left_comparison) = (None, None);
        }
    }
}
