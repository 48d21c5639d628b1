//! Goes back to the file for an event's payload and context.

use uuid::Uuid;

use super::buffer::{Buffer, Locator};
use super::bytes::{Cursor, guid_at};
use super::damage::Outcome;
use super::header::LogFile;
use super::kinds::{self, Description};
use super::pairing;
use super::record::{Family, Record, item};
use super::schema::{Fit, Layout, PayloadReader, Purpose, push_guid, push_sid, push_unknown_bytes, words};
use super::stacks;
use crate::import::{ChunkCache, ChunkReader, LocatorPacking, Request, TickClock, report_unreadable};
use crate::support::text::printable;
use crate::support::units::{self, counted};
use crate::trace::{
    ClockReading, Decoder, EventId, Fields, Kind, Nanos, Part, ScheduleBuilder, Source, StacksBuilder,
    TimelineBuilder, Trace, Unclosed, Value, WarningKind, Whereabouts,
};

/// Bounds on the memory for buffers that are kept, in bytes.
const LEAST_CACHE: usize = 16 << 20;
/// Expanding a buffer again costs far more than reading it again.
const LEAST_CACHE_IF_COMPRESSED: usize = 32 << 20;
const MOST_CACHE: usize = 512 << 20;

pub(super) struct EtlSource {
    files: Vec<LogFile>,
    /// Each with the index of its file.
    buffers: Vec<(usize, Buffer)>,
    packing: LocatorPacking,
    cache: ChunkCache,
    /// By key.
    descriptions: Vec<Description>,
    clock: TickClock,
    pub(super) has_stack_items: bool,
}

impl EtlSource {
    pub(super) fn new(
        files: Vec<LogFile>,
        outcomes: &[Vec<Outcome>],
        descriptions: Vec<Description>,
        clock: TickClock,
        request: &Request<'_>,
    ) -> Self {
        let numbered = outcomes.iter().enumerate();
        let buffers: Vec<_> =
            numbered.flat_map(|(file, all)| all.iter().map(move |it| (file, it.link.buffer))).collect();
        let processors = buffers.iter().map(|(_, buffer)| usize::from(buffer.cpu) + 1).max().unwrap_or(1);
        let largest = buffers.iter().map(|(_, buffer)| buffer.filled).max().unwrap_or(0);
        let least = if buffers.iter().any(|(_, buffer)| buffer.is_compressed()) {
            LEAST_CACHE_IF_COMPRESSED
        } else {
            LEAST_CACHE
        };
        let cache = request
            .chunk_cache(largest.saturating_mul(4 * processors * files.len()).clamp(least, MOST_CACHE));
        Self {
            packing: Locator::packing(&files),
            files,
            buffers,
            cache,
            descriptions,
            clock,
            has_stack_items: false,
        }
    }

    pub(super) fn records<'a>(&'a self, trace: Part<'a>) -> Records<'a> {
        Records { source: self, trace, chunks: self.cache.reader() }
    }

    pub(super) fn etl_decoder<'a>(&'a self, trace: Part<'a>) -> EtlDecoder<'a> {
        EtlDecoder { source: self, trace, records: self.records(trace), payloads: PayloadReader::default() }
    }

    #[inline]
    pub(super) fn locator(&self, trace: Part<'_>, event: EventId) -> Locator {
        Locator::unpack(trace.locator(event), self.packing)
    }

    pub(super) fn cpu(&self, trace: Part<'_>, event: EventId) -> u16 {
        self.buffers[self.locator(trace, event).buffer].1.cpu
    }

    /// The trace's time for ticks that an event's payload holds.
    pub(super) fn time_of_ticks(&self, trace: Part<'_>, event: EventId, ticks: i64) -> Nanos {
        let (file, _) = self.buffers[self.locator(trace, event).buffer];
        trace.trace_time(self.clock.nanos(self.files[file].ticks.map_or(ticks, |map| map.convert(ticks))))
    }

    #[inline]
    pub(super) fn description(&self, trace: Part<'_>, event: EventId) -> &Description {
        &self.descriptions[trace.key_of(event).index()]
    }

    pub(super) fn purpose(&self, kind: &Kind) -> Purpose {
        self.descriptions[kind.key.index()].purpose
    }

    /// The highest bit of an address on the recording machine.
    pub(super) fn kernel_bit(&self) -> u32 {
        if self.files[0].header.pointer_size == 4 { 31 } else { 63 }
    }
}

impl Source for EtlSource {
    fn decoder<'a>(&'a self, trace: Part<'a>) -> Box<dyn Decoder + 'a> {
        Box::new(self.etl_decoder(trace))
    }

    fn schedule(&self, part: Part<'_>, into: &mut ScheduleBuilder<'_>) {
        super::schedule::schedule(self, part, into);
    }

    fn pair(&self, trace: Part<'_>, into: &mut TimelineBuilder<'_>) {
        pairing::pair(self, trace, into);
    }

    fn stacks(&self, trace: Part<'_>, into: &mut StacksBuilder<'_>) {
        stacks::add_stacks(self, trace, into);
    }

    fn whereabouts(&self, kind: &Kind, word: &str) -> Whereabouts {
        let Description { layout, other_layouts, pointer_size, .. } = &self.descriptions[kind.key.index()];
        let layouts: Vec<&Layout> = layout.iter().chain(other_layouts).map(|layout| &**layout).collect();
        words::whereabouts(word, &layouts, *pointer_size)
    }

    /// .NET logs each GC's start twice, so a lone start is no sign of work that goes on.
    fn unclosed(&self) -> Unclosed {
        Unclosed::Marker
    }

    fn report(&self, trace: Part<'_>) {
        kinds::report_undescribed(trace, &self.descriptions);
        super::schedule::report_compact_switches(trace);
    }
}

/// One thread's reader of the records of events.
pub(super) struct Records<'a> {
    source: &'a EtlSource,
    trace: Part<'a>,
    chunks: ChunkReader<'a>,
}

impl Records<'_> {
    /// `None`, with a diagnostic, if the file is no longer what it was.
    #[inline]
    pub(super) fn get(&mut self, event: EventId) -> Option<Record<'_>> {
        let (source, locator) = (self.source, self.source.locator(self.trace, event));
        let load = |spare| {
            let (file, buffer) = source.buffers[locator.buffer];
            buffer.read_records(&source.files[file].input, spare)
        };
        match self.chunks.get_reusing(locator.buffer as u64, load) {
            Ok(records) => match records.get(locator.offset..).and_then(Record::parse) {
                Some(record) => return Some(record),
                None => report_unreadable(&self.trace, event, None),
            },
            Err(error) => report_unreadable(&self.trace, event, Some(&error)),
        }
        None
    }
}

pub(super) struct EtlDecoder<'a> {
    source: &'a EtlSource,
    trace: Part<'a>,
    records: Records<'a>,
    payloads: PayloadReader,
}

impl EtlDecoder<'_> {
    pub(super) fn has_field(&self, kind: &Kind, name: &str) -> bool {
        self.source.descriptions[kind.key.index()]
            .layout
            .as_ref()
            .is_some_and(|layout| layout.has_field(name))
    }

    #[inline]
    pub(super) fn has_activity(&self, event: EventId) -> bool {
        self.source.locator(self.trace, event).has_activity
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
        let before = into.mark();
        let mut read = |layout: &Layout| {
            into.rewind(before);
            self.payloads.read(layout, payload, description.pointer_size, into)
        };
        let mut fit = read(layout);
        if fit != Fit::Exact && !description.other_layouts.is_empty() {
            let fits_another = description.other_layouts.iter().any(|other| read(other) == Fit::Exact);
            fit = if fits_another { Fit::Exact } else { read(layout) };
        }
        match fit {
            _ if description.is_guess => into.push("bytes", Value::Bytes(payload)),
            Fit::Exact => {}
            Fit::Long { unread } | Fit::Short { unread } | Fit::TooManyValues { unread } => {
                if unread > 0 {
                    into.push("undecoded_bytes", Value::Bytes(&payload[payload.len() - unread..]));
                }
                report_misfit(&self.trace, event, fit);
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

    fn stored_payload(&mut self, event: EventId) -> Option<&[u8]> {
        self.records.get(event).map(|record| record.payload)
    }

    fn clock(&mut self, event: EventId) -> Option<ClockReading> {
        let (file, _) = self.source.buffers[self.source.locator(self.trace, event).buffer];
        let (header, ticks) = (&self.source.files[file].header, self.records.get(event)?.ticks?);
        Some(ClockReading {
            ticks,
            frequency: header.tick_rate(),
            counter_frequency: header.counter_frequency,
        })
    }
}

#[cold]
fn report_misfit(trace: &Trace, event: EventId, fit: Fit) {
    let (kind, fault) = match fit {
        Fit::Long { .. } => (WarningKind::PayloadLong, "is longer than its schema"),
        Fit::TooManyValues { .. } => {
            (WarningKind::PayloadTooManyValues, "passes the limit of 4 values a byte")
        }
        _ => (WarningKind::PayloadShort, "is shorter than its schema"),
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
