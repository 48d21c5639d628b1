//! The events that one endpoint matched, with the fields that later steps need. Those are copied
//! during the scan, since going back to an event may mean reading and unpacking its buffer again.

use std::ops::Range;

use crate::regions::payload;
use crate::trace::{EventId, Fields};

/// How a field is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::regions) enum Form {
    Shown,
    Plain,
    Folded,
    /// Not a payload field, but one of the event's context.
    Context,
}

#[derive(Default)]
pub(in crate::regions) struct Hits<'a> {
    /// In time order.
    pub(in crate::regions) events: Vec<EventId>,
    /// Sorted.
    columns: Vec<(Form, &'a str)>,
    /// A row of `columns` for each event, as places in `text`.
    cells: Vec<Option<Range<usize>>>,
    text: String,
    /// The first few events of the right kind whose payload did not pass.
    pub(in crate::regions) rejected: Vec<EventId>,
}

impl<'a> Hits<'a> {
    pub(super) fn keeping(mut columns: Vec<(Form, &'a str)>) -> Self {
        columns.sort_unstable();
        columns.dedup();
        Self { columns, ..Self::default() }
    }

    pub(super) fn keeps_fields(&self) -> bool {
        self.columns.iter().any(|&(form, _)| form != Form::Context)
    }

    pub(super) fn keeps_context(&self) -> bool {
        self.columns.iter().any(|&(form, _)| form == Form::Context)
    }

    pub(super) fn push(&mut self, event: EventId, fields: &Fields, context: &Fields) {
        self.events.push(event);
        for &(form, name) in &self.columns {
            let value = if form == Form::Context { context } else { fields }.get(name);
            self.cells.push(value.map(|value| {
                let start = self.text.len();
                self.text.push_str(&match form {
                    Form::Shown | Form::Context => payload::shown(value),
                    Form::Plain => payload::plain(value),
                    Form::Folded => payload::folded(value).into(),
                });
                start..self.text.len()
            }));
        }
    }

    /// `None` if the event is no hit, or lacks the field.
    pub(in crate::regions) fn field(&self, event: EventId, form: Form, name: &str) -> Option<&str> {
        let column = self.columns.binary_search(&(form, name)).ok()?;
        let row = self.events.binary_search(&event).ok()?;
        Some(&self.text[self.cells[row * self.columns.len() + column].clone()?])
    }
}
