//! One file a pane. Each has its `State`, and the same few functions: `settle` asks for data and
//! settles scrolling, `act` takes an action, `click` a line, and `render` only reads.

pub(super) mod all_launches;
pub(super) mod columns;
mod describe;
pub(super) mod detail;
pub(super) mod events;
mod flame;
pub(super) mod gantt;
pub(super) mod processes;
pub(super) mod shares;
pub(super) mod summary;
pub(super) mod timeline;

use super::actions::Action;
use super::canvas::inside;
use super::layout::Pane;
use super::tab::Tab;

/// What came of an action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    /// It is not this pane's; the next one out gets it.
    Ignored,
    Done,
    /// Something for the status line, such as why nothing happened.
    Notice(String),
}

impl Outcome {
    pub(super) fn notice(text: impl Into<String>) -> Self {
        Self::Notice(text.into())
    }
}

impl From<bool> for Outcome {
    fn from(is_done: bool) -> Self {
        if is_done { Self::Done } else { Self::Ignored }
    }
}

/// How many rows of a list fit in a pane, below so many lines of heading.
fn list_height(tab: &Tab, pane: Pane, heading: usize) -> usize {
    usize::from(inside(tab.layout.area(pane)).height).saturating_sub(heading)
}

/// Where `,` or `.` leads among `len` items; `None` at the end.
fn neighbour(action: Action, present: Option<usize>, len: usize) -> Option<usize> {
    let next = match (action, present) {
        (Action::NextSlice | Action::Right, None) => Some(0),
        (Action::NextSlice | Action::Right, Some(at)) => Some(at + 1),
        (_, at) => at.unwrap_or(len).checked_sub(1),
    };
    next.filter(|&at| at < len)
}
