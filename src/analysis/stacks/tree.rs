//! Stacks merged by function, laid out as a flame graph.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::{StackRequest, Weight, weigh};
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{FrameNames, Function, Trace};

/// One function, reached by one path of calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Node {
    /// An index of `CallTree::functions`. The root stands for everything, and has none.
    pub(crate) function: Option<usize>,
    pub(crate) parent: Option<usize>,
    /// Indexes of `CallTree::nodes`, the heaviest first.
    pub(crate) children: Range<usize>,
    pub(crate) depth: usize,
    /// The root's is that of all that has no stack.
    pub(crate) self_weight: u64,
    pub(crate) total: u64,
    /// In a flame graph as wide as the root's total, it covers `start..start + total`.
    pub(crate) start: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct CallTree {
    pub(crate) weight: Weight,
    functions: Vec<Function>,
    /// Row by row, each from left to right. The first is the root.
    nodes: Vec<Node>,
}

impl CallTree {
    /// The first call on a trace waits for its stacks and names, and can't be cancelled until then.
    pub(crate) fn build(
        trace: &Trace,
        request: StackRequest<'_>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        Self::build_with_names(trace, request, None, progress)
    }

    /// With other `names` than the trace's, it need not wait for symbol files.
    pub(crate) fn build_with_names(
        trace: &Trace,
        request: StackRequest<'_>,
        names: Option<&FrameNames>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let mut builder = TreeBuilder::default();
        match request.weight {
            Weight::Slices => weigh::slices(trace, request, &mut builder, progress)?,
            Weight::Samples | Weight::Events => weigh::stacks(trace, request, names, &mut builder, progress)?,
        }
        progress.check()?;
        Ok(builder.finish(request.weight))
    }

    pub(crate) fn functions(&self) -> &[Function] {
        &self.functions
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub(crate) fn root(&self) -> &Node {
        &self.nodes[0]
    }

    /// Whether it has only its root, which may still have weight.
    pub(crate) fn is_empty(&self) -> bool {
        self.nodes.len() == 1
    }

    /// The node that covers `offset` at that depth, or else the next to its right. Asking once for each
    /// column draws a row in O(columns), however many nodes it has.
    pub(crate) fn node_from(&self, depth: usize, offset: u64) -> Option<usize> {
        let at =
            self.nodes.partition_point(|it| (it.depth, it.start.saturating_add(it.total)) <= (depth, offset));
        self.nodes.get(at).filter(|node| node.depth == depth).map(|_| at)
    }

    /// The functions from the outermost down to this node's.
    pub(crate) fn path(&self, node: usize) -> Vec<&Function> {
        let nodes = std::iter::successors(Some(&self.nodes[node]), |node| Some(&self.nodes[node.parent?]));
        let mut path: Vec<&Function> =
            nodes.filter_map(|node| Some(&self.functions[node.function?])).collect();
        path.reverse();
        path
    }

    /// The deepest node along a `path`, which may be another tree's.
    pub(crate) fn follow(&self, path: &[&Function]) -> usize {
        let mut at = 0;
        for &wanted in path {
            let is_wanted = |&child: &usize| self.function_of(child) == Some(wanted);
            let Some(child) = self.nodes[at].children.clone().find(is_wanted) else { break };
            at = child;
        }
        at
    }

    pub(crate) fn function_of(&self, node: usize) -> Option<&Function> {
        Some(&self.functions[self.nodes[node].function?])
    }

    /// The nodes in which some stack ends, the heaviest first.
    pub(crate) fn folded(&self) -> Vec<usize> {
        let mut ends: Vec<usize> =
            (0..self.nodes.len()).filter(|&at| self.nodes[at].self_weight > 0).collect();
        ends.sort_by_key(|&at| Reverse(self.nodes[at].self_weight));
        ends
    }
}

#[derive(Clone, Copy, Default)]
struct Call {
    parent: usize,
    function: usize,
    weight: u64,
}

pub(super) struct TreeBuilder {
    functions: Vec<Function>,
    /// By the key that `call` was given.
    function_indexes: HashMap<usize, usize>,
    /// A parent comes before its children.
    calls: Vec<Call>,
    call_indexes: HashMap<(usize, usize), usize>,
}

impl Default for TreeBuilder {
    fn default() -> Self {
        let (functions, function_indexes, call_indexes) = Default::default();
        Self { functions, function_indexes, calls: vec![Call::default()], call_indexes }
    }
}

impl TreeBuilder {
    pub(super) const ROOT: usize = 0;

    /// The call that `parent` makes to a function, which any `key` of its own stands for.
    pub(super) fn call(&mut self, parent: usize, key: usize, function: impl FnOnce() -> Function) -> usize {
        *self.call_indexes.entry((parent, key)).or_insert_with(|| {
            let function = *self.function_indexes.entry(key).or_insert_with(|| {
                self.functions.push(function());
                self.functions.len() - 1
            });
            self.calls.push(Call { parent, function, weight: 0 });
            self.calls.len() - 1
        })
    }

    pub(super) fn add(&mut self, call: usize, weight: u64) {
        self.calls[call].weight = self.calls[call].weight.saturating_add(weight);
    }

    fn finish(self, weight: Weight) -> CallTree {
        let Self { functions, calls, .. } = self;
        let mut totals: Vec<u64> = calls.iter().map(|call| call.weight).collect();
        for (at, call) in calls.iter().enumerate().skip(1).rev() {
            totals[call.parent] = totals[call.parent].saturating_add(totals[at]);
        }
        let mut by_parent: Vec<usize> = (1..calls.len()).filter(|&at| totals[at] > 0).collect();
        by_parent
            .sort_by_key(|&at| (calls[at].parent, Reverse(totals[at]), &functions[calls[at].function].name));

        let node = |call: usize, parent: Option<usize>, depth, start| Node {
            function: parent.map(|_| calls[call].function),
            parent,
            children: 0..0,
            depth,
            self_weight: calls[call].weight,
            total: totals[call],
            start,
        };
        let (mut nodes, mut call_of_node) = (vec![node(Self::ROOT, None, 0, 0)], vec![Self::ROOT]);
        for at in 0..=by_parent.len() {
            let (call, first, mut start) = (call_of_node[at], nodes.len(), nodes[at].start);
            let children = &by_parent[by_parent.partition_point(|&child| calls[child].parent < call)..];
            for &child in children.iter().take_while(|&&child| calls[child].parent == call) {
                nodes.push(node(child, Some(at), nodes[at].depth + 1, start));
                call_of_node.push(child);
                start = start.saturating_add(totals[child]);
            }
            nodes[at].children = first..nodes.len();
        }
        CallTree { weight, functions, nodes }
    }
}
