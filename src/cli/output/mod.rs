//! Rows on standard output. A command declares its columns once and gets every format.

mod cell;
mod json;

use std::io::{self, IsTerminal, Write};

pub(super) use self::cell::Cell;
use super::args::{ColorChoice, Format};
use crate::export::bars::Charset;
use crate::support::{parallel, text};

/// Past this, a long value pushes the rest of its own row aside instead of widening every row.
const WIDEST_COLUMN: usize = 60;

#[derive(Clone, Copy)]
pub(super) struct Column {
    key: Option<&'static str>,
    title: Option<&'static str>,
}

impl Column {
    /// Under `key` for programs and `title` for people.
    pub(super) const fn new(key: &'static str, title: &'static str) -> Self {
        Self { key: Some(key), title: Some(title) }
    }

    pub(super) const fn for_programs(key: &'static str) -> Self {
        Self { key: Some(key), title: None }
    }

    pub(super) const fn for_people(title: &'static str) -> Self {
        Self { key: None, title: Some(title) }
    }

    /// Left out of tables, where it would say nothing.
    pub(super) const fn hidden_if(self, hidden: bool) -> Self {
        if hidden { Self { title: None, ..self } } else { self }
    }

    fn heading(&self, format: Format) -> Option<&'static str> {
        if format.is_for_people() { self.title } else { self.key }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Output {
    pub(super) format: Format,
    pub(super) charset: Charset,
    colored: bool,
}

/// How a column of a table is laid out.
#[derive(Clone, Copy, Default)]
struct Shape {
    width: usize,
    is_number: bool,
}

/// Formats rows into memory.
pub(super) struct Rows<'a> {
    output: Output,
    columns: &'a [Column],
    shapes: Vec<Shape>,
    measuring: bool,
    text: String,
    bytes: Vec<u8>,
}

impl Output {
    pub(super) fn new(format: Format, charset: Charset, color: ColorChoice) -> Self {
        Self { format, charset, colored: color.applies(io::stdout().is_terminal()) }
    }

    pub(super) fn print(self, columns: &[Column], fill: impl Fn(&mut Rows<'_>) + Sync) -> io::Result<()> {
        self.print_pieces(columns, &[()], |(), rows| fill(rows))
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

    /// Formats the pieces on every core. A table takes its widths from the first, middle and last.
    pub(super) fn print_pieces<P: Sync>(
        self,
        columns: &[Column],
        pieces: &[P],
        fill: impl Fn(&P, &mut Rows<'_>) + Sync,
    ) -> io::Result<()> {
        let new_rows = |shapes: &[Shape]| Rows {
            output: self,
            columns,
            shapes: shapes.to_vec(),
            measuring: false,
            text: String::new(),
            bytes: Vec::new(),
        };
        let shape = |column: &Column| Shape { width: column.title.map_or(0, str::len), is_number: false };
        let mut heading = new_rows(&columns.iter().map(shape).collect::<Vec<_>>());
        if self.format.is_for_people() {
            heading.measuring = true;
            let mut sampled = vec![0, pieces.len() / 2, pieces.len().saturating_sub(1)];
            sampled.dedup();
            sampled.iter().filter_map(|&at| pieces.get(at)).for_each(|piece| fill(piece, &mut heading));
            heading.measuring = false;
        }
        heading.push_heading();
        io::stdout().write_all(&heading.bytes)?;
        parallel::in_order(
            pieces.iter(),
            || new_rows(&heading.shapes),
            |rows, piece| {
                rows.bytes.clear();
                fill(piece, rows);
            },
            |rows, ()| io::stdout().write_all(&rows.bytes),
        )?;
        io::stdout().flush()
    }
}

impl Rows<'_> {
    /// One cell for each column.
    pub(super) fn push(&mut self, cells: &[Cell<'_>]) {
        debug_assert_eq!(cells.len(), self.columns.len());
        match self.output.format {
            Format::Jsonl => {
                let keyed =
                    self.columns.iter().zip(cells).filter_map(|(column, cell)| Some((column.key?, cell)));
                json::write_row(keyed, &mut self.bytes);
            }
            Format::Csv => self.push_csv(cells),
            Format::Table | Format::Markdown => self.push_aligned(cells),
        }
    }

    fn push_heading(&mut self) {
        let format = self.output.format;
        let headings: Vec<Cell<'_>> =
            self.columns.iter().map(|column| column.heading(format).into()).collect();
        match format {
            Format::Jsonl => {}
            Format::Table if self.output.colored => {
                self.bytes.extend(b"\x1b[1m");
                self.push(&headings);
                self.bytes.splice(self.bytes.len() - 1.., *b"\x1b[0m\n");
            }
            Format::Table | Format::Csv => self.push(&headings),
            Format::Markdown => {
                self.push(&headings);
                for (_, shape) in
                    self.columns.iter().zip(&self.shapes).filter(|(column, _)| column.title.is_some())
                {
                    self.bytes.extend(if shape.is_number { "| ---: " } else { "| --- " }.as_bytes());
                }
                self.bytes.extend(b"|\n");
            }
        }
    }

    fn push_csv(&mut self, cells: &[Cell<'_>]) {
        let keyed = self.columns.iter().zip(cells).filter(|(column, _)| column.key.is_some());
        for (index, (_, cell)) in keyed.enumerate() {
            self.bytes.extend((index > 0).then_some(b','));
            self.text.clear();
            cell.write_csv(&mut self.text);
            if self.text.contains([',', '"', ';']) {
                self.bytes.extend(format!("\"{}\"", self.text.replace('"', "\"\"")).as_bytes());
            } else {
                self.bytes.extend(self.text.as_bytes());
            }
        }
        self.bytes.push(b'\n');
    }

    fn push_aligned(&mut self, cells: &[Cell<'_>]) {
        let (start, is_markdown) = (self.bytes.len(), self.output.format == Format::Markdown);
        for ((column, cell), shape) in self.columns.iter().zip(cells).zip(&mut self.shapes) {
            if column.title.is_none() {
                continue;
            }
            self.text.clear();
            cell.write_for_people(&mut self.text, self.output.charset);
            let shown = text::printable(&self.text);
            if self.measuring {
                shape.width = shape.width.max(text::width(&shown).min(WIDEST_COLUMN));
                shape.is_number |= cell.is_number();
            } else if is_markdown {
                self.bytes.extend(format!("| {} ", cell::escape_markdown(&shown)).as_bytes());
            } else {
                let padding = std::iter::repeat_n(b' ', shape.width.saturating_sub(text::width(&shown)));
                let color = cell.color().filter(|_| self.output.colored);
                self.bytes.extend(padding.clone().filter(|_| shape.is_number));
                if let Some(color) = color {
                    self.bytes
                        .extend(format!("\x1b[38;5;{}m{shown}\x1b[0m", color.nearest_of_256()).as_bytes());
                } else {
                    self.bytes.extend(shown.as_bytes());
                }
                self.bytes.extend(padding.filter(|_| !shape.is_number).chain(*b"  "));
            }
        }
        if !self.measuring {
            self.bytes.extend(is_markdown.then_some(b'|'));
            self.bytes.truncate(start + self.bytes[start..].trim_ascii_end().len());
            self.bytes.push(b'\n');
        }
    }
}
