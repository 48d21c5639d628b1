//! What could be typed at the cursor. The parser says what belongs there; the trace supplies values.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;

use super::attribute::{Table, attributes};
use super::condition::spell_value;
use super::parse::{self, Expected};
use super::quoting::{self, is_quote};
use super::related::Chain;
use super::vocabulary::{
    FIELDS, Field, Joiner, NOT, OPCODES, OPERATORS, Operator, PAYLOAD_PREFIX, STEPS, is_symbol,
    strip_prefix_ignoring_case,
};
use super::{NamedRegion, sample};
use crate::support::units;
use crate::trace::{LEVEL_NAMES, Trace, Value};

const MAX_ITEMS: usize = 50;
/// Longer values are neither offered nor matched, since fuzzy matching costs the product of two lengths.
const MAX_VALUE_BYTES: usize = 400;
const EXAMPLE_TIMES: [&str; 5] = ["100us", "1ms", "10ms", "100ms", "1s"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Completions {
    /// The bytes of the text that an item takes the place of.
    pub(crate) replace: Range<usize>,
    /// The best match first.
    pub(crate) items: Vec<Completion>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Completion {
    /// Printable and ready to insert: quoted if need be.
    pub(crate) text: String,
    /// A few printable words about it.
    pub(crate) detail: String,
}

/// Something to offer, by the name that is matched with what has been typed.
struct Candidate {
    name: String,
    detail: String,
}

impl Candidate {
    fn new(name: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { name: name.into(), detail: detail.into() }
    }
}

/// `cursor` is a byte offset in `text`.
pub(crate) fn complete(text: &str, cursor: usize, trace: &Trace, regions: &[NamedRegion]) -> Completions {
    let cursor = text.floor_char_boundary(cursor);
    let (slot, start) = parse::last_slot(&text[..cursor]);
    let typed = &text[start..cursor];
    // Until it has an operator, a field that is not reserved parses as a search.
    if slot == Expected::Term
        && let Some((name, begun)) = typed.split_once(char::is_whitespace)
        && let Some(field) = Field::named(name.trim_matches(['[', ']']))
        && let items @ [_, ..] = operators(&field, begun.trim_start()).as_slice()
    {
        let start = cursor - begun.trim_start().len();
        return Completions {
            replace: start..end_of_token(&slot, text, start, cursor),
            items: items.to_vec(),
        };
    }
    let items = match &slot {
        Expected::Term => terms(typed, trace),
        Expected::Operator(field) => operators(field, typed),
        Expected::Value(field, operator) => values(field, *operator, typed, trace, regions),
        Expected::Joiner => joiners(typed),
    };
    // Unquoted text may hold spaces, so `Native B` is more of a value and `Verbose A` is not.
    if let Some((_, last_word)) = typed.rsplit_once(char::is_whitespace)
        && !typed.contains(is_quote)
        && !items.iter().any(|item| is_continuation(&item.text, typed))
        && let joiners @ [_, ..] = joiners(last_word).as_slice()
    {
        let start = cursor - last_word.len();
        let replace = start..end_of_token(&Expected::Joiner, text, start, cursor);
        return Completions { replace, items: joiners.to_vec() };
    }
    Completions { replace: start..end_of_token(&slot, text, start, cursor), items }
}

fn is_continuation(item: &str, typed: &str) -> bool {
    strip_prefix_ignoring_case(item.trim_start_matches(is_quote), typed).is_some()
}

/// The end of the word or quotation that the cursor is in.
fn end_of_token(slot: &Expected, text: &str, start: usize, cursor: usize) -> usize {
    if let Some((_, after)) = quoting::unquote(&text[start..]) {
        return cursor.max(text.len() - after.len());
    }
    let is_value = matches!(slot, Expected::Value(..));
    let ends =
        |c: char| c.is_whitespace() || c == ')' || !is_value && (is_symbol(c) || is_quote(c) || c == '(');
    text[cursor..].find(ends).map_or(text.len(), |length| cursor + length)
}

/// The choices that fit, best first. With nothing typed, they keep their order.
fn ranked(mut choices: Vec<Candidate>, typed: &str, spell: impl Fn(&str) -> String) -> Vec<Completion> {
    if typed.len() > MAX_VALUE_BYTES {
        return Vec::new();
    }
    choices.retain(|choice| (1..=MAX_VALUE_BYTES).contains(&choice.name.len()));
    let matcher = SkimMatcherV2::default().ignore_case();
    let rank = |choice: &Candidate| {
        let score = matcher.fuzzy_match(&choice.name, typed)?;
        let rest = strip_prefix_ignoring_case(&choice.name, typed);
        Some(Reverse((rest == Some(""), rest.is_some(), score)))
    };
    let mut fitting: Vec<_> = choices.iter().filter_map(|choice| Some((rank(choice)?, choice))).collect();
    fitting.sort_by_key(|(rank, _)| *rank);
    let mut offered = HashSet::default();
    let distinct =
        fitting.into_iter().map(|(_, choice)| choice).filter(|choice| offered.insert(&choice.name));
    let item = |choice: &Candidate| Completion { text: spell(&choice.name), detail: choice.detail.clone() };
    distinct.take(MAX_ITEMS).map(item).collect()
}

fn joiners(typed: &str) -> Vec<Completion> {
    let choices = [(Joiner::And, "both must hold"), (Joiner::Or, "either may hold")];
    let begun = choices.into_iter().filter(|(joiner, _)| is_continuation(joiner.name(), typed));
    begun.map(|(joiner, detail)| Completion { text: joiner.name().into(), detail: detail.into() }).collect()
}

fn operators(field: &Field, typed: &str) -> Vec<Completion> {
    let fitting = OPERATORS.into_iter().filter(|(_, operator, _)| field.takes(*operator));
    ranked(fitting.map(|(name, _, meaning)| Candidate::new(name, meaning)).collect(), typed, str::to_owned)
}

/// Fields and `Not`; once something is typed, also payload fields and names to search for.
fn terms(typed: &str, trace: &Trace) -> Vec<Completion> {
    let typed = typed.replace(|c| is_quote(c) || matches!(c, '[' | ']'), "");
    let fields = FIELDS.iter().map(|(name, _, detail)| Candidate::new(*name, *detail));
    let mut items =
        ranked(fields.chain([Candidate::new(NOT, "the opposite")]).collect(), &typed, str::to_owned);
    if typed.is_empty() {
        return items;
    }
    if let Some((head, _)) = typed.rsplit_once('.')
        && let Some(chain @ Field::SliceName(steps)) = &Field::named(head)
        && !steps.is_empty()
    {
        let longer = STEPS.map(|(step, _)| Candidate::new(format!("{chain}.{step}"), "one slice further"));
        items.extend(ranked(longer.into(), &typed, str::to_owned));
    }
    let paths = sample::payload_fields(trace).into_iter().map(|path| Candidate::new(path, "payload field"));
    let path = strip_prefix_ignoring_case(&typed, PAYLOAD_PREFIX).unwrap_or(&typed);
    let path = if is_continuation(PAYLOAD_PREFIX, path) && path.len() > 2 { "" } else { path };
    items.extend(ranked(paths.collect(), path, |path| Field::PayloadPath(path.to_owned()).to_string()));
    for field in [Field::EventName, Field::ProviderName, Field::ProcessName] {
        let condition = |name: &str| format!("{field} Equals {}", spell_value(Operator::Equals, name));
        items.extend(ranked(names_in_use(&field, trace), &typed, condition));
    }
    items.truncate(MAX_ITEMS);
    items
}

fn values(
    field: &Field,
    operator: Operator,
    typed: &str,
    trace: &Trace,
    regions: &[NamedRegion],
) -> Vec<Completion> {
    let mut choices = match field {
        Field::Region => region_names(regions),
        Field::Time | Field::Duration => EXAMPLE_TIMES.map(|time| Candidate::new(time, "for example")).into(),
        Field::Payload | Field::PayloadPath(_) => payload_values(field, trace),
        Field::Stack => {
            let named = trace.frame_names_if_ready().into_iter().flat_map(|names| names.functions());
            named.filter(|it| it.is_named).map(|it| Candidate::new(it.name.to_string(), "function")).collect()
        }
        Field::Cpu => {
            sample::cpus(trace).iter().map(|cpu| Candidate::new(cpu.to_string(), "from a sample")).collect()
        }
        Field::SliceName(steps) => {
            let names = Chain::new(trace.timeline(), steps).names().into_iter();
            by_count(names.map(|(name, count)| (name.to_owned(), count)).collect(), |it| {
                units::counted(it, "slice")
            })
        }
        _ => names_in_use(field, trace),
    };
    match field {
        Field::Time => {
            let ends = [(0, "the first event"), (trace.span().end, "the last event")].into_iter();
            choices.extend(
                ends.filter_map(|(at, it)| Some(Candidate::new(units::utc(trace.wall_clock(at)?)?, it))),
            );
        }
        Field::Level => choices.extend(LEVEL_NAMES.map(|name| Candidate::new(name, "no events"))),
        Field::Opcode => choices.extend(OPCODES.map(|(name, _)| Candidate::new(name, "no events"))),
        _ => {}
    }
    ranked(choices, typed.trim_matches(is_quote), |value| match operator {
        Operator::Matches => spell_value(operator, &quoting::tidy_regex(&regex::escape(value))),
        _ => spell_value(operator, value),
    })
}

/// The commonest first, and ties by name.
fn by_count(counts: HashMap<String, u64>, detail: impl Fn(u64) -> String) -> Vec<Candidate> {
    let mut counts: Vec<_> = counts.into_iter().map(|(name, count)| (Reverse(count), name)).collect();
    counts.sort_unstable();
    counts.into_iter().map(|(Reverse(count), name)| Candidate::new(name, detail(count))).collect()
}

fn names_in_use(field: &Field, trace: &Trace) -> Vec<Candidate> {
    let catalog = trace.catalog();
    let events: Vec<u64> = match Table::of(field) {
        Some(Table::Kinds) => catalog.kinds().map(|(kind, _)| trace.events_of_kind(kind)).collect(),
        _ => catalog.threads().map(|(thread, _)| trace.events_of_thread(thread)).collect(),
    };
    let mut counts = HashMap::default();
    for (attribute, events) in attributes(field, trace).zip(events).filter(|(_, events)| *events > 0) {
        let Some(attribute) = attribute else { continue };
        let base_name =
            attribute.alias.filter(|alias| *field == Field::EventName && *alias != attribute.text);
        for name in base_name.into_iter().chain([attribute.text]) {
            *counts.entry(name.into_owned()).or_default() += events;
        }
    }
    by_count(counts, |events| units::counted(events, "event"))
}

/// Those that were found come first.
fn region_names(regions: &[NamedRegion]) -> Vec<Candidate> {
    let (found, missing): (Vec<_>, Vec<_>) = regions.iter().partition(|region| !region.spans.is_empty());
    let found = found.into_iter().map(|region| Candidate::new(&region.name, "region"));
    found.chain(missing.into_iter().map(|region| Candidate::new(&region.name, "not found"))).collect()
}

fn payload_values(field: &Field, trace: &Trace) -> Vec<Candidate> {
    let mut counts = HashMap::default();
    sample::for_each_payload(trace, |fields| {
        let values: Vec<String> = match field {
            Field::PayloadPath(path) => fields.get(path).iter().map(spelled).collect(),
            _ => fields.iter().filter_map(|field| field.value.as_text()).map(str::to_owned).collect(),
        };
        for value in values {
            *counts.entry(value).or_default() += 1;
        }
    });
    by_count(counts, |_| "from a sample".to_owned())
}

fn spelled(value: &Value<'_>) -> String {
    match value {
        Value::Labelled(_, label) => (*label).to_owned(),
        value => value.to_string(),
    }
}
