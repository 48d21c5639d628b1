//! `XamlEndHeuristic`: XAML has no event for "launched", so the launch ends with the 15th frame.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::trace::{EventId, OPCODE_START, Trace};

pub(in crate::regions) const LAUNCH_FRAMES: usize = 15;

/// A start, the frame stop that ends it, and how many frames lie wholly between the two.
pub(super) type Ending = (EventId, EventId, usize);

/// Ends each of `starts` at the stop that completes its 15th frame, else at the last stop after it.
///
/// A frame counts for the starts before its own. So a start is done once the 15 latest-begun of the
/// complete frames all follow it, and one walk, which ends with the last start, serves them all.
pub(super) fn endings(
    trace: &Trace,
    starts: &[EventId],
    frames: impl Iterator<Item = EventId>,
) -> Vec<Ending> {
    let mut starts = starts.iter().copied().peekable();
    let (mut open, mut complete, mut last_stop) = (Vec::new(), BinaryHeap::new(), None);
    let mut endings = Vec::new();
    for frame in frames {
        if trace[trace.kind_of(frame)].opcode == Some(OPCODE_START) {
            open.push(frame);
            continue;
        }
        last_stop = Some(frame);
        complete.extend(open.pop().map(Reverse));
        if complete.len() > LAUNCH_FRAMES {
            complete.pop();
        }
        if let Some(&Reverse(earliest)) = complete.peek().filter(|_| complete.len() == LAUNCH_FRAMES) {
            let done = std::iter::from_fn(|| starts.next_if(|&start| start < earliest));
            endings.extend(done.map(|start| (start, frame, LAUNCH_FRAMES)));
        }
        if starts.peek().is_none() {
            break;
        }
    }
    endings.extend(starts.map_while(|start| {
        let frames = complete.iter().filter(|&&Reverse(begin)| begin > start).count();
        Some((start, last_stop.filter(|&stop| stop > start)?, frames))
    }));
    endings
}
