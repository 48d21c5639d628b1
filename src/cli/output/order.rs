//! `--sort`, `--reverse` and `--limit`, for the rows of any command.

use std::cmp::Ordering;
use std::io;

use rayon::slice::ParallelSliceMut;

use super::{Cell, Column};
use crate::cli::messages::Exit;
use crate::support::text::nearest;
use crate::trace::{OsId, Value};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::Args)]
#[command(next_help_heading = "Rows")]
pub(in crate::cli) struct Order {
    /// Sort by this output key or column: numbers largest first, text from A to Z
    #[arg(long, global = true, value_name = "KEY", value_parser = leak)]
    sort: Option<&'static str>,
    /// Turn the order round
    #[arg(long, global = true)]
    reverse: bool,
    /// Print only the first N rows
    #[arg(long, global = true, value_name = "N")]
    limit: Option<usize>,
}

/// Keeps `Output` a `Copy` type.
fn leak(key: &str) -> Result<&'static str, std::convert::Infallible> {
    Ok(key.trim().to_owned().leak())
}

/// Where in a row its sort key is.
#[derive(Clone, Copy)]
pub(super) struct KeyPlace {
    pub(super) column: usize,
    /// A field inside the cell, as in `fields.Size`.
    path: Option<&'static str>,
}

/// Numbers come before text, and what is unknown comes last.
pub(super) enum SortKey {
    /// The nearest float, and what an integer has beyond it.
    Number(f64, i32),
    Text(Box<str>),
    List(Box<[SortKey]>),
    Unknown,
}

/// Collects the keys of the rows in turn, and forgets those that are past the limit.
pub(super) struct Sorter {
    order: Order,
    rows: Vec<(SortKey, usize)>,
    count: usize,
}

impl Order {
    pub(in crate::cli) fn is_given(self) -> bool {
        self != Self::default()
    }

    pub(in crate::cli) fn limit(self) -> usize {
        self.limit.unwrap_or(usize::MAX)
    }

    /// How many of a command's rows, in its own order, it must make.
    pub(in crate::cli) fn rows_needed(self) -> usize {
        if self.sort.is_none() && !self.reverse { self.limit() } else { usize::MAX }
    }

    pub(super) fn is_reversed(self) -> bool {
        self.reverse
    }

    /// `None` if there is no `--sort`.
    pub(super) fn place(self, columns: &[Column<'_>]) -> io::Result<Option<KeyPlace>> {
        let Some(wanted) = self.sort else { return Ok(None) };
        let find = |name: &str| {
            let is_named = |own: Option<&str>| own.is_some_and(|own| own.eq_ignore_ascii_case(name));
            let by_key = columns.iter().position(|it| is_named(it.key));
            let by_stem =
                || columns.iter().position(|it| is_named(it.key.and_then(|it| it.strip_suffix("_ns"))));
            by_key.or_else(by_stem).or_else(|| columns.iter().position(|it| is_named(it.title)))
        };
        let inside = || wanted.split_once('.').and_then(|(name, path)| Some((find(name)?, Some(path))));
        let spread = || Some((columns.iter().position(|it| it.is_spread)?, Some(wanted)));
        match find(wanted).map(|column| (column, None)).or_else(inside).or_else(spread) {
            Some((column, path)) => Ok(Some(KeyPlace { column, path })),
            None => Err(self.unknown_key(columns)),
        }
    }

    fn unknown_key(self, columns: &[Column<'_>]) -> io::Error {
        let wanted = self.sort.unwrap_or_default();
        let mut keys: Vec<&str> = columns.iter().filter_map(|column| column.key).collect();
        if keys.is_empty() {
            keys.extend(columns.iter().filter_map(|column| column.title));
        }
        let near = nearest(wanted, keys.iter().copied(), 1).pop();
        let near = near.map(|near| format!("did you mean {near}? ")).unwrap_or_default();
        let message =
            format!("--sort: no row has the key {wanted:?}; {near}the keys are {}", keys.join(", "));
        io::Error::other(Exit::Usage(message))
    }

    /// The rows to print, of `count` that have no sort key.
    pub(super) fn unsorted(self, count: usize) -> Vec<usize> {
        (0..count.min(self.limit())).map(|at| if self.reverse { count - 1 - at } else { at }).collect()
    }

    fn compare(self, (a, a_row): &(SortKey, usize), (b, b_row): &(SortKey, usize)) -> Ordering {
        let order = a.compare(b).then(a_row.cmp(b_row));
        a.is_unknown().cmp(&b.is_unknown()).then(if self.reverse { order.reverse() } else { order })
    }
}

impl Sorter {
    pub(super) fn new(order: Order) -> Self {
        Self { order, rows: Vec::new(), count: 0 }
    }

    pub(super) fn extend(&mut self, keys: impl ExactSizeIterator<Item = SortKey>) {
        let (first, order) = (self.count, self.order);
        self.count += keys.len();
        self.rows.extend(keys.zip(first..));
        if self.rows.len() / 2 > order.limit() {
            // One more than the limit, so that `finish` can tell an unknown key even under a limit of 0.
            self.rows.select_nth_unstable_by(order.limit(), |a, b| order.compare(a, b));
            self.rows.truncate(order.limit() + 1);
        }
    }

    /// The rows to print, in order.
    pub(super) fn finish(mut self, place: KeyPlace, columns: &[Column<'_>]) -> io::Result<Vec<usize>> {
        let order = self.order;
        self.rows.par_sort_unstable_by(|a, b| order.compare(a, b));
        if place.path.is_some() && self.rows.first().is_some_and(|(key, _)| key.is_unknown()) {
            return Err(order.unknown_key(columns));
        }
        Ok(self.rows.into_iter().take(order.limit()).map(|(_, row)| row).collect())
    }
}

impl KeyPlace {
    pub(super) fn key(self, cells: &[Cell<'_>]) -> SortKey {
        match (&cells[self.column], self.path) {
            (Cell::Fields(fields) | Cell::Spread(fields), Some(path)) => {
                fields.get(path).map_or(SortKey::Unknown, SortKey::of_value)
            }
            (_, Some(_)) => SortKey::Unknown,
            (cell, None) => SortKey::of_cell(cell),
        }
    }
}

impl SortKey {
    fn integer(integer: impl Into<i128>) -> Self {
        let integer = integer.into();
        Self::Number(integer as f64, (integer - integer as f64 as i128) as i32)
    }

    fn float(float: f64) -> Self {
        if float.is_nan() { Self::Unknown } else { Self::Number(float, 0) }
    }

    fn of_cell(cell: &Cell<'_>) -> Self {
        match cell {
            Cell::Null | Cell::Id(OsId::Unknown) => Self::Unknown,
            Cell::Bool(value) => Self::integer(*value),
            Cell::Text(text) => Self::Text(text.as_ref().into()),
            Cell::Name(text) => Self::Text((*text).into()),
            Cell::Id(OsId::Text(text)) => Self::Text(text.clone()),
            Cell::Id(OsId::Number(id)) => Self::integer(*id),
            Cell::Texts(texts) => Self::List(texts.iter().map(|it| Self::Text(it.as_str().into())).collect()),
            Cell::Number(number) | Cell::Count(number) => Self::integer(*number),
            Cell::Time(nanos) | Cell::Duration(nanos) | Cell::Change(nanos) => Self::integer(*nanos),
            Cell::Percent(it) | Cell::PercentChange(it) | Cell::Probability(it) => Self::float(*it),
            Cell::Value(value) => Self::of_value(*value),
            Cell::Fields(fields) | Cell::Spread(fields) => Self::Text(fields.to_text().into()),
            Cell::Json(value) => Self::Text(value.to_string().into()),
            Cell::Bar(span, ..) => Self::integer(span.start),
        }
    }

    fn of_value(value: Value<'_>) -> Self {
        match value {
            Value::Null => Self::Unknown,
            Value::List(items) => Self::List(items.map(|item| Self::of_value(item.value)).collect()),
            _ => (value.as_integer().map(Self::integer))
                .or_else(|| value.as_float().map(Self::float))
                .unwrap_or_else(|| Self::Text(value.to_string().into())),
        }
    }

    fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    fn compare(&self, other: &Self) -> Ordering {
        let rank = |key: &Self| match key {
            Self::Number(..) => 0,
            Self::Text(_) => 1,
            Self::List(_) => 2,
            Self::Unknown => 3,
        };
        match (self, other) {
            (Self::Number(a, a_rest), Self::Number(b, b_rest)) => b.total_cmp(a).then(b_rest.cmp(a_rest)),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => {
                let mut items = a.iter().zip(b).map(|(a, b)| a.compare(b));
                items.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
            }
            _ => rank(self).cmp(&rank(other)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_exact_and_the_unknown_stay_last() {
        let cells =
            [Cell::Null, Cell::Count(u64::MAX - 1), "a".into(), Cell::Count(u64::MAX), Cell::Percent(0.5)];
        let place = KeyPlace { column: 0, path: None };
        let sorted = |reverse, limit| {
            let mut sorter = Sorter::new(Order { sort: None, reverse, limit });
            cells.chunks(1).for_each(|row| sorter.extend([place.key(row)].into_iter()));
            sorter.finish(place, &[]).unwrap()
        };
        assert_eq!(sorted(false, None), [3, 1, 4, 2, 0]);
        assert_eq!(sorted(true, None), [2, 4, 1, 3, 0]);
        assert_eq!([sorted(false, Some(1)), sorted(true, Some(0))], [vec![3], vec![]]);
    }
}
