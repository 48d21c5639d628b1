//! The log file header, which is a file's first record, and the clock that it describes.

use std::cmp::Reverse;

use super::buffer::{BUFFER_HEADER_LEN, Buffer};
use super::bytes::{Cursor, Encoding, array_at, i64_at, u32_at, u64_at};
use super::record::Record;
use super::schema::filetime_to_unix;
use crate::import::{Input, TickClock};
use crate::support::units;

/// The header and the two names after it always fit in this much of a file.
pub(super) const HEADER_REACH: usize = BUFFER_HEADER_LEN + u16::MAX as usize;

const NANOS_PER_SECOND: u64 = 1_000_000_000;
/// That of system time, and of the performance counter since Windows 10.
const USUAL_FREQUENCY: u64 = 10_000_000;
const MODE_CIRCULAR: u32 = 0x2;
/// FILETIME units per second.
const FILETIME_RATE: i128 = 10_000_000;
/// Windows moves its time of boot whenever its clock is set, so the files of one boot can differ a little.
const SAME_BOOT: u64 = 5 * FILETIME_RATE as u64;

pub(super) struct LogFile {
    pub(super) name: String,
    pub(super) input: Input,
    pub(super) first: Buffer,
    pub(super) header: LogHeader,
    /// `None` for the file whose ticks all the others' are turned into.
    pub(super) ticks: Option<TickMap>,
}

/// Turns one file's ticks into another's.
#[derive(Clone, Copy)]
pub(super) struct TickMap {
    /// One moment, and the rate, for each of the two clocks.
    from: (i64, u64),
    to: (i128, u64),
}

impl TickMap {
    pub(super) fn convert(&self, ticks: i64) -> i64 {
        let mut elapsed = i128::from(ticks) - i128::from(self.from.0);
        if self.from.1 != self.to.1 {
            elapsed = (elapsed * i128::from(self.to.1)).div_euclid(self.from.1.into());
        }
        (self.to.0 + elapsed).clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }
}

/// Each session picks its own clock. Places all files by their wall clocks on the finest one, and
/// returns the index of its file.
pub(super) fn align_ticks(files: &mut [LogFile]) -> usize {
    let rank = |&at: &usize| (Reverse(files[at].header.tick_rate()), files[at].header.start);
    let finest = (0..files.len()).min_by_key(rank).unwrap_or(0);
    let ((filetime, ticks), rate) = (files[finest].header.start, files[finest].header.tick_rate());
    for (_, file) in files.iter_mut().enumerate().filter(|&(at, _)| at != finest) {
        let (own_filetime, own_ticks) = file.header.start;
        let later = (i128::from(own_filetime) - i128::from(filetime)) * i128::from(rate) / FILETIME_RATE;
        let to = (i128::from(ticks) + later, rate);
        file.ticks = Some(TickMap { from: (own_ticks, file.header.tick_rate()), to });
    }
    finest
}

/// Each fact with the different values that the files give it.
pub(super) fn facts(files: &[LogFile]) -> Vec<(String, String)> {
    let mut facts: Vec<(String, Vec<String>)> = Vec::new();
    for (name, value) in files.iter().flat_map(|file| file.header.facts()) {
        match facts.iter_mut().find(|(known, _)| *known == name) {
            Some((_, values)) if values.contains(&value) => {}
            Some((_, values)) => values.push(value),
            None => facts.push((name, vec![value])),
        }
    }
    facts.into_iter().map(|(name, values)| (name, values.join("; "))).collect()
}

pub(super) struct LogHeader {
    pub(super) buffer_size: u32,
    windows: [u8; 2],
    build: u32,
    pub(super) processors: u32,
    /// Windows writes the end time when it closes the file.
    pub(super) closed: bool,
    mode: u32,
    buffers_written: u32,
    pub(super) pointer_size: u32,
    pub(super) events_lost: u32,
    pub(super) buffers_lost: u32,
    clock_name: &'static str,
    /// Ticks per second; `None` if the header makes no sense.
    pub(super) frequency: Option<u64>,
    pub(super) counter_frequency: u64,
    /// One moment, as a FILETIME and in ticks.
    start: (u64, i64),
    /// As a FILETIME.
    booted: u64,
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
            counter_frequency: u64_at(late, 8)?,
            closed: i64_at(early, 16)? != 0,
            mode: u32_at(early, 32)?,
            buffers_written: u32_at(early, 36)?,
            pointer_size: u32_at(early, 44)?,
            events_lost: u32_at(early, 48)?,
            buffers_lost: u32_at(late, 28)?,
            clock_name,
            frequency: (1_000..1_000 * NANOS_PER_SECOND).contains(&frequency).then_some(frequency),
            start: (u64_at(late, 16)?, record.ticks?),
            booted: u64_at(late, 0)?,
            logger: Cursor(late.get(32..)?).string(Encoding::Utf16).unwrap_or_default(),
        })
    }

    /// For a circular file, how many more buffers the header counts than were `found`.
    pub(super) fn overwritten(&self, found: usize) -> Option<usize> {
        self.is_circular().then(|| (self.buffers_written as usize).saturating_sub(found))
    }

    fn is_circular(&self) -> bool {
        self.mode & MODE_CIRCULAR != 0
    }

    pub(super) fn tick_rate(&self) -> u64 {
        self.frequency.unwrap_or(USUAL_FREQUENCY)
    }

    /// Whether pids and tids mean the same in both files, and their wall clocks can place them.
    pub(super) fn is_of_same_boot(&self, other: &Self) -> bool {
        let machine = |header: &Self| (header.build, header.processors);
        let has_clocks = [self, other].iter().all(|header| header.start.0 != 0);
        has_clocks && machine(self) == machine(other) && self.booted.abs_diff(other.booted) <= SAME_BOOT
    }

    /// How many buffers the file should have. A circular file counts those that it overwrote too.
    pub(super) fn expected_buffers(&self) -> Option<usize> {
        (self.closed && !self.is_circular()).then_some(self.buffers_written as usize)
    }

    /// The Unix time of the clock's origin, in nanoseconds.
    pub(super) fn wall_clock(&self, clock: &TickClock) -> Option<i128> {
        let (filetime, ticks) = self.start;
        (filetime != 0).then(|| filetime_to_unix(filetime) - i128::from(clock.nanos(ticks)))
    }

    fn facts(&self) -> Vec<(String, String)> {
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
