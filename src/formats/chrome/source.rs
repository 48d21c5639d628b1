//! Goes back to the file for what loading left there: arguments, ids and counter values.

use std::io;
use std::sync::Arc;

use super::batch::{Locator, duration_of};
use super::entry::{Entry, Key};
use super::json::Scanner;
use super::payload;
use super::raw::{id_value, unescape};
use super::stacks::{self, StackHints};
use super::window::Window;
use crate::formats::trace_event::{Event, Id, Pairer, Phase};
use crate::import::{ChunkCache, ChunkReader, Input, report_unreadable};
use crate::trace::{Decoder, EventId, Fields, Part, Source, StacksBuilder, TimelineBuilder, Trace};

/// Small, so that an event costs little even if the file is in no order at all.
const CHUNK_LEN: usize = 16 << 10;
/// Chunks overlap by this much, so that nearly every event lies whole in one.
const CHUNK_OVERHANG: usize = 1 << 10;
pub(super) const CACHE_BUDGET: usize = 16 << 20;

/// What all documents of a file share.
pub(super) struct JsonFile {
    pub(super) input: Input,
    pub(super) cache: ChunkCache,
}

pub(super) struct ChromeSource {
    pub(super) file: Arc<JsonFile>,
    /// By key.
    phases: Vec<Phase>,
    pub(super) stacks: StackHints,
}

impl ChromeSource {
    pub(super) fn new(file: Arc<JsonFile>, phases: Vec<Phase>, stacks: StackHints) -> Self {
        Self { file, phases, stacks }
    }

    pub(super) fn entries<'a>(&'a self, trace: &'a Trace) -> Entries<'a> {
        Entries {
            source: self,
            trace,
            chunks: self.file.cache.reader(),
            window: Window::new(&self.file.input),
        }
    }
}

impl Source for ChromeSource {
    /// Writers round `ts` and `dur` apart.
    fn has_rounded_times(&self) -> bool {
        true
    }

    fn decoder<'a>(&'a self, part: Part<'a>) -> Box<dyn Decoder + 'a> {
        Box::new(self.entries(part.trace()))
    }

    fn stacks(&self, part: Part<'_>, into: &mut StacksBuilder<'_>) {
        stacks::add_stacks(self, part, into);
    }

    fn pair(&self, part: Part<'_>, into: &mut TimelineBuilder<'_>) {
        let trace = part.trace();
        let (mut pairer, mut entries) = (Pairer::new(trace), self.entries(trace));
        for id in part.event_ids() {
            let kind = &trace[trace.kind_of(id)];
            let (phase, category) = (self.phases[kind.key.index()], &trace[kind.provider].name);
            let event = Event { category, ..Event::new(id, phase, kind.base_name()) };
            match Locator(trace.locator(id)).complete(event) {
                Some(event) => pairer.add(into, &event),
                None if phase == Phase::Counter => {
                    entries.visit(id, |entry| add_counters(trace, into, &event, entry));
                }
                None => entries.visit(id, |entry| add_with_ids(&mut pairer, into, &event, entry)),
            }
        }
    }
}

fn add_with_ids(
    pairer: &mut Pairer<'_>,
    into: &mut TimelineBuilder<'_>,
    event: &Event<'_>,
    entry: &Entry<'_>,
) {
    let id = entry.id().map(|(id, is_local)| (id.text(), is_local));
    let (scope, bind_id) = (entry[Key::Scope].text(), entry[Key::BindId].text());
    let event = Event {
        scope: &scope,
        id: id.as_ref().map(|(id, is_local)| Id { value: id_value(id), is_local: *is_local }),
        duration: duration_of(entry),
        bind_id: (!bind_id.is_empty()).then(|| id_value(&bind_id)),
        flow_in: entry[Key::FlowIn].is_true(),
        flow_out: entry[Key::FlowOut].is_true(),
        binds_to_enclosing: entry.binds_to_enclosing(),
        ..*event
    };
    pairer.add(into, &event);
}

/// Each argument is a series, named as in `heap[0x1f] used`. One called `value` adds nothing to the name.
fn add_counters(trace: &Trace, into: &mut TimelineBuilder<'_>, event: &Event<'_>, entry: &Entry<'_>) {
    let mut name = event.name.to_owned();
    if let Some((id, _)) = entry.id() {
        name.extend(["[", &id.text(), "]"]);
    }
    let stem = name.len();
    entry.each_argument(|series, (value, _)| {
        let Some(value) = value.float().filter(|value| value.is_finite()) else { return };
        name.truncate(stem);
        if series != b"value" {
            name.extend([" ", &unescape(series)]);
        }
        into.counter(event.event, trace.process_of(event.event), &name, value);
    });
}

/// One thread's reader of the entries of events.
pub(super) struct Entries<'a> {
    source: &'a ChromeSource,
    trace: &'a Trace,
    chunks: ChunkReader<'a>,
    window: Window<'a>,
}

impl Entries<'_> {
    /// Leaves a diagnostic instead if the file is no longer what it was.
    pub(super) fn visit(&mut self, event: EventId, visit: impl FnMut(&Entry<'_>)) {
        if let Err(error) = self.read(Locator(self.trace.locator(event)).offset(), visit) {
            report_unreadable(self.trace, event, Some(&error));
        }
    }

    fn read(&mut self, offset: u64, mut visit: impl FnMut(&Entry<'_>)) -> io::Result<()> {
        let mut parse = |scanner: &mut Scanner<'_>| {
            let mut entry = Entry::default();
            entry.read(scanner).map(|()| visit(&entry))
        };
        let (number, at) = (offset / CHUNK_LEN as u64, (offset % CHUNK_LEN as u64) as usize);
        let load = || self.source.file.input.read_vec(offset - at as u64, CHUNK_LEN + CHUNK_OVERHANG);
        if parse(&mut Scanner { bytes: self.chunks.get(number, load)?, at }).is_ok() {
            return Ok(());
        }
        let (mut result, _) = self.window.attempt(offset, parse)?;
        if result.is_err() {
            (result, _) =
                self.window.attempt(offset, |scanner| Entry::repair(scanner).map(|entry| visit(&entry)))?;
        }
        result.map_err(|_| io::Error::other("the file has changed since it was opened"))
    }
}

impl Decoder for Entries<'_> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        self.visit(event, |entry| payload::push_args(entry, into));
    }

    fn context(&mut self, event: EventId, into: &mut Fields) {
        self.visit(event, |entry| payload::push_context(entry, into));
    }
}
