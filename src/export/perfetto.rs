//! Perfetto's protobuf format: track descriptors and track events, on one sequence whose only state
//! is its call stacks.

use std::io::{self, Write};

use foldhash::HashMap;

use super::excerpt::{BOUND_CATEGORY, Excerpt, REGION_CATEGORY, REGION_TRACK};
use super::payloads::Payloads;
use super::perfetto_packet::{self as packet, add_packet};
use super::sequence::{self, Lane, Purpose, Step};
use super::stacks;
use super::synthetic_ids::SyntheticIds;
use crate::support::progress::Progress;
use crate::support::protobuf::Message;
use crate::trace::{EventId, Nanos, OsId, ProcessId, ThreadId, Trace, Track, Value};

// The field numbers of Perfetto's messages.
mod track {
    pub(super) const UUID: u32 = 1;
    pub(super) const NAME: u32 = 2;
    pub(super) const PROCESS: u32 = 3;
    pub(super) const THREAD: u32 = 4;
    pub(super) const PARENT_UUID: u32 = 5;
    pub(super) const COUNTER: u32 = 8;
    pub(super) const COUNTER_UNIT_NAME: u32 = 6;
}
/// `ProcessDescriptor` and `ThreadDescriptor`.
mod owner {
    pub(super) const PID: u32 = 1;
    pub(super) const TID: u32 = 2;
    pub(super) const THREAD_NAME: u32 = 5;
    pub(super) const PROCESS_NAME: u32 = 6;
    pub(super) const PROCESS_START: u32 = 7;
    pub(super) const PROCESS_LABEL: u32 = 8;
}
mod event {
    pub(super) const ANNOTATION: u32 = 4;
    pub(super) const TYPE: u32 = 9;
    pub(super) const TRACK_UUID: u32 = 11;
    pub(super) const CATEGORY: u32 = 22;
    pub(super) const NAME: u32 = 23;
    pub(super) const DOUBLE_COUNTER_VALUE: u32 = 44;
    pub(super) const FLOW_ID: u32 = 47;
    pub(super) const TERMINATING_FLOW_ID: u32 = 48;
    pub(super) const CALLSTACK_IID: u32 = 56;
}
mod annotation {
    pub(super) const BOOL: u32 = 2;
    pub(super) const UINT: u32 = 3;
    pub(super) const INT: u32 = 4;
    pub(super) const DOUBLE: u32 = 5;
    pub(super) const STRING: u32 = 6;
    pub(super) const POINTER: u32 = 7;
    pub(super) const JSON: u32 = 9;
    pub(super) const NAME: u32 = 10;
    pub(super) const DICT_ENTRY: u32 = 11;
    pub(super) const ARRAY_ITEM: u32 = 12;
}

#[derive(Clone, Copy)]
enum Type {
    Begin = 1,
    End = 2,
    Instant = 3,
    Counter = 4,
}

/// The tracks of an export.
#[derive(Clone, Copy)]
enum TrackKey {
    Bounds,
    Process(ProcessId),
    Lane(u32),
    Counter(usize),
    Regions(usize),
}

impl TrackKey {
    fn thread(thread: ThreadId) -> Self {
        Self::Lane(thread.index() as u32)
    }

    fn uuid(self) -> u64 {
        let (sort, index) = match self {
            Self::Bounds => (1, 0),
            Self::Process(process) => (2, process.index()),
            Self::Lane(number) => (3, number as usize),
            Self::Counter(index) => (4, index),
            Self::Regions(index) => (5, index),
        };
        (index as u64) << 3 | sort
    }
}

pub(crate) fn write(
    excerpt: &Excerpt<'_>,
    out: &mut (dyn Write + Send),
    progress: &Progress,
) -> io::Result<()> {
    let mut head = Message::default();
    stacks::intern(excerpt, &mut head);
    let ids = describe_processes(excerpt, &mut head);
    for (index, counter) in excerpt.counters() {
        describe(&mut head, TrackKey::Counter(index), Some(TrackKey::Process(counter.process)), |track| {
            track.string(track::NAME, &counter.name).message(track::COUNTER, |descriptor| {
                if let Some(unit) = &counter.unit {
                    descriptor.string(track::COUNTER_UNIT_NAME, unit);
                }
            });
        });
    }
    add_regions(excerpt, &mut head);
    for (name, time) in excerpt.bounds() {
        describe(&mut head, TrackKey::Bounds, None, |track| _ = track.string(track::NAME, "Trace"));
        add(&mut head, time, Type::Instant, TrackKey::Bounds, |event| set_name(event, name, BOUND_CATEGORY));
    }
    out.write_all(head.as_bytes())?;
    super::perfetto_schedule::write(excerpt, out)?;

    let mut encoder = Encoder { trace: excerpt.trace, flow_ends: HashMap::default() };
    for (id, [from, to]) in (1..).zip(excerpt.flows()) {
        encoder.flow_ends.entry(from).or_default().push((event::FLOW_ID, id));
        encoder.flow_ends.entry(to).or_default().push((event::TERMINATING_FLOW_ID, id));
    }
    let drain = |buffer: &mut Message| out.write_all(buffer.as_bytes()).map(|()| buffer.clear());
    sequence::encode(excerpt, progress, |step, payloads, out| encoder.step(step, payloads, out), drain)?;
    stacks::write_perf_samples(excerpt, &ids, out)
}

/// Gives the pid and tid of each thread's samples, which must have both.
fn describe_processes(excerpt: &Excerpt<'_>, out: &mut Message) -> HashMap<ThreadId, [i64; 2]> {
    let mut ids = HashMap::default();
    let (trace, mut synthetic_ids) = (excerpt.trace, SyntheticIds::new(excerpt.trace));
    for (id, threads) in excerpt.processes() {
        let process = &trace[id];
        let (pid, name) =
            numbered::<i32>(&process.pid, process.name.clone(), process.label(), &mut synthetic_ids);
        describe(out, TrackKey::Process(id), None, |track| match pid {
            None => _ = track.string(track::NAME, &process.label()),
            Some(pid) => {
                _ = track.message(track::PROCESS, |it| {
                    it.int(owner::PID, pid);
                    if let Some(name) = &name {
                        it.string(owner::PROCESS_NAME, name);
                    }
                    if let Some(start) = process.start {
                        it.int(owner::PROCESS_START, start);
                    }
                    if let Some(tag) = &process.tag {
                        it.string(owner::PROCESS_LABEL, tag);
                    }
                })
            }
        });
        let sampled_pid = pid.unwrap_or_else(|| synthetic_ids.take());
        for thread_id in threads {
            let thread = &trace[thread_id];
            let (tid, name) =
                numbered::<i64>(&thread.tid, thread.name.clone(), thread.label(), &mut synthetic_ids);
            ids.insert(thread_id, [sampled_pid, tid.unwrap_or(sampled_pid)]);
            describe(out, TrackKey::thread(thread_id), Some(TrackKey::Process(id)), |track| match tid {
                None => _ = track.string(track::NAME, &thread.label()),
                Some(tid) => {
                    _ = track.message(track::THREAD, |it| {
                        if let Some(pid) = pid {
                            it.int(owner::PID, pid);
                        }
                        it.int(owner::TID, tid);
                        if let Some(name) = &name {
                            it.string(owner::THREAD_NAME, name);
                        }
                    })
                }
            });
        }
    }
    ids
}

/// An id and a name. An id that is no `N` gets a synthetic one, and is kept in the `label` that then names it.
fn numbered<N: TryFrom<i128> + Into<i64>>(
    id: &OsId,
    name: Option<String>,
    label: String,
    synthetic_ids: &mut SyntheticIds,
) -> (Option<i64>, Option<String>) {
    match *id {
        OsId::Unknown => (None, name),
        OsId::Number(number) if let Ok(number) = N::try_from(number) => (Some(number.into()), name),
        _ => (Some(synthetic_ids.take()), Some(label)),
    }
}

/// The rows are tracks of one name, which Perfetto shows as one.
fn add_regions(excerpt: &Excerpt<'_>, out: &mut Message) {
    let mut rows = HashMap::default();
    for (index, placed) in excerpt.regions.iter().enumerate() {
        let on = *rows.entry((placed.process, placed.row)).or_insert_with(|| {
            let (row, process) = (TrackKey::Regions(index), TrackKey::Process(placed.process));
            describe(out, row, Some(process), |track| _ = track.string(track::NAME, REGION_TRACK));
            row
        });
        let (span, first) =
            (placed.region.span, if placed.is_marker() { Type::Instant } else { Type::Begin });
        add(out, span.start, first, on, |event| set_name(event, &placed.title(), REGION_CATEGORY));
        if !placed.is_marker() {
            add(out, span.end, Type::End, on, |_| {});
        }
    }
}

struct Encoder<'a> {
    trace: &'a Trace,
    /// The flow fields of the events that flows leave or reach, with the flows' ids.
    flow_ends: HashMap<EventId, Vec<(u32, u64)>>,
}

impl Encoder<'_> {
    fn step(&self, step: Step, payloads: &mut Payloads<'_>, out: &mut Message) {
        let (trace, timeline) = (self.trace, self.trace.timeline());
        match step {
            Step::NewLane(lane) => {
                describe(out, TrackKey::Lane(lane.number), Some(TrackKey::thread(lane.thread)), |track| {
                    track.string(track::NAME, self.name_of(lane));
                })
            }
            Step::Begin(id, lane) => {
                let (slice, name) = (&timeline[id], &timeline[timeline[id].name]);
                add(out, slice.span.start, Type::Begin, TrackKey::Lane(lane.number), |out| {
                    set_name(out, &name.text, &trace[name.provider].name);
                    self.details(slice.begin, payloads, out);
                });
            }
            Step::End(id, lane) => {
                add(out, timeline[id].span.end, Type::End, TrackKey::Lane(lane.number), |out| {
                    if let Some(end) = timeline[id].own_end() {
                        self.details(end, payloads, out);
                    }
                })
            }
            Step::Instant(event, lane) => {
                let on =
                    lane.map_or(TrackKey::thread(trace.thread_of(event)), |lane| TrackKey::Lane(lane.number));
                let kind = &trace[trace.kind_of(event)];
                add(out, trace.time(event), Type::Instant, on, |out| {
                    set_name(out, kind.name(), &trace[kind.provider].name);
                    self.details(event, payloads, out);
                });
            }
            Step::Sample { event, counter, value } => {
                add(out, trace.time(event), Type::Counter, TrackKey::Counter(counter), |out| {
                    out.string(event::CATEGORY, &trace[trace[trace.kind_of(event)].provider].name);
                    out.double(event::DOUBLE_COUNTER_VALUE, value);
                });
            }
        }
    }

    fn name_of(&self, lane: Lane) -> &str {
        match lane.purpose {
            Purpose::NeverClosed => "Never closed",
            Purpose::Track(track)
                if let Track::Named(_, name) = &self.trace.timeline().tracks()[track.index()] =>
            {
                name
            }
            _ => "Overlapping",
        }
    }

    fn details(&self, event: EventId, payloads: &mut Payloads<'_>, out: &mut Message) {
        for field in payloads.of_event(event).iter() {
            out.message(event::ANNOTATION, |out| {
                annotate(out.string(annotation::NAME, field.name), field.value)
            });
        }
        if let Some(stack) = self.trace.stacks().of_event(event) {
            out.int(event::CALLSTACK_IID, stacks::id(stack));
        }
        for &(field, id) in self.flow_ends.get(&event).into_iter().flatten() {
            out.fixed64(field, id);
        }
    }
}

fn annotate(out: &mut Message, value: Value<'_>) {
    match value {
        Value::Null => out.string(annotation::JSON, "null"),
        Value::Bool(value) => out.uint(annotation::BOOL, value.into()),
        Value::Int(value) => out.int(annotation::INT, value),
        Value::UInt(value) => out.uint(annotation::UINT, value),
        Value::Hex(value) => out.uint(annotation::POINTER, value),
        Value::Float(value) => out.double(annotation::DOUBLE, value),
        Value::Float32(value) => out.double(annotation::DOUBLE, value.into()),
        Value::Text(text) => out.string(annotation::STRING, text),
        Value::Labelled(value, _) if let Ok(value) = value.try_into() => out.int(annotation::INT, value),
        Value::Labelled(..) | Value::Bytes(_) => out.string(annotation::STRING, &value.to_string()),
        // An annotation with no members would have no value at all.
        Value::List(items) if items.count() == 0 => out.string(annotation::JSON, "[]"),
        Value::Struct(fields) if fields.count() == 0 => out.string(annotation::JSON, "{}"),
        Value::List(items) => {
            items.fold(out, |out, item| out.message(annotation::ARRAY_ITEM, |out| annotate(out, item.value)))
        }
        Value::Struct(fields) => fields.fold(out, |out, field| {
            out.message(annotation::DICT_ENTRY, |out| {
                annotate(out.string(annotation::NAME, field.name), field.value)
            })
        }),
    };
}

fn set_name(event: &mut Message, name: &str, category: &str) {
    event.string(event::NAME, name).string(event::CATEGORY, category);
}

fn add(out: &mut Message, time: Nanos, what: Type, on: TrackKey, fill: impl FnOnce(&mut Message)) {
    add_packet(out, |packet| {
        packet.int(packet::TIMESTAMP, time).message(packet::TRACK_EVENT, |event| {
            fill(event.uint(event::TYPE, what as u64).uint(event::TRACK_UUID, on.uuid()));
        });
    });
}

fn describe(out: &mut Message, what: TrackKey, parent: Option<TrackKey>, fill: impl FnOnce(&mut Message)) {
    add_packet(out, |packet| {
        packet.message(packet::TRACK_DESCRIPTOR, |track| {
            track.uint(track::UUID, what.uuid());
            if let Some(parent) = &parent {
                track.uint(track::PARENT_UUID, parent.uuid());
            }
            fill(track);
        });
    });
}
