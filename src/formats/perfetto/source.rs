//! Goes back to the file for an event's payload.

use foldhash::HashMap;

use super::chunk::{Chunk, Locator};
use super::counters::{self, Sample};
use super::ftrace::{Compact, DescribedEvents};
use super::kinds::{EventType, Form};
use super::payload::{PayloadFault, Payloads};
use super::schedule::SchedulerNotes;
use super::stacks::{self, StackHints};
use super::strings::{Generation, StringId, Strings};
use super::track_event::{self, field, legacy};
use super::tracks::Track;
use super::wire::Reader;
use super::{logcat, pairing, stats};
use crate::formats::trace_event::{Marker, counter_value};
use crate::import::{ChunkCache, ChunkReader, Input, report_unreadable};
use crate::trace::{
    Decoder, EventId, Fields, OsId, Part, ScheduleBuilder, Source, StacksBuilder, TimelineBuilder, Value,
    WriterId,
};

/// Where events are, once all is known.
pub(super) struct ResolvedTrack {
    pub(super) generation: Generation,
    /// An end closes the innermost begin of its stack.
    pub(super) stack: u32,
    /// The name of the track, if that is not the thread's own. It may be empty.
    pub(super) name: Option<StringId>,
    pub(super) cpu: Option<u32>,
}

pub(super) struct PerfettoSource {
    pub(super) input: Input,
    pub(super) chunks: Vec<Chunk>,
    pub(super) cache: ChunkCache,
    pub(super) strings: Strings,
    /// By key.
    pub(super) types: Vec<EventType>,
    /// By context.
    pub(super) resolved: Vec<ResolvedTrack>,
    pub(super) context_of_event: Vec<WriterId>,
    pub(super) stacks: usize,
    pub(super) tracks: HashMap<u64, Track>,
    pub(super) samples: Vec<Sample>,
    pub(super) compact: Vec<Compact>,
    pub(super) described: DescribedEvents,
    pub(super) stat_units: HashMap<StringId, StringId>,
    pub(super) scheduler: SchedulerNotes,
    pub(super) stack_hints: StackHints,
}

impl PerfettoSource {
    #[inline]
    pub(super) fn track_of(&self, trace: Part<'_>, event: EventId) -> &ResolvedTrack {
        &self.resolved[self.context_of_event[trace.index_of(event)].index()]
    }

    #[inline]
    pub(super) fn event_type(&self, trace: Part<'_>, event: EventId) -> EventType {
        self.types[trace.key_of(event).index()]
    }

    pub(super) fn messages<'a>(&'a self, trace: Part<'a>) -> Messages<'a> {
        Messages { source: self, trace, chunks: self.cache.reader() }
    }
}

impl Source for PerfettoSource {
    fn decoder<'a>(&'a self, trace: Part<'a>) -> Box<dyn Decoder + 'a> {
        Box::new(self.messages(trace))
    }

    fn schedule(&self, part: Part<'_>, into: &mut ScheduleBuilder<'_>) {
        super::schedule::schedule(self, part, into);
    }

    fn stacks(&self, trace: Part<'_>, into: &mut StacksBuilder<'_>) {
        stacks::add_stacks(self, trace, into);
    }

    fn pair(&self, trace: Part<'_>, into: &mut TimelineBuilder<'_>) {
        pairing::pair(self, trace, into);
    }
}

/// One thread's reader of the messages of events.
pub(super) struct Messages<'a> {
    source: &'a PerfettoSource,
    trace: Part<'a>,
    chunks: ChunkReader<'a>,
}

impl Messages<'_> {
    /// A track event, or the payload of an ftrace event. `None`, with a diagnostic, if the file is no
    /// longer what it was.
    #[inline]
    pub(super) fn get(&mut self, event: EventId) -> Option<Reader<'_>> {
        let (source, locator) = (self.source, Locator(self.trace.locator(event)));
        let load = || source.chunks[locator.chunk()].contents(&source.input);
        match self.chunks.get(locator.chunk() as u64, load).map(|chunk| locator.message(chunk)) {
            Ok(Some(message)) => return Some(Reader(message)),
            Ok(None) => report_unreadable(&self.trace, event, None),
            Err(error) => report_unreadable(&self.trace, event, Some(&error)),
        }
        None
    }

    pub(super) fn compact(&self, event: EventId) -> Compact {
        self.source.compact[self.trace.locator(event) as usize]
    }

    fn push_compact(&self, event: EventId, names: [&str; 4], into: &mut Fields) {
        let Compact { tid, priority, detail, comm } = self.compact(event);
        let numbers = [tid, priority, detail].map(|number| Value::Int(number.into()));
        let values = [Value::Text(&self.source.strings[comm])].into_iter().chain(numbers);
        names.into_iter().zip(values).for_each(|(name, value)| into.push(name, value));
    }

    fn push_samples(&self, event: EventId, into: &mut Fields) {
        let source = self.source;
        for sample in counters::of_event(&source.samples, Locator(self.trace.locator(event))) {
            let track = &source.tracks[&sample.track];
            if sample.is_extra && track.name != StringId::EMPTY {
                into.push(&source.strings[track.name], counter_value(sample.value));
            } else {
                push_value(sample.value, &source.strings[track.unit], into);
            }
        }
    }
}

fn push_value(value: f64, unit: &str, into: &mut Fields) {
    into.push("value", counter_value(value));
    if !unit.is_empty() {
        into.push("unit", Value::Text(unit));
    }
}

impl Decoder for Messages<'_> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        let Self { source, trace, .. } = *self;
        let EventType { form, name, .. } = source.event_type(trace, event);
        let generation = source.track_of(trace, event).generation;
        let fault = match form {
            Form::CompactWaking => {
                return self.push_compact(event, ["comm", "pid", "prio", "target_cpu"], into);
            }
            Form::CompactSwitch => {
                if let OsId::Number(tid) = trace[trace.thread_of(event)].tid {
                    into.push("prev_pid", Value::Int(tid as i64));
                }
                return self.push_compact(event, ["next_comm", "next_pid", "next_prio", "prev_state"], into);
            }
            Form::Marker(field, _) => {
                let marker = self.get(event).and_then(|payload| Marker::parse(field, payload));
                return marker.into_iter().for_each(|marker| marker.push_fields(into));
            }
            Form::Sample => {
                let Some(message) = self.get(event) else { return };
                return stacks::push_sample(message, into);
            }
            Form::Stat => {
                let value = stats::value_of(Locator(trace.locator(event)));
                return push_value(value, &source.strings[source.stat_units[&name]], into);
            }
            Form::Log { .. } => {
                let Some(line) = self.get(event) else { return };
                return logcat::push_fields(line, into);
            }
            Form::Frame(frame) => {
                let Some(message) = self.get(event) else { return };
                return frame.push_fields(message, into);
            }
            Form::Described(index) => {
                let Some(payload) = self.get(event) else { return };
                let (_, schema) = source.described.get(index);
                Payloads::new(&source.strings, generation, into).described_event(schema, payload)
            }
            Form::Ftrace(field) => {
                let Some(payload) = self.get(event) else { return };
                Payloads::new(&source.strings, generation, into).kernel_event(field, payload)
            }
            Form::Track(_) | Form::Legacy(_) => {
                self.push_samples(event, into);
                let Some(message) = self.get(event) else { return };
                Payloads::new(&source.strings, generation, into).track_event(message)
            }
        };
        fault.into_iter().for_each(|fault: PayloadFault| fault.report(&trace, event));
    }

    fn context(&mut self, event: EventId, into: &mut Fields) {
        let Self { source, trace, .. } = *self;
        let on = source.track_of(trace, event);
        if let Some(cpu) = on.cpu {
            return into.push("cpu", Value::UInt(cpu.into()));
        }
        if let Some(name) = on.name.filter(|&name| name != StringId::EMPTY) {
            into.push("track", Value::Text(&source.strings[name]));
        }
        let has_flows = Locator(trace.locator(event)).has_flows();
        match source.event_type(trace, event).form {
            Form::Frame(frame) if let Some(track) = frame.track() => {
                return into.push("track", Value::Text(track));
            }
            Form::Legacy(_) => {}
            Form::Track(_) if has_flows => {}
            _ => return,
        }
        let Some(message) = self.get(event) else { return };
        if has_flows {
            into.open_list("flow_ids");
            track_event::flows(message).for_each(|(id, _)| into.push("", Value::Hex(id)));
            into.close();
        }
        let old = Reader(message.bytes(field::LEGACY).unwrap_or_default());
        if let Some(id) =
            [legacy::UNSCOPED_ID, legacy::LOCAL_ID, legacy::GLOBAL_ID].into_iter().find_map(|it| old.uint(it))
        {
            into.push("async_id", Value::Hex(id));
        }
    }
}
