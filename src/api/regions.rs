//! Region files, and what they find in a trace.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::{CriticalPath, Error, ErrorKind, Events, Process, duration};
use crate::analysis::critical_path::Subject;
use crate::analysis::launches;
use crate::query::Query;
use crate::regions::{self, Definition, Mode, RegionKind};
use crate::trace::{self as model, ProcessId};

/// Definitions of regions, to [detect](super::Trace::detect) in any number of traces.
#[derive(Clone, Debug)]
pub struct RegionSet(pub(super) Arc<regions::RegionSet>);

impl RegionSet {
    /// Those that come with tracewalk, among them the launch of a WinUI app. A release may add more.
    pub fn built_in() -> Self {
        Self(Arc::new(regions::RegionSet::built_in()))
    }

    /// Reads Regions of Interest files, or folders of them.
    ///
    /// # Errors
    ///
    /// If one cannot be read, or has a region that makes no sense. The message has the file and line.
    pub fn load(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        let paths: Vec<_> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        let set = regions::RegionSet::load(&paths, Mode::PerInstance);
        set.map(|set| Self(Arc::new(set))).map_err(|error| Error::new(ErrorKind::Regions, error))
    }

    /// What in the files is not understood or has no effect, each with its file and line.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.0.files().iter().flat_map(|file| &file.warnings).map(String::as_str)
    }
}

/// The regions that were found in a trace, by process.
pub struct Launches<'a> {
    trace: &'a model::Trace,
    found: launches::Launches,
}

impl<'a> Launches<'a> {
    pub(super) fn new(trace: &'a model::Trace, found: launches::Launches) -> Self {
        Self { trace, found }
    }

    /// One for each process that has a region.
    pub fn iter(&self) -> impl Iterator<Item = Launch<'_>> {
        self.found.all().iter().map(|launch| Launch { launches: self, process: launch.process })
    }

    /// That of the process which the commands pick by default: the one with the most regions of a launch.
    pub fn likeliest(&self) -> Option<Launch<'_>> {
        let process = self.found.default_process(self.trace)?;
        self.iter().find(|launch| launch.process == process)
    }
}

impl fmt::Debug for Launches<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// The regions of one process.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    launches: &'a Launches<'a>,
    process: ProcessId,
}

impl<'a> Launch<'a> {
    /// Whose they are.
    pub fn process(&self) -> Process<'a> {
        Process(&self.launches.trace[self.process])
    }

    /// In order of start. A region that occurs several times is there each time.
    pub fn regions(&self) -> impl Iterator<Item = Region<'a>> + use<'a> {
        let (launch, found) = (*self, &self.launches.found);
        let regions = found.of(self.process).iter();
        regions.map(move |region| Region { launch, definition: &found.set[region.definition], region })
    }

    /// From its first phase to its last, as in `tracewalk why`. `None` if it has no phase or no thread.
    pub fn critical_path(&self) -> Option<CriticalPath<'a>> {
        let Launches { trace, found } = self.launches;
        Some(CriticalPath::new(trace, Subject::of_launch(trace, found, self.process)?))
    }

    /// As [`Trace::query`](super::Trace::query), with `Region` meaning these regions. The events of
    /// other processes can match too.
    pub fn query(&self, query: &str) -> Result<Events<'a>, Error> {
        let query = Query::parse(query).map_err(Error::of_query)?;
        Events::matching(self.launches.trace, &query, &self.launches.found.for_queries(&[self.process]))
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch").field("process", &self.process().to_string()).finish_non_exhaustive()
    }
}

/// One occurrence of a region.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    launch: Launch<'a>,
    definition: &'a Definition,
    region: &'a regions::Region,
}

impl<'a> Region<'a> {
    /// The friendly name of its definition.
    pub fn name(&self) -> &'a str {
        &self.definition.name
    }

    /// This occurrence's own name, if the definition has a `Naming`.
    pub fn label(&self) -> Option<&'a str> {
        self.region.label.as_deref()
    }

    /// Whether it is defined as a moment, and not as a phase.
    pub fn is_marker(&self) -> bool {
        self.definition.kind == RegionKind::Marker
    }

    /// Since the earliest event of the trace.
    pub fn start(&self) -> Duration {
        duration(self.region.span.start)
    }

    /// Since the earliest event of the trace. A marker ends when it starts.
    pub fn end(&self) -> Duration {
        duration(self.region.span.end)
    }

    /// From its start to its end.
    pub fn duration(&self) -> Duration {
        self.end().saturating_sub(self.start())
    }

    /// That of the thread which ends it, or else of the main thread. `None` if its process has no thread.
    pub fn critical_path(&self) -> Option<CriticalPath<'a>> {
        let Launches { trace, found } = self.launch.launches;
        let subject = Subject::of_process(trace, found, self.launch.process, self.region.span)?;
        Some(CriticalPath::new(trace, subject.named(trace, self.name())))
    }
}

impl fmt::Debug for Region<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Region")
            .field("name", &self.name())
            .field("span", &(self.start()..self.end()))
            .finish()
    }
}
