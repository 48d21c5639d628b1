//! The rows of one process's Gantt.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::launches::Launches;
use super::window::Window;
use crate::regions::{DefinitionId, Region, RegionKind};
use crate::support::color::Rgb;
use crate::support::units;
use crate::trace::{NameId, Nanos, ProcessId, Slice, Span, SpanSet, Timeline, Trace};

const LONGEST_SLICES: usize = 12;

/// Microsoft's viewer looks this far past a marker for what goes on around it.
const MARKER_WINDOW: Nanos = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Region(DefinitionId),
    /// The fallback where a process has no phase.
    Slices(NameId),
}

/// All the instances of one region.
#[derive(Clone, Debug)]
pub(crate) struct GanttRow {
    pub(crate) subject: Subject,
    pub(crate) process: ProcessId,
    pub(crate) name: String,
    /// The title of its regions file.
    pub(crate) group: String,
    /// How many regions hold it.
    pub(crate) depth: usize,
    pub(crate) color: Rgb,
    pub(crate) is_marker: bool,
    /// Its file found only routine work in this process.
    pub(crate) in_routine_group: bool,
    /// In order of start.
    pub(crate) instances: Vec<Span>,
    pub(crate) covered: SpanSet,
    /// How many of them never end. Those are taken to last until the end of the trace.
    pub(crate) unfinished: usize,
    /// The sum over its instances, which is more than `covered` where they overlap.
    pub(crate) total: Nanos,
    /// The part that it covers of the time that its group takes or, in a routine group, of its process's life.
    pub(crate) percent: f64,
    /// Events were lost or damaged in it, so its numbers may be wrong.
    pub(crate) has_gap: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Gantt {
    pub(crate) rows: Vec<GanttRow>,
}

impl Gantt {
    /// Rows are grouped by file, in order of start, with children under their parents. Files that
    /// found only routine work come last.
    pub(crate) fn of_regions(trace: &Trace, launches: &Launches, process: ProcessId) -> Self {
        Self::of(trace, launches, process, launches.shown(process))
    }

    /// As `of_regions`, with the files that are kept off the screen.
    pub(crate) fn of_all_regions(trace: &Trace, launches: &Launches, process: ProcessId) -> Self {
        Self::of(trace, launches, process, launches.of(process).iter())
    }

    fn of<'a>(
        trace: &Trace,
        launches: &Launches,
        process: ProcessId,
        regions: impl Iterator<Item = &'a Region>,
    ) -> Self {
        let mut instances: BTreeMap<DefinitionId, Vec<Span>> = BTreeMap::new();
        for region in regions {
            instances.entry(region.definition).or_default().push(region.span);
        }
        let set = &launches.set;
        let launch_files: BTreeSet<usize> =
            instances.keys().filter(|&&id| !set[id].is_routine).map(|&id| set[id].file).collect();
        let path = |id: DefinitionId| {
            let ancestry = std::iter::successors(Some(id), |&id| set[id].parent);
            let found = ancestry.filter_map(|id| Some((instances.get(&id)?[0].start, id)));
            let mut path: Vec<(Nanos, DefinitionId)> = found.collect();
            path.reverse();
            (!launch_files.contains(&set[id].file), set[id].file, path, id)
        };
        let mut paths: Vec<_> = instances.keys().copied().map(path).collect();
        paths.sort();
        let gaps = trace.gaps();
        let rows = paths.into_iter().map(|(in_routine_group, file, path, id)| GanttRow {
            in_routine_group,
            group: set.files()[file].title.clone(),
            depth: path.len() - 1,
            color: set[id].color,
            is_marker: set[id].kind == RegionKind::Marker,
            ..GanttRow::new(Subject::Region(id), process, &set[id].name, instances[&id].clone(), gaps)
        });
        let mut gantt = Self { rows: rows.collect() };
        gantt.compute_shares(trace);
        gantt
    }

    /// As `of_regions`, but a process with no phase gets rows for its longest slices too.
    pub(crate) fn of_regions_or_slices(trace: &Trace, launches: &Launches, process: ProcessId) -> Self {
        let mut gantt = Self::of_regions(trace, launches, process);
        if !gantt.has_phase() {
            gantt.add_longest_slices(trace, trace.timeline(), process);
        }
        gantt
    }

    /// Why it shows slices, or nothing, in place of phases.
    pub(crate) fn why_no_phase(
        &self,
        trace: &Trace,
        launches: &Launches,
        process: ProcessId,
    ) -> Option<String> {
        (!self.has_phase()).then(|| {
            let has_slices = self.rows.iter().any(|row| matches!(row.subject, Subject::Slices(_)));
            let what = if has_slices {
                "No phase found, so these are the longest top-level slices"
            } else {
                "No phase and no slice found"
            };
            if !launches.has_shown(process) {
                format!("{what}: {}", launches.why_none(trace, Some(process)))
            } else {
                format!("{what}.")
            }
        })
    }

    pub(crate) fn has_phase(&self) -> bool {
        self.rows.iter().any(|row| !row.is_marker && matches!(row.subject, Subject::Region(_)))
    }

    /// Adds a row for each of the names that the process's longest top-level slices have.
    fn add_longest_slices(&mut self, trace: &Trace, timeline: &Timeline, process: ProcessId) {
        // Providers can share a name. One row stands for them all, as nothing on it tells them apart.
        let mut by_name: foldhash::HashMap<&str, Vec<&Slice>> = foldhash::HashMap::default();
        for slice in top_level_slices(trace, process) {
            by_name.entry(&timeline[slice.name].text).or_default().push(slice);
        }
        let mut groups: Vec<Vec<&Slice>> = by_name.into_values().collect();
        // How long a slice that never ends took is unknown, so it ranks last.
        groups.sort_by_cached_key(|slices| {
            (Reverse(slices.iter().filter_map(|slice| slice.duration()).max()), slices[0].name)
        });
        let (first, gaps) = (self.rows.len(), trace.gaps());
        self.rows.extend(groups.into_iter().take(LONGEST_SLICES).map(|slices| {
            let (name, spans) = (slices[0].name, slices.iter().map(|slice| slice.span).collect());
            GanttRow {
                unfinished: slices.iter().filter(|slice| slice.end.is_none()).count(),
                ..GanttRow::new(Subject::Slices(name), process, &timeline[name].text, spans, gaps)
            }
        }));
        self.rows[first..].sort_by_key(|row| row.instances[0].start);
        self.compute_shares(trace);
    }

    /// The rows of the first file that has a phase, else of the last group. Another file's regions,
    /// such as garbage collections, may go on long after the launch.
    fn main_group(&self) -> &[GanttRow] {
        let groups = || self.rows.chunk_by(|a, b| a.group == b.group);
        groups()
            .find(|rows| rows.iter().any(|row| !row.is_marker))
            .or_else(|| groups().next_back())
            .unwrap_or_default()
    }

    pub(crate) fn title(&self) -> &str {
        self.main_group().first().map_or("No regions", |row| &row.group)
    }

    /// The time that the main group takes or, if that is routine work, that all rows do.
    pub(crate) fn span(&self) -> Option<Span> {
        let main = self.main_group();
        hull(if main.first()?.in_routine_group { &self.rows } else { main })
    }

    pub(crate) fn whole_span(&self) -> Option<Span> {
        hull(&self.rows)
    }

    fn compute_shares(&mut self, trace: &Trace) {
        for rows in self.rows.chunk_by_mut(|a, b| a.group == b.group) {
            let mut whole = hull(rows).unwrap_or_default();
            if rows[0].in_routine_group {
                let process = &trace[rows[0].process];
                whole = whole
                    .hull(Span::new(process.start.unwrap_or(0), process.end.unwrap_or(trace.span().end)));
            }
            let length = whole.duration().max(1);
            rows.iter_mut().for_each(|row| row.percent = row.covered.total() as f64 * 100.0 / length as f64);
        }
    }
}

/// In order of start.
pub(crate) fn top_level_slices(trace: &Trace, process: ProcessId) -> impl Iterator<Item = &Slice> {
    trace.timeline().slices().iter().filter(move |slice| {
        slice.depth == 0 && slice.span.duration() > 0 && trace.process_of(slice.begin) == process
    })
}

pub(crate) fn never_ending(count: usize) -> String {
    format!("{} never end{}", units::count(count as u64), if count == 1 { "s" } else { "" })
}

fn hull(rows: &[GanttRow]) -> Option<Span> {
    rows.iter().filter_map(|row| row.covered.hull()).reduce(Span::hull)
}

impl GanttRow {
    fn new(subject: Subject, process: ProcessId, name: &str, instances: Vec<Span>, gaps: &SpanSet) -> Self {
        Self {
            subject,
            process,
            name: name.to_owned(),
            group: "Longest top-level slices".to_owned(),
            depth: 0,
            color: Rgb::for_name(name),
            is_marker: false,
            in_routine_group: false,
            percent: 0.0,
            unfinished: 0,
            covered: instances.iter().copied().collect(),
            total: instances.iter().fold(0, |sum: Nanos, span| sum.saturating_add(span.duration())),
            has_gap: instances.iter().any(|&span| gaps.within(span).next().is_some()),
            instances,
        }
    }

    /// Its name, with a count if it was found several times and a `!` if it has a gap.
    pub(crate) fn title(&self) -> String {
        let count = self.instances.len() as u64;
        let count = if count > 1 { format!(" x{}", units::count(count)) } else { String::new() };
        format!("{}{}{count}", if self.has_gap { "! " } else { "" }, self.name)
    }

    /// What its duration, the time that it covers, does not tell.
    pub(crate) fn caveat(&self) -> Option<String> {
        if self.unfinished > 0 {
            return Some(never_ending(self.unfinished));
        }
        (self.total > self.covered.total())
            .then(|| format!("overlapping, sum {}", units::duration(self.total)))
    }

    /// What the breakdown by provider looks at for this row.
    pub(crate) fn window(&self, launches: &Launches) -> Window {
        let after = |span: &Span| Span::new(span.start, span.start.saturating_add(MARKER_WINDOW));
        let spans =
            if self.is_marker { self.instances.iter().map(after).collect() } else { self.covered.clone() };
        let window = Window::new(self.process, spans);
        let Subject::Region(id) = self.subject else { return window };
        let definition = &launches.set[id];
        Window {
            with_other_processes: !definition.process_dependent,
            special_providers: definition.special_providers.clone(),
            threshold_percent: definition.threshold_percent,
            ..window
        }
    }
}
