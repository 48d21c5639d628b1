//! Takes groups of batches in order, and gives their rows the kinds and threads of the whole trace.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::events::EventType;
use super::framing::{Batch, Layout, MAX_BATCH_LEN, NEWEST_VERSION, report_damage};
use super::scan::{Damage, Group, Name, Naming, Who};
use super::source::{GoFile, GoSource};
use super::symbols::Generation;
use crate::import::{Imported, Importer, Input, LoadError, RawEvents, Sorter, TickClock, Writer};
use crate::support::parallel;
use crate::support::progress::Progress;
use crate::trace::{KindKey, Nanos, OsId, ProcessId, Thread, ThreadId, WarningKind, WriterId};

/// A trace has no pid. With this one, goroutine 1 is the main thread.
const PID: u8 = 1;
/// Ticks of 64 ns, as everywhere but on Windows.
const USUAL_FREQUENCY: u64 = 15_625_000;
/// How many full batches a group holds at least, and at most.
const GROUP_BATCHES: (u64, u64) = (8, 256);

pub(super) fn import(file: Arc<GoFile>, layout: Layout, progress: &Progress) -> Result<Imported, LoadError> {
    let Layout { version, mut batches, mut generations, frequency, wall_clock, diagnostics } = layout;
    batches.sort_by_key(|batch| (batch.generation, batch.ticks));
    let len_of = |batches: &[Batch]| batches.iter().map(|batch| u64::from(batch.len)).sum();
    progress.start("reading", len_of(&batches));

    let mut collector = Collector::new(&file.input, &generations);
    collector.importer.diagnostics = diagnostics;
    parallel::in_order(
        groups(&batches).into_iter(),
        Group::default,
        |group, range| group.read(&file.input, &batches, range.clone(), &generations).map(|()| range),
        |group, range| -> Result<(), LoadError> {
            let range = range?;
            collector.take(group)?;
            collector.release_before(batches[range.end - 1].generation as usize);
            Ok(progress.advance(len_of(&batches[range]))?)
        },
    )?;
    collector.release_before(generations.len());
    let mut events = std::mem::take(&mut collector.sorter).finish();
    collector.name_early_task_ends(&mut events);
    let Collector { mut importer, threads, types, damage, .. } = collector;

    let clock = TickClock::new(0, frequency.unwrap_or(USUAL_FREQUENCY));
    let nanos = |ticks: u64| clock.nanos(ticks.min(i64::MAX as u64) as i64);
    importer.clock = Some(clock);
    importer.wall_clock = wall_clock.map(|(ticks, unix)| unix - i128::from(nanos(ticks)));
    importer.facts.push(("trace format".to_owned(), format!("Go 1.{version}")));
    for Damage { generation, since_ticks, bytes } in damage {
        generations[generation as usize].lose_since(since_ticks);
        report_damage(&importer.diagnostics, bytes.start, bytes.end - bytes.start);
    }
    add_gaps(&generations, nanos, &mut importer);
    if frequency.is_none() && events.len() > 0 {
        importer.diagnostics.report(WarningKind::ClockUnknown, 1, 0, |_| {
            "the clock's frequency is missing; a tick is taken as 64 ns, which is wrong on Windows".to_owned()
        });
    }
    if version > NEWEST_VERSION {
        importer.diagnostics.report(WarningKind::UnknownVersion, 1, 0, move |_| {
            format!("the format of Go 1.{version} is read as that of 1.{NEWEST_VERSION}, the newest known")
        });
    }
    let writers: Vec<Writer> = threads.into_iter().map(Writer::Thread).collect();
    // A batch is longer than a byte, so these numbers are no other trace's in the file.
    let first_chunk = batches.iter().map(|batch| batch.offset).min().unwrap_or(0);
    let source = GoSource { file, batches, first_chunk, generations, types };
    Ok(Imported::new(importer.finish(events, &writers), source))
}

/// Batches of different Ms overlap in time. With two for each M, a group's rows rarely belong further
/// back than the `Sorter` reaches.
fn groups(batches: &[Batch]) -> Vec<Range<usize>> {
    let mut groups = Vec::new();
    let (mut start, mut len, mut writers) = (0, 0, HashSet::default());
    for (at, batch) in batches.iter().enumerate() {
        len += u64::from(batch.len);
        if u64::from(batch.len) > MAX_BATCH_LEN / 2 {
            writers.insert(batch.m);
        }
        let enough = (2 * writers.len() as u64).clamp(GROUP_BATCHES.0, GROUP_BATCHES.1) * MAX_BATCH_LEN;
        if len >= enough || at + 1 == batches.len() {
            groups.push(start..at + 1);
            (start, len) = (at + 1, 0);
            writers.clear();
        }
    }
    groups
}

/// The next generation states everything anew, so a loss lasts no longer than its own.
fn add_gaps(generations: &[Generation], nanos: impl Fn(u64) -> Nanos, importer: &mut Importer) {
    for (at, generation) in generations.iter().enumerate() {
        if let Some(since) = generation.lost_since {
            let until = generations.get(at + 1).map(|next| nanos(next.first_ticks));
            importer.gaps.add(Some(nanos(since.max(generation.first_ticks))), until);
        }
    }
}

struct Collector<'a> {
    input: &'a Input,
    generations: &'a [Generation],
    /// How many generations' symbols are no longer held.
    released: usize,
    importer: Importer,
    process: ProcessId,
    sorter: Sorter,
    /// By key.
    types: Vec<&'static EventType>,
    keys: HashMap<(u8, Option<Box<str>>), KindKey>,
    /// For each task that is open, the kind of its begin.
    open_tasks: HashMap<u64, KindKey>,
    /// The name of each kind of task, and the kind of its ends once there is one.
    task_kinds: HashMap<KindKey, (Option<Box<str>>, Option<KindKey>)>,
    /// The task, time and locator of each end whose begin had not been read.
    early_task_ends: Vec<(u64, i64, u64)>,
    /// By writer.
    threads: Vec<ThreadId>,
    writers: HashMap<Who, WriterId>,
    /// By M.
    running: HashMap<u64, Who>,
    damage: Vec<Damage>,
}

impl<'a> Collector<'a> {
    fn new(input: &'a Input, generations: &'a [Generation]) -> Self {
        let mut importer = Importer::default();
        let process = importer.tasks.process_at(&OsId::number(PID), 0);
        importer.tasks[process].name = Some("go".to_owned());
        importer.tasks[process].has_light_threads = true;
        importer.tasks[process].threads_title = Some("Goroutines");
        let (released, sorter, types, keys, open_tasks, task_kinds) = Default::default();
        let (early_task_ends, threads, writers, running, damage) = Default::default();
        Self {
            input,
            generations,
            released,
            importer,
            process,
            sorter,
            types,
            keys,
            open_tasks,
            task_kinds,
            early_task_ends,
            threads,
            writers,
            running,
            damage,
        }
    }

    fn take(&mut self, group: &mut Group) -> Result<(), LoadError> {
        let (kinds, early_ends) = self.kinds(group)?;
        let writers = self.writers(group)?;
        if !early_ends.is_empty() {
            let ends =
                group.rows.iter().filter_map(|it| Some((*early_ends.get(&it.kind)?, it.time, it.locator)));
            self.early_task_ends.extend(ends);
        }
        for row in &mut group.rows {
            (row.kind, row.writer) = (kinds[row.kind.index()], writers[row.writer.index()]);
        }
        self.damage.append(&mut group.damage);
        Ok(self.sorter.append(&mut group.rows)?)
    }

    /// The trace's key for each of the group's, and the tasks of those ends that have no name yet.
    fn kinds(&mut self, group: &Group) -> io::Result<(Vec<KindKey>, HashMap<KindKey, u64>)> {
        let (mut keys, mut early_ends) = (vec![KindKey::new(0); group.kinds.len()], HashMap::default());
        for (key, &(of, naming)) in keys.iter_mut().zip(&group.kinds) {
            match naming {
                Naming::ByType => *key = self.key(of, None),
                Naming::Own(name) => {
                    let name: Option<Box<str>> = self.text(name)?.map(Into::into);
                    *key = self.key(of, name.clone());
                    self.task_kinds.entry(*key).or_insert((name, None));
                }
                Naming::ByTask(_) => {}
            }
        }
        self.open_tasks.extend(group.task_begins.iter().map(|&(task, kind)| (task, keys[kind.index()])));
        for (local, &(of, naming)) in group.kinds.iter().enumerate() {
            if let Naming::ByTask(task) = naming {
                keys[local] = self.end_task(task, of).unwrap_or_else(|| {
                    early_ends.insert(KindKey::new(local), task);
                    self.key(of, None)
                });
            }
        }
        Ok((keys, early_ends))
    }

    /// The kind of the task's end, if its begin has been read.
    fn end_task(&mut self, task: u64, of: &'static EventType) -> Option<KindKey> {
        let begin = self.open_tasks.remove(&task)?;
        let (name, known) = self.task_kinds.get(&begin)?;
        if known.is_some() {
            return *known;
        }
        let end = self.key(of, name.clone());
        self.task_kinds.get_mut(&begin)?.1 = Some(end);
        Some(end)
    }

    fn name_early_task_ends(&mut self, events: &mut RawEvents) {
        let mut ends = std::mem::take(&mut self.early_task_ends);
        ends.sort_by_key(|&(_, time, _)| time);
        for together in ends.chunk_by(|a, b| a.1 == b.1) {
            let tasks: HashMap<u64, u64> =
                together.iter().map(|&(task, _, locator)| (locator, task)).collect();
            let time = together[0].1;
            for at in
                events.times.partition_point(|&it| it < time)..events.times.partition_point(|&it| it <= time)
            {
                if let Some(&task) = tasks.get(&events.locators.get(at))
                    && let Some(named) = self.end_task(task, self.types[events.kinds[at].index()])
                {
                    events.kinds[at] = named;
                }
            }
        }
    }

    fn key(&mut self, of: &'static EventType, name: Option<Box<str>>) -> KindKey {
        *self.keys.entry((of.id, name)).or_insert_with_key(|(_, name)| {
            let (key, kind) =
                (KindKey::new(self.types.len()), of.kind(name.as_deref(), &mut self.importer.catalog));
            self.types.push(of);
            self.importer.add_kind(key, kind);
            key
        })
    }

    /// The trace's writer for each of the group's.
    fn writers(&mut self, group: &Group) -> io::Result<Vec<WriterId>> {
        for &(m, goroutine) in &group.in_syscall {
            self.running.entry(m).or_insert(group.writers[goroutine.index()].who);
        }
        let resolve = |who| match who {
            Who::InheritedBy(m) => self.running.get(&m).copied().unwrap_or(Who::Nobody),
            _ => who,
        };
        let resolved: Vec<Who> = group.writers.iter().map(|local| resolve(local.who)).collect();
        self.running.extend(group.running.iter().map(|(&m, writer)| (m, resolved[writer.index()])));

        let mut writers = Vec::with_capacity(resolved.len());
        for (who, local) in resolved.into_iter().zip(&group.writers) {
            let writer = self.writer(who);
            let thread = self.threads[writer.index()];
            let guess = local.seen_as.filter(|_| self.importer.tasks[thread].name.is_none());
            if let Some(name) = local.created_as.or(guess)
                && let Some(name) = self.text(name)?
            {
                self.importer.tasks[thread].name = Some(name);
            }
            writers.push(writer);
        }
        Ok(writers)
    }

    fn writer(&mut self, who: Who) -> WriterId {
        *self.writers.entry(who).or_insert_with(|| {
            let thread = match who {
                Who::Goroutine(id) => Thread::new(self.process, OsId::number(id)),
                _ => {
                    Thread { name: Some("scheduler".to_owned()), ..Thread::new(self.process, OsId::Unknown) }
                }
            };
            self.threads.push(self.importer.tasks.add_thread(thread));
            WriterId::new(self.threads.len() - 1)
        })
    }

    fn text(&self, Name { generation, id }: Name) -> io::Result<Option<String>> {
        Ok(self.generations[generation as usize].symbols(self.input)?.string(id).map(str::to_owned))
    }

    fn release_before(&mut self, generation: usize) {
        for passed in &self.generations[self.released..generation] {
            passed.release_symbols(&self.importer.diagnostics);
        }
        self.released = generation;
    }
}
