//! What comes before the events of a stream or a ring buffer: the header, the clock and the objects.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::bytes::{Cursor, Machine, text};
use super::clock::Timer;
use crate::import::LoadError;
use crate::import::rtos::MAX_CORES;

const MAGIC: u32 = 0x5053_4600;
pub(super) const VERSIONS: RangeInclusive<u16> = 10..=14;
/// Here the clock's fields changed places, and ring buffers got their present layout.
pub(super) const VERSION_OF_4_8: u16 = 13;
const WIDE_WORDS: u32 = 1 << 3;
const MAX_NAME_LEN: u64 = 1024;
const MAX_STATES: u64 = 64;

/// All that it takes to read events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Header {
    pub(super) machine: Machine,
    pub(super) version: u16,
    pub(super) port: u16,
    pub(super) cores: u8,
    pub(super) timer: Timer,
}

pub(super) struct Preamble<'a> {
    pub(super) header: Header,
    /// By address.
    pub(super) names: Vec<(u64, Cow<'a, str>)>,
    pub(super) len: usize,
}

/// A cursor at the version.
fn after_magic(bytes: &[u8]) -> Option<Cursor<'_>> {
    let (&magic, rest) = bytes.split_first_chunk()?;
    let is_big_endian = magic == MAGIC.to_be_bytes();
    (is_big_endian || magic == MAGIC.to_le_bytes())
        .then_some(Cursor { machine: Machine { is_big_endian, word_len: 4 }, rest })
}

#[inline]
pub(super) fn is_stream(bytes: &[u8]) -> bool {
    after_magic(bytes).is_some_and(|mut cursor| matches!(cursor.u16(), Ok(1..=255)))
}

pub(super) fn too_old(what: &str, version: u16, since: &str) -> LoadError {
    LoadError::Unreadable(format!(
        "this Tracealyzer {what} has format version {version}, from a TraceRecorder before {since}, which is not \
         read; record again with TraceRecorder {since} or later"
    ))
}

pub(super) fn damaged(what: &str) -> LoadError {
    LoadError::Unreadable(format!("the header of this Tracealyzer recording is damaged: {what}"))
}

pub(super) fn read(bytes: &[u8]) -> Result<Preamble<'_>, LoadError> {
    let mut cursor = after_magic(bytes).ok_or_else(|| damaged("it has no magic number"))?;
    let version = cursor.u16()?;
    if version < *VERSIONS.start() {
        return Err(too_old("recording", version, "4.6"));
    }
    let (port, options, cores) = (cursor.u16()?, cursor.u32()?, cursor.u32()? as u8);
    if usize::from(cores) > MAX_CORES {
        return Err(damaged(&format!("it has more than the limit of {MAX_CORES} cores")));
    }
    cursor.machine.word_len = if options & WIDE_WORDS == 0 { 4 } else { 8 };
    let _threshold_and_port_name = cursor.take(16)?;

    let kind = cursor.u32()?;
    let timer = if version < VERSION_OF_4_8 {
        Timer { kind, frequency: cursor.word()?, period: cursor.u32()? }
    } else {
        Timer { kind, period: cursor.u32()?, frequency: cursor.word()? }
    };
    let _state_of_the_clock = cursor.take(16)?;

    let (count, name_len, states) = (cursor.word()?, cursor.word()?, cursor.word()?);
    if name_len > MAX_NAME_LEN || states > MAX_STATES {
        return Err(damaged("its table of objects has impossible sizes"));
    }
    let mut names = Vec::new();
    for _ in 0..count {
        let address = cursor.word()?;
        let _states_and_options = cursor.take(states as usize * cursor.machine.word_len + 4)?;
        let name = text(cursor.take(name_len as usize)?);
        if address != 0 {
            names.push((address, name));
        }
    }
    let header = Header { machine: cursor.machine, version, port, cores: cores.max(1), timer };
    Ok(Preamble { header, names, len: bytes.len() - cursor.rest.len() })
}
