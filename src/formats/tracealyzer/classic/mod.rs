//! A classic snapshot: tables of objects and symbols, and a ring of records of four bytes. Its fields
//! vary with the recorder's settings, so the tables are found by the markers between them.

mod records;

use std::ops::RangeInclusive;

use memchr::memmem;

use self::records::{CLASSES, RECORD_LEN, Records};
use super::bytes::{Cursor, Cut, Machine, text};
use super::header::damaged;
use super::port::FREERTOS;
use crate::import::rtos::{Key, NameTable, RtosImporter};
use crate::import::{Imported, LoadError};
use crate::support::progress::Progress;
use crate::trace::WarningKind;

const VERSIONS: RangeInclusive<u8> = 4..=7;
/// Each is written four times.
const BEFORE_OBJECTS: u8 = 0xf0;
const BEFORE_SYMBOLS: u8 = 0xf1;
const BEFORE_RECORDS: u8 = 0xf3;
/// A name that starts with this byte or less is that of a free or unnamed handle.
const UNNAMED: u8 = 1;

fn refusal(what: String) -> LoadError {
    LoadError::Unreadable(format!("this classic Tracealyzer snapshot {what}"))
}

/// The snapshot's header is at `start`.
pub(super) fn load(dump: &[u8], start: usize, progress: &Progress) -> Result<Imported, LoadError> {
    let is_big_endian = dump[start..].starts_with(&FREERTOS.to_be_bytes());
    let machine = Machine { is_big_endian, word_len: 4 };
    let mut cursor = Cursor { machine, rest: &dump[start..] };
    let (port, version, _priority_order) = (cursor.u16()?, cursor.number(1)? as u8, cursor.take(1)?);
    if port != FREERTOS {
        return Err(refusal(format!(
            "is of the kernel port {port:#06X}, and only FreeRTOS's are read; record a stream"
        )));
    } else if version < *VERSIONS.start() {
        return Err(refusal(format!(
            "has format version {version}, which is too old; record again with TraceRecorder 4.6 or later"
        )));
    }
    let (_size, _written, capacity, next) = (cursor.u32()?, cursor.u32()?, cursor.u32()?, cursor.u32()?);
    let (is_full, frequency) = (cursor.u32()? != 0, cursor.u32()?);
    if next > capacity {
        return Err(damaged("its ring buffer points outside itself"));
    }

    let mut rtos = RtosImporter::default();
    skip_past(BEFORE_OBJECTS, &mut cursor)?;
    if cursor.u32()? != 0 {
        return Err(refusal(
            "has 16-bit handles, which are not read; record a stream, or set TRC_CFG_USE_16BIT_OBJECT_HANDLES to 0"
                .to_owned(),
        ));
    }
    read_objects(&mut cursor, &mut rtos.names)?;
    skip_past(BEFORE_SYMBOLS, &mut cursor)?;
    let (symbols_len, _used) = (cursor.u32()?, cursor.u32()?);
    let symbols = cursor.take(symbols_len as usize)?.to_vec();
    skip_past(BEFORE_RECORDS, &mut cursor)?;

    let (ring, _) = cursor.rest.as_chunks::<RECORD_LEN>();
    let (capacity, next) = (capacity as usize, next as usize);
    let older = if is_full { next..capacity } else { 0..0 };
    if ring.len() < older.end.max(next) {
        rtos.report_cut(dump.len());
    }
    // Times are deltas, so records that follow missing ones cannot be placed after those before.
    let older = ring.get(older).unwrap_or_default();
    let records = [older, &ring[..next.min(ring.len())]].concat();

    if version > *VERSIONS.end() {
        rtos.importer.diagnostics.report(WarningKind::UnknownVersion, 1, 0, move |_| {
            format!("format version {version} is newer than {}, and is read as that", VERSIONS.end())
        });
    }
    (rtos.frequency, rtos.process_name) = (frequency.into(), Some("FreeRTOS".to_owned()));
    rtos.add_fact("snapshot", "classic");
    rtos.add_fact("format version", version.to_string());
    let records = Records::scan(records, symbols, machine, dump.len() - cursor.rest.len(), &mut rtos);
    rtos.finish(records, progress)
}

fn skip_past(marker: u8, cursor: &mut Cursor<'_>) -> Result<(), Cut> {
    let at = memmem::find(cursor.rest, &[marker; 4]).ok_or(Cut)?;
    cursor.take(at + 4).map(drop)
}

fn read_objects(cursor: &mut Cursor<'_>, into: &mut NameTable) -> Result<(), LoadError> {
    let (classes, table_len) = (cursor.u32()? as usize, cursor.u32()? as usize);
    if classes > usize::from(u8::MAX) {
        return Err(damaged("its table of objects has impossible sizes"));
    }
    let padded = classes.next_multiple_of(4);
    let (counts, name_lens, entry_lens) = (cursor.take(padded)?, cursor.take(padded)?, cursor.take(padded)?);
    let mut starts = Cursor { rest: cursor.take(2 * classes.next_multiple_of(2))?, ..*cursor };
    let table = cursor.take(table_len)?;
    into.is_of_end = true;
    for (class, &(_, noun)) in CLASSES.iter().enumerate().take(classes) {
        let entries = table.get(usize::from(starts.u16()?)..).unwrap_or_default();
        let entries = entries.chunks(usize::from(entry_lens[class]).max(1)).take(counts[class].into());
        for (entry, handle) in entries.zip(1..).filter(|(entry, _)| entry[0] > UNNAMED) {
            into.add(Key::numbered(noun, handle), &text(&entry[..entry.len().min(name_lens[class].into())]));
        }
    }
    Ok(())
}
