//! What Percepio's TraceRecorder writes for Tracealyzer: streams (`.psf`), and snapshots in a RAM dump.
//!
//! A `stream` and a `ring` buffer hold the same `header` and `events`; a `classic` snapshot has records
//! of its own. Ids differ by `port`, but names do not, so the `meaning` of an event follows from its name.

mod bytes;
mod classic;
mod clock;
mod dump;
mod events;
mod header;
mod meaning;
mod port;
mod ring;
mod scan;
mod stream;
#[cfg(test)]
pub(super) mod tests;

pub(super) use self::dump::search;
use crate::import::rtos::read_whole;
use crate::import::{Format, Imported, LoadError, Loader, Request, TraceFile};

pub(super) const FORMAT: Format = Format {
    name: "tracealyzer",
    description: "Tracealyzer",
    endings: &[".psf"],
    how_to_record_stacks: "TraceRecorder records none",
    sniff: |head| header::is_stream(head) || dump::starts_with_snapshot(head),
    loader: Loader::File(load),
};

fn load(file: TraceFile, request: &Request<'_>) -> Result<Vec<Imported>, LoadError> {
    let bytes = read_whole(&file.input, 0)?;
    if header::is_stream(&bytes) {
        stream::load(bytes, request.progress)
    } else {
        dump::load(bytes, request.progress)
    }
}
