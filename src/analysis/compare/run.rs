//! What is kept of one launch once its trace is closed: each region's time, and the work that fills it.

use std::sync::Arc;

use foldhash::HashMap;

use super::{By, self_time};
use crate::analysis::cpu;
use crate::analysis::gantt::{Gantt, Subject};
use crate::analysis::launches::Launches;
use crate::analysis::shares::UNEXPLAINED;
use crate::analysis::stacks::SampledTime;
use crate::regions::DefinitionId;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{NameId, Nanos, ProcessId, SliceId, Span, Trace};

#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    /// Its regions, or its slice names.
    pub(super) parts: Vec<Measurement>,
}

#[derive(Clone, Debug)]
pub(super) struct Measurement {
    /// `None` for a slice name.
    pub(super) definition: Option<DefinitionId>,
    pub(super) by: By,
    pub(super) name: Arc<str>,
    /// From the start of the launch.
    pub(super) start: Nanos,
    pub(super) time: Nanos,
    pub(super) has_gap: bool,
    pub(super) work: Vec<SelfTime>,
    /// Running, ready and waiting time, for a phase of a trace with context switches.
    pub(super) states: Option<[Nanos; 3]>,
    /// By function, from CPU samples. Empty for a slice name.
    pub(super) functions: Vec<SelfTime>,
}

/// The self time that the slices of one name have in a measurement. Ids mean nothing in another trace.
#[derive(Clone, Debug)]
pub(super) struct SelfTime {
    pub(super) name: Arc<str>,
    pub(super) provider: Arc<str>,
    pub(super) time: Nanos,
}

impl Run {
    /// The phases of one process or, if it has none, its slice names.
    pub(crate) fn measure(
        trace: &Trace,
        launches: &Launches,
        process: ProcessId,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        if !launches.has_phase(process) {
            return Ok(Self::of_slices_in_each(trace, &[process], progress)?.pop().unwrap_or_default());
        }
        let mut run = Self::of_regions(trace, launches, process, progress)?;
        run.parts.retain(|part| part.by == By::Region);
        Ok(run)
    }

    /// A phase counts by the sum of its instances, and a marker by the time from the start of the launch.
    pub(crate) fn of_regions(
        trace: &Trace,
        launches: &Launches,
        process: ProcessId,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let gantt = Gantt::of_regions(trace, launches, process);
        let mut labels = Labels::new(trace);
        // The first group is the launch, if there is one; routine work may begin long before it.
        let first_group = gantt.rows.iter().take_while(|row| row.group == gantt.rows[0].group);
        let origin = first_group.map(|row| row.instances[0].start).min().unwrap_or(0);
        let (mut parts, sampled) = (Vec::new(), SampledTime::new(trace));
        for row in &gantt.rows {
            let Subject::Region(definition) = row.subject else { continue };
            let (start, mut window) = (row.instances[0].start, row.window(launches));
            let (by, time, has_gap) = if row.is_marker {
                let lead_up = Span::new(origin.min(start), start);
                window.spans = Arc::new([lead_up].into_iter().collect());
                (By::Marker, start - origin, trace.gaps().within(lead_up).next().is_some())
            } else {
                (By::Region, row.total, row.has_gap)
            };
            let times = self_time::in_scope(trace, &window, progress)?;
            let mut work = vec![SelfTime {
                name: UNEXPLAINED.into(),
                provider: UNEXPLAINED.into(),
                time: times.unexplained,
            }];
            for ((name, owner), time) in times.by_name {
                work.push(labels.work(name, Some(owner).filter(|&owner| owner != process), time));
            }
            let instances = launches.of(process).iter().filter(|region| region.definition == definition);
            let states = if row.is_marker { None } else { cpu::region_times(trace, process, instances) };
            let function =
                |(name, time): (String, Nanos)| SelfTime { name: name.into(), provider: "".into(), time };
            let functions = sampled.by_function(&window).into_iter().map(function).collect();
            let (definition, name) = (Some(definition), row.name.as_str().into());
            parts.push(Measurement {
                definition,
                by,
                name,
                start: start - origin,
                time,
                has_gap,
                work,
                states,
                functions,
            });
        }
        Ok(Self { parts })
    }

    /// By slice name, for the whole trace.
    pub(crate) fn of_all_slices(trace: &Trace, progress: &Progress) -> Result<Self, Cancelled> {
        let all: Vec<SliceId> = (0..trace.timeline().slices().len()).map(SliceId::new).collect();
        Self::of_slices(trace, &all, progress)
    }

    /// By slice name, one run per process.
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
        let parts =
            self_time::by_slice_name(trace, slices, progress)?.into_iter().map(|(name, it)| Measurement {
                definition: None,
                by: By::Slice,
                name: name.into(),
                start: 0,
                time: it.total,
                has_gap: it.has_gap,
                states: None,
                functions: Vec::new(),
                work: it.inside.into_iter().map(|(name, time)| labels.work(name, None, time)).collect(),
            });
        Ok(Self { parts: parts.collect() })
    }

    pub(crate) fn has_regions(&self) -> bool {
        self.parts.first().is_some_and(|part| part.definition.is_some())
    }
}

/// Interns each name, however many measurements have it.
struct Labels<'a> {
    trace: &'a Trace,
    known: HashMap<(NameId, Option<ProcessId>), SelfTime>,
}

impl<'a> Labels<'a> {
    fn new(trace: &'a Trace) -> Self {
        Self { trace, known: HashMap::default() }
    }

    /// Another process's work goes under that process's name, since pids differ between runs.
    fn work(&mut self, name: NameId, other_process: Option<ProcessId>, time: Nanos) -> SelfTime {
        let trace = self.trace;
        let label = |text: &str| match other_process {
            Some(process) => format!("{}: {text}", trace[process].title()).into(),
            None => text.into(),
        };
        let known = self.known.entry((name, other_process)).or_insert_with(|| {
            let name = &trace.timeline()[name];
            SelfTime { name: label(&name.text), provider: label(&trace[name.provider].name), time: 0 }
        });
        SelfTime { time, ..known.clone() }
    }
}
