//! Goes back to the text for an event's fields and frames.

use std::io;

use foldhash::HashMap;

use super::line::{FrameLine, Header, as_tracepoint};
use super::lines::Lines;
use crate::import::{Input, report_unreadable};
use crate::trace::{
    Decoder, EventId, Fields, Frame, FrameId, Part, Source, StacksBuilder, TimelineBuilder, Value,
};

const EVENTS_PER_PIECE: usize = 1 << 12;

pub(super) struct PerfScript(pub(super) Input);

impl Source for PerfScript {
    fn decoder<'a>(&'a self, part: Part<'a>) -> Box<dyn Decoder + 'a> {
        Box::new(Records { part, lines: Lines::new(&self.0) })
    }

    fn pair(&self, _: Part<'_>, _: &mut TimelineBuilder<'_>) {}

    fn stacks(&self, part: Part<'_>, into: &mut StacksBuilder<'_>) {
        let mut frames: HashMap<Box<str>, Option<FrameId>> = HashMap::default();
        part.decode_in_order(
            EVENTS_PER_PIECE,
            || Records { part, lines: Lines::new(&self.0) },
            |records, event| Some(records.frame_lines(event)),
            |event, lines| {
                let mut stack = None;
                for line in lines.lines().rev() {
                    let frame = frames.get(line).copied().unwrap_or_else(|| {
                        *frames
                            .entry(line.into())
                            .or_insert(FrameLine::parse(line).map(|it| frame(&it, into)))
                    });
                    stack = frame.map(|frame| into.push(stack, frame)).or(stack);
                }
                into.set_stack(event, stack);
            },
        );
    }
}

/// perf prints some addresses from their file's start and others whole, so a name is the better place.
fn frame(line: &FrameLine<'_>, into: &mut StacksBuilder<'_>) -> FrameId {
    if !line.function.is_empty() {
        return into.named_frame(line.module, line.function);
    }
    let module = into.named_module(line.module);
    into.frame(Frame { module, address: Some(line.address), ..Frame::default() })
}

struct Records<'a> {
    part: Part<'a>,
    lines: Lines<'a>,
}

impl Records<'_> {
    /// Leaves a diagnostic instead if the file is no longer what it was.
    fn visit(&mut self, event: EventId, visit: impl FnOnce(&Header<'_>)) {
        self.lines.at = self.part.locator(event);
        let line: io::Result<_> = self.lines.next();
        match line.as_ref().map(|line| line.as_deref().and_then(Header::parse)) {
            Ok(Some(header)) => visit(&header),
            other => report_unreadable(&self.part, event, other.err()),
        }
    }

    fn frame_lines(&mut self, event: EventId) -> String {
        let (mut text, mut sampled) = (String::new(), None);
        self.visit(event, |header| {
            sampled = as_tracepoint(header.event).is_none().then(|| header.rest.to_owned())
        });
        while let Ok(Some(line)) = self.lines.next()
            && (line.starts_with('\t') || (line.starts_with(' ') && Header::parse(&line).is_none()))
        {
            text.extend([line.trim_start(), "\n"]);
        }
        if text.is_empty() { sampled.unwrap_or_default() } else { text }
    }
}

impl Decoder for Records<'_> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        self.visit(event, |header| {
            if let Some(period) = header.period {
                into.push("period", Value::UInt(period));
            }
            if !header.rest.is_empty() {
                into.push("text", Value::Text(header.rest));
            }
        });
    }

    fn context(&mut self, event: EventId, into: &mut Fields) {
        self.visit(event, |header| {
            if let Some(cpu) = header.cpu {
                into.push("cpu", Value::UInt(cpu));
            }
        });
    }
}
