//! Reading and writing quoted text.
//!
//! People paste Windows paths as they are (`"\\host\new\"`), and other tools write them with escapes
//! (`"C:\\new"`). Both work, because backslashes are escapes only in a text where all of them can be.

use std::borrow::Cow;

use super::vocabulary::{Joiner, is_symbol};
use crate::support::text::{ellipsize, printable};

/// How much of a value a message repeats.
const CITED_COLUMNS: usize = 60;

/// The characters that close a quotation that `opening` opens. Editors mix up the curly ones.
fn closers(opening: char) -> Option<&'static [char]> {
    match opening {
        '"' => Some(&['"']),
        '\'' => Some(&['\'']),
        '“' | '”' | '„' => Some(&['”', '“', '"']),
        '‘' | '’' => Some(&['’', '‘', '\'']),
        _ => None,
    }
}

pub(super) fn is_quote(c: char) -> bool {
    closers(c).is_some()
}

/// The opening quote's closers, and the text after it.
fn open(text: &str) -> Option<(&'static [char], &str)> {
    let mut chars = text.chars();
    Some((closers(chars.next()?)?, chars.as_str()))
}

/// Reads the quotation that `text` starts with, and gives what follows it. `None` if it is not closed.
pub(super) fn unquote(text: &str) -> Option<(String, &str)> {
    let (closers, inside) = open(text)?;
    let may_follow = |c: char| c.is_whitespace() || is_symbol(c) || matches!(c, ')' | ']');
    let escaped = unescape(inside, closers).filter(|(_, rest)| rest.chars().next().is_none_or(may_follow));
    escaped.or_else(|| inside.split_once(closers).map(|(literal, rest)| (literal.to_owned(), rest)))
}

fn unescape<'a>(inside: &'a str, closers: &[char]) -> Option<(String, &'a str)> {
    let (mut value, mut chars) = (String::new(), inside.chars());
    loop {
        match chars.next()? {
            c if closers.contains(&c) => return Some((value, chars.as_str())),
            '\\' => match chars.next()? {
                'u' => {
                    let (digits, rest) = chars.as_str().strip_prefix('{')?.split_once('}')?;
                    value.push(char::from_u32(u32::from_str_radix(digits, 16).ok()?)?);
                    chars = rest.chars();
                }
                c if c == '\\' || closers.contains(&c) => value.push(c),
                _ => return None,
            },
            c => value.push(c),
        }
    }
}

/// As `unquote`, for a regular expression, which keeps its backslashes and reads them itself.
pub(super) fn unquote_regex(text: &str) -> Option<(String, &str)> {
    let (closers, inside) = open(text)?;
    let mut chars = inside.char_indices();
    loop {
        match chars.next()? {
            (at, c) if closers.contains(&c) => return Some((inside[..at].to_owned(), chars.as_str())),
            (_, '\\') => drop(chars.next()),
            _ => {}
        }
    }
}

/// The same regular expression, spelled so that it is printable and can stand between `"` as it is.
pub(super) fn tidy_regex(pattern: &str) -> String {
    let (mut tidy, mut chars) = (String::new(), pattern.chars());
    while let Some(first) = chars.next() {
        let is_escaped = first == '\\';
        let c = if is_escaped { chars.next().unwrap_or(first) } else { first };
        push_char(c, is_escaped || c == '"', &mut tidy);
    }
    tidy
}

fn push_char(c: char, with_backslash: bool, out: &mut String) {
    if is_printable(c.encode_utf8(&mut [0; 4])) {
        out.extend(with_backslash.then_some('\\').into_iter().chain([c]));
    } else {
        out.extend(c.escape_unicode());
    }
}

fn is_printable(text: &str) -> bool {
    printable(text) == text
}

pub(super) fn quote(value: &str) -> String {
    let could_be_escapes = value.ends_with('\\') || value.contains(r"\\") || value.contains(r"\u{");
    if !could_be_escapes && !value.contains('"') && is_printable(value) {
        return format!("\"{value}\"");
    }
    let mut quoted = String::from('"');
    value.chars().for_each(|c| push_char(c, matches!(c, '"' | '\\'), &mut quoted));
    quoted.push('"');
    quoted
}

/// Whether it reads the same without quotes, as a value or as the name of a payload field.
pub(super) fn is_plain(value: &str) -> bool {
    let is_ordinary = |c: char| c.is_alphanumeric() || "._-+/:\\%@#{}".contains(c);
    !value.is_empty() && value.chars().all(is_ordinary) && Joiner::named(value).is_none()
}

pub(super) fn quote_if_needed(value: &str) -> Cow<'_, str> {
    if is_plain(value) { value.into() } else { quote(value).into() }
}

/// Someone's text as a message repeats it.
pub(super) fn cite(text: &str) -> String {
    format!("\"{}\"", ellipsize(&printable(text), CITED_COLUMNS, "..."))
}
