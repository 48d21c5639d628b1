//! Finds what is legal in a query but rarely meant, and gives the likely spelling.

use super::attribute::{Table, attributes};
use super::condition::{Condition, spell_value};
use super::matcher::Folded;
use super::parse;
use super::quoting::{cite, is_quote, quote};
use super::tree::Expr;
use super::vocabulary::{Field, Joiner, Operator};
use crate::trace::Trace;

const MAX_WARNINGS: usize = 5;

/// One printable line each. A text that is no query has none.
pub(crate) fn warnings(text: &str, trace: &Trace) -> Vec<String> {
    let Ok(query) = parse::parse(text) else { return Vec::new() };
    let (checker, conditions) = (Checker { text, trace }, query.conditions());
    let conditions: Vec<&Condition> = conditions.into_iter().map(|condition| &**condition).collect();
    let of_each = (0..conditions.len()).filter_map(|at| {
        checker
            .search_after(conditions[at], &conditions[at + 1..])
            .or_else(|| checker.wildcard(conditions[at]))
    });
    let mut warnings: Vec<String> = of_each.take(MAX_WARNINGS).collect();
    find_clashes(&query, &mut warnings);
    warnings.truncate(MAX_WARNINGS);
    warnings
}

struct Checker<'a> {
    text: &'a str,
    trace: &'a Trace,
}

impl Checker<'_> {
    fn is_quoted(&self, condition: &Condition) -> bool {
        self.text[condition.at.clone()].starts_with(is_quote)
    }

    /// Bare words after a condition may be the rest of its value, or another value.
    fn search_after(&self, condition: &Condition, later: &[&Condition]) -> Option<String> {
        let Condition { field, operator, .. } = condition;
        let between = |a: &Condition, b: &Condition| self.text[a.at.end..b.at.start].trim();
        let is_bare = |word: &Condition| word.field == Field::Anywhere && !self.is_quoted(word);
        let first = *later.first().filter(|first| *field != Field::Anywhere && is_bare(first))?;
        let joiner = Joiner::named(between(condition, first))?;
        let more =
            later.windows(2).take_while(|pair| is_bare(pair[1]) && between(pair[0], pair[1]).is_empty());
        let end = more.last().map_or(first.at.end, |pair| pair[1].at.end);
        let (words, whole) = (&self.text[first.at.start..end], &self.text[condition.at.start..end]);

        let is_path = |text: &str| text.contains('\\') || text.starts_with('/') || text.contains("://");
        let is_word = between(condition, first).starts_with(char::is_alphabetic);
        // Folders are named "Documents and Settings", and the language is written `And`.
        let goes_on = words.contains(['\\', '/']) || between(condition, first).starts_with(['a', 'o']);
        if !self.is_quoted(condition)
            && is_word
            && (is_path(&condition.value) && goes_on || self.is_a_name(field, *operator, whole))
        {
            return Some(format!(
                "the value ends at {}, and {} is a text search; to keep it whole, quote it: {field} {} {}",
                cite(between(condition, first)),
                cite(words),
                operator.name(),
                quote(whole)
            ));
        }
        let lists_values = match joiner {
            Joiner::Or => !operator.is_ordering() && *field != Field::Payload,
            Joiner::And => *operator == Operator::NotEquals && self.is_a_name(field, Operator::Equals, words),
        };
        let other = Condition::new(field.clone(), *operator, words, 0..0).ok().filter(|_| lists_values)?;
        let is_id = matches!(field, Field::ProcessId | Field::ThreadId);
        (!is_id || other.matcher.number().is_some()).then(|| {
            let joiner = joiner.name();
            format!(
                "{} is a text search here; did you mean {condition} {joiner} {other}? (to search, use quotes)",
                cite(words)
            )
        })
    }

    /// Whether something in the trace would meet that condition, as far as names can tell.
    fn is_a_name(&self, field: &Field, operator: Operator, value: &str) -> bool {
        let Ok(condition) = Condition::new(field.clone(), operator, value, 0..0) else { return false };
        let mut buffer = Folded::default();
        if let Field::SliceName(_) = field {
            let mut names = self.trace.timeline().names().iter();
            return names.any(|name| condition.matcher.accepts_text(buffer.of(&name.text)));
        }
        attributes(field, self.trace).flatten().any(|it| it.is_accepted_by(&condition, &mut buffer))
    }

    /// `EventName = Parse*` looks for a star.
    fn wildcard(&self, condition: &Condition) -> Option<String> {
        let Condition { field, operator, value, .. } = condition;
        let core = value.trim_matches('*');
        let meant = match (operator, value.starts_with('*'), value.ends_with('*')) {
            (_, false, false) => return None,
            (Operator::Equals, false, true) => Operator::StartsWith,
            (Operator::Equals, true, false) => Operator::EndsWith,
            (Operator::Equals | Operator::Contains, ..) => Operator::Contains,
            _ => return None,
        };
        let is_pattern = core.contains(char::is_alphanumeric) && !core.contains('*');
        (is_pattern && !self.is_quoted(condition) && !self.is_a_name(field, *operator, value)).then(|| {
            let core = spell_value(meant, core);
            let likely =
                if *field == Field::Anywhere { core } else { format!("{field} {} {core}", meant.name()) };
            format!("* is no wildcard; did you mean {likely}? (if it is text, use quotes)")
        })
    }
}

/// `Level = Error And Level = Warning` never holds, and `Level != Error Or Level != Warning` always does.
fn find_clashes(query: &Expr, warnings: &mut Vec<String>) {
    let (joiner, parts) = match query {
        Expr::Condition(_) => return,
        Expr::Not(inner) => return find_clashes(inner, warnings),
        Expr::Join(joiner, parts) => (*joiner, parts),
    };
    let (operator, outcome) = match joiner {
        Joiner::And => (Operator::Equals, "no event has both"),
        Joiner::Or => (Operator::NotEquals, "no event has both, so this leaves out neither"),
    };
    for pair in parts.windows(2) {
        if let [Expr::Condition(a), Expr::Condition(b)] = pair
            && [a.operator, b.operator] == [operator; 2]
            && a.field == b.field
            && exclude_each_other(a, b)
        {
            let (values, other) = ([&a.value, &b.value].map(|it| cite(it)), joiner.other().name());
            warnings.push(format!("{outcome}: {}; did you mean {a} {other} {b}?", values.join(" and ")));
        }
    }
    parts.iter().for_each(|part| find_clashes(part, warnings));
}

fn exclude_each_other(a: &Condition, b: &Condition) -> bool {
    // The two events of a slice differ in these, and an async slice's in their thread.
    let varies = matches!(a.field, Field::Opcode | Field::EventId | Field::ThreadId | Field::ThreadName);
    let stem = |it: &Condition| {
        let value = it.value.to_lowercase();
        value
            .split('/')
            .next()
            .unwrap_or_default()
            .trim_end_matches(".exe")
            .trim_matches(['{', '}'])
            .to_owned()
    };
    let differ = match a.matcher.number().zip(b.matcher.number()) {
        Some((a, b)) => a.compare(b).is_some_and(|order| order.is_ne()),
        None => stem(a) != stem(b),
    };
    Table::of(&a.field).is_some() && !varies && differ
}
