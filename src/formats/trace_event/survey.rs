//! Pairs each thread's begins and ends while loading, in no more memory than the open begins take,
//! to warn of those left alone and to name the ends that have no name.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::open_begins::OpenBegins;
use super::{NO_CATEGORY, Phase};
use crate::support::interner::{StringId, StringInterner};
use crate::support::text::{ellipsize, printable};
use crate::support::units::{self, counted};
use crate::trace::{Catalog, Kind, KindId, Tables, WarningKind};

/// How many names a warning lists, and how much of each.
const NAMES_LISTED: usize = 5;
const NAME_WIDTH: usize = 60;

/// `phases` has the phase of each kind, by key. An end without a name gets a new kind of the same key,
/// named `BEGIN/end` so that a search for the slice finds it.
pub(in crate::formats) fn survey(tables: &mut Tables, phases: &[Phase]) {
    if !phases.iter().any(|phase| matches!(phase, Phase::Begin | Phase::End)) {
        return;
    }
    let Tables { events, catalog, diagnostics, .. } = tables;
    let phases: Vec<Phase> = catalog.kinds().map(|(_, kind)| phases[kind.key.index()]).collect();
    let mut strings = StringInterner::default();
    let name_of = |(phase, (_, kind)): (&Phase, (_, &Kind))| match phase {
        Phase::Begin | Phase::End => strings.intern(kind.base_name()),
        _ => StringId::EMPTY,
    };
    let names: Vec<StringId> = phases.iter().zip(catalog.kinds()).map(name_of).collect();
    let mut named_ends: HashMap<[KindId; 2], KindId> = HashMap::default();
    let mut open = OpenBegins::new();
    let mut lone_ends = Vec::new();
    for at in 0..events.len() {
        let (kind, thread) = (events.kinds[at], events.threads[at].index());
        match phases.get(kind.index()) {
            Some(Phase::Begin) => open.open(thread, names[kind.index()], at),
            Some(Phase::End) => match open.close(thread, names[kind.index()]) {
                None => lone_ends.push(at),
                Some(begin) if names[kind.index()] == StringId::EMPTY => {
                    let begin = events.kinds[begin];
                    let named = named_ends.entry([begin, kind]);
                    events.kinds[at] = *named.or_insert_with(|| add_named_end(catalog, begin, kind));
                }
                Some(_) => {}
            },
            _ => {}
        }
    }

    let faults = [
        (
            WarningKind::BeginWithoutEnd,
            open.values().collect(),
            "begin",
            "no end",
            "shown as running to the end",
        ),
        (WarningKind::EndWithoutBegin, lone_ends, "end", "no begin", "listed as events, but not as slices"),
    ];
    for (warning, lone, noun, missing, outcome) in faults {
        let Some(&first) = lone.iter().min() else { continue };
        let time = units::offset(events.times[first].saturating_sub(events.times[0]));
        let names = commonest(lone.iter().map(|&at| catalog[events.kinds[at]].base_name()));
        diagnostics.report(warning, lone.len() as u64, 0, move |count| {
            format!("{missing} for {} (first at {time}), {outcome}: {names}", counted(count, noun))
        });
    }
}

fn add_named_end(catalog: &mut Catalog, begin: KindId, end: KindId) -> KindId {
    let (begin, end) = (&catalog[begin], &catalog[end]);
    let provider = if catalog[end.provider].name == NO_CATEGORY { begin.provider } else { end.provider };
    let mut kind = Kind::with_opcode_name(provider, begin.base_name(), "end");
    (kind.key, kind.role, kind.opcode, kind.color) = (end.key, end.role, end.opcode, end.color);
    catalog.add_kind(kind)
}

/// As in `Layout (3), Paint and 2 other names`.
fn commonest<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut counts: HashMap<&str, u64> = HashMap::default();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts: Vec<(&str, u64)> = counts.into_iter().collect();
    counts.sort_unstable_by_key(|&(name, count)| (Reverse(count), name));
    let word = |&(name, count): &(&str, u64)| {
        let name = printable(if name.is_empty() { "unnamed" } else { name });
        let name = ellipsize(&name, NAME_WIDTH, "...");
        if count == 1 { name.into_owned() } else { format!("{name} ({})", units::count(count)) }
    };
    let listed = counts.iter().take(NAMES_LISTED).map(word).collect::<Vec<_>>().join(", ");
    match counts.len().saturating_sub(NAMES_LISTED) {
        0 => listed,
        others => format!("{listed} and {}", counted(others as u64, "other name")),
    }
}
