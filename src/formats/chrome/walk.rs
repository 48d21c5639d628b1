//! Goes through the document in order, knowing at each byte what it is inside of. After damage it
//! goes on at the next object that is surely an event.

use std::io;
use std::ops::Range;

use super::batch::Batch;
use super::entry::Entry;
use super::envelope::{self, Envelope};
use super::json::{Fault, Scanner};
use super::position::Position;
use super::repair::MAX_REPAIRED_LEN;
use super::sink::{Sink, Skipped};
use super::window::{Attempt, MAX_EVENT_LEN, Window};
use crate::import::{self, Input, LoadError};

/// How many times over the file may be read in vain before the search for an event stops looking
/// inside what failed to parse. This keeps its cost linear.
const MAX_REREADS: u64 = 8;
const LEAST_REREAD: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Container {
    Envelope,
    Array,
}

pub(super) struct Walk<'a> {
    window: Window<'a>,
    at: u64,
    /// Outermost first. Events are also read outside of any, one per line.
    open: Vec<Container>,
    batch: Batch,
    sink: Sink,
    envelope: Envelope,
    /// Whether the outermost array or object of this document has been closed.
    is_closed: bool,
    earlier_documents: Vec<(Sink, Envelope)>,
    read_in_vain: u64,
    /// How far lines have been counted.
    counted: Position,
}

impl<'a> Walk<'a> {
    pub(super) fn new(input: &'a Input) -> Self {
        Self {
            window: Window::new(input),
            at: 0,
            open: Vec::new(),
            batch: Batch::default(),
            sink: Sink::default(),
            envelope: Envelope::default(),
            is_closed: false,
            earlier_documents: Vec::new(),
            read_in_vain: 0,
            counted: Position::default(),
        }
    }

    /// Reads all that starts before `offset`.
    pub(super) fn advance_to(&mut self, offset: u64) -> Result<(), LoadError> {
        while self.at < offset {
            match self.step()? {
                (Ok(()), end) => self.at = end,
                (Err(fault), stop) => self.recover(fault, stop)?,
            }
        }
        Ok(self.sink.take(&mut self.batch)?)
    }

    /// Takes a run of entries that was read ahead, if it is what would be read next.
    pub(super) fn offer(&mut self, run: Range<u64>, batch: &mut Batch) -> Result<(), LoadError> {
        if self.at == run.start && !self.is_in_envelope() {
            self.at = run.end;
            self.sink.take(batch)?;
        }
        Ok(())
    }

    /// An array alone may be left open: the format allows that, for writers that only append.
    pub(super) fn finish(mut self) -> Vec<(Sink, Envelope)> {
        if self.open.contains(&Container::Envelope) {
            self.sink.skip(Skipped { start: self.at, len: 0, fault: Fault::Cut, position: None });
        }
        self.earlier_documents.push((self.sink, self.envelope));
        self.earlier_documents
    }

    /// Enters an array or an envelope, which begins a new document if this one is over or has an envelope.
    fn enter(&mut self, container: Container) -> Result<(), LoadError> {
        let is_new = match container {
            Container::Array => self.is_closed && self.open.is_empty(),
            Container::Envelope => self.is_closed || self.envelope.has_events,
        };
        if is_new {
            self.sink.take(&mut self.batch)?;
            self.is_closed = false;
        }
        if is_new && !self.sink.is_empty() {
            if self.open.contains(&Container::Envelope) {
                self.sink.skip(Skipped { start: self.at, len: 0, fault: Fault::Cut, position: None });
                self.open.clear();
            }
            let next = self.sink.next();
            self.earlier_documents
                .push((std::mem::replace(&mut self.sink, next), std::mem::take(&mut self.envelope)));
            import::check_part_count(self.earlier_documents.len())?;
        }
        self.open.push(container);
        Ok(())
    }

    fn is_in_envelope(&self) -> bool {
        self.open.last() == Some(&Container::Envelope)
    }

    /// Reads the separators before an item, or else one item.
    fn step(&mut self) -> Result<Attempt<()>, LoadError> {
        let first = match self.window.attempt(self.at, |scanner| scanner.peek_item())? {
            (Ok(first), start) if start == self.at => first,
            (Ok(_), start) => return Ok((Ok(()), start)),
            (Err(Fault::Cut), end) if end == self.window.input.len() => return Ok((Ok(()), end)),
            (Err(fault), stop) => return Ok((Err(fault), stop)),
        };
        match (self.open.last(), first) {
            (Some(Container::Envelope), b'"') => return Ok(self.member()?),
            (None | Some(Container::Array), b'{') => return self.object(),
            (None | Some(Container::Array), b'[') => self.enter(Container::Array)?,
            (Some(Container::Array), b']') | (Some(Container::Envelope), b'}') => {
                self.open.pop();
                self.is_closed |= self.open.is_empty();
            }
            _ => return Ok((Err(Fault::Malformed), self.at)),
        }
        Ok((Ok(()), self.at + 1))
    }

    fn object(&mut self) -> Result<Attempt<()>, LoadError> {
        let attempt = self
            .window
            .attempt(self.at, |scanner| Entry::parse(scanner).map(|entry| self.batch.add(&entry, self.at)))?;
        if matches!(attempt.0, Err(Fault::Malformed | Fault::Cut)) && self.can_afford_rereading() {
            let repair = |scanner: &mut Scanner<'_>| {
                Entry::repair(scanner).map(|entry| self.batch.add(&entry, self.at))
            };
            match self.window.attempt(self.at, repair)? {
                (Ok(()), end) => return Ok((Ok(()), end)),
                (Err(_), stop) => self.read_in_vain += (stop - self.at).max(MAX_REPAIRED_LEN as u64),
            }
        }
        // The members before `traceEvents` are not held to an event's limits.
        let passes_limits = matches!(attempt.0, Err(Fault::TooLarge | Fault::TooDeep));
        let comes_first = self.open.is_empty()
            && (self.is_closed || (self.sink.is_empty() && self.batch.events.is_empty()));
        if attempt.0 == Err(Fault::Envelope) || (passes_limits && comes_first) {
            self.enter(Container::Envelope)?;
            return Ok((Ok(()), self.at + 1));
        }
        Ok(attempt)
    }

    fn member(&mut self) -> io::Result<Attempt<()>> {
        let (head, start) =
            self.window.attempt(self.at, |scanner| Ok((scanner.key()?.to_vec(), scanner.peek()?)))?;
        let key = match head {
            Ok((key, b'[')) if key == b"traceEvents" => {
                self.envelope.has_events = true;
                self.open.push(Container::Array);
                return Ok((Ok(()), start + 1));
            }
            Ok((key, _)) => key,
            Err(fault) => return Ok((Err(fault), start)),
        };
        let (items, end) = envelope::skip_value(&mut self.window, start)?;
        if let Ok(items) = items {
            self.envelope.note(&key, start..end, items, self.window.input)?;
        } else if items == Err(Fault::Cut) && key == b"systemTraceEvents" {
            self.envelope.system_trace = Some(start..self.window.input.len());
        }
        Ok((items.map(drop), end))
    }

    /// The item at `self.at` failed at `stop`.
    fn recover(&mut self, fault: Fault, stop: u64) -> Result<(), LoadError> {
        let start = self.at;
        let mut from = self.retry_from(start, fault, stop);
        let next = loop {
            let Some(candidate) = self.window.find(b'{', from)? else { break None };
            let is_event = |scanner: &mut Scanner<'_>| Ok(Entry::parse(scanner)?.is_surely_an_event());
            from = match self.window.attempt(candidate, is_event)? {
                (Ok(true) | Err(Fault::Envelope), _) => break Some(candidate),
                (Ok(_), end) => end,
                (Err(fault), stop) => self.retry_from(candidate, fault, stop),
            };
        };
        match next {
            Some(_) if self.is_in_envelope() => self.open.push(Container::Array),
            Some(_) => {}
            // Whatever closed them was skipped too.
            None => self.open.clear(),
        }
        self.at = next.unwrap_or(self.window.input.len());
        let fault = if fault == Fault::Cut && next.is_some() { Fault::Malformed } else { fault };
        self.sink.take(&mut self.batch)?;
        let mut position = None;
        if fault == Fault::Malformed && !self.sink.has_skipped(fault) {
            self.counted = self.counted.advanced(start, self.window.input)?;
            position = Some(self.counted.advanced(stop.min(self.at), self.window.input)?);
        }
        self.sink.skip(Skipped { start, len: self.at - start, fault, position });
        Ok(())
    }

    /// An event that lost its end seems to hold the events after it, so the search looks inside.
    fn retry_from(&mut self, start: u64, fault: Fault, stop: u64) -> u64 {
        let file_len = self.window.input.len();
        let reached = match fault {
            Fault::Cut => file_len,
            Fault::TooLarge => stop.max(start + MAX_EVENT_LEN as u64),
            _ => stop,
        };
        self.read_in_vain += reached - start;
        if self.can_afford_rereading() { start + 1 } else { reached.max(start + 1) }
    }

    fn can_afford_rereading(&self) -> bool {
        self.read_in_vain <= MAX_REREADS * self.window.input.len().max(LEAST_REREAD)
    }
}
