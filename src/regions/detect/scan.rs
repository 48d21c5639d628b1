//! The one pass over the trace, on every core. It reads only the column of kinds, and decodes a payload only where
//! a test of that kind needs it, once for all tests.

use super::correlation::ACTIVITY_ID;
use super::hits::{Form, Hits};
use super::predicate_index::TestIndex;
use crate::regions::definition::{Correlation, Endpoint, EventTest, LengthUnit, Lookup, NameSource, Side};
use crate::regions::{Definition, DefinitionId, RegionSet, presence};
use crate::support::parallel;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{Decoder, EventId, Fields, Trace};

/// Tests need pieces that their few events cross.
const EVENTS_PER_STEP: usize = if cfg!(test) { 1 << 5 } else { 1 << 16 };
/// Enough to show what a field held in place of the value that was asked for.
const REJECTS_KEPT: usize = 16;

pub(super) struct Scan<'a> {
    /// For each definition: its start, its stop, its lookup's `Since` and `Until`, the events of either
    /// with their fields, then each filter.
    hits: Vec<Hits<'a>>,
    first_of: Vec<usize>,
    /// For each definition, where its lookup's hits are. Those that look up the same share them.
    lookup_of: Vec<usize>,
}

const LOOKUP: usize = 2;
const LOOKED_UP: usize = 4;
const FILTERS: usize = 5;

impl<'a> Scan<'a> {
    pub(super) fn run(trace: &Trace, set: &'a RegionSet, progress: &Progress) -> Result<Self, Cancelled> {
        let applies: Vec<bool> = set.files().iter().map(|file| presence::applies(trace, file)).collect();
        let (mut tests, mut hits, mut first_of) = (Vec::new(), Vec::new(), Vec::new());
        for ((_, definition), columns) in set.definitions().zip(columns(set)) {
            let is_wanted = definition.skipped.is_none() && applies[definition.file];
            first_of.push(tests.len());
            tests.extend(event_tests(definition).map(|test| test.filter(|_| is_wanted)));
            for side in Side::BOTH {
                let mut of_side = Hits::keeping(columns.clone());
                if let Some(Endpoint::Duration { unit: LengthUnit::Ticks | LengthUnit::Timestamp, .. }) =
                    definition.endpoint(side)
                {
                    of_side.keep_clocks();
                }
                hits.push(of_side);
            }
            if let Some(lookup) = &definition.lookup {
                let columns = key_columns(&lookup.key).chain(describing_columns(definition)).collect();
                hits.extend([Hits::default(), Hits::default(), Hits::keeping(columns)]);
            }
            hits.resize_with(tests.len(), Hits::default);
        }
        let mut predicate_index = TestIndex::new(trace, &tests);
        // A trace may name a million files and read none. Nothing is looked up for a region that cannot start.
        let can_pass = predicate_index.can_pass(tests.len());
        for &first in first_of.iter().filter(|&&first| !can_pass[first]) {
            let borrows_start = tests[first].is_none();
            if !borrows_start {
                tests[first + LOOKUP..first + FILTERS].fill(None);
            }
        }
        let lookup_of = share_lookups(set, &first_of, &mut tests, &hits);
        if tests.iter().zip(can_pass).any(|(test, can_pass)| test.is_none() && can_pass) {
            predicate_index = TestIndex::new(trace, &tests);
        }
        let wanted: Vec<bool> = predicate_index.of_kind.iter().map(|buckets| !buckets.is_empty()).collect();
        let mut kept_in: Vec<usize> = (0..tests.len()).collect();
        for &first in &first_of {
            kept_in[first + LOOKUP..first + LOOKED_UP].fill(first + LOOKED_UP);
        }
        let (blank, mut seen) = (hits.clone(), vec![0; predicate_index.buckets.len()]);
        progress.start("finding regions", trace.len() as u64);
        parallel::in_order(
            parallel::pieces(0..if wanted.contains(&true) { trace.len() } else { 0 }, EVENTS_PER_STEP),
            || Tester::new(trace, &predicate_index, (&tests, &kept_in), blank.clone()),
            |tester, piece| {
                for (index, kind) in piece.clone().zip(&trace.events().kinds[piece.clone()]) {
                    if wanted[kind.index()] {
                        tester.test(EventId::new(index), &predicate_index.of_kind[kind.index()]);
                    }
                }
                piece.len() as u64
            },
            |tester, count| {
                tester.move_to(&mut hits, &mut seen);
                progress.advance(count)
            },
        )?;
        Ok(Self { hits, first_of, lookup_of })
    }

    pub(super) fn endpoint(&self, id: DefinitionId, side: Side) -> &Hits<'a> {
        &self.hits[self.first_of[id.index()] + side as usize]
    }

    pub(super) fn trigger(&self, id: DefinitionId, filter: usize) -> &Hits<'a> {
        &self.hits[self.first_of[id.index()] + FILTERS + filter]
    }

    /// The same for definitions that look up the same.
    pub(super) fn lookup_number(&self, id: DefinitionId) -> usize {
        self.lookup_of[id.index()]
    }

    /// The events of `Since`, those of `Until`, and those of either, which alone have fields.
    pub(super) fn lookup(&self, id: DefinitionId) -> [&Hits<'a>; 3] {
        [0, 1, 2].map(|offset| &self.hits[self.lookup_of[id.index()] + offset])
    }
}

/// Takes out the tests of each lookup that an earlier one repeats, and gives `Scan::lookup_of`.
fn share_lookups<'a>(
    set: &'a RegionSet,
    first_of: &[usize],
    tests: &mut [Option<&EventTest>],
    hits: &[Hits<'_>],
) -> Vec<usize> {
    let mut distinct: Vec<(usize, &Lookup)> = Vec::new();
    let share = |((_, definition), &first): ((_, &'a Definition), &usize)| {
        let Some(lookup) = definition.lookup.as_ref().filter(|_| tests[first + LOOKUP].is_some()) else {
            return first + LOOKUP;
        };
        let is_repeated = |&&(other, its_lookup): &&(usize, &Lookup)| {
            lookup.is_surely(its_lookup) && hits[first + LOOKED_UP].has_columns_of(&hits[other + LOOKED_UP])
        };
        if let Some((other, _)) = distinct.iter().find(is_repeated) {
            tests[first + LOOKUP..first + LOOKED_UP].fill(None);
            return other + LOOKUP;
        }
        distinct.push((first, lookup));
        first + LOOKUP
    };
    set.definitions().zip(first_of).map(share).collect()
}

fn event_tests(definition: &Definition) -> impl Iterator<Item = Option<&EventTest>> {
    let ends = Side::BOTH.into_iter().map(|side| definition.endpoint(side)?.events());
    let lookup = definition.lookup.as_ref();
    let ends = ends.chain([lookup.map(|it| &it.since), lookup.map(|it| &it.until), None]);
    ends.chain(definition.filters.iter().map(|filter| filter.trigger.events()))
}

/// For each definition, the fields that steps after the scan read from its events.
fn columns(set: &RegionSet) -> Vec<Vec<(Form, &str)>> {
    let mut columns: Vec<Vec<_>> = set.definitions().map(|(_, it)| own_columns(it).collect()).collect();
    for (id, definition) in set.definitions() {
        if key_columns(&definition.pairing).next().is_some() {
            for (lender, _) in Side::BOTH.map(|side| set.origin(id, side)) {
                columns[lender.index()].extend(key_columns(&definition.pairing));
            }
        }
        if let Some(parent) = set.bounding_parent(id) {
            columns[parent.index()].extend(key_columns(&definition.parenting));
        }
    }
    columns
}

fn own_columns(definition: &Definition) -> impl Iterator<Item = (Form, &str)> {
    let ends = Side::BOTH.into_iter().filter_map(|side| definition.endpoint(side));
    let lengths = ends.clone().filter_map(|end| match end {
        Endpoint::Duration { field, .. } => Some((Form::Plain, field.as_str())),
        _ => None,
    });
    let process_names = ends.filter_map(Endpoint::events).flat_map(EventTest::process_name_tests);
    let keys = [&definition.pairing, &definition.parenting].into_iter().chain(&definition.self_nesting);
    let keys = keys.chain(definition.lookup.as_ref().map(|lookup| &lookup.key));
    let process_names = process_names.map(|test| (Form::Folded, test.field.as_str()));
    keys.flat_map(key_columns).chain(lengths).chain(process_names).chain(describing_columns(definition))
}

/// Those that name an instance and its owner.
fn describing_columns(definition: &Definition) -> impl Iterator<Item = (Form, &str)> {
    let label = match &definition.naming.source {
        Some(NameSource::Payload { field, qualifier, .. }) => [Some(field), qualifier.as_ref()],
        _ => [None; 2],
    };
    let label = label.into_iter().flatten().map(|field| (Form::Shown, field.as_str()));
    let owner = definition.owner.as_ref().map(|field| (Form::Plain, field.name.as_str()));
    label.chain(owner)
}

fn key_columns(correlation: &Correlation) -> impl Iterator<Item = (Form, &str)> {
    let fields = correlation.fields.iter().flatten().map(|field| (Form::Plain, field.name.as_str()));
    fields.chain(correlation.activity.then_some((Form::Context, ACTIVITY_ID)))
}

/// What must be decoded for the tests of one bucket, and how many of its events the piece has had.
struct DecodeNeeds {
    fields: bool,
    context: bool,
    clock: bool,
    seen: usize,
}

/// One worker, and what it has found in its piece of the trace.
struct Tester<'s, 'a> {
    predicate_index: &'s TestIndex<'a>,
    tests: &'s [Option<&'a EventTest>],
    /// For each test, the hits that keep the fields of its events.
    kept_in: &'s [usize],
    hits: Vec<Hits<'a>>,
    demands: Vec<DecodeNeeds>,
    /// The first few events of each bucket.
    firsts: Vec<(EventId, usize)>,
    decoder: Box<dyn Decoder + 's>,
    fields: Fields,
    context: Fields,
}

impl<'s, 'a> Tester<'s, 'a> {
    fn new(
        trace: &'s Trace,
        predicate_index: &'s TestIndex<'a>,
        (tests, kept_in): (&'s [Option<&'a EventTest>], &'s [usize]),
        hits: Vec<Hits<'a>>,
    ) -> Self {
        let tests_payload = |member: usize| tests[member].is_some_and(|test| !test.payload.is_empty());
        let demands = predicate_index.buckets.iter().map(|bucket| DecodeNeeds {
            fields: bucket.members.iter().any(|&it| tests_payload(it) || hits[kept_in[it]].keeps_fields()),
            context: bucket.members.iter().any(|&it| hits[kept_in[it]].keeps_context()),
            clock: bucket.members.iter().any(|&it| hits[it].keeps_clocks()),
            seen: 0,
        });
        let (demands, decoder) = (demands.collect(), trace.decoder());
        let (firsts, fields, context) = Default::default();
        Self { predicate_index, tests, kept_in, hits, demands, firsts, decoder, fields, context }
    }

    fn test(&mut self, event: EventId, buckets: &[usize]) {
        let Self { predicate_index, tests, kept_in, hits, demands, firsts, decoder, fields, context } = self;
        if buckets.iter().any(|&bucket| demands[bucket].fields) {
            fields.clear();
            decoder.fields(event, fields);
        }
        if buckets.iter().any(|&bucket| demands[bucket].context) {
            context.clear();
            decoder.context(event, context);
        }
        let clock =
            if buckets.iter().any(|&bucket| demands[bucket].clock) { decoder.clock(event) } else { None };
        for &number in buckets {
            predicate_index.buckets[number].candidates(fields, |member| {
                let passes = |test: &EventTest| test.payload.iter().all(|test| test.passes(fields));
                if hits[member].events.last() != Some(&event) && tests[member].is_some_and(passes) {
                    for at in [member, kept_in[member]] {
                        if hits[at].events.last() != Some(&event) {
                            hits[at].push(event, fields, context, clock);
                        }
                    }
                }
            });
            demands[number].seen += 1;
            if demands[number].seen <= REJECTS_KEPT {
                firsts.push((event, number));
            }
        }
    }

    /// `seen` counts the events of each bucket in the pieces before, as far as rejects are kept.
    fn move_to(&mut self, all: &mut [Hits<'a>], seen: &mut [usize]) {
        for (event, number) in self.firsts.drain(..) {
            (self.demands[number].seen, seen[number]) = (0, seen[number] + 1);
            if seen[number] <= REJECTS_KEPT {
                for &member in &self.predicate_index.buckets[number].members {
                    let is_rejected = self.hits[member].events.binary_search(&event).is_err();
                    all[member].rejected.extend(is_rejected.then_some(event));
                }
            }
        }
        for (all, own) in all.iter_mut().zip(&mut self.hits).filter(|(_, own)| !own.events.is_empty()) {
            all.append(own);
        }
    }
}
