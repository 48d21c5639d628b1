//! The regions that one set of definitions finds in one trace, by process.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::query::NamedRegion;
use crate::regions::{
    self, Definition, DefinitionId, Detected, Explanation, Launch, Mode, Region, RegionError, RegionKind,
    RegionSet,
};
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
    shown_files: Vec<bool>,
    has_begun: Vec<bool>,
}

impl Launches {
    pub(crate) fn detect(
        trace: &Trace,
        set: Arc<RegionSet>,
        mode: Mode,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let Detected { launches: all, shown_files, has_begun } =
            regions::detect(trace, &set, mode, progress)?;
        Ok(Self { set, mode, all, shown_files, has_begun })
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

    /// Whether people are shown this region. A built-in file is kept off the screen unless the trace has
    /// its providers; what it finds anyway is still there for scripts, queries and exports.
    pub(crate) fn is_shown(&self, definition: DefinitionId) -> bool {
        self.shown_files[self.set[definition].file]
    }

    /// The regions of a process that people are shown, in order of start.
    pub(crate) fn shown(&self, process: ProcessId) -> impl Iterator<Item = &Region> {
        self.of(process).iter().filter(|region| self.is_shown(region.definition))
    }

    pub(crate) fn has_shown(&self, process: ProcessId) -> bool {
        self.shown(process).next().is_some()
    }

    /// With no region at all, the most active process.
    pub(crate) fn default_process(&self, trace: &Trace) -> Option<ProcessId> {
        self.likeliest_of(trace, |_| true)
            .or_else(|| regions::most_active_process(trace, trace.catalog().processes().map(|(id, _)| id)))
    }

    /// The default process among those that have a region and pass the test.
    pub(crate) fn likeliest_of(&self, trace: &Trace, test: impl Fn(ProcessId) -> bool) -> Option<ProcessId> {
        let launches = self.all.iter().filter(|launch| test(launch.process));
        regions::default_process(trace, &self.set, &self.shown_files, launches)
    }

    /// Whether the Gantt of the default process says more about the trace than an overview would: that
    /// process has a launch, or it has routine phases and is no bystander.
    pub(crate) fn is_worth_opening_on(&self, trace: &Trace) -> bool {
        self.likeliest_of(trace, |_| true).is_some_and(|process| {
            self.has_shown_that(process, |it| !it.is_routine)
                || (self.has_phase(process) && !regions::is_bystander(trace, process))
        })
    }

    /// Else the first screen is the overview. `named` are the processes that the user asked for.
    pub(crate) fn opens_on_gantt(&self, trace: &Trace, named: Option<&[ProcessId]>) -> bool {
        match named {
            Some(named) => {
                named.iter().any(|&it| self.has_phase(it) || self.has_shown_that(it, |it| !it.is_routine))
            }
            None => self.is_worth_opening_on(trace),
        }
    }

    pub(crate) fn has_phase(&self, process: ProcessId) -> bool {
        self.has_shown_that(process, |it| it.kind == RegionKind::Phase)
    }

    pub(crate) fn has_shown_that(&self, process: ProcessId, test: impl Fn(&Definition) -> bool) -> bool {
        self.shown(process).any(|region| test(&self.set[region.definition]))
    }

    /// Whether the process set out on a launch, finished or not.
    pub(crate) fn has_begun(&self, process: ProcessId) -> bool {
        self.has_begun[process.index()] || self.has_shown_that(process, |it| !it.is_routine)
    }

    /// How many regions a process lacks, in the files that found something for it. It lacks no routine work.
    pub(crate) fn missing_beside_found(&self, process: ProcessId) -> usize {
        let found: BTreeSet<_> = self.shown(process).map(|region| region.definition).collect();
        let found: BTreeSet<_> =
            found.into_iter().map(|id| (self.set[id].file, &self.set[id].name)).collect();
        let files: BTreeSet<_> = found.iter().map(|&(file, _)| file).collect();
        let expected = self.set.definitions().filter(|(_, it)| files.contains(&it.file) && !it.is_routine);
        expected.map(|(_, it)| (it.file, &it.name)).collect::<BTreeSet<_>>().difference(&found).count()
    }

    pub(crate) fn why_none(&self, trace: &Trace, process: Option<ProcessId>) -> String {
        regions::why_none(trace, &self.set, &self.shown_files, process)
    }

    /// For each of the processes in turn, of the regions that people are shown.
    pub(crate) fn explain(
        &self,
        trace: &Trace,
        processes: &[ProcessId],
        progress: &Progress,
    ) -> Result<Vec<Vec<Explanation>>, Cancelled> {
        let mut all = self.explain_all(trace, processes, progress)?;
        for explanations in &mut all {
            explanations.retain(|it| self.is_shown(it.definition));
        }
        Ok(all)
    }

    pub(crate) fn explain_all(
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
