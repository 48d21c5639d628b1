//! What a process's threads were doing: running, ready or waiting by context switches, and in which
//! module by CPU samples.
//!
//! A state counts only from an event that shows it, and only if the thread's next event fits it.
//! All other time is unknown.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::shares::Scope;
use crate::support::parallel;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{EventId, Nanos, OsId, Role, Scheduling, Span, SpanSet, ThreadId, Trace};

const UNKNOWN_MODULE: &str = "(unknown)";
const EVENTS_A_PIECE: usize = 1 << 16;

/// The four times add up to the length of the scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ThreadTime {
    pub(crate) thread: ThreadId,
    pub(crate) running: Nanos,
    /// Able to run, and without a CPU.
    pub(crate) ready: Nanos,
    pub(crate) waiting: Nanos,
    pub(crate) unknown: Nanos,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ModuleSamples {
    pub(crate) module: String,
    pub(crate) samples: u64,
}

pub(crate) fn has_switches(trace: &Trace) -> bool {
    records(trace, |what| matches!(what, Scheduling::Switch { .. }))
}

/// Without them, a thread that was woken seems to wait until it runs.
pub(crate) fn has_wake_ups(trace: &Trace) -> bool {
    records(trace, |what| matches!(what, Scheduling::Wake(_)))
}

pub(crate) fn has_samples(trace: &Trace) -> bool {
    trace.catalog().kinds().any(|(id, kind)| kind.role == Role::Sample && trace.events_of_kind(id) > 0)
}

/// One readable event tells what all of its kind are.
fn records(trace: &Trace, wanted: fn(&Scheduling) -> bool) -> bool {
    let mut untried: Vec<bool> = trace.catalog().kinds().map(|(_, it)| it.role == Role::Scheduling).collect();
    let mut decoder = trace.decoder();
    untried.contains(&true)
        && trace.events().kinds.iter().enumerate().any(|(at, kind)| {
            let what = untried[kind.index()].then(|| decoder.scheduling(EventId::new(at))).flatten();
            what.is_some_and(|what| {
                untried[kind.index()] = false;
                wanted(&what)
            })
        })
}

/// For the scope's own process, the busiest thread first. Empty if the trace has no context switches.
pub(crate) fn thread_times(
    trace: &Trace,
    scope: &Scope,
    progress: &Progress,
) -> Result<Vec<ThreadTime>, Cancelled> {
    if !has_switches(trace) {
        return Ok(Vec::new());
    }
    let is_scheduling = |event: &EventId| trace[trace.kind_of(*event)].role == Role::Scheduling;
    let (mut clocks, by_tid) = clocks_of(trace, scope);
    let clock_of = |tid: &OsId, time: Nanos| {
        let owners = by_tid.get(tid)?;
        let started = owners.partition_point(|(life, _)| life.start <= time);
        owners[..started].last().filter(|(life, _)| life.contains(time)).map(|&(_, clock)| clock)
    };
    let counted = Counted { scope: &scope.spans, gaps: trace.gaps().iter().copied().collect() };
    progress.start("reading context switches", trace.len() as u64);
    parallel::in_order(
        parallel::pieces(0..trace.len(), EVENTS_A_PIECE),
        || trace.decoder(),
        |decoder, piece| {
            let mut steps = Vec::new();
            for event in piece.clone().map(EventId::new).filter(is_scheduling) {
                let time = trace.time(event);
                let mut add = |tid, step| steps.extend(clock_of(&tid, time).map(|clock| (clock, time, step)));
                match decoder.scheduling(event) {
                    Some(Scheduling::Switch { from, preempted, to }) => {
                        add(from, Step::Out(if preempted { State::Ready } else { State::Waiting }));
                        add(to, Step::In);
                    }
                    Some(Scheduling::Wake(tid)) => add(tid, Step::Wake),
                    None => {}
                }
            }
            (piece.len(), steps)
        },
        |_, (events, steps)| {
            steps.into_iter().for_each(|(clock, time, step)| clocks[clock].take(step, time, &counted));
            progress.advance(events as u64)
        },
    )?;
    // Other events may have been recorded for longer than the scheduler's.
    let last = (0..trace.len()).map(EventId::new).rfind(is_scheduling).map_or(0, |event| trace.time(event));
    clocks.iter_mut().for_each(|clock| clock.count_until(last.min(clock.life.end), &counted));
    let mut times: Vec<ThreadTime> = clocks.into_iter().map(|clock| clock.times).collect();
    times.sort_by_key(|it| (Reverse(it.running), it.unknown, it.thread));
    Ok(times)
}

/// For each tid, the clocks of the threads that had it, in time order.
type Owners<'a> = HashMap<&'a OsId, Vec<(Span, usize)>>;

fn clocks_of<'a>(trace: &'a Trace, scope: &Scope) -> (Vec<Clock>, Owners<'a>) {
    let mut holders: HashMap<&OsId, usize> = HashMap::default();
    trace.catalog().threads().for_each(|(_, thread)| *holders.entry(&thread.tid).or_default() += 1);
    let mut active: Vec<Option<Span>> = vec![None; trace.catalog().threads().len()];
    for (thread, &time) in trace.events().threads.iter().zip(&trace.events().times) {
        active[thread.index()].get_or_insert(Span::at(time)).end = time;
    }
    let process = &trace[scope.process];
    let process_life = Span::new(process.start.unwrap_or(0), process.end.unwrap_or(Nanos::MAX));
    let (mut clocks, mut by_tid) = (Vec::new(), Owners::default());
    for (id, thread) in trace.catalog().threads().filter(|(_, thread)| thread.process == scope.process) {
        // Every CPU's idle thread has tid 0, so that tid has no one state.
        if matches!(thread.tid, OsId::Unknown | OsId::Number(0)) {
            continue;
        }
        // A tid that was reused is surely this thread's only between this thread's own events.
        let life = if holders[&thread.tid] == 1 { Some(process_life) } else { active[id.index()] };
        let Some(life) = life else { continue };
        by_tid.entry(&thread.tid).or_default().push((life, clocks.len()));
        let times = ThreadTime { thread: id, running: 0, ready: 0, waiting: 0, unknown: scope.spans.total() };
        clocks.push(Clock { times, life, state: None, since: 0 });
    }
    by_tid.values_mut().for_each(|owners| owners.sort_unstable());
    (clocks, by_tid)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    Ready,
    Waiting,
}

#[derive(Clone, Copy)]
enum Step {
    In,
    Out(State),
    Wake,
}

struct Counted<'a> {
    scope: &'a SpanSet,
    gaps: SpanSet,
}

struct Clock {
    times: ThreadTime,
    life: Span,
    state: Option<State>,
    since: Nanos,
}

impl Clock {
    fn take(&mut self, step: Step, time: Nanos, counted: &Counted<'_>) {
        let was_running = self.state == Some(State::Running);
        let (fits, next) = match step {
            Step::In => (!was_running, State::Running),
            Step::Out(next) => (was_running, next),
            // Linux also wakes a thread that has not yet left its CPU.
            Step::Wake if was_running => return,
            Step::Wake => (true, State::Ready),
        };
        if fits {
            self.count_until(time, counted);
        }
        (self.state, self.since) = (Some(next), time);
    }

    /// Where events were lost, the state may have changed unseen.
    fn count_until(&mut self, time: Nanos, counted: &Counted<'_>) {
        let Some(state) = self.state.filter(|_| time > self.since) else { return };
        let until = counted.gaps.within(Span::new(self.since, time)).next().map_or(time, |gap| gap.start);
        let known = counted.scope.covered_until(until) - counted.scope.covered_until(self.since);
        self.times.unknown -= known;
        match state {
            State::Running => self.times.running += known,
            State::Ready => self.times.ready += known,
            State::Waiting => self.times.waiting += known,
        }
    }
}

/// For the scope's own process, the module with the most samples first.
pub(crate) fn top_modules(
    trace: &Trace,
    scope: &Scope,
    progress: &Progress,
) -> Result<Vec<ModuleSamples>, Cancelled> {
    let mut decoder = trace.decoder();
    let mut counts: HashMap<String, u64> = HashMap::default();
    for event in scope.spans.spans().iter().flat_map(|&span| trace.events_in(span)).map(EventId::new) {
        if trace[trace.kind_of(event)].role == Role::Sample && trace.process_of(event) == scope.process {
            progress.check()?;
            let module = decoder.sampled_module(event).unwrap_or_else(|| UNKNOWN_MODULE.to_owned());
            *counts.entry(module).or_default() += 1;
        }
    }
    let mut modules: Vec<_> =
        counts.into_iter().map(|(module, samples)| ModuleSamples { module, samples }).collect();
    modules.sort_unstable_by(|a, b| b.samples.cmp(&a.samples).then_with(|| a.module.cmp(&b.module)));
    Ok(modules)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::testing::TestTrace;
    use crate::trace::{ProcessId, Value};

    /// The thread that `TestTrace` gives to pid 8.
    const TID: u32 = 12;

    fn app() -> TestTrace {
        let mut test = TestTrace::default();
        test.process(8, "app.exe", None);
        test.instant(0, "origin");
        test
    }

    fn switch(from: u32, preempted: bool, to: u32) -> Scheduling {
        Scheduling::Switch { from: OsId::number(from), preempted, to: OsId::number(to) }
    }

    fn scope(start: Nanos, end: Nanos) -> Scope {
        Scope::new(ProcessId::new(0), [Span::new(start, end)].into_iter().collect())
    }

    fn times(test: TestTrace, scope: &Scope) -> Vec<[Nanos; 4]> {
        let times = thread_times(&test.build(), scope, &Progress::default()).unwrap();
        times.iter().map(|it| [it.running, it.ready, it.waiting, it.unknown]).collect()
    }

    fn busy_app() -> TestTrace {
        let mut test = app();
        test.scheduling(10, switch(0, true, TID)).scheduling(15, Scheduling::Wake(OsId::number(TID)));
        test.scheduling(20, switch(TID, true, 99)).scheduling(23, switch(99, false, TID));
        test.scheduling(30, switch(TID, false, 0)).scheduling(70, Scheduling::Wake(OsId::number(TID)));
        test.scheduling(72, switch(0, true, TID)).scheduling(90, switch(0, true, 99));
        test
    }

    #[test]
    fn states_are_known_from_the_first_switch_to_the_last() {
        assert_eq!(times(busy_app(), &scope(0, 100)), [[35, 5, 40, 20]]);
        assert_eq!(times(busy_app(), &scope(25, 71)), [[5, 1, 40, 0]]);
    }

    #[test]
    fn lost_events_end_what_is_known() {
        let mut test = busy_app();
        test.parts.gaps.push(Span::new(40, 50));
        assert_eq!(times(test, &scope(0, 100)), [[35, 5, 10, 50]]);
    }

    #[test]
    fn a_missing_switch_is_not_papered_over() {
        let mut test = app();
        test.scheduling(0, switch(0, true, TID)).scheduling(50, switch(0, true, TID));
        test.scheduling(60, switch(TID, false, 0)).scheduling(100, switch(TID, false, 0));
        assert_eq!(times(test, &scope(0, 100)), [[10, 0, 0, 90]]);
    }

    #[test]
    fn a_reused_tid_brings_no_time_from_its_next_owner() {
        let mut test = app();
        test.scheduling(0, switch(0, true, TID)).scheduling(10, switch(TID, false, 0));
        let other = test.process(16, "other.exe", None);
        test.on(other, TID).scheduling(50, switch(0, true, TID)).scheduling(100, switch(TID, false, 0));
        assert_eq!(times(test, &scope(0, 100)), [[10, 0, 0, 90]]);
    }

    #[test]
    fn wake_ups_alone_give_no_answer() {
        let mut test = app();
        test.scheduling(5, Scheduling::Wake(OsId::number(TID)));
        assert!(times(test, &scope(0, 5)).is_empty());
    }

    #[test]
    fn samples_count_by_module_within_the_scope_and_process() {
        let mut test = app();
        let sample = |test: &mut TestTrace, time, module: Option<&str>| {
            test.instant(time, "sample").with(|kind| kind.role = Role::Sample);
            module.map(|module| test.field("module", Value::Text(module)));
        };
        for (time, module) in [(1, Some("a.dll")), (5, Some("b.dll")), (6, None), (7, Some("b.dll"))] {
            sample(&mut test, time, module);
        }
        test.process(16, "other.exe", None);
        sample(&mut test, 8, Some("c.dll"));
        let modules = top_modules(&test.build(), &scope(5, 10), &Progress::default()).unwrap();
        let rows: Vec<_> = modules.iter().map(|it| (it.module.as_str(), it.samples)).collect();
        assert_eq!(rows, [("b.dll", 2), (UNKNOWN_MODULE, 1)]);
    }
}
