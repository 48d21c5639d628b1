//! Takes batches and damage in file order, and makes the trace's columns and warnings of them.

use super::batch::{Batch, Flaw, Tally};
use super::json::{Fault, MAX_DEPTH};
use super::tables::Tables;
use super::window::MAX_EVENT_LEN;
use crate::formats::trace_event::Phase;
use crate::support::units::{self, counted};
use crate::trace::{Diagnostics, EventStore, Nanos, Row, Span, TooManyEvents, TraceParts};

const ROWS_A_BATCH: usize = 32_768;

/// Bytes in which no event could be read.
pub(super) struct Skipped {
    pub(super) start: u64,
    pub(super) len: u64,
    pub(super) fault: Fault,
}

#[derive(Default)]
pub(super) struct Sink {
    tables: Tables,
    store: EventStore,
    rows: Vec<Row>,
    /// They go to the start of the trace, once that is known.
    timeless: Vec<Row>,
    entries: u64,
    diagnostics: Diagnostics,
    /// The first of each fault, with the length of them all, and their number.
    skipped: Vec<(Skipped, u64)>,
    gaps: Vec<Span>,
    span: Option<Span>,
    /// The most that an event lies before one that the file has ahead of it.
    disorder: Nanos,
    /// Of the last event in file order.
    last_time: Option<Nanos>,
    is_in_gap: bool,
}

impl Sink {
    /// Empties the batch.
    pub(super) fn take(&mut self, batch: &mut Batch) -> Result<(), TooManyEvents> {
        self.entries += batch.events.len() as u64 + batch.metadata_entries;
        for found in &batch.events {
            let tables = &mut self.tables;
            let kind = batch.sorts.id(found.sort, |sort| tables.kind(sort));
            let thread = batch.writers.id(found.writer, |[pid, tid]| tables.thread(pid.os_id(), tid.os_id()));
            let row = Row { time: found.time.unwrap_or(0), kind, thread, locator: found.locator.0 };
            if found.time.is_some() { self.push(row) } else { self.timeless.push(row) }
        }
        batch.metadata.drain(..).for_each(|metadata| self.tables.apply(metadata));
        batch.flaws.iter().for_each(|tally| report_flaw(tally, &self.diagnostics));
        batch.clear();
        if self.rows.len() >= ROWS_A_BATCH {
            self.store.append(&mut self.rows)?;
            self.rows.clear();
        }
        Ok(())
    }

    pub(super) fn skip(&mut self, skipped: Skipped) {
        self.is_in_gap = true;
        match self.skipped.iter_mut().find(|(first, _)| first.fault == skipped.fault) {
            Some((first, places)) => (first.len, *places) = (first.len + skipped.len, *places + 1),
            None => self.skipped.push((skipped, 1)),
        }
    }

    /// There was no event and no metadata.
    pub(super) fn is_empty(&self) -> bool {
        self.entries == 0
    }

    pub(super) fn has_faults(&self) -> bool {
        !self.skipped.is_empty() || !self.diagnostics.warnings().is_empty()
    }

    /// The first damage, as the reason why nothing could be read.
    pub(super) fn damage(&self) -> Option<String> {
        let (skipped, places) = self.skipped.first()?;
        Some(format!("no trace event could be read: {}", describe(skipped, *places).1))
    }

    /// Also gives the phase of each kind.
    pub(super) fn finish(mut self) -> Result<(TraceParts, Vec<Phase>), TooManyEvents> {
        self.store.append(&mut self.rows)?;
        self.timeless.iter_mut().for_each(|row| row.time = self.span.unwrap_or_default().start);
        self.store.append(&mut self.timeless)?;
        self.gaps.extend(self.last_time.filter(|_| self.is_in_gap).map(Span::at));
        // What was lost may be as far out of order as what was read.
        let Span { start, end } = self.span.unwrap_or_default();
        for gap in &mut self.gaps {
            gap.start = gap.start.saturating_sub(self.disorder).max(start);
            gap.end = gap.end.saturating_add(self.disorder).min(end);
        }
        for (skipped, places) in &self.skipped {
            let (kind, message) = describe(skipped, *places);
            self.diagnostics.report(kind, *places, skipped.start, move |_| message.clone());
        }
        let Self { tables: Tables { catalog, phases, .. }, store, diagnostics, gaps, .. } = self;
        let events = store.finish();
        Ok((
            TraceParts { format: "chrome", events, catalog, diagnostics, gaps, ..TraceParts::default() },
            phases,
        ))
    }

    /// What was lost between two events of the file most likely happened between them too.
    #[inline]
    fn push(&mut self, row: Row) {
        if std::mem::take(&mut self.is_in_gap) {
            self.gaps.push(Span::at(row.time).hull(Span::at(self.last_time.unwrap_or(row.time))));
        }
        let span = self.span.map_or(Span::at(row.time), |span| span.hull(Span::at(row.time)));
        (self.span, self.disorder) = (Some(span), self.disorder.max(span.end.saturating_sub(row.time)));
        self.last_time = Some(row.time);
        self.rows.push(row);
    }
}

/// The kind of warning, and its message.
fn describe(&Skipped { start, len, fault }: &Skipped, places: u64) -> (&'static str, String) {
    let (kind, cause) = match fault {
        Fault::Cut if len == 0 => {
            let message =
                format!("the file is cut short at byte {}; later events may be missing", units::count(start));
            return ("cut_short", message);
        }
        Fault::Cut => ("cut_short", "the file is cut short".to_owned()),
        Fault::Malformed | Fault::Envelope => ("json_damaged", "the JSON is damaged".to_owned()),
        Fault::TooDeep => ("json_too_deep", format!("values nest deeper than the limit of {MAX_DEPTH}")),
        Fault::TooLarge => {
            let limit = units::bytes(MAX_EVENT_LEN as u64);
            ("event_too_large", format!("an event is larger than the limit of {limit}"))
        }
    };
    let (len, start) = (units::bytes(len), units::count(start));
    let place =
        if places == 1 { String::new() } else { format!("in {}, the first ", counted(places, "place")) };
    (kind, format!("{cause}; {len} skipped {place}at byte {start}"))
}

fn report_flaw(&Tally { flaw, count, first_offset }: &Tally, diagnostics: &Diagnostics) {
    let (kind, lack, noun, outcome) = match flaw {
        Flaw::NoPhase => ("not_an_event", "no \"ph\"", "object", "left out"),
        Flaw::UnknownPhase => ("unknown_phase", "an unknown \"ph\"", "event", "shown as instants"),
        Flaw::NoTime => (
            "no_time",
            "no \"ts\" that is microseconds within the limit of 292 years",
            "event",
            "shown as instants at the start of the trace",
        ),
        Flaw::NoDuration => {
            ("no_duration", "no usable \"dur\"", "complete event", "shown as running to the end")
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
