//! Finds the text in what atrace and systrace write around it.

use std::io::BufReader;
use std::ops::Range;

use flate2::bufread::ZlibDecoder;
use memchr::memmem;

use super::is_trace_text;
use crate::import::unpack::{Counting, Spool};
use crate::import::{Embedded, HEAD_LEN, Input, LoadError, Rewriter, to_utf8};
use crate::support::progress::Progress;
use crate::support::units;
use crate::trace::{Diagnostics, WarningKind};

const TITLE: &str = "<title>Android System Trace</title>";
// A page's viewer holds both of these as patterns, which differ from them by a backslash.
const BLOCK_START: &str = r#"<script class="trace-data" type="application/text">"#;
const OLD_STARTS: [&str; 2] = ["var linuxPerfData = \"\\\n", "var linuxPerfData = \"\\\r\n"];
const BLOCK_END: &str = "</script>";
const OLD_END: &str = r#"\n";"#;
/// A page has one block for each thing that recorded.
const MAX_BLOCKS: usize = 1_000;
const MAX_DUMP_LEN: u64 = 16 << 20;
/// How far into a file atrace's own messages may reach.
const MAX_PREAMBLE_LEN: usize = 1 << 10;

pub(super) struct Text {
    pub(super) input: Input,
    /// The parts of `input` that are ftrace text.
    pub(super) blocks: Vec<Range<u64>>,
    pub(super) process_dump: String,
    pub(super) embedded: Vec<Embedded>,
    pub(super) diagnostics: Diagnostics,
}

impl Text {
    fn new(input: Input, blocks: Vec<Range<u64>>) -> Self {
        let (process_dump, embedded, diagnostics) = Default::default();
        Self { input, blocks, process_dump, embedded, diagnostics }
    }

    fn starting_at(input: Input, start: u64) -> Self {
        let all = start..input.len();
        Self::new(input, vec![all])
    }
}

pub(super) fn unwrap(input: Input, progress: &Progress) -> Result<Text, LoadError> {
    if let Some((start, carriage_returns)) = zlib_start(&input.head(HEAD_LEN)?) {
        return inflate(&input, start, carriage_returns, progress);
    }
    let input = to_utf8(input, progress)?;
    let head = input.head(HEAD_LEN)?;
    let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head);
    if is_systrace_page(&String::from_utf8_lossy(text)) {
        return read_page(input, progress);
    }
    Ok(Text::starting_at(input, (head.len() - text.len()) as u64))
}

pub(super) fn is_compressed_atrace(head: &[u8]) -> bool {
    zlib_start(head).is_some()
}

/// Where the stream starts, and how many CRs adb's terminal has put before every LF.
fn zlib_start(head: &[u8]) -> Option<(u64, usize)> {
    let mark = memmem::find(&head[..head.len().min(MAX_PREAMBLE_LEN)], b"TRACE:")?;
    let rest = &head[mark + "TRACE:".len()..];
    let carriage_returns = rest.iter().take(2).take_while(|&&byte| byte == b'\r').count();
    let stream = rest[carriage_returns..].strip_prefix(b"\n")?;
    let is_zlib = matches!(stream, [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..]);
    (is_zlib && head[..mark].is_ascii()).then_some(((head.len() - stream.len()) as u64, carriage_returns))
}

fn inflate(
    input: &Input,
    start: u64,
    carriage_returns: usize,
    progress: &Progress,
) -> Result<Text, LoadError> {
    let line_end = &b"\r\r\n"[2 - carriage_returns..];
    let packed = Rewriter::new(input, start..input.len(), b"\n", |piece, into| {
        for line in piece.split_inclusive(|&byte| byte == b'\n') {
            match line.strip_suffix(line_end) {
                Some(line) => into.extend(line.iter().chain(b"\n")),
                None => into.extend(line),
            }
        }
    });
    progress.start("unpacking", input.len());
    let mut spool = Spool::default();
    spool.limit_by(input.len());
    let (input, fault) =
        spool.unpack(&mut ZlibDecoder::new(BufReader::new(Counting(packed, progress))), progress)?;
    let text = Text::starting_at(input, 0);
    match fault {
        Some(fault) if text.input.len() == 0 => {
            return Err(LoadError::Unreadable(format!("atrace's compressed data is damaged ({fault})")));
        }
        Some(fault) => {
            let read = units::bytes(text.input.len());
            text.diagnostics.report(WarningKind::ArchiveDamaged, 1, 0, move |_| {
                format!("atrace's compressed data is damaged or cut short ({fault}); the first {read} were unpacked")
            });
        }
        None => {}
    }
    Ok(text)
}

pub(super) fn is_systrace_page(head: &str) -> bool {
    let is_html = head.trim_start().strip_prefix('<').is_some_and(|rest| !rest.starts_with(['.', '?']));
    let has = |mark: &str| head.contains(mark);
    is_html && (has(TITLE) || has(BLOCK_START) || OLD_STARTS.into_iter().any(has))
}

fn read_page(input: Input, progress: &Progress) -> Result<Text, LoadError> {
    progress.start("searching", 0);
    let (mut text, mut at) = (Text::new(input, Vec::new()), 0);
    for count in 0.. {
        let Some(start) = end_of(&text.input, at, BLOCK_START, progress)? else { break };
        if count == MAX_BLOCKS {
            let limit = units::count(MAX_BLOCKS as u64);
            return Err(LoadError::Unreadable(format!(
                "the page has more than the limit of {limit} blocks of data"
            )));
        }
        let end = end_of(&text.input, start, BLOCK_END, progress)?;
        at = end.map_or(text.input.len(), |end| end - BLOCK_END.len() as u64);
        if end.is_none() {
            report_cut(&text);
        }
        add_block(&mut text, start..at, progress)?;
    }
    if !text.blocks.is_empty() || !text.embedded.is_empty() {
        return Ok(text);
    }
    for mark in OLD_STARTS {
        if let Some(start) = end_of(&text.input, 0, mark, progress)? {
            return read_old_page(&text.input, start, progress);
        }
    }
    Err(LoadError::Unreadable("this systrace page holds no trace; it may be cut short".to_owned()))
}

fn add_block(text: &mut Text, block: Range<u64>, progress: &Progress) -> Result<(), LoadError> {
    let (len, start) = (block.end - block.start, block.start);
    let read = |from: u64, most: u64| text.input.read_vec(from, most.min(block.end - from) as usize);
    let head = read(start, HEAD_LEN as u64)?;
    let head = String::from_utf8_lossy(head.trim_ascii_start());
    if is_trace_text(&head) {
        text.blocks.push(block);
    } else if head.starts_with("PROCESS DUMP") {
        text.process_dump = String::from_utf8_lossy(&read(start, MAX_DUMP_LEN)?).into_owned();
    } else if head.starts_with(['{', '[']) {
        // systrace's own log is on the clock of the machine that it ran on, and tells nothing of the device.
        let tail = read(block.end - len.min(HEAD_LEN as u64), len)?;
        let has = |text: &[u8], word: &str| memmem::find(text, word.as_bytes()).is_some();
        if !has(&tail, r#""SYSTRACE""#) && !has(head.as_bytes(), r#""process_argv""#) {
            let mut json = Rewriter::new(&text.input, block, b"\n", |piece, into| into.extend(piece));
            let input = Spool::default().read_all(&mut json, progress)?;
            text.embedded.push(Embedded { name: format!("the JSON at byte {}", units::count(start)), input });
        }
    } else if !head.is_empty() && !head.starts_with("CGROUP DUMP") {
        text.diagnostics.report(WarningKind::UnreadableStream, 1, start, move |count| {
            let blocks = units::counted(count, "block");
            format!(
                "left out {blocks} of the page with data of no known kind (first at byte {})",
                units::count(start)
            )
        });
    }
    Ok(())
}

/// The text is one string of JavaScript, with `\n\` at the end of each line.
fn read_old_page(page: &Input, start: u64, progress: &Progress) -> Result<Text, LoadError> {
    let end = end_of(page, start, OLD_END, progress)?;
    let mut lines = Rewriter::new(page, start..end.unwrap_or(page.len()), b"\n", |piece, into| {
        for line in piece.split_inclusive(|&byte| byte == b'\n') {
            let bare = line.trim_ascii_end();
            match bare.strip_suffix(br"\n\").or(bare.strip_suffix(OLD_END.as_bytes())) {
                Some(line) => into.extend(line.iter().chain(b"\n")),
                None => into.extend(line),
            }
        }
    });
    let text = Text::starting_at(Spool::default().read_all(&mut lines, progress)?, 0);
    if end.is_none() {
        report_cut(&text);
    }
    Ok(text)
}

fn report_cut(text: &Text) {
    let wording = |_| "the page is cut short inside its data, so later events are missing".to_owned();
    text.diagnostics.report(WarningKind::CutShort, 1, 0, wording);
}

/// The offset after the next `mark`.
fn end_of(input: &Input, mut from: u64, mark: &str, progress: &Progress) -> Result<Option<u64>, LoadError> {
    let (finder, mut scratch) = (memmem::Finder::new(mark), Vec::new());
    while from < input.len() {
        progress.check()?;
        if let Some(at) = finder.find(input.read(from, HEAD_LEN + mark.len(), &mut scratch)?) {
            return Ok(Some(from + (at + mark.len()) as u64));
        }
        from += HEAD_LEN as u64;
    }
    Ok(None)
}
