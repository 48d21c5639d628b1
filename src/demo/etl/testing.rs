//! What only tests write: the older kinds of record, and compressed buffers.

use std::collections::HashMap;

use uuid::Uuid;

use super::{BUFFER_HEADER_LEN, EventContext, Kernel, Payload, Record};

/// A kernel record with the compact header, which lacks the processor times.
pub(crate) struct Compact<'a>(pub(crate) Kernel<'a>);

impl Record for Compact<'_> {
    fn encode(&self, origin: EventContext, out: Payload) -> Payload {
        self.0.encode_as(origin.marker([3, 4]), out, |out| origin.thread_and_time(out))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Classic<'a> {
    pub(crate) guid: Uuid,
    pub(crate) opcode: u8,
    pub(crate) level: u8,
    pub(crate) version: u16,
    pub(crate) payload: &'a [u8],
}

impl Classic<'_> {
    fn encode_as(&self, kinds: [u8; 2], instance: &[u8], origin: EventContext, out: Payload) -> Payload {
        let start = out.u16(0).bytes(&origin.marker(kinds)).u8(self.opcode).u8(self.level).u16(self.version);
        let header = origin.thread_and_time(start).guid(self.guid).zeros(8).bytes(instance);
        header.bytes(self.payload).store_len_at(0)
    }
}

impl Record for Classic<'_> {
    fn encode(&self, origin: EventContext, out: Payload) -> Payload {
        self.encode_as([10, 20], &[], origin, out)
    }
}

/// A classic record whose header goes on with two instance ids and a parent's GUID.
pub(crate) struct Instance<'a>(pub(crate) Classic<'a>);

impl Record for Instance<'_> {
    fn encode(&self, origin: EventContext, out: Payload) -> Payload {
        self.0.encode_as([11, 21], &Payload::default().u32s(&[2, 1]).guid(self.0.guid), origin, out)
    }
}

/// A WPP message with a GUID, a time and a thread.
pub(crate) struct Message<'a> {
    pub(crate) guid: Uuid,
    pub(crate) number: u16,
    pub(crate) payload: &'a [u8],
}

impl Record for Message<'_> {
    fn encode(&self, origin: EventContext, out: Payload) -> Payload {
        let flags = 0x2a | if origin.pointer_size == 4 { 0x40 } else { 0x80 };
        let header = out.u16(0).bytes(&[0, 0x90]).u16(self.number).u16(flags).guid(self.guid);
        header.u64(origin.ticks).u32(origin.tid).u32(origin.pid).bytes(self.payload).store_len_at(0)
    }
}

/// The same file with every buffer but the first compressed.
pub(crate) fn compress_buffers(file: &[u8]) -> Vec<u8> {
    let number = |bytes: &[u8], at: usize| u32::from_le_bytes(bytes[at..][..4].try_into().unwrap()) as usize;
    let size = number(file, 0);
    let mut out = file[..size].to_vec();
    for buffer in file[size..].chunks(size) {
        let (header, records) = buffer[..number(buffer, 48)].split_at(BUFFER_HEADER_LEN);
        let mut packed = [header, &xpress(records)].concat();
        let packed_len = packed.len() as u32;
        packed[..4].copy_from_slice(&packed_len.to_le_bytes());
        packed[52] |= 0x40;
        out.extend(packed);
    }
    out
}

/// Plain LZ77 Xpress, matching each place against the last one that began with the same three bytes.
pub(crate) fn xpress(input: &[u8]) -> Vec<u8> {
    const MAX_DISTANCE: usize = 1 << 13;
    let mut encoder = Xpress::default();
    let mut last_seen = HashMap::new();
    let mut at = 0;
    while at < input.len() {
        let earlier = input.get(at..at + 3).and_then(|start| last_seen.insert(start, at));
        if let Some(from) = earlier.filter(|from| at - from <= MAX_DISTANCE) {
            let len = input[from..].iter().zip(&input[at..]).take_while(|(old, new)| old == new).count();
            encoder.copy(at - from, len);
            at += len;
        } else {
            encoder.flag(false);
            encoder.out.push(input[at]);
            at += 1;
        }
    }
    // A copy with no input left ends the stream.
    encoder.flag(true);
    encoder.out
}

#[derive(Default)]
struct Xpress {
    out: Vec<u8>,
    flags_at: usize,
    flags_left: usize,
    /// The byte whose high half is still free for a length.
    half_used: Option<usize>,
}

impl Xpress {
    fn flag(&mut self, is_copy: bool) {
        if self.flags_left == 0 {
            (self.flags_at, self.flags_left) = (self.out.len(), 32);
            self.out.extend([0; 4]);
        }
        self.flags_left -= 1;
        self.out[self.flags_at + self.flags_left / 8] |= u8::from(is_copy) << (self.flags_left % 8);
    }

    fn copy(&mut self, distance: usize, len: usize) {
        let extra = len - 3;
        self.flag(true);
        self.out.extend((((distance - 1) << 3 | extra.min(7)) as u16).to_le_bytes());
        let Some(past_bits) = extra.checked_sub(7) else { return };
        let nibble = past_bits.min(15) as u8;
        if let Some(at) = self.half_used.take() {
            self.out[at] |= nibble << 4;
        } else {
            self.half_used = Some(self.out.len());
            self.out.push(nibble);
        }
        let Some(past_nibble) = past_bits.checked_sub(15) else { return };
        self.out.push(past_nibble.min(255) as u8);
        if past_nibble >= 255 {
            match u16::try_from(extra) {
                Ok(extra) => self.out.extend(extra.to_le_bytes()),
                Err(_) => self.out.extend_from_slice(&Payload::default().u16(0).u32(extra as u32)),
            }
        }
    }
}
