//! A stream, which starts again with a header each time that the recorder is started.

use super::header;
use super::scan::Scanner;
use crate::import::{Imported, LoadError};
use crate::support::progress::Progress;

/// Each takes a table of its port's events.
const MAX_SETUPS: usize = 100;

/// Sessions with the same header share a clock, and so a part.
pub(super) fn load(mut bytes: Vec<u8>, progress: &Progress) -> Result<Vec<Imported>, LoadError> {
    progress.start("reading", bytes.len() as u64);
    let (mut scanners, mut start, mut at) = (Vec::<(Scanner, usize)>::new(), 0, 0);
    while at < bytes.len() {
        let preamble = match (header::read(&bytes[at..]), scanners.last()) {
            (Ok(preamble), _) => preamble,
            (Err(error), None) => return Err(error),
            (Err(_), Some((scanner, _))) => {
                scanner.rtos.report_skipped(bytes.len() - at, at);
                break;
            }
        };
        let mut scanner = match scanners.pop_if(|(scanner, _)| scanner.header == preamble.header) {
            Some((mut scanner, _)) => {
                scanner.restart(&preamble);
                scanner
            }
            None if scanners.len() == MAX_SETUPS => {
                let message =
                    format!("the stream changes its header more than the limit of {MAX_SETUPS} times");
                return Err(LoadError::Unreadable(message));
            }
            None => {
                start = at;
                Scanner::new(&preamble)
            }
        };
        let events = at + preamble.len - start..bytes.len() - start;
        at = start + scanner.scan(&bytes[start..], events, start, progress)?;
        scanners.push((scanner, start));
    }
    let mut parts = Vec::new();
    while let Some((scanner, start)) = scanners.pop() {
        let own = if start == 0 { std::mem::take(&mut bytes) } else { bytes.split_off(start) };
        parts.push(scanner.finish(own, progress)?);
    }
    parts.reverse();
    if parts.len() > 1 {
        parts.iter_mut().zip(1..).for_each(|(part, number)| part.name = format!("session {number}"));
    }
    Ok(parts)
}
