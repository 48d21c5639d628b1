//! What each picker lists.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::picker::{Choice, Picker};
use super::{Overlay, Request};
use crate::formats;
use crate::support::progress::{Cancelled, Progress};
use crate::support::units;
use crate::trace::ProcessId;
use crate::tui::bindings::{Binding, bindings};
use crate::tui::jobs::Jobs;
use crate::tui::keymap::Keymap;
use crate::tui::pane::{Menu, MenuItem};
use crate::tui::state::{TabState, processes_by_relevance};
use crate::tui::tab::PaneId;

const MAX_FILES: usize = 20_000;

pub(in crate::tui) fn processes(tab: &TabState) -> Box<dyn Overlay> {
    let (trace, launches) = (Arc::clone(&tab.trace), Arc::clone(&tab.launches));
    Picker::open("Pick a process", "", &tab.jobs, move || {
        let choice = |process: ProcessId| {
            let regions = Some(launches.shown(process).count() as u64)
                .filter(|&count| count > 0)
                .map(|count| units::counted(count, "region"));
            let start = trace[process].start.map(|start| format!("from {}", units::duration(start)));
            let detail: Vec<String> =
                [regions, start, Some(units::counted(trace.events_of_process(process), "event"))]
                    .into_iter()
                    .flatten()
                    .collect();
            Choice::new(trace[process].label(), detail.join(", "), Request::PickProcess(process))
        };
        processes_by_relevance(&trace, &launches).into_iter().map(choice).collect()
    })
}

pub(in crate::tui) fn commands(keys: &Keymap, jobs: &Jobs) -> Box<dyn Overlay> {
    let choice = |binding: &Binding| Choice {
        keywords: binding.name,
        ..Choice::new(binding.help, keys.all_names(binding.action), Request::Act(binding.action))
    };
    // Nobody opens a palette to move the cursor, so those come last.
    let (moves, others): (Vec<_>, Vec<_>) = bindings().partition(|binding| binding.action.is_movement());
    let choices = others.into_iter().chain(moves).map(choice).collect();
    Picker::open("Commands", "", jobs, move || choices)
}

pub(in crate::tui) fn saved_queries(saved: BTreeMap<String, String>, jobs: &Jobs) -> Box<dyn Overlay> {
    let choice = |(name, query): (String, String)| {
        Choice::new(&name, &query, Request::UseSavedQuery { name: name.clone(), query: query.clone() })
    };
    Picker::open("Saved queries", "No query has been saved yet.", jobs, move || {
        saved.into_iter().map(choice).collect()
    })
}

pub(in crate::tui) fn menu(pane: PaneId, menu: Menu, jobs: &Jobs) -> Box<dyn Overlay> {
    let choice = move |item: MenuItem| Choice::new(item.label, item.detail, Request::Choose(pane, item.key));
    Picker::open(menu.title, "", jobs, move || (menu.items)().into_iter().map(choice).collect())
}

/// Starts in the folder of the current trace.
pub(in crate::tui) fn files(current: Option<&Path>) -> Box<dyn Overlay> {
    Picker::of_files(current.and_then(Path::parent).unwrap_or(Path::new("")).to_owned())
}

/// Files and CTF folders: those named like traces first, and of those the nearest.
pub(super) fn files_in(folder: &Path, progress: &Progress) -> Result<Vec<Choice>, Cancelled> {
    let root = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let is_clutter = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() > 0 && (name.starts_with('.') || name == "target" || name == "node_modules")
    };
    let mut found = Vec::new();
    // One level at a time, so that a deep folder can't use up the limit before the near files are seen.
    let levels = (1..=5).flat_map(|depth| {
        WalkDir::new(root)
            .max_depth(depth)
            .into_iter()
            .filter_entry(|entry| !is_clutter(entry))
            .flatten()
            .filter(move |entry| entry.depth() == depth)
    });
    for entry in levels.take(MAX_FILES) {
        progress.check()?;
        let (path, is_ctf) =
            (entry.path(), entry.file_type().is_dir() && entry.path().join("metadata").is_file());
        let Some(size) = path.metadata().ok().filter(|it| it.is_file() || is_ctf).map(|it| it.len()) else {
            continue;
        };
        let name = entry.file_name().to_string_lossy();
        let is_likely = is_ctf || formats::has_trace_ending(&name) || name.ends_with(".zip");
        let relative = path.strip_prefix(root).unwrap_or(path);
        let detail = if is_ctf { "CTF".to_owned() } else { units::bytes(size) };
        found.push((
            !is_likely,
            entry.depth(),
            Choice::new(relative.to_string_lossy(), detail, Request::OpenTrace(folder.join(relative))),
        ));
    }
    found.sort_by(|a, b| (a.0, a.1, &a.2.label).cmp(&(b.0, b.1, &b.2.label)));
    Ok(found.into_iter().map(|(_, _, choice)| choice).collect())
}
