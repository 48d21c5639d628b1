//! The names of tasks, queues and the like. A name can come after its object's first use, and an
//! address is used again once its object is deleted.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::trace::{Fields, Value};

/// How a recording refers to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    /// What is numbered, as in `ISR`. Empty for an address.
    class: &'static str,
    id: u64,
}

impl Key {
    pub(crate) const fn address(address: u64) -> Self {
        Self { class: "", id: address }
    }

    pub(crate) const fn numbered(class: &'static str, id: u64) -> Self {
        Self { class, id }
    }

    pub(crate) fn id(self) -> u64 {
        self.id
    }

    fn stand_in_name(self) -> String {
        if self.class.is_empty() { format!("{:#x}", self.id) } else { format!("{} {}", self.class, self.id) }
    }
}

/// The names that a recording gives outside its events.
#[derive(Default)]
pub(crate) struct NameTable {
    names: HashMap<Key, String>,
    /// Whether they are those of its end, as in a snapshot, or of its start.
    pub(crate) is_of_end: bool,
}

impl NameTable {
    /// The first name stays.
    pub(crate) fn add(&mut self, key: Key, name: &str) {
        if !name.is_empty() {
            self.names.entry(key).or_insert_with(|| name.to_owned());
        }
    }
}

/// One holder of a key.
pub(super) struct Object {
    pub(super) key: Key,
    /// The index of the event from which it holds the key.
    since: usize,
    pub(super) name: Option<String>,
    pub(super) is_deleted: bool,
    /// If it is a task.
    pub(super) thread: Option<usize>,
}

pub(super) struct Objects {
    pub(super) all: Vec<Object>,
    holders: HashMap<Key, Vec<usize>>,
    table: NameTable,
}

impl Objects {
    pub(super) fn new(table: NameTable) -> Self {
        Self { all: Vec::new(), holders: HashMap::default(), table }
    }

    /// The key's latest holder.
    pub(super) fn current(&mut self, key: Key) -> usize {
        match self.holders.get(&key).and_then(|holders| holders.last()) {
            Some(&object) => object,
            None => self.replace(key, 0),
        }
    }

    pub(super) fn replace(&mut self, key: Key, since: usize) -> usize {
        self.holders.entry(key).or_default().push(self.all.len());
        self.all.push(Object { key, since, name: None, is_deleted: false, thread: None });
        self.all.len() - 1
    }

    pub(super) fn name(&self, object: usize) -> Cow<'_, str> {
        self.known_name(object).map_or_else(|| self.all[object].key.stand_in_name().into(), Cow::from)
    }

    fn known_name(&self, object: usize) -> Option<&str> {
        let Object { key, name, .. } = &self.all[object];
        let holders = &self.holders[key];
        let listed = if self.table.is_of_end { holders.last() } else { holders.first() };
        let of_table = if listed == Some(&object) { self.table.names.get(key) } else { None };
        name.as_ref().or(of_table).map(String::as_str)
    }

    pub(super) fn at(&self, event: usize) -> Names<'_> {
        Names { objects: self, event }
    }
}

/// The names that objects have at one event.
#[derive(Clone, Copy)]
pub(crate) struct Names<'a> {
    objects: &'a Objects,
    event: usize,
}

impl<'a> Names<'a> {
    pub(crate) fn find(self, key: Key) -> Option<&'a str> {
        let Objects { all, holders, table } = self.objects;
        let Some(holders) = holders.get(&key) else { return table.names.get(&key).map(String::as_str) };
        let begun = holders.partition_point(|&object| all[object].since <= self.event);
        self.objects.known_name(holders[begun.saturating_sub(1)])
    }

    /// For an object that has no name, its address or its number.
    pub(crate) fn get(self, key: Key) -> Cow<'a, str> {
        self.find(key).map_or_else(|| key.stand_in_name().into(), Cow::from)
    }

    pub(crate) fn push(self, field: &str, key: Key, into: &mut Fields) {
        into.push(field, Value::Text(&self.get(key)));
    }
}
