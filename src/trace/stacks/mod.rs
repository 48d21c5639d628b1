//! Call stacks as a prefix tree: a stack is a frame and the stack that called it.
//!
//! Millions of samples share thousands of frames, so no text is kept per stack. A frame says where
//! code lies; what it is called is in `FrameNames`, which can take long to find.

mod builder;
mod frame;
mod lazy;
mod names;

use std::ops::Index;

pub(crate) use self::builder::StacksBuilder;
pub(crate) use self::frame::{DebugId, Frame, Module, Symbol};
pub(super) use self::lazy::LazyStacks;
pub(crate) use self::names::{FrameNames, Function, Symbolizer};
use super::{EventId, FrameId, ModuleId, Nanos, Role, Span, StackId, SymbolId, ThreadId, Trace, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stack {
    /// The stack that called `frame`. Its id is always the lower one.
    pub(crate) parent: Option<StackId>,
    pub(crate) frame: FrameId,
    /// How many frames it has.
    pub(crate) depth: u32,
}

/// What a thread was running at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sample {
    pub(crate) time: Nanos,
    pub(crate) thread: ThreadId,
    pub(crate) stack: Option<StackId>,
    /// The event of `Role::Sample` that it is, or the event that holds it among others.
    pub(crate) event: Option<EventId>,
}

#[derive(Default)]
pub(crate) struct Stacks {
    stacks: Vec<Stack>,
    frames: Vec<Frame>,
    modules: Vec<Module>,
    symbols: Vec<Symbol>,
    /// Empty if no event has a stack.
    by_event: Vec<Option<StackId>>,
    /// The samples that are not events, in time order.
    other_samples: Vec<Sample>,
}

impl Stacks {
    #[inline]
    pub(crate) fn of_event(&self, event: EventId) -> Option<StackId> {
        *self.by_event.get(event.index())?
    }

    pub(crate) fn any_event_has_one(&self) -> bool {
        !self.by_event.is_empty()
    }

    /// The frames of a stack, innermost first.
    pub(crate) fn walk(&self, stack: Option<StackId>) -> impl Iterator<Item = FrameId> + '_ {
        std::iter::successors(stack, |&stack| self[stack].parent).map(|stack| self[stack].frame)
    }

    pub(crate) fn has_samples(&self, trace: &Trace) -> bool {
        !self.other_samples.is_empty()
            || trace.catalog().kinds().any(|(id, it)| it.role == Role::Sample && trace.events_of_kind(id) > 0)
    }

    /// The samples in `span`: those that are events in time order, and then the others in time order.
    pub(crate) fn samples<'a>(&'a self, trace: &'a Trace, span: Span) -> impl Iterator<Item = Sample> + 'a {
        let is_sample: Vec<bool> = trace.catalog().kinds().map(|(_, it)| it.role == Role::Sample).collect();
        let range = if is_sample.contains(&true) { trace.events_in(span) } else { 0..0 };
        let events = range.map(EventId::new).filter(move |&event| is_sample[trace.kind_of(event).index()]);
        let sample = |event| Sample {
            time: trace.time(event),
            thread: trace.thread_of(event),
            stack: self.of_event(event),
            event: Some(event),
        };
        events.map(sample).chain(self.other_samples(span).iter().copied())
    }

    /// The samples in `span` that are not events. They can lie after the trace's last event.
    pub(crate) fn other_samples(&self, span: Span) -> &[Sample] {
        let from = &self.other_samples[self.other_samples.partition_point(|it| it.time < span.start)..];
        &from[..from.partition_point(|it| it.time <= span.end)]
    }

    pub(crate) fn all_other_samples(&self) -> &[Sample] {
        &self.other_samples
    }

    /// The image that the frame lies in, or else the module that its method was compiled from.
    pub(crate) fn module_of(&self, frame: FrameId) -> Option<ModuleId> {
        self[frame].module.or_else(|| self[self[frame].symbol?].module)
    }

    /// Where a frame is: `module+0xoffset` or its address, and if it has no address `module!name`.
    pub(crate) fn location(&self, frame: FrameId) -> String {
        let Frame { module, address, symbol, .. } = self[frame];
        let mut text = String::new();
        if let Some(module) = module {
            text.push_str(&self[module].name);
        }
        let separator = |sign| if module.is_some() { sign } else { "" };
        match (address, symbol) {
            (Some(address), _) => {
                text.push_str(separator("+"));
                Value::Hex(address).write_text(&mut text);
            }
            (None, Some(symbol)) => text.extend([separator("!"), &self[symbol].name]),
            (None, None) if module.is_none() => text.push_str("(unknown)"),
            (None, None) => {}
        }
        text
    }
}

macro_rules! tables {
    ($($table:ident: $id:ident => $row:ident),*) => {$(
        impl Stacks {
            /// Every row with its id, in order of id.
            pub(crate) fn $table(&self) -> impl ExactSizeIterator<Item = ($id, &$row)> + Clone {
                self.$table.iter().enumerate().map(|(index, row)| ($id::new(index), row))
            }
        }

        impl Index<$id> for Stacks {
            type Output = $row;

            #[inline]
            fn index(&self, id: $id) -> &$row {
                &self.$table[id.index()]
            }
        }
    )*};
}

tables! { stacks: StackId => Stack, frames: FrameId => Frame, modules: ModuleId => Module }

impl Index<SymbolId> for Stacks {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.index()]
    }
}
