//! Counts events, and sums a field of theirs, by the values of other fields.

use std::cmp::Ordering;

use foldhash::HashMap;

use super::extract::Extract;
use crate::query::{BoundField, FieldName, FieldReader, NamedRegion, Number};
use crate::support::parallel;
use crate::support::progress::{Cancelled, Progress};
use crate::support::units::counted;
use crate::trace::{EventId, EventSet, Fields, JsonWriter, Trace, Value};

/// Fixed, so that sums of floats do not depend on the number of cores.
const EVENTS_PER_PIECE: usize = 1 << 16;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct EventGrouping {
    /// With none, all events are one group.
    pub(crate) by: Vec<FieldName>,
    /// Applies to the last of `by`.
    pub(crate) extract: Option<Extract>,
    pub(crate) sum: Option<FieldName>,
}

#[derive(Clone, Debug)]
pub(crate) struct EventGroup {
    /// One list, of a value per field.
    values: Fields,
    pub(crate) first: EventId,
    pub(crate) count: u64,
    /// `None` if none of its events has a number to sum.
    pub(crate) sum: Option<Sum>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sum {
    pub(crate) total: Number,
    pub(crate) min: Number,
    pub(crate) max: Number,
}

pub(crate) struct EventGroups {
    /// The largest sum first, then the largest count.
    pub(crate) rows: Vec<EventGroup>,
    /// What the rows leave out, a sentence each.
    pub(crate) caveats: Vec<String>,
}

impl EventGrouping {
    /// Whether `group` needs the regions.
    pub(crate) fn uses_regions(&self) -> bool {
        self.by.iter().chain(&self.sum).any(FieldName::uses_regions)
    }
}

impl EventGroup {
    /// A `Value::List` with a value per field, which is null where the events lack the field.
    pub(crate) fn list(&self) -> Value<'_> {
        self.values.iter().next().map_or(Value::Null, |list| list.value)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = Value<'_>> {
        self.list().members().into_iter().flatten().map(|item| item.value)
    }

    fn add(&mut self, count: u64, sum: Option<Sum>) {
        self.count += count;
        self.sum = self.sum.into_iter().chain(sum).reduce(|a, b| Sum {
            total: a.total.plus(b.total),
            min: if b.min.compare(a.min) == Some(Ordering::Less) { b.min } else { a.min },
            max: if b.max.compare(a.max) == Some(Ordering::Greater) { b.max } else { a.max },
        });
    }
}

/// Groups under their values as JSON, so that 5 and 0x5 are one group, and 5 and "5" two.
#[derive(Default)]
struct Tally {
    groups: HashMap<Box<[u8]>, EventGroup>,
    not_numbers: u64,
}

struct Worker<'a> {
    trace: &'a Trace,
    events: &'a EventSet,
    by: &'a [BoundField<'a>],
    sum: Option<&'a BoundField<'a>>,
    sums_slices: bool,
    /// Its own copy: a shared regular expression makes its users wait for one another.
    extract: Option<Extract>,
    reader: FieldReader<'a>,
}

pub(crate) fn group(
    trace: &Trace,
    events: &EventSet,
    grouping: &EventGrouping,
    regions: &[NamedRegion],
    progress: &Progress,
) -> Result<EventGroups, Cancelled> {
    let by: Vec<_> = grouping.by.iter().map(|field| field.bind(trace, regions)).collect();
    let sum = grouping.sum.as_ref().map(|field| field.bind(trace, regions));
    let sums_slices = grouping.sum.as_ref().is_some_and(FieldName::is_duration);
    let new_worker = || {
        let (extract, reader) = (grouping.extract.clone(), FieldReader::new(trace));
        Worker { trace, events, by: &by, sum: sum.as_ref(), sums_slices, extract, reader }
    };
    progress.start("grouping", trace.len() as u64);
    let mut all = Tally::default();
    parallel::in_order(
        parallel::pieces(0..trace.len(), EVENTS_PER_PIECE),
        new_worker,
        |worker, piece| progress.advance(piece.len() as u64).map(|()| worker.tally(events.iter_in(piece))),
        |_, tally| {
            let tally = tally?;
            all.not_numbers += tally.not_numbers;
            for (key, group) in tally.groups {
                all.groups.entry(key).and_modify(|known| known.add(group.count, group.sum)).or_insert(group);
            }
            Ok(())
        },
    )?;
    let mut rows: Vec<EventGroup> = all.groups.into_values().collect();
    rows.sort_unstable_by(|a, b| {
        let by_sum = a.sum.zip(b.sum).and_then(|(a, b)| b.total.compare(a.total));
        let by_sum = by_sum.unwrap_or(b.sum.is_some().cmp(&a.sum.is_some()));
        by_sum.then(b.count.cmp(&a.count)).then(a.first.cmp(&b.first))
    });
    Ok(EventGroups { caveats: caveats(trace, grouping, &rows, all.not_numbers), rows })
}

impl Worker<'_> {
    fn tally(&mut self, events: impl Iterator<Item = EventId>) -> Tally {
        let (mut tally, mut key, mut other_key) = (Tally::default(), Vec::new(), Vec::new());
        for event in events {
            self.write_key(event, &mut key);
            let value = self.sum.and_then(|field| self.reader.read(field, event, None));
            let mut number = value.and_then(Number::of);
            tally.not_numbers +=
                u64::from(number.is_none() && value.is_some_and(|it| !matches!(it, Value::Null)));
            // A slice with both its events in one group lasts as long as it does, not twice that.
            if let Some(begin) = self.begin_that_was_summed(event) {
                self.write_key(begin, &mut other_key);
                number.take_if(|_| key == other_key);
            }
            let sum = number.map(|number| Sum { total: number, min: number, max: number });
            if let Some(group) = tally.groups.get_mut(&key[..]) {
                group.add(1, sum);
            } else {
                let mut values = Fields::default();
                values.open_list("");
                self.for_each_value(event, |value| values.push("", value));
                tally.groups.insert(key[..].into(), EventGroup { values, first: event, count: 1, sum });
            }
        }
        tally
    }

    fn begin_that_was_summed(&self, event: EventId) -> Option<EventId> {
        let timeline = self.sums_slices.then(|| self.trace.timeline())?;
        let begin = timeline[timeline.slice_of(self.trace, event)?].begin;
        (begin != event && self.events.contains(begin)).then_some(begin)
    }

    fn write_key(&mut self, event: EventId, key: &mut Vec<u8>) {
        key.clear();
        self.for_each_value(event, |value| {
            JsonWriter::STANDARD.value(value, key);
            key.push(b',');
        });
    }

    fn for_each_value(&mut self, event: EventId, mut visit: impl FnMut(Value<'_>)) {
        for (at, field) in self.by.iter().enumerate() {
            match (self.reader.read(field, event, None), &self.extract) {
                (None | Some(Value::Null), _) => visit(Value::Null),
                (Some(value), Some(extract)) if at + 1 == self.by.len() => {
                    visit(extract.part_of(&value.to_string()).map_or(Value::Null, Value::Text));
                }
                (Some(value), _) => visit(value),
            }
        }
    }
}

fn caveats(trace: &Trace, grouping: &EventGrouping, rows: &[EventGroup], not_numbers: u64) -> Vec<String> {
    let mut caveats = Vec::new();
    if rows.is_empty() {
        return caveats;
    }
    for (at, field) in grouping.by.iter().enumerate() {
        if rows.iter().all(|row| matches!(row.values().nth(at), Some(Value::Null))) {
            caveats.push(if grouping.extract.is_some() && at + 1 == grouping.by.len() {
                format!("the pattern matches the {field} of none of these events")
            } else {
                field.absent_from("events", trace)
            });
        }
    }
    if let Some(field) = &grouping.sum {
        if not_numbers > 0 {
            caveats.push(format!(
                "{field} is no number in {}, left out of the sums",
                counted(not_numbers, "event")
            ));
        } else if rows.iter().all(|row| row.sum.is_none()) {
            caveats.push(field.absent_from("events", trace));
        }
    }
    caveats
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::testing::TestTrace;

    /// Each row as its values in JSON, its count and its sum.
    fn grouped(trace: &Trace, by: &[&str], sum: &str) -> (Vec<String>, Vec<String>) {
        let by = by.iter().map(|field| field.parse().unwrap()).collect();
        let grouping = EventGrouping { by, sum: sum.parse().ok(), extract: None };
        let groups = group(trace, &EventSet::all(trace.len()), &grouping, &[], &Progress::default()).unwrap();
        let line = |row: &EventGroup| {
            let figures = row.sum.into_iter().flat_map(|sum| [sum.total, sum.min, sum.max]);
            let figures: String = figures.map(|figure| format!(" {}", figure.to_value())).collect();
            format!("{} {}{figures}", serde_json::to_string(&row.list()).unwrap(), row.count)
        };
        (groups.rows.iter().map(line).collect(), groups.caveats)
    }

    #[test]
    fn values_group_and_sum_as_what_they_are() {
        let mut test = TestTrace::default();
        test.instant(0, "a").field("k", Value::Hex(5)).field("n", Value::UInt(u64::MAX - 9));
        test.instant(1, "a").field("k", Value::Int(5)).field("n", Value::Text("0x2"));
        test.instant(2, "a").field("k", Value::Text("5")).field("n", Value::Float(0.5));
        test.instant(3, "a").field("n", Value::Text("many"));
        let trace = test.build();
        let (rows, caveats) = grouped(&trace, &["k"], "n");
        assert_eq!(
            rows,
            ["[5] 2 18446744073709551608 2 18446744073709551606", "[\"5\"] 1 0.5 0.5 0.5", "[null] 1"]
        );
        assert_eq!(caveats, ["n is no number in 1 event, left out of the sums"]);
        assert!(grouped(&trace, &["EventNam"], "").1[0].contains("nearest: \"EventName\""));
    }

    #[test]
    fn a_slice_counts_once_in_a_sum_of_durations_across_pieces() {
        let mut test = TestTrace::default();
        test.instant(0, "odd one");
        for n in 0..40_000 {
            test.begin(n * 10, "a").end(n * 10 + 3, "a");
        }
        let trace = test.build();
        assert_eq!(grouped(&trace, &[], "Duration").0, ["[] 80001 120000 3 3"]);
        assert_eq!(
            grouped(&trace, &["Opcode"], "Duration").0,
            ["[1] 40000 120000 3 3", "[2] 40000 120000 3 3", "[0] 1"]
        );
    }
}
