//! Turns what can't be read at any offset (gzip, zstd, zip, a pipe) into an `Input`: in memory when
//! small, else in a temporary file without a name. Names in an archive never reach the disk.

#[cfg(test)]
mod tests;
mod zstd;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};

pub(super) use self::zstd::ZstdFrames;
use super::{Input, LoadError, detect};
use crate::support::progress::Progress;
use crate::support::units;

const MAX_IN_MEMORY: usize = 64 << 20;
const MAX_LAYERS: usize = 3;
/// Traces that are mostly padding reach about 1,000 times, which is as far as gzip can go.
const MAX_EXPANSION: u64 = 2_000;
/// Below this size, no expansion counts as too much.
const ALWAYS_ALLOWED: u64 = 256_000_000;

/// What was unpacked, and what cut it short if anything did.
type Unpacked = (Input, Option<String>);

/// Why what was unpacked is not all that the file should hold.
pub(super) struct Caveat {
    pub(super) kind: &'static str,
    pub(super) message: String,
}

pub(super) fn spool(reader: &mut dyn Read, progress: &Progress) -> Result<Input, LoadError> {
    progress.start("reading", 0);
    match copy(reader, u64::MAX, progress)? {
        (_, Some(error)) => Err(LoadError::Unreadable(error)),
        (input, None) => Ok(input),
    }
}

/// Takes off every layer of compression.
pub(super) fn unwrap(mut input: Input, progress: &Progress) -> Result<(Input, Vec<Caveat>), LoadError> {
    let limit = input.len().saturating_mul(MAX_EXPANSION).max(ALWAYS_ALLOWED);
    let (mut caveats, mut damage) = (Vec::new(), None);
    for _ in 0..=MAX_LAYERS {
        progress.start("unpacking", input.len());
        let packed = || BufReader::with_capacity(1 << 16, Counting(input.stream(), progress));
        let magic = input.head(4)?;
        let unpacked = if matches!(&magic[..], b"PK\x03\x04" | b"PK\x05\x06") {
            Some(unzip(packed(), limit, &mut caveats, progress)?)
        } else {
            decoder(&magic, packed()).map(|mut decoder| copy(&mut decoder, limit, progress)).transpose()?
        };
        let Some((inner, fault)) = unpacked else {
            caveats.extend(damage.map(|message| Caveat { kind: "archive_damaged", message }));
            return Ok((input, caveats));
        };
        if let Some(fault) = fault {
            if inner.len() == 0 {
                return Err(LoadError::Unreadable(format!("the compressed data is damaged ({fault})")));
            }
            let read = units::bytes(inner.len());
            damage.get_or_insert(format!(
                "the compressed data is damaged or cut short ({fault}); the first {read} were unpacked"
            ));
        }
        input = inner;
    }
    Err(LoadError::Unreadable(format!(
        "the file is compressed more than the limit of {MAX_LAYERS} times over"
    )))
}

/// Unpacks a stream that starts with `head`, if it is gzip or zstd.
fn decoder<'a>(head: &[u8], packed: impl BufRead + 'a) -> Option<Box<dyn Read + 'a>> {
    match head {
        [0x1f, 0x8b, 8, ..] => Some(Box::new(flate2::bufread::MultiGzDecoder::new(packed))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Some(Box::new(ZstdFrames::new(packed)))
        }
        _ => None,
    }
}

/// Takes the largest member that is a trace: an archive from PerfView holds logs and symbols too.
fn unzip(
    mut packed: impl Read + Seek,
    limit: u64,
    caveats: &mut Vec<Caveat>,
    progress: &Progress,
) -> Result<Unpacked, LoadError> {
    let damaged = |error| LoadError::Unreadable(format!("the zip archive can't be read ({error})"));
    let mut archive = match zip::ZipArchive::new(&mut packed) {
        Ok(archive) => archive,
        Err(error) => {
            let Some((input, fault)) = unzip_without_directory(packed, limit, progress)? else {
                return Err(damaged(error));
            };
            return Ok((input, fault.or_else(|| Some(error.to_string()))));
        }
    };
    let (mut traces, mut refusal) = (Vec::new(), None);
    for index in 0..archive.len() {
        progress.check()?;
        match archive.by_index(index) {
            Ok(mut member) => traces.extend(is_trace(&mut member).then_some((member.size(), index))),
            Err(error) => refusal = Some(error),
        }
    }
    let no_trace =
        || refusal.map_or_else(|| detect::not_a_trace("this zip archive holds no trace file"), damaged);
    let &(_, index) = traces.iter().max().ok_or_else(no_trace)?;
    let mut member = archive.by_index(index).map_err(damaged)?;
    if traces.len() > 1 {
        let (count, name) = (traces.len(), String::from_utf8_lossy(member.name_raw()));
        let message = format!(
            "the zip archive holds {count} traces and only the largest, {name}, was read; \
             unpack it to open the others"
        );
        caveats.push(Caveat { kind: "archive_has_more", message });
    }
    copy(&mut member, limit, progress)
}

/// The directory is at the end, so a copy that was cut short has none. Takes the first trace.
fn unzip_without_directory(
    mut packed: impl Read + Seek,
    limit: u64,
    progress: &Progress,
) -> Result<Option<Unpacked>, LoadError> {
    let mut start = 0;
    loop {
        progress.check()?;
        packed.seek(SeekFrom::Start(start))?;
        let member = zip::read::read_zipfile_from_stream(&mut packed).ok().flatten();
        match member.map(|mut member| is_trace(&mut member)) {
            Some(true) => break,
            Some(false) => start = packed.stream_position()?,
            None => return Ok(None),
        }
    }
    packed.seek(SeekFrom::Start(start))?;
    let member = zip::read::read_zipfile_from_stream(&mut packed).ok().flatten();
    member.map(|mut member| copy(&mut member, limit, progress)).transpose()
}

/// Whether a zip's member is a trace, plain or in gzip or zstd.
fn is_trace(member: &mut dyn Read) -> bool {
    let head_of = |reader: &mut dyn Read| {
        let mut head = Vec::new();
        // A member that is damaged further on still counts by what it starts with.
        let _ = reader.take(detect::HEAD_LEN as u64).read_to_end(&mut head);
        head
    };
    let head = head_of(member);
    let inner = decoder(&head, BufReader::new(head.chain(member))).map(|mut decoder| head_of(&mut decoder));
    detect::sniff(inner.as_ref().unwrap_or(&head)).is_some()
}

fn copy(reader: &mut dyn Read, limit: u64, progress: &Progress) -> Result<Unpacked, LoadError> {
    let no_room = |error| LoadError::Unreadable(format!("can't unpack to the temporary folder: {error}"));
    let (mut memory, mut file, mut total) = (Vec::new(), None::<File>, 0);
    let mut block = vec![0; 1 << 18];
    let fault = loop {
        let bytes = match reader.read(&mut block) {
            Ok(0) => break None,
            Ok(count) => &block[..count],
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => break Some(error.to_string()),
        };
        progress.check()?;
        total += bytes.len() as u64;
        if total > limit {
            return Err(LoadError::Unreadable(format!(
                "the file expands to more than the limit of {MAX_EXPANSION} times its size; \
                 if it is a real trace, unpack it first"
            )));
        }
        if file.is_none() && memory.len() + bytes.len() > MAX_IN_MEMORY {
            let spilled = file.insert(tempfile::tempfile().map_err(no_room)?);
            spilled.write_all(&std::mem::take(&mut memory)).map_err(no_room)?;
        }
        match &mut file {
            Some(file) => file.write_all(bytes).map_err(no_room)?,
            None => memory.extend_from_slice(bytes),
        }
    };
    Ok((file.map_or(Ok(Input::Memory(memory)), Input::file)?, fault))
}

struct Counting<'a, R>(R, &'a Progress);

impl<R: Read> Read for Counting<'_, R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(into)?;
        // `copy` looks for a cancellation; an error here would pass for damage.
        let _ = self.1.advance(count as u64);
        Ok(count)
    }
}

impl<R: Seek> Seek for Counting<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
