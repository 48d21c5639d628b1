//! What each picker lists, and what picking does.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::Overlay;
use super::picker::Picker;
use crate::query::Query;
use crate::support::progress::{Cancelled, Progress};
use crate::support::units;
use crate::trace::{Children, EventId, Fields, ProcessId};
use crate::tui::actions::{Action, bindings};
use crate::tui::app::App;
use crate::tui::layout::View;
use crate::tui::panes::columns::Column;
use crate::tui::panes::processes::likeliest_first;
use crate::tui::panes::summary::Then;
use crate::tui::slot::Origin;
use crate::tui::tab::{Narrow, Tab};

const MOST_FILES: usize = 20_000;
const TRACE_ENDINGS: [&str; 9] =
    ["etl", "json", "jsonl", "pftrace", "perfetto-trace", "trace", "gz", "zst", "zip"];
/// How many of a row's slices are looked at for their fields.
const SAMPLED_SLICES: usize = 200;

#[derive(Clone)]
pub(super) enum Pick {
    Process(ProcessId),
    Command(Action),
    File(PathBuf),
    Column(Column),
    GroupBy(Option<String>),
    Saved { name: String, query: String },
}

pub(super) struct Choice {
    pub(super) label: String,
    pub(super) detail: String,
    /// Searched, but not shown.
    pub(super) keywords: &'static str,
    pub(super) pick: Pick,
}

impl Choice {
    fn new(label: impl Into<String>, detail: impl Into<String>, pick: Pick) -> Self {
        Self { label: label.into(), detail: detail.into(), keywords: "", pick }
    }
}

impl Pick {
    /// Returns whether the picker stays open.
    pub(super) fn apply(self, app: &mut App) -> bool {
        match (self, app.tab_mut()) {
            (Self::Process(process), Some(tab)) => tab.pick_process(process),
            (Self::Column(column), Some(tab)) => {
                tab.events.columns.toggle(column);
                return true;
            }
            (Self::GroupBy(field), Some(tab)) => {
                tab.undo_from(|narrow| matches!(narrow, Narrow::Instances(_)));
                let name = tab.summary.at_cursor().map(|row| tab.trace.timeline()[row.name].text.to_string());
                (tab.summary.group_by, tab.summary.wanted) = (field, name.map(|name| (name, Then::Select)));
            }
            (Self::Command(action), _) => app.act(action),
            (Self::File(path), _) => app.open(path),
            (Self::Saved { name, query }, _) => {
                let parsed = Query::parse(&query)
                    .map_err(|error| anyhow::anyhow!("the saved query {name:?}: {error}"));
                app.attempt(parsed).into_iter().for_each(|query| app.apply(query));
            }
            (_, None) => {}
        }
        false
    }

    pub(super) fn delete(self, app: &mut App) {
        if let Self::Saved { name, query } = self
            && app.attempt(app.settings.store.save_query(&name, None)).is_some()
        {
            app.tell(format!("deleted {name:?}, which was: {query}"));
        }
    }

    /// The box before a choice that is on or off.
    pub(super) fn switch(&self, app: &App) -> &'static str {
        match (self, app.tab()) {
            (Self::Column(column), Some(tab)) if tab.events.columns.shows(column) => "[x] ",
            (Self::Column(_), _) => "[ ] ",
            _ => "",
        }
    }
}

pub(in crate::tui) fn processes(app: &App, tab: &Tab) -> Overlay {
    let (trace, launches) = (Arc::clone(&tab.trace), Arc::clone(&tab.launches));
    Picker::open("Pick a process", "", &app.jobs, move || {
        let choice = |process: ProcessId| {
            let regions = Some(launches.of(process).len() as u64)
                .filter(|&count| count > 0)
                .map(|count| units::counted(count, "region"));
            let start = trace[process].start.map(|start| format!("from {}", units::duration(start)));
            let detail: Vec<String> =
                [regions, start, Some(units::counted(trace.events_of_process(process), "event"))]
                    .into_iter()
                    .flatten()
                    .collect();
            Choice::new(trace[process].label(), detail.join(", "), Pick::Process(process))
        };
        likeliest_first(&trace, &launches).into_iter().map(choice).collect()
    })
}

pub(in crate::tui) fn commands(app: &App) -> Overlay {
    let choice = |binding: &crate::tui::actions::Binding| Choice {
        keywords: binding.name,
        ..Choice::new(
            binding.help,
            app.settings.keys.all_names(binding.action),
            Pick::Command(binding.action),
        )
    };
    // Nobody opens a palette to move the cursor, so those come last.
    let (moves, others): (Vec<_>, Vec<_>) = bindings().partition(|binding| binding.action.is_movement());
    let choices = others.into_iter().chain(moves).map(choice).collect();
    Picker::open("Commands", "", &app.jobs, move || choices)
}

pub(in crate::tui) fn saved_queries(app: &mut App) -> Overlay {
    let saved = app.attempt(app.settings.store.saved_queries()).unwrap_or_default();
    let choice = |(name, query): (String, String)| {
        Choice::new(&name, &query, Pick::Saved { name: name.clone(), query: query.clone() })
    };
    Picker::open("Saved queries", "No query has been saved yet.", &app.jobs, move || {
        saved.into_iter().map(choice).collect()
    })
}

/// Adds the paths of a payload's fields, with a sample value for each new one.
fn add_paths(members: Children<'_>, parent: &str, found: &mut Vec<(String, String)>) {
    for field in members.filter(|field| !field.name.is_empty()) {
        let path = format!("{parent}{}", field.name);
        match field.value {
            crate::trace::Value::Struct(inner) => add_paths(inner, &format!("{path}."), found),
            value if found.len() < 500 && found.iter().all(|(known, _)| *known != path) => {
                found.push((path, value.to_string()))
            }
            _ => {}
        }
    }
}

pub(in crate::tui) fn columns(app: &App, tab: &Tab) -> Overlay {
    let mut paths: Vec<_> =
        tab.events.columns.fields().map(|column| (column.title().to_owned(), String::new())).collect();
    tab.events.page().iter().for_each(|(_, fields)| add_paths(fields.iter(), "", &mut paths));
    let fixed = Column::FIXED.map(|column| Choice::new(column.title(), "", Pick::Column(column.clone())));
    let fields = paths.into_iter().map(|(path, sample)| {
        Choice::new(format!("Payload.{path}"), sample, Pick::Column(Column::Field(path)))
    });
    let choices = fixed.into_iter().chain(fields).collect();
    Picker::open("Columns, with the fields of the events in sight", "", &app.jobs, move || choices)
}

pub(in crate::tui) fn fields_to_group_by(app: &App, tab: &Tab) -> Option<Overlay> {
    let row = tab.summary.at_cursor().filter(|_| tab.view == View::Summary)?;
    let (trace, timeline) = (Arc::clone(&tab.trace), tab.trace.timeline());
    let sampled = row.slices.iter().step_by(row.slices.len().div_ceil(SAMPLED_SLICES));
    let events: Vec<EventId> = sampled.flat_map(|&slice| timeline[slice].events()).collect();
    Some(Picker::open(format!("Group by a field of {}", timeline[row.name].text), "", &app.jobs, move || {
        let (mut decoder, mut fields, mut paths) = (trace.decoder(), Fields::default(), Vec::new());
        for event in events {
            fields.clear();
            decoder.fields(event, &mut fields);
            add_paths(fields.iter(), "", &mut paths);
        }
        let choices = paths
            .into_iter()
            .map(|(path, sample)| Choice::new(&path, sample, Pick::GroupBy(Some(path.clone()))));
        choices.chain([Choice::new("(by name only)", "", Pick::GroupBy(None))]).collect()
    }))
}

/// Starts beside the present trace.
pub(in crate::tui) fn files(app: &App) -> Overlay {
    let beside = app.slots.get(app.current).and_then(|slot| match &slot.origin {
        Origin::File(path) => path.parent(),
        Origin::Demo => None,
    });
    Picker::of_files(beside.unwrap_or(Path::new("")).to_owned())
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
    for entry in levels.take(MOST_FILES) {
        progress.check()?;
        let (path, is_ctf) =
            (entry.path(), entry.file_type().is_dir() && entry.path().join("metadata").is_file());
        let Some(size) = path.metadata().ok().filter(|it| it.is_file() || is_ctf).map(|it| it.len()) else {
            continue;
        };
        let is_likely = is_ctf
            || path
                .extension()
                .is_some_and(|ending| TRACE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)));
        let relative = path.strip_prefix(root).unwrap_or(path);
        let detail = if is_ctf { "CTF".to_owned() } else { units::bytes(size) };
        found.push((
            !is_likely,
            entry.depth(),
            Choice::new(relative.to_string_lossy(), detail, Pick::File(folder.join(relative))),
        ));
    }
    found.sort_by(|a, b| (a.0, a.1, &a.2.label).cmp(&(b.0, b.1, &b.2.label)));
    Ok(found.into_iter().map(|(_, _, choice)| choice).collect())
}
