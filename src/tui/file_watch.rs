//! Notices that a trace's files have changed. It polls, which works on network shares too, and wakes the
//! event loop only when there is news.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use walkdir::WalkDir;

use super::jobs::Jobs;
use crate::formats;

const SHORTEST_PAUSE: Duration = Duration::from_millis(300);
/// A folder of many files is looked at less often, so that watching takes at most this part of a core.
const PAUSE_PER_LOOK: u32 = 20;

/// The size and time of each file.
#[derive(PartialEq, Eq)]
pub(super) struct FileStamps(Vec<(u64, Option<SystemTime>)>);

impl FileStamps {
    pub(super) fn of(paths: &[PathBuf]) -> Self {
        // Looking into a pipe would take the start of its trace.
        let entries = paths
            .iter()
            .filter(|path| !formats::is_stream(path))
            .flat_map(|path| WalkDir::new(formats::extent(path)))
            .flatten();
        let files = entries.filter_map(|entry| entry.path().metadata().ok()).filter(|it| it.is_file());
        Self(files.map(|file| (file.len(), file.modified().ok())).collect())
    }
}

/// Watches until the first change, or until it is dropped.
#[derive(Default)]
pub(super) struct FileWatch(Arc<AtomicBool>);

impl FileWatch {
    /// `rest` is the time before the first look.
    pub(super) fn start(paths: Vec<PathBuf>, known: FileStamps, rest: Duration, jobs: &Jobs) -> Self {
        let (watch, jobs) = (Self::default(), jobs.clone());
        let has_changed = Arc::downgrade(&watch.0);
        std::thread::spawn(move || {
            let mut pause = rest;
            loop {
                std::thread::sleep(pause.max(SHORTEST_PAUSE));
                let (Some(has_changed), began) = (has_changed.upgrade(), Instant::now()) else { return };
                if FileStamps::of(&paths) != known {
                    has_changed.store(true, Ordering::Relaxed);
                    return jobs.wake();
                }
                pause = began.elapsed() * PAUSE_PER_LOOK;
            }
        });
        watch
    }

    pub(super) fn has_changed(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
