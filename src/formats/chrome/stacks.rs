//! Call stacks in JSON: an event's `stack`, or its `sf`, which points into the envelope's `stackFrames`,
//! as the envelope's `samples` do.

use std::ops::Range;

use super::entry::{Entry, Key};
use super::raw::{Raw, unescape};
use super::source::ChromeSource;
use crate::formats::trace_event::add_v8_profiles;
use crate::import::FrameTree;
use crate::trace::{Part, Sample, StacksBuilder, WarningKind};

const EVENTS_PER_PIECE: usize = 1 << 13;

/// What loading learns of a document's stacks.
pub(super) struct StackHints {
    /// Whether any event has `sf` or `stack`.
    in_events: bool,
    stack_frames: Option<Range<u64>>,
}

impl StackHints {
    pub(super) fn new(in_events: bool, stack_frames: Option<Range<u64>>) -> Self {
        Self { in_events, stack_frames }
    }
}

/// How an event gives its stack.
enum Written {
    Node(Box<str>),
    /// Outermost first.
    Names(Vec<String>),
}

pub(super) fn add_stacks(source: &ChromeSource, part: Part<'_>, into: &mut StacksBuilder<'_>) {
    if source.stacks.in_events {
        add_to_events(source, part, &mut frame_tree(source, part, into), into);
    }
    add_v8_profiles(part, into);
}

fn frame_tree(source: &ChromeSource, part: Part<'_>, into: &mut StacksBuilder<'_>) -> FrameTree<Box<str>> {
    let table = source.stacks.stack_frames.clone().unwrap_or_default();
    let table =
        source.file.input.read_vec(table.start, (table.end - table.start) as usize).unwrap_or_else(|error| {
            let message = format!("{error}, so \"stackFrames\" is missing");
            part.diagnostics().report(WarningKind::UnreadablePayload, 1, 0, move |_| message.clone());
            Vec::new()
        });
    let mut tree = FrameTree::default();
    Raw(&table).members(|id, frame| {
        let id: Box<str> = unescape(id).into();
        if !frame.member("parent").is_missing() {
            tree.set_parent(id.clone(), frame.member("parent").text().into());
        }
        tree.set_frame(
            id,
            Some(into.named_frame(&frame.member("category").text(), &frame.member("name").text())),
        );
    });
    tree
}

fn add_to_events(
    source: &ChromeSource,
    part: Part<'_>,
    tree: &mut FrameTree<Box<str>>,
    into: &mut StacksBuilder<'_>,
) {
    part.decode_in_order(
        EVENTS_PER_PIECE,
        || source.entries(part.trace()),
        |entries, event| {
            let mut found = None;
            entries.visit(event, |entry| {
                // Only those of `samples` have no phase.
                let is_sample = matches!(entry.letter(), Some(b'P') | None);
                found = written(entry).map(|stack| (is_sample, stack));
            });
            found
        },
        |event, (is_sample, written)| {
            let stack = match written {
                Written::Node(node) => tree.stack(&node, into),
                Written::Names(names) => {
                    let frames: Vec<_> = names.iter().map(|name| into.named_frame("", name)).collect();
                    into.stack(frames)
                }
            };
            into.set_stack(event, stack);
            if is_sample {
                let (time, thread) = (part.time(event), part.thread_of(event));
                into.add_sample(Sample { time, thread, stack, event: Some(event) });
            }
        },
    );
}

fn written(entry: &Entry<'_>) -> Option<Written> {
    if !entry[Key::StackFrame].is_missing() {
        return Some(Written::Node(entry[Key::StackFrame].text().into()));
    }
    let mut names = Vec::new();
    entry[Key::Stack].items(|frame| names.push(frame.text().into_owned()));
    (!names.is_empty()).then_some(Written::Names(names))
}
