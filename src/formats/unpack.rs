//! Turns what can't be read at any offset (gzip, zstd, zip, a pipe) into an `Input`: in memory when
//! small, else in a temporary file without a name. Names in an archive never reach the disk.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::{Input, LoadError, detect};
use crate::support::progress::Progress;
use crate::support::units;

const MAX_IN_MEMORY: usize = 32 << 20;
const MAX_LAYERS: usize = 3;
/// Traces that are mostly padding reach about 1,000 times, which is as far as gzip can go.
const MAX_EXPANSION: u64 = 2_000;
/// Below this size, no expansion counts as too much.
const ALWAYS_ALLOWED: u64 = 256_000_000;

/// What was unpacked, and what cut it short if anything did.
type Unpacked = (Input, Option<String>);

pub(super) fn spool(reader: &mut dyn Read, progress: &Progress) -> Result<Input, LoadError> {
    progress.start("reading", 0);
    match copy(reader, u64::MAX, progress)? {
        (_, Some(error)) => Err(LoadError::Unreadable(error)),
        (input, None) => Ok(input),
    }
}

/// Takes off every layer of compression.
pub(super) fn unwrap(mut input: Input, progress: &Progress) -> Result<Unpacked, LoadError> {
    let limit = input.len().saturating_mul(MAX_EXPANSION).max(ALWAYS_ALLOWED);
    let mut damage = None;
    for _ in 0..=MAX_LAYERS {
        progress.start("unpacking", input.len());
        let packed = || BufReader::with_capacity(1 << 16, Counting(input.stream(), progress));
        let (inner, fault) = match input.head(4)?.as_slice() {
            [0x1f, 0x8b, 8, _] => copy(&mut flate2::bufread::MultiGzDecoder::new(packed()), limit, progress)?,
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
                copy(&mut ZstdFrames::new(packed()), limit, progress)?
            }
            b"PK\x03\x04" | b"PK\x05\x06" => unzip(packed(), limit, progress)?,
            _ => return Ok((input, damage)),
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

/// Takes the largest member that is a trace: an archive from PerfView holds logs and symbols too.
fn unzip(mut packed: impl Read + io::Seek, limit: u64, progress: &Progress) -> Result<Unpacked, LoadError> {
    let damaged = |error| LoadError::Unreadable(format!("the zip archive can't be read ({error})"));
    let is_trace = |head: &[u8]| detect::sniff(head).is_some() || head.starts_with(&[0x1f, 0x8b, 8]);
    let head_of = |member: &mut dyn Read| {
        let mut head = Vec::new();
        // A member that is damaged further on still counts by what it starts with.
        let _ = member.take(detect::HEAD_LEN as u64).read_to_end(&mut head);
        head
    };
    let mut archive = match zip::ZipArchive::new(&mut packed) {
        Ok(archive) => archive,
        // The directory is at the end, so a copy that was cut short has none.
        Err(error) => {
            packed.rewind()?;
            while let Ok(Some(mut member)) = zip::read::read_zipfile_from_stream(&mut packed) {
                let head = head_of(&mut member);
                if is_trace(&head) {
                    let (input, fault) = copy(&mut head.chain(member), limit, progress)?;
                    return Ok((input, fault.or_else(|| Some(error.to_string()))));
                }
            }
            return Err(damaged(error));
        }
    };
    let (mut best, mut refusal) = (None, None);
    for index in 0..archive.len() {
        match archive.by_index(index) {
            Ok(mut member) => {
                best = best.max(is_trace(&head_of(&mut member)).then_some((member.size(), index)));
            }
            Err(error) => refusal = Some(error),
        }
    }
    let no_trace =
        || refusal.map_or_else(|| detect::not_a_trace("this zip archive holds no trace file"), damaged);
    let (_, index) = best.ok_or_else(no_trace)?;
    copy(&mut archive.by_index(index).map_err(damaged)?, limit, progress)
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

impl<R: io::Seek> io::Seek for Counting<'_, R> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

/// ruzstd's own reader stops after one frame, and `pzstd` and `cat` make files of many.
pub(super) struct ZstdFrames<R> {
    packed: R,
    frame: FrameDecoder,
}

impl<R: BufRead> ZstdFrames<R> {
    pub(super) fn new(packed: R) -> Self {
        Self { packed, frame: FrameDecoder::new() }
    }
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.packed, one_block).map_err(io::Error::other)?;
            } else if self.packed.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                match self.frame.reset(&mut self.packed) {
                    Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                        length,
                        ..
                    })) => {
                        io::copy(&mut (&mut self.packed).take(length.into()), &mut io::sink())?;
                    }
                    started => started.map_err(io::Error::other)?,
                }
            }
        }
        self.frame.read(into)
    }
}
