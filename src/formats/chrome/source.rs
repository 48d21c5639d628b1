//! Goes back to the file for what loading left there: arguments, ids, stacks and counter values.

use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use super::batch::{Locator, duration_of};
use super::entry::{Entry, Key};
use super::frames::Frames;
use super::json::Scanner;
use super::payload;
use super::raw::{Raw, id_value, unescape};
use super::window::Window;
use crate::formats::trace_event::{Event, Id, Pairer, Phase};
use crate::formats::{ChunkCache, ChunkReader, Input};
use crate::support::units::counted;
use crate::trace::{Decoder, EventId, Fields, Source, TimelineBuilder, Trace};

/// Small, so that an event costs little even if the file is in no order at all.
const CHUNK_LEN: usize = 16 << 10;
/// Chunks overlap by this much, so that nearly every event lies whole in one.
const CHUNK_OVERHANG: usize = 1 << 10;
const CACHE_BUDGET: usize = 16 << 20;

pub(super) struct ChromeSource {
    input: Input,
    cache: ChunkCache,
    /// By kind.
    phases: Vec<Phase>,
    stack_frames: Option<Range<u64>>,
    frames: OnceLock<Frames>,
}

impl ChromeSource {
    pub(super) fn new(input: Input, phases: Vec<Phase>, stack_frames: Option<Range<u64>>) -> Self {
        Self { input, cache: ChunkCache::new(CACHE_BUDGET), phases, stack_frames, frames: OnceLock::new() }
    }

    fn entries<'a>(&'a self, trace: &'a Trace) -> Entries<'a> {
        Entries { source: self, trace, chunks: self.cache.reader(), window: Window::new(&self.input) }
    }

    fn frames(&self, trace: &Trace, event: EventId) -> &Frames {
        self.frames.get_or_init(|| {
            let table = self.stack_frames.clone().unwrap_or_default();
            let table = self.input.read_vec(table.start, (table.end - table.start) as usize);
            let table = table.inspect_err(|error| report_unreadable(trace, event, error));
            Frames::parse(Raw(&table.unwrap_or_default()))
        })
    }
}

impl Source for ChromeSource {
    fn decoder<'a>(&'a self, trace: &'a Trace) -> Box<dyn Decoder + 'a> {
        Box::new(self.entries(trace))
    }

    fn pair(&self, trace: &Trace, into: &mut TimelineBuilder<'_>) {
        let (mut pairer, mut entries) = (Pairer::new(trace), self.entries(trace));
        for id in (0..trace.len()).map(EventId::new) {
            let (kind, phase) = (&trace[trace.kind_of(id)], self.phases[trace.kind_of(id).index()]);
            let category = &trace[kind.provider].name;
            let event = Event { category, ..Event::new(id, phase, kind.base_name()) };
            match Locator(trace.locator(id)).duration() {
                duration @ Some(_) => pairer.add(into, &Event { duration, ..event }),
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
        binds_to_enclosing: entry[Key::BindingPoint].bare() == b"e",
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
    entry[Key::Args].members(|series, value| {
        let Some(value) = value.float().filter(|value| value.is_finite()) else { return };
        name.truncate(stem);
        if series != b"value" {
            name.extend([" ", &unescape(series)]);
        }
        into.counter(event.event, trace.process_of(event.event), &name, value);
    });
}

/// One thread's way to the entries of events.
struct Entries<'a> {
    source: &'a ChromeSource,
    trace: &'a Trace,
    chunks: ChunkReader<'a>,
    window: Window<'a>,
}

impl Entries<'_> {
    /// Leaves a diagnostic instead if the file is no longer what it was.
    fn visit(&mut self, event: EventId, visit: impl FnMut(&Entry<'_>)) {
        if let Err(error) = self.read(Locator(self.trace.locator(event)).offset(), visit) {
            report_unreadable(self.trace, event, &error);
        }
    }

    fn read(&mut self, offset: u64, mut visit: impl FnMut(&Entry<'_>)) -> io::Result<()> {
        let mut parse = |scanner: &mut Scanner<'_>| {
            let mut entry = Entry::default();
            entry.read(scanner).map(|()| visit(&entry))
        };
        let (number, at) = (offset / CHUNK_LEN as u64, (offset % CHUNK_LEN as u64) as usize);
        let load = || self.source.input.read_vec(offset - at as u64, CHUNK_LEN + CHUNK_OVERHANG);
        if parse(&mut Scanner { bytes: self.chunks.get(number, load)?, at }).is_ok() {
            return Ok(());
        }
        let (result, _) = self.window.attempt(offset, parse)?;
        result.map_err(|_| io::Error::other("the file has changed since it was opened"))
    }
}

impl Decoder for Entries<'_> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        self.visit(event, |entry| payload::push_args(entry[Key::Args], into));
    }

    fn context(&mut self, event: EventId, into: &mut Fields) {
        self.visit(event, |entry| payload::push_context(entry, into));
    }

    fn stack(&mut self, event: EventId) -> Vec<String> {
        let Self { source, trace, .. } = *self;
        let mut stack = Vec::new();
        self.visit(event, |entry| {
            if entry[Key::StackFrame].is_missing() {
                entry[Key::Stack].items(|frame| stack.push(frame.text().into_owned()));
                stack.reverse();
            } else {
                stack = source.frames(trace, event).stack(&entry[Key::StackFrame].text());
            }
        });
        stack
    }
}

fn report_unreadable(trace: &Trace, event: EventId, error: &io::Error) {
    trace.diagnostics().report_event("unreadable_payload", event, || {
        let reason = error.to_string();
        move |events| format!("{reason}, so the fields of {} are missing", counted(events, "event"))
    });
}
