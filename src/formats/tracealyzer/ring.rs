//! A ring-buffer snapshot: a stream's header, and for each core a ring of a stream's events.

use super::bytes::Cursor;
use super::header::{self, VERSION_OF_4_8, damaged, too_old};
use super::scan::Scanner;
use crate::import::{Imported, LoadError};
use crate::support::progress::Progress;

struct Ring<'a> {
    head: usize,
    tail: usize,
    /// Where the events stop before they go on at the start.
    wrap: usize,
    dropped: u32,
    /// Less than all, if the dump ends early.
    bytes: &'a [u8],
}

impl<'a> Ring<'a> {
    fn read(mut cursor: Cursor<'a>) -> Result<Self, LoadError> {
        let mut fields = [0; 10];
        for field in &mut fields {
            *field = cursor.u32()? as usize;
        }
        let [head, tail, size, _options, dropped, _free, slack, ..] = fields;
        let _pointer = cursor.word()?;
        if head > size || tail > size || slack > size {
            return Err(damaged("its ring buffer points outside itself"));
        }
        let bytes = &cursor.rest[..size.min(cursor.rest.len())];
        Ok(Self { head, tail, wrap: (size - slack).max(tail), dropped: dropped as u32, bytes })
    }
}

/// The snapshot's header is at `start`.
pub(super) fn load(dump: &[u8], start: usize, progress: &Progress) -> Result<Imported, LoadError> {
    let preamble = header::read(&dump[start..])?;
    let header = preamble.header;
    if header.version < VERSION_OF_4_8 {
        return Err(too_old("ring buffer", header.version, "4.8"));
    }
    let mut cursor = Cursor { machine: header.machine, rest: &dump[start + preamble.len..] };
    let word_len = header.machine.word_len;
    let share = cursor.word()? as usize / usize::from(header.cores) / word_len * word_len;
    let mut scanner = Scanner::new(&preamble);
    scanner.rtos.names.is_of_end = true;
    scanner.rtos.add_fact("snapshot", "ring buffer");

    let (mut events, mut dropped, mut ends) = (Vec::new(), 0, Vec::new());
    for core in 0..header.cores {
        let rest = cursor.rest.get(share.saturating_mul(core.into())..).unwrap_or_default();
        let ring = match Ring::read(Cursor { rest, ..cursor }) {
            Ok(ring) => ring,
            Err(error) if core == 0 => return Err(error),
            Err(_) => {
                scanner.rtos.report_skipped(rest.len().min(share).max(1), dump.len() - rest.len());
                continue;
            }
        };
        scanner.only_core = Some(core);
        dropped += u64::from(ring.dropped);
        let pieces = if ring.tail <= ring.head {
            [ring.tail..ring.head, 0..0]
        } else {
            [ring.tail..ring.wrap, 0..ring.head]
        };
        let mut from = events.len();
        for piece in pieces {
            events.extend(ring.bytes.iter().take(piece.end).skip(piece.start));
            // An event can lie across the wrap, so the pieces are read as one unless the first is cut.
            if piece.end > ring.bytes.len() {
                scanner.rtos.report_cut(dump.len());
                scanner.scan(&events, from..events.len(), start, progress)?;
                from = events.len();
            }
        }
        scanner.scan(&events, from..events.len(), start, progress)?;
        ends.extend(scanner.readings[usize::from(core)].take().map(|end| (core, end)));
    }
    // The rings reach back different lengths of time, but all end at about the dump's.
    for &(core, end) in ends.iter().skip(1) {
        scanner.rtos.shift(core, header.timer.beside(ends[0].1, end).ticks.saturating_sub(end.ticks));
    }
    if let Some(unseen @ 1..) = dropped.checked_sub(scanner.rtos.importer.lost_events) {
        scanner.rtos.report_lost(unseen, dump.len());
    }
    scanner.finish(events, progress)
}
