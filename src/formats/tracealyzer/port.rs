//! The names of each kernel port's events. In `tables/`, a line is an id in hexadecimal, the name of that
//! event, and those of the ids that follow it.

use super::meaning::Meaning;
use crate::import::Importer;
use crate::trace::{Kind, KindKey};

/// An event's id has 12 bits.
const IDS: usize = 1 << 12;

pub(super) const FREERTOS: u16 = 0x1aa1;
const PORTS: [(u16, &str, &str); 4] = [
    (FREERTOS, "FreeRTOS", include_str!("tables/freertos.txt")),
    (0x9aa9, "Zephyr", include_str!("tables/zephyr.txt")),
    (0xeaae, "ThreadX", include_str!("tables/threadx.txt")),
    (0x1ff1, "bare metal", include_str!("tables/baremetal.txt")),
];
const OF_EVERY_PORT: &str = "01 TRACE_START TS_CONFIG OBJ_NAME";

pub(super) struct Class {
    pub(super) id: u16,
    /// Empty if the port's table has none.
    pub(super) name: &'static str,
    pub(super) meaning: Meaning,
    /// How many ids of the same name come just before it. A user event counts its arguments so.
    pub(super) variant: usize,
}

pub(super) struct Port {
    /// `None` if its events are not known.
    pub(super) name: Option<&'static str>,
    /// By id.
    names: Vec<&'static str>,
    keys: Vec<Option<KindKey>>,
    /// By key: the events that have come so far.
    pub(super) classes: Vec<Class>,
}

impl Port {
    pub(super) fn of_stream(number: u16) -> Self {
        match PORTS.iter().find(|port| port.0 == number) {
            Some(&(_, name, table)) => Self::new(Some(name), table),
            None => Self::new(None, OF_EVERY_PORT),
        }
    }

    pub(super) fn classic() -> Self {
        Self::new(Some("FreeRTOS"), include_str!("tables/classic.txt"))
    }

    fn new(name: Option<&'static str>, table: &'static str) -> Self {
        let mut names = vec![""; IDS];
        for (first, line) in table.lines().filter_map(|line| line.split_once(' ')) {
            let first = usize::from_str_radix(first, 16).expect("an id in a built-in table");
            names[first..].iter_mut().zip(line.split(' ')).for_each(|(slot, name)| *slot = name);
        }
        Self { name, names, keys: vec![None; IDS], classes: Vec::new() }
    }

    pub(super) fn knows(&self, id: u16) -> bool {
        !self.names[usize::from(id)].is_empty()
    }

    /// Finds or adds the kind of that id.
    #[inline]
    pub(super) fn kind(&mut self, id: u16, importer: &mut Importer) -> KindKey {
        self.keys[usize::from(id)].unwrap_or_else(|| self.add_kind(id, importer))
    }

    fn add_kind(&mut self, id: u16, importer: &mut Importer) -> KindKey {
        let (name, key) = (self.names[usize::from(id)], KindKey::new(self.classes.len()));
        let variant = self.names[..usize::from(id)].iter().rev().take_while(|&&it| it == name).count();
        let meaning = Meaning::of(name);
        let provider = importer.catalog.provider(self.name.unwrap_or("TraceRecorder"), None);
        let mut kind =
            Kind::new(provider, &if name.is_empty() { format!("Event {id}") } else { name.into() });
        (kind.id, (kind.role, kind.opcode)) = (Some(id.into()), meaning.role());
        importer.add_kind(key, kind);
        self.classes.push(Class { id, name, meaning, variant });
        *self.keys[usize::from(id)].insert(key)
    }
}
