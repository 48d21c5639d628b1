//! Encodes a column whose rows already have small numbers, such as their thread's.
//!
//! The library would hash and compare each row's value to find its place in the dictionary, and most
//! columns are of this sort. The tests in `table.rs` hold the two ways against each other.

use parquet::basic::Type;
use parquet::column::page::PageWriter;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::statistics::Statistics;
use parquet::schema::types::ColumnDescPtr;

use super::pages::{Pages, put_run, put_with_length};
use crate::support::interner::Interner;
use crate::support::protobuf::put_varint;

/// Longer text stays out of the file's footer.
const MAX_BOUND_LEN: usize = 64;

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Cell {
    Integer(i64),
    Text(Vec<u8>),
}

/// The rows of a group, numbered by their keys in the order in which those first come.
pub(super) struct Keyed {
    numbers: Vec<u32>,
    /// By number.
    counts: Vec<u64>,
}

impl Keyed {
    /// Also gives the first row of each number.
    pub(super) fn new<R: Copy>(rows: &[R], key: impl Fn(R) -> usize) -> (Vec<R>, Self) {
        let (mut keys, mut examples, mut counts) = (Interner::default(), Vec::new(), Vec::new());
        let number = |&row: &R| {
            let number = keys.intern(key(row));
            if number == examples.len() {
                examples.push(row);
                counts.push(0);
            }
            counts[number] += 1;
            number as u32
        };
        let numbers = rows.iter().map(number).collect();
        (examples, Self { numbers, counts })
    }
}

/// Writes a dictionary page and one data page. `cells` has the value of each number.
pub(super) fn write(
    descriptor: ColumnDescPtr,
    cells: &[Option<Cell>],
    keyed: &Keyed,
    mut pages: Pages<impl PageWriter>,
) -> Result<ColumnCloseResult> {
    let mut dictionary = Interner::default();
    let codes: Vec<Option<u32>> =
        cells.iter().map(|cell| Some(dictionary.intern(cell.as_ref()?) as u32)).collect();
    let (values, rows) = (dictionary.values(), keyed.numbers.len());
    let nulls =
        codes.iter().zip(&keyed.counts).filter(|(code, _)| code.is_none()).map(|(_, count)| count).sum();

    pages.add_dictionary(&plain(values), values.len())?;
    pages.add_data(&data(&keyed.numbers, &codes, values.len(), nulls as usize), rows)?;
    let statistics = statistics(descriptor.physical_type(), values, nulls);
    pages.close(descriptor, Some(statistics))
}

fn plain(values: &[&Cell]) -> Vec<u8> {
    let mut page = Vec::new();
    for value in values {
        match value {
            Cell::Integer(number) => page.extend(number.to_le_bytes()),
            Cell::Text(text) => put_with_length(&mut page, |page| page.extend(text)),
        }
    }
    page
}

/// The length of the definition levels, those levels, the width of a code, and the codes that are not null.
fn data(numbers: &[u32], codes: &[Option<u32>], distinct: usize, nulls: usize) -> Vec<u8> {
    let codes = numbers.iter().map(|&number| codes[number as usize]);
    let mut page = Vec::new();
    put_with_length(&mut page, |page| {
        if nulls == 0 || distinct == 0 {
            put_run(u32::from(nulls == 0), numbers.len(), 1, page);
        } else {
            put_hybrid(&codes.clone().map(|code| code.is_some().into()).collect::<Vec<_>>(), 1, page);
        }
    });
    let width = distinct.max(2).next_power_of_two().ilog2();
    page.push(width as u8);
    match distinct {
        0 => {}
        1 => put_run(0, numbers.len() - nulls, width, &mut page),
        _ => {
            let mut present = Vec::with_capacity(numbers.len());
            codes.flatten().for_each(|code| present.push(code));
            put_hybrid(&present, width, &mut page);
        }
    }
    page
}

/// Parquet's mix of runs of one value and of packed bits, which come eight values at a time.
fn put_hybrid(values: &[u32], width: u32, out: &mut Vec<u8>) {
    const SHORTEST_RUN: usize = 16;
    let (mut packed_from, mut at) = (0, 0);
    while let Some(ahead) = values.get(at..).and_then(<[u32]>::first_chunk::<SHORTEST_RUN>) {
        if ahead.iter().fold(0, |differs, value| differs | value ^ ahead[0]) != 0 {
            at += 8;
            continue;
        }
        put_packed(&values[packed_from..at], width, out);
        let count = values[at..].iter().take_while(|&&value| value == ahead[0]).count();
        put_run(ahead[0], count, width, out);
        at += count;
        packed_from = at;
    }
    put_packed(&values[packed_from..], width, out);
}

fn put_packed(values: &[u32], width: u32, out: &mut Vec<u8>) {
    if values.is_empty() {
        return;
    }
    let eights = values.len().div_ceil(8);
    put_varint((eights as u64) << 1 | 1, out);
    let (end, mut bits, mut held) = (out.len() + eights * width as usize, 0_u64, 0);
    for &value in values {
        bits |= u64::from(value) << held;
        held += width;
        if held >= 32 {
            out.extend((bits as u32).to_le_bytes());
            (bits, held) = (bits >> 32, held - 32);
        }
    }
    out.extend((bits as u32).to_le_bytes());
    out.resize(end, 0);
}

fn statistics(stored: Type, values: &[&Cell], nulls: u64) -> Statistics {
    let nulls = Some(nulls);
    match values.iter().min().zip(values.iter().max()) {
        Some((Cell::Integer(min), Cell::Integer(max))) => {
            Statistics::int64(Some(*min), Some(*max), None, nulls, false)
        }
        Some((Cell::Text(min), Cell::Text(max))) if min.len().max(max.len()) <= MAX_BOUND_LEN => {
            Statistics::byte_array(Some(min.clone().into()), Some(max.clone().into()), None, nulls, false)
        }
        _ if stored == Type::INT64 => Statistics::int64(None, None, None, nulls, false),
        _ => Statistics::byte_array(None, None, None, nulls, false),
    }
}
