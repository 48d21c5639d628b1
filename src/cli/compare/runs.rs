//! Reads the files of both sides into runs of one and the same program.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::analysis::compare::Run;
use crate::analysis::launches::Launches;
use crate::analysis::pick;
use crate::cli::context::Context;
use crate::cli::fleet;
use crate::cli::messages::{self, Exit};
use crate::regions::{Mode, RegionKind};
use crate::support::progress::Progress;
use crate::support::text::equal_ignoring_case;
use crate::trace::{ProcessId, Trace};

pub(super) struct Runs {
    /// `None` where whole traces are compared.
    pub(super) program: Option<String>,
    /// The base, then the candidate.
    pub(super) sides: [Vec<Run>; 2],
    /// Some file could not be used, and its error has been printed.
    pub(super) lacks_a_file: bool,
}

/// What one file gives.
struct Measured {
    program: Option<String>,
    runs: Vec<Run>,
    /// Set if the runs are by slice name.
    why_no_regions: Option<String>,
}

pub(super) fn read(context: &Context, sides: [&[PathBuf]; 2], wanted: Option<&str>) -> anyhow::Result<Runs> {
    sides.into_iter().for_each(warn_of_repeats);
    let (files, set) = (sides.concat(), context.regions(Mode::PerInstance)?);
    let read_all = |files: &[PathBuf], wanted: Option<&str>| {
        fleet::each(context, files, |_, trace, progress, _| {
            let launches = Launches::detect(trace, Arc::clone(&set), Mode::PerInstance, progress)?;
            measure(trace, &launches, wanted, progress)
        })
    };
    let mut measured = read_all(&files, wanted);
    let program = commonest_program(&measured);
    if let Some(program) = program.as_deref().filter(|_| wanted.is_none()) {
        // Files mostly agree on the likeliest process, so reading the others twice costs least.
        let strays =
            |at: &usize| program_of(&measured[*at]).is_some_and(|it| !equal_ignoring_case(it, program));
        let strays: Vec<usize> = (0..files.len()).filter(strays).collect();
        let paths: Vec<PathBuf> = strays.iter().map(|&at| files[at].clone()).collect();
        strays.into_iter().zip(read_all(&paths, Some(program))).for_each(|(at, again)| measured[at] = again);
    }

    let (base, candidate) = measured.split_at(sides[0].len());
    if [base, candidate].iter().any(|side| side.iter().all(Option::is_none)) {
        return Err(Exit::AlreadyReported.into());
    }
    let by_region = measured.iter().flatten().any(|file| file.why_no_regions.is_none());
    let mut runs =
        Runs { program, sides: Default::default(), lacks_a_file: measured.iter().any(Option::is_none) };
    for (at, file) in measured.into_iter().enumerate().filter_map(|(at, file)| Some((at, file?))) {
        match file.why_no_regions.filter(|_| by_region) {
            Some(why) => messages::warn(format_args!("{}: it counts as no run: {why}", files[at].display())),
            None => runs.sides[usize::from(at >= sides[0].len())].extend(file.runs),
        }
    }
    Ok(runs)
}

fn measure(
    trace: &Trace,
    launches: &Launches,
    wanted: Option<&str>,
    progress: &Progress,
) -> anyhow::Result<Measured> {
    let has_phase = |process: &ProcessId| {
        launches.of(*process).iter().any(|region| launches.set[region.definition].kind == RegionKind::Phase)
    };
    let instances = match (wanted, launches.default_process(trace).filter(has_phase)) {
        (Some(wanted), _) => pick::processes(trace, wanted)?,
        (None, Some(likeliest)) => match &trace[likeliest].name {
            Some(name) => pick::processes(trace, name)?,
            None => vec![likeliest],
        },
        (None, None) => Vec::new(),
    };
    let launched: Vec<ProcessId> = instances.iter().copied().filter(has_phase).collect();
    let why_no_regions =
        launched.is_empty().then(|| match instances.first().copied().or(launches.default_process(trace)) {
            Some(process) if !launches.of(process).is_empty() => {
                format!("{} has only markers; `tracewalk launch --explain` says why", trace[process].label())
            }
            _ => launches.why_none(trace, instances.first().copied()),
        });
    let processes = if launched.is_empty() { instances } else { launched };
    let runs = if processes.is_empty() {
        vec![Run::of_slices(trace, None, progress)?]
    } else {
        processes
            .iter()
            .map(|&process| Run::measure(trace, launches, process, progress))
            .collect::<Result<_, _>>()?
    };
    let program = processes.first().and_then(|&process| trace[process].name.clone());
    Ok(Measured { program, runs, why_no_regions })
}

fn program_of(file: &Option<Measured>) -> Option<&str> {
    file.as_ref()?.program.as_deref()
}

/// Of equals, the first.
fn commonest_program(files: &[Option<Measured>]) -> Option<String> {
    let programs = files.iter().filter_map(program_of);
    let votes = |program: &&str| programs.clone().filter(|other| equal_ignoring_case(other, program)).count();
    programs.clone().min_by_key(|program| Reverse(votes(program))).map(str::to_owned)
}

fn warn_of_repeats(side: &[PathBuf]) {
    let mut seen = BTreeSet::new();
    if let Some(repeat) = side.iter().find(|&path| !seen.insert(path)) {
        messages::warn(format_args!(
            "{} is given more than once on one side, which makes changes look surer than they are",
            repeat.display()
        ));
    }
}
