//! Cuts TSDL into tokens, one ahead of the parser.

use std::fmt;

pub(super) type Parsed<T> = Result<T, String>;

const MARKS: [&str; 18] =
    [":=", "...", "{", "}", "[", "]", "(", ")", "<", ">", ";", ",", ".", "=", ":", "-", "+", "*"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    Number(u64),
    /// With its escapes as written.
    Quoted(&'a str),
    Mark(&'static str),
    /// Says what it is instead of a token.
    Invalid(&'static str),
    End,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(text) | Self::Mark(text) => write!(f, "`{text:.40}`"),
            Self::Number(number) => write!(f, "`{number}`"),
            Self::Quoted(_) => f.write_str("a string"),
            Self::Invalid(what) => f.write_str(what),
            Self::End => f.write_str("the end of the file"),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    pub(super) current: Token<'a>,
    /// What follows `current`.
    pub(super) rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut tokens = Self { current: Token::End, rest: text };
        tokens.advance();
        tokens
    }

    pub(super) fn advance(&mut self) {
        self.current = self.scan().unwrap_or_else(Token::Invalid);
    }

    pub(super) fn following(&self) -> Token<'a> {
        let mut ahead = *self;
        ahead.advance();
        ahead.current
    }

    /// Steps over the mark or word if it comes next.
    pub(super) fn take(&mut self, wanted: &str) -> bool {
        let is_next = matches!(self.current, Token::Mark(text) | Token::Word(text) if text == wanted);
        if is_next {
            self.advance();
        }
        is_next
    }

    pub(super) fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.take(mark) { Ok(()) } else { Err(self.unexpected(&format!("`{mark}`"))) }
    }

    pub(super) fn unexpected(&self, wanted: &str) -> String {
        format!("expected {wanted}, found {}", self.current)
    }

    pub(super) fn take_word(&mut self) -> Option<&'a str> {
        let Token::Word(word) = self.current else { return None };
        self.advance();
        Some(word)
    }

    pub(super) fn word(&mut self) -> Parsed<&'a str> {
        self.take_word().ok_or_else(|| self.unexpected("a name"))
    }

    /// Words with dots between them, or a quoted string.
    pub(super) fn text(&mut self) -> Parsed<String> {
        if let Token::Quoted(text) = self.current {
            self.advance();
            return Ok(String::from_utf8_lossy(&unescape(text)).into_owned());
        }
        let mut path = self.word()?.to_owned();
        while self.take(".") {
            path.extend([".", self.word()?]);
        }
        Ok(path)
    }

    pub(super) fn number(&mut self) -> Parsed<i128> {
        let sign = if !self.take("+") && self.take("-") { -1 } else { 1 };
        let Token::Number(size) = self.current else { return Err(self.unexpected("a number")) };
        self.advance();
        Ok(sign * i128::from(size))
    }

    fn scan(&mut self) -> Result<Token<'a>, &'static str> {
        self.skip_blanks()?;
        // Wide strings and characters read as the others do.
        let text =
            self.rest.strip_prefix('L').filter(|rest| rest.starts_with(['"', '\''])).unwrap_or(self.rest);
        let word_len = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        let (token, len) = match text.bytes().next() {
            None => (Token::End, 0),
            Some(b'0'..=b'9') => (
                Token::Number(parse_number(&text[..word_len]).ok_or("a number that is not valid")?),
                word_len,
            ),
            Some(quote @ (b'"' | b'\'')) => {
                let mut is_escaped = false;
                let closes = |byte| {
                    let was_escaped = std::mem::replace(&mut is_escaped, false);
                    is_escaped = !was_escaped && byte == b'\\';
                    !was_escaped && byte == quote
                };
                let len = text[1..].bytes().position(closes).ok_or("a string that never ends")?;
                let inside = &text[1..=len];
                (
                    if quote == b'"' { Token::Quoted(inside) } else { Token::Number(character(inside)?) },
                    len + 2,
                )
            }
            Some(_) if word_len > 0 => (Token::Word(&text[..word_len]), word_len),
            Some(_) => {
                let mark = MARKS.iter().find(|mark| text.starts_with(*mark)).ok_or("a stray character")?;
                (Token::Mark(mark), mark.len())
            }
        };
        self.rest = &text[len..];
        Ok(token)
    }

    fn skip_blanks(&mut self) -> Result<(), &'static str> {
        loop {
            self.rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\0');
            if let Some(comment) = self.rest.strip_prefix("/*") {
                self.rest = comment.split_once("*/").ok_or("a comment that never ends")?.1;
            } else if self.rest.starts_with("//") {
                self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
            } else {
                return Ok(());
            }
        }
    }
}

fn parse_number(word: &str) -> Option<u64> {
    let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16).ok(),
        [b'0', _, ..] => u64::from_str_radix(digits, 8).ok(),
        _ => digits.parse().ok(),
    }
}

fn character(inside: &str) -> Result<u64, &'static str> {
    let bytes = unescape(inside);
    let mut characters = str::from_utf8(&bytes).unwrap_or_default().chars();
    match (&bytes[..], characters.next(), characters.next()) {
        (&[byte], ..) => Ok(byte.into()),
        (_, Some(only), None) => Ok(only.into()),
        _ => Err("a character constant that is not one character"),
    }
}

/// By the rules of C, in which `\x69` and `\151` are one byte each.
fn unescape(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend_from_slice(before.as_bytes());
        let (skipped, radix, most) = match after.bytes().next() {
            Some(b'x' | b'X') => (1, 16, 2),
            Some(b'u') => (1, 16, 4),
            Some(b'U') => (1, 16, 8),
            _ => (0, 8, 3),
        };
        let len = after[skipped..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        if let Ok(code) = u32::from_str_radix(&after[skipped..skipped + len], radix) {
            let character = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
            if most <= 3 {
                bytes.push(code as u8)
            } else {
                bytes.extend(character.to_string().bytes())
            }
            rest = &after[skipped + len..];
            continue;
        }
        let mut characters = after.chars();
        let escaped = characters.next().map(|letter| match "abfnrtv".find(letter) {
            Some(index) => char::from(b"\x07\x08\x0c\n\r\t\x0b"[index]),
            None => letter,
        });
        bytes.extend(String::from_iter(escaped).bytes());
        rest = characters.as_str();
    }
    [&bytes, rest.as_bytes()].concat()
}
