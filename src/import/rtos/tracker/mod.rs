//! Follows what each core runs: its topmost ISR, or else its task.

mod isrs;
mod tasks;

use foldhash::HashMap;

use super::objects::{Key, NameTable, Objects};
use super::source::{Activity, Change, FoundSlice, State, WokenBy};
use super::{Action, MAX_CORES, Reason, Recording};
use crate::support::interner::Interner;
use crate::trace::Nanos;

/// Of ISRs on a core, and of calls in a thread. Past it, the ends of the outer ones must be missing.
const MAX_NESTING: usize = 64;
/// The thread of events that come while a core runs nothing, or nothing that is known.
const NO_TASK: usize = 0;
const NO_REASON: u32 = 0;
const BETWEEN_INTERRUPTS: u32 = 1;

pub(super) struct FoundThread {
    pub(super) name: String,
    pub(super) is_scheduled: bool,
    pub(super) end: Option<Nanos>,
}

#[derive(Default)]
struct Context {
    object: Option<usize>,
    /// The core whose task it is.
    core: Option<usize>,
    has_run: bool,
    /// The reason that it will wait for once it is off its core.
    blocked: Option<u32>,
    /// The change by which it last left a core and the reason to give, should that prove to be a wait.
    doubtful: Option<(usize, u32)>,
    calls: Vec<OpenCall>,
    end: Option<Nanos>,
}

struct OpenCall {
    number: u32,
    event: usize,
    reason: Option<u32>,
}

#[derive(Default)]
struct Core {
    task: Option<usize>,
    /// Each one's thread and slice, the innermost last.
    isrs: Vec<(usize, usize)>,
    is_ticking: bool,
    latest: Option<Nanos>,
}

pub(super) struct Tracker<'a> {
    recording: &'a dyn Recording,
    found: Activity,
    reasons: Interner<(&'a str, Option<usize>)>,
    threads: Vec<Context>,
    isr_threads: HashMap<(usize, Key), usize>,
    open_slices: HashMap<(Key, u64), Vec<usize>>,
    cores: [Core; MAX_CORES],
    /// Of the event at hand.
    event: usize,
    core: usize,
    time: Nanos,
    /// The first event after the latest loss. Nothing that began before it is ended by guesswork.
    whole_since: usize,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(recording: &'a dyn Recording, names: NameTable) -> Self {
        let mut reasons = Interner::default();
        reasons.intern(("", None));
        reasons.intern(("next interrupt", None));
        let (isr_threads, open_slices, cores, event, core, time, whole_since) = Default::default();
        let (found, threads) = (Activity::new(Objects::new(names)), vec![Context::default()]);
        Self {
            recording,
            found,
            reasons,
            threads,
            isr_threads,
            open_slices,
            cores,
            event,
            core,
            time,
            whole_since,
        }
    }

    /// Returns the time of the core's event before this one.
    pub(super) fn arrive(&mut self, event: usize, core: u8, time: Nanos) -> Option<Nanos> {
        (self.event, self.core, self.time) = (event, core.into(), time);
        self.cores[self.core].latest.replace(time)
    }

    /// Events are missing, so the core may be running anything.
    pub(super) fn forget(&mut self) {
        self.whole_since = self.event;
        self.cores[self.core].isrs.clear();
        if let Some(task) = self.cores[self.core].task.take() {
            (self.threads[task].core, self.threads[task].blocked) = (None, None);
        }
    }

    /// Returns the event's thread: the one that ran just before it, or the ISR that it starts.
    pub(super) fn apply(&mut self, actions: impl Iterator<Item = Action<'a>>) -> usize {
        let mut writer = self.running().unwrap_or(NO_TASK);
        let was_ticking = std::mem::take(&mut self.cores[self.core].is_ticking);
        for action in actions {
            match action {
                Action::Name(key, name) if !name.is_empty() => {
                    let object = self.living(key);
                    self.found.objects.all[object].name = Some(name.into_owned());
                }
                Action::Name(..) => {}
                Action::Create(key) => self.create(key),
                Action::Delete(key, name) => self.delete(key, name.map(Into::into)),
                Action::Switch(key) => self.switch(key),
                Action::SwitchCore(core, key) => {
                    let own = std::mem::replace(&mut self.core, core.into());
                    self.switch(key);
                    self.core = own;
                }
                Action::Leave(task) => {
                    if task.is_none() || task == self.cores[self.core].task.and_then(|it| self.key_of(it)) {
                        self.leave(None, false);
                    }
                }
                Action::Idle => self.leave(None, true),
                Action::Wake(key) => self.wake(key, was_ticking),
                Action::Block { task, reason } => self.block(task, reason),
                Action::Unblock => self.threads[writer].blocked = None,
                Action::Tick => self.cores[self.core].is_ticking = true,
                Action::IsrEnter(key) => writer = self.enter_isr(key),
                Action::IsrExit => {
                    self.end_isrs(self.cores[self.core].isrs.len().saturating_sub(1));
                    self.resume();
                }
                Action::IsrResume(key) => {
                    let isr = self.isr(key);
                    match self.depth_of(isr) {
                        Some(depth) => self.end_isrs(depth + 1),
                        // It began before the recording, and is under all that are known.
                        None => {
                            self.end_isrs(0);
                            self.enter_isr(key);
                        }
                    }
                    self.resume();
                }
                Action::Call(number, reason) => self.call(writer, number, reason),
                Action::EndCall(number) => self.end_call(writer, number),
                Action::Begin { name, pair } => {
                    let object = self.found.objects.current(name);
                    let slice = self.begin_slice(self.event, writer, Some(object));
                    self.open_slices.entry(pair).or_default().push(slice);
                }
                Action::End(pair) => {
                    if let Some(slice) = self.open_slices.get_mut(&pair).and_then(Vec::pop)
                        && self.found.slices[slice].begin as usize >= self.whole_since
                    {
                        self.found.slices[slice].end = Some(self.event as u32);
                    }
                }
                Action::Count(key, value) => {
                    let object = self.found.objects.current(key);
                    self.found.counts.push((self.event as u32, object as u32, value));
                }
            }
        }
        writer
    }

    pub(super) fn finish(self) -> (Activity, Vec<FoundThread>) {
        let Self { mut found, reasons, threads, .. } = self;
        let word = |&(what, object): &(&str, Option<usize>)| {
            object.map_or_else(|| what.to_owned(), |it| format!("{what} {}", found.objects.name(it)))
        };
        found.reasons = reasons.values().iter().map(word).collect();
        let describe = |thread: Context| FoundThread {
            name: thread.object.map_or("(no task)".into(), |it| found.objects.name(it).into_owned()),
            is_scheduled: thread.object.is_some(),
            end: thread.end,
        };
        let threads = threads.into_iter().map(describe).collect();
        (found, threads)
    }

    fn running(&self) -> Option<usize> {
        let core = &self.cores[self.core];
        core.isrs.last().map(|&(thread, _)| thread).or(core.task)
    }

    fn key_of(&self, thread: usize) -> Option<Key> {
        Some(self.found.objects.all[self.threads[thread].object?].key)
    }

    fn change(&mut self, thread: usize, state: State) {
        self.found.changes.push(Change { event: self.event as u32, thread: thread as u32, state });
    }

    fn reason(&mut self, reason: Reason<'a>) -> u32 {
        let object = reason.object.map(|key| self.found.objects.current(key));
        self.reasons.intern((reason.what, object)) as u32
    }

    fn begin_slice(&mut self, begin: usize, thread: usize, name: Option<usize>) -> usize {
        let (begin, thread, name) = (begin as u32, thread as u32, name.map(|it| it as u32));
        self.found.slices.push(FoundSlice { begin, end: None, thread, name });
        self.found.slices.len() - 1
    }
}
