//! Linux's rules for processes and threads, for every format that carries the kernel's events.
//!
//! A process's pid is the tid of its main thread, and it has no name but that thread's.

use super::{TaskTracker, Writer};
use crate::trace::{Nanos, OsId, ProcessId};

/// The flag of a clone that makes a thread.
pub(crate) const CLONE_THREAD: u64 = 0x1_0000;

/// What a fork or a clone made.
pub(crate) enum Child {
    Process {
        parent: OsId,
    },
    /// A thread of this pid, which may be unknown.
    Thread {
        pid: OsId,
    },
    /// A thread in the process of this tid.
    Sibling {
        creator: OsId,
    },
}

/// What a process is called after if nothing names it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ProcessNaming {
    #[default]
    None,
    MainThread,
    /// Its main thread, else its first.
    AnyThread,
}

impl TaskTracker {
    /// The kernel gives only a tid. Every CPU's idle thread has a name of its own, and all have tid 0.
    pub(crate) fn kernel_writer(&mut self, tid: OsId) -> Writer {
        if tid != OsId::Number(0) {
            return Writer::Ids { pid: OsId::Unknown, tid };
        }
        let process = self.process_at(&tid, 0);
        let thread = self.thread_in(process, &tid, 0);
        self[process].name = Some("swapper".to_owned());
        self[thread].name = Some("swapper".to_owned());
        Writer::Thread(thread)
    }

    /// Returns the child's process, if that is new too.
    pub(crate) fn fork(&mut self, tid: &OsId, time: Nanos, child: Child) -> Option<ProcessId> {
        let life = self.start_thread(tid, time);
        match child {
            Child::Thread { pid } => life.pid = pid,
            Child::Sibling { creator } => life.creator = creator,
            Child::Process { parent } => {
                life.pid = tid.clone();
                let process = self.start_process(tid, time);
                self[process].parent = parent;
                return Some(process);
            }
        }
        None
    }

    /// A thread runs another program. `pid` may be unknown.
    pub(crate) fn exec(&mut self, pid: &OsId, tid: &OsId, time: Nanos, program: &str) {
        self.name_thread(pid, tid, time, program);
        if let Some(process) = self.known_process(pid, tid, time).filter(|_| !program.is_empty()) {
            self[process].name = Some(program.to_owned());
        }
    }

    /// `pid` may be unknown.
    pub(crate) fn exit(&mut self, pid: &OsId, tid: &OsId, time: Nanos) {
        self.life_at(tid, time).end = Some(time);
        if let Some(process) = self.known_process(pid, tid, time).filter(|&it| self[it].pid == *tid) {
            self[process].end = Some(time);
        }
    }

    /// The process of `pid` or, if that is unknown, of the thread.
    pub(crate) fn known_process(&mut self, pid: &OsId, tid: &OsId, time: Nanos) -> Option<ProcessId> {
        let pid = if *pid == OsId::Unknown { self.pid_of(tid, time) } else { pid }.clone();
        (pid != OsId::Unknown).then(|| self.process_at(&pid, time))
    }

    pub(super) fn name_processes(&mut self, naming: ProcessNaming) {
        if naming == ProcessNaming::None {
            return;
        }
        let mut names: Vec<Option<(bool, String)>> = vec![None; self.processes.len()];
        for thread in self.threads().iter().filter(|thread| thread.tid != OsId::Unknown) {
            let (is_main, best) =
                (self[thread.process].pid == thread.tid, &mut names[thread.process.index()]);
            if let Some(name) = &thread.name
                && best.as_ref().is_none_or(|&(was_main, _)| is_main && !was_main)
            {
                *best = Some((is_main, name.clone()));
            }
        }
        for (index, of_thread) in names.into_iter().enumerate() {
            let process = &self.processes[index];
            if process.name.is_some() || process.pid == OsId::Unknown {
                continue;
            }
            // The kernel names the main thread without saying whose it is.
            let main = self.find_life(&process.pid, process.start.unwrap_or(Nanos::MIN));
            let of_life = main.and_then(|life| life.name()).map(str::to_owned);
            self.processes[index].name = match of_thread {
                Some((true, name)) => Some(name),
                other => {
                    of_life.or(other.filter(|_| naming == ProcessNaming::AnyThread).map(|(_, name)| name))
                }
            };
        }
    }
}
