//! Call stacks, and the CPU samples that have them.

use std::fmt;
use std::iter::FusedIterator;
use std::time::Duration;

use super::{Thread, duration};
use crate::trace::{self as model, Function, StackId};

/// What a thread was running at one moment.
///
/// ```
/// let trace = tracewalk::Trace::from_bytes(
///     "app 7/7 1.000: 10 cycles:\n\t10 parse+0x1 (/app)\n\t20 main+0x1 (/app)\n\n",
/// )?;
/// let sample = trace.samples().next().unwrap();
/// let functions: Vec<_> = sample.stack().filter_map(|frame| frame.function()).collect();
/// assert_eq!((sample.thread().tid(), functions), (Some(7), vec!["parse", "main"]));
/// # Ok::<(), tracewalk::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub(super) trace: &'a model::Trace,
    pub(super) sample: model::Sample,
}

impl<'a> Sample<'a> {
    /// Since the earliest event of the trace.
    pub fn time(&self) -> Duration {
        duration(self.sample.time)
    }

    /// The thread that was running.
    pub fn thread(&self) -> Thread<'a> {
        Thread { trace: self.trace, id: self.sample.thread }
    }

    /// Where it was.
    pub fn stack(&self) -> Stack<'a> {
        Stack { trace: self.trace, rest: self.sample.stack }
    }
}

impl fmt::Debug for Sample<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sample").field("time", &self.time()).field("thread", &self.thread()).finish()
    }
}

/// The frames of a call stack, innermost first.
#[derive(Clone)]
pub struct Stack<'a> {
    pub(super) trace: &'a model::Trace,
    pub(super) rest: Option<StackId>,
}

impl<'a> Iterator for Stack<'a> {
    type Item = Frame<'a>;

    fn next(&mut self) -> Option<Frame<'a>> {
        let stack = self.trace.stacks()[self.rest?];
        self.rest = stack.parent;
        Some(Frame(self.trace.frame_names().of_frame(stack.frame)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let depth = self.rest.map_or(0, |rest| self.trace.stacks()[rest].depth as usize);
        (depth, Some(depth))
    }
}

impl ExactSizeIterator for Stack<'_> {}

impl FusedIterator for Stack<'_> {}

impl fmt::Debug for Stack<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// One call. It displays as `module!function` or, with no name, as `module+0xoffset` or its address.
///
/// Two are equal if they display alike, so a frame can be the key under which samples are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame<'a>(&'a Function);

impl<'a> Frame<'a> {
    /// As the trace names it. The library reads no PDBs and demangles nothing.
    pub fn function(&self) -> Option<&'a str> {
        self.0.is_named.then_some(&self.0.name)
    }

    /// The executable, library, script or package, without its folder.
    pub fn module(&self) -> Option<&'a str> {
        self.0.module.as_deref()
    }
}

impl fmt::Display for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.to_string())
    }
}
