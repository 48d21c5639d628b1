//! The few strokes that every pane is drawn with. All text passes through here, and is made
//! printable and cut to its place on the way.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Modifier, Style};
use ratatui::widgets::{Block, Borders, Clear, Widget};

use super::actions::Action;
use super::keymap::Keymap;
use super::names;
use super::theme::Theme;
use crate::support::progress::Progress;
use crate::support::text::{self, printable};

/// What a line of text is, which the theme turns into a style.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Heading,
    Faint,
    Good,
    Warning,
    Error,
}

pub(super) struct Canvas<'a> {
    pub(super) cells: &'a mut Buffer,
    pub(super) theme: Theme,
    pub(super) keys: &'a Keymap,
    pub(super) caret: Option<Position>,
}

/// Line `n` of an area; empty if it has no such line.
pub(super) fn line(area: Rect, n: usize) -> Rect {
    let n = u16::try_from(n).unwrap_or(u16::MAX).min(area.height);
    Rect { y: area.y + n, height: (area.height - n).min(1), ..area }
}

/// The first `columns` of an area, and the rest.
pub(super) fn split_columns(area: Rect, columns: u16) -> (Rect, Rect) {
    let width = columns.min(area.width);
    (Rect { width, ..area }, Rect { x: area.x + width, width: area.width - width, ..area })
}

/// Some columns of an area, as far as it has them.
pub(super) fn column_range(area: Rect, columns: Range<usize>) -> Rect {
    split_columns(split_columns(area, cells(columns.start)).1, cells(columns.len())).0
}

/// The first `rows` of an area, and the rest.
pub(super) fn split_rows(area: Rect, rows: u16) -> (Rect, Rect) {
    let height = rows.min(area.height);
    (Rect { height, ..area }, Rect { y: area.y + height, height: area.height - height, ..area })
}

/// What a frame leaves of an area.
pub(super) fn inside(area: Rect) -> Rect {
    Block::bordered().inner(area)
}

/// A count of columns or rows, which no screen has too many of.
pub(super) fn cells(count: usize) -> u16 {
    u16::try_from(count).unwrap_or(u16::MAX)
}

/// Breaks printable text into lines, at spaces where it can.
pub(super) fn wrap(mut text: &str, columns: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    loop {
        let fitting = text::prefix_fitting(text, columns.max(2));
        if fitting.len() == text.len() || fitting.is_empty() {
            lines.push(text);
            return lines;
        }
        let ends_a_word = text[fitting.len()..].starts_with(' ').then_some(fitting.len());
        let at_space = ends_a_word.or_else(|| fitting.rfind(' ')).filter(|&at| at * 2 > fitting.len());
        let (first, rest) = text.split_at(at_space.unwrap_or(fitting.len()));
        lines.push(first);
        text = if at_space.is_some() { &rest[1..] } else { rest };
    }
}

/// Says that a job is under way, and how far it is if it knows.
pub(super) fn working(progress: Option<&Progress>) -> String {
    match progress.and_then(|progress| Some((progress.stage(), progress.fraction()?))) {
        Some((stage, fraction)) => format!("{stage} {:.0}%", fraction * 100.0),
        None => "working...".to_owned(),
    }
}

impl Canvas<'_> {
    /// Writes from the left of a line, and returns what is left of the line.
    pub(super) fn text(&mut self, area: Rect, text: &str, style: Style) -> Rect {
        let columns = usize::from(area.width);
        if area.is_empty() {
            return area;
        }
        // A payload can be megabytes long, and only its start can show.
        let start = text.char_indices().nth(columns * 8).map_or(text, |(at, _)| &text[..at]);
        let shown = printable(start);
        let shown = text::ellipsize(&shown, columns, self.theme.charset.ellipsis());
        let (end, _) = self.cells.set_stringn(area.x, area.y, &shown, columns, style);
        split_columns(area, end - area.x).1
    }

    /// Writes at the right of a line, and returns what is left of the line.
    pub(super) fn text_right(&mut self, area: Rect, text: &str, style: Style) -> Rect {
        let (rest, end) =
            split_columns(area, area.width.saturating_sub(cells(text::width(&printable(text)))));
        self.text(end, text, style);
        rest
    }

    /// As `text`, but what does not fit is cut from the start.
    pub(super) fn text_end(&mut self, area: Rect, text: &str, style: Style) {
        let (shown, ellipsis) = (printable(text), self.theme.charset.ellipsis());
        if text::fits(&shown, area.width.into()) {
            self.text(area, &shown, style);
            return;
        }
        let starts = shown.char_indices().rev().map(|(at, _)| at).take(usize::from(area.width) * 4);
        let first = starts.take_while(|&at| text::width(&shown[at..]) < area.width.into()).last();
        self.text(area, &format!("{ellipsis}{}", &shown[first.unwrap_or(shown.len())..]), style);
    }

    /// The names of a list's visible rows, cut to a column where they differ least.
    pub(super) fn shorten_all<S: AsRef<str>>(&self, names: &[S], columns: u16) -> Vec<String> {
        names::shorten_all(names, columns.into(), self.theme.charset.ellipsis())
    }

    /// Keys with what they do, as many as fit whole.
    pub(super) fn hints<K: AsRef<str>>(&mut self, mut area: Rect, hints: &[(K, &str)]) {
        for (key, hint) in hints {
            if text::width(key.as_ref()) + hint.len() + 2 > area.width.into() {
                break;
            }
            area = self.text(
                area,
                &format!(" {}", key.as_ref()),
                self.theme.accent().patch(self.theme.strong()),
            );
            area = split_columns(self.text(area, &format!(" {hint}"), Style::new()), 1).1;
        }
    }

    pub(super) fn tone(&self, tone: Tone) -> Style {
        match tone {
            Tone::Plain => Style::new(),
            Tone::Heading => self.theme.strong(),
            Tone::Faint => self.theme.faint(),
            Tone::Good => self.theme.good(),
            Tone::Warning => self.theme.warning(),
            Tone::Error => self.theme.error(),
        }
    }

    /// Sets the cell that is `column` from the left of a line.
    pub(super) fn glyph(&mut self, area: Rect, column: usize, glyph: char, style: Style) {
        if column < usize::from(area.width) && area.height > 0 {
            let cell = &mut self.cells[(area.x + cells(column), area.y)];
            cell.reset();
            cell.set_char(glyph).set_style(style);
        }
    }

    pub(super) fn paint(&mut self, area: Rect, style: Style) {
        self.cells.set_style(area, style);
    }

    /// Wraps a message into an area, and returns what is left below it.
    pub(super) fn paragraph(&mut self, area: Rect, text: &str, style: Style) -> Rect {
        let (shown, indented) = (printable(text), split_columns(area, 1).1);
        let lines = wrap(&shown, indented.width.into());
        for (n, text) in lines.iter().enumerate().take(area.height.into()) {
            self.text(line(indented, n), text, style);
        }
        split_rows(area, cells(lines.len())).1
    }

    /// Draws a pane's frame with a note in its bottom edge, and returns its inside. A pane of one
    /// line is only its title.
    pub(super) fn frame(&mut self, area: Rect, title: &str, note: &str, is_focused: bool) -> Rect {
        let edge = if is_focused { self.theme.accent() } else { self.theme.faint() };
        let borders = if area.height > 1 { Borders::ALL } else { Borders::TOP };
        Clear.render(area, self.cells);
        Block::new()
            .borders(borders)
            .border_set(self.theme.border(is_focused))
            .border_style(edge)
            .render(area, self.cells);
        let between_corners =
            |n| split_columns(split_columns(line(area, n), 1).1, area.width.saturating_sub(2)).0;
        let heading = Style::reset().patch(self.theme.strong());
        self.text(
            between_corners(0),
            &format!(" {title} "),
            if is_focused { heading.patch(edge) } else { heading },
        );
        if !note.is_empty() && area.height > 1 {
            self.text_right(
                between_corners(usize::from(area.height) - 1),
                &format!(" {note} "),
                Style::reset(),
            );
        }
        inside(area)
    }

    /// Draws the pointer of a list's row, highlights `area` if it is the cursor's, and returns what
    /// is left for the row's text.
    pub(super) fn row(&mut self, area: Rect, is_cursor: bool, is_focused: bool) -> Rect {
        let (pointer, rest) = split_columns(area, 1);
        if is_cursor {
            self.paint(area, if is_focused { self.theme.selected() } else { self.theme.strong() });
            self.text(pointer, self.theme.pointer(), Style::new());
        }
        rest
    }

    /// Joins the parts of a title or a note, leaving out empty ones.
    pub(super) fn dotted<S: AsRef<str>>(&self, parts: &[S]) -> String {
        parts
            .iter()
            .map(AsRef::as_ref)
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(self.theme.dot())
    }

    /// The caption of the column that a table is sorted by.
    pub(super) fn sort_caption(&self, text: &str, is_ascending: bool) -> (String, Style) {
        let arrow = if is_ascending { self.theme.pick('▴', '^') } else { self.theme.pick('▾', 'v') };
        (format!("{arrow} {text}"), self.theme.accent().add_modifier(Modifier::UNDERLINED))
    }

    pub(super) fn key(&self, action: Action) -> String {
        self.keys.name(action)
    }
}
