//! Goes back to the stream files for an event's payload and context.

use std::io;
use std::ops::Range;

use super::cursor::{Cursor, Fault};
use super::damage::Findings;
use super::kinds::Class;
use super::machine::Machine;
use super::model::Special;
use super::pairing;
use super::schema::Schema;
use super::show::Shown;
use super::stream::Stream;
use super::thread_hint::CpuOrStream;
use crate::import::{ChunkCache, ChunkReader, Request};
use crate::support::search::partition_point_near;
use crate::support::units::{self, counted};
use crate::trace::{
    Decoder, EventId, Fields, Part, ScheduleBuilder, Source, TimelineBuilder, Trace, Value, WarningKind,
};

const CACHE_PER_STREAM: usize = 512 << 10;
const CACHE_LEN: Range<usize> = 16 << 20..512 << 20;

pub(super) struct CtfSource {
    pub(super) streams: Vec<Stream>,
    schemas: Vec<Schema>,
    /// By key.
    pub(super) classes: Vec<Option<Class>>,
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
        classes: Vec<Option<Class>>,
        request: &Request<'_>,
    ) -> Self {
        let budget = streams.len().saturating_mul(CACHE_PER_STREAM).clamp(CACHE_LEN.start, CACHE_LEN.end);
        Self { streams, schemas, classes, indexes, cache: request.chunk_cache(budget) }
    }

    pub(super) fn ctf_decoder<'a>(&'a self, part: Part<'a>) -> CtfDecoder<'a> {
        let slots = self.schemas.iter().map(|schema| schema.slots).max().unwrap_or(0);
        let chunks =
            Chunks { source: self, reader: self.cache.reader(), latest: vec![(0, 0); self.streams.len()] };
        CtfDecoder { trace: part.trace(), chunks, machine: Machine::new(slots), context: Fields::default() }
    }

    pub(super) fn cpu(&self, locator: u64) -> CpuOrStream {
        let (stream, _) = self.locate(locator);
        self.indexes[stream].cpu.map_or(CpuOrStream::Stream(stream), CpuOrStream::Cpu)
    }

    fn class(&self, trace: &Trace, event: EventId) -> &Class {
        self.classes[trace[trace.kind_of(event)].key.index()].as_ref().expect("a class for every key in use")
    }

    /// The stream, and the bit in its file.
    fn locate(&self, locator: u64) -> (usize, u64) {
        let stream = self.streams.partition_point(|stream| stream.first_locator <= locator) - 1;
        (stream, locator - self.streams[stream].first_locator)
    }
}

impl Source for CtfSource {
    fn decoder<'a>(&'a self, part: Part<'a>) -> Box<dyn Decoder + 'a> {
        Box::new(self.ctf_decoder(part))
    }

    fn schedule(&self, part: Part<'_>, into: &mut ScheduleBuilder<'_>) {
        super::schedule::schedule(self, part, into);
    }

    fn pair(&self, trace: Part<'_>, into: &mut TimelineBuilder<'_>) {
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
    /// By stream: where the last searches of its packets and of its chunks ended. Events mostly come in order.
    latest: Vec<(usize, usize)>,
}

impl Chunks<'_> {
    /// A cursor at `bit` of the packet that starts at `packet`.
    fn cursor(&mut self, stream: usize, packet: u64, bit: u64) -> io::Result<Cursor<'_>> {
        let CtfSource { streams, indexes, .. } = self.source;
        let chunks = &indexes[stream].chunks;
        let latest = &mut self.latest[stream].1;
        *latest = partition_point_near(chunks, *latest, |chunk| chunk.start <= bit);
        let number = *latest - 1;
        let (offset, end) = (chunks[number].start / 8, chunks[number].end.div_ceil(8));
        let load = || streams[stream].file.input.read_vec(offset, (end - offset) as usize);
        let bytes = self.reader.get((number * streams.len() + stream) as u64, load)?;
        Ok(Cursor::new(bytes, offset, packet, bit, u64::MAX))
    }
}

pub(super) struct CtfDecoder<'a> {
    trace: &'a Trace,
    chunks: Chunks<'a>,
    machine: Machine,
    context: Fields,
}

/// Which of an event's parts to decode, and where to.
enum Wanted<'a> {
    Payload(&'a mut Fields),
    Context(&'a mut Fields),
    Specials,
}

impl CtfDecoder<'_> {
    /// The machine, once it has read only the event's special fields.
    pub(super) fn specials(&mut self, event: EventId) -> Option<&Machine> {
        self.read(event, Wanted::Specials).map(|()| &self.machine)
    }

    fn read(&mut self, event: EventId, wanted: Wanted<'_>) -> Option<()> {
        let source = self.chunks.source;
        let (stream, bit) = source.locate(self.trace.locator(event));
        let Err(failure) = self.decode(event, stream, bit, wanted) else { return Some(()) };
        self.trace.diagnostics().report_event(WarningKind::UnreadablePayload, event, || {
            let (byte, file) = (units::count(bit / 8), &source.streams[stream].file.name);
            let first = format!("first at byte {byte} of {file}: {failure}");
            move |count| format!("could not decode all fields of {}, {first}", counted(count, "event"))
        });
        None
    }

    fn decode(&mut self, event: EventId, stream: usize, bit: u64, wanted: Wanted<'_>) -> Result<(), Failure> {
        let Self { trace, chunks, machine, .. } = self;
        let source = chunks.source;
        let class = source.class(trace, event);
        let schema = &source.schemas[class.trace];
        let own = &schema.events[class.event];
        let common = &schema.streams[own.stream];
        let packets = &source.indexes[stream].packets;
        let latest = &mut chunks.latest[stream].0;
        *latest = partition_point_near(packets, *latest, |&start| start <= bit);
        let packet = packets[*latest - 1];

        if let Wanted::Context(into) = wanted {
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
        let Wanted::Payload(into) = wanted else { return Ok(machine.run(&own.skim, at, &mut ())?) };
        machine.run(&own.context, at, &mut ())?;
        Ok(machine.run(&own.payload, at, &mut Shown::new(into))?)
    }
}

impl Decoder for CtfDecoder<'_> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        self.read(event, Wanted::Payload(into));
    }

    /// A trace may call its context fields anything, so they go under one key of their own.
    fn context(&mut self, event: EventId, into: &mut Fields) {
        let mut context = std::mem::take(&mut self.context);
        context.clear();
        if self.read(event, Wanted::Context(&mut context)).is_some()
            && let Some(cpu) = self.machine.get(Special::Cpu)
        {
            into.push("cpu", Value::UInt(cpu));
        }
        if !context.is_empty() {
            into.push("context", Value::Struct(context.iter()));
        }
        self.context = context;
    }
}
