//! Perfetto's `TracePacket`: its field numbers, and the one sequence that an export is written on.

use crate::support::protobuf::Message;

const IN_TRACE: u32 = 1;
const SEQUENCE_ID: u32 = 10;
pub(super) const FTRACE_EVENTS: u32 = 1;
pub(super) const TIMESTAMP: u32 = 8;
pub(super) const TRACK_EVENT: u32 = 11;
pub(super) const INTERNED_DATA: u32 = 12;
pub(super) const SEQUENCE_FLAGS: u32 = 13;
pub(super) const TRACK_DESCRIPTOR: u32 = 60;
pub(super) const PERF_SAMPLE: u32 = 66;
/// A bit of `SEQUENCE_FLAGS`.
pub(super) const STATE_CLEARED: u64 = 1;

pub(super) fn add_packet(out: &mut Message, fill: impl FnOnce(&mut Message)) {
    out.message(IN_TRACE, |packet| fill(packet.uint(SEQUENCE_ID, 1)));
}
