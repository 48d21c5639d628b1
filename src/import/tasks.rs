//! Works out which process and thread wrote each event, although an OS reuses both ids.
//!
//! An instance lasts from its start, or from before the trace, until its id starts again. A format
//! tells of starts in time order, and of everything before any event gets its thread, since a thread's
//! name or process can come long after its events.

use std::ops::{Index, IndexMut};

use foldhash::{HashMap, HashSet};

use crate::trace::{Catalog, Nanos, OsId, Process, ProcessId, Thread, ThreadId};

/// How many times the search for a thread's process goes on to the thread that created it.
const MAX_CREATORS: usize = 8;

/// Who wrote an event, as far as its record tells.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Writer {
    /// Whoever holds these ids at the time. An unknown pid is that of the thread.
    Ids {
        pid: OsId,
        tid: OsId,
    },
    /// For a format that tells processes apart by more than pid and time.
    InProcess {
        process: ProcessId,
        tid: OsId,
    },
    Thread(ThreadId),
}

/// What is known of one holder of a tid.
pub(crate) struct ThreadLife {
    since: Nanos,
    /// A time at which it surely lived.
    seen_at: Nanos,
    pub(crate) pid: OsId,
    /// The tid of a thread in the same process.
    pub(super) creator: OsId,
    pub(crate) end: Option<Nanos>,
    name: Option<(Nanos, String)>,
}

impl ThreadLife {
    fn new(since: Nanos, seen_at: Nanos) -> Self {
        Self { since, seen_at, pid: OsId::Unknown, creator: OsId::Unknown, end: None, name: None }
    }

    /// The latest name wins, in whatever order they are given.
    pub(crate) fn set_name(&mut self, time: Nanos, name: &str) {
        if !name.is_empty() && self.name.as_ref().is_none_or(|&(named_at, _)| named_at <= time) {
            self.name = Some((time, name.to_owned()));
        }
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.name.as_ref().map(|(_, name)| name.as_str())
    }

    /// Counts only while nothing better is known.
    pub(crate) fn guess_pid(&mut self, pid: OsId) {
        if self.pid == OsId::Unknown {
            self.pid = pid;
        }
    }
}

#[derive(Default)]
pub(crate) struct TaskTracker {
    pub(super) processes: Vec<Process>,
    threads: Vec<Thread>,
    /// The successive holders of each id, with the time from which each holds it.
    pids: HashMap<OsId, Vec<(Nanos, ProcessId)>>,
    tids: HashMap<OsId, Vec<ThreadLife>>,
    /// By process, tid, and the start of that tid's life: containers give one tid to several processes.
    thread_ids: HashMap<(ProcessId, OsId, Nanos), ThreadId>,
    /// When a thread got the name that it has, if a later name of its life may replace it.
    named_at: HashMap<ThreadId, Nanos>,
    /// The pid that writers give with each tid; unknown if they give several.
    sole_pids: HashMap<OsId, OsId>,
}

/// How many of `holders` have begun by `time`, and when the next does.
fn begun<T>(holders: &[T], since: impl Fn(&T) -> Nanos, time: Nanos) -> (usize, Nanos) {
    let count = holders.partition_point(|holder| since(holder) <= time);
    (count, holders.get(count).map_or(Nanos::MAX, since))
}

impl TaskTracker {
    pub(crate) fn find_process(&self, pid: &OsId, time: Nanos) -> Option<ProcessId> {
        let holders = self.pids.get(pid)?;
        Some(holders[begun(holders, |it| it.0, time).0.checked_sub(1)?].1)
    }

    /// One that was not seen starting is older than the trace.
    pub(crate) fn process_at(&mut self, pid: &OsId, time: Nanos) -> ProcessId {
        self.find_process(pid, time).unwrap_or_else(|| self.replace_process(pid, Nanos::MIN))
    }

    pub(crate) fn start_process(&mut self, pid: &OsId, time: Nanos) -> ProcessId {
        let process = self.replace_process(pid, time);
        self[process].start = Some(time);
        process
    }

    /// From `time` on the pid is another process's, whose start was not seen.
    pub(crate) fn replace_process(&mut self, pid: &OsId, time: Nanos) -> ProcessId {
        let process = self.add_process(pid.clone());
        let holders = self.pids.entry(pid.clone()).or_default();
        holders.insert(begun(holders, |it| it.0, time).0, (time, process));
        process
    }

    /// A process that only `Writer::InProcess` reaches.
    pub(crate) fn add_process(&mut self, pid: OsId) -> ProcessId {
        self.processes.push(Process::new(pid));
        ProcessId::new(self.processes.len() - 1)
    }

    /// The process of what belongs to none, or to none that is known.
    pub(crate) fn unknown_process(&mut self) -> ProcessId {
        self.process_at(&OsId::Unknown, 0)
    }

    pub(crate) fn find_life(&self, tid: &OsId, time: Nanos) -> Option<&ThreadLife> {
        let lives = self.tids.get(tid)?;
        lives[..begun(lives, |it| it.since, time).0].last()
    }

    /// One that was not seen starting is older than the trace.
    pub(crate) fn life_at(&mut self, tid: &OsId, time: Nanos) -> &mut ThreadLife {
        let lives = self.tids.entry(tid.clone()).or_default();
        let (count, _) = begun(lives, |it| it.since, time);
        if count == 0 {
            lives.insert(0, ThreadLife::new(Nanos::MIN, time));
        }
        &mut lives[count.saturating_sub(1)]
    }

    /// From `time` on the tid is another thread's.
    pub(crate) fn start_thread(&mut self, tid: &OsId, time: Nanos) -> &mut ThreadLife {
        let lives = self.tids.entry(tid.clone()).or_default();
        let (count, _) = begun(lives, |it| it.since, time);
        lives.insert(count, ThreadLife::new(time, time));
        &mut lives[count]
    }

    /// When the tid next starts after `time`.
    pub(crate) fn next_start(&self, tid: &OsId, time: Nanos) -> Option<Nanos> {
        let lives = self.tids.get(tid)?;
        lives.get(begun(lives, |it| it.since, time).0).map(|life| life.since)
    }

    /// The pid of whichever thread holds the tid at `time`.
    pub(crate) fn pid_of<'a>(&'a self, tid: &OsId, time: Nanos) -> &'a OsId {
        let creator = |life: &&ThreadLife| self.find_life(&life.creator, life.since);
        let lives = std::iter::successors(self.find_life(tid, time), creator).take(MAX_CREATORS);
        let known = lives.map(|life| &life.pid).find(|&pid| *pid != OsId::Unknown);
        known.or_else(|| self.sole_pids.get(tid)).unwrap_or(&OsId::Unknown)
    }

    /// Finds or adds the thread of that process which holds the tid at `time`.
    pub(crate) fn thread_in(&mut self, process: ProcessId, tid: &OsId, time: Nanos) -> ThreadId {
        let since = self.own_life(process, tid, time).map_or(Nanos::MIN, |life| life.since);
        *self.thread_ids.entry((process, tid.clone(), since)).or_insert_with(|| {
            // One that was not seen starting holds its tid from its first event.
            let since = if since == Nanos::MIN { Nanos::MAX } else { since };
            self.threads.push(Thread { since, ..Thread::new(process, tid.clone()) });
            ThreadId::new(self.threads.len() - 1)
        })
    }

    /// A thread that only `Writer::Thread` reaches, such as one that stands in for a CPU.
    pub(crate) fn add_thread(&mut self, thread: Thread) -> ThreadId {
        self.threads.push(thread);
        ThreadId::new(self.threads.len() - 1)
    }

    /// As `ThreadLife::set_name`, for a record that gives the pid too.
    pub(crate) fn name_thread(&mut self, pid: &OsId, tid: &OsId, time: Nanos, name: &str) {
        if *pid == OsId::Unknown || name.is_empty() {
            return self.life_at(tid, time).set_name(time, name);
        }
        let process = self.process_at(pid, time);
        let thread = self.thread_in(process, tid, time);
        self[thread].name = Some(name.to_owned());
        self.named_at.insert(thread, time);
    }

    fn own_life(&self, process: ProcessId, tid: &OsId, time: Nanos) -> Option<&ThreadLife> {
        self.find_life(tid, time).filter(|life| life.pid == OsId::Unknown || life.pid == self[process].pid)
    }

    pub(super) fn learn_from(&mut self, writers: &[Writer]) {
        for writer in writers {
            if let Writer::Ids { pid, tid } = writer
                && *pid != OsId::Unknown
                && *tid != OsId::Unknown
            {
                let sole = self.sole_pids.entry(tid.clone()).or_insert_with(|| pid.clone());
                if sole != pid {
                    *sole = OsId::Unknown;
                }
            }
        }
    }

    /// The thread of an event, and the time from which that must be asked again.
    #[cold]
    pub(super) fn resolve(&mut self, writer: &Writer, time: Nanos) -> (ThreadId, Nanos) {
        let next_start = |tid| self.next_start(tid, time).unwrap_or(Nanos::MAX);
        let (thread, until) = match writer {
            &Writer::Thread(thread) => (thread, Nanos::MAX),
            Writer::InProcess { process, tid } => {
                let until = next_start(tid);
                (self.thread_in(*process, tid, time), until)
            }
            Writer::Ids { pid, tid } => {
                let pid = if *pid == OsId::Unknown { self.pid_of(tid, time) } else { pid }.clone();
                let replaced_at = self.pids.get(&pid).map_or(Nanos::MAX, |it| begun(it, |it| it.0, time).1);
                let until = next_start(tid).min(replaced_at);
                let process = self.process_at(&pid, time);
                (self.thread_in(process, tid, time), until)
            }
        };
        self[thread].since = self[thread].since.min(time);
        (thread, until)
    }

    /// The scheduler can tell of a thread that wrote no event, so every life gets its thread.
    pub(super) fn add_silent_threads(&mut self) {
        let used: HashSet<(&OsId, Nanos)> =
            self.thread_ids.keys().map(|(_, tid, since)| (tid, *since)).collect();
        let lives = self.tids.iter().flat_map(|(tid, lives)| lives.iter().map(move |life| (tid, life)));
        let silent = lives.filter(|&(tid, life)| !used.contains(&(tid, life.since)));
        let mut silent: Vec<(OsId, Nanos)> = silent.map(|(tid, life)| (tid.clone(), life.seen_at)).collect();
        silent.sort_unstable();
        for (tid, time) in silent {
            self.resolve(&Writer::Ids { pid: OsId::Unknown, tid }, time);
        }
    }

    /// Gives each thread what is known of its life.
    pub(super) fn describe_threads(&mut self) {
        for ((process, tid, since), id) in std::mem::take(&mut self.thread_ids) {
            let life = self.own_life(process, &tid, since).filter(|life| life.since == since);
            let (end, name) = life.map(|life| (life.end, life.name.clone())).unwrap_or_default();
            let thread = &mut self.threads[id.index()];
            thread.end = end;
            if thread.since == Nanos::MAX {
                thread.since = Nanos::MIN;
            }
            if let Some((time, name)) = name
                && (thread.name.is_none() || self.named_at.get(&id).is_some_and(|&named_at| named_at < time))
            {
                thread.name = Some(name);
            }
        }
    }

    pub(super) fn threads(&self) -> &[Thread] {
        &self.threads
    }

    pub(super) fn move_to(self, catalog: &mut Catalog) {
        self.processes.into_iter().for_each(|process| _ = catalog.add_process(process));
        self.threads.into_iter().for_each(|thread| _ = catalog.add_thread(thread));
    }
}

macro_rules! rows {
    ($($table:ident: $id:ident => $row:ident),*) => {$(
        impl Index<$id> for TaskTracker {
            type Output = $row;

            fn index(&self, id: $id) -> &$row {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$id> for TaskTracker {
            fn index_mut(&mut self, id: $id) -> &mut $row {
                &mut self.$table[id.index()]
            }
        }
    )*};
}

rows! { processes: ProcessId => Process, threads: ThreadId => Thread }
