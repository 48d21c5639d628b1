//! Goes back to the file for an event's payload, context and stack.

use std::sync::OnceLock;

use uuid::Uuid;

use super::buffer::{Buffer, Locator};
use super::bytes::{Cursor, guid_at, u32_at};
use super::header::Clock;
use super::kinds::Description;
use super::modules::Modules;
use super::pairing;
use super::record::{Family, Record, item};
use super::schema::{Fit, PayloadReader, Purpose, push_guid, push_sid, push_unknown_bytes};
use super::stacks::Stacks;
use crate::formats::{ChunkCache, ChunkReader, Input};
use crate::support::text::printable;
use crate::support::units::{self, counted};
use crate::trace::{
    Decoder, EventId, Fields, KindId, OsId, Scheduling, Source, TimelineBuilder, Trace, Value,
};

/// Bounds on the memory for buffers that are kept, in bytes.
const LEAST_CACHE: usize = 16 << 20;
/// Expanding a buffer again costs far more than reading it again.
const LEAST_CACHE_IF_COMPRESSED: usize = 32 << 20;
const MOST_CACHE: usize = 512 << 20;
/// The states Ready, Standby and DeferredReady of a thread that was switched out.
const RUNNABLE_STATES: [u8; 3] = [1, 3, 7];

pub(super) struct EtlSource {
    input: Input,
    buffers: Vec<Buffer>,
    cache: ChunkCache,
    pub(super) descriptions: Vec<Description>,
    pub(super) clock: Clock,
    stacks: OnceLock<Stacks>,
    modules: OnceLock<Modules>,
}

impl EtlSource {
    pub(super) fn new(
        input: Input,
        buffers: Vec<Buffer>,
        descriptions: Vec<Description>,
        clock: Clock,
    ) -> Self {
        let processors = buffers.iter().map(|buffer| usize::from(buffer.cpu) + 1).max().unwrap_or(1);
        let largest = buffers.iter().map(|buffer| buffer.filled).max().unwrap_or(0);
        let least =
            if buffers.iter().any(Buffer::is_compressed) { LEAST_CACHE_IF_COMPRESSED } else { LEAST_CACHE };
        let cache = ChunkCache::new(largest.saturating_mul(4 * processors).clamp(least, MOST_CACHE));
        Self { input, buffers, cache, descriptions, clock, stacks: OnceLock::new(), modules: OnceLock::new() }
    }

    pub(super) fn records<'a>(&'a self, trace: &'a Trace) -> Records<'a> {
        Records { source: self, trace, chunks: self.cache.reader() }
    }

    pub(super) fn etl_decoder<'a>(&'a self, trace: &'a Trace) -> EtlDecoder<'a> {
        EtlDecoder { source: self, trace, records: self.records(trace), payloads: PayloadReader::default() }
    }

    pub(super) fn cpu(&self, trace: &Trace, event: EventId) -> u16 {
        self.buffers[Locator(trace.locator(event)).buffer()].cpu
    }

    #[inline]
    pub(super) fn description(&self, trace: &Trace, event: EventId) -> &Description {
        &self.descriptions[trace.kind_of(event).index()]
    }

    /// The events whose purpose is wanted, in order.
    pub(super) fn events_for<'a>(
        &'a self,
        trace: &'a Trace,
        is_wanted: fn(Purpose) -> bool,
    ) -> impl Iterator<Item = (EventId, Purpose)> + 'a {
        let has_any = self.descriptions.iter().any(|it| is_wanted(it.purpose));
        let events = (0..if has_any { trace.len() } else { 0 }).map(EventId::new);
        events.map(|event| (event, self.description(trace, event).purpose)).filter(move |it| is_wanted(it.1))
    }

    fn modules(&self, trace: &Trace) -> &Modules {
        self.modules.get_or_init(|| Modules::gather(self, trace))
    }
}

impl Source for EtlSource {
    fn decoder<'a>(&'a self, trace: &'a Trace) -> Box<dyn Decoder + 'a> {
        Box::new(self.etl_decoder(trace))
    }

    fn pair(&self, trace: &Trace, into: &mut TimelineBuilder<'_>) {
        pairing::pair(trace, self.etl_decoder(trace), into);
    }
}

/// One thread's way to the records of events.
pub(super) struct Records<'a> {
    source: &'a EtlSource,
    trace: &'a Trace,
    chunks: ChunkReader<'a>,
}

impl Records<'_> {
    /// `None`, with a diagnostic, if the file is no longer what it was.
    #[inline]
    pub(super) fn get(&mut self, event: EventId) -> Option<Record<'_>> {
        let (source, locator) = (self.source, Locator(self.trace.locator(event)));
        let load = || source.buffers[locator.buffer()].read_records(&source.input);
        let reason = match self.chunks.get(locator.buffer() as u64, load) {
            Ok(records) => match records.get(locator.offset()..).and_then(Record::parse) {
                Some(record) => return Some(record),
                None => "the file has changed since it was opened".to_owned(),
            },
            Err(error) => error.to_string(),
        };
        self.trace.diagnostics().report_event("unreadable_payload", event, || {
            move |events| format!("{reason}, so the fields of {} are missing", counted(events, "event"))
        });
        None
    }
}

pub(super) struct EtlDecoder<'a> {
    source: &'a EtlSource,
    trace: &'a Trace,
    records: Records<'a>,
    payloads: PayloadReader,
}

impl EtlDecoder<'_> {
    pub(super) fn has_field(&self, kind: KindId, name: &str) -> bool {
        self.source.descriptions[kind.index()].layout.as_ref().is_some_and(|layout| layout.has_field(name))
    }

    pub(super) fn activity(&mut self, event: EventId) -> Option<[u8; 16]> {
        self.records.get(event).map(|record| record.activity)
    }
}

impl Decoder for EtlDecoder<'_> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        let description = self.source.description(self.trace, event);
        let Some(Record { payload, .. }) = self.records.get(event) else { return };
        let Some(layout) = &description.layout else { return push_unknown_bytes(payload, into) };
        let fit = self.payloads.read(layout, payload, description.pointer_size, into);
        match fit {
            _ if description.is_guess => into.push("bytes", Value::Bytes(payload)),
            Fit::Exact => {}
            Fit::Long { unread } | Fit::Short { unread } | Fit::TooManyValues { unread } => {
                if unread > 0 {
                    into.push("undecoded_bytes", Value::Bytes(&payload[payload.len() - unread..]));
                }
                report_misfit(self.trace, event, fit);
            }
        }
    }

    fn context(&mut self, event: EventId, into: &mut Fields) {
        into.push("cpu", Value::UInt(self.source.cpu(self.trace, event).into()));
        let Some(record) = self.records.get(event) else { return };
        if matches!(record.descriptor.family, Family::Event | Family::Text) {
            into.push("keywords", Value::Hex(record.keywords));
        }
        if record.activity != [0; 16] {
            push_guid("activity_id", Uuid::from_bytes_le(record.activity), into);
        }
        if let Some(related) = record.item(item::RELATED_ACTIVITY).and_then(|data| guid_at(data, 0)) {
            push_guid("related_activity_id", related, into);
        }
        if let Some(sid) = record.item(item::USER_SID) {
            push_sid("user_sid", &mut Cursor(sid), into);
        }
        if let tags @ 1.. = self.source.description(self.trace, event).tags {
            into.push("tags", Value::Hex(tags.into()));
        }
    }

    fn stack(&mut self, event: EventId) -> Vec<String> {
        let Self { source, trace, .. } = *self;
        let stacks = source.stacks.get_or_init(|| Stacks::gather(source, trace));
        let frames = stacks.frames(source, trace, &mut self.records, event);
        let name = |(process, address)| source.modules(trace).frame_name(process, trace.time(event), address);
        frames.into_iter().map(name).collect()
    }

    // Every version of these records begins alike, so they are read by offset.
    fn scheduling(&mut self, event: EventId) -> Option<Scheduling> {
        let payload = self.records.get(event)?.payload;
        let tid = |at| u32_at(payload, at).map(OsId::number);
        match self.source.description(self.trace, event).purpose {
            Purpose::ReadyThread => tid(0).map(Scheduling::Wake),
            Purpose::ContextSwitch => {
                let preempted = RUNNABLE_STATES.contains(payload.get(14)?);
                Some(Scheduling::Switch { from: tid(4)?, preempted, to: tid(0)? })
            }
            _ => None,
        }
    }

    fn sampled_module(&mut self, event: EventId) -> Option<String> {
        let record = self.records.get(event)?;
        let address = Cursor(record.payload).uint(record.descriptor.pointer_size.into())?;
        let (process, time) = (self.trace.process_of(event), self.trace.time(event));
        self.source.modules(self.trace).find(process, time, address).map(|image| image.name.to_string())
    }
}

#[cold]
fn report_misfit(trace: &Trace, event: EventId, fit: Fit) {
    let (kind, fault) = match fit {
        Fit::Long { .. } => ("payload_long", "is longer than its schema"),
        Fit::TooManyValues { .. } => ("payload_too_many_values", "passes the limit of 4 values a byte"),
        _ => ("payload_short", "is shorter than its schema"),
    };
    trace.diagnostics().report_event(kind, event, || {
        let name = printable(trace[trace.kind_of(event)].name()).into_owned();
        let time = units::offset(trace.time(event));
        move |events| {
            format!(
                "the payload of {} {fault} (first {name} at {time}); the fields that fit are shown, and \
                 the rest as undecoded_bytes",
                counted(events, "event")
            )
        }
    });
}
