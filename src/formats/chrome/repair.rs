//! Reads an event whose name or arguments are not JSON: a name with bare quotes, a path that ends in a
//! backslash, a number with a decimal comma. Such a value runs up to the next member.

use super::entry::{Entry, Key};
use super::json::{Fault, Scanner};
use super::raw::Raw;

/// Keeps the cost of a failed repair small beside that of reading on.
pub(super) const MAX_REPAIRED_LEN: usize = 8 << 10;

/// A member's value, and whether it is good JSON.
pub(super) type Member<'a> = (Raw<'a>, bool);

impl<'a> Entry<'a> {
    /// For an object that `Entry::parse` found malformed.
    pub(super) fn repair(scanner: &mut Scanner<'a>) -> Result<Self, Fault> {
        let mut entry = Self::default();
        entry.is_repaired = true;
        members(scanner, |key, (value, is_sound)| {
            let key = Key::of(key);
            let is_plausible = matches!(
                (key, value.0),
                (Some(Key::Args), [b'{', .., b'}'])
                    | (Some(Key::Name | Key::Category) | None, [b'"', .., b'"'])
            );
            if !is_sound && (!is_plausible || holds_an_event(value)) {
                return Err(Fault::Malformed);
            }
            entry.set(key, value);
            Ok(())
        })?;
        if entry.is_surely_an_event() { Ok(entry) } else { Err(Fault::Malformed) }
    }

    /// Calls `visit` with each member of `args`, if that is an object.
    pub(super) fn each_argument(&self, mut visit: impl FnMut(&'a [u8], Member<'a>)) {
        if !self.is_repaired {
            return self[Key::Args].members(|key, value| visit(key, (value, true)));
        }
        // What can't be told apart into members is left out; the event has its warning.
        let _ = members(&mut Scanner::new(self[Key::Args].0), |key, member| {
            visit(key, member);
            Ok(())
        });
    }
}

fn members<'a>(
    scanner: &mut Scanner<'a>,
    mut visit: impl FnMut(&'a [u8], Member<'a>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    scanner.object(|scanner, key| {
        scanner.peek()?;
        let start = scanner.at;
        if let Ok(value) = scanner.value(1) {
            if is_at_end_of_member(scanner.bytes, scanner.at)? {
                return visit(key, (value, true));
            }
            // A comma is missing, and the value must not swallow the next member.
            if (Scanner { bytes: scanner.bytes, at: scanner.at }).key().is_ok() {
                return Err(Fault::Malformed);
            }
        }
        scanner.at = end_of_broken_value(scanner.bytes, start)?;
        visit(key, (Raw(scanner.bytes[start..scanner.at].trim_ascii_end()), false))
    })
}

/// Whether the object ends here, or its next member follows.
fn is_at_end_of_member(bytes: &[u8], at: usize) -> Result<bool, Fault> {
    let mut ahead = Scanner { bytes, at };
    Ok(match ahead.next()? {
        b'}' => true,
        b',' => ahead.peek()? == b'}' || ahead.key().is_ok(),
        _ => false,
    })
}

/// Quotes are not to be trusted here, so only brackets are counted.
fn end_of_broken_value(bytes: &[u8], start: usize) -> Result<usize, Fault> {
    let (mut depth, is_quoted) = (0_usize, bytes[start] == b'"');
    for at in start + usize::from(is_quoted)..start + MAX_REPAIRED_LEN {
        let byte = *bytes.get(at).ok_or(Fault::Cut)?;
        let may_end = depth == 0
            && at > start
            && (!is_quoted || bytes[start + 1..at].trim_ascii_end().ends_with(b"\""));
        match byte {
            b',' | b'}' if may_end && is_at_end_of_member(bytes, at)? => return Ok(at),
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            0 => break,
            _ => {}
        }
    }
    Err(Fault::Malformed)
}

/// An event that lost its end seems to hold the events after it.
fn holds_an_event(value: Raw<'_>) -> bool {
    memchr::memmem::find(value.0, b"\"ph\"").is_some()
}
