//! Where a file's streams lie. The format has no magic number: a stream starts with a sync of ten
//! zeros, and is known by the packets that follow that.

use std::ops::Range;

use memchr::memmem;

use super::packet::{Cursor, INIT, Init, TRACE_START};
use crate::import::{Input, LoadError, any_window};
use crate::support::progress::Progress;

const SYNC: [u8; 10] = [0; 10];
/// The sync and the id of `TRACE_START`.
const START: [u8; 11] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, TRACE_START as u8];
/// How many packets may come before `INIT` in a file that starts with a sync.
const MOST_BEFORE_INIT: usize = 16;

pub(super) struct Stream {
    /// The bytes before its first sync, which cannot be read.
    pub(super) unread: Range<usize>,
    pub(super) packets: Range<usize>,
    pub(super) id_has_core: bool,
    /// Whether the file ends before this stream should.
    pub(super) is_cut: bool,
}

/// The lines at the start that begin with `;`.
fn header(file: &[u8]) -> &[u8] {
    let lines = file.split_inclusive(|&byte| byte == b'\n');
    &file[..lines.take_while(|line| line.starts_with(b";") && !line.contains(&0)).map(<[u8]>::len).sum()]
}

fn says(header: &[u8], words: &str) -> bool {
    memmem::find(header, words.as_bytes()).is_some()
}

pub(super) fn sniff(head: &[u8]) -> bool {
    let header = header(head);
    let body = &head[header.len()..];
    // A text file can have such a comment too.
    opening(body).is_some() || (says(header, "SEGGER SystemView") && body.contains(&0))
}

/// For a post-mortem dump, which begins anywhere.
pub(in crate::formats) fn search(input: &Input, progress: &Progress) -> Result<bool, LoadError> {
    any_window(input, progress, |window| find_start(window).is_some())
}

/// A stream's bytes up to the end of its `INIT`, if it starts as a recording does.
fn opening(stream: &[u8]) -> Option<&[u8]> {
    let mut cursor = Cursor(stream.strip_prefix(&SYNC)?);
    let has_init = (0..MOST_BEFORE_INIT)
        .map_while(|_| cursor.packet(false).ok())
        .any(|packet| packet.id == INIT && is_sound(packet.payload));
    has_init.then(|| &stream[..stream.len() - cursor.0.len()])
}

fn is_sound(mut init: Cursor<'_>) -> bool {
    Init::read(&mut init).is_ok_and(|it| it.frequency >= 100 && it.id_shift <= 16) && init.0.is_empty()
}

/// The first sync that `TRACE_START` and `INIT` follow at once, as they do each in a post-mortem dump.
pub(super) fn find_start(bytes: &[u8]) -> Option<usize> {
    memmem::find_iter(bytes, &START).find(|&at| {
        let mut cursor = Cursor(&bytes[at + START.len()..]);
        cursor.number().is_ok()
            && cursor.0.first() == Some(&(INIT as u8))
            && cursor.packet(false).is_ok_and(|init| is_sound(init.payload))
    })
}

/// OpenOCD writes an ESP32's cores to a file each, and copies the opening packets, times and all, to both.
pub(super) fn are_cores_of_one_recording(first: &[u8], second: &[u8]) -> bool {
    fn opening_of_core(head: &[u8]) -> Option<&[u8]> {
        let header = header(head);
        let is_esp = says(header, "Espressif") || says(head, ",D=esp");
        let is_one_core = !says(header, "Offset Core1") && !says(header, "ESP_Extension");
        if is_esp && is_one_core { opening(&head[header.len()..]) } else { None }
    }
    first != second && opening_of_core(first).is_some_and(|it| opening_of_core(second) == Some(it))
}

/// One per core.
pub(super) fn streams(file: &[u8]) -> Result<Vec<Stream>, LoadError> {
    let header = header(file);
    let offset_of = |line: &str| {
        let offset = line.split_once("Offset Core")?.1.split_whitespace().nth(1)?.parse::<usize>().ok()?;
        Some(header.len().saturating_add(offset))
    };
    let mut bounds: Vec<usize> = String::from_utf8_lossy(header).lines().filter_map(offset_of).collect();
    bounds.extend([header.len(), file.len()]);
    let is_cut = bounds.iter().any(|&bound| bound > file.len());
    bounds.retain(|&bound| bound <= file.len());
    bounds.sort_unstable();
    bounds.dedup();

    let id_has_core = says(header, "ESP_Extension");
    let stream = |bounds: &[usize]| {
        let (start, end) = (bounds[0], bounds[1]);
        let bytes = &file[start..end];
        let is_opening = opening(bytes).is_some() || (!header.is_empty() && bytes.starts_with(&SYNC));
        let sync =
            if is_opening { Some(0) } else { find_start(bytes).or_else(|| memmem::find(bytes, &SYNC)) };
        let sync = sync.map_or(end, |sync| start + sync);
        Stream { unread: start..sync, packets: sync..end, id_has_core, is_cut: is_cut && end == file.len() }
    };
    let streams: Vec<Stream> = bounds.windows(2).map(stream).collect();
    if streams.iter().all(|stream| stream.packets.is_empty()) {
        return Err(LoadError::Unreadable(
            "this SystemView recording has no sync (ten zero bytes), so its first packet cannot be found; for a \
             post-mortem dump, enlarge the buffer or lower SEGGER_SYSVIEW_SYNC_PERIOD_SHIFT"
                .to_owned(),
        ));
    }
    Ok(streams)
}
