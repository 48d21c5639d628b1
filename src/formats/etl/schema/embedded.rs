//! The schemas that WPR, xperf and PerfView add when they merge a trace: a `TRACE_EVENT_INFO` for
//! each event and an `EVENT_MAP_INFO` for each map. Both point at their strings by offset.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use uuid::Uuid;

use super::layout::{Extent, Layout, MAX_DEPTH, Property, Shape, Style, ValueMap, in_type};
use super::{EventKey, Library, Schema, Selector};
use crate::formats::etl::bytes::{Cursor, Encoding, guid_at, u16_at, u32_at};

const PROPERTIES_OFFSET: usize = 112;
const PROPERTY_LEN: usize = 24;
const IS_STRUCT: u32 = 0x1;
const LENGTH_IS_INDEX: u32 = 0x2;
const COUNT_IS_INDEX: u32 = 0x4;
const HAS_FIXED_COUNT: u32 = 0x20;
/// The event is a classic one, described by a MOF class.
const SOURCE_WBEM: u32 = 1;
/// No more of a string is read, since any number of offsets may point at one long one.
const MAX_STRING_LEN: usize = 1024;

/// By provider and name.
pub(super) type Maps = HashMap<(Uuid, String), Arc<ValueMap>>;

/// Gives `None` if the record is damaged.
pub(super) fn add_map(payload: &[u8], maps: &mut Maps) -> Option<()> {
    let (provider, block) = (guid_at(payload, 0)?, payload.get(16..)?);
    let is_bits = u32_at(block, 4)? & 0x2 != 0;
    let entries = block.get(16..)?.as_chunks::<8>().0.get(..u32_at(block, 8)? as usize)?;
    let entry = |entry: &[u8; 8]| Some((u32_at(entry, 4)?.into(), string(block, u32_at(entry, 0)?)?));
    let map = ValueMap::new(is_bits, entries.iter().filter_map(entry));
    maps.entry((provider, string(block, u32_at(block, 0)?)?)).or_insert_with(|| Arc::new(map));
    Some(())
}

/// Gives `None` if the record is damaged or has an unknown type.
pub(super) fn add_event(info: &[u8], maps: &Maps, library: &mut Library) -> Option<()> {
    let name_at = |at| string(info, u32_at(info, at)?);
    let provider = guid_at(info, 0)?;
    let (all, top_level) = (u32_at(info, 100)? as usize, u32_at(info, 104)? as usize);
    let entries = info.get(PROPERTIES_OFFSET..)?.as_chunks().0.get(..all)?;
    let event = match u32_at(info, 48)? {
        SOURCE_WBEM => {
            let class = guid_at(info, 16).filter(|guid| !guid.is_nil()).unwrap_or(provider);
            EventKey { provider: class, selector: Selector::Opcode(info[37]) }
        }
        _ => EventKey { provider, selector: Selector::Id(u16_at(info, 32)?) },
    };
    if let Some(name) = name_at(52) {
        library.name_provider(event.provider, &name);
    }
    let mut parser = Parser { info, provider, maps, entries, is_used: vec![false; all] };
    let schema = Schema {
        version: Some(info[34].into()),
        name: name_at(68).or_else(|| name_at(92).filter(|_| matches!(event.selector, Selector::Id(_)))),
        opcode_name: name_at(72),
        layout: Arc::new(Layout::new(parser.properties(0..top_level, 0)?)),
    };
    library.add(event, schema);
    Some(())
}

/// Trimmed; `None` if there is none.
fn string(bytes: &[u8], offset: u32) -> Option<String> {
    let from = bytes.get(offset as usize..).filter(|_| offset != 0)?;
    let from = &from[..from.len().min(MAX_STRING_LEN)];
    let text = Encoding::Utf16.decode(Cursor(from).terminated(Encoding::Utf16).unwrap_or(from));
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

struct Parser<'a> {
    info: &'a [u8],
    provider: Uuid,
    maps: &'a Maps,
    entries: &'a [[u8; PROPERTY_LEN]],
    /// Structs name their members by index, so damage could make one its own member.
    is_used: Vec<bool>,
}

impl Parser<'_> {
    fn properties(&mut self, indexes: Range<usize>, depth: usize) -> Option<Vec<Property>> {
        indexes.map(|index| self.property(index, depth)).collect()
    }

    fn property(&mut self, index: usize, depth: usize) -> Option<Property> {
        let entry = self.entries.get(index)?;
        if std::mem::replace(&mut self.is_used[index], true) || depth > MAX_DEPTH {
            return None;
        }
        let flags = u32_at(entry, 0)?;
        let (first, second) = (u16_at(entry, 8)?, u16_at(entry, 10)?);
        let count = match u16_at(entry, 16)? {
            index if flags & COUNT_IS_INDEX != 0 => Some(Extent::Slot(index.into())),
            count => (count > 1 || flags & HAS_FIXED_COUNT != 0).then_some(Extent::Fixed(count)),
        };
        let length = match u16_at(entry, 18)? {
            index if flags & LENGTH_IS_INDEX != 0 => Some(Extent::Slot(index.into())),
            length => (length > 0).then_some(Extent::Fixed(length)),
        };
        let shape = if flags & IS_STRUCT == 0 {
            let map_name = string(self.info, u32_at(entry, 12)?);
            let map = map_name.and_then(|name| self.maps.get(&(self.provider, name)).cloned());
            Shape::value(in_type(first, length)?, style(second), map)
        } else {
            let members = usize::from(first)..usize::from(first) + usize::from(second);
            Shape::Struct(self.properties(members, depth + 1)?)
        };
        let name = string(self.info, u32_at(entry, 4)?).unwrap_or_else(|| format!("field{index}"));
        Some(Property::new(&name, shape, count, index))
    }
}

fn style(out_type: u16) -> Style {
    match out_type {
        1 => Style::Character,
        13 => Style::Bool,
        16..=19 | 29 | 31 | 32 | 37 => Style::Hex,
        22 => Style::Port,
        23 => Style::Ipv4,
        24 => Style::Ipv6,
        25 => Style::SocketAddress,
        _ => Style::Plain,
    }
}
