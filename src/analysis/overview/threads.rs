//! The overview's lists of who was busy, and who was kept waiting.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::{OverviewRequest, Row, Section, Subject, Unit};
use crate::analysis::cpu::ThreadTime;
use crate::analysis::folds::{self, folds};
use crate::analysis::waits;
use crate::query::Query;
use crate::support::progress::Cancelled;
use crate::support::units;
use crate::trace::{EventSet, OsId, ProcessId, Span, SpanSet, ThreadId, ThreadState, Trace};

/// A figure for each thread of the trace; `None` for one that did nothing of the kind.
type ByThread = Vec<Option<u64>>;

/// The thread's process, where there are several.
fn process_label(trace: &Trace, thread: ThreadId) -> String {
    let process = &trace[trace[thread].process];
    let is_worth_naming = process.pid != OsId::Unknown && trace.catalog().processes().len() > 1;
    if is_worth_naming && process.threads_title.is_none() { process.label() } else { String::new() }
}

/// An RTOS names one for each core, as in `IDLE0`. It is ready whenever another task runs.
fn is_idle_task(trace: &Trace, thread: ThreadId) -> bool {
    let name = trace[thread].name.as_deref().unwrap_or_default();
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ').eq_ignore_ascii_case("idle")
}

impl OverviewRequest<'_> {
    fn scheduled_threads(&self) -> impl Iterator<Item = ThreadId> {
        let has_states =
            !self.has_query() && self.trace.schedule().has_switches() && !self.trace.schedule().is_partial();
        self.trace.catalog().threads().map(|(id, _)| id).filter(move |&id| {
            has_states && self.trace.schedule().knows(id) && self.scope.extent.has_thread(self.trace, id)
        })
    }

    /// By running time, else by samples; `None` if the scope has neither.
    pub(super) fn by_cpu(&self, events: &EventSet) -> Result<Option<Section>, Cancelled> {
        Ok(self.by_running_time()?.or_else(|| self.by_samples(events)))
    }

    pub(super) fn by_running_time(&self) -> Result<Option<Section>, Cancelled> {
        let (trace, extent) = (self.trace, &self.scope.extent);
        let all: SpanSet = [trace.span()].into_iter().collect();
        let mut figures: ByThread = vec![None; trace.catalog().threads().len()];
        for thread in self.scheduled_threads() {
            self.progress.check()?;
            let spans = extent.spans_of(trace[thread].process).unwrap_or(&all);
            figures[thread.index()] =
                Some(ThreadTime::of(trace, thread, spans).running as u64).filter(|&it| it > 0);
        }
        Ok(figures.iter().any(Option::is_some).then(|| {
            let length = extent.spans.as_deref().unwrap_or(&all).total() as u64;
            self.busiest("CPU time, and share of one core", Unit::Nanos, &figures).with_shares_of(length)
        }))
    }

    fn by_samples(&self, events: &EventSet) -> Option<Section> {
        let (trace, extent) = (self.trace, &self.scope.extent);
        let mut figures: ByThread = vec![None; trace.catalog().threads().len()];
        for sample in trace.stacks().samples(trace, Span::new(0, i64::MAX)) {
            let is_match = !self.has_query() || sample.event.is_some_and(|event| events.contains(event));
            if !trace[sample.thread].is_idle && is_match && extent.has(trace, sample.thread, sample.time) {
                *figures[sample.thread.index()].get_or_insert(0) += 1;
            }
        }
        let section = self.busiest("CPU samples", Unit::Samples, &figures);
        (section.count > 1).then(|| section.with_shares_of(figures.iter().flatten().sum()))
    }

    /// Rundown events only list what exists, so a process with many has not been busy.
    pub(super) fn by_events(&self, events: &EventSet) -> Option<Section> {
        let trace = self.trace;
        let (mut figures, mut has_rundown): (ByThread, _) =
            (vec![None; trace.catalog().threads().len()], false);
        for event in events.iter() {
            let is_rundown = trace[trace.kind_of(event)].is_rundown;
            *figures[trace.thread_of(event).index()].get_or_insert(0) += u64::from(!is_rundown);
            has_rundown |= is_rundown;
        }
        let measure = if has_rundown { "events, without rundown" } else { "events" };
        let mut section = self.busiest(measure, Unit::Events, &figures);
        let (is_a_choice, total) = (section.count > 1, figures.iter().flatten().sum());
        if let Some(first_idle) = section.rows.iter().position(|row| row.value == 0 && total > 0) {
            section.rows.truncate(first_idle);
            section.count = first_idle;
        }
        is_a_choice.then(|| section.with_shares_of(total))
    }

    /// Processes; or threads if there is one process, or if most of the work is of no known process.
    fn busiest(&self, measure: &str, unit: Unit, figures: &ByThread) -> Section {
        let trace = self.trace;
        let threads = || (0..figures.len()).filter_map(|at| Some((ThreadId::new(at), figures[at]?)));
        let mut sums: Vec<Option<u64>> = vec![None; trace.catalog().processes().len()];
        for (thread, figure) in threads() {
            let sum = sums[trace[thread].process.index()].get_or_insert(0);
            *sum = sum.saturating_add(figure);
        }
        let processes: Vec<_> =
            (0..sums.len()).filter_map(|at| Some((sums[at]?, ProcessId::new(at)))).collect();
        let first = processes.iter().min_by_key(|&&(sum, _)| Reverse(sum)).map(|&(_, id)| &trace[id]);
        if processes.len() > 1 && first.is_some_and(|it| it.pid != OsId::Unknown || unit == Unit::Events) {
            let row = |sum, id: ProcessId| Row::new(trace[id].label(), "", sum, Subject::Process(id));
            return self.rank(("processes", &format!("Processes by {measure}"), unit), processes, row);
        }

        let (folds, mut places, mut rows) = (folds(trace), HashMap::default(), Vec::new());
        for (thread, figure) in threads() {
            let first = folds.get(&thread).map_or(thread, |fold| fold.first);
            let at = *places.entry(first).or_insert(rows.len());
            if at == rows.len() {
                rows.push((0_u64, (thread, 0)));
            }
            let (sum, (_, count)) = &mut rows[at];
            (*sum, *count) = (sum.saturating_add(figure), *count + 1);
        }
        let row = |sum, (thread, count): (ThreadId, u64)| {
            let namesakes = trace[thread].name.as_deref().and_then(|name| Query::equals("ThreadName", name));
            let subject = namesakes.filter(|_| count > 1).map_or(Subject::Thread(thread), Subject::Events);
            Row::new(folds::label(&trace[thread], count), process_label(trace, thread), sum, subject)
        };
        let noun = first.and_then(|process| process.threads_title).unwrap_or("Threads");
        self.rank(("threads", &format!("{noun} by {measure}"), unit), rows, row)
    }

    /// Each thread's worst wait for a CPU. For one thread, also its longest waits for anything else:
    /// among many, those would all be of idle workers.
    pub(super) fn delays(&self) -> Result<Vec<Section>, Cancelled> {
        let (trace, extent) = (self.trace, &self.scope.extent);
        let (mut worst, mut is_any_scheduled) = (Vec::new(), false);
        for thread in self.scheduled_threads() {
            self.progress.check()?;
            is_any_scheduled = true;
            if is_idle_task(trace, thread) && extent.threads.is_none() {
                continue;
            }
            let spans = extent.spans_of(trace[thread].process);
            let runs = trace.schedule().runs(thread, spans.and_then(SpanSet::hull).unwrap_or(trace.span()));
            let delays = runs.filter(|run| {
                let is_ready = matches!(run.state, ThreadState::Ready(_)) && run.span.duration() > 0;
                let then = is_ready.then(|| trace.schedule().next(*run)).flatten();
                then.is_some_and(|next| matches!(next.state, ThreadState::Running(_)))
                    && spans.is_none_or(|spans| spans.contains(run.span.start))
            });
            let longest = delays.map(|run| run.span).min_by_key(|span| Reverse(span.duration()));
            worst.extend(longest.map(|span| (span.duration() as u64, (thread, span))));
        }
        let at = |span: Span| format!("at {}", units::offset(span.start));
        let row = |delay, (thread, span): (ThreadId, Span)| {
            Row::new(trace[thread].label(), at(span), delay, Subject::Ready(thread, span))
        };
        let mut sections = vec![self.rank(("ready", "Longest ready-to-run delays", Unit::Nanos), worst, row)];
        if is_any_scheduled && extent.threads.is_some() {
            let waits = waits::longest(trace, extent, usize::MAX).into_iter();
            let waits = waits
                .filter_map(|wait| Some((wait.duration()? as u64, (wait, Span::new(wait.start?, wait.end)))));
            let row = |length, (wait, span): (waits::Wait, Span)| {
                let reason = Some(&trace.schedule()[wait.reason]).filter(|it| !it.is_empty());
                Row::new(
                    reason.unwrap_or("(no reason recorded)"),
                    at(span),
                    length,
                    Subject::Wait(wait.thread, span),
                )
            };
            sections.insert(0, self.rank(("waits", "Longest waits", Unit::Nanos), waits.collect(), row));
        }
        Ok(sections)
    }
}
