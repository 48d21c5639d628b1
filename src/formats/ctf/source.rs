//! Goes back to the stream files for an event's payload and context.

use std::io;
use std::ops::Range;

use super::clue::Seat;
use super::conventions::{self, Purpose};
use super::cursor::{Cursor, Fault};
use super::damage::Findings;
use super::kinds::Class;
use super::machine::Machine;
use super::model::Special;
use super::pairing;
use super::schema::Schema;
use super::show::Shown;
use super::stream::Stream;
use crate::formats::{ChunkCache, ChunkReader};
use crate::support::units::{self, counted};
use crate::trace::{
    Decoder, EventId, Fields, OsId, ProcessId, Scheduling, Source, TimelineBuilder, Trace, Value,
};

const CACHE_PER_STREAM: usize = 512 << 10;
const CACHE_LEN: Range<usize> = 16 << 20..512 << 20;

pub(super) struct CtfSource {
    pub(super) streams: Vec<Stream>,
    schemas: Vec<Schema>,
    /// By kind.
    pub(super) classes: Vec<Class>,
    pub(super) unknown_process: Option<ProcessId>,
    /// By stream.
    indexes: Vec<Index>,
    cache: ChunkCache,
}

/// The way around one stream file, in bits.
pub(super) struct Index {
    packets: Vec<u64>,
    chunks: Vec<Range<u64>>,
    cpu: Option<u64>,
}

impl Index {
    pub(super) fn new((findings, chunks): (Findings, Vec<Range<u64>>)) -> Self {
        let packets = findings.packets.iter().map(|packet| packet.offset * 8).collect();
        Self { packets, chunks, cpu: findings.packets.first().and_then(|packet| packet.cpu) }
    }
}

impl CtfSource {
    pub(super) fn new(
        streams: Vec<Stream>,
        schemas: Vec<Schema>,
        indexes: Vec<Index>,
        classes: Vec<Class>,
        unknown_process: Option<ProcessId>,
    ) -> Self {
        let budget = streams.len().saturating_mul(CACHE_PER_STREAM).clamp(CACHE_LEN.start, CACHE_LEN.end);
        Self { streams, schemas, classes, unknown_process, indexes, cache: ChunkCache::new(budget) }
    }

    pub(super) fn seat(&self, locator: u64) -> Seat {
        let (stream, _) = self.locate(locator);
        self.indexes[stream].cpu.map_or(Seat::Stream(stream), Seat::Cpu)
    }

    /// The stream, and the bit in its file.
    fn locate(&self, locator: u64) -> (usize, u64) {
        let stream = self.streams.partition_point(|stream| stream.first_locator <= locator) - 1;
        (stream, locator - self.streams[stream].first_locator)
    }
}

impl Source for CtfSource {
    fn decoder<'a>(&'a self, trace: &'a Trace) -> Box<dyn Decoder + 'a> {
        let slots = self.schemas.iter().map(|schema| schema.slots).max().unwrap_or(0);
        let chunks = Chunks { source: self, reader: self.cache.reader() };
        Box::new(CtfDecoder { trace, chunks, machine: Machine::new(slots), context: Fields::default() })
    }

    fn pair(&self, trace: &Trace, into: &mut TimelineBuilder<'_>) {
        pairing::pair(self, trace, into);
    }
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Decoding(#[from] Fault),
}

struct Chunks<'a> {
    source: &'a CtfSource,
    reader: ChunkReader<'a>,
}

impl Chunks<'_> {
    /// A cursor at `bit` of the packet that starts at `packet`.
    fn cursor(&mut self, stream: usize, packet: u64, bit: u64) -> io::Result<Cursor<'_>> {
        let CtfSource { streams, indexes, .. } = self.source;
        let chunks = &indexes[stream].chunks;
        let number = chunks.partition_point(|chunk| chunk.start <= bit) - 1;
        let (offset, end) = (chunks[number].start / 8, chunks[number].end.div_ceil(8));
        let load =
            || Ok(streams[stream].file.read(offset, (end - offset) as usize, &mut Vec::new())?.to_vec());
        let bytes = self.reader.get((number * streams.len() + stream) as u64, load)?;
        Ok(Cursor::new(bytes, offset, packet, bit, u64::MAX))
    }
}

struct CtfDecoder<'a> {
    trace: &'a Trace,
    chunks: Chunks<'a>,
    machine: Machine,
    context: Fields,
}

/// Which of an event's parts to decode, and where to.
enum Part<'a> {
    Payload(&'a mut Fields),
    Context(&'a mut Fields),
    Specials,
}

impl CtfDecoder<'_> {
    fn read(&mut self, event: EventId, part: Part<'_>) -> Option<()> {
        let source = self.chunks.source;
        let (stream, bit) = source.locate(self.trace.locator(event));
        let Err(failure) = self.decode(event, stream, bit, part) else { return Some(()) };
        self.trace.diagnostics().report_event("unreadable_payload", event, || {
            let (byte, file) = (units::count(bit / 8), &source.streams[stream].file.name);
            let first = format!("first at byte {byte} of {file}: {failure}");
            move |count| format!("could not decode all fields of {}, {first}", counted(count, "event"))
        });
        None
    }

    fn decode(&mut self, event: EventId, stream: usize, bit: u64, part: Part<'_>) -> Result<(), Failure> {
        let Self { trace, chunks, machine, .. } = self;
        let source = chunks.source;
        let class = &source.classes[trace.kind_of(event).index()];
        let schema = &source.schemas[class.trace];
        let own = &schema.events[class.event];
        let common = &schema.streams[own.stream];
        let packets = &source.indexes[stream].packets;
        let packet = packets[packets.partition_point(|&start| start <= bit) - 1];

        if let Part::Context(into) = part {
            let shown = &mut Shown::new(into);
            schema.open_packet(machine, &mut chunks.cursor(stream, packet, packet)?, shown)?;
            let at = &mut chunks.cursor(stream, packet, bit)?;
            machine.start_event();
            machine.run(&common.skim_header, at, &mut ())?;
            machine.run(&common.common_context, at, shown)?;
            return Ok(machine.run(&own.context, at, shown)?);
        }
        if own.needs_packet {
            schema.open_packet(machine, &mut chunks.cursor(stream, packet, packet)?, &mut ())?;
        }
        let at = &mut chunks.cursor(stream, packet, bit)?;
        machine.start_event();
        machine.run(&common.skim, at, &mut ())?;
        let Part::Payload(into) = part else { return Ok(machine.run(&own.skim, at, &mut ())?) };
        machine.run(&own.context, at, &mut ())?;
        Ok(machine.run(&own.payload, at, &mut Shown::new(into))?)
    }
}

impl Decoder for CtfDecoder<'_> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        self.read(event, Part::Payload(into));
    }

    /// A trace may call its context fields anything, so they go under one key of their own.
    fn context(&mut self, event: EventId, into: &mut Fields) {
        let mut context = std::mem::take(&mut self.context);
        context.clear();
        if self.read(event, Part::Context(&mut context)).is_some()
            && let Some(cpu) = self.machine.get(Special::Cpu)
        {
            into.push("cpu", Value::UInt(cpu));
        }
        if !context.is_empty() {
            into.push("context", Value::Struct(context.iter()));
        }
        self.context = context;
    }

    fn scheduling(&mut self, event: EventId) -> Option<Scheduling> {
        self.read(event, Part::Specials)?;
        let source = self.chunks.source;
        let class = &source.classes[self.trace.kind_of(event).index()];
        let id = |special| self.machine.get(special).map(OsId::number);
        let preempted = self.machine.get(Special::State).is_some_and(conventions::is_runnable);
        let (from, to) = match source.schemas[class.trace].events[class.event].purpose {
            Purpose::Wake => return id(Special::SubjectTid).map(Scheduling::Wake),
            Purpose::Switch => (id(Special::Tid)?, id(Special::SubjectTid)?),
            Purpose::SwitchIn => (OsId::Unknown, id(Special::Tid)?),
            Purpose::SwitchOut => (id(Special::Tid)?, OsId::Unknown),
            _ => return None,
        };
        Some(Scheduling::Switch { from, preempted, to })
    }
}
