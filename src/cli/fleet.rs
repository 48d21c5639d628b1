//! Runs one job over many traces, several at a time, and goes on past those that fail.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::context::Context;
use super::messages;
use crate::support::parallel;
use crate::support::progress::Progress;
use crate::trace::Trace;

/// Gives an answer for each file in order, or `None` after printing its error. `work` may add warnings.
pub(super) fn each<T: Send>(
    context: &Context,
    files: &[PathBuf],
    work: impl Fn(&Path, &Trace, &Progress, &mut Vec<String>) -> anyhow::Result<T> + Sync,
) -> Vec<Option<T>> {
    let answer = |path: &Path, progress: &Progress| -> anyhow::Result<(T, Vec<String>)> {
        let (trace, mut warnings) = (context.open(path, progress)?, Vec::new());
        let answer =
            work(path, &trace, progress, &mut warnings).with_context(|| path.display().to_string())?;
        warnings.extend(trace.diagnostics().warnings().into_iter().map(|warning| warning.message));
        Ok((answer, warnings))
    };
    let mut answers = Vec::new();
    let mut take = |path: &Path, outcome: anyhow::Result<(T, Vec<String>)>| {
        let prefix = if files.len() > 1 { format!("{}: ", path.display()) } else { String::new() };
        answers.push(outcome.inspect_err(messages::error).ok().map(|(answer, warnings)| {
            warnings.iter().for_each(|warning| messages::warn(format_args!("{prefix}{warning}")));
            answer
        }));
        Ok::<(), Infallible>(())
    };
    let Ok(()) = match files {
        [only] => take(only, messages::with_progress(|progress| answer(only, progress))),
        _ => parallel::in_order(
            files.iter(),
            Progress::default,
            |progress, path| (path, answer(path, progress)),
            |_, (path, outcome)| take(path, outcome),
        ),
    };
    answers
}
