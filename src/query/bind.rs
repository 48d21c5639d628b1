//! Applies a query to one trace: names become tables, and times and regions become index ranges.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::condition::Condition;
use super::facet::{Table, facets};
use super::matcher::Folded;
use super::mistakes::suggestion;
use super::number::Number;
use super::plan::Plan;
use super::quoting::cite;
use super::tree::Expr;
use super::vocabulary::{Field, Joiner, OPCODES, Operator};
use super::{NamedRegion, QueryError, notes, scan};
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{EventSet, ProcessId, Span, SpanSet, Trace};

/// A query that is ready to run on one trace.
pub(crate) struct Filter<'a> {
    trace: &'a Trace,
    plan: Plan,
    durations: Vec<Arc<Condition>>,
    /// Conditions that no event meets, or that may be so.
    doubts: Vec<Doubt>,
    notes: OnceLock<Vec<String>>,
}

pub(super) enum Doubt {
    Unmet(Arc<Condition>),
    RegionNotFound(String),
    /// It takes payloads or slices to tell.
    Unchecked(Arc<Condition>),
}

impl<'a> Filter<'a> {
    pub(super) fn new(query: &Expr, trace: &'a Trace, regions: &[NamedRegion]) -> Result<Self, QueryError> {
        let mut binder =
            Binder { trace, regions, durations: Vec::new(), doubts: Vec::new(), is_negated: false };
        let plan = binder.plan(query)?;
        Ok(Self { trace, plan, durations: binder.durations, doubts: binder.doubts, notes: OnceLock::new() })
    }

    /// Says which conditions nothing in this trace can meet. The first call may decode a sample of events.
    pub(crate) fn notes(&self) -> &[String] {
        self.notes.get_or_init(|| notes::explain(&self.doubts, self.trace))
    }

    /// Gives the bitmap of the matching events in consecutive pieces, for `EventSet::extend_words`.
    pub(crate) fn select(
        &self,
        progress: &Progress,
        on_words: impl FnMut(&[u64]) + Send,
    ) -> Result<(), Cancelled> {
        scan::select(&self.plan, &self.durations, self.trace, progress, on_words)
    }

    pub(crate) fn collect(&self, progress: &Progress) -> Result<EventSet, Cancelled> {
        let mut events = EventSet::default();
        self.select(progress, |words| events.extend_words(words))?;
        Ok(events)
    }
}

struct Binder<'a> {
    trace: &'a Trace,
    regions: &'a [NamedRegion],
    durations: Vec<Arc<Condition>>,
    doubts: Vec<Doubt>,
    is_negated: bool,
}

impl Binder<'_> {
    fn plan(&mut self, query: &Expr) -> Result<Plan, QueryError> {
        match query {
            Expr::Condition(condition) => self.condition(condition),
            Expr::Not(inner) => {
                self.is_negated ^= true;
                let inner = self.plan(inner);
                self.is_negated ^= true;
                Ok(inner?.negated())
            }
            Expr::Join(joiner, parts) => {
                let plans = parts.iter().map(|part| self.plan(part)).collect::<Result<Vec<_>, _>>()?;
                Ok(Plan::join(*joiner, plans))
            }
        }
    }

    /// Under `Not`, a condition that nothing meets is no reason why nothing matches.
    fn doubt(&mut self, doubt: Doubt) {
        self.doubts.extend((!self.is_negated).then_some(doubt));
    }

    fn condition(&mut self, condition: &Arc<Condition>) -> Result<Plan, QueryError> {
        if let Some(table) = Table::of(&condition.field) {
            return self.lookup(table, condition);
        }
        match condition.field {
            Field::Time => return Ok(self.time(condition)),
            Field::Region => return self.region(condition),
            Field::Anywhere => return Ok(self.search(condition)),
            _ => self.doubt(Doubt::Unchecked(condition.clone())),
        }
        if condition.field == Field::Duration {
            self.durations.push(condition.clone());
            return Ok(Plan::Duration(self.durations.len() - 1));
        }
        Ok(Plan::Payload(condition.clone()))
    }

    /// What the condition's matcher says of `field` in each row of its table.
    fn accepted(&self, field: &Field, condition: &Condition) -> Vec<Option<bool>> {
        let mut buffer = Folded::default();
        facets(field, self.trace).map(|facet| Some(facet?.is_accepted_by(condition, &mut buffer))).collect()
    }

    fn lookup(&mut self, table: Table, condition: &Arc<Condition>) -> Result<Plan, QueryError> {
        let accepted = self.accepted(&condition.field, condition);
        if !accepted.contains(&Some(true)) {
            if let Some(message) = self.unknown_name(condition) {
                return Err(QueryError::new(condition.at.clone(), message));
            }
            if !accepted.iter().any(|&accepted| condition.verdict(accepted)) {
                self.doubt(Doubt::Unmet(condition.clone()));
            }
        }
        Ok(Plan::lookup(table, accepted.into_iter().map(|accepted| condition.verdict(accepted)).collect()))
    }

    /// For a numeric field, a word that the trace does not have is a mistake rather than a miss.
    fn unknown_name(&self, condition: &Condition) -> Option<String> {
        let Condition { field, operator, value, matcher, .. } = condition;
        if matcher.number().is_some() {
            return None;
        }
        let rows = || facets(field, self.trace).flatten();
        match field {
            Field::Opcode => {
                let usual = OPCODES.map(|(name, _)| name);
                if usual.iter().any(|name| matcher.accepts_text(Folded::default().of(name))) {
                    return None;
                }
                let own: Vec<_> = rows().map(|facet| facet.text).collect();
                let known = usual.into_iter().chain(own.iter().map(|name| &**name));
                Some(format!("unknown opcode {}{}", cite(value), suggestion(value, known, "opcodes")))
            }
            Field::ProcessId | Field::ThreadId
                if *operator != Operator::Matches && rows().all(|facet| facet.number.is_some()) =>
            {
                let advice = if *field == Field::ProcessId { "; did you mean ProcessName?" } else { "" };
                Some(format!("every {field} in this trace is a number, and {} is not{advice}", cite(value)))
            }
            _ => None,
        }
    }

    fn search(&self, condition: &Arc<Condition>) -> Plan {
        let names =
            [Field::EventName, Field::ProviderName, Field::ProcessName].into_iter().filter_map(|field| {
                let answers = self.accepted(&field, condition).into_iter().map(|it| it == Some(true));
                Some(Plan::lookup(Table::of(&field)?, answers.collect()))
            });
        Plan::join(Joiner::Or, names.chain([Plan::Payload(condition.clone())]))
    }

    fn time(&mut self, condition: &Arc<Condition>) -> Plan {
        let time = condition.matcher.number().and_then(Number::as_integer).unwrap_or_default();
        let Range { start, end } = self.trace.events_in(Span::at(time as i64));
        let range = match condition.operator {
            Operator::Less => 0..start,
            Operator::AtMost => 0..end,
            Operator::Greater => end..self.trace.len(),
            Operator::AtLeast => start..self.trace.len(),
            _ => start..end,
        };
        if range.is_empty() {
            self.doubt(Doubt::Unmet(condition.clone()));
        }
        negated_if_unequal(condition, Plan::Ranges(vec![range]))
    }

    fn region(&mut self, condition: &Condition) -> Result<Plan, QueryError> {
        let mut buffer = Folded::default();
        let is_named = |region: &&NamedRegion| condition.matcher.accepts_text(buffer.of(&region.name));
        let named: Vec<&NamedRegion> = self.regions.iter().filter(is_named).collect();
        let Some(first) = named.first() else {
            let advice = suggestion(&condition.value, self.regions.iter().map(|it| &*it.name), "regions");
            let message = format!("unknown region {}{advice}", cite(&condition.value));
            return Err(QueryError::new(condition.at.clone(), message));
        };
        let mut by_process: BTreeMap<Option<ProcessId>, Vec<Span>> = BTreeMap::new();
        for region in named.iter().filter(|region| !region.spans.is_empty()) {
            by_process.entry(region.process).or_default().extend(&region.spans);
        }
        if by_process.is_empty() {
            self.doubt(Doubt::RegionNotFound(first.name.clone()));
        }
        let parts = by_process.into_iter().map(|(process, spans)| self.within(spans, process));
        Ok(negated_if_unequal(condition, Plan::join(Joiner::Or, parts)))
    }

    fn within(&self, spans: Vec<Span>, process: Option<ProcessId>) -> Plan {
        let spans: SpanSet = spans.into_iter().collect();
        let ranges = Plan::Ranges(spans.spans().iter().map(|&span| self.trace.events_in(span)).collect());
        let Some(process) = process else { return ranges };
        let is_own = self.trace.catalog().threads().map(|(_, thread)| thread.process == process);
        Plan::join(Joiner::And, [ranges, Plan::lookup(Table::Threads, is_own.collect())])
    }
}

fn negated_if_unequal(condition: &Condition, plan: Plan) -> Plan {
    if condition.operator == Operator::NotEquals { plan.negated() } else { plan }
}
