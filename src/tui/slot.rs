//! A tab's place in the top line, from the moment its trace starts to load.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};

use super::actions::{Action, View};
use super::canvas::Tone;
use super::file_watch::{FileStamps, FileWatch};
use super::jobs::{AsyncValue, Jobs, Task};
use super::settings::Settings;
use super::state::TabState;
use super::tab::Tab;
use crate::analysis::launches::Launches;
use crate::analysis::pick;
use crate::demo::{self, Scenario};
use crate::formats;
use crate::regions::Mode;
use crate::support::progress::Progress;
use crate::trace::{ProcessId, Trace, WarningKind};

/// Where a trace comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TraceInput {
    Demo,
    /// Read as one trace.
    Files(Vec<PathBuf>),
}

impl TraceInput {
    pub(super) fn paths(&self) -> &[PathBuf] {
        match self {
            Self::Demo => &[],
            Self::Files(paths) => paths,
        }
    }

    pub(super) fn title(&self) -> String {
        match self {
            Self::Demo => demo::TITLE.to_owned(),
            Self::Files(paths) => formats::short_title(paths),
        }
    }
}

struct Loaded {
    trace: Trace,
    launches: Launches,
    process: ProcessId,
    view: View,
    /// Why the process is not the one that was asked for.
    notice: Option<String>,
    /// Whether it is the one that was asked for.
    is_chosen: bool,
}

/// One reading of a trace.
pub(super) struct Load {
    /// From before it began, so that a change meanwhile is noticed.
    stamps: FileStamps,
    took: Duration,
    outcome: anyhow::Result<Loaded>,
}

pub(super) enum Content {
    Loading(AsyncValue<(), Load>),
    Failed(String),
    Ready(Box<Tab>),
}

pub(super) struct Slot {
    pub(super) input: TraceInput,
    pub(super) content: Content,
    /// The kinds of warning that the status line has already shown.
    announced: BTreeSet<&'static str>,
    /// Kept until a load succeeds.
    wanted: Option<RequestedProcess>,
    watch: FileWatch,
    has_announced_change: bool,
    /// The old content stays until this has a trace to put in its place.
    reload: Option<AsyncValue<(), Load>>,
}

/// The process that the command line named.
#[derive(Clone)]
pub(super) struct RequestedProcess {
    pub(super) process: String,
    /// With one trace, a process that is not in it is an error; among several, a notice.
    pub(super) is_required: bool,
}

impl Loaded {
    fn new(trace: Trace, launches: Launches, wanted: Option<RequestedProcess>) -> anyhow::Result<Self> {
        let likeliest = launches.default_process(&trace).filter(|_| trace.len() > 0);
        let likeliest = likeliest.ok_or_else(|| anyhow!("the trace has no events"))?;
        let (named, notice) = match wanted.map(|it| (pick::processes(&trace, &it.process), it.is_required)) {
            None => (None, None),
            Some((Ok(named), _)) => (Some(named), None),
            Some((Err(error), true)) => return Err(error.into()),
            Some((Err(error), false)) => (None, Some(error.to_string())),
        };
        let with_regions =
            |named: &Vec<_>| named.iter().copied().find(|&it| launches.has_shown(it)).unwrap_or(named[0]);
        let process = named.as_ref().map_or(likeliest, with_regions);
        let view =
            if launches.opens_on_gantt(&trace, named.as_deref()) { View::LAUNCH } else { View::OVERVIEW };
        Ok(Self { trace, launches, process, view, notice, is_chosen: named.is_some() })
    }
}

fn start_load(
    input: &TraceInput,
    wanted: Option<RequestedProcess>,
    is_reload: bool,
    settings: &Settings,
    jobs: &Jobs,
) -> AsyncValue<(), Load> {
    let (options, regions) = (settings.load_options.clone(), Arc::clone(&settings.regions));
    let (input, symbols) = (input.clone(), settings.symbols.clone());
    let load = move |input: &TraceInput, progress: &Progress| {
        let trace = match input {
            TraceInput::Demo => formats::open_bytes(Scenario::default().to_bytes(), &options)?,
            TraceInput::Files(paths) => formats::open_all(paths, &options, progress)?,
        }
        .interactive();
        trace.set_symbolizer(symbols);
        if is_reload {
            // The tab finds its slices again as it takes the trace, and must not wait then.
            trace.timeline();
        }
        let launches = Launches::detect(&trace, regions, Mode::PerInstance, progress)?;
        Loaded::new(trace, launches, wanted)
    };
    AsyncValue::started(jobs, move |task: &Task<_>| {
        let (stamps, began) = (FileStamps::of(input.paths()), Instant::now());
        let name = if input == TraceInput::Demo { input.title() } else { formats::title(input.paths()) };
        let outcome = load(&input, &task.progress).context(name);
        Ok(Load { stamps, took: began.elapsed(), outcome })
    })
}

impl Slot {
    pub(super) fn open(
        input: TraceInput,
        wanted: Option<RequestedProcess>,
        settings: &Settings,
        jobs: &Jobs,
    ) -> Self {
        Self {
            content: Content::Loading(start_load(&input, wanted.clone(), false, settings, jobs)),
            wanted,
            input,
            announced: BTreeSet::new(),
            watch: FileWatch::default(),
            has_announced_change: false,
            reload: None,
        }
    }

    /// Whether its files are no longer what was read, and it is not being read again yet.
    pub(super) fn is_outdated(&self) -> bool {
        self.watch.has_changed() && self.reload.is_none()
    }

    pub(super) fn start_reload(&mut self, settings: &Settings, jobs: &Jobs) {
        self.reload = Some(start_load(&self.input, self.wanted.clone(), true, settings, jobs));
    }

    /// Takes in a load that has ended, and a change of the files. Returns what the user should be told.
    /// `may_replace` is false while something outside the tab holds ids of its trace.
    pub(super) fn poll(
        &mut self,
        may_replace: bool,
        settings: &Settings,
        jobs: &Jobs,
    ) -> Option<(Tone, String)> {
        if self.is_outdated() && settings.follows {
            self.start_reload(settings, jobs);
        } else if self.is_outdated() && !std::mem::replace(&mut self.has_announced_change, true) {
            let (title, key) = (self.input.title(), settings.keys.name(Action::ReloadRegions));
            return Some((
                Tone::Warning,
                format!("warning: {title} has changed since it was read; {key} reads it again"),
            ));
        }
        let job = match (&mut self.content, &mut self.reload) {
            (Content::Loading(job), _) => job,
            (_, Some(job)) if may_replace => job,
            _ => return None,
        };
        job.poll();
        let Load { stamps, took, outcome } = job.take()?;
        let (paths, is_reload) = (self.input.paths(), self.reload.take().is_some());
        let can_be_read_again = !paths.iter().any(|path| formats::is_stream(path));
        if can_be_read_again && !paths.is_empty() {
            // Following rests for as long as it reads, which leaves the views half of the time.
            let rest = if settings.follows { took } else { Duration::ZERO };
            (self.watch, self.has_announced_change) =
                (FileWatch::start(paths.to_vec(), stamps, rest, jobs), false);
        }
        match outcome {
            Ok(loaded) => {
                let notice =
                    loaded.notice.as_ref().map(|it| (Tone::Warning, format!("{}: {it}", self.input.title())));
                let has_old_regions = !Arc::ptr_eq(&loaded.launches.set, &settings.regions);
                self.show(loaded, jobs);
                self.wanted = None;
                if has_old_regions && can_be_read_again {
                    self.start_reload(settings, jobs);
                }
                let is_asked_for = is_reload && !settings.follows;
                notice.or(is_asked_for.then(|| (Tone::Plain, format!("read {} again", self.input.title()))))
            }
            Err(error) if self.tab().is_some() => {
                Some((Tone::Error, format!("error: this is still the trace as it was; {error:#}")))
            }
            Err(error) => {
                self.content = Content::Failed(format!("{error:#}"));
                None
            }
        }
    }

    fn show(&mut self, loaded: Loaded, jobs: &Jobs) {
        let (trace, launches, first) =
            (Arc::new(loaded.trace), Arc::new(loaded.launches), (loaded.process, loaded.view));
        let mut state = TabState::new(trace, launches, first, jobs.clone());
        state.is_process_chosen = loaded.is_chosen;
        // Nearly every ETL file has such events, and the overview lists every warning itself.
        self.announced.insert(WarningKind::UndecodedEvents.name());
        if self.tab().is_none() && loaded.view == View::OVERVIEW && !loaded.is_chosen {
            self.announced.extend(state.trace.diagnostics().warnings().iter().map(|warning| warning.kind));
        }
        let tab = match self.tab() {
            Some(old) => Tab::for_reload(old, state),
            None => Tab::new(state),
        };
        if let old @ Content::Ready(_) = std::mem::replace(&mut self.content, Content::Ready(Box::new(tab))) {
            // Freeing a large trace takes longer than a frame.
            std::thread::spawn(move || drop(old));
        }
    }

    /// A warning of a kind that has not been shown yet.
    pub(super) fn new_warning(&mut self) -> Option<String> {
        let warnings = self.state()?.trace.diagnostics().warnings();
        let new = warnings.iter().find(|warning| !self.announced.contains(&warning.kind))?.message.clone();
        self.announced.extend(warnings.iter().map(|warning| warning.kind));
        Some(new)
    }

    pub(super) fn state(&self) -> Option<&TabState> {
        self.tab().map(|tab| &tab.state)
    }

    pub(super) fn tab(&self) -> Option<&Tab> {
        match &self.content {
            Content::Ready(tab) => Some(tab),
            _ => None,
        }
    }

    pub(super) fn tab_mut(&mut self) -> Option<&mut Tab> {
        match &mut self.content {
            Content::Ready(tab) => Some(tab),
            _ => None,
        }
    }
}
