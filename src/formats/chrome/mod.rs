//! Chrome Trace Event JSON: an array of events, an object with `traceEvents`, or one event a line.
//!
//! The file is never held whole. Loading `scan`s pieces of it on every core into `batch`es, which a
//! `walk` through the document checks and passes to the `sink`. An event keeps only its offset, and
//! the `source` reads it again when its arguments, ids or stack are asked for.

mod batch;
mod colors;
mod entry;
mod envelope;
mod frames;
mod json;
mod payload;
mod raw;
mod scan;
mod sink;
mod source;
mod tables;
#[cfg(test)]
mod tests;
mod utf16;
mod walk;
mod window;

use memchr::memmem;

use self::batch::MAX_FILE_LEN;
use self::json::Scanner;
use self::source::ChromeSource;
use super::detect::{self, Format};
use super::{Input, LoadError, LoadOptions, trace_event};
use crate::support::progress::Progress;
use crate::support::text::decode_file;
use crate::support::units;
use crate::trace::Trace;

pub(super) const FORMAT: Format = Format { sniff, load };

/// What to say of a file that starts as JSON does.
pub(super) const OTHER_JSON: &str =
    "this looks like JSON, but it has no \"traceEvents\" array and no events with a \"ph\"";

/// Small enough to stay in a core's cache while it is read.
const PIECE_LEN: usize = 1 << 20;

/// Whether text starts as an object or an array of objects does.
pub(super) fn starts_as_json(text: &str) -> bool {
    matches!(opening(text), [Some(b'{'), Some(b'"' | b'}')] | [Some(b'['), Some(b'{' | b']') | None])
}

/// The first two bytes that are not blank.
fn opening(text: &str) -> [Option<u8>; 2] {
    let mut scanner = Scanner::new(text.as_bytes());
    [(); 2].map(|()| scanner.next().ok())
}

fn sniff(head: &[u8]) -> bool {
    let text = decode_file(head);
    let has = |key: &str| memmem::find(text.as_bytes(), key.as_bytes()).is_some();
    let is_empty_array = matches!(opening(&text), [Some(b'['), Some(b']') | None]);
    // Other members may put `traceEvents` beyond the head.
    let may_follow = head.len() >= detect::HEAD_LEN;
    starts_as_json(&text) && (may_follow || is_empty_array || has("\"ph\"") || has("\"traceEvents\""))
}

fn load(input: Input, _: &LoadOptions, progress: &Progress) -> Result<Trace, LoadError> {
    load_in_pieces(input, PIECE_LEN, progress)
}

fn load_in_pieces(input: Input, piece_len: usize, progress: &Progress) -> Result<Trace, LoadError> {
    let input = utf16::to_utf8(input, progress)?;
    if input.len() > MAX_FILE_LEN {
        let limit = units::bytes(MAX_FILE_LEN);
        return Err(LoadError::Unreadable(format!("the JSON is larger than the limit of {limit}")));
    }
    let (sink, envelope) = scan::scan(&input, piece_len, progress)?;
    if sink.is_empty() && !envelope.has_events && sink.has_faults() {
        return Err(sink.damage().map_or_else(|| detect::not_a_trace(OTHER_JSON), LoadError::Unreadable));
    }
    let (mut parts, mut phases) = sink.finish()?;
    trace_event::survey(&mut parts, &mut phases);
    envelope.describe(&mut parts);
    Ok(Trace::new(parts, Box::new(ChromeSource::new(input, phases, envelope.stack_frames))))
}
