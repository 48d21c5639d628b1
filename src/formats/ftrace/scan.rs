//! Parses the lines that start in one piece of the text. Kinds and writers get numbers of the piece's
//! own, which `collect` replaces.

use std::io;
use std::ops::Range;

use memchr::memchr;

use super::form::Form;
use super::line::{Line, Other, leading_number, leading_seconds};
use super::source::Locator;
use super::tasks::Tasks;
use crate::formats::trace_event::Phase;
use crate::import::{Input, Row};
use crate::support::interner::Interner;
use crate::trace::{KindKey, Nanos, WriterId};

/// The kernel's own lines end at 8 KiB.
pub(super) const MAX_LINE_LEN: usize = u16::MAX as usize;

/// What a line says beside being an event, or instead.
pub(super) enum Note {
    Other(Other),
    TooLong,
    /// The file ends in it.
    Unterminated,
    /// What to add to the trace's times to get those of the file around it.
    ParentClock(Nanos),
    /// The Unix time of the clock's origin.
    WallClock(i128),
}

#[derive(Default)]
pub(super) struct Piece {
    /// In the order of the file, each with its CPU.
    pub(super) rows: Vec<Row>,
    pub(super) cpus: Vec<u16>,
    pub(super) kinds: Vec<(Form, Box<[u8]>)>,
    pub(super) tids: Interner<i64>,
    pub(super) tasks: Tasks,
    /// Each after so many rows, and at this offset.
    pub(super) notes: Vec<(usize, u64, Note)>,
    pub(super) has_ticks: bool,
}

impl Piece {
    /// `range` is a part of `text`, which starts with a line.
    pub(super) fn read(
        input: &Input,
        text: &Range<u64>,
        range: &Range<u64>,
        scratch: &mut Vec<u8>,
    ) -> io::Result<Self> {
        let start = range.start - u64::from(range.start > text.start);
        let end = text.end.min(range.end + MAX_LINE_LEN as u64 + 1);
        let bytes = input.read(start, (end - start) as usize, scratch)?;
        let mut at =
            if start == range.start { 0 } else { memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1) };
        let (mut piece, mut kinds) = (Self::default(), Interner::default());
        while start + (at as u64) < range.end {
            let (offset, len) = (start + at as u64, memchr(b'\n', &bytes[at..]));
            let line = &bytes[at..at + len.unwrap_or(bytes.len() - at)];
            let is_last = len.is_none() && end == input.len() && !line.trim_ascii().is_empty();
            if line.len() > MAX_LINE_LEN {
                piece.note(offset, Note::TooLong);
            } else if let Some(event) = Line::parse(line) {
                piece.add(&event, Locator::new(offset, line.len()), &mut kinds);
                if is_last {
                    piece.note(offset, Note::Unterminated);
                }
            } else {
                match Other::parse(line) {
                    Other::Ignored => {}
                    Other::Unknown if is_last => piece.note(offset, Note::Unterminated),
                    other => piece.note(offset, Note::Other(other)),
                }
            }
            at += line.len() + 1;
        }
        piece.kinds = kinds.values().iter().map(|&(form, name)| (form, name.into())).collect();
        Ok(piece)
    }

    #[inline]
    fn add<'a>(&mut self, line: &Line<'a>, locator: Locator, kinds: &mut Interner<(Form, &'a [u8])>) {
        if line.is_placeholder() {
            return;
        }
        let (mut form, mut name) = (Form::of(line.name), line.name);
        self.tasks.note(form, line);
        if form == Form::Print {
            name = b"print";
            if let Some(marker) = line.marker() {
                (form, name) = (Form::Marker(marker.phase), marker.name);
                // Programs that log for others put any pid in their counters and async slices.
                if let (Phase::Begin, Some(pid)) = (marker.phase, marker.pid) {
                    self.tasks.note_marker(line, pid);
                }
            } else if let Some(note) = clock_sync(line) {
                self.note(locator.offset(), note);
            }
        }
        let kind = KindKey::new(kinds.intern((form, name)));
        let writer = WriterId::new(self.tids.intern(line.tid));
        self.rows.push(Row { time: line.time, kind, writer, locator: locator.0 });
        self.cpus.push(line.cpu);
        self.has_ticks |= line.is_ticks;
    }

    fn note(&mut self, offset: u64, note: Note) {
        self.notes.push((self.rows.len(), offset, note));
    }
}

/// atrace writes the readings of two other clocks as it starts.
fn clock_sync(line: &Line<'_>) -> Option<Note> {
    let reading = line.printed().strip_prefix(b"trace_event_clock_sync: ")?;
    if let Some(seconds) = reading.strip_prefix(b"parent_ts=") {
        // 0 says that the clocks are the same.
        let (parent, _) = leading_seconds(seconds).filter(|&(parent, _)| parent > 0)?;
        return Some(Note::ParentClock(parent - line.time));
    }
    let (millis, _) = leading_number(reading.strip_prefix(b"realtime_ts=")?)?;
    Some(Note::WallClock(i128::from(millis) * 1_000_000 - i128::from(line.time)))
}
