//! Says what a file lacks: which bytes were skipped, and at which times events may be missing.
//!
//! A processor's buffers follow one another in time. What was lost from it therefore lies between its
//! last event before the damage and its first event after.

use std::collections::BTreeMap;
use std::ops::Range;

use super::buffer::{BUFFER_HEADER_LEN, Buffer, MAX_EXPANSION};
use super::chain::{ChainFault, Link};
use super::header::{Clock, LogHeader};
use crate::support::units::{bytes, count, counted};
use crate::trace::{Diagnostics, Nanos, Span, SpanSet};

/// How the reading of one buffer went.
#[derive(Clone, Debug)]
pub(super) struct Outcome {
    pub(super) link: Link,
    /// The ticks of its first and last event.
    pub(super) ticks: Option<(i64, i64)>,
    /// The lengths of its records that were read, and that were not.
    pub(super) read: usize,
    pub(super) skipped: usize,
    /// How many of its events are earlier than the one before them.
    pub(super) falls: u64,
}

#[derive(Default)]
struct Processor {
    last: Nanos,
    /// The value of `Survey::breaks` at its last buffer; `None` if the end of that buffer was lost.
    whole_until_break: Option<usize>,
    /// It wrote two buffers with no break between or after them.
    went_on: bool,
}

struct Survey<'a> {
    diagnostics: &'a Diagnostics,
    /// How often so far buffers of unknown processors were lost.
    breaks: usize,
    processors: BTreeMap<u16, Processor>,
    gaps: Vec<Span>,
}

/// Reports all that is wrong with the buffers, which are in file order, and returns the gaps.
pub(super) fn survey(
    outcomes: &[Outcome],
    header: &LogHeader,
    clock: &Clock,
    end: Nanos,
    diagnostics: &Diagnostics,
) -> Vec<Span> {
    let mut survey = Survey { diagnostics, breaks: 0, processors: BTreeMap::new(), gaps: Vec::new() };
    let found = outcomes.iter().filter(|outcome| !outcome.link.is_repeat).count();
    let missing = header.expected_buffers().map(|expected| expected.saturating_sub(found));
    let is_whole = |outcome: &Outcome| {
        outcome.skipped == 0 && matches!(outcome.link.fault, None | Some(ChainFault::WrongSize))
    };
    let unexplained = missing.filter(|&missing| missing > 0 && outcomes.iter().all(is_whole));
    let holes = unexplained.and_then(|missing| holes_in_sequence(outcomes, missing));
    for outcome in outcomes {
        if let Some(&lost) = holes.as_ref().and_then(|holes| holes.get(&outcome.link.number)) {
            survey.missing_before(&outcome.link.buffer, lost);
        }
        survey.place_in_time(outcome, clock);
        survey.check_records(outcome);
        survey.check_link(&outcome.link, missing);
    }
    survey.check_header(header);
    if let (None, Some(missing), Some(last)) = (holes, unexplained, outcomes.last()) {
        survey.cut_short(last.link.buffer.end(), format!("{} early", counted(missing as u64, "buffer")));
    }
    // A quiet processor writes its only buffer as the recording ends, with events of any time in it.
    let went_on = |it: &Processor| it.went_on && it.whole_until_break == Some(survey.breaks);
    let ended_in_damage = survey.breaks > 0 && !survey.processors.values().any(went_on);
    if ended_in_damage && survey.processors.len() < header.processors as usize {
        survey.gaps.push(Span::new(0, end));
    }
    let unfinished = survey.processors.values().filter(|it| it.whole_until_break != Some(survey.breaks));
    survey.gaps.extend(unfinished.map(|processor| Span::new(processor.last, end)));
    survey.gaps.into_iter().collect::<SpanSet>().spans().to_vec()
}

/// How many buffers are missing before which, if the sequence numbers account for all `missing`.
fn holes_in_sequence(outcomes: &[Outcome], missing: usize) -> Option<BTreeMap<usize, u64>> {
    let links = outcomes.iter().map(|outcome| &outcome.link).filter(|link| !link.is_repeat);
    let mut numbers: Vec<_> = links.map(|link| (link.buffer.sequence, link.number)).collect();
    numbers.sort_unstable();
    let hole = |pair: &[(i64, usize)]| (pair[1].1, pair[1].0.abs_diff(pair[0].0).saturating_sub(1));
    let holes: BTreeMap<usize, u64> = numbers.windows(2).map(hole).filter(|&(_, lost)| lost > 0).collect();
    (holes.values().sum::<u64>() == missing as u64).then_some(holes)
}

impl Survey<'_> {
    fn place_in_time(&mut self, outcome: &Outcome, clock: &Clock) {
        let buffer = &outcome.link.buffer;
        // The first buffer is no processor's.
        if outcome.link.number == 0 && outcome.skipped == 0 {
            return;
        }
        let unseen = || Processor { whole_until_break: Some(0), ..Processor::default() };
        let processor = self.processors.entry(buffer.cpu).or_insert_with(unseen);
        if let Some((first, last)) = outcome.ticks.map(|(a, b)| (clock.nanos(a), clock.nanos(b))) {
            if buffer.follows_loss() || processor.whole_until_break != Some(self.breaks) {
                let until = if buffer.follows_loss() { last } else { first };
                self.gaps.push(Span::at(processor.last).hull(Span::at(until)));
            }
            let went_on = processor.whole_until_break == Some(self.breaks);
            *processor = Processor { last, whole_until_break: Some(self.breaks), went_on };
        }
        if outcome.skipped > 0 {
            processor.whole_until_break = None;
        }
    }

    fn check_records(&self, outcome: &Outcome) {
        let Outcome { link: Link { buffer, fault, .. }, read, skipped, falls, .. } = outcome;
        let Buffer { offset, .. } = *buffer;
        if *falls > 0 {
            self.diagnostics.report("time_backwards", *falls, offset, move |falls| {
                format!(
                    "time goes backwards at {} (first in the buffer at byte {}); events are shown in order \
                     of time, which may not be the order in which they happened",
                    counted(falls, "event"),
                    count(offset)
                )
            });
        }
        if *skipped == 0 || matches!(fault, Some(ChainFault::Cut)) {
            return;
        }
        if buffer.expands_too_far() {
            self.diagnostics.report("expansion_limit", 1, offset, move |buffers| {
                format!(
                    "{} would expand by more than the limit of {MAX_EXPANSION} times (first at byte {}); \
                     what lies past the limit was skipped",
                    counted(buffers, "compressed buffer"),
                    count(offset)
                )
            });
        }
        let within = if buffer.is_compressed() { 0 } else { BUFFER_HEADER_LEN + read };
        self.skipped(offset + within as u64, *skipped as u64);
    }

    /// `missing` is how many buffers the header counts beyond those found.
    fn check_link(&mut self, link: &Link, missing: Option<usize>) {
        let Buffer { offset, .. } = link.buffer;
        if link.is_repeat {
            self.diagnostics.report("repeated_buffer", 1, offset, move |buffers| {
                format!(
                    "the file is damaged: it holds {} a second time (first at byte {}); each was read once",
                    counted(buffers, "buffer"),
                    count(offset)
                )
            });
        }
        match link.fault.clone() {
            None => {}
            Some(ChainFault::Zeros(_)) if missing.is_none_or(|missing| missing == 0) => {}
            Some(ChainFault::Skipped(Range { start, end }) | ChainFault::Zeros(Range { start, end })) => {
                self.breaks += 1;
                self.skipped(start, end - start);
            }
            Some(ChainFault::Cut) => self.cut_short(link.buffer.end(), "in the middle of a buffer".to_owned()),
            Some(ChainFault::WrongSize) => self.diagnostics.report("wrong_buffer_size", 1, offset, move |n| {
                format!(
                    "the file is damaged: the size of {} is wrong (first at byte {}); each was read up to \
                     the next buffer",
                    counted(n, "buffer"),
                    count(offset)
                )
            }),
        }
    }

    fn check_header(&mut self, header: &LogHeader) {
        if !header.closed {
            self.breaks += 1;
            self.diagnostics.report("never_closed", 1, 0, |_| {
                "the recording was never closed, so its last events may be missing".to_owned()
            });
        }
        if header.frequency.is_none() {
            self.diagnostics.report("clock_unknown", 1, 0, |_| {
                "the file's header gives no usable clock rate; times assume 10 MHz and may be wrong"
                    .to_owned()
            });
        }
        let losses =
            [("lost_events", "event", header.events_lost), ("lost_buffers", "buffer", header.buffers_lost)];
        for (kind, noun, lost) in losses.into_iter().filter(|&(_, _, lost)| lost > 0) {
            self.diagnostics.report(kind, lost.into(), 0, move |lost| {
                format!(
                    "Windows dropped {} while recording, so counts and durations may be off; more or larger \
                     buffers prevent that",
                    counted(lost, noun)
                )
            });
        }
    }

    fn skipped(&self, start: u64, len: u64) {
        self.diagnostics.report("damaged_bytes", len, start, move |len| {
            format!(
                "the file is damaged: {} skipped, first at byte {}; the events there are missing",
                bytes(len),
                count(start)
            )
        });
    }

    fn missing_before(&mut self, &Buffer { offset, .. }: &Buffer, lost: u64) {
        self.breaks += 1;
        self.diagnostics.report("missing_buffers", lost, offset, move |lost| {
            format!(
                "the file is damaged: it lacks {}, first before byte {}; the events there are missing",
                counted(lost, "buffer"),
                count(offset)
            )
        });
    }

    fn cut_short(&mut self, at: u64, how: String) {
        self.breaks += 1;
        self.diagnostics.report("cut_short", 1, at, move |_| {
            format!("the file is cut short: it ends {how}, at byte {}; later events are missing", count(at))
        });
    }
}
