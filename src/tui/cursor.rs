//! The selected row of a list, and how far the list is scrolled.

use std::ops::Range;

use super::actions::Action;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cursor {
    pub(super) row: usize,
    top: usize,
    len: usize,
    height: usize,
}

impl Cursor {
    /// Returns whether the action is a move up or down.
    pub(super) fn act(&mut self, action: Action) -> bool {
        let page = self.height.max(1);
        let row = match action {
            Action::Down => self.row + 1,
            Action::Up => self.row.saturating_sub(1),
            Action::PageDown => self.row + page,
            Action::PageUp => self.row.saturating_sub(page),
            Action::First => 0,
            Action::Last => usize::MAX,
            _ => return false,
        };
        self.row = row.min(self.len.saturating_sub(1));
        true
    }

    /// Moves to the row that is `line` lines below the top, if there is one.
    pub(super) fn click(&mut self, line: usize) -> bool {
        let hit = self.top + line < self.len && line < self.height;
        self.row = if hit { self.top + line } else { self.row };
        hit
    }

    /// Keeps the cursor on a row and in sight. After a jump it has rows on both sides.
    pub(super) fn settle(&mut self, len: usize, height: usize) {
        (self.len, self.height) = (len, height);
        self.row = self.row.min(len.saturating_sub(1));
        if self.row + height < self.top || self.row > self.top + 2 * height {
            self.top = self.row.saturating_sub(height / 3);
        }
        self.top = self.top.clamp((self.row + 1).saturating_sub(height.max(1)), self.row);
        self.top = self.top.min(len.saturating_sub(height));
    }

    pub(super) fn visible(&self) -> Range<usize> {
        self.top..self.len.min(self.top + self.height)
    }

    /// `12/340`, if not all rows are in sight.
    pub(super) fn position(&self) -> String {
        let count = |number: usize| crate::support::units::count(number as u64);
        if self.len > self.height {
            format!("{}/{}", count(self.row + 1), count(self.len))
        } else {
            String::new()
        }
    }
}
