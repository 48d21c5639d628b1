//! Follows the hints in time order, to tell the importer of tasks and say who wrote each event.
//!
//! An event that names no thread is that of the thread last switched to on its CPU. Failing that, it
//! goes to a stand-in named after the CPU or the stream file.

use foldhash::HashMap;

use super::conventions::Purpose;
use super::schema::Schema;
use super::stream::Stream;
use super::thread_hint::{CpuOrStream, Task, ThreadHint};
use crate::import::{Child, Importer, ProcessNaming, RawEvents, TaskTracker, Writer};
use crate::support::interner::Interner;
use crate::trace::{Nanos, OsId, ProcessId, Thread, ThreadId, WriterId};

/// What a hint came to. It has nothing new to tell until a fork gives an id a new holder.
#[derive(Clone, Copy)]
struct Resolved {
    reuses: u64,
    cpu: usize,
    writer: Option<WriterId>,
    subject: Option<WriterId>,
}

struct Follower<'a> {
    tasks: &'a mut TaskTracker,
    streams: &'a [Stream],
    writers: Interner<Writer>,
    cpus: Interner<CpuOrStream>,
    /// By CPU.
    running: Vec<Option<WriterId>>,
    /// Linux has one idle thread on each CPU, all with the id 0.
    idle: HashMap<CpuOrStream, ThreadId>,
    stand_ins: HashMap<(CpuOrStream, Option<ProcessId>), WriterId>,
    reuses: u64,
}

/// Replaces the hint numbers of `events` by writers, and returns those.
pub(super) fn track(
    events: &mut RawEvents,
    hints: &[ThreadHint],
    streams: &[Stream],
    schemas: &[Schema],
    importer: &mut Importer,
) -> Vec<Writer> {
    importer.process_naming = ProcessNaming::AnyThread;
    let tasks = &mut importer.tasks;
    for metadata in schemas.iter().map(|schema| &schema.metadata) {
        if let Some(pid) = metadata.setting("vpid").and_then(|pid| pid.parse().ok()) {
            let process = tasks.process_at(&OsId::Number(pid), Nanos::MIN);
            tasks[process].name = metadata.setting("procname").map(str::to_owned);
        }
    }
    let (writers, cpus, running, idle, stand_ins) = Default::default();
    let mut follower = Follower { tasks, streams, writers, cpus, running, idle, stand_ins, reuses: 0 };
    let (mut resolved, mut forked) = (vec![None::<Resolved>; hints.len()], Vec::new());
    for (index, (number, &time)) in events.threads.iter_mut().zip(&events.times).enumerate() {
        let (hint, known) = (&hints[number.index()], &mut resolved[number.index()]);
        if hint.purpose == Purpose::Fork {
            forked.extend(follower.fork(hint, time).map(|child| (time, events.locators.get(index), child)));
        }
        let Resolved { cpu, writer, subject, .. } = known
            .filter(|known| known.reuses == follower.reuses)
            .unwrap_or_else(|| *known.insert(follower.resolve(hint, time)));
        *number = writer.unwrap_or_else(|| follower.occupant(cpu, hint, time));
        match hint.purpose {
            Purpose::Switch => follower.running[cpu] = subject,
            Purpose::SwitchIn => follower.running[cpu] = writer,
            Purpose::SwitchOut => follower.running[cpu] = None,
            Purpose::Exec | Purpose::Exit | Purpose::NameProcess => follower.update(*number, hint, time),
            _ => {}
        }
    }
    let writers = follower.writers.into_values();
    forked.into_iter().for_each(|(time, locator, child)| importer.announce(time, locator, child));
    writers
}

pub(super) fn cpu_name(cpu: CpuOrStream, streams: &[Stream]) -> String {
    match cpu {
        CpuOrStream::Cpu(cpu) => format!("CPU {cpu}"),
        CpuOrStream::Stream(number) => streams[number].file.name.clone(),
    }
}

fn os_id(id: Option<u64>) -> OsId {
    id.map_or(OsId::Unknown, OsId::number)
}

impl Follower<'_> {
    fn intern(&mut self, writer: Writer) -> WriterId {
        WriterId::new(self.writers.intern(writer))
    }

    fn resolve(&mut self, hint: &ThreadHint, time: Nanos) -> Resolved {
        let cpu = self.cpus.intern(hint.cpu);
        self.running.resize(self.cpus.values().len(), None);
        let (writer, subject) =
            (self.thread(&hint.writer, hint.cpu, time), self.thread(&hint.subject, hint.cpu, time));
        if let Some((pid, parent)) = hint.subject.pid.zip(hint.subject_parent) {
            let process = self.tasks.process_at(&OsId::number(pid), time);
            self.tasks[process].parent = OsId::number(parent);
        }
        Resolved { reuses: self.reuses, cpu, writer, subject }
    }

    fn thread(&mut self, task: &Task, cpu: CpuOrStream, time: Nanos) -> Option<WriterId> {
        let (pid, tid) = (os_id(task.pid), OsId::number(task.tid?));
        if task.tid == Some(0) && matches!(cpu, CpuOrStream::Cpu(_)) {
            let process = self.tasks.process_at(&pid, time);
            let id =
                *self.idle.entry(cpu).or_insert_with(|| self.tasks.add_thread(Thread::new(process, tid)));
            let thread = &mut self.tasks[id];
            thread.name = task.name.text().or(thread.name.take());
            thread.process = if task.pid.is_some() { process } else { thread.process };
            return Some(self.intern(Writer::Thread(id)));
        }
        self.tasks.life_at(&tid, time).guess_pid(pid.clone());
        self.tasks.name_thread(&pid, &tid, time, &task.name.text().unwrap_or_default());
        Some(self.intern(Writer::Ids { pid, tid }))
    }

    /// The writer of an event that names no thread.
    #[inline]
    fn occupant(&mut self, cpu: usize, hint: &ThreadHint, time: Nanos) -> WriterId {
        let running = self.running[cpu];
        if let Some(writer) = running.filter(|_| hint.writer.pid.is_none()) {
            return writer;
        }
        let process = hint.writer.pid.map(|pid| self.tasks.process_at(&OsId::number(pid), time));
        if let Some(writer) = running.filter(|&writer| self.process_of(writer, time) == process) {
            return writer;
        }
        self.stand_ins.get(&(hint.cpu, process)).copied().unwrap_or_else(|| {
            if let Some(process) = process {
                let name = &mut self.tasks[process].name;
                *name = name.take().or(hint.writer.name.text());
            }
            let stand_in =
                Thread::new(process.unwrap_or_else(|| self.tasks.unknown_process()), OsId::Unknown);
            let thread =
                self.tasks.add_thread(Thread { name: Some(cpu_name(hint.cpu, self.streams)), ..stand_in });
            let writer = self.intern(Writer::Thread(thread));
            self.stand_ins.insert((hint.cpu, process), writer);
            writer
        })
    }

    fn process_of(&mut self, writer: WriterId, time: Nanos) -> Option<ProcessId> {
        match &self.writers.values()[writer.index()] {
            Writer::Ids { pid, tid } => self.tasks.known_process(pid, tid, time),
            &Writer::InProcess { process, .. } => Some(process),
            &Writer::Thread(thread) => {
                Some(self.tasks[thread].process).filter(|&it| self.tasks[it].pid != OsId::Unknown)
            }
        }
    }

    /// Returns the child's process, if that is new too.
    fn fork(&mut self, hint: &ThreadHint, time: Nanos) -> Option<ProcessId> {
        let tid = OsId::number(hint.subject.tid?);
        self.reuses += u64::from(self.tasks.find_life(&tid, time).is_some());
        let child = match os_id(hint.subject.pid) {
            pid if pid == tid => Child::Process { parent: os_id(hint.writer.pid) },
            pid => Child::Thread { pid },
        };
        self.tasks.fork(&tid, time, child)
    }

    fn update(&mut self, writer: WriterId, hint: &ThreadHint, time: Nanos) {
        let name = hint.subject.name.text();
        match (&self.writers.values()[writer.index()], hint.purpose) {
            (Writer::Ids { pid, tid }, Purpose::Exit) => self.tasks.exit(pid, tid, time),
            (Writer::Ids { pid, tid }, Purpose::Exec) => {
                self.tasks.exec(pid, tid, time, &name.unwrap_or_default())
            }
            _ => {
                if let Some(process) = self.process_of(writer, time).filter(|_| name.is_some()) {
                    self.tasks[process].name = name;
                }
            }
        }
    }
}
