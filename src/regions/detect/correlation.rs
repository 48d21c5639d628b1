//! `Match`: what two events must have in common, as a key that is equal for both.

use std::borrow::Cow;

use super::hits::Form;
use crate::regions::definition::Correlation;
use crate::trace::{EventId, OsId, ProcessId, Trace};

/// The field of an event's context that `AID` compares.
pub(super) const ACTIVITY_ID: &str = "activity_id";

/// Which of a `Payload` element's two fields an event is read by.
#[derive(Clone, Copy)]
pub(super) enum MatchRole {
    /// A start, or a child.
    Source,
    /// A stop, or a parent.
    Target,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key<'a> {
    thread: Option<Cow<'a, OsId>>,
    process: Option<ProcessId>,
    values: Vec<Cow<'a, str>>,
}

impl Key<'_> {
    pub(super) fn into_owned(self) -> Key<'static> {
        Key {
            thread: self.thread.map(|tid| Cow::Owned(tid.into_owned())),
            process: self.process,
            values: self.values.into_iter().map(|text| text.into_owned().into()).collect(),
        }
    }
}

/// `None` if the event lacks something that must be compared: then it matches no other.
pub(super) fn key<'a>(
    trace: &'a Trace,
    correlation: &Correlation,
    role: MatchRole,
    event: Option<EventId>,
    field: impl Fn(Form, &str) -> Option<&'a str>,
) -> Option<Key<'a>> {
    let thread = event.map(|event| &trace[trace.thread_of(event)]);
    let mut key = Key { thread: None, process: None, values: Vec::new() };
    if correlation.thread {
        key.thread = Some(Cow::Borrowed(&thread?.tid));
    }
    // A thread id means nothing outside its process.
    if correlation.thread || correlation.process {
        key.process = Some(thread?.process);
    }
    // To ETW an event without an activity has the id zero, which equals any other such event's.
    if correlation.activity {
        key.values.push(field(Form::Context, ACTIVITY_ID).unwrap_or_default().into());
    }
    for pair in &correlation.fields {
        let own = &pair[role as usize];
        let text = field(Form::Plain, &own.name)?;
        let text = own.pattern.as_ref().map_or(Some(text), |pattern| pattern.capture(text))?;
        let ignores_case = pair.iter().any(|it| it.pattern.is_some());
        key.values.push(if ignores_case { text.to_lowercase().into() } else { text.into() });
    }
    Some(key)
}
