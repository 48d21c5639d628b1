//! The selected row of a list, and how far the list is scrolled.

use std::ops::Range;

use super::actions::Action;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cursor {
    pub(super) row: usize,
    top: usize,
    len: usize,
    height: usize,
    /// The row and the top to come back to, once a trace that was read anew has its rows.
    kept: Option<(usize, usize)>,
}

impl Cursor {
    pub(super) fn for_reload(&self) -> Self {
        Self { kept: self.kept.or(Some((self.row, self.top))), ..Self::default() }
    }

    /// For new rows. Returns false if it has gone back to where it was before a reload instead.
    pub(super) fn start_at(&mut self, row: usize) -> bool {
        let kept = self.kept.take();
        (self.row, self.top) = kept.unwrap_or((row, self.top));
        kept.is_none()
    }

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

    /// As `click`, for a list that starts below so many lines of heading.
    pub(super) fn click_below(&mut self, heading: usize, line: usize) -> bool {
        line.checked_sub(heading).is_some_and(|line| self.click(line))
    }

    /// Keeps the cursor on a row and visible. After a jump it has rows on both sides.
    pub(super) fn update(&mut self, len: usize, height: usize) {
        (self.len, self.height) = (len, height);
        self.row = self.row.min(len.saturating_sub(1));
        if self.row + height < self.top || self.row > self.top + 2 * height {
            self.top = self.row.saturating_sub(height / 3);
        }
        self.top = self.top.clamp((self.row + 1).saturating_sub(height.max(1)), self.row);
        self.top = self.top.min(len.saturating_sub(height));
    }

    /// Scrolls as near to this as the next `update` allows.
    pub(super) fn scroll_to(&mut self, top: usize) {
        self.top = top.max((self.row + 1).saturating_sub(self.height.max(1)));
    }

    pub(super) fn visible(&self) -> Range<usize> {
        self.top..self.len.min(self.top + self.height)
    }

    /// `12/340`, if not all rows are visible.
    pub(super) fn position(&self) -> String {
        let count = |number: usize| crate::support::units::count(number as u64);
        if self.len > self.height {
            format!("{}/{}", count(self.row + 1), count(self.len))
        } else {
            String::new()
        }
    }
}

/// Where `,` or `.` leads among `len` items; `None` at the end.
pub(super) fn neighbour(action: Action, current: Option<usize>, len: usize) -> Option<usize> {
    let next = match (action, current) {
        (Action::NextSlice | Action::Right, None) => Some(0),
        (Action::NextSlice | Action::Right, Some(at)) => Some(at + 1),
        (_, at) => at.unwrap_or(len).checked_sub(1),
    };
    next.filter(|&at| at < len)
}
