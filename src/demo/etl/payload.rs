//! Builds the bytes of a record: little-endian and packed, as ETW has them.

use std::ops::Deref;

use uuid::Uuid;

#[derive(Clone, Debug, Default)]
pub(crate) struct Payload(Vec<u8>);

impl Payload {
    /// Empty, with room for a usual record, so that it is built without growing.
    pub(crate) fn with_usual_room() -> Self {
        Self(Vec::with_capacity(128))
    }

    pub(crate) fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    pub(crate) fn zeros(mut self, count: usize) -> Self {
        self.0.resize(self.0.len() + count, 0);
        self
    }

    pub(crate) fn u8(self, number: u8) -> Self {
        self.bytes(&[number])
    }

    pub(crate) fn u16(self, number: u16) -> Self {
        self.bytes(&number.to_le_bytes())
    }

    pub(crate) fn u32(self, number: u32) -> Self {
        self.bytes(&number.to_le_bytes())
    }

    pub(crate) fn u64(self, number: u64) -> Self {
        self.bytes(&number.to_le_bytes())
    }

    pub(crate) fn f32(self, number: f32) -> Self {
        self.u32(number.to_bits())
    }

    pub(crate) fn u32s(self, numbers: &[u32]) -> Self {
        numbers.iter().copied().fold(self, Self::u32)
    }

    pub(crate) fn u64s(self, numbers: &[u64]) -> Self {
        numbers.iter().copied().fold(self, Self::u64)
    }

    pub(crate) fn guid(self, guid: Uuid) -> Self {
        self.bytes(&guid.to_bytes_le())
    }

    /// UTF-8 and a zero.
    pub(crate) fn astr(self, text: &str) -> Self {
        self.bytes(text.as_bytes()).u8(0)
    }

    /// UTF-16 and a zero.
    pub(crate) fn wstr(mut self, text: &str) -> Self {
        self.0.reserve(2 * text.len() + 2);
        text.encode_utf16().fold(self, Self::u16).u16(0)
    }

    /// Pads to a multiple of 8, where records and extended items start.
    pub(super) fn align(self) -> Self {
        let padding = self.len().next_multiple_of(8) - self.len();
        self.zeros(padding)
    }

    /// Overwrites the `u16` at `offset` with the length so far. The writer refuses a longer record.
    pub(super) fn store_len_at(mut self, offset: usize) -> Self {
        let len = self.len() as u16;
        self.0[offset..][..2].copy_from_slice(&len.to_le_bytes());
        self
    }

    pub(super) fn clear(mut self) -> Self {
        self.0.clear();
        self
    }
}

impl Deref for Payload {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// The name and fields of a TraceLogging event, which describes itself: each field goes both into
/// the metadata and into the payload.
#[derive(Clone, Debug)]
pub(crate) struct Fields {
    pub(super) metadata: Payload,
    pub(super) values: Payload,
}

impl Fields {
    pub(crate) fn of(event_name: &str) -> Self {
        let (size, tags) = (0, 0);
        Self {
            metadata: Payload::with_usual_room().u16(size).u8(tags).astr(event_name).store_len_at(0),
            values: Payload::with_usual_room(),
        }
    }

    /// A field of any type. `types` is the in-type byte and what follows it in the metadata.
    pub(crate) fn field(self, name: &str, types: &[u8], value: impl FnOnce(Payload) -> Payload) -> Self {
        Self { metadata: self.metadata.astr(name).bytes(types).store_len_at(0), values: value(self.values) }
    }

    pub(crate) fn wstr(self, name: &str, text: &str) -> Self {
        self.field(name, &[1], |values| values.wstr(text))
    }

    pub(crate) fn astr(self, name: &str, text: &str) -> Self {
        self.field(name, &[2], |values| values.astr(text))
    }

    pub(crate) fn u32(self, name: &str, number: u32) -> Self {
        self.field(name, &[8], |values| values.u32(number))
    }

    pub(crate) fn u64(self, name: &str, number: u64) -> Self {
        self.field(name, &[10], |values| values.u64(number))
    }

    pub(crate) fn f64(self, name: &str, number: f64) -> Self {
        self.field(name, &[12], |values| values.u64(number.to_bits()))
    }

    pub(crate) fn bool(self, name: &str, truth: bool) -> Self {
        self.field(name, &[13], |values| values.u32(truth.into()))
    }

    pub(crate) fn guid(self, name: &str, guid: Uuid) -> Self {
        self.field(name, &[15], |values| values.guid(guid))
    }

    pub(crate) fn hresult(self, name: &str, code: u32) -> Self {
        const INT32_SHOWN_AS_HRESULT: [u8; 2] = [0x80 | 7, 15];
        self.field(name, &INT32_SHOWN_AS_HRESULT, |values| values.u32(code))
    }
}
