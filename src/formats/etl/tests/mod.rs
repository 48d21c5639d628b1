//! The reader as its callers see it, on files written for each test. This file has the shared fixtures.

mod damage;
mod described;
mod fuzz;
mod identity;
mod manifests;
mod pairing;
mod records;
mod schedule;
mod stacks;
mod tracelogging;

use uuid::{Uuid, uuid};

use crate::demo::etl::{
    Descriptor, Event, EventContext, Fields as Logging, Kernel, Logged, Payload, Provider, Record, Session,
};
use crate::formats::{LoadOptions, open_bytes};
use crate::trace::testing::warnings;
use crate::trace::{EventId, Fields, Trace};

/// The ticks of the log file header. A tick is 100 ns.
const START: u64 = 1_000_000;
const WIDGETS: Provider = Provider::new("Widgets", 0x77d1_d6e7_0000_4000_8000_0000_0000_0001);
const KERNEL_PROCESS: Uuid = uuid!("22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716");
const XAML: Uuid = uuid!("531a35ab-63ce-4bcf-aa98-f88c7a89e455");

/// The records of a file, each already encoded.
#[derive(Default)]
struct Recording(Vec<(EventContext, Payload)>);

impl Recording {
    fn add(&mut self, origin: EventContext, record: &impl Record) -> &mut Self {
        self.0.push((origin, record.encode(origin, Payload::default())));
        self
    }

    fn to_bytes(&self, session: &Session) -> Vec<u8> {
        session.to_bytes(|file| self.0.iter().try_for_each(|(origin, record)| file.write(*origin, record)))
    }

    fn open(&self) -> Trace {
        open(self.to_bytes(&session(8192)))
    }
}

fn session(buffer_size: u32) -> Session {
    Session { buffer_size, start_ticks: START, ..Session::default() }
}

fn open(file: Vec<u8>) -> Trace {
    open_bytes(file, &LoadOptions::default()).unwrap()
}

fn by(ticks: u64, pid: u32, tid: u32) -> EventContext {
    EventContext::new(START + ticks, pid, tid)
}

fn at(ticks: u64) -> EventContext {
    by(ticks, 100, 104)
}

fn bytes() -> Payload {
    Payload::default()
}

fn logged(fields: Logging) -> Logged {
    Logged::new(WIDGETS, fields)
}

fn event(provider: Uuid, [id, version, opcode]: [u16; 3], payload: &[u8]) -> Event<'_> {
    let descriptor = Descriptor { id, version: version as u8, opcode: opcode as u8, ..Descriptor::default() };
    Event { provider, descriptor, payload, ..Event::default() }
}

fn kernel([group, opcode, version]: [u8; 3], payload: &[u8]) -> Kernel<'_> {
    Kernel { group, opcode, version, payload }
}

/// The payload of a kernel Process record of version 4, as `S-1-5-18`.
fn process(pid: u32, name: &str, command_line: &str, package: &str) -> Payload {
    let ids = bytes().u64(0xffff_8000_0000_1000).u32s(&[pid, 4, 1, 259]).u64(0x2000).u32(0);
    let user = ids.u64s(&[0xffff_8000_0000_2000, 0]).bytes(&[1, 1, 0, 0, 0, 0, 0, 5]).u32(18);
    user.astr(name).wstr(command_line).wstr(package).wstr("")
}

/// The payload of a kernel Thread record of version 3.
fn thread(pid: u32, tid: u32) -> Payload {
    bytes().u32s(&[pid, tid]).zeros(7 * 8 + 8)
}

/// The payload of a kernel Image record of version 3, for 64 kB.
fn image(pid: u32, base: u64, path: &str) -> Payload {
    bytes().u64s(&[base, 0x1_0000]).u32(pid).zeros(12 + 8 + 16).wstr(path)
}

/// All but the log file header.
fn events(trace: &Trace) -> impl Iterator<Item = EventId> + use<> {
    (1..trace.len()).map(EventId::new)
}

fn names(trace: &Trace) -> Vec<&str> {
    events(trace).map(|event| trace[trace.kind_of(event)].name()).collect()
}

fn fields(trace: &Trace, event: EventId) -> Fields {
    let mut fields = Fields::default();
    trace.decoder().fields(event, &mut fields);
    fields
}

/// The name and the payload of each event of that provider.
fn shown(trace: &Trace, provider: Uuid) -> Vec<String> {
    let show = |event| {
        let kind = &trace[trace.kind_of(event)];
        let text = || format!("{}: {}", kind.name(), fields(trace, event).to_text());
        (trace[kind.provider].guid == Some(provider)).then(text)
    };
    events(trace).filter_map(show).collect()
}
