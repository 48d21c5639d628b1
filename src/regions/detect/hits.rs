//! The events that one endpoint matched, with the fields that later steps need. Those are copied
//! during the scan, since going back to an event may mean reading and unpacking its buffer again.

use crate::regions::definition::EVENT_NAME;
use crate::regions::payload;
use crate::trace::{ClockReading, EventId, Fields, Value};

/// How a field is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::regions) enum Form {
    Shown,
    Plain,
    Folded,
    /// Not a payload field, but one of the event's context.
    Context,
}

#[derive(Clone, Default)]
pub(in crate::regions) struct Hits<'a> {
    /// In time order.
    pub(in crate::regions) events: Vec<EventId>,
    /// Sorted.
    columns: Vec<(Form, &'a str)>,
    /// A row of `columns` for each event: where each cell ends in `text`, and whether it has a value.
    ends: Vec<usize>,
    has_value: Vec<bool>,
    text: String,
    /// One for each event, if the endpoint counts in ticks.
    clocks: Option<Vec<Option<ClockReading>>>,
    /// The first few events of the right kind whose payload did not pass.
    pub(in crate::regions) rejected: Vec<EventId>,
}

impl<'a> Hits<'a> {
    pub(super) fn keeping(mut columns: Vec<(Form, &'a str)>) -> Self {
        columns.retain(|&(_, name)| name != EVENT_NAME);
        columns.sort_unstable();
        columns.dedup();
        Self { columns, ..Self::default() }
    }

    pub(super) fn keep_clocks(&mut self) {
        self.clocks = Some(Vec::new());
    }

    pub(super) fn keeps_clocks(&self) -> bool {
        self.clocks.is_some()
    }

    pub(super) fn clock(&self, event: EventId) -> Option<ClockReading> {
        self.clocks.as_ref()?[self.events.binary_search(&event).ok()?]
    }

    pub(super) fn keeps_fields(&self) -> bool {
        self.columns.iter().any(|&(form, _)| form != Form::Context)
    }

    pub(super) fn keeps_context(&self) -> bool {
        self.columns.iter().any(|&(form, _)| form == Form::Context)
    }

    pub(super) fn push(
        &mut self,
        event: EventId,
        fields: &Fields,
        context: &Fields,
        clock: Option<ClockReading>,
    ) {
        self.events.push(event);
        if let Some(clocks) = &mut self.clocks {
            clocks.push(clock);
        }
        for &(form, name) in &self.columns {
            let value = if form == Form::Context { context } else { fields }.get(name);
            match (form, value) {
                (_, None) => {}
                (Form::Shown | Form::Context, Some(value)) => value.write_text(&mut self.text),
                (Form::Plain, Some(Value::Hex(number))) => Value::UInt(number).write_text(&mut self.text),
                (Form::Plain, Some(value)) => self.text.push_str(&payload::plain(value)),
                (Form::Folded, Some(value)) => self.text.push_str(&payload::folded(value)),
            }
            self.ends.push(self.text.len());
            self.has_value.push(value.is_some());
        }
    }

    /// Takes the hits of a later piece of the trace, which has the same columns.
    pub(super) fn append(&mut self, later: &mut Self) {
        self.events.append(&mut later.events);
        self.ends.extend(later.ends.drain(..).map(|end| self.text.len() + end));
        self.has_value.append(&mut later.has_value);
        self.text.push_str(&later.text);
        later.text.clear();
        if let (Some(clocks), Some(more)) = (&mut self.clocks, &mut later.clocks) {
            clocks.append(more);
        }
    }

    pub(super) fn has_columns_of(&self, other: &Self) -> bool {
        self.columns == other.columns
    }

    /// `None` if the event is no hit, or lacks the field.
    pub(in crate::regions) fn field(&self, event: EventId, form: Form, name: &str) -> Option<&str> {
        self.field_in_row(self.events.binary_search(&event).ok()?, form, name)
    }

    pub(super) fn field_in_row(&self, row: usize, form: Form, name: &str) -> Option<&str> {
        let cell = row * self.columns.len() + self.columns.binary_search(&(form, name)).ok()?;
        let start = cell.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.has_value[cell].then(|| &self.text[start..self.ends[cell]])
    }
}
