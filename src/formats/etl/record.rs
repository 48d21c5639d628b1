//! One record of a buffer. ETW has five families of header, each for 32 and for 64 bits; all are
//! read into one shape.

use super::bytes::{Cursor, array_at, i64_at, u16_at, u32_at, u64_at};

/// The pid or tid of a record that names none.
pub(super) const NO_ID: u32 = u32::MAX;

/// Types of extended item.
pub(super) mod item {
    pub(in super::super) const RELATED_ACTIVITY: u16 = 1;
    pub(in super::super) const USER_SID: u16 = 2;
    pub(in super::super) const STACK_32: u16 = 5;
    pub(in super::super) const STACK_64: u16 = 6;
    pub(in super::super) const TRACELOGGING: u16 = 11;
    pub(in super::super) const PROVIDER_TRAITS: u16 = 12;
}

/// The bytes at the start of a record that tell its family.
pub(super) const MARK_LEN: usize = 4;
const MARK_TRACE: u8 = 0xc0;
const MARK_MESSAGE: u8 = 0x90;
const EVENT_HEADER_LEN: usize = 80;
const EVENT_HAS_ITEMS: u16 = 0x1;
const EVENT_IS_TEXT: u16 = 0x4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Family {
    /// The kernel logger's system, compact and perfinfo records, which have a group but no GUID.
    #[default]
    Kernel,
    Classic,
    /// Manifest and TraceLogging events.
    Event,
    /// An event whose payload is one string.
    Text,
    /// WPP.
    Message,
}

/// What a header says of the type of its record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Descriptor {
    /// As it lies in the file.
    pub(super) guid: [u8; 16],
    /// The event's id, the message's number, or the kernel's group.
    pub(super) id: u16,
    pub(super) version: u16,
    pub(super) level: u8,
    pub(super) opcode: u8,
    pub(super) family: Family,
    pub(super) pointer_size: u8,
}

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub(super) descriptor: Descriptor,
    /// With the header, without the padding.
    pub(super) size: usize,
    /// Raw clock ticks. Only a WPP message can lack them.
    pub(super) ticks: Option<i64>,
    pub(super) pid: u32,
    pub(super) tid: u32,
    pub(super) keywords: u64,
    /// All zeros if there is none.
    pub(super) activity: [u8; 16],
    /// A TraceLogging event's description of itself.
    pub(super) metadata: &'a [u8],
    /// In an extended item.
    pub(super) has_stack: bool,
    items: &'a [u8],
    pub(super) payload: &'a [u8],
}

impl<'a> Record<'a> {
    /// The record at the start of `bytes`, unless its header is unknown or its size impossible.
    #[inline(always)]
    pub(super) fn parse(bytes: &'a [u8]) -> Option<Self> {
        let [_, _, header_type, mark] = array_at(bytes, 0)?;
        let sized_at = |at| bytes.get(..u16_at(bytes, at)?.into());
        let pointer_size = if matches!(header_type, 2 | 4 | 17 | 19 | 20 | 21) { 8 } else { 4 };
        match (mark, header_type) {
            (MARK_TRACE, 18 | 19) => Self::event(sized_at(0)?, pointer_size),
            (MARK_TRACE, 1 | 2) => Self::kernel(sized_at(4)?, 32, pointer_size),
            (MARK_TRACE, 3 | 4) => Self::kernel(sized_at(4)?, 24, pointer_size),
            (MARK_TRACE, 16 | 17) => Self::kernel(sized_at(4)?, 16, pointer_size),
            (MARK_TRACE, 10 | 20) => Self::classic(sized_at(0)?, 48, pointer_size),
            (MARK_TRACE, 11 | 21) => Self::classic(sized_at(0)?, 72, pointer_size),
            (MARK_MESSAGE, 0) => Self::message(sized_at(0)?),
            _ => None,
        }
    }

    /// The data of the first extended item of a type in `item`.
    pub(super) fn item(&self, wanted: u16) -> Option<&'a [u8]> {
        let mut rest = Cursor(self.items);
        std::iter::from_fn(|| Item::take(&mut rest)).find(|item| item.kind == wanted).map(|item| item.data)
    }

    #[inline(always)]
    fn event(bytes: &'a [u8], pointer_size: u8) -> Option<Self> {
        let (header, body) = bytes.split_first_chunk::<EVENT_HEADER_LEN>()?;
        let flags = u16_at(header, 4)?;
        let (mut rest, mut metadata) = (Cursor(body), &body[..0]);
        let (mut more, mut has_stack) = (flags & EVENT_HAS_ITEMS != 0, false);
        while more {
            let item = Item::take(&mut rest)?;
            if item.kind == item::TRACELOGGING {
                metadata = item.data;
            }
            has_stack |= matches!(item.kind, item::STACK_32 | item::STACK_64);
            more = item.more;
        }
        let descriptor = Descriptor {
            guid: array_at(header, 24)?,
            id: u16_at(header, 40)?,
            version: header[42].into(),
            level: header[44],
            opcode: header[45],
            family: if flags & EVENT_IS_TEXT == 0 { Family::Event } else { Family::Text },
            pointer_size,
        };
        Some(Self {
            keywords: u64_at(header, 48)?,
            activity: array_at(header, 64)?,
            metadata,
            has_stack,
            items: &body[..body.len() - rest.0.len()],
            ..Self::with_thread(descriptor, bytes, rest.0)?
        })
    }

    #[inline(always)]
    fn kernel(bytes: &'a [u8], header_len: usize, pointer_size: u8) -> Option<Self> {
        let [version, extras, _, _, _, _, opcode, group] = array_at(bytes, 0)?;
        let counters = usize::from(extras & 7) + usize::from(extras >> 7);
        let payload = bytes.get(header_len + 8 * counters..)?;
        let descriptor = Descriptor {
            id: group.into(),
            version: version.into(),
            opcode,
            pointer_size,
            ..Default::default()
        };
        if header_len > 16 {
            return Self::with_thread(descriptor, bytes, payload);
        }
        Some(Self { ticks: i64_at(bytes, 8), ..Self::bare(descriptor, bytes, payload) })
    }

    #[inline(always)]
    fn classic(bytes: &'a [u8], header_len: usize, pointer_size: u8) -> Option<Self> {
        let (header, payload) = bytes.split_at_checked(header_len)?;
        let descriptor = Descriptor {
            guid: array_at(header, 24)?,
            id: 0,
            version: u16_at(header, 6)?,
            level: header[5],
            opcode: header[4],
            family: Family::Classic,
            pointer_size,
        };
        Self::with_thread(descriptor, bytes, payload)
    }

    #[inline(always)]
    fn message(bytes: &'a [u8]) -> Option<Self> {
        const SEQUENCE: u16 = 0x01;
        const GUID: u16 = 0x02;
        const COMPONENT: u16 = 0x04;
        const TIME: u16 = 0x08 | 0x10;
        const THREAD: u16 = 0x20;
        const NARROW: u16 = 0x40;
        let mut rest = Cursor(bytes.get(4..)?);
        let (id, flags) = (rest.u16()?, rest.u16()?);
        let mut part = |flag: u16, len: usize| rest.take(if flags & flag == 0 { 0 } else { len });
        part(SEQUENCE, 4)?;
        let source = if flags & GUID == 0 { part(COMPONENT, 4)? } else { part(GUID, 16)? };
        let (time, thread) = (part(TIME, 8)?, part(THREAD, 8)?);
        let mut guid = [0; 16];
        guid[..source.len()].copy_from_slice(source);
        let pointer_size = if flags & NARROW == 0 { 8 } else { 4 };
        let descriptor = Descriptor { guid, id, family: Family::Message, pointer_size, ..Default::default() };
        Some(Self {
            ticks: i64_at(time, 0),
            tid: u32_at(thread, 0).unwrap_or(NO_ID),
            pid: u32_at(thread, 4).unwrap_or(NO_ID),
            ..Self::bare(descriptor, bytes, rest.0)
        })
    }

    /// Most headers have the tid, the pid and the time in the same place.
    #[inline(always)]
    fn with_thread(descriptor: Descriptor, bytes: &'a [u8], payload: &'a [u8]) -> Option<Self> {
        let (tid, pid, ticks) = (u32_at(bytes, 8)?, u32_at(bytes, 12)?, Some(i64_at(bytes, 16)?));
        Some(Self { tid, pid, ticks, ..Self::bare(descriptor, bytes, payload) })
    }

    #[inline(always)]
    fn bare(descriptor: Descriptor, bytes: &'a [u8], payload: &'a [u8]) -> Self {
        Self {
            descriptor,
            size: bytes.len(),
            ticks: None,
            pid: NO_ID,
            tid: NO_ID,
            keywords: 0,
            activity: [0; 16],
            metadata: &[],
            has_stack: false,
            items: &[],
            payload,
        }
    }
}

/// Whether these bytes can be the start of a record.
pub(super) fn has_record_mark(bytes: &[u8]) -> bool {
    matches!(bytes, [_, _, 1..=4 | 10 | 11 | 16..=21, MARK_TRACE, ..] | [_, _, 0, MARK_MESSAGE, ..])
}

struct Item<'a> {
    kind: u16,
    more: bool,
    data: &'a [u8],
}

impl<'a> Item<'a> {
    #[inline(always)]
    fn take(rest: &mut Cursor<'a>) -> Option<Self> {
        let item = rest.take(u16_at(rest.0, 0)?.into())?;
        let (header, body) = item.split_first_chunk::<8>()?;
        let data = body.get(..u16_at(header, 6)?.into())?;
        Some(Self { kind: u16_at(header, 2)?, more: header[4] & 1 != 0, data })
    }
}
