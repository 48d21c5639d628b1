//! What is wrong with a trace, as data: a kind, a count and the first place seen. `info`, standard
//! error and the explorer all show this one list, and faults in payloads join it as they are decoded.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use serde::Serialize;

use super::{EventId, WarningKind};
use crate::support::text::printable;
use crate::support::units::counted;

/// How many parts a warning names beside the first.
const OTHER_PARTS_NAMED: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Warning {
    /// A stable `snake_case` word that scripts can test for.
    pub(crate) kind: &'static str,
    pub(crate) count: u64,
    /// What happened and what it means for the answer, with the first place.
    pub(crate) message: String,
}

impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

/// Words a fault, given how often it happened in all.
type Wording = Box<dyn Fn(u64) -> String + Send>;

struct Entry {
    kind: WarningKind,
    count: u64,
    place: u64,
    wording: Wording,
    /// A bit for each event already counted, since a payload is decoded every time it is shown.
    counted: HashMap<u32, u64>,
}

#[derive(Default)]
pub(crate) struct Diagnostics(Mutex<Vec<Entry>>);

impl Diagnostics {
    /// Adds `count` faults of one kind. The `wording` given with the lowest `place` (a file offset,
    /// say) is kept, so the order in which threads report does not show; it gets the final count.
    pub(crate) fn report(
        &self,
        kind: WarningKind,
        count: u64,
        place: u64,
        wording: impl Fn(u64) -> String + Send + 'static,
    ) {
        let mut entries = self.lock();
        let entry = Self::entry(&mut entries, kind, place, || wording);
        entry.count = entry.count.saturating_add(count);
    }

    /// Counts a fault in one event, once however often it is met. `wording` is only made if needed.
    pub(crate) fn report_event<W: Fn(u64) -> String + Send + 'static>(
        &self,
        kind: WarningKind,
        event: EventId,
        wording: impl FnOnce() -> W,
    ) {
        let mut entries = self.lock();
        let entry = Self::entry(&mut entries, kind, event.index() as u64, wording);
        let word = entry.counted.entry((event.index() / 64) as u32).or_default();
        let bit = 1 << (event.index() % 64);
        entry.count += u64::from(*word & bit == 0);
        *word |= bit;
    }

    /// Joins the warnings of several files or parts. Each kind keeps the message of the first that has
    /// it, under that part's name unless it has none, and lists the others.
    pub(crate) fn join(parts: impl IntoIterator<Item = (String, Diagnostics)>) -> Self {
        let mut by_kind: BTreeMap<&str, (Entry, Vec<String>, u64)> = BTreeMap::new();
        for (name, part) in parts {
            for entry in part.0.into_inner().unwrap_or_else(PoisonError::into_inner) {
                let count = entry.count;
                let (_, names, total) = by_kind.entry(entry.kind.name()).or_insert((entry, Vec::new(), 0));
                names.push(printable(&name).into_owned());
                *total = total.saturating_add(count);
            }
        }
        let join = |(first, names, count): (Entry, Vec<String>, u64)| {
            if names == [""] {
                return first;
            }
            let message = name_parts(&(first.wording)(first.count), &names);
            Entry { count, place: 0, wording: Box::new(move |_| message.clone()), ..first }
        };
        Self(Mutex::new(by_kind.into_values().map(join).collect()))
    }

    /// In order of kind.
    pub(crate) fn warnings(&self) -> Vec<Warning> {
        let warn = |entry: &Entry| Warning {
            kind: entry.kind.name(),
            count: entry.count,
            message: (entry.wording)(entry.count),
        };
        self.lock().iter().map(warn).collect()
    }

    fn entry<W: Fn(u64) -> String + Send + 'static>(
        entries: &mut Vec<Entry>,
        kind: WarningKind,
        place: u64,
        wording: impl FnOnce() -> W,
    ) -> &mut Entry {
        match entries.binary_search_by_key(&kind.name(), |entry| entry.kind.name()) {
            Ok(index) => {
                let entry = &mut entries[index];
                if place < entry.place {
                    (entry.place, entry.wording) = (place, Box::new(wording()));
                }
                entry
            }
            Err(index) => {
                let (wording, counted) = (Box::new(wording()), HashMap::default());
                entries.insert(index, Entry { kind, count: 0, place, wording, counted });
                &mut entries[index]
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn name_parts(message: &str, names: &[String]) -> String {
    let mut text = if names[0].is_empty() { message.to_owned() } else { format!("{}: {message}", names[0]) };
    let others = &names[1..];
    let mut listed: Vec<String> =
        others.iter().filter(|name| !name.is_empty()).take(OTHER_PARTS_NAMED).cloned().collect();
    if listed.len() < others.len() {
        listed.push(counted((others.len() - listed.len()) as u64, "other part"));
    }
    if !listed.is_empty() {
        text += &format!(" (likewise {})", listed.join(", "));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_counts_once_and_the_earliest_is_named() {
        let diagnostics = Diagnostics::default();
        for index in [70, 3, 70, 3, 9] {
            let wording = || move |count| format!("{count} short, first {index}");
            diagnostics.report_event(WarningKind::PayloadShort, EventId::new(index), wording);
        }
        let warnings = diagnostics.warnings();
        assert_eq!((warnings[0].count, warnings[0].message.as_str()), (3, "3 short, first 3"));
    }
}
