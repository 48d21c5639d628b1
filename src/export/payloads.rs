//! Decodes the payloads of events and slices into buffers that are reused.

use foldhash::HashSet;

use super::excerpt::own_end;
use crate::trace::{Decoder, EventId, Field, Fields, Slice, Trace};

pub(super) struct Payloads<'a> {
    decoder: Box<dyn Decoder + 'a>,
    fields: Fields,
    second: Fields,
}

impl<'a> Payloads<'a> {
    pub(super) fn new(trace: &'a Trace) -> Self {
        Self { decoder: trace.decoder(), fields: Fields::default(), second: Fields::default() }
    }

    pub(super) fn of_event(&mut self, event: EventId) -> &Fields {
        self.fields.clear();
        self.decoder.fields(event, &mut self.fields);
        &self.fields
    }

    /// The begin's fields, then the end's. Of a name that both have, the end's is `end_NAME`.
    pub(super) fn of_slice(&mut self, slice: &Slice) -> &Fields {
        let Some(end) = own_end(slice) else { return self.of_event(slice.begin) };
        self.of_event(slice.begin);
        std::mem::swap(&mut self.fields, &mut self.second);
        self.of_event(end);
        if !self.fields.is_empty() {
            let taken: HashSet<Box<str>> = self.second.iter().map(|field| field.name.into()).collect();
            for Field { name, value } in self.fields.iter() {
                match taken.contains(name) {
                    true => self.second.push(&format!("end_{name}"), value),
                    false => self.second.push(name, value),
                }
            }
        }
        &self.second
    }
}
