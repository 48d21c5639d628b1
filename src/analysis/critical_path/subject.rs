//! Which thread and window a path is for, given what the user named.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::analysis::cpu::{ThreadTime, main_thread, own_thread, threads_of};
use crate::analysis::extent::Extent;
use crate::analysis::launches::Launches;
use crate::regions::{Region, RegionKind};
use crate::support::units::{self, counted};
use crate::trace::{Nanos, ProcessId, Slice, Span, SpanSet, ThreadId, Trace};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Subject {
    pub(crate) thread: ThreadId,
    pub(crate) window: Span,
    /// How the sentence begins.
    pub(crate) title: String,
    /// Says so if one of several was chosen.
    pub(super) caveat: Option<String>,
}

impl Subject {
    pub(crate) fn of_window(trace: &Trace, thread: ThreadId, window: Span) -> Self {
        let (from, to) = (units::offset(window.start), units::offset(window.end));
        let title = format!("The path of {} from {from} to {to}", trace[thread].label());
        Self { thread, window, title, caveat: None }
    }

    /// On the thread that ends it.
    pub(crate) fn of_slice(trace: &Trace, slice: &Slice) -> Self {
        let thread = trace.thread_of(slice.last_event());
        Self::of_window(trace, thread, slice.span).named(trace, &trace.timeline()[slice.name].text)
    }

    /// On the process's thread that ends a region or a slice as the window ends, else on its main thread.
    pub(crate) fn of_process(
        trace: &Trace,
        launches: &Launches,
        process: ProcessId,
        window: Span,
    ) -> Option<Self> {
        let ending = launches.of(process).iter().filter(|region| region.span.end == window.end);
        let own = ending.filter_map(|region| own_thread(trace, process, region.end_event?)).next();
        let of_slice = || {
            let slices = trace.timeline().touching(Span::at(window.end)).map(|(_, slice)| slice);
            let mut ending = slices.filter(|it| it.span.end == window.end && it.span.start >= window.start);
            ending.find_map(|slice| own_thread(trace, process, slice.last_event()))
        };
        Some(Self::of_window(trace, own.or_else(of_slice).or_else(|| main_thread(trace, process))?, window))
    }

    /// From its first phase to its last or, if it launches several times, its longest phase.
    pub(crate) fn of_launch(trace: &Trace, launches: &Launches, process: ProcessId) -> Option<Self> {
        let definition = |region: &Region| &launches.set[region.definition];
        let is_phase = |it: &&Region| definition(it).kind == RegionKind::Phase && !definition(it).is_routine;
        let all = || launches.shown(process).filter(is_phase);
        let longest = all().min_by_key(|region| Reverse(region.span.duration()))?;
        let phases: Vec<&Region> =
            all().filter(|it| definition(it).file == definition(longest).file).collect();
        let repeats = phases.iter().map(|it| it.definition).collect::<BTreeSet<_>>().len() < phases.len();
        let window = phases.iter().filter(|_| !repeats).fold(longest.span, |hull, it| hull.hull(it.span));
        let subject = Self::of_process(trace, launches, process, window)?;
        if window == longest.span {
            return Some(subject.named(trace, &definition(longest).name));
        }
        Some(Self { title: format!("The launch of {}", trace[process].label()), ..subject })
    }

    /// For the options of a command. `name` is the region or slice that they give, and `launches` is
    /// called only if needed. `None` if they leave no thread or no time.
    pub(crate) fn choose<L: Borrow<Launches>, E>(
        trace: &Trace,
        extent: &Extent,
        name: Option<&str>,
        launches: impl FnOnce() -> Result<L, E>,
    ) -> Result<Option<Self>, E> {
        let subject = match &extent.threads {
            Some(threads) => Self::of_threads(trace, extent, threads),
            None => Self::of_processes(trace, extent, launches()?.borrow()),
        };
        let Some(mut subject) = subject else { return Ok(None) };
        if let Some(name) = name {
            let instances = extent.spans_of(trace[subject.thread].process).map_or(1, |it| it.spans().len());
            if instances > 1 {
                subject.caveat = Some(format!(
                    "this is the longest of {} of {name:?}; a range of time picks another",
                    counted(instances as u64, "instance")
                ));
            }
            subject = subject.named(trace, name);
        }
        Ok(Some(subject))
    }

    pub(crate) fn named(self, trace: &Trace, name: &str) -> Self {
        Self { title: format!("\"{name}\" in {}", trace[trace[self.thread].process].label()), ..self }
    }

    /// The one that ran longest.
    fn of_threads(trace: &Trace, extent: &Extent, threads: &[ThreadId]) -> Option<Self> {
        let windows =
            threads.iter().filter_map(|&id| Some((id, window_of(trace, extent, trace[id].process)?)));
        let (thread, window) = match threads {
            [_] => windows.last()?,
            _ => windows.min_by_key(|&(id, window)| Reverse(running_time(trace, id, window)))?,
        };
        let caveat = (threads.len() > 1).then(|| {
            format!(
                "this is the busiest of {}: {}",
                counted(threads.len() as u64, "thread"),
                trace[thread].label()
            )
        });
        Some(Self { caveat, ..Self::of_window(trace, thread, window) })
    }

    fn of_processes(trace: &Trace, extent: &Extent, launches: &Launches) -> Option<Self> {
        let process = launches.likeliest_of(trace, |process| extent.has_process(process)).or_else(|| {
            let named = extent.processes.iter().flatten().copied();
            named
                .max_by_key(|&process| trace.events_of_process(process))
                .or_else(|| launches.default_process(trace))
        })?;
        if extent.spans.is_some() {
            return Self::of_process(trace, launches, process, window_of(trace, extent, process)?);
        }
        let longest_slice = || {
            let slices = trace.timeline().slices().iter().filter(|slice| {
                let thread = &trace[trace.thread_of(slice.last_event())];
                // An interrupt is a thread whose every run is a slice of the same name.
                let is_handler = thread.name.as_deref() == Some(&trace.timeline()[slice.name].text);
                slice.span.duration() > 0 && extent.has_process(thread.process) && !is_handler
            });
            slices.min_by_key(|slice| Reverse(slice.duration())).map(|slice| Self::of_slice(trace, slice))
        };
        let busiest_thread = || {
            let thread = threads_of(trace, process)
                .min_by_key(|&id| Reverse(running_time(trace, id, trace.span())))?;
            Some(Self::of_window(trace, thread, trace.span()))
        };
        Self::of_launch(trace, launches, process).or_else(longest_slice).or_else(busiest_thread)
    }
}

/// The longest stretch that the extent leaves a process.
fn window_of(trace: &Trace, extent: &Extent, process: ProcessId) -> Option<Span> {
    let Some(spans) = extent.spans_of(process) else { return Some(trace.span()) };
    spans.spans().iter().copied().min_by_key(|span| Reverse(span.duration()))
}

fn running_time(trace: &Trace, thread: ThreadId, window: Span) -> (Nanos, u64) {
    (ThreadTime::of(trace, thread, &SpanSet::from_iter([window])).running, trace.events_of_thread(thread))
}
