//! Runs one job over many traces, several at a time, and goes on past those that fail.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::context::Context;
use super::messages;
use crate::formats;
use crate::support::parallel;
use crate::support::progress::Progress;
use crate::trace::Trace;

/// Gives an answer for each file in order, or `None` after printing its error. `work` may add warnings.
pub(super) fn each<T: Send>(
    context: &Context,
    files: &[PathBuf],
    work: impl Fn(&Path, &Trace, &Progress, &mut Vec<String>) -> anyhow::Result<T> + Sync,
) -> Vec<Option<T>> {
    each_or_merged(context, files, false, work)
}

/// The files of each trace.
pub(super) fn traces(files: &[PathBuf], merge: bool) -> impl Iterator<Item = &[PathBuf]> {
    files.chunks(if merge { files.len().max(1) } else { 1 })
}

/// As `each` or, with `merge`, one answer for all files as one trace. `work` then gets its title as the path.
pub(super) fn each_or_merged<T: Send>(
    context: &Context,
    files: &[PathBuf],
    merge: bool,
    work: impl Fn(&Path, &Trace, &Progress, &mut Vec<String>) -> anyhow::Result<T> + Sync,
) -> Vec<Option<T>> {
    let traces: Vec<&[PathBuf]> = traces(files, merge).collect();
    let answer = |paths: &[PathBuf], progress: &Progress| -> anyhow::Result<(T, Vec<String>)> {
        let (trace, mut warnings) = (context.open(paths, progress)?, Vec::new());
        let title = formats::title(paths);
        let path = if let [only] = paths { only } else { Path::new(&title) };
        let answer = work(path, &trace, progress, &mut warnings).with_context(|| title.clone())?;
        warnings.extend(trace.diagnostics().warnings().into_iter().map(|warning| warning.message));
        Ok((answer, warnings))
    };
    let mut answers = Vec::new();
    let mut take = |paths: &[PathBuf], outcome: anyhow::Result<(T, Vec<String>)>| {
        let prefix = if traces.len() > 1 { format!("{}: ", formats::title(paths)) } else { String::new() };
        answers.push(outcome.inspect_err(messages::error).ok().map(|(answer, warnings)| {
            warnings.iter().for_each(|warning| messages::warn(format_args!("{prefix}{warning}")));
            answer
        }));
        Ok::<(), Infallible>(())
    };
    let Ok(()) = match traces[..] {
        [only] => take(only, messages::with_progress(|progress| answer(only, progress))),
        _ => parallel::in_order(
            traces.iter().copied(),
            Progress::default,
            |progress, paths| (paths, answer(paths, progress)),
            |_, (paths, outcome)| take(paths, outcome),
        ),
    };
    answers
}
