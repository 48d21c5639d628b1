//! Records one launch or a series of them, one file each. An ETW session outlives the process that
//! started it, so every way out of a run stops the sessions.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, anyhow};

use super::host::{Host, Session};
use super::known::KernelEvents;
use super::plan::Plan;
use crate::formats::{self, LoadOptions};
use crate::support::progress::Progress;
use crate::support::{files, units};

/// For Windows to finish with the app that has just been ended.
const BETWEEN_RUNS: Duration = Duration::from_secs(2);

pub(crate) struct Series {
    pub(crate) plan: Plan,
    /// With several runs, each file has its number before the extension.
    pub(crate) output: PathBuf,
    pub(crate) runs: u32,
    /// Of each run, unless Ctrl-C comes first.
    pub(crate) duration: Duration,
    /// A program and its arguments; empty if the user starts the app.
    pub(crate) app: Vec<OsString>,
}

#[derive(Debug, Default)]
pub(crate) struct Recording {
    pub(crate) file: PathBuf,
    pub(crate) events: u64,
    pub(crate) lost_events: u64,
    pub(crate) warnings: Vec<String>,
    was_interrupted: bool,
}

impl Series {
    /// Calls `started` once each run's events are being logged, and `finished` once its file is written.
    pub(crate) fn record(
        &self,
        host: &mut dyn Host,
        mut started: impl FnMut(&Path),
        mut finished: impl FnMut(Recording),
    ) -> anyhow::Result<()> {
        for run in 1..=self.runs {
            let mut recording = Recording { file: self.file_of(run), ..Recording::default() };
            let file = recording.file.clone();
            // Opening the output first finds a bad path before the user has done any work.
            files::write_whole(&file, |out| -> anyhow::Result<()> {
                let folder = tempfile::tempdir()?;
                self.capture(host, folder.path(), &mut started, &mut recording)?;
                let trace = merge(host, folder.path(), &mut recording);
                recording.read(&trace);
                io::copy(&mut File::open(&trace)?, out)?;
                Ok(())
            })
            .with_context(|| file.display().to_string())?;
            let is_over =
                run == self.runs || recording.was_interrupted || host.wait_for_interrupt(BETWEEN_RUNS);
            if is_over && run < self.runs {
                recording.warnings.push(format!("stopped by Ctrl-C after {run} of {} runs", self.runs));
            }
            finished(recording);
            if is_over {
                break;
            }
        }
        Ok(())
    }

    /// Numbers have one width, so that the files sort in order.
    fn file_of(&self, run: u32) -> PathBuf {
        if self.runs == 1 {
            return self.output.clone();
        }
        let mut name = self.output.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{run:0width$}.", width = self.runs.to_string().len()));
        name.push(self.output.extension().unwrap_or("etl".as_ref()));
        self.output.with_file_name(name)
    }

    fn capture(
        &self,
        host: &mut dyn Host,
        folder: &Path,
        started: &mut dyn FnMut(&Path),
        recording: &mut Recording,
    ) -> anyhow::Result<()> {
        let mut sessions = Sessions { host, running: Vec::new() };
        sessions.start_kernel(&self.plan, folder, &mut recording.warnings)?;
        sessions.start(Session::Providers, &self.plan, folder).map_err(|it| why(Session::Providers, it))?;
        started(&recording.file);
        if let [program, arguments @ ..] = &self.app[..] {
            let launched = sessions.host.launch(program, arguments);
            launched.with_context(|| format!("cannot start {}", program.display()))?;
        }
        // The app's exit does not end the run: the program may be only a launcher.
        recording.was_interrupted = sessions.host.wait_for_interrupt(self.duration);
        recording.warnings.extend(sessions.stop());
        if recording.was_interrupted && self.runs > 1 {
            recording.warnings.push("this run was cut short, so leave it out of a comparison".to_owned());
        }
        if let Some(program) = self.app.first() {
            let warning =
                self.finish_app(sessions.host).unwrap_or_else(|it| Some(format!("cannot be ended: {it}")));
            recording.warnings.extend(warning.map(|warning| format!("{} {warning}", program.display())));
        }
        Ok(())
    }

    /// In a series the app must be gone before the next run. Returns a warning if there is a problem.
    fn finish_app(&self, host: &mut dyn Host) -> io::Result<Option<String>> {
        Ok(match host.exit_status()? {
            Some(status) if !status.success() => Some(format!("failed ({status})")),
            _ if self.runs == 1 => None,
            Some(_) => Some("has exited; if it left an app running, later runs are not launches".to_owned()),
            None => host.end_app().map(|()| None)?,
        })
    }
}

impl Recording {
    fn read(&mut self, path: &Path) {
        let trace = match formats::open(path, &LoadOptions::default(), &Progress::default()) {
            Ok(trace) => trace,
            Err(error) => return self.warnings.push(format!("the recording cannot be read: {error}")),
        };
        (self.events, self.lost_events) = (trace.len() as u64, trace.lost_events());
        self.warnings.extend(trace.diagnostics().warnings().into_iter().map(|warning| warning.message));
        if self.lost_events > 0 {
            self.warnings.push(format!(
                "to keep the {} next time, record without --cpu, with fewer providers or on a quieter machine",
                units::counted(self.lost_events, "lost event")
            ));
        }
    }
}

/// Returns the file to keep. Without a merge, the providers' file still has the regions' events.
fn merge(host: &mut dyn Host, folder: &Path, recording: &mut Recording) -> PathBuf {
    let (parts, merged) =
        ([Session::Kernel, Session::Providers].map(|it| it.file_in(folder)), folder.join("merged.etl"));
    let Err(error) = host.merge(&parts, &merged) else { return merged };
    let [kernel, providers] = parts;
    // Its ending keeps it out of a comparison of `base-*.etl`.
    let kept = recording.file.with_added_extension("kernel");
    let copied = files::write_whole(&kept, |out| io::copy(&mut File::open(&kernel)?, out).map(drop));
    let kernel = match copied {
        Ok(()) => format!("those are in {}, so open both with --merge", kept.display()),
        Err(error) => format!("those cannot be written to {}: {error}", kept.display()),
    };
    recording.warnings.push(format!(
        "`wpr -merge` failed ({error}), so the file lacks the schemas of registered providers and the ids \
         of PDBs, and lacks the kernel's events; {kernel}"
    ));
    providers
}

/// The sessions that are running. Dropping it stops them, after an error or a panic too.
struct Sessions<'a> {
    host: &'a mut dyn Host,
    running: Vec<Session>,
}

impl Sessions<'_> {
    fn start(&mut self, session: Session, plan: &Plan, folder: &Path) -> io::Result<()> {
        self.host.start(session, plan, &session.file_in(folder))?;
        self.running.push(session);
        Ok(())
    }

    /// Sampling takes a privilege that a policy can deny even to an administrator.
    fn start_kernel(&mut self, plan: &Plan, folder: &Path, warnings: &mut Vec<String>) -> anyhow::Result<()> {
        let mut plan = plan.clone();
        loop {
            match self.start(Session::Kernel, &plan, folder) {
                Err(error)
                    if error.kind() == io::ErrorKind::PermissionDenied
                        && plan.kernel.remove(&KernelEvents::Samples) =>
                {
                    let warning = "Windows refused CPU sampling, so there are no samples; \
                                   WPR can record them, with `tracewalk profile --cpu`";
                    warnings.push(warning.to_owned());
                }
                outcome => break outcome.map_err(|error| why(Session::Kernel, error))?,
            }
        }
        let stacks: Vec<_> = plan.stacks().filter_map(KernelEvents::stack_event).collect();
        if !stacks.is_empty()
            && let Err(error) = self.host.enable_stacks(&stacks)
        {
            warnings.push(format!("Windows refused to record stacks ({error}), so there are none"));
        }
        Ok(())
    }

    /// Stops the last first, and goes on past one that fails. Returns a warning for each of those.
    fn stop(&mut self) -> Vec<String> {
        let failures = self.running.drain(..).rev().filter_map(|session| {
            let error = self.host.stop(session).err()?;
            Some(format!("cannot stop the trace ({error}); {}", how_to_stop(session)))
        });
        failures.collect()
    }
}

impl Drop for Sessions<'_> {
    fn drop(&mut self) {
        // The error that ends the run is the one to report, and the next run names a session that is left.
        self.stop();
    }
}

fn how_to_stop(session: Session) -> String {
    format!("`logman stop {} -ets` ends it", session.name())
}

fn why(session: Session, error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::PermissionDenied => {
            anyhow!(
                "recording needs elevation: run this again in a terminal opened with \"Run as administrator\""
            )
        }
        io::ErrorKind::AlreadyExists => {
            anyhow!(
                "another recording is running, or one was killed and left its trace on; {}",
                how_to_stop(session)
            )
        }
        _ => anyhow!("cannot start the ETW session {}: {error}", session.name()),
    }
}
