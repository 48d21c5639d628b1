//! Looks through a whole file for a recording whose start could be anywhere, as in a dump of memory.

use super::{Input, LoadError};
use crate::support::progress::Progress;

/// More than a small device's memory, and little enough to refuse any other file quickly.
const MAX_SEARCHED: u64 = 256_000_000;
const WINDOW_LEN: usize = 1 << 20;
/// What is sought is no longer than this.
const OVERLAP: usize = 256;

/// Says whether the file holds a format's recording.
pub(crate) type Search = fn(&Input, &Progress) -> Result<bool, LoadError>;

pub(crate) fn any_window(
    input: &Input,
    progress: &Progress,
    holds: impl Fn(&[u8]) -> bool,
) -> Result<bool, LoadError> {
    let (len, mut scratch) = (input.len().min(MAX_SEARCHED), Vec::new());
    progress.start("searching", len);
    for offset in (0..len).step_by(WINDOW_LEN) {
        if holds(input.read(offset, WINDOW_LEN + OVERLAP, &mut scratch)?) {
            return Ok(true);
        }
        progress.advance(WINDOW_LEN as u64)?;
    }
    Ok(false)
}
