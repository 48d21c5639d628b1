//! Goes through the document in order, knowing at each byte what it is inside of. After damage it
//! goes on at the next object that is surely an event.

use std::io;
use std::ops::Range;

use super::batch::Batch;
use super::entry::Entry;
use super::envelope::{self, Envelope};
use super::json::{Fault, Scanner};
use super::sink::{Sink, Skipped};
use super::window::{Attempt, MAX_EVENT_LEN, Window};
use crate::formats::{Input, LoadError};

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
    /// Outermost first. Events are also read outside of any, one a line.
    open: Vec<Container>,
    batch: Batch,
    sink: Sink,
    envelope: Envelope,
    read_in_vain: u64,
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
            read_in_vain: 0,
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
    pub(super) fn finish(mut self) -> (Sink, Envelope) {
        if self.open.contains(&Container::Envelope) {
            self.sink.skip(Skipped { start: self.at, len: 0, fault: Fault::Cut });
        }
        (self.sink, self.envelope)
    }

    fn is_in_envelope(&self) -> bool {
        self.open.last() == Some(&Container::Envelope)
    }

    /// Reads the separators before an item, or else one item.
    fn step(&mut self) -> io::Result<Attempt<()>> {
        let first = match self.window.attempt(self.at, |scanner| scanner.peek_item())? {
            (Ok(first), start) if start == self.at => first,
            (Ok(_), start) => return Ok((Ok(()), start)),
            (Err(Fault::Cut), end) if end == self.window.input.len() => return Ok((Ok(()), end)),
            (Err(fault), stop) => return Ok((Err(fault), stop)),
        };
        match (self.open.last(), first) {
            (Some(Container::Envelope), b'"') => return self.member(),
            (None | Some(Container::Array), b'{') => return self.object(),
            (None | Some(Container::Array), b'[') => self.open.push(Container::Array),
            (Some(Container::Array), b']') | (Some(Container::Envelope), b'}') => _ = self.open.pop(),
            _ => return Ok((Err(Fault::Malformed), self.at)),
        }
        Ok((Ok(()), self.at + 1))
    }

    fn object(&mut self) -> io::Result<Attempt<()>> {
        let attempt = self
            .window
            .attempt(self.at, |scanner| Entry::parse(scanner).map(|entry| self.batch.add(&entry, self.at)))?;
        // The members before `traceEvents` are not held to an event's limits.
        let passes_limits = matches!(attempt.0, Err(Fault::TooLarge | Fault::TooDeep));
        let comes_first = self.open.is_empty() && self.sink.is_empty() && self.batch.events.is_empty();
        if attempt.0 == Err(Fault::Envelope) || (passes_limits && comes_first) {
            self.open.push(Container::Envelope);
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
        self.sink.skip(Skipped { start, len: self.at - start, fault });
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
        let can_afford = self.read_in_vain <= MAX_REREADS * file_len.max(LEAST_REREAD);
        if can_afford { start + 1 } else { reached.max(start + 1) }
    }
}
