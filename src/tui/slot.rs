//! A tab's place in the top line, from the moment its trace starts to load.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, anyhow};

use super::Settings;
use super::jobs::{Derived, Jobs, Task};
use super::tab::Tab;
use crate::analysis::launches::Launches;
use crate::analysis::pick;
use crate::demo::{self, Scenario};
use crate::formats;
use crate::regions::Mode;
use crate::trace::{ProcessId, Trace};

/// Where a trace comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Demo,
    File(PathBuf),
}

impl Origin {
    pub(super) fn title(&self) -> String {
        match self {
            Self::Demo => demo::TITLE.to_owned(),
            Self::File(path) => path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
        }
    }
}

pub(super) struct Loaded {
    trace: Trace,
    launches: Launches,
    process: ProcessId,
    /// Why the process is not the one that was asked for.
    notice: Option<String>,
}

pub(super) enum Content {
    Loading(Derived<(), anyhow::Result<Loaded>>),
    Failed(String),
    Ready(Box<Tab>),
}

pub(super) struct Slot {
    pub(super) origin: Origin,
    pub(super) content: Content,
    /// The kinds of warning that the status line has already shown.
    announced: Vec<&'static str>,
}

/// The process that the command line named.
#[derive(Clone)]
pub(super) struct Wanted {
    pub(super) process: String,
    /// With one trace, a process that is not in it is an error; among several, a notice.
    pub(super) is_required: bool,
}

impl Slot {
    pub(super) fn open(origin: Origin, wanted: Option<Wanted>, settings: &Settings, jobs: &Jobs) -> Self {
        let (options, regions, source) =
            (settings.load_options.clone(), Arc::clone(&settings.regions), origin.clone());
        let load = move |task: &Task<_>| -> anyhow::Result<Loaded> {
            let trace = match &source {
                Origin::Demo => formats::open_bytes(Scenario::default().to_bytes(), &options)?,
                Origin::File(path) => formats::open(path, &options, &task.progress)?,
            };
            let launches = Launches::detect(&trace, regions, Mode::PerInstance, &task.progress)?;
            let likeliest = launches.default_process(&trace).filter(|_| trace.len() > 0);
            let likeliest = likeliest.ok_or_else(|| anyhow!("the trace has no events"))?;
            let named = wanted.as_ref().map(|wanted| pick::processes(&trace, &wanted.process));
            let (process, notice) = match named {
                None => (likeliest, None),
                Some(Ok(named)) => {
                    (named.iter().copied().find(|&it| !launches.of(it).is_empty()).unwrap_or(named[0]), None)
                }
                Some(Err(error)) if wanted.is_some_and(|wanted| wanted.is_required) => {
                    return Err(error.into());
                }
                Some(Err(error)) => (likeliest, Some(error.to_string())),
            };
            Ok(Loaded { trace, launches, process, notice })
        };
        let name = match &origin {
            Origin::Demo => origin.title(),
            Origin::File(path) => path.display().to_string(),
        };
        let job = Derived::started(jobs, move |task: &Task<_>| Ok(load(task).context(name)));
        Self { origin, content: Content::Loading(job), announced: Vec::new() }
    }

    /// Takes in a load that has ended. Returns what the user should be told of it.
    pub(super) fn poll(&mut self) -> Option<String> {
        let Content::Loading(job) = &mut self.content else { return None };
        job.poll();
        match job.take()? {
            Ok(Loaded { trace, launches, process, notice }) => {
                self.content =
                    Content::Ready(Box::new(Tab::new(Arc::new(trace), Arc::new(launches), process)));
                notice.map(|notice| format!("{}: {notice}", self.origin.title()))
            }
            Err(error) => {
                self.content = Content::Failed(format!("{error:#}"));
                None
            }
        }
    }

    /// A warning of a kind that has not been shown yet.
    pub(super) fn new_warning(&mut self) -> Option<String> {
        let warnings = self.tab()?.trace.diagnostics().warnings();
        let new = warnings.iter().find(|warning| !self.announced.contains(&warning.kind))?.message.clone();
        self.announced = warnings.iter().map(|warning| warning.kind).collect();
        Some(new)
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
