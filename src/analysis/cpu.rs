//! What a process's threads were doing: running, ready or waiting by context switches, and in which
//! module by CPU samples.
//!
//! A state counts only from an event that shows it, and only if the thread's next event fits it.
//! All other time is unknown.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::shares::Scope;
use crate::support::parallel;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{EventId, Nanos, OsId, ProcessId, Role, Scheduling, Span, SpanSet, ThreadId, Trace};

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

/// For each scope's own process, the busiest thread first. Empty if the trace has no context switches.
pub(crate) fn thread_times(
    trace: &Trace,
    scopes: &[Scope],
    progress: &Progress,
) -> Result<Vec<Vec<ThreadTime>>, Cancelled> {
    let mut tables = vec![Vec::new(); scopes.len()];
    if !has_switches(trace) {
        return Ok(tables);
    }
    let is_scheduling = |event: &EventId| trace[trace.kind_of(*event)].role == Role::Scheduling;
    let (mut clocks, by_tid) = clocks_of(trace, scopes);
    let clocks_at = |tid: &OsId, time: Nanos| {
        let owners = by_tid.get(tid)?;
        let started = owners.partition_point(|(life, _)| life.start <= time);
        owners[..started].last().filter(|(life, _)| life.contains(time)).map(|(_, clocks)| clocks.clone())
    };
    let gaps: SpanSet = trace.gaps().iter().copied().collect();
    progress.start("reading context switches", trace.len() as u64);
    parallel::in_order(
        parallel::pieces(0..trace.len(), EVENTS_A_PIECE),
        || trace.decoder(),
        |decoder, piece| {
            let mut steps = Vec::new();
            for event in piece.clone().map(EventId::new).filter(is_scheduling) {
                let time = trace.time(event);
                let mut add = |tid, step| {
                    steps.extend(clocks_at(&tid, time).into_iter().flatten().map(|it| (it, time, step)))
                };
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
            steps.into_iter().for_each(|(clock, time, step)| clocks[clock].take(step, time, &gaps));
            progress.advance(events as u64)
        },
    )?;
    // Other events may have been recorded for longer than the scheduler's.
    let last = (0..trace.len()).map(EventId::new).rfind(is_scheduling).map_or(0, |event| trace.time(event));
    clocks.iter_mut().for_each(|clock| clock.count_until(last.min(clock.life.end), &gaps));
    clocks.iter().for_each(|clock| tables[clock.scope].push(clock.times));
    tables.iter_mut().for_each(|times| times.sort_by_key(|it| (Reverse(it.running), it.unknown, it.thread)));
    Ok(tables)
}

/// For each tid, the threads that had it in time order, each with its clocks: one a scope.
type Owners<'a> = HashMap<&'a OsId, Vec<(Span, Range<usize>)>>;

/// The indexes of each process's scopes.
fn by_process(scopes: &[Scope]) -> HashMap<ProcessId, Vec<usize>> {
    let mut indexes: HashMap<ProcessId, Vec<usize>> = HashMap::default();
    scopes.iter().enumerate().for_each(|(at, scope)| indexes.entry(scope.process).or_default().push(at));
    indexes
}

fn clocks_of<'a>(trace: &'a Trace, scopes: &'a [Scope]) -> (Vec<Clock<'a>>, Owners<'a>) {
    let mut holders: HashMap<&OsId, usize> = HashMap::default();
    trace.catalog().threads().for_each(|(_, thread)| *holders.entry(&thread.tid).or_default() += 1);
    let mut active: Vec<Option<Span>> = vec![None; trace.catalog().threads().len()];
    for (thread, &time) in trace.events().threads.iter().zip(&trace.events().times) {
        active[thread.index()].get_or_insert(Span::at(time)).end = time;
    }
    let (scopes_of, mut clocks, mut by_tid) = (by_process(scopes), Vec::new(), Owners::default());
    for (id, thread) in trace.catalog().threads() {
        let Some(own_scopes) = scopes_of.get(&thread.process) else { continue };
        let process = &trace[thread.process];
        let process_life = Span::new(process.start.unwrap_or(0), process.end.unwrap_or(Nanos::MAX));
        // Every CPU's idle thread has tid 0, so that tid has no one state.
        if matches!(thread.tid, OsId::Unknown | OsId::Number(0)) {
            continue;
        }
        // A tid that was reused is surely this thread's only between this thread's own events.
        let life = if holders[&thread.tid] == 1 { Some(process_life) } else { active[id.index()] };
        let Some(life) = life else { continue };
        by_tid.entry(&thread.tid).or_default().push((life, clocks.len()..clocks.len() + own_scopes.len()));
        for &scope in own_scopes {
            let counted = &*scopes[scope].spans;
            let times = ThreadTime { thread: id, running: 0, ready: 0, waiting: 0, unknown: counted.total() };
            clocks.push(Clock { scope, counted, times, life, state: None, since: 0 });
        }
    }
    by_tid.values_mut().for_each(|owners| owners.sort_by_key(|&(life, _)| life));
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

struct Clock<'a> {
    scope: usize,
    /// That scope's time.
    counted: &'a SpanSet,
    times: ThreadTime,
    life: Span,
    state: Option<State>,
    since: Nanos,
}

impl Clock<'_> {
    fn take(&mut self, step: Step, time: Nanos, gaps: &SpanSet) {
        let was_running = self.state == Some(State::Running);
        let (fits, next) = match step {
            Step::In => (!was_running, State::Running),
            Step::Out(next) => (was_running, next),
            // Linux also wakes a thread that has not yet left its CPU.
            Step::Wake if was_running => return,
            Step::Wake => (true, State::Ready),
        };
        if fits {
            self.count_until(time, gaps);
        }
        (self.state, self.since) = (Some(next), time);
    }

    /// Where events were lost, the state may have changed unseen.
    fn count_until(&mut self, time: Nanos, gaps: &SpanSet) {
        let Some(state) = self.state.filter(|_| time > self.since) else { return };
        let until = gaps.within(Span::new(self.since, time)).next().map_or(time, |gap| gap.start);
        let known = self.counted.covered_until(until) - self.counted.covered_until(self.since);
        self.times.unknown -= known;
        match state {
            State::Running => self.times.running += known,
            State::Ready => self.times.ready += known,
            State::Waiting => self.times.waiting += known,
        }
    }
}

/// For each scope's own process, the module with the most samples first.
pub(crate) fn top_modules(
    trace: &Trace,
    scopes: &[Scope],
    progress: &Progress,
) -> Result<Vec<Vec<ModuleSamples>>, Cancelled> {
    let (scopes_of, mut decoder) = (by_process(scopes), trace.decoder());
    let mut counts: Vec<HashMap<String, u64>> = vec![HashMap::default(); scopes.len()];
    let all_time: SpanSet = scopes.iter().flat_map(|scope| scope.spans.spans()).copied().collect();
    let events = all_time.spans().iter().flat_map(|&span| trace.events_in(span)).map(EventId::new);
    for event in events.filter(|&event| trace[trace.kind_of(event)].role == Role::Sample) {
        progress.check()?;
        let own_scopes = scopes_of.get(&trace.process_of(event)).into_iter().flatten();
        for &scope in own_scopes.filter(|&&scope| scopes[scope].spans.contains(trace.time(event))) {
            let module = decoder.sampled_module(event).unwrap_or_else(|| UNKNOWN_MODULE.to_owned());
            *counts[scope].entry(module).or_default() += 1;
        }
    }
    let sorted = |counts: HashMap<String, u64>| {
        let mut modules: Vec<_> =
            counts.into_iter().map(|(module, samples)| ModuleSamples { module, samples }).collect();
        modules.sort_unstable_by(|a, b| b.samples.cmp(&a.samples).then_with(|| a.module.cmp(&b.module)));
        modules
    };
    Ok(counts.into_iter().map(sorted).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Value;
    use crate::trace::testing::TestTrace;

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
        let times =
            thread_times(&test.build(), std::slice::from_ref(scope), &Progress::default()).unwrap().concat();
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
    fn one_pass_serves_every_scope() {
        let scopes = [scope(0, 100), scope(25, 71)];
        let tables = thread_times(&busy_app().build(), &scopes, &Progress::default()).unwrap();
        assert_eq!(tables.concat().iter().map(|it| it.running).collect::<Vec<_>>(), [35, 5]);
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
        let modules = top_modules(&test.build(), &[scope(5, 10)], &Progress::default()).unwrap().concat();
        let rows: Vec<_> = modules.iter().map(|it| (it.module.as_str(), it.samples)).collect();
        assert_eq!(rows, [("b.dll", 2), (UNKNOWN_MODULE, 1)]);
    }
}
