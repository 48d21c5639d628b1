//! The schedule as Linux's `sched_switch` and `sched_waking`, from which Perfetto makes its CPU rows and
//! thread states, whatever format it came from.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::excerpt::Excerpt;
use super::perfetto_packet::{self as packet, add_packet};
use super::rows::Rows;
use crate::support::protobuf::Message;
use crate::trace::{Nanos, OsId, Role, Span, ThreadId, ThreadRun, ThreadState, Trace, Waker};

const EVENTS_PER_BUNDLE: usize = 4096;
const IDLE: i64 = 0;
const DEFAULT_PRIORITY: i64 = 120;
const IN_HARD_INTERRUPT: u64 = 0x08;

// The field numbers of Perfetto's messages.
mod bundle {
    pub(super) const CPU: u32 = 1;
    pub(super) const EVENT: u32 = 2;
}
mod event {
    pub(super) const TIMESTAMP: u32 = 1;
    pub(super) const PID: u32 = 2;
    pub(super) const SCHED_SWITCH: u32 = 4;
    pub(super) const COMMON_FLAGS: u32 = 5;
    pub(super) const SCHED_WAKING: u32 = 20;
}
/// In both events a thread is three fields in a row: its name, tid and priority.
mod sched {
    pub(super) const FIRST_THREAD: u32 = 1;
    pub(super) const PREV_STATE: u32 = 4;
    pub(super) const NEXT_THREAD: u32 = 5;
}

enum Event {
    Waking {
        thread: ThreadId,
        waker: Waker,
    },
    /// `None` is the idle thread.
    Switch {
        prev: Option<ThreadId>,
        prev_state: i64,
        next: Option<ThreadId>,
    },
}

/// A filtered export has the states of its own threads, between its first and last scheduler event.
pub(super) fn write(excerpt: &Excerpt<'_>, out: &mut dyn Write) -> io::Result<()> {
    let trace = excerpt.trace;
    let scheduled =
        excerpt.chosen.iter().filter(|&event| trace[trace.kind_of(event)].role == Role::Scheduling);
    let Some(mut window) = scheduled.map(|event| Span::at(trace.time(event))).reduce(Span::hull) else {
        return Ok(());
    };
    let mut is_kept = vec![excerpt.chosen.len() == trace.len(); trace.catalog().threads().len()];
    if excerpt.chosen.len() == trace.len() {
        window = trace.span();
    }
    for thread in excerpt.processes().flat_map(|(_, threads)| threads) {
        is_kept[thread.index()] = true;
    }
    let mut message = Message::default();
    for (cpu, events) in events_by_cpu(trace, window, &|thread| is_kept[thread.index()]) {
        for events in events.chunks(EVENTS_PER_BUNDLE) {
            message.clear();
            add_packet(&mut message, |packet| {
                packet.message(packet::FTRACE_EVENTS, |bundle| {
                    bundle.uint(bundle::CPU, cpu.into());
                    for (time, event) in events {
                        bundle.message(bundle::EVENT, |out| {
                            encode(trace, event, out.int(event::TIMESTAMP, *time))
                        });
                    }
                });
            });
            out.write_all(message.as_bytes())?;
        }
    }
    Ok(())
}

fn events_by_cpu(
    trace: &Trace,
    window: Span,
    is_kept: &dyn Fn(ThreadId) -> bool,
) -> BTreeMap<u32, Vec<(Nanos, Event)>> {
    let schedule = trace.schedule();
    let (mut runs_by_cpu, mut without_cpu) = (BTreeMap::<u32, Vec<ThreadRun>>::new(), Vec::new());
    // The CPUs of a later part, and then made-up ones for runs that name none, follow those before.
    let mut free = 0;
    for cpu in schedule.cpus() {
        let number = u32::from(cpu.number).max(free);
        runs_by_cpu.insert(number, schedule.runs_on(cpu, window).filter(|run| is_kept(run.thread)).collect());
        free = number + 1;
    }
    let mut events: BTreeMap<u32, Vec<(Nanos, Event)>> = BTreeMap::new();
    for (thread, _) in trace.catalog().threads().filter(|&(thread, _)| is_kept(thread)) {
        for run in schedule.runs(thread, Span::new(window.start, window.end.saturating_add(1))) {
            match run.state {
                ThreadState::Running(None) if run.span.duration() > 0 => without_cpu.push(run),
                ThreadState::Ready(Some(waker)) if window.contains(run.span.start) => {
                    let cpu = match schedule
                        .previous(run)
                        .and_then(|wait| schedule.waker_of(wait))
                        .map(|it| it.state)
                    {
                        Some(ThreadState::Running(Some(cpu))) => cpu.into(),
                        _ => 0,
                    };
                    events.entry(cpu).or_default().push((run.span.start, Event::Waking { thread, waker }));
                }
                _ => {}
            }
        }
    }
    without_cpu.sort_by_key(|run| run.span.start);
    let mut rows = Rows::default();
    for run in without_cpu {
        runs_by_cpu.entry(free + rows.place(run.span)).or_default().push(run);
    }
    for (cpu, runs) in runs_by_cpu {
        add_switches(trace, &runs, window, events.entry(cpu).or_default());
    }
    events.values_mut().for_each(|events| events.sort_by_key(|&(time, _)| time));
    events
}

fn add_switches(trace: &Trace, runs: &[ThreadRun], window: Span, events: &mut Vec<(Nanos, Event)>) {
    let mut is_idle = true;
    for (at, run) in runs.iter().enumerate() {
        if is_idle {
            let switch = Event::Switch { prev: None, prev_state: 0, next: Some(run.thread) };
            events.push((run.span.start.max(window.start), switch));
        }
        let next = runs.get(at + 1).filter(|next| next.span.start <= run.span.end);
        let end = next.map_or(run.span.end, |next| next.span.start).clamp(window.start, window.end);
        let mut later = std::iter::successors(Some(*run), |&run| trace.schedule().next(run)).skip(1);
        let after =
            later.find(|it| it.span.duration() > 0 || it.woken_by.is_some()).filter(|_| end == run.span.end);
        let (prev, next) = (Some(run.thread), next.map(|next| next.thread));
        events.push((end, Event::Switch { prev, prev_state: prev_state(trace, after), next }));
        is_idle = next.is_none();
    }
}

/// Linux's bits for the state that follows a run.
fn prev_state(trace: &Trace, after: Option<ThreadRun>) -> i64 {
    const UNINTERRUPTIBLE: [&str; 3] = ["uninterruptible", "disk ", "hard fault"];
    match after.map(|run| run.state) {
        Some(ThreadState::Running(_) | ThreadState::Ready(_)) => 0,
        Some(ThreadState::Waiting(reason)) => {
            if UNINTERRUPTIBLE.iter().any(|start| trace.schedule()[reason].starts_with(start)) {
                2
            } else {
                1
            }
        }
        Some(ThreadState::Exited) => 0x10,
        // Linux has no state for this. "Parked" is at least not taken for a wait.
        Some(ThreadState::Unknown) | None => 0x40,
    }
}

fn encode(trace: &Trace, event: &Event, out: &mut Message) {
    let tid = |thread: Option<ThreadId>| match thread.map(|thread| &trace[thread].tid) {
        Some(&OsId::Number(tid)) => i64::from(tid as i32 & i32::MAX),
        _ => IDLE,
    };
    let describe = |out: &mut Message, first: u32, thread: Option<ThreadId>| {
        let name = thread.map_or("swapper", |thread| trace[thread].name.as_deref().unwrap_or_default());
        out.string(first, name).int(first + 1, tid(thread)).int(first + 2, DEFAULT_PRIORITY);
    };
    match *event {
        Event::Waking { thread, waker } => {
            match waker {
                Waker::Thread(waker) => out.int(event::PID, tid(Some(waker))),
                Waker::Interrupt => out.int(event::PID, IDLE).uint(event::COMMON_FLAGS, IN_HARD_INTERRUPT),
                Waker::Unknown => out.int(event::PID, IDLE),
            };
            out.message(event::SCHED_WAKING, |out| describe(out, sched::FIRST_THREAD, Some(thread)));
        }
        Event::Switch { prev, prev_state, next } => {
            out.int(event::PID, tid(prev)).message(event::SCHED_SWITCH, |out| {
                describe(out, sched::FIRST_THREAD, prev);
                describe(out.int(sched::PREV_STATE, prev_state), sched::NEXT_THREAD, next);
            });
        }
    }
}
