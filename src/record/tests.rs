//! Recording against a fake machine, which logs what it is asked and fails where it is told to.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;
use std::{fs, io};

use tempfile::TempDir;

use super::host::{Host, Session};
use super::known::KernelEvents;
use super::{Plan, Recording, Series};
use crate::demo::etl;
use crate::regions::RegionSet;

const ONE_RUN: [&str; 7] = [
    "start Kernel",
    "start Providers",
    "launch app [\"-x\"]",
    "wait 5s",
    "stop Providers",
    "stop Kernel",
    "merge",
];

#[derive(Default)]
struct Fake {
    calls: Vec<String>,
    /// The call of this number fails in this way.
    failure: Option<(usize, io::ErrorKind)>,
    /// The call of this number is a wait that Ctrl-C ends.
    interrupt: Option<usize>,
    exit: Option<ExitStatus>,
    lost_events: u32,
    refuses_samples: bool,
}

impl Fake {
    fn failing(call: &str, kind: io::ErrorKind) -> Self {
        Self { failure: ONE_RUN.iter().position(|&it| it == call).map(|at| (at, kind)), ..Self::default() }
    }

    fn call(&mut self, call: String) -> io::Result<()> {
        self.calls.push(call);
        self.failure
            .filter(|&(at, _)| at + 1 == self.calls.len())
            .map_or(Ok(()), |(_, kind)| Err(kind.into()))
    }

    /// The logger's name tells the files apart.
    fn write(&self, logger: &'static str, file: &Path) -> io::Result<()> {
        let session = etl::Session { logger, lost_events: self.lost_events, ..etl::Session::default() };
        fs::write(file, session.to_bytes(|_| Ok(())))
    }
}

impl Host for Fake {
    fn start(&mut self, session: Session, plan: &Plan, file: &Path) -> io::Result<()> {
        if self.refuses_samples && session == Session::Kernel && plan.kernel.contains(&KernelEvents::Samples)
        {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        self.call(format!("start {session:?}"))?;
        self.write(session.name(), file)
    }

    fn enable_stacks(&mut self, events: &[(uuid::Uuid, u8)]) -> io::Result<()> {
        self.call(format!("stacks {:?}", events.iter().map(|(_, opcode)| opcode).collect::<Vec<_>>()))
    }

    fn stop(&mut self, session: Session) -> io::Result<()> {
        self.call(format!("stop {session:?}"))
    }

    fn merge(&mut self, parts: &[PathBuf], merged: &Path) -> io::Result<()> {
        assert_eq!(
            parts.iter().map(|part| logger_of(part)).collect::<Vec<_>>(),
            ["tracewalk-kernel", "tracewalk-providers"]
        );
        self.call("merge".to_owned())?;
        self.write("merged", merged)
    }

    fn launch(&mut self, program: &OsStr, arguments: &[OsString]) -> io::Result<()> {
        self.call(format!("launch {} {arguments:?}", program.display()))
    }

    fn exit_status(&mut self) -> io::Result<Option<ExitStatus>> {
        Ok(self.exit)
    }

    fn end_app(&mut self) -> io::Result<()> {
        self.call("end app".to_owned())
    }

    fn wait_for_interrupt(&mut self, limit: Duration) -> bool {
        self.calls.push(format!("wait {limit:?}"));
        self.interrupt == Some(self.calls.len() - 1)
    }
}

fn logger_of(file: &Path) -> String {
    let trace = crate::formats::open_bytes(fs::read(file).unwrap(), &Default::default()).unwrap();
    trace.facts().iter().find(|(name, _)| name == "logger").unwrap().1.clone()
}

struct Outcome {
    folder: TempDir,
    calls: Vec<String>,
    recordings: Vec<Recording>,
    error: String,
}

impl Outcome {
    fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folder.path()).unwrap();
        let mut names: Vec<_> = entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn warnings(&self) -> String {
        self.recordings.iter().flat_map(|it| it.warnings.clone()).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    fn assert_warns(&self, part: &str) {
        assert!(self.warnings().contains(part), "{}", self.warnings());
    }
}

fn record(mut fake: Fake, change: impl FnOnce(&mut Series)) -> Outcome {
    let (folder, mut recordings) = (tempfile::tempdir().unwrap(), Vec::new());
    let mut series = Series {
        plan: Plan::for_regions(&RegionSet::default()),
        output: folder.path().join("launch.etl"),
        runs: 1,
        duration: Duration::from_secs(5),
        app: vec!["app".into(), "-x".into()],
    };
    change(&mut series);
    let error = series.record(&mut fake, |_| {}, |it| recordings.push(it)).err();
    Outcome {
        folder,
        calls: fake.calls,
        recordings,
        error: error.map(|it| format!("{it:#}")).unwrap_or_default(),
    }
}

#[test]
fn one_run_writes_the_merged_file_and_leaves_the_app_running() {
    let outcome = record(Fake::default(), |_| {});
    assert_eq!(outcome.calls, ONE_RUN);
    assert_eq!((outcome.files(), outcome.warnings()), (vec!["launch.etl".to_owned()], String::new()));
    assert_eq!(
        (logger_of(&outcome.recordings[0].file), outcome.recordings[0].events),
        ("merged".to_owned(), 1)
    );
}

#[test]
fn without_an_app_ctrl_c_is_the_normal_end() {
    let outcome = record(Fake { interrupt: Some(2), ..Fake::default() }, |series| series.app.clear());
    assert_eq!(outcome.calls, [&ONE_RUN[..2], &ONE_RUN[3..]].concat());
    assert_eq!((outcome.recordings.len(), outcome.warnings()), (1, String::new()));
}

#[test]
fn a_series_numbers_its_files_and_ends_the_app_after_each_run() {
    let outcome = record(Fake::default(), |series| series.runs = 10);
    assert_eq!(outcome.files(), (1..=10).map(|run| format!("launch-{run:02}.etl")).collect::<Vec<_>>());
    assert_eq!(outcome.calls[5..10], ["stop Kernel", "end app", "merge", "wait 2s", "start Kernel"]);
    assert_eq!(outcome.calls.last().unwrap(), "merge");
    let bare = record(Fake::default(), |series| {
        (series.runs, series.output) = (2, series.output.with_extension(""))
    });
    assert_eq!(bare.files(), ["launch-1.etl", "launch-2.etl"]);
}

#[test]
fn ctrl_c_ends_a_series_and_keeps_what_was_recorded() {
    let between = record(Fake { interrupt: Some(8), ..Fake::default() }, |series| series.runs = 5);
    assert_eq!(between.files(), ["launch-1.etl"]);
    assert_eq!(between.warnings(), "stopped by Ctrl-C after 1 of 5 runs");
    let during = record(Fake { interrupt: Some(12), ..Fake::default() }, |series| series.runs = 5);
    assert_eq!(during.files(), ["launch-1.etl", "launch-2.etl"]);
    assert_eq!(during.calls[13..], ["stop Providers", "stop Kernel", "end app", "merge"]);
    during.assert_warns("cut short");
}

#[test]
fn whichever_call_fails_every_session_that_started_is_stopped() {
    for at in 0..17 {
        let failure = Some((at, io::ErrorKind::Other));
        let outcome = record(Fake { failure, ..Fake::default() }, |series| series.runs = 2);
        let failed = &outcome.calls[at];
        for session in ["Kernel", "Providers"] {
            let count = |call: &str| outcome.calls.iter().filter(|&it| it == call).count();
            let start = format!("start {session}");
            assert_eq!(
                count(&start) - usize::from(*failed == start),
                count(&format!("stop {session}")),
                "{at}"
            );
        }
        let is_told = !outcome.error.is_empty() || !outcome.warnings().is_empty();
        assert_eq!(is_told, !failed.starts_with("wait"), "{failed}");
        let kernel_files = usize::from(failed == "merge");
        assert_eq!(outcome.files().len(), outcome.recordings.len() + kernel_files, "{failed}");
    }
}

#[test]
fn a_panic_stops_the_sessions() {
    let (mut fake, folder) = (Fake::default(), tempfile::tempdir().unwrap());
    let plan = Plan::for_regions(&RegionSet::default());
    let series =
        Series { plan, output: folder.path().join("a"), runs: 1, duration: Duration::MAX, app: Vec::new() };
    let record = std::panic::AssertUnwindSafe(|| series.record(&mut fake, |_| panic!("on purpose"), drop));
    assert!(std::panic::catch_unwind(record).is_err());
    assert_eq!(fake.calls[2..], ["stop Providers", "stop Kernel"]);
}

#[test]
fn failures_to_start_say_what_to_do() {
    let cases = [
        ("start Kernel", io::ErrorKind::PermissionDenied, "Run as administrator"),
        ("start Providers", io::ErrorKind::AlreadyExists, "`logman stop tracewalk-providers -ets`"),
        (ONE_RUN[2], io::ErrorKind::NotFound, "cannot start app"),
    ];
    for (call, kind, advice) in cases {
        let outcome = record(Fake::failing(call, kind), |series| fs::write(&series.output, "old").unwrap());
        assert!(outcome.error.contains(advice), "{}", outcome.error);
        assert_eq!(fs::read(outcome.folder.path().join("launch.etl")).unwrap(), b"old");
    }
}

#[test]
fn a_bad_output_is_found_before_anything_starts() {
    let outcome = record(Fake::default(), |series| series.output.push("no-folder.etl"));
    assert!(outcome.error.contains("no-folder.etl") && outcome.calls.is_empty(), "{}", outcome.error);
}

#[test]
fn without_a_merge_both_files_are_kept() {
    let outcome = record(Fake::failing("merge", io::ErrorKind::NotFound), |_| {});
    assert_eq!(logger_of(&outcome.recordings[0].file), "tracewalk-providers");
    assert_eq!(logger_of(&outcome.folder.path().join("launch.etl.kernel")), "tracewalk-kernel");
    outcome.assert_warns("launch.etl.kernel, so open both with --merge");
}

#[test]
fn lost_events_are_reported() {
    let outcome = record(Fake { lost_events: 1200, ..Fake::default() }, |_| {});
    assert_eq!(outcome.recordings[0].lost_events, 1200);
    outcome.assert_warns("1,200 lost events");
}

#[test]
fn refused_samples_cost_only_the_samples() {
    let outcome = record(Fake { refuses_samples: true, ..Fake::default() }, |series| series.plan.add_cpu());
    assert_eq!(outcome.calls, [&ONE_RUN[..1], &["stacks [36, 50]"], &ONE_RUN[1..]].concat());
    outcome.assert_warns("there are no samples");
}

#[test]
fn cpu_asks_for_stacks_and_a_refusal_costs_only_those() {
    let failure = Some((1, io::ErrorKind::Other));
    let outcome = record(Fake { failure, ..Fake::default() }, |series| series.plan.add_cpu());
    assert_eq!(outcome.calls, [&ONE_RUN[..1], &["stacks [36, 50, 46]"], &ONE_RUN[1..]].concat());
    outcome.assert_warns("refused to record stacks");
}

#[test]
fn an_app_that_exits_is_a_warning_if_it_failed_or_may_be_a_launcher() {
    #[cfg(unix)]
    use std::os::unix::process::ExitStatusExt;
    #[cfg(windows)]
    use std::os::windows::process::ExitStatusExt;

    let exiting = |status| Fake { exit: Some(ExitStatus::from_raw(status)), ..Fake::default() };
    assert_eq!(record(exiting(0), |_| {}).warnings(), "");
    record(exiting(0), |series| series.runs = 2).assert_warns("later runs are not launches");
    record(exiting(256), |_| {}).assert_warns("app failed");
}
