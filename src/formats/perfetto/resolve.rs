//! Turns the findings into a trace: puts events in order on one clock, then gives each its thread,
//! and ends and counters the names that they were written without.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::clocks::{self, Clocks, Moment};
use super::counters;
use super::findings::{Findings, Origin, Place};
use super::kinds::{Form, Sort};
use super::source::{Home, PerfettoSource};
use super::tables::PACKETS;
use super::tasks::Identities;
use super::texts::{Text, Texts};
use super::tracks::Track;
use crate::formats::trace_event::{self, Phase};
use crate::formats::{ChunkCache, Input, LoadError};
use crate::support::numbering::Numbering;
use crate::support::progress::Progress;
use crate::support::{parallel, units};
use crate::trace::{Catalog, Columns, EventStore, KindId, Row, Trace, TraceParts, sort_rows};

/// Events that are near in time lie in a chunk for each writer; this holds those of two thousand.
const CACHE_LEN: usize = 256 << 20;
/// More kinds of unread packets than this are named only as others.
const MOST_UNREAD_NAMED: usize = 40;

pub(super) fn into_trace(input: Input, mut found: Findings, progress: &Progress) -> Result<Trace, LoadError> {
    let mut parts = TraceParts { format: "perfetto", facts: facts(&found), ..TraceParts::default() };
    let clocks = found.snapshots.finish();
    let origins = found.origins.into_values();
    parts.events = put_in_order(found.batches, &origins, &clocks, progress)?;
    report_clocks(&origins, &clocks, &mut parts);
    found.losses.report(&clocks, &mut parts);
    counters::finish(&mut found.samples, &found.descriptors);

    let mut identities = Identities::new(&mut parts.catalog, &found.texts, &found.tasks);
    let mut tracks = found.descriptors.resolve(&mut identities, &parts.diagnostics);
    let undescribed =
        origins.iter().filter_map(|it| if let Place::Track(uuid) = it.place { Some(uuid) } else { None });
    for uuid in undescribed.chain(found.samples.iter().map(|sample| sample.track)) {
        let global =
            || Track { process: identities.process(None), tid: None, is_thread: false, name: Text::EMPTY };
        tracks.entry(uuid).or_insert_with(global);
    }
    let (homes, stacks) = find_homes(&origins, &tracks, &mut identities);
    // The counters of CPUs are no process's.
    if homes.iter().any(|home| home.cpu.is_some()) {
        identities.process(None);
    }
    let Identities { by_pid, starts, .. } = identities;
    for (process, start) in starts {
        let is_within = |start: &_| parts.events.times.first().is_some_and(|first| first <= start);
        parts.catalog[process].start = Some(clocks.trace_time(start)).filter(is_within);
    }

    let mut namer = Namer::new(found.sorts, stacks, &found.texts, &mut parts.catalog);
    let Columns { kinds, threads, .. } = &mut parts.events;
    let mut home_of_event = Vec::with_capacity(kinds.len());
    for (kind, thread) in kinds.iter_mut().zip(threads) {
        let home = &homes[thread.index()];
        home_of_event.push(thread.index() as u32);
        (*kind, *thread) = (namer.kind(*kind, home), home.thread);
    }
    let mut sorts = namer.in_catalog;
    survey_legacy_events(&mut parts, &mut sorts);
    let Findings { chunks, texts, samples, compact, .. } = found;
    let cache = ChunkCache::new(CACHE_LEN);
    let source = PerfettoSource {
        input,
        chunks,
        cache,
        texts,
        sorts,
        homes,
        home_of_event,
        stacks,
        tracks,
        by_pid,
        samples,
        compact,
    };
    Ok(Trace::new(parts, Box::new(source)))
}

/// Each batch is freed as it is stored, so the events are never held twice.
fn put_in_order(
    batches: Vec<Vec<Row>>,
    origins: &[Origin],
    clocks: &Clocks,
    progress: &Progress,
) -> Result<Columns, LoadError> {
    progress.start("sorting", batches.len() as u64);
    let mut store = EventStore::default();
    let convert = |(): &mut (), mut rows: Vec<Row>| {
        for row in &mut rows {
            row.time = clocks.trace_time(Moment { clock: origins[row.thread.index()].clock, time: row.time });
        }
        sort_rows(&mut rows);
        rows
    };
    parallel::in_order(
        batches.into_iter(),
        || (),
        convert,
        |(), mut rows| {
            progress.advance(1)?;
            store.append(&mut rows).map_err(LoadError::from)
        },
    )?;
    Ok(store.finish())
}

fn report_clocks(origins: &[Origin], clocks: &Clocks, parts: &mut TraceParts) {
    let reached: BTreeSet<u32> = origins.iter().map(|origin| clocks.reached_from(origin.clock)).collect();
    match reached.into_iter().take(2).collect::<Vec<_>>()[..] {
        [only] => parts.wall_clock = clocks.wall_clock(only),
        [one, other] => parts.diagnostics.report("clocks_not_linked", 1, 0, move |_| {
            let (one, other) = (clocks::name(one), clocks::name(other));
            format!(
                "no snapshot links {one} with {other}; times on one can't be compared with times on the other"
            )
        }),
        _ => {}
    }
}

/// A home for each origin, and the number of stacks that they use.
fn find_homes(
    origins: &[Origin],
    tracks: &HashMap<u64, Track>,
    identities: &mut Identities<'_>,
) -> (Vec<Home>, usize) {
    let mut stacks = Numbering::default();
    let home = |&Origin { generation, place, .. }: &Origin| {
        let (thread, track, cpu) = match place {
            Place::Track(uuid) => {
                let track = tracks[&uuid];
                (identities.thread(track.process, track.tid), (!track.is_thread).then_some(track.name), None)
            }
            Place::Task { pid, tid } => {
                let process = identities.process(pid.map(i64::from));
                (identities.thread(process, tid), None, None)
            }
            Place::Cpu { cpu, tid } => (identities.kernel_thread(tid.map(i64::from)), None, Some(cpu)),
        };
        // A thread's markers are one stack, whichever CPU it runs on.
        let stack = stacks.number(match place {
            Place::Cpu { tid, .. } => Place::Cpu { cpu: 0, tid },
            _ => place,
        });
        Home { thread, generation, stack: stack as u32, track, cpu }
    };
    (origins.iter().map(home).collect(), stacks.values().len())
}

/// Gives events their kinds in time order. Only the sorts that end up in use reach the catalog.
struct Namer<'a> {
    texts: &'a Texts,
    catalog: &'a mut Catalog,
    sorts: Numbering<Sort>,
    kinds: Vec<Option<KindId>>,
    /// By kind.
    in_catalog: Vec<Sort>,
    /// For each stack, the sorts of the begins that are open.
    open: Vec<Vec<u32>>,
}

impl<'a> Namer<'a> {
    fn new(sorts: Numbering<Sort>, stacks: usize, texts: &'a Texts, catalog: &'a mut Catalog) -> Self {
        Self {
            texts,
            catalog,
            sorts,
            kinds: Vec::new(),
            in_catalog: Vec::new(),
            open: vec![Vec::new(); stacks],
        }
    }

    #[inline]
    fn kind(&mut self, written: KindId, home: &Home) -> KindId {
        let mut number = written.index();
        let (sort, open) = (self.sorts.values()[number], &mut self.open[home.stack as usize]);
        match sort.form {
            Form::Track(Phase::Begin) | Form::Marker(_, Phase::Begin) => open.push(number as u32),
            Form::Track(Phase::End) | Form::Marker(_, Phase::End) => {
                if let Some(begin) = open.pop().filter(|_| sort.name == Text::EMPTY) {
                    let begin = self.sorts.values()[begin as usize];
                    number = self.sorts.number(Sort { form: sort.form, is_named_by_begin: true, ..begin });
                }
            }
            Form::Track(Phase::Counter) => {
                number =
                    self.sorts.number(Sort { name: sort.name.or(home.track.unwrap_or_default()), ..sort });
            }
            _ => {}
        }
        if number >= self.kinds.len() {
            self.kinds.resize(number + 1, None);
        }
        *self.kinds[number].get_or_insert_with(|| {
            let sort = self.sorts.values()[number];
            self.in_catalog.push(sort);
            sort.add_to(self.catalog, self.texts)
        })
    }
}

/// Legacy begins and ends pair by name and thread, as in JSON.
fn survey_legacy_events(parts: &mut TraceParts, sorts: &mut Vec<Sort>) {
    let phase = |sort: &Sort| if let Form::Legacy(phase) = sort.form { phase } else { Phase::Instant };
    let mut phases = sorts.iter().map(phase).collect();
    trace_event::survey(parts, &mut phases);
    sorts.resize(phases.len(), Sort::of(Form::Legacy(Phase::End)));
}

fn facts(found: &Findings) -> Vec<(String, String)> {
    let mut unread: Vec<(u32, u64)> = found.unread.iter().map(|(&field, &count)| (field, count)).collect();
    unread.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let (named, others) = unread.split_at(unread.len().min(MOST_UNREAD_NAMED));
    let describe = |&(field, count): &(u32, u64)| match PACKETS.get(&field) {
        Some(schema) => format!("{} {}", units::count(count), schema.name),
        None => format!("{} of field {field}", units::count(count)),
    };
    let mut unread: Vec<String> = named.iter().map(describe).collect();
    if !others.is_empty() {
        unread.push(format!("{} others", units::count(others.iter().map(|&(_, count)| count).sum())));
    }
    let unread = (!unread.is_empty()).then(|| unread.join(", "));
    let facts = [("system", found.system.clone()), ("packets not read", unread)];
    facts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}
