//! Text from traces and from people: made safe to show, compared, and cut to fit.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Whether a terminal would act on this character, or reorder the line for it, instead of showing it.
pub(crate) fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with control characters and direction overrides spelled out, as in `\x1b`.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        // Writing to a `String` cannot fail.
        let _ = match c {
            '\n' | '\r' | '\t' => write!(shown, "{}", c.escape_default()),
            c if c.is_ascii_control() => write!(shown, "\\x{:02x}", u32::from(c)),
            c if is_active(c) => write!(shown, "{}", c.escape_unicode()),
            c => shown.write_char(c),
        };
    }
    Cow::Owned(shown)
}

/// In quotes if it ends in a space, which a table would hide.
pub(crate) fn with_spaces_shown(name: &str) -> Cow<'_, str> {
    let is_blank = |c: char| c.is_whitespace() && !is_active(c);
    if name.ends_with(is_blank) { format!("\"{name}\"").into() } else { name.into() }
}

/// The columns that printable text takes in a terminal.
pub(crate) fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.graphemes(true).map(UnicodeWidthStr::width).sum() }
}

/// The longest start of printable text that fits in `columns`.
pub(crate) fn prefix_fitting(text: &str, columns: usize) -> &str {
    if text.as_bytes().iter().take(columns.saturating_add(1)).all(u8::is_ascii) {
        return &text[..text.len().min(columns)];
    }
    let mut used = 0;
    let overflow = text.grapheme_indices(true).find(|(_, grapheme)| {
        used += grapheme.width();
        used > columns
    });
    overflow.map_or(text, |(at, _)| &text[..at])
}

/// Unlike `width`, it reads no more of a long text than would fit.
pub(crate) fn fits(text: &str, columns: usize) -> bool {
    prefix_fitting(text, columns).len() == text.len()
}

/// Printable text cut to `columns`, ending in `ellipsis` if anything was cut.
pub(crate) fn ellipsize<'a>(text: &'a str, columns: usize, ellipsis: &str) -> Cow<'a, str> {
    if fits(text, columns) {
        return Cow::Borrowed(text);
    }
    match columns.checked_sub(width(ellipsis)) {
        Some(room) => Cow::Owned(format!("{}{ellipsis}", prefix_fitting(text, room))),
        None => Cow::Borrowed(prefix_fitting(text, columns)),
    }
}

#[inline]
pub(crate) fn equal_ignoring_case(a: &str, b: &str) -> bool {
    let lower = |c: char| c.to_lowercase();
    match a.bytes().zip(b.bytes()).find(|(a, b)| !a.eq_ignore_ascii_case(b)) {
        None => a.len() == b.len(),
        Some((a, b)) if a.is_ascii() && b.is_ascii() => false,
        Some(_) => a.chars().flat_map(lower).eq(b.chars().flat_map(lower)),
    }
}

/// Up to `most` of `known` that `word` may be a slip for or a part of, likeliest first.
pub(crate) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>, most: usize) -> Vec<&'a str> {
    let word = prefix_fitting(word, 200).to_lowercase();
    let score = |candidate: &str| {
        let candidate = prefix_fitting(candidate, 200).to_lowercase();
        let likeness = strsim::normalized_damerau_levenshtein(&word, &candidate);
        if candidate.contains(&word) { 0.5 + likeness / 2.0 } else { likeness }
    };
    let mut scored: Vec<(f64, &str)> =
        known.into_iter().map(|it| (score(it), it)).filter(|&(score, _)| score >= 0.45).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup();
    scored.into_iter().take(most).map(|(_, candidate)| candidate).collect()
}

/// The encoding that a text file's first bytes show, if that is UTF-16, with or without a BOM.
pub(crate) fn utf16_encoding(head: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    match head {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => Some(encoding_rs::UTF_16BE),
        _ => None,
    }
}

/// A text file as editors save it: UTF-8 or UTF-16, with or without a BOM, else Windows-1252.
pub(crate) fn decode_file(bytes: &[u8]) -> Cow<'_, str> {
    let eight_bit =
        || if str::from_utf8(bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    utf16_encoding(bytes).unwrap_or_else(eight_bit).decode(bytes).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_overrides_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}\u{202e}é"), r"a\x1b[2J\n\u{9b}\u{202e}é");
    }

    #[test]
    fn wide_text_is_cut_between_characters() {
        assert_eq!(ellipsize("起動時間", 6, "…"), "起動…");
        assert_eq!(ellipsize("起動時間", 8, "…"), "起動時間");
        assert_eq!(ellipsize("e\u{301}tude", 3, "…"), "e\u{301}t…");
    }

    #[test]
    fn slips_and_parts_find_the_word() {
        let known = ["Notes.exe", "explorer.exe", "dwm.exe"];
        assert_eq!(nearest("ntoes.exe", known, 1), ["Notes.exe"]);
        assert_eq!(nearest("explo", known, 3), ["explorer.exe"]);
        assert!(nearest("zzz", known, 3).is_empty());
    }

    #[test]
    fn files_decode_however_they_were_saved() {
        let utf16: Vec<u8> = "<a>é".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let with_bom = [&[0xff, 0xfe], utf16.as_slice()].concat();
        for bytes in ["\u{feff}<a>é".as_bytes(), b"<a>\xe9", &utf16, &with_bom] {
            assert_eq!(decode_file(bytes), "<a>é");
        }
    }
}
