//! Reads one stream file from start to end, a window at a time, so that no packet is held whole.
//!
//! Events have no length field, so a fault costs the rest of its packet. Where the next packet is not
//! at the place that the last one promised, a search for the magic number finds it.

use std::io;
use std::ops::Range;

use super::cursor::{Cursor, Fault, MAX_EVENT_LEN};
use super::damage::{Damage, Findings, Packet};
use super::machine::Machine;
use super::model::Special;
use super::schema::{PACKET_MAGIC, Schema, StreamSchema};
use super::thread_hint::ThreadHint;
use crate::import::{Row, TraceFile, first_doubtful};
use crate::support::interner::Interner;
use crate::trace::{KindKey, Nanos, WriterId};

const WINDOW_LEN: usize = 128 << 10;
/// A clock that falls by less than one part in this many of its range has more likely been read out of order.
const TINY_FALL: Nanos = 1_000;
/// Fewer zeros than this may be an honest event.
const LEAST_ZEROS: usize = 32;

/// A stream file and its place among the others.
pub(super) struct Stream {
    pub(super) file: TraceFile,
    /// The index of its schema.
    pub(super) trace: usize,
    /// The number of its schema's first event class, counting those of all traces.
    pub(super) first_class: usize,
    /// A locator is a bit's place in all stream files laid end to end. This is that of its first.
    pub(super) first_locator: u64,
}

#[derive(Clone, Copy)]
enum State {
    /// A packet should start here.
    Header,
    /// A magic number was found here.
    Candidate,
    Events(OpenPacket),
    Search,
    Done,
}

/// Places are in bits of the file.
#[derive(Clone, Copy)]
struct OpenPacket {
    start: u64,
    content_end: u64,
    end: u64,
    class: usize,
    /// When it began and, if it tells, ended.
    times: (Nanos, Option<Nanos>),
}

/// Some bytes of the file, and the place of the first.
#[derive(Clone, Copy)]
struct Window<'a> {
    bytes: &'a [u8],
    offset: u64,
}

impl Window<'_> {
    fn end(&self) -> u64 {
        (self.offset + self.bytes.len() as u64) * 8
    }
}

/// The window ends before the next thing to be read does.
struct NeedsMore;

pub(super) struct StreamReader<'a> {
    number: usize,
    stream: &'a Stream,
    schema: &'a Schema,
    machine: Machine,
    state: State,
    /// In bits of the file.
    position: u64,
    /// The first byte after the last thing that made sense.
    understood: u64,
    /// What went wrong and at which byte, until a packet is found again.
    fault: Option<(Fault, u64)>,
    /// The id behind the latest `Fault::UnknownEvent`.
    unknown_id: Option<u64>,
    latest: Option<Nanos>,
    /// The process that the whole trace belongs to, if it does.
    pid: Option<u64>,
    /// Kinds are numbers of event classes, and writers index `hints`.
    pub(super) rows: Vec<Row>,
    pub(super) hints: Interner<ThreadHint>,
    pub(super) findings: Findings,
    /// The bits that each window took in. No event or packet header lies across two.
    pub(super) chunks: Vec<Range<u64>>,
}

impl<'a> StreamReader<'a> {
    pub(super) fn new(number: usize, stream: &'a Stream, schema: &'a Schema) -> Self {
        Self {
            number,
            stream,
            schema,
            machine: Machine::new(schema.slots),
            state: State::Header,
            position: 0,
            understood: 0,
            fault: None,
            unknown_id: None,
            latest: None,
            pid: schema.metadata.setting("vpid").and_then(|pid| pid.parse().ok()),
            rows: Vec::new(),
            hints: Interner::default(),
            findings: Findings::default(),
            chunks: Vec::new(),
        }
    }

    pub(super) fn is_done(&self) -> bool {
        matches!(self.state, State::Done)
    }

    /// Reads on by one window, and returns by how many bytes.
    pub(super) fn advance(&mut self, scratch: &mut Vec<u8>) -> u64 {
        let before = self.position;
        if let Err(error) = self.read_window(scratch) {
            self.findings.unreadable = Some((before / 8, error.to_string()));
            self.state = State::Done;
        }
        self.position.min(self.file_end()).saturating_sub(before) / 8
    }

    fn file_end(&self) -> u64 {
        self.stream.file.input.len() * 8
    }

    fn read_window(&mut self, scratch: &mut Vec<u8>) -> io::Result<()> {
        let (start, mut len) = (self.position, WINDOW_LEN);
        loop {
            let window =
                Window { bytes: self.stream.file.input.read(start / 8, len, scratch)?, offset: start / 8 };
            let read_before = (self.findings.packets.len(), self.rows.len());
            let may_grow = len < MAX_EVENT_LEN;
            while !self.is_done()
                && self.position >= start
                && self.step(window, may_grow || self.position > start).is_ok()
            {}
            if read_before != (self.findings.packets.len(), self.rows.len()) {
                self.chunks.push(start..window.end().min(self.understood * 8).max(start));
            }
            if self.position != start || self.is_done() {
                return Ok(());
            }
            len = (len * 4).min(MAX_EVENT_LEN);
        }
    }

    /// `may_wait`: a later window can hold more of what starts at the position than this one does.
    fn step(&mut self, window: Window<'_>, may_wait: bool) -> Result<(), NeedsMore> {
        match self.state {
            State::Header if self.position >= self.file_end() => self.finish(),
            State::Header | State::Candidate => match self.open_packet(window) {
                Ok(packet) => self.state = State::Events(packet),
                Err(Fault::Short) if may_wait && window.end() < self.file_end() => return Err(NeedsMore),
                Err(fault) => self.start_search(fault),
            },
            State::Events(packet) => {
                let (first_row, start) = (self.rows.len(), self.position);
                let mut outcome = self.read_events(window, packet);
                if outcome == Err(Fault::Short) && window.end() < packet.content_end.min(self.file_end()) {
                    if may_wait || self.position > start {
                        self.count_odd_times(first_row, packet);
                        return Err(NeedsMore);
                    }
                    outcome = Err(Fault::LongEvent);
                }
                self.close_packet(packet, first_row, outcome);
            }
            State::Search => return self.search(window),
            State::Done => {}
        }
        Ok(())
    }

    fn open_packet(&mut self, window: Window<'_>) -> Result<OpenPacket, Fault> {
        let (start, clock_before) = (self.position, self.machine.clock);
        let mut at = Cursor::new(window.bytes, window.offset, start, start, u64::MAX);
        let opened = self.schema.open_packet(&mut self.machine, &mut at, &mut ());
        let events = window.offset * 8 + at.position;
        let (content, total) =
            (self.machine.get(Special::ContentSize), self.machine.get(Special::PacketSize));
        let end_at = |size: Option<u64>| size.map_or(self.file_end(), |size| start.saturating_add(size));
        let (content_end, end) = (end_at(content.or(total)), end_at(total.or(content)));
        let is_possible = events <= content_end && content_end <= end && start < end;
        let class = opened
            .and_then(|class| if is_possible { Ok(class) } else { Err(Fault::WrongSize) })
            .inspect_err(|_| self.machine.clock = clock_before)?;

        let clock = self.schema.streams[class].clock;
        let began = self.machine.get(Special::Clock).map(|_| clock.nanos(self.machine.clock));
        // A packet that was never closed has no end time, or 0.
        let ended = self.machine.get(Special::EndClock).filter(|&end| end != 0);
        let times = (began.or(self.latest).unwrap_or(Nanos::MIN), ended.map(|end| clock.nanos(end)));
        self.report_skipped(start / 8, began);
        if self.schema.is_of_another_trace(&self.machine, &at) {
            self.findings.other_uuid.add(start / 8);
        }
        self.findings.packets.push(Packet::new(start / 8, class, times, &self.machine));
        (self.position, self.understood) = (events, events.div_ceil(8));
        Ok(OpenPacket { start, content_end, end, class, times })
    }

    fn read_events(&mut self, window: Window<'_>, packet: OpenPacket) -> Result<(), Fault> {
        let stream = &self.schema.streams[packet.class];
        let mut at =
            Cursor::new(window.bytes, window.offset, packet.start, self.position, packet.content_end);
        let mut of_packet = None;
        while self.position < packet.content_end {
            let clock_before = self.machine.clock;
            let class =
                self.skim_event(stream, &mut at).inspect_err(|_| self.machine.clock = clock_before)?;
            let event = &self.schema.events[class];
            let writer = match of_packet {
                _ if event.names_thread => self.intern_hint(ThreadHint::read(
                    &self.machine,
                    &at,
                    event.purpose,
                    self.number,
                    self.pid,
                )),
                Some(writer) => writer,
                None => *of_packet.insert(self.intern_hint(ThreadHint::bare(
                    &self.machine,
                    self.number,
                    self.pid,
                ))),
            };
            self.rows.push(Row {
                time: stream.clock.nanos(self.machine.clock),
                kind: KindKey::new(self.stream.first_class + class),
                writer,
                locator: self.stream.first_locator + self.position,
            });
            self.position = window.offset * 8 + at.position;
            self.understood = self.position.div_ceil(8);
        }
        Ok(())
    }

    /// Steps over one event, and returns the index of its class.
    #[inline]
    fn skim_event(&mut self, stream: &StreamSchema, at: &mut Cursor<'_>) -> Result<usize, Fault> {
        let (start, has_ticked) = (at.position, self.machine.clock != 0);
        self.machine.start_event();
        self.machine.run(&stream.skim, at, &mut ())?;
        let Some(class) = stream.event_ids.find(self.machine.get(Special::EventClass)) else {
            self.unknown_id = self.machine.get(Special::EventClass);
            return Err(Fault::UnknownEvent);
        };
        self.machine.run(&self.schema.events[class].skim, at, &mut ())?;
        if at.position == start {
            return Err(Fault::EmptyEvent);
        }
        // Zeros decode as events of id 0, but a running clock does not give 0 twice in a row.
        if has_ticked && stream.findings.has_event_times && self.machine.get(Special::Clock) == Some(0) {
            let len = ((at.position - start) as usize / 4).max(LEAST_ZEROS);
            let twice = at.bytes[start as usize / 8..].get(..len);
            if twice.is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0)) {
                return Err(Fault::Zeros);
            }
        }
        Ok(class)
    }

    #[inline]
    fn intern_hint(&mut self, hint: ThreadHint) -> WriterId {
        WriterId::new(self.hints.intern(hint))
    }

    fn close_packet(&mut self, packet: OpenPacket, first_row: usize, outcome: Result<(), Fault>) {
        let is_cut = packet.end > self.file_end();
        if let Err(fault) = outcome {
            if !(is_cut && fault == Fault::Short) {
                self.drop_doubtful(first_row, packet);
            }
            self.fault = Some((fault, self.understood));
        }
        self.count_odd_times(first_row, packet);
        if is_cut {
            self.state = State::Header;
            self.start_search(Fault::Short);
        } else {
            (self.position, self.state) = (packet.end.next_multiple_of(8), State::Header);
        }
    }

    fn drop_doubtful(&mut self, first_row: usize, packet: OpenPacket) {
        let (earliest, latest) = (packet.times.0, packet.times.1.unwrap_or(Nanos::MAX));
        if let Some(kept) = first_doubtful(&self.rows[first_row..], earliest, latest) {
            self.understood = (self.rows[first_row + kept].locator - self.stream.first_locator).div_ceil(8);
            self.rows.truncate(first_row + kept);
        }
    }

    fn count_odd_times(&mut self, first_row: usize, packet: OpenPacket) {
        // A packet's end time would show a false wrap as events that are late.
        let wrap = self.schema.streams[packet.class].wrap_period().filter(|_| packet.times.1.is_none());
        for row in &self.rows[first_row..] {
            let byte = (row.locator - self.stream.first_locator) / 8;
            let step = self.latest.replace(row.time).map_or(0, |latest| row.time.saturating_sub(latest));
            if step < 0 {
                self.findings.backwards.add(byte);
            } else if wrap.is_some_and(|wrap| step <= wrap && wrap - step < wrap / TINY_FALL) {
                self.findings.wraps.add(byte);
            }
            if packet.times.1.is_some_and(|end| row.time > end) {
                self.findings.late.add(byte);
            }
        }
    }

    fn start_search(&mut self, fault: Fault) {
        self.fault.get_or_insert((fault, self.position.div_ceil(8)));
        let is_candidate = matches!(self.state, State::Candidate);
        // The last packet's size may be what is wrong, so its padding is searched too.
        self.position = if is_candidate { self.position + 8 } else { self.understood * 8 };
        self.state = State::Search;
        if !self.schema.has_magic {
            self.finish();
        }
    }

    fn search(&mut self, window: Window<'_>) -> Result<(), NeedsMore> {
        let rest = window.bytes.get((self.position / 8 - window.offset) as usize..).unwrap_or_default();
        let magics = [PACKET_MAGIC.to_le_bytes(), PACKET_MAGIC.to_be_bytes()];
        let is_magic = |&at: &usize| rest[at..].first_chunk().is_some_and(|word| magics.contains(word));
        if let Some(found) = memchr::memchr_iter(magics[0][0], rest).find(is_magic) {
            (self.position, self.state) = (self.position + found as u64 * 8, State::Candidate);
        } else if window.end() < self.file_end() {
            // A magic number may lie across the window's end.
            self.position = self.position.max(window.end() - 3 * 8);
            return Err(NeedsMore);
        } else {
            self.finish();
        }
        Ok(())
    }

    fn finish(&mut self) {
        self.report_skipped(self.stream.file.input.len(), None);
        self.state = State::Done;
    }

    fn report_skipped(&mut self, end: u64, until: Option<Nanos>) {
        if let Some((fault, byte)) = self.fault.take() {
            let bytes = if byte < end { byte } else { self.understood.min(end) }..end;
            self.findings.damage.push(Damage {
                bytes,
                fault,
                unknown_id: self.unknown_id.take(),
                since: self.latest,
                until,
            });
        }
    }
}
