//! The call tree of a scope, with its function table: what to weigh, and what the query does to it.

use std::cmp::Reverse;

use crate::analysis::scope::ScopeError;
use crate::analysis::stacks::{CallTree, FunctionRow, Relation, StackRequest, Weight};
use crate::query::Query;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{EventSet, FrameNames, Trace};
use crate::tui::jobs::Task;
use crate::tui::state::TabScope;

#[derive(Clone, PartialEq)]
pub(super) struct Request {
    /// Without the typed query.
    pub(super) scope: TabScope,
    pub(super) typed: Query,
    /// `None` takes the first that has anything to show.
    pub(super) weight: Option<Weight>,
}

pub(super) struct Profile {
    pub(super) tree: CallTree,
    /// What was weighed. It has the typed query unless that only searches for names.
    pub(super) scope: TabScope,
    /// The function table by self, and by total.
    pub(super) tables: [Vec<FunctionRow>; 2],
    /// By function: whether the query asks for it. Empty if it asks for none.
    pub(super) matches: Vec<bool>,
    /// The weight of the stacks that have a match.
    pub(super) matched: u64,
    /// By function.
    pub(super) heaviest_nodes: Vec<usize>,
    /// What the trace can be weighed by.
    pub(super) weights: Vec<Weight>,
    /// How to record stacks, if the trace has none.
    pub(super) advice: Option<String>,
}

struct Weigher<'a> {
    request: &'a Request,
    weights: Vec<Weight>,
    /// Those that stand in until symbol files are read.
    names: Option<&'a FrameNames>,
    progress: &'a Progress,
}

fn weights_of(trace: &Trace) -> Vec<Weight> {
    let all = [
        (Weight::Samples, trace.stacks().has_samples(trace)),
        (Weight::Slices, !trace.timeline().slices().is_empty()),
        (Weight::Events, trace.stacks().any_event_has_one()),
    ];
    all.into_iter().filter_map(|(weight, is_there)| is_there.then_some(weight)).collect()
}

impl Weigher<'_> {
    /// A query that can't be run matches nothing.
    fn matches(&self, scope: &TabScope, weight: Weight) -> Result<Option<EventSet>, Cancelled> {
        match weight.matches(&scope.trace, &scope.scope.query, &scope.regions(), self.progress) {
            Ok(found) => Ok(found.map(|it| it.rows)),
            Err(ScopeError::Query(_)) => Ok(Some(EventSet::default())),
            Err(ScopeError::Cancelled(cancelled)) => Err(cancelled),
        }
    }

    /// By the first weight that gives any frame.
    fn weigh(&self, scope: TabScope) -> Result<Profile, Cancelled> {
        let (trace, has_stacks) = (&scope.trace, self.weights.iter().any(|&it| it != Weight::Slices));
        let needs_events = has_stacks && self.request.weight != Some(Weight::Slices);
        let events = if needs_events { self.matches(&scope, Weight::Events)? } else { None };
        let mut weights = match (self.request.weight, &events) {
            (Some(weight), _) => vec![weight],
            (None, Some(events)) => vec![Weight::best(trace, Some(events)), Weight::Slices],
            (None, None) => self.weights.clone(),
        };
        weights.retain(|weight| self.weights.contains(weight));
        let build = |weight| {
            let slices = if weight == Weight::Slices { self.matches(&scope, weight)? } else { None };
            let matches = slices.as_ref().or(events.as_ref());
            let request = StackRequest { weight, extent: &scope.scope.extent, matches, inlines: false };
            CallTree::build_with_names(trace, request, self.names, self.progress)
        };
        let mut tree = build(weights.first().copied().unwrap_or(Weight::Slices))?;
        for &weight in weights.iter().skip(1) {
            if tree.is_empty() {
                tree = Some(build(weight)?).filter(|other| !other.is_empty()).unwrap_or(tree);
            }
        }
        let advice = (!has_stacks).then(|| trace.lack_of("call stacks"));
        Ok(Profile::new(tree, scope, &self.request.typed, self.weights.clone(), advice))
    }

    /// Bare words that name functions only pick those out. Any other query narrows what is weighed,
    /// unless it would leave nothing, as with `Stack` where samples are not events.
    fn profile(&self) -> Result<Profile, Cancelled> {
        let Request { scope, typed, .. } = self.request;
        let whole = || Ok(Some(self.weigh(scope.clone())?).filter(|whole| !whole.matches.is_empty()));
        if typed.is_search()
            && let Some(whole) = whole()?
        {
            return Ok(whole);
        }
        let mut narrow = scope.clone();
        narrow.scope.query = typed.clone().and(narrow.scope.query);
        let narrow = self.weigh(narrow)?;
        let may_search = narrow.tree.is_empty() && !typed.is_empty() && !typed.is_search();
        Ok(if may_search { whole()?.unwrap_or(narrow) } else { narrow })
    }
}

impl Request {
    /// Symbol files can take long to read, so a profile with only the trace's own names comes first.
    pub(super) fn run(&self, task: &Task<Profile>) -> Result<Profile, Cancelled> {
        let trace = &self.scope.trace;
        task.progress.start("reading stacks", 0);
        let weigher =
            Weigher { request: self, weights: weights_of(trace), names: None, progress: &task.progress };
        if trace.frame_names_if_ready().is_none() && trace.stacks().frames().len() > 0 {
            let own = FrameNames::from_trace(trace.stacks());
            task.publish(
                Weigher { names: Some(&own), weights: weigher.weights.clone(), ..weigher }.profile()?,
            );
        }
        weigher.profile()
    }
}

impl Profile {
    fn new(
        tree: CallTree,
        scope: TabScope,
        typed: &Query,
        weights: Vec<Weight>,
        advice: Option<String>,
    ) -> Self {
        let (by_self, nodes) = (tree.function_table(), tree.nodes());
        let mut by_total = by_self.clone();
        by_total.sort_by_key(|row| Reverse(row.total));
        let mut matches = typed.asks_for(tree.functions(), tree.weight == Weight::Slices);
        let (mut heaviest_nodes, mut is_under_match) = (vec![0; matches.len()], vec![false; nodes.len()]);
        let mut matched: u64 = 0;
        for (at, node) in nodes.iter().enumerate() {
            let (Some(function), Some(parent)) = (node.function, node.parent) else { continue };
            if heaviest_nodes[function] == 0 || nodes[heaviest_nodes[function]].total < node.total {
                heaviest_nodes[function] = at;
            }
            is_under_match[at] = is_under_match[parent] || matches[function];
            if is_under_match[at] {
                matched = matched.saturating_add(node.self_weight);
            }
        }
        if matched == 0 {
            matches.clear();
        }
        Self { tree, scope, tables: [by_self, by_total], matches, matched, heaviest_nodes, weights, advice }
    }

    pub(super) fn is_match(&self, function: usize) -> bool {
        self.matches.get(function) == Some(&true)
    }

    pub(super) fn percent(&self, weight: u64) -> f64 {
        weight as f64 * 100.0 / self.tree.root().total.max(1) as f64
    }
}

/// A function's callers, and then its callees.
pub(super) struct Related {
    /// What `stacks --function` takes for it.
    pub(super) word: String,
    pub(super) rows: Vec<(Relation, FunctionRow)>,
}

impl Related {
    pub(super) fn new(tree: &CallTree, function: usize) -> Self {
        let own = &tree.functions()[function];
        let find = |word: String| (tree.find(&word).unwrap_or_else(|_| vec![function]), word);
        let by_name = Some(find(own.name.to_string())).filter(|(found, _)| found.len() == 1);
        let (chosen, word) = by_name.unwrap_or_else(|| find(own.to_string()));
        let rows = [Relation::Caller, Relation::Callee]
            .into_iter()
            .flat_map(|relation| tree.related(&chosen, relation).into_iter().map(move |row| (relation, row)));
        Self { word, rows: rows.collect() }
    }
}
