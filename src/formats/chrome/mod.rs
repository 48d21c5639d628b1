//! Chrome Trace Event JSON: an array of events, an object with `traceEvents`, or one event per line.
//! Documents that follow one another in a file are parts that share nothing.
//!
//! The file is never held whole. Loading `scan`s pieces of it on every core into `batch`es, which a
//! `walk` through the document checks and passes to the `sink`. An event keeps only its offset, and
//! the `source` reads it again when its arguments, ids or stack are asked for.

mod batch;
mod colors;
mod entry;
mod envelope;
mod json;
mod payload;
mod position;
mod raw;
mod repair;
mod samples;
mod scan;
mod sink;
mod source;
mod stacks;
mod tables;
#[cfg(test)]
mod tests;
mod ties;
mod walk;
mod window;

use std::sync::Arc;

use memchr::memmem;

use self::batch::MAX_FILE_LEN;
use self::json::Scanner;
use self::source::{CACHE_BUDGET, ChromeSource, JsonFile};
use self::stacks::StackHints;
use super::trace_event;
use crate::import::{Format, HEAD_LEN, Imported, LoadError, Loader, Request, TraceFile, to_utf8};
use crate::support::text::decode_file;
use crate::support::units;

pub(super) const FORMAT: Format = Format {
    name: "chrome",
    description: "Chrome JSON",
    endings: &[".json", ".jsonl"],
    how_to_record_stacks: "record the category disabled-by-default-v8.cpu_profiler in Chromium or \
        Node.js, or run `node --cpu-prof`",
    sniff,
    loader: Loader::File(load),
};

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
    let may_follow = head.len() >= HEAD_LEN;
    starts_as_json(&text) && (may_follow || is_empty_array || has("\"ph\"") || has("\"traceEvents\""))
}

fn load(file: TraceFile, request: &Request<'_>) -> Result<Vec<Imported>, LoadError> {
    load_in_pieces(file, PIECE_LEN, request)
}

fn load_in_pieces(
    file: TraceFile,
    piece_len: usize,
    request: &Request<'_>,
) -> Result<Vec<Imported>, LoadError> {
    let input = to_utf8(file.input, request.progress)?;
    if input.len() > MAX_FILE_LEN {
        let limit = units::bytes(MAX_FILE_LEN);
        return Err(LoadError::Unreadable(format!("the JSON is larger than the limit of {limit}")));
    }
    let documents = scan::scan(&input, piece_len, request.progress)?;
    if let [(sink, envelope)] = &documents[..]
        && sink.is_empty()
        && !envelope.has_events
        && sink.has_faults()
    {
        return Err(LoadError::Unreadable(sink.damage().unwrap_or_else(|| OTHER_JSON.to_owned())));
    }
    let file = Arc::new(JsonFile { input, cache: request.chunk_cache(CACHE_BUDGET) });
    let (mut parts, is_alone) = (Vec::new(), documents.len() == 1);
    for (mut sink, envelope) in documents {
        if let Some(list) = envelope.samples.clone() {
            samples::read(&file.input, list, &mut sink)?;
        }
        let stacks = StackHints::new(sink.has_stacks, envelope.stack_frames.clone());
        let (mut tables, phases) = sink.finish()?;
        trace_event::survey(&mut tables, &phases);
        envelope.describe(&mut tables);
        let embedded = envelope.embedded(&file.input, &tables, request.progress)?.into_iter().collect();
        let part = Imported::new(tables, ChromeSource::new(Arc::clone(&file), phases, stacks));
        let name = if is_alone { String::new() } else { format!("document {}", parts.len() + 1) };
        parts.push(Imported { name, embedded, ..part });
    }
    Ok(parts)
}
