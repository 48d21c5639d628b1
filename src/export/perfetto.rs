//! Perfetto's protobuf format: track descriptors and track events, on one sequence with no state.

use std::io::{self, Write};

use foldhash::HashMap;

use super::excerpt::{BOUND_CATEGORY, Excerpt, REGION_CATEGORY, REGION_TRACK, own_end};
use super::payloads::Payloads;
use super::sequence::{self, Lane, Purpose, Step};
use super::stand_ins::StandIns;
use crate::support::progress::Progress;
use crate::support::protobuf::Message;
use crate::trace::{EventId, Nanos, OsId, ProcessId, ThreadId, Trace, Track, Value};

// The field numbers of Perfetto's messages.
mod packet {
    pub(super) const IN_TRACE: u32 = 1;
    pub(super) const TIMESTAMP: u32 = 8;
    pub(super) const SEQUENCE_ID: u32 = 10;
    pub(super) const TRACK_EVENT: u32 = 11;
    pub(super) const TRACK_DESCRIPTOR: u32 = 60;
}
mod track {
    pub(super) const UUID: u32 = 1;
    pub(super) const NAME: u32 = 2;
    pub(super) const PROCESS: u32 = 3;
    pub(super) const THREAD: u32 = 4;
    pub(super) const PARENT_UUID: u32 = 5;
    pub(super) const COUNTER: u32 = 8;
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
enum On {
    Bounds,
    Process(ProcessId),
    Lane(u32),
    Counter(usize),
    Regions(usize),
}

impl On {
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
    describe_processes(excerpt, &mut head);
    for (index, counter) in excerpt.counters() {
        describe(&mut head, On::Counter(index), Some(On::Process(counter.process)), |track| {
            track.string(track::NAME, &counter.name).bytes(track::COUNTER, &[]);
        });
    }
    add_regions(excerpt, &mut head);
    for (name, time) in excerpt.bounds() {
        describe(&mut head, On::Bounds, None, |track| _ = track.string(track::NAME, "Trace"));
        add(&mut head, time, Type::Instant, On::Bounds, |event| set_name(event, name, BOUND_CATEGORY));
    }
    out.write_all(head.as_bytes())?;

    let mut encoder = Encoder { trace: excerpt.trace, flow_ends: HashMap::default() };
    for (id, [from, to]) in (1..).zip(excerpt.arrows()) {
        encoder.flow_ends.entry(from).or_default().push((event::FLOW_ID, id));
        encoder.flow_ends.entry(to).or_default().push((event::TERMINATING_FLOW_ID, id));
    }
    let drain = |buffer: &mut Message| out.write_all(buffer.as_bytes()).map(|()| buffer.clear());
    sequence::encode(excerpt, progress, |step, payloads, out| encoder.step(step, payloads, out), drain)
}

fn describe_processes(excerpt: &Excerpt<'_>, out: &mut Message) {
    let (trace, mut stand_ins) = (excerpt.trace, StandIns::new(excerpt.trace));
    for (id, threads) in excerpt.processes() {
        let process = &trace[id];
        let (pid, name) =
            numbered::<i32>(&process.pid, process.name.clone(), process.label(), &mut stand_ins);
        describe(out, On::Process(id), None, |track| match pid {
            None => _ = track.string(track::NAME, &process.label()),
            Some(pid) => {
                _ = track.message(track::PROCESS, |it| {
                    it.int(owner::PID, pid);
                    name.iter().for_each(|name| _ = it.string(owner::PROCESS_NAME, name));
                    process.start.iter().for_each(|&start| _ = it.int(owner::PROCESS_START, start));
                    process.tag.iter().for_each(|tag| _ = it.string(owner::PROCESS_LABEL, tag));
                })
            }
        });
        for thread_id in threads {
            let thread = &trace[thread_id];
            let (tid, name) =
                numbered::<i64>(&thread.tid, thread.name.clone(), thread.label(), &mut stand_ins);
            describe(out, On::thread(thread_id), Some(On::Process(id)), |track| match tid {
                None => _ = track.string(track::NAME, &thread.label()),
                Some(tid) => {
                    _ = track.message(track::THREAD, |it| {
                        pid.iter().for_each(|&pid| _ = it.int(owner::PID, pid));
                        it.int(owner::TID, tid);
                        name.iter().for_each(|name| _ = it.string(owner::THREAD_NAME, name));
                    })
                }
            });
        }
    }
}

/// An id and a name. An id that is no `N` gets a stand-in, and is kept in the `label` that then names it.
fn numbered<N: TryFrom<i128> + Into<i64>>(
    id: &OsId,
    name: Option<String>,
    label: String,
    stand_ins: &mut StandIns,
) -> (Option<i64>, Option<String>) {
    match *id {
        OsId::Unknown => (None, name),
        OsId::Number(number) if let Ok(number) = N::try_from(number) => (Some(number.into()), name),
        _ => (Some(stand_ins.take()), Some(label)),
    }
}

/// The rows are tracks of one name, which Perfetto shows as one.
fn add_regions(excerpt: &Excerpt<'_>, out: &mut Message) {
    let mut rows = HashMap::default();
    for (index, placed) in excerpt.regions.iter().enumerate() {
        let on = *rows.entry((placed.process, placed.row)).or_insert_with(|| {
            let (row, process) = (On::Regions(index), On::Process(placed.process));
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
    /// The flow fields of the events that arrows leave or reach, with the arrows' ids.
    flow_ends: HashMap<EventId, Vec<(u32, u64)>>,
}

impl Encoder<'_> {
    fn step(&self, step: Step, payloads: &mut Payloads<'_>, out: &mut Message) {
        let (trace, timeline) = (self.trace, self.trace.timeline());
        match step {
            Step::NewLane(lane) => {
                describe(out, On::Lane(lane.number), Some(On::thread(lane.thread)), |track| {
                    track.string(track::NAME, self.name_of(lane));
                })
            }
            Step::Begin(id, lane) => {
                let (slice, name) = (&timeline[id], &timeline[timeline[id].name]);
                add(out, slice.span.start, Type::Begin, On::Lane(lane.number), |out| {
                    set_name(out, &name.text, &trace[name.provider].name);
                    self.details(slice.begin, payloads, out);
                });
            }
            Step::End(id, lane) => add(out, timeline[id].span.end, Type::End, On::Lane(lane.number), |out| {
                own_end(&timeline[id]).into_iter().for_each(|end| self.details(end, payloads, out));
            }),
            Step::Instant(event, lane) => {
                let on = lane.map_or(On::thread(trace.thread_of(event)), |lane| On::Lane(lane.number));
                let kind = &trace[trace.kind_of(event)];
                add(out, trace.time(event), Type::Instant, on, |out| {
                    set_name(out, kind.name(), &trace[kind.provider].name);
                    self.details(event, payloads, out);
                });
            }
            Step::Sample { event, counter, value } => {
                add(out, trace.time(event), Type::Counter, On::Counter(counter), |out| {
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

fn add(out: &mut Message, time: Nanos, what: Type, on: On, fill: impl FnOnce(&mut Message)) {
    out.message(packet::IN_TRACE, |packet| {
        packet.uint(packet::SEQUENCE_ID, 1).int(packet::TIMESTAMP, time).message(
            packet::TRACK_EVENT,
            |event| {
                fill(event.uint(event::TYPE, what as u64).uint(event::TRACK_UUID, on.uuid()));
            },
        );
    });
}

fn describe(out: &mut Message, what: On, parent: Option<On>, fill: impl FnOnce(&mut Message)) {
    out.message(packet::IN_TRACE, |packet| {
        packet.uint(packet::SEQUENCE_ID, 1).message(packet::TRACK_DESCRIPTOR, |track| {
            track.uint(track::UUID, what.uuid());
            parent.iter().for_each(|parent| _ = track.uint(track::PARENT_UUID, parent.uuid()));
            fill(track);
        });
    });
}
