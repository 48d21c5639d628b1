//! The fields that are the same for all events of a kind, or for all events of a thread.

use std::borrow::Cow;

use super::condition::Condition;
use super::matcher::Folded;
use super::number::Number;
use super::vocabulary::{Field, without_namespace};
use crate::trace::{Kind, OsId, Thread, Trace};

/// Which of the catalog's tables decides a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Table {
    Kinds,
    Threads,
}

/// What one kind or thread has for one field.
pub(super) struct Attribute<'a> {
    pub(super) text: Cow<'a, str>,
    /// Another name that counts as equal.
    pub(super) alias: Option<Cow<'a, str>>,
    pub(super) number: Option<i128>,
}

impl Table {
    pub(super) fn of(field: &Field) -> Option<Self> {
        match field {
            Field::ProcessName | Field::ProcessId | Field::ThreadId | Field::ThreadName => {
                Some(Self::Threads)
            }
            Field::ProviderName | Field::ProviderGuid | Field::EventName | Field::EventId => {
                Some(Self::Kinds)
            }
            Field::Level | Field::Opcode => Some(Self::Kinds),
            _ => None,
        }
    }
}

/// One for each row of the field's table, `None` where the row lacks the field.
pub(super) fn attributes<'a>(
    field: &'a Field,
    trace: &'a Trace,
) -> Box<dyn Iterator<Item = Option<Attribute<'a>>> + 'a> {
    let catalog = trace.catalog();
    match Table::of(field) {
        Some(Table::Kinds) => Box::new(catalog.kinds().map(|(_, kind)| of_kind(field, kind, trace))),
        Some(Table::Threads) => {
            Box::new(catalog.threads().map(|(_, thread)| of_thread(field, thread, trace)))
        }
        None => Box::new(std::iter::empty()),
    }
}

fn of_kind<'a>(field: &Field, kind: &'a Kind, trace: &'a Trace) -> Option<Attribute<'a>> {
    Some(match field {
        Field::ProviderName => Attribute::text(&trace[kind.provider].name),
        Field::ProviderGuid => Attribute::text(trace[kind.provider].guid?.to_string()),
        Field::EventName => {
            Attribute { alias: Some(kind.base_name().into()), ..Attribute::text(kind.name()) }
        }
        Field::EventId => Attribute::number(kind.id?.into(), None),
        Field::Level => Attribute::number(kind.level?.into(), kind.level_name()),
        Field::Opcode => Attribute::number(kind.opcode?.into(), kind.opcode_name().map(without_namespace)),
        _ => return None,
    })
}

fn of_thread<'a>(field: &Field, thread: &'a Thread, trace: &'a Trace) -> Option<Attribute<'a>> {
    let process = &trace[thread.process];
    match field {
        Field::ProcessName => Some(Attribute::image(process.name.as_deref().unwrap_or_default())),
        Field::ProcessId => Attribute::id(&process.pid),
        Field::ThreadId => Attribute::id(&thread.tid),
        Field::ThreadName => Some(Attribute::text(thread.name.as_deref().unwrap_or_default())),
        _ => None,
    }
}

impl<'a> Attribute<'a> {
    fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: text.into(), alias: None, number: None }
    }

    fn number(number: i128, name: Option<&'a str>) -> Self {
        Self {
            text: name.map_or_else(|| number.to_string().into(), Cow::from),
            alias: None,
            number: Some(number),
        }
    }

    fn id(id: &'a OsId) -> Option<Self> {
        match id {
            OsId::Number(number) => Some(Self::number(*number, None)),
            OsId::Text(text) => {
                Some(Self { number: Number::parse(text).and_then(Number::as_integer), ..Self::text(&**text) })
            }
            OsId::Unknown => None,
        }
    }

    fn image(name: &'a str) -> Self {
        let alias = match name.rsplit_once('.') {
            Some((stem, extension)) if extension.eq_ignore_ascii_case("exe") => stem.into(),
            _ => format!("{name}.exe").into(),
        };
        Self { alias: Some(alias), ..Self::text(name) }
    }

    pub(super) fn is_accepted_by(&self, condition: &Condition, buffer: &mut Folded) -> bool {
        let matcher = &condition.matcher;
        let mut accepts = |text: &str| matcher.accepts_text(buffer.of(text));
        if condition.operator.is_textual() {
            let digits = matcher.number().and(self.number);
            return accepts(&self.text) || digits.is_some_and(|number| accepts(&number.to_string()));
        }
        self.number.is_some_and(|number| matcher.accepts_number(Number::Integer(number)))
            || accepts(&self.text)
            || self.alias.as_deref().is_some_and(accepts)
    }
}
