//! What the kernel, the process tree and descriptors say of processes and threads. Packets are not in
//! time order and their clocks are not linked until the end, so all is kept until then.

use foldhash::HashMap;

use super::strings::{StringId, Strings};
use super::tracks::{ProcessFacts, ThreadFacts};
use super::wire::Reader;
use crate::import::{Child, ClockSync, Moment, TaskTracker};
use crate::trace::{Nanos, OsId, ProcessId};

/// Each CPU has an idle thread of its own name, and all have this one tid.
const IDLE: i64 = 0;
/// A process tree has the time at which its scan began, and may list what was forked during it.
const SCAN_LENGTH: Nanos = 1_000_000_000;

/// When a description was written.
#[derive(Clone, Copy)]
pub(super) enum When {
    At(Moment),
    /// It has no time of its own, and follows an event of this time in the file.
    After(Option<Moment>),
}

impl Default for When {
    fn default() -> Self {
        Self::After(None)
    }
}

/// What a kernel event says of a thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TaskEvent {
    Named(StringId),
    Forked,
    Cloned {
        creator: i64,
    },
    Exited {
        pid: Option<i64>,
    },
    /// Counts only while nothing better is known.
    LikelyOf {
        pid: i64,
    },
}

/// What the scan learns outside of track descriptors.
#[derive(Default)]
pub(super) struct Tasks {
    processes: Vec<(When, ProcessFacts)>,
    old_threads: Vec<(When, ThreadFacts)>,
    /// A tid, its pid and its name, as process trees list them.
    listed: Vec<(When, i64, Option<i64>, StringId)>,
    events: Vec<(Moment, i64, TaskEvent)>,
    /// For each tid, where in `events` its latest name and its latest likely pid are.
    repeatable: HashMap<i64, [Option<u32>; 2]>,
}

impl Tasks {
    /// Takes in a `ProcessTree`.
    pub(super) fn add_tree(&mut self, tree: Reader<'_>, when: When, strings: &mut Strings) {
        for process in tree.messages(1) {
            let Some(pid) = process.int(1) else { continue };
            let started = ProcessFacts::started_by(process.strings(3), strings);
            self.processes.push((when, ProcessFacts { pid: Some(pid), parent: process.int(2), ..started }));
            self.listed.push((when, pid, Some(pid), StringId::EMPTY));
        }
        for thread in tree.messages(2) {
            let name = strings.add(thread.bytes(2).unwrap_or_default());
            self.listed.extend(thread.int(1).map(|tid| (when, tid, thread.int(3), name)));
        }
    }

    pub(super) fn add_old_process(&mut self, descriptor: Reader<'_>, when: When, strings: &mut Strings) {
        self.processes.push((when, ProcessFacts::parse(descriptor, strings)));
    }

    pub(super) fn add_old_thread(&mut self, thread: ThreadFacts, when: When) {
        self.old_threads.push((when, thread));
    }

    pub(super) fn add(&mut self, moment: Moment, tid: i64, event: TaskEvent) {
        if tid != IDLE {
            self.events.push((moment, tid, event));
        }
    }

    /// For what nearly every event says again: a repeat only moves the earlier one to its own time.
    #[inline]
    pub(super) fn add_repeated(&mut self, moment: Moment, tid: i64, event: TaskEvent) {
        if tid == IDLE {
            return;
        }
        let latest =
            &mut self.repeatable.entry(tid).or_default()[usize::from(matches!(event, TaskEvent::Named(_)))];
        match latest.map(|at| &mut self.events[at as usize]).filter(|(_, _, known)| *known == event) {
            Some((known, ..)) => known.time = known.time.max(moment.time),
            None => {
                *latest = Some(self.events.len() as u32);
                self.events.push((moment, tid, event));
            }
        }
    }
}

/// Passes descriptions on to the tracker.
pub(super) struct Describer<'a> {
    pub(super) tracker: &'a mut TaskTracker,
    strings: &'a Strings,
    clocks: &'a ClockSync,
    /// The name and start that a track gave to each process.
    described: HashMap<ProcessId, (StringId, Option<Moment>)>,
}

impl<'a> Describer<'a> {
    pub(super) fn new(
        tracker: &'a mut TaskTracker,
        strings: &'a Strings,
        clocks: &'a ClockSync,
        tasks: Tasks,
    ) -> Self {
        let mut describer = Self { tracker, strings, clocks, described: HashMap::default() };
        let mut events: Vec<_> =
            tasks.events.into_iter().map(|it| (clocks.trace_time(it.0), it.1, it.2)).collect();
        events.sort_by_key(|&(time, ..)| time);
        for (time, tid, event) in events {
            describer.apply(time, &OsId::number(tid), event);
        }
        for (when, tid, pid, name) in tasks.listed.into_iter().filter(|&(_, tid, ..)| tid != IDLE) {
            let time = describer.time(when, Some(tid));
            let life = describer.tracker.life_at(&OsId::number(tid), time);
            life.set_name(time, &strings[name]);
            if let Some(pid) = pid.filter(|&pid| pid != IDLE) {
                life.pid = OsId::number(pid);
            }
        }
        for (when, facts) in &tasks.processes {
            let process = describer.process(facts.pid, *when);
            describer.describe(process, facts);
        }
        for (when, thread) in &tasks.old_threads {
            describer.described_thread(thread, *when, None);
        }
        describer
    }

    /// A second track for a pid is a second process if it has another name or start.
    pub(super) fn described_process(&mut self, facts: &ProcessFacts, when: When) -> ProcessId {
        let mut process = self.process(facts.pid, when);
        if *self.described.entry(process).or_insert((facts.name, facts.start)) != (facts.name, facts.start) {
            process = self.tracker.add_process(os_id(facts.pid));
        }
        self.describe(process, facts);
        process
    }

    /// Returns its process, which is `parent` if that has the right pid.
    pub(super) fn described_thread(
        &mut self,
        facts: &ThreadFacts,
        when: When,
        parent: Option<ProcessId>,
    ) -> ProcessId {
        let pid = facts.pid.map(i64::from);
        let parent = parent.filter(|&parent| pid.is_none() || self.tracker[parent].pid == os_id(pid));
        let process = parent.unwrap_or_else(|| self.process(pid, when));
        let (tid, time) = (os_id(facts.tid), self.time(when, facts.tid));
        // Without a process tree, only this says whose thread the kernel's events are of.
        if self.tracker.find_life(&tid, time).is_some() {
            self.tracker.life_at(&tid, time).guess_pid(os_id(pid));
        }
        let thread = self.tracker.thread_in(process, &tid, time);
        let thread = &mut self.tracker[thread];
        thread.name = owned(self.strings, facts.name).or(thread.name.take());
        thread.sort_index = facts.sort_index;
        process
    }

    fn apply(&mut self, time: Nanos, tid: &OsId, event: TaskEvent) {
        let tracker = &mut *self.tracker;
        match event {
            TaskEvent::Named(name) => tracker.life_at(tid, time).set_name(time, &self.strings[name]),
            TaskEvent::Forked => _ = tracker.fork(tid, time, Child::Process { parent: OsId::Unknown }),
            TaskEvent::Cloned { creator } => {
                _ = tracker.fork(tid, time, Child::Sibling { creator: OsId::number(creator) })
            }
            TaskEvent::LikelyOf { pid } => tracker.life_at(tid, time).guess_pid(OsId::number(pid)),
            TaskEvent::Exited { pid } => {
                if let Some(pid) = pid.filter(|&pid| pid != IDLE) {
                    tracker.life_at(tid, time).pid = OsId::number(pid);
                }
                tracker.exit(&OsId::Unknown, tid, time);
            }
        }
    }

    /// A time at which `tid` was the thread, or the main thread, that a description means.
    fn time(&self, when: When, tid: Option<i64>) -> Nanos {
        let (time, slack) = match when {
            When::At(moment) => (self.clocks.trace_time(moment), SCAN_LENGTH),
            When::After(moment) => (moment.map_or(Nanos::MIN, |it| self.clocks.trace_time(it)), Nanos::MAX),
        };
        let tid = os_id(tid);
        let first_start =
            self.tracker.next_start(&tid, time).filter(|_| self.tracker.find_life(&tid, time).is_none());
        first_start.filter(|start| start.saturating_sub(time) <= slack).unwrap_or(time)
    }

    fn process(&mut self, pid: Option<i64>, when: When) -> ProcessId {
        self.tracker.process_at(&os_id(pid), self.time(when, pid))
    }

    fn describe(&mut self, id: ProcessId, facts: &ProcessFacts) {
        let process = &mut self.tracker[id];
        process.name = owned(self.strings, facts.name).or(process.name.take());
        process.command_line = owned(self.strings, facts.command_line).or(process.command_line.take());
        process.tag = owned(self.strings, facts.labels).or(process.tag.take());
        process.sort_index = facts.sort_index;
        process.start = facts.start.map(|start| self.clocks.trace_time(start)).or(process.start);
        if facts.parent.is_some() {
            process.parent = os_id(facts.parent);
        }
    }
}

pub(super) fn os_id(id: Option<i64>) -> OsId {
    id.map_or(OsId::Unknown, OsId::number)
}

fn owned(strings: &Strings, text: StringId) -> Option<String> {
    (text != StringId::EMPTY).then(|| strings[text].to_owned())
}
