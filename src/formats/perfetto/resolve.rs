//! Hands the findings over to the importer: puts events in order on one clock, says who wrote each,
//! and gives ends and counters the names that they were written without.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::clocks::{self, REALTIME};
use super::counters;
use super::findings::{EventContext, Findings, Place};
use super::ftrace::DescribedEvents;
use super::kinds::{EventType, Form};
use super::origin;
use super::source::{PerfettoSource, ResolvedTrack};
use super::strings::{StringId, Strings};
use super::tables::PACKETS;
use super::tasks::{Describer, os_id};
use super::tracks::Track;
use crate::formats::trace_event::{self, Phase};
use crate::import::{
    ClockSync, Imported, Importer, Input, LoadError, Moment, ProcessNaming, RawEvents, Request, Row, Sorter,
    Writer, sort_rows,
};
use crate::support::interner::Interner;
use crate::support::progress::Progress;
use crate::support::{parallel, units};
use crate::trace::{KindKey, WarningKind};

/// Events that are near in time lie in a chunk for each writer; this holds those of two thousand.
const CACHE_LEN: usize = 256 << 20;
/// More kinds of unread packets than this are named only as others.
const MOST_UNREAD_NAMED: usize = 40;

pub(super) fn import(
    input: Input,
    mut found: Findings,
    request: &Request<'_>,
) -> Result<Imported, LoadError> {
    let mut importer = Importer::default();
    (importer.facts, importer.process_naming) = (facts(&found), ProcessNaming::MainThread);
    let clocks = found.snapshots.finish();
    let contexts = found.contexts.into_values();
    let mut events = put_in_order(found.batches, &contexts, &clocks, request.progress)?;
    origin::drop_earlier_events(
        &mut events,
        (found.types.values(), &contexts),
        &mut found.stacks,
        &mut importer,
    );
    found.stacks.report(&importer.diagnostics);
    report_clocks(&contexts, &clocks, &mut importer);
    found.losses.report(&clocks, &mut importer);
    found.scheduler.settle(&clocks);
    counters::finish(&mut found.samples, &found.descriptors);

    let mut describer = Describer::new(&mut importer.tasks, &found.strings, &clocks, found.tasks);
    let mut tracks = found.descriptors.resolve(&mut describer, &importer.diagnostics);
    let undescribed =
        contexts.iter().filter_map(|it| if let Place::Track(uuid) = it.place { Some(uuid) } else { None });
    for uuid in undescribed.chain(found.samples.iter().map(|sample| sample.track)) {
        tracks.entry(uuid).or_insert_with(|| {
            let process = describer.tracker.unknown_process();
            Track { process, tid: None, is_thread: false, name: StringId::EMPTY, unit: StringId::EMPTY }
        });
    }
    let (resolved, writers, stacks) = resolve_tracks(&contexts, &tracks, &mut describer);
    // The counters of CPUs are no process's.
    if resolved.iter().any(|on| on.cpu.is_some()) {
        importer.tasks.unknown_process();
    }

    let mut namer = Namer {
        strings: &found.strings,
        described: &found.described,
        latest_ends: vec![(None, 0); found.types.values().len()],
        types: found.types,
        open: vec![Vec::new(); stacks],
    };
    for (key, context) in events.kinds.iter_mut().zip(&events.threads) {
        *key = namer.key(*key, &resolved[context.index()], &mut importer);
    }
    let (types, context_of_event) = (namer.types.into_values(), events.threads.clone());
    let mut tables = importer.finish(events, &writers);
    // Legacy begins and ends pair by name and thread, as in JSON.
    let phase = |it: &EventType| if let Form::Legacy(phase) = it.form { phase } else { Phase::Instant };
    trace_event::survey(&mut tables, &types.iter().map(phase).collect::<Vec<_>>());

    let Findings { chunks, strings, samples, compact, stacks: stack_hints, .. } = found;
    let cache = request.chunk_cache(CACHE_LEN);
    let source = PerfettoSource {
        input,
        chunks,
        cache,
        strings,
        types,
        resolved,
        context_of_event,
        stacks,
        tracks,
        samples,
        compact,
        described: found.described,
        stat_units: found.stat_units,
        scheduler: found.scheduler,
        stack_hints,
    };
    Ok(Imported::new(tables, source))
}

/// Each batch is freed as it is stored, so the events are never held twice.
fn put_in_order(
    batches: Vec<Vec<Row>>,
    contexts: &[EventContext],
    clocks: &ClockSync,
    progress: &Progress,
) -> Result<RawEvents, LoadError> {
    progress.start("sorting", batches.len() as u64);
    let mut sorter = Sorter::default();
    let convert = |(): &mut (), mut rows: Vec<Row>| {
        for row in &mut rows {
            row.time =
                clocks.trace_time(Moment { clock: contexts[row.writer.index()].clock, time: row.time });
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
            sorter.append(&mut rows).map_err(LoadError::from)
        },
    )?;
    Ok(sorter.finish())
}

fn report_clocks(contexts: &[EventContext], clocks: &ClockSync, importer: &mut Importer) {
    let reached: BTreeSet<u32> = contexts.iter().map(|context| clocks.reached_from(context.clock)).collect();
    match reached.into_iter().take(2).collect::<Vec<_>>()[..] {
        [only] => importer.wall_clock = clocks.reading_at_zero(only, REALTIME),
        [one, other] => importer.diagnostics.report(WarningKind::ClocksNotLinked, 1, 0, move |_| {
            let (one, other) = (clocks::name(one), clocks::name(other));
            format!(
                "no snapshot links {one} with {other}; times on one can't be compared with times on the other"
            )
        }),
        _ => {}
    }
}

/// For each context its track and its writer, and the number of stacks that they use.
fn resolve_tracks(
    contexts: &[EventContext],
    tracks: &HashMap<u64, Track>,
    describer: &mut Describer<'_>,
) -> (Vec<ResolvedTrack>, Vec<Writer>, usize) {
    let mut stacks = Interner::default();
    let resolve = |&EventContext { generation, place, .. }: &EventContext| {
        let (writer, track, cpu) = match place {
            Place::Track(uuid) => {
                let Track { process, tid, is_thread, name, .. } = tracks[&uuid];
                (Writer::InProcess { process, tid: os_id(tid) }, (!is_thread).then_some(name), None)
            }
            Place::Task { pid, tid } => {
                (Writer::Ids { pid: os_id(pid.map(i64::from)), tid: os_id(tid) }, None, None)
            }
            Place::Cpu { cpu, tid } => {
                (describer.tracker.kernel_writer(os_id(tid.map(i64::from))), None, Some(cpu))
            }
        };
        // A thread's markers are one stack, whichever CPU it runs on.
        let stack = stacks.intern(match place {
            Place::Cpu { tid, .. } => Place::Cpu { cpu: 0, tid },
            _ => place,
        });
        (ResolvedTrack { generation, stack: stack as u32, name: track, cpu }, writer)
    };
    let (resolved, writers) = contexts.iter().map(resolve).unzip();
    (resolved, writers, stacks.values().len())
}

/// Gives events their types in time order. Only those that end up in use become kinds.
struct Namer<'a> {
    strings: &'a Strings,
    described: &'a DescribedEvents,
    types: Interner<EventType>,
    /// For each stack, the types of the begins that are open.
    open: Vec<Vec<u32>>,
    /// For each type of begin, the form of the end that last took its name, and the type that this made.
    latest_ends: Vec<(Option<Form>, usize)>,
}

impl Namer<'_> {
    #[inline]
    fn key(&mut self, written: KindKey, on: &ResolvedTrack, importer: &mut Importer) -> KindKey {
        let mut number = written.index();
        let (own, open) = (self.types.values()[number], &mut self.open[on.stack as usize]);
        match own.form {
            Form::Track(Phase::Begin) | Form::Marker(_, Phase::Begin) => open.push(number as u32),
            Form::Track(Phase::End) | Form::Marker(_, Phase::End) => {
                if let Some(begin) = open.pop().filter(|_| own.name == StringId::EMPTY) {
                    let (written, end) = &mut self.latest_ends[begin as usize];
                    if *written != Some(own.form) {
                        let begin = self.types.values()[begin as usize];
                        *end =
                            self.types.intern(EventType { form: own.form, is_named_by_begin: true, ..begin });
                        *written = Some(own.form);
                    }
                    number = *end;
                }
            }
            Form::Track(Phase::Counter) => {
                number =
                    self.types.intern(EventType { name: own.name.or(on.name.unwrap_or_default()), ..own });
            }
            _ => {}
        }
        let key = KindKey::new(number);
        if !importer.has_kind(key) {
            let kind = self.types.values()[number].kind(&mut importer.catalog, self.strings, self.described);
            importer.add_kind(key, kind);
        }
        key
    }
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
