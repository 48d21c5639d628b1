//! Runs a plan over the events, a block at a time.
//!
//! The columns decide what they can for a whole block. Only the events that this leaves open are
//! decoded, and each of those once, however many conditions read its payload.

use std::ops::{Not, Range};
use std::sync::Arc;

use rayon::prelude::*;

use super::attribute::Table;
use super::condition::Condition;
use super::matcher::Folded;
use super::plan::{Cost, Plan};
use super::related;
use super::stack::StackVerdicts;
use super::vocabulary::{CPU_KEY, Field, Joiner};
use crate::support::parallel;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{Decoder, EventId, Fields, KindId, ThreadId, Trace, Whereabouts};

const WORD: usize = u64::BITS as usize;
const WORDS_PER_BLOCK: usize = 32;
const BLOCK: usize = WORDS_PER_BLOCK * WORD;
/// Small enough that rows are shown as they are found.
const EVENTS_PER_PIECE: usize = 32 * BLOCK;

pub(super) fn select(
    plan: &Plan,
    of_slices: &[Arc<Condition>],
    trace: &Trace,
    progress: &Progress,
    mut on_words: impl FnMut(&[u64]) + Send,
) -> Result<(), Cancelled> {
    progress.start("filtering", trace.len() as u64);
    progress.check()?;
    let of_slices = of_slices.iter().map(|condition| events_of_slices(condition, trace, progress));
    let scan = Scan { trace, of_slices: of_slices.collect::<Result<_, _>>()? };
    let decide = |piece: Range<usize>, words: &mut [u64], payloads: &mut Payloads<'_>| {
        for (events, words) in parallel::pieces(piece.clone(), BLOCK).zip(words.chunks_mut(WORDS_PER_BLOCK)) {
            progress.check()?;
            scan.block(plan, events, words, payloads);
        }
        progress.advance(piece.len() as u64)
    };
    if plan.cost() < Cost::Decoding && trace.len() > EVENTS_PER_PIECE {
        // This takes milliseconds, so streaming in order would cost more than early rows are worth.
        let mut words = vec![0; trace.len().div_ceil(WORD)];
        words.par_chunks_mut(EVENTS_PER_PIECE / WORD).enumerate().try_for_each(|(number, words)| {
            let start = number * EVENTS_PER_PIECE;
            decide(start..trace.len().min(start + EVENTS_PER_PIECE), words, &mut Payloads::new(trace))
        })?;
        on_words(&words);
        return Ok(());
    }
    parallel::in_order(
        parallel::pieces(0..trace.len(), EVENTS_PER_PIECE),
        || (Vec::new(), Payloads::new(trace)),
        |(words, payloads), piece| {
            words.resize(piece.len().div_ceil(WORD), 0);
            decide(piece, words, payloads)
        },
        |(words, _), decided| decided.map(|()| on_words(words)),
    )
}

/// The bitmap of the events that start or end a slice that meets the condition.
fn events_of_slices(
    condition: &Condition,
    trace: &Trace,
    progress: &Progress,
) -> Result<Vec<u64>, Cancelled> {
    let (timeline, mut words) = (trace.timeline(), vec![0; trace.len().div_ceil(WORD)]);
    for (slice, holds) in timeline.slices().iter().zip(related::verdicts(condition, timeline, progress)?) {
        for index in [slice.begin, slice.last_event()].map(EventId::index) {
            words[index / WORD] |= u64::from(holds) << (index % WORD);
        }
    }
    Ok(words)
}

type Bits = [u64; WORDS_PER_BLOCK];

/// What is known of a block of events without their payloads. A bit in neither is undecided.
struct BlockVerdicts {
    yes: Bits,
    no: Bits,
}

impl BlockVerdicts {
    const NOTHING: Self = Self { yes: [0; _], no: [0; _] };

    fn exactly(yes: Bits) -> Self {
        Self { yes, no: yes.map(Not::not) }
    }
}

impl Not for BlockVerdicts {
    type Output = Self;

    fn not(self) -> Self {
        Self { yes: self.no, no: self.yes }
    }
}

pub(super) struct Scan<'a> {
    pub(super) trace: &'a Trace,
    pub(super) of_slices: Vec<Vec<u64>>,
}

impl Scan<'_> {
    /// Writes a word for each 64 of `events`.
    fn block(&self, plan: &Plan, events: Range<usize>, words: &mut [u64], payloads: &mut Payloads<'_>) {
        let known = self.known(plan, &events);
        for (at, (events, word)) in parallel::pieces(events, WORD).zip(words).enumerate() {
            let present = low_bits(events.len());
            let mut undecided = !(known.yes[at] | known.no[at]) & present;
            *word = known.yes[at] & present;
            while undecided != 0 {
                let bit = undecided.trailing_zeros() as usize;
                *word |= u64::from(self.holds(plan, EventId::new(events.start + bit), payloads)) << bit;
                undecided &= undecided - 1;
            }
        }
    }

    fn known(&self, plan: &Plan, events: &Range<usize>) -> BlockVerdicts {
        let (columns, mut yes) = (self.trace.events(), [0; WORDS_PER_BLOCK]);
        let by_word = yes.iter_mut().zip(parallel::pieces(events.clone(), WORD));
        match plan {
            Plan::Constant(answer) => yes.fill(u64::from(*answer).wrapping_neg()),
            Plan::Ranges(ranges) => by_word.for_each(|(word, events)| *word = range_bits(ranges, &events)),
            Plan::OfSlice(index) => {
                by_word.for_each(|(word, events)| *word = self.of_slices[*index][events.start / WORD]);
            }
            Plan::Lookup(Table::Kinds, lookup_table) => {
                lookup_table.gather(&columns.kinds[events.clone()], KindId::index, &mut yes);
            }
            Plan::Lookup(Table::Threads, lookup_table) => {
                lookup_table.gather(&columns.threads[events.clone()], ThreadId::index, &mut yes);
            }
            Plan::Payload(_) | Plan::Search(..) => return BlockVerdicts::NOTHING,
            Plan::Not(inner) => return !self.known(inner, events),
            Plan::Join(Joiner::And, parts) => return all(parts.iter().map(|part| self.known(part, events))),
            Plan::Join(Joiner::Or, parts) => return !all(parts.iter().map(|part| !self.known(part, events))),
        }
        BlockVerdicts::exactly(yes)
    }

    pub(super) fn holds(&self, plan: &Plan, event: EventId, payloads: &mut Payloads<'_>) -> bool {
        let index = event.index();
        match plan {
            Plan::Constant(answer) => *answer,
            Plan::Ranges(ranges) => range_bits(ranges, &(index..index + 1)) != 0,
            Plan::OfSlice(which) => self.of_slices[*which][index / WORD] >> (index % WORD) & 1 == 1,
            Plan::Lookup(Table::Kinds, lookup_table) => lookup_table[self.trace.kind_of(event).index()],
            Plan::Lookup(Table::Threads, lookup_table) => lookup_table[self.trace.thread_of(event).index()],
            Plan::Payload(condition) => payloads.meets(event, condition),
            Plan::Search(condition, places) => payloads
                .meets_as_stored(event, condition, places[self.trace.kind_of(event).index()])
                .unwrap_or_else(|| payloads.meets(event, condition)),
            Plan::Not(inner) => !self.holds(inner, event, payloads),
            Plan::Join(Joiner::And, parts) => parts.iter().all(|part| self.holds(part, event, payloads)),
            Plan::Join(Joiner::Or, parts) => parts.iter().any(|part| self.holds(part, event, payloads)),
        }
    }
}

/// Stops once every event has failed, which spares the more expensive parts that come later.
fn all(parts: impl Iterator<Item = BlockVerdicts>) -> BlockVerdicts {
    let mut all = BlockVerdicts::exactly([u64::MAX; _]);
    for part in parts {
        all.yes.iter_mut().zip(part.yes).for_each(|(all, part)| *all &= part);
        all.no.iter_mut().zip(part.no).for_each(|(all, part)| *all |= part);
        if all.no == [u64::MAX; _] {
            break;
        }
    }
    all
}

fn low_bits(count: usize) -> u64 {
    u64::MAX.unbounded_shr((WORD - count) as u32)
}

/// Bit `n` is whether event `events.start + n` is in one of the ranges.
fn range_bits(ranges: &[Range<usize>], events: &Range<usize>) -> u64 {
    let before = |index: usize| low_bits(index.clamp(events.start, events.end) - events.start);
    let later = &ranges[ranges.partition_point(|range| range.end <= events.start)..];
    let touching = later.iter().take_while(|range| range.start < events.end);
    touching.fold(0, |bits, range| bits | before(range.end) & !before(range.start))
}

/// One worker's view of the payload of the event that it is at.
pub(super) struct Payloads<'a> {
    trace: &'a Trace,
    decoder: Option<Box<dyn Decoder + 'a>>,
    fields: Fields,
    fields_of: Option<EventId>,
    text: Folded,
    text_of: Option<EventId>,
    value: Folded,
    context: Fields,
    stacks: StackVerdicts,
    stored: Vec<u8>,
}

impl<'a> Payloads<'a> {
    pub(super) fn new(trace: &'a Trace) -> Self {
        let (fields, text, value, context, stacks, stored) = Default::default();
        Self {
            trace,
            decoder: None,
            fields,
            fields_of: None,
            text,
            text_of: None,
            value,
            context,
            stacks,
            stored,
        }
    }

    #[inline]
    fn meets_as_stored(&mut self, event: EventId, condition: &Condition, place: Whereabouts) -> Option<bool> {
        let needle = condition.matcher.needle().filter(|_| place != Whereabouts::Unknown)?;
        let payload = self.decoder.get_or_insert_with(|| self.trace.decoder()).stored_payload(event)?;
        needle.is_in_stored(payload, place, &mut self.stored)
    }

    fn meets(&mut self, event: EventId, condition: &Condition) -> bool {
        if condition.field == Field::Stack {
            return condition.verdict(self.stacks.accepts(self.trace, event, condition));
        }
        let (decoder, matcher) =
            (self.decoder.get_or_insert_with(|| self.trace.decoder()), &condition.matcher);
        if condition.field == Field::Cpu {
            self.context.clear();
            decoder.context(event, &mut self.context);
            let accepted = self.context.get(CPU_KEY).map(|cpu| matcher.accepts_value(cpu, &mut self.value));
            return condition.verdict(accepted);
        }
        if self.fields_of.replace(event) != Some(event) {
            self.fields.clear();
            decoder.fields(event, &mut self.fields);
        }
        if let Field::PayloadPath(path) = &condition.field {
            let accepted = self.fields.get(path).map(|value| matcher.accepts_value(value, &mut self.value));
            return condition.verdict(accepted);
        }
        if let Some(accepted) =
            matcher.needle().and_then(|it| it.is_in_payload(&self.fields, &mut self.value))
        {
            return condition.verdict(Some(accepted));
        }
        if self.text_of.replace(event) != Some(event) {
            self.text.fill(|text| self.fields.write_text(text));
        }
        condition.verdict(Some(matcher.accepts_text(self.text.as_str())))
    }
}
