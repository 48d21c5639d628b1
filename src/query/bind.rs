//! Applies a query to one trace: names become tables, and times and regions become index ranges.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::attribute::{Table, attributes};
use super::condition::Condition;
use super::matcher::Folded;
use super::moment::Moment;
use super::plan::Plan;
use super::quoting::cite;
use super::syntax_errors::suggestion;
use super::tree::Expr;
use super::vocabulary::{Field, Joiner, OPCODES, Operator};
use super::whole_slices::{self, SlicePlan, SliceSet};
use super::{NamedRegion, QueryError, notes, scan};
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{EventSet, ProcessId, Span, SpanSet, Trace};

/// A query that is ready to run on one trace.
pub(crate) struct Filter<'a> {
    plan: Plan,
    bound: Bound<'a>,
}

/// A query that is ready to run on one trace's slices.
pub(crate) struct SliceFilter<'a> {
    plan: SlicePlan,
    bound: Bound<'a>,
}

/// What binding finds beside the plan.
struct Bound<'a> {
    trace: &'a Trace,
    of_slices: Vec<Arc<Condition>>,
    /// Conditions that no event meets, or that possibly none meets.
    suspects: Vec<SuspectCondition>,
    notes: OnceLock<Vec<String>>,
}

pub(super) enum SuspectCondition {
    Unmet(Arc<Condition>),
    RegionNotFound(String),
    /// It takes payloads or slices to tell.
    Unchecked(Arc<Condition>),
}

impl Bound<'_> {
    fn notes(&self) -> &[String] {
        self.notes.get_or_init(|| notes::explain(&self.suspects, self.trace))
    }
}

impl<'a> SliceFilter<'a> {
    pub(super) fn new(query: &Expr, trace: &'a Trace, regions: &[NamedRegion]) -> Result<Self, QueryError> {
        let mut binder = Binder::new(trace, regions);
        Ok(Self { plan: binder.slice_plan(query)?, bound: binder.finish() })
    }

    /// As `Filter::notes`.
    pub(crate) fn notes(&self) -> &[String] {
        self.bound.notes()
    }

    pub(crate) fn collect(&self, progress: &Progress) -> Result<SliceSet, Cancelled> {
        whole_slices::select(&self.plan, &self.bound.of_slices, self.bound.trace, progress)
    }
}

impl<'a> Filter<'a> {
    pub(super) fn new(query: &Expr, trace: &'a Trace, regions: &[NamedRegion]) -> Result<Self, QueryError> {
        let mut binder = Binder::new(trace, regions);
        Ok(Self { plan: binder.plan(query)?, bound: binder.finish() })
    }

    /// Says which conditions nothing in this trace can meet. The first call may decode a sample of events.
    pub(crate) fn notes(&self) -> &[String] {
        self.bound.notes()
    }

    /// Gives the bitmap of the matching events in consecutive pieces, for `EventSet::extend_words`.
    pub(crate) fn select(
        &self,
        progress: &Progress,
        on_words: impl FnMut(&[u64]) + Send,
    ) -> Result<(), Cancelled> {
        scan::select(&self.plan, &self.bound.of_slices, self.bound.trace, progress, on_words)
    }

    pub(crate) fn collect(&self, progress: &Progress) -> Result<EventSet, Cancelled> {
        let mut events = EventSet::default();
        self.select(progress, |words| events.extend_words(words))?;
        Ok(events)
    }
}

struct Binder<'a, 'r> {
    trace: &'a Trace,
    regions: &'r [NamedRegion],
    of_slices: Vec<Arc<Condition>>,
    suspects: Vec<SuspectCondition>,
    is_negated: bool,
}

impl<'a, 'r> Binder<'a, 'r> {
    fn new(trace: &'a Trace, regions: &'r [NamedRegion]) -> Self {
        Self { trace, regions, of_slices: Vec::new(), suspects: Vec::new(), is_negated: false }
    }

    fn finish(self) -> Bound<'a> {
        Bound {
            trace: self.trace,
            of_slices: self.of_slices,
            suspects: self.suspects,
            notes: OnceLock::new(),
        }
    }

    fn under_not<T>(&mut self, bind: impl FnOnce(&mut Self) -> T) -> T {
        self.is_negated ^= true;
        let bound = bind(self);
        self.is_negated ^= true;
        bound
    }

    fn slice_plan(&mut self, query: &Expr) -> Result<SlicePlan, QueryError> {
        match query {
            Expr::Condition(condition) => match SlicePlan::of(self.condition(condition)?) {
                // One event that differs is not enough: neither may be equal.
                differs @ SlicePlan::EitherEvent(_) if condition.operator == Operator::NotEquals => {
                    let Condition { field, value, at, .. } = &**condition;
                    let equal = Arc::new(Condition::new(field.clone(), Operator::Equals, value, at.clone())?);
                    let suspects = self.suspects.len();
                    let equal = SlicePlan::of(self.condition(&equal)?);
                    self.suspects.truncate(suspects);
                    Ok(SlicePlan::join(Joiner::And, vec![differs, equal.negated()]))
                }
                plan => Ok(plan),
            },
            Expr::Not(inner) => Ok(self.under_not(|binder| binder.slice_plan(inner))?.negated()),
            Expr::Join(joiner, parts) => {
                let plans = parts.iter().map(|part| self.slice_plan(part)).collect::<Result<_, _>>()?;
                Ok(SlicePlan::join(*joiner, plans))
            }
        }
    }

    fn plan(&mut self, query: &Expr) -> Result<Plan, QueryError> {
        match query {
            Expr::Condition(condition) => self.condition(condition),
            Expr::Not(inner) => Ok(self.under_not(|binder| binder.plan(inner))?.negated()),
            Expr::Join(joiner, parts) => {
                let plans = parts.iter().map(|part| self.plan(part)).collect::<Result<Vec<_>, _>>()?;
                Ok(Plan::join(*joiner, plans))
            }
        }
    }

    /// Under `Not`, a condition that nothing meets is no reason why nothing matches.
    fn suspect(&mut self, suspect: SuspectCondition) {
        self.suspects.extend((!self.is_negated).then_some(suspect));
    }

    fn condition(&mut self, condition: &Arc<Condition>) -> Result<Plan, QueryError> {
        if let Some(table) = Table::of(&condition.field) {
            return self.lookup(table, condition);
        }
        match condition.field {
            Field::Time => return self.time(condition),
            Field::Region => return self.region(condition),
            Field::Anywhere => return Ok(self.search(condition)),
            _ => self.suspect(SuspectCondition::Unchecked(condition.clone())),
        }
        if matches!(condition.field, Field::Duration | Field::SliceName(_)) {
            self.of_slices.push(condition.clone());
            return Ok(Plan::OfSlice(self.of_slices.len() - 1));
        }
        Ok(Plan::payload(condition, self.trace))
    }

    /// What the condition's matcher says of `field` in each row of its table.
    fn accepted(&self, field: &Field, condition: &Condition) -> Vec<Option<bool>> {
        let mut buffer = Folded::default();
        attributes(field, self.trace)
            .map(|attribute| Some(attribute?.is_accepted_by(condition, &mut buffer)))
            .collect()
    }

    fn lookup(&mut self, table: Table, condition: &Arc<Condition>) -> Result<Plan, QueryError> {
        let accepted = self.accepted(&condition.field, condition);
        if !accepted.contains(&Some(true)) {
            if let Some(message) = self.unknown_name(condition) {
                return Err(QueryError::new(condition.at.clone(), message));
            }
            if !accepted.iter().any(|&accepted| condition.verdict(accepted)) {
                self.suspect(SuspectCondition::Unmet(condition.clone()));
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
        let rows = || attributes(field, self.trace).flatten();
        match field {
            Field::Opcode => {
                let usual = OPCODES.map(|(name, _)| name);
                if usual.iter().any(|name| matcher.accepts_text(Folded::default().of(name))) {
                    return None;
                }
                let own: Vec<_> = rows().map(|attribute| attribute.text).collect();
                let known = usual.into_iter().chain(own.iter().map(|name| &**name));
                Some(format!("unknown opcode {}{}", cite(value), suggestion(value, known, "opcodes")))
            }
            Field::ProcessId | Field::ThreadId
                if *operator != Operator::Matches && rows().all(|attribute| attribute.number.is_some()) =>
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
                let lookup_table = self.accepted(&field, condition).into_iter().map(|it| it == Some(true));
                Some(Plan::lookup(Table::of(&field)?, lookup_table.collect()))
            });
        Plan::join(Joiner::Or, names.chain([Plan::payload(condition, self.trace)]))
    }

    fn time(&mut self, condition: &Arc<Condition>) -> Result<Plan, QueryError> {
        let time = condition.value.parse().and_then(|moment: Moment| moment.resolve(self.trace));
        let time = time.map_err(|message| QueryError::new(condition.at.clone(), message))?;
        let Range { start, end } = self.trace.events_in(Span::at(time));
        let range = match condition.operator {
            Operator::Less => 0..start,
            Operator::AtMost => 0..end,
            Operator::Greater => end..self.trace.len(),
            Operator::AtLeast => start..self.trace.len(),
            _ => start..end,
        };
        if range.is_empty() {
            self.suspect(SuspectCondition::Unmet(condition.clone()));
        }
        Ok(negated_if_unequal(condition, Plan::Ranges(vec![range])))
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
            self.suspect(SuspectCondition::RegionNotFound(first.name.clone()));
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
