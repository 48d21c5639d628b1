//! Goes back to the file for an event's payload.

use foldhash::HashMap;

use super::chunk::{Chunk, Locator};
use super::counters::{self, Sample};
use super::ftrace::{Compact, Marker, event};
use super::kinds::{Form, Sort};
use super::pairing;
use super::payload::{PayloadFault, Payloads};
use super::texts::{Generation, Text, Texts};
use super::track_event::{self, field, legacy};
use super::tracks::Track;
use super::wire::Reader;
use crate::formats::{ChunkCache, ChunkReader, Input};
use crate::support::units::counted;
use crate::trace::{
    Decoder, EventId, Fields, OsId, ProcessId, Scheduling, Source, ThreadId, TimelineBuilder, Trace, Value,
};

/// The bits of `prev_state` that mean a thread stopped running by itself. Kernels differ above them.
const BLOCKED_STATES: i64 = 0xff;

/// Where events are, once all is known.
pub(super) struct Home {
    pub(super) thread: ThreadId,
    pub(super) generation: Generation,
    /// An end closes the innermost begin of its stack.
    pub(super) stack: u32,
    /// The name of the track, if that is not the thread's own. It may be empty.
    pub(super) track: Option<Text>,
    pub(super) cpu: Option<u32>,
}

pub(super) struct PerfettoSource {
    pub(super) input: Input,
    pub(super) chunks: Vec<Chunk>,
    pub(super) cache: ChunkCache,
    pub(super) texts: Texts,
    /// By kind.
    pub(super) sorts: Vec<Sort>,
    pub(super) homes: Vec<Home>,
    pub(super) home_of_event: Vec<u32>,
    pub(super) stacks: usize,
    pub(super) tracks: HashMap<u64, Track>,
    pub(super) by_pid: HashMap<Option<i64>, ProcessId>,
    pub(super) samples: Vec<Sample>,
    pub(super) compact: Vec<Compact>,
}

impl PerfettoSource {
    #[inline]
    pub(super) fn home(&self, event: EventId) -> &Home {
        &self.homes[self.home_of_event[event.index()] as usize]
    }

    #[inline]
    pub(super) fn sort(&self, trace: &Trace, event: EventId) -> Sort {
        self.sorts[trace.kind_of(event).index()]
    }

    pub(super) fn messages<'a>(&'a self, trace: &'a Trace) -> Messages<'a> {
        Messages { source: self, trace, chunks: self.cache.reader() }
    }
}

impl Source for PerfettoSource {
    fn decoder<'a>(&'a self, trace: &'a Trace) -> Box<dyn Decoder + 'a> {
        Box::new(self.messages(trace))
    }

    fn pair(&self, trace: &Trace, into: &mut TimelineBuilder<'_>) {
        pairing::pair(self, trace, into);
    }
}

/// One thread's way to the messages of events.
pub(super) struct Messages<'a> {
    source: &'a PerfettoSource,
    trace: &'a Trace,
    chunks: ChunkReader<'a>,
}

impl Messages<'_> {
    /// A track event, or the payload of an ftrace event. `None`, with a diagnostic, if the file is no
    /// longer what it was.
    #[inline]
    pub(super) fn get(&mut self, event: EventId) -> Option<Reader<'_>> {
        let (source, locator) = (self.source, Locator(self.trace.locator(event)));
        let load = || source.chunks[locator.chunk()].contents(&source.input);
        let reason = match self.chunks.get(locator.chunk() as u64, load).map(|chunk| locator.message(chunk)) {
            Ok(Some(message)) => return Some(Reader(message)),
            Ok(None) => "the file has changed since it was opened".to_owned(),
            Err(error) => error.to_string(),
        };
        self.trace.diagnostics().report_event("unreadable_payload", event, || {
            move |events| format!("{reason}, so the fields of {} are missing", counted(events, "event"))
        });
        None
    }

    fn compact(&self, event: EventId) -> Compact {
        self.source.compact[self.trace.locator(event) as usize]
    }

    fn push_compact(&self, event: EventId, names: [&str; 4], into: &mut Fields) {
        let Compact { tid, priority, detail, comm } = self.compact(event);
        let numbers = [tid, priority, detail].map(|number| Value::Int(number.into()));
        let values = [Value::Text(&self.source.texts[comm])].into_iter().chain(numbers);
        names.into_iter().zip(values).for_each(|(name, value)| into.push(name, value));
    }

    fn push_samples(&self, event: EventId, into: &mut Fields) {
        let source = self.source;
        for sample in counters::of_event(&source.samples, Locator(self.trace.locator(event))) {
            let name = if sample.is_extra { &source.texts[source.tracks[&sample.track].name] } else { "" };
            into.push(if name.is_empty() { "value" } else { name }, number(sample.value));
        }
    }
}

impl Decoder for Messages<'_> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        let Self { source, trace, .. } = *self;
        let form = source.sort(trace, event).form;
        let generation = source.home(event).generation;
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
                return marker.into_iter().for_each(|marker| push_marker(marker, into));
            }
            Form::Ftrace(field) => {
                let Some(payload) = self.get(event) else { return };
                Payloads::new(&source.texts, generation, into).kernel_event(field, payload)
            }
            Form::Track(_) | Form::Legacy(_) => {
                self.push_samples(event, into);
                let Some(message) = self.get(event) else { return };
                Payloads::new(&source.texts, generation, into).track_event(message)
            }
        };
        fault.into_iter().for_each(|fault: PayloadFault| fault.report(trace, event));
    }

    fn context(&mut self, event: EventId, into: &mut Fields) {
        let Self { source, trace, .. } = *self;
        let home = source.home(event);
        if let Some(cpu) = home.cpu {
            return into.push("cpu", Value::UInt(cpu.into()));
        }
        if let Some(name) = home.track.filter(|&name| name != Text::EMPTY) {
            into.push("track", Value::Text(&source.texts[name]));
        }
        let has_flows = Locator(trace.locator(event)).has_flows();
        if !has_flows && !matches!(source.sort(trace, event).form, Form::Legacy(_)) {
            return;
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

    fn scheduling(&mut self, event: EventId) -> Option<Scheduling> {
        let switch =
            |from, state: i64, to| Scheduling::Switch { from, preempted: state & BLOCKED_STATES == 0, to };
        match self.source.sort(self.trace, event).form {
            Form::CompactWaking => Some(Scheduling::Wake(OsId::number(self.compact(event).tid))),
            Form::CompactSwitch => {
                let (from, compact) =
                    (self.trace[self.trace.thread_of(event)].tid.clone(), self.compact(event));
                Some(switch(from, compact.detail.into(), OsId::number(compact.tid)))
            }
            Form::Ftrace(field) if event::is_scheduling(field) => {
                let payload = self.get(event)?;
                let tid = |number| payload.int(number).map(OsId::number);
                match field {
                    event::SCHED_SWITCH => Some(switch(tid(2)?, payload.int(4).unwrap_or(0), tid(6)?)),
                    _ => tid(2).map(Scheduling::Wake),
                }
            }
            _ => None,
        }
    }
}

fn push_marker(marker: Marker<'_>, into: &mut Fields) {
    if let Some(track) = marker.track.filter(|&track| track != marker.name) {
        into.push("track", Value::Text(&String::from_utf8_lossy(track)));
    }
    marker.cookie.into_iter().for_each(|cookie| into.push("cookie", Value::Int(cookie)));
    marker.value.into_iter().for_each(|value| into.push("value", number(value)));
}

/// A whole number shows as one.
fn number(value: f64) -> Value<'static> {
    if value.fract() == 0.0 && value.abs() < 2f64.powi(53) {
        Value::Int(value as i64)
    } else {
        Value::Float(value)
    }
}
