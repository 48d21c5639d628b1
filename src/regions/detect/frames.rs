//! `XamlEndHeuristic`: XAML has no event for "launched", so the launch ends with the 15th frame.

use super::EventsByProcess;
use crate::trace::{EventId, ProcessId};

pub(in crate::regions) const LAUNCH_FRAMES: usize = 15;

/// The starts and the stops of frames, kept apart so that a run of either is skipped in one step.
pub(super) struct Frames<'a> {
    pub(super) starts: EventsByProcess<'a>,
    pub(super) stops: EventsByProcess<'a>,
}

impl Frames<'_> {
    /// The stop that completes the 15th frame after `after`, or else how many frames are complete.
    pub(super) fn last_of_launch(&self, process: ProcessId, after: EventId) -> Result<EventId, usize> {
        let (mut last, mut open) = (after, 0);
        for complete in 0..LAUNCH_FRAMES {
            if open == 0 {
                last = self.starts.next(process, last.index() + 1).ok_or(complete)?;
                open = 1;
            }
            let stop = self.stops.next(process, last.index() + 1).ok_or(complete)?;
            // More open frames than are still needed change nothing.
            let nested = self.starts.all(process, last.index() + 1).take(LAUNCH_FRAMES - complete - open);
            open = open + nested.take_while(|&start| start < stop).count() - 1;
            last = stop;
        }
        Ok(last)
    }
}
