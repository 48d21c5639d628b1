//! Works out at which times events may be missing, from what each stream of a file says.
//!
//! A stream is whatever writes its events in time order: a CPU, a thread, a whole file. What it lost
//! lies between its last event before the loss and its first event after.

use crate::trace::{Nanos, Span, SpanSet};

/// `T` is a time, on whichever clock the format has at that point.
pub(crate) struct Stream<T = Nanos> {
    latest: Option<T>,
    has_lost: bool,
    /// `GapTracker::damages` at its latest event.
    damages: u32,
}

impl<T> Default for Stream<T> {
    fn default() -> Self {
        Self { latest: None, has_lost: false, damages: 0 }
    }
}

impl<T: Copy> Stream<T> {
    /// One that is known to have been recorded from `start`, so that damage before its first event hit it too.
    pub(crate) fn since(start: T) -> Self {
        Self { latest: Some(start), ..Self::default() }
    }

    pub(crate) fn latest(&self) -> Option<T> {
        self.latest
    }

    /// Events of this stream are missing after its latest.
    pub(crate) fn lose(&mut self) {
        self.has_lost = true;
    }

    pub(crate) fn has_lost(&self) -> bool {
        self.has_lost
    }
}

pub(crate) struct GapTracker<T = Nanos> {
    /// An end that is missing is that of the trace.
    gaps: Vec<(Option<T>, Option<T>)>,
    damages: u32,
    /// How far outside its neighbours' times a lost event may have been.
    slack: Nanos,
}

impl<T> Default for GapTracker<T> {
    fn default() -> Self {
        Self { gaps: Vec::new(), damages: 0, slack: 0 }
    }
}

impl<T: Copy> GapTracker<T> {
    /// `None` stands for the start or the end of the trace.
    pub(crate) fn add(&mut self, since: Option<T>, until: Option<T>) {
        self.gaps.push((since, until));
    }

    /// Bytes were skipped that may have held events of any stream.
    pub(crate) fn damage(&mut self) {
        self.damages = self.damages.saturating_add(1);
    }

    /// How often `damage` was called.
    pub(crate) fn damages(&self) -> u32 {
        self.damages
    }

    /// Whether events may be missing since the stream's latest.
    #[inline]
    pub(crate) fn is_interrupted(&self, stream: &Stream<T>) -> bool {
        stream.has_lost || (stream.damages != self.damages && stream.latest.is_some())
    }

    #[inline]
    pub(crate) fn arrive(&mut self, stream: &mut Stream<T>, time: T) {
        if self.is_interrupted(stream) {
            self.add(stream.latest, Some(time));
        }
        *stream = Stream { latest: Some(time), has_lost: false, damages: self.damages };
    }

    /// Nothing more comes from this stream.
    pub(crate) fn close(&mut self, stream: &Stream<T>) {
        if self.is_interrupted(stream) {
            self.add(stream.latest, None);
        }
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.gaps.extend(other.gaps);
    }

    pub(crate) fn on_clock(self, convert: impl Fn(T) -> Nanos) -> GapTracker {
        let gaps = self.gaps.into_iter().map(|(since, until)| (since.map(&convert), until.map(&convert)));
        GapTracker { gaps: gaps.collect(), damages: self.damages, slack: self.slack }
    }
}

impl GapTracker {
    /// For a stream whose events are out of order by up to this much.
    pub(crate) fn widen(&mut self, slack: Nanos) {
        self.slack = slack;
    }

    /// `whole` runs from the first event to the last.
    pub(super) fn finish(self, whole: Span) -> SpanSet {
        let clip = |(since, until): (Option<Nanos>, Option<Nanos>)| {
            let gap = Span::at(since.unwrap_or(Nanos::MIN)).hull(Span::at(until.unwrap_or(Nanos::MAX)));
            whole.clip(Span::new(gap.start.saturating_sub(self.slack), gap.end.saturating_add(self.slack)))
        };
        self.gaps.iter().copied().filter_map(clip).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loss_hits_its_own_stream_and_damage_hits_all_that_have_begun() {
        let (mut gaps, [mut a, mut b, mut late]) = (GapTracker::default(), Default::default());
        gaps.arrive(&mut a, 10);
        gaps.arrive(&mut b, 11);
        a.lose();
        gaps.arrive(&mut a, 20);
        gaps.arrive(&mut b, 50);
        gaps.arrive(&mut a, 60);
        gaps.damage();
        gaps.arrive(&mut late, 65);
        gaps.arrive(&mut b, 55);
        [a, b, late].iter().for_each(|stream| gaps.close(stream));
        let expected = [(10, 20), (50, 55), (60, 90)].map(|(start, end)| Span::new(start, end));
        assert_eq!(gaps.finish(Span::new(0, 90)).spans(), expected);
    }
}
