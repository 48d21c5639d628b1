//! Event Tracing for Windows log files (`.etl`), read without Windows.
//!
//! Loading follows the `chain` of buffers and `scan`s their records into columns. It then finds a
//! `schema` for each type of record (`kinds`) and tells of processes and threads (`tasks`).
//! The files of one boot load together, and share all of that.
//! Payloads, `stacks` and `pairing` wait in the `source` until they are asked for.

mod buffer;
mod bytes;
mod chain;
mod damage;
mod disk_waits;
mod header;
mod kinds;
mod pairing;
mod record;
mod record_types;
mod scan;
mod schedule;
mod schema;
mod source;
mod stacks;
mod tasks;
#[cfg(test)]
mod tests;
mod xpress;

use self::buffer::Buffer;
use self::header::{HEADER_REACH, LogFile, LogHeader};
use self::scan::Scan;
use self::schema::{builtin, carried, manifest};
use self::source::EtlSource;
use crate::import::{Format, Imported, Importer, LoadError, Loader, Request, TickClock, TraceFile};
use crate::trace::Diagnostics;

pub(super) const FORMAT: Format = Format {
    name: "etl",
    description: "ETW .etl",
    endings: &[".etl"],
    how_to_record_stacks: "record them with `wpr -start CPU`, `xperf -on PROC_THREAD+LOADER+PROFILE \
        -stackwalk Profile` or `PerfView collect`",
    sniff,
    loader: Loader::Files { belong_together, load },
};

/// There is no magic number, but the first record is always the kernel's group 0, opcode 0.
fn sniff(head: &[u8]) -> bool {
    matches!(head.get(72..80), Some([_, _, 1 | 2, 0xc0, _, _, 0, 0])) && Buffer::parse(head, 0).is_some()
}

fn belong_together(one: &[u8], other: &[u8]) -> bool {
    LogHeader::parse(one).zip(LogHeader::parse(other)).is_some_and(|(one, other)| one.is_of_same_boot(&other))
}

fn load(files: Vec<TraceFile>, request: &Request<'_>) -> Result<Vec<Imported>, LoadError> {
    let given = manifest::load(&request.options.manifests)?;
    let mut files = files.into_iter().map(open).collect::<Result<Vec<_>, _>>()?;
    let finest = header::align_ticks(&mut files);
    let Scan { events, types, writers, notes, outcomes, has_stack_items } =
        scan::scan(&files, request.progress)?;

    let mut importer = Importer::default();
    let clock = TickClock::new(events.times.first().copied().unwrap_or(0), files[finest].header.tick_rate());
    (importer.clock, importer.wall_clock) = (Some(clock), files[finest].header.wall_clock(&clock));
    importer.facts = header::facts(&files);
    let survey = |(file, outcomes): (&LogFile, &Vec<_>)| {
        let name = if files.len() > 1 { file.name.clone() } else { String::new() };
        importer.lost_events += u64::from(file.header.events_lost);
        (name, damage::survey(outcomes, &file.header, &clock, &mut importer.gaps))
    };
    importer.diagnostics = Diagnostics::join(files.iter().zip(&outcomes).map(survey));

    let [embedded, in_band] = carried::gather(&notes, &types, &importer.diagnostics);
    let libraries = [&embedded, &in_band, &given, builtin::library()];
    let descriptions = kinds::describe(&types, &libraries, &mut importer);
    tasks::track(&notes, &descriptions, &clock, &mut importer);
    let mut source = EtlSource::new(files, &outcomes, descriptions, clock, request);
    source.has_stack_items = has_stack_items;
    Ok(vec![Imported::new(importer.finish(events, &writers), source)])
}

fn open(TraceFile { name, input, .. }: TraceFile) -> Result<LogFile, LoadError> {
    let head = input.head(HEADER_REACH)?;
    let (first, header) = Buffer::parse(&head, 0).zip(LogHeader::parse(&head)).ok_or_else(|| {
        LoadError::Unreadable("this is an ETL file, but its header is cut short or damaged".to_owned())
    })?;
    Ok(LogFile { name, input, first, header, ticks: None })
}
