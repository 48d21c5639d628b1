//! A trace's stacks and their names, each made on first use while other callers wait.

use std::sync::OnceLock;

use super::{FrameNames, Stacks, StacksBuilder, Symbolizer};
use crate::trace::Trace;

#[derive(Default)]
pub(in crate::trace) struct LazyStacks {
    table: OnceLock<Stacks>,
    symbolizer: OnceLock<Box<dyn Symbolizer>>,
    names: OnceLock<FrameNames>,
}

impl Trace {
    /// The first call reads the stacks of the whole trace.
    pub(crate) fn stacks(&self) -> &Stacks {
        self.stacks.table.get_or_init(|| {
            let mut builder = StacksBuilder::new(self);
            for part in self.parts() {
                part.source().stacks(part, &mut builder);
            }
            builder.finish()
        })
    }

    /// For those that must not wait.
    pub(crate) fn stacks_if_ready(&self) -> Option<&Stacks> {
        self.stacks.table.get()
    }

    /// Only the first counts, and only if no name has been asked for yet.
    pub(crate) fn set_symbolizer(&self, symbolizer: impl Symbolizer + 'static) {
        self.stacks.symbolizer.get_or_init(|| Box::new(symbolizer));
    }

    /// The first call may read symbol files.
    pub(crate) fn frame_names(&self) -> &FrameNames {
        self.stacks.names.get_or_init(|| match self.stacks.symbolizer.get() {
            Some(symbolizer) => symbolizer.name_frames(self),
            None => FrameNames::from_trace(self.stacks()),
        })
    }

    /// For those that must not wait.
    pub(crate) fn frame_names_if_ready(&self) -> Option<&FrameNames> {
        self.stacks.names.get()
    }

    /// Says that the trace has no call stacks, or no samples, and how to record them in its format.
    pub(crate) fn lack_of(&self, what: &str) -> String {
        format!("the trace has no {what}; {}", self.tables.how_to_record_stacks)
    }
}
