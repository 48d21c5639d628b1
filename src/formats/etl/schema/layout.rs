//! The fields of a payload: their names, how they are stored, and how they are shown.

use std::sync::Arc;

use foldhash::HashMap;

use crate::formats::etl::bytes::Encoding;

/// How deep structs may nest.
pub(super) const MAX_DEPTH: usize = 32;
/// Names and labels are cut to this many bytes, since each is copied for every value that it names.
const MAX_NAME_LEN: usize = 256;

/// The number of items in an array, or of characters or bytes in a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    Fixed(u16),
    /// The value of the earlier property that has this slot.
    Slot(usize),
    /// A little-endian number of this many bytes comes first. For text it counts bytes.
    Prefix(usize),
    BigEndianPrefix,
    /// Text up to a zero.
    Terminated,
    /// All that is left of the payload.
    Rest,
}

/// How a value is stored. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Int(usize),
    UInt(usize),
    Pointer,
    Float,
    Double,
    Text(Encoding, Extent),
    Binary(Extent),
    Guid,
    FileTime,
    SystemTime,
    Sid,
    /// A SID after the two pointers of a `TOKEN_USER`.
    TokenSid,
}

impl Type {
    pub(super) fn fixed_size(self, pointer_size: usize) -> Option<usize> {
        match self {
            Self::Int(size) | Self::UInt(size) => Some(size),
            Self::Pointer => Some(pointer_size),
            Self::FileTime => Some(8),
            _ => None,
        }
    }
}

/// How a value is shown, where its type leaves a choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Style {
    #[default]
    Plain,
    Hex,
    Bool,
    Character,
    Signed,
    Unsigned,
    Port,
    Ipv4,
    Ipv6,
    SocketAddress,
}

/// The type that Windows gives this number, as all sources number them, and the style that it implies.
/// `length` is for text and binary.
pub(super) fn in_type(number: u16, length: Option<Extent>) -> Option<(Type, Style)> {
    let text = |odd_is_wide: bool, extent| {
        let is_wide = (number % 2 == 1) == odd_is_wide;
        Type::Text(if is_wide { Encoding::Utf16 } else { Encoding::Narrow }, extent)
    };
    let plain = match number {
        1 | 2 => text(true, length.unwrap_or(Extent::Terminated)),
        3 | 5 | 7 | 9 => Type::Int(1 << ((number - 3) / 2)),
        4 | 6 | 8 | 10 => Type::UInt(1 << ((number - 4) / 2)),
        11 => Type::Float,
        12 => Type::Double,
        13 => return Some((Type::UInt(4), Style::Bool)),
        14 => Type::Binary(length.unwrap_or(Extent::Fixed(0))),
        15 => Type::Guid,
        16 | 308 => return Some((Type::Pointer, Style::Hex)),
        17 => Type::FileTime,
        18 => Type::SystemTime,
        19 => Type::Sid,
        20 => return Some((Type::UInt(4), Style::Hex)),
        21 => return Some((Type::UInt(8), Style::Hex)),
        22 | 23 | 300 | 301 => text(false, Extent::Prefix(2)),
        25 => Type::Binary(Extent::Prefix(2)),
        302 | 303 => text(false, Extent::BigEndianPrefix),
        304 | 305 => text(false, Extent::Rest),
        306 | 307 => text(false, Extent::Fixed(1)),
        309 => Type::Binary(Extent::Prefix(4)),
        310 => Type::TokenSid,
        _ => return None,
    };
    Some((plain, Style::Plain))
}

#[derive(Debug)]
pub(super) enum Shape {
    Value { stored: Type, style: Style, map: Option<Arc<ValueMap>> },
    Struct(Vec<Property>),
}

impl Shape {
    /// `asked` is the style of the out-type, which goes before the one that the type implies.
    pub(super) fn value((stored, implied): (Type, Style), asked: Style, map: Option<Arc<ValueMap>>) -> Self {
        let style = if asked == Style::Plain { implied } else { asked };
        let stored = match (stored, style) {
            (Type::Binary(Extent::Fixed(0)), Style::Ipv6) => Type::Binary(Extent::Fixed(16)),
            _ => stored,
        };
        Self::Value { stored, style, map }
    }
}

#[derive(Debug)]
pub(super) struct Property {
    pub(super) name: String,
    pub(super) shape: Shape,
    /// Set for an array.
    pub(super) count: Option<Extent>,
    /// Where its value is kept for later counts and lengths; different for each property of a layout.
    pub(super) slot: usize,
    pub(super) presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    Always,
    /// The payload may end before it.
    Optional,
    /// Reserved bytes, which are not shown.
    Hidden,
}

impl Property {
    pub(super) fn new(name: &str, shape: Shape, count: Option<Extent>, slot: usize) -> Self {
        Self { name: shortened(name).to_owned(), shape, count, slot, presence: Presence::Always }
    }

    fn fixed_size(&self, pointer_size: usize) -> Option<usize> {
        let (Shape::Value { stored, .. }, None) = (&self.shape, self.count) else { return None };
        stored.fixed_size(pointer_size)
    }
}

#[derive(Debug, Default)]
pub(in crate::formats::etl) struct Layout {
    pub(super) properties: Vec<Property>,
    /// One more than the highest slot.
    pub(super) slots: usize,
}

impl Layout {
    pub(super) fn new(mut properties: Vec<Property>) -> Self {
        let slots = settle(&mut properties);
        Self { properties, slots }
    }

    pub(in crate::formats::etl) fn has_field(&self, name: &str) -> bool {
        self.properties.iter().any(|property| property.name == name)
    }

    /// Where the first field with one of these names lies, if that is the same in every payload.
    pub(in crate::formats::etl) fn offset_of(&self, names: &[&str], pointer_size: usize) -> Option<usize> {
        let before = self.properties.iter().position(|property| names.contains(&property.name.as_str()))?;
        self.properties[..before].iter().map(|property| property.fixed_size(pointer_size)).sum()
    }
}

/// Makes names unique, so that JSON loses no value, and returns the number of slots. The last of
/// several keeps the name, as it does in Windows' own tools; the others become `name#1`, `name#2`.
fn settle(properties: &mut [Property]) -> usize {
    let mut uses: HashMap<String, (usize, usize)> = HashMap::default();
    for property in properties.iter() {
        uses.entry(property.name.clone()).or_default().1 += 1;
    }
    let mut slots = 0;
    for property in properties {
        if let Some((seen, total)) = uses.get_mut(&property.name) {
            *seen += 1;
            if seen < total {
                property.name = format!("{}#{seen}", property.name);
            }
        }
        slots = slots.max(property.slot + 1);
        if let Shape::Struct(members) = &mut property.shape {
            slots = slots.max(settle(members));
        }
    }
    slots
}

fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_LEN)]
}

/// Names for the values of an enum, or for the bits of a mask.
#[derive(Debug)]
pub(super) struct ValueMap {
    is_bits: bool,
    /// In order of value.
    entries: Vec<(u64, String)>,
}

impl ValueMap {
    pub(super) fn new(is_bits: bool, entries: impl IntoIterator<Item = (u64, String)>) -> Self {
        let tidy = |(value, label): (u64, String)| (value, shortened(label.trim()).to_owned());
        let mut entries: Vec<_> = entries.into_iter().map(tidy).collect();
        entries.sort_by_key(|&(value, _)| value);
        entries.dedup_by_key(|&mut (value, _)| value);
        Self { is_bits, entries }
    }

    pub(super) fn labels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries.iter().map(|(_, label)| label.as_str())
    }

    /// Appends the label, if the value has one. Bits without a name are added in hexadecimal.
    pub(super) fn write_label(&self, value: u64, out: &mut String) {
        let find = |value| self.entries.binary_search_by_key(&value, |&(value, _)| value).ok();
        if let Some(at) = find(value) {
            out.push_str(&self.entries[at].1);
        } else if self.is_bits {
            let mut unnamed = value;
            let bits = (0..u64::BITS).map(|bit| value & 1 << bit).filter(|&bit| bit != 0);
            for (bit, label) in bits.filter_map(find).map(|at| &self.entries[at]) {
                out.extend([if unnamed == value { "" } else { " | " }, label]);
                unnamed &= !bit;
            }
            if unnamed != 0 && unnamed != value {
                out.push_str(" | ");
                crate::trace::Value::Hex(unnamed).write_text(out);
            }
        }
    }
}
