//! Formats rows into memory.

use super::order::{KeyPlace, SortKey};
use super::{Cell, Column, Output, cell, json};
use crate::cli::args::Format;
use crate::support::text;

/// Past this, a long value pushes the rest of its own row aside instead of widening every row.
const WIDEST_COLUMN: usize = 60;

/// How a column of a table is laid out.
#[derive(Clone, Copy)]
struct Shape {
    width: usize,
    is_number: bool,
}

/// What becomes of a row. A command is asked for its rows once for each pass.
#[derive(Clone, Copy)]
pub(super) enum Pass {
    Count,
    Keys(KeyPlace),
    Measure,
    Write,
}

pub(in crate::cli) struct Rows<'a> {
    output: Output,
    columns: &'a [Column<'a>],
    shapes: Vec<Shape>,
    pass: Pass,
    /// If set, the rows that it marks false are passed over.
    pub(super) wanted: Option<&'a [bool]>,
    pub(super) keys: Vec<SortKey>,
    /// For each row of this pass, where it starts in `bytes`.
    pub(super) starts: Vec<usize>,
    pub(super) bytes: Vec<u8>,
    text: String,
}

impl<'a> Rows<'a> {
    pub(super) fn new(output: Output, columns: &'a [Column<'a>], pass: Pass) -> Self {
        let shape = |it: &Column<'_>| Shape { width: it.title.map_or(0, text::width), is_number: false };
        let (shapes, (keys, starts, bytes, text)) = (columns.iter().map(shape).collect(), Default::default());
        Self { output, columns, shapes, pass, wanted: None, keys, starts, bytes, text }
    }

    /// One that writes rows with the widths that this has measured.
    pub(super) fn writer(&self) -> Self {
        Self {
            shapes: self.shapes.clone(),
            wanted: self.wanted,
            ..Self::new(self.output, self.columns, Pass::Write)
        }
    }

    pub(super) fn clear(&mut self) {
        self.starts.clear();
        self.bytes.clear();
    }

    /// Whether the cell under `key` will be read. If not, a costly one may be left empty.
    pub(in crate::cli) fn needs(&self, key: &str) -> bool {
        let Some(at) = self.columns.iter().position(|column| column.key == Some(key)) else { return false };
        match self.pass {
            Pass::Count => false,
            Pass::Keys(place) => place.column == at,
            Pass::Measure | Pass::Write => self.columns[at].heading(self.output.format).is_some(),
        }
    }

    /// One cell for each column.
    pub(in crate::cli) fn push(&mut self, cells: &[Cell<'_>]) {
        debug_assert_eq!(cells.len(), self.columns.len());
        let is_wanted = self.wanted.is_none_or(|wanted| wanted[self.starts.len()]);
        self.starts.push(self.bytes.len());
        match self.pass {
            Pass::Keys(place) => self.keys.push(place.key(cells)),
            Pass::Measure | Pass::Write if is_wanted => self.format(cells),
            _ => {}
        }
    }

    fn format(&mut self, cells: &[Cell<'_>]) {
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

    pub(super) fn push_heading(&mut self) {
        let format = self.output.format;
        let headings: Vec<Cell<'a>> =
            self.columns.iter().map(|column| column.heading(format).into()).collect();
        match format {
            Format::Jsonl => {}
            Format::Table if self.output.colored => {
                self.bytes.extend(b"\x1b[1m");
                self.format(&headings);
                self.bytes.splice(self.bytes.len() - 1.., *b"\x1b[0m\n");
            }
            Format::Table | Format::Csv => self.format(&headings),
            Format::Markdown => {
                self.format(&headings);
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
        let is_measuring = matches!(self.pass, Pass::Measure);
        let (start, is_markdown) = (self.bytes.len(), self.output.format == Format::Markdown);
        for ((column, cell), shape) in self.columns.iter().zip(cells).zip(&mut self.shapes) {
            if column.title.is_none() {
                continue;
            }
            self.text.clear();
            cell.write_for_people(&mut self.text, self.output.charset);
            let shown = text::printable(&self.text);
            if is_measuring {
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
        if !is_measuring {
            self.bytes.extend(is_markdown.then_some(b'|'));
            self.bytes.truncate(start + self.bytes[start..].trim_ascii_end().len());
            self.bytes.push(b'\n');
        }
    }
}
