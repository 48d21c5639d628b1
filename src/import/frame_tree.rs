//! Frames that name their parent by an id of the file's own, in any order.

use std::fmt::Display;
use std::hash::Hash;

use foldhash::HashMap;

use crate::trace::{FrameId, StackId, StacksBuilder};

pub(crate) struct FrameTree<Id> {
    /// The parent and the frame of each node that is not yet a stack.
    nodes: HashMap<Id, (Option<Id>, Option<FrameId>)>,
    stacks: HashMap<Id, Option<StackId>>,
}

impl<Id> Default for FrameTree<Id> {
    fn default() -> Self {
        Self { nodes: HashMap::default(), stacks: HashMap::default() }
    }
}

impl<Id: Clone + Eq + Hash + Display> FrameTree<Id> {
    /// A node with no frame only holds others together.
    pub(crate) fn set_frame(&mut self, node: Id, frame: Option<FrameId>) {
        self.nodes.entry(node).or_default().1 = frame;
    }

    pub(crate) fn set_parent(&mut self, node: Id, parent: Id) {
        self.nodes.entry(node).or_default().0 = Some(parent);
    }

    /// Call it once the tree is whole. A node that it lacks is shown by its id, and parents that go round
    /// in a circle are followed once.
    pub(crate) fn stack(&mut self, node: &Id, into: &mut StacksBuilder<'_>) -> Option<StackId> {
        let (mut path, mut next, mut stack) = (Vec::new(), Some(node.clone()), None);
        while let Some(id) = next.take() {
            if let Some(&known) = self.stacks.get(&id) {
                stack = known;
                break;
            }
            let missing = || (None, Some(into.named_frame("", &format!("frame {id}"))));
            let (parent, frame) = self.nodes.remove(&id).unwrap_or_else(missing);
            self.stacks.insert(id.clone(), None);
            path.push((id, frame));
            next = parent;
        }
        for (id, frame) in path.into_iter().rev() {
            stack = frame.map(|frame| into.push(stack, frame)).or(stack);
            self.stacks.insert(id, stack);
        }
        stack
    }
}
