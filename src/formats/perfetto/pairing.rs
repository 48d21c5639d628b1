//! Makes slices, counters and flows of the events, in time order.
//!
//! Every track is one stack, and so are the markers of a thread. Only counters, flows, async markers
//! and legacy events need more than the columns, so little of the file is read again.

use std::borrow::Cow;
use std::fmt::Write;

use foldhash::HashMap;

use super::chunk::Locator;
use super::counters;
use super::frames::FramePairer;
use super::ftrace::event;
use super::kinds::{EventType, Form};
use super::source::{PerfettoSource, ResolvedTrack};
use super::stats;
use super::strings::StringId;
use super::track_event::{self, field, legacy};
use super::wire::Reader;
use crate::formats::trace_event::{CpuState, Event, Id, IdValue, Marker, MarkerPairer, Pairer, Phase};
use crate::trace::{Binding, Decoder, EventId, Fields, NestId, OpenSlice, Part, ProcessId, TimelineBuilder};

pub(super) fn pair(source: &PerfettoSource, trace: Part<'_>, into: &mut TimelineBuilder<'_>) {
    let (named_tracks, counter_names, counters_named, flows, async_markers) = Default::default();
    let mut pairing = Pairing {
        source,
        trace,
        into,
        stacks: vec![Stack::default(); source.stacks],
        legacy: Pairer::new(trace.trace()),
        named_tracks,
        counter_names,
        counters_named,
        flows,
        async_markers,
    };
    let (mut messages, mut frames) = (source.messages(trace), FramePairer::default());
    for event in trace.event_ids() {
        let (event_type, locator) = (source.event_type(trace, event), Locator(trace.locator(event)));
        match event_type.form {
            Form::Track(phase) | Form::Marker(_, phase @ (Phase::Begin | Phase::End)) => {
                pairing.add_to_stack(event, phase, event_type.name);
            }
            Form::Legacy(phase) => messages
                .get(event)
                .into_iter()
                .for_each(|it| pairing.add_legacy(event, phase, event_type, it)),
            Form::Marker(field, _) => {
                let marker = messages.get(event).and_then(|payload| Marker::parse(field, payload));
                marker.into_iter().for_each(|marker| pairing.add_marker(event, marker));
            }
            Form::Ftrace(field @ (event::CPU_FREQUENCY | event::CPU_IDLE)) => {
                messages
                    .get(event)
                    .into_iter()
                    .for_each(|payload| pairing.add_cpu_state(event, field, payload));
            }
            Form::Frame(frame) => {
                if let Some(message) = messages.get(event) {
                    frames.add(trace, pairing.into, (event, frame), message);
                }
            }
            Form::Stat => {
                let [name, unit] =
                    [event_type.name, source.stat_units[&event_type.name]].map(|it| &source.strings[it]);
                pairing
                    .into
                    .counter(event, trace.process_of(event), name, stats::value_of(locator))
                    .set_unit(unit);
                continue;
            }
            _ => continue,
        }
        pairing.add_samples(event, locator);
        if locator.has_flows() {
            messages.get(event).into_iter().for_each(|message| pairing.add_flows(event, message));
        }
    }
}

#[derive(Clone, Default)]
struct Stack {
    nest: Option<NestId>,
    open: Vec<OpenSlice>,
}

struct Pairing<'a, 'b> {
    source: &'a PerfettoSource,
    trace: Part<'a>,
    into: &'a mut TimelineBuilder<'b>,
    stacks: Vec<Stack>,
    legacy: Pairer<'a>,
    named_tracks: HashMap<(ProcessId, StringId), NestId>,
    /// By track.
    counter_names: HashMap<u64, String>,
    /// How many counter tracks of a process have each name.
    counters_named: HashMap<(ProcessId, StringId), u32>,
    /// The latest event of each flow.
    flows: HashMap<u64, EventId>,
    async_markers: MarkerPairer,
}

impl Pairing<'_, '_> {
    #[inline]
    fn add_to_stack(&mut self, event: EventId, phase: Phase, name: StringId) {
        let on = self.source.track_of(self.trace, event);
        match phase {
            Phase::Begin => {
                let (nest, name) = (self.nest(event, on, name), self.into.name_of(event));
                self.stacks[on.stack as usize].open.push(self.into.begin(event, nest, name));
            }
            Phase::End => {
                self.stacks[on.stack as usize]
                    .open
                    .pop()
                    .into_iter()
                    .for_each(|open| self.into.end(open, event));
            }
            Phase::Instant if on.name.is_some() => {
                let nest = self.nest(event, on, name);
                self.into.instant(event, nest);
            }
            _ => {}
        }
    }

    /// Tracks of one name share a row. One with no name takes that of its first event.
    #[inline]
    fn nest(&mut self, event: EventId, on: &ResolvedTrack, event_name: StringId) -> NestId {
        let Some(name) = on.name else { return self.into.thread(self.trace.thread_of(event)) };
        *self.stacks[on.stack as usize].nest.get_or_insert_with(|| {
            let (process, name) = (self.trace.process_of(event), name.or(event_name));
            let add = || self.into.track(process, &self.source.strings[name]);
            let track = *self.named_tracks.entry((process, name)).or_insert_with(add);
            self.into.beside(track)
        })
    }

    #[inline]
    fn add_samples(&mut self, event: EventId, locator: Locator) {
        for sample in counters::of_event(&self.source.samples, locator) {
            let track = &self.source.tracks[&sample.track];
            let name = self.counter_names.entry(sample.track).or_insert_with(|| {
                let text = track.name.or(self.source.event_type(self.trace, event).name);
                let mut name =
                    if text == StringId::EMPTY { "counter" } else { &self.source.strings[text] }.to_owned();
                let namesakes = self.counters_named.entry((track.process, text)).or_default();
                *namesakes += 1;
                if *namesakes > 1 {
                    // Writing to a `String` cannot fail.
                    let _ = write!(name, " #{namesakes}");
                }
                name
            });
            let process = self.trace.imported_process(track.process);
            self.into.counter(event, process, name, sample.value).set_unit(&self.source.strings[track.unit]);
        }
    }

    fn add_flows(&mut self, event: EventId, message: Reader<'_>) {
        for (id, ends) in track_event::flows(message) {
            let previous = if ends { self.flows.remove(&id) } else { self.flows.insert(id, event) };
            if let Some(from) = previous.filter(|&from| from != event) {
                self.into.flow((from, Binding::Enclosing), (event, Binding::Enclosing));
            }
        }
    }

    fn add_legacy(&mut self, event: EventId, phase: Phase, event_type: EventType, message: Reader<'_>) {
        let old = Reader(message.bytes(field::LEGACY).unwrap_or_default());
        let id = |number, is_local| old.uint(number).map(|id| Id { value: IdValue::Number(id), is_local });
        let id =
            id(legacy::UNSCOPED_ID, false).or(id(legacy::GLOBAL_ID, false)).or(id(legacy::LOCAL_ID, true));
        let name = &self.source.strings[event_type.name];
        if phase == Phase::Counter {
            return self.add_legacy_counter(event, name);
        }
        let direction = old.uint(legacy::FLOW_DIRECTION).unwrap_or(0);
        let event = Event {
            category: &self.source.strings[event_type.category],
            scope: &old.text(legacy::ID_SCOPE).unwrap_or_default(),
            id,
            duration: old.int(legacy::DURATION_MICROS).map(|micros| micros.saturating_mul(1000)),
            bind_id: old.uint(legacy::BIND_ID).map(IdValue::Number),
            flow_in: direction & 1 != 0,
            flow_out: direction & 2 != 0,
            binds_to_enclosing: old.uint(legacy::BINDS_TO_ENCLOSING).unwrap_or(0) != 0,
            ..Event::new(event, phase, name)
        };
        self.legacy.add(self.into, &event);
    }

    /// Each argument is a series.
    fn add_legacy_counter(&mut self, event: EventId, name: &str) {
        let mut fields = Fields::default();
        self.source.messages(self.trace).fields(event, &mut fields);
        for field in fields.iter() {
            let Some(value) = field.value.as_float() else { continue };
            let series =
                if field.name == "value" { Cow::from(name) } else { format!("{name} {}", field.name).into() };
            self.into.counter(event, self.trace.process_of(event), &series, value);
        }
    }

    fn add_marker(&mut self, event: EventId, marker: Marker<'_>) {
        self.async_markers.add(self.trace, self.into, event, marker);
    }

    fn add_cpu_state(&mut self, event: EventId, field: u32, payload: Reader<'_>) {
        let (state, cpu) = (payload.uint(1).unwrap_or(0), payload.uint(2).unwrap_or(0));
        let what = if field == event::CPU_FREQUENCY { CpuState::Frequency } else { CpuState::Idle };
        what.add(self.trace, self.into, event, cpu, state);
    }
}
