//! What one trace gives to a comparison: runs by region, runs by slice name, and how many launches it has.

use foldhash::HashSet;

use crate::analysis::compare::Run;
use crate::analysis::launches::Launches;
use crate::analysis::pick;
use crate::regions::RegionKind;
use crate::support::progress::Progress;
use crate::trace::{ProcessId, Trace};

/// The most that a process has to compare, from least to most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    #[default]
    Nothing,
    Markers,
    RoutinePhases,
    LaunchPhases,
}

#[derive(Default)]
pub(super) struct Measured {
    pub(super) program: Option<String>,
    pub(super) evidence: Evidence,
    pub(super) regions: Vec<Run>,
    /// The program's launches, finished or not.
    pub(super) attempts: usize,
    /// `None` if a phase of the core regions takes their place.
    pub(super) slices: Option<Vec<Run>>,
    pub(super) why_no_phase: Option<String>,
}

/// Which processes of a trace to measure.
#[derive(Clone, Copy)]
pub(super) enum ProcessChoice<'a> {
    /// By `--process`, so that a trace without it is an error.
    Named(&'a str),
    Default,
    /// The program that the other traces launch. Its slices are not measured.
    SameProgram(&'a str),
}

pub(super) fn measure(
    trace: &Trace,
    launches: &Launches,
    wanted: ProcessChoice<'_>,
    progress: &Progress,
) -> anyhow::Result<Measured> {
    let replaces_slices =
        |process| launches.has_shown_that(process, |it| it.kind == RegionKind::Phase && it.is_core);
    let (instances, slices) = match wanted {
        ProcessChoice::Named(name) => {
            let instances = pick::processes(trace, name)?;
            let has_slices = !instances.iter().copied().any(replaces_slices);
            let slices = has_slices.then(|| Run::of_slices_in_each(trace, &instances, progress));
            (instances, slices)
        }
        ProcessChoice::SameProgram(name) => {
            let Ok(instances) = pick::processes(trace, name) else {
                let why =
                    format!("it has no {name}, and all runs must be of one program; --process picks another");
                return Ok(Measured { why_no_phase: Some(why), attempts: 1, ..Measured::default() });
            };
            (instances, None)
        }
        ProcessChoice::Default => {
            let process = launches
                .likeliest_of(trace, |process| launches.has_phase(process))
                .or_else(|| launches.likeliest_of(trace, |process| launches.has_shown(process)));
            let has_slices = !launches.all().iter().any(|launch| replaces_slices(launch.process));
            let slices = has_slices.then(|| Run::of_all_slices(trace, progress).map(|run| vec![run]));
            (process.map(|process| instances_of(trace, process)).unwrap_or_default(), slices)
        }
    };
    // An instance that has less than another, such as one that was already running, is no run.
    let evidence = instances.iter().map(|&it| evidence_of(launches, it)).max().unwrap_or_default();
    let is_run = |process| evidence > Evidence::Nothing && evidence_of(launches, process) == evidence;
    let runs: Vec<ProcessId> = instances.iter().copied().filter(|&it| is_run(it)).collect();
    let pids: HashSet<_> = instances.iter().map(|&it| &trace[it].pid).collect();
    let is_unfinished = |&&process: &&ProcessId| {
        let is_helper = trace[process].parent != trace[process].pid && pids.contains(&trace[process].parent);
        !is_run(process) && !is_helper && (trace[process].start.is_some() || launches.has_begun(process))
    };
    let first = runs.first().or(instances.first()).copied();
    Ok(Measured {
        program: first.and_then(|process| trace[process].name.clone()),
        evidence,
        regions: runs
            .iter()
            .map(|&it| Run::of_regions(trace, launches, it, progress))
            .collect::<Result<_, _>>()?,
        attempts: (runs.len() + instances.iter().filter(is_unfinished).count()).max(1),
        slices: slices.transpose()?,
        why_no_phase: (evidence <= Evidence::Markers).then(|| why_no_phase(trace, launches, first)),
    })
}

fn evidence_of(launches: &Launches, process: ProcessId) -> Evidence {
    let evidence = launches.shown(process).map(|region| match &launches.set[region.definition] {
        it if it.kind == RegionKind::Marker => Evidence::Markers,
        it if it.is_routine => Evidence::RoutinePhases,
        _ => Evidence::LaunchPhases,
    });
    evidence.max().unwrap_or_default()
}

fn instances_of(trace: &Trace, process: ProcessId) -> Vec<ProcessId> {
    let same_name = trace[process].name.as_deref().and_then(|name| pick::processes(trace, name).ok());
    same_name.filter(|all| all.contains(&process)).unwrap_or_else(|| vec![process])
}

fn why_no_phase(trace: &Trace, launches: &Launches, process: Option<ProcessId>) -> String {
    match process.filter(|&process| launches.has_shown(process)) {
        Some(process) => {
            format!("{} has only markers; `tracewalk launch --explain` says why", trace[process].label())
        }
        None => launches.why_none(trace, process),
    }
}
