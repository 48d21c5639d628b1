//! The stretch of time on screen: zoom and pan, from the whole trace down to nanoseconds.

use super::actions::Action;
use crate::export::bars::Scale;
use crate::trace::{Nanos, Span};

const SHORTEST: Nanos = 8;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Viewport {
    window: Span,
    /// The window stays within this.
    pub(super) bounds: Span,
}

impl Viewport {
    pub(super) fn window(&self) -> Span {
        self.window
    }

    pub(super) fn scale(&self, columns: u16) -> Scale {
        Scale { window: self.window, columns: columns.into() }
    }

    /// Shows `span` and no more. A moment is put in the middle instead.
    pub(super) fn fit(&mut self, span: Span) {
        let length = match (span.duration(), self.window.duration()) {
            (0, 0) => self.bounds.duration(),
            (0, current) => current,
            (length, _) => length,
        };
        self.place(span.start - (length - span.duration()) / 2, length);
    }

    /// Pans to `span` if none of it is visible.
    pub(super) fn reveal(&mut self, span: Span) {
        if !span.touches(self.window) {
            self.place(span.start - self.window.duration() / 3, self.window.duration());
        }
    }

    /// Returns whether the action is a zoom or a pan. A zoom keeps the selection where it is.
    pub(super) fn act(&mut self, action: Action, selection: Option<Span>) -> bool {
        let length = self.window.duration();
        let around = selection.and_then(|span| span.clip(self.window)).unwrap_or(self.window);
        let pivot = around.start.midpoint(around.end);
        match action {
            Action::ZoomIn => self.zoom(pivot, length / 2),
            Action::ZoomOut => self.zoom(pivot, length.saturating_mul(2)),
            Action::PanLeft => self.pan(-(length / 5).max(1)),
            Action::PanRight => self.pan((length / 5).max(1)),
            _ => return false,
        }
        true
    }

    pub(super) fn pan(&mut self, by: Nanos) {
        self.place(self.window.start.saturating_add(by), self.window.duration());
    }

    fn zoom(&mut self, pivot: Nanos, length: Nanos) {
        let length = length.max(SHORTEST);
        let before = i128::from(pivot - self.window.start) * i128::from(length)
            / i128::from(self.window.duration().max(1));
        self.place(pivot.saturating_sub(before as Nanos), length);
    }

    fn place(&mut self, start: Nanos, length: Nanos) {
        let length = length.min(self.bounds.duration()).max(SHORTEST);
        let start = start.min(self.bounds.end - length).max(self.bounds.start);
        self.window = Span::new(start, start.saturating_add(length));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zoom_runs_from_centuries_to_nanoseconds_and_back() {
        let bounds = Span::new(0, Nanos::MAX);
        let mut viewport = Viewport { bounds, ..Viewport::default() };
        viewport.fit(bounds);
        let moment = Span::at(1_234_567_890_123);
        (0..70).for_each(|_| assert!(viewport.act(Action::ZoomIn, Some(moment))));
        assert_eq!((viewport.window().duration(), viewport.window().touches(moment)), (SHORTEST, true));
        (0..70).for_each(|_| assert!(viewport.act(Action::ZoomOut, Some(moment))));
        assert_eq!(viewport.window(), bounds);
    }
}
