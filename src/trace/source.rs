//! The work that a format leaves until someone asks for it: payloads, and pairing events into slices.

use super::{EventId, Fields, Kind, Part, ScheduleBuilder, StacksBuilder, TimelineBuilder, Unclosed};

/// What a format keeps of a file after loading it.
pub(crate) trait Source: Send + Sync {
    /// A decoder for one thread's use. Cheap to make; fastest when events are visited in order.
    fn decoder<'a>(&'a self, part: Part<'a>) -> Box<dyn Decoder + 'a>;

    /// Turns the part's events into slices, counters and flows by the format's own rules. Called at most once.
    fn pair(&self, part: Part<'_>, into: &mut TimelineBuilder<'_>);

    /// Gives the part's events their call stacks, and adds the samples that are not events. Called at
    /// most once; use `support::parallel` for the reading.
    fn stacks(&self, _part: Part<'_>, _into: &mut StacksBuilder<'_>) {}

    /// Tells what the scheduler did with the part's threads, in time order. Called at most once.
    fn schedule(&self, _part: Part<'_>, _into: &mut ScheduleBuilder<'_>) {}

    /// What the schema of a kind says of a word in lower case, to spare a search the decoding.
    fn whereabouts(&self, _kind: &Kind, _word: &str) -> Whereabouts {
        Whereabouts::Unknown
    }

    fn unclosed(&self) -> Unclosed {
        Unclosed::RunsToTheEnd
    }

    /// Whether a slice can overrun its parent by a step of time, through rounding alone.
    fn has_rounded_times(&self) -> bool {
        false
    }

    /// Reports what shows only in the finished trace, such as counts of events.
    fn report(&self, _part: Part<'_>) {}
}

/// Reads single events. A fault gives what could be read, and goes to the trace's diagnostics.
pub(crate) trait Decoder {
    /// Appends the payload.
    fn fields(&mut self, event: EventId, into: &mut Fields);

    /// Appends what the event carries beside its payload, such as `activity_id` or `cpu`. The names
    /// are `snake_case`: they become keys of `events --format jsonl`.
    fn context(&mut self, _event: EventId, _into: &mut Fields) {}

    /// The payload as it lies in the file, if the `Source` tells `whereabouts`.
    fn stored_payload(&mut self, _event: EventId) -> Option<&[u8]> {
        None
    }

    /// For payloads that hold times in the recorder's own units.
    fn clock(&mut self, _event: EventId) -> Option<ClockReading> {
        None
    }
}

/// An event's time as its recorder wrote it. Frequencies are in ticks per second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClockReading {
    pub(crate) ticks: i64,
    pub(crate) frequency: u64,
    /// Of the performance counter, which need not be the clock that stamps events.
    pub(crate) counter_frequency: u64,
}

/// Where a word can be in the text of a kind's payloads. It leaves out of account that the word may be
/// part of a number, of bytes in hexadecimal, or of `true`, `false` or `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Whereabouts {
    Unknown,
    Nowhere,
    /// Only in text whose ASCII characters are stored as bytes, or as UTF-16.
    InStoredText,
    /// In every payload that is stored in at least this many bytes.
    Surely(usize),
}
