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
    let missing = header.expected_buffers().map(|expected| expected.saturating_sub(outcomes.len()));
    for outcome in outcomes {
        survey.place_in_time(outcome, clock);
        survey.check_records(outcome);
        survey.check_link(&outcome.link, missing);
    }
    survey.check_header(header);
    let is_unexplained = survey.breaks == 0 && outcomes.iter().all(|outcome| outcome.skipped == 0);
    if let (true, Some(missing @ 1..), Some(last)) = (is_unexplained, missing, outcomes.last()) {
        survey.cut_short(last.link.buffer.end(), format!("{} early", counted(missing as u64, "buffer")));
    }
    let unfinished = survey.processors.values().filter(|it| it.whole_until_break != Some(survey.breaks));
    survey.gaps.extend(unfinished.map(|processor| Span::new(processor.last, end)));
    survey.gaps.into_iter().collect::<SpanSet>().spans().to_vec()
}

impl Survey<'_> {
    fn place_in_time(&mut self, outcome: &Outcome, clock: &Clock) {
        let buffer = &outcome.link.buffer;
        // The first buffer is no processor's.
        if outcome.link.number == 0 && outcome.skipped == 0 {
            return;
        }
        let unseen = || Processor { last: 0, whole_until_break: Some(0) };
        let processor = self.processors.entry(buffer.cpu).or_insert_with(unseen);
        if let Some((first, last)) = outcome.ticks.map(|(a, b)| (clock.nanos(a), clock.nanos(b))) {
            if buffer.follows_loss() || processor.whole_until_break != Some(self.breaks) {
                let until = if buffer.follows_loss() { last } else { first };
                self.gaps.push(Span::at(processor.last).hull(Span::at(until)));
            }
            *processor = Processor { last, whole_until_break: Some(self.breaks) };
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

    fn cut_short(&mut self, at: u64, how: String) {
        self.breaks += 1;
        self.diagnostics.report("cut_short", 1, at, move |_| {
            format!("the file is cut short: it ends {how}, at byte {}; later events are missing", count(at))
        });
    }
}
