//! Goes back to the file for an event's arguments and stack.

use std::convert::Infallible;
use std::sync::Arc;

use foldhash::HashMap;

use super::events::{Arg, Cursor, Event, EventType, NONE};
use super::framing::{Batch, MAX_BATCH_LEN};
use super::symbols::{Generation, Symbols};
use super::{pairing, schedule};
use crate::import::{ChunkCache, ChunkReader, Input, LocatorPacking, report_unreadable};
use crate::support::parallel;
use crate::support::units::counted;
use crate::trace::{
    Decoder, EventId, Fields, Part, ScheduleBuilder, Source, StackId, StacksBuilder, TimelineBuilder, Value,
    WarningKind,
};

/// A batch for each of a thousand Ms.
pub(super) const CACHE_BUDGET: usize = 64 << 20;
const EVENTS_PER_PIECE: usize = 1 << 15;

/// A locator is a batch's number, and an offset in it.
pub(super) const PACKING: LocatorPacking = LocatorPacking::for_offsets_below(MAX_BATCH_LEN as u32);

/// What all traces of a file share.
pub(super) struct GoFile {
    pub(super) input: Input,
    pub(super) cache: ChunkCache,
}

pub(super) struct GoSource {
    pub(super) file: Arc<GoFile>,
    pub(super) batches: Vec<Batch>,
    /// The number in the cache of the first of `batches`.
    pub(super) first_chunk: u64,
    pub(super) generations: Vec<Generation>,
    /// By key.
    pub(super) types: Vec<&'static EventType>,
}

impl GoSource {
    pub(super) fn reader<'a>(&'a self, part: Part<'a>) -> Reader<'a> {
        Reader { source: self, part, chunks: self.file.cache.reader(), symbols: None }
    }

    #[inline]
    pub(super) fn type_of(&self, part: Part<'_>, event: EventId) -> &'static EventType {
        self.types[part.key_of(event).index()]
    }

    #[inline]
    pub(super) fn batch_of(&self, part: Part<'_>, event: EventId) -> &Batch {
        &self.batches[PACKING.unpack(part.locator(event)).0]
    }
}

impl Source for GoSource {
    fn decoder<'a>(&'a self, part: Part<'a>) -> Box<dyn Decoder + 'a> {
        Box::new(self.reader(part))
    }

    fn pair(&self, part: Part<'_>, into: &mut TimelineBuilder<'_>) {
        pairing::pair(self, part, into);
    }

    fn schedule(&self, part: Part<'_>, into: &mut ScheduleBuilder<'_>) {
        schedule::schedule(self, part, into);
    }

    fn stacks(&self, part: Part<'_>, into: &mut StacksBuilder<'_>) {
        let mut events = part.event_ids().filter(|&event| self.type_of(part, event).has_stack());
        let pieces = std::iter::from_fn(move || {
            Some(events.by_ref().take(EVENTS_PER_PIECE).collect::<Vec<_>>()).filter(|piece| !piece.is_empty())
        });
        let mut known: HashMap<(u32, u64), Option<StackId>> = HashMap::default();
        let Ok(()) = parallel::in_order(
            pieces,
            || self.reader(part),
            |reader, piece| -> Vec<(EventId, u64)> {
                piece.into_iter().filter_map(|event| Some((event, reader.event(event)?.stack()))).collect()
            },
            |reader, piece| {
                for (event, id) in piece {
                    let key = (self.batch_of(part, event).generation, id);
                    let stack =
                        *known.entry(key).or_insert_with(|| add_stack(reader.symbols(event), id, into));
                    into.set_stack(event, stack);
                }
                Ok::<(), Infallible>(())
            },
        );
    }
}

fn add_stack(symbols: &Symbols, id: u64, into: &mut StacksBuilder<'_>) -> Option<StackId> {
    let mut stack = None;
    for &function in symbols.stack(id).iter().rev() {
        let name = symbols.string(function).filter(|name| !name.is_empty()).unwrap_or("(unknown)");
        let frame = into.named_frame(package_of(name), name);
        stack = Some(into.push(stack, frame));
    }
    stack
}

/// `net/http` of `net/http.(*conn).serve`. The linker escapes a dot in the last element of a path.
fn package_of(function: &str) -> &str {
    let last_element = function.split('[').next().and_then(|name| name.rfind('/')).unwrap_or(0);
    function[last_element..].find('.').map_or("", |dot| &function[..last_element + dot])
}

/// One thread's reader of events.
pub(super) struct Reader<'a> {
    source: &'a GoSource,
    part: Part<'a>,
    chunks: ChunkReader<'a>,
    /// Of the generation that was last asked for.
    symbols: Option<(u32, Arc<Symbols>)>,
}

impl Reader<'_> {
    /// `None`, with a diagnostic, if the file is no longer what it was.
    #[inline]
    pub(super) fn event(&mut self, event: EventId) -> Option<Event> {
        let (source, (number, offset)) = (self.source, PACKING.unpack(self.part.locator(event)));
        let batch = &source.batches[number];
        let load = || source.file.input.read_vec(batch.offset, batch.len as usize);
        let chunk = self.chunks.get(source.first_chunk + number as u64, load);
        match chunk.map(|bytes| Cursor { bytes, at: offset as usize }.event()) {
            Ok(Some(read)) => return Some(read),
            Ok(None) => report_unreadable(&self.part, event, None),
            Err(error) => report_unreadable(&self.part, event, Some(&error)),
        }
        None
    }

    /// Of the event's generation.
    pub(super) fn symbols(&mut self, event: EventId) -> &Symbols {
        let Self { source, part, .. } = *self;
        let generation = source.batch_of(part, event).generation;
        self.symbols.take_if(|(kept, _)| *kept != generation);
        let read = || {
            let symbols = source.generations[generation as usize].symbols(&source.file.input);
            (
                generation,
                symbols.inspect_err(|error| report_unreadable(&part, event, Some(error))).unwrap_or_default(),
            )
        };
        &self.symbols.get_or_insert_with(read).1
    }
}

impl Decoder for Reader<'_> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        let Some(Event { of, args, .. }) = self.event(event) else { return };
        let part = self.part;
        let status = |names: [&'static str; 4], value: u64| {
            let name = value.checked_sub(1).and_then(|at| names.get(usize::try_from(at).ok()?));
            name.map_or(Value::UInt(value), |&name| Value::Text(name))
        };
        for (&arg, value) in of.args.iter().zip(args) {
            match arg {
                Arg::Number(_) if value == NONE => {}
                Arg::Number(name) => into.push(name, Value::UInt(value)),
                Arg::GoStatus => {
                    into.push("status", status(["runnable", "running", "syscall", "waiting"], value))
                }
                Arg::ProcStatus => {
                    into.push("status", status(["running", "idle", "syscall", "abandoned"], value))
                }
                Arg::Text(name) => match self.symbols(event).string(value) {
                    Some(text) => into.push(name, Value::Text(text)),
                    None => part.diagnostics().report_event(WarningKind::PayloadTextMissing, event, || {
                        |events| format!("the text of {} is not in the trace", counted(events, "event"))
                    }),
                },
                Arg::StartStack => {
                    let symbols = self.symbols(event);
                    if let Some(function) =
                        symbols.stack(value).first().and_then(|&name| symbols.string(name))
                    {
                        into.push("function", Value::Text(function));
                    }
                }
                Arg::Stack => {}
            }
        }
    }

    fn context(&mut self, event: EventId, into: &mut Fields) {
        let batch = self.source.batch_of(self.part, event);
        if batch.m != NONE && !batch.has_samples {
            into.push("os_thread", Value::UInt(batch.m));
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_package_ends_at_the_first_dot_of_its_last_element() {
        let functions = ["main.main.func1", "net/http.(*conn).serve", "a.org/b%2ev3.Map[a.org/c.T]", "start"];
        assert_eq!(functions.map(super::package_of), ["main", "net/http", "a.org/b%2ev3", ""]);
    }
}
