//! The envelope's `stackFrames`: a tree of frames, which an event's `sf` points into.

use foldhash::HashMap;

use super::raw::{Raw, unescape};

/// Far deeper than real stacks. It also ends a chain of parents that loops.
const MAX_FRAMES: usize = 10_000;

struct Frame {
    label: String,
    parent: Option<String>,
}

#[derive(Default)]
pub(super) struct Frames(HashMap<String, Frame>);

impl Frames {
    pub(super) fn parse(table: Raw<'_>) -> Self {
        let mut frames = HashMap::default();
        table.members(|id, frame| {
            let (module, name) = (frame.member("category").text(), frame.member("name").text());
            let label = if module.is_empty() { name.into_owned() } else { format!("{module}!{name}") };
            let parent = Some(frame.member("parent")).filter(|id| !id.is_missing());
            frames.insert(
                unescape(id).into_owned(),
                Frame { label, parent: parent.map(|id| id.text().into()) },
            );
        });
        Self(frames)
    }

    /// Innermost first. A frame that the table lacks is shown by its id.
    pub(super) fn stack(&self, innermost: &str) -> Vec<String> {
        let ids = std::iter::successors(Some(innermost), |&id| self.0.get(id)?.parent.as_deref());
        let label = |id| self.0.get(id).map_or_else(|| format!("frame {id}"), |frame| frame.label.clone());
        ids.take(MAX_FRAMES.min(self.0.len() + 1)).map(label).collect()
    }
}
