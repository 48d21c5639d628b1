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
use crate::support::progress::{Cancelled, Progress};
use crate::support::text::equal_ignoring_case;
use crate::trace::{ProcessId, Trace};

pub(super) struct Runs {
    /// `None` where whole traces are compared.
    pub(super) program: Option<String>,
    /// The base, then the candidate.
    pub(super) sides: [Vec<Run>; 2],
    /// On each side, the runs and the files that count as no run.
    pub(super) attempts: [usize; 2],
    /// Some file could not be used, and its error has been printed.
    pub(super) lacks_a_file: bool,
}

/// What one file gives.
#[derive(Default)]
struct Measured {
    program: Option<String>,
    runs: Vec<Run>,
    why_no_regions: Option<String>,
}

/// Which processes of a trace to measure.
#[derive(Clone, Copy)]
enum Wanted<'a> {
    /// By `--process`, so that a trace without it is an error.
    Named(&'a str),
    Likeliest,
    /// The program that the other traces launch.
    AsElsewhere(&'a str),
}

pub(super) fn read(context: &Context, sides: [&[PathBuf]; 2], process: Option<&str>) -> anyhow::Result<Runs> {
    sides.into_iter().for_each(warn_of_repeats);
    let (files, set) = (sides.concat(), context.regions(Mode::PerInstance)?);
    let read_all = |files: &[PathBuf], wanted: Wanted<'_>| {
        fleet::each(context, files, |_, trace, progress, _| {
            let launches = Launches::detect(trace, Arc::clone(&set), Mode::PerInstance, progress)?;
            measure(trace, &launches, wanted, progress)
        })
    };
    let mut measured = read_all(&files, process.map_or(Wanted::Likeliest, Wanted::Named));
    let program = commonest_program(&measured);
    if let Some(program) = program.as_deref().filter(|_| process.is_none()) {
        // Files mostly agree on the likeliest process, so reading the others twice costs least.
        let differs =
            |at: &usize| program_of(&measured[*at]).is_some_and(|it| !equal_ignoring_case(it, program));
        let strays: Vec<usize> = (0..files.len()).filter(differs).collect();
        let paths: Vec<PathBuf> = strays.iter().map(|&at| files[at].clone()).collect();
        let again = read_all(&paths, Wanted::AsElsewhere(program));
        strays.into_iter().zip(again).for_each(|(at, file)| measured[at] = file);
    }

    let (base, candidate) = measured.split_at(sides[0].len());
    if [base, candidate].iter().any(|side| side.iter().all(Option::is_none)) {
        return Err(Exit::AlreadyReported.into());
    }
    let by_region = measured.iter().flatten().any(|file| file.why_no_regions.is_none());
    let mut runs = Runs {
        program,
        sides: Default::default(),
        attempts: [0; 2],
        lacks_a_file: measured.iter().any(Option::is_none),
    };
    for (at, file) in measured.into_iter().enumerate().filter_map(|(at, file)| Some((at, file?))) {
        let side = usize::from(at >= sides[0].len());
        if let Some(why) = file.why_no_regions.filter(|_| by_region) {
            messages::warn(format_args!("{}: it counts as no run: {why}", files[at].display()));
            runs.attempts[side] += 1;
        } else {
            runs.attempts[side] += file.runs.len();
            runs.sides[side].extend(file.runs);
        }
    }
    Ok(runs)
}

fn measure(
    trace: &Trace,
    launches: &Launches,
    wanted: Wanted<'_>,
    progress: &Progress,
) -> anyhow::Result<Measured> {
    let has_phase = |process: &ProcessId| {
        launches.of(*process).iter().any(|region| launches.set[region.definition].kind == RegionKind::Phase)
    };
    let instances = match wanted {
        Wanted::Named(name) => pick::processes(trace, name)?,
        Wanted::AsElsewhere(name) => {
            let Ok(instances) = pick::processes(trace, name) else {
                let why =
                    format!("it has no {name}, and all runs must be of one program; --process picks another");
                return Ok(Measured { why_no_regions: Some(why), ..Measured::default() });
            };
            instances
        }
        Wanted::Likeliest => match launches.likeliest_among(trace, has_phase) {
            Some(likeliest) => instances_of(trace, likeliest),
            None => {
                let likeliest = launches.default_process(trace);
                let runs = vec![Run::of_all_slices(trace, progress)?];
                let marked = likeliest.filter(|&process| !launches.of(process).is_empty());
                return Ok(Measured {
                    program: None,
                    runs,
                    why_no_regions: Some(why_no_phase(trace, launches, marked)),
                });
            }
        },
    };
    // An instance that was running before the trace began is no launch.
    let (launched, others): (Vec<_>, Vec<_>) = instances.into_iter().partition(has_phase);
    let why_no_regions = launched.is_empty().then(|| why_no_phase(trace, launches, others.first().copied()));
    let measure = |&process| Run::measure(trace, launches, process, progress);
    let (processes, runs) = match launched.is_empty() {
        true => (&others, Run::of_slices_in_each(trace, &others, progress)?),
        false => (&launched, launched.iter().map(measure).collect::<Result<_, Cancelled>>()?),
    };
    Ok(Measured {
        program: processes.first().and_then(|&process| trace[process].name.clone()),
        runs,
        why_no_regions,
    })
}

fn instances_of(trace: &Trace, process: ProcessId) -> Vec<ProcessId> {
    let namesakes = trace[process].name.as_deref().and_then(|name| pick::processes(trace, name).ok());
    namesakes.filter(|all| all.contains(&process)).unwrap_or_else(|| vec![process])
}

fn why_no_phase(trace: &Trace, launches: &Launches, process: Option<ProcessId>) -> String {
    match process.filter(|&process| !launches.of(process).is_empty()) {
        Some(process) => {
            format!("{} has only markers; `tracewalk launch --explain` says why", trace[process].label())
        }
        None => launches.why_none(trace, process),
    }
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
