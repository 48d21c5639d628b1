//! SEGGER SystemView's recordings: `.SVDat` files, raw RTT streams and post-mortem dumps.
//!
//! `layout` finds each core's stream in a file, and `scan` cuts it into `packet`s. Only then are the
//! clock, the OS and so the `description` of its calls known, with which `events` and `payload` read them.

mod description;
mod events;
mod layout;
mod packet;
mod payload;
mod scan;
#[cfg(test)]
pub(super) mod tests;

pub(super) use self::layout::search;
use self::scan::Scanner;
use crate::import::rtos::{MAX_CORES, read_whole};
use crate::import::{Format, Imported, LoadError, Loader, Request, TraceFile};

pub(super) const FORMAT: Format = Format {
    name: "systemview",
    description: "SystemView",
    endings: &[".svdat"],
    how_to_record_stacks: "SystemView records none",
    sniff: layout::sniff,
    loader: Loader::Files { belong_together: layout::are_cores_of_one_recording, load },
};

fn load(files: Vec<TraceFile>, request: &Request<'_>) -> Result<Vec<Imported>, LoadError> {
    let (mut bytes, mut streams) = (Vec::new(), Vec::new());
    for file in &files {
        let own = read_whole(&file.input, bytes.len())?;
        streams.extend(layout::streams(&own)?.into_iter().map(|stream| (bytes.len(), stream)));
        if bytes.is_empty() {
            bytes = own;
        } else {
            bytes.extend(own);
        }
    }
    if streams.len() > MAX_CORES {
        return Err(LoadError::Unreadable(format!("it has more than the limit of {MAX_CORES} cores")));
    }
    let mut scanner = Scanner::default();
    request.progress.start("reading", bytes.len() as u64);
    for (core, (file_start, stream)) in streams.iter().enumerate() {
        scanner.scan(&bytes, *file_start, stream, core as u8, request.progress)?;
    }
    let folder = files.first().and_then(|file| file.path.as_deref()?.parent());
    Ok(vec![scanner.finish(bytes, folder, request.progress)?])
}
