//! Placeholder.
use super::{actions::Action, app::App, canvas::Canvas, jobs::Jobs, slot::Slot};
use ratatui::layout::Rect;
pub(super) struct SideBySide;
impl SideBySide {
    pub(super) fn new(_: &mut App) -> Self {
        Self
    }
    pub(super) fn base(&self) -> usize {
        0
    }
    pub(super) fn is_waiting(&self) -> bool {
        false
    }
    pub(super) fn actions(&self) -> &[Action] {
        &[]
    }
    pub(super) fn settle(&mut self, _: &[Slot], _: usize, _: Rect, _: &Jobs) {}
    pub(super) fn render(&self, _: &[Slot], _: usize, _: &mut Canvas<'_>) {}
}
pub(super) fn act(app: &mut App, _: Action) -> bool {
    app.side_by_side = None;
    false
}
