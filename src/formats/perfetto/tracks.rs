//! Track descriptors, and the thread or process that each track comes to belong to.
//!
//! Descriptors repeat, rename and come after their events, so they are resolved when all is read.

use foldhash::HashMap;

use super::clocks;
use super::strings::{StringId, Strings};
use super::tasks::{Describer, When};
use super::wire::{Reader, Wire};
use crate::import::Moment;
use crate::support::units::counted;
use crate::trace::{Diagnostics, ProcessId, WarningKind};

#[derive(Clone, Copy, Default)]
pub(super) struct ProcessFacts {
    pub(super) pid: Option<i64>,
    pub(super) parent: Option<i64>,
    pub(super) name: StringId,
    /// The name was given as such, and not taken from the command line.
    pub(super) is_named: bool,
    pub(super) command_line: StringId,
    pub(super) labels: StringId,
    pub(super) start: Option<Moment>,
    pub(super) sort_index: i64,
}

impl ProcessFacts {
    /// Of a `ProcessDescriptor`.
    pub(super) fn parse(descriptor: Reader<'_>, strings: &mut Strings) -> Self {
        let labels = descriptor.strings(8).collect::<Vec<_>>().join(&b", "[..]);
        let started = Self::started_by(descriptor.strings(2), strings);
        // Chromium's child processes at times give their whole command line as their name.
        let is_command_line = |name: &[u8]| memchr::memmem::find(name, b" --").is_some();
        let name = descriptor.bytes(6).map(|name| match is_command_line(name) {
            true => (Self::started_by([name].into_iter(), strings).name, false),
            false => (strings.add(name), !name.is_empty()),
        });
        let (name, is_named) = name.unwrap_or((started.name, false));
        Self {
            pid: descriptor.int(1),
            name,
            is_named,
            labels: strings.add(&labels),
            start: descriptor.int(7).map(|time| Moment { clock: clocks::BOOTTIME, time }),
            sort_index: descriptor.int(3).unwrap_or(0),
            ..started
        }
    }

    fn or(self, earlier: Self) -> Self {
        Self {
            pid: self.pid.or(earlier.pid),
            parent: self.parent.or(earlier.parent),
            name: if earlier.is_named && !self.is_named { earlier.name } else { self.name.or(earlier.name) },
            is_named: self.is_named || earlier.is_named,
            command_line: self.command_line.or(earlier.command_line),
            labels: self.labels.or(earlier.labels),
            start: self.start.or(earlier.start),
            sort_index: if self.sort_index == 0 { earlier.sort_index } else { self.sort_index },
        }
    }

    /// Named by the first word of its command line.
    pub(super) fn started_by<'a>(arguments: impl Iterator<Item = &'a [u8]>, strings: &mut Strings) -> Self {
        let line = arguments.collect::<Vec<_>>().join(&b' ');
        let name = line.split(|&byte| byte == b' ').next().unwrap_or_default();
        Self { name: strings.add(name), command_line: strings.add(&line), ..Self::default() }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct ThreadFacts {
    pub(super) pid: Option<i32>,
    pub(super) tid: Option<i64>,
    pub(super) name: StringId,
    pub(super) sort_index: i64,
}

impl ThreadFacts {
    /// Of a `ThreadDescriptor`.
    pub(super) fn parse(descriptor: Reader<'_>, strings: &mut Strings) -> Self {
        Self {
            pid: descriptor.int(1).map(|pid| pid as i32),
            tid: descriptor.int(2),
            name: strings.add(descriptor.bytes(5).unwrap_or_default()),
            sort_index: descriptor.int(3).unwrap_or(0),
        }
    }

    fn or(self, earlier: Self) -> Self {
        Self {
            pid: self.pid.or(earlier.pid),
            tid: self.tid.or(earlier.tid),
            name: self.name.or(earlier.name),
            sort_index: if self.sort_index == 0 { earlier.sort_index } else { self.sort_index },
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct CounterFacts {
    pub(super) multiplier: f64,
    unit: StringId,
    pub(super) is_incremental: bool,
    /// It counts a thread's CPU time or instructions.
    pub(super) is_thread_clock: bool,
}

#[derive(Default)]
struct Descriptor {
    uuid: u64,
    /// When it first came.
    when: When,
    parent: Option<u64>,
    name: StringId,
    process: Option<Box<ProcessFacts>>,
    thread: Option<Box<ThreadFacts>>,
    counter: Option<CounterFacts>,
}

#[derive(Default)]
pub(super) struct Descriptors {
    /// In the order in which they first came.
    all: Vec<Descriptor>,
    indexes: HashMap<u64, usize>,
}

/// A track as the trace leaves it.
#[derive(Clone, Copy)]
pub(super) struct Track {
    pub(super) process: ProcessId,
    pub(super) tid: Option<i64>,
    /// Whether it is that thread's own track, and not one below it.
    pub(super) is_thread: bool,
    pub(super) name: StringId,
    /// Of a counter.
    pub(super) unit: StringId,
}

impl Descriptors {
    /// Takes in a `TrackDescriptor`. What it leaves out stays as it was.
    pub(super) fn add(&mut self, message: Reader<'_>, when: When, strings: &mut Strings) {
        let uuid = message.uint(1).unwrap_or(0);
        let index = *self.indexes.entry(uuid).or_insert_with(|| {
            self.all.push(Descriptor { uuid, when, ..Descriptor::default() });
            self.all.len() - 1
        });
        let track = &mut self.all[index];
        for field in message {
            match field {
                (5, Wire::Varint(parent)) => track.parent = Some(parent).filter(|&parent| parent != 0),
                (2 | 10 | 13, Wire::Bytes(name)) => track.name = strings.add(name),
                (3, Wire::Bytes(process)) => {
                    let earlier = track.process.as_deref().copied().unwrap_or_default();
                    track.process = Some(Box::new(ProcessFacts::parse(Reader(process), strings).or(earlier)));
                }
                (4, Wire::Bytes(thread)) => {
                    let earlier = track.thread.as_deref().copied().unwrap_or_default();
                    track.thread = Some(Box::new(ThreadFacts::parse(Reader(thread), strings).or(earlier)));
                }
                (8, Wire::Bytes(counter)) => {
                    let counter = Reader(counter);
                    track.counter = Some(CounterFacts {
                        multiplier: counter.int(4).filter(|&it| it != 0).unwrap_or(1) as f64,
                        unit: strings.add(unit(counter)),
                        is_incremental: counter.uint(5).unwrap_or(0) != 0,
                        is_thread_clock: matches!(counter.uint(1), Some(1 | 2)),
                    });
                }
                _ => {}
            }
        }
    }

    #[inline]
    pub(super) fn counter(&self, uuid: u64) -> Option<CounterFacts> {
        self.all[*self.indexes.get(&uuid)?].counter
    }

    pub(super) fn thread(&self, uuid: u64) -> Option<ThreadFacts> {
        self.all[*self.indexes.get(&uuid)?].thread.as_deref().copied()
    }

    /// Every track by its uuid. Adds the processes and threads that they describe.
    pub(super) fn resolve(
        &self,
        describer: &mut Describer<'_>,
        diagnostics: &Diagnostics,
    ) -> HashMap<u64, Track> {
        let parent_of = |index: usize| self.indexes.get(&self.all[index].parent?).copied();
        let processes: Vec<Option<ProcessId>> = self
            .all
            .iter()
            .map(|it| it.process.as_ref().map(|facts| describer.described_process(facts, it.when)))
            .collect();
        let mut owners: Vec<Option<(ProcessId, Option<i64>)>> = Vec::with_capacity(self.all.len());
        for (index, track) in self.all.iter().enumerate() {
            let of_thread = track.thread.as_deref().map(|thread| {
                let parent = parent_of(index).and_then(|parent| processes[parent]);
                (describer.described_thread(thread, track.when, processes[index].or(parent)), thread.tid)
            });
            owners.push(of_thread.or(processes[index].map(|process| (process, None))));
        }

        let (mut path, mut is_visited) = (Vec::new(), vec![false; self.all.len()]);
        let mut tracks = HashMap::default();
        for (index, track) in self.all.iter().enumerate() {
            let mut next = Some(index);
            while let Some(at) = next.filter(|&at| owners[at].is_none() && !is_visited[at]) {
                is_visited[at] = true;
                path.push(at);
                next = parent_of(at);
            }
            if let Some(again) = next.filter(|&at| owners[at].is_none()) {
                report_cycle(self.all[again].uuid, again, diagnostics);
            }
            let (process, tid) =
                next.and_then(|at| owners[at]).unwrap_or_else(|| (describer.tracker.unknown_process(), None));
            path.drain(..).for_each(|at| owners[at] = Some((process, tid)));
            let unit = track.counter.map_or(StringId::EMPTY, |counter| counter.unit);
            tracks.insert(
                track.uuid,
                Track { process, tid, is_thread: track.thread.is_some(), name: track.name, unit },
            );
        }
        tracks
    }
}

/// Of a `CounterDescriptor`.
fn unit(counter: Reader<'_>) -> &[u8] {
    const UNIT: u32 = 3;
    const UNIT_NAME: u32 = 6;
    match counter.uint(UNIT) {
        Some(1) => b"ns",
        Some(2) => b"count",
        Some(3) => b"bytes",
        _ => counter.bytes(UNIT_NAME).unwrap_or_default(),
    }
}

fn report_cycle(uuid: u64, index: usize, diagnostics: &Diagnostics) {
    diagnostics.report(WarningKind::TrackCycle, 1, index as u64, move |cycles| {
        let cycles = counted(cycles, "cycle");
        format!(
            "the parents of tracks form {cycles} (first at uuid {uuid}); those tracks belong to no process"
        )
    });
}
