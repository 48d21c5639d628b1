//! Takes batches and damage in file order, and makes the trace's columns and warnings of them.

use super::batch::{Batch, Flaw, Locator, Tally};
use super::entry::Entry;
use super::json::{Fault, MAX_DEPTH};
use super::position::Position;
use super::tables::IdTables;
use super::ties::Rewinds;
use super::window::MAX_EVENT_LEN;
use crate::formats::trace_event::Phase;
use crate::import::{Row, Sorter, Stream, TooManyEvents};
use crate::support::units::{self, counted};
use crate::trace::{Diagnostics, Nanos, Span, Tables, WarningKind};

const ROWS_PER_BATCH: usize = 32_768;

/// Bytes in which no event could be read.
pub(super) struct Skipped {
    pub(super) start: u64,
    pub(super) len: u64,
    pub(super) fault: Fault,
    /// Of the first byte that is not JSON.
    pub(super) position: Option<Position>,
}

#[derive(Default)]
pub(super) struct Sink {
    /// Its number in the file.
    document: u32,
    tables: IdTables,
    sorter: Sorter,
    rows: Vec<Row>,
    /// They go to the start of the trace, once that is known.
    timeless: Vec<Row>,
    entries: u64,
    /// Whether any event has a call stack.
    pub(super) has_stacks: bool,
    /// The first of each fault, with the length of them all, and their number.
    skipped: Vec<(Skipped, u64)>,
    span: Option<Span>,
    /// The most that an event lies before one that the file has ahead of it.
    disorder: Nanos,
    /// What was lost between two events of the file most likely happened between them too.
    stream: Stream,
    rewinds: Rewinds,
}

impl Sink {
    /// For the document after this one's.
    pub(super) fn next(&self) -> Self {
        Self { document: self.document + 1, ..Self::default() }
    }

    /// Empties the batch.
    pub(super) fn take(&mut self, batch: &mut Batch) -> Result<(), TooManyEvents> {
        self.entries += batch.events.len() as u64 + batch.metadata_entries;
        self.has_stacks |= batch.has_stacks;
        for found in &batch.events {
            let tables = &mut self.tables;
            let kind = batch.kinds.id(found.kind, self.document, |raw| tables.kind(raw));
            let writer = batch
                .writers
                .id(found.writer, self.document, |[pid, tid]| tables.writer(&pid.os_id(), &tid.os_id()));
            let row = Row { time: found.time.unwrap_or(0), kind, writer, locator: found.locator.0 };
            if matches!(self.tables.phases[kind.index()], Phase::Begin | Phase::End) {
                self.rewinds.note(writer, row.time, found.locator);
            }
            if found.time.is_some() { self.push(row) } else { self.timeless.push(row) }
        }
        batch.metadata.drain(..).for_each(|metadata| self.tables.apply(metadata));
        batch.flaws.iter().for_each(|tally| report_flaw(tally, &self.tables.importer.diagnostics));
        for &since in &batch.overflows {
            self.tables.importer.gaps.add(since, None);
            report_overflow(&self.tables.importer.diagnostics);
        }
        batch.clear();
        if self.rows.len() >= ROWS_PER_BATCH {
            self.sorter.append(&mut self.rows)?;
            self.rows.clear();
        }
        Ok(())
    }

    /// One of the envelope's `samples`. Their order says nothing of where events were lost.
    pub(super) fn add_sample(&mut self, entry: &Entry<'_>, time: Nanos, offset: u64) {
        let (kind, writer) = self.tables.sample(entry);
        self.rows.push(Row { time, kind, writer, locator: Locator::new(offset, Some(0)).0 });
        self.has_stacks = true;
    }

    pub(super) fn skip_sample(&mut self, offset: u64) {
        self.tables.importer.diagnostics.report(WarningKind::SamplesNotRead, 1, offset, |items| {
            format!("no \"ts\" or no \"sf\" in {} of \"samples\", left out", counted(items, "item"))
        });
    }

    pub(super) fn skip(&mut self, skipped: Skipped) {
        self.stream.lose();
        match self.skipped.iter_mut().find(|(first, _)| first.fault == skipped.fault) {
            Some((first, places)) => (first.len, *places) = (first.len + skipped.len, *places + 1),
            None => self.skipped.push((skipped, 1)),
        }
    }

    pub(super) fn has_skipped(&self, fault: Fault) -> bool {
        self.skipped.iter().any(|(first, _)| first.fault == fault)
    }

    /// There was no event and no metadata.
    pub(super) fn is_empty(&self) -> bool {
        self.entries == 0
    }

    pub(super) fn has_faults(&self) -> bool {
        !self.skipped.is_empty() || !self.tables.importer.diagnostics.warnings().is_empty()
    }

    /// The first damage, as the reason why nothing could be read.
    pub(super) fn damage(&self) -> Option<String> {
        let (skipped, places) = self.skipped.first()?;
        Some(format!("no trace event could be read: {}", describe(skipped, *places).1))
    }

    /// Also gives the phase of each kind, by key.
    pub(super) fn finish(mut self) -> Result<(Tables, Vec<Phase>), TooManyEvents> {
        self.sorter.append(&mut self.rows)?;
        self.timeless.iter_mut().for_each(|row| row.time = self.span.unwrap_or_default().start);
        self.sorter.append(&mut self.timeless)?;
        self.tables.importer.gaps.close(&self.stream);
        // What was lost may be as far out of order as what was read.
        self.tables.importer.gaps.widen(self.disorder);
        for (skipped, places) in &self.skipped {
            let (kind, message) = describe(skipped, *places);
            self.tables.importer.diagnostics.report(kind, *places, skipped.start, move |_| message.clone());
        }
        let IdTables { mut importer, phases, writers, .. } = self.tables;
        let mut events = self.sorter.finish();
        self.rewinds.reorder_ties(&mut events, &phases);
        importer.has_no_kernel_ids = true;
        Ok((importer.finish(events, writers.values()), phases))
    }

    #[inline]
    fn push(&mut self, row: Row) {
        self.tables.importer.gaps.arrive(&mut self.stream, row.time);
        let span = self.span.map_or(Span::at(row.time), |span| span.hull(Span::at(row.time)));
        (self.span, self.disorder) = (Some(span), self.disorder.max(span.end.saturating_sub(row.time)));
        self.rows.push(row);
    }
}

/// The kind of warning, and its message.
fn describe(&Skipped { start, len, fault, position }: &Skipped, places: u64) -> (WarningKind, String) {
    let (kind, cause) = match fault {
        Fault::Cut if len == 0 => {
            let message =
                format!("the file is cut short at byte {}; later events may be missing", units::count(start));
            return (WarningKind::CutShort, message);
        }
        Fault::Cut => (WarningKind::CutShort, "the file is cut short".to_owned()),
        Fault::Malformed | Fault::Envelope => (WarningKind::JsonDamaged, "the JSON is damaged".to_owned()),
        Fault::TooDeep => {
            (WarningKind::JsonTooDeep, format!("values nest deeper than the limit of {MAX_DEPTH}"))
        }
        Fault::TooLarge => {
            let limit = units::bytes(MAX_EVENT_LEN as u64);
            (WarningKind::EventTooLarge, format!("an event is larger than the limit of {limit}"))
        }
    };
    let (len, start) = (units::bytes(len), units::count(start));
    let place =
        if places == 1 { String::new() } else { format!("in {}, the first ", counted(places, "place")) };
    let position = position.map(|position| format!(" ({position})")).unwrap_or_default();
    (kind, format!("{cause}; {len} skipped {place}at byte {start}{position}"))
}

pub(super) fn report_overflow(diagnostics: &Diagnostics) {
    diagnostics.report(WarningKind::BufferOverrun, 1, 0, |_| {
        "the recorder's buffer overflowed, so events are missing; a larger buffer would keep them".to_owned()
    });
}

fn report_flaw(&Tally { flaw, count, first_offset }: &Tally, diagnostics: &Diagnostics) {
    let (kind, lack, noun, outcome) = match flaw {
        Flaw::NoPhase => (WarningKind::NotAnEvent, "no \"ph\"", "object", "left out"),
        Flaw::UnknownPhase => (WarningKind::UnknownPhase, "an unknown \"ph\"", "event", "shown as instants"),
        Flaw::NoTime => (
            WarningKind::NoTime,
            "no \"ts\" that is microseconds within the limit of 292 years",
            "event",
            "shown as instants at the start of the trace",
        ),
        Flaw::Repaired => {
            (WarningKind::JsonRepaired, "a name or argument that is not JSON", "event", "shown as written")
        }
        Flaw::NoDuration => {
            (WarningKind::NoDuration, "no usable \"dur\"", "complete event", "shown as running to the end")
        }
    };
    diagnostics.report(kind, count, first_offset, move |count| {
        format!(
            "{lack} in {} (first at byte {}), {outcome}",
            counted(count, noun),
            units::count(first_offset)
        )
    });
}
