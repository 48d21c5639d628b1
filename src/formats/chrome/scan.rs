//! Reads the file's pieces on every core.
//!
//! JSON can't be split with certainty without reading all that comes before. So each worker guesses
//! where the first event of its piece starts and reads on from there. Its run counts only if the
//! `Walk` arrives at that very byte, expecting an event; else the walk reads the piece itself.

use std::io;
use std::ops::Range;

use memchr::memchr;

use super::batch::Batch;
use super::entry::Entry;
use super::envelope::Envelope;
use super::json::{Fault, Scanner};
use super::sink::Sink;
use super::walk::Walk;
use super::window::Window;
use crate::import::{Input, LoadError};
use crate::support::parallel;
use crate::support::progress::Progress;

/// Read beyond a piece, for the event that starts in it and ends in the next.
const OVERHANG: usize = 16 << 10;

/// Gives each document of the file, of which there is at least one.
pub(super) fn scan(
    input: &Input,
    piece_len: usize,
    progress: &Progress,
) -> Result<Vec<(Sink, Envelope)>, LoadError> {
    progress.start("reading", input.len());
    let mut walk = Walk::new(input);
    let start_of = |piece: u64| input.len().min(piece * piece_len as u64);
    let pieces =
        (0..input.len().div_ceil(piece_len as u64)).map(|piece| start_of(piece)..start_of(piece + 1));
    parallel::in_order(
        pieces,
        || (Window::new(input), Batch::default()),
        |(window, batch), piece| (read_run(window, batch, &piece), piece),
        |(_, batch), (run, piece)| -> Result<(), LoadError> {
            if let Some(run) = run? {
                walk.advance_to(run.start)?;
                walk.offer(run, batch)?;
            }
            walk.advance_to(piece.end)?;
            Ok(progress.advance(piece.end - piece.start)?)
        },
    )?;
    Ok(walk.finish())
}

/// Fills the batch with the entries that follow one another from the piece's first likely event.
fn read_run(
    window: &mut Window<'_>,
    batch: &mut Batch,
    piece: &Range<u64>,
) -> io::Result<Option<Range<u64>>> {
    batch.clear();
    let len = (piece.end - piece.start) as usize;
    let bytes = window.load(piece.start, len + OVERHANG)?;
    let Some(start) = likely_start(bytes, len) else { return Ok(None) };
    let (mut scanner, mut end) = (Scanner { bytes, at: start }, start);
    while scanner.peek_item() == Ok(b'{') && scanner.at < len {
        let (mut entry, offset) = (Entry::default(), piece.start + scanner.at as u64);
        if entry.read(&mut scanner).is_err() {
            break;
        }
        batch.add(&entry, offset);
        end = scanner.at;
    }
    Ok(Some(piece.start + start as u64..piece.start + end as u64))
}

fn likely_start(bytes: &[u8], before: usize) -> Option<usize> {
    let mut scanner = Scanner::new(bytes);
    loop {
        let start = scanner.at + memchr(b'{', bytes.get(scanner.at..before)?)?;
        scanner.at = start;
        match Entry::parse(&mut scanner) {
            Ok(entry) if entry.is_surely_an_event() => return Some(start),
            Err(Fault::Cut) => return None,
            _ => {}
        }
    }
}
