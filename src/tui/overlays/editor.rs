//! One line of typed text, with the editing keys of a shell.

use std::ops::Range;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::{Position, Rect};
use ratatui::style::{Modifier, Style};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use crate::support::text::{self, printable};
use crate::tui::canvas::{Canvas, cells};

#[derive(Default)]
pub(super) struct Editor(Input);

impl Editor {
    pub(super) fn new(text: &str) -> Self {
        Self(Input::new(text.to_owned()))
    }

    pub(super) fn text(&self) -> &str {
        self.0.value()
    }

    /// In bytes.
    pub(super) fn caret(&self) -> usize {
        self.text().char_indices().nth(self.0.cursor()).map_or(self.text().len(), |(at, _)| at)
    }

    /// Leaves the caret after the new text.
    pub(super) fn replace(&mut self, bytes: Range<usize>, new: &str) {
        let before = format!("{}{new}", &self.text()[..bytes.start]);
        let whole = format!("{before}{}", &self.text()[bytes.end..]);
        self.0 = Input::new(whole).with_cursor(before.chars().count());
    }

    pub(super) fn input(&mut self, event: &Event) {
        match event {
            Event::Paste(pasted) => {
                self.replace(self.caret()..self.caret(), &pasted.trim().replace(char::is_control, " "))
            }
            // AltGr on Windows.
            &Event::Key(KeyEvent { code: KeyCode::Char(c), modifiers, .. })
                if modifiers.contains(KeyModifiers::CONTROL | KeyModifiers::ALT) =>
            {
                self.0.handle(InputRequest::InsertChar(c));
            }
            _ => {
                self.0.handle_event(event);
            }
        }
    }

    /// Scrolls sideways to keep the caret visible, and underlines the bytes of a mistake.
    pub(super) fn render(&self, canvas: &mut Canvas<'_>, area: Rect, mistake: Option<&Range<usize>>) {
        let (text, caret) = (self.text(), self.caret());
        let width = |bytes: Range<usize>| text::width(&printable(text.get(bytes).unwrap_or_default()));
        let starts = text[..caret].char_indices().rev().map(|(at, _)| at).take(usize::from(area.width) * 4);
        let first =
            starts.take_while(|&at| width(at..caret) < usize::from(area.width)).last().unwrap_or(caret);
        canvas.text(area, &text[first..], Style::new());
        let x = |byte: usize| {
            area.x.saturating_add(cells(width(first..text.floor_char_boundary(byte).max(first))))
        };
        if let Some(mistake) = mistake {
            let place = Rect {
                x: x(mistake.start),
                width: x(mistake.end).saturating_sub(x(mistake.start)).max(1),
                ..area
            };
            canvas.paint(place.intersection(area), canvas.theme.error().add_modifier(Modifier::UNDERLINED));
        }
        canvas.caret = Some(Position::new(x(caret), area.y)).filter(|&caret| area.contains(caret));
    }
}
