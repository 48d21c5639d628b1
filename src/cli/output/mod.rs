//! Rows on standard output. A command declares its columns once, and gets every format and `--sort`,
//! `--reverse` and `--limit`.

mod cell;
mod json;
mod order;
mod rows;

use std::convert::Infallible;
use std::io::{self, IsTerminal, Write};
use std::ops::Range;

pub(super) use self::cell::Cell;
pub(super) use self::order::Order;
use self::order::Sorter;
use self::rows::Pass;
pub(super) use self::rows::Rows;
use super::args::{ColorChoice, Format};
use crate::export::bars::Charset;
use crate::support::{parallel, text};

const ROWS_PER_PIECE: usize = 2048;

#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    key: Option<&'static str>,
    title: Option<&'a str>,
    is_spread: bool,
}

impl<'a> Column<'a> {
    /// Under `key` for programs and `title` for people.
    pub(super) const fn new(key: &'static str, title: &'a str) -> Self {
        Self { key: Some(key), ..Self::for_people(title) }
    }

    pub(super) const fn for_programs(key: &'static str) -> Self {
        Self { key: Some(key), title: None, is_spread: false }
    }

    pub(super) const fn for_people(title: &'a str) -> Self {
        Self { key: None, title: Some(title), is_spread: false }
    }

    /// For a `Cell::Spread`, whose fields are keys too.
    pub(super) const fn spread(key: &'static str) -> Self {
        Self { is_spread: true, ..Self::for_programs(key) }
    }

    /// Left out of tables, where it would say nothing.
    pub(super) const fn hidden_if(self, hidden: bool) -> Self {
        if hidden { Self { title: None, ..self } } else { self }
    }

    fn heading(&self, format: Format) -> Option<&'a str> {
        if format.is_for_people() { self.title } else { self.key }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Output {
    pub(super) format: Format,
    pub(super) charset: Charset,
    pub(super) order: Order,
    colored: bool,
    has_heading: bool,
}

/// The classic Windows console shows escape sequences as text until it is asked to act on them.
fn enable_escapes() -> bool {
    #[cfg(windows)]
    return crossterm::ansi_support::supports_ansi();
    #[cfg(not(windows))]
    true
}

impl Output {
    pub(super) fn new(format: Format, charset: Charset, color: ColorChoice, order: Order) -> Self {
        Self {
            format,
            charset,
            order,
            colored: color.applies(io::stdout().is_terminal() && enable_escapes()),
            has_heading: true,
        }
    }

    /// For a table beside the command's main one.
    pub(super) fn unordered(self) -> Self {
        Self { order: Order::default(), ..self }
    }

    /// For a table whose lines other programs read.
    pub(super) fn without_heading(self) -> Self {
        Self { has_heading: self.format != Format::Table, ..self }
    }

    /// A line beside a table. Programs get only rows.
    pub(super) fn print_line(self, line: &str) -> io::Result<()> {
        let line = text::printable(line);
        match self.format {
            Format::Table => writeln!(io::stdout(), "{line}"),
            Format::Markdown => writeln!(io::stdout(), "{}", cell::escape_markdown(&line)),
            Format::Jsonl | Format::Csv => Ok(()),
        }
    }

    /// For as many rows as fit in memory. `fill` is called several times, and pushes the same rows each time.
    pub(super) fn print(self, columns: &[Column<'_>], fill: impl Fn(&mut Rows<'_>)) -> io::Result<()> {
        let place = self.order.place(columns)?;
        let mut all = Rows::new(self, columns, place.map_or(Pass::Count, Pass::Keys));
        fill(&mut all);
        let shown = match place {
            Some(place) => {
                let mut sorter = Sorter::new(self.order);
                sorter.extend(all.keys.drain(..));
                sorter.finish(place, columns)?
            }
            None => self.order.unsorted(all.starts.len()),
        };
        let mut wanted = vec![false; all.starts.len()];
        shown.iter().for_each(|&row| wanted[row] = true);
        let mut rows = self.print_heading(columns, Some(&wanted), &fill)?;
        fill(&mut rows);
        rows.starts.push(rows.bytes.len());
        let mut out = io::BufWriter::new(io::stdout());
        for row in shown {
            out.write_all(&rows.bytes[rows.starts[row]..rows.starts[row + 1]])?;
        }
        out.flush()
    }

    /// For `count` rows that can be made in any order: `fill` pushes those of a range, with a state that
    /// each core has its own of. A table takes its widths from the first, middle and last rows.
    pub(super) fn print_list<S>(
        self,
        columns: &[Column<'_>],
        count: usize,
        new_state: impl Fn() -> S + Sync,
        fill: impl Fn(&mut S, Range<usize>, &mut Rows<'_>) + Sync,
    ) -> io::Result<()> {
        let shown = match self.order.place(columns)? {
            Some(place) => {
                let mut sorter = Sorter::new(self.order);
                let Ok(()) = parallel::in_order(
                    parallel::pieces(0..count, ROWS_PER_PIECE),
                    || (new_state(), Rows::new(self, columns, Pass::Keys(place))),
                    |(state, rows), piece| {
                        rows.clear();
                        fill(state, piece, rows);
                    },
                    |(_, rows), ()| {
                        sorter.extend(rows.keys.drain(..));
                        Ok::<(), Infallible>(())
                    },
                );
                Some(sorter.finish(place, columns)?)
            }
            None => self.order.is_reversed().then(|| self.order.unsorted(count)),
        };
        let fill_piece = |state: &mut S, piece: &Range<usize>, rows: &mut Rows<'_>| match &shown {
            Some(shown) => shown[piece.clone()].iter().for_each(|&row| fill(state, row..row + 1, rows)),
            None => fill(state, piece.clone(), rows),
        };
        let pieces: Vec<_> = parallel::pieces(0..count.min(self.order.limit()), ROWS_PER_PIECE).collect();
        let template = self.print_heading(columns, None, |rows| {
            let mut sampled = vec![0, pieces.len() / 2, pieces.len().saturating_sub(1)];
            sampled.dedup();
            for piece in sampled.into_iter().filter_map(|at| pieces.get(at)) {
                fill_piece(&mut new_state(), piece, rows);
            }
        })?;
        parallel::in_order(
            pieces.iter(),
            || (new_state(), template.writer()),
            |(state, rows), piece| {
                rows.clear();
                fill_piece(state, piece, rows);
            },
            |(_, rows), ()| io::stdout().write_all(&rows.bytes),
        )?;
        io::stdout().flush()
    }

    /// Gives the writer of the rows under it, as wide as the rows that `measure` pushes.
    fn print_heading<'a>(
        self,
        columns: &'a [Column<'a>],
        wanted: Option<&'a [bool]>,
        measure: impl FnOnce(&mut Rows<'_>),
    ) -> io::Result<Rows<'a>> {
        let mut measured = Rows::new(self, columns, Pass::Measure);
        measured.wanted = wanted;
        if self.format.is_for_people() {
            measure(&mut measured);
        }
        let mut rows = measured.writer();
        if self.has_heading {
            rows.push_heading();
        }
        io::stdout().write_all(&rows.bytes)?;
        rows.clear();
        Ok(rows)
    }
}
