//! Says what a file lacks: which bytes were skipped, and at which times events may be missing.

use std::collections::BTreeMap;
use std::ops::Range;

use super::buffer::{BUFFER_HEADER_LEN, Buffer, MAX_EXPANSION};
use super::chain::{ChainFault, Link};
use super::header::LogHeader;
use crate::import::{GapTracker, Stream, TickClock};
use crate::support::units::{bytes, count, counted};
use crate::trace::{Diagnostics, Nanos, WarningKind};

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

struct Processor {
    stream: Stream,
    /// It wrote two buffers with no damage between them.
    went_on: bool,
}

#[derive(Default)]
struct Survey {
    diagnostics: Diagnostics,
    /// When the file's first event is.
    start: Nanos,
    processors: BTreeMap<u16, Processor>,
    gaps: GapTracker,
}

/// Gives all that is wrong with one file's buffers, which are in file order, and adds its gaps.
pub(super) fn survey(
    outcomes: &[Outcome],
    header: &LogHeader,
    clock: &TickClock,
    gaps: &mut GapTracker,
) -> Diagnostics {
    let start =
        outcomes.iter().filter_map(|outcome| outcome.ticks).min().map_or(0, |(first, _)| clock.nanos(first));
    let mut survey = Survey { start, ..Survey::default() };
    let found = outcomes.iter().filter(|outcome| !outcome.link.is_repeat).count();
    let missing = header.expected_buffers().map(|expected| expected.saturating_sub(found));
    let is_whole = |outcome: &Outcome| {
        outcome.skipped == 0 && matches!(outcome.link.fault, None | Some(ChainFault::WrongSize))
    };
    let unexplained = missing.filter(|&missing| missing > 0 && outcomes.iter().all(is_whole));
    let holes = unexplained.and_then(|missing| holes_in_sequence(outcomes, missing));
    let mut in_time: Vec<&Outcome> = outcomes.iter().collect();
    if let Some(by_header) = header.overwritten(found) {
        // The header of a file that was never closed counts none, but the oldest numbers are gone.
        let oldest = outcomes.iter().skip(1).map(|outcome| outcome.link.buffer.sequence).min();
        let skipped =
            oldest.filter(|_| !header.closed).map_or(0, |oldest| oldest.saturating_sub(2).max(0) as u64);
        if let overwritten @ 1.. = skipped.max(by_header as u64) {
            in_time.sort_by_key(|outcome| (outcome.link.number > 0, outcome.link.buffer.sequence));
            survey.wrapped(overwritten);
        }
    }
    for outcome in in_time {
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
    let went_on = |it: &Processor| it.went_on && !survey.gaps.is_interrupted(&it.stream);
    let ended_in_damage = survey.gaps.damages() > 0 && !survey.processors.values().any(went_on);
    if ended_in_damage && survey.processors.len() < header.processors as usize {
        survey.gaps.add(Some(start), None);
    }
    survey.processors.values().for_each(|processor| survey.gaps.close(&processor.stream));
    gaps.append(survey.gaps);
    survey.diagnostics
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

impl Survey {
    fn place_in_time(&mut self, outcome: &Outcome, clock: &TickClock) {
        let buffer = &outcome.link.buffer;
        // The first buffer is no processor's.
        if outcome.link.number == 0 && outcome.skipped == 0 {
            return;
        }
        let unseen = || Processor { stream: Stream::since(self.start), went_on: false };
        let Processor { stream, went_on } = self.processors.entry(buffer.cpu).or_insert_with(unseen);
        if let Some((first, last)) = outcome.ticks {
            *went_on = !self.gaps.is_interrupted(stream);
            // The logger does not say where in the buffer it dropped events.
            if buffer.follows_loss() {
                stream.lose();
            } else {
                self.gaps.arrive(stream, clock.nanos(first));
            }
            self.gaps.arrive(stream, clock.nanos(last));
        }
        if outcome.skipped > 0 {
            stream.lose();
        }
    }

    fn check_records(&self, outcome: &Outcome) {
        let Outcome { link: Link { buffer, fault, .. }, read, skipped, falls, .. } = outcome;
        let Buffer { offset, .. } = *buffer;
        if *falls > 0 {
            self.diagnostics.report(WarningKind::TimeBackwards, *falls, offset, move |falls| {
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
            self.diagnostics.report(WarningKind::ExpansionLimit, 1, offset, move |buffers| {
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
            self.diagnostics.report(WarningKind::RepeatedBuffer, 1, offset, move |buffers| {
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
                self.gaps.damage();
                self.skipped(start, end - start);
            }
            Some(ChainFault::Cut) => self.cut_short(link.buffer.end(), "in the middle of a buffer".to_owned()),
            Some(ChainFault::WrongSize) => self.diagnostics.report(WarningKind::WrongBufferSize, 1, offset, move |n| {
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
            self.gaps.damage();
            self.diagnostics.report(WarningKind::NeverClosed, 1, 0, |_| {
                "the recording was never closed, so its last events may be missing".to_owned()
            });
        }
        if header.frequency.is_none() {
            self.diagnostics.report(WarningKind::ClockUnknown, 1, 0, |_| {
                "the file's header gives no usable clock rate; times assume 10 MHz and may be wrong"
                    .to_owned()
            });
        }
        let losses = [
            (WarningKind::LostEvents, "event", header.events_lost),
            (WarningKind::LostBuffers, "buffer", header.buffers_lost),
        ];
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
        self.diagnostics.report(WarningKind::DamagedBytes, len, start, move |len| {
            format!(
                "the file is damaged: {} skipped, first at byte {}; the events there are missing",
                bytes(len),
                count(start)
            )
        });
    }

    fn missing_before(&mut self, &Buffer { offset, .. }: &Buffer, lost: u64) {
        self.gaps.damage();
        self.diagnostics.report(WarningKind::MissingBuffers, lost, offset, move |lost| {
            format!(
                "the file is damaged: it lacks {}, first before byte {}; the events there are missing",
                counted(lost, "buffer"),
                count(offset)
            )
        });
    }

    fn wrapped(&mut self, overwritten: u64) {
        self.gaps.damage();
        self.diagnostics.report(WarningKind::CircularWrapped, overwritten, 0, |buffers| {
            format!(
                "this circular file has wrapped and overwritten {}, so its earliest events are missing; a \
                 larger file would keep them",
                counted(buffers, "buffer")
            )
        });
    }

    fn cut_short(&mut self, at: u64, how: String) {
        self.gaps.damage();
        self.diagnostics.report(WarningKind::CutShort, 1, at, move |_| {
            format!("the file is cut short: it ends {how}, at byte {}; later events are missing", count(at))
        });
    }
}
