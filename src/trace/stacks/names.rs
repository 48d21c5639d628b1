//! The function of each frame, found once per distinct frame.

use std::fmt;
use std::ops::Index;

use foldhash::HashMap;

use super::{Frame, Stacks};
use crate::support::interner::Interner;
use crate::trace::{FrameId, FunctionId, StackId, Trace};

/// Finds names that the trace does not hold. Whoever opens a trace gives it one with
/// `Trace::set_symbolizer`; from then on, all that use `Trace::frame_names` get its names.
pub(crate) trait Symbolizer: Send + Sync {
    /// Called at most once, and not while the trace loads. Faults go to the trace's diagnostics.
    fn name_frames(&self, trace: &Trace) -> FrameNames;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Function {
    /// For a frame with no name, its location: `module+0xoffset`, or its address.
    pub(crate) name: Box<str>,
    pub(crate) module: Option<Box<str>>,
    pub(crate) is_named: bool,
}

/// `module!function`, or the location of a frame that has no name.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { name, module: Some(module), is_named: true } => write!(f, "{module}!{name}"),
            Self { name, .. } => f.write_str(name),
        }
    }
}

#[derive(Default)]
pub(crate) struct FrameNames {
    functions: Vec<Function>,
    by_frame: Vec<FunctionId>,
    inlined: HashMap<FrameId, Box<[FunctionId]>>,
}

impl FrameNames {
    /// With only the names that the trace itself gives.
    pub(crate) fn from_trace(stacks: &Stacks) -> Self {
        Self::new(stacks, |_, _| Vec::new())
    }

    /// `look_up` gives a frame's function and then those inlined there, outermost first. If it gives
    /// none, the frame keeps the trace's own name for it, or else its location.
    pub(crate) fn new(stacks: &Stacks, mut look_up: impl FnMut(FrameId, &Frame) -> Vec<String>) -> Self {
        let (mut names, mut functions) = (Self::default(), Interner::default());
        for (id, frame) in stacks.frames() {
            let mut add = |name: Box<str>, is_named| {
                let module = stacks.module_of(id).map(|module| stacks[module].name.clone());
                FunctionId::new(functions.intern(Function { name, module, is_named }))
            };
            let mut found = look_up(id, frame).into_iter().map(String::into_boxed_str);
            names.by_frame.push(match found.next().or_else(|| Some(stacks[frame.symbol?].name.clone())) {
                Some(name) => add(name, true),
                None => add(stacks.location(id).into(), false),
            });
            if found.len() > 0 {
                names.inlined.insert(id, found.map(|name| add(name, true)).collect());
            }
        }
        Self { functions: functions.into_values(), ..names }
    }

    #[inline]
    pub(crate) fn function_of(&self, frame: FrameId) -> FunctionId {
        self.by_frame[frame.index()]
    }

    pub(crate) fn of_frame(&self, frame: FrameId) -> &Function {
        &self[self.function_of(frame)]
    }

    /// The functions that were inlined into the frame's own at its address, outermost first.
    pub(crate) fn inlined_at(&self, frame: FrameId) -> &[FunctionId] {
        self.inlined.get(&frame).map_or(&[], |functions| functions)
    }

    /// The function of each frame of a stack, innermost first.
    pub(crate) fn walk<'a>(
        &'a self,
        stacks: &'a Stacks,
        stack: Option<StackId>,
    ) -> impl Iterator<Item = &'a Function> {
        stacks.walk(stack).map(|frame| self.of_frame(frame))
    }

    /// By id.
    pub(crate) fn functions(&self) -> &[Function] {
        &self.functions
    }
}

impl Index<FunctionId> for FrameNames {
    type Output = Function;

    #[inline]
    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }
}
