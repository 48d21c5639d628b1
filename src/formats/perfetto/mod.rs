//! Perfetto's protobuf traces (`.pftrace`), with track events and the kernel's ftrace events.
//!
//! `framing` cuts the file into chunks of packets, and `scan` applies each packet to its `sequence`
//! to gather the `findings`. `resolve` then settles `clocks`, `tracks` and `tasks`, which a file can
//! describe at any point. Payloads and `pairing` wait in the `source` until they are asked for.

mod chunk;
mod clocks;
mod counters;
mod findings;
mod framing;
mod ftrace;
mod kinds;
mod losses;
mod packet;
mod pairing;
mod payload;
mod resolve;
mod scan;
mod sequence;
mod source;
mod tables;
mod tasks;
#[cfg(test)]
mod tests;
mod texts;
mod track_event;
mod tracks;
mod wire;

use super::detect::Format;
use super::{Input, LoadError, LoadOptions};
use crate::support::progress::Progress;
use crate::trace::Trace;

pub(super) const FORMAT: Format = Format { sniff: framing::sniff, load };

fn load(input: Input, _options: &LoadOptions, progress: &Progress) -> Result<Trace, LoadError> {
    let found = scan::scan(&input, progress)?;
    resolve::into_trace(input, found, progress)
}
