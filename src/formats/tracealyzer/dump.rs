//! Finds a snapshot in a dump of a device's RAM, which may be in Intel HEX.

use std::collections::BTreeMap;

use memchr::memmem;

use super::{classic, ring};
use crate::import::{HEAD_LEN, Imported, Input, LoadError, any_window};
use crate::support::progress::Progress;
use crate::support::text::decode_file;

const MARKER_LEN: usize = 12;
pub(super) const RING_MARKER: &[u8; MARKER_LEN] = b"\x05\x06\x07\x08\x75\x76\x77\x78\xf5\xf6\xf7\xf8";
pub(super) const CLASSIC_MARKER: &[u8; MARKER_LEN] = b"\x01\x02\x03\x04\x71\x72\x73\x74\xf1\xf2\xf3\xf4";
/// A dump of just the recorder's data has its marker within this many bytes.
const NEAR_THE_START: usize = 64;
/// RAM can hold stale copies of a marker.
const MOST_MARKERS_TRIED: usize = 16;

/// Types of Intel HEX record.
const DATA: u8 = 0;
const SEGMENT: u8 = 2;
const UPPER_ADDRESS: u8 = 4;
/// A hole in the addresses is filled up to this size, since a writer may leave out empty lines.
const LARGEST_HOLE_FILLED: u64 = 1 << 20;
const MOST_FILLED: u64 = 1 << 26;

fn has_marker(bytes: &[u8]) -> bool {
    [RING_MARKER, CLASSIC_MARKER].iter().any(|marker| memmem::find(bytes, *marker).is_some())
}

pub(super) fn starts_with_snapshot(head: &[u8]) -> bool {
    has_marker(&head[..head.len().min(NEAR_THE_START)])
}

/// Whether there is a snapshot anywhere in the file, or may be once its text is decoded.
pub(in crate::formats) fn search(input: &Input, progress: &Progress) -> Result<bool, LoadError> {
    Ok(is_intel_hex(&input.head(HEAD_LEN)?) || any_window(input, progress, has_marker)?)
}

pub(super) fn load(mut dump: Vec<u8>, progress: &Progress) -> Result<Vec<Imported>, LoadError> {
    if is_intel_hex(&dump[..dump.len().min(HEAD_LEN)]) {
        dump = from_intel_hex(&decode_file(&dump))?;
    }
    let find = |marker: &'static [u8; MARKER_LEN]| {
        memmem::find_iter(&dump, marker).take(MOST_MARKERS_TRIED).map(move |at| (at + MARKER_LEN, marker))
    };
    let mut first_error = None;
    for (start, marker) in find(RING_MARKER).chain(find(CLASSIC_MARKER)) {
        let load = if marker == RING_MARKER { ring::load } else { classic::load };
        match load(&dump, start, progress) {
            Err(error @ LoadError::Unreadable(_)) => _ = first_error.get_or_insert(error),
            outcome => return outcome.map(|part| vec![part]),
        }
    }
    let none =
        "this Intel HEX file holds no Tracealyzer snapshot; dump the RAM that the recorder's data lies in";
    Err(first_error.unwrap_or_else(|| LoadError::Unreadable(none.to_owned())))
}

fn lines(text: &str) -> impl Iterator<Item = (&str, usize)> {
    // DOS ended a text file with 0x1a.
    let lines = text.lines().zip(1..).flat_map(|(line, number)| line.split('\r').map(move |it| (it, number)));
    lines
        .map(|(line, number)| (line.trim().trim_end_matches('\x1a'), number))
        .filter(|(line, _)| !line.is_empty())
}

fn is_intel_hex(head: &[u8]) -> bool {
    lines(&decode_file(head)).next().is_some_and(|(line, _)| record(line).is_some())
}

/// Its type, address and data, if its length and checksum are right.
fn record(line: &str) -> Option<(u8, u16, Vec<u8>)> {
    let (pairs, []) = line.strip_prefix(':')?.as_bytes().as_chunks::<2>() else { return None };
    let digit = |digit: u8| char::from(digit).to_digit(16);
    let bytes: Vec<u8> = pairs
        .iter()
        .map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8))
        .collect::<Option<_>>()?;
    let [len, high, low, kind, ref data @ .., _checksum] = bytes[..] else { return None };
    let is_sound =
        data.len() == usize::from(len) && bytes.iter().fold(0, |sum: u8, &it| sum.wrapping_add(it)) == 0;
    is_sound.then(|| (kind, u16::from_be_bytes([high, low]), data.to_vec()))
}

/// The data in order of address.
fn from_intel_hex(text: &str) -> Result<Vec<u8>, LoadError> {
    let (mut pieces, mut base, mut lines) = (BTreeMap::new(), 0, lines(text).peekable());
    while let Some((line, number)) = lines.next() {
        match record(line) {
            Some((DATA, address, data)) => _ = pieces.insert(base + u64::from(address), data),
            Some((kind @ (SEGMENT | UPPER_ADDRESS), _, data)) if data.len() == 2 => {
                base =
                    u64::from(u16::from_be_bytes([data[0], data[1]])) << if kind == SEGMENT { 4 } else { 16 };
            }
            Some(_) => {}
            // The file is cut short, as its snapshot will show.
            None if lines.peek().is_none() => {}
            None => {
                let message =
                    format!("line {number} of this Intel HEX file is no record, or fails its checksum");
                return Err(LoadError::Unreadable(message));
            }
        }
    }
    let (mut dump, mut end, mut filled) = (Vec::new(), None, 0);
    for (address, data) in pieces {
        let hole = end.map_or(0, |end| address.saturating_sub(end));
        if hole <= LARGEST_HOLE_FILLED && filled + hole <= MOST_FILLED {
            dump.resize(dump.len() + hole as usize, 0);
            filled += hole;
        }
        end = Some(address + data.len() as u64);
        dump.extend(data);
    }
    Ok(dump)
}
