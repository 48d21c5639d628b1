//! Event Tracing for Windows log files (`.etl`), read without Windows.
//!
//! Loading follows the `chain` of buffers and `scan`s their records into columns. It then finds a
//! `schema` for each sort of record (`kinds`) and a process and thread for each event (`identity`).
//! Payloads, `stacks` and `pairing` wait in the `source` until they are asked for.

mod buffer;
mod bytes;
mod chain;
mod damage;
mod header;
mod identity;
mod kinds;
mod modules;
mod pairing;
mod record;
mod scan;
mod schema;
mod sorts;
mod source;
mod stacks;
#[cfg(test)]
mod tests;
mod xpress;

use self::buffer::Buffer;
use self::chain::Chain;
use self::header::{Clock, HEADER_REACH, LogHeader, USUAL_FREQUENCY};
use self::identity::Identities;
use self::scan::Scan;
use self::schema::{builtin, carried, manifest};
use self::source::EtlSource;
use super::detect::Format;
use super::{Input, LoadError, LoadOptions};
use crate::support::progress::Progress;
use crate::trace::{Nanos, Trace, TraceParts};

pub(super) const FORMAT: Format = Format { sniff, load };

/// There is no magic number, but the first record is always the kernel's group 0, opcode 0.
fn sniff(head: &[u8]) -> bool {
    matches!(head.get(72..80), Some([_, _, 1 | 2, 0xc0, _, _, 0, 0])) && Buffer::parse(head, 0).is_some()
}

fn load(input: Input, options: &LoadOptions, progress: &Progress) -> Result<Trace, LoadError> {
    let given = manifest::load(&options.manifests)?;
    let head = input.head(HEADER_REACH)?;
    let (first, header) = Buffer::parse(&head, 0).zip(LogHeader::parse(&head)).ok_or_else(|| {
        LoadError::Unreadable("this is an ETL file, but its header is cut short or damaged".to_owned())
    })?;
    let chain = Chain::new(&input, first, header.buffer_size as usize);
    let Scan { mut events, sorts, writers, notes, outcomes } = scan::scan(&input, chain, progress)?;

    let mut parts = TraceParts { format: "etl", facts: header.facts(), ..TraceParts::default() };
    let [embedded, in_band] = carried::gather(&notes, &sorts, &parts.diagnostics);
    let libraries = [&embedded, &in_band, &given, builtin::library()];
    let descriptions = kinds::describe(&sorts, &libraries, &mut parts.catalog);

    let origin = events.times.first().copied().unwrap_or(0);
    let clock = Clock::new(origin, header.frequency.unwrap_or(USUAL_FREQUENCY));
    let identities = Identities::gather(&notes, &descriptions, &clock, &mut parts.catalog);
    parts.announcements = identities.assign(&mut events, &writers, &clock);
    let end = events.times.last().copied().unwrap_or(0);
    if end == Nanos::MAX {
        parts.diagnostics.report("time_out_of_range", 1, 0, |_| {
            "some times lie over 292 years after the first event, and are shown as that limit".to_owned()
        });
    }
    parts.gaps = damage::survey(&outcomes, &header, &clock, end, &parts.diagnostics);
    parts.lost_events = header.events_lost.into();
    parts.wall_clock = header.wall_clock(&clock);
    parts.events = events;

    let guessed: Vec<bool> = descriptions.iter().map(|description| description.is_guess).collect();
    let buffers = outcomes.iter().map(|outcome| outcome.link.buffer).collect();
    let trace = Trace::new(parts, Box::new(EtlSource::new(input, buffers, descriptions, clock)));
    kinds::report_undescribed(&trace, &guessed);
    Ok(trace)
}
