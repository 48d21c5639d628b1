//! CPU samples, and the call stacks that they and track events point to.
//!
//! Writers intern stacks, frames, names and mappings. The scan only notes where; they are read when
//! stacks are first asked for.

use foldhash::HashMap;

use super::chunk::Locator;
use super::findings::{EventContext, Findings, Place};
use super::kinds::{EventType, Form};
use super::source::PerfettoSource;
use super::strings::Generation;
use super::tasks::os_id;
use super::track_event::field::{CALLSTACK, CALLSTACK_IID};
use super::wire::{Extent, Reader, Wire};
use crate::formats::trace_event::add_v8_profiles;
use crate::import::{ChunkReader, Moment, TaskTracker};
use crate::support::units::counted;
use crate::trace::{
    Diagnostics, Fields, Frame, FrameId, Nanos, Part, Sample, StackId, StacksBuilder, ThreadId, Value,
    WarningKind,
};

/// The fields of `PerfSample`.
mod sample {
    pub(super) const CPU: u32 = 1;
    pub(super) const PID: u32 = 2;
    pub(super) const TID: u32 = 3;
    pub(super) const CALLSTACK_IID: u32 = 4;
    pub(super) const TIMEBASE_COUNT: u32 = 6;
    pub(super) const UNWIND_ERROR: u32 = 16;
    pub(super) const RECORDS_LOST: u32 = 17;
    pub(super) const SKIPPED_REASON: u32 = 18;
}

/// The tables of `InternedData` that stacks are made of.
mod table {
    pub(super) const FUNCTION_NAMES: u32 = 5;
    pub(super) const FRAMES: u32 = 6;
    pub(super) const CALLSTACKS: u32 = 7;
    pub(super) const PATH_PARTS: u32 = 17;
    pub(super) const MAPPINGS: u32 = 19;
    pub(super) const ALL: [u32; 5] = [FUNCTION_NAMES, FRAMES, CALLSTACKS, PATH_PARTS, MAPPINGS];
}

const EVENTS_PER_PIECE: usize = 1 << 16;

/// What the scan learns of stacks.
#[derive(Default)]
pub(super) struct StackHints {
    /// The `InternedData` messages that have any of the tables.
    interned: Vec<(Generation, Locator)>,
    pub(super) in_track_events: bool,
    /// The samples from before time 0.
    early: Vec<(ThreadId, Generation, Locator)>,
    samples_lost: u64,
}

pub(super) fn note_interned(data: &[u8], generation: Generation, contents: &[u8], found: &mut Findings) {
    if Reader(data).any(|(number, _)| table::ALL.contains(&number)) {
        let locator = Locator::new(found.chunks.len(), Extent::of(data, contents), contents);
        found.stacks.interned.push((generation, locator));
    }
}

/// Takes in a `PerfSample`. One with no pid only tells of the profiler itself.
pub(super) fn add_sample(
    message: Extent,
    moment: Moment,
    generation: Generation,
    contents: &[u8],
    found: &mut Findings,
) {
    let fields = message.reader(contents);
    let lost = &mut found.stacks.samples_lost;
    *lost = lost.saturating_add(fields.uint(sample::RECORDS_LOST).unwrap_or(0));
    let Some(pid) = fields.int(sample::PID) else { return };
    let place = Place::Task { pid: Some(pid as i32), tid: fields.int(sample::TID) };
    let (kind, locator) =
        (found.kind(EventType::of(Form::Sample)), Locator::new(found.chunks.len(), message, contents));
    found.add(moment.time, kind, EventContext { clock: moment.clock, generation, place }, locator);
}

impl StackHints {
    /// For a sample from before time 0, which is no event.
    pub(super) fn add_early(
        &mut self,
        context: EventContext,
        time: Nanos,
        locator: u64,
        tasks: &mut TaskTracker,
    ) {
        if let Place::Task { pid, tid } = context.place {
            let process = tasks.process_at(&os_id(pid.map(i64::from)), time);
            self.early.push((
                tasks.thread_in(process, &os_id(tid), time),
                context.generation,
                Locator(locator),
            ));
        }
    }

    pub(super) fn report(&self, diagnostics: &Diagnostics) {
        if self.samples_lost > 0 {
            diagnostics.report(WarningKind::LostSamples, self.samples_lost, 0, |samples| {
                format!(
                    "the kernel dropped {}; sample less often, or raise ring_buffer_pages",
                    counted(samples, "CPU sample")
                )
            });
        }
    }
}

pub(super) fn push_sample(message: Reader<'_>, into: &mut Fields) {
    let names = [
        (sample::CPU, "cpu"),
        (sample::TIMEBASE_COUNT, "timebase_count"),
        (sample::UNWIND_ERROR, "unwind_error"),
        (sample::SKIPPED_REASON, "sample_skipped_reason"),
    ];
    for (number, name) in names {
        if let Some(value) = message.uint(number) {
            into.push(name, Value::UInt(value));
        }
    }
}

/// How an event gives its stack.
enum Written {
    Interned(u64),
    /// A `Callstack` of its own.
    Inline(Vec<u8>),
}

pub(super) fn add_stacks(source: &PerfettoSource, part: Part<'_>, into: &mut StacksBuilder<'_>) {
    add_v8_profiles(part, into);
    if source.stack_hints.interned.is_empty() && !source.stack_hints.in_track_events {
        return;
    }
    let (mut interned, mut chunks) = (Interned::read(source, part), source.cache.reader());
    for &(thread, generation, locator) in &source.stack_hints.early {
        let iid = message_at(source, &mut chunks, locator).and_then(|it| it.uint(sample::CALLSTACK_IID));
        let stack = iid.and_then(|iid| interned.stack(generation, iid, into));
        into.add_sample(Sample { time: 0, thread: part.imported_thread(thread), stack, event: None });
    }
    part.decode_in_order(
        EVENTS_PER_PIECE,
        || source.messages(part),
        |messages, event| match source.event_type(part, event).form {
            Form::Sample => messages.get(event)?.uint(sample::CALLSTACK_IID).map(Written::Interned),
            Form::Track(_) | Form::Legacy(_) if source.stack_hints.in_track_events => {
                let message = messages.get(event)?;
                let inline = || message.bytes(CALLSTACK).map(|bytes| Written::Inline(bytes.to_vec()));
                message.uint(CALLSTACK_IID).map(Written::Interned).or_else(inline)
            }
            _ => None,
        },
        |event, written| {
            let stack = match written {
                Written::Interned(iid) => interned.stack(source.track_of(part, event).generation, iid, into),
                Written::Inline(bytes) => {
                    let name = |frame: Reader<'_>| into.named_frame("", &frame.text(1).unwrap_or_default());
                    let frames: Vec<FrameId> = Reader(&bytes).messages(1).map(name).collect();
                    into.stack(frames)
                }
            };
            into.set_stack(event, stack);
        },
    );
}

fn message_at<'a>(
    source: &PerfettoSource,
    chunks: &'a mut ChunkReader<'_>,
    at: Locator,
) -> Option<Reader<'a>> {
    let chunk = chunks.get(at.chunk() as u64, || source.chunks[at.chunk()].contents(&source.input));
    at.message(chunk.ok()?).map(Reader)
}

#[derive(Default)]
struct Interned {
    /// By table and id.
    messages: HashMap<(Generation, u32, u64), Box<[u8]>>,
    frames: HashMap<(Generation, u64), FrameId>,
    stacks: HashMap<(Generation, u64), Option<StackId>>,
}

impl Interned {
    fn read(source: &PerfettoSource, part: Part<'_>) -> Self {
        let (mut all, mut chunks) = (Self::default(), source.cache.reader());
        for &(generation, locator) in &source.stack_hints.interned {
            let Some(data) = message_at(source, &mut chunks, locator) else {
                part.diagnostics().report(WarningKind::UnreadablePayload, 1, 0, |_| {
                    "the file has changed since it was opened, so call stacks are missing".to_owned()
                });
                continue;
            };
            for (number, entry) in data {
                if let (true, Wire::Bytes(entry)) = (table::ALL.contains(&number), entry) {
                    all.messages
                        .insert((generation, number, Reader(entry).uint(1).unwrap_or(0)), entry.into());
                }
            }
        }
        all
    }

    /// What was never interned is shown by its id.
    fn stack(&mut self, generation: Generation, iid: u64, into: &mut StacksBuilder<'_>) -> Option<StackId> {
        let Self { messages, frames, stacks } = self;
        *stacks.entry((generation, iid)).or_insert_with(|| {
            let get =
                |table: u32, iid: u64| messages.get(&(generation, table, iid)).map(|bytes| Reader(bytes));
            let Some(callstack) = get(table::CALLSTACKS, iid) else {
                let missing = into.named_frame("", &format!("callstack #{iid}"));
                return into.stack([missing]);
            };
            let mut stack = None;
            for iid in callstack.varints(2) {
                let frame = *frames.entry((generation, iid)).or_insert_with(|| frame(get, iid, into));
                stack = Some(into.push(stack, frame));
            }
            stack
        })
    }
}

fn frame<'a>(
    get: impl Fn(u32, u64) -> Option<Reader<'a>>,
    iid: u64,
    into: &mut StacksBuilder<'_>,
) -> FrameId {
    const NAME_ID: u32 = 2;
    const MAPPING_ID: u32 = 3;
    const ADDRESS: u32 = 4;
    const PATH_PART_IDS: u32 = 7;
    let Some(frame) = get(table::FRAMES, iid) else { return into.named_frame("", &format!("frame #{iid}")) };
    let text = |table, iid: Option<u64>| get(table, iid?)?.text(2).filter(|text| !text.is_empty());
    let mapping = frame.uint(MAPPING_ID).and_then(|iid| get(table::MAPPINGS, iid));
    let path = text(table::PATH_PARTS, mapping.and_then(|mapping| mapping.varints(PATH_PART_IDS).last()));
    let module = path.and_then(|path| into.named_module(path.rsplit('/').next().unwrap_or_default()));
    let symbol = text(table::FUNCTION_NAMES, frame.uint(NAME_ID)).map(|name| into.symbol(&name, None));
    // Kernel frames have a name and no address.
    let address = frame.uint(ADDRESS).filter(|&address| address != 0 || symbol.is_none());
    into.frame(Frame { module, address, symbol, is_return: false })
}
