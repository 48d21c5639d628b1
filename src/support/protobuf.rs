//! Writes protocol buffers, field by field, with no schema.

const VARINT: u64 = 0;
const FIXED64: u64 = 1;
const LENGTH_DELIMITED: u64 = 2;

/// An encoded message. Each method appends one field, by its number.
#[derive(Clone, Debug, Default)]
pub(crate) struct Message(Vec<u8>);

impl Message {
    pub(crate) fn uint(&mut self, field: u32, value: u64) -> &mut Self {
        self.tag(field, VARINT).varint(value)
    }

    /// `int32` and `int64`, which are two's complement and not zigzag.
    pub(crate) fn int(&mut self, field: u32, value: i64) -> &mut Self {
        self.uint(field, value.cast_unsigned())
    }

    pub(crate) fn fixed64(&mut self, field: u32, value: u64) -> &mut Self {
        self.tag(field, FIXED64).0.extend_from_slice(&value.to_le_bytes());
        self
    }

    pub(crate) fn double(&mut self, field: u32, value: f64) -> &mut Self {
        self.fixed64(field, value.to_bits())
    }

    pub(crate) fn bytes(&mut self, field: u32, value: &[u8]) -> &mut Self {
        self.tag(field, LENGTH_DELIMITED).varint(value.len() as u64).0.extend_from_slice(value);
        self
    }

    pub(crate) fn string(&mut self, field: u32, value: &str) -> &mut Self {
        self.bytes(field, value.as_bytes())
    }

    /// A nested message, which `fill` writes in place.
    pub(crate) fn message(&mut self, field: u32, fill: impl FnOnce(&mut Self)) -> &mut Self {
        // Most messages are short enough for a length of one byte.
        let start = self.tag(field, LENGTH_DELIMITED).varint(0).0.len();
        fill(self);
        let end = self.0.len();
        let digits = self.varint((end - start) as u64).0.len() - end;
        self.0[start - 1] = self.0.remove(end);
        self.0[start..].rotate_right(digits - 1);
        self
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    fn tag(&mut self, field: u32, wire_type: u64) -> &mut Self {
        self.varint(u64::from(field) << 3 | wire_type)
    }

    #[inline]
    fn varint(&mut self, value: u64) -> &mut Self {
        put_varint(value, &mut self.0);
        self
    }
}

#[inline]
pub(crate) fn put_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scalars_have_their_wire_types() {
        let mut message = Message::default();
        message.uint(1, 150).string(2, "hi").double(3, 1.0);
        assert_eq!(message.as_bytes(), b"\x08\x96\x01\x12\x02hi\x19\0\0\0\0\0\0\xf0\x3f");
        message.clear();
        assert_eq!(message.int(16, -2).as_bytes(), b"\x80\x01\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01");
    }

    #[test]
    fn a_nested_message_equals_its_bytes_at_any_length() {
        for length in [0, 125, 126, 20_000] {
            let text = "x".repeat(length);
            let (mut inner, mut copied, mut nested) = <(Message, Message, Message)>::default();
            copied.bytes(7, inner.string(1, &text).as_bytes()).uint(2, 1);
            nested.message(7, |inner| _ = inner.string(1, &text)).uint(2, 1);
            assert_eq!(nested.as_bytes(), copied.as_bytes());
        }
    }
}
