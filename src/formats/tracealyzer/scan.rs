//! Lists the events of a stream or a ring buffer. Each core numbers its own, so a gap is a loss, and
//! after damage a run of numbers shows where events begin again.

use std::ops::Range;

use super::clock::Reading;
use super::events::{Event, Events};
use super::header::{self, Header, Preamble, VERSIONS};
use super::port::{self, Port};
use crate::import::rtos::{Key, MAX_CORES, RtosImporter};
use crate::import::{Imported, LoadError};
use crate::support::progress::{Cancelled, Progress};
use crate::trace::WarningKind;

const BYTES_PER_STEP: usize = 1 << 20;
/// How many events in sequence show that they are events.
const RUN_AFTER_DAMAGE: usize = 3;
/// The address that stands for the code which runs before any task.
const STARTUP: u64 = 2;

pub(super) struct Scanner {
    pub(super) rtos: RtosImporter,
    pub(super) header: Header,
    port: Port,
    /// Set while one core's ring is read, whatever its events say.
    pub(super) only_core: Option<u8>,
    /// By core.
    pub(super) readings: [Option<Reading>; MAX_CORES],
    sequences: [Option<u16>; MAX_CORES],
}

impl Scanner {
    pub(super) fn new(preamble: &Preamble<'_>) -> Self {
        let (header, (rtos, only_core, readings, sequences)) = (preamble.header, Default::default());
        let mut scanner =
            Self { rtos, header, port: Port::of_stream(header.port), only_core, readings, sequences };
        scanner.restart(preamble);
        scanner.rtos.names.add(Key::address(STARTUP), "(startup)");
        scanner
    }

    /// The recorder was stopped and started, on the same clock.
    pub(super) fn restart(&mut self, preamble: &Preamble<'_>) {
        preamble.names.iter().for_each(|(address, name)| self.rtos.names.add(Key::address(*address), name));
        self.sequences = Default::default();
        self.rtos.interrupt(None);
    }

    /// Reads up to the end of `range` or to another header, and returns where that is. `bytes` lie at
    /// `offset` in the file.
    pub(super) fn scan(
        &mut self,
        bytes: &[u8],
        range: Range<usize>,
        offset: usize,
        progress: &Progress,
    ) -> Result<usize, Cancelled> {
        let (bytes, mut at, mut reported) = (&bytes[..range.end], range.start, range.start);
        while at < bytes.len() && !header::is_stream(&bytes[at..]) {
            if at - reported >= BYTES_PER_STEP {
                progress.advance((at - std::mem::replace(&mut reported, at)) as u64)?;
            }
            let Ok(mut event) = Event::read(&bytes[at..], self.header) else {
                self.rtos.report_cut(offset + at);
                return Ok(bytes.len());
            };
            event.core = self.only_core.unwrap_or(event.core);
            let core = usize::from(event.core);
            let missed =
                self.sequences[core].map(|last| self.header.steps(last, event.sequence).wrapping_sub(1));
            let is_likely =
                missed == Some(0) || self.are_known(&bytes[at..]) || self.starts_run(&bytes[at..], 2);
            if !is_likely || event.core >= self.header.cores {
                let goes_on = |&at: &usize| {
                    header::is_stream(&bytes[at..]) || self.starts_run(&bytes[at..], RUN_AFTER_DAMAGE)
                };
                let next = (at + 1..bytes.len()).find(goes_on).unwrap_or(bytes.len());
                self.rtos.report_skipped(next - at, offset + at);
                self.rtos.interrupt(None);
                (self.sequences, at) = (Default::default(), next);
                continue;
            }
            if let Some(missed @ 1..) = missed {
                self.rtos.report_lost(missed.into(), offset + at);
                self.rtos.interrupt(Some(event.core));
            }
            self.add(&event, at);
            at += event.len();
        }
        Ok(at)
    }

    fn add(&mut self, event: &Event<'_>, at: usize) {
        let (core, timer) = (usize::from(event.core), self.header.timer);
        let reading = match self.readings[core] {
            Some(last) => timer.next(last, event.timestamp),
            None => match self.readings.iter().flatten().max_by_key(|reading| reading.ticks) {
                Some(&other) => timer.near(other, event.timestamp),
                None => timer.first(event.timestamp),
            },
        };
        (self.readings[core], self.sequences[core]) = (Some(reading), Some(event.sequence));
        let kind = self.port.kind(event.id, &mut self.rtos.importer);
        self.rtos.push(event.core, reading.ticks, kind, at as u64);
    }

    /// Whether the port has the event here and the next. A full buffer can lose events between any two.
    fn are_known(&self, bytes: &[u8]) -> bool {
        let Ok(event) = Event::read(bytes, self.header) else { return false };
        let rest = &bytes[event.len()..];
        let is_unknown = |next: Event<'_>| !self.port.knows(next.id) && !header::is_stream(rest);
        self.port.knows(event.id) && !Event::read(rest, self.header).is_ok_and(is_unknown)
    }

    /// Whether that many events follow one another here in sequence.
    fn starts_run(&self, mut bytes: &[u8], len: usize) -> bool {
        let mut last: Option<Event<'_>> = None;
        (0..len).all(|_| {
            let Ok(event) = Event::read(bytes, self.header) else { return false };
            bytes = &bytes[event.len()..];
            let follows = last.replace(event).is_none_or(|last| match last.core == event.core {
                true => self.header.steps(last.sequence, event.sequence) == 1,
                false => self.port.knows(event.id),
            });
            follows && event.id != 0 && event.core < self.header.cores
        })
    }

    pub(super) fn finish(self, bytes: Vec<u8>, progress: &Progress) -> Result<Imported, LoadError> {
        let Self { mut rtos, header, port, .. } = self;
        let Header { version, port: number, timer, .. } = header;
        let diagnostics = &rtos.importer.diagnostics;
        if version > *VERSIONS.end() {
            diagnostics.report(WarningKind::UnknownVersion, 1, 0, move |_| {
                format!("format version {version} is newer than {}, and is read as that", VERSIONS.end())
            });
        }
        if port.name.is_none() {
            diagnostics.report(WarningKind::UndecodedEvents, 1, 0, move |_| {
                format!(
                    "the kernel port {number:#06X} is not known, so events have only numbers, and no tasks"
                )
            });
        }
        if !timer.is_known() {
            diagnostics.report(WarningKind::ClockUnknown, 1, 0, move |_| {
                format!(
                    "a timer of type {} and period {} is not known; times may be wrong",
                    timer.kind, timer.period
                )
            });
        }
        rtos.frequency = timer.frequency;
        rtos.process_name = Some(port.name.unwrap_or("firmware").to_owned());
        rtos.add_fact("format version", version.to_string());
        let records_blocking = number == port::FREERTOS;
        rtos.finish(Events { bytes, header, classes: port.classes, records_blocking }, progress)
    }
}

impl Header {
    /// From one sequence number to another. With several cores, the core takes their top four bits.
    fn steps(self, from: u16, to: u16) -> u16 {
        let mask = if self.cores > 1 { 0xfff } else { 0xffff };
        // A number that comes again has gone all the way round.
        (to.wrapping_sub(from).wrapping_sub(1) & mask).wrapping_add(1)
    }
}
