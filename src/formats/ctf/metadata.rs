//! Takes a `metadata` file out of its packets, if it has any, and hands it to its dialect's parser.

use std::borrow::Cow;

use super::model::Metadata;
use super::{json, tsdl};
use crate::support::text::decode_file;

pub(super) const MAX_METADATA_LEN: u64 = 256 << 20;
const PACKET_MAGIC: u32 = 0x75d1_1d57;
const HEADER_LEN: usize = 37;
/// A draft of CTF 2 added three zeros and the header's size.
const LONG_HEADER_LEN: usize = 44;

pub(super) fn sniff(head: &[u8]) -> bool {
    let text = decode_file(head);
    let text = text.trim_start();
    let is_tsdl = text.strip_prefix("/*").is_some_and(|rest| rest.trim_start().starts_with("CTF"));
    let is_json = text.starts_with(json::SEPARATOR) && text.contains("\"preamble\"");
    word_reader(head).is_some() || is_tsdl || is_json
}

/// All that is declared before the first fault, and that fault. A tracer appends to its metadata
/// as it goes, so what a crash leaves is still of use.
pub(super) fn parse(file: &[u8]) -> (Metadata, Option<String>) {
    let (bytes, packet_fault) = unpack(file);
    let text = decode_file(&bytes);
    let mut metadata = Metadata::default();
    let parse = if text.trim_start().starts_with(json::SEPARATOR) { json::parse } else { tsdl::parse };
    let fault = parse(&text, &mut metadata).err();
    (metadata, packet_fault.or(fault))
}

/// Reads words in the byte order of the packet's magic number, if it has one.
fn word_reader(packet: &[u8]) -> Option<fn([u8; 4]) -> u32> {
    let magic = *packet.first_chunk()?;
    [u32::from_le_bytes, u32::from_be_bytes].into_iter().find(|read| read(magic) == PACKET_MAGIC)
}

/// An editor or a shell may add a newline after the last packet.
fn is_padding(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == 0
}

fn unpack(file: &[u8]) -> (Cow<'_, [u8]>, Option<String>) {
    if word_reader(file).is_none() {
        return (file.into(), None);
    }
    let (mut joined, mut offset) = (Vec::new(), 0);
    while let Some(packet) = file.get(offset..).filter(|rest| !rest.iter().all(is_padding)) {
        match append_content(packet, &mut joined) {
            Ok(len) => offset += len,
            Err(fault) => return (joined.into(), Some(format!("the packet at byte {offset} {fault}"))),
        }
    }
    (joined.into(), None)
}

/// Returns the length of the packet.
fn append_content(packet: &[u8], into: &mut Vec<u8>) -> Result<usize, &'static str> {
    let read = word_reader(packet).ok_or("has no magic number")?;
    let (words, _) = packet.get(..HEADER_LEN).ok_or("is cut short")?.as_chunks();
    let (content_len, packet_len) = (read(words[6]) as usize / 8, read(words[7]) as usize / 8);
    if words[8][..2] != [0, 0] {
        return Err("is compressed or encrypted");
    }
    let is_long = words[8][3] == 2 && packet.get(HEADER_LEN) == Some(&0) && content_len >= LONG_HEADER_LEN;
    let header_len = if is_long { LONG_HEADER_LEN } else { HEADER_LEN };
    if !(header_len..=packet_len).contains(&content_len) {
        return Err("has impossible sizes");
    }
    into.extend(packet.get(header_len..content_len.min(packet.len())).unwrap_or_default());
    if content_len > packet.len() { Err("is cut short") } else { Ok(packet_len) }
}
