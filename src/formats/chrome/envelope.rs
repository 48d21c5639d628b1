//! The members beside `traceEvents`. They can be as large as the events, so they are passed over
//! a token at a time, and only the small ones are read.

use std::io;
use std::ops::Range;

use super::json::{Fault, Scanner};
use super::raw::Raw;
use super::window::{Attempt, Window};
use crate::formats::Input;
use crate::support::units::{self, counted};
use crate::trace::TraceParts;

/// The members that give the wall clock take a few dozen bytes.
const MAX_CLOCK_LEN: u64 = 64 << 10;

#[derive(Default)]
pub(super) struct Envelope {
    pub(super) has_events: bool,
    pub(super) stack_frames: Option<Range<u64>>,
    wall_clock: Option<i128>,
    /// Bytes of ftrace or ETW text.
    system_trace: u64,
    samples: u64,
}

impl Envelope {
    /// `items` counts the objects and arrays directly inside the value.
    pub(super) fn note(
        &mut self,
        key: &[u8],
        value: Range<u64>,
        items: u64,
        input: &Input,
    ) -> io::Result<()> {
        let len = value.end - value.start;
        let clock: fn(Raw<'_>) -> Option<i128> = match key {
            b"beginningOfTime" => |micros| micros.nanos().map(i128::from),
            b"baseTimeNanoseconds" => |nanos| nanos.integer(),
            b"viztracer_metadata" => |metadata| metadata.member("baseTimeNanoseconds").integer(),
            _ => {
                match key {
                    b"stackFrames" => self.stack_frames = Some(value),
                    b"systemTraceEvents" if len > "null".len() as u64 => self.system_trace += len,
                    b"samples" => self.samples += items,
                    _ => {}
                }
                return Ok(());
            }
        };
        if len <= MAX_CLOCK_LEN {
            self.wall_clock = clock(Raw(&input.read_vec(value.start, len as usize)?)).or(self.wall_clock);
        }
        Ok(())
    }

    pub(super) fn describe(&self, parts: &mut TraceParts) {
        parts.wall_clock = self.wall_clock;
        if self.system_trace > 0 {
            let size = units::bytes(self.system_trace);
            parts.diagnostics.report("system_trace_not_read", 1, 0, move |_| {
                format!("\"systemTraceEvents\" ({size}) is not read, so kernel events are missing")
            });
        }
        if self.samples > 0 {
            parts.diagnostics.report("samples_not_read", self.samples, 0, |samples| {
                format!("\"samples\" is not read, which leaves out {}", counted(samples, "profiler sample"))
            });
        }
    }
}

/// Passes a value of any size and depth, and counts the objects and arrays directly inside it.
pub(super) fn skip_value(window: &mut Window<'_>, mut at: u64) -> io::Result<Attempt<u64>> {
    let (mut depth, mut items) = (0_u64, 0);
    loop {
        let (mut token, mut end) = window.attempt(at, next_token)?;
        match token {
            Ok(b'{' | b'[') => (items, depth) = (items + u64::from(depth == 1), depth + 1),
            Ok(b'}' | b']') if depth > 0 => depth -= 1,
            Ok(b'}' | b']' | b',' | b':') if depth == 0 => token = Err(Fault::Malformed),
            Ok(b'"') => (token, end) = skip_string(window, end)?,
            _ => {}
        }
        if token.is_err() || depth == 0 {
            return Ok((token.map(|_| items), end));
        }
        at = end;
    }
}

/// Takes a word whole, and of all else the first byte, which it returns.
fn next_token(scanner: &mut Scanner<'_>) -> Result<u8, Fault> {
    match scanner.peek()? {
        b'{' | b'}' | b'[' | b']' | b',' | b':' | b'"' => scanner.next(),
        first => scanner.value(0).map(|_| first),
    }
}

fn skip_string(window: &mut Window<'_>, mut at: u64) -> io::Result<Attempt<u8>> {
    loop {
        // Any progress will do, so that the window moves on instead of growing.
        let (is_closed, end) = window.attempt(at, |scanner| match scanner.finish_string() {
            Err(Fault::Cut) if scanner.at > 0 => Ok(false),
            result => result.map(|()| true),
        })?;
        if is_closed != Ok(false) {
            return Ok((is_closed.map(|_| b'"'), end));
        }
        at = end;
    }
}
