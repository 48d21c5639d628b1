//! Every name in a trace, stored once, and the ids that writers intern names under.
//!
//! A writer's ids last until it clears its state. Each such stretch is a `Generation`, and all are
//! kept, because payloads are decoded long after the scan.

use std::ops::Index;
use std::sync::Arc;

use foldhash::HashMap;

use super::wire::{Reader, Wire};

/// Chrome gives an event two or three. A bound keeps the joined name from dwarfing the file.
const MAX_CATEGORIES_LEN: usize = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct StringId(u32);

impl StringId {
    pub(super) const EMPTY: Self = Self(0);

    /// `other` if this is empty.
    pub(super) fn or(self, other: Self) -> Self {
        if self == Self::EMPTY { other } else { self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Generation(u32);

/// The tables of `InternedData` that are read, by field number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Table {
    Categories = 1,
    Names = 2,
    AnnotationNames = 3,
    Locations = 4,
    LogBodies = 20,
    KernelSymbols = 26,
    AnnotationValues = 29,
}

impl Table {
    const ALL: [Self; 7] = [
        Self::Categories,
        Self::Names,
        Self::AnnotationNames,
        Self::Locations,
        Self::LogBodies,
        Self::KernelSymbols,
        Self::AnnotationValues,
    ];
}

pub(super) struct Strings {
    strings: Vec<Arc<str>>,
    ids: HashMap<Arc<[u8]>, StringId>,
    /// One small map for each generation, so that those in use stay in the cache.
    interned: Vec<HashMap<(u8, u64), StringId>>,
    joined: HashMap<[StringId; 2], StringId>,
}

impl Default for Strings {
    fn default() -> Self {
        let (strings, ids, joined) = Default::default();
        let mut strings = Self { strings, ids, interned: vec![HashMap::default()], joined };
        strings.add(b"");
        strings
    }
}

impl Strings {
    #[inline]
    pub(super) fn add(&mut self, bytes: &[u8]) -> StringId {
        self.ids.get(bytes).copied().unwrap_or_else(|| self.add_new(bytes))
    }

    fn add_new(&mut self, bytes: &[u8]) -> StringId {
        let (id, text) =
            (StringId(self.strings.len() as u32), Arc::<str>::from(String::from_utf8_lossy(bytes)));
        let key = if text.as_bytes() == bytes { Arc::clone(&text).into() } else { bytes.into() };
        self.ids.insert(key, id);
        self.strings.push(text);
        id
    }

    /// A list of categories with one more.
    pub(super) fn join(&mut self, list: StringId, next: StringId) -> StringId {
        if list == StringId::EMPTY && self[next].len() <= MAX_CATEGORIES_LEN {
            return next;
        }
        self.joined.get(&[list, next]).copied().unwrap_or_else(|| {
            let comma = if list == StringId::EMPTY { "" } else { "," };
            let bytes = [&self[list], comma, &self[next]].into_iter().flat_map(str::bytes);
            let joined = self.add(&bytes.take(MAX_CATEGORIES_LEN).collect::<Vec<u8>>());
            self.joined.insert([list, next], joined);
            joined
        })
    }

    pub(super) fn new_generation(&mut self) -> Generation {
        self.interned.push(HashMap::default());
        Generation(self.interned.len() as u32 - 1)
    }

    /// Takes in an `InternedData`. Returns how many ids it gave a second meaning.
    pub(super) fn intern(&mut self, generation: Generation, data: Reader<'_>) -> u64 {
        let mut redefined = 0;
        for (number, entry) in data {
            let table = Table::ALL.into_iter().find(|&table| table as u32 == number);
            let (Some(table), Wire::Bytes(entry)) = (table, entry) else { continue };
            let entry = Reader(entry);
            let text = match table {
                Table::Locations => self.add(location(entry).as_bytes()),
                _ => self.add(entry.bytes(2).unwrap_or_default()),
            };
            let key = (table as u8, entry.uint(1).unwrap_or(0));
            let before = self.interned[generation.0 as usize].insert(key, text);
            redefined += u64::from(before.is_some_and(|before| before != text));
        }
        redefined
    }

    #[inline]
    pub(super) fn interned(&self, generation: Generation, table: Table, iid: u64) -> Option<StringId> {
        self.interned[generation.0 as usize].get(&(table as u8, iid)).copied()
    }
}

impl Index<StringId> for Strings {
    type Output = str;

    fn index(&self, text: StringId) -> &str {
        &self.strings[text.0 as usize]
    }
}

/// A `SourceLocation` as `function (file:line)`.
pub(super) fn location(message: Reader<'_>) -> String {
    let file = message.text(2).unwrap_or_default();
    let place = message.uint(4).map_or_else(|| file.to_string(), |line| format!("{file}:{line}"));
    match message.text(3).filter(|function| !function.is_empty()) {
        Some(function) if place.is_empty() => function.into_owned(),
        Some(function) => format!("{function} ({place})"),
        None => place,
    }
}
