//! Processes and threads: what the kernel and the process tree say of them, and their catalog rows.

use foldhash::HashMap;

use super::clocks::Moment;
use super::texts::{Text, Texts};
use super::tracks::{ProcessFacts, ThreadFacts};
use super::wire::Reader;
use crate::trace::{Catalog, OsId, Process, ProcessId, Thread, ThreadId};

const IDLE: i64 = 0;

#[derive(Clone, Copy, Default)]
struct Task {
    pid: Option<i64>,
    /// A thread of the same process.
    creator: Option<i64>,
    name: Text,
}

/// What the scan learns outside of track descriptors.
#[derive(Default)]
pub(super) struct Tasks {
    processes: Vec<ProcessFacts>,
    old_threads: Vec<ThreadFacts>,
    by_tid: HashMap<i64, Task>,
}

impl Tasks {
    /// Takes in a `ProcessTree`.
    pub(super) fn add_tree(&mut self, tree: Reader<'_>, texts: &mut Texts) {
        for process in tree.messages(1) {
            let Some(pid) = process.int(1) else { continue };
            let started = ProcessFacts::started_by(process.strings(3), texts);
            self.processes.push(ProcessFacts { pid: Some(pid), parent: process.int(2), ..started });
            self.set_process(pid, pid);
        }
        for thread in tree.messages(2) {
            let Some(tid) = thread.int(1) else { continue };
            self.name_thread(tid, texts.add(thread.bytes(2).unwrap_or_default()));
            thread.int(3).into_iter().for_each(|pid| self.set_process(tid, pid));
        }
    }

    pub(super) fn add_old_process(&mut self, descriptor: Reader<'_>, texts: &mut Texts) {
        self.processes.push(ProcessFacts::parse(descriptor, texts));
    }

    pub(super) fn add_old_thread(&mut self, thread: ThreadFacts) {
        self.old_threads.push(thread);
    }

    #[inline]
    pub(super) fn name_thread(&mut self, tid: i64, name: Text) {
        let task = self.by_tid.entry(tid).or_default();
        task.name = name.or(task.name);
    }

    pub(super) fn set_process(&mut self, tid: i64, pid: i64) {
        if pid != IDLE {
            self.by_tid.entry(tid).or_default().pid = Some(pid);
        }
    }

    /// Counts only while nothing better is known.
    #[inline]
    pub(super) fn guess_process(&mut self, tid: i64, pid: i64) {
        self.by_tid.entry(tid).or_default().pid.get_or_insert(pid);
    }

    pub(super) fn forked(&mut self, pid: i64, start: Moment) {
        self.set_process(pid, pid);
        self.processes.push(ProcessFacts { pid: Some(pid), start: Some(start), ..ProcessFacts::default() });
    }

    pub(super) fn cloned(&mut self, tid: i64, creator: i64) {
        self.by_tid.entry(tid).or_default().creator = Some(creator);
    }

    fn task(&self, tid: i64) -> Task {
        self.by_tid.get(&tid).copied().unwrap_or_default()
    }
}

/// Finds or adds the catalog's processes and threads.
pub(super) struct Identities<'a> {
    pub(super) catalog: &'a mut Catalog,
    texts: &'a Texts,
    tasks: &'a Tasks,
    /// The first process of each pid.
    pub(super) by_pid: HashMap<Option<i64>, ProcessId>,
    /// The name and start that a track gave to each of those.
    described: HashMap<ProcessId, (Text, Option<Moment>)>,
    threads: HashMap<(ProcessId, Option<i64>), ThreadId>,
    pub(super) starts: Vec<(ProcessId, Moment)>,
}

impl<'a> Identities<'a> {
    pub(super) fn new(catalog: &'a mut Catalog, texts: &'a Texts, tasks: &'a Tasks) -> Self {
        let (by_pid, described, threads, starts) = Default::default();
        let mut identities = Self { catalog, texts, tasks, by_pid, described, threads, starts };
        for facts in &tasks.processes {
            let process = identities.process(facts.pid);
            identities.describe(process, facts);
        }
        for thread in &tasks.old_threads {
            identities.described_thread(thread, None);
        }
        identities
    }

    pub(super) fn process(&mut self, pid: Option<i64>) -> ProcessId {
        *self.by_pid.entry(pid).or_insert_with(|| {
            let name = pid.map_or(Text::EMPTY, |pid| self.tasks.task(pid).name);
            self.catalog.add_process(Process { name: owned(self.texts, name), ..Process::new(os_id(pid)) })
        })
    }

    /// A second track for a pid is a second process if it has another name or start.
    pub(super) fn described_process(&mut self, facts: &ProcessFacts) -> ProcessId {
        let mut process = self.process(facts.pid);
        if *self.described.entry(process).or_insert((facts.name, facts.start)) != (facts.name, facts.start) {
            process = self.catalog.add_process(Process::new(os_id(facts.pid)));
        }
        self.describe(process, facts);
        process
    }

    /// Returns its process, which is `parent` if that has the right pid.
    pub(super) fn described_thread(&mut self, facts: &ThreadFacts, parent: Option<ProcessId>) -> ProcessId {
        let pid = facts.pid.map(i64::from);
        let parent = parent.filter(|&parent| pid.is_none() || self.catalog[parent].pid == os_id(pid));
        let process = parent.unwrap_or_else(|| self.process(pid));
        let thread = self.thread(process, facts.tid);
        let thread = &mut self.catalog[thread];
        thread.name = owned(self.texts, facts.name).or(thread.name.take());
        thread.sort_index = facts.sort_index;
        process
    }

    pub(super) fn thread(&mut self, process: ProcessId, tid: Option<i64>) -> ThreadId {
        *self.threads.entry((process, tid)).or_insert_with(|| {
            let name = tid.and_then(|tid| owned(self.texts, self.tasks.task(tid).name));
            self.catalog.add_thread(Thread { name, ..Thread::new(process, os_id(tid)) })
        })
    }

    /// The kernel gives only a tid.
    pub(super) fn kernel_thread(&mut self, tid: Option<i64>) -> ThreadId {
        let task = tid.map(|tid| self.tasks.task(tid)).unwrap_or_default();
        let pid = task.pid.or_else(|| self.tasks.task(task.creator?).pid);
        let process = self.process(if tid == Some(IDLE) { tid } else { pid });
        let thread = self.thread(process, tid);
        // Each CPU has an idle thread of its own name, and all have this one tid.
        if tid == Some(IDLE) {
            self.catalog[process].name = Some("swapper".to_owned());
            self.catalog[thread].name = Some("swapper".to_owned());
        }
        thread
    }

    fn describe(&mut self, id: ProcessId, facts: &ProcessFacts) {
        let process = &mut self.catalog[id];
        process.name = owned(self.texts, facts.name).or(process.name.take());
        process.command_line = owned(self.texts, facts.command_line).or(process.command_line.take());
        process.tag = owned(self.texts, facts.labels).or(process.tag.take());
        process.sort_index = facts.sort_index;
        if facts.parent.is_some() {
            process.parent = os_id(facts.parent);
        }
        self.starts.extend(facts.start.map(|start| (id, start)));
    }
}

fn os_id(id: Option<i64>) -> OsId {
    id.map_or(OsId::Unknown, OsId::number)
}

fn owned(texts: &Texts, text: Text) -> Option<String> {
    (text != Text::EMPTY).then(|| texts[text].to_owned())
}
