//! The Linux kernel's trace as text: from tracefs, `trace-cmd report` and atrace, and in systrace pages.
//!
//! `wrappers` finds the text. `scan` parses pieces of it on every core, one `line` per event, and `collect`
//! takes them in order. An event keeps only its place, and the `source` reads its line again.

mod collect;
mod fields;
mod form;
mod line;
mod scan;
mod sched;
mod source;
mod tasks;
#[cfg(test)]
mod tests;
mod wrappers;

use self::line::{Line, Other};
use crate::import::{Format, Imported, LoadError, Loader, Request, TraceFile};
use crate::support::text::decode_file;

pub(super) const FORMAT: Format = Format {
    name: "ftrace",
    description: "ftrace text",
    endings: &[".atrace", ".ctrace", ".systrace"],
    how_to_record_stacks: "set tracefs's option `stacktrace` for those of events, or use `perf record -g`",
    sniff,
    loader: Loader::File(load),
};

/// Small enough to stay in a core's cache while it is read.
const PIECE_LEN: usize = 1 << 20;
/// How many lines, other than comments, decide whether text is a trace.
const LINES_SNIFFED: usize = 20;

fn sniff(head: &[u8]) -> bool {
    let text = decode_file(head);
    wrappers::is_compressed_atrace(head) || wrappers::is_systrace_page(&text) || is_trace_text(&text)
}

/// A document that quotes a few events is none.
fn is_trace_text(text: &str) -> bool {
    let (mut events, mut others) = (0, 0);
    for line in text.lines() {
        let tracer = line.trim().strip_prefix("# tracer: ");
        if others == 0 && tracer.is_some_and(|name| !name.contains(' ')) {
            return true;
        }
        // The kernel's log has its time in brackets first, and the rest of a line can look like an event.
        // So can a date and a time of day, whose minutes would be the name.
        let event =
            Line::parse(line.as_bytes()).filter(|event| event.name.iter().any(u8::is_ascii_alphabetic));
        if !line.starts_with('[') && event.is_some() {
            events += 1;
        } else if Other::parse(line.as_bytes()) == Other::Unknown {
            others += 1;
        }
        if events + others == LINES_SNIFFED {
            break;
        }
    }
    events > others
}

fn load(file: TraceFile, request: &Request<'_>) -> Result<Vec<Imported>, LoadError> {
    let text = wrappers::unwrap(file.input, request.progress)?;
    Ok(vec![collect::import(text, PIECE_LEN, request)?])
}
