//! Reads a field's value from an event, to group or sum by.

use std::fmt;
use std::str::FromStr;

use super::attribute::Table;
use super::quoting::{self, cite};
use super::related::Chain;
use super::vocabulary::{CPU_KEY, FIELDS, Field, PAYLOAD_PREFIX, strip_prefix_ignoring_case};
use super::{NamedRegion, Number, notes, sample};
use crate::support::text::nearest;
use crate::trace::{Decoder, EventId, Fields, OsId, ProcessId, SliceId, SpanSet, Trace, Value};

/// A query field, or else the bare name of a payload field. `Display` gives it as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FieldName {
    field: Field,
    written: String,
}

impl FromStr for FieldName {
    type Err = &'static str;

    fn from_str(written: &str) -> Result<Self, Self::Err> {
        if written.is_empty() {
            return Err("the name of a field is missing");
        }
        let quoted = strip_prefix_ignoring_case(written, PAYLOAD_PREFIX).and_then(quoting::unquote);
        let field = match quoted {
            Some((path, "")) => Field::PayloadPath(path),
            _ => Field::named(written).unwrap_or_else(|| Field::PayloadPath(written.to_owned())),
        };
        Ok(Self { field, written: written.to_owned() })
    }
}

impl fmt::Display for FieldName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl FieldName {
    pub(crate) fn event_name() -> Self {
        Self { field: Field::EventName, written: Field::EventName.to_string() }
    }

    /// The payload field of the same name, if this is a query field.
    pub(crate) fn namesake_in_payload(&self) -> Option<Self> {
        let field = Field::PayloadPath(self.written.clone());
        (!matches!(self.field, Field::PayloadPath(_))).then(|| Self { field, ..self.clone() })
    }

    /// Whether `bind` needs the regions.
    pub(crate) fn uses_regions(&self) -> bool {
        self.field == Field::Region
    }

    /// Whether both events of a slice have the one value.
    pub(crate) fn is_duration(&self) -> bool {
        self.field == Field::Duration
    }

    pub(crate) fn is_nanoseconds(&self) -> bool {
        matches!(self.field, Field::Time | Field::Duration)
    }

    /// Says that none of the `noun` has the field, with the names that are near.
    pub(crate) fn absent_from(&self, noun: &str, trace: &Trace) -> String {
        let paths = sample::payload_fields(trace);
        let advice = match &self.field {
            Field::PayloadPath(path) => {
                let known = paths.iter().map(String::as_str).chain(FIELDS.iter().map(|(name, ..)| *name));
                notes::nearest_of(path, known.filter(|name| !name.eq_ignore_ascii_case(path)))
            }
            _ => match nearest(&self.written, paths.iter().map(String::as_str), 1).pop() {
                Some(path) => format!("; nearest: {}", Field::PayloadPath(path.to_owned())),
                None => String::new(),
            },
        };
        format!("none of these {noun} has a field {}{advice}", cite(&self.written))
    }

    pub(crate) fn bind<'a>(&'a self, trace: &'a Trace, regions: &'a [NamedRegion]) -> BoundField<'a> {
        let chain = match &self.field {
            Field::SliceName(steps) => Some(Chain::new(trace.timeline(), steps)),
            _ => None,
        };
        let found = regions.iter().filter(|region| self.uses_regions() && !region.spans.is_empty());
        let regions = found.map(|it| (it.name.as_str(), it.process, it.spans.iter().copied().collect()));
        BoundField { field: &self.field, trace, chain, regions: regions.collect() }
    }
}

/// A field as it applies to one trace. All workers can share it.
pub(crate) struct BoundField<'a> {
    field: &'a Field,
    trace: &'a Trace,
    chain: Option<Chain<'a>>,
    regions: Vec<(&'a str, Option<ProcessId>, SpanSet)>,
}

/// One worker's buffers. Several fields of one event cost one decoding.
pub(crate) struct FieldReader<'a> {
    decoder: Box<dyn Decoder + 'a>,
    payload: Fields,
    payload_of: Option<EventId>,
    context: Fields,
    text: String,
}

impl<'a> FieldReader<'a> {
    pub(crate) fn new(trace: &'a Trace) -> Self {
        let (payload, context, text) = Default::default();
        Self { decoder: trace.decoder(), payload, payload_of: None, context, text }
    }

    /// The value as `events` prints it. `slice` saves looking up the event's slice, if it is known.
    pub(crate) fn read<'r>(
        &'r mut self,
        bound: &'r BoundField<'_>,
        event: EventId,
        slice: Option<SliceId>,
    ) -> Option<Value<'r>> {
        let trace = bound.trace;
        let slice = || slice.or_else(|| trace.timeline().slice_of(trace, event));
        if matches!(bound.field, Field::Payload | Field::PayloadPath(_))
            && self.payload_of.replace(event) != Some(event)
        {
            self.payload.clear();
            self.decoder.fields(event, &mut self.payload);
        }
        self.text.clear();
        match bound.field {
            Field::PayloadPath(path) => self.payload.get(path),
            Field::Payload => {
                self.payload.write_text(&mut self.text);
                Some(Value::Text(&self.text))
            }
            Field::Cpu => {
                self.context.clear();
                self.decoder.context(event, &mut self.context);
                self.context.get(CPU_KEY)
            }
            Field::Stack => {
                let stack = trace.stacks().of_event(event)?;
                let mut names: Vec<&str> =
                    trace.frame_names().walk(trace.stacks(), Some(stack)).map(|it| &*it.name).collect();
                names.reverse();
                self.text = names.join(";");
                Some(Value::Text(&self.text))
            }
            Field::Time => Some(Value::Int(trace.time(event))),
            Field::Duration => trace.timeline()[slice()?].duration().map(Value::Int),
            Field::SliceName(_) => bound.chain.as_ref()?.name_from(slice()?).map(Value::Text),
            Field::Region => bound.innermost_region(event).map(Value::Text),
            field if Table::of(field) == Some(Table::Threads) => of_thread(field, trace, event),
            field => of_kind(field, trace, event, &mut self.text),
        }
    }
}

impl<'a> BoundField<'a> {
    /// Of the regions that the event is in, the one whose instance is shortest.
    fn innermost_region(&self, event: EventId) -> Option<&'a str> {
        let (time, process) = (self.trace.time(event), self.trace.process_of(event));
        let own = self.regions.iter().filter(|(_, owner, _)| owner.is_none_or(|owner| owner == process));
        let around = own.filter_map(|(name, _, spans)| {
            let span = spans.spans().get(spans.spans().partition_point(|span| span.end < time))?;
            span.contains(time).then_some((span.duration(), *name))
        });
        around.min().map(|(_, name)| name)
    }
}

fn of_thread<'a>(field: &Field, trace: &'a Trace, event: EventId) -> Option<Value<'a>> {
    let thread = &trace[trace.thread_of(event)];
    let id = |id: &'a OsId| match id {
        OsId::Number(id) => Some(Number::Integer(*id).to_value()),
        OsId::Text(id) => Some(Value::Text(id)),
        OsId::Unknown => None,
    };
    match field {
        Field::ProcessName => trace[thread.process].name.as_deref().map(Value::Text),
        Field::ProcessId => id(&trace[thread.process].pid),
        Field::ThreadName => thread.name.as_deref().map(Value::Text),
        Field::ThreadId => id(&thread.tid),
        _ => None,
    }
}

fn of_kind<'a>(field: &Field, trace: &'a Trace, event: EventId, text: &'a mut String) -> Option<Value<'a>> {
    let kind = &trace[trace.kind_of(event)];
    let named = |number: u8, name: Option<&'a str>| {
        name.map_or(Value::UInt(number.into()), |name| Value::Labelled(number.into(), name))
    };
    Some(match field {
        Field::ProviderName => Value::Text(&trace[kind.provider].name),
        Field::ProviderGuid => {
            text.push_str(trace[kind.provider].guid?.hyphenated().encode_lower(&mut [0; 36]));
            Value::Text(text)
        }
        Field::EventName => Value::Text(kind.name()),
        Field::EventId => Value::UInt(kind.id?),
        Field::Level => named(kind.level?, kind.level_name()),
        Field::Opcode => named(kind.opcode?, kind.opcode_name()),
        _ => return None,
    })
}
