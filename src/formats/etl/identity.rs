//! Works out which process and thread wrote each event, although Windows reuses both ids.
//!
//! An instance lasts from its start record, or from before the trace, until its id starts again.
//! Records of every source are gathered first, since a name can come long after the events.

use foldhash::HashMap;

use super::header::Clock;
use super::kinds::Description;
use super::record::NO_ID;
use super::scan::{Note, Writer};
use super::schema::{Origin, PayloadReader, Phase, Purpose, builtin, file_name};
use crate::trace::{
    Catalog, Columns, EventId, Fields, Nanos, OsId, Process, ProcessId, Thread, ThreadId, Value,
};

/// The kernel logger and the Kernel-Process provider report one start microseconds apart.
const SAME_START: Nanos = 1_000_000_000;
/// Some records cut an image's name to this many characters.
const SHORT_NAME: usize = 14;

/// The successive holders of each pid or tid, with the time from which each holds it.
struct Holders<T>(HashMap<u32, Vec<(Nanos, T)>>);

impl<T> Default for Holders<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T> Holders<T> {
    fn latest(&mut self, id: u32) -> Option<&mut T> {
        self.0.get_mut(&id)?.last_mut().map(|(_, holder)| holder)
    }

    /// One that is not seen starting is older than the trace, unless the id has had another holder.
    fn add(&mut self, id: u32, phase: Phase, time: Nanos, holder: T) {
        let holders = self.0.entry(id).or_default();
        holders.push((if phase == Phase::Start || !holders.is_empty() { time } else { Nanos::MIN }, holder));
    }

    /// The holder at `time` with its number among them, and when the next one takes over.
    fn at(&self, id: u32, time: Nanos) -> (Option<(usize, &T)>, Nanos) {
        let holders = self.0.get(&id).map_or(&[][..], Vec::as_slice);
        let next = holders.partition_point(|&(from, _)| from <= time);
        let until = holders.get(next).map_or(Nanos::MAX, |&(from, _)| from);
        (next.checked_sub(1).map(|number| (number, &holders[number].1)), until)
    }
}

struct ProcessLife {
    id: ProcessId,
    /// The source of its start record, until the other source's has come too.
    started_by: Option<Origin>,
}

struct ThreadLife {
    pid: u32,
    name: Option<String>,
    has_ended: bool,
}

pub(super) struct Identities<'a> {
    catalog: &'a mut Catalog,
    processes: Holders<ProcessLife>,
    threads: Holders<ThreadLife>,
    /// Processes that wrote events but that no record describes, by pid.
    strangers: HashMap<u32, ProcessId>,
    thread_ids: HashMap<(ProcessId, u32, Option<usize>), ThreadId>,
    /// The times and locators of Kernel-Process's start events, and the processes that they announce.
    announcements: Vec<(Nanos, u64, ProcessId)>,
}

impl<'a> Identities<'a> {
    /// `notes` are in time order.
    pub(super) fn gather(
        notes: &[Note],
        descriptions: &[Description],
        clock: &Clock,
        catalog: &'a mut Catalog,
    ) -> Self {
        let mut identities = Self {
            catalog,
            processes: Holders::default(),
            threads: Holders::default(),
            strangers: HashMap::default(),
            thread_ids: HashMap::default(),
            announcements: Vec::new(),
        };
        let (mut reader, mut fields) = (PayloadReader::default(), Fields::default());
        for note in notes {
            let Description { layout: Some(layout), purpose, pointer_size, .. } =
                &descriptions[note.kind.index()]
            else {
                continue;
            };
            let mut read = || {
                fields.clear();
                reader.read(layout, &note.payload, *pointer_size, &mut fields);
            };
            let time = clock.nanos(note.ticks);
            match *purpose {
                Purpose::Process(phase, origin) => {
                    read();
                    let process = identities.note_process(phase, origin, time, &fields);
                    if let (Some(process), Phase::Start, Origin::Provider) = (process, phase, origin) {
                        identities.announcements.push((time, note.locator, process));
                    }
                }
                Purpose::Thread(phase) => {
                    read();
                    identities.note_thread(phase, time, &fields);
                }
                _ => {}
            }
        }
        identities
    }

    fn note_process(
        &mut self,
        phase: Phase,
        origin: Origin,
        time: Nanos,
        fields: &Fields,
    ) -> Option<ProcessId> {
        let pid = id_in(fields, builtin::PID_FIELDS)?;
        let name = text_in(fields, &["ImageFileName", "ImageName"]).map(file_name);
        let catalog = &mut *self.catalog;
        let known = self.processes.latest(pid).and_then(|life| {
            let process = &catalog[life.id];
            let is_namesake = name.zip(process.name.as_deref()).is_none_or(|(a, b)| is_same_image(a, b));
            let is_same = match (phase, process.start) {
                (Phase::Start, Some(start)) => {
                    let is_echo = life.started_by.take().is_some_and(|first| first != origin);
                    let is_near = (is_echo && time - start < SAME_START) || time == start;
                    is_namesake && is_near && process.end.is_none()
                }
                (Phase::Start, None) => false,
                _ => is_namesake || process.end.is_none(),
            };
            is_same.then_some(life.id)
        });
        let id = known.unwrap_or_else(|| {
            let start = (phase == Phase::Start).then_some(time);
            let id = catalog.add_process(Process { start, ..Process::new(OsId::number(pid)) });
            self.processes.add(pid, phase, time, ProcessLife { id, started_by: start.map(|_| origin) });
            id
        });
        let process = &mut catalog[id];
        if phase == Phase::End {
            process.end = Some(time);
        }
        describe_process(process, name, fields);
        Some(id)
    }

    fn note_thread(&mut self, phase: Phase, time: Nanos, fields: &Fields) -> Option<()> {
        let (pid, tid) = (id_in(fields, builtin::PID_FIELDS)?, id_in(fields, builtin::TID_FIELDS)?);
        let is_same = |life: &mut ThreadLife| life.pid == pid && !(phase == Phase::Start && life.has_ended);
        if !self.threads.latest(tid).is_some_and(is_same) {
            self.threads.add(tid, phase, time, ThreadLife { pid, name: None, has_ended: false });
        }
        let life = self.threads.latest(tid)?;
        life.has_ended |= phase == Phase::End;
        life.name = text_in(fields, &["ThreadName"]).map(str::to_owned).or(life.name.take());
        Some(())
    }

    /// Turns the events' ticks into nanoseconds and their `writers` into threads, in one pass.
    /// Returns the events that announce a process.
    pub(super) fn assign(
        mut self,
        events: &mut Columns,
        writers: &[Writer],
        clock: &Clock,
    ) -> HashMap<EventId, ProcessId> {
        let sole_pids = sole_pids(writers);
        // Each writer's thread, and the time from which it must be looked up again.
        let mut current = vec![(ThreadId::new(0), Nanos::MIN); writers.len()];
        for (time, thread) in events.times.iter_mut().zip(&mut events.threads) {
            *time = clock.nanos(*time);
            let known = &mut current[thread.index()];
            if *time >= known.1 {
                *known = self.thread_at(writers[thread.index()], *time, &sole_pids);
            }
            *thread = known.0;
        }
        let mut announced = HashMap::default();
        for together in self.announcements.chunk_by(|a, b| a.0 == b.0) {
            let time = together[0].0;
            let by_locator: HashMap<u64, ProcessId> = together.iter().map(|it| (it.1, it.2)).collect();
            let first = events.times.partition_point(|&other| other < time);
            for at in (first..events.len()).take_while(|&at| events.times[at] == time) {
                announced.extend(by_locator.get(&events.locators[at]).map(|&it| (EventId::new(at), it)));
            }
        }
        announced
    }

    /// The thread, and until when that answer holds.
    #[cold]
    fn thread_at(&mut self, writer: Writer, time: Nanos, sole_pids: &HashMap<u32, u32>) -> (ThreadId, Nanos) {
        let (life, thread_until) = self.threads.at(writer.tid, time);
        let pid = match (writer.pid, life) {
            (NO_ID, Some((_, life))) => life.pid,
            (NO_ID, None) => sole_pids.get(&writer.tid).copied().unwrap_or(NO_ID),
            (pid, _) => pid,
        };
        let life = life.filter(|(_, life)| life.pid == pid);
        let (holder, process_until) = self.processes.at(pid, time);
        let process = holder.map(|(_, life)| life.id).unwrap_or_else(|| {
            *self.strangers.entry(pid).or_insert_with(|| self.catalog.add_process(Process::new(os_id(pid))))
        });
        let key = (process, writer.tid, life.map(|(number, _)| number));
        let thread = *self.thread_ids.entry(key).or_insert_with(|| {
            let name = life.and_then(|(_, life)| life.name.clone());
            self.catalog.add_thread(Thread { name, ..Thread::new(process, os_id(writer.tid)) })
        });
        (thread, thread_until.min(process_until))
    }
}

/// The pid that each tid was seen with in headers; `NO_ID` if with several.
fn sole_pids(writers: &[Writer]) -> HashMap<u32, u32> {
    let mut pids = HashMap::default();
    for writer in writers.iter().filter(|writer| writer.pid != NO_ID && writer.tid != NO_ID) {
        pids.entry(writer.tid).and_modify(|pid| *pid = NO_ID).or_insert(writer.pid);
    }
    pids
}

fn describe_process(process: &mut Process, name: Option<&str>, fields: &Fields) {
    if let Some(name) = name.filter(|name| process.name.as_ref().is_none_or(|old| name.len() > old.len())) {
        process.name = Some(name.to_owned());
    }
    if let Some(parent) = id_in(fields, &["ParentId", "ParentProcessID"]) {
        process.parent = OsId::number(parent);
    }
    if let Some(package) = text_in(fields, &["PackageFullName"]) {
        process.package = Some(package.to_owned());
    }
    if let Some(command_line) = text_in(fields, &["CommandLine"]) {
        process.command_line = Some(command_line.to_owned());
        if name.is_some_and(|name| name.eq_ignore_ascii_case("svchost.exe")) {
            process.tag = service_group(command_line);
        }
    }
}

/// `netsvcs` for `svchost.exe -k netsvcs`, and `netsvcs: Themes` if `-s Themes` follows.
fn service_group(command_line: &str) -> Option<String> {
    let after = |option: &str| {
        let mut words = command_line.split_whitespace();
        words.find(|word| word.eq_ignore_ascii_case(option))?;
        words.next().map(|word| word.trim_matches('"'))
    };
    let group = after("-k")?;
    Some(after("-s").map_or_else(|| group.to_owned(), |service| format!("{group}: {service}")))
}

fn is_same_image(a: &str, b: &str) -> bool {
    let start = |name: &str| name.chars().take(SHORT_NAME).flat_map(char::to_lowercase).collect::<String>();
    // Narrow and wide records spell other letters differently.
    start(a) == start(b) || !(a.is_ascii() && b.is_ascii())
}

fn os_id(id: u32) -> OsId {
    if id == NO_ID { OsId::Unknown } else { OsId::number(id) }
}

/// The first of these fields that the payload has, as a pid or tid.
pub(super) fn id_in(fields: &Fields, names: &[&str]) -> Option<u32> {
    let id = names.iter().find_map(|name| fields.get(name))?.as_integer()?;
    u32::try_from(id).ok().filter(|&id| id != NO_ID)
}

/// The first of these fields that the payload has, as text that is not empty.
pub(super) fn text_in<'a>(fields: &'a Fields, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| fields.get(name)).and_then(Value::as_text).filter(|text| !text.is_empty())
}
