//! Finds the begin that an end closes: the innermost of its name, else the innermost of any name.
//!
//! Pairs may cross, so a begin can leave from the middle of its stack. Each stack is a linked list,
//! with a second chain through the begins of one name, which makes every step constant in time.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::words::Word;

struct Node<T> {
    value: T,
    name: Word,
    outer: Option<u32>,
    inner: Option<u32>,
    outer_namesake: Option<u32>,
}

/// Any number of stacks, by dense index.
pub(super) struct OpenBegins<T> {
    nodes: Vec<Node<T>>,
    unused: Vec<u32>,
    innermost: Vec<Option<u32>>,
    innermost_of_name: HashMap<(u32, Word), u32>,
}

impl<T: Copy> OpenBegins<T> {
    pub(super) fn new() -> Self {
        Self { nodes: vec![], unused: vec![], innermost: vec![], innermost_of_name: HashMap::default() }
    }

    pub(super) fn open(&mut self, stack: usize, name: Word, value: T) {
        if self.innermost.len() <= stack {
            self.innermost.resize(stack + 1, None);
        }
        let at = self.unused.pop().unwrap_or(self.nodes.len() as u32);
        let outer = self.innermost[stack].replace(at);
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
    pub(super) fn close(&mut self, stack: usize, name: Word) -> Option<T> {
        let innermost = (*self.innermost.get(stack)?)?;
        let at = if name == Word::EMPTY || self.nodes[innermost as usize].name == name {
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
            None => self.innermost[stack] = outer,
        }
        self.unused.push(at);
        Some(value)
    }

    pub(super) fn is_empty(&self, stack: usize) -> bool {
        self.innermost.get(stack).is_none_or(Option::is_none)
    }

    /// All that are still open, stack by stack, innermost first.
    pub(super) fn values(&self) -> impl Iterator<Item = T> + '_ {
        let outwards = |&top| std::iter::successors(top, |&at: &u32| self.nodes[at as usize].outer);
        self.innermost.iter().flat_map(outwards).map(|at| self.nodes[at as usize].value)
    }
}
