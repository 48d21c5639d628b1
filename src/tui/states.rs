//! How a thread's state looks, in the timeline and on a critical path alike.

use ratatui::style::Style;

use super::theme::Theme;
use crate::analysis::critical_path::State;
use crate::trace::ThreadState;

pub(super) fn name(state: ThreadState) -> &'static str {
    if state == ThreadState::Exited { "exited" } else { State::from(state).name() }
}

/// A column of which the state takes `share`, from 0 to 1.
pub(super) fn cell(theme: Theme, state: State, share: f64) -> (char, Style) {
    let is_most = share >= 0.5;
    match state {
        State::Running => (theme.pick(theme.level(share), if is_most { '#' } else { '|' }), theme.good()),
        State::Ready => (theme.pick('▒', '+'), theme.warning()),
        State::Waiting(_) => (theme.pick(if is_most { '━' } else { '─' }, '-'), theme.accent()),
        State::Unknown => (theme.pick(if is_most { '░' } else { '·' }, '.'), Style::new()),
    }
}
