//! A query as it applies to one trace, simplified so that a scan does the least work.

use std::ops::Range;
use std::sync::Arc;

use super::attribute::Table;
use super::condition::Condition;
use super::lookup_table::LookupTable;
use super::vocabulary::{Field, Joiner};
use crate::trace::{Trace, Whereabouts};

#[derive(Debug)]
pub(super) enum Plan {
    Constant(bool),
    /// Indexes of events, in order and apart.
    Ranges(Vec<Range<usize>>),
    /// The filter's condition on slices of this index.
    OfSlice(usize),
    /// The answer for each row of a table.
    Lookup(Table, LookupTable),
    Payload(Arc<Condition>),
    /// As `Payload`, with what each kind's schema says of the needle.
    Search(Arc<Condition>, Vec<Whereabouts>),
    Not(Box<Plan>),
    Join(Joiner, Vec<Plan>),
}

impl Plan {
    pub(super) fn lookup(table: Table, lookup_table: Vec<bool>) -> Self {
        let first = lookup_table.first().copied().unwrap_or(false);
        if lookup_table.contains(&!first) {
            Self::Lookup(table, LookupTable::new(lookup_table))
        } else {
            Self::Constant(first)
        }
    }

    pub(super) fn payload(condition: &Arc<Condition>, trace: &Trace) -> Self {
        let is_on_all = matches!(condition.field, Field::Payload | Field::Anywhere);
        let needle = condition.matcher.needle().filter(|_| is_on_all);
        let places = needle.map(|needle| needle.whereabouts(trace)).unwrap_or_default();
        if places.iter().all(|&place| place == Whereabouts::Unknown) {
            return Self::Payload(Arc::clone(condition));
        }
        let possible = places.iter().map(|&place| place != Whereabouts::Nowhere).collect();
        Self::join(
            Joiner::And,
            [Self::lookup(Table::Kinds, possible), Self::Search(Arc::clone(condition), places)],
        )
    }

    pub(super) fn negated(self) -> Self {
        match self {
            Self::Constant(answer) => Self::Constant(!answer),
            Self::Lookup(table, lookup_table) => {
                Self::lookup(table, lookup_table.into_rows().iter().map(|it| !it).collect())
            }
            Self::Not(inner) => *inner,
            // Moving the negation inward lets the look-ups below fold with those above.
            Self::Join(joiner, parts) => Self::join(joiner.other(), parts.into_iter().map(Self::negated)),
            other => Self::Not(Box::new(other)),
        }
    }

    /// Folds the look-ups of each table into one, and puts the cheapest parts first.
    pub(super) fn join(joiner: Joiner, parts: impl IntoIterator<Item = Self>) -> Self {
        let decisive = joiner == Joiner::Or;
        let mut kept = Vec::new();
        let mut lookups = [Table::Kinds, Table::Threads].map(|table| (table, None::<Vec<bool>>));
        for part in parts.into_iter().flat_map(|part| part.into_parts(joiner)) {
            let Self::Lookup(table, lookup_table) = part else {
                kept.push(part);
                continue;
            };
            let lookup_table = lookup_table.into_rows();
            match &mut lookups[table as usize].1 {
                Some(folded) => {
                    let decided =
                        folded.iter_mut().zip(lookup_table).filter(|(_, answer)| *answer == decisive);
                    decided.for_each(|(folded, _)| *folded = decisive);
                }
                none => *none = Some(lookup_table),
            }
        }
        kept.extend(
            lookups.into_iter().filter_map(|(table, lookup_table)| Some(Self::lookup(table, lookup_table?))),
        );
        if kept.iter().any(|part| matches!(part, Self::Constant(answer) if *answer == decisive)) {
            return Self::Constant(decisive);
        }
        kept.retain(|part| !matches!(part, Self::Constant(_)));
        kept.sort_by_cached_key(Self::cost);
        if kept.len() > 1 {
            Self::Join(joiner, kept)
        } else {
            kept.pop().unwrap_or(Self::Constant(!decisive))
        }
    }

    fn into_parts(self, joiner: Joiner) -> Vec<Self> {
        match self {
            Self::Join(inner, parts) if inner == joiner => parts,
            other => vec![other],
        }
    }

    pub(super) fn cost(&self) -> Cost {
        match self {
            Self::Constant(_) | Self::Ranges(_) | Self::OfSlice(_) => Cost::AWord,
            Self::Lookup(..) => Cost::AnEvent,
            Self::Payload(_) | Self::Search(..) => Cost::Decoding,
            Self::Not(inner) => inner.cost(),
            Self::Join(_, parts) => parts.iter().map(Self::cost).max().unwrap_or(Cost::AWord),
        }
    }
}

/// The most expensive step that a plan takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cost {
    AWord,
    AnEvent,
    Decoding,
}
