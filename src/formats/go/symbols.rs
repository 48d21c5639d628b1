//! A generation's strings and stacks. Their numbers mean nothing in another generation, and 0 is none.

use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::events::Cursor;
use super::framing::report_damage;
use crate::import::Input;
use crate::trace::Diagnostics;

const STACK: u8 = 3;
const STRING: u8 = 5;

pub(super) struct Generation {
    /// When its first and its last batch were begun. The last is a table, which follows all events.
    pub(super) first_ticks: u64,
    pub(super) last_ticks: u64,
    /// The time from which some of its events are missing.
    pub(super) lost_since: Option<u64>,
    pub(super) has_strings: bool,
    /// Where its strings and stacks are in the file.
    pub(super) tables: Vec<Range<u64>>,
    symbols: Mutex<Option<Arc<Symbols>>>,
}

impl Generation {
    pub(super) fn new(ticks: u64) -> Self {
        let (lost_since, has_strings, tables, symbols) = Default::default();
        Self { first_ticks: ticks, last_ticks: ticks, lost_since, has_strings, tables, symbols }
    }

    pub(super) fn lose_since(&mut self, ticks: u64) {
        self.lost_since = Some(self.lost_since.map_or(ticks, |known| known.min(ticks)));
    }

    /// Reads them on first use.
    pub(super) fn symbols(&self, input: &Input) -> io::Result<Arc<Symbols>> {
        let mut kept = self.symbols.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(symbols) = &*kept {
            return Ok(Arc::clone(symbols));
        }
        let (mut symbols, mut scratch) = (Symbols::default(), Vec::new());
        for table in &self.tables {
            let mut cursor =
                Cursor::new(input.read(table.start, (table.end - table.start) as usize, &mut scratch)?);
            while !cursor.is_finished() {
                let start = table.start + cursor.at as u64;
                if symbols.add(&mut cursor).is_none() {
                    // An entry that the end of the file cuts is no damage.
                    symbols.damage.extend((table.end < input.len()).then_some(start..table.end));
                    break;
                }
            }
        }
        Ok(Arc::clone(kept.insert(Arc::new(symbols))))
    }

    /// Loading needs each generation's symbols only briefly, and a program that logs has many.
    pub(super) fn release_symbols(&self, diagnostics: &Diagnostics) {
        let symbols = self.symbols.lock().unwrap_or_else(PoisonError::into_inner).take();
        for damage in symbols.iter().flat_map(|symbols| &symbols.damage) {
            report_damage(diagnostics, damage.start, damage.end - damage.start);
        }
    }
}

#[derive(Default)]
pub(super) struct Symbols {
    text: String,
    strings: HashMap<u64, Range<usize>>,
    /// The function of each frame, as a string's number.
    functions: Vec<u64>,
    stacks: HashMap<u64, Range<usize>>,
    damage: Vec<Range<u64>>,
}

impl Symbols {
    /// `None` if the trace lacks it.
    pub(super) fn string(&self, id: u64) -> Option<&str> {
        if id == 0 { Some("") } else { self.strings.get(&id).map(|at| &self.text[at.clone()]) }
    }

    /// The numbers of the functions' names, innermost first.
    #[inline]
    pub(super) fn stack(&self, id: u64) -> &[u64] {
        self.stacks.get(&id).map_or(&[], |at| &self.functions[at.clone()])
    }

    fn add(&mut self, cursor: &mut Cursor<'_>) -> Option<()> {
        let (entry, id, len) = (cursor.byte()?, cursor.varint()?, cursor.varint()?);
        match entry {
            STRING => {
                let start = self.text.len();
                self.text.push_str(&String::from_utf8_lossy(cursor.take(len)?));
                self.strings.insert(id, start..self.text.len());
            }
            STACK => {
                let start = self.functions.len();
                for _ in 0..len {
                    let (_pc, function, _file, _line) =
                        (cursor.varint()?, cursor.varint()?, cursor.varint()?, cursor.varint()?);
                    self.functions.push(function);
                }
                self.stacks.insert(id, start..self.functions.len());
            }
            _ => return None,
        }
        Some(())
    }
}
