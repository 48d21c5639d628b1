//! Chrome's Trace Event JSON, one event per line.

use std::io::{self, Write};

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde_json::json;

use super::excerpt::{BOUND_CATEGORY, Excerpt, REGION_CATEGORY, REGION_TRACK};
use super::payloads::Payloads;
use super::sequence::{self, Lane, Purpose, Step};
use super::stacks;
use super::synthetic_ids::SyntheticIds;
use crate::support::progress::Progress;
use crate::trace::{EventId, Fields, Nanos, OsId, ProcessId, SliceId, ThreadId, Trace};

pub(crate) fn write(
    excerpt: &Excerpt<'_>,
    out: &mut (dyn Write + Send),
    progress: &Progress,
) -> io::Result<()> {
    let mut synthetic_ids = SyntheticIds::new(excerpt.trace);
    let mut encoder = Encoder { trace: excerpt.trace, pids: Vec::new() };
    let mut head = Vec::new();
    encoder.name_processes(excerpt, &mut synthetic_ids, &mut head);
    encoder.regions(excerpt, &mut synthetic_ids, &mut head);
    for (name, time) in excerpt.bounds() {
        Entry::new(&mut head, "i", name).key("cat", BOUND_CATEGORY).micros("ts", time).key("s", "g");
    }
    out.write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
    // Every entry starts with a comma, and whatever has events has a process before them.
    out.write_all(head.get(1..).unwrap_or_default())?;
    let mut drain = |buffer: &mut Vec<u8>| out.write_all(buffer).map(|()| buffer.clear());
    sequence::encode(excerpt, progress, |step, payloads, out| encoder.step(step, payloads, out), &mut drain)?;
    let mut buffer = Vec::new();
    for (id, flow) in excerpt.flows().enumerate() {
        encoder.flow(id, flow, &mut buffer);
        drain(&mut buffer)?;
    }
    out.write_all(b"\n]")?;
    stacks::write_json(excerpt, &encoder.pids, out)?;
    out.write_all(b"}\n")
}

struct Encoder<'a> {
    trace: &'a Trace,
    /// By process. The format has one process per pid, so later ones with the same pid get a synthetic one.
    pids: Vec<OsId>,
}

impl Encoder<'_> {
    fn name_processes(&mut self, excerpt: &Excerpt<'_>, synthetic_ids: &mut SyntheticIds, out: &mut Vec<u8>) {
        let trace = self.trace;
        self.pids = trace.catalog().processes().map(|(_, process)| process.pid.clone()).collect();
        let mut seen = HashSet::default();
        for (id, threads) in excerpt.processes() {
            let process = &trace[id];
            let mut labels: Vec<String> = process.tag.iter().cloned().collect();
            if !seen.insert(&process.pid) {
                self.pids[id.index()] = OsId::number(synthetic_ids.take());
                labels.push(format!("pid {}", process.pid));
            }
            let mut say = |name, args| _ = self.on_process(out, "M", name, id).key("args", &args);
            say("process_sort_index", json!({ "sort_index": process.sort_index }));
            if let Some(name) = &process.name {
                say("process_name", json!({ "name": name }));
            }
            if !labels.is_empty() {
                say("process_labels", json!({ "labels": labels.join(", ") }));
            }
            for thread in threads.into_iter().map(|thread| &trace[thread]) {
                self.name_thread(id, &thread.tid, thread.name.as_deref(), thread.sort_index, out);
            }
        }
    }

    fn name_thread(&self, process: ProcessId, tid: &OsId, name: Option<&str>, rank: i64, out: &mut Vec<u8>) {
        let mut say =
            |name, args| _ = self.on_process(out, "M", name, process).id("tid", tid).key("args", &args);
        if let Some(name) = name {
            say("thread_name", json!({ "name": name }));
        }
        if rank != 0 {
            say("thread_sort_index", json!({ "sort_index": rank }));
        }
    }

    /// Each row of regions is a synthetic thread, which is the only track with a name that the format has.
    fn regions(&self, excerpt: &Excerpt<'_>, synthetic_ids: &mut SyntheticIds, out: &mut Vec<u8>) {
        let mut tids = HashMap::default();
        for placed in &excerpt.regions {
            let tid = tids.entry((placed.process, placed.row)).or_insert_with(|| {
                let (tid, rank) =
                    (OsId::number(synthetic_ids.take()), i64::from(i32::MIN) + i64::from(placed.row));
                self.name_thread(placed.process, &tid, Some(REGION_TRACK), rank, out);
                tid
            });
            let (phase, span) = (if placed.is_marker() { "i" } else { "X" }, placed.region.span);
            let mut entry = self.on_process(out, phase, &placed.title(), placed.process);
            entry.id("tid", tid).key("cat", REGION_CATEGORY).micros("ts", span.start);
            if !placed.is_marker() {
                entry.micros("dur", span.duration());
            }
        }
    }

    fn step(&self, step: Step, payloads: &mut Payloads<'_>, out: &mut Vec<u8>) {
        let trace = self.trace;
        match step {
            Step::NewLane(_) => {}
            Step::Begin(id, lane) => self.begin(id, lane, payloads, out),
            Step::End(id, lane) => self.end(id, lane, payloads, out),
            Step::Instant(event, lane) => {
                let (phase, kind) = (if lane.is_some() { "n" } else { "i" }, &trace[trace.kind_of(event)]);
                let mut entry = self.on_thread(out, phase, kind.name(), trace.thread_of(event));
                entry.key("cat", &trace[kind.provider].name).micros("ts", trace.time(event));
                if let Some(lane) = lane {
                    entry.key("id2", &AsyncId::Local(format!("instants {}", lane.number)));
                } else if trace[trace.thread_of(event)].tid == OsId::Unknown {
                    entry.key(
                        "s",
                        if trace[trace.process_of(event)].pid == OsId::Unknown { "g" } else { "p" },
                    );
                }
                entry.stack(trace, event).args(payloads.of_event(event));
            }
            Step::Sample { event, counter, value } => {
                let counter = &trace.timeline().counters()[counter];
                self.on_process(out, "C", &counter.name, counter.process)
                    .id("tid", &trace[trace.thread_of(event)].tid)
                    .key("cat", &trace[trace[trace.kind_of(event)].provider].name)
                    .micros("ts", trace.time(event))
                    .key("args", &json!({ "value": value }));
            }
        }
    }

    fn begin(&self, id: SliceId, lane: Lane, payloads: &mut Payloads<'_>, out: &mut Vec<u8>) {
        let slice = &self.trace.timeline()[id];
        let form = self.form(id, lane);
        let phase = match form {
            SliceEncoding::Pair => "B",
            SliceEncoding::Complete => "X",
            SliceEncoding::Async(_) => "b",
        };
        let mut entry = self.of_slice(out, phase, id, slice.begin, &form);
        entry.micros("ts", slice.span.start).stack(self.trace, slice.begin);
        match (form, slice.duration()) {
            (SliceEncoding::Complete, Some(duration)) => {
                entry.micros("dur", duration).args(payloads.of_slice(slice))
            }
            _ => entry.args(payloads.of_event(slice.begin)),
        };
    }

    fn end(&self, id: SliceId, lane: Lane, payloads: &mut Payloads<'_>, out: &mut Vec<u8>) {
        let slice = &self.trace.timeline()[id];
        let (form, end) = (self.form(id, lane), slice.own_end());
        let (phase, written_by) = match form {
            SliceEncoding::Pair => ("E", slice.begin),
            SliceEncoding::Complete => return,
            SliceEncoding::Async(_) => ("e", slice.last_event()),
        };
        let mut entry = self.of_slice(out, phase, id, written_by, &form);
        entry.micros("ts", slice.span.end);
        if let Some(end) = end {
            entry.stack(self.trace, end).args(payloads.of_event(end));
        }
    }

    fn form(&self, id: SliceId, lane: Lane) -> SliceEncoding {
        let (trace, slice) = (self.trace, &self.trace.timeline()[id]);
        let ends_elsewhere =
            slice.end.is_some_and(|end| trace.process_of(end) != trace.process_of(slice.begin));
        let scoped = if ends_elsewhere { AsyncId::Global } else { AsyncId::Local };
        match lane.purpose {
            Purpose::Thread if slice.end != Some(slice.begin) => SliceEncoding::Pair,
            Purpose::Thread | Purpose::Crossing => SliceEncoding::Complete,
            Purpose::NeverClosed => SliceEncoding::Async(scoped(format!("never closed {}", id.index()))),
            Purpose::Track(_) => SliceEncoding::Async(scoped(format!("{:#x}", slice.nest.index()))),
        }
    }

    fn flow(&self, id: usize, [from, to]: [EventId; 2], out: &mut Vec<u8>) {
        let trace = self.trace;
        let kind = &trace[trace.kind_of(from)];
        for (phase, event) in [("s", from), ("f", to)] {
            self.on_thread(out, phase, kind.base_name(), trace.thread_of(event))
                .key("cat", &trace[kind.provider].name)
                .micros("ts", trace.time(event))
                .key("id", &id)
                .key("bp", "e");
        }
    }

    fn of_slice<'o>(
        &self,
        out: &'o mut Vec<u8>,
        phase: &str,
        id: SliceId,
        by: EventId,
        form: &SliceEncoding,
    ) -> Entry<'o> {
        let timeline = self.trace.timeline();
        let name = &timeline[timeline[id].name];
        let mut entry = self.on_thread(out, phase, &name.text, self.trace.thread_of(by));
        entry.key("cat", &self.trace[name.provider].name);
        if let SliceEncoding::Async(id) = form {
            entry.key("id2", id);
        }
        entry
    }

    fn on_thread<'o>(&self, out: &'o mut Vec<u8>, phase: &str, name: &str, thread: ThreadId) -> Entry<'o> {
        let thread = &self.trace[thread];
        let mut entry = self.on_process(out, phase, name, thread.process);
        entry.id("tid", &thread.tid);
        entry
    }

    fn on_process<'o>(&self, out: &'o mut Vec<u8>, phase: &str, name: &str, process: ProcessId) -> Entry<'o> {
        let mut entry = Entry::new(out, phase, name);
        entry.id("pid", &self.pids[process.index()]);
        entry
    }
}

/// How a slice is written.
enum SliceEncoding {
    /// `B` and `E`.
    Pair,
    /// `X`, which may cross other slices of its thread.
    Complete,
    /// `b` and `e`.
    Async(AsyncId),
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum AsyncId {
    Local(String),
    Global(String),
}

/// One element of `traceEvents`. It is whole after every call, so nothing has to end it.
struct Entry<'a>(&'a mut Vec<u8>);

impl<'a> Entry<'a> {
    fn new(out: &'a mut Vec<u8>, phase: &str, name: &str) -> Self {
        [",\n{\"ph\":\"", phase, "\"}"].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
        let mut entry = Self(out);
        entry.key("name", name);
        entry
    }

    fn key(&mut self, key: &str, value: &(impl Serialize + ?Sized)) -> &mut Self {
        // Memory takes every byte, and every key is a string.
        self.raw(key, |out| _ = serde_json::to_writer(out, value))
    }

    fn id(&mut self, key: &str, id: &OsId) -> &mut Self {
        if *id == OsId::Unknown { self } else { self.key(key, id) }
    }

    fn stack(&mut self, trace: &Trace, event: EventId) -> &mut Self {
        match trace.stacks().of_event(event) {
            Some(stack) => self.key("sf", &stacks::id(stack)),
            None => self,
        }
    }

    fn args(&mut self, fields: &Fields) -> &mut Self {
        if fields.is_empty() { self } else { self.key("args", fields) }
    }

    /// As a decimal with three places, since a float would lose nanoseconds.
    fn micros(&mut self, key: &str, time: Nanos) -> &mut Self {
        self.raw(key, |out| {
            out.extend_from_slice(itoa::Buffer::new().format(time / 1000).as_bytes());
            out.push(b'.');
            out.extend([100, 10, 1].map(|place| b'0' + (time / place % 10) as u8));
        })
    }

    fn raw(&mut self, key: &str, value: impl FnOnce(&mut Vec<u8>)) -> &mut Self {
        self.0.pop();
        [",\"", key, "\":"].iter().for_each(|part| self.0.extend_from_slice(part.as_bytes()));
        value(self.0);
        self.0.push(b'}');
        self
    }
}
