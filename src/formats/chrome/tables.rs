//! Gives kinds, processes and threads their ids in the order in which the file first has them.

use foldhash::HashMap;

use super::batch::{Metadata, Setting};
use super::colors;
use super::raw::Raw;
use crate::formats::trace_event::{NO_CATEGORY, Phase};
use crate::support::color::Rgb;
use crate::trace::{Catalog, KindId, OsId, Process, ProcessId, ProviderId, Thread, ThreadId};

#[derive(Default)]
pub(super) struct Tables {
    pub(super) catalog: Catalog,
    /// By kind.
    pub(super) phases: Vec<Phase>,
    kinds: HashMap<(Phase, Box<str>, ProviderId, Option<Rgb>), KindId>,
    processes: HashMap<OsId, ProcessId>,
    threads: HashMap<(ProcessId, OsId), ThreadId>,
}

impl Tables {
    pub(super) fn kind(&mut self, [letter, name, category, color]: [Raw<'_>; 4]) -> KindId {
        let phase = letter.0.first().copied().and_then(Phase::of_letter).unwrap_or(Phase::Instant);
        let category = category.text();
        let provider = self.catalog.provider(if category.is_empty() { NO_CATEGORY } else { &category }, None);
        let key = (phase, name.text().into(), provider, colors::named(color.bare()));
        *self.kinds.entry(key).or_insert_with_key(|(_, name, _, color)| {
            let mut kind = phase.kind(provider, name);
            kind.color = *color;
            self.phases.push(phase);
            self.catalog.add_kind(kind)
        })
    }

    pub(super) fn thread(&mut self, pid: OsId, tid: OsId) -> ThreadId {
        let process = self.process(pid);
        let add = |(_, tid): &(_, OsId)| self.catalog.add_thread(Thread::new(process, tid.clone()));
        *self.threads.entry((process, tid)).or_insert_with_key(add)
    }

    /// Metadata may repeat, and the last wins.
    pub(super) fn apply(&mut self, Metadata { pid, tid, setting }: Metadata) {
        match setting {
            Setting::ProcessName(name) => self.process_row(pid).name = Some(name),
            Setting::ProcessLabels(labels) => self.process_row(pid).tag = Some(labels),
            Setting::ProcessOrder(index) => self.process_row(pid).sort_index = index,
            Setting::ThreadName(name) => self.thread_row(pid, tid).name = Some(name),
            Setting::ThreadOrder(index) => self.thread_row(pid, tid).sort_index = index,
        }
    }

    fn process(&mut self, pid: OsId) -> ProcessId {
        *self
            .processes
            .entry(pid)
            .or_insert_with_key(|pid| self.catalog.add_process(Process::new(pid.clone())))
    }

    fn process_row(&mut self, pid: OsId) -> &mut Process {
        let process = self.process(pid);
        &mut self.catalog[process]
    }

    fn thread_row(&mut self, pid: OsId, tid: OsId) -> &mut Thread {
        let thread = self.thread(pid, tid);
        &mut self.catalog[thread]
    }
}
