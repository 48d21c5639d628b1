//! Standard error: warnings, errors, progress, and the exit status that goes with an error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::query::QueryError;
use crate::support::progress::Progress;
use crate::support::text::{self, printable};

/// An ending other than plain failure.
#[derive(Debug, thiserror::Error)]
pub(super) enum Exit {
    #[error("{0}")]
    Usage(String),
    #[error("{error}")]
    BadQuery { text: String, error: QueryError },
    #[error("{0}")]
    OverBudget(String),
    /// Each failure has had its own message.
    #[error("failed")]
    AlreadyReported,
}

fn say(line: &str) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(io::stderr().lock(), "{line}");
}

pub(super) fn status(message: impl Display) {
    say(&printable(&message.to_string()));
}

pub(super) fn warn(message: impl Display) {
    say(&format!("warning: {}", printable(&message.to_string())));
}

pub(super) fn error(error: &anyhow::Error) {
    say(&format!("error: {}", printable(&format!("{error:#}"))));
}

pub(super) fn report(failure: &anyhow::Error) -> ExitCode {
    let pipe_closed = |cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe;
    if failure.chain().filter_map(|cause| cause.downcast_ref()).any(pipe_closed) {
        return ExitCode::SUCCESS;
    }
    let from_printing = || failure.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref();
    let exit = failure.downcast_ref::<Exit>().or_else(from_printing);
    if !matches!(exit, Some(Exit::AlreadyReported)) {
        error(failure);
    }
    match exit {
        Some(Exit::BadQuery { text, error }) => {
            let width = |part: Option<&str>| text::width(&printable(part.unwrap_or_default()));
            let (before, marked) = (width(text.get(..error.at.start)), width(text.get(error.at.clone())));
            say(&format!("  {}\n  {:before$}{}", printable(text), "", "^".repeat(marked.max(1))));
            ExitCode::from(2)
        }
        Some(Exit::Usage(_)) => ExitCode::from(2),
        Some(Exit::OverBudget(_)) => ExitCode::from(3),
        Some(Exit::AlreadyReported) | None => ExitCode::FAILURE,
    }
}

/// Shows a progress bar on a terminal, once `work` has taken long enough for anyone to wonder.
pub(super) fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    if !io::stderr().is_terminal() {
        return work(progress);
    }
    std::thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            let still_running =
                |ms| finished.recv_timeout(Duration::from_millis(ms)) == Err(RecvTimeoutError::Timeout);
            if !still_running(300) {
                return;
            }
            let bar = ProgressBar::new(1000);
            while still_running(80) {
                let fraction = progress.fraction();
                let template =
                    if fraction.is_some() { "{msg} [{bar:30}] {percent}%" } else { "{msg} {elapsed}" };
                let style = ProgressStyle::with_template(template);
                style.into_iter().for_each(|style| bar.set_style(style.progress_chars("=> ")));
                bar.set_position((fraction.unwrap_or(0.0) * 1000.0) as u64);
                bar.set_message(progress.stage());
            }
            bar.finish_and_clear();
        });
        work(progress)
    })
}

/// As `with_progress`, for work that can't tell how far it has come.
pub(super) fn while_busy<T>(stage: &'static str, work: impl FnOnce() -> T) -> T {
    with_progress(|progress| {
        progress.start(stage, 0);
        work()
    })
}
