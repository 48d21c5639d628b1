//! One trace's metadata, compiled: how to read its packets and each class of its events.

use foldhash::HashMap;

use super::compile::{Compiler, Findings};
use super::conventions::Purpose;
use super::cursor::{Cursor, Fault};
use super::machine::{Machine, Sink};
use super::model::{Clock, Dialect, EventClass, Metadata, Scope, Special, StreamClass};
use super::program::Step;

pub(super) const PACKET_MAGIC: u32 = 0xc1fc_1fc1;

pub(super) struct Schema {
    pub(super) metadata: Metadata,
    pub(super) slots: usize,
    pub(super) has_magic: bool,
    packet_header: Vec<Step>,
    pub(super) streams: Vec<StreamSchema>,
    stream_ids: IdTable,
    pub(super) events: Vec<EventSchema>,
}

pub(super) struct StreamSchema {
    pub(super) clock: Clock,
    pub(super) findings: Findings,
    packet_context: Vec<Step>,
    /// The header and the common context.
    pub(super) skim: Vec<Step>,
    pub(super) skim_header: Vec<Step>,
    pub(super) common_context: Vec<Step>,
    /// Leads to `Schema::events`.
    pub(super) event_ids: IdTable,
}

impl StreamSchema {
    /// In nanoseconds, if events carry only the low bits of the clock.
    pub(super) fn wrap_period(&self) -> Option<i64> {
        let bits =
            self.findings.width(Special::Clock).filter(|&bits| bits < 64 && self.findings.has_event_times)?;
        Some(self.clock.nanos(1 << bits).saturating_sub(self.clock.nanos(0)))
    }
}

pub(super) struct EventSchema {
    /// Its index in `Metadata::events`.
    pub(super) class: usize,
    pub(super) stream: usize,
    pub(super) purpose: Purpose,
    pub(super) names_thread: bool,
    pub(super) needs_packet: bool,
    /// The context and the payload.
    pub(super) skim: Vec<Step>,
    pub(super) context: Vec<Step>,
    pub(super) payload: Vec<Step>,
}

/// Ids with their indexes, in order of id.
#[derive(Default)]
pub(super) struct IdTable(Vec<(u64, usize)>);

impl IdTable {
    /// Of entries with one id, the first stays if `are_alike` finds that it can stand for the others.
    /// Otherwise none does, since what has that id is in doubt.
    fn new(mut entries: Vec<(u64, usize)>, mut are_alike: impl FnMut(&[(u64, usize)]) -> bool) -> Self {
        entries.sort_unstable();
        let ids =
            entries.chunk_by(|a, b| a.0 == b.0).filter(|sharing| sharing.len() == 1 || are_alike(sharing));
        Self(ids.map(|sharing| sharing[0]).collect())
    }

    /// Where no field gives an id, there must be just one class.
    #[inline]
    pub(super) fn find(&self, id: Option<u64>) -> Option<usize> {
        let Some(id) = id else { return self.0.first().filter(|_| self.0.len() == 1).map(|only| only.1) };
        // Most tracers count from 0.
        let direct = self.0.get(id as usize).filter(|entry| entry.0 == id);
        direct.or_else(|| self.0.get(self.0.binary_search_by_key(&id, |entry| entry.0).ok()?)).map(|it| it.1)
    }
}

impl Schema {
    /// An event class that can't be compiled is left out, and `faults` says why.
    pub(super) fn new(mut metadata: Metadata, faults: &mut Vec<String>) -> Result<Self, String> {
        if metadata.streams.is_empty() {
            metadata.streams.push(StreamClass::default());
        }
        let stream_ids =
            IdTable::new(metadata.streams.iter().map(|it| it.id).zip(0..).collect(), |sharing| {
                faults.push(format!("two streams have the id {}", sharing[0].0));
                false
            });
        let mut classes_by_stream = vec![Vec::new(); metadata.streams.len()];
        for (index, class) in metadata.events.iter().enumerate() {
            match stream_ids.find(class.stream.or((metadata.streams.len() > 1).then_some(0))) {
                Some(stream) => classes_by_stream[stream].push(index),
                None => faults.push(format!("the event `{:.60}` is of no declared stream", class.name)),
            }
        }
        let mut builder = Builder {
            metadata: &metadata,
            clocks: metadata.clocks.iter().map(|(name, clock)| (&**name, *clock)).collect(),
            compiler: Compiler::new(&metadata),
            events: Vec::new(),
            faults,
        };
        let packet_header =
            builder.compiler.scope(Scope::PacketHeader, metadata.packet_header.as_deref(), Purpose::None)?;
        let of_header = builder.compiler.findings.clone();
        let mut streams = Vec::new();
        for (index, classes) in classes_by_stream.iter().enumerate() {
            streams.push(builder.stream(index, classes)?);
            builder.compiler.rewind(&of_header);
        }
        let packet_header = builder.compiler.skim(&[&packet_header]);
        let (slots, events) = (builder.compiler.most_slots, builder.events);
        let has_magic = of_header.width(Special::Magic) == Some(32);
        Ok(Self { metadata, slots, has_magic, packet_header, streams, stream_ids, events })
    }

    /// Reads a packet's header and context, and returns the index of its stream class.
    pub(super) fn open_packet(
        &self,
        machine: &mut Machine,
        at: &mut Cursor<'_>,
        context: &mut impl Sink,
    ) -> Result<usize, Fault> {
        machine.start_packet();
        let header = machine.run(&self.packet_header, at, &mut ());
        if self.has_magic && machine.get(Special::Magic).is_some_and(|magic| magic as u32 != PACKET_MAGIC) {
            return Err(Fault::NoMagic);
        }
        header?;
        let stream = self.stream_ids.find(machine.get(Special::StreamClass)).ok_or(Fault::UnknownStream)?;
        machine.run(&self.streams[stream].packet_context, at, context)?;
        Ok(stream)
    }

    /// For the packet that `open_packet` has just read.
    pub(super) fn is_of_another_trace(&self, machine: &Machine, at: &Cursor<'_>) -> bool {
        machine.get_bytes(Special::Uuid, at).zip(self.metadata.uuid).is_some_and(|(found, own)| found != own)
    }

    pub(super) fn class(&self, event: &EventSchema) -> &EventClass {
        &self.metadata.events[event.class]
    }
}

struct Builder<'a> {
    metadata: &'a Metadata,
    clocks: HashMap<&'a str, Clock>,
    compiler: Compiler<'a>,
    events: Vec<EventSchema>,
    faults: &'a mut Vec<String>,
}

impl Builder<'_> {
    fn stream(&mut self, index: usize, classes: &[usize]) -> Result<StreamSchema, String> {
        let class = &self.metadata.streams[index];
        let mut compile = |scope, root| self.compiler.scope(scope, root, Purpose::None);
        let packet_context = compile(Scope::PacketContext, class.packet_context.as_deref())?;
        let header = compile(Scope::EventHeader, class.event_header.as_deref())?;
        let common_context = compile(Scope::CommonContext, class.common_context.as_deref())?;
        let findings = self.compiler.findings.clone();
        let mut ids = Vec::new();
        for &event in classes {
            let EventClass { id, name, .. } = &self.metadata.events[event];
            match self.event(event, index) {
                Ok(compiled) => {
                    ids.push((*id, self.events.len()));
                    self.events.push(compiled);
                }
                Err(fault) if self.compiler.is_exhausted() => return Err(fault),
                Err(fault) => self.faults.push(format!("in the event `{name:.60}`, {fault}")),
            }
            self.compiler.rewind(&findings);
        }
        let clock = match (class.clock.as_ref().or(findings.clock.as_ref()), &self.metadata.clocks[..]) {
            (Some(name), _) => {
                *self.clocks.get(&**name).ok_or_else(|| format!("the clock `{name:.60}` is not declared"))?
            }
            (None, [(_, only)]) if self.metadata.dialect == Dialect::Tsdl => *only,
            (None, _) => Clock::default(),
        };
        Ok(StreamSchema {
            clock,
            findings,
            packet_context,
            skim: self.compiler.skim(&[&header, &common_context]),
            skim_header: self.compiler.skim(&[&header]),
            common_context,
            event_ids: IdTable::new(ids, |sharing| self.share_a_layout(sharing)),
        })
    }

    /// Events of classes that share an id and a layout can be read, though not named for sure.
    fn share_a_layout(&mut self, sharing: &[(u64, usize)]) -> bool {
        let classes: Vec<_> =
            sharing.iter().map(|&(_, event)| &self.metadata.events[self.events[event].class]).collect();
        let (first, others) = (classes[0], &classes[1..]);
        let are_alike =
            others.iter().all(|it| (&it.context, &it.payload) == (&first.context, &first.payload));
        if !are_alike || others.iter().any(|it| it.name != first.name) {
            let outcome = if are_alike { "are all shown as the first" } else { "differ in their fields" };
            let (id, one, other) = (first.id, &first.name, &others[0].name);
            self.faults.push(format!(
                "the events `{one:.60}` and `{other:.60}` both have the id {id}, and {outcome}"
            ));
        }
        are_alike
    }

    fn event(&mut self, index: usize, stream: usize) -> Result<EventSchema, String> {
        let class = &self.metadata.events[index];
        let purpose = Purpose::of(&class.name);
        let context = self.compiler.scope(Scope::SpecificContext, class.context.as_deref(), purpose)?;
        let payload = self.compiler.scope(Scope::Payload, class.payload.as_deref(), purpose)?;
        let Findings { names_thread, needs_packet, .. } = self.compiler.findings;
        let skim = self.compiler.skim(&[&context, &payload]);
        let names_thread = names_thread || purpose != Purpose::None;
        Ok(EventSchema { class: index, stream, purpose, names_thread, needs_packet, skim, context, payload })
    }
}
