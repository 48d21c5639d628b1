//! Reads the files of both sides into runs of one and the same program.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::measure::{Evidence, Measured, ProcessChoice, measure};
use crate::analysis::compare::Run;
use crate::analysis::launches::Launches;
use crate::cli::context::Context;
use crate::cli::fleet;
use crate::cli::messages::{self, Exit};
use crate::regions::Mode;
use crate::support::text::equal_ignoring_case;

/// Each pair is the base, then the candidate.
#[derive(Default)]
pub(super) struct Runs {
    /// `None` where whole traces are compared.
    pub(super) program: Option<String>,
    pub(super) evidence: Evidence,
    pub(super) regions: [Vec<Run>; 2],
    pub(super) slices: [Vec<Run>; 2],
    /// The runs by region, and the launches and files that gave none.
    pub(super) attempts: [usize; 2],
    /// Some file could not be used, and its error has been printed.
    pub(super) has_failed_file: bool,
}

pub(super) fn read(context: &Context, sides: [&[PathBuf]; 2], process: Option<&str>) -> anyhow::Result<Runs> {
    let sides = sides.map(without_repeats);
    let (files, set) = (sides.concat(), context.regions()?);
    let read_all = |files: &[PathBuf], wanted: ProcessChoice<'_>| {
        fleet::each(context, files, |_, trace, progress, _| {
            let launches = Launches::detect(trace, Arc::clone(&set), Mode::PerInstance, progress)?;
            measure(trace, &launches, wanted, progress)
        })
    };
    let mut measured = read_all(&files, process.map_or(ProcessChoice::Default, ProcessChoice::Named));
    let evidence = measured.iter().flatten().map(|file| file.evidence).max().unwrap_or_default();
    let program = commonest_program(&measured, evidence);
    if let Some(program) = program.as_deref()
        && process.is_none()
    {
        // Files mostly agree on the default process, so reading the others twice costs least.
        let differs = |at: &usize| {
            let own = measured[*at].as_ref().and_then(|file| file.program.as_deref());
            own.is_some_and(|it| !equal_ignoring_case(it, program))
        };
        let mismatched: Vec<usize> = (0..files.len()).filter(differs).collect();
        let paths: Vec<PathBuf> = mismatched.iter().map(|&at| files[at].clone()).collect();
        for (at, again) in mismatched.into_iter().zip(read_all(&paths, ProcessChoice::SameProgram(program))) {
            let slices = measured[at].take().and_then(|first| first.slices);
            measured[at] = again.map(|again| Measured { slices, ..again });
        }
    }

    let (base, candidate) = measured.split_at(sides[0].len());
    if [base, candidate].iter().any(|side| side.iter().all(Option::is_none)) {
        return Err(Exit::AlreadyReported.into());
    }
    let has_slices = measured.iter().flatten().all(|file| file.slices.is_some());
    let has_failed_file = measured.iter().any(Option::is_none);
    let mut runs = Runs { program, evidence, has_failed_file, ..Runs::default() };
    for (at, file) in measured.into_iter().enumerate().filter_map(|(at, file)| Some((at, file?))) {
        let (side, path) = (usize::from(at >= sides[0].len()), files[at].display());
        runs.attempts[side] += file.attempts;
        if has_slices {
            runs.slices[side].extend(file.slices.unwrap_or_default());
        }
        match file.why_no_phase {
            Some(why) if evidence > Evidence::Markers => {
                let of_what = if has_slices { " of the regions" } else { "" };
                messages::warn(format_args!("{path}: it counts as no run{of_what}: {why}"));
                continue;
            }
            None if file.attempts > file.regions.len() && evidence == Evidence::LaunchPhases => {
                let (lacking, all) = (file.attempts - file.regions.len(), file.attempts);
                messages::warn(format_args!("{path}: {lacking} of its {all} launches finished no phase"));
            }
            _ => {}
        }
        runs.regions[side].extend(file.regions);
    }
    Ok(runs)
}

/// Of the files that have the most to compare. Ties go to the first.
fn commonest_program(files: &[Option<Measured>], evidence: Evidence) -> Option<String> {
    let voters = files.iter().flatten().filter(|file| file.evidence == evidence);
    let programs = voters.filter_map(|file| file.program.as_deref());
    let votes = |program: &&str| programs.clone().filter(|other| equal_ignoring_case(other, program)).count();
    programs.clone().min_by_key(|program| Reverse(votes(program))).map(str::to_owned)
}

/// A run that is counted twice makes a change look surer than it is.
fn without_repeats(side: &[PathBuf]) -> Vec<PathBuf> {
    let hasher = foldhash::quality::FixedState::default();
    // A hash, since a handle holds its file open. Opening a pipe would take it from its reader.
    let identity = |path: &Path| {
        let handle = (path.is_file() || path.is_dir()).then(|| same_file::Handle::from_path(path).ok());
        handle.flatten().map_or_else(|| hasher.hash_one(path), |handle| hasher.hash_one(&handle))
    };
    let (mut seen, mut distinct) = (HashMap::default(), Vec::<PathBuf>::new());
    for path in side {
        match distinct.get(*seen.entry(identity(path)).or_insert(distinct.len())) {
            Some(first) => {
                let alias =
                    if first == path { String::new() } else { format!(" (also as {})", path.display()) };
                messages::warn(format_args!(
                    "{} is given more than once on one side{alias}, and counts once",
                    first.display()
                ));
            }
            None => distinct.push(path.clone()),
        }
    }
    distinct
}
