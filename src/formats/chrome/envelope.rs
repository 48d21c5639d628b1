//! The members beside `traceEvents`. They can be as large as the events, so they are passed over
//! a token at a time, and only the small ones are read.

use crate::trace::WarningKind;
use std::io::{self, Read};
use std::ops::Range;

use super::json::{Fault, Scanner};
use super::raw::{Raw, unescape};
use super::sink::report_overflow;
use super::window::{Attempt, Window};
use crate::import::unpack::Spool;
use crate::import::{Embedded, Input, LoadError, Rewriter};
use crate::support::progress::Progress;
use crate::support::units;
use crate::trace::Tables;

/// The members that give the wall clock take a few dozen bytes.
const MAX_CLOCK_LEN: u64 = 64 << 10;

#[derive(Default)]
pub(super) struct Envelope {
    pub(super) has_events: bool,
    pub(super) stack_frames: Option<Range<u64>>,
    wall_clock: Option<i128>,
    /// The Unix time of the first event, in nanoseconds.
    start_time: Option<i128>,
    has_overflowed: bool,
    /// A string of ftrace text, or an object of ETW events. The end of the file may cut it.
    pub(super) system_trace: Option<Range<u64>>,
    pub(super) samples: Option<Range<u64>>,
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
        if matches!(key, b"metadata" | b"viztracer_metadata") {
            // Source maps can follow the members that are wanted.
            let head = input.read_vec(value.start, len.min(MAX_CLOCK_LEN) as usize)?;
            let start = Raw(&head).member("startTime").text().parse::<jiff::Timestamp>();
            self.start_time = start.ok().map(|start| start.as_nanosecond()).or(self.start_time);
            self.has_overflowed |= Raw(&head).member("overflow").is_true();
        }
        let clock: fn(Raw<'_>) -> Option<i128> = match key {
            b"beginningOfTime" => |micros| micros.nanos().map(i128::from),
            b"baseTimeNanoseconds" => |nanos| nanos.integer(),
            b"viztracer_metadata" => |metadata| metadata.member("baseTimeNanoseconds").integer(),
            _ => {
                match key {
                    b"stackFrames" => self.stack_frames = Some(value),
                    b"systemTraceEvents" if len > "null".len() as u64 => self.system_trace = Some(value),
                    b"samples" if items > 0 => self.samples = Some(value),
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

    /// The text in `systemTraceEvents`, as a file. What is no text gets a warning.
    pub(super) fn embedded(
        &self,
        input: &Input,
        tables: &Tables,
        progress: &Progress,
    ) -> Result<Option<Embedded>, LoadError> {
        let Some(Range { start, end }) = self.system_trace else { return Ok(None) };
        let is_quote = |at: u64| input.read_vec(at, 1).map(|byte| byte == b"\"");
        if !is_quote(start)? {
            tables.diagnostics.report(WarningKind::SystemTraceNotRead, 1, 0, move |_| {
                let size = units::bytes(end - start);
                format!("\"systemTraceEvents\" ({size}) is no ftrace text and is not read, so kernel events are missing")
            });
            return Ok(None);
        }
        let (end, last_line_end) = if is_quote(end - 1)? { (end - 1, "\n") } else { (end, "") };
        let text = Rewriter::new(input, start + 1..end, br"\n", |piece, into| {
            into.extend(unescape(piece).as_bytes())
        });
        let input = Spool::default().read_all(&mut text.chain(last_line_end.as_bytes()), progress)?;
        Ok(Some(Embedded { name: "\"systemTraceEvents\"".to_owned(), input }))
    }

    pub(super) fn describe(&self, tables: &mut Tables) {
        let first = i128::from(tables.events.times.first().copied().unwrap_or(0));
        tables.wall_clock = self.wall_clock.or(self.start_time.map(|start| start - first));
        if self.has_overflowed {
            report_overflow(&tables.diagnostics);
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
