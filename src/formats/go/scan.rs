//! Turns a group of batches into sorted rows, without knowing what came before it.
//!
//! An event belongs to the goroutine that its M is running, which an earlier group may have started. So
//! kinds and writers get numbers of the group's own, which `collect` replaces.

use std::io;
use std::ops::Range;

use foldhash::HashMap;

use super::events::{self, Cursor, Event, EventType, status};
use super::framing::Batch;
use super::source::PACKING;
use super::symbols::{Generation, Symbols};
use crate::import::{Input, Row, sort_rows};
use crate::trace::{KindKey, WriterId};

/// A string of a generation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Name {
    pub(super) generation: u32,
    pub(super) id: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Naming {
    ByType,
    Own(Name),
    /// As the begin of this task.
    ByTask(u64),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Who {
    /// The scheduler, between goroutines.
    Nobody,
    Goroutine(u64),
    /// Whatever this M was running before the group.
    InheritedBy(u64),
}

pub(super) struct LocalWriter {
    pub(super) who: Who,
    /// The function that it was started with.
    pub(super) created_as: Option<Name>,
    /// The outermost function of one of its stacks.
    pub(super) seen_as: Option<Name>,
}

/// The end of a batch that could not be read.
pub(super) struct Damage {
    pub(super) generation: u32,
    pub(super) since_ticks: u64,
    pub(super) bytes: Range<u64>,
}

#[derive(Default)]
pub(super) struct Group {
    pub(super) rows: Vec<Row>,
    pub(super) kinds: Vec<(&'static EventType, Naming)>,
    pub(super) writers: Vec<LocalWriter>,
    pub(super) task_begins: Vec<(u64, KindKey)>,
    /// What each M is running at the end.
    pub(super) running: HashMap<u64, WriterId>,
    /// Each M that another says is in a system call, and for which goroutine.
    pub(super) in_syscall: Vec<(u64, WriterId)>,
    pub(super) damage: Vec<Damage>,
    /// By type.
    plain_kinds: Vec<Option<KindKey>>,
    named_kinds: HashMap<(u8, Name), KindKey>,
    /// By goroutine; 0 is none.
    goroutines: HashMap<u64, WriterId>,
}

impl Group {
    /// Reads `batches[range]` in place of what it held.
    pub(super) fn read(
        &mut self,
        input: &Input,
        batches: &[Batch],
        range: Range<usize>,
        generations: &[Generation],
    ) -> io::Result<()> {
        let (mut rows, mut scratch) = (std::mem::take(&mut self.rows), Vec::new());
        rows.clear();
        *self = Self { rows, plain_kinds: vec![None; 256], ..Self::default() };
        // One M's batches make one sorted run, and fewer runs merge faster.
        let mut numbers: Vec<usize> = range.collect();
        numbers.sort_by_key(|&number| batches[number].m);
        for number in numbers {
            let batch = &batches[number];
            let generation = &generations[batch.generation as usize];
            let body = input.read(batch.offset, batch.len as usize, &mut scratch)?;
            let first_row = self.rows.len();
            if let Some(stop) = self.read_batch(number, batch, body, &*generation.symbols(input)?)
                && !batch.is_cut
            {
                // Damage can begin in an event that still parses, and one wild time would stretch the trace.
                let believed =
                    self.rows[first_row..].iter().take_while(|it| it.time as u64 <= generation.last_ticks);
                self.rows.truncate(first_row + believed.count());
                self.damage.push(Damage {
                    generation: batch.generation,
                    since_ticks: self.rows[first_row..].last().map_or(batch.ticks, |row| row.time as u64),
                    bytes: batch.offset + stop as u64..batch.offset + u64::from(batch.len),
                });
                let nobody = self.goroutine(0);
                self.running.insert(batch.m, nobody);
            }
        }
        sort_rows(&mut self.rows);
        Ok(())
    }

    /// Gives the offset of what could not be read, if anything.
    fn read_batch(&mut self, number: usize, batch: &Batch, body: &[u8], symbols: &Symbols) -> Option<usize> {
        let nobody = self.goroutine(0);
        let mut running = match self.running.get(&batch.m) {
            Some(&running) => running,
            None => self.add_writer(Who::InheritedBy(batch.m)),
        };
        let name = |id| Name { generation: batch.generation, id };
        let (mut cursor, mut ticks, mut stop) = (Cursor::new(body), batch.ticks, None);
        while !cursor.is_finished() {
            let at = cursor.at;
            let Some(event) =
                cursor.event().filter(|it| (it.of.id == events::CPU_SAMPLE) == batch.has_samples)
            else {
                stop = Some(at);
                break;
            };
            ticks = if batch.has_samples { event.ticks } else { ticks.saturating_add(event.ticks) };
            let [first, second, third, _] = event.args;
            let mut writer = running;
            match event.of.id {
                events::GO_START | events::GO_CREATE_SYSCALL => {
                    running = self.goroutine(first);
                    writer = running;
                }
                events::GO_STOP
                | events::GO_BLOCK
                | events::GO_DESTROY
                | events::GO_DESTROY_SYSCALL
                | events::SYSCALL_END_BLOCKED => running = nobody,
                events::GO_SWITCH | events::GO_SWITCH_DESTROY => running = self.goroutine(first),
                events::GO_CREATE | events::GO_CREATE_BLOCKED => {
                    let created = self.goroutine(first);
                    self.writers[created.index()].created_as = named(symbols.stack(second).first()).map(name);
                }
                events::GO_STATUS | events::GO_STATUS_STACK => {
                    writer = self.goroutine(first);
                    match third {
                        status::SYSCALL if second != batch.m => self.in_syscall.push((second, writer)),
                        status::SYSCALL | status::RUNNING => running = writer,
                        _ => {}
                    }
                }
                // It may have no event of its own in a trace that is cut short.
                events::GO_UNBLOCK => _ = self.goroutine(first),
                events::CPU_SAMPLE => writer = self.goroutine(third),
                _ => {}
            }
            let seen_as = &mut self.writers[writer.index()].seen_as;
            // A sample's stack can be the scheduler's own.
            if seen_as.is_none() && writer != nobody && !batch.has_samples && event.stack() != 0 {
                *seen_as = named(symbols.stack(event.stack()).last()).map(name);
            }
            let kind = self.kind(&event, batch.generation);
            let time = ticks.min(i64::MAX as u64) as i64;
            self.rows.push(Row { time, kind, writer, locator: PACKING.pack(number, at as u32) });
        }
        self.running.insert(batch.m, running);
        stop
    }

    #[inline(always)]
    fn kind(&mut self, event: &Event, generation: u32) -> KindKey {
        self.plain_kinds[usize::from(event.of.id)].unwrap_or_else(|| self.find_kind(event, generation))
    }

    fn find_kind(&mut self, event: &Event, generation: u32) -> KindKey {
        let (of, [task, second, third, _]) = (event.of, event.args);
        let mut add = |naming| {
            self.kinds.push((of, naming));
            KindKey::new(self.kinds.len() - 1)
        };
        let name = match of.id {
            events::REGION_BEGIN | events::REGION_END => Name { generation, id: second },
            events::TASK_BEGIN => Name { generation, id: third },
            events::TASK_END => return add(Naming::ByTask(task)),
            _ => return *self.plain_kinds[usize::from(of.id)].insert(add(Naming::ByType)),
        };
        let kind = *self.named_kinds.entry((of.id, name)).or_insert_with(|| add(Naming::Own(name)));
        if of.id == events::TASK_BEGIN {
            self.task_begins.push((task, kind));
        }
        kind
    }

    #[inline]
    fn goroutine(&mut self, id: u64) -> WriterId {
        self.goroutines.get(&id).copied().unwrap_or_else(|| {
            let writer = self.add_writer(if id == 0 { Who::Nobody } else { Who::Goroutine(id) });
            self.goroutines.insert(id, writer);
            writer
        })
    }

    fn add_writer(&mut self, who: Who) -> WriterId {
        self.writers.push(LocalWriter { who, created_as: None, seen_as: None });
        WriterId::new(self.writers.len() - 1)
    }
}

fn named(function: Option<&u64>) -> Option<u64> {
    function.copied().filter(|&name| name != 0)
}
