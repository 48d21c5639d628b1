//! Track 1: the rows of one process's Gantt.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::launches::Launches;
use super::shares::Scope;
use crate::regions::{DefinitionId, RegionKind};
use crate::support::color::Rgb;
use crate::support::units;
use crate::trace::{NameId, Nanos, ProcessId, Span, SpanSet, Timeline, Trace};

const LONGEST_SLICES: usize = 12;

/// Microsoft's viewer looks this far past a marker for what goes on around it.
const MARKER_WINDOW: Nanos = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Region(DefinitionId),
    /// Stands in where a process has no phase.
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
    /// In order of start.
    pub(crate) instances: Vec<Span>,
    pub(crate) covered: SpanSet,
    /// The sum over its instances.
    pub(crate) total: Nanos,
    /// The part that it covers of the time that its group takes.
    pub(crate) percent: f64,
    /// Events were lost or damaged in it, so its numbers may be wrong.
    pub(crate) has_gap: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Gantt {
    pub(crate) rows: Vec<GanttRow>,
}

impl Gantt {
    /// Rows are grouped by file, in order of start, with children under their parents.
    pub(crate) fn of_regions(trace: &Trace, launches: &Launches, process: ProcessId) -> Self {
        let mut instances: BTreeMap<DefinitionId, Vec<Span>> = BTreeMap::new();
        for region in launches.of(process) {
            instances.entry(region.definition).or_default().push(region.span);
        }
        let set = &launches.set;
        let path = |id: DefinitionId| {
            let ancestry = std::iter::successors(Some(id), |&id| set[id].parent);
            let found = ancestry.filter_map(|id| Some((instances.get(&id)?[0].start, id)));
            let mut path: Vec<(Nanos, DefinitionId)> = found.collect();
            path.reverse();
            (set[id].file, path, id)
        };
        let mut paths: Vec<_> = instances.keys().copied().map(path).collect();
        paths.sort();
        let gaps = trace.gaps().iter().copied().collect();
        let rows = paths.into_iter().map(|(file, path, id)| GanttRow {
            group: set.files()[file].title.clone(),
            depth: path.len() - 1,
            color: set[id].color,
            is_marker: set[id].kind == RegionKind::Marker,
            ..GanttRow::new(Subject::Region(id), process, &set[id].name, instances[&id].clone(), &gaps)
        });
        let mut gantt = Self { rows: rows.collect() };
        gantt.work_out_shares();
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
    pub(crate) fn excuse(&self, trace: &Trace, launches: &Launches, process: ProcessId) -> Option<String> {
        (!self.has_phase()).then(|| {
            let has_slices = self.rows.iter().any(|row| matches!(row.subject, Subject::Slices(_)));
            let what = if has_slices {
                "No phase found, so these are the longest top-level slices"
            } else {
                "No phase and no slice found"
            };
            if launches.of(process).is_empty() {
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
        let top_level = || {
            timeline.slices().iter().filter(|slice| {
                slice.depth == 0 && slice.span.duration() > 0 && trace.process_of(slice.begin) == process
            })
        };
        let mut longest: foldhash::HashMap<NameId, Nanos> = foldhash::HashMap::default();
        for slice in top_level() {
            let duration = longest.entry(slice.name).or_default();
            *duration = slice.span.duration().max(*duration);
        }
        let mut names: Vec<_> =
            longest.into_iter().map(|(name, duration)| (Reverse(duration), name)).collect();
        names.sort_unstable();
        let mut instances: BTreeMap<NameId, Vec<Span>> =
            names.iter().take(LONGEST_SLICES).map(|&(_, name)| (name, Vec::new())).collect();
        for slice in top_level() {
            instances.entry(slice.name).and_modify(|spans| spans.push(slice.span));
        }
        let (first, gaps) = (self.rows.len(), trace.gaps().iter().copied().collect());
        self.rows.extend(instances.into_iter().map(|(name, spans)| {
            GanttRow::new(Subject::Slices(name), process, &timeline[name].text, spans, &gaps)
        }));
        self.rows[first..].sort_by_key(|row| row.instances[0].start);
        self.work_out_shares();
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

    /// The time that the main group takes.
    pub(crate) fn span(&self) -> Option<Span> {
        hull(self.main_group())
    }

    pub(crate) fn whole_span(&self) -> Option<Span> {
        hull(&self.rows)
    }

    fn work_out_shares(&mut self) {
        for rows in self.rows.chunk_by_mut(|a, b| a.group == b.group) {
            let length = hull(rows).unwrap_or_default().duration().max(1);
            rows.iter_mut().for_each(|row| row.percent = row.covered.total() as f64 * 100.0 / length as f64);
        }
    }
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
            percent: 0.0,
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

    /// What Track 2 looks at for this row.
    pub(crate) fn scope(&self, launches: &Launches) -> Scope {
        let after = |span: &Span| Span::new(span.start, span.start.saturating_add(MARKER_WINDOW));
        let spans =
            if self.is_marker { self.instances.iter().map(after).collect() } else { self.covered.clone() };
        let scope = Scope::new(self.process, spans);
        let Subject::Region(id) = self.subject else { return scope };
        let definition = &launches.set[id];
        Scope {
            with_other_processes: !definition.process_dependent,
            special_providers: definition.special_providers.clone(),
            threshold_percent: definition.threshold_percent,
            ..scope
        }
    }
}
