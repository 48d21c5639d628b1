//! Makes slices, counters and flows of the events, in time order.
//!
//! Every track is one stack, and so are the markers of a thread. Only counters, flows, async markers
//! and legacy events need more than the columns, so little of the file is read again.

use std::borrow::Cow;
use std::fmt::Write;

use foldhash::HashMap;

use super::chunk::Locator;
use super::counters;
use super::ftrace::{Marker, event};
use super::kinds::{Form, Sort};
use super::source::{Home, PerfettoSource};
use super::texts::Text;
use super::track_event::{self, field, legacy};
use super::wire::Reader;
use crate::formats::trace_event::{Event, Id, IdValue, Pairer, Phase};
use crate::trace::{Binding, EventId, Fields, NestId, OpenSlice, ProcessId, TimelineBuilder, Trace};

/// `cpu_idle` gives this state when a CPU stops idling.
const NOT_IDLE: u64 = u32::MAX as u64;

pub(super) fn pair(source: &PerfettoSource, trace: &Trace, into: &mut TimelineBuilder<'_>) {
    let (named_tracks, counter_names, counters_named, flows, async_markers) = Default::default();
    let mut pairing = Pairing {
        source,
        trace,
        into,
        stacks: vec![Stack::default(); source.stacks],
        legacy: Pairer::new(trace),
        named_tracks,
        counter_names,
        counters_named,
        flows,
        async_markers,
    };
    let mut messages = source.messages(trace);
    for event in (0..trace.len()).map(EventId::new) {
        let (sort, locator) = (source.sort(trace, event), Locator(trace.locator(event)));
        match sort.form {
            Form::Track(phase) | Form::Marker(_, phase @ (Phase::Begin | Phase::End)) => {
                pairing.add_to_stack(event, phase, sort.name);
            }
            Form::Legacy(phase) => {
                messages.get(event).into_iter().for_each(|it| pairing.add_legacy(event, phase, sort, it))
            }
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

/// The pid, track and cookie of an async marker.
type AsyncKey = (Option<i64>, Box<[u8]>, Option<i64>);

struct Pairing<'a, 'b> {
    source: &'a PerfettoSource,
    trace: &'a Trace,
    into: &'a mut TimelineBuilder<'b>,
    stacks: Vec<Stack>,
    legacy: Pairer<'a>,
    named_tracks: HashMap<(ProcessId, Text), NestId>,
    /// By track.
    counter_names: HashMap<u64, String>,
    /// How many counter tracks of a process have each name.
    counters_named: HashMap<(ProcessId, Text), u32>,
    /// The latest event of each flow.
    flows: HashMap<u64, EventId>,
    async_markers: HashMap<AsyncKey, Vec<OpenSlice>>,
}

impl Pairing<'_, '_> {
    #[inline]
    fn add_to_stack(&mut self, event: EventId, phase: Phase, name: Text) {
        let home = self.source.home(event);
        match phase {
            Phase::Begin => {
                let (nest, name) = (self.nest(home, name), self.into.name_of(event));
                self.stacks[home.stack as usize].open.push(self.into.begin(event, nest, name));
            }
            Phase::End => {
                self.stacks[home.stack as usize]
                    .open
                    .pop()
                    .into_iter()
                    .for_each(|open| self.into.end(open, event));
            }
            Phase::Instant if home.track.is_some() => {
                let nest = self.nest(home, name);
                self.into.instant(event, nest);
            }
            _ => {}
        }
    }

    /// Tracks of one name share a row. One with no name takes that of its first event.
    #[inline]
    fn nest(&mut self, home: &Home, event_name: Text) -> NestId {
        let Some(name) = home.track else { return self.into.thread(home.thread) };
        *self.stacks[home.stack as usize].nest.get_or_insert_with(|| {
            let (process, name) = (self.trace[home.thread].process, name.or(event_name));
            let add = || self.into.track(process, &self.source.texts[name]);
            let track = *self.named_tracks.entry((process, name)).or_insert_with(add);
            self.into.beside(track)
        })
    }

    #[inline]
    fn add_samples(&mut self, event: EventId, locator: Locator) {
        for sample in counters::of_event(&self.source.samples, locator) {
            let track = &self.source.tracks[&sample.track];
            let name = self.counter_names.entry(sample.track).or_insert_with(|| {
                let text = track.name.or(self.source.sort(self.trace, event).name);
                let mut name =
                    if text == Text::EMPTY { "counter" } else { &self.source.texts[text] }.to_owned();
                let namesakes = self.counters_named.entry((track.process, text)).or_default();
                *namesakes += 1;
                if *namesakes > 1 {
                    // Writing to a `String` cannot fail.
                    let _ = write!(name, " #{namesakes}");
                }
                name
            });
            self.into.counter(event, track.process, name, sample.value);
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

    fn add_legacy(&mut self, event: EventId, phase: Phase, sort: Sort, message: Reader<'_>) {
        let old = Reader(message.bytes(field::LEGACY).unwrap_or_default());
        let id = |number, is_local| old.uint(number).map(|id| Id { value: IdValue::Number(id), is_local });
        let id =
            id(legacy::UNSCOPED_ID, false).or(id(legacy::GLOBAL_ID, false)).or(id(legacy::LOCAL_ID, true));
        let name = &self.source.texts[sort.name];
        if phase == Phase::Counter {
            return self.add_legacy_counter(event, name);
        }
        let direction = old.uint(legacy::FLOW_DIRECTION).unwrap_or(0);
        let event = Event {
            category: &self.source.texts[sort.category],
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
        self.trace.decoder().fields(event, &mut fields);
        for field in fields.iter() {
            let Some(value) = field.value.as_float() else { continue };
            let series =
                if field.name == "value" { Cow::from(name) } else { format!("{name} {}", field.name).into() };
            self.into.counter(event, self.trace.process_of(event), &series, value);
        }
    }

    fn add_marker(&mut self, event: EventId, marker: Marker<'_>) {
        let named = marker.pid.and_then(|pid| self.source.by_pid.get(&Some(pid)));
        let process = named.copied().unwrap_or_else(|| self.trace.process_of(event));
        if let Some(value) = marker.value {
            self.into.counter(event, process, &String::from_utf8_lossy(marker.name), value);
        }
        let Some(track) = marker.track else { return };
        let key = (marker.pid, track.into(), marker.cookie);
        if marker.phase == Phase::AsyncEnd {
            let open = self.async_markers.get_mut(&key).and_then(Vec::pop);
            return open.into_iter().for_each(|open| self.into.end(open, event));
        }
        let track = self.into.track(process, &String::from_utf8_lossy(track));
        if marker.phase == Phase::AsyncBegin {
            let (nest, name) = (self.into.beside(track), self.into.name_of(event));
            self.async_markers.entry(key).or_default().push(self.into.begin(event, nest, name));
        } else {
            self.into.instant(event, track);
        }
    }

    fn add_cpu_state(&mut self, event: EventId, field: u32, payload: Reader<'_>) {
        let (state, cpu) = (payload.uint(1).unwrap_or(0), payload.uint(2).unwrap_or(0));
        let (what, value) = match field {
            event::CPU_FREQUENCY => ("frequency (kHz)", state as f64),
            _ => ("idle state", if state == NOT_IDLE { -1.0 } else { state as f64 }),
        };
        if let Some(&machine) = self.source.by_pid.get(&None) {
            self.into.counter(event, machine, &format!("CPU {cpu} {what}"), value);
        }
    }
}
