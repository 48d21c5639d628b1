//! Values as Windows people read them: SIDs, GUIDs, times and addresses, and bytes that nothing describes.

use std::fmt::{Display, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};

use uuid::Uuid;

use super::layout::Style;
use crate::formats::etl::bytes::{Cursor, Encoding, array_at, u16_at, u32_at};
use crate::trace::{Fields, Value};

/// The Unix epoch as a FILETIME.
const UNIX_EPOCH: i128 = 116_444_736_000_000_000;
/// Fewer printable characters in a row are likely to be a number.
const SHORTEST_STRING: usize = 4;
const AF_INET: u16 = 2;
const AF_INET6: u16 = 23;

/// To Unix nanoseconds.
pub(in crate::formats::etl) fn filetime_to_unix(filetime: u64) -> i128 {
    (i128::from(filetime) - UNIX_EPOCH) * 100
}

fn push_shown(name: &str, value: impl Display, into: &mut Fields) {
    // Writing to a `String` cannot fail.
    into.push_text(name, |out| _ = write!(out, "{value}"));
}

/// Text of a given length, less the zeros that end it.
pub(super) fn push_text(name: &str, encoding: Encoding, text: &[u8], into: &mut Fields) {
    let len = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let len = len.next_multiple_of(encoding.unit()).min(text.len());
    into.push_text(name, |out| encoding.append(&text[..len], out));
}

pub(in crate::formats::etl) fn push_guid(name: &str, guid: Uuid, into: &mut Fields) {
    into.push(name, Value::Text(guid.hyphenated().encode_lower(&mut Uuid::encode_buffer())));
}

/// Zero means no time, and stays a number, as does a value that is no date.
pub(super) fn push_filetime(name: &str, filetime: u64, into: &mut Fields) {
    let nanos = filetime_to_unix(filetime);
    let time =
        jiff::Timestamp::new(nanos.div_euclid(1_000_000_000) as i64, nanos.rem_euclid(1_000_000_000) as i32);
    match time {
        Ok(time) if filetime != 0 => push_shown(name, time, into),
        _ => into.push(name, Value::UInt(filetime)),
    }
}

/// Without a zone, since a SYSTEMTIME does not say whether it is local.
pub(super) fn push_system_time(name: &str, bytes: [u8; 16], into: &mut Fields) {
    let [year, month, _weekday, day, hour, minute, second, milli] =
        std::array::from_fn(|index| u16_at(&bytes, 2 * index).unwrap_or(0));
    let time = format_args!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}");
    push_shown(name, time, into);
}

/// Takes a SID from `rest`, if it is whole.
pub(in crate::formats::etl) fn push_sid(name: &str, rest: &mut Cursor<'_>, into: &mut Fields) -> Option<()> {
    let sid = rest.take(8 + 4 * usize::from(*rest.0.get(1)?))?;
    let authority = sid[2..8].iter().fold(0, |high, &byte| high << 8 | u64::from(byte));
    let parts = sid[8..].as_chunks().0.iter().map(|part| u32::from_le_bytes(*part).into());
    into.push_text(name, |out| {
        out.push('S');
        for number in [sid[0].into(), authority].into_iter().chain(parts) {
            out.extend(["-", itoa::Buffer::new().format::<u64>(number)]);
        }
    });
    Some(())
}

pub(super) fn push_binary(name: &str, bytes: &[u8], style: Style, into: &mut Fields) {
    match style {
        Style::Ipv4 if let Ok(address) = <[u8; 4]>::try_from(bytes) => {
            push_shown(name, Ipv4Addr::from(address), into);
        }
        Style::Ipv6 if let Ok(address) = <[u8; 16]>::try_from(bytes) => {
            push_shown(name, Ipv6Addr::from(address), into);
        }
        Style::SocketAddress if let Some(address) = socket_address(bytes) => push_shown(name, address, into),
        _ => into.push(name, Value::Bytes(bytes)),
    }
}

fn socket_address(bytes: &[u8]) -> Option<SocketAddr> {
    let port = u16_at(bytes, 2)?.swap_bytes();
    match u16_at(bytes, 0)? {
        AF_INET => Some((array_at::<4>(bytes, 4)?, port).into()),
        AF_INET6 => {
            let scope = u32_at(bytes, 24).unwrap_or(0);
            Some(SocketAddrV6::new(array_at::<16>(bytes, 8)?.into(), port, 0, scope).into())
        }
        _ => None,
    }
}

/// A payload with no schema: the runs of printable ASCII in it, narrow or wide, and then its bytes.
pub(in crate::formats::etl) fn push_unknown_bytes(payload: &[u8], into: &mut Fields) {
    let mut strings = readable_strings(payload).peekable();
    if strings.peek().is_some() {
        into.open_list("strings");
        strings.for_each(|(encoding, text)| push_text("", encoding, text, into));
        into.close();
    }
    if !payload.is_empty() {
        into.push("bytes", Value::Bytes(payload));
    }
}

fn readable_strings(mut rest: &[u8]) -> impl Iterator<Item = (Encoding, &[u8])> {
    let is_printable = |byte: &u8| matches!(byte, b' '..=b'~');
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.iter().position(is_printable)?..];
            let narrow = rest.iter().take_while(|byte| is_printable(byte)).count();
            let units = rest.as_chunks::<2>().0.iter();
            let wide = units.take_while(|[low, high]| is_printable(low) && *high == 0).count();
            if narrow.max(wide) >= SHORTEST_STRING {
                let encoding = if narrow > wide { Encoding::Narrow } else { Encoding::Utf16 };
                return Some((encoding, rest.split_off(..narrow.max(wide) * encoding.unit())?));
            }
            rest = &rest[1..];
        }
    })
}
