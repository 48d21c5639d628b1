//! Turns addresses into stacks, and remembers each answer until the process's code changes.

use foldhash::HashMap;

use super::read::{AddressList, Found};
use crate::trace::{FrameId, Nanos, ProcessId, StackId, StacksBuilder};

/// Some frames that follow one another in a stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Segment {
    List { list: AddressList, is_innermost: bool },
    Sampled(u64),
}

/// A stack, and the frames of a process that go on top of it.
type Extension = (Option<StackId>, ProcessId, Segment);

/// Each answer comes with the time from which it no longer holds. Times never go back.
pub(super) struct Resolver<'a> {
    found: &'a Found,
    stacks: HashMap<Extension, (Option<StackId>, Nanos)>,
    frames: HashMap<(ProcessId, u64, bool), (FrameId, Nanos)>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(found: &'a Found) -> Self {
        Self { found, stacks: HashMap::default(), frames: HashMap::default() }
    }

    /// The stack in which `caller` has called `segment`.
    #[inline]
    pub(super) fn extend(
        &mut self,
        caller: Option<StackId>,
        (process, time): (ProcessId, Nanos),
        segment: Segment,
        into: &mut StacksBuilder<'_>,
    ) -> Option<StackId> {
        match self.stacks.get(&(caller, process, segment)) {
            Some(&(stack, until)) if time < until => stack,
            _ => self.resolve(caller, (process, time), segment, into),
        }
    }

    fn resolve(
        &mut self,
        caller: Option<StackId>,
        (process, time): (ProcessId, Nanos),
        segment: Segment,
        into: &mut StacksBuilder<'_>,
    ) -> Option<StackId> {
        let (addresses, is_innermost) = match &segment {
            Segment::List { list, is_innermost } => (self.found.addresses(*list), *is_innermost),
            Segment::Sampled(address) => (std::slice::from_ref(address), true),
        };
        let (map, mut stack, mut until) = (&self.found.map, caller, Nanos::MAX);
        for (depth, &address) in addresses.iter().enumerate().rev() {
            let key = (process, address, depth > 0 || !is_innermost);
            let (frame, frame_until) = match self.frames.get(&key) {
                Some(&known) if time < known.1 => known,
                _ => {
                    let found = map.frame((process, time), address, key.2, into);
                    self.frames.insert(key, found);
                    found
                }
            };
            (stack, until) = (Some(into.push(stack, frame)), until.min(frame_until));
        }
        self.stacks.insert((caller, process, segment), (stack, until));
        stack
    }
}
