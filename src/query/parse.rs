//! Text to a tree, by recursive descent. There is no lexer, since what a word is depends on its place.
//!
//! ```text
//! query     = all { "Or" all }
//! all       = term { "And" term }
//! term      = { "Not" } ( "(" query ")" | condition | search | "*" )
//! condition = field [ "Not" ] operator value
//! ```

use std::ops::Range;

use super::QueryError;
use super::condition::Condition;
use super::quoting::{self, is_quote};
use super::syntax_errors::{self, Word};
use super::tree::Expr;
use super::vocabulary::{EVERYTHING, Field, Joiner, NOT, Operator, PAYLOAD_PREFIX, is_symbol};

const MAX_NESTING: usize = 100;
const MAX_CONDITIONS: usize = 5_000;
/// Each may take megabytes to compile.
const MAX_REGEXES: usize = 50;

/// What the grammar wants at some place.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Expected {
    Term,
    Operator(Field),
    Value(Field, Operator),
    Joiner,
}

pub(super) fn parse(text: &str) -> Result<Expr, QueryError> {
    Parser::new(text).whole()
}

/// The last thing that `text` begins or calls for, and where that starts.
pub(super) fn last_slot(text: &str) -> (Expected, usize) {
    let mut parser = Parser::new(text);
    // A query that is being typed is seldom valid; only how far it got matters.
    let _ = parser.whole();
    parser.slot
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    nesting: usize,
    conditions: usize,
    regexes: usize,
    slot: (Expected, usize),
}

/// Whether it ends a field, an operator or a keyword.
fn ends_name(c: char) -> bool {
    c.is_whitespace() || is_symbol(c) || is_quote(c) || matches!(c, '(' | ')')
}

/// The keyword or other name that `text` starts with.
fn leading_name(text: &str) -> &str {
    text.split(|c| ends_name(c) || c == '[').next().unwrap_or_default()
}

/// The joiner that `text` starts with. `or=1` and `and's` start with none.
fn leading_joiner(text: &str) -> Option<Joiner> {
    let name = leading_name(text);
    Joiner::named(name).filter(|_| !text[name.len()..].starts_with(|c| is_symbol(c) || c == '\''))
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, at: 0, nesting: 0, conditions: 0, regexes: 0, slot: (Expected::Term, 0) }
    }

    fn whole(&mut self) -> Result<Expr, QueryError> {
        if self.text.trim().is_empty() {
            self.expect(Expected::Term);
            return Ok(Expr::default());
        }
        let query = self.joined(Joiner::Or)?;
        if self.rest().is_empty() {
            return Ok(query);
        }
        Err(QueryError::new(self.at..self.at + 1, "this ) closes nothing (if it is text, use quotes)"))
    }

    /// Stops at the end, at `)`, or for `And` at `Or`.
    fn joined(&mut self, joiner: Joiner) -> Result<Expr, QueryError> {
        let mut parts = Vec::new();
        loop {
            parts.push(if joiner == Joiner::Or { self.joined(Joiner::And)? } else { self.term()? });
            self.skip_spaces();
            match leading_joiner(self.rest()) {
                Some(next) if next == joiner => {
                    self.expect(Expected::Joiner);
                    self.take(leading_name(self.rest()).len());
                }
                None if !self.is_at_end_of_term() => return Err(syntax_errors::missing_joiner(self.word())),
                _ => return Ok(Expr::join(joiner, parts)),
            }
        }
    }

    fn term(&mut self) -> Result<Expr, QueryError> {
        let mut is_negated = false;
        self.expect(Expected::Term);
        while self.take_not() {
            is_negated = !is_negated;
            self.expect(Expected::Term);
        }
        let term = if self.is_at_end_of_term() {
            let at = self.at..self.at + leading_name(self.rest()).len();
            return Err(QueryError::new(
                at,
                "a condition is missing here (to search for And, Or or Not, use quotes)",
            ));
        } else if self.rest().starts_with('(') {
            self.group()?
        } else if let Some(field) = self.field()? {
            self.condition(field)?
        } else {
            self.search()?
        };
        Ok(if is_negated { term.negated() } else { term })
    }

    fn take_not(&mut self) -> bool {
        let (rest, name) = (self.rest(), leading_name(self.rest()));
        let sign = usize::from(rest.starts_with('!') && !rest.starts_with("!="));
        let length = if name.eq_ignore_ascii_case(NOT) { name.len() } else { sign };
        !self.take(length).text.is_empty()
    }

    fn group(&mut self) -> Result<Expr, QueryError> {
        let opening = self.take(1).at();
        if self.nesting == MAX_NESTING {
            let message = format!("parentheses nest deeper than the limit of {MAX_NESTING}");
            return Err(QueryError::new(opening, message));
        }
        self.nesting += 1;
        let inner = self.joined(Joiner::Or)?;
        self.nesting -= 1;
        if self.rest().is_empty() {
            return Err(QueryError::new(opening, "this ( is never closed"));
        }
        self.take(1);
        self.expect(Expected::Joiner);
        Ok(inner)
    }

    /// Takes nothing unless a field stands here.
    fn field(&mut self) -> Result<Option<Field>, QueryError> {
        let rest = self.rest();
        if let Some((name, _)) = rest.strip_prefix('[').and_then(|inside| inside.split_once(']')) {
            return Ok(self.take_field(name.trim(), name.len() + "[]".len()));
        }
        let name = rest.split(ends_name).next().unwrap_or_default();
        if name.eq_ignore_ascii_case(PAYLOAD_PREFIX) {
            let prefix = self.take(name.len());
            let path =
                self.quotation(quoting::unquote)?.map(|(path, _)| path).filter(|path| !path.is_empty());
            let unnamed = || QueryError::new(prefix.start..self.at, "a name must follow, as in Payload.URI");
            return path.map(|path| Some(Field::PayloadPath(path))).ok_or_else(unnamed);
        }
        // `Level:4` is a condition in other tools, and must not become a search here.
        let names = [name, name.split(':').next().unwrap_or(name)];
        Ok(names.into_iter().find_map(|name| self.take_field(name, name.len())))
    }

    fn take_field(&mut self, name: &str, length: usize) -> Option<Field> {
        let is_meant =
            |field: &Field| field.is_reserved() || syntax_errors::is_comparison(&self.rest()[length..]);
        Field::named(name).filter(is_meant).inspect(|_| self.at += length)
    }

    fn condition(&mut self, field: Field) -> Result<Expr, QueryError> {
        self.expect(Expected::Operator(field.clone()));
        let is_negated = self.take_not();
        self.expect(Expected::Operator(field.clone()));
        let word = self.operator_word();
        let operator =
            Operator::named(word.text).ok_or_else(|| syntax_errors::unknown_operator(&field, word))?;
        if !field.takes(operator) {
            return Err(syntax_errors::invalid_operator(&field, word));
        }
        self.expect(Expected::Value(field.clone(), operator));
        let (value, at) = self.value(operator)?;
        let condition = self.checked(field, operator, &value, at)?;
        Ok(if is_negated { condition.negated() } else { condition })
    }

    fn operator_word(&mut self) -> Word<'a> {
        let rest = self.rest();
        let symbols = &rest[..rest.len() - rest.trim_start_matches(is_symbol).len()];
        let length = match symbols {
            "" if rest.starts_with(':') => 1,
            "" => leading_name(rest).len(),
            // A value may start with a dollar sign, as in `=$Mft`.
            _ => symbols.trim_end_matches('$').len().max(1),
        };
        self.take(length)
    }

    fn value(&mut self, operator: Operator) -> Result<(String, Range<usize>), QueryError> {
        let unquote = if operator == Operator::Matches { quoting::unquote_regex } else { quoting::unquote };
        if let Some(quoted) = self.quotation(unquote)? {
            self.expect(Expected::Joiner);
            return Ok(quoted);
        }
        let words = self.words(|_| false);
        syntax_errors::check_value(&words)?;
        let Some((first, last)) = words.first().zip(words.last()) else {
            let at = self.at..self.at + leading_name(self.rest()).len();
            return Err(QueryError::new(at, format!("a value is missing after {}", operator.name())));
        };
        let at = first.start..last.at().end;
        Ok((self.text[at.clone()].to_owned(), at))
    }

    /// Words and quotations, each of which must be found.
    fn search(&mut self) -> Result<Expr, QueryError> {
        let mut parts = Vec::new();
        while !self.is_at_end_of_term() {
            if let Some((phrase, at)) = self.quotation(quoting::unquote)? {
                parts.push(self.checked(Field::Anywhere, Operator::Contains, &phrase, at)?);
                self.expect(Expected::Joiner);
            }
            let words = self.words(is_quote);
            syntax_errors::check_search(&words)?;
            for word in words.into_iter().filter(|word| word.text != EVERYTHING) {
                if word.text.starts_with('(') {
                    return Err(syntax_errors::missing_joiner(word));
                }
                parts.push(self.checked(Field::Anywhere, Operator::Contains, word.text, word.at())?);
            }
        }
        Ok(Expr::join(Joiner::And, parts))
    }

    fn checked(
        &mut self,
        field: Field,
        operator: Operator,
        value: &str,
        at: Range<usize>,
    ) -> Result<Expr, QueryError> {
        self.conditions += 1;
        self.regexes += usize::from(operator == Operator::Matches);
        let limits = [
            (self.conditions, MAX_CONDITIONS, "conditions"),
            (self.regexes, MAX_REGEXES, "regular expressions"),
        ];
        if let Some((_, limit, what)) = limits.into_iter().find(|(count, limit, _)| count > limit) {
            return Err(QueryError::new(at, format!("the query has more than the limit of {limit} {what}")));
        }
        Condition::new(field, operator, value, at).map(Expr::from)
    }

    /// Takes nothing unless a quote opens here.
    fn quotation(
        &mut self,
        unquote: fn(&str) -> Option<(String, &str)>,
    ) -> Result<Option<(String, Range<usize>)>, QueryError> {
        let rest = self.rest();
        if !rest.starts_with(is_quote) {
            return Ok(None);
        }
        let unclosed = || QueryError::new(self.at..self.text.len(), "this quote is never closed");
        let (value, after) = unquote(rest).ok_or_else(unclosed)?;
        Ok(Some((value, self.take(rest.len() - after.len()).at())))
    }

    /// Takes words up to a joiner, or one whose first character `stops`, or a `)` that none of them
    /// opened: `Program Files (x86)` needs no quotes.
    fn words(&mut self, stops: fn(char) -> bool) -> Vec<Word<'a>> {
        let (mut words, mut open) = (Vec::new(), 0_usize);
        loop {
            self.skip_spaces();
            let rest = self.rest();
            if leading_joiner(rest).is_some() || rest.starts_with(stops) {
                return words;
            }
            let length = rest.find(|c: char| {
                let closes_group = c == ')' && open == 0;
                open = (open + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
                closes_group || c.is_whitespace()
            });
            match length.unwrap_or(rest.len()) {
                0 => return words,
                length => words.push(self.take(length)),
            }
        }
    }

    fn word(&mut self) -> Word<'a> {
        self.take(self.rest().find(char::is_whitespace).unwrap_or(self.rest().len()))
    }

    fn is_at_end_of_term(&self) -> bool {
        self.rest().is_empty() || self.rest().starts_with(')') || leading_joiner(self.rest()).is_some()
    }

    /// Moves on to where `slot` starts, and notes it for completion.
    fn expect(&mut self, slot: Expected) {
        self.skip_spaces();
        let is_gap = |c: char| c.is_whitespace() || is_symbol(c) || c == '(';
        // At the very end of a word, that word may not be finished yet.
        if !self.rest().is_empty() || self.text.ends_with(is_gap) {
            self.slot = (slot, self.at);
        }
    }

    fn skip_spaces(&mut self) {
        self.at = self.text.len() - self.rest().trim_start().len();
    }

    fn take(&mut self, length: usize) -> Word<'a> {
        let word = Word { text: &self.rest()[..length], start: self.at };
        self.at += length;
        word
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }
}
