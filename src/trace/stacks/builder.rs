//! What a format's `Source::stacks` fills. Equal modules, frames and stacks get one id.

use foldhash::HashMap;

use super::{Frame, Module, Sample, Stack, Stacks, Symbol};
use crate::support::interner::Interner;
use crate::support::units;
use crate::trace::{EventId, FrameId, ModuleId, StackId, SymbolId, Trace, WarningKind};

/// Far deeper than real stacks. It bounds what one stack costs to print.
const MAX_DEPTH: u32 = 10_000;

pub(crate) struct StacksBuilder<'a> {
    trace: &'a Trace,
    table: Stacks,
    stack_ids: HashMap<(Option<StackId>, FrameId), StackId>,
    frames: Interner<Frame>,
    modules: Interner<Module>,
    symbols: Interner<Symbol>,
    frames_too_deep: u64,
}

impl<'a> StacksBuilder<'a> {
    pub(in crate::trace) fn new(trace: &'a Trace) -> Self {
        let (table, stack_ids, frames, modules, symbols) = Default::default();
        Self { trace, table, stack_ids, frames, modules, symbols, frames_too_deep: 0 }
    }

    pub(crate) fn module(&mut self, module: Module) -> ModuleId {
        ModuleId::new(self.modules.intern(module))
    }

    /// A module of which only the name is known; none if that is empty.
    pub(crate) fn named_module(&mut self, name: &str) -> Option<ModuleId> {
        (!name.is_empty()).then(|| self.module(Module { name: name.into(), ..Module::default() }))
    }

    pub(crate) fn symbol(&mut self, name: &str, module: Option<ModuleId>) -> SymbolId {
        SymbolId::new(self.symbols.intern(Symbol { name: name.into(), module }))
    }

    pub(crate) fn frame(&mut self, frame: Frame) -> FrameId {
        FrameId::new(self.frames.intern(frame))
    }

    /// A frame with no address. `module` may be empty.
    pub(crate) fn named_frame(&mut self, module: &str, function: &str) -> FrameId {
        let (module, symbol) = (self.named_module(module), Some(self.symbol(function, None)));
        self.frame(Frame { module, symbol, ..Frame::default() })
    }

    /// The stack in which `caller` has called `frame`.
    pub(crate) fn push(&mut self, mut caller: Option<StackId>, frame: FrameId) -> StackId {
        let mut depth = caller.map_or(1, |caller| self.table[caller].depth + 1);
        if depth > MAX_DEPTH {
            // Replacing the innermost frame keeps self time right.
            (caller, depth) = (caller.and_then(|it| self.table[it].parent), MAX_DEPTH);
            self.frames_too_deep += 1;
        }
        *self.stack_ids.entry((caller, frame)).or_insert_with(|| {
            self.table.stacks.push(Stack { parent: caller, frame, depth });
            StackId::new(self.table.stacks.len() - 1)
        })
    }

    /// `frames` are outermost first.
    pub(crate) fn stack(&mut self, frames: impl IntoIterator<Item = FrameId>) -> Option<StackId> {
        frames.into_iter().fold(None, |caller, frame| Some(self.push(caller, frame)))
    }

    /// An event of `Role::Sample` is a sample by itself, and needs no `add_sample`.
    #[inline]
    pub(crate) fn set_stack(&mut self, event: EventId, stack: Option<StackId>) {
        if stack.is_some() {
            if self.table.by_event.is_empty() {
                self.table.by_event = vec![None; self.trace.len()];
            }
            self.table.by_event[event.index()] = stack;
        }
    }

    /// A sample that is not an event, in any order. Its time and thread are those of the whole trace.
    pub(crate) fn add_sample(&mut self, sample: Sample) {
        self.table.other_samples.push(sample);
    }

    pub(in crate::trace) fn finish(mut self) -> Stacks {
        if self.frames_too_deep > 0 {
            self.trace.diagnostics().report(WarningKind::StackTooDeep, self.frames_too_deep, 0, |_| {
                let limit = units::count(MAX_DEPTH.into());
                format!("stacks past the limit of {limit} frames keep their outer frames and the innermost")
            });
        }
        self.table.other_samples.sort_by_key(|sample| sample.time);
        Stacks {
            frames: self.frames.into_values(),
            modules: self.modules.into_values(),
            symbols: self.symbols.into_values(),
            ..self.table
        }
    }
}
