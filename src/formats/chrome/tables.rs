//! Gives kinds and threads their ids in the order in which a document first has them.

use foldhash::HashMap;

use super::batch::{Metadata, Setting};
use super::colors;
use super::entry::{Entry, Key};
use super::raw::Raw;
use crate::formats::trace_event::{NO_CATEGORY, Phase};
use crate::import::{Importer, Writer};
use crate::support::color::Rgb;
use crate::support::interner::Interner;
use crate::trace::{KindKey, OsId, Process, ProviderId, Thread, ThreadId, WriterId};

/// JSON has no record of a start, so an id has one holder at all times.
const ANY_TIME: i64 = 0;

#[derive(Default)]
pub(super) struct IdTables {
    pub(super) importer: Importer,
    /// By key.
    pub(super) phases: Vec<Phase>,
    pub(super) writers: Interner<Writer>,
    kinds: HashMap<(Phase, Box<str>, ProviderId, Option<Rgb>), KindKey>,
    /// By tid, the first pid that has it.
    pids: HashMap<OsId, OsId>,
}

impl IdTables {
    pub(super) fn kind(&mut self, [letter, name, category, color]: [Raw<'_>; 4]) -> KindKey {
        let phase = letter.0.first().copied().and_then(Phase::of_letter).unwrap_or(Phase::Instant);
        let category = category.text();
        let provider =
            self.importer.catalog.provider(if category.is_empty() { NO_CATEGORY } else { &category }, None);
        let traits = (phase, name.text().into(), provider, colors::named(color.bare()));
        *self.kinds.entry(traits).or_insert_with_key(|(_, name, _, color)| {
            let (key, mut kind) = (KindKey::new(self.phases.len()), phase.kind(provider, name));
            kind.color = *color;
            self.phases.push(phase);
            self.importer.add_kind(key, kind);
            key
        })
    }

    pub(super) fn writer(&mut self, pid: &OsId, tid: &OsId) -> WriterId {
        let thread = self.thread(pid, tid);
        WriterId::new(self.writers.intern(Writer::Thread(thread)))
    }

    /// For one of the envelope's `samples`, which may lack a name and a pid.
    pub(super) fn sample(&mut self, entry: &Entry<'_>) -> (KindKey, WriterId) {
        let name = if entry[Key::Name].is_missing() { Raw(b"\"sample\"") } else { entry[Key::Name] };
        let (mut pid, tid) = (entry[Key::Pid].os_id(), entry[Key::Tid].os_id());
        if let (OsId::Unknown, Some(known)) = (&pid, self.pids.get(&tid)) {
            pid = known.clone();
        }
        (self.kind([Raw(b"P"), name, Raw(b"\"samples\""), Raw::default()]), self.writer(&pid, &tid))
    }

    /// Metadata may repeat, and the last wins.
    pub(super) fn apply(&mut self, Metadata { pid, tid, setting }: Metadata) {
        match setting {
            Setting::ProcessName(name) => self.process_row(&pid).name = Some(name),
            Setting::ProcessLabels(labels) => self.process_row(&pid).tag = Some(labels),
            Setting::ProcessOrder(index) => self.process_row(&pid).sort_index = index,
            Setting::ThreadName(name) => self.thread_row(&pid, &tid).name = Some(name),
            Setting::ThreadOrder(index) => self.thread_row(&pid, &tid).sort_index = index,
        }
    }

    fn thread(&mut self, pid: &OsId, tid: &OsId) -> ThreadId {
        self.pids.entry(tid.clone()).or_insert_with(|| pid.clone());
        let process = self.importer.tasks.process_at(pid, ANY_TIME);
        self.importer.tasks.thread_in(process, tid, ANY_TIME)
    }

    fn process_row(&mut self, pid: &OsId) -> &mut Process {
        let process = self.importer.tasks.process_at(pid, ANY_TIME);
        &mut self.importer.tasks[process]
    }

    fn thread_row(&mut self, pid: &OsId, tid: &OsId) -> &mut Thread {
        let thread = self.thread(pid, tid);
        &mut self.importer.tasks[thread]
    }
}
