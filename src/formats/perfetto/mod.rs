//! Perfetto's protobuf traces (`.pftrace`), with track events and the kernel's ftrace events.
//!
//! `framing` cuts the file into chunks of packets, and `scan` applies each packet to its `sequence`
//! to gather the `findings`. `resolve` then settles `clocks`, `tracks` and `tasks`, which a file can
//! describe at any point. Payloads and `pairing` wait in the `source` until they are asked for.

mod chunk;
mod clocks;
mod counters;
mod findings;
mod frames;
mod framing;
mod ftrace;
mod kinds;
mod logcat;
mod losses;
mod origin;
mod packet;
mod pairing;
mod payload;
mod recent_kinds;
mod resolve;
mod scan;
mod schedule;
mod sequence;
mod source;
mod stacks;
mod stats;
mod strings;
mod tables;
mod tasks;
#[cfg(test)]
mod tests;
mod track_event;
mod tracks;
mod wire;

use crate::import::{Format, Imported, LoadError, Loader, Request, TraceFile};

pub(super) const FORMAT: Format = Format {
    name: "perfetto",
    description: "Perfetto",
    endings: &[".pftrace", ".perfetto-trace", ".perfetto"],
    how_to_record_stacks: "add the data source linux.perf, with callstack_sampling, to the trace's config",
    sniff: framing::sniff,
    loader: Loader::File(load),
};

fn load(file: TraceFile, request: &Request<'_>) -> Result<Vec<Imported>, LoadError> {
    let found = scan::scan(&file.input, request.progress)?;
    Ok(vec![resolve::import(file.input, found, request)?])
}
