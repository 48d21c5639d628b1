//! A call tree summed up by function. However deep a function recurses, a stack counts once for it.

use std::cmp::Reverse;

use super::tree::{CallTree, Node};
use crate::analysis::pick::NotFound;
use crate::support::text::equal_ignoring_case;
use crate::trace::Function;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FunctionRow {
    /// An index of `CallTree::functions`.
    pub(crate) function: usize,
    pub(crate) self_weight: u64,
    pub(crate) total: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Relation {
    Caller,
    Callee,
}

impl CallTree {
    /// The most self weight first.
    pub(crate) fn function_table(&self) -> Vec<FunctionRow> {
        let mut rows = self.sum_by(|node| node.function);
        rows.sort_by_key(|row| (Reverse((row.self_weight, row.total)), &self.functions()[row.function].name));
        rows
    }

    /// The functions that call any of `chosen` directly, or that they call, the heaviest first. A row's
    /// total is that of the stacks which have that call, and its self weight that of those which end in it.
    pub(crate) fn related(&self, chosen: &[usize], relation: Relation) -> Vec<FunctionRow> {
        let mut rows = self.sum_by(|node| {
            let (caller, callee) = (self.nodes()[node.parent?].function?, node.function?);
            let (own, other) = if relation == Relation::Caller { (callee, caller) } else { (caller, callee) };
            chosen.contains(&own).then_some(other)
        });
        rows.sort_by_key(|row| (Reverse((row.total, row.self_weight)), &self.functions()[row.function].name));
        rows
    }

    /// By name or `module!name`, as it is written or else in any case; failing that, by a part that only
    /// one name has. Several modules can have a function of that name.
    pub(crate) fn find(&self, wanted: &str) -> Result<Vec<usize>, NotFound> {
        let table = self.function_table();
        let name = |function: usize| &*self.functions()[function].name;
        let those = |test: &dyn Fn(&Function) -> bool| {
            let found = table.iter().map(|row| row.function).filter(|&it| test(&self.functions()[it]));
            Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        let is_in_module = |function: &Function| {
            wanted.split_once('!').zip(function.module.as_deref()).is_some_and(|((module, name), own)| {
                equal_ignoring_case(module, own) && equal_ignoring_case(name, &function.name)
            })
        };
        let exact = those(&|it| *it.name == *wanted)
            .or_else(|| those(&|it| equal_ignoring_case(&it.name, wanted) || is_in_module(it)));
        let part = wanted.to_lowercase();
        match exact.ok_or_else(|| those(&|it| it.name.to_lowercase().contains(&part))) {
            Ok(found) => Ok(found),
            Err(Some(found)) if found.iter().all(|&it| name(it) == name(found[0])) => Ok(found),
            Err(Some(found)) => Err(NotFound::new("function", wanted, found.into_iter().map(name))),
            Err(None) => Err(NotFound::new("function", wanted, table.iter().map(|row| name(row.function)))),
        }
    }

    /// Gives each node's weight to the function that `key` names for it.
    fn sum_by(&self, key: impl Fn(&Node) -> Option<usize>) -> Vec<FunctionRow> {
        let empty = |function| FunctionRow { function, self_weight: 0, total: 0 };
        let mut rows: Vec<FunctionRow> = (0..self.functions().len()).map(empty).collect();
        // A node lies inside another just if its part of the flame graph does, so in this order each
        // function need only remember how far it has counted.
        let mut nodes: Vec<(&Node, usize)> =
            self.nodes().iter().filter_map(|it| Some((it, key(it)?))).collect();
        nodes.sort_by_key(|(node, _)| node.start);
        let mut counted_until = vec![0; rows.len()];
        for (node, function) in nodes {
            let row = &mut rows[function];
            row.self_weight = row.self_weight.saturating_add(node.self_weight);
            if node.start >= counted_until[function] {
                row.total = row.total.saturating_add(node.total);
                counted_until[function] = node.start.saturating_add(node.total);
            }
        }
        rows.retain(|row| row.total > 0);
        rows
    }
}
