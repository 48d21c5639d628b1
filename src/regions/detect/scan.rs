//! The one pass over the trace. It reads only the column of kinds, and decodes a payload only where
//! a test of that kind needs it, once for all tests.

use super::correlation::ACTIVITY_ID;
use super::hits::{Form, Hits};
use super::routes::Routes;
use crate::regions::definition::{Correlation, Endpoint, EventTest, NameSource, Side};
use crate::regions::{Definition, DefinitionId, RegionSet};
use crate::support::parallel::pieces;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{Decoder, EventId, Fields, Trace};

const EVENTS_A_STEP: usize = 1 << 16;
/// Enough to show what a field held in place of the value that was asked for.
const REJECTS_KEPT: usize = 16;

pub(super) struct Scan<'a> {
    /// For each definition: its start, its stop, then one for each filter.
    hits: Vec<Hits<'a>>,
    first_of: Vec<usize>,
}

impl<'a> Scan<'a> {
    pub(super) fn run(trace: &Trace, set: &'a RegionSet, progress: &Progress) -> Result<Self, Cancelled> {
        let (mut tests, mut hits, mut first_of) = (Vec::new(), Vec::new(), Vec::new());
        for ((_, definition), columns) in set.definitions().zip(columns(set)) {
            first_of.push(tests.len());
            tests.extend(event_tests(definition).map(|test| test.filter(|_| definition.skipped.is_none())));
            hits.extend([Hits::keeping(columns.clone()), Hits::keeping(columns)]);
            hits.resize_with(tests.len(), Hits::default);
        }
        let routes = Routes::new(trace, &tests);
        let wanted: Vec<bool> = routes.of_kind.iter().map(|buckets| !buckets.is_empty()).collect();
        let mut tester = Tester::new(trace, &routes, &tests, &mut hits);
        progress.start("finding regions", trace.len() as u64);
        for piece in pieces(0..if wanted.contains(&true) { trace.len() } else { 0 }, EVENTS_A_STEP) {
            for (index, kind) in piece.clone().zip(&trace.events().kinds[piece.clone()]) {
                if wanted[kind.index()] {
                    tester.test(EventId::new(index), &routes.of_kind[kind.index()]);
                }
            }
            progress.advance(piece.len() as u64)?;
        }
        drop(tester);
        Ok(Self { hits, first_of })
    }

    pub(super) fn endpoint(&self, id: DefinitionId, side: Side) -> &Hits<'a> {
        &self.hits[self.first_of[id.index()] + side as usize]
    }

    pub(super) fn trigger(&self, id: DefinitionId, filter: usize) -> &Hits<'a> {
        &self.hits[self.first_of[id.index()] + Side::BOTH.len() + filter]
    }
}

fn event_tests(definition: &Definition) -> impl Iterator<Item = Option<&EventTest>> {
    let ends = Side::BOTH.into_iter().map(|side| definition.endpoint(side)?.events());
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
    let label = match &definition.naming.source {
        Some(NameSource::Payload { field, .. }) => Some((Form::Shown, field.as_str())),
        _ => None,
    };
    let keys = [&definition.pairing, &definition.parenting].into_iter().chain(&definition.self_nesting);
    let process_names = process_names.map(|test| (Form::Folded, test.field.as_str()));
    keys.flat_map(key_columns).chain(lengths).chain(process_names).chain(label)
}

fn key_columns(correlation: &Correlation) -> impl Iterator<Item = (Form, &str)> {
    let fields = correlation.fields.iter().flatten().map(|field| (Form::Plain, field.name.as_str()));
    fields.chain(correlation.activity.then_some((Form::Context, ACTIVITY_ID)))
}

/// What must be decoded for the tests of one bucket, and how many of its events have been seen.
struct Demand {
    fields: bool,
    context: bool,
    seen: usize,
}

struct Tester<'s, 'a> {
    routes: &'s Routes<'a>,
    tests: &'s [Option<&'a EventTest>],
    hits: &'s mut [Hits<'a>],
    demands: Vec<Demand>,
    decoder: Box<dyn Decoder + 's>,
    fields: Fields,
    context: Fields,
}

impl<'s, 'a> Tester<'s, 'a> {
    fn new(
        trace: &'s Trace,
        routes: &'s Routes<'a>,
        tests: &'s [Option<&'a EventTest>],
        hits: &'s mut [Hits<'a>],
    ) -> Self {
        let tests_payload = |member: usize| tests[member].is_some_and(|test| !test.payload.is_empty());
        let demands = routes.buckets.iter().map(|bucket| Demand {
            fields: bucket.members.iter().any(|&it| tests_payload(it) || hits[it].keeps_fields()),
            context: bucket.members.iter().any(|&it| hits[it].keeps_context()),
            seen: 0,
        });
        let (demands, decoder) = (demands.collect(), trace.decoder());
        Self { routes, tests, hits, demands, decoder, fields: Fields::default(), context: Fields::default() }
    }

    fn test(&mut self, event: EventId, buckets: &[usize]) {
        let Self { routes, tests, hits, demands, decoder, fields, context } = self;
        if buckets.iter().any(|&bucket| demands[bucket].fields) {
            fields.clear();
            decoder.fields(event, fields);
        }
        if buckets.iter().any(|&bucket| demands[bucket].context) {
            context.clear();
            decoder.context(event, context);
        }
        for &number in buckets {
            let bucket = &routes.buckets[number];
            bucket.candidates(fields, |member| {
                let passes = |test: &EventTest| test.payload.iter().all(|test| test.passes(fields));
                if hits[member].events.last() != Some(&event) && tests[member].is_some_and(passes) {
                    hits[member].push(event, fields, context);
                }
            });
            demands[number].seen += 1;
            if demands[number].seen <= REJECTS_KEPT {
                for &member in &bucket.members {
                    let hits = &mut hits[member];
                    hits.rejected.extend(Some(event).filter(|event| hits.events.last() != Some(event)));
                }
            }
        }
    }
}
