//! Reads an event's line again, for its fields, its slice, its part in the schedule or its stack.

use foldhash::HashMap;

use super::fields::{self, field};
use super::form::Form;
use super::line::{Line, number};
use super::sched;
use crate::formats::trace_event::{Event, MarkerPairer, Pairer, Phase};
use crate::import::{ChunkCache, ChunkReader, Input, report_unreadable, schedule_linux};
use crate::trace::{
    Decoder, EventId, Fields, Kind, Nanos, Part, ScheduleBuilder, Source, StacksBuilder, TimelineBuilder,
    Value,
};

const CHUNK_LEN: usize = 64 << 10;
/// Chunks overlap by this much, so that nearly every line lies whole in one.
const CHUNK_OVERHANG: usize = 1 << 10;
pub(super) const CACHE_BUDGET: usize = 16 << 20;
/// The kernel prints a stack into a buffer of at most this size.
const MAX_STACK_LEN: usize = 8 << 10;

/// A line's offset and length.
#[derive(Clone, Copy)]
pub(super) struct Locator(pub(super) u64);

impl Locator {
    pub(super) fn new(offset: u64, len: usize) -> Self {
        Self(offset << u16::BITS | len as u64)
    }

    pub(super) fn offset(self) -> u64 {
        self.0 >> u16::BITS
    }

    fn len(self) -> usize {
        usize::from(self.0 as u16)
    }
}

pub(super) struct FtraceSource {
    pub(super) input: Input,
    pub(super) cache: ChunkCache,
    /// By key.
    pub(super) forms: Vec<Form>,
    /// Before this time, the events of some CPU were overwritten.
    pub(super) whole_since: Option<Nanos>,
}

impl FtraceSource {
    fn lines<'a>(&'a self, part: Part<'a>) -> Lines<'a> {
        Lines { source: self, part, chunks: self.cache.reader(), scratch: Vec::new() }
    }

    #[inline]
    fn form(&self, part: Part<'_>, event: EventId) -> Form {
        self.forms[part.key_of(event).index()]
    }
}

impl Source for FtraceSource {
    fn decoder<'a>(&'a self, part: Part<'a>) -> Box<dyn Decoder + 'a> {
        Box::new(self.lines(part))
    }

    fn pair(&self, part: Part<'_>, into: &mut TimelineBuilder<'_>) {
        let (mut lines, mut pairer, mut markers) =
            (self.lines(part), Pairer::new(part.trace()), MarkerPairer::default());
        for event in part.event_ids() {
            match self.form(part, event) {
                Form::Marker(phase @ (Phase::Begin | Phase::End)) => {
                    pairer.add(into, &Event::new(event, phase, part[part.kind_of(event)].base_name()));
                }
                Form::Marker(_) => {
                    if let Some(marker) = lines.get(event).and_then(|line| line.marker()) {
                        markers.add(part, into, event, marker);
                    }
                }
                Form::CpuState(what) => {
                    let Some(line) = lines.get(event) else { continue };
                    let value = |key| field(line.text, key).and_then(number).map(i64::cast_unsigned);
                    if let (Some(cpu), Some(state)) = (value("cpu_id"), value("state")) {
                        what.add(part, into, event, cpu, state);
                    }
                }
                _ => {}
            }
        }
    }

    fn schedule(&self, part: Part<'_>, into: &mut ScheduleBuilder<'_>) {
        if let Some(time) = self.whole_since {
            into.whole_since(part.trace_time(time));
        }
        let is_wanted = |kind: &Kind| sched::is_wanted(self.forms[kind.key.index()]);
        let decode = |lines: &mut Lines<'_>, event| {
            let line = lines.get(event)?;
            Some((Some(line.cpu), sched::read(self.form(part, event), &line)?))
        };
        schedule_linux(part, into, is_wanted, || self.lines(part), decode);
    }

    fn stacks(&self, part: Part<'_>, into: &mut StacksBuilder<'_>) {
        if !self.forms.contains(&Form::Stack) {
            return;
        }
        let (mut lines, mut previous) = (self.lines(part), HashMap::default());
        for event in part.event_ids() {
            let Some(cpu) = lines.get(event).map(|line| line.cpu) else { continue };
            if self.form(part, event) != Form::Stack {
                previous.insert(cpu, event);
                continue;
            }
            let Some(text) = lines.bytes(event, MAX_STACK_LEN) else { continue };
            let text = String::from_utf8_lossy(text);
            let frames = text.lines().skip(1).map_while(|line| line.trim().strip_prefix("=> "));
            let functions: Vec<&str> = frames.filter_map(|frame| frame.split([' ', '+']).next()).collect();
            let frames: Vec<_> =
                functions.iter().rev().map(|name| into.named_frame("kernel", name)).collect();
            let stack = into.stack(frames);
            into.set_stack(previous.remove(&cpu).unwrap_or(event), stack);
        }
    }
}

/// One thread's reader of the lines of events.
struct Lines<'a> {
    source: &'a FtraceSource,
    part: Part<'a>,
    chunks: ChunkReader<'a>,
    scratch: Vec<u8>,
}

impl Lines<'_> {
    /// `None`, with a diagnostic, if the file is no longer what it was.
    #[inline]
    fn get(&mut self, event: EventId) -> Option<Line<'_>> {
        let part = self.part;
        let line = Line::parse(self.bytes(event, 0)?);
        if line.is_none() {
            report_unreadable(&part, event, None);
        }
        line
    }

    /// The event's line, and up to `more` bytes after it.
    #[inline]
    fn bytes(&mut self, event: EventId, more: usize) -> Option<&[u8]> {
        let (input, locator) = (&self.source.input, Locator(self.part.locator(event)));
        let (offset, len) = (locator.offset(), locator.len() + more);
        let (number, at) = (offset / CHUNK_LEN as u64, (offset % CHUNK_LEN as u64) as usize);
        let bytes = if at + len > CHUNK_LEN + CHUNK_OVERHANG || input.in_memory().is_some() {
            input.read(offset, len, &mut self.scratch)
        } else {
            let load = || input.read_vec(offset - at as u64, CHUNK_LEN + CHUNK_OVERHANG);
            self.chunks.get(number, load).map(|chunk| &chunk[at..chunk.len().min(at + len)])
        };
        bytes.inspect_err(|error| report_unreadable(&self.part, event, Some(error))).ok()
    }
}

impl Decoder for Lines<'_> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        let form = self.source.form(self.part, event);
        let Some(line) = self.get(event) else { return };
        match form {
            Form::Print => into.push("buf", Value::Text(&String::from_utf8_lossy(line.printed()))),
            Form::Marker(_) => line.marker().into_iter().for_each(|marker| marker.push_fields(into)),
            _ => sched::push_short_form(form, line.text, into)
                .unwrap_or_else(|| fields::push_all(line.text, into)),
        }
    }

    fn context(&mut self, event: EventId, into: &mut Fields) {
        if let Some(line) = self.get(event) {
            into.push("cpu", Value::UInt(line.cpu.into()));
        }
    }
}
