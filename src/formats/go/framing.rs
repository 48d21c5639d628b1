//! Lists a file's batches from their headers alone. After damage it goes on at the next header that
//! another one confirms.

use std::io;

use foldhash::HashMap;

use super::events::Cursor;
use super::symbols::Generation;
use crate::import::{self, Input, LoadError};
use crate::support::progress::Progress;
use crate::support::units::{self, counted};
use crate::trace::{Diagnostics, WarningKind};

const FILE_HEADER_LEN: u64 = 16;
const OLDEST_VERSION: u32 = 22;
pub(super) const NEWEST_VERSION: u32 = 26;
/// From this version on, `END_OF_GENERATION` is written.
const VERSION_WITH_ENDS: u32 = 26;
/// The size of the runtime's buffers.
pub(super) const MAX_BATCH_LEN: u64 = 64 << 10;
/// Holds a header and the start of its body, which is all of a batch that gives the clock.
const PEEK_LEN: usize = 128;
const WINDOW_LEN: usize = 4096;

const BATCH: u8 = 1;
const STACKS: u8 = 2;
const STRINGS: u8 = 4;
const SAMPLES: u8 = 6;
const FREQUENCY: u8 = 8;
const EXPERIMENTAL_BATCH: u8 = 49;
const SYNC: u8 = 50;
const CLOCK_SNAPSHOT: u8 = 51;
const END_OF_GENERATION: u8 = 52;

/// The events or samples that one M wrote in one go.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    /// Of the first event.
    pub(super) offset: u64,
    pub(super) len: u32,
    /// An index into `Layout::generations`.
    pub(super) generation: u32,
    pub(super) m: u64,
    pub(super) ticks: u64,
    pub(super) has_samples: bool,
    /// The file ends inside it.
    pub(super) is_cut: bool,
}

/// Where one trace's batches are. A file may hold several traces, one after another.
#[derive(Default)]
pub(super) struct Layout {
    pub(super) version: u32,
    pub(super) batches: Vec<Batch>,
    pub(super) generations: Vec<Generation>,
    /// Ticks per second.
    pub(super) frequency: Option<u64>,
    /// A time in ticks, and as nanoseconds of Unix time.
    pub(super) wall_clock: Option<(u64, i128)>,
    pub(super) diagnostics: Diagnostics,
}

/// The `NN` of a file that starts `go 1.NN trace`.
pub(super) fn version(head: &[u8]) -> Option<u32> {
    let rest = head.strip_prefix(b"go 1.")?;
    let (digits, rest) = rest.split_at(rest.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count());
    rest.strip_prefix(b" trace\0")?;
    str::from_utf8(digits).ok()?.parse().ok()
}

struct Header {
    is_experimental: bool,
    generation: u64,
    m: u64,
    ticks: u64,
    len: u64,
}

impl Header {
    fn parse(cursor: &mut Cursor<'_>) -> Option<Self> {
        let is_experimental = match cursor.byte()? {
            BATCH => false,
            EXPERIMENTAL_BATCH => cursor.byte().is_some(),
            _ => return None,
        };
        let (generation, m, ticks, len) =
            (cursor.varint()?, cursor.varint()?, cursor.varint()?, cursor.varint()?);
        (generation > 0 && len <= MAX_BATCH_LEN).then_some(Self {
            is_experimental,
            generation,
            m,
            ticks,
            len,
        })
    }

    fn can_follow(&self, generation: u64) -> bool {
        matches!(self.generation.checked_sub(generation), Some(0 | 1))
    }
}

/// One trace as far as it has been listed.
#[derive(Default)]
struct Listing {
    layout: Layout,
    indexes: HashMap<u64, usize>,
    /// The number and index of the latest batch's generation.
    latest: Option<(u64, usize)>,
    is_generation_ended: bool,
    is_cut: bool,
    /// Where the damage began that is being skipped.
    skipping_since: Option<u64>,
}

/// Gives at least one.
pub(super) fn read(input: &Input, progress: &Progress) -> Result<Vec<Layout>, LoadError> {
    progress.start("listing", 0);
    let (mut layouts, mut listing) = (Vec::new(), Listing::default());
    let (mut at, mut window, mut window_start) = (0, Vec::new(), 0);
    while at < input.len() {
        if (at - window_start) as usize + PEEK_LEN > window.len() {
            progress.check()?;
            (window, window_start) = (input.read_vec(at, WINDOW_LEN)?, at);
        }
        let bytes = &window[(at - window_start) as usize..];
        let Some(version) = version(bytes) else {
            at = listing.step(input, at, bytes)?;
            continue;
        };
        if version < OLDEST_VERSION {
            return Err(LoadError::Unreadable(format!(
                "this trace is in the format of Go 1.{version}, and only those of Go 1.{OLDEST_VERSION} and \
                 later are read; build the program with a newer Go and record again, or use `go tool trace`"
            )));
        }
        if at > 0 {
            layouts.push(std::mem::take(&mut listing).finish(at));
            import::check_part_count(layouts.len())?;
        }
        listing.layout.version = version;
        at += FILE_HEADER_LEN;
    }
    layouts.push(listing.finish(input.len()));
    Ok(layouts)
}

impl Listing {
    /// Reads what lies `at`, which `bytes` starts with, and gives the next offset.
    fn step(&mut self, input: &Input, at: u64, bytes: &[u8]) -> io::Result<u64> {
        let is_in_step = self.skipping_since.is_none();
        if is_in_step && bytes.first() == Some(&END_OF_GENERATION) {
            self.is_generation_ended = true;
            return Ok(at + 1);
        }
        let mut cursor = Cursor::new(bytes);
        let header = Header::parse(&mut cursor);
        let body = at + cursor.at as u64;
        if let Some(header) = header {
            let is_expected = is_in_step && self.latest.is_none_or(|(number, _)| header.can_follow(number));
            if is_expected || is_confirmed(input, &header, body)? {
                self.stop_skipping(at);
                let len = header.len.min(input.len() - body);
                self.is_cut = len < header.len;
                let start = &bytes[cursor.at..];
                self.add(&header, body, len, &start[..start.len().min(len as usize)]);
                return Ok(body + len);
            }
        } else if is_in_step && body == input.len() && matches!(bytes[0], BATCH | EXPERIMENTAL_BATCH) {
            self.is_cut = true;
            return Ok(body);
        }
        self.skipping_since.get_or_insert(at);
        Ok(at + 1)
    }

    /// `start` is the beginning of the body.
    fn add(&mut self, header: &Header, offset: u64, len: u64, start: &[u8]) {
        let generations = &mut self.layout.generations;
        let index = *self.indexes.entry(header.generation).or_insert_with(|| {
            generations.push(Generation::new(header.ticks));
            generations.len() - 1
        });
        (self.latest, self.is_generation_ended) = (Some((header.generation, index)), false);
        let generation = &mut generations[index];
        generation.first_ticks = generation.first_ticks.min(header.ticks);
        generation.last_ticks = generation.last_ticks.max(header.ticks);
        match start.first().filter(|_| !header.is_experimental) {
            None => {}
            Some(&first @ (STACKS | STRINGS)) => {
                generation.has_strings |= first == STRINGS;
                generation.tables.push(offset + 1..offset + len);
            }
            Some(&(FREQUENCY | SYNC)) => _ = self.read_clock(header.ticks, &mut Cursor::new(start)),
            Some(&first) => {
                let has_samples = first == SAMPLES;
                self.layout.batches.push(Batch {
                    offset: offset + u64::from(has_samples),
                    len: len as u32 - u32::from(has_samples),
                    generation: index as u32,
                    m: header.m,
                    ticks: header.ticks,
                    has_samples,
                    is_cut: self.is_cut,
                });
            }
        }
    }

    /// Every generation says it again. The first is kept, so that time never jumps.
    fn read_clock(&mut self, ticks: u64, cursor: &mut Cursor<'_>) -> Option<()> {
        loop {
            match cursor.byte()? {
                SYNC => {}
                FREQUENCY => _ = self.layout.frequency.get_or_insert(cursor.varint().filter(|&it| it > 0)?),
                CLOCK_SNAPSHOT => {
                    let (delta, _monotonic) = (cursor.varint()?, cursor.varint()?);
                    let unix = i128::from(cursor.varint()?) * 1_000_000_000 + i128::from(cursor.varint()?);
                    self.layout.wall_clock.get_or_insert((ticks.saturating_add(delta), unix));
                }
                _ => return None,
            }
        }
    }

    fn stop_skipping(&mut self, at: u64) {
        let Some(start) = self.skipping_since.take() else { return };
        report_damage(&self.layout.diagnostics, start, at - start);
        if let Some((_, index)) = self.latest {
            self.layout.generations[index].lose_since(0);
        }
    }

    fn finish(mut self, end: u64) -> Layout {
        self.stop_skipping(end);
        let lacks_end = self.layout.version >= VERSION_WITH_ENDS && !self.is_generation_ended;
        // Each M holds its events until its buffer is full or the generation ends, and strings come last.
        let last = self.latest.map(|(_, index)| &mut self.layout.generations[index]);
        if self.is_cut || lacks_end || last.as_ref().is_none_or(|last| !last.has_strings) {
            if let Some(last) = last {
                last.lose_since(0);
            }
            self.layout.diagnostics.report(WarningKind::CutShort, 1, end, move |_| {
                format!(
                    "the trace is cut short at byte {}, so its last second or so lacks events, names and \
                     stacks; a program must call trace.Stop before it exits",
                    units::count(end)
                )
            });
        }
        self.layout
    }
}

/// Whether the file ends after this batch, or goes on with one that fits it.
fn is_confirmed(input: &Input, header: &Header, body: u64) -> io::Result<bool> {
    let next = input.read_vec(body + header.len, PEEK_LEN)?;
    let next = next.strip_prefix(&[END_OF_GENERATION]).unwrap_or(&next);
    Ok((next.is_empty() && body + header.len <= input.len())
        || Header::parse(&mut Cursor::new(next)).is_some_and(|next| next.can_follow(header.generation)))
}

pub(super) fn report_damage(diagnostics: &Diagnostics, start: u64, len: u64) {
    diagnostics.report(WarningKind::DamagedBytes, 1, start, move |places| {
        format!(
            "the trace is damaged in {} (first {} at byte {}), whose events or names are missing",
            counted(places, "place"),
            units::bytes(len),
            units::count(start)
        )
    });
}
