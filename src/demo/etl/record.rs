//! The kinds of record that current Windows writes, each with its header.

use uuid::Uuid;

use super::{Fields, Payload};

const TRACE_HEADER: u8 = 0xc0;
const TRACELOGGING_CHANNEL: u8 = 11;
const METADATA_ITEM: u16 = 11;
const PROVIDER_TRAITS_ITEM: u16 = 12;

/// When, where and by which thread a record is written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventContext {
    pub(crate) ticks: u64,
    pub(crate) cpu: u16,
    pub(crate) pid: u32,
    pub(crate) tid: u32,
    /// 4 or 8 bytes. A 32-bit process on 64-bit Windows writes 32-bit records.
    pub(crate) pointer_size: u8,
}

impl EventContext {
    /// A 64-bit thread on the first processor.
    pub(crate) fn new(ticks: u64, pid: u32, tid: u32) -> Self {
        Self { ticks, cpu: 0, pid, tid, pointer_size: 8 }
    }

    /// Bytes 2 and 3 of a header, given the numbers of its 32-bit and 64-bit forms.
    pub(super) fn marker(self, [narrow, wide]: [u8; 2]) -> [u8; 2] {
        [if self.pointer_size == 4 { narrow } else { wide }, TRACE_HEADER]
    }

    pub(super) fn thread_and_time(self, out: Payload) -> Payload {
        out.u32(self.tid).u32(self.pid).u64(self.ticks)
    }
}

pub(crate) trait Record {
    /// Adds header and payload to `out`, which is empty.
    fn encode(&self, origin: EventContext, out: Payload) -> Payload;
}

/// A kernel record with the system header, which names a thread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kernel<'a> {
    pub(crate) group: u8,
    pub(crate) opcode: u8,
    pub(crate) version: u8,
    pub(crate) payload: &'a [u8],
}

impl Kernel<'_> {
    /// All of the kernel's headers start alike, and differ in what `rest` adds.
    pub(super) fn encode_as(
        &self,
        marker: [u8; 2],
        out: Payload,
        rest: impl FnOnce(Payload) -> Payload,
    ) -> Payload {
        let start = out.u16(self.version.into()).bytes(&marker).u16(0).u8(self.opcode).u8(self.group);
        rest(start).bytes(self.payload).store_len_at(4)
    }
}

impl Record for Kernel<'_> {
    fn encode(&self, origin: EventContext, out: Payload) -> Payload {
        self.encode_as(origin.marker([1, 2]), out, |out| origin.thread_and_time(out).zeros(8))
    }
}

/// A kernel record with the perfinfo header, which has only a time.
pub(crate) struct PerfInfo<'a>(pub(crate) Kernel<'a>);

impl Record for PerfInfo<'_> {
    fn encode(&self, origin: EventContext, out: Payload) -> Payload {
        self.0.encode_as(origin.marker([16, 17]), out, |out| out.u64(origin.ticks))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Descriptor {
    pub(crate) id: u16,
    pub(crate) version: u8,
    pub(crate) channel: u8,
    pub(crate) level: u8,
    pub(crate) opcode: u8,
    pub(crate) task: u16,
    pub(crate) keywords: u64,
}

/// An event record. Without items, it is that of a manifest provider.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Event<'a> {
    pub(crate) provider: Uuid,
    pub(crate) descriptor: Descriptor,
    /// The flag for extended items is added when there are any.
    pub(crate) flags: u16,
    pub(crate) activity: Uuid,
    /// Extended items, by type.
    pub(crate) items: &'a [(u16, &'a [u8])],
    pub(crate) payload: &'a [u8],
}

impl Record for Event<'_> {
    fn encode(&self, origin: EventContext, out: Payload) -> Payload {
        let Descriptor { id, version, channel, level, opcode, task, keywords } = self.descriptor;
        let flags = self.flags | u16::from(!self.items.is_empty());
        let mut out = origin
            .thread_and_time(out.u16(0).bytes(&origin.marker([18, 19])).u16(flags).u16(0))
            .guid(self.provider)
            .u16(id)
            .bytes(&[version, channel, level, opcode])
            .u16(task)
            .u64(keywords)
            .zeros(8)
            .guid(self.activity);
        for (index, &(kind, data)) in self.items.iter().enumerate() {
            let (total, more) = ((8 + data.len()).next_multiple_of(8), index + 1 < self.items.len());
            out = out.u16(total as u16).u16(kind).u16(more.into()).u16(data.len() as u16).bytes(data).align();
        }
        out.bytes(self.payload).store_len_at(0)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Provider {
    pub(crate) name: &'static str,
    pub(crate) guid: Uuid,
}

impl Provider {
    pub(crate) const fn new(name: &'static str, guid: u128) -> Self {
        Self { name, guid: Uuid::from_u128(guid) }
    }
}

/// A TraceLogging event.
#[derive(Clone, Debug)]
pub(crate) struct Logged {
    pub(crate) provider: Provider,
    pub(crate) level: u8,
    pub(crate) opcode: u8,
    pub(crate) activity: Uuid,
    pub(crate) fields: Fields,
}

impl Logged {
    /// Informational, and neither a start nor a stop.
    pub(crate) fn new(provider: Provider, fields: Fields) -> Self {
        Self { provider, level: 4, opcode: 0, activity: Uuid::nil(), fields }
    }
}

impl Record for Logged {
    fn encode(&self, origin: EventContext, out: Payload) -> Payload {
        let &Self { provider, level, opcode, activity, ref fields } = self;
        let traits = Payload::with_usual_room().u16(0).astr(provider.name).store_len_at(0);
        let event = Event {
            provider: provider.guid,
            descriptor: Descriptor { channel: TRACELOGGING_CHANNEL, level, opcode, ..Descriptor::default() },
            flags: 0,
            activity,
            items: &[(PROVIDER_TRAITS_ITEM, &traits), (METADATA_ITEM, &fields.metadata)],
            payload: &fields.values,
        };
        event.encode(origin, out)
    }
}

/// A record that is encoded already.
impl Record for Payload {
    fn encode(&self, _: EventContext, out: Payload) -> Payload {
        out.bytes(self)
    }
}
