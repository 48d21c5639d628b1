//! Opening a trace, and the questions that it answers.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::{Error, Events, Launches, RegionSet, Sample, Slices, duration};
use crate::analysis::launches;
use crate::formats::{self, LoadOptions};
use crate::query::{NamedRegion, Query};
use crate::regions::Mode;
use crate::support::progress::Progress;
use crate::trace::{self as model, EventSet, Nanos, Span};

/// A trace in any format that tracewalk reads.
///
/// Payloads are read from the file when they are asked for, so it should not change while it is open.
pub struct Trace(model::Trace);

impl Trace {
    /// Opens a file, plain or compressed, or a CTF folder. The format is told by content.
    ///
    /// # Errors
    ///
    /// Only if nothing can be read. Lesser damage is in [`warnings`](Self::warnings).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        OpenOptions::new().open(path)
    }

    /// Opens several files or folders as one trace, each placed by its wall clock.
    ///
    /// ```no_run
    /// let trace = tracewalk::Trace::open_all(["kernel.etl", "user.etl"])?;
    /// # Ok::<(), tracewalk::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If none can be read. Any other that cannot is in [`warnings`](Self::warnings).
    pub fn open_all(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        OpenOptions::new().open_all(paths)
    }

    /// As [`open`](Self::open), for the content of a file.
    ///
    /// ```
    /// let trace = tracewalk::Trace::from_bytes(
    ///     r#"[{"ph": "X", "name": "paint", "ts": 0, "dur": 9000, "pid": 1, "tid": 1, "args": {"tiles": 40}},
    ///         {"ph": "X", "name": "paint", "ts": 9500, "dur": 200, "pid": 1, "tid": 1, "args": {"tiles": 2}}]"#,
    /// )?;
    /// let slow: Vec<_> = trace.query("Duration > 1ms")?.collect();
    /// assert_eq!(slow.len(), 1);
    /// assert_eq!(slow[0].fields().get("tiles").and_then(|tiles| tiles.as_integer()), Some(40));
    /// # Ok::<(), tracewalk::Error>(())
    /// ```
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        OpenOptions::new().open_bytes(bytes)
    }

    /// The format's short name, such as `etl`, `chrome`, `perfetto` or `ctf`.
    pub fn format(&self) -> &str {
        self.0.format()
    }

    /// From the earliest event to the latest.
    pub fn duration(&self) -> Duration {
        duration(self.0.span().end)
    }

    /// What has been found wrong so far, such as lost events. Reading payloads can add to it.
    pub fn warnings(&self) -> Vec<Warning> {
        self.0.diagnostics().warnings().into_iter().map(Warning).collect()
    }

    /// Every event.
    pub fn events(&self) -> Events<'_> {
        Events::new(&self.0, EventSet::all(self.0.len()))
    }

    /// The events that match a query, in the language of `tracewalk events -q`.
    ///
    /// `Region` in a query means the built-in regions of the [likeliest](Launches::likeliest)
    /// process. [`Launch::query`](super::Launch::query) is for any others.
    ///
    /// # Errors
    ///
    /// If the query cannot be understood.
    pub fn query(&self, query: &str) -> Result<Events<'_>, Error> {
        let query = Query::parse(query).map_err(Error::of_query)?;
        Events::matching(&self.0, &query, &self.regions_for(&query)?)
    }

    /// Every slice. The first call pairs the events of the whole trace.
    pub fn slices(&self) -> Slices<'_> {
        Slices::all(&self.0)
    }

    /// The slices that match a query, as in `tracewalk slices -q`. `Region` is as in [`query`](Self::query).
    ///
    /// # Errors
    ///
    /// If the query cannot be understood.
    pub fn query_slices(&self, query: &str) -> Result<Slices<'_>, Error> {
        let query = Query::parse(query).map_err(Error::of_query)?;
        Slices::matching(&self.0, &query, &self.regions_for(&query)?)
    }

    /// Every CPU sample in time order, those of idle threads too.
    pub fn samples(&self) -> impl Iterator<Item = Sample<'_>> {
        let mut samples: Vec<_> = self.0.stacks().samples(&self.0, Span::new(0, Nanos::MAX)).collect();
        samples.sort_by_key(|sample| sample.time);
        samples.into_iter().map(|sample| Sample { trace: &self.0, sample })
    }

    /// Finds the regions of every process. To find none is not an error.
    pub fn detect(&self, regions: &RegionSet) -> Result<Launches<'_>, Error> {
        Ok(Launches::new(&self.0, self.launches(regions)?))
    }

    fn regions_for(&self, query: &Query) -> Result<Vec<NamedRegion>, Error> {
        if !query.uses_regions() {
            return Ok(Vec::new());
        }
        let launches = self.launches(&RegionSet::built_in())?;
        Ok(launches.for_queries(launches.default_process(&self.0).as_slice()))
    }

    fn launches(&self, regions: &RegionSet) -> Result<launches::Launches, Error> {
        launches::Launches::detect(&self.0, Arc::clone(&regions.0), Mode::PerInstance, &Progress::default())
            .map_err(Error::other)
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace").field("format", &self.format()).field("events", &self.0.len()).finish()
    }
}

/// How to open a [`Trace`].
#[derive(Clone, Debug, Default)]
pub struct OpenOptions(LoadOptions);

impl OpenOptions {
    /// The options of [`Trace::open`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an instrumentation manifest, or a folder of them, for ETW providers that the trace does
    /// not describe.
    pub fn manifest(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.0.manifests.push(path.into());
        self
    }

    /// As [`Trace::open`], with these options.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Trace, Error> {
        self.open_all([path])
    }

    /// As [`Trace::open_all`], with these options.
    pub fn open_all(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Trace, Error> {
        // Only the command line means standard input by `-`.
        let file = |path: &Path| if path == Path::new("-") { "./-".into() } else { path.to_owned() };
        let files: Vec<PathBuf> = paths.into_iter().map(|path| file(path.as_ref())).collect();
        if files.is_empty() {
            return Err(Error::other("there is no file to open"));
        }
        let trace = formats::open_all(&files, &self.0, &Progress::default());
        trace.map(Trace).map_err(|error| Error::of_load(formats::title(&files), error))
    }

    /// As [`Trace::from_bytes`], with these options.
    pub fn open_bytes(&self, bytes: impl Into<Vec<u8>>) -> Result<Trace, Error> {
        let trace = formats::open_bytes(bytes.into(), &self.0);
        trace.map(Trace).map_err(|error| Error::of_load("trace in memory", error))
    }
}

/// One kind of fault in a trace. It displays as what happened, and what that means for an answer.
#[derive(Clone, Debug)]
pub struct Warning(model::Warning);

impl Warning {
    /// A stable word to test for, such as `lost_events`.
    pub fn kind(&self) -> &str {
        self.0.kind
    }

    /// How often it happened.
    pub fn count(&self) -> u64 {
        self.0.count
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
