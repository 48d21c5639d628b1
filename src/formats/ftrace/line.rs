//! One line of the text. That of an event reads, with the tgid and the flags optional:
//!
//! ```text
//!   render-2-93  (   91) [001] d..2.  12.345678: sched_waking: comm=main pid=91 prio=120
//! ```
//!
//! A thread's name may hold any character, so the parser anchors on the CPU and the time.

use memchr::{memchr, memchr_iter, memrchr};

use crate::trace::Nanos;

/// How far from a line's first word its CPU may be.
const MAX_TASK_LEN: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Line<'a> {
    /// From a cache that was read when the text was printed, so it can be a later name.
    pub(super) comm: &'a [u8],
    pub(super) tid: i64,
    pub(super) tgid: Option<i64>,
    pub(super) cpu: u16,
    pub(super) flags: &'a [u8],
    pub(super) time: Nanos,
    /// Its clock is a counter, such as `x86-tsc`, and `time` is in ticks.
    pub(super) is_ticks: bool,
    pub(super) name: &'a [u8],
    pub(super) text: &'a [u8],
}

impl<'a> Line<'a> {
    pub(super) fn parse(line: &'a [u8]) -> Option<Self> {
        let line = line.trim_ascii();
        let task = &line[..line.len().min(MAX_TASK_LEN)];
        memchr_iter(b'[', task).find_map(|bracket| Self::around(&line[..bracket], &line[bracket + 1..]))
    }

    #[inline]
    fn around(task: &'a [u8], rest: &'a [u8]) -> Option<Self> {
        let (cpu, rest) = leading_number(rest)?;
        let (mut task, mut rest) = (task.trim_ascii_end(), rest.strip_prefix(b"]")?.trim_ascii_start());
        let mut tgid = None;
        if let Some(open) = task.strip_suffix(b")") {
            let at = memrchr(b'(', open)?;
            (task, tgid) = (open[..at].trim_ascii_end(), number(open[at + 1..].trim_ascii()));
        } else if let Some(open) = rest.strip_prefix(b"(") {
            // Linux 4.13 to 4.17 print it after the CPU.
            let at = memchr(b')', open)?;
            (rest, tgid) = (open[at + 1..].trim_ascii_start(), number(open[..at].trim_ascii()));
        }
        let dash = memrchr(b'-', task)?;
        let (flags, (time, is_ticks, rest)) = match leading_time(rest) {
            Some(time) => (&rest[..0], time),
            None => {
                let (flags, rest) = rest.split_at(memchr(b' ', rest)?);
                (flags, leading_time(rest.trim_ascii_start())?)
            }
        };
        let (name, text) = split_name(rest.trim_ascii_start())?;
        let (comm, tid, cpu) = (&task[..dash], number(&task[dash + 1..])?, cpu.try_into().ok()?);
        Some(Self { comm, tid, tgid, cpu, flags, time, is_ticks, name, text })
    }

    /// The flag of a hard, soft or non-maskable interrupt is the third, or in real-time kernels the fourth.
    pub(super) fn is_in_interrupt(&self) -> bool {
        self.flags.iter().skip(2).any(|flag| b"hHszZ".contains(flag))
    }

    /// Old systrace pages close with such a line.
    pub(super) fn is_placeholder(&self) -> bool {
        (self.time, self.tid, self.comm) == (0, 0, b"dummy")
    }
}

/// Beside `name: text` there are `sys_read(fd: 3)`, `schedule <-worker_thread` and `<stack trace>`.
#[inline]
fn split_name(event: &[u8]) -> Option<(&[u8], &[u8])> {
    if event.starts_with(b"<") {
        return Some(event.split_at(memchr(b'>', event)? + 1));
    }
    let (name, text) =
        event.split_at(event.iter().position(|byte| b": (".contains(byte)).unwrap_or(event.len()));
    (!name.is_empty()).then(|| (name, text.strip_prefix(b":").unwrap_or(text).trim_ascii_start()))
}

/// The time before a colon, whether it is in ticks, and the rest.
#[inline]
fn leading_time(text: &[u8]) -> Option<(Nanos, bool, &[u8])> {
    match leading_number(text)? {
        (ticks, [b':', rest @ ..]) => Some((ticks, true, rest)),
        _ => leading_seconds(text).and_then(|(nanos, rest)| Some((nanos, false, rest.strip_prefix(b":")?))),
    }
}

/// Digit by digit: a float would lose the nanoseconds of a long uptime.
#[inline]
pub(super) fn leading_seconds(text: &[u8]) -> Option<(Nanos, &[u8])> {
    let (seconds, rest) = leading_number(text)?;
    let rest = rest.strip_prefix(b".")?;
    let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let digits = &digits[..digits.len().min(9)];
    let fraction = number(digits)? * 10_i64.pow(9 - digits.len() as u32);
    Some((seconds.checked_mul(1_000_000_000)?.checked_add(fraction)?, rest))
}

#[inline]
pub(super) fn leading_number(text: &[u8]) -> Option<(i64, &[u8])> {
    let (mut value, mut len) = (0_i64, 0);
    while let Some(digit @ b'0'..=b'9') = text.get(len) {
        value = value.checked_mul(10)?.checked_add((digit - b'0').into())?;
        len += 1;
    }
    (len > 0).then(|| (value, &text[len..]))
}

#[inline]
pub(super) fn number(text: &[u8]) -> Option<i64> {
    leading_number(text).filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value)
}

/// A line that is no event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Other {
    /// A comment, a frame of a stack, or what a tool prints before the trace.
    Ignored,
    /// How many events the buffers held, and how many they had been given.
    Counts {
        kept: u64,
        written: u64,
    },
    /// `count` is 0 if the kernel did not know it.
    Lost {
        cpu: u16,
        count: u64,
    },
    Unknown,
}

impl Other {
    pub(super) fn parse(line: &[u8]) -> Self {
        const IGNORED: [&str; 7] =
            ["#", "=> ", "TRACE:", "capturing trace", "cpus=", "version = ", "* daemon "];
        let line = line.trim_ascii();
        let is_ignored = line.is_empty()
            || line == b"done"
            || IGNORED.iter().any(|start| line.starts_with(start.as_bytes()))
            || (line.starts_with(b"CPU ") && line.ends_with(b" is empty"));
        Self::counts(line).or_else(|| Self::lost(line)).unwrap_or(if is_ignored {
            Self::Ignored
        } else {
            Self::Unknown
        })
    }

    fn counts(line: &[u8]) -> Option<Self> {
        let (kept, rest) = leading_number(line.strip_prefix(b"# entries-in-buffer/entries-written: ")?)?;
        let (written, _) = leading_number(rest.strip_prefix(b"/")?)?;
        Some(Self::Counts { kept: kept as u64, written: written as u64 })
    }

    /// The kernel says `CPU:1 [LOST 9 EVENTS]`, and trace-cmd `CPU:1 [9 EVENTS DROPPED]`.
    fn lost(line: &[u8]) -> Option<Self> {
        let (cpu, rest) = leading_number(line.strip_prefix(b"CPU:")?)?;
        let rest = rest.strip_prefix(b" [")?;
        let count = rest.strip_suffix(b"EVENTS DROPPED]").or_else(|| rest.strip_prefix(b"LOST "))?;
        Some(Self::Lost {
            cpu: cpu.try_into().ok()?,
            count: leading_number(count).map_or(0, |it| it.0 as u64),
        })
    }
}
