//! From an event to the few tests that it may pass. Real files have thousands of definitions, often
//! all on one event id, so tests are indexed by provider, by name and by a value that they ask for.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::regions::definition::EventTest;
use crate::regions::payload::{PayloadTest, spellings};
use crate::regions::selector::{ProviderRef, Selector};
use crate::trace::{Fields, Trace};

/// All the tests that share a selector, by their number.
pub(super) struct Bucket<'a> {
    selector: &'a Selector,
    pub(super) members: Vec<usize>,
    /// Those that no equality picks out.
    unindexed: Vec<usize>,
    /// The others, by field and then by value.
    indexed: BTreeMap<&'a str, HashMap<String, Vec<usize>>>,
}

impl<'a> Bucket<'a> {
    fn new(selector: &'a Selector, members: Vec<usize>, tests: &[Option<&'a EventTest>]) -> Self {
        let equalities = |member: usize| {
            let payload = tests[member].into_iter().flat_map(|test| &test.payload);
            payload.filter(|test| test.index_keys().is_some())
        };
        let mut uses: HashMap<(&str, &str), usize> = HashMap::default();
        for test in members.iter().flat_map(|&member| equalities(member)) {
            *uses.entry((&test.field, &test.value)).or_default() += 1;
        }
        let rarity = |test: &&'a PayloadTest| uses[&(test.field.as_str(), test.value.as_str())];
        let (mut unindexed, mut indexed) = (Vec::new(), BTreeMap::<_, HashMap<_, Vec<_>>>::new());
        for &member in &members {
            let Some(rarest) = equalities(member).min_by_key(rarity) else {
                unindexed.push(member);
                continue;
            };
            for key in rarest.index_keys().into_iter().flatten() {
                indexed.entry(rarest.field.as_str()).or_default().entry(key).or_default().push(member);
            }
        }
        Self { selector, members, unindexed, indexed }
    }

    /// Visits every test that these fields may pass, some more than once.
    pub(super) fn candidates(&self, fields: &Fields, mut visit: impl FnMut(usize)) {
        self.unindexed.iter().copied().for_each(&mut visit);
        for (field, by_value) in &self.indexed {
            let texts = fields.get(field).into_iter().flat_map(spellings);
            texts.filter_map(|text| by_value.get(text.as_ref())).flatten().copied().for_each(&mut visit);
        }
    }
}

pub(super) struct TestIndex<'a> {
    pub(super) buckets: Vec<Bucket<'a>>,
    /// For each kind, the buckets whose selector it fits.
    pub(super) of_kind: Vec<Vec<usize>>,
}

impl<'a> TestIndex<'a> {
    pub(super) fn new(trace: &Trace, tests: &[Option<&'a EventTest>]) -> Self {
        #[expect(clippy::mutable_key_type, reason = "a pattern is hashed by its text, not by its cache")]
        let mut numbers: HashMap<&Selector, usize> = HashMap::default();
        let mut groups: Vec<(&Selector, Vec<usize>)> = Vec::new();
        for (member, test) in tests.iter().enumerate() {
            for selector in test.iter().flat_map(|test| &test.selectors) {
                let number = *numbers.entry(selector).or_insert_with(|| {
                    groups.push((selector, Vec::new()));
                    groups.len() - 1
                });
                groups[number].1.push(member);
            }
        }
        let buckets: Vec<_> =
            groups.into_iter().map(|(selector, members)| Bucket::new(selector, members, tests)).collect();
        Self { of_kind: buckets_of_kinds(trace, &buckets), buckets }
    }

    /// For each of so many tests, whether the trace has a kind that it selects.
    pub(super) fn can_pass(&self, tests: usize) -> Vec<bool> {
        let (mut is_used, mut can_pass) = (vec![false; self.buckets.len()], vec![false; tests]);
        for &bucket in self.of_kind.iter().flatten() {
            is_used[bucket] = true;
        }
        for (bucket, _) in self.buckets.iter().zip(is_used).filter(|&(_, is_used)| is_used) {
            for &member in &bucket.members {
                can_pass[member] = true;
            }
        }
        can_pass
    }
}

fn buckets_of_kinds(trace: &Trace, buckets: &[Bucket<'_>]) -> Vec<Vec<usize>> {
    type ByName<'a> = HashMap<Option<&'a str>, Vec<usize>>;
    let mut by_provider: HashMap<&ProviderRef, ByName<'_>> = HashMap::default();
    for (number, Bucket { selector, .. }) in buckets.iter().enumerate() {
        by_provider
            .entry(&selector.provider)
            .or_default()
            .entry(selector.exact_name())
            .or_default()
            .push(number);
    }
    let tables_of =
        |(_, provider)| ProviderRef::all_for(provider).filter_map(|it| by_provider.get(&it)).collect();
    let of_provider: Vec<Vec<&ByName<'_>>> = trace.catalog().providers().map(tables_of).collect();
    let kinds = trace.catalog().kinds().map(|(_, kind)| {
        let names = [None, Some(kind.name()), Some(kind.base_name())];
        let of_class = kind.class.and_then(|class| by_provider.get(&ProviderRef::Guid(class)));
        let tables = of_provider[kind.provider.index()].iter().copied().chain(of_class);
        let named = tables.flat_map(|table| names.iter().filter_map(|name| table.get(name))).flatten();
        let mut fitting: Vec<usize> = named.copied().filter(|&it| buckets[it].selector.fits(kind)).collect();
        fitting.sort_unstable();
        fitting.dedup();
        fitting
    });
    kinds.collect()
}
