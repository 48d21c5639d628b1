//! A run of packets in the file, and the addresses of events in it.
//!
//! The contents of a chunk are its own bytes, then what each of its compressed packets holds. They
//! can be made again from the file, so nothing that was unpacked has to be kept.

use std::cmp::Ordering;
use std::io::{self, Read};
use std::ops::Range;

use super::framing::{CHUNK_LEN, MAX_PACKET_LEN, PACKET_TAG};
use super::ftrace::KernelEvents;
use super::packet::{Packet, Payload, field};
use super::wire::{Extent, delimited};
use crate::import::unpack::ZstdFrames;
use crate::import::{Input, LoadError, LocatorPacking};
use crate::support::units;

/// Real traces shrink about ten times.
const MAX_EXPANSION: u64 = 250;
/// Below this size, no expansion of a chunk counts as too much.
const ALWAYS_ALLOWED: u64 = 8_000_000;

/// Where an event's message starts: a chunk, an offset in its contents, and what pairing needs to
/// know without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Locator(pub(super) u64);

/// As in the file.
impl Ord for Locator {
    fn cmp(&self, other: &Self) -> Ordering {
        Self::PACKING.unpack(self.0).cmp(&Self::PACKING.unpack(other.0))
    }
}

impl PartialOrd for Locator {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Locator {
    const HAS_FLOWS: u64 = 1;
    const HAS_SAMPLES: u64 = 2;
    const FLAG_BITS: u32 = 2;
    /// A chunk ends with the packet that passes its length.
    const PACKING: LocatorPacking =
        LocatorPacking::for_offsets_below((2 * CHUNK_LEN as u32) << Self::FLAG_BITS);

    /// `message` is a whole field's contents. The locator points at its length, which precedes it.
    #[inline]
    pub(super) fn new(chunk: usize, message: Extent, contents: &[u8]) -> Self {
        let before = &contents[..message.start as usize - 1];
        // The tag ends in a byte below 0x80, and of the length only the last byte is.
        let offset = before.iter().rposition(|&byte| byte < 0x80).map_or(0, |tag_end| tag_end + 1);
        Self(Self::PACKING.pack(chunk, (offset as u32) << Self::FLAG_BITS))
    }

    pub(super) fn with(self, has_flows: bool, has_samples: bool) -> Self {
        Self(self.0 | (u64::from(has_flows) * Self::HAS_FLOWS) | (u64::from(has_samples) * Self::HAS_SAMPLES))
    }

    pub(super) fn chunk(self) -> usize {
        Self::PACKING.unpack(self.0).0
    }

    pub(super) fn message(self, contents: &[u8]) -> Option<&[u8]> {
        delimited(&mut contents.get((Self::PACKING.unpack(self.0).1 >> Self::FLAG_BITS) as usize..)?)
    }

    pub(super) fn has_flows(self) -> bool {
        self.0 & Self::HAS_FLOWS != 0
    }

    pub(super) fn has_samples(self) -> bool {
        self.0 & Self::HAS_SAMPLES != 0
    }
}

#[derive(Default)]
pub(super) struct Chunk {
    pub(super) bytes: Range<u64>,
    /// The compressed fields in it, with their numbers.
    compressed: Vec<(u32, Extent)>,
}

impl Chunk {
    /// For reading payloads back.
    pub(super) fn contents(&self, input: &Input) -> io::Result<Vec<u8>> {
        let mut contents = input.read_vec(self.bytes.start, self.len())?;
        for &(number, packed) in &self.compressed {
            // A fault was reported when the file was loaded, and gives the same bytes again.
            self.inflate(number, packed, &mut contents).map_err(io::Error::other)?;
        }
        Ok(contents)
    }

    pub(super) fn len(&self) -> usize {
        (self.bytes.end - self.bytes.start) as usize
    }

    /// Appends what a compressed field holds. Says whether that was all of it.
    fn inflate(&self, number: u32, packed: Extent, contents: &mut Vec<u8>) -> Result<bool, LoadError> {
        let limit = (self.len() as u64 * MAX_EXPANSION).clamp(ALWAYS_ALLOWED, MAX_PACKET_LEN);
        let room = limit - (contents.len() - self.len()) as u64;
        let packed = contents[packed.range()].to_vec();
        let start = contents.len();
        let outcome = match number {
            field::ZLIB_PACKETS => {
                flate2::bufread::ZlibDecoder::new(&packed[..]).take(room + 1).read_to_end(contents)
            }
            _ => ZstdFrames::new(&packed[..]).take(room + 1).read_to_end(contents),
        };
        if (contents.len() - start) as u64 > room {
            return Err(LoadError::Unreadable(format!(
                "the compressed packets from byte {} expand past the limit of {MAX_EXPANSION} times their size, \
                 or of {} at once",
                units::count(self.bytes.start),
                units::bytes(MAX_PACKET_LEN)
            )));
        }
        Ok(outcome.is_ok())
    }
}

/// One worker's chunk, taken apart. Its buffers serve one chunk after another.
#[derive(Default)]
pub(super) struct Parsed {
    pub(super) contents: Vec<u8>,
    /// In the order in which they apply, each with the place in the file that it comes from.
    pub(super) packets: Vec<(u64, Packet)>,
    pub(super) kernel: KernelEvents,
}

impl Parsed {
    pub(super) fn read(&mut self, input: &Input, bytes: Range<u64>) -> Result<Chunk, LoadError> {
        let mut chunk = Chunk { bytes, compressed: Vec::new() };
        input.read_into(chunk.bytes.start, chunk.len(), &mut self.contents)?;
        self.packets.clear();
        self.kernel.clear();
        let mut rest = 0..chunk.len();
        while !rest.is_empty() {
            let (place, left) = (chunk.bytes.start + rest.start as u64, rest.len());
            self.take_packet(&mut rest, place);
            let Some(&(
                _,
                Packet {
                    payload: Payload::Other(number @ (field::ZLIB_PACKETS | field::ZSTD_PACKETS), packed),
                    ..
                },
            )) = self.packets.last()
            else {
                continue;
            };
            self.packets.pop();
            chunk.compressed.push((number, packed));
            let start = self.contents.len();
            let is_whole = chunk.inflate(number, packed, &mut self.contents)?;
            let mut inner = start..self.contents.len();
            while !inner.is_empty() && is_whole {
                self.take_packet(&mut inner, place);
            }
            // Damage to compressed data garbles what follows it long before it shows.
            if !is_whole {
                self.packets.push((place, Packet::damaged(left - rest.len())));
            }
        }
        Ok(chunk)
    }

    #[inline]
    fn take_packet(&mut self, from: &mut Range<usize>, place: u64) {
        let mut rest = &self.contents[from.clone()];
        let body =
            rest.split_off_first().filter(|&&tag| tag == PACKET_TAG).and_then(|_| delimited(&mut rest));
        let len = from.len() - if body.is_some() { rest.len() } else { 0 };
        from.start += len;
        let packet = body.and_then(|body| Packet::parse(body, &self.contents, &mut self.kernel));
        self.packets.push((place, packet.unwrap_or_else(|| Packet::damaged(len))));
    }
}
