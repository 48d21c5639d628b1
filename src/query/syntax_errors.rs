//! Finds the typos that would otherwise parse, and writes the error messages for them.
//!
//! Bare words are a search and a value needs no quotes, so nearly any text could be given a meaning.
//! Unquoted text that looks like an attempt at a condition is refused instead.

use std::ops::Range;

use super::QueryError;
use super::quoting::{self, cite};
use super::vocabulary::{
    FIELDS, Field, Joiner, NOT, OPERATORS, Operator, RESERVED, STEPS, is_symbol, look_up,
};
use crate::support::text::{nearest, printable};

/// One typo away from a shorter field name is often a real word, such as `Timer`.
const DISTINCTIVE_LENGTH: usize = 8;
/// How many choices a message lists when none is near.
const MOST_LISTED: usize = 16;

/// What other tools call our fields.
const FOREIGN_FIELDS: [(&str, &str); 13] = [
    ("pid", "ProcessId"),
    ("tid", "ThreadId"),
    ("thread", "ThreadId"),
    ("process", "ProcessName"),
    ("provider", "ProviderName"),
    ("category", "ProviderName"),
    ("cat", "ProviderName"),
    ("guid", "ProviderGuid"),
    ("event", "EventName"),
    ("name", "EventName"),
    ("id", "EventId"),
    ("ts", "Time"),
    ("dur", "Duration"),
];

/// What other tools call our operators.
const FOREIGN_OPERATORS: [(&str, &str); 12] = [
    ("is", "Equals"),
    ("eq", "Equals"),
    (":", "Equals"),
    ("ne", "!="),
    ("gt", ">"),
    ("lt", "<"),
    ("like", "Contains"),
    ("has", "Contains"),
    ("~", "Contains"),
    ("=~", "Matches"),
    ("=>", ">="),
    ("=<", "<="),
];

/// A run of unquoted text without spaces.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
}

impl Word<'_> {
    pub(super) fn at(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// The part before any operator that is written without spaces, and the rest.
    fn split_at_symbol(self) -> (Self, Self) {
        let (name, rest) = self.text.split_at(self.text.find(is_symbol).unwrap_or(self.text.len()));
        (Self { text: name, ..self }, Self { text: rest, start: self.start + name.len() })
    }
}

/// The end of a message: `; did you mean X?`, or else the choices.
pub(super) fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>, plural: &str) -> String {
    let mut known: Vec<&str> = known.into_iter().collect();
    if let Some(near) = nearest(word, known.iter().copied(), 1).first() {
        return format!("; did you mean {}?", spell(near));
    }
    let mut seen = foldhash::HashSet::default();
    known.retain(|name| seen.insert(*name));
    let listed: Vec<String> = known.iter().take(MOST_LISTED).map(|name| spell(name)).collect();
    match known.len() {
        0 => format!("; there are no {plural}"),
        1..=MOST_LISTED => format!("; the {plural} are {}", listed.join(", ")),
        _ => format!("; the {plural} include {}", listed.join(", ")),
    }
}

fn spell(name: &str) -> String {
    if name.contains(' ') { cite(name) } else { printable(name).into_owned() }
}

fn field_names() -> impl Iterator<Item = &'static str> {
    FIELDS.iter().map(|(name, ..)| *name)
}

fn reserved_names() -> impl Iterator<Item = &'static str> {
    field_names().take(RESERVED)
}

/// The one of `known` that `word` is, but for one wrong, missing, extra or swapped letter.
fn typo_of<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    known.into_iter().find(|name| {
        name.len().abs_diff(word.len()) <= 1
            && strsim::osa_distance(&name.to_ascii_lowercase(), &word.to_ascii_lowercase()) <= 1
    })
}

fn is_like_field(word: &str) -> bool {
    let name = word.trim_matches(['[', ']', '(']);
    typo_of(name.split('.').next().unwrap_or(name), reserved_names()).is_some()
        || look_up(FOREIGN_FIELDS, name).is_some()
}

fn is_like_operator(word: &str) -> bool {
    let words = Operator::spellings().map(|(name, _)| name).filter(|name| !name.starts_with(is_symbol));
    starts_with_operator(word) || typo_of(word, words).is_some()
}

fn starts_with_operator(word: &str) -> bool {
    let symbols = word.len() - word.trim_start_matches(is_symbol).len();
    Operator::named(word).is_some() || word[..symbols].contains(['=', '<', '>'])
}

/// Whether the text after a name makes a condition of it, if perhaps a mistyped one.
pub(super) fn is_comparison(after: &str) -> bool {
    let mut words = after.split_whitespace().peekable();
    words.next_if(|word| word.eq_ignore_ascii_case(NOT));
    let Some(word) = words.next() else { return false };
    let name = word.split(quoting::is_quote).next().unwrap_or(word);
    starts_with_operator(name) || is_like_operator(name) && words.next().is_some()
}

pub(super) fn unknown_field(name: Word<'_>) -> QueryError {
    let text = name.text.trim_matches(['[', ']']);
    let misspelt_payload = text.split_once('.').filter(|(head, _)| typo_of(head, ["Payload"]).is_some());
    let near = look_up(FOREIGN_FIELDS, text).or_else(|| nearest(text, field_names(), 1).pop());
    let advice = match (misspelt_payload, near) {
        _ if text.split_once('.').is_some_and(|(head, _)| look_up(STEPS, head).is_some()) => {
            "only Parent and FlowSource chain, as in FlowSource.Parent".to_owned()
        }
        (Some((_, path)), _) => format!("did you mean Payload.{}?", printable(path)),
        (None, Some(near)) => format!("did you mean {near}?"),
        (None, None) => format!("for a payload field write {}", Field::PayloadPath(text.to_owned())),
    };
    QueryError::new(name.at(), format!("unknown field {}; {advice} (to search, use quotes)", cite(text)))
}

pub(super) fn unknown_operator(field: &Field, word: Word<'_>) -> QueryError {
    let names = operators_of(field);
    let message = match (word.text, look_up(FOREIGN_OPERATORS, word.text)) {
        ("", _) => format!("{field} needs an operator: {} (to search, use quotes)", names.join(", ")),
        (text, Some(ours)) => format!("unknown operator {}; did you mean {ours}?", cite(text)),
        (text, None) => format!("unknown operator {}{}", cite(text), suggestion(text, names, "operators")),
    };
    QueryError::new(word.at(), message)
}

pub(super) fn invalid_operator(field: &Field, word: Word<'_>) -> QueryError {
    let message = format!("{field} does not take {}; it takes {}", word.text, operators_of(field).join(", "));
    QueryError::new(word.at(), message)
}

fn operators_of(field: &Field) -> Vec<&'static str> {
    OPERATORS.iter().filter(|(_, operator, _)| field.takes(*operator)).map(|(name, ..)| *name).collect()
}

/// `word` stands where only `And` or `Or` can.
pub(super) fn missing_joiner(word: Word<'_>) -> QueryError {
    let message = match mistyped_joiner(word.text) {
        Some(joiner) => format!("unknown word {}; did you mean {joiner}?", cite(word.text)),
        None => format!("And or Or is missing before {} (if it is text, use quotes)", cite(word.text)),
    };
    QueryError::new(word.at(), message)
}

fn mistyped_joiner(word: &str) -> Option<&'static str> {
    let typo = || typo_of(word, ["And", "Or"]).filter(|_| word.len() > 1);
    look_up([("&", "And"), ("|", "Or")], word).or_else(typo)
}

/// Whether a condition seems to start at the first of `words`.
fn starts_condition(words: &[Word<'_>]) -> bool {
    let (name, attached) = words[0].split_at_symbol();
    let next = words.get(1).map_or("", |word| word.text);
    if !attached.text.is_empty() {
        return is_like_field(name.text) && is_like_operator(attached.text);
    }
    is_like_field(name.text) && is_like_operator(next)
        || Field::named(name.text).is_some() && starts_with_operator(next)
}

/// Refuses words that run on into the next condition.
fn check_run_on(words: &[Word<'_>]) -> Result<(), QueryError> {
    for word in words {
        if let Some(at) = word.text.find("&&").or_else(|| word.text.find("||")) {
            let message = format!("put spaces around {} (if it is text, use quotes)", &word.text[at..at + 2]);
            return Err(QueryError::new(word.start + at..word.start + at + 2, message));
        }
    }
    // In `a=1, Level=2` the comma shows that this is the text of a payload.
    let is_payload = |at: usize| words[at - 1].text.ends_with(',') && words[at].text.contains('=');
    let Some(mut at) = (1..words.len()).find(|&at| starts_condition(&words[at..]) && !is_payload(at)) else {
        return Ok(());
    };
    at -= usize::from(at > 1 && words[at - 1].text.eq_ignore_ascii_case(NOT));
    at -= usize::from(at > 1 && mistyped_joiner(words[at - 1].text).is_some());
    Err(missing_joiner(words[at]))
}

fn check_quotes(words: &[Word<'_>]) -> Result<(), QueryError> {
    let quotes = |word: &Word<'_>| word.text.matches(['"', '“', '”']).count();
    match words.iter().rfind(|word| quotes(word) > 0) {
        Some(word) if words.iter().map(quotes).sum::<usize>() % 2 == 1 => {
            Err(QueryError::new(word.at(), "this quote has no partner; put the whole text in quotes"))
        }
        _ => Ok(()),
    }
}

/// Checks a value that is not in quotes.
pub(super) fn check_value(words: &[Word<'_>]) -> Result<(), QueryError> {
    check_run_on(words)?;
    check_quotes(words)
}

/// Checks bare words, which do not start with a field.
pub(super) fn check_search(words: &[Word<'_>]) -> Result<(), QueryError> {
    // `Provider Name Contains x` is one field, not a search that runs on into `Name Contains x`.
    if let [first, second, third, ..] = words
        && let Some(field) = Field::named(&format!("{}{}", first.text, second.text))
        && (field.is_reserved() || is_like_operator(third.text))
    {
        let at = first.start..second.at().end;
        return Err(QueryError::new(at, format!("a field is one word; did you mean {field}?")));
    }
    check_run_on(words)?;
    (0..words.len()).try_for_each(|at| check_search_word(&words[..at], words[at], &words[at + 1..]))?;
    check_quotes(words)
}

fn check_search_word(before: &[Word<'_>], word: Word<'_>, after: &[Word<'_>]) -> Result<(), QueryError> {
    let (name, attached) = word.split_at_symbol();
    if starts_with_operator(word.text) {
        let lone =
            || QueryError::new(word.at(), "an operator needs a field before it (to search, use quotes)");
        return Err(before.last().map_or_else(lone, |name| unknown_field(*name)));
    }
    if word.text.eq_ignore_ascii_case(NOT) || matches!(word.text, "&" | "|") {
        return Err(missing_joiner(word));
    }
    let has_operator = match after {
        [next, _, ..] if is_like_field(name.text) && look_up(FOREIGN_OPERATORS, next.text).is_some() => true,
        [next, _, ..] if is_like_operator(next.text) => true,
        [next, ..] => is_like_field(name.text) && is_like_operator(next.text),
        [] => false,
    };
    let head = name.text.trim_matches(['[', ']']);
    let is_misspelt = match head.split_once('.') {
        Some((head, _)) => typo_of(head, ["Payload"]).is_some(),
        None => typo_of(head, reserved_names().filter(|name| name.len() >= DISTINCTIVE_LENGTH)).is_some(),
    };
    if has_operator || is_misspelt || attached.text.contains(['=', '<', '>']) {
        let is_known = Field::named(head).is_some();
        return Err(if is_known { missing_joiner(word) } else { unknown_field(name) });
    }
    Ok(())
}

/// Whether this word, alone and without quotes, is a search for itself.
pub(super) fn is_ordinary_word(text: &str) -> bool {
    let head = text.split(':').next().unwrap_or(text);
    quoting::is_plain(text)
        && Joiner::named(text).is_none()
        && Field::named(head).is_none_or(|field| !field.is_reserved())
        && check_search(&[Word { text, start: 0 }]).is_ok()
}
