//! Go's execution traces, from Go 1.22 on: `runtime/trace`, `go test -trace` and flight recordings.
//!
//! Each OS thread (an M, in the runtime's words) writes `events` in batches of its own. `framing` lists
//! them, `scan` reads them on every core, and `collect` hands the rows to the importer. Strings and stacks
//! are numbers into the `symbols` of one generation, which lasts about a second.

mod collect;
mod events;
mod framing;
mod pairing;
mod scan;
mod schedule;
mod source;
mod symbols;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use self::source::{CACHE_BUDGET, GoFile};
use crate::import::{Format, Imported, LoadError, Loader, Request, TraceFile};

pub(super) const FORMAT: Format = Format {
    name: "go",
    description: "Go trace",
    endings: &[],
    how_to_record_stacks: "run `pprof.StartCPUProfile` while the trace is recorded",
    sniff: |head| framing::version(head).is_some(),
    loader: Loader::File(load),
};

fn load(file: TraceFile, request: &Request<'_>) -> Result<Vec<Imported>, LoadError> {
    let layouts = framing::read(&file.input, request.progress)?;
    let file = Arc::new(GoFile { input: file.input, cache: request.chunk_cache(CACHE_BUDGET) });
    let (mut parts, is_alone) = (Vec::new(), layouts.len() == 1);
    for layout in layouts {
        let mut part = collect::import(Arc::clone(&file), layout, request.progress)?;
        if !is_alone {
            part.name = format!("trace {}", parts.len() + 1);
        }
        parts.push(part);
    }
    Ok(parts)
}
