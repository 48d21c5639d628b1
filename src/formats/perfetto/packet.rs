//! What can be read of a packet without knowing the packets before it.

use super::ftrace::{Bundle, KernelEvents};
use super::track_event::TrackEvent;
use super::wire::{Extent, Reader, Wire};

/// The fields of `TracePacket`.
pub(super) mod field {
    pub(crate) const FTRACE_EVENTS: u32 = 1;
    pub(crate) const PROCESS_TREE: u32 = 2;
    pub(crate) const TRUSTED_UID: u32 = 3;
    pub(crate) const CLOCK_SNAPSHOT: u32 = 6;
    pub(crate) const SYS_STATS: u32 = 7;
    pub(crate) const TIMESTAMP: u32 = 8;
    pub(crate) const PROCESS_STATS: u32 = 9;
    pub(crate) const SEQUENCE_ID: u32 = 10;
    pub(crate) const TRACK_EVENT: u32 = 11;
    pub(crate) const INTERNED_DATA: u32 = 12;
    pub(crate) const SEQUENCE_FLAGS: u32 = 13;
    pub(crate) const TRACE_CONFIG: u32 = 33;
    pub(crate) const FTRACE_STATS: u32 = 34;
    pub(crate) const TRACE_STATS: u32 = 35;
    pub(crate) const SYNC_MARKER: u32 = 36;
    pub(crate) const ANDROID_LOG: u32 = 39;
    pub(crate) const STATE_CLEARED: u32 = 41;
    pub(crate) const PREVIOUS_DROPPED: u32 = 42;
    pub(crate) const PROCESS_DESCRIPTOR: u32 = 43;
    pub(crate) const THREAD_DESCRIPTOR: u32 = 44;
    pub(crate) const SYSTEM_INFO: u32 = 45;
    pub(crate) const ZLIB_PACKETS: u32 = 50;
    pub(crate) const GPU_COUNTERS: u32 = 52;
    pub(crate) const CLOCK_ID: u32 = 58;
    pub(crate) const DEFAULTS: u32 = 59;
    pub(crate) const TRACK_DESCRIPTOR: u32 = 60;
    pub(crate) const PERF_SAMPLE: u32 = 66;
    pub(crate) const GPU_MEMORY: u32 = 71;
    pub(crate) const FRAME_TIMELINE: u32 = 76;
    pub(crate) const TRUSTED_PID: u32 = 79;
    pub(crate) const FIRST_ON_SEQUENCE: u32 = 87;
    pub(crate) const MACHINE_ID: u32 = 98;
    pub(crate) const GPU_FREQUENCY: u32 = 129;
    pub(crate) const ZSTD_PACKETS: u32 = 133;

    pub(crate) fn is_number(field: u32) -> bool {
        matches!(field, TRUSTED_UID | TIMESTAMP | SEQUENCE_ID | SEQUENCE_FLAGS | CLOCK_ID | TRUSTED_PID)
            || matches!(field, STATE_CLEARED | PREVIOUS_DROPPED | FIRST_ON_SEQUENCE | MACHINE_ID)
    }

    pub(crate) fn is_message(field: u32) -> bool {
        matches!(field, FTRACE_EVENTS | PROCESS_TREE | CLOCK_SNAPSHOT | TRACK_EVENT | TRACK_DESCRIPTOR)
            || matches!(field, INTERNED_DATA | DEFAULTS | PROCESS_DESCRIPTOR | THREAD_DESCRIPTOR)
            || matches!(field, TRACE_CONFIG | SYNC_MARKER | SYSTEM_INFO | ZLIB_PACKETS | ZSTD_PACKETS)
            || matches!(field, ANDROID_LOG | FRAME_TIMELINE)
            || is_counters(field)
    }

    pub(crate) fn is_counters(field: u32) -> bool {
        matches!(field, SYS_STATS | PROCESS_STATS | GPU_COUNTERS | GPU_MEMORY | GPU_FREQUENCY)
    }

    /// Whether the field suggests that some bytes are a packet.
    pub(crate) fn is_usual(field: u32) -> bool {
        is_message(field) || matches!(field, TIMESTAMP | SEQUENCE_ID)
    }
}

const FLAG_STATE_CLEARED: u64 = 1;
const FLAG_NEEDS_STATE: u64 = 2;

#[derive(Default)]
pub(super) struct Packet {
    pub(super) body: Extent,
    pub(super) sequence: u32,
    pub(super) timestamp: Option<u64>,
    pub(super) clock: Option<u32>,
    pub(super) clears_state: bool,
    pub(super) needs_state: bool,
    pub(super) follows_loss: bool,
    pub(super) is_first: bool,
    pub(super) is_remote: bool,
    /// Whether it has interned data or defaults.
    pub(super) adds_state: bool,
    pub(super) payload: Payload,
}

#[derive(Default)]
pub(super) enum Payload {
    #[default]
    None,
    Event(TrackEvent),
    Ftrace(Bundle),
    /// Any other field, by its number.
    Other(u32, Extent),
    /// In place of this many bytes that could not be read.
    Damage(u32),
}

impl Packet {
    /// `None` if it is damaged. `body` is a slice of `chunk`; ftrace events go to `kernel`.
    #[inline]
    pub(super) fn parse(body: &[u8], chunk: &[u8], kernel: &mut KernelEvents) -> Option<Self> {
        let mut packet = Self { body: Extent::of(body, chunk), ..Self::default() };
        let mut fields = Reader(body);
        while let Some((number, value)) = fields.take_field() {
            match (number, value) {
                (field::TIMESTAMP, Wire::Varint(time)) => packet.timestamp = Some(time),
                (field::SEQUENCE_ID, Wire::Varint(id)) => packet.sequence = id as u32,
                (field::CLOCK_ID, Wire::Varint(id)) => packet.clock = Some(id as u32).filter(|&id| id != 0),
                (field::SEQUENCE_FLAGS, Wire::Varint(flags)) => {
                    packet.clears_state |= flags & FLAG_STATE_CLEARED != 0;
                    packet.needs_state |= flags & FLAG_NEEDS_STATE != 0;
                }
                (field::STATE_CLEARED, Wire::Varint(flag)) => packet.clears_state |= flag != 0,
                (field::PREVIOUS_DROPPED, Wire::Varint(flag)) => packet.follows_loss = flag != 0,
                (field::FIRST_ON_SEQUENCE, Wire::Varint(flag)) => packet.is_first = flag != 0,
                (field::MACHINE_ID, Wire::Varint(id)) => packet.is_remote = id != 0,
                (field::INTERNED_DATA | field::DEFAULTS, Wire::Bytes(state)) => {
                    packet.adds_state = Reader(state).is_sound().then_some(true)?;
                }
                (field::TRACK_EVENT, Wire::Bytes(event)) => {
                    packet.payload = Payload::Event(TrackEvent::parse(event, chunk)?);
                }
                (field::FTRACE_EVENTS, Wire::Bytes(bundle)) => {
                    packet.payload = Payload::Ftrace(Bundle::parse(bundle, chunk, kernel)?);
                }
                (_, Wire::Bytes(_)) if field::is_number(number) => return None,
                (_, Wire::Bytes(other)) => {
                    let is_packed =
                        matches!(number, field::SYNC_MARKER | field::ZLIB_PACKETS | field::ZSTD_PACKETS);
                    if field::is_message(number) && !is_packed && !Reader(other).is_sound() {
                        return None;
                    }
                    // A field that this reader does not know never hides one that it does.
                    if field::is_message(number) || matches!(packet.payload, Payload::None) {
                        packet.payload = Payload::Other(number, Extent::of(other, chunk));
                    }
                }
                _ if field::is_message(number) => return None,
                _ => {}
            }
        }
        fields.is_finished().then_some(packet)
    }

    pub(super) fn damaged(len: usize) -> Self {
        Self { payload: Payload::Damage(len as u32), ..Self::default() }
    }
}
