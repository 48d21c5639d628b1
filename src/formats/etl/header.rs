//! The log file header, which is a file's first record, and the clock that it describes.

use super::buffer::BUFFER_HEADER_LEN;
use super::bytes::{Cursor, Encoding, array_at, i64_at, u32_at, u64_at};
use super::record::Record;
use super::schema::filetime_to_unix;
use crate::support::units;
use crate::trace::Nanos;

/// The header and the two names after it always fit in this much of a file.
pub(super) const HEADER_REACH: usize = BUFFER_HEADER_LEN + u16::MAX as usize;

const NANOS_A_SECOND: u64 = 1_000_000_000;
/// That of system time, and of the performance counter since Windows 10.
pub(super) const USUAL_FREQUENCY: u64 = 10_000_000;
const MODE_CIRCULAR: u32 = 0x2;

pub(super) struct LogHeader {
    pub(super) buffer_size: u32,
    windows: [u8; 2],
    build: u32,
    pub(super) processors: u32,
    /// Windows writes the end time when it closes the file.
    pub(super) closed: bool,
    mode: u32,
    buffers_written: u32,
    pointer_size: u32,
    pub(super) events_lost: u32,
    pub(super) buffers_lost: u32,
    clock_name: &'static str,
    /// Ticks a second; `None` if the header makes no sense.
    pub(super) frequency: Option<u64>,
    /// One moment, as a FILETIME and in ticks.
    start: (u64, i64),
    logger: String,
}

impl LogHeader {
    /// `head` is the start of the file.
    pub(super) fn parse(head: &[u8]) -> Option<Self> {
        let record = Record::parse(head.get(BUFFER_HEADER_LEN..)?)?;
        let early = record.payload;
        // Two pointers and the time zone lie in between.
        let late = early.get(232 + 2 * usize::from(record.descriptor.pointer_size)..)?;
        let (clock_name, frequency) = match u32_at(late, 24)? {
            2 => ("system time", USUAL_FREQUENCY),
            3 => ("CPU cycles", u64::from(u32_at(early, 52)?) * 1_000_000),
            _ => ("performance counter", u64_at(late, 8)?),
        };
        Some(Self {
            buffer_size: u32_at(early, 0)?,
            windows: array_at(early, 4)?,
            build: u32_at(early, 8)?,
            processors: u32_at(early, 12)?,
            closed: i64_at(early, 16)? != 0,
            mode: u32_at(early, 32)?,
            buffers_written: u32_at(early, 36)?,
            pointer_size: u32_at(early, 44)?,
            events_lost: u32_at(early, 48)?,
            buffers_lost: u32_at(late, 28)?,
            clock_name,
            frequency: (1_000..1_000 * NANOS_A_SECOND).contains(&frequency).then_some(frequency),
            start: (u64_at(late, 16)?, record.ticks?),
            logger: Cursor(late.get(32..)?).string(Encoding::Utf16).unwrap_or_default(),
        })
    }

    /// How many buffers the file should have. A circular file counts those that it overwrote too.
    pub(super) fn expected_buffers(&self) -> Option<usize> {
        (self.closed && self.mode & MODE_CIRCULAR == 0).then_some(self.buffers_written as usize)
    }

    /// The Unix time of the clock's origin, in nanoseconds.
    pub(super) fn wall_clock(&self, clock: &Clock) -> Option<i128> {
        let (filetime, ticks) = self.start;
        (filetime != 0).then(|| filetime_to_unix(filetime) - i128::from(clock.nanos(ticks)))
    }

    pub(super) fn facts(&self) -> Vec<(String, String)> {
        let [major, minor] = self.windows;
        let rate = self.frequency.map_or_else(|| "rate unknown".to_owned(), |hz| units::count(hz) + " Hz");
        let facts = [
            ("Windows", format!("{major}.{minor}, build {}", self.build)),
            ("processors", self.processors.to_string()),
            ("pointer size", units::counted(self.pointer_size.into(), "byte")),
            ("clock", format!("{}, {rate}", self.clock_name)),
            ("logger", self.logger.clone()),
        ];
        let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
        known.map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// Turns ticks into nanoseconds by multiplying: a division for each event would show in the load time.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    origin: i64,
    /// Nanoseconds a tick: the whole part, and the rest in 2^64ths, rounded up.
    whole: u64,
    fraction: u64,
}

impl Clock {
    pub(super) fn new(origin: i64, frequency: u64) -> Self {
        let fraction = (u128::from(NANOS_A_SECOND % frequency) << 64).div_ceil(frequency.into());
        Self { origin, whole: NANOS_A_SECOND / frequency, fraction: fraction as u64 }
    }

    /// Rounded down; at most 1 ns more than that once ticks times frequency pass 2^64.
    #[inline]
    pub(super) fn nanos(&self, ticks: i64) -> Nanos {
        let elapsed = u128::from(ticks.max(self.origin).abs_diff(self.origin));
        let nanos = elapsed * u128::from(self.whole) + ((elapsed * u128::from(self.fraction)) >> 64);
        nanos.try_into().unwrap_or(Nanos::MAX)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;

    proptest! {
        #![proptest_config(seeded(500))]
        #[test]
        fn the_clock_agrees_with_division(ticks in 0i64..1 << 38, frequency in 1_000u64..1 << 25) {
            let exact = i128::from(ticks) * 1_000_000_000 / i128::from(frequency);
            prop_assert_eq!(i128::from(Clock::new(-7, frequency).nanos(ticks - 7)), exact);
        }
    }

    #[test]
    fn times_past_the_range_stay_at_its_end() {
        assert_eq!(Clock::new(i64::MIN, 1_000).nanos(i64::MAX), Nanos::MAX);
    }
}
