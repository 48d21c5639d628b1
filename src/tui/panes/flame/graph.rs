//! Where the frames of a flame graph lie, and the cursor and zoom among them.

use std::ops::Range;

use crate::analysis::stacks::CallTree;
use crate::tui::actions::Action;

/// The root is at the top. All but `top` are indexes of the tree's nodes.
#[derive(Clone, Default)]
pub(super) struct Graph {
    pub(super) cursor: usize,
    /// Those that were zoomed into, in turn. The last fills the width.
    zooms: Vec<usize>,
    /// The depth of the first line.
    pub(super) top: usize,
    /// Until the first `scroll`, the depth at which the heaviest stack ends.
    bottom: Option<usize>,
}

fn is_within(tree: &CallTree, node: usize, outer: usize) -> bool {
    let (node, outer) = (&tree.nodes()[node], &tree.nodes()[outer]);
    node.start < outer.start.saturating_add(outer.total)
        && outer.start < node.start.saturating_add(node.total)
}

/// From a node down, always to the heaviest child.
fn hot_path(tree: &CallTree, from: usize) -> impl Iterator<Item = usize> + '_ {
    std::iter::successors(Some(from), |&at| tree.nodes()[at].children.clone().next())
}

impl Graph {
    /// Starts where the stacks part, below the frames that most of them share.
    pub(super) fn new(tree: &CallTree) -> Self {
        let is_shared = |&at: &usize| tree.nodes()[at].total >= tree.root().total - tree.root().total / 4;
        let cursor = hot_path(tree, 0).take_while(is_shared).last().unwrap_or(0);
        let bottom = hot_path(tree, cursor).last().map(|at| tree.nodes()[at].depth);
        Self { cursor, zooms: Vec::new(), top: tree.nodes()[cursor].depth.saturating_sub(1), bottom }
    }

    /// The same frames in another tree, as far as it has them.
    pub(super) fn moved(&self, from: &CallTree, to: &CallTree) -> Self {
        let find = |node: usize| to.follow(&from.path(node));
        let is_kept = |&(old, new): &(usize, usize)| from.nodes()[old].depth == to.nodes()[new].depth;
        let zooms = self.zooms.iter().map(|&old| (old, find(old))).filter(is_kept).map(|(_, new)| new);
        let mut moved = Self { cursor: 0, zooms: zooms.collect(), top: self.top, bottom: None };
        moved.go_to(to, find(self.cursor));
        moved
    }

    pub(super) fn zoom(&self) -> usize {
        self.zooms.last().copied().unwrap_or(0)
    }

    /// Returns whether that changes anything.
    pub(super) fn zoom_in(&mut self, tree: &CallTree) -> bool {
        let is_new = self.cursor != self.zoom();
        if is_new {
            self.zooms.push(self.cursor);
            self.top = tree.nodes()[self.cursor].depth.saturating_sub(1);
        }
        is_new
    }

    /// Returns whether it was zoomed.
    pub(super) fn zoom_out(&mut self, tree: &CallTree) -> bool {
        let Some(left) = self.zooms.pop() else { return false };
        self.go_to(tree, left);
        true
    }

    /// Zooms out as far as it takes.
    pub(super) fn go_to(&mut self, tree: &CallTree, node: usize) {
        while self.zooms.pop_if(|zoom| !is_within(tree, node, *zoom)).is_some() {}
        self.cursor = node;
    }

    /// The frames of one line, from the left. A column shows the frame that lies at its middle.
    pub(super) fn blocks(&self, tree: &CallTree, depth: usize, columns: usize) -> Vec<(Range<usize>, usize)> {
        let (zoom, mut blocks, mut column) = (&tree.nodes()[self.zoom()], Vec::new(), 0);
        while column < columns {
            let middle = (2 * column as u128 + 1) * u128::from(zoom.total) / (2 * columns as u128);
            let Some(node) = tree.node_from(depth, zoom.start.saturating_add(middle as u64)) else { break };
            let place = self.columns_of(tree, node, columns);
            column = place.end.max(column + 1);
            if !place.is_empty() {
                blocks.push((place, node));
            }
        }
        blocks
    }

    /// Empty for a frame that is too narrow to show.
    pub(super) fn columns_of(&self, tree: &CallTree, node: usize, columns: usize) -> Range<usize> {
        let (zoom, node) = (&tree.nodes()[self.zoom()], &tree.nodes()[node]);
        let first_from = |offset: u64| {
            let (offset, total) =
                (offset.saturating_sub(zoom.start).min(zoom.total), u128::from(zoom.total.max(1)));
            ((2 * u128::from(offset) * columns as u128 + total - 1) / (2 * total)) as usize
        };
        first_from(node.start)..first_from(node.start.saturating_add(node.total))
    }

    /// Returns whether the action is a move.
    pub(super) fn act(&mut self, action: Action, tree: &CallTree, (columns, lines): (usize, usize)) -> bool {
        let node = &tree.nodes()[self.cursor];
        let ancestors = |from| std::iter::successors(Some(from), |&at: &usize| tree.nodes()[at].parent);
        let down = |steps: usize| {
            let mut to_zoom: Vec<usize> = ancestors(self.zoom()).take_while(|&at| at > self.cursor).collect();
            let from = to_zoom.first().copied().unwrap_or(self.cursor);
            to_zoom.reverse();
            to_zoom.into_iter().chain(hot_path(tree, from).skip(1)).take(steps).last()
        };
        let beside = || self.blocks(tree, node.depth, columns).into_iter().map(|(_, at)| at);
        let next = match action {
            Action::Down => down(1),
            Action::PageDown => down(lines),
            Action::Last => down(usize::MAX),
            Action::Up => node.parent,
            Action::PageUp => ancestors(self.cursor).take(lines + 1).last(),
            Action::First => Some(0),
            Action::Left | Action::PreviousSlice => beside().rfind(|&at| at < self.cursor),
            Action::Right | Action::NextSlice => beside().find(|&at| at > self.cursor),
            _ => return false,
        };
        self.cursor = next.unwrap_or(self.cursor);
        true
    }

    /// Keeps the cursor visible, with some of what it calls.
    pub(super) fn scroll(&mut self, tree: &CallTree, lines: usize) {
        let (depth, deepest) =
            (tree.nodes()[self.cursor].depth, tree.nodes().last().map_or(0, |it| it.depth));
        if let Some(bottom) = self.bottom.take() {
            self.top = self.top.min((bottom + 1).saturating_sub(lines));
        }
        let least = (depth + lines / 3 + 1).saturating_sub(lines.max(1));
        self.top = self.top.clamp(least, depth).min((deepest + 1).saturating_sub(lines));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::analysis::stacks::{StackRequest, Weight};
    use crate::support::progress::Progress;
    use crate::support::testing::seeded;
    use crate::trace::testing::TestTrace;

    fn tree_of(stacks: &[impl AsRef<str>]) -> CallTree {
        let mut test = TestTrace::default();
        for (time, stack) in (0..).zip(stacks) {
            test.sample(time, stack.as_ref());
        }
        let request = StackRequest {
            weight: Weight::Samples,
            extent: &Default::default(),
            matches: None,
            inlines: false,
        };
        CallTree::build(&test.build(), request, &Progress::default()).unwrap()
    }

    #[test]
    fn a_stack_that_nearly_all_share_opens_with_its_callers_in_view() {
        let (common, deep) = (["a"; 10].join(";"), ["b"; 30].join(";"));
        let tree = tree_of(&[&common, &common, &common, &common, &deep]);
        let mut graph = Graph::new(&tree);
        graph.scroll(&tree, 9);
        assert_eq!((tree.nodes()[graph.cursor].depth, graph.top), (10, 5));
    }

    proptest! {
        #![proptest_config(seeded(100))]
        #[test]
        fn each_column_shows_the_frame_at_its_middle(
            stacks in prop::collection::vec("[a-d](;[a-d]){0,3}", 1..60),
            columns in 1usize..90,
            zoom: prop::sample::Index,
        ) {
            let tree = tree_of(&stacks);
            let mut graph = Graph { cursor: zoom.index(tree.nodes().len()), ..Graph::default() };
            graph.zoom_in(&tree);
            let zoom = &tree.nodes()[graph.zoom()];
            for depth in 0..6 {
                let mut drawn = vec![None; columns];
                for (place, node) in graph.blocks(&tree, depth, columns) {
                    drawn[place].fill(Some(node));
                }
                let expected = (0..columns as u64).map(|column| {
                    let middle = zoom.start + (2 * column + 1) * zoom.total / (2 * columns as u64);
                    tree.nodes().iter().position(|it| it.depth == depth && (it.start..it.start + it.total).contains(&middle))
                });
                prop_assert_eq!(drawn, expected.collect::<Vec<_>>());
            }
        }
    }
}
