//! Tells records of one type from those of another while the file is read, before any schema is
//! known. Each type becomes one kind of the trace.

use foldhash::HashMap;
use uuid::Uuid;

use super::bytes::{Cursor, Encoding, u64_at};
use super::record::{Descriptor, Family, Record, item};
use super::schema::{EventKey, Purpose, Selector, builtin};

const CACHE_BITS: u32 = 11;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct RecordTypeKey {
    pub(super) descriptor: Descriptor,
    /// TraceLogging events of one name can have different fields, and all may have the id 0.
    pub(super) metadata: Vec<u8>,
}

#[derive(Clone)]
pub(super) struct RecordType {
    pub(super) key: RecordTypeKey,
    /// What its schema is filed under, if it can have one outside itself.
    pub(super) event: Option<EventKey>,
    pub(super) purpose: Purpose,
    /// As the first record of this type gave it.
    pub(super) provider_name: Option<String>,
    /// Where the payload names a process and a thread, for headers that don't.
    pub(super) pid_offset: Option<usize>,
    pub(super) tid_offset: Option<usize>,
}

impl RecordType {
    fn new(key: RecordTypeKey, record: &Record<'_>) -> Self {
        let Descriptor { guid, id, version, opcode, family, pointer_size, .. } = key.descriptor;
        let provider = Uuid::from_bytes_le(guid);
        let event = match family {
            Family::Kernel => builtin::kernel_event(id, opcode),
            Family::Classic => Some(EventKey { provider, selector: Selector::Opcode(opcode) }),
            Family::Event if key.metadata.is_empty() => {
                Some(EventKey { provider, selector: Selector::Id(id) })
            }
            _ => None,
        };
        let known = event.and_then(|event| builtin::library().nearest(event, version));
        let offset = |names| known?.layout.offset_of(names, pointer_size.into());
        let traits = record.item(item::PROVIDER_TRAITS).and_then(|traits| traits.get(2..));
        Self {
            event,
            purpose: event.map_or(Purpose::Other, |event| Purpose::of(event, known)),
            provider_name: traits.and_then(|traits| Cursor(traits).string(Encoding::Narrow)),
            pid_offset: offset(builtin::PID_FIELDS),
            tid_offset: offset(builtin::TID_FIELDS),
            key,
        }
    }
}

/// A descriptor and the length of the metadata, packed to be compared without branches.
type Packed = [u64; 4];

/// The type last found under a short hash, with all that most records need of it.
#[derive(Clone, Copy, Default)]
struct Recent {
    packed: Packed,
    number: u32,
    is_needed_to_load: bool,
}

/// One worker's types, numbered as it meets them.
pub(super) struct RecordTypes {
    types: Vec<RecordType>,
    numbers: HashMap<RecordTypeKey, u32>,
    recent: Box<[Recent; 1 << CACHE_BITS]>,
    wanted: RecordTypeKey,
}

impl Default for RecordTypes {
    fn default() -> Self {
        // No record packs to zeros, since it has a pointer size.
        let recent = Box::new([Recent::default(); _]);
        Self { types: Vec::new(), numbers: HashMap::default(), recent, wanted: RecordTypeKey::default() }
    }
}

impl RecordTypes {
    #[inline]
    pub(super) fn all(&self) -> &[RecordType] {
        &self.types
    }

    /// The number of the record's record_type, and whether loading needs its payload.
    #[inline(always)]
    pub(super) fn find(&mut self, record: &Record<'_>) -> (usize, bool) {
        let packed = pack(&record.descriptor, record.metadata);
        let slot = short_hash(&packed, record.metadata);
        let recent = &self.recent[slot];
        let is_hit = recent.packed.iter().zip(packed).fold(0, |differs, (a, b)| differs | a ^ b) == 0
            && (record.metadata.is_empty()
                || self.types[recent.number as usize].key.metadata == record.metadata);
        if !is_hit {
            let number = self.find_or_add(*record);
            let is_needed_to_load = self.types[number as usize].purpose.is_needed_to_load();
            self.recent[slot] = Recent { packed, number, is_needed_to_load };
        }
        (self.recent[slot].number as usize, self.recent[slot].is_needed_to_load)
    }

    #[cold]
    fn find_or_add(&mut self, record: Record<'_>) -> u32 {
        self.wanted.descriptor = record.descriptor;
        record.metadata.clone_into(&mut self.wanted.metadata);
        self.numbers.get(&self.wanted).copied().unwrap_or_else(|| {
            let number = self.types.len() as u32;
            self.numbers.insert(self.wanted.clone(), number);
            self.types.push(RecordType::new(self.wanted.clone(), &record));
            number
        })
    }
}

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    u64_at(bytes, at).unwrap_or(0)
}

#[inline(always)]
fn pack(descriptor: &Descriptor, metadata: &[u8]) -> Packed {
    let Descriptor { guid, id, version, level, opcode, family, pointer_size } = *descriptor;
    let rest = u32::from_le_bytes([opcode, level, family as u8, pointer_size]);
    let numbers = u64::from(id) | u64::from(version) << 16 | u64::from(rest) << 32;
    [word(&guid, 0), word(&guid, 8), numbers, metadata.len() as u64]
}

/// Of the metadata, only the length, the start of the name and the end of the last field count.
#[inline(always)]
fn short_hash([guid, _, numbers, _]: &Packed, metadata: &[u8]) -> usize {
    let text = word(metadata, 0) ^ word(metadata, 8).rotate_left(13);
    let tail = word(metadata, metadata.len().saturating_sub(8)).rotate_left(29);
    ((guid ^ numbers ^ text ^ tail).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS)) as usize
}
