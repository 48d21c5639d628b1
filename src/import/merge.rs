//! Makes one trace of several parts: places them in time, and merges their sorted columns in place.

use foldhash::{HashMap, HashSet};

use super::sorter::MAX_EVENTS;
use super::{Imported, LoadError, TooManyEvents};
use crate::support::text::printable;
use crate::support::units::{self, counted};
use crate::trace::{
    Catalog, Columns, Diagnostics, EventId, KindId, Locators, Nanos, PartId, PartRecord, ProcessId, Tables,
    ThreadId, Trace, WarningKind,
};

const MAX_PARTS: usize = 100_000;
/// The format of a trace whose parts have several.
const MIXED: &str = "mixed";

pub(crate) fn check_part_count(parts: usize) -> Result<(), LoadError> {
    if parts > MAX_PARTS {
        let limit = units::count(MAX_PARTS as u64);
        return Err(LoadError::Unreadable(format!(
            "there are more than the limit of {limit} files or documents"
        )));
    }
    Ok(())
}

/// `opening` has the warnings of finding and unpacking the parts, of which there is at least one.
pub(crate) fn merge(mut parts: Vec<Imported>, opening: Diagnostics) -> Result<Trace, LoadError> {
    check_part_count(parts.len())?;
    if parts.iter().map(|part| part.tables.events.len()).sum::<usize>() > MAX_EVENTS {
        return Err(TooManyEvents.into());
    }
    if parts.len() == 1
        && let Some(Imported { name, mut tables, source, .. }) = parts.pop()
    {
        tables.diagnostics = Diagnostics::join([(String::new(), opening), (name, tables.diagnostics)]);
        let record = PartRecord::new(source, 0, &Catalog::default(), &tables.catalog);
        return Ok(Trace::new(tables, vec![record]));
    }

    let (wall_clock, shifts) = place(&parts, &opening);
    let mut all = Tables { wall_clock, facts: facts(&parts), ..Tables::default() };
    let (mut records, mut columns, mut gaps) = (Vec::new(), Vec::new(), Vec::new());
    let (mut diagnostics, mut announcements) = (vec![(String::new(), opening)], Vec::new());
    for (Imported { name, mut tables, source, .. }, shift) in parts.into_iter().zip(shifts) {
        tables.shift(shift);
        let id = PartId::new(records.len());
        records.push(PartRecord::new(source, shift, &all.catalog, &tables.catalog));
        renumber(&mut tables.events, &all.catalog);
        let first_process = all.catalog.processes().len();
        let renumbered =
            |(event, process): (_, ProcessId)| (event, ProcessId::new(first_process + process.index()));
        announcements.push(tables.announcements.into_iter().map(renumbered).collect());
        all.catalog.append(tables.catalog, id);
        all.format = if id.index() == 0 || all.format == tables.format { tables.format } else { MIXED };
        if id.index() == 0 {
            all.how_to_record_stacks = tables.how_to_record_stacks;
        }
        all.lost_events = all.lost_events.saturating_add(tables.lost_events);
        all.files.append(&mut tables.files);
        gaps.extend_from_slice(tables.gaps.spans());
        diagnostics.push((name, tables.diagnostics));
        columns.push(tables.events);
    }
    all.files.dedup();
    all.events = merge_columns(columns);
    all.announcements = follow_events(&announcements, &all);
    (all.gaps, all.diagnostics) = (gaps.into_iter().collect(), Diagnostics::join(diagnostics));
    Ok(Trace::new(all, records))
}

/// The Unix time of the trace's start, and what to add to each part's times.
fn place(parts: &[Imported], diagnostics: &Diagnostics) -> (Option<i128>, Vec<i128>) {
    // A file and those inside it are on one clock, and are placed together.
    let clocks = || parts.chunk_by(|_, next| next.is_embedded);
    let first_time = |clock: &[Imported]| {
        let first = |part: &Imported| {
            Some(i128::from(*part.tables.events.times.first()?) + i128::from(part.clock_offset))
        };
        clock.iter().filter_map(first).min()
    };
    let wall_clock = |clock: &[Imported]| {
        clock.iter().find_map(|part| Some(part.tables.wall_clock?.saturating_sub(part.clock_offset.into())))
    };
    let with_events = || clocks().filter(|clock| first_time(clock).is_some());
    let unplaced: Vec<&[Imported]> = with_events().filter(|clock| wall_clock(clock).is_none()).collect();
    let starts =
        with_events().filter_map(|clock| Some(wall_clock(clock)?.saturating_add(first_time(clock)?)));
    let origin = starts.min().filter(|_| unplaced.is_empty());
    if let Some(first) = unplaced.first().filter(|_| with_events().count() > 1) {
        let name = printable(&first[0].name).into_owned();
        diagnostics.report(WarningKind::NoCommonClock, unplaced.len() as u64, 0, move |count| {
            let others =
                if count == 1 { String::new() } else { format!(" and {}", counted(count - 1, "other part")) };
            format!(
                "there is no wall clock in {name}{others}, so every part starts at 0 and times can't be \
                 compared between parts"
            )
        });
    }
    // Far past what a time can hold, and far from overflowing.
    let limit = 4 * i128::from(Nanos::MAX);
    let mut shifts = Vec::new();
    for clock in clocks() {
        let shift = match wall_clock(clock).zip(origin) {
            Some((own, origin)) => own.saturating_sub(origin).clamp(-limit, limit),
            None => -first_time(clock).unwrap_or(0),
        };
        shifts.extend(clock.iter().map(|part| shift + i128::from(part.clock_offset)));
    }
    (origin, shifts)
}

/// The number of parts, and the facts on which all that have them agree.
fn facts(parts: &[Imported]) -> Vec<(String, String)> {
    let mut facts: Vec<(String, String)> = vec![("parts".to_owned(), units::count(parts.len() as u64))];
    let mut disputed = HashSet::default();
    for (name, value) in parts.iter().flat_map(|part| &part.tables.facts) {
        match facts.iter().find(|(known, _)| known == name) {
            Some((_, known)) if known != value => _ = disputed.insert(name),
            Some(_) => {}
            None => facts.push((name.clone(), value.clone())),
        }
    }
    facts.retain(|(name, _)| !disputed.contains(name));
    facts
}

/// For a part whose catalog is about to be appended to `before`.
fn renumber(events: &mut Columns, before: &Catalog) {
    let (kinds, threads) = (before.kinds().len(), before.threads().len());
    events.kinds.iter_mut().for_each(|kind| *kind = KindId::new(kinds + kind.index()));
    events.threads.iter_mut().for_each(|thread| *thread = ThreadId::new(threads + thread.index()));
}

/// Turns tables by each part's own event ids into one by the merged ids.
fn follow_events(by_part: &[HashMap<EventId, ProcessId>], all: &Tables) -> HashMap<EventId, ProcessId> {
    let mut merged = HashMap::default();
    if by_part.iter().all(HashMap::is_empty) {
        return merged;
    }
    let mut seen = vec![0; by_part.len()];
    for (at, &kind) in all.events.kinds.iter().enumerate() {
        let part = all.catalog[kind].part.index();
        merged
            .extend(by_part[part].get(&EventId::new(seen[part])).map(|&process| (EventId::new(at), process)));
        seen[part] += 1;
    }
    merged
}

/// Ties keep the order of the parts. Beside the events, this holds at most half of one column.
pub(crate) fn merge_columns<K: Copy, T: Copy>(mut parts: Vec<Columns<K, T>>) -> Columns<K, T> {
    if parts.len() <= 1 {
        return parts.pop().unwrap_or_default();
    }
    let mut later = merge_columns(parts.split_off(parts.len() / 2));
    let mut earlier = merge_columns(parts);
    let mut from_later = vec![0_u64; (earlier.len() + later.len()).div_ceil(64)];
    let mut before = 0;
    for (index, &time) in later.times.iter().enumerate() {
        before += earlier.times[before..].iter().take_while(|&&other| other <= time).count();
        from_later[(before + index) / 64] |= 1 << ((before + index) % 64);
    }
    let mut high = Vec::new();
    if earlier.locators.is_wide() || later.locators.is_wide() {
        earlier.locators.widen();
        later.locators.widen();
        high = interleave(earlier.locators.high, later.locators.high, &from_later);
    }
    Columns {
        times: interleave(earlier.times, later.times, &from_later),
        kinds: interleave(earlier.kinds, later.kinds, &from_later),
        threads: interleave(earlier.threads, later.threads, &from_later),
        locators: Locators { low: interleave(earlier.locators.low, later.locators.low, &from_later), high },
    }
}

/// Grows the longer column, and fills it from the back so that every value moves once.
fn interleave<V: Copy>(earlier: Vec<V>, later: Vec<V>, from_later: &[u64]) -> Vec<V> {
    let short_is_later = later.len() <= earlier.len();
    let (mut long, mut short) = if short_is_later { (earlier, later) } else { (later, earlier) };
    let mut unmoved = long.len();
    long.reserve_exact(short.len());
    long.extend_from_slice(&short);
    while let Some(&next) = short.last() {
        let at = unmoved + short.len() - 1;
        if (from_later[at / 64] >> (at % 64) & 1 == 1) == short_is_later {
            long[at] = next;
            short.pop();
        } else {
            unmoved -= 1;
            long[at] = long[unmoved];
        }
    }
    long
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;

    proptest! {
        #![proptest_config(seeded(256))]
        #[test]
        fn merging_is_a_stable_sort(mut parts in prop::collection::vec(prop::collection::vec(0i64..30, 0..90), 0..7)) {
            parts.iter_mut().for_each(|times| times.sort_unstable());
            let columns = |(part, times): (usize, &Vec<i64>)| {
                let mut locators = Locators::default();
                locators.extend((0..times.len() as u64).map(|at| at << (part % 3 * 15)));
                Columns { times: times.clone(), kinds: vec![part; times.len()], threads: times.clone(), locators }
            };
            let rows = |it: Columns<usize, i64>| -> Vec<_> {
                (0..it.len()).map(|at| (it.times[at], it.kinds[at], it.threads[at], it.locators.get(at))).collect()
            };
            let mut expected: Vec<_> = parts.iter().enumerate().map(columns).flat_map(rows).collect();
            expected.sort_by_key(|row| row.0);
            prop_assert_eq!(rows(merge_columns(parts.iter().enumerate().map(columns).collect())), expected);
        }
    }
}
