//! The metadata with which a TraceLogging event describes itself.

use super::layout::{Extent, Layout, MAX_DEPTH, Property, Shape, Style, Type, in_type};
use crate::formats::etl::bytes::{Cursor, Encoding, u16_at};

/// In a type or tag byte: another byte follows.
const CHAINED: u8 = 0x80;
const IN_TYPE: u8 = 0x1f;
const STRUCT: u8 = 24;
const ARRAY_KIND: u8 = 0x60;
const FIXED_ARRAY: u8 = 0x20;
const VARIABLE_ARRAY: u8 = 0x40;
/// Bytes in a serialisation of the provider's own.
const CUSTOM: u8 = 0x60;

pub(in crate::formats::etl) struct Event {
    pub(in crate::formats::etl) name: String,
    pub(in crate::formats::etl) tags: u32,
    /// `None` if the fields' part is damaged or has an unknown type.
    pub(in crate::formats::etl) layout: Option<Layout>,
}

pub(in crate::formats::etl) fn parse(metadata: &[u8]) -> Option<Event> {
    let mut rest = Cursor(metadata.get(2..u16_at(metadata, 0)?.into())?);
    let (tags, name) = (take_tags(&mut rest)?, rest.string(Encoding::Narrow)?);
    let mut parser = Parser { rest, slots: 0 };
    let fields = std::iter::from_fn(|| (!parser.rest.0.is_empty()).then(|| parser.field(0)));
    Some(Event { name, tags, layout: fields.collect::<Option<_>>().map(Layout::new) })
}

/// Tags are 28 bits, seven a byte from the top down. Further bytes are reserved.
fn take_tags(rest: &mut Cursor<'_>) -> Option<u32> {
    let (mut tags, mut shifts) = (0, [21, 14, 7, 0].into_iter());
    loop {
        let byte = rest.u8()?;
        tags |= shifts.next().map_or(0, |shift| u32::from(byte & !CHAINED) << shift);
        if byte & CHAINED == 0 {
            return Some(tags);
        }
    }
}

struct Parser<'a> {
    rest: Cursor<'a>,
    slots: usize,
}

impl Parser<'_> {
    fn field(&mut self, depth: usize) -> Option<Property> {
        let name = self.rest.string(Encoding::Narrow)?;
        let first = self.rest.u8()?;
        let second = if first & CHAINED == 0 { 0 } else { self.rest.u8()? };
        if second & CHAINED != 0 {
            take_tags(&mut self.rest)?;
        }
        let count = match first & ARRAY_KIND {
            FIXED_ARRAY => Some(Extent::Fixed(self.rest.u16()?)),
            VARIABLE_ARRAY => Some(Extent::Prefix(2)),
            _ => None,
        };
        let out_type = second & !CHAINED;
        let shape = match first & IN_TYPE {
            _ if first & ARRAY_KIND == CUSTOM => {
                let schema_len = self.rest.u16()?;
                self.rest.take(schema_len.into())?;
                Shape::value((Type::Binary(Extent::Prefix(2)), Style::Plain), Style::Plain, None)
            }
            // A struct's out-type is the number of its members.
            STRUCT if depth < MAX_DEPTH => {
                Shape::Struct((0..out_type).map(|_| self.field(depth + 1)).collect::<Option<_>>()?)
            }
            0 => Shape::Struct(Vec::new()),
            number => {
                let length = (number == 14).then_some(Extent::Prefix(2));
                Shape::value(in_type(number.into(), length)?, style(out_type), None)
            }
        };
        self.slots += 1;
        Some(Property::new(&name, shape, count, self.slots - 1))
    }
}

/// TraceLogging numbers its out-types differently from manifests.
fn style(out_type: u8) -> Style {
    match out_type {
        2 | 11 | 12 | 35 => Style::Character,
        3 => Style::Bool,
        4 | 14 | 15 | 37 => Style::Hex,
        7 => Style::Port,
        8 => Style::Ipv4,
        9 => Style::Ipv6,
        10 => Style::SocketAddress,
        17 => Style::Signed,
        18 => Style::Unsigned,
        _ => Style::Plain,
    }
}
