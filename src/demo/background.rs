//! The rest of the machine: the processes that were running already, and their work, which is made
//! as it is written so that there can be any amount of it.

use std::io;

use fastrand::Rng;
use uuid::Uuid;

use super::etl::{EventContext, Fields, Logged, Provider, Writer};
use super::kernel::{self, LifetimeOpcode, Process};
use super::modules::{KERNEL, SIGNATURE_CHECKER};
use super::providers::{
    COMPOSITOR, ERROR, INDEXER, INFO, INFORMATIONAL, START, STOP, SYNC, UPDATER, VERBOSE, WARNING,
};
use super::thread::{random_guid, shared_processor};
use super::{MICROSECOND, MILLISECOND, START_TICKS};

pub(super) const SHELL_PID: u32 = 3_816;
pub(super) const ACTIVATION_SERVICE_PID: u32 = 1_148;
pub(super) const SCANNER_PID: u32 = 2_960;
pub(super) const SCANNER_TID: u32 = SCANNER_PID + 4;
const SYSTEM_PID: u32 = 4;
/// More events than fit at this rate make the recording longer.
const LEAST_MEAN_GAP: u64 = 4 * MICROSECOND;

/// A process that is older than the recording. Its threads' ids follow its own.
struct BackgroundProcess {
    pid: u32,
    image: &'static str,
    threads: &'static [&'static str],
    work: Option<Work>,
}

struct Work {
    provider: Provider,
    /// The tasks to choose from at each depth of nesting.
    tasks: [&'static [&'static str]; 3],
    /// What it says when all is well, as a warning, and as an error.
    notes: [&'static str; 3],
    details: fn(Fields, &mut Rng) -> Fields,
}

const PROCESSES: &[BackgroundProcess] = &[
    BackgroundProcess { pid: SYSTEM_PID, image: "System", threads: &["Trace logger"], work: None },
    BackgroundProcess {
        pid: ACTIVATION_SERVICE_PID,
        image: "svchost.exe",
        threads: &["Service main"],
        work: None,
    },
    BackgroundProcess {
        pid: SCANNER_PID,
        image: "MsMpEng.exe",
        threads: &["Scanner", "Scan worker 1", "Scan worker 2", "Scan worker 3"],
        work: None,
    },
    BackgroundProcess { pid: SHELL_PID, image: "explorer.exe", threads: &["Taskbar", "Desktop"], work: None },
    BackgroundProcess {
        pid: 1_412,
        image: "dwm.exe",
        threads: &["Compositor", "Surface manager"],
        work: Some(Work {
            provider: COMPOSITOR,
            tasks: [&["Compose"], &["UpdateTree", "DrawWindows", "Flip"], &["Blur", "DrawSurface"]],
            notes: ["DirtyRegion", "MissedRefresh", "SurfaceLost"],
            details: |fields, rng| {
                let sized = fields.u32("width", rng.u32(16..2_560)).u32("height", rng.u32(16..1_440));
                sized.f64("opacity", f64::from(rng.u8(..=100)) / 100.0)
            },
        }),
    },
    BackgroundProcess {
        pid: 4_372,
        image: "SearchIndexer.exe",
        threads: &["Crawler", "Filter 1", "Filter 2"],
        work: Some(Work {
            provider: INDEXER,
            tasks: [&["IndexFile", "MergeIndex"], &["ReadFile", "ExtractText"], &["BreakWords", "AddTerms"]],
            notes: ["FileChanged", "FileLocked", "FilterFailed"],
            details: |fields, rng| {
                let folder = pick(rng, &["Documents", "Pictures", "Downloads", r"Documents\Résumés"]);
                let (number, extension) = (rng.u32(..10_000), pick(rng, &["txt", "pdf", "docx", "jpg"]));
                let path = format!(r"C:\Users\Public\{folder}\{number}.{extension}");
                fields.wstr("path", &path).u64("bytes", rng.u64(..1 << 24))
            },
        }),
    },
    BackgroundProcess {
        pid: 4_688,
        image: "CloudSync.exe",
        threads: &["Scheduler", "Upload", "Download"],
        work: Some(Work {
            provider: SYNC,
            tasks: [&["SyncFolder", "Poll"], &["Request", "HashBlocks"], &["Connect", "Send", "Receive"]],
            notes: ["Progress", "Throttled", "RequestFailed"],
            details: |fields, rng| {
                let request = fields.astr("method", pick(rng, &["GET", "PUT", "HEAD"]));
                request
                    .astr("host", "sync.example.com")
                    .u32("block", rng.u32(..4_096))
                    .bool("cached", rng.bool())
            },
        }),
    },
    BackgroundProcess {
        pid: 2_244,
        image: "svchost.exe",
        threads: &["Update check", "Clean-up"],
        work: Some(Work {
            provider: UPDATER,
            tasks: [
                &["CheckForUpdates"],
                &["ReadCatalog", "Evaluate"],
                &["QueryRegistry", "CompareVersions"],
            ],
            notes: ["UpToDate", "Deferred", "CatalogDamaged"],
            details: |fields, rng| fields.guid("update", random_guid(rng)).u32("revision", rng.u32(1..300)),
        }),
    },
];

impl BackgroundProcess {
    fn thread_ids(&self) -> impl Iterator<Item = u32> {
        (self.pid + 4..).step_by(4).take(self.threads.len())
    }
}

/// What the kernel lists when a recording starts.
pub(super) fn write_rundown(writer: &mut Writer) -> io::Result<()> {
    let mut records = vec![kernel::sampling_starts()];
    records.extend([KERNEL, SIGNATURE_CHECKER].map(kernel::driver_rundown));
    for process @ &BackgroundProcess { pid, image, threads, .. } in PROCESSES {
        let parent = if pid == SYSTEM_PID { 0 } else { SYSTEM_PID };
        records.push(Process { pid, parent, image, package: "" }.record(LifetimeOpcode::Rundown));
        let threads = process.thread_ids().zip(threads);
        records.extend(threads.map(|(tid, name)| kernel::thread(LifetimeOpcode::Rundown, pid, tid, name)));
    }
    records.iter().zip(1..).try_for_each(|(record, order)| {
        writer.write(EventContext::new(START_TICKS + order * MICROSECOND, SYSTEM_PID, SYSTEM_PID + 4), record)
    })
}

pub(super) struct Background {
    workers: Vec<Worker>,
    rng: Rng,
    events_left: u64,
    /// The mean time between two events of one worker.
    pace: u64,
}

impl Background {
    /// About `events` events, spread over the time up to `until`.
    pub(super) fn new(seed: u64, events: u64, until: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut workers = Vec::new();
        for process in PROCESSES {
            let Some(work) = &process.work else { continue };
            workers.extend(process.thread_ids().map(|tid| {
                let first =
                    EventContext::new(START_TICKS + rng.u64(MILLISECOND..60 * MILLISECOND), process.pid, tid);
                let next = EventContext { cpu: shared_processor(tid), ..first };
                Worker { work, next, open: Vec::new(), activity: Uuid::nil(), events_in_job: 0 }
            }));
        }
        let pace = ((until - START_TICKS) / events).max(LEAST_MEAN_GAP) * workers.len() as u64;
        Self { workers, rng, events_left: events, pace }
    }

    /// Writes the events that come before `ticks`.
    pub(super) fn write_until(&mut self, ticks: u64, writer: &mut Writer) -> io::Result<()> {
        loop {
            // A job that has begun is finished, so that every start has its stop.
            let active =
                self.workers.iter_mut().filter(|worker| self.events_left > 0 || !worker.open.is_empty());
            let earliest = active.min_by_key(|worker| worker.next.ticks);
            let Some(worker) = earliest.filter(|worker| worker.next.ticks < ticks) else { return Ok(()) };
            writer.write(worker.next, &worker.step(&mut self.rng))?;
            worker.pause(&mut self.rng, self.pace);
            self.events_left = self.events_left.saturating_sub(1);
        }
    }
}

/// A thread that does jobs, each a tree of tasks, and rests between them.
struct Worker {
    work: &'static Work,
    next: EventContext,
    open: Vec<&'static str>,
    activity: Uuid,
    events_in_job: u64,
}

impl Worker {
    fn step(&mut self, rng: &mut Rng) -> Logged {
        const ACCESS_DENIED: u32 = 0x8007_0005;
        let &Work { provider, ref tasks, notes: [fine, warning, error], details } = self.work;
        if self.open.is_empty() {
            self.activity = random_guid(rng);
        }
        let roll = if self.open.is_empty() { 0 } else { rng.u8(..100) };
        let (level, opcode, fields) = if let (0..40, Some(choices)) = (roll, tasks.get(self.open.len())) {
            let task = pick(rng, choices);
            self.open.push(task);
            (INFORMATIONAL, START, details(Fields::of(task), rng))
        } else if let Some(task) = self.open.pop_if(|_| roll < 80) {
            (INFORMATIONAL, STOP, Fields::of(task).hresult("result", 0))
        } else {
            match roll {
                ..97 => (VERBOSE, INFO, details(Fields::of(fine), rng)),
                97..99 => (WARNING, INFO, details(Fields::of(warning), rng)),
                _ => (ERROR, INFO, details(Fields::of(error), rng).hresult("result", ACCESS_DENIED)),
            }
        };
        Logged { provider, level, opcode, activity: self.activity, fields }
    }

    /// A job takes a fiftieth of the time that its events are due, and the rest follows it.
    fn pause(&mut self, rng: &mut Rng, pace: u64) {
        let busy = pace / 50;
        self.events_in_job += 1;
        self.next.ticks += 1 + rng.u64(..=2 * busy);
        if self.open.is_empty() {
            let rest = std::mem::take(&mut self.events_in_job) * (pace - busy);
            self.next.ticks += rng.u64(rest / 2..=rest + rest / 2);
        }
    }
}

/// Draws a `u32`, since a `usize` would differ between 32-bit and 64-bit systems.
fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.u32(..choices.len() as u32) as usize]
}
