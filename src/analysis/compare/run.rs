//! What is kept of one launch once its trace is closed: each phase's time, and the work that fills it.

use std::sync::Arc;

use foldhash::HashMap;

use super::self_time;
use crate::analysis::gantt::{Gantt, Subject};
use crate::analysis::launches::Launches;
use crate::analysis::shares::UNEXPLAINED;
use crate::regions::DefinitionId;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{NameId, Nanos, ProcessId, SliceId, Trace};

#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    /// Its phases or, if it has none, its slice names.
    pub(super) parts: Vec<Part>,
}

#[derive(Clone, Debug)]
pub(super) struct Part {
    /// `None` for a slice name.
    pub(super) definition: Option<DefinitionId>,
    pub(super) name: Arc<str>,
    /// From the start of the launch.
    pub(super) start: Nanos,
    pub(super) time: Nanos,
    pub(super) has_gap: bool,
    pub(super) work: Vec<Work>,
}

/// The self time that the slices of one name have in a part. Ids mean nothing in another trace.
#[derive(Clone, Debug)]
pub(super) struct Work {
    pub(super) name: Arc<str>,
    pub(super) provider: Arc<str>,
    pub(super) time: Nanos,
}

impl Run {
    /// Markers have no length, so they are left out.
    pub(crate) fn measure(
        trace: &Trace,
        launches: &Launches,
        process: ProcessId,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let gantt = Gantt::of_regions(trace, launches, process);
        if !gantt.has_phase() {
            return Ok(Self::of_slices_in_each(trace, &[process], progress)?.pop().unwrap_or_default());
        }
        let (origin, mut labels) = (gantt.span().unwrap_or_default().start, Labels::new(trace));
        let mut parts = Vec::new();
        for row in gantt.rows.iter().filter(|row| !row.is_marker) {
            let Subject::Region(definition) = row.subject else { continue };
            let times = self_time::in_scope(trace, &row.scope(launches), progress)?;
            let mut work = vec![Work {
                name: UNEXPLAINED.into(),
                provider: UNEXPLAINED.into(),
                time: times.unexplained,
            }];
            for ((name, owner), time) in times.by_name {
                work.push(labels.work(name, Some(owner).filter(|&owner| owner != process), time));
            }
            parts.push(Part {
                definition: Some(definition),
                name: row.name.as_str().into(),
                start: row.instances[0].start - origin,
                time: row.total,
                has_gap: row.has_gap,
                work,
            });
        }
        Ok(Self { parts })
    }

    /// By slice name, for the whole trace.
    pub(crate) fn of_all_slices(trace: &Trace, progress: &Progress) -> Result<Self, Cancelled> {
        let all: Vec<SliceId> = (0..trace.timeline().slices().len()).map(SliceId::new).collect();
        Self::of_slices(trace, &all, progress)
    }

    /// By slice name, a run for each process.
    pub(crate) fn of_slices_in_each(
        trace: &Trace,
        processes: &[ProcessId],
        progress: &Progress,
    ) -> Result<Vec<Self>, Cancelled> {
        let mut own: HashMap<ProcessId, Vec<SliceId>> =
            processes.iter().map(|&it| (it, Vec::new())).collect();
        for (at, slice) in trace.timeline().slices().iter().enumerate() {
            own.entry(trace.process_of(slice.begin)).and_modify(|own| own.push(SliceId::new(at)));
        }
        processes.iter().map(|process| Self::of_slices(trace, &own[process], progress)).collect()
    }

    fn of_slices(trace: &Trace, slices: &[SliceId], progress: &Progress) -> Result<Self, Cancelled> {
        let mut labels = Labels::new(trace);
        let parts = self_time::by_slice_name(trace, slices, progress)?.into_iter().map(|(name, it)| Part {
            definition: None,
            name: name.into(),
            start: 0,
            time: it.total,
            has_gap: it.has_gap,
            work: it.inside.into_iter().map(|(name, time)| labels.work(name, None, time)).collect(),
        });
        Ok(Self { parts: parts.collect() })
    }

    pub(crate) fn has_regions(&self) -> bool {
        self.parts.first().is_some_and(|part| part.definition.is_some())
    }
}

/// Spells each name out once, however many parts have it.
struct Labels<'a> {
    trace: &'a Trace,
    known: HashMap<(NameId, Option<ProcessId>), Work>,
}

impl<'a> Labels<'a> {
    fn new(trace: &'a Trace) -> Self {
        Self { trace, known: HashMap::default() }
    }

    /// Another process's work goes under that process's name, since pids differ between runs.
    fn work(&mut self, name: NameId, other_process: Option<ProcessId>, time: Nanos) -> Work {
        let trace = self.trace;
        let label = |text: &str| match other_process {
            Some(process) => format!("{}: {text}", trace[process].title()).into(),
            None => text.into(),
        };
        let known = self.known.entry((name, other_process)).or_insert_with(|| {
            let name = &trace.timeline()[name];
            Work { name: label(&name.text), provider: label(&trace[name.provider].name), time: 0 }
        });
        Work { time, ..known.clone() }
    }
}
