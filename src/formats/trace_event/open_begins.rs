//! Finds the begin that an end closes: the innermost of its name, else the innermost of any name.
//!
//! Pairs may cross, so a begin can leave from the middle of its stack. Each stack is a linked list,
//! with a second chain through the begins of one name, which makes every step constant in time.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::support::interner::StringId;

struct Node<T> {
    value: T,
    name: StringId,
    outer: Option<u32>,
    inner: Option<u32>,
    outer_namesake: Option<u32>,
}

/// Any number of stacks, by index. The indexes of one part lie close together, but not near 0.
pub(super) struct OpenBegins<T> {
    nodes: Vec<Node<T>>,
    unused: Vec<u32>,
    /// By stack, from `first_stack` on.
    innermost: VecDeque<Option<u32>>,
    first_stack: usize,
    innermost_of_name: HashMap<(u32, StringId), u32>,
}

impl<T: Copy> OpenBegins<T> {
    pub(super) fn new() -> Self {
        let (nodes, unused, innermost, innermost_of_name) = Default::default();
        Self { nodes, unused, innermost, first_stack: 0, innermost_of_name }
    }

    pub(super) fn open(&mut self, stack: usize, name: StringId, value: T) {
        if self.innermost.is_empty() {
            self.first_stack = stack;
        }
        while stack < self.first_stack {
            self.innermost.push_front(None);
            self.first_stack -= 1;
        }
        self.innermost.resize(self.innermost.len().max(stack - self.first_stack + 1), None);
        let at = self.unused.pop().unwrap_or(self.nodes.len() as u32);
        let outer = self.innermost[stack - self.first_stack].replace(at);
        if let Some(outer) = outer {
            self.nodes[outer as usize].inner = Some(at);
        }
        let outer_namesake = self.innermost_of_name.insert((stack as u32, name), at);
        let node = Node { value, name, outer, inner: None, outer_namesake };
        match self.nodes.get_mut(at as usize) {
            Some(unused) => *unused = node,
            None => self.nodes.push(node),
        }
    }

    /// `None` if nothing is open on that stack.
    pub(super) fn close(&mut self, stack: usize, name: StringId) -> Option<T> {
        let innermost = self.innermost_of(stack)?;
        let at = if name == StringId::EMPTY || self.nodes[innermost as usize].name == name {
            innermost
        } else {
            self.innermost_of_name.get(&(stack as u32, name)).copied().unwrap_or(innermost)
        };
        let Node { value, name, outer, inner, outer_namesake } = self.nodes[at as usize];
        if let Entry::Occupied(mut entry) = self.innermost_of_name.entry((stack as u32, name)) {
            match outer_namesake {
                Some(namesake) => entry.insert(namesake),
                None => entry.remove(),
            };
        }
        if let Some(outer) = outer {
            self.nodes[outer as usize].inner = inner;
        }
        match inner {
            Some(inner) => self.nodes[inner as usize].outer = outer,
            None => self.innermost[stack - self.first_stack] = outer,
        }
        self.unused.push(at);
        Some(value)
    }

    pub(super) fn is_empty(&self, stack: usize) -> bool {
        self.innermost_of(stack).is_none()
    }

    fn innermost_of(&self, stack: usize) -> Option<u32> {
        *self.innermost.get(stack.checked_sub(self.first_stack)?)?
    }

    /// All that are still open, stack by stack, innermost first.
    pub(super) fn values(&self) -> impl Iterator<Item = T> + '_ {
        let outwards = |&top| std::iter::successors(top, |&at: &u32| self.nodes[at as usize].outer);
        self.innermost.iter().flat_map(outwards).map(|at| self.nodes[at as usize].value)
    }
}
