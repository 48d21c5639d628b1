//! The regions that one set of definitions finds in one trace, by process.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::query::NamedRegion;
use crate::regions::{self, Explanation, Launch, Mode, Region, RegionError, RegionSet};
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{ProcessId, Trace};

/// Where the definitions come from.
#[derive(Clone, Debug, Default)]
pub(crate) struct RegionSources {
    /// If there are any, they are the only ones.
    pub(crate) replacing: Vec<PathBuf>,
    /// Used beside the built-in files.
    pub(crate) beside: Vec<PathBuf>,
}

impl RegionSources {
    pub(crate) fn load(&self, mode: Mode) -> Result<RegionSet, RegionError> {
        match mode {
            _ if !self.replacing.is_empty() => RegionSet::load(&self.replacing, mode),
            Mode::Reference => Ok(RegionSet::reference()),
            Mode::PerInstance => {
                let mut set = RegionSet::built_in();
                if !self.beside.is_empty() {
                    set.extend(RegionSet::load(&self.beside, mode)?);
                }
                Ok(set)
            }
        }
    }
}

pub(crate) struct Launches {
    pub(crate) set: Arc<RegionSet>,
    pub(crate) mode: Mode,
    /// In order of process.
    all: Vec<Launch>,
}

impl Launches {
    pub(crate) fn detect(
        trace: &Trace,
        set: Arc<RegionSet>,
        mode: Mode,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        Ok(Self { all: regions::detect(trace, &set, mode, progress)?, set, mode })
    }

    /// Those of every process that has a region.
    pub(crate) fn all(&self) -> &[Launch] {
        &self.all
    }

    /// In order of start.
    pub(crate) fn of(&self, process: ProcessId) -> &[Region] {
        let found = self.all.binary_search_by_key(&process, |launch| launch.process);
        found.map_or(&[], |at| &self.all[at].regions)
    }

    pub(crate) fn default_process(&self, trace: &Trace) -> Option<ProcessId> {
        regions::default_process(trace, &self.all)
    }

    /// As `default_process`, among the wanted processes that have a region.
    pub(crate) fn likeliest_among(
        &self,
        trace: &Trace,
        is_wanted: impl Fn(&ProcessId) -> bool,
    ) -> Option<ProcessId> {
        let wanted: Vec<Launch> = self.all.iter().filter(|it| is_wanted(&it.process)).cloned().collect();
        regions::default_process(trace, &wanted).filter(|_| !wanted.is_empty())
    }

    /// How many definitions found nothing for a process, in the files that found something for it.
    pub(crate) fn missing_beside_found(&self, process: ProcessId) -> usize {
        let found: BTreeSet<_> = self.of(process).iter().map(|region| region.definition).collect();
        let files: BTreeSet<_> = found.iter().map(|&id| self.set[id].file).collect();
        self.set.definitions().filter(|(id, it)| files.contains(&it.file) && !found.contains(id)).count()
    }

    pub(crate) fn why_none(&self, trace: &Trace, process: Option<ProcessId>) -> String {
        regions::why_none(trace, &self.set, process)
    }

    /// For each of the processes in turn.
    pub(crate) fn explain(
        &self,
        trace: &Trace,
        processes: &[ProcessId],
        progress: &Progress,
    ) -> Result<Vec<Vec<Explanation>>, Cancelled> {
        let launches = processes.iter().map(|&process| (process, self.of(process)));
        regions::explain(trace, &self.set, self.mode, launches, progress)
    }

    /// What `Region` means in a query about these processes.
    pub(crate) fn for_queries(&self, processes: &[ProcessId]) -> Vec<NamedRegion> {
        let undetected = self.set.definitions().map(|(_, definition)| NamedRegion {
            name: definition.name.clone(),
            spans: Vec::new(),
            process: None,
        });
        let mut named: Vec<Vec<NamedRegion>> = undetected.map(|region| vec![region]).collect();
        for &process in processes {
            for region in self.of(process) {
                let definition = &self.set[region.definition];
                let owner = definition.process_dependent.then_some(process);
                let entries = &mut named[region.definition.index()];
                match entries.last_mut() {
                    Some(entry) if entry.spans.is_empty() || entry.process == owner => {
                        entry.process = owner;
                        entry.spans.push(region.span);
                    }
                    _ => entries.push(NamedRegion {
                        name: definition.name.clone(),
                        spans: vec![region.span],
                        process: owner,
                    }),
                }
            }
        }
        named.into_iter().flatten().collect()
    }
}
