//! Schemas for the events that matter most and that a trace may not describe: the kernel's, .NET's
//! and XAML's.
//!
//! They are kept as text in `tables/`, whose lines are:
//!
//! ```text
//! provider GUID NAME          the events below have ids
//! class GUID CLASS NAME       the events below have opcodes, and the base name CLASS
//! group NUMBER                the kernel logger writes that class as this group
//! value MAP NUMBER LABEL      an entry of an enum; `bit` for one of a mask
//! 1=Name/Opcode 2=Other       events that share the layouts below
//!   v2-4 Field:type ...       their layout in those versions, `v*` in any; may go on over lines
//! ```
//!
//! In a layout, `..` stands for the fields of the one above. A type may be followed by `@MAP`, by
//! `[FIELD]` for an array of that many or `[*]` for one to the end, or by `?` if the payload may end
//! before it. The type `{` opens a struct, which the word `}` closes. `_` is a reserved field.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use uuid::{Uuid, uuid};

use super::layout::{Extent, Layout, Presence, Property, Shape, Style, Type, ValueMap};
use super::{EventKey, Library, Schema, Selector, parse_number};
use crate::formats::etl::bytes::Encoding;

const TABLES: [&str; 6] = [
    include_str!("tables/kernel.txt"),
    include_str!("tables/merge.txt"),
    include_str!("tables/kernel-process.txt"),
    include_str!("tables/dotnet.txt"),
    include_str!("tables/xaml.txt"),
    include_str!("tables/xaml-system.txt"),
];

/// The provider of kernel records, which carry no GUID of their own.
pub(in crate::formats::etl) const KERNEL_LOGGER: Uuid = uuid!("9e814aad-3204-11d2-9a82-006008a86939");
pub(in crate::formats::etl) const DOTNET_RUNTIME: Uuid = uuid!("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4");
pub(super) const DOTNET_RUNDOWN: Uuid = uuid!("a669021c-c450-4609-a035-5af59af4df18");

/// The fields that say which process and thread a kernel record is about.
pub(in crate::formats::etl) const PID_FIELDS: &[&str] = &["ProcessId", "StackProcess", "PID"];
pub(in crate::formats::etl) const TID_FIELDS: &[&str] =
    &["TThreadId", "ThreadId", "StackThread", "NewThreadId", "IssuingThreadId", "TTID"];

/// XAML's scope guards log one event twice, with this flag set and then clear, instead of two opcodes.
pub(in crate::formats::etl) const SCOPE_FLAG_FIELD: &str = "IsStart";
pub(in crate::formats::etl) const SCOPE_KEY_FIELD: &str = "ObjectPointer";
pub(in crate::formats::etl) const SCOPE_NAME_FIELDS: &[&str] = &["EventName", "MethodName"];

const GROUP_PROCESS: u16 = 0x03;
const GROUP_IMAGE: u16 = 0x14;
const OPCODE_IMAGE_LOAD: u8 = 10;

#[derive(Default)]
struct Tables {
    library: Library,
    class_names: HashMap<Uuid, &'static str>,
    groups: HashMap<u16, Uuid>,
}

static BUILT_IN: LazyLock<Tables> = LazyLock::new(|| {
    let mut tables = Tables::default();
    for table in TABLES {
        // A test shows that every line is understood.
        let _ = tables.add(table);
    }
    tables
});

pub(in crate::formats::etl) fn library() -> &'static Library {
    &BUILT_IN.library
}

pub(in crate::formats::etl) fn class_name(class: Uuid) -> Option<&'static str> {
    BUILT_IN.class_names.get(&class).copied()
}

/// What a kernel record's schema is filed under.
pub(in crate::formats::etl) fn kernel_event(group: u16, opcode: u8) -> Option<EventKey> {
    let group = if (group, opcode) == (GROUP_PROCESS, OPCODE_IMAGE_LOAD) { GROUP_IMAGE } else { group };
    Some(EventKey { provider: *BUILT_IN.groups.get(&group)?, selector: Selector::Opcode(opcode) })
}

/// An event that `EventWriteString` wrote, under any provider.
pub(in crate::formats::etl) fn text_event() -> &'static Schema {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| of_any_provider("EventWriteString", "Message:wrest"));
    &SCHEMA
}

/// A part of an EventSource's manifest, under that source's GUID.
pub(in crate::formats::etl) fn manifest_chunk() -> &'static Schema {
    const FIELDS: &str =
        "Format:u8 MajorVersion:u8 MinorVersion:u8 _:u8 TotalChunks:u16 ChunkNumber:u16 Xml:rest";
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| of_any_provider("ManifestData", FIELDS));
    &SCHEMA
}

fn of_any_provider(name: &str, fields: &str) -> Schema {
    let layout = layout(&fields.split(' ').collect::<Vec<_>>(), &HashMap::default()).unwrap_or_default();
    Schema { version: None, name: Some(name.to_owned()), opcode_name: None, layout: Arc::new(layout) }
}

type Maps = HashMap<&'static str, Arc<ValueMap>>;

/// What the lines of a table so far mean for the next one.
#[derive(Default)]
struct Place {
    provider: Uuid,
    class: Option<&'static str>,
    events: Vec<(u16, &'static str)>,
    fields: Vec<&'static str>,
}

impl Tables {
    /// Fails with the first statement that is not understood.
    fn add(&mut self, table: &'static str) -> Result<(), String> {
        let statements = statements(table);
        let (maps, mut place) = (maps(&statements), Place::default());
        for words in &statements {
            self.add_statement(words, &maps, &mut place).ok_or_else(|| words.join(" "))?;
        }
        Ok(())
    }

    fn add_statement(&mut self, words: &[&'static str], maps: &Maps, place: &mut Place) -> Option<()> {
        match words {
            ["provider", guid, name @ ..] | ["class", guid, _, name @ ..] => {
                place.provider = Uuid::try_parse(guid).ok()?;
                place.class = (words[0] == "class").then(|| words[2]);
                self.class_names.extend(place.class.map(|class| (place.provider, class)));
                self.library.name_provider(place.provider, &name.join(" "));
            }
            ["group", number] => drop(self.groups.insert(parse_number(number)? as u16, place.provider)),
            ["value" | "bit", _, number, _, ..] => drop(parse_number(number)?),
            [first, ..] if first.contains('=') => {
                let event = |word: &&'static str| {
                    word.split_once('=').and_then(|(number, name)| Some((number.parse().ok()?, name)))
                };
                place.events = words.iter().map(event).collect::<Option<_>>()?;
            }
            [versions, fields @ ..] => {
                let inherited = fields.strip_prefix(&[".."]);
                place.fields.truncate(if inherited.is_some() { usize::MAX } else { 0 });
                place.fields.extend(inherited.unwrap_or(fields));
                let layout = Arc::new(layout(&place.fields, maps)?);
                for version in parse_versions(versions)? {
                    self.add_events(place, version, &layout);
                }
            }
            [] => {}
        }
        Some(())
    }

    fn add_events(&mut self, place: &Place, version: Option<u16>, layout: &Arc<Layout>) {
        for &(number, name) in &place.events {
            let (selector, name, opcode_name) = match (place.class, name.split_once('/')) {
                (Some(class), _) => (Selector::Opcode(number as u8), class, Some(name)),
                (None, Some((name, opcode_name))) => (Selector::Id(number), name, Some(opcode_name)),
                (None, None) => (Selector::Id(number), name, None),
            };
            let (name, opcode_name) = (Some(name.to_owned()), opcode_name.map(str::to_owned));
            let schema = Schema { version, name, opcode_name, layout: Arc::clone(layout) };
            self.library.add(EventKey { provider: place.provider, selector }, schema);
        }
    }
}

/// The words of each line. A line that starts with a field goes on from the one before.
fn statements(table: &'static str) -> Vec<Vec<&'static str>> {
    let mut statements: Vec<Vec<&str>> = Vec::new();
    for line in table.lines().filter(|line| !line.starts_with('#')) {
        let words: Vec<&str> = line.split_ascii_whitespace().collect();
        let goes_on =
            words.first().is_some_and(|word| (word.contains(':') && !word.contains('=')) || *word == "}");
        match statements.last_mut() {
            Some(last) if goes_on => last.extend(words),
            _ => statements.push(words),
        }
    }
    statements
}

fn maps(statements: &[Vec<&'static str>]) -> Maps {
    let mut entries: HashMap<(&str, bool), Vec<(u64, String)>> = HashMap::default();
    for words in statements {
        if let [kind @ ("value" | "bit"), map, number, label @ ..] = words.as_slice() {
            let entry = parse_number(number).map(|number| (number, label.join(" ")));
            entries.entry((map, *kind == "bit")).or_default().extend(entry);
        }
    }
    entries
        .into_iter()
        .map(|((name, is_bits), entries)| (name, Arc::new(ValueMap::new(is_bits, entries))))
        .collect()
}

fn parse_versions(word: &str) -> Option<Vec<Option<u16>>> {
    let range = word.strip_prefix('v')?;
    if range == "*" {
        return Some(vec![None]);
    }
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    Some((first.parse().ok()?..=last.parse().ok()?).map(Some).collect())
}

fn layout(fields: &[&str], maps: &Maps) -> Option<Layout> {
    properties(fields, &mut (0..fields.len()), maps).map(Layout::new)
}

/// The fields up to the end of a struct or of the layout. A field's slot is its place in `fields`.
fn properties(fields: &[&str], slots: &mut Range<usize>, maps: &Maps) -> Option<Vec<Property>> {
    let mut properties = Vec::new();
    while let Some(slot) = slots.next().filter(|&slot| fields[slot] != "}") {
        let (name, spec) = fields[slot].split_once(':')?;
        let (type_name, suffix) = spec.split_at(spec.find(['@', '[', '?']).unwrap_or(spec.len()));
        let is_named = |field: &str, name| field.split(':').next() == Some(name);
        let count = match suffix.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some("*") => Some(Extent::Rest),
            Some(count) => Some(Extent::Slot(fields[..slot].iter().rposition(|it| is_named(it, count))?)),
            None => None,
        };
        let shape = match (type_name, suffix.strip_prefix('@')) {
            ("{", _) => Shape::Struct(self::properties(fields, slots, maps)?),
            (_, Some(map)) => {
                Shape::value(named_type(type_name)?, Style::Plain, Some(maps.get(map)?.clone()))
            }
            (_, None) => Shape::value(named_type(type_name)?, Style::Plain, None),
        };
        let presence = match (name, suffix) {
            ("_", _) => Presence::Hidden,
            (_, "?") => Presence::Optional,
            _ => Presence::Always,
        };
        properties.push(Property { presence, ..Property::new(name, shape, count, slot) });
    }
    Some(properties)
}

fn named_type(name: &str) -> Option<(Type, Style)> {
    let plain = match name {
        "ptr" => return Some((Type::Pointer, Style::Hex)),
        "bool" => return Some((Type::UInt(4), Style::Bool)),
        "port" => return Some((Type::UInt(2), Style::Port)),
        "ipv4" => return Some((Type::UInt(4), Style::Ipv4)),
        "ipv6" => return Some((Type::Binary(Extent::Fixed(16)), Style::Ipv6)),
        "size" => Type::Pointer,
        "f32" => Type::Float,
        "f64" => Type::Double,
        "str" => Type::Text(Encoding::Narrow, Extent::Terminated),
        "wstr" => Type::Text(Encoding::Utf16, Extent::Terminated),
        "rest" => Type::Text(Encoding::Narrow, Extent::Rest),
        "wrest" => Type::Text(Encoding::Utf16, Extent::Rest),
        "bytes" => Type::Binary(Extent::Rest),
        "guid" => Type::Guid,
        "time" => Type::FileTime,
        "sid" => Type::Sid,
        "token" => Type::TokenSid,
        // A letter and a number: of bits for integers, of bytes for `b`, of characters for `w`.
        _ => {
            match name.split_at_checked(1).and_then(|(kind, size)| Some((kind, size.parse::<u16>().ok()?)))? {
                ("i", bits) => Type::Int(usize::from(bits / 8)),
                ("u", bits) => Type::UInt(usize::from(bits / 8)),
                ("x", bits) => return Some((Type::UInt(usize::from(bits / 8)), Style::Hex)),
                ("b", len) => Type::Binary(Extent::Fixed(len)),
                ("w", len) => Type::Text(Encoding::Utf16, Extent::Fixed(len)),
                _ => return None,
            }
        }
    };
    Some((plain, Style::Plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_tables_is_understood() {
        for table in TABLES {
            assert_eq!(Tables::default().add(table), Ok(()));
        }
        assert_eq!(Tables::default().add("1=A\n v0 B:word"), Err("v0 B:word".to_owned()));
    }
}
