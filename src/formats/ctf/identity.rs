//! Gives each event its thread and process, by following the clues in time order.
//!
//! An event that names no thread is that of the thread last switched to on its CPU. Failing that, it
//! goes to a stand-in named after the CPU or the stream file.

use foldhash::HashMap;

use super::clue::{Clue, Seat, Task};
use super::conventions::Purpose;
use super::schema::Schema;
use super::stream::Stream;
use crate::trace::{Catalog, EventId, Nanos, OsId, Process, ProcessId, Thread, ThreadId, TraceParts};

/// A thread, whose process may only come to be known later.
struct Known {
    process: Option<ProcessId>,
    tid: Option<u64>,
    name: Option<String>,
}

/// A clue's threads, which stand until a fork gives an id a new owner.
#[derive(Clone, Copy)]
struct Resolved {
    forks: u64,
    seat: usize,
    writer: Option<ThreadId>,
    subject: Option<ThreadId>,
}

#[derive(Default)]
struct Identities {
    catalog: Catalog,
    threads: Vec<Known>,
    processes: HashMap<u64, ProcessId>,
    /// Linux has one idle thread on each CPU, all with the id 0.
    latest: HashMap<(u64, Option<Seat>), ThreadId>,
    by_process: HashMap<(ProcessId, u64), ThreadId>,
    stand_ins: HashMap<(Seat, Option<u64>), ThreadId>,
    seats: HashMap<Seat, usize>,
    running: Vec<Option<ThreadId>>,
    forks: u64,
}

/// Replaces the clue numbers in `parts.events` by threads. Returns the process that holds the threads
/// of no known process; there is one if any need it, or if `wants_unknown`.
pub(super) fn assign(
    parts: &mut TraceParts,
    clues: &[Clue],
    streams: &[Stream],
    schemas: &[Schema],
    wants_unknown: bool,
) -> Option<ProcessId> {
    let mut all = Identities { catalog: std::mem::take(&mut parts.catalog), ..Identities::default() };
    for metadata in schemas.iter().map(|schema| &schema.metadata) {
        if let Some(pid) = metadata.setting("vpid").and_then(|pid| pid.parse().ok()) {
            let process = all.process(pid);
            all.catalog[process].name = metadata.setting("procname").map(str::to_owned);
        }
    }
    let mut resolved: Vec<Option<Resolved>> = vec![None; clues.len()];
    for (index, (thread, &time)) in parts.events.threads.iter_mut().zip(&parts.events.times).enumerate() {
        let (clue, known) = (&clues[thread.index()], &mut resolved[thread.index()]);
        if clue.purpose == Purpose::Fork {
            parts.announcements.extend(all.fork(clue, time).map(|child| (EventId::new(index), child)));
        }
        let Resolved { seat, writer, subject, .. } = known
            .filter(|known| known.forks == all.forks)
            .unwrap_or_else(|| *known.insert(all.resolve(clue)));
        *thread = writer.unwrap_or_else(|| all.occupant(seat, clue, streams));
        match clue.purpose {
            Purpose::Switch => all.running[seat] = subject,
            Purpose::SwitchIn => all.running[seat] = writer,
            Purpose::SwitchOut => all.running[seat] = None,
            Purpose::Exec | Purpose::Exit | Purpose::NameProcess => all.update_process(*thread, clue, time),
            _ => {}
        }
    }
    let unknown;
    (parts.catalog, unknown) = all.finish(wants_unknown);
    unknown
}

pub(super) fn seat_name(seat: Seat, streams: &[Stream]) -> String {
    match seat {
        Seat::Cpu(cpu) => format!("CPU {cpu}"),
        Seat::Stream(number) => streams[number].file.name.clone(),
    }
}

impl Identities {
    fn process(&mut self, pid: u64) -> ProcessId {
        *self
            .processes
            .entry(pid)
            .or_insert_with(|| self.catalog.add_process(Process::new(OsId::number(pid))))
    }

    fn add_thread(&mut self, thread: Known) -> ThreadId {
        self.threads.push(thread);
        ThreadId::new(self.threads.len() - 1)
    }

    fn resolve(&mut self, clue: &Clue) -> Resolved {
        let seat = *self.seats.entry(clue.seat).or_insert_with(|| {
            self.running.push(None);
            self.running.len() - 1
        });
        let (writer, subject) = (self.thread(&clue.writer, clue.seat), self.thread(&clue.subject, clue.seat));
        if let Some((pid, parent)) = clue.subject.pid.zip(clue.subject_parent) {
            let process = self.process(pid);
            self.catalog[process].parent = OsId::number(parent);
        }
        Resolved { forks: self.forks, seat, writer, subject }
    }

    fn thread(&mut self, task: &Task, seat: Seat) -> Option<ThreadId> {
        let tid = task.tid?;
        let key = (tid, (tid == 0 && matches!(seat, Seat::Cpu(_))).then_some(seat));
        let process = task.pid.map(|pid| self.process(pid));
        let fits = |id: &ThreadId| self.threads[id.index()].process.zip(process).is_none_or(|(a, b)| a == b);
        // Containers give one id to threads of different processes.
        let elsewhere = || self.by_process.get(&(process?, tid)).copied();
        let found = self.latest.get(&key).copied().filter(fits).or_else(elsewhere);
        let id = found.unwrap_or_else(|| self.add_thread(Known { process, tid: Some(tid), name: None }));
        self.latest.insert(key, id);
        self.by_process.extend(process.map(|process| ((process, tid), id)));
        let thread = &mut self.threads[id.index()];
        thread.process = thread.process.or(process);
        thread.name = task.name.text().or(thread.name.take());
        Some(id)
    }

    /// The writer of an event that names none.
    #[inline]
    fn occupant(&mut self, seat: usize, clue: &Clue, streams: &[Stream]) -> ThreadId {
        let pid = clue.writer.pid;
        let is_of_process = |id: &ThreadId| {
            pid.is_none_or(|pid| self.processes.get(&pid).copied() == self.threads[id.index()].process)
        };
        let known = self.running[seat].filter(is_of_process);
        known.or_else(|| self.stand_ins.get(&(clue.seat, pid)).copied()).unwrap_or_else(|| {
            let process = pid.map(|pid| self.process(pid));
            if let Some(process) = process {
                let name = &mut self.catalog[process].name;
                *name = name.take().or(clue.writer.name.text());
            }
            let id = self.add_thread(Known { process, tid: None, name: Some(seat_name(clue.seat, streams)) });
            self.stand_ins.insert((clue.seat, pid), id);
            id
        })
    }

    /// Frees the child's ids of their last owners. Returns its process, if that is new too.
    fn fork(&mut self, clue: &Clue, time: Nanos) -> Option<ProcessId> {
        let tid = clue.subject.tid?;
        self.forks += u64::from(self.latest.remove(&(tid, None)).is_some());
        let pid = clue.subject.pid?;
        if pid != tid {
            self.by_process.remove(&(*self.processes.get(&pid)?, tid));
            return None;
        }
        self.forks += u64::from(self.processes.remove(&pid).is_some());
        let child = self.process(pid);
        self.catalog[child].start = Some(time);
        self.catalog[child].parent = clue.writer.pid.map_or(OsId::Unknown, OsId::number);
        Some(child)
    }

    fn update_process(&mut self, writer: ThreadId, clue: &Clue, time: Nanos) {
        let thread = &mut self.threads[writer.index()];
        if clue.purpose == Purpose::Exec && thread.tid.is_some() {
            thread.name = clue.subject.name.text().or(thread.name.take());
        }
        let Some(process) = thread.process.map(|id| &mut self.catalog[id]) else { return };
        if clue.purpose != Purpose::Exit {
            process.name = clue.subject.name.text().or(process.name.take());
        } else if thread.tid.is_some_and(|tid| process.pid == OsId::number(tid)) {
            process.end = Some(time);
        }
    }

    fn finish(self, wants_unknown: bool) -> (Catalog, Option<ProcessId>) {
        let Self { mut catalog, threads, .. } = self;
        // A process that nothing names is called after its main thread, else after its first.
        for only_main in [true, false] {
            for thread in &threads {
                let Some((process, tid)) = thread.process.zip(thread.tid) else { continue };
                let process = &mut catalog[process];
                if process.name.is_none() && (!only_main || process.pid == OsId::number(tid)) {
                    process.name.clone_from(&thread.name);
                }
            }
        }
        let mut unknown = wants_unknown.then(|| catalog.add_process(Process::default()));
        for Known { process, tid, name } in threads {
            let process = process
                .unwrap_or_else(|| *unknown.get_or_insert_with(|| catalog.add_process(Process::default())));
            catalog
                .add_thread(Thread { name, ..Thread::new(process, tid.map_or(OsId::Unknown, OsId::number)) });
        }
        (catalog, unknown)
    }
}
